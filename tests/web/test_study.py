import contextlib
import csv
import math
import time
from dataclasses import replace
from types import SimpleNamespace

import pytest

from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import GazeSample, Order
from gazearm.control.scene import Scene
from gazearm.gaze.calibration.validation import Validation
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import list_profiles, load_profile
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
from gazearm.web import calibrator
from gazearm.web.presence import Heartbeat
from gazearm.web.replay import Replay
from gazearm.web.study import Study
from gazearm.web.study_recording import FreeUse, free_use_log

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
def logs():
    with contextlib.ExitStack() as closing:
        yield closing


@pytest.fixture
def study(logs, live, tmp_path, monkeypatch):
    monkeypatch.setattr(calibrator, "_POINTER_POINT_S", 1.0)

    def started(roster=(), **changes):
        protocol = Protocol(**DESIGN | changes)
        recorder = logs.enter_context(recording(tmp_path / "log.sqlite", protocol))

        def prepare(console):
            console.session.activity = Study(console, recorder, Planner(protocol, Scene()), list(roster))

        running = live(prepare=prepare)
        running.recorder, running.panel = recorder, running.session.activity.panel
        return running

    return started


class Operator:
    """Works the console without a browser, and stands in for the participant's page."""

    def __init__(self, running, until):
        self.running, self.until, session = running, until, running.session
        page = session.presence.join("participant")
        beat = Heartbeat(visible=True, focused=True, width=1600, height=900)
        self.look = None

        def present(now, commands, events):
            session.presence.beat(page, beat, now.t + 5)  # a loaded machine must not look like a frozen page
            session.gaze.newest = GazeSample(now.t, self.look)

        session.sinks.append(present)
        until(lambda: session.last.pages.participant_visible)

    def act(self, name, **value):
        self.running.console.act(name, {"step": self.running.panel().get("step")} | value)
        return self.running.console.participant.notice

    def enrol(self, name):
        assert not self.act("seat", text=name, group="first")
        assert not self.act("consent", given="consent")
        while self.running.panel()["kind"] != "trial":
            assert not self.act("skip")

    def cue(self):
        assert not self.act("placed")
        assert not self.act("start")
        self.until(lambda: self.running.recorder.referee)


def assert_replays(path):
    with open_log(path) as log:
        verdicts = [replay.check(log, trial) for trial in replay.chosen_trials(log)]
    assert all(verdict.ticks and not verdict.different for verdict in verdicts), list(map(str, verdicts))


def test_a_whole_study_by_keyboard_and_pointer(study, open_page, until, tmp_path):
    running = study([Booking("P01", "first", {"GMFCS": "V"})])
    session = running.session
    page = open_page(running.server.address())

    def at(step):
        if page.locator("#overlay").is_hidden():
            page.keyboard.press("o")
        page.locator(f".now[data-step={step}]").wait_for()

    def press(step, key):
        at(step)
        page.keyboard.press(key)

    def look(uv):
        page.mouse.move(uv[0] * 960, uv[1] * 540)
        time.sleep(0.02)

    def trial():
        press("placing", "g")
        assert "target" not in running.console.screen()["overlay"]
        press("ready", "s")
        target = until(lambda: running.console.screen()["overlay"].get("target"))
        behaviour = Behaviour(Person(reaction_s=0, sees_late_s=0), Screen(session.controller))
        while running.recorder.referee:
            behaviour.see(running.firmware.tip[:2])
            look(behaviour.reach(target))
            if running.state() == "stopped" and running.recorder.referee:  # the page was starved of time
                running.console.act("start", None)
        assert math.dist(running.firmware.tip[:2], target) <= 15

    press("seat", "Enter")
    press("consent", "2")
    press("fields", "Enter")
    press("calibration", "g")
    until(lambda: session.gaze.steps)
    while steps := session.gaze.steps:
        look(steps.target or (0.5, 0.5))
    trial()
    press("break", "m")
    page.keyboard.type(MARKUP + "\n")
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

    running.recorder.writer.flush()
    with open_log(tmp_path) as log:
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


def test_pauses_are_counted_apart_and_a_redo_keeps_the_first_attempt(study, until, tmp_path):
    running = study()
    operator = Operator(running, until)
    assert "none is ready" in operator.act("start")
    operator.enrol("P01")
    operator.cue()
    measures = running.recorder.referee.measures
    assert not operator.act("adverse", text="spasm")
    until(lambda: running.state() == "stopped")
    timed_s = measures.time_s
    until(lambda: measures.paused_s > 0.3)
    assert measures.time_s == pytest.approx(timed_s, abs=0.2)
    assert not operator.act("redo", position=1, text="again")
    operator.cue()
    assert not operator.act("skip", text="tired")
    assert running.panel()["kind"] == "break"
    running.recorder.writer.flush()
    with open_log(tmp_path) as log:
        first, second = log.trials()
    assert [first[key] for key in ("outcome", "redone", "pauses")] == ["abandoned", 1, 1]
    assert [second[key] for key in ("outcome", "redone", "attempt")] == ["skipped", 0, 2]
    assert_replays(tmp_path)


