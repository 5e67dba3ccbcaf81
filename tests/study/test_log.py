import contextlib
import dataclasses
import lzma
import signal
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest

from gazearm.control.messages import GazeSample, Observation, Order, Pages, Setup, TableView
from gazearm.control.play.playset import load_playset
from gazearm.control.scene import Scene, TableObject
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Profile, list_profiles, save_profile
from gazearm.hardware.arm import ArmState
from gazearm.sim.rig import Rig
from gazearm.study.analysis.export import export
from gazearm.study.analysis.report import write_report
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol
from gazearm.study.log import ticks, writer
from gazearm.study.log.reader import open_log
from gazearm.study.log.withdrawal import withdraw
from gazearm.study.run import replay
from gazearm.study.run.course import read_courses
from gazearm.study.run.recorder import recording
from gazearm.study.run.rehearsal import rehearse


def altered(path, statement):
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute(statement)


def test_every_input_comes_back_exactly(tmp_path):
    strayed = Scene().model_copy(update={"objects": (TableObject(x=500, y=0.1 + 0.2),)})
    model = GazeModel(((0.1, 0.2),), ((1e-17, -0.3),))
    order = Order(
        "configure", "why", (1 / 3, 2.0, 3.0), strayed, Settings(mode="step"), model, 1.25, load_playset("draw"), "star"
    )
    arm = ArmState(1 / 3, -0.0, 2 / 7, (0.1, 0.2, 0.3), 1e-300, True, (17, 64), True, True, True)
    table = TableView(0.7, ((1.1, 2.2, 3.3),), ((4.0, 5.0, 6.0),), (None, (7.5, 8.5)), "dark", True)
    full = Observation(
        1e6 + 1 / 3, GazeSample(0.9, (0.1, -7.7)), arm, table, Pages(False, False, False, True), (order,)
    )
    for part in (full, order, table, full.pages):  # a new input must be added here, and so to the log
        assert all(getattr(part, field.name) != field.default for field in dataclasses.fields(part))
    given = [full, Observation(2.0, None, None), Observation(3.0, GazeSample(3.0, None), None, TableView(2.5))]
    setup = Setup(strayed, Settings(dwell_s=0.7), model, True, False, 1.6, 60.1, 0, "Emergency stop.")
    with recording(tmp_path / "log.sqlite", None) as recorder:
        recorder.begin_segment(recorder.enrol("P", "", 0, []), setup)
        for index, now in enumerate(given):
            recorder.writer.add_tick(ticks.Tick(1, index, now, "stopped", False, {}, [], []))
    with open_log(tmp_path) as log:
        read = [ticks.observation(row) for batch in log.ticks(1) for row in batch]
        assert ticks.stored_setup(log.setup(1)) == setup
    assert read == given
    assert repr(read[0].arm) == repr(arm)


def test_replay_gives_the_same_commands_and_notices_others(rehearsed):
    with open_log(rehearsed) as log:
        trials = replay.chosen_trials(log)
        assert [replay.check(log, trial).different for trial in trials] == [0] * 8
    altered(rehearsed, "UPDATE ticks SET gaze_u = 1 - gaze_u")
    with open_log(rehearsed) as log:
        assert "Other commands" in str(replay.check(log, trials[0]))


def test_hands_modes_and_a_time_out_with_an_object_held_replay(tmp_path):
    conditions = [
        {"name": "cut short", "task": "pick-and-place", "trials": 2, "time_limit_s": 11},
        {"name": "point", "task": "pick-and-place", "mode": "point", "memory": "utility", "trials": 1},
    ]
    protocol = Protocol(
        scene="hand-dart", decoys=2, order="listed", groups=[{"name": "a", "size": 1}], conditions=conditions
    )
    rehearse(protocol, tmp_path / "log.sqlite")
    with open_log(tmp_path) as log:
        trials = log.trials()
        assert [replay.check(log, trial).different for trial in trials] == [0] * 3
        assert [log.setup(trial["segment"])["held"] for trial in trials] == [None] * 3
    assert (trials[0]["outcome"], trials[0]["time_s"]) == ("timed_out", pytest.approx(11))
    assert trials[2]["outcome"] == "arrived"
    assert trials[2]["end_error_mm"] <= 15 < trials[2]["least_clearance_mm"]


KILLED = """
import os, signal, sys
from pathlib import Path
from gazearm.study.run import recorder
from gazearm.study.run import rehearsal
from gazearm.study.design import protocol
tick = recorder.Recorder.tick
def fatal(self, *given):
    trial = self.referee and (self.course.participant, self.referee.plan.position)
    if trial == ("SIM02", 2) and self.referee.measures.time_s > 1:
        self.writer.flush()
        self.writer.db.executescript("PRAGMA cache_size = 1; BEGIN; DELETE FROM ticks")  # a commit cut short
        os.kill(os.getpid(), signal.SIGKILL)
    return tick(self, *given)
recorder.Recorder.tick = fatal
rehearsal.rehearse(protocol.Protocol.model_validate_json(sys.argv[1]), Path(sys.argv[2]))
"""


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs SIGKILL")
def test_a_killed_study_resumes_at_the_same_trial(small, rehearsed, tmp_path):
    path = tmp_path / "killed" / "log.sqlite"
    assert subprocess.run([sys.executable, "-c", KILLED, small.model_dump_json(), path]).returncode == -signal.SIGKILL
    with open_log(path) as log:
        assert [trial["outcome"] for trial in log.trials()] == ["arrived"] * 3 + ["interrupted"]
        assert [replay.check(log, trial).ticks > 30 for trial in log.trials()] == [True] * 4
        assert read_courses(log)["SIM02"].step.key == "trial 2"
    rehearse(small, path)
    with open_log(path) as log, open_log(rehearsed) as unbroken:
        assert log.plans() == unbroken.plans()
        assert [trial["attempt"] for trial in log.trials()] == [1, 1, 1, 1, 2, 1, 1, 1, 1]


