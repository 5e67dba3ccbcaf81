"""Exact work on one policy: its linear system and, without discounting, whether it ever ends."""

import numpy as np
from numba import njit
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse import csgraph, linalg

from gazearm.planning import backups
from gazearm.planning.backups import Policy
from gazearm.planning.checks import Flags, Floats
from gazearm.planning.errors import NotConverged
from gazearm.planning.mdp import MDP, Table

ALWAYS_FACTORISE = 300  # states
KRYLOV_STEPS = 80


def _matrix(table: Table, states: int) -> sparse.csr_array:
    arrays = table.chances, table.successors.astype(np.int64), table.starts.astype(np.int64)
    return sparse.csr_array(arrays, shape=(len(table.rewards), states))


class Evaluator:
    """Solves each policy's linear system.

    Factorising fills in the matrix of a well-mixed chain until it is dense, but those are the chains on which a Krylov
    method is quick. So that comes first, until it once proves slow.
    """

    def __init__(self, mdp: MDP) -> None:
        self._mdp, self._factorise = mdp, mdp.states <= ALWAYS_FACTORISE

    def utilities(self, policy: Policy, resting: Flags, guess: Floats) -> Floats:
        """The utilities of `policy`, where `resting` states collect nothing more."""
        chain = backups.following(self._mdp.table, policy)
        return self._solve(chain, resting, guess)

    def expected_moves(self, policy: Policy, resting: Flags) -> Floats:
        chain, ones = backups.following(self._mdp.table, policy), np.ones(self._mdp.states)
        return self._solve(chain._replace(rewards=ones), resting, ones)

    def _solve(self, chain: Table, resting: Flags, guess: Floats) -> Floats:
        states = self._mdp.states
        moving = sparse.diags_array(np.where(resting, 0.0, chain.gamma)) @ _matrix(chain, states)
        system, rewards = sparse.eye_array(states, format="csr") - moving, np.where(resting, 0.0, chain.rewards)
        if not self._factorise:
            solution = guess
            for _ in range(3):  # each round corrects the last one's error, down to rounding
                left = rewards - system @ solution
                size = np.abs(left).max()
                if size <= 1e-15 * max(np.abs(solution).max(), np.abs(rewards).max()):
                    break
                correction, failed = linalg.gcrotmk(system, left / size, rtol=1e-7, maxiter=KRYLOV_STEPS // 20, m=20)
                if failed:
                    self._factorise = True
                    break
                solution = solution + size * correction
            if not self._factorise:
                return solution
        return np.asarray(linalg.splu(system.tocsc()).solve(rewards))


class Endings:
    """How runs can end when γ = 1: at a terminal state, or at rest among states that pay nothing for ever."""

    def __init__(self, mdp: MDP) -> None:
        self._mdp = mdp
        into = _matrix(mdp.table, mdp.states).tocsc()
        into.eliminate_zeros()
        self._into = into.indptr.astype(np.int64), into.indices.astype(np.int64)
        free = (mdp.rewards == 0) & ~mdp.ends[:, None]
        _keep_closed(*self._into, free)
        self.can_rest: Flags = free.any(axis=1)
        self.rest_action: Policy = free.argmax(axis=1)
        for state in np.flatnonzero(~self._reaching(mdp.ends | self.can_rest, self.rest_action.copy(), True))[:1]:
            raise NotConverged(
                f"State {state} can never reach a terminal state and keeps collecting rewards, so it has no finite "
                "utility with gamma = 1. Give it a way out, mark it terminal, or lower gamma."
            )

    def _reaching(self, ended: Flags, policy: Policy, may_change: bool) -> Flags:
        return _reach_back(*self._into, self._mdp.actions, ended, policy, may_change)

    def make_proper(self, policy: Policy) -> Flags:
        """Change `policy` where it would never end. Returns the states that now rest."""
        ending = self._reaching(self._mdp.ends, policy, False)
        resting = self.can_rest & ~ending
        self._reaching(self._reaching(ending | resting, policy, False), policy, True)
        return resting

    def direct_policy(self) -> Policy:
        """In each state, the action that can be expected to leave the fewest steps to an end."""
        mdp, moves = self._mdp, _matrix(self._mdp.table, self._mdp.states)
        rows, successors = (indices.astype(np.int32) for indices in moves.nonzero())
        back = sparse.csr_array((np.ones(len(rows)), (successors, rows // mdp.actions)), shape=(mdp.states,) * 2)
        ends = np.flatnonzero(mdp.ends | self.can_rest)
        steps = csgraph.dijkstra(back, indices=ends, unweighted=True, min_only=True)
        return np.asarray((moves @ steps).reshape(mdp.states, mdp.actions).argmin(axis=1))

    def require_proper(self, policy: Policy, resting: Flags) -> None:
        """An improvement on a policy that ends can only fail to end by finding a loop that pays."""
        for state in np.flatnonzero(~self._reaching(self._mdp.ends | resting, policy, False))[:1]:
            raise NotConverged(
                f"From state {state} a policy can collect rewards for ever, so the utilities do not converge with "
                "gamma = 1. Lower gamma, or the rewards along that loop."
            )


@njit(cache=True, nogil=True)
def _keep_closed(starts: NDArray[np.int64], rows: NDArray[np.int64], kept: Flags) -> None:
    """Strike from `kept` (S, A) every action that can lead to a state with none left."""
    actions, left = kept.shape[1], kept.sum(axis=1)
    lost = list(np.flatnonzero(left == 0))
    while lost:
        target = lost.pop()
        for entry in range(starts[target], starts[target + 1]):
            state, action = divmod(rows[entry], actions)
            if kept[state, action]:
                kept[state, action] = False
                left[state] -= 1
                if left[state] == 0:
                    lost.append(state)


@njit(cache=True, nogil=True)
def _reach_back(
    starts: NDArray[np.int64], rows: NDArray[np.int64], actions: int, ended: Flags, policy: Policy, may_change: bool
) -> Flags:
    """The states that can reach an `ended` one under `policy` or, if it `may_change`, once it is made to."""
    reached, queue, head = ended.copy(), list(np.flatnonzero(ended)), 0
    while head < len(queue):
        for entry in range(starts[queue[head]], starts[queue[head] + 1]):
            state, action = divmod(rows[entry], actions)
            if not reached[state] and (may_change or policy[state] == action):
                reached[state], policy[state] = True, action
                queue.append(state)
        head += 1
    return reached
