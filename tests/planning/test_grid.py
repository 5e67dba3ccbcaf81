import itertools
import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from gazearm.errors import InputError
from gazearm.planning import (
    MDP,
    STEPS,
    NotConverged,
    grid_mdp,
    modified_policy_iteration,
    neighbour_slip,
    policy_iteration,
    right_angle_slip,
    solve_grid,
    value_iteration,
)


def russell_norvig(step):
    rewards, walls = np.full((3, 4), step), np.zeros((3, 4), bool)
    rewards[0, 3], rewards[1, 3], walls[1, 1] = 1, -1, True
    terminal = np.zeros((3, 4), bool)
    terminal[:2, 3] = True
    return {
        "rewards": rewards,
        "terminal": terminal,
        "gamma": 1,
        "confusion": right_angle_slip(),
        "walls": walls,
        "directions": (0, 2, 4, 6),
    }


PUBLISHED = np.array([[0.812, 0.868, 0.918, 1], [0.762, np.nan, 0.660, -1], [0.705, 0.655, 0.611, 0.388]])


def test_russell_and_norvig():
    solution = solve_grid(**russell_norvig(-0.04), tolerance=1e-6)
    np.testing.assert_allclose(solution.utilities, PUBLISHED, atol=5e-4)
    assert solution.policy.tolist() == [[2, 2, 2, -1], [0, -1, 0, -1], [0, 6, 6, 6]]


@pytest.mark.parametrize("solve", [value_iteration, policy_iteration, modified_policy_iteration])
def test_russell_and_norvig_as_a_general_mdp(solve):
    utilities = solve(grid_mdp(**russell_norvig(-0.04))).utilities.reshape(3, 4)
    np.testing.assert_allclose(utilities, np.nan_to_num(PUBLISHED), atol=5e-4)


def policy_at(step):
    return solve_grid(**russell_norvig(step), tolerance=1e-9).policy.tolist()


def test_the_policy_changes_at_eight_step_rewards_and_not_at_the_quoted_ones():
    changes = [-1.6497, -1.5643, -0.7311, -0.4526, -0.0850, -0.0448, -0.0274, -0.0221]
    for step in changes:
        assert policy_at(step - 1e-4) != policy_at(step + 1e-4)
    for low, high in itertools.pairwise([-3, *changes, -0.001]):
        assert policy_at(low + 1e-4) == policy_at(high - 1e-4)
    for step in (-1.6284, -0.4278):
        assert policy_at(step - 1e-3) == policy_at(step + 1e-3)


def written_out(shape, confusion):
    """The grid's transitions, built cell by cell."""
    transitions = np.zeros((8, *shape, *shape))
    for (row, col), (d, (down, right)) in itertools.product(np.ndindex(shape), enumerate(STEPS)):
        inside = 0 <= row + down < shape[0] and 0 <= col + right < shape[1]
        transitions[:, row, col, row + down * inside, col + right * inside] += confusion[:, d]
    return transitions.reshape(8, shape[0] * shape[1], -1)


@given(st.integers(0, 10**6), st.integers(1, 7), st.integers(1, 19), st.sampled_from([0, 0.9, 0.99, 1]), st.booleans())
def test_the_grid_solver_agrees_with_the_general_one(seed, rows, cols, gamma, full_confusion):
    rng = np.random.default_rng(seed)
    confusion = rng.dirichlet(np.full(8, 0.5), 8) if full_confusion else neighbour_slip(rng.uniform(0.4, 1))
    rewards, terminal = rng.normal(size=(rows, cols)), rng.random((rows, cols)) < rng.choice([0, 0.15])
    if gamma == 1:
        terminal[0, 0] = True
        rewards = np.where(terminal, rewards, -np.abs(rewards) * rng.choice([0, 1]))
    transitions = written_out((rows, cols), confusion)
    truth = policy_iteration(MDP(transitions, rewards.ravel(), gamma, terminal.ravel()), 1e-8).utilities
    solution = solve_grid(rewards, terminal, gamma, 1e-4, confusion)
    assert np.abs(solution.utilities.ravel() - truth).max() <= 1e-4
    worth, live = gamma * transitions @ truth, np.flatnonzero(~terminal)
    assert np.all(worth[solution.policy.ravel()[live], live] >= worth.max(axis=0)[live] - 2e-4)


@pytest.mark.parametrize("goal", [(1, 0), (1, 1099)])
def test_rows_longer_than_a_word_of_chunks(goal):
    rewards, terminal = np.full((3, 1100), -0.04), np.zeros((3, 1100), bool)
    rewards[goal], terminal[goal] = 1, True
    truth = value_iteration(grid_mdp(rewards, terminal, 0.999)).utilities
    assert np.abs(solve_grid(rewards, terminal, 0.999).utilities.ravel() - truth).max() <= 1e-4


def test_a_million_cells_fit_in_200_mb():
    terminal = np.random.default_rng(0).random((1024, 1024)) < 0.15
    rewards = np.where(terminal, -1, -0.04)
    tracemalloc.start()
    solve_grid(rewards, terminal)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 200e6


@pytest.mark.parametrize(("step", "has_end"), [(0.1, True), (-0.1, False)])
def test_unbounded_utilities_are_an_error(step, has_end):
    terminal = np.zeros((4, 4), bool)
    terminal[0, 0] = has_end
    with pytest.raises(NotConverged):
        solve_grid(np.full((4, 4), step), terminal, gamma=1)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": [[0, 0], [np.nan, 0]]}, r"rewards\[1, 0\] is nan"),
        ({"rewards": [0, 0]}, r"rewards has shape \(2,\)"),
        ({"terminal": np.zeros((2, 3), bool)}, r"terminal has shape \(2, 3\)"),
        ({"confusion": np.diag([1, 1, 1, 0.5, 1, 1, 1, 1])}, r"confusion\[3\] sums to 0.5"),
        ({"confusion": 2 * np.eye(8) - np.eye(8)[::-1]}, r"confusion\[0, 7\] is -1"),
        ({"tolerance": 0}, "tolerance is 0"),
        ({"directions": 4}, "directions is 4"),
        ({"directions": [8]}, r"directions is \[8\]"),
    ],
)
def test_bad_input_is_refused_by_place(change, message):
    with pytest.raises(InputError, match=message):
        solve_grid(**{"rewards": np.zeros((2, 2))} | change)
