"""A live study's session, turned by hand on virtual time."""

import contextlib
import time

import pandas as pd
import pytest

from gazearm.activities.study import requests as asked
from gazearm.activities.study.conductor import Study
from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import Setup
from gazearm.control.scene import Scene
from gazearm.hardware.dobot.driver import Dobot
from gazearm.live import logbook
from gazearm.live.inputs.arm import ArmLink
from gazearm.live.inputs.bench import Bench
from gazearm.live.inputs.pointer import Pointer
from gazearm.live.inputs.table import TableSource
from gazearm.live.loop import Session
from gazearm.live.presence import Heard, Heartbeat, Opened, Page
from gazearm.live.requests import Pause, Start
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.person import Person
from gazearm.study.analysis.export import export
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.roster import Booking
from gazearm.study.design.schedule import Planner
from gazearm.study.log.reader import open_log
from gazearm.study.log.withdrawal import withdraw
from gazearm.study.run.recorder import recording

NEAR = {"name": "a", "targets": [{"at": (235, 60)}, {"at": (235, -60)}]}
POINTING = {"name": "a", "task": "pointing", "distances_mm": [60], "widths_mm": [20], "trials": 3}


class Lab(Bench):
    def __init__(self, path, roster=(), **design):
        super().__init__("virtual")
        self.clock, self.page, self.closing = VirtualClock(), Page("participant"), contextlib.ExitStack()
        self.firmware = Firmware(self.clock, (*Scene().start, Scene().levels.carry_z_mm))
        self.look, self.covered = (0.5, 0.5), False
        protocol = Protocol(**{"break_s": 0, "decoys": 1, "conditions": [NEAR]} | design)
        self.recorder = self.closing.enter_context(recording(path, protocol))
        arm = self.closing.enter_context(contextlib.closing(ArmLink(self)))
        arm.connect()
        self.session = session = Session(Setup(Scene(), table_camera=False), Pointer(False), arm, TableSource())
        self.closing.callback(session.chores.close)
        session.seat.begin(None, {})
        session.activity = Study(session, self.recorder, Planner(protocol, Scene()), list(roster))
        session.mailbox.tell(Opened(self.page))
        self.tick()

    is_real = False

    def open_arm(self, assume_homed):
        return Dobot(MemoryPort(self.firmware), self.clock, assume_homed=True), "Simulated arm"

    @property
    def panel(self):
        return self.session.snapshot.status["panel"]

    def tick(self, count=1):
        for _ in range(count):
            self.clock.sleep(0.031)
            beat = Heartbeat(
                visible=True, focused=True, overlay=self.covered, pointer=self.look, width=1600, height=900
            )
            self.session.mailbox.tell(Heard(self.page, beat, self.clock.now()))
            self.session.tick(self.clock.now)

    def ask(self, kind, /, **fields):
        shown = {key: self.panel[key] for key in ("participant", "step") if key in kind.model_fields}
        answer = self.session.mailbox.post(kind(**shown | fields))
        while not answer.done():
            time.sleep(0.001)
            self.tick()
        return answer.result()

    def seat(self, name, until="trial"):
        assert not self.ask(asked.SeatParticipant, pseudonym=name)
        assert not self.ask(asked.Consent, given="consent")
        while self.panel["kind"] != until:
            assert not self.ask(asked.Skip, text="not needed")

    def cue(self):
        self.ask(asked.GoToStart)
        while self.panel["stage"] == "moving":
            self.tick()
        assert not (self.ask(asked.ObjectsPlaced) or self.ask(Start))

    def reach(self):
        referee, person = self.recorder.referee, Behaviour(Person(reaction_s=0), Screen(self.session.controller))
        while self.recorder.referee is referee:
            person.see(self.firmware.tip[:2])
            self.look = person.reach(referee.plan.target)
            self.tick()
        self.tick(2)

    def tables(self):
        self.recorder.writer.flush()
        with open_log(self.recorder.writer.path) as log:
            files = export(log, log.path.parent / "export")
        return {file.stem: pd.read_csv(file) for file in files if file.suffix == ".csv"}


@pytest.fixture
def lab(tmp_path):
    with contextlib.ExitStack() as closing:

        def opened(**design):
            made = Lab(tmp_path / "log.sqlite", **design)
            closing.enter_context(made.closing)
            return made

        yield opened


def test_orders_are_given_at_consent_and_settings_are_a_rehearsal_s(lab):
    lab = lab(conditions=[NEAR, NEAR | {"name": "b"}])
    for name in ("P1", "P2", "P3"):
        lab.ask(asked.SeatParticipant, pseudonym=name)
    for name in ("P3", "P1"):
        lab.seat(name)
    first, second = (lab.recorder.courses[name].plans for name in ("P3", "P1"))
    assert (first[0].condition, second[0].condition) == ("a", "b") and first[0].target != second[2].target
    assert list(lab.tables()["wide"].order) == ["a > b", "b > a"]
    assert (lab.session.seat.settings.directions, lab.session.seat.settings.speed_mm_s) == (8, 100)