def test_someone_new_cannot_be_enrolled_under_a_pseudonym_in_use(study, until):
    operator = Operator(study([Booking("P02", "second", {})]), until)
    operator.enrol("P01")
    operator.act("leave")
    assert "already enrolled" in operator.act("seat", text="p01", group="first")
    assert "group 'second'" in operator.act("seat", text="P02", group="first")


def test_a_blank_form_does_not_use_up_the_questions(study, until):
    running = study()
    operator = Operator(running, until)
    operator.act("seat", text="P01", group="first")
    operator.act("consent", given="consent")
    assert "Nothing is filled in" in operator.act("fields", answers={"GMFCS": " "})
    assert running.panel()["kind"] == "fields"


def test_settings_changed_before_the_cue_are_the_ones_exported(study, until, tmp_path):
    running = study()
    operator = Operator(running, until)
    operator.enrol("P01")
    operator.act("placed")
    running.console.act("settings", {"speed_mm_s": 20})
    running.session.activity._on_loop(lambda: None)
    assert not operator.act("start")
    until(lambda: running.recorder.referee)
    operator.act("skip")
    running.recorder.writer.flush()
    with open_log(tmp_path) as log:
        assert [row["speed_mm_s"] for row in trial_rows(log)] == [20]
    assert_replays(tmp_path)


def test_homing_interrupts_a_trial_which_is_then_offered_again(study, until, tmp_path):
    running = study()
    operator = Operator(running, until)
    operator.enrol("P01")
    operator.cue()
    running.console.act("home", "everyone is clear")
    until(lambda: not running.recorder.referee)
    running.recorder.writer.flush()
    with open_log(tmp_path) as log:
        assert [(trial["outcome"], round(trial["path_mm"])) for trial in log.trials()] == [("interrupted", 0)]
    assert running.panel()["position"] == 1


def test_a_note_and_the_redo_key_refer_to_the_trial_that_ended_last(study, until, tmp_path):
    running = study(break_s=0, conditions=[{"name": "a", "trials": 3}])
    operator = Operator(running, until)
    operator.enrol("P01")
    for name, value in (("skip", {}), ("skip", {}), ("redo", {"position": 1}), ("skip", {}), ("note", {"text": "x"})):
        assert not operator.act(name, **value)
    running.recorder.writer.flush()
    with open_log(tmp_path) as log:
        assert [entry["position"] for entry in log.entries() if entry["kind"] == "note"] == [1]
    assert (running.panel()["last"], running.panel()["position"]) == (1, 3)


def test_a_latched_stop_outlives_the_change_of_controller(study, until):
    running = study()
    operator = Operator(running, until)
    operator.enrol("P01")
    before = running.session.controller
    running.session.stop("emergency_stop")
    assert not operator.act("placed")
    assert running.session.controller is not before
    operator.act("start")
    running.session.activity._on_loop(lambda: None)
    assert (running.state(), running.recorder.referee) == ("latched", None)


def test_a_trial_that_fails_to_begin_leaves_the_table_camera_on_the_old_scene(study, until):
    running = study()
    operator, session, watched = Operator(running, until), running.session, []
    operator.enrol("P01")

    def use_as_the_link_drops(scene):
        watched.append(scene)
        session.between_ticks(session.arm._disconnect)

    session.table.use = use_as_the_link_drops
    assert "no longer waiting" in operator.act("placed")
    assert watched[0].objects != watched[-1].objects == session.controller.scene.objects


def test_a_condition_fixes_settings_without_changing_the_profile(study, until):
    running = study(conditions=[{"name": "steps", "mode": "step", "memory": "none", "trials": 1}])
    operator = Operator(running, until)
    operator.enrol("P01")
    assert not operator.act("placed")
    running.console.act("settings", {"mode": "point", "dwell_s": 1})
    assert "fixes mode" in operator.act("start")
    assert not operator.act("start")
    until(lambda: running.recorder.referee)
    controller = running.session.controller
    assert (controller.settings.mode, controller.settings.adapt, controller.scene.memory) == ("step", False, "none")
    operator.act("leave")
    assert [load_profile("P01").settings[key] for key in ("mode", "adapt", "dwell_s")] == ["steer", True, 1]


def test_adaptation_is_reset_for_each_condition(study, until):
    conditions = [{"name": name, "trials": 2} for name in "ab"]
    running = study(conditions=conditions, adaptation="reset", break_s=0)
    operator, session = Operator(running, until), running.session
    operator.enrol("P01")
    calibrated = GazeModel(spread=(0.03, 0.04))
    session.gaze.on_result(calibrator.Result("", calibrated))
    until(lambda: running.recorder.course.gaze_model)
    adapted, used = replace(calibrated, persistence=0.7), []
    for _ in range(3):
        assert not operator.act("placed")
        used.append(session.controller.setup.gaze_model)
        session.order(Order("configure", gaze_model=adapted))
        operator.act("skip")
    assert used == [calibrated, adapted, calibrated]


