import math
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage

from gazearm.errors import InputError
from gazearm.planning import STEPS, WAIT, Plan, Unreachable, neighbour_slip, policy_iteration, shortest_path
from gazearm.planning.arm_planner import BUMP_COST

seeds = st.integers(0, 10**6)


def random_world(seed):
    rng = np.random.default_rng(seed)
    blocked = rng.random(rng.integers(1, 22, size=2)) < rng.uniform(0, 0.4)
    goal = tuple(rng.integers(blocked.shape))
    blocked[goal] = False
    stray = rng.choice([0, 0.1, 0.7])
    return rng, blocked, goal, (1 - stray) * neighbour_slip(rng.uniform(0.5, 1)) + stray * rng.dirichlet(np.ones(8), 8)


def assert_only_ever_heads_for_the_goal(plan, blocked):
    regions, _ = ndimage.label(~blocked)
    joined = (regions == regions[plan.goal]) & ~blocked
    assert np.array_equal(np.isfinite(plan.cost_to_go), joined)
    joined[plan.goal] = False
    assert np.array_equal(plan.policy != WAIT, joined)
    rows, cols = np.nonzero(joined)
    down, right = np.array(STEPS)[plan.policy[joined]].T
    walls = np.pad(blocked, 1, constant_values=True)
    for d_row, d_col in ((down, right), (down, 0), (0, right)):
        assert not walls[rows + 1 + d_row, cols + 1 + d_col].any()


@given(seeds)
def test_costs_agree_with_the_general_solver(seed):
    rng, blocked, goal, confusion = random_world(seed)
    plan = Plan(blocked, goal, confusion, 3 * rng.random(blocked.shape))
    reachable = np.isfinite(plan.cost_to_go)
    truth = -policy_iteration(plan.to_mdp()).utilities.reshape(blocked.shape)
    assert plan.cost_to_go[reachable] == pytest.approx(truth[reachable], abs=1e-4)
    assert_only_ever_heads_for_the_goal(plan, blocked)
    for cell in map(tuple, rng.permutation(np.argwhere(plan.policy != WAIT))[:5]):
        costs, path = plan.action_costs(*cell), plan.path(cell)
        assert costs[plan.policy[cell]] == pytest.approx(costs.min()) == pytest.approx(plan.cost_to_go[cell], abs=1e-4)
        assert (tuple(path[0]), tuple(path[-1])) == (cell, goal)
        assert np.abs(np.diff(path, axis=0)).max() == 1 and not blocked[tuple(path.T)].any()


@given(seeds)
def test_repair_agrees_with_a_fresh_solve(seed):
    rng, blocked, goal, confusion = random_world(seed)
    plan = Plan(blocked, goal, confusion)
    for _ in range(8):
        blocked = blocked ^ (rng.random(blocked.shape) < rng.choice([0, 0.01, 0.1]))
        blocked[goal] = rng.random() < 0.15
        extra = 20 * (rng.random(blocked.shape) < 0.05) if rng.random() < 0.5 else None
        plan.repair(blocked, extra)
        np.testing.assert_allclose(plan.cost_to_go, Plan(blocked, goal, confusion, extra).cost_to_go, rtol=0, atol=2e-4)
        assert_only_ever_heads_for_the_goal(plan, blocked)
        for cell in np.argwhere(plan.policy != WAIT)[::7]:
            costs = plan.action_costs(*cell)
            assert costs[plan.policy[tuple(cell)]] == pytest.approx(costs.min())


@given(seeds)
def test_without_slip_the_cost_is_the_shortest_length(seed):
    _, blocked, goal, _ = random_world(seed)
    plan = Plan(blocked, goal, np.eye(8))
    for cell in np.argwhere(np.isfinite(plan.cost_to_go))[::9]:
        assert plan.cost_to_go[tuple(cell)] == pytest.approx(shortest_path(~blocked, cell, goal).length, abs=1e-4)


