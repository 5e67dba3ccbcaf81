"""Real webcam gaze error, replayed. The recordings are not bundled; docs/simulation.md gives their format."""

import csv
import functools
import itertools
import math
import os
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazearm.control.messages import TICK_S
from gazearm.errors import InputError
from gazearm.files import read_text
from gazearm.gaze.intent.model import ScreenPoint

_GAP_S = 0.1
_ALSO_NEAR = 0.1


@dataclass(frozen=True)
class Fixation:
    target: ScreenPoint
    errors: list[ScreenPoint | None]  # one for each tick


Sitting = list[Fixation]


@functools.cache
def recorded_people() -> list[list[Sitting]]:
    """Each person's sittings, in order."""
    if not os.environ.get("GAZEARM_DATA"):
        raise InputError("This person replays webcam-traces/samples.csv. Set GAZEARM_DATA to the folder that holds it.")
    path = Path(os.environ["GAZEARM_DATA"], "webcam-traces", "samples.csv")
    looks = defaultdict(list)
    try:
        for row in csv.DictReader(read_text(path, max_bytes=200_000_000).splitlines()):
            size = float(row["screen_w"]), float(row["screen_h"])
            points = [float(row[f"{kind}_{axis}"]) / size[axis == "y"] for kind in ("gaze", "target") for axis in "xy"]
            looks[row["person"], row["round"], row["point"]].append((float(row["t_ms"]) / 1000, *points))
    except (KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"{path} is not in the format of docs/simulation.md: {error!r}.") from error
    people: dict[str, dict[str, Sitting]] = defaultdict(lambda: defaultdict(list))
    for (person, sitting, _), rows in looks.items():
        samples = np.array(rows)
        ticks_s = np.arange(samples[0, 0], samples[-1, 0], TICK_S)
        newest = samples[np.searchsorted(samples[:, 0], ticks_s, side="right") - 1]
        errors = [
            (u - target_u, v - target_v) if tick_s - t <= _GAP_S else None
            for tick_s, (t, u, v, target_u, target_v) in zip(ticks_s.tolist(), newest.tolist(), strict=True)
        ]
        if len(errors) > 1:
            people[person][sitting].append(Fixation((rows[0][3], rows[0][4]), errors))
    return [list(sittings.values()) for sittings in people.values()]


class ReplayedError:
    """Each new look borrows the error of a real fixation near the same place, in the present sitting."""

    def __init__(self, sittings: Sequence[Sitting], rng: random.Random) -> None:
        self._sittings = itertools.cycle(sittings)
        self._fixations = next(self._sittings)
        self._rng = rng
        self._errors: list[ScreenPoint | None] = [None]
        self._tick = 0

    def shift(self) -> None:
        self._fixations = next(self._sittings)

    def fixate(self, target: ScreenPoint) -> None:
        nearest = min(math.dist(target, fixation.target) for fixation in self._fixations)
        near = [fixation for fixation in self._fixations if math.dist(target, fixation.target) <= nearest + _ALSO_NEAR]
        errors = self._rng.choice(near).errors
        self._errors = errors + errors[::-1]
        self._tick = self._rng.randrange(len(self._errors))

    def next(self) -> ScreenPoint | None:
        self._tick += 1
        return self._errors[self._tick % len(self._errors)]
