"""Wrong selections against time to decide, with gaze error replayed from real webcam recordings.

Each recorded person calibrates and then selects among the nine cells. Drawing both from the same few recordings
flatters whatever learns a bias; using a later sitting, whose offset has changed, is the opposite extreme.
This is the decoder alone, without the drift model that a session has.
"""

import math
import random
import sys
from collections import deque
from itertools import chain
from pathlib import Path
from statistics import median

import matplotlib.pyplot as plt
import numpy as np

from gazearm.control.interaction.layout import CENTRE, Layout
from gazearm.control.interaction.selection import Dwell, Moment
from gazearm.control.messages import TICK_S
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.intent.decoder import REST, IntentDecoder
from gazearm.gaze.intent.model import GazeModel
from gazearm.sim.people.traces import ReplayedError, recorded_people

LAYOUT = Layout(Scene(), Settings(), 16 / 9)
CELLS = LAYOUT.arrows | {REST: CENTRE}
LOOK_TICKS = 90
LOOKS = 45
DWELLS_S = (0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
TIMES_S = (0.5, 0.75, 1.0)


def replay(errors, target, ticks):
    errors.fixate(target)
    return [error and (target[0] + error[0], target[1] + error[1]) for error in (errors.next() for _ in range(ticks))]


def first_selections(moments):
    """For each dwell, (label, seconds) of the first selection in one look, or None."""
    selections = []
    for dwell_s in DWELLS_S:
        dwell = Dwell(by_switch_only=False)
        done = (now for now in moments if dwell.completes(now, dwell_s if now.label in CELLS else None))
        selections.append(next(((now.label, now.t) for now in done), None))
    return selections


def moment(tick, gaze, decoder):
    return Moment(
        (tick + 1) * TICK_S,
        TICK_S,
        None,
        decoder.label,
        decoder.belief,
        decoder.lead,
        decoder.margin,
        gaze,
        TICK_S if gaze else 0,
        0,
        False,
    )


def ours(model, looks):
    decoder = IntentDecoder(model, LAYOUT.arrows, LAYOUT.rest_points, LAYOUT.rest_extent)
    for look in looks:
        moments = []
        for tick, gaze in enumerate(look):
            decoder.update(gaze)
            moments.append(moment(tick, gaze, decoder))
        yield first_selections(moments)


def nearest_cell(looks, hit_radius):
    recent, label = deque(maxlen=5), REST
    for look in looks:
        labels = []
        for gaze in look:
            if gaze:
                recent.append(gaze)
                middle = [median(sample[axis] for sample in recent) for axis in (0, 1)]
                distance, label = min((math.dist(place, middle), name) for name, place in CELLS.items())
                label = label if distance <= hit_radius else None
            labels.append(label)
        selections = []
        for dwell_s in DWELLS_S:
            ticks = round(dwell_s / TICK_S)
            ends = (end for end in range(ticks, len(labels) + 1) if len(set(labels[end - ticks : end])) == 1)
            selections.append(next(((labels[end - 1], end * TICK_S) for end in ends if labels[end - 1]), None))
        yield selections


def curve(results):
    """Rows of (mean seconds to decide, % wrong, % timed out), one for each dwell."""
    rows = []
    for index in range(len(DWELLS_S)):
        made = [(meant, *selections[index]) for meant, selections in results if selections[index]]
        wrong = sum(meant != label for meant, label, _ in made)
        rows.append((np.mean([t for *_, t in made]), 100 * wrong / len(results), 100 - 100 * len(made) / len(results)))
    return np.array(rows)


def compare(title, people, axes):
    radii = {"nearest cell": math.inf} | {f"hit radius {radius}": radius for radius in (0.16, 0.2, 0.25)}
    results = {name: [] for name in ("gazearm", *radii)}
    for number, (first, second) in enumerate(people):
        rng = random.Random(number)
        errors = ReplayedError([list(chain(*first))], rng)
        shown = [
            (point, [gaze for gaze in replay(errors, point, 55) if gaze]) for point in LAYOUT.calibration_points() * 2
        ]
        try:
            model = GazeModel.from_looks(shown)
        except InputError:
            model = GazeModel(spread=(0.15, 0.2))  # nobody is left out, however poor their recording
        meant = []
        while len(meant) < LOOKS:
            meant.append(rng.choice([name for name in CELLS if name not in meant[-1:]]))
        errors = ReplayedError([list(chain(*second))], rng)
        looks = [replay(errors, CELLS[name], LOOK_TICKS) for name in meant]
        results["gazearm"] += zip(meant, ours(model, looks), strict=True)
        for name, radius in radii.items():
            results[name] += zip(meant, nearest_cell(looks, radius), strict=True)

    curves = {name: curve(rows) for name, rows in results.items()}
    print(f"\n{title}, {len(people)} people. Wrong selections % (ratio to nearest cell) / time-outs %\n")
    print("| Decoder | " + " | ".join(f"at {t} s" for t in TIMES_S) + " |\n|---|---|---|---|")
    for name, rows in curves.items():
        wrong, late = (np.interp(TIMES_S, rows[:, 0], rows[:, column]) for column in (1, 2))
        ratios = wrong / np.interp(TIMES_S, *curves["nearest cell"][:, :2].T)
        cells = [f"{w:.1f} ({ratio:.2f}x) / {out:.1f}" for w, ratio, out in zip(wrong, ratios, late, strict=True)]
        print(f"| {name} | " + " | ".join(cells) + " |")
        for axis, column in zip(axes, (1, 2), strict=True):
            axis.plot(rows[:, 0], rows[:, column], "o-", label=name, linewidth=3 if name == "gazearm" else 1.2)
    for axis, label in zip(axes, ("Wrong selections (%)", "Time-outs after 3 s (%)"), strict=True):
        axis.set(xlabel="Mean time to decide (s)", ylabel=label, ylim=0, title=title)
    axes[0].legend(frameon=False)


def main():
    figure, axes = plt.subplots(2, 2, figsize=(10, 7), layout="constrained")
    people = recorded_people()
    compare("Same recordings", [(sittings, sittings) for sittings in people], axes[0])
    compare("Later sitting", [(sittings[:1], sittings[1:]) for sittings in people if len(sittings) > 1], axes[1])
    figure.savefig(Path(sys.argv[1] if len(sys.argv) > 1 else "decoder.png"), dpi=90)


if __name__ == "__main__":
    main()
