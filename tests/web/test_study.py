import csv
import lzma
import math
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gazearm.activities.replay import Replay, frames
from gazearm.activities.study import requests as asked
from gazearm.activities.study.conductor import Study
from gazearm.control.controller import Controller
from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import Order
from gazearm.control.scene import Scene
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import list_profiles, load_profile
from gazearm.live.logbook import free_use_log
from gazearm.live.requests import Calibrate, ChangeSettings, EmergencyStop, Home, Start, TakeSeat
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.person import Person
from gazearm.study.analysis.export import export
from gazearm.study.analysis.report import write_report
from gazearm.study.analysis.results import trial_rows
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.roster import Booking
from gazearm.study.design.schedule import Planner
from gazearm.study.log.reader import open_log
from gazearm.study.log.withdrawal import withdraw
from gazearm.study.run import replay
from gazearm.study.run.recorder import recording
from gazearm.study.run.rehearsal import rehearse

MARKUP = '=1+1 <img src=x onerror="window.ran=1"> & [b]'
DESIGN = {
    "title": "<i>Tiny</i>",
    "decoys": 2,
    "calibration_points": 3,
    "break_every": 1,
    "groups": [{"name": "first", "size": 1}, {"name": "second", "size": 1}],
    "conditions": [{"name": "near", "targets": [{"at": [235, 60]}, {"at": [235, -60]}], "time_limit_s": 60}],
    "fields": [{"name": "GMFCS", "choices": ["I", "V"]}, {"name": "fatigue", "ask": "end", "range": [0, 10]}],
}


@pytest.fixture
def study(closing, live, tmp_path):
    def started(roster=(), gaze="pointer", protocol=None, **changes):
        protocol = protocol or Protocol(**DESIGN | changes)
        recorder = closing.enter_context(recording(tmp_path / "log.sqlite", protocol))

        def prepare(session):
            session.activity = Study(session, recorder, Planner(protocol, Scene()), list(roster))

        return Operator(live(prepare=prepare, gaze=gaze), recorder)

    return started


class Operator:
    """Works the study's panel without a browser."""

    def __init__(self, run, recorder):
        self.run, self.recorder = run, recorder

    @property
    def panel(self):
        return self.run.status["panel"]

    def ask(self, kind, /, **fields):
        shown = {key: self.panel[key] for key in ("participant", "step") if key in kind.model_fields}
        reason = {"text": "a reason"} if "text" in kind.model_fields else {}
        return self.run.ask(kind(**shown | reason | fields))

    def enrol(self, name, skipping_to="trial"):
        assert not self.ask(asked.SeatParticipant, pseudonym=name, group="first")
        assert not self.ask(asked.Consent, given="consent")
        while self.panel["kind"] != skipping_to:
            assert not self.ask(asked.Skip)

    def cue(self):
        assert not self.ask(asked.ObjectsPlaced)
        self.run.drive_until(lambda: self.panel["stage"] == "running")

    def log(self):
        self.recorder.writer.flush()
        return open_log(self.recorder.writer.path)


@pytest.fixture
def seated(study):
    """A study with P01 at their first trial, and a stand-in for their page."""

    def started(**changes):
        operator = study(**changes)
        operator.run.show_page()
        operator.enrol("P01")
        return operator

    return started


def follow_points(run, until, look=lambda target: target):
    assert not run.ask(Calibrate(points=3))

    def followed():
        shown = run.screen["calibration"]
        run.look = shown and shown["target"] and tuple(look(shown["target"]))
        return not shown

    until(followed)


def assert_replays(path):
    with open_log(path) as log:
        verdicts = [replay.check(log, trial) for trial in replay.chosen_trials(log)]
    assert all(verdict.ticks and not verdict.different for verdict in verdicts), list(map(str, verdicts))


