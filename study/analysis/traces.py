"""Paths and gaze, boiled down trial by trial to what a figure can show."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from gazearm.study.analysis.results import Row
from gazearm.study.log.reader import Log
from gazearm.study.progress import Progress

GAZE_BINS = (64, 36)
MOST_PATHS = 40  # in one panel; more would hide each other
_PATH_STEP_MM = 2.0


@dataclass
class Traces:
    """Of one group in one condition."""

    example: Row  # a trial, for its screen's layout
    paths: list[tuple[Row, NDArray[np.float64]]] = field(default_factory=list)
    gaze: NDArray[np.float64] = field(default_factory=lambda: np.zeros(GAZE_BINS))  # each trial adds up to 1 or less
    trials: int = 0


def gather(log: Log, trials: list[Row], progress: Progress) -> dict[tuple[str, str], Traces]:
    panels = [(trial["group_name"], trial["plan"].condition) for trial in trials]
    sizes = Counter(panels)
    found: dict[tuple[str, str], Traces] = {}
    for done, (panel, trial) in enumerate(zip(panels, trials, strict=True), 1):
        traces = found.setdefault(panel, Traces(trial))
        drawn = len(traces.paths) <= traces.trials * MOST_PATHS / sizes[panel]  # evenly through the study
        gaze, count, path = np.zeros(GAZE_BINS), 0, [np.empty((0, 2))]
        for batch in log.trial_ticks(trial, "timed, gaze_u, gaze_v, x, y"):
            rows = np.array([tuple(row) for row in batch], dtype=float)
            looks = rows[(rows[:, 0] == 1) & np.isfinite(rows[:, 1:3]).all(axis=1), 1:3]
            gaze += np.histogram2d(looks[:, 0], looks[:, 1], GAZE_BINS, [(0, 1), (0, 1)])[0]
            count += len(looks)
            if drawn:
                path.append(_thinned(rows[np.isfinite(rows[:, 3]), 3:5]))
        traces.gaze += gaze / max(count, 1)
        traces.trials += 1
        if drawn and len(traces.paths) < MOST_PATHS:
            traces.paths.append((trial, np.concatenate(path)))
        progress("Reading trials", done, len(trials))
    return found


def _thinned(points: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(points) < 2:
        return points
    steps = np.cumsum(np.linalg.norm(np.diff(points, axis=0), axis=1)) // _PATH_STEP_MM
    return points.compress(np.r_[True, np.diff(steps, prepend=0)[:-1] > 0, True], axis=0)