def test_a_webcam_is_validated_until_it_is_usable(study, until):
    running = study(fields=[])
    operator, gaze = Operator(running, until), running.session.gaze
    operator.act("seat", text="P01", group="first")
    operator.act("consent", given="consent")
    kinds = []
    for calibrates, error in ((True, 0.3), (True, 0.1), (False, 0.4), (True, 0.1), (False, 0.05)):
        gaze.steps = calibrator.PointerSteps([(0.5, 0.5)], "operator")
        running.session.activity._on_loop(lambda: None)
        if calibrates:
            gaze.estimator = SimpleNamespace(calibrated=False)
        validation = Validation((), error, None, 8, "steer", error < 0.2, "")
        gaze.on_result(calibrator.Result("", GazeModel() if calibrates or validation.usable else None, validation))
        gaze.steps = None
        running.session.activity._on_loop(lambda: None)
        kinds.append(running.panel()["kind"])
    assert kinds == ["calibration", "validation", "validation", "validation", "trial"]


def test_a_live_study_resumes_where_it_stopped(study, logs, until):
    first = study(break_s=0, conditions=[{"name": "a", "trials": 2}])
    operator = Operator(first, until)
    operator.enrol("P01")
    operator.act("skip")
    operator.cue()
    before = first.panel()
    first.session.close()
    logs.close()
    second = study(break_s=0, conditions=[{"name": "a", "trials": 2}])
    assert second.panel()["people"] == [{"name": "P01", "group": "first", "state": "1 of 2 trials"}]
    operator = Operator(second, until)
    assert not operator.act("seat", text="p01")
    assert all(second.panel()[key] == before[key] for key in ("step", "objects", "task"))
    operator.cue()
    assert second.recorder.course.attempts == {1: 1, 2: 2}


def test_a_full_disk_pauses_the_study_and_loses_nothing(study, until, tmp_path):
    running = study()
    operator, writer = Operator(running, until), running.recorder.writer
    operator.enrol("P01")
    operator.cue()
    with writer._saving:
        writer.db.execute("PRAGMA max_page_count = 1")
    until(lambda: running.state() == "stopped")
    assert "disk is full" in running.session.controller.supervisor.reason
    assert "disk is full" in operator.act("start")
    with writer._saving:
        writer.db.execute("PRAGMA max_page_count = 100000")
    until(lambda: "saved again" in running.console.participant.notice)
    assert not operator.act("skip")
    writer.flush()
    with open_log(tmp_path) as log:
        (trial,) = log.trials()
        ticks = [row["tick"] for batch in log.trial_ticks(trial) for row in batch]
    assert ticks == list(range(trial["first_tick"], trial["last_tick"] + 1))


def test_free_use_is_logged_for_each_person_apart(logs, live, until, tmp_path):
    recorder = logs.enter_context(free_use_log())

    def prepare(console):
        console.session.activity = FreeUse(console, recorder)

    running = live(prepare=prepare, profile="Quokka")
    operator, session = Operator(running, until), running.session
    session.gaze.on_result(calibrator.Result("", GazeModel(persistence=0.54321)))
    running.console.act("start", None)
    operator.look = Screen(session.controller).arrow(0, 1)
    until(lambda: running.firmware.tip[1] > 10)
    running.console.act("profile", "P02")
    until(lambda: recorder.course and recorder.course.participant == "P02" and recorder.referee)
    session.close()
    logs.close()

    path = recorder.writer.path
    assert_replays(path)
    with open_log(path) as log:
        assert [(trial["participant"], trial["outcome"]) for trial in log.trials()] == [
            ("Quokka", "ended"),
            ("P02", "ended"),
        ]
        export(log, tmp_path / "export")
    assert '"Quokka"' in (tmp_path / "export" / "samples.csv").read_text("utf-8-sig")
    assert b"0.54321" in path.read_bytes()
    assert withdraw(path, "quokka")
    assert b"Quokka" not in path.read_bytes()
    assert b"0.54321" not in path.read_bytes()
    assert "Quokka" not in list_profiles()


def test_replay_plays_a_trial_on_the_page(logs, live, open_page, tmp_path):
    rehearse(Protocol(**DESIGN), tmp_path / "log.sqlite")
    log = logs.enter_context(open_log(tmp_path))
    trials = replay.chosen_trials(log, "sim02")

    def prepare(console):
        console.session.activity = Replay(log, trials)

    page = open_page(live(prepare=prepare).server.address("/operator"))
    page.get_by_text("Replay: simulated people").wait_for()
    page.get_by_label("Speed").first.select_option(label="4×")
    page.get_by_label("Trial").select_option(index=1)
    page.get_by_text(f"{trials[1]['time_s']:.2f} s", exact=True).wait_for()
    assert "The same commands" in page.inner_text(".verdict")
    assert page.get_by_role("button", name="Home").is_hidden()
