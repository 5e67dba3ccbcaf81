"""The arm's planner: the least expected travel to a goal when moves slip, with a berth that widens with the slip.

Nothing is discounted and only the goal ends a run, so meeting an obstacle never saves any cost, on a grid of any size.
"""

import functools
import math
from typing import TYPE_CHECKING

import numpy as np
from numba import njit
from numpy.typing import ArrayLike, NDArray

from gazearm.lanes import WIDTH, inlined
from gazearm.planning import checks, sweeps
from gazearm.planning.checks import Cell, Flags, Floats
from gazearm.planning.directions import LENGTHS, STEPS, checked_confusion
from gazearm.planning.directions import WAIT as WAIT
from gazearm.planning.errors import Unreachable
from gazearm.planning.grid_model import GridModel
from gazearm.planning.sweeps import Bytes, Dynamics

if TYPE_CHECKING:
    from gazearm.planning.mdp import MDP

BUMP_COST = 10.0  # cell lengths, for a slip toward a blocked cell; the arm stays where it is
# A misread look lasts for several cells before the person corrects it, which one move's slip does not capture.
DRIFT_CELLS = 10.0
BERTH_COST = 2.0  # cell lengths a move, beside an obstacle; it falls to nothing at the edge of the berth
MAX_EXTRA_COST = 1e6
# Sweeps converge fastest from above, so the first guess at a cell charges this much more than the way there.
GUESS_FACTOR = 1.5
# Sweeps are the quicker method while no way to the goal is longer than this, in straight moves and in crossings.
SWEPT_MOVES, SWEPT_CROSSINGS = 400, 1.25

_HEADINGS = np.array(STEPS) / np.array(LENGTHS)[:, None]
_SQUARED_MISS = ((_HEADINGS[:, None] - _HEADINGS[None]) ** 2).sum(axis=2)