def test_a_whole_study_by_keyboard_and_pointer(study, open_page, until, tmp_path):
    conditions = [DESIGN["conditions"][0] | {"speed_mm_s": 100, "directions": 8}]
    operator = study([Booking("P01", "first", {"GMFCS": "V"})], conditions=conditions)
    run = operator.run
    page = open_page(run.server.address())

    def at(step):
        if page.locator("#overlay").is_hidden():
            page.keyboard.press("o")
        page.locator(f".now[data-step={step}]").wait_for()

    def press(step, key):
        at(step)
        page.keyboard.press(key)

    def look(uv):
        page.mouse.move(uv[0] * 960, uv[1] * 540)

    def trial():
        press("placing", "g")
        assert "target" not in run.screen["overlay"]
        press("ready", "s")
        target = run.drive_until(lambda: run.screen["overlay"].get("target"))
        behaviour = Behaviour(Person(reaction_s=0, sees_late_s=0), Screen(run.session.controller))

        def reached():
            behaviour.see(run.firmware.tip[:2])
            look(behaviour.reach(target))
            return not run.screen["overlay"].get("target")

        run.drive_until(reached)
        assert math.dist(run.firmware.tip[:2], target) <= 15

    press("seat", "Enter")
    press("consent", "2")
    press("fields", "Enter")
    press("calibration", "g")
    until(lambda: run.screen["calibration"])
    while shown := run.screen["calibration"]:
        look(shown["target"] or (0.5, 0.5))
    trial()
    press("break", "m")
    page.keyboard.type(MARKUP + "\n")
    until(lambda: not page.locator(".prompt").is_visible())
    press("break", "g")
    press("away", "g")
    trial()
    at("fields")
    page.keyboard.type("11\n")
    page.get_by_text("fatigue must be a number from 0 to 10").wait_for()
    page.keyboard.press("Backspace")
    page.keyboard.type(",5\n")
    press("finished", "g")
    at("seat")
    page.keyboard.type("P02")
    for key in ("Tab", "s", "Enter"):
        page.keyboard.press(key)
    at("consent")
    assert page.locator(".study .heading").inner_text().split("\n") == ["<i>Tiny</i>", "P02 (second)"]

    with operator.log() as log:
        assert [(trial["outcome"], trial["attempt"]) for trial in log.trials()] == [("arrived", 1)] * 2
        assert log.rows("SELECT DISTINCT participant FROM segments") == [{"participant": "P01"}]  # no consent yet
        export(log, tmp_path / "export")
        write_report(log, tmp_path / "report.html")
    wide = next(csv.DictReader((tmp_path / "export" / "wide.csv").read_text("utf-8-sig").splitlines()))
    assert [wide[key] for key in ("simulated", "consent", "GMFCS", "fatigue")] == ["0", "assent", "V", "1.5"]
    assert 0 < float(wide["calibration_error"]) < 0.5
    page.goto((tmp_path / "report.html").as_uri())
    assert MARKUP in page.inner_text("body")
    assert page.evaluate("window.ran") is None
    assert_replays(tmp_path)


def test_a_webcam_study_validates_until_it_passes_and_a_later_failure_holds_the_trials(study, webcam, open_page):
    operator = study(gaze="webcam", fields=[], calibration_points=5)
    run = operator.run
    operator.enrol("P01", skipping_to="calibration")
    follows = lambda: (shown := run.screen["calibration"]) and shown["target"]  # noqa: E731
    backwards = lambda: (target := follows()) and (1 - target[0], 1 - target[1])  # noqa: E731
    screen, page = open_page(run.server.address(), (640, 360)), open_page(run.server.address("/operator"))

    def shown(button, eyes, then):
        webcam.eyes = eyes
        page.locator(button[0]).get_by_role("button", name=button[1], exact=True).click()
        expect(page.get_by_role("button", name="Next point")).to_be_visible()
        expect(page.get_by_role("button", name="Next point")).to_be_hidden(timeout=90_000)
        expect(page.locator(f".now[data-step={then}]")).to_be_visible()

    shown((".study", "Calibrate"), follows, then="validation")
    expect(page.locator(".regions button")).to_have_count(5)
    shown((".study", "Validate"), follows, then="placing")
    good = load_profile("P01").calibration
    operator.ask(asked.ObjectsPlaced)
    page.get_by_label("Points").select_option(label="3")
    shown(("main", "Validate"), backwards, then="held")
    expect(page.get_by_role("alert")).to_contain_text("The validation failed")
    assert "validation failed" in run.ask(Start()) and load_profile("P01").calibration == good
    shown((".study", "Validate again"), follows, then="ready")

    webcam.eyes = lambda: (0.93, 0.5)
    run.drive_until(lambda: run.firmware.tip[1] > 10)
    screen.close()
    with operator.log() as log:
        checks = [(entry["kind"], entry["data"]["usable"]) for entry in log.entries() if "usable" in entry["data"]]
    assert checks == [("calibration", True), ("validation", True), ("validation", False), ("validation", True)]


