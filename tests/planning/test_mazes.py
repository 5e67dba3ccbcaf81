import runpy
from pathlib import Path

import numpy as np
import pytest

from gazearm.planning import Plan, neighbour_slip, policy_iteration

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"
with pytest.MonkeyPatch.context() as patch:
    patch.syspath_prepend(BENCHMARKS)
    bench = runpy.run_path(str(BENCHMARKS / "mazes.py"))
MAPS, SLIPS = bench["MAPS"], bench["SLIPS"]
WINDING = [name for name in MAPS if name.startswith(("Spiral", "Serpentine", "Maze,"))]


@pytest.mark.parametrize("slip", SLIPS)
@pytest.mark.parametrize("name", WINDING)
def test_work_grows_with_the_cells(name, slip):
    small, large = (Plan(MAPS[name](side), (0, 0), SLIPS[slip]) for side in (64, 256))
    assert np.isfinite(large.cost_to_go).mean() > 0.45
    assert large.updates < 22 * small.updates


@pytest.mark.parametrize("stray", [0, 0.15, 0.7, 0.99])
@pytest.mark.parametrize("name", ["Spiral, 1 wide", "Spiral, 3 wide", "Maze, 7 wide", "Maze with loops"])
def test_costs_in_a_maze_agree_with_the_general_solver(name, stray):
    blocked = MAPS[name](32)
    extra = 30 * np.random.default_rng(0).random(blocked.shape) ** 8
    plan = Plan(blocked, (0, 0), (1 - stray) * neighbour_slip() + stray / 8, extra)
    reachable = np.isfinite(plan.cost_to_go)
    truth = -policy_iteration(plan.to_mdp(), 1e-3 if stray > 0.9 else 1e-5).utilities.reshape(blocked.shape)
    np.testing.assert_allclose(plan.cost_to_go[reachable], truth[reachable], atol=1.1e-4, rtol=1e-8)


def test_a_repair_in_a_maze_takes_little_work_far_from_the_goal_and_bounded_work_near_it():
    blocked = MAPS["Spiral, 3 wide"](256)
    plan = Plan(blocked, (0, 0), SLIPS["any way"])
    for cell, most in (((128, 128), 0.05 * plan.updates), ((1, 9), 5 * plan.updates)):
        blocked[cell], before = True, plan.updates
        plan.repair(blocked)
        assert 0 < plan.updates - before < most
        np.testing.assert_allclose(plan.cost_to_go, Plan(blocked, (0, 0), SLIPS["any way"]).cost_to_go, 0, 2e-4)
