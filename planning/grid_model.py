"""A grid MDP in the layout that the compiled sweeps use, shared by the textbook grid and the arm's planner."""

import math
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from gazearm.lanes import WIDTH
from gazearm.planning import sweeps
from gazearm.planning.checks import Flags, Floats
from gazearm.planning.directions import STEPS, WAIT
from gazearm.planning.leaps import BURST, Leaper
from gazearm.planning.marching import march
from gazearm.planning.sweeps import ALLOWED, LIVE, OPEN, PLANES, Bytes, Dynamics

if TYPE_CHECKING:
    from gazearm.planning.mdp import MDP

ALL_DIRECTIONS = 0b11111111
# Sweeps carry news at least a cell each. Many more than a crossing takes means that policy iteration will be quicker.
SWEEPS_PER_SIDE_CELL = 40
SPARE_SWEEPS = 3000
MARCH_SWEEPS = 48  # a march takes about as long as this many sweeps of every cell
ROUNDING = 16 * float(np.finfo(np.float64).eps)


class GridModel:
    """Costs, moves and policy of one grid. All arrays are flat and bordered; `inner` views the cells proper."""

    def __init__(self, shape: tuple[int, ...], rules: Dynamics, careful: bool, actions: int = ALL_DIRECTIONS) -> None:
        self.rows, self.cols = shape
        self.rules, self.careful, self.actions = rules, careful, actions
        # One dead chunk at the start of each row also borders the end of the row above.
        self.across = -(-self.cols // WIDTH) + 1
        self.stride = self.across * WIDTH
        self.chunks = (self.rows + 2) * self.across + 1
        self.costs = self.bordered(np.inf, np.float64)
        self.steps = self.bordered(0, np.float64)
        self.policy = self.bordered(WAIT, np.int8)
        self.moves = np.zeros(self.chunks * PLANES, np.uint8)
        self._live = np.zeros(self.chunks, np.uint8)
        self._stale = np.zeros(self.chunks, np.uint8)
        self._residual = math.inf
        self.updates = 0
        """How many times a cell's cost has been worked out: a measure of work that no other load disturbs."""

    def bordered(self, fill: float, dtype: DTypeLike) -> NDArray[Any]:
        return np.full(self.chunks * WIDTH, fill, dtype)

    def inner(self, flat: NDArray[Any]) -> NDArray[Any]:
        return flat[:-WIDTH].reshape(-1, self.stride)[1:-1, WIDTH : WIDTH + self.cols]

    def index(self, row: int, col: int) -> int:
        return (row + 1) * self.stride + WIDTH + col

    def describe(self, free: Flags, live: Flags, steps: Floats) -> None:
        """Set the cells that can be entered, those to solve for, and their step costs; note what that changes."""
        self._live = _packed(live)
        moves = sweeps.find_moves(_packed(free), self._live, self.across, self.careful, self.actions)
        sweeps.mark_differences(steps, self.steps, moves, self.moves, self._stale)
        self.moves, self.steps = moves, steps

    def step_range(self) -> tuple[float, float]:
        """The cheapest and dearest step costs among the live cells."""
        return sweeps.extremes(self.steps, self._live)

    def extremes(self, values: Floats, cells: Flags) -> tuple[float, float]:
        return sweeps.extremes(values, _packed(cells))

    def solve(self, tolerance: float, cheapest_end: float, far_goal: int | None = None) -> None:
        """Bring `costs` within `tolerance` from any finite guess. No terminal cell costs less than `cheapest_end`.

        `far_goal` is a careful mover's one terminal cell, if the way there is too long or winding for sweeps alone.
        """
        visited = self._stale.copy()
        if self._sweep(tolerance, cheapest_end, visited, far_goal):
            sweeps.choose(self.costs, self.moves, self.across, self.rules, visited, self.policy)
        else:
            self.solve_as_general_mdp(tolerance)

    def _sweep(self, tolerance: float, cheapest_end: float, visited: Bytes, far_goal: int | None) -> bool:
        cheapest_step = self.step_range()[0] + min(self.rules.lengths.min(), self.rules.bump)
        if cheapest_step == math.inf:
            return True
        if self.rules.gamma == 1 and (cheapest_step <= 0 or cheapest_end == math.inf):
            return False
        settled, fresh = False, self._residual == math.inf
        while True:
            least, greatest = sweeps.extremes(self.costs, self._live)
            # The error is at most the residual times the expected number of moves, which is bounded by discounting
            # or, when every move costs something, by how many moves the dearest cell's cost would pay for.
            needed = tolerance * (1 - self.rules.gamma)
            if self.rules.gamma == 1:
                needed = tolerance * cheapest_step / (max(greatest - cheapest_end, 0) + cheapest_step + 2 * tolerance)
            rounding = ROUNDING * max(abs(least), abs(greatest))
            if needed <= 2 * rounding and not self.careful:
                return False
            # The arm would rather have costs in the millions to a few decimals less than wait for a linear solve.
            needed = max(needed, 4 * rounding) if self.careful else needed
            if settled and self._residual <= needed:
                return True
            if not rounding < self._residual <= needed:
                # Half leaves room for costs to grow in later repairs.
                self._residual = needed / 2 if self.rules.gamma == 1 else needed
                self._stale[:] = 1
            if far_goal is not None and (fresh or not self._relax(visited, self.chunks, MARCH_SWEEPS * self.chunks)):
                # The finer residual leaves sweeps nothing to do, even if costs turn out higher than was guessed.
                grid = self.costs, self.steps, self.moves, self.stride, self.rules
                self.updates += march(*grid, far_goal, self._residual / 8)
                self._stale[:] = 1
            if not self._settle(visited):
                return False
            settled, fresh = True, False

    def _relax(self, visited: Bytes, most_sweeps: int, most_work: float = math.inf) -> bool:
        problem = self.costs, self.steps, self.moves, self.across, self.rules, self._stale, visited, self._residual
        settled, chunks = sweeps.relax(*problem, most_sweeps, float(most_work))
        self.updates += chunks * WIDTH
        return settled

    def _settle(self, visited: Bytes) -> bool:
        """Sweep until no chunk is stale; false if that takes too long."""
        if self._relax(visited, self.rows + self.cols):
            return True
        leaper, pace = Leaper(self.costs), max(self.rows, self.cols) // 64 + 1
        for _ in range((SWEEPS_PER_SIDE_CELL * (self.rows + self.cols) + SPARE_SWEEPS) // (BURST * pace)):
            if self._relax(visited, BURST * pace):
                return True
            if leaper.try_leap():
                self._stale[:] = 1
        return False

    def solve_as_general_mdp(self, tolerance: float) -> None:
        from gazearm.planning.solvers import policy_iteration  # SciPy is slow to load, and most grids never need it

        if self.careful:
            tolerance = max(tolerance, ROUNDING * sweeps.extremes(self.costs, self._live)[1] ** 2)
        solution = policy_iteration(self.to_mdp(), tolerance)
        live = self._plane(LIVE)
        self.inner(self.costs)[live] = -solution.utilities.reshape(live.shape)[live]
        self.inner(self.policy)[:] = np.where(live, self._directions()[solution.policy.reshape(live.shape)], WAIT)
        self._residual = math.inf

    def _directions(self) -> NDArray[np.intp]:
        return np.flatnonzero(self.actions >> np.arange(8) & 1)

    def _plane(self, plane: int) -> Flags:
        return self.inner(np.unpackbits(self.moves[plane::PLANES], bitorder="little").view(np.bool_))

    def to_mdp(self) -> "MDP":
        """The same problem as a general MDP, with states numbered row by row. A forbidden move waits, at a cost."""
        from scipy.sparse import csr_array

        from gazearm.planning.mdp import MDP

        live, steps, ends = self._plane(LIVE).ravel(), self.inner(self.steps).ravel(), self.inner(self.costs).ravel()
        states = np.arange(live.size, dtype=np.int32)
        is_open = np.stack([self._plane(OPEN + d).ravel() for d in range(8)], axis=1)
        targets = states[:, None] + is_open * (np.array(STEPS) @ (self.cols, 1)).astype(np.int32)
        outcome_costs = np.where(is_open, self.rules.lengths, self.rules.bump)
        transitions, costs = [], []
        for meant in self._directions():
            chances = self.rules.confusion[8 * meant : 8 * meant + 8]
            happens, allowed = np.flatnonzero(chances), self._plane(ALLOWED + meant).ravel()
            successors = np.where(allowed[:, None], targets[:, happens], states[:, None]).ravel()
            starts = np.arange(live.size + 1) * len(happens)
            matrix = csr_array((np.tile(chances[happens], live.size), successors, starts), shape=(live.size,) * 2)
            matrix.sum_duplicates()
            transitions.append(matrix)
            moving = steps + np.where(allowed, outcome_costs @ chances, self.rules.bump)
            costs.append(np.where(live, moving, np.where(np.isfinite(ends), ends, 0)))
        return MDP(transitions, -np.stack(costs, axis=1), self.rules.gamma, terminal=~live)


def _packed(cells: Flags) -> Bytes:
    return np.packbits(cells, bitorder="little")
