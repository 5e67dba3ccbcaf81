import contextlib
import itertools
import lzma
import shutil
import sqlite3
from pathlib import Path

import pytest

from gazearm.control.settings import Settings
from gazearm.files import data_folder, write_atomically
from gazearm.sim import Rig
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol
from gazearm.study.run.recorder import recording
from gazearm.study.run.rehearsal import rehearse


@pytest.fixture(scope="session")
def small():
    return Protocol(
        title="Small",
        decoys=2,
        groups=[{"name": "slow", "size": 2, "person": "impaired"}, {"name": "quick", "size": 2}],
        conditions=[{"name": "reach", "trials": 2, "time_limit_s": 30}],
        fields=[{"name": "GMFCS", "choices": ["I", "II"]}, {"name": "age", "range": [0, 120]}, {"name": "remark"}],
    )


@pytest.fixture(scope="session")
def _rehearsed(small, tmp_path_factory):
    path = tmp_path_factory.mktemp("rehearsed") / "log.sqlite"
    rehearse(small, path)
    return path


@pytest.fixture
def rehearsed(_rehearsed, tmp_path):
    """A copy of the small study's finished log."""
    return shutil.copy(_rehearsed, tmp_path / "log.sqlite")


@pytest.fixture
def real_study(rehearsed):
    """The small study in the data folder, as if real people had done it."""
    path = data_folder() / "studies" / "small" / "log.sqlite"
    write_atomically(path, rehearsed.read_bytes())
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        db.execute("UPDATE study SET simulated = 0")
    return path


@pytest.fixture
def first_release_log():
    """A live session of the first release, with a scripted pointer.

    Quokka was changed to Two pictures before Start, and looked left, right and left, for 1 s each with 3 s at the
    middle after it. Wombat then looked right once, with four arrows.
    """
    path = data_folder() / "logs" / "2027-01-02-114446.sqlite"
    write_atomically(path, lzma.decompress(Path(__file__).with_name("format-1-free-use.sqlite.xz").read_bytes()))
    return path


class FreeUse:
    """Turns at the real controller, logged as a live session logs them."""

    def __init__(self, recorder):
        self.recorder, self.path, self.rig, self.events = recorder, recorder.writer.path, None, []
        recorder.begin_session(lambda: self.rig.t if self.rig else 0.0, gaze="Pointer", arm="Simulated arm")

    def seat(self, name, activity=None, objects=None, gaze_model=None, **settings):
        t = self.recorder.clock()
        self.rig = rig = Rig(settings=Settings(**settings), activity=activity, objects=objects, gaze_model=gaze_model)
        rig.clock.sleep(t)
        rig.t = rig.clock.now()
        rig.sink = lambda *tick: self.recorder.tick(rig.controller, *tick)
        course = self.recorder.find(name) or self.recorder.enrol(name, "", 0, [])
        self.recorder.begin_segment(course, rig.controller.setup, Plan(len(course.attempts) + 1))
        if activity:
            self.note("activity", name=activity)
        return rig

    def note(self, kind, **data):
        self.recorder.note(self.recorder.course, kind, **data)

    def look(self, place, seconds):
        for _ in range(round(30 * seconds)):
            self.rig.step(place)
            self.events += self.rig.events


@pytest.fixture
def free_use():
    numbers = itertools.count(1)

    @contextlib.contextmanager
    def session(started="2026-09-08T10:00:00+01:00"):
        with recording(data_folder() / "logs" / f"{next(numbers)}.sqlite", None) as recorder:
            yield FreeUse(recorder)
        with contextlib.closing(sqlite3.connect(recorder.writer.path)) as db, db:
            db.execute("UPDATE sessions SET started = ?", (started,))

    return session
