"""A term of weekly half-hours: the home page, the time and memory of a progress page, the disk used, and their data.

Each visit is a few minutes of a simulated person at the real controller, logged as a live session logs them and repeated
to fill half an hour. Every command runs in a new process, with the logs dropped from the system's cache where it allows
that. Ten terms need 11 GB of free disk. Not for Windows.
"""

import argparse
import contextlib
import itertools
import os
import random
import shutil
import sqlite3
import subprocess
import sys
import tempfile
import time
import urllib.request
from datetime import UTC, datetime, timedelta
from pathlib import Path

from gazearm.activities.play.drawing import drawing_svg
from gazearm.control.messages import TICK_S
from gazearm.control.scene import load_scene
from gazearm.control.settings import Settings
from gazearm.files import write_atomically
from gazearm.gaze.profile import Profile, save_profile
from gazearm.people import DRAWING_STAMP, drawings_folder
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import load_person
from gazearm.sim.rig import Rig
from gazearm.study.design.plan import Plan
from gazearm.study.run.recorder import recording
from study import MEASURED

WEEKS, VISIT_TICKS, RUN_TICKS = 12, 54_000, 3600
FIRST_VISIT = datetime(2026, 9, 8, 10, tzinfo=UTC)
# Two weeks of each.
LESSONS = [
    ({"mode": "play"}, "knock-down"),
    ({"directions": 2}, "knock-down"),
    ({"directions": 4}, "stamps"),
    ({"directions": 4}, "draw"),
    ({"directions": 4}, None),
    ({"directions": 8}, None),
]


def looks(rig: Rig, person, rng: random.Random):
    """Where they mean to look in each tick, with now and then a spell of looking away."""
    behaviour = Behaviour(person, rig)
    while True:
        places, offered = rig.controller.objects.places, list(rig.choices.values())
        if rng.random() < 0.2:
            yield from itertools.repeat((1.6, 0.5), rng.randrange(60, 500))
        elif rig.controller.layout.draws:
            look = rig.arrow(rng.uniform(-1, 1), rng.uniform(-1, 1)) if rig.ink else rig.button("pen")
            yield from itertools.chain(
                itertools.repeat(rig.cue or look or rig.rest, 75), itertools.repeat(rig.rest, 20)
            )
        elif rig.controller.activity:
            yield from itertools.repeat(rig.rest if offered else (1.6, 0.5), rng.randrange(20, 70))
            yield from itertools.repeat(rig.cue or rng.choice(offered or [rig.rest]), 90)
        else:
            goal = rng.choice(places)
            for _ in range(450):
                behaviour.see(rig.tip)
                if behaviour.is_at(goal):
                    break
                yield behaviour.reach(goal)
            yield from itertools.repeat(rig.rest, rng.randrange(45, 150))


def half_hour(path: Path, settings: dict, activity: str | None, seed: int) -> bytes | None:
    """Gives the drawing, if there is one."""
    person = load_person("novice")
    rig = Rig(scene=None if activity else load_scene("blocks"), settings=Settings(**settings), activity=activity)
    eyes = Eyes(person, seed)
    rig.calibrate(eyes.look)
    with recording(path, None) as recorder:
        recorder.begin_session(lambda: rig.t, gaze="Simulated person", arm="Simulated arm")
        course = recorder.enrol("P", "", 0, [])
        recorder.begin_segment(course, rig.controller.setup, Plan(1))
        if activity:
            recorder.note(course, "activity", name=activity)
        rig.sink = lambda *tick: recorder.tick(rig.controller, *tick)
        for meant in itertools.islice(looks(rig, person, random.Random(seed)), RUN_TICKS):
            rig.step(eyes.look(meant))
        recorder.note(course, "prompting", level="spoken" if seed < 3 else "none")
        recorder.note(course, "rating", goal="Makes a choice by looking", score=1 + seed * 4 // len(LESSONS))
        recorder.note(course, "note", text="A simulated visit, made to time this page.")
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        for table in ("ticks", "screens"):
            names = [row[1] for row in db.execute(f"PRAGMA table_info({table})")]
            for first in range(RUN_TICKS, VISIT_TICKS, RUN_TICKS):
                later = {"tick": first} | dict.fromkeys(("t", "gaze_t", "table_t"), first * TICK_S)
                columns = ", ".join(f"{name} + {later[name]}" if name in later else name for name in names)
                db.execute(f"INSERT INTO {table} SELECT {columns} FROM {table} WHERE tick < {RUN_TICKS}")
        db.execute("UPDATE trials SET last_tick = ?", (VISIT_TICKS - 1,))
    paper = rig.controller.activity and rig.controller.activity.paper
    return drawing_svg(rig.ink, paper, rig.scene.facing) if activity == "draw" else None


def add_visit(home: Path, lesson: tuple[Path, bytes | None], name: str, began: datetime) -> None:
    (recorded, drawing), path = lesson, home / "logs" / f"{began:%Y-%m-%d-%H%M%S}.sqlite"
    shutil.copyfile(recorded, path)
    with contextlib.closing(sqlite3.connect(path)) as db, db:
        for table in ("participants", "plans", "entries", "segments", "trials"):
            db.execute(f"UPDATE {table} SET participant = ?", (name,))
        db.execute("UPDATE sessions SET started = ?", (began.isoformat(),))
    if drawing:
        write_atomically(drawings_folder(name) / f"{began:{DRAWING_STAMP}}.svg", drawing)


def drop_from_cache(home: Path) -> None:
    for path in home.rglob("*.sqlite") if hasattr(os, "posix_fadvise") else ():
        with path.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)