def test_a_setting_that_the_condition_fixes_shows_what_is_in_force(seated, open_page):
    operator = seated(conditions=[{"name": "steps", "mode": "step", "memory": "none", "trials": 1, "speed_mm_s": 60}])
    run = operator.run
    operator.cue()
    page = open_page(run.server.address("/operator"), (1366, 650))
    expect(page.get_by_label("Speed")).to_have_value("60")
    page.get_by_label("Speed").select_option("15")
    expect(page.get_by_role("alert")).to_contain_text("fixes Speed")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    expect(page.get_by_label("Speed")).to_have_value("60")
    assert not run.ask(ChangeSettings(changes={"dwell_s": 1}))
    controller = run.session.controller
    assert (controller.settings.speed_mm_s, controller.settings.adapt, controller.scene.memory) == (60, False, "none")
    assert "study's panel" in run.ask(TakeSeat(pseudonym="P02"))
    operator.ask(asked.Leave)
    run.session.close()
    kept = [load_profile("P01").settings[key] for key in ("mode", "adapt", "speed_mm_s", "dwell_s")]
    assert kept == ["steer", True, 100, 1]


def test_prompts_pause_at_once_and_never_act_on_the_next_person(seated, open_page, until, serious_faults):
    operator = seated(break_s=0, conditions=[{"name": "a", "trials": 2, "targets": []}])
    run = operator.run
    operator.ask(asked.Skip)
    page = open_page(run.server.address("/operator"), (1366, 650))
    away = [Order("guide", place=(200, -180, 0))] * 3
    for name in ("Skip", "Redo", "Adverse event"):
        once = [away.pop()]
        run.session.listeners.append(lambda *_, once=once: once and run.session.order(once.pop()))
        until(lambda: run.state == "guided")
        page.locator(".study").get_by_role("button", name=name, exact=True).click()
        until(lambda: run.state == "stopped")
        assert math.dist(run.firmware.tip[:2], (200, -180)) > 5
    page.keyboard.type("spasm")
    assert serious_faults(page) == []
    page.get_by_role("button", name="Change participant").click()
    expect(page.locator(".now[data-step=seat]")).to_be_visible()
    assert serious_faults(page) == []
    operator.enrol("P02")
    expect(page.locator(".prompt")).to_be_hidden()
    assert "meant for P01" in run.ask(asked.Note(participant="P01", kind="adverse", text="spasm"))
    with operator.log() as log:
        assert "adverse" not in [entry["kind"] for entry in log.entries()]


def test_the_switch_does_not_end_a_form_and_answers_can_be_corrected(study, open_page, serious_faults):
    operator = study(fields=[{"name": "age", "range": [0, 99]}, {"name": "ease", "choices": [1, 2]}])
    operator.enrol("P01", skipping_to="fields")
    page = open_page(operator.run.server.address("/operator"), (1366, 650))
    expect(page.get_by_label("age", exact=True)).to_be_focused()
    page.keyboard.type("3\n\n\n")
    expect(page.get_by_label("ease")).to_be_focused()
    assert operator.panel["kind"] == "fields"
    page.get_by_role("button", name="Save", exact=True).click()
    page.get_by_role("button", name="Correct answers").click()
    page.get_by_label("age", exact=True).fill("34")
    page.get_by_label("ease").select_option("2")
    page.get_by_label("Why", exact=True).fill("a slip")
    assert serious_faults(page) == []
    page.keyboard.press("Enter")
    expect(page.locator(".amend")).to_be_hidden()
    assert operator.panel["answers"] == {"fields at start": {"age": 34, "ease": "2"}}


def test_pauses_are_counted_apart_and_a_redo_keeps_the_first_attempt(seated, until, tmp_path):
    operator = seated()
    assert "none is ready" in operator.run.ask(Start())
    operator.cue()
    assert not operator.ask(asked.Note, kind="adverse", text="spasm")
    timed_s = operator.panel["clock"]["time_s"]
    until(lambda: operator.panel["clock"]["paused_s"] > 0.3)
    assert operator.run.state == "stopped" and operator.panel["clock"]["time_s"] == timed_s
    assert not operator.ask(asked.Redo, position=1, text="again")
    operator.cue()
    assert not operator.ask(asked.Skip, text="tired")
    assert operator.panel["kind"] == "break"
    with operator.log() as log:
        first, second = log.trials()
    assert [first[key] for key in ("outcome", "redone", "pauses")] == ["abandoned", 1, 1]
    assert [second[key] for key in ("outcome", "redone", "attempt")] == ["skipped", 0, 2]
    assert_replays(tmp_path)


def test_enrolment_refuses_a_pseudonym_in_use_and_a_blank_form(seated):
    operator = seated(roster=[Booking("P02", "second", {})])
    operator.ask(asked.Leave)
    assert "already enrolled" in operator.ask(asked.SeatParticipant, pseudonym="p01", group="first")
    assert "group 'second'" in operator.ask(asked.SeatParticipant, pseudonym="P02", group="first")
    operator.enrol("P03", skipping_to="fields")
    assert "Nothing is filled in" in operator.ask(asked.Answers, answers={"GMFCS": " "})
    assert operator.panel["kind"] == "fields"


