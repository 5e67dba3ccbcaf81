"""Compiled value iteration on the eight-direction grid, in terms of cost.

Arrays have a border of dead cells and are cut into chunks: eight cells of a row, which are updated together. Sweeps
go down and up in turn, each row using the last one's new values, and skip chunks whose neighbours are unchanged.

    cost(s) = step(s) + min over meant of Σ confusion[meant, d] × outcome(s, d)
    outcome(s, d) = lengths[d] + γ cost(s + d) if the move is open, else bump + γ cost(s)
"""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numba.cpython.unsafe import numbers
from numpy.typing import NDArray

from gazearm.lanes import WIDTH, add, below, blend, inlined, load, lowest, minimum, multiply_add, splat, store
from gazearm.planning.checks import Floats
from gazearm.planning.directions import STEPS, WAIT

Bytes = NDArray[np.uint8]

# Each chunk has a byte for each of these, with a bit for each cell.
OPEN = 0  # + direction: the move can happen
ALLOWED = 8  # + direction: the move may be meant
LIVE = 16  # the cell's cost is to be solved for
PLANES = 17
_ONE = np.uint64(1)
_trailing_zeros: Any = numbers.trailing_zeros


class Dynamics(NamedTuple):
    confusion: Floats  # flat, [8 × meant + happens]
    lengths: Floats
    bump: float
    gamma: float


@njit(cache=True, nogil=True)
def find_moves(free: Bytes, live: Bytes, across: int, careful: bool, actions: int) -> Bytes:
    """The planes of every chunk, from bit-packed grids `across` chunks wide.

    A `careful` mover cuts no corners and never means a closed move. `actions` has a bit for each direction on offer.
    """
    moves = np.zeros(len(free) * PLANES, np.uint8)
    beside = np.empty(8, np.uint8)
    for chunk in range(across + 1, len(free) - across - 1):
        if live[chunk] == 0:
            continue
        for d in range(8):
            other = chunk + STEPS[d][0] * across
            run = np.int64(free[other - 1]) | np.int64(free[other]) << 8 | np.int64(free[other + 1]) << 16
            beside[d] = run >> (8 + STEPS[d][1]) & 255
        for d in range(8):
            bits = beside[d] & live[chunk]
            if careful and d % 2:
                bits &= beside[d - 1] & beside[(d + 1) & 7]
            moves[np.uint64(chunk * PLANES + OPEN + d)] = bits
            moves[np.uint64(chunk * PLANES + ALLOWED + d)] = np.int64(bits if careful else live[chunk]) * (
                actions >> d & 1
            )
        moves[chunk * PLANES + LIVE] = live[chunk]
    return moves


@inlined
def _outcome(costs: Floats, moves: Bytes, chunk: Any, stride: int, rules: Dynamics, stay: Any, d: Any) -> Any:
    beyond = load(costs, chunk * WIDTH + STEPS[d][0] * stride + STEPS[d][1])
    moved = multiply_add(rules.gamma, beyond, splat(rules.lengths[d]))
    return blend(moves[np.uint64(chunk * PLANES + OPEN + d)], moved, stay)


@inlined
def _outcomes(costs: Floats, moves: Bytes, chunk: Any, stride: int, rules: Dynamics) -> Any:
    stay = multiply_add(rules.gamma, load(costs, chunk * WIDTH), splat(rules.bump))
    return (  # a bare number would have `_outcome` compiled once for each
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(0)),
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(1)),
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(2)),
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(3)),
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(4)),
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(5)),
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(6)),
        _outcome(costs, moves, chunk, stride, rules, stay, np.int64(7)),
    )


@inlined
def _expected(outcomes: Any, confusion: Floats, meant: int, first: int, last: int) -> Any:
    """The expected outcome of `meant`, counting slips of `first` to `last` eighths of a turn."""
    total = splat(0.0)
    for turn in range(first, last + 1):
        d = (meant + turn) & 7
        total = multiply_add(confusion[8 * meant + d], outcomes[d], total)
    return total