def from_the_home_page(home: Path, name: str) -> str:
    """Seconds from the command until the page has its people, and then for the Progress button, as the doctor works."""
    drop_from_cache(home)
    began = time.perf_counter()
    with subprocess.Popen([sys.executable, "-u", "-m", "gazearm", "--no-browser"], stdout=subprocess.PIPE) as program:
        try:
            address = program.stdout.readline().split()[-1].decode()
            for path in ("/?", "/state?"):
                urllib.request.urlopen(address.replace("/?", path)).read()
            shown = time.perf_counter()
            urllib.request.urlopen(address.replace("/?", f"/person/progress?name={name}&")).read()
            return f"{shown - began:.2f} s; its Progress button {time.perf_counter() - shown:.2f} s"
        finally:
            program.terminate()


def cold(home: Path, *words: object) -> str:
    drop_from_cache(home)
    began = time.perf_counter()
    peak_mb = subprocess.check_output(
        [sys.executable, "-c", MEASURED, sys.executable, "-m", "gazearm", *map(str, words)]
    )
    return f"{time.perf_counter() - began:.2f} s, {float(peak_mb):.0f} MB"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--people", type=int, default=6)
    parser.add_argument("--terms", type=int, nargs="+", default=[1, 10], help="in rising order")
    parser.add_argument("--keep", type=Path, help="a new folder in which to leave the data, for GAZEARM_HOME")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        home = given.keep or folder / "home"
        (home / "logs").mkdir(parents=True)
        os.environ["GAZEARM_HOME"] = str(home)
        paths = [folder / f"{number}.sqlite" for number in range(len(LESSONS))]
        lessons = [(path, half_hour(path, *LESSONS[seed], seed)) for seed, path in enumerate(paths)]
        names, weeks = [f"SIM{number + 1:02}" for number in range(given.people)], 0
        for name in names:
            save_profile(Profile(name))
        for terms in given.terms:
            for week, (turn, name) in itertools.product(range(weeks, terms * WEEKS), enumerate(names)):
                add_visit(
                    home, lessons[week % WEEKS // 2], name, FIRST_VISIT + timedelta(weeks=week, minutes=35 * turn)
                )
            weeks = terms * WEEKS
            disk_mb = sum(path.stat().st_size for path in home.rglob("*")) / 1e6
            print(f"{len(names)} people by {weeks} half-hours: {disk_mb:,.0f} MB on the disk")
            print("  home page:", from_the_home_page(home, names[0]))
            print("  progress page:", cold(home, "progress", names[0], "--out", folder / "page.html"), flush=True)
            if terms == 1:
                archive = folder / "person.zip"
                print("  export:", cold(home, "person", "export", names[0], "--out", archive), end="")
                print(f"; the archive is {archive.stat().st_size / 1e6:.0f} MB")
                print("  forget:", cold(home, "person", "forget", names[0], "--yes"))
                print("  import:", cold(home, "person", "import", archive), flush=True)


if __name__ == "__main__":
    main()