def test_settings_changed_before_the_cue_are_the_ones_exported(seated, tmp_path):
    operator = seated()
    operator.ask(asked.ObjectsPlaced)
    operator.run.ask(ChangeSettings(changes={"speed_mm_s": 20}))
    operator.cue()
    operator.ask(asked.Skip)
    with operator.log() as log:
        assert [row["speed_mm_s"] for row in trial_rows(log)] == [20]
    assert_replays(tmp_path)


def test_homing_interrupts_a_trial_which_is_then_offered_again(seated):
    operator = seated()
    operator.cue()
    assert not operator.run.ask(Home(everyone_is_clear=True))
    with operator.log() as log:
        assert [(trial["outcome"], round(trial["path_mm"])) for trial in log.trials()] == [("interrupted", 0)]
    assert operator.panel["position"] == 1


def test_a_note_and_the_redo_key_refer_to_the_trial_that_ended_last(seated):
    operator = seated(break_s=0, conditions=[{"name": "a", "trials": 3}])
    skip, redo, note = (asked.Skip, {}), (asked.Redo, {"position": 1}), (asked.Note, {"kind": "note", "text": "x"})
    for kind, fields in (skip, skip, redo, skip, note):
        assert not operator.ask(kind, **fields)
    with operator.log() as log:
        assert [entry["position"] for entry in log.entries() if entry["kind"] == "note"] == [1]
    assert (operator.panel["last"], operator.panel["position"]) == (1, 3)


def test_a_latched_stop_outlives_the_change_of_controller(seated):
    operator = seated()
    run, before = operator.run, operator.run.session.controller
    run.ask(EmergencyStop())
    assert not operator.ask(asked.ObjectsPlaced)
    assert run.session.controller is not before and "Clear" in run.ask(Start())
    assert (run.state, operator.panel["stage"]) == ("latched", "ready")


def test_a_trial_that_fails_to_begin_leaves_the_table_camera_on_the_old_scene(seated, until):
    operator, watched = seated(), []
    run, session = operator.run, operator.run.session
    session.listeners.append(lambda *_: watched and session.arm.close())

    def use_as_the_link_drops(scene):
        watched.append(scene)
        until(lambda: run.state == "latched")

    session.table.use = use_as_the_link_drops
    assert "no longer waiting" in operator.ask(asked.ObjectsPlaced)
    assert watched[0].objects != watched[-1].objects == session.controller.scene.objects


def test_adaptation_is_reset_for_each_condition(seated, until):
    operator = seated(conditions=[{"name": name, "trials": 2} for name in "ab"], adaptation="reset", break_s=0)
    run, session = operator.run, operator.run.session
    follow_points(run, until)
    calibrated, adapted, used, learnt = session.controller.setup.gaze_model, GazeModel(persistence=0.7), [], []
    session.listeners.append(lambda *_: learnt and session.order(Order("configure", gaze_model=learnt.pop())))
    for _ in range(3):
        assert not operator.ask(asked.ObjectsPlaced)
        used.append(session.controller.setup.gaze_model.persistence)
        learnt.append(adapted)
        run.ticks_pass(3)
        operator.ask(asked.Skip)
    assert used == [calibrated.persistence, 0.7, calibrated.persistence]


def test_a_study_resumes_where_it_stopped_and_still_holds_for_a_failed_validation(seated, study, closing, until):
    design = {"break_s": 0, "conditions": [{"name": "a", "trials": 2}]}
    first = seated(**design)
    first.ask(asked.Skip)
    first.cue()
    before = first.panel
    follow_points(first.run, until, lambda target: (1 - target[0], target[1]))
    first.run.session.close()
    closing.close()
    second = study(**design)
    assert second.panel["people"] == [{"name": "P01", "group": "first", "state": "1 of 2 trials"}]
    second.run.show_page()
    assert not second.ask(asked.SeatParticipant, pseudonym="p01")
    assert all(second.panel[key] == before[key] for key in ("step", "objects", "task"))
    assert second.panel["stage"] == "held"
    follow_points(second.run, until)
    second.cue()
    assert second.recorder.course.attempts == {1: 1, 2: 2}


def test_a_study_begun_by_the_first_release_gives_its_next_person_the_same_start(study, released_log):
    with open_log(released_log) as log, log.db:
        protocol = log.protocol
        log.db.execute("UPDATE study SET simulated = 0")
    operator = study(protocol=protocol)
    assert not operator.ask(asked.SeatParticipant, pseudonym="P09", group=protocol.groups[0].name)
    assert [operator.run.status["settings"][key] for key in ("directions", "speed_mm_s")] == [8, 100]
    assert not operator.ask(asked.Consent, given="consent")
    with operator.log() as log:
        assert log.screen_changes(log.rows("SELECT max(id) AS last FROM segments")[0]["last"])


