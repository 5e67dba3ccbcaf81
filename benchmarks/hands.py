"""The hand rule, fast hands, arrival past hands, and the ways of remembering hands. People and hands are simulated.

With all 10,000 trials on two cores, `dashes` takes about five minutes, `crossings` ten, and the rest one or two each.
"""

import argparse
import math
import random
from dataclasses import replace
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from joblib import Parallel, delayed
from scipy import ndimage

from gazearm.control.routing.grid import TableGrid
from gazearm.control.scene import Scene, SimulatedHand
from gazearm.control.scene.geometry import hand_gap_mm
from gazearm.control.settings import Settings
from gazearm.sim.experiments.hand_trials import hand_condition, outside
from gazearm.sim.experiments.sweep import Estimate, Summary
from gazearm.sim.experiments.trials import Condition, lay_out, run_trial
from gazearm.sim.people.behaviour import random_place
from gazearm.sim.people.person import load_person
from gazearm.sim.table.dashes import Dash, run_dash

MODES = ("steer", "step", "point")
LATE_CAMERA = {"delay_s": 0.2, "frame_s": 1 / 15}
DASHES = {
    "Comes into view, at up to 1,500 mm/s": Dash(1500),
    "Sets off from rest, at up to 1,000 mm/s": Dash(1000, from_rest=True),
    "Comes into view, at up to 750 mm/s; 15 fps, 0.2 s late": Dash(750, **LATE_CAMERA),
    "Sets off from rest, at up to 750 mm/s; 15 fps, 0.2 s late": Dash(750, from_rest=True, **LATE_CAMERA),
}


def run(conditions):
    return Parallel(-1)(delayed(run_trial)(condition, seed) for seed, condition in conditions)


