"""Compiled Bellman backups over a general MDP's sparse table."""

from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gazearm.planning.checks import Floats
from gazearm.planning.mdp import Table

Policy = NDArray[np.intp]
BLOCK = 8  # consecutive states that are skipped or updated together

# Counting references to the arrays would take most of an inner loop's time.
_inlined = njit(forceinline=True, _nrt=False, fastmath={"contract"})


class Ranking(NamedTuple):
    """Each state's best action when all were last looked at, which saves looking again until another could beat it.

    With `climb` the most that any utility can have risen in all, no other action is worth more than rival + γ climb.
    """

    policy: Policy
    rivals: Floats


class Blocks(NamedTuple):
    """For each block of states, the blocks that it can move into, as compressed rows; and when each was worked on."""

    starts: NDArray[np.int64]
    links: NDArray[np.uint32]
    changed_at: NDArray[np.int64]
    updated_at: NDArray[np.int64]


@_inlined
def _worth(table: Table, utilities: Floats, row: Any) -> Any:
    row, total = np.uint64(row), 0.0
    entry, end = table.starts[row], table.starts[row + np.uint64(1)]
    # Rows are short: a `while` keeps the compiler from unrolling for long ones.
    while entry != end:
        total += table.chances[entry] * utilities[table.successors[entry]]
        entry += np.uint64(1)
    return table.rewards[row] + table.gamma * total


@njit(cache=True, nogil=True)
def action_values(table: Table, utilities: Floats) -> Floats:
    values = np.empty(len(table.rewards))
    for row in range(len(values)):
        values[row] = _worth(table, utilities, row)
    return values.reshape(-1, table.actions)


@njit(cache=True, nogil=True)
def rank_by_reward(table: Table) -> tuple[Ranking, Floats]:
    """The ranking when every utility is 0, and each state's best reward."""
    rewards = table.rewards.reshape(-1, table.actions)
    policy, rivals, bests = np.empty(len(rewards), np.intp), np.empty(len(rewards)), np.empty(len(rewards))
    for state in range(len(rewards)):
        best, second, choice = -np.inf, -np.inf, 0
        for action in range(table.actions):
            reward = rewards[state, action]
            choice = action if reward > best else choice
            second, best = max(second, min(reward, best)), max(best, reward)
        policy[state], rivals[state], bests[state] = choice, second, best
    return Ranking(policy, rivals), bests


@njit(cache=True, nogil=True)
def backup_all(table: Table, utilities: Floats, ranking: Ranking, climb: float) -> tuple[Floats, float, float]:
    """Back every state up at once. Returns the new utilities, and the least and greatest change."""
    (policy, rivals), out, lift = ranking, np.empty_like(utilities), table.gamma * climb
    for state in range(len(utilities)):
        out[state] = _worth(table, utilities, state * table.actions + policy[state])
    least, greatest = np.inf, -np.inf
    for state in range(len(utilities)):
        best = out[state]
        if best < rivals[state] + lift:
            best, second, choice = -np.inf, -np.inf, 0
            for action in range(table.actions):
                worth = _worth(table, utilities, state * table.actions + action)
                choice = action if worth > best else choice
                second, best = max(second, min(worth, best)), max(best, worth)
            out[state], policy[state], rivals[state] = best, choice, second - lift
        least, greatest = min(least, best - utilities[state]), max(greatest, best - utilities[state])
    return out, least, greatest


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
            source, target = source + np.uint64(1), target + np.uint64(1)
    return Table(starts, successors, chances, rewards, 1, table.gamma)


@njit(cache=True, nogil=True)
def evaluate(table: Table, policy: Policy, utilities: Floats, sweeps: int, enough: float) -> None:
    """Up to `sweeps` simultaneous sweeps of `policy`, stopping once the changes span less than `enough`."""
    out = np.empty_like(utilities)
    for _ in range(sweeps):
        least, greatest = np.inf, -np.inf
        for state in range(len(utilities)):
            out[state] = worth = _worth(table, utilities, state * table.actions + policy[state])
            least, greatest = min(least, worth - utilities[state]), max(greatest, worth - utilities[state])
        for state in range(len(utilities)):
            utilities[state] = out[state]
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
            link, end = starts[block], starts[block + np.uint64(1)]
            while link < end and changed_at[links[np.uint64(link)]] < updated_at[block]:
                link += 1
            if link == end:
                continue
            updated_at[block] = clock = clock + 1
            first = np.int64(block) * BLOCK
            count, changed = min(BLOCK, len(utilities) - first), False
            for offset in range(count):
                state, best = first + (count - 1 - offset if sweep % 2 else offset), -np.inf
                for action in range(table.actions):
                    best = max(best, _worth(table, utilities, state * table.actions + action))
                moved = abs(best - utilities[np.uint64(state)]) > residual
                utilities[np.uint64(state)] = best if moved else utilities[np.uint64(state)]
                changed |= moved
            if changed:
                busy, changed_at[block] = True, clock
        if not busy:
            return sweep
    return sweeps