def test_a_corridor_costs_its_length_its_bumps_and_its_extras():
    plain = Plan(np.zeros((1, 3), bool), (0, 0))
    dear = Plan(np.zeros((1, 3), bool), (0, 0), extra_cost=[[9, 4, 0]])
    assert plain.cost_to_go[0, 2] == pytest.approx(2 * (2 + 0.8 + 0.2 * BUMP_COST) / 0.8, abs=1e-4)
    assert dear.cost_to_go[0, 2] - plain.cost_to_go[0, 2] == pytest.approx(4 / 0.8, abs=2e-4)
    assert np.isfinite(plain.action_costs(0, 2)).tolist() == [d == 6 for d in range(8)]


def serpentine(side):
    blocked = np.zeros((side, side), bool)
    blocked[:-4, 32::64] = blocked[4:, 64::64] = True
    return blocked


@pytest.mark.parametrize("blocked", [np.random.default_rng(1).random((512, 512)) < 0.15, serpentine(512)])
def test_no_way_round_is_so_long_that_an_obstacle_is_preferred(blocked):
    blocked[:3, :3] = blocked[-3:, -3:] = False
    plan = Plan(blocked, (1, 1))
    assert_only_ever_heads_for_the_goal(plan, blocked)
    assert tuple(plan.path((510, 510))[-1]) == (1, 1)


def test_it_waits_while_the_way_is_shut():
    blocked = np.zeros((9, 9), bool)
    blocked[:, 4] = True
    plan = Plan(blocked, (4, 8))
    assert (plan.policy[:, :4] == WAIT).all() and np.isinf(plan.action_costs(4, 0)).all()
    with pytest.raises(Unreachable):
        plan.path((4, 0))
    blocked[0, 4] = False
    plan.repair(blocked)
    assert [0, 4] in plan.path((4, 0)).tolist()


def test_noisier_confusion_gives_wider_clearance():
    rows, cols = np.mgrid[:70, :90]
    blocked = np.hypot(rows - 35, cols - 45) < 6
    gaps = ndimage.distance_transform_edt(~blocked)
    confusions = [*map(neighbour_slip, (1, 0.95, 0.8, 0.5)), 0.6 * neighbour_slip(0.5) + 0.4 / 8]
    clearances = [gaps[tuple(Plan(blocked, (35, 80), each).path((35, 10)).T)].min() for each in confusions]
    assert np.all(np.diff(clearances) > 0.5), clearances
    assert 3 <= clearances[2] <= 4.5  # centre to centre: two or three free cells


def test_gaze_that_carries_no_information_still_has_a_plan():
    blocked = np.zeros((24, 24), bool)
    plan = Plan(blocked, (0, 0), np.full((8, 8), 1 / 8))
    assert math.isfinite(plan.cost_to_go[23, 23]) and tuple(plan.path((23, 23))[-1]) == (0, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda plan: plan.repair(np.zeros((4, 5), bool)), r"blocked has shape \(4, 5\)"),
        (lambda plan: plan.repair(np.eye(4), -np.eye(4)), r"extra_cost\[0, 0\] is -1"),
        (lambda plan: plan.repair(np.eye(4), np.full((4, 4), np.nan)), r"extra_cost\[0, 0\] is nan"),
        (lambda plan: plan.action_costs(-1, 0), "off the grid"),
        (lambda plan: plan.path((0.5, 1)), "whole numbers"),
        (lambda _: Plan(np.eye(4), (0, 1), neighbour_slip(0)), r"confusion\[0, 0\] is 0"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    plan = Plan(np.zeros((4, 4), bool), (1, 1))
    before = plan.cost_to_go.copy()
    with pytest.raises(InputError, match=message):
        call(plan)
    assert np.array_equal(plan.cost_to_go, before)


def test_nothing_compiles_after_warming_up():
    script = """
import numpy as np
from numba.core import event
from gazearm.planning import arm_planner
arm_planner.warm_up()
with event.install_recorder("numba:compiler_lock") as compiling:
    blocked = np.asfortranarray(np.eye(20, 30, dtype=int))
    plan = arm_planner.Plan(blocked, np.array([0, 9]), (0.6 * np.eye(8) + 0.05).T, np.ones((20, 30), np.float32))
    plan.repair(blocked[::-1]), plan.path(np.array([5, 5], np.int32)), plan.action_costs(np.int16(3), 4)
    arm_planner.Plan(np.zeros((24, 24)), (0, 0), np.full((8, 8), 1 / 8))
print(len(compiling.buffer))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "0\n"