def test_each_redo_is_filed_under_its_trial_and_can_be_taken_back(lab):
    lab = lab(fields=[{"name": "ease", "ask": "trial", "choices": [-1, 0, 1]}])
    lab.seat("P1")
    for answer in ("-1", "1"):
        lab.cue()
        lab.reach()
        assert not lab.ask(asked.Answers, answers={"ease": answer})
    assert "Give a reason" in lab.ask(asked.Redo, position=1, text=" ")
    for position in (1, 2):
        assert not lab.ask(asked.Redo, position=position, text=f"reason {position}")
    assert "Give a reason" in lab.ask(asked.Skip)
    lab.ask(asked.Skip, text="the wrong way to undo it")
    for position in (1, 2):
        assert not lab.ask(asked.TakeBackRedo, position=position, text="a slip")
    assert lab.ask(asked.TakeBackRedo, position=1, text="again") and lab.panel["kind"] == "finished"
    tables = lab.tables()
    assert tables["notes"].query("kind == 'redo'")[["position", "text"]].to_numpy().tolist() == [
        [1, "reason 1"],
        [2, "reason 2"],
    ]
    assert tables["trials"].query("counts == 1")[["attempt", "ease"]].to_numpy().tolist() == [[1, -1], [1, 1]]
    lab.closing.close()
    with recording(lab.recorder.writer.path, lab.recorder.protocol) as resumed:
        assert resumed.courses["P1"].step is None


def test_answers_are_amended_and_the_first_ones_kept(lab):
    lab = lab(fields=[{"name": "age", "range": [0, 99]}, {"name": "hand"}, {"name": "remark"}])
    lab.seat("P1", until="fields")
    assert "not been asked" in lab.ask(asked.Amend, form="fields at start", answers={"age": "3"}, text="early")
    lab.ask(asked.Answers, answers={"age": "3", "remark": "someone else's"})
    assert not lab.ask(asked.Amend, form="fields at start", answers={"age": "34", "hand": "left"}, text="the switch")
    tables = lab.tables()
    assert tables["wide"][["age", "hand", "remark"]].fillna("").to_numpy().tolist() == [[34, "left", ""]]
    assert "age from 3.0 to 34.0" in tables["notes"].text.iloc[-1]


def test_a_covered_page_is_no_safety_stop_and_a_time_out_is_the_limit(lab):
    lab = lab(conditions=[NEAR | {"time_limit_s": 2, "assistance": 0}])
    lab.seat("P1")
    lab.cue()
    lab.look = (0.93, 0.5)
    lab.tick(30)
    lab.covered = True
    lab.tick(10)
    lab.covered, lab.look = False, (0.5, 0.5)
    lab.tick(60)
    (trial,) = lab.tables()["trials"].itertuples()
    assert (trial.outcome, trial.time_s, trial.safety_stops, trial.stops_page) == ("timed_out", 2, 0, 1)


def test_the_last_layout_goes_before_the_next_is_placed_and_a_new_scene_is_confirmed(lab):
    lab = lab(order="listed", conditions=[NEAR, {"name": "b", "scene": "blocks", "trials": 1}])
    lab.seat("P1")
    lab.cue()
    lab.ask(asked.Skip, text="tired")
    lab.tick(2)
    screen = lab.session.snapshot.screen
    assert len(screen["overlay"]["marks"]) == 2 and not screen["table"]["objects"]
    lab.ask(asked.Skip, text="tired")
    assert lab.panel["stage"] == "changing" and lab.ask(Start)
    lab.ask(asked.TableChanged)
    lab.cue()
    assert lab.session.controller.scene.obstacles


def test_pointing_runs_on_by_itself_with_markers_but_never_past_a_pause(lab, monkeypatch):
    marks = []
    monkeypatch.setattr(logbook, "MarkerOutlet", lambda: type("Outlet", (), {"send": marks.append}))
    lab = lab(conditions=[POINTING])
    lab.session.logbook.send_markers()
    lab.seat("P1")
    lab.cue()
    lab.reach()
    assert (lab.panel["position"], lab.panel["stage"]) == (2, "running")
    assert [mark.kind for mark in marks][:3] == ["cue", "selection", "motion_onset"]
    assert list(map(str, marks[-2:])) == ["arrival", "cue 2"]
    lab.session.listeners.append(lambda *_: lab.session.logbook.ended and lab.session.mailbox.post(Pause()))
    lab.reach()
    assert lab.session.controller.supervisor.state == "stopped"
    cues_t = [mark.t for mark in marks if mark.kind == "cue"]
    assert cues_t == pytest.approx(list(lab.tables()["trials"].cue_monotonic_s), abs=1e-5)


def test_choosing_another_picture_of_an_activity_is_a_miss(lab):
    lab = lab(conditions=[{"name": "a", "task": "activity", "activity": "knock-down", "trials": 2}])
    lab.seat("P1")
    for _ in range(2):
        lab.look = (0.5, 0.5)
        lab.cue()
        assert lab.session.snapshot.screen["overlay"]["caption"].startswith("Choose")
        lab.look = Screen(lab.session.controller).choices["tower"]
        while lab.recorder.referee:
            lab.tick()
        lab.tick(2)
    assert dict(lab.tables()["trials"][["routine", "outcome"]].to_numpy()) == {"tower": "arrived", "skittles": "missed"}


def test_a_stare_never_ends_a_pointing_trial(lab):
    lab = lab(conditions=[POINTING | {"speed_mm_s": 15, "assistance": 0}])
    lab.seat("P1")
    lab.cue()
    lab.look = (0.93, 0.5)
    lab.tick(400)
    assert lab.panel["position"] == 1 and not lab.firmware.moving


def test_someone_who_withdrew_is_not_offered_again_and_counts_only_if_they_had_consented(lab, tmp_path):
    roster = [Booking(name, "all", {}) for name in ("P1", "P2", "P3")]
    first = lab(roster=roster)
    first.seat("P1")
    first.ask(asked.SeatParticipant, pseudonym="P2")
    first.closing.close()
    for name in ("P1", "P2"):
        withdraw(tmp_path, name)
    second = lab(roster=roster)
    assert [person["name"] for person in second.panel["people"]] == ["P3"]
    assert "has withdrawn" in second.ask(asked.SeatParticipant, pseudonym="p1")
    with open_log(tmp_path) as log:
        assert log.withdrawn == 1