def reach_with(seed, hands, mode, start):
    person = load_person(("steady", "impaired")[seed // 3 % 2])
    return Condition(person, Settings(mode=mode), scene=Scene(start=start, hands=hands))


def has_route(condition, seed, clearance_mm):
    """By true geometry, with the hands where they come to rest."""
    scene, goal, _ = lay_out(condition, seed)
    grid, hands = TableGrid(scene), [(*hand.reach, hand.radius_mm) for hand in scene.hands]
    gaps_mm = np.vectorize(lambda x, y: hand_gap_mm(x, y, hands))(grid.x_mm, grid.y_mm)
    regions, _ = ndimage.label(~grid.blocked & (gaps_mm >= clearance_mm))
    return regions[grid.cell(*scene.start)] == regions[grid.cell(*goal)] > 0


def resting_hands(count):
    """Hands that rest near enough to matter, and leave a route with 80 mm of clearance."""
    seed = 0
    while count:
        seed, rng = seed + 1, random.Random(seed)
        origins = [outside(rng) for _ in range(rng.randint(1, 3))]
        hands = tuple(
            SimulatedHand(
                motion="rest", origin=at, reach=tuple(np.multiply(at, rng.uniform(0.45, 0.7))), speed_mm_s=300
            )
            for at in origins
        )
        condition = reach_with(seed, hands, MODES[seed % 3], random_place(rng))
        if has_route(condition, seed, 80) and not has_route(condition, seed, 140):
            count -= 1
            yield seed, condition


def withdrawing_hands(count):
    for seed in range(count):
        rng = random.Random(seed)
        hands = tuple(
            hand.model_copy(update={"leaves_s": rng.uniform(4, 15)}) for hand in hand_condition(seed).scene.hands
        )
        yield seed, reach_with(seed, hands, MODES[seed % 3], random_place(rng))


def returning_hands(count, memory):
    """A hand that keeps coming back to the way between two ends of the table."""
    for seed in range(count):
        rng = random.Random(seed)
        angle, reach_mm = rng.uniform(-0.4, 0.4), rng.uniform(300, 420)
        origin, reach = ((radius * math.cos(angle), radius * math.sin(angle)) for radius in (620, reach_mm))
        hand = SimulatedHand(
            motion=("swing", "dart", "wander")[seed % 3],
            origin=origin,
            reach=reach,
            speed_mm_s=rng.uniform(120, 300),
            pause_s=1,
        )
        ends = [(rng.uniform(200, 298), side * rng.uniform(0.5, 1.0)) for side in (-1, 1)]
        start, (x, y) = ((radius * math.cos(turn), radius * math.sin(turn)) for radius, turn in ends)
        scene = Scene(start=start, objects=[{"x": x, "y": y}], hands=(hand,), memory=memory)
        yield seed, replace(reach_with(seed, (hand,), ("steer", "point")[seed % 2], start), scene=scene)


def touches(cases):
    return Parallel(-1, batch_size=50)(delayed(run_dash)(dash, seed) for seed, dash in enumerate(cases))


def dashes(trials, folder):
    """Every other hand is at the row's top speed, and the rest are anywhere from 300 mm/s up to it."""
    print(
        "| A hand 400 mm away | Trials | Arm's median speed as it sets off | Arm moving at contact | Fastest at contact |"
    )
    print("|---|---|---|---|---|")
    for label, dash in DASHES.items():
        speeds = np.random.default_rng(0).uniform(300, dash.speed_mm_s, trials).tolist()
        ends = touches(replace(dash, speed_mm_s=speed) if seed % 2 else dash for seed, speed in enumerate(speeds))
        before, after = np.array([(end.as_hand_set_off, end.at_contact) for end in ends]).T
        print(
            f"| {label} | {trials} | {np.median(before):.0f} mm/s | {np.count_nonzero(after)} | {after.max():.0f} mm/s |",
            flush=True,
        )


def seating(trials, folder):
    """The arm's speed at contact, against the hand's speed and where it started."""
    count, speeds, distances = max(trials // 250, 2), range(250, 2001, 250), range(200, 801, 100)
    figure, panels = plt.subplots(2, 2, figsize=(10, 7.5), layout="constrained", sharex=True, sharey=True)
    for axes, dash in zip(panels.flat, DASHES.values(), strict=True):
        cells = [replace(dash, speed_mm_s=speed, distance_mm=distance) for distance in distances for speed in speeds]
        ends = touches(cell for cell in cells for _ in range(count))
        worst = np.reshape([end.at_contact for end in ends], (len(distances), len(speeds), count)).max(axis=2)
        axes.pcolormesh(speeds, distances, worst, cmap="Oranges", vmin=0, vmax=150, edgecolors="white")
        for (row, column), speed in np.ndenumerate(worst):
            axes.text(
                speeds[column],
                distances[row],
                math.ceil(speed - 0.01) if speed > 0.01 else "·",
                ha="center",
                va="center",
            )
        hand = "sets off from rest" if dash.from_rest else "comes into view"
        axes.set_title(f"The hand {hand}\ncamera at {1 / dash.frame_s:.0f} fps, {dash.delay_s:g} s late", fontsize=11)
    figure.supxlabel("The hand's speed (mm/s)")
    figure.supylabel("From the hand's middle to the arm, at the start (mm)")
    figure.suptitle(
        f"The simulated arm's speed at contact, in mm/s: the worst of {count} trials. A dot is an arm at rest."
    )
    figure.savefig(folder / "seating.png", dpi=80)


def few(trials):
    return max(trials // 50, 12)


def crossings(trials, folder):
    print("| Hands | Trials | Trials with a move toward a hand within 20 mm | Came within 20 mm |\n|---|---|---|---|")
    for label, count, speed in (("Up to 300 mm/s", trials, None), ("A spasm at 1,500 mm/s", 2 * few(trials), 1500)):
        outcomes = run((seed, hand_condition(seed, speed)) for seed in range(count))
        contacts = [outcome.seed for outcome in outcomes if outcome.contacts]
        close = sum(outcome.least_clearance_mm < 20 for outcome in outcomes)
        longest_s = max(outcome.contacts for outcome in outcomes) / 30
        print(f"| {label} | {count} | {len(contacts)} (for at most {longest_s:.2f} s in all) | {close} |", flush=True)


def arrivals(trials, folder):
    some = few(trials)
    print("| Case | Trials | Arrived % | Time s |\n|---|---|---|---|")
    for label, conditions in (
        ("A route with 80 mm of clearance", resting_hands),
        ("The hands withdraw", withdrawing_hands),
    ):
        summary = Summary.of(run(conditions(some)))
        print(f"| {label} | {some} | {summary.arrived_percent.value:.1f} | {summary.time_s:.1f} |", flush=True)


def memories(trials, folder):
    print("| Memory | Contacts | Time-outs % | Force-stops | Path mm | Time s |\n|---|---|---|---|---|---|")
    figure, panels = plt.subplots(1, 4, figsize=(12, 3), layout="constrained")
    for memory in ("none", "detour", "utility", "occupancy"):
        outcomes = run(returning_hands(few(trials), memory))
        summary = Summary.of(outcomes)
        late, stops = (
            Estimate.of_percentage(not each.arrived for each in outcomes),
            Estimate.of_mean(each.safety_stops for each in outcomes),
        )
        print(
            f"| {memory} | {summary.contacts} | {late:.0f} | {stops:.1f} | {summary.path_mm:.0f} | {summary.time_s:.1f} |",
            flush=True,
        )
        contacts = Estimate.of_percentage(each.contacts > 0 for each in outcomes)
        measures = {
            "Contacts (%)": contacts,
            "Time-outs (%)": late,
            "Path (mm)": summary.path_mm,
            "Time (s)": summary.time_s,
        }
        for axes, (title, estimate) in zip(panels, measures.items(), strict=True):
            margins = [[max(estimate.value - estimate.low, 0)], [max(estimate.high - estimate.value, 0)]]
            axes.bar(memory, estimate.value, yerr=margins, color="#0b7f72" if memory == "occupancy" else "#9fb0c3")
            axes.set_title(title)
    figure.suptitle("Simulated people reaching past a simulated hand that keeps returning, with 95% intervals")
    figure.savefig(folder / "hands.png", dpi=80)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (dashes, seating, crossings, arrivals, memories)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs="?", type=int, default=10_000)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--plots", type=Path, default=Path(), help="the folder for seating.png and hands.png")
    options = parser.parse_args()
    for name in options.only:
        parts[name](options.trials, options.plots)
        print()
