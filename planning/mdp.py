"""A general Markov decision process, checked and held as one sparse table."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray
from scipy import sparse

from gazearm.errors import InputError
from gazearm.planning import checks
from gazearm.planning.checks import ROW_SUM_SLACK, Flags, Floats


class Table(NamedTuple):
    """Compressed rows, one for each state and action: row `state × actions + action`. An ending's rows are empty."""

    starts: NDArray[np.uint64]
    successors: NDArray[np.uint32]
    chances: Floats
    rewards: Floats
    actions: int
    gamma: float


@dataclass(frozen=True, eq=False)
class Solution:
    """utilities (S,), each within `error_bound` of the truth; policy (S,); the initial distribution's utility."""

    utilities: Floats
    policy: NDArray[np.intp]
    initial_utility: float
    error_bound: float
    iterations: int


class MDP:
    """U(s) = max over a of R(s, a) + γ Σ T(a, s, s') U(s'). At a terminal state, U(s) = max over a of R(s, a).

    Args:
        transitions: (A, S, S), dense or a list of sparse matrices. A terminal state's rows may be all zero.
        rewards: (S,) or (S, A).
        gamma: the discount, from 0 to 1, both included.
        terminal: (S,) boolean.
        initial: (S,) the distribution of the first state; uniform unless given.
    """

    def __init__(
        self,
        transitions: ArrayLike | Sequence[Any],
        rewards: ArrayLike,
        gamma: float,
        terminal: ArrayLike | None = None,
        initial: ArrayLike | None = None,
    ) -> None:
        self.gamma = checks.discount(gamma)
        matrices = _matrices(transitions)
        self.actions, self.states = actions, states = len(matrices), matrices[0].shape[0]
        given = checks.finite("rewards", rewards)
        if given.shape not in ((states,), (states, actions)):
            raise InputError(f"rewards has shape {given.shape}; it must be ({states},) or ({states}, {actions}).")
        self.rewards = np.broadcast_to(given.reshape(states, -1), (states, actions)).copy()
        self.terminal = np.zeros(states, np.bool_) if terminal is None else checks.flags("terminal", terminal).copy()
        checks.require_shape("terminal", self.terminal, (states,), "a flag for each state")
        self.initial = np.full(states, 1 / states)
        if initial is not None:
            self.initial = checks.distributions("initial", initial, (states,), "a probability for each state")
        self.table, self.ends = self._tabulate(matrices)
        self.rewards.flags.writeable = self.terminal.flags.writeable = False

    def _tabulate(self, matrices: list[Any]) -> tuple[Table, Flags]:
        """The table, and the states whose utility is known outright: terminal ones and, if γ < 1, absorbing ones."""
        pointers = [matrix.indptr.astype(np.int64) for matrix in matrices]
        absorbing = ~self.terminal & (self.gamma < 1)
        for matrix, rows in zip(matrices, pointers, strict=True):
            _keep_absorbing(rows, matrix.indices, absorbing)
        ends = self.terminal | absorbing
        starts = np.zeros(self.states * self.actions + 1, np.uint64)
        for action, rows in enumerate(pointers):
            starts[1 + action :: self.actions] = np.diff(rows) * ~ends
        np.cumsum(starts, out=starts)
        rewards = self.rewards.copy()
        rewards[absorbing] /= 1 - self.gamma
        size = int(starts[-1])
        table = Table(starts, np.empty(size, np.uint32), np.empty(size), rewards.ravel(), self.actions, self.gamma)
        for action, (matrix, rows) in enumerate(zip(matrices, pointers, strict=True)):
            state = _copy_rows(rows, matrix.indices, matrix.data, action, self.terminal, table)
            if state >= 0:
                raise _bad_row(matrix, action, state)
        return table, ends


def _matrices(transitions: Any) -> list[Any]:
    is_sequence = isinstance(transitions, Sequence) or getattr(transitions, "ndim", 0) > 0
    if not is_sequence or (sparse.issparse(transitions) and transitions.ndim == 2) or len(transitions) == 0:
        raise InputError("transitions must be (A, S, S): an array, or a list with a matrix for each action.")
    matrices: list[Any] = []
    for action, given in enumerate(transitions):
        name = f"transitions[{action}]"
        matrix: Any = given if sparse.issparse(given) else checks.numbers(name, given)
        if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.shape[0] == 0:
            raise InputError(f"{name} has shape {matrix.shape}; it must be square, as transitions is (A, S, S).")
        if matrices:
            checks.require_shape(name, matrix, matrices[0].shape, "like transitions[0]")
        is_ready = sparse.issparse(matrix) and matrix.format == "csr" and matrix.dtype == np.float64
        matrices.append(matrix if is_ready else sparse.csr_array(matrix, dtype=np.float64))
    return matrices


def _bad_row(matrix: Any, action: int, state: int) -> InputError:
    entries = slice(matrix.indptr[state], matrix.indptr[state + 1])
    for successor, chance in zip(matrix.indices[entries], matrix.data[entries], strict=True):
        entry = f"transitions[{action}][{state}, {successor}] (action {action}, state {state} to {successor})"
        if not 0 <= successor < matrix.shape[0]:
            return InputError(f"{entry} is outside the matrix; states run 0-{matrix.shape[0] - 1}.")
        if not 0 <= chance < np.inf:
            return InputError(f"{entry} is {chance}; a probability must be finite and not negative.")
    row = f"transitions[{action}][{state}] (action {action}, state {state})"
    return InputError(f"{row} sums to {matrix.data[entries].sum():.9g}; it must sum to 1.")


@njit(cache=True, nogil=True)
def _keep_absorbing(rows: NDArray[np.int64], successors: NDArray[Any], absorbing: Flags) -> None:
    for state in range(len(absorbing)):
        if absorbing[state]:
            for entry in range(rows[state], rows[state + 1]):
                if successors[entry] != state:
                    absorbing[state] = False
                    break


@njit(cache=True, nogil=True)
def _copy_rows(
    rows: NDArray[np.int64], successors: NDArray[Any], chances: Floats, action: int, terminal: Flags, table: Table
) -> int:
    """Copy one action's rows into the table, scaled to sum to 1. Returns the first state with a bad row, or -1."""
    starts, table_successors, table_chances, _, actions, _ = table
    for state in range(len(terminal)):
        first, total, sound = np.uint64(rows[state]), 0.0, True
        for entry in range(first, np.uint64(rows[state + 1])):
            total += chances[entry]
            sound &= (chances[entry] >= 0) & (np.uint64(successors[entry]) < np.uint64(len(terminal)))
        if not (sound and (abs(total - 1) <= ROW_SUM_SLACK or (terminal[state] and total == 0))):
            return state
        row = np.uint64(state * actions + action)
        begin, scale = starts[row], 1 / max(total, 0.5)
        for offset in range(starts[row + np.uint64(1)] - begin):
            table_successors[begin + offset] = successors[first + offset]
            table_chances[begin + offset] = chances[first + offset] * scale
    return -1