@inlined
def _cheapest(outcomes: Any, moves: Bytes, chunk: int, confusion: Floats, first: int, last: int) -> Any:
    best = splat(np.inf)
    for meant in range(8):
        expected = _expected(outcomes, confusion, meant, first, last)
        best = blend(moves[np.uint64(chunk * PLANES + ALLOWED + meant)], minimum(expected, best), best)
    return best


@inlined
def _update(
    costs: Floats,
    steps: Floats,
    moves: Bytes,
    first: int,
    place: Any,
    stride: int,
    rules: Dynamics,
    narrow: bool,
    residual: float,
    fresh: Floats,
) -> np.uint64:
    """Put the new costs of chunk `first + place` at `place` in `fresh`. Returns a bit for each cell that changed."""
    chunk = first + place
    outcomes = _outcomes(costs, moves, chunk, stride, rules)
    if narrow:
        best = _cheapest(outcomes, moves, chunk, rules.confusion, -1, 1)
    else:
        best = _cheapest(outcomes, moves, chunk, rules.confusion, 0, 7)
    old, new = load(costs, chunk * WIDTH), add(best, load(steps, chunk * WIDTH))
    changed = below(add(new, splat(residual)), old) | below(add(old, splat(residual)), new)
    changed &= moves[np.uint64(chunk * PLANES + LIVE)]
    store(fresh, place * WIDTH, blend(changed, new, old))
    return np.uint64(changed)


