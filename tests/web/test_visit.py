"""Free use, as the console tells of it."""

import json
import math

import numpy as np
import pytest
from playwright.sync_api import expect

from gazearm.activities.play.lesson import Lesson
from gazearm.activities.play.requests import OpenActivity
from gazearm.activities.setup.guide import GuidedSetup
from gazearm.activities.study.conductor import Study
from gazearm.activities.visit import free_use
from gazearm.activities.visit import requests as asks
from gazearm.activities.visit.free_use import FreeUse
from gazearm.activities.visit.visit import Visit
from gazearm.control.messages import GazeSample, Observation
from gazearm.control.play.playset import load_playset, save_playset, saved_playset_path
from gazearm.control.scene import SIMULATED_HEIGHTS, Heights, Scene, load_scene, save_scene, saved_scene_path
from gazearm.gaze.calibration.validation import Region, Validation
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Profile, save_profile
from gazearm.live import requests
from gazearm.live.calibration.calibrator import Outcome
from gazearm.live.last_visit import last_visit
from gazearm.live.logbook import free_use_log
from gazearm.sim import Rig
from gazearm.study.log.reader import open_log

LAPTOP = (1366, 650)


@pytest.fixture
def visiting(live, closing):
    def started(table="blocks", log=True, **options):
        def prepare(session):
            session.activity = FreeUse(session, table, load_scene(table))
            if log:
                session.logbook.open(recorder)

        recorder = closing.enter_context(free_use_log())
        run = live(table, prepare, **options)
        run.recorder = recorder
        return run

    return started


def visit_of(run):
    return run.status["panel"]["visit"]


def entries(run):
    run.recorder.writer.flush()
    with open_log(run.recorder.writer.path) as log:
        return [(row["participant"], row["kind"], json.loads(row["data"])) for row in log.rows("SELECT * FROM entries")]


def test_a_record_is_kept_for_the_person_it_was_typed_about(visiting, until):
    run = visiting(profile="Robin")
    first = visit_of(run)["number"]
    assert "goal first" in run.ask(asks.Rate(visit=first, score=3))
    assert "2000" in run.ask(asks.AddNote(visit=first, text="x" * 2001))
    for request in (
        asks.SetGoal(visit=first, goal=" Chooses "),
        asks.Rate(visit=first, score=3),
        asks.SetPrompting(visit=first, level="spoken"),
        asks.AddNote(visit=first, text="Laughed"),
        OpenActivity(name="fetch"),
        requests.TakeSeat(pseudonym="Wren"),
    ):
        assert run.ask(request) is None
    assert "left the seat" in run.ask(asks.AddNote(visit=first, text="Late"))
    assert not any(word in json.dumps(run.status) for word in ("Robin", "Chooses", "Laughed"))
    assert entries(run) == [
        ("Robin", "rating", {"goal": "Chooses", "score": 3}),
        ("Robin", "prompting", {"level": "spoken"}),
        ("Robin", "note", {"text": "Laughed"}),
        ("Robin", "activity", {"name": "fetch"}),
        ("Wren", "activity", {"name": "fetch"}),
    ]
    run.ask(requests.TakeSeat(pseudonym="robin"))
    until(lambda: visit_of(run)["goal"] == "Chooses")
    assert visit_of(run)["score"] is visit_of(run)["prompting"] is None


def test_no_two_requests_of_a_session_share_a_name():
    for activity in (FreeUse, GuidedSetup, Study):
        names = [kind.__name__ for kind in requests.IN_EVERY_SESSION + activity.requests]
        assert len(names) == len(set(names))


def test_a_slip_can_be_taken_out_of_the_log(visiting):
    run = visiting(profile="Robin")
    for request in (
        *(asks.AddNote(visit=1, text=text) for text in ("About another child", "Laughed")),
        asks.SetGoal(visit=1, goal="Chooses"),
        *(asks.Rate(visit=1, score=score) for score in (2, 4, None)),
        *(asks.SetPrompting(visit=1, level=level) for level in ("physical", None)),
        asks.RemoveNote(visit=1, text="About another child"),
    ):
        assert run.ask(request) is None
    assert entries(run) == [("Robin", "note", {"text": "Laughed"})] and visit_of(run)["notes"] == ["Laughed"]
    assert b"another child" not in run.recorder.writer.path.read_bytes()


def test_under_the_home_page_nobody_is_logged_while_no_page_is_open(visiting, until, monkeypatch):
    monkeypatch.setattr(free_use, "_DESERTED_S", 0.2)
    run = visiting(profile="Robin")
    run.session.home_address = "the home page"
    until(lambda: not run.status["recording"])
    assert "home page" in run.ask(requests.TakeSeat(pseudonym="Robbin"))
    run.show_page()
    until(lambda: run.status["recording"])


