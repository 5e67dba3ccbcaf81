"""Choosing by picture with real webcam error after a shift in the seat, and drawing a square. Needs GAZEARM_DATA."""

import argparse
import os
import random
from contextlib import suppress
from itertools import pairwise
from pathlib import Path
from statistics import mean, median

from face_errors import face_sittings

from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.sim.experiments.playing import actions_of_watcher, after_shift, choose, draw_square, selections
from gazearm.sim.people.person import load_person
from gazearm.sim.people.traces import recorded_people

CHOICES, WATCHING_S, STARING_S = 4, 100, 30


def choosing(source, activity, pairs, first_seed):
    person = load_person("traces")
    starer = person.model_copy(update={"stray_every_s": 1e9})
    choices, started, stares = {2: [], 4: []}, [], []
    for seed, pair in enumerate(pairs, first_seed):
        with suppress(InputError):  # a calibration that was refused
            (rig, look), rng = after_shift(activity, person, pair, seed), random.Random(seed)
            for _ in range(CHOICES):
                choice = choose(rig, look, rng)
                choices[len(rig.controller.layout.spots)].append(choice)
            started.append(actions_of_watcher(*after_shift(activity, person, pair, seed), seed, WATCHING_S))
            rig, look = after_shift(activity, starer, pair, seed)
            rig.step(None)
            at = list(rig.choices.values())[seed % 2]
            stares.append(len(selections(rig, look, lambda at=at: at, STARING_S)))
    for count, made in choices.items():
        if made:
            right, none = sum(each.chosen == each.meant for each in made), sum(each.chosen is None for each in made)
            print(
                f"| {source} | {activity} | {count} | {len(made)} | {right / len(made):.0%} | {(len(made) - right - none) / len(made):.0%} | {none / len(made):.0%} | {median(each.time_s for each in made):.1f} |"
            )
    return f"{source}, {activity}: {len(started)} of {len(pairs)} calibrated; a watcher starts {mean(started) * 300 / WATCHING_S:.1f} actions in five minutes, and {sum(not n for n in started)} start none; the most from one stare is {max(stares)}."


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sittings", type=int, default=20)
    parser.add_argument("--first-seed", type=int, default=100)
    arguments = parser.parse_args()
    recorded = [pair for person in recorded_people() for pair in pairwise(person)]
    sources = {"Our estimator": face_sittings(Path(os.environ["GAZEARM_DATA"])), "WebGazer": recorded}
    print("| Error | Activity | Pictures | Choices | Right | Wrong | None in 20 s | Median s |\n" + "|---" * 8 + "|")
    notes = []
    for source, pairs in sources.items():
        drawn = random.Random(arguments.first_seed).sample(pairs, min(arguments.sittings, len(pairs)))
        notes += [choosing(source, activity, drawn, arguments.first_seed) for activity in ("knock-down", "fetch")]
    print("", *notes, "", "| The impaired person's square | Mean error mm | Median s |\n|---|---|---|", sep="\n")
    for mode in ("steer", "joystick"):
        seeds = range(arguments.first_seed, arguments.first_seed + arguments.sittings)
        errors_mm, times_s = zip(
            *(draw_square(load_person("impaired"), seed, Settings(mode=mode)) for seed in seeds), strict=True
        )
        print(f"| {mode} | {mean(errors_mm):.1f} | {median(times_s):.0f} |")


if __name__ == "__main__":
    main()