class Plan:
    """The best way to `goal` from every cell, kept up to date by `repair`.

    Args:
        blocked: (rows, cols), true where the arm may not be. Everything off the grid counts as blocked.
        goal: (row, col).
        confusion: (8, 8), [meant, happens]; 0.8 ahead and 0.1 to each 45° neighbour unless given.
        extra_cost: (rows, cols), the added cost in cell lengths of a move made from each cell.
        tolerance: the most that `cost_to_go` may be wrong by. Costs above about 10⁵ are only as good as rounding.

    Attributes:
        cost_to_go: (rows, cols), expected cost in cell lengths; inf where blocked or cut off from the goal.
        policy: (rows, cols), the direction to mean; WAIT at the goal and wherever the goal can't be reached.
        berth_cells: how far from an obstacle the cost of being near it reaches.

    Both arrays are read-only views that `repair` changes in place.
    """

    def __init__(
        self,
        blocked: ArrayLike,
        goal: Cell,
        confusion: ArrayLike | None = None,
        extra_cost: ArrayLike | None = None,
        tolerance: float = 1e-4,
    ) -> None:
        blocked = checks.flags("blocked", blocked)
        checks.require_grid("blocked", blocked)
        self.goal = checks.cell_in("goal", goal, blocked.shape)
        self.confusion = checked_confusion(confusion)
        never_obeyed = np.diag(self.confusion.diagonal() == 0)
        checks.refuse_where(never_obeyed, "confusion", self.confusion, "a meant move must sometimes happen")
        self.tolerance = checks.positive("tolerance", tolerance)
        self.berth_cells = DRIFT_CELLS * math.sqrt((self.confusion * _SQUARED_MISS).sum() / 8)
        rules = Dynamics(self.confusion.ravel(), np.array(LENGTHS), BUMP_COST, 1.0)
        self._model = model = GridModel(blocked.shape, rules, careful=True)
        self.cost_to_go: Floats = model.inner(model.costs)
        self.policy: NDArray[np.int8] = model.inner(model.policy)
        self.cost_to_go.flags.writeable = self.policy.flags.writeable = False
        self.repair(blocked, extra_cost)

    def repair(self, blocked: ArrayLike, extra_cost: ArrayLike | None = None) -> None:
        """Replace the obstacles and extra costs, and rework only what that changes. Bad input changes nothing."""
        model = self._model
        blocked = checks.flags("blocked", blocked)
        checks.require_shape("blocked", blocked, self.policy.shape, "like the grid that was planned on")
        free = model.bordered(False, np.bool_)
        np.logical_not(blocked, out=model.inner(free))
        if extra_cost is not None:
            extra = checks.finite("extra_cost", extra_cost)
            checks.require_shape("extra_cost", extra, blocked.shape, "like blocked")
            out_of_range = (extra < 0) | (extra > MAX_EXTRA_COST)
            checks.refuse_where(out_of_range, "extra_cost", extra, f"it must be from 0 to {MAX_EXTRA_COST:g}")
        if blocked.size == 1:  # only the goal: there is nothing to solve, and so no wait for the compiler
            model.inner(model.costs)[:] = np.where(blocked, np.inf, 0.0)
            return
        steps = _berth_costs(free, model.stride, self.berth_cells)
        if extra_cost is not None:
            model.inner(steps)[:] += extra
        goal = model.index(*self.goal)
        live, longest = _flood(model.costs, steps, free, model.stride, goal)
        model.describe(free, live, steps)
        far = longest > min(SWEPT_MOVES, SWEPT_CROSSINGS * sum(blocked.shape))
        model.solve(self.tolerance, cheapest_end=0.0, far_goal=goal if far else None)

    @property
    def updates(self) -> int:
        """How many times a cell's cost has been worked out, repairs included."""
        return self._model.updates

    def action_costs(self, row: int, col: int) -> Floats:
        """(8,) expected cost to the goal after meaning each direction here; inf for forbidden moves.

        All are inf where the policy is WAIT, which includes the goal.
        """
        model = self._model
        cell = model.index(*checks.cell_in("cell", (row, col), self.policy.shape))
        return sweeps.action_costs(model.costs, model.steps, model.moves, model.across, model.rules, cell)

    def path(self, start: Cell) -> NDArray[np.int64]:
        """(n, 2) cells from `start` to the goal, both included, if every move goes as meant."""
        model = self._model
        start = checks.cell_in("start", start, self.policy.shape)
        if self.cost_to_go[start] == math.inf:
            raise Unreachable(f"The goal {self.goal} cannot be reached from {start}. Move an obstacle or the goal.")
        return _follow(model.costs, model.policy, model.moves, model.stride, model.index(*start))

    def to_mdp(self) -> "MDP":
        """The same problem for the general solvers: states row by row, and utility the negative of cost.

        The goal, and cells that are blocked or cut off from it, are terminal with utility 0.
        """
        return self._model.to_mdp()


def _berth_costs(free: Flags, stride: int, berth: float) -> Floats:
    """The cost of each cell's nearness to the nearest blocked one."""
    return _by_nearness(free, stride, math.ceil(berth), _costs_by_squared_distance(berth))


@functools.lru_cache(maxsize=16)
def _costs_by_squared_distance(berth: float) -> Floats:
    table = np.zeros((math.ceil(berth) + 1) ** 2 + 1)
    if berth > 0:
        peak = BERTH_COST * min(berth / 3, 1.0)  # fades away with the slip
        table[1:] = peak * np.maximum(1 - (np.sqrt(np.arange(1, len(table))) - 1) / berth, 0) ** 2
    return table