def test_a_real_arm_draws_only_once_the_paper_is_taught_at_its_table(live, real_port, until):
    table = Scene(heights=Heights(floor_z_mm=-30, pick_z_mm=-10, carry_z_mm=20))

    def prepare(session):
        session.activity = FreeUse(session, "", table, "draw", load_playset("draw"))

    run = live(table, prepare, arm=real_port.name, no_table_camera=True)
    run.show_page()
    assert "corners have not been taught" in run.ask(requests.Start())
    lesson = Lesson()
    for x, y in ((180, -60), (180, 60), (280, 60), (280, -60)):
        taught = lesson.with_corner(load_playset("draw"), table, (x, y, -30.5))
    save_playset(taught, saved_playset_path("taught"))
    assert run.ask(OpenActivity(name="taught")) is None
    assert "not been homed" in run.ask(requests.Start())


def test_the_switch_cannot_go_on_from_clear_to_begin_and_a_reload_keeps_a_note(visiting, open_page, until):
    run = visiting(profile="Robin")
    run.show_page()
    page = open_page(run.server.address("/operator"), LAPTOP)
    page.get_by_label("Note", exact=True).press_sequentially("Laughed")
    page.reload()
    expect(page.locator(".visit li span")).to_have_text("Laughed")
    page.keyboard.press("Space")
    page.get_by_role("button", name="Clear the stop").press("Enter")
    expect(page.get_by_role("button", name="Begin")).to_be_visible()
    page.keyboard.press("Enter")
    run.ticks_pass()
    assert "start" not in run.orders
    run.server.close()
    expect(page.get_by_text("Laughed")).to_be_hidden()


def test_a_note_that_would_be_lost_is_refused(visiting):
    nobody, unlogged = visiting(), visiting(log=False, profile="Robin")
    assert "pseudonym" in nobody.ask(asks.AddNote(visit=1, text="Laughed")) and nobody.status["recording"]
    assert "keeps no log" in unlogged.ask(asks.AddNote(visit=1, text="Laughed")) and not unlogged.status["recording"]


def test_between_visits_nothing_is_logged_and_the_arm_cannot_start(visiting, until):
    run = visiting(profile="Robin")
    run.show_page()
    assert run.ask(asks.BeginVisit(person="Robin", activity="fetch")) is None
    run.drive_until(lambda: last_visit("Robin").activity == "fetch")
    assert run.ask(requests.BackToHomePage()) is None
    assert run.state == "stopped" and not run.status["recording"] and run.status["profile"] == ""
    assert "home page" in run.ask(requests.Start())
    assert run.ask(asks.BeginVisit(person="Wren", activity="")) is None
    assert run.status["recording"] and run.screen["mode"] == "steer" and last_visit("Wren").day is None
    assert run.session.controller.scene.objects == load_scene("blocks").objects
    assert set(run.recorder.courses) == {"Robin", "Wren"}


def test_the_next_thing_follows_a_real_arm_from_the_start(live, real_port):
    table = Scene(heights=SIMULATED_HEIGHTS)

    def prepare(session):
        session.activity = FreeUse(session, "", table)

    run = live(table, prepare, arm=real_port.name, no_table_camera=True)
    run.show_page()
    for request, key in ((requests.Pause(), "h"), (requests.EmergencyStop(), "r"), (requests.Clear(), "h")):
        assert run.ask(request) is None and visit_of(run)["next"]["key"] == key


def test_the_next_thing_for_a_webcam_is_the_page_and_then_a_calibration(visiting, second_camera):
    run = visiting(gaze="webcam:1")
    assert "participant's page" in visit_of(run)["next"]["text"]
    run.show_page()
    assert visit_of(run)["next"]["key"] == "c"
    assert run.ask(requests.ChangeSettings(changes={"mode": "play"})) is None
    assert visit_of(run)["next"]["key"] == "s" and "eye" in run.status["applies"]


def test_an_activity_with_nothing_to_offer_says_why(visiting, until):
    run = visiting()
    for name, words in (("fetch", "fits this table"), ("blank", "Teach one")):
        assert run.ask(OpenActivity(name=name)) is None
        until(lambda: words in visit_of(run)["next"]["text"])  # noqa: B023


def test_the_timer_and_the_tally():
    rig, visit = Rig(activity="knock-down"), Visit(1, "Robin")
    tower = rig.choices["tower"]
    visit.set_timer(1)
    for tick in range(600):
        seen = len(rig.events)
        rig.step(look := tower if tick < 300 else None)
        visit.see(rig.controller, Observation(tick / 30, GazeSample(tick / 30, look), None), rig.events[seen:])
    shown = visit.shown()
    assert (shown["elapsed_s"], shown["left_s"], visit.time_is_up) == (19, 41, False)
    assert shown["doing"] == "So far: 1 choice. Lately they have looked at the screen for about half of the time."
    visit.see(rig.controller, Observation(61, None, None), [])
    assert visit.time_is_up