@njit(cache=True, nogil=True)
def relax(
    costs: Floats,
    steps: Floats,
    moves: Bytes,
    across: int,
    rules: Dynamics,
    stale: Bytes,
    visited: Bytes,
    residual: float,
    sweeps: int,
    work: float,
) -> tuple[bool, int]:
    """Update `stale` chunks until no cost would move by more than `residual`. Returns whether that was reached within
    `sweeps` and about `work` updates of a chunk, and how many updates it made.

    Smaller changes are not written, so a chunk that is not stale truly has no larger Bellman residual.
    """
    rows, stride, confusion = len(stale) // across, across * WIDTH, rules.confusion
    narrow = True
    for entry in range(64):
        narrow &= confusion[entry] == 0 or (entry - entry // 8 + 1) % 8 <= 2
    # A bit for each chunk, in whole words for each row, with a spare word at each end.
    words = -(-across // 64)
    live, waiting = np.zeros(rows * words + 2, np.uint64), np.zeros(rows * words + 2, np.uint64)
    for row in range(rows):
        for place in range(across):
            chunk, word, bit = row * across + place, 1 + row * words + place // 64, np.uint64(place & 63)
            live[np.uint64(word)] |= np.uint64(moves[np.uint64(chunk * PLANES + LIVE)] != 0) << bit
            waiting[np.uint64(word)] |= np.uint64(stale[np.uint64(chunk)] != 0) << bit
    stale[:] = 0
    fresh = np.empty(64 * WIDTH)
    updates = 0
    for sweep in range(sweeps):
        if updates + sweep * rows * words / WIDTH > work:  # passing over idle rows takes time too
            break
        busy = False
        for turn in range(1, rows - 1):
            row = rows - 1 - turn if sweep % 2 else turn
            for part in range(words):
                word = 1 + row * words + part
                todo = waiting[np.uint64(word)] & live[np.uint64(word)]
                if not todo:
                    continue
                waiting[np.uint64(word)] = 0
                first, left = row * across + 64 * part, todo
                anywhere = at_start = at_end = np.uint64(0)
                while left:
                    slot = _trailing_zeros(left)
                    left &= left - _ONE
                    changed = _update(
                        costs, steps, moves, first, np.int64(slot), stride, rules, narrow, residual, fresh
                    )
                    anywhere |= np.uint64(changed != 0) << slot
                    at_start |= (changed & _ONE) << slot
                    at_end |= changed >> np.uint64(WIDTH - 1) << slot
                    visited[np.uint64(first) + slot] = 1
                    updates += 1
                if not anywhere:
                    continue
                # Writing only now keeps each chunk's arithmetic from waiting on the one before.
                while todo:
                    slot = _trailing_zeros(todo)
                    todo &= todo - _ONE
                    store(costs, (first + np.int64(slot)) * WIDTH, load(fresh, np.int64(slot) * WIDTH))
                busy = True
                for other in (word - words, word, word + words):
                    waiting[np.uint64(other)] |= anywhere | at_start >> _ONE | at_end << _ONE
                    if words > 1:
                        waiting[other - 1] |= at_start << np.uint64(63)
                        waiting[other + 1] |= at_end >> np.uint64(63)
        if not busy:
            return True, updates
    for chunk in range(rows * across):
        row, place = divmod(chunk, across)
        stale[chunk] = waiting[1 + row * words + place // 64] >> np.uint64(place & 63) & _ONE
    return False, updates


@njit(cache=True, nogil=True)
def choose(costs: Floats, moves: Bytes, across: int, rules: Dynamics, visited: Bytes, policy: NDArray[np.int8]) -> None:
    """Write the cheapest direction of each cell in the `visited` chunks."""
    chosen = np.empty(WIDTH)
    for chunk in range(across + 1, len(visited) - across - 1):
        if not visited[chunk]:
            continue
        outcomes = _outcomes(costs, moves, chunk, across * WIDTH, rules)
        best, direction = splat(np.inf), splat(float(WAIT))
        for meant in range(8):
            expected = _expected(outcomes, rules.confusion, meant, 0, 7)
            better = below(expected, best) & moves[chunk * PLANES + ALLOWED + meant]
            best, direction = blend(better, expected, best), blend(better, splat(float(meant)), direction)
        store(chosen, 0, direction)
        for lane in range(WIDTH):
            policy[np.uint64(chunk * WIDTH + lane)] = chosen[lane]


@njit(cache=True, nogil=True)
def action_costs(costs: Floats, steps: Floats, moves: Bytes, across: int, rules: Dynamics, cell: int) -> Floats:
    """The expected cost of meaning each direction from one cell; inf where that is not allowed."""
    chunk, lane = divmod(cell, WIDTH)
    outcomes = _outcomes(costs, moves, chunk, across * WIDTH, rules)
    result, lanes = np.full(8, np.inf), np.empty(WIDTH)
    for meant in range(8):
        if moves[chunk * PLANES + ALLOWED + meant] >> lane & 1:
            store(lanes, 0, _expected(outcomes, rules.confusion, meant, 0, 7))
            result[meant] = steps[cell] + lanes[lane]
    return result


@njit(cache=True, nogil=True)
def mark_differences(steps: Floats, old_steps: Floats, moves: Bytes, old_moves: Bytes, stale: Bytes) -> None:
    """Mark the chunks whose moves or step costs have changed."""
    for chunk in range(len(stale)):
        new, old = load(steps, chunk * WIDTH), load(old_steps, chunk * WIDTH)
        different = (below(new, old) | below(old, new)) & moves[chunk * PLANES + LIVE]
        for plane in range(PLANES):
            different |= moves[np.uint64(chunk * PLANES + plane)] ^ old_moves[np.uint64(chunk * PLANES + plane)]
        stale[chunk] |= different


@njit(cache=True, nogil=True)
def extremes(values: Floats, live: Bytes) -> tuple[float, float]:
    """The least and greatest of `values` over the cells set in the bit-packed `live`."""
    least = negated_greatest = splat(np.inf)
    for chunk in range(len(live)):
        lanes = load(values, chunk * WIDTH)
        least = blend(live[chunk], minimum(lanes, least), least)
        negated = multiply_add(-1.0, lanes, splat(0.0))
        negated_greatest = blend(live[chunk], minimum(negated, negated_greatest), negated_greatest)
    return lowest(least), -lowest(negated_greatest)