# The kernels use plain loops: an array expression, or assigning one array to another, takes seconds to compile.
@njit(cache=True, nogil=True)
def _by_nearness(free: Flags, stride: int, reach: int, table: Floats) -> Floats:
    size = len(free)
    # Squared distances, down the columns and then along the rows. A berth is under 21 cells, so they fit 16 bits.
    upright = np.empty(size, np.uint16)
    for cell in range(size):
        upright[cell] = free[cell] * np.uint16(len(table) - 1)
    for gap in range(1, min(reach, size // stride) + 1):
        shift = gap * stride
        _cap_where_blocked(upright[shift:], free[: size - shift], gap * gap)
        _cap_where_blocked(upright[: size - shift], free[shift:], gap * gap)
    squared = upright.copy()
    for gap in range(1, reach + 1):
        _cap(squared[gap:], upright[: size - gap], gap * gap)
        _cap(squared[: size - gap], upright[gap:], gap * gap)
    costs = np.empty(size)
    for cell in range(size):
        costs[cell] = table[squared[cell]]
    return costs


@inlined
def _cap_where_blocked(squared: NDArray[np.uint16], free: Flags, cap: int) -> None:
    for cell in range(len(squared)):
        squared[cell] = min(squared[cell], np.uint16(65535 if free[cell] else cap))


@inlined
def _cap(squared: NDArray[np.uint16], others: NDArray[np.uint16], added: int) -> None:
    for cell in range(len(squared)):
        squared[cell] = min(squared[cell], np.uint16(others[cell] + added))


@njit(cache=True, nogil=True)
def _flood(costs: Floats, steps: Floats, free: Flags, stride: int, goal: int) -> tuple[Flags, int]:
    """The other cells joined to the goal, and the most straight moves that any of them is from it.

    Cells newly joined get a guessed cost, and those not joined an infinite one.
    With no corner cutting, a diagonal joins nothing that two straight moves don't.
    """
    unseen = free.copy()
    queue = np.empty(len(free) + 1, np.uint32)
    queue[0], head, tail = goal, 0, int(free[goal])
    unseen[goal] = False
    costs[goal] = 0.0 if free[goal] else np.inf
    longest, ring_end = 0, tail
    while head < tail:
        if head == ring_end:
            longest, ring_end = longest + 1, tail
        cell = int(np.int64(queue[np.uint64(head)]))
        head += 1
        if costs[np.uint64(cell)] == np.inf:
            nearest = min(costs[cell - stride], costs[cell - 1], costs[cell + 1], costs[cell + stride])
            costs[cell] = nearest + GUESS_FACTOR * (1 + steps[cell])
        for other in (cell - stride, cell - 1, cell + 1, cell + stride):
            queue[np.uint64(tail)] = other
            tail += unseen[np.uint64(other)]
            unseen[np.uint64(other)] = False
    live = unseen
    for cell in range(len(costs)):
        live[cell] = free[cell] & ~unseen[cell]
    for cell in range(len(costs)):
        costs[cell] = costs[cell] if live[cell] else np.inf
    live[goal] = False
    return live, longest


@njit(cache=True, nogil=True)
def _follow(costs: Floats, policy: NDArray[np.int8], moves: Bytes, stride: int, cell: int) -> NDArray[np.int64]:
    cells = [cell]
    while policy[cell] != WAIT and len(cells) < len(costs):
        step = STEPS[policy[cell]]
        ahead = cell + step[0] * stride + step[1]
        if costs[ahead] >= costs[cell]:
            # A policy that counts on slipping could circle if it never did. Some open neighbour is always cheaper.
            for d in range(8):
                other = cell + STEPS[d][0] * stride + STEPS[d][1]
                is_open = moves[cell // WIDTH * sweeps.PLANES + sweeps.OPEN + d] >> cell % WIDTH & 1
                if is_open and costs[other] < costs[ahead]:
                    ahead = other
        cell = ahead
        cells.append(cell)
    path = np.empty((len(cells), 2), np.int64)
    for index, cell in enumerate(cells):
        path[index, 0], path[index, 1] = cell // stride - 1, cell % stride - WIDTH
    return path


def warm_up(for_any_confusion: bool = True) -> None:
    """Compile the planner, or load it from numba's cache, so that no later call waits for that."""
    plan = Plan(np.zeros((3, 3), np.bool_), (0, 0))
    plan.action_costs(2, 2)
    plan.path((2, 2))
    winding = np.zeros((5, 5), np.bool_)
    winding[1, :-1] = winding[3, 1:] = True
    Plan(winding, (0, 0))
    if for_any_confusion:
        plan._model.solve_as_general_mdp(plan.tolerance)  # which one close to pure chance needs
