"""Compiled Bellman backups over a general MDP's sparse table."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gazearm.lanes import WIDTH, inlined, load, lowest, minimum, multiply_add, splat, store
from gazearm.planning.checks import Floats
from gazearm.planning.mdp import Table

Policy = NDArray[np.intp]
_ONE = np.uint64(1)
BLOCK = 8  # consecutive states that are skipped or updated together


class Ranking(NamedTuple):
    """Each state's best action when all were last looked at, which saves looking again until another could beat it.

    With `climb` the most that any utility can have risen in all, no other action is worth more than rival + γ climb.
    """

    policy: Policy
    rivals: Floats
    chain: Table  # a copy of the policy's rows, padded to fit any action's, which a sweep reads without jumping


class Blocks(NamedTuple):
    """For each block of states, the blocks that it can move into, as compressed rows; and when each was worked on."""

    starts: NDArray[np.int64]
    links: NDArray[np.uint32]
    changed_at: NDArray[np.int64]
    updated_at: NDArray[np.int64]


@inlined
def _larger(a: float, b: float) -> float:
    """One instruction, where `max` takes several to pass NaN on."""
    return a if a > b else b


@inlined
def _worth(table: Table, utilities: Floats, row: Any) -> Any:
    row, total = np.uint64(row), 0.0
    entry, end = table.starts[row], table.starts[row + _ONE]
    # Rows are short: a `while` keeps the compiler from unrolling for long ones.
    while entry != end:
        total += table.chances[entry] * utilities[table.successors[entry]]
        entry += _ONE
    return table.rewards[row] + table.gamma * total


@njit(cache=True, nogil=True)
def action_values(table: Table, utilities: Floats) -> Floats:
    values = np.empty(len(table.rewards))
    for row in range(len(values)):
        values[row] = _worth(table, utilities, row)
    return values.reshape(-1, table.actions)


@inlined
def _adopt(table: Table, ranking: Ranking, state: Any, action: Any) -> None:
    state, row, chain = np.uint64(state), np.uint64(state * table.actions + action), ranking.chain
    ranking.policy[state], chain.rewards[state] = action, table.rewards[row]
    source, target = table.starts[row], chain.starts[state]
    while source != table.starts[row + _ONE]:
        chain.successors[target], chain.chances[target] = table.successors[source], table.chances[source]
        source, target = source + _ONE, target + _ONE
    while target != chain.starts[state + _ONE]:
        chain.successors[target], chain.chances[target] = state, 0.0
        target += _ONE


@njit(cache=True, nogil=True)
def rank_by_reward(table: Table) -> tuple[Ranking, Floats]:
    """The ranking when every utility is 0, and each state's best reward."""
    states = len(table.rewards) // table.actions
    policy, rivals, starts = np.empty(states, np.intp), np.empty(states), np.zeros(states + 1, np.uint64)
    for state in range(states):
        best, second, choice, longest = -np.inf, -np.inf, 0, np.uint64(0)
        for action in range(table.actions):
            row = np.uint64(state * table.actions + action)
            reward, longest = table.rewards[row], max(longest, table.starts[row + _ONE] - table.starts[row])
            choice = action if reward > best else choice
            second, best = _larger(second, -_larger(-reward, -best)), _larger(reward, best)
        policy[state], rivals[state], starts[state + 1] = choice, second, starts[state] + longest
    chain = Table(starts, np.empty(starts[-1], np.uint32), np.empty(starts[-1]), np.empty(states), 1, table.gamma)
    ranking = Ranking(policy, rivals, chain)
    for state in range(states):
        _adopt(table, ranking, state, policy[state])
    return ranking, chain.rewards.copy()


@njit(cache=True, nogil=True, fastmath={"contract"})
def _sweep_chain(chain: Table, utilities: Floats, out: Floats) -> None:
    starts, successors, chances, rewards, _, gamma = chain
    entry = starts[0]
    for state in range(len(out)):
        end, total = starts[state + 1], 0.0
        while entry != end:
            total += chances[entry] * utilities[successors[entry]]
            entry += _ONE
        out[state] = rewards[state] + gamma * total


@njit(cache=True, nogil=True)
def _replace(values: Floats, new: Floats) -> tuple[float, float]:
    """Overwrite `values`. Returns the least and greatest change."""
    whole, lows, highs = len(values) - len(values) % WIDTH, splat(np.inf), splat(np.inf)
    for first in range(0, whole, WIDTH):
        before, after = load(values, first), load(new, first)
        lows = minimum(multiply_add(-1.0, before, after), lows)
        highs = minimum(multiply_add(-1.0, after, before), highs)
        store(values, first, after)
    least, greatest = lowest(lows), -lowest(highs)
    for index in range(whole, len(values)):
        least, greatest = min(least, new[index] - values[index]), max(greatest, new[index] - values[index])
        values[index] = new[index]
    return least, greatest