def test_reaches_are_counted_as_on_the_progress_page():
    rig, visit = Rig(start=(230, -60), objects=[(230, 60)]), Visit(1, "Robin")
    rig.sink = lambda now, commands, events: visit.see(rig.controller, now, events)
    for _ in range(300):
        rig.step(rig.arrow(0, 1) if rig.tip[1] < 55 else rig.rest)
    assert visit.shown()["doing"].startswith("So far: 1 choice, 1 reach.")


def test_a_loaded_profile_shows_its_advice_and_error_grid(live, second_camera, looker):
    run, calibration = live(gaze="webcam:1", profile="Robin"), looker.calibrated().calibration
    regions = tuple(Region(at, error, np.empty((0, 2))) for at, error in (((0.1, 0.5), 0.04), ((0.9, 0.5), math.nan)))
    validation = Validation(regions, 0.04, 1, 4, "steer", True, "Use 4 arrows.")
    outcomes = [Outcome(("calibration",), True, "Use 4 arrows.", GazeModel(), calibration, validation)]
    run.session.listeners.append(lambda *_: outcomes and run.session.seat.calibrated(outcomes.pop()))
    run.ticks_pass()
    save_profile(Profile("Older", calibration=calibration))
    shown = {}
    for name in ("Wren", "Older", "Robin"):
        assert run.ask(requests.TakeSeat(pseudonym=name)) is None
        shown[name] = [run.status["gaze"][key] for key in ("summary", "regions", "worst")]
    assert shown["Wren"] == ["", [], None] and "Press Validate" in shown["Older"][0]
    assert shown["Robin"] == [
        "Use 4 arrows.",
        [{"at": [0.1, 0.5], "error": 0.04}, {"at": [0.9, 0.5], "error": None}],
        1,
    ]


def test_changed_objects_are_saved_with_the_rest_of_the_table_kept(visiting):
    blocks = load_scene("blocks")
    save_scene(blocks, saved_scene_path("class"))
    for name, saved_as in (("class", "class"), ("blocks", "my-blocks")):
        run, (first, *others) = visiting(name), blocks.objects
        at = run.session.controller.layout.overview.to_screen(first.x, first.y)
        assert run.ask(requests.ToggleObject(at=at)) is run.ask(asks.SaveObjects()) is None
        assert saved_as in run.status["notice"]
        assert load_scene(saved_as) == blocks.model_copy(update={"objects": tuple(others)})
    assert load_scene("blocks") == blocks
    assert run.ask(OpenActivity(name="knock-down")) is run.ask(asks.SaveObjects()) is None
    assert load_playset("my-knock-down").table.objects == run.session.controller.scene.objects


def test_the_console_by_keyboard_shows_what_applies(visiting, open_page, serious_faults, tab_to):
    run = visiting(profile="Robin")
    page = open_page(run.server.address("/operator"), LAPTOP)
    for first in ("Robin", "Next:", "Recording gaze"):
        expect(page.get_by_text(first)).to_be_in_viewport()
    expect(page.get_by_text("ticks a second")).to_be_hidden()

    def settings_shown():
        card = page.locator(".card", has=page.get_by_label("Profile"))
        return [field.get_attribute("aria-label") for field in card.locator("select:visible").all()]

    assert settings_shown() == ["Controls", "Speed", "Dwell", "Assistance"]
    for label, typed in (("Goal", "Chooses <b>"), ("Rating", "O"), ("Note", "=Laughed <i>")):
        tab_to(page.get_by_label(label, exact=True))
        page.keyboard.type(typed)
    tab_to(page.get_by_label("What to play"))
    page.keyboard.type("f")
    expect(page.get_by_label("After a routine")).to_be_visible()
    assert settings_shown() == ["Controls", "Speed", "Dwell", "Choices", "After a routine"]
    expect(page.locator(".visit li span")).to_have_text("=Laughed <i>")
    assert [data for _, _, data in entries(run)][:2] == [{"goal": "Chooses <b>", "score": 3}, {"text": "=Laughed <i>"}]
    for fold in ("Teach a routine", "More settings", "Technical details"):
        tab_to(page.get_by_text(fold))
        page.keyboard.press("Enter")
    expect(page.get_by_text("ticks a second")).to_be_visible()
    assert serious_faults(page) == []
    screen = open_page(run.server.address(), LAPTOP)
    expect(screen.get_by_text("O opens the controls")).to_be_visible()
    assert serious_faults(screen) == []
    screen.keyboard.press("o")
    expect(screen.get_by_text("Next:")).to_be_visible()
    assert serious_faults(screen) == []
