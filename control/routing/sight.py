"""Compiled lines of sight on the table's grid. Positions here are in cells, as (row, col) with fractions."""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

Floats = NDArray[np.float64]

BLOCKED = -1e6  # in a comfort field, which elsewhere is higher where the arm would rather be
_STEP = 0.4


@njit(cache=True)
def _at(comfort: Floats, row: float, col: float) -> float:
    cell_row, cell_col = round(row), round(col)
    if 0 <= cell_row < comfort.shape[0] and 0 <= cell_col < comfort.shape[1]:
        return float(comfort[cell_row, cell_col])
    return BLOCKED


@njit(cache=True)
def ray(comfort: Floats, row: float, col: float, d_row: float, d_col: float, least: float) -> tuple[float, float]:
    """Along a unit direction: how far until comfort falls below `least`, and until it is back (-1 for never)."""
    distance, clear = _STEP, -1.0
    while distance < comfort.shape[0] + comfort.shape[1]:
        comfortable = _at(comfort, row + distance * d_row, col + distance * d_col) >= least
        if clear < 0 and not comfortable:
            clear = distance - _STEP
        elif clear >= 0 and comfortable:
            return clear, distance
        distance += _STEP
    return clear, -1.0


@njit(cache=True)
def least_on_line(comfort: Floats, row: float, col: float, to_row: float, to_col: float) -> float:
    steps = int(math.hypot(to_row - row, to_col - col) / _STEP) + 1
    least = math.inf
    for step in range(1, steps + 1):
        least = min(least, _at(comfort, row + (to_row - row) * step / steps, col + (to_col - col) * step / steps))
    return least


@njit(cache=True)
def farthest_shortcut(comfort: Floats, path: NDArray[np.int64], row: float, col: float, tolerance: float) -> int:
    """The last cell of the path that a straight line reaches with no less comfort than the path itself has."""
    for end in range(len(path) - 1, 1, -1):
        for step in range(3, 2 * end):
            share = step / (2 * end)
            on_line = _at(comfort, row + (path[end, 0] - row) * share, col + (path[end, 1] - col) * share)
            before, after = path[max(step // 2 - 1, 0)], path[min(step // 2 + 2, end)]
            here = path[step // 2]
            on_path = min(comfort[before[0], before[1]], comfort[here[0], here[1]], comfort[after[0], after[1]])
            if on_line < on_path - tolerance:
                break
        else:
            return end
    return min(1, len(path) - 1)


@njit(cache=True)
def nearest_free(comfort: Floats, row: float, col: float, reach: int) -> tuple[int, int]:
    """The nearest free cell within `reach` cells, or (-1, -1)."""
    if _at(comfort, row, col) > BLOCKED:
        return round(row), round(col)
    best, best_row, best_col = reach + 0.5, -1, -1
    for cell_row in range(round(row) - reach, round(row) + reach + 1):
        for cell_col in range(round(col) - reach, round(col) + reach + 1):
            distance = math.hypot(cell_row - row, cell_col - col)
            if distance < best and _at(comfort, float(cell_row), float(cell_col)) > BLOCKED:
                best, best_row, best_col = distance, cell_row, cell_col
    return best_row, best_col