@njit(cache=True, nogil=True)
def backup_all(table: Table, utilities: Floats, ranking: Ranking, climb: float) -> tuple[float, float]:
    """Back every state up at once, in place. Returns the least and greatest change."""
    (policy, rivals, chain), lift = ranking, table.gamma * climb
    out, doubtful, count = np.empty_like(utilities), np.empty(len(utilities), np.uint32), 0
    _sweep_chain(chain, utilities, out)
    for state in range(len(utilities)):
        doubtful[np.uint64(count)] = state
        count += out[state] < rivals[state] + lift
    for slot in range(count):
        state, best, second, choice = doubtful[slot], -np.inf, -np.inf, 0
        for action in range(table.actions):
            worth = _worth(table, utilities, state * table.actions + action)
            choice = action if worth > best else choice
            second, best = _larger(second, -_larger(-worth, -best)), _larger(worth, best)
        out[state], rivals[state] = best, second - lift
        if choice != policy[state]:
            _adopt(table, ranking, state, choice)
    return _replace(utilities, out)


@njit(cache=True, nogil=True)
def following(table: Table, policy: Policy) -> Table:
    """The table with only each state's chosen action."""
    starts, rewards = np.zeros(len(policy) + 1, np.uint64), np.empty(len(policy))
    for state in range(len(policy)):
        row = state * table.actions + policy[state]
        starts[state + 1] = starts[state] + table.starts[row + 1] - table.starts[row]
        rewards[state] = table.rewards[row]
    successors, chances = np.empty(starts[-1], np.uint32), np.empty(starts[-1])
    for state in range(len(policy)):
        source, target = table.starts[state * table.actions + policy[state]], starts[state]
        while target != starts[state + 1]:
            successors[target], chances[target] = table.successors[source], table.chances[source]
            source, target = source + _ONE, target + _ONE
    return Table(starts, successors, chances, rewards, 1, table.gamma)


@njit(cache=True, nogil=True)
def evaluate(chain: Table, utilities: Floats, sweeps: int, enough: float) -> None:
    """Up to `sweeps` simultaneous sweeps of a one-action table, stopping once the changes span less than `enough`."""
    out = np.empty_like(utilities)
    for _ in range(sweeps):
        _sweep_chain(chain, utilities, out)
        least, greatest = _replace(utilities, out)
        if greatest - least < enough:
            return


@njit(cache=True, nogil=True)
def find_blocks(table: Table) -> Blocks:
    rows = len(table.rewards)
    blocks = -(-rows // (table.actions * BLOCK))
    starts, links = np.zeros(blocks + 1, np.int64), np.empty(len(table.successors) + 1, np.uint32)
    seen_from, count = np.full(blocks, -1), 0
    for block in range(blocks):
        first_row = block * BLOCK * table.actions
        for entry in range(table.starts[first_row], table.starts[min(first_row + BLOCK * table.actions, rows)]):
            other = np.uint32(table.successors[entry] // BLOCK)
            if seen_from[other] != block:
                seen_from[other], links[count] = block, other
                count += 1
        starts[block + 1] = count
    return Blocks(starts, links[:count].copy(), np.zeros(blocks, np.int64), np.zeros(blocks, np.int64))


@njit(cache=True, nogil=True)
def relax(table: Table, blocks: Blocks, utilities: Floats, residual: float, sweeps: int) -> int:
    """Up to `sweeps` sweeps in place, forward and back in turn, until no utility would move by more than `residual`.

    A block is skipped if nothing that it moves into has changed since its last update.
    Returns the number of sweeps that changed something.
    """
    starts, links, changed_at, updated_at = blocks
    clock = updated_at.max()
    for sweep in range(sweeps):
        busy = False
        for turn in range(len(updated_at)):
            block = np.uint64(len(updated_at) - 1 - turn if sweep % 2 else turn)
            link, end = starts[block], starts[block + _ONE]
            while link < end and changed_at[links[np.uint64(link)]] < updated_at[block]:
                link += 1
            if link == end:
                continue
            updated_at[block] = clock = clock + 1
            first = int(np.int64(block)) * BLOCK
            count, changed = min(BLOCK, len(utilities) - first), False
            for offset in range(count):
                state, best = first + (count - 1 - offset if sweep % 2 else offset), -np.inf
                for action in range(table.actions):
                    best = _larger(_worth(table, utilities, state * table.actions + action), best)
                moved = abs(best - utilities[np.uint64(state)]) > residual
                utilities[np.uint64(state)] = best if moved else utilities[np.uint64(state)]
                changed |= moved
            if changed:
                busy, changed_at[block] = True, clock
        if not busy:
            return sweep
    return sweeps