def test_a_full_disk_pauses_the_study_and_loses_nothing(seated, until):
    operator = seated()
    run, writer = operator.run, operator.recorder.writer
    operator.cue()
    writer.add(("PRAGMA max_page_count = 1", ()))
    until(lambda: run.state == "stopped" and "disk is full" in run.status["notice"])
    assert "disk is full" in run.ask(Start())

    def room_is_made():
        writer.db.execute("PRAGMA max_page_count = 100000")
        return "saved again" in run.status["notice"]

    until(room_is_made)
    assert not operator.ask(asked.Skip)
    with operator.log() as log:
        (trial,) = log.trials()
        ticks = [row["tick"] for batch in log.trial_ticks(trial) for row in batch]
    assert ticks == list(range(trial["first_tick"], trial["last_tick"] + 1))


def test_free_use_is_logged_for_each_person_apart(closing, live, until, tmp_path):
    recorder = closing.enter_context(free_use_log())
    run = live(prepare=lambda session: session.logbook.open(recorder), profile="Quokka")
    run.show_page()
    follow_points(run, until, look=lambda target: (target[0] + 0.0123456, target[1]))
    their_bias = repr(run.session.controller.setup.gaze_model.biases[0][0]).encode()
    run.look = (0.93, 0.5)
    run.drive_until(lambda: run.firmware.tip[1] > 10)
    run.ask(TakeSeat(pseudonym="P02"))
    run.session.close()
    closing.close()

    path = recorder.writer.path
    assert_replays(path)
    with open_log(path) as log:
        turns = [(trial["participant"], trial["outcome"]) for trial in log.trials()]
        export(log, tmp_path / "export")
    assert turns == [("Quokka", "ended"), ("P02", "ended")]
    assert '"Quokka"' in (tmp_path / "export" / "samples.csv").read_text("utf-8-sig")
    assert their_bias in path.read_bytes()
    assert withdraw(path, "quokka")
    assert b"Quokka" not in path.read_bytes() and their_bias not in path.read_bytes()
    assert "Quokka" not in list_profiles()
    with open_log(path) as log:
        assert log.rows("SELECT DISTINCT segment FROM screens") == log.rows("SELECT id AS segment FROM segments")


@pytest.fixture
def released_log(tmp_path):
    packed = Path(__file__).parents[1] / "study" / "format-1.sqlite.xz"
    (tmp_path / "log.sqlite").write_bytes(lzma.decompress(packed.read_bytes()))
    return tmp_path / "log.sqlite"


def test_replay_shows_what_was_logged_and_runs_no_controller(released_log, tmp_path, monkeypatch):
    rehearse(Protocol(**DESIGN), tmp_path / "new" / "log.sqlite")
    monkeypatch.delattr(Controller, "step")
    for path, has_screens in ((released_log, False), (tmp_path / "new", True)):
        with open_log(path) as log:
            rings = []
            for trial in replay.chosen_trials(log):
                rows = [row for batch in log.trial_ticks(trial) for row in batch]
                shown = list(frames(log, trial))
                assert [frame["table"]["tip"] for frame in shown] == [(row["x"], row["y"]) for row in rows]
                assert [frame["state"] for frame in shown] == [row["state"] for row in rows]
                assert any(frame["buttons"] for frame in shown) == has_screens
                rings += [arrow["progress"] for frame in shown for arrow in frame["arrows"]]
            assert max(rings) > 0.9


def test_replay_plays_a_released_log_and_its_slider_lets_the_keyboard_go(
    closing, live, open_page, released_log, serious_faults
):
    log = closing.enter_context(open_log(released_log))
    trials = replay.chosen_trials(log)
    run = live(prepare=lambda session: setattr(session, "activity", Replay(log, trials)))
    page = open_page(run.server.address("/operator"), (1366, 650))
    page.get_by_text("Replay: simulated people").wait_for()
    page.locator(".replay").get_by_label("Speed").select_option(label="4×")
    page.get_by_text(f"{trials[0]['time_s']:.2f} s", exact=True).wait_for()
    assert page.get_by_role("button", name="Home").is_hidden()
    assert serious_faults(page) == []
    slider = page.get_by_label("Time")
    slider.press("Home")
    expect(page.get_by_text("0.00 s", exact=True)).to_be_visible()
    slider.press("Shift+Tab")
    expect(page.get_by_role("button", name="Play")).to_be_focused()
