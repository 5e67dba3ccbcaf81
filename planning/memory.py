"""Two ways to remember where obstacles have been, so that the arm avoids where a hand keeps returning."""

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]


class OccupancyMemory:
    """O ← max(seen now, decay × O)."""

    def __init__(self, shape: tuple[int, ...], half_life_s: float = 4.0, forget_below: float = 0.05) -> None:
        self.occupancy: Floats = np.zeros(shape)
        self._half_life_s = half_life_s
        self._forget_below = forget_below

    def update(self, seen: Floats, elapsed_s: float) -> Floats:
        faded = self.occupancy * 0.5 ** (elapsed_s / self._half_life_s)
        faded[faded < self._forget_below] = 0.0
        self.occupancy = np.maximum(seen, faded)
        return self.occupancy


class UtilityMemory:
    """Sharma, Murthy and Biswas's U(t) += α U(t - 1), with one step of t every `step_s`."""

    def __init__(self, alpha: float = 0.9, step_s: float = 0.1) -> None:
        self._alpha = alpha
        self._step_s = step_s
        self._remembered: Floats | None = None

    def update(self, utilities: Floats, elapsed_s: float) -> Floats:
        """`utilities` must be finite. The sum is scaled by 1 - α, which changes no choice."""
        kept = self._alpha ** (elapsed_s / self._step_s)
        past = utilities if self._remembered is None else self._remembered
        self._remembered = np.asarray((1 - kept) * utilities + kept * past)
        return self._remembered


@njit(cache=True)
def climb(utilities: Floats, blocked: NDArray[np.bool_], row: int, col: int) -> NDArray[np.int64]:
    """The cells passed by always stepping up the steepest free slope. It may end at a false summit."""
    rows, cols = utilities.shape
    path = np.empty((rows * cols, 2), dtype=np.int64)
    for length in range(rows * cols):
        path[length, 0], path[length, 1] = row, col
        best_slope, best_row, best_col = 0.0, row, col
        for to_row in range(max(row - 1, 0), min(row + 2, rows)):
            for to_col in range(max(col - 1, 0), min(col + 2, cols)):
                if blocked[to_row, to_col] or blocked[row, to_col] or blocked[to_row, col]:
                    continue
                slope = (utilities[to_row, to_col] - utilities[row, col]) / max(np.hypot(to_row - row, to_col - col), 1)
                if slope > best_slope:
                    best_slope, best_row, best_col = slope, to_row, to_col
        if best_slope == 0:
            break
        row, col = best_row, best_col
    return path[: length + 1]
