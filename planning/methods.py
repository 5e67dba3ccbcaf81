"""One route problem, solved by any of the toolkit's methods so that they can be compared."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazearm.planning.arm_planner import Plan
from gazearm.planning.checks import Cell, Flags, Floats
from gazearm.planning.directions import STEPS, WAIT
from gazearm.planning.grid import grid_mdp, solve_grid

STEP_REWARD, OBSTACLE_REWARD, GOAL_REWARD = -0.04, -1.0, 1.0  # the textbook's


@dataclass(frozen=True, eq=False)
class Field:
    """utilities and policy, both (rows, cols), and the iterations that a general solver took."""

    utilities: Floats
    policy: NDArray[Any]
    iterations: int | None = None

    def walk(self, start: Cell) -> NDArray[np.int64]:
        """(n, 2) the cells that the policy means, until it waits or would leave the grid or come round again."""
        (rows, cols), cells, (row, col) = self.policy.shape, {}, start
        while (row, col) not in cells and 0 <= row < rows and 0 <= col < cols:
            cells[row, col] = direction = self.policy[row, col]
            if direction != WAIT:
                row, col = row + STEPS[direction][0], col + STEPS[direction][1]
        return np.array(list(cells))


def arm_field(plan: Plan, solver: str = "grid") -> Field:
    """The arm's problem, solved by "grid" sweeps or by "value", "policy" or "modified" policy iteration."""
    swept = Field(0.0 - plan.cost_to_go, plan.policy)
    if solver == "grid":
        return swept
    field = _general(plan.to_mdp(), plan.policy.shape, solver, plan.tolerance)
    return replace(field, utilities=np.where(np.isinf(plan.cost_to_go), -np.inf, field.utilities))


def textbook_field(
    blocked: Flags, goal: Cell, confusion: Floats, gamma: float, tolerance: float, solver: str = "grid"
) -> Field:
    """The textbook's problem, in which an obstacle ends the run just as the goal does."""
    rewards, terminal = np.where(blocked, OBSTACLE_REWARD, STEP_REWARD), blocked.copy()
    rewards[goal], terminal[goal] = GOAL_REWARD, True
    if solver == "grid":
        solution = solve_grid(rewards, terminal, gamma, tolerance, confusion)
        return Field(solution.utilities, solution.policy)
    return _general(grid_mdp(rewards, terminal, gamma, confusion), blocked.shape, solver, tolerance)


def _general(mdp: Any, shape: tuple[int, ...], solver: str, tolerance: float) -> Field:
    from gazearm.planning import solvers  # SciPy is slow to load

    solve = {
        "value": solvers.value_iteration,
        "policy": solvers.policy_iteration,
        "modified": solvers.modified_policy_iteration,
    }[solver]
    solution = solve(mdp, tolerance)
    policy = np.where(mdp.terminal, WAIT, solution.policy)
    return Field(solution.utilities.reshape(shape), policy.reshape(shape), solution.iterations)
