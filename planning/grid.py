"""The textbook grid world, with eight directions and any slip model."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazearm.errors import InputError
from gazearm.planning import checks
from gazearm.planning.checks import Floats
from gazearm.planning.directions import checked_confusion
from gazearm.planning.grid_model import GridModel
from gazearm.planning.sweeps import Dynamics

if TYPE_CHECKING:
    from gazearm.planning.mdp import MDP


@dataclass(frozen=True, eq=False)
class GridSolution:
    """Both (rows, cols). The policy is 0 for up a row, then clockwise, and WAIT at terminal cells and walls."""

    utilities: Floats
    policy: NDArray[np.int8]


def solve_grid(
    rewards: ArrayLike,
    terminal: ArrayLike | None = None,
    gamma: float = 0.99,
    tolerance: float = 1e-4,
    confusion: ArrayLike | None = None,
    *,
    walls: ArrayLike | None = None,
    directions: Iterable[int] = range(8),
) -> GridSolution:
    """Solve U(s) = R(s) + γ max over meant of Σ confusion[meant, d] U(s + d), with U = R at terminal cells.

    Args:
        rewards: (rows, cols).
        terminal: (rows, cols) boolean.
        gamma: the discount, from 0 to 1, both included.
        tolerance: the most that any utility may be wrong by.
        confusion: (8, 8), [meant, happens]; 0.8 ahead and 0.1 to each 45° neighbour unless given.
        walls: (rows, cols) boolean. A move into a wall or off the grid stays put. A wall's utility is NaN.
        directions: those that may be meant; (0, 2, 4, 6) leaves out the diagonals.
    """
    tolerance = checks.positive("tolerance", tolerance)
    model, cheapest_end = _model(rewards, terminal, gamma, confusion, walls, directions)
    model.solve(tolerance, cheapest_end)
    utilities = 0.0 - model.inner(model.costs)
    if walls is not None:
        utilities[np.isinf(utilities)] = np.nan
    return GridSolution(utilities, model.inner(model.policy).copy())


def grid_mdp(
    rewards: ArrayLike,
    terminal: ArrayLike | None = None,
    gamma: float = 0.99,
    confusion: ArrayLike | None = None,
    *,
    walls: ArrayLike | None = None,
    directions: Iterable[int] = range(8),
) -> "MDP":
    """The problem that `solve_grid` solves, as a general MDP: states row by row, actions in order of direction."""
    return _model(rewards, terminal, gamma, confusion, walls, directions)[0].to_mdp()


def _model(
    rewards: ArrayLike,
    terminal: ArrayLike | None,
    gamma: float,
    confusion: ArrayLike | None,
    walls: ArrayLike | None,
    directions: Iterable[int],
) -> tuple[GridModel, float]:
    """The grid with a first guess at its costs, and the cost of its best terminal cell."""
    rewards = checks.finite("rewards", rewards)
    checks.require_grid("rewards", rewards)
    ends, solid = (_cells(name, given, rewards.shape) for name, given in (("terminal", terminal), ("walls", walls)))
    if not isinstance(directions, Iterable):
        raise InputError(f"directions is {directions!r}; list them, such as (0, 2, 4, 6) for the four straight ones.")
    offered = set(directions)
    if not offered or not offered <= set(range(8)):
        raise InputError(f"directions is {sorted(offered)}; give one or more of 0 (up a row) to 7, clockwise.")
    rules = Dynamics(checked_confusion(confusion).ravel(), np.zeros(8), 0.0, checks.discount(gamma))
    model = GridModel(rewards.shape, rules, careful=False, actions=sum(1 << int(d) for d in offered))
    free, live, steps = model.bordered(False, np.bool_), model.bordered(False, np.bool_), model.bordered(0, np.float64)
    model.inner(free)[:], model.inner(live)[:] = ~solid, ~(solid | ends)
    np.negative(rewards, out=model.inner(steps))
    model.describe(free, live, steps)
    dearest_step = model.step_range()[1]
    cheapest_end, dearest_end = model.extremes(steps, free & ~live)
    # Guessing high lets a sweep prefer the neighbours that it has already improved.
    moves = 1 / (1 - gamma) if gamma < 1 else 2 * sum(rewards.shape)
    guess = moves * dearest_step + (max(dearest_end, 0) if gamma == 1 else 0)
    model.costs = np.where(live, guess if math.isfinite(guess) else 0.0, steps)
    if walls is not None:
        model.inner(model.costs)[solid] = np.inf
    return model, cheapest_end


def _cells(name: str, given: ArrayLike | None, shape: tuple[int, ...]) -> checks.Flags:
    cells = np.zeros(shape, np.bool_) if given is None else checks.flags(name, given)
    checks.require_shape(name, cells, shape, "like rewards")
    return cells
