"""Steering after a shift in the seat, with error replayed from real recordings.

A simulated steady person calibrates and makes one reach with one sitting's error, which is then changed for the next
sitting's. GAZEARM_DATA names the folder of recordings.
"""

import argparse
import os
import sys
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path
from statistics import fmean, median

from face_errors import face_sittings
from joblib import Parallel, delayed

from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.sim.experiments.baselines import Baseline
from gazearm.sim.experiments.shifts import run_after_shift, stare_s
from gazearm.sim.experiments.sweep import TUNING_SEEDS, Summary, as_baseline
from gazearm.sim.experiments.trials import Condition
from gazearm.sim.people.person import load_person
from gazearm.sim.people.traces import recorded_people

STEER = Condition(load_person("steady"))
POINT = replace(STEER, settings=Settings(mode="point"))
PLAIN = Baseline("joystick", 0.2, 60, calibrates="offset")
TO_TUNE = [
    *(Baseline("joystick", 0.1, speed_mm_s, window) for speed_mm_s in (25, 35, 45) for window in (5, 11)),
    *(Baseline("dwell-step", dwell_s, step_mm) for dwell_s, step_mm in ((0.3, 16), (0.4, 20))),
]
FIRST_SEED = 700_000
STARE_SEED = 820_000  # the hold limit was tuned on other seeds


def run(condition, people, first_seed=FIRST_SEED):
    jobs = (delayed(run_after_shift)(condition, sittings, seed) for seed, sittings in enumerate(people, first_seed))
    return list(chain(*Parallel(-1)(jobs)))


def mean(outcomes, measure):
    return fmean(getattr(outcome, measure) for outcome in outcomes)


def tuned(people):
    """On other seeds, and a dozen of the same people, which can only favour the baseline."""
    some = people[:: len(people) // 12]
    return min(TO_TUNE, key=lambda each: mean(run(as_baseline(STEER, each), some, TUNING_SEEDS[0]), "time_s"))


def reaching(people):
    best = tuned(people)
    rows = {"steer": STEER, f"plain {PLAIN}": as_baseline(STEER, PLAIN), f"tuned {best}": as_baseline(STEER, best)}
    ours_s = None
    for name, condition in rows.items():
        outcomes = run(condition, people)
        summary, ours_s = Summary.of(outcomes), ours_s or mean(outcomes, "time_s")
        times = f"{summary.time_s:.1f} s, median {median(outcome.time_s for outcome in outcomes):.1f}"
        print(
            f"| Reach, {name} | {summary.arrived_percent:.1f} % in {times}; ours {ours_s / summary.time_s.value:.2f}x; {mean(outcomes, 'cued_s'):.1f} s cued |"
        )


def some_of(people, name, condition):
    summary = Summary.of(run(condition, people[:: 1 + len(people) // 70]))
    print(f"| {name} | {summary.arrived_percent:.1f} % in {summary.time_s:.1f} s; {summary.drops} dropped |")


def pointing(people):
    some_of(people, "Reach, point", POINT)


def fetching(people):
    some_of(people, "Pick and place within 120 s", replace(STEER, task="fetch", limit_s=120))


def watching(people):
    watch = replace(STEER, task="watch")
    for name, condition in (
        ("the table, steer", watch),
        ("the table, plain joystick", as_baseline(watch, PLAIN)),
        ("the real arm, steer", replace(watch, task="watch-arm")),
    ):
        outcomes = run(condition, people)
        middle_mm = median(outcome.path_mm for outcome in outcomes)
        print(
            f"| A minute of watching {name} | {mean(outcomes, 'path_mm'):.0f} mm, median {middle_mm:.0f}; {mean(outcomes, 'cues'):.2f} cues |"
        )
    outcomes = run(replace(POINT, task="watch", limit_s=300), people[:: 1 + len(people) // 40])
    trips = sum(outcome.path_mm > 5 or outcome.picks > 0 for outcome in outcomes)
    print(
        f"| Five minutes of watching the table, point | {trips} of {len(outcomes)} moved the arm; {mean(outcomes, 'cues'):.1f} cues |"
    )


def stare_or_nothing(sittings, seed):
    with suppress(InputError):
        return stare_s(STEER, sittings, seed)
    return 0.0


def staring(people):
    drove_s = Parallel(-1)(
        delayed(stare_or_nothing)(sittings, seed) for seed, sittings in enumerate(people * 6, STARE_SEED)
    )
    past = ", ".join(f"{sum(each > limit_s for each in drove_s)} past {limit_s} s" for limit_s in (7, 12))
    print(f"| A 25 s stare | of {len(drove_s)}: {past}; at most {max(drove_s):.1f} s |")


def main():
    parts = {part.__name__: part for part in (reaching, pointing, fetching, watching, staring)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    names = parser.parse_args().only
    sys.stdout.reconfigure(line_buffering=True)
    data = Path(os.environ.get("GAZEARM_DATA") or sys.exit("Set GAZEARM_DATA to the folder of recordings."))
    traces = [sittings[:2] for sittings in recorded_people() if len(sittings) > 1]
    for title, people in (("Our estimator, on faces", face_sittings(data) * 2), ("WebGazer", traces)):
        print(f"\n| {title}: {len(people)} sittings | The person is simulated |\n|---|---|")
        for name in names:
            parts[name](people)


if __name__ == "__main__":
    main()
