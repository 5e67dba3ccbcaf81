"""Studies: rehearsal time, the log's cost on the loop, what SIGKILL loses, and how export and report scale.

Needs fork, so not Windows.
"""

import contextlib
import multiprocessing
import os
import random
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from gazearm.control.scene import load_scene
from gazearm.sim.rig import Rig
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import load_protocol
from gazearm.study.design.schedule import Planner
from gazearm.study.log import ticks
from gazearm.study.log.reader import COMPLETED, create_log, open_log
from gazearm.study.run.course import read_courses
from gazearm.study.run.recorder import Recorder, recording
from gazearm.study.run.rehearsal import rehearse

KILLS = 100
EXAMPLE = load_protocol("reach-study")
# The child's peak memory would otherwise start from this large process's.
MEASURED = """
import os, subprocess, sys
child = subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL)
_, status, usage = os.wait4(child.pid, 0)
assert status == 0
print(usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10))
"""


def command(*words: object) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    began = time.perf_counter()
    line = [sys.executable, "-c", MEASURED, sys.executable, "-m", "gazearm", "study", *map(str, words)]
    peak_mb = float(subprocess.check_output(line))
    return time.perf_counter() - began, peak_mb


def tick_costs_us(folder: Path) -> tuple[list[float], list[float], float]:
    """Ours, that of committing each tick on the loop, and the bytes that a tick takes."""
    rig, ours, direct = Rig(scene=load_scene("blocks")), [], []
    create_log(folder / "direct.sqlite", None)
    with (
        recording(folder / "free.sqlite", None) as recorder,
        contextlib.closing(sqlite3.connect(folder / "direct.sqlite")) as db,
    ):
        db.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL")
        recorder.begin_segment(recorder.enrol("P", "", 0, []), rig.controller.setup, Plan(1))

        def sink(now, commands, events):
            began = time.perf_counter()
            recorder.tick(rig.controller, now, commands, events)
            between = time.perf_counter()
            tick = ticks.Tick(1, len(ours), now, "running", True, rig.controller.interface.belief, commands, events)
            with db:
                db.execute(ticks.INSERT_TICK, ticks.as_row(tick))
            ours.append(1e6 * (between - began))
            direct.append(1e6 * (time.perf_counter() - between))

        rig.sink = sink
        for tick in range(3000):
            rig.step(rig.arrow(0, 1 if tick // 90 % 2 else -1))
    return ours, direct, (folder / "free.sqlite").stat().st_size / len(ours)


def doomed(path: Path, told: np.ndarray) -> None:
    """Rehearse, and note in shared memory when each tick was handed over, and in which trial."""
    log_tick, count = Recorder.tick, 0

    def tick(self, *given):
        nonlocal count
        outcome = log_tick(self, *given)
        trial = (int(self.course.participant[3:]), self.referee.plan.position) if self.referee else (0, 0)
        told[count] = *trial, time.monotonic()
        count += 1
        time.sleep(0.0005)
        return outcome

    Recorder.tick = tick
    rehearse(EXAMPLE, path)


def kills(path: Path) -> tuple[int, float, int]:
    """How many kills left all well, the longest stretch lost, and how many were followed by a resumed trial."""
    rng, context, planner = random.Random(0), multiprocessing.get_context("fork"), Planner(EXAMPLE, load_scene("empty"))
    told = np.frombuffer(context.RawArray("d", 3 * 50_000)).reshape(-1, 3)
    good, lost_s, resumed, saved, due = 0, 0.0, 0, 0, (1, 1)
    for _ in range(KILLS):
        told[:] = 0
        child = context.Process(target=doomed, args=(path, told))
        child.start()
        time.sleep(rng.uniform(0.02, 0.7))
        child.kill()
        killed_t = time.monotonic()
        child.join()
        handed = told[told[:, 2] > 0]
        cued = handed[handed[:, 0] > 0, :2]
        well = not len(cued) or tuple(cued[0]) == due
        resumed += bool(len(cued))
        if path.exists():
            with open_log(path) as log:
                well &= log.db.execute("PRAGMA integrity_check").fetchone()[0] == "ok"
                for trial in log.trials():
                    if trial["outcome"] in COMPLETED:
                        well &= (
                            sum(map(len, log.trial_ticks(trial, "t"))) == trial["last_tick"] + 1 - trial["first_tick"]
                        )
                courses = list(read_courses(log).values())
                well &= all(course.plans == planner.plans(course.participant, 0) for course in courses[-2:])
                before, saved = saved, log.db.execute("SELECT count(*) FROM ticks").fetchone()[0]
            if saved - before < len(handed):
                lost_s = max(lost_s, killed_t - handed[saved - before, 2])
            settled = sum(len(course.results) for course in courses)
            due = settled // 2 + 1, settled % 2 + 1
            if settled >= 22:
                path.unlink()
                saved, due = 0, (1, 1)
        good += well
    return good, lost_s, resumed


def main() -> None:
    rows = []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["GAZEARM_HOME"] = scratch
        small, large = folder / "small", folder / "large"
        groups = tuple(group.model_copy(update={"size": 10 * group.size}) for group in EXAMPLE.groups)
        rehearse(EXAMPLE.model_copy(update={"groups": groups}), large / "log.sqlite")
        rows.append(
            (
                "Rehearse reach-study, with its report",
                f"{command('rehearse', 'reach-study', '--out', small)[0]:.1f} s",
                "",
                "",
                "< 60 s",
            )
        )
        for name in ("export", "report"):
            (small_s, small_mb), (large_s, large_mb) = command(name, small), command(name, large)
            rows.append(
                (
                    f"{name}, 120 people: time",
                    f"{large_s:.1f} s",
                    f"12 people: {small_s:.1f} s",
                    f"{large_s / small_s:.1f}",
                    "≤ about 10",
                )
            )
            rows.append(
                (
                    f"{name}, 120 people: memory",
                    f"{large_mb:.0f} MB",
                    f"12 people: {small_mb:.0f} MB",
                    f"{large_mb / small_mb:.2f}",
                    "≤ 2",
                )
            )
        ours, direct, tick_bytes = tick_costs_us(folder)
        for label, summary in (
            ("median", statistics.median),
            ("99th percentile", lambda costs: np.percentile(costs, 99)),
        ):
            mine, theirs = summary(ours), summary(direct)
            rows.append(
                (
                    f"Logging a tick on the loop, {label}",
                    f"{mine:.0f} µs",
                    f"SQLite (WAL) on the loop: {theirs:.0f} µs",
                    f"{mine / theirs:.2f}",
                    "< 100 µs",
                )
            )
        rows.append(("An hour of log, always moving", f"{tick_bytes * 30 * 3600 / 1e6:.0f} MB", "", "", ""))
        good, lost_s, resumed = kills(folder / "killed" / "log.sqlite")
        rows.append(
            (
                "SIGKILLs after which the log was whole and resumed rightly",
                f"{good} of {KILLS} ({resumed} reached a trial)",
                "",
                "",
                str(KILLS),
            )
        )
        rows.append(("Longest stretch of ticks lost", f"{lost_s:.2f} s", "", "", "≤ 1 s"))
    print("| Measure | Figure | Peer | Ratio | Target |\n|---|---|---|---|---|")
    for row in rows:
        print(f"| {' | '.join(row)} |")


if __name__ == "__main__":
    main()
