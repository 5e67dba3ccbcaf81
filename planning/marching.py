"""Value iteration outward from the goal, for the arm's planner where the way winds.

A sweep carries news only until the next turn, and every cell beyond must then be updated again, so in a maze its work
grows with the cells times the length of the way. Here cells join in order of cost, as in Dijkstra's search, a band at
a time, and each band settles before the next joins. A slip seldom leads far back, so each cell is updated about as
often in a large maze as in a small one.
"""

from typing import Any

import numpy as np
from numba import njit

from gazearm.lanes import WIDTH, blend, inlined, load, lowest, multiply, multiply_add, splat
from gazearm.planning.checks import Floats
from gazearm.planning.directions import STEPS
from gazearm.planning.sweeps import OPEN, PLANES, Bytes, Dynamics

BAND_MOVES = 24
MAX_PASSES = 2000  # over one band; moves that are nearly pure chance need more, and are left to policy iteration
_NOISE = 4 * float(np.finfo(np.float64).eps)


def march(costs: Floats, steps: Floats, moves: Bytes, stride: int, rules: Dynamics, goal: int, residual: float) -> int:
    """Work `costs` out afresh, for a careful mover with no discount. Returns the number of cell updates."""
    exits = _exits(moves)
    chances = rules.confusion.reshape(8, 8).T  # [happens, meant]
    leaving = (np.arange(256)[:, None] >> np.arange(8) & 1) @ chances
    tries = 1 / np.maximum(leaving, 1e-100)  # [open directions, meant]: how often it takes to leave the cell
    offsets = np.array(STEPS) @ (stride, 1)
    grid = costs, steps, exits, offsets, rules.lengths, rules.bump, chances.ravel(), tries.ravel()
    costs[exits != 0] = np.inf
    return int(_march(grid, goal, residual))


@njit(cache=True, nogil=True)
def _exits(moves: Bytes) -> Bytes:
    """For each cell, a bit for each open direction."""
    exits = np.zeros(len(moves) // PLANES * WIDTH, np.uint8)
    for chunk in range(len(moves) // PLANES):
        for d in range(8):
            for lane in range(WIDTH):
                exits[np.uint64(chunk * WIDTH + lane)] |= (moves[np.uint64(chunk * PLANES + OPEN + d)] >> lane & 1) << d
    return exits


@inlined
def _cost(grid: Any, cell: Any) -> float:
    """One cell's cost, with its staying put solved for. A slip to a cell that is yet to join costs the way back."""
    costs, steps, exits, offsets, lengths, bump, chances, tries = grid
    step, ways, joined = steps[np.uint64(cell)], exits[np.uint64(cell)], 0
    total = splat(step)
    for d in range(8):
        beyond = costs[np.uint64(cell + offsets[d])]
        is_open, has_joined = ways >> d & 1, beyond < np.inf
        joined |= (is_open & has_joined) << d
        moved = lengths[d] + (beyond if has_joined else step + lengths[d])
        total = multiply_add(moved if is_open else bump, load(chances, d * WIDTH), total)
    return float(lowest(blend(joined, multiply(total, load(tries, joined * WIDTH)), splat(np.inf))))


@inlined
def _push(keys: Floats, cells: Any, size: int, key: float, cell: Any) -> None:
    while size and keys[np.uint64((size - 1) >> 1)] > key:
        parent = (size - 1) >> 1
        keys[np.uint64(size)], cells[np.uint64(size)] = keys[np.uint64(parent)], cells[np.uint64(parent)]
        size = parent
    keys[np.uint64(size)], cells[np.uint64(size)] = key, cell


@inlined
def _drop_first(keys: Floats, cells: Any, size: int) -> None:
    """Take the cheapest from a heap that is left with `size` entries."""
    hole = 0
    while 2 * hole + 1 < size:
        child = 2 * hole + 1
        child += keys[np.uint64(child + 1)] < keys[np.uint64(child)]
        keys[np.uint64(hole)], cells[np.uint64(hole)] = keys[np.uint64(child)], cells[np.uint64(child)]
        hole = child
    if hole != size:
        _push(keys, cells, hole, keys[np.uint64(size)], cells[np.uint64(size)])


@njit(cache=True, nogil=True, fastmath={"contract"})
def _march(grid: Any, goal: int, residual: float) -> int:
    costs, steps, exits, offsets, lengths = grid[:5]
    # `fringe` is a heap of the cells next to join. `order` lists those that have, from place 1; the rest have place 0.
    keys, fringe = np.empty(len(costs)), np.empty(len(costs), np.int32)
    order, places = np.empty(len(costs), np.int32), np.zeros(len(costs), np.int32)
    depths, stale = np.zeros(len(costs), np.int32), np.zeros(len(costs), np.uint8)
    keys[0], fringe[0], waiting, count, updates, band_end, passes = 0.0, goal, 1, 1, 0, BAND_MOVES, 0
    while waiting:
        first = count  # the first stale place
        while waiting and depths[np.uint64(fringe[0])] <= band_end:
            cell, waiting = np.int64(fringe[0]), waiting - 1
            _drop_first(keys, fringe, waiting)
            if cell != goal:
                costs[np.uint64(cell)] = _cost(grid, cell)
                order[np.uint64(count)], places[np.uint64(cell)] = cell, count
                count += 1
            for d in range(8):
                other = np.uint64(cell + offsets[d])
                if exits[other] >> (d ^ 4) & 1:
                    place = places[other]
                    stale[np.uint64(place)] = 1
                    first = min(first, place) if place else first
                    if not depths[other]:
                        depths[other] = depths[np.uint64(cell)] + 1
                        guess = costs[np.uint64(cell)] + lengths[d] + steps[other]
                        _push(keys, fringe, waiting, guess, np.int64(other))
                        waiting += 1
        band_end = depths[fringe[0]] + BAND_MOVES
        passes = 0 if passes < MAX_PASSES else passes  # once a band is given up, the rest only join
        while first < count and passes < MAX_PASSES:
            begin, first, passes = first, count, passes + 1
            for place in range(begin, count):
                if not stale[np.uint64(place)]:
                    continue
                stale[np.uint64(place)] = 0
                cell = np.int64(order[np.uint64(place)])
                cost = _cost(grid, cell)
                updates += 1
                if abs(cost - costs[np.uint64(cell)]) > max(residual, _NOISE * cost):
                    costs[np.uint64(cell)] = cost
                    for d in range(8):
                        near = places[np.uint64(cell + offsets[d])] * (exits[np.uint64(cell)] >> d & 1)
                        stale[np.uint64(near)] = 1
                        first = min(first, near if 0 < near < place else count)
    return updates + count
