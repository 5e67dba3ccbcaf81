"""Our modes against tuned dwell interfaces, in simulated time, with simulated people.

Tuning the baselines takes most of the time, however few the trials.
"""

import argparse
import os
import sys
import time
from statistics import fmean, median

from gazearm.control.messages import TICK_S
from gazearm.control.settings import Settings
from gazearm.sim.experiments.baselines import Baseline
from gazearm.sim.experiments.results import NOTE, run_cells, time_ratio
from gazearm.sim.experiments.sweep import Estimate, Summary, Sweep, as_baseline
from gazearm.sim.experiments.trials import Condition, calibrated_rig, lay_out, run_trial
from gazearm.sim.people.person import load_person

IMPAIRED = load_person("impaired")


def start_delay_s(seed, watching_s):
    """From the gaze landing on an arrow to the arm's first motion."""
    condition = Condition(IMPAIRED)
    scene, goal, _ = lay_out(condition, seed)
    rig, look = calibrated_rig(condition, scene, seed)
    for _ in range(round(watching_s / TICK_S)):
        rig.step(rig.rest)
    start, ticks = rig.tip, 0
    while rig.tip == start and ticks < 300:
        rig.step(look(rig.arrow(goal[0] - start[0], goal[1] - start[1])))
        ticks += 1
    return ticks * TICK_S - IMPAIRED.reaction_s


def against_baselines(sweep, seeds, task, label, people):
    print(f"| Person | To | Interface | Arrived % | Time s | x better baseline |\n{'|---' * 6}|")
    for name in people:
        cells = run_cells(sweep, [(name, Condition(load_person(name), task=task))], seeds, baselines=True)
        for cell in cells:
            summary = cell.summary
            figures = f"{summary.arrived_percent.value:.1f} | {summary.time_s:.2f} | {time_ratio(cell, cells):.2f}"
            print(f"| {cell.person} | {label} | {cell.interface} | {figures} |")


def objects(sweep, seeds, people):
    against_baselines(sweep, seeds, "reach", "an object", people)


def places(sweep, seeds, people):
    against_baselines(sweep, seeds, "place", "a place", people[:2])


def tasks(sweep, seeds, people):
    print("| The impaired person | Result |\n|---|---|")
    watch = Condition(IMPAIRED, task="watch")
    for label, condition in (
        ("a 0.2 s, 45 mm/s joystick", as_baseline(watch, Baseline("joystick", 0.2, 45))),
        ("steer", watch),
        ("point", Condition(IMPAIRED, Settings(mode="point"), "watch")),
    ):
        print(
            f"| Travel while watching for a minute, {label} | {Summary.of(sweep.run(condition, seeds)).path_mm:.0f} mm |"
        )
    for label, watching_s in (("when busy", 0), ("after watching", 10)):
        print(
            f"| Median delay from a look to a move, {label} | {median(start_delay_s(seed, watching_s) for seed in seeds):.2f} s |"
        )
    pointing = sweep.run(Condition(IMPAIRED, Settings(mode="point")), seeds)
    right = Estimate.of_percentage(bool(outcome.first_choice_right) for outcome in pointing)
    print(f"| point offers the right object first | {right:.1f} %, arriving in {Summary.of(pointing).time_s:.1f} s |")
    for mode in ("steer", "point", "step"):
        summary = Summary.of(sweep.run(Condition(IMPAIRED, Settings(mode=mode), "fetch", limit_s=120), seeds))
        print(
            f"| Pick and place within 120 s, {mode} | {summary.arrived_percent:.1f} % in {summary.time_s:.0f} s, {summary.drops} dropped |"
        )

    sideways = load_person("sideways")
    for label, task in (("reach an object", "reach"), ("pick and place", "fetch")):
        summary = Summary.of(sweep.run(Condition(sideways, task=task, limit_s=120), seeds))
        print(
            f"| Eyes that go only left and right {label} | {summary.arrived_percent:.1f} % in {summary.time_s:.1f} s |"
        )

    run_trial(Condition(IMPAIRED), 0)
    began = time.perf_counter()
    simulated_s = fmean(run_trial(Condition(IMPAIRED), seed).time_s for seed in seeds) * len(seeds)
    print(
        f"| `Rig` on one core, with set-up and calibration | {simulated_s / (time.perf_counter() - began):.0f}x real time |"
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (objects, places, tasks)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=200)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    everyone = ["impaired", "steady", "nystagmus", "restless", *(["traces"] if os.environ.get("GAZEARM_DATA") else [])]
    parser.add_argument("--people", nargs="+", default=everyone, help="who reaches objects; the first two reach places")
    options = parser.parse_args()
    sys.stdout.reconfigure(line_buffering=True)
    print(NOTE)
    for name in options.only:
        print()
        parts[name](Sweep(), range(500_000, 500_000 + options.trials), options.people)
