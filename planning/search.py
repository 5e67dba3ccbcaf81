"""Search on a grid where moves are certain, by Moving AI's rules: eight neighbours, diagonals √2, no corner cutting."""

import math
from dataclasses import dataclass
from typing import Any, Literal, get_args

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from gazearm.errors import InputError
from gazearm.lanes import inlined
from gazearm.planning import checks
from gazearm.planning.checks import Cell, Flags
from gazearm.planning.directions import LENGTHS, STEPS
from gazearm.planning.errors import Unreachable

Method = Literal["astar", "bfs", "dfs"]
Arrivals = NDArray[np.int8]  # the direction by which each cell was reached, or -1

# A* keeps its open cells in a ring of buckets. One move raises an estimate by at most 2√2, which the ring must span.
_BUCKETS_PER_CELL = 64
_BUCKETS = 256


@dataclass(frozen=True, eq=False)
class Route:
    """cells (n, 2) from start to goal, both included; their length in cells; how many cells the search expanded."""

    cells: NDArray[np.int64]
    length: float
    expanded: int


def shortest_path(free: ArrayLike, start: Cell, goal: Cell, method: Method = "astar") -> Route:
    """A route over the true cells of `free`, or Unreachable.

    "astar" finds the shortest, "bfs" (breadth-first) one with the fewest moves, and "dfs" (depth-first) any at all.
    """
    grid = checks.flags("free", free)
    checks.require_grid("free", grid)
    start, goal = checks.cell_in("start", start, grid.shape), checks.cell_in("goal", goal, grid.shape)
    if method not in get_args(Method):
        raise InputError(f"There is no search method '{method}'; choose from {', '.join(get_args(Method))}.")
    for name, cell in (("start", start), ("goal", goal)):
        if not grid[cell]:
            raise Unreachable(f"The {name} {cell} is a blocked cell. Choose a free one.")
    bordered = np.zeros((grid.shape[0] + 2, grid.shape[1] + 2), np.bool_)
    bordered[1:-1, 1:-1] = grid
    stride, arrivals = bordered.shape[1], np.full(bordered.size, -1, np.int8)
    first, last = ((row + 1) * stride + col + 1 for row, col in (start, goal))
    if method == "astar":
        expanded = _a_star(bordered.ravel(), stride, first, last, arrivals)
    else:
        expanded = _uninformed(bordered.ravel(), stride, first, last, arrivals, method == "dfs")
    if first != last and arrivals[last] < 0:
        raise Unreachable(f"The goal {goal} cannot be reached from {start}. Move an obstacle or the goal.")
    cells = _trace_back(arrivals, stride, first, last)
    return Route(cells, path_length(cells), expanded)


def path_length(cells: NDArray[np.int64]) -> float:
    """The length of an (n, 2) path, in cells."""
    return float(np.hypot(*np.diff(cells, axis=0).T).sum())


@inlined
def _is_open(free: Flags, stride: int, cell: Any, d: int) -> Any:
    down, right = STEPS[d][0] * stride, STEPS[d][1]
    return free[np.uint64(cell + down + right)] & free[np.uint64(cell + down)] & free[np.uint64(cell + right)]


@njit(cache=True, nogil=True)
def _uninformed(free: Flags, stride: int, start: int, goal: int, arrivals: Arrivals, depth_first: bool) -> int:
    """`cells` is a queue for breadth-first search, and for depth-first the stack of cells on the way so far."""
    cells, head, tail, reached = np.empty(len(free), np.int64), 0, 1, 1
    cells[0] = start
    while head < tail and start != goal and arrivals[goal] < 0:
        cell, before = cells[tail - 1 if depth_first else head], tail
        for d in range(8):
            other = cell + STEPS[d][0] * stride + STEPS[d][1]
            if arrivals[other] < 0 and other != start and _is_open(free, stride, cell, d):
                arrivals[other], cells[tail] = d, other
                tail, reached = tail + 1, reached + 1
                if depth_first:
                    break
        if not depth_first:
            head += 1
        elif tail == before:
            tail -= 1
    return reached - 1 if depth_first else head


@inlined
def _octile(rows: Any, cols: Any) -> Any:
    return max(abs(rows), abs(cols)) + (math.sqrt(2) - 1) * min(abs(rows), abs(cols))


@inlined
def _unlink(links: NDArray[np.uint32], cell: Any) -> None:
    before, after = links[cell, 0], links[cell, 1]
    links[before, 1], links[after, 0] = after, before
    links[cell, 0] = links[cell, 1] = cell


@njit(cache=True, nogil=True)
def _a_star(free: Flags, stride: int, start: int, goal: int, arrivals: Arrivals) -> int:
    """Buckets are not sorted inside, so a cell may be reopened, and the goal's bucket is finished before stopping."""
    size, (goal_row, goal_col) = len(free), divmod(goal, stride)
    travelled = np.full(size, np.inf)
    # Circular lists of (before, after). Each bucket has a node of its own past the cells.
    links = np.empty((size + _BUCKETS, 2), np.uint32)
    for node in range(size, size + _BUCKETS):
        links[node] = node
    bucket = int(_octile(start // stride - goal_row, start % stride - goal_col) * _BUCKETS_PER_CELL)
    travelled[start], links[start], links[size + bucket % _BUCKETS] = 0.0, size + bucket % _BUCKETS, start
    expanded, last_bucket = 0, bucket
    while bucket <= last_bucket and bucket <= travelled[goal] * _BUCKETS_PER_CELL:
        node = size + bucket % _BUCKETS
        cell = np.int64(links[node, 1])
        if cell == node:
            bucket += 1
            continue
        _unlink(links, np.uint64(cell))
        (row, col), so_far = divmod(cell, stride), travelled[cell]
        if so_far + _octile(row - goal_row, col - goal_col) > travelled[goal] - 1e-9:
            continue
        expanded += 1
        for d in range(8):
            other, length = np.uint64(cell + STEPS[d][0] * stride + STEPS[d][1]), so_far + LENGTHS[d]
            if not (_is_open(free, stride, cell, d) & (length < travelled[other] - 1e-9)):
                continue
            if travelled[other] < np.inf:
                _unlink(links, other)
            travelled[other], arrivals[other] = length, d
            estimate = length + _octile(row + STEPS[d][0] - goal_row, col + STEPS[d][1] - goal_col)
            target = max(bucket, int(estimate * _BUCKETS_PER_CELL))
            head, last_bucket = np.uint64(size + target % _BUCKETS), max(last_bucket, target)
            links[other, 0], links[other, 1] = head, links[head, 1]
            links[links[head, 1], 0] = other
            links[head, 1] = other
    return expanded


@njit(cache=True, nogil=True)
def _trace_back(arrivals: Arrivals, stride: int, start: int, cell: int) -> NDArray[np.int64]:
    cells = [cell]
    while cell != start:
        cell -= STEPS[arrivals[cell]][0] * stride + STEPS[arrivals[cell]][1]
        cells.append(cell)
    path = np.empty((len(cells), 2), np.int64)
    for index, cell in enumerate(cells[::-1]):
        path[index] = cell // stride - 1, cell % stride - 1
    return path