def test_memory_stays_flat_when_the_disk_stays_full(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "MAX_BACKLOG", 50)
    rig = Rig()
    with pytest.raises(InputError, match="could not be saved"), recording(tmp_path / "log.sqlite", None) as recorder:
        recorder.writer.db.execute("PRAGMA max_page_count = 1")
        recorder.begin_segment(recorder.enrol("P", "", 0, []), rig.controller.setup, Plan(1))
        rig.sink = lambda *tick: recorder.tick(rig.controller, *tick)
        for _ in range(300):
            rig.step(rig.rest)
            with contextlib.suppress(InputError):
                recorder.writer.flush()
    assert len(recorder.writer._unsaved) < 55


def test_withdrawal_leaves_none_of_their_bytes(small, rehearsed):
    altered(rehearsed, "UPDATE study SET simulated = 0")
    with recording(rehearsed, small) as recorder:
        recorder.note(recorder.courses["SIM02"], "note", text="a telling remark " * 500)
    for name in ("SIM02", "SIM03"):
        save_profile(Profile(name))
    with open_log(rehearsed) as log:
        theirs = replay.chosen_trials(log, "SIM02")[0]
        moves = [row["commands"] for batch in log.trial_ticks(theirs) for row in batch if row["commands"]]
        traces = ["SIM02", "telling remark", moves[-5], str(log.setup(theirs["segment"])["gaze_model"]["spread"][0])]
        others = [trial for trial in log.trials() if trial["participant"] != "SIM02"]
    assert all(trace.encode() in rehearsed.read_bytes() for trace in traces)
    assert withdraw(rehearsed, "sim02")
    assert not any(trace.encode() in rehearsed.read_bytes() for trace in traces)
    assert (list_profiles(), [path.name for path in rehearsed.parent.glob("log*")]) == (["SIM03"], ["log.sqlite"])
    with open_log(rehearsed) as log:
        assert (log.trials(), log.withdrawn) == (others, 1)
        assert not replay.check(log, others[-1]).different


def test_a_log_has_one_writer_and_one_protocol(small, rehearsed):
    with recording(rehearsed, small, simulated=True), pytest.raises(InputError, match="Another gazearm"):
        withdraw(rehearsed, "SIM01")
    with pytest.raises(InputError, match="holds a rehearsal"), recording(rehearsed, small):
        pass
    with (
        pytest.raises(InputError, match="seed changed"),
        recording(rehearsed, small.model_copy(update={"seed": 9}), True),
    ):
        pass
    altered(rehearsed, "UPDATE study SET simulated = 0")
    before = rehearsed.read_bytes()
    with pytest.raises(InputError, match="holds real data"):
        rehearse(small, rehearsed)
    assert rehearsed.read_bytes() == before


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda path: altered(path, "PRAGMA user_version = 2"), "newer gazearm"),
        (lambda path: altered(path, "PRAGMA application_id = 0"), "not a gazearm log"),
        (lambda path: path.write_text("a,b\n" * 100), "not a gazearm log"),
        (lambda path: path.write_bytes(b""), "not a gazearm log"),
        (lambda path: path.write_bytes(path.read_bytes()[:50_000]), "damaged"),
        (lambda path: path.write_bytes(path.read_bytes()[:-3]), "damaged"),
        (Path.unlink, "no log at"),
    ],
)
def test_other_files_are_refused(rehearsed, spoil, message):
    spoil(rehearsed)
    with pytest.raises(InputError, match=message), open_log(rehearsed) as log:
        export(log, rehearsed.parent / "export")


def test_a_log_of_format_1_opens_whole(tmp_path):
    """The file was written by release 0.1.0, and must never be made again."""
    (tmp_path / "log.sqlite").write_bytes(lzma.decompress(Path(__file__).with_name("format-1.sqlite.xz").read_bytes()))
    with open_log(tmp_path) as log:
        export(log, tmp_path / "export")
        write_report(log, tmp_path / "report.html")
        trials = log.trials()
        replayed = sum(replay.check(log, trial).ticks for trial in replay.chosen_trials(log))
    assert [(trial["outcome"], trial["redone"]) for trial in trials] == [
        ("arrived", 1),
        ("skipped", 1),
        ("timed_out", 0),
    ]
    assert replayed == 116
    assert "a note" in (tmp_path / "report.html").read_text("utf-8")
    assert '"II",7.5' in (tmp_path / "export" / "wide.csv").read_text("utf-8")
    with recording(tmp_path / "log.sqlite", log.protocol, simulated=True) as recorder:
        assert recorder.courses["SIM01"].step.key == "trial 1"
