import itertools

import gymnasium
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from gazearm.errors import InputError
from gazearm.planning import MDP, NotConverged, modified_policy_iteration, policy_iteration, value_iteration

SOLVERS = (value_iteration, policy_iteration, modified_policy_iteration)
each_solver = pytest.mark.parametrize("solve", SOLVERS)
seeds = st.integers(0, 10**6)

FOREST = np.array([[[0.1, 0.9, 0], [0.1, 0, 0.9], [0.1, 0, 0.9]], [[1, 0, 0]] * 3])
FOREST_REWARDS = np.array([[0, 0], [0, 1], [4, 2]])


def random_transitions(rng, actions, states, successors):
    rows = np.repeat(np.arange(states), successors)
    return [
        sparse.csr_array(
            (rng.dirichlet(np.ones(successors), states).ravel(), (rows, rng.integers(states, size=len(rows)))),
            shape=(states, states),
        )
        for _ in range(actions)
    ]


def policy_worth(dense, rewards, gamma, terminal, policy):
    states = np.arange(len(policy))
    moving = gamma * dense[policy, states] * ~terminal[:, None]
    return np.linalg.solve(np.eye(len(states)) - moving, rewards[states, policy])


@each_solver
def test_forest(solve):
    solution = solve(MDP(FOREST, FOREST_REWARDS, gamma=0.9, initial=[1, 0, 0]))
    assert solution.utilities == pytest.approx([26.244, 29.484, 33.484], abs=1e-6)
    assert solution.policy.tolist() == [0, 0, 0]
    assert solution.initial_utility == pytest.approx(26.244, abs=1e-6)


def frozen_lake(name):
    lake = gymnasium.make(name)
    table = lake.unwrapped.P
    transitions, rewards = np.zeros((4, len(table), len(table))), np.zeros((len(table), 4))
    for state, action in itertools.product(table, range(4)):
        for chance, successor, reward, _ in table[state][action]:
            transitions[action, state, successor] += chance
            rewards[state, action] += chance * reward
    return transitions, rewards, lake.spec.max_episode_steps


@each_solver
@pytest.mark.parametrize(("name", "utility"), [("FrozenLake-v1", 0.542026), ("FrozenLake8x8-v1", 0.414640)])
def test_frozen_lake(solve, name, utility):
    transitions, rewards, _ = frozen_lake(name)
    assert solve(MDP(transitions, rewards, 0.99), 1e-8).utilities[0] == pytest.approx(utility, abs=1e-6)


@pytest.mark.parametrize(("name", "success"), [("FrozenLake-v1", 0.74), ("FrozenLake8x8-v1", 0.91)])
def test_frozen_lake_within_the_step_limit(name, success):
    transitions, rewards, limit = frozen_lake(name)
    tick = sparse.eye_array(limit + 1, k=1)
    timed = [sparse.kron(tick, matrix) for matrix in transitions]
    out_of_time = np.arange(timed[0].shape[0]) >= limit * len(rewards)
    mdp = MDP(timed, np.tile(rewards, (limit + 1, 1)) * ~out_of_time[:, None], 1, terminal=out_of_time)
    assert value_iteration(mdp).utilities[0] == pytest.approx(success, abs=0.005)


@each_solver
@pytest.mark.parametrize(("name", "success"), [("FrozenLake-v1", 14 / 17), ("FrozenLake8x8-v1", 1)])
def test_undiscounted_policy_does_not_idle_in_a_free_loop(solve, name, success):
    transitions, rewards, _ = frozen_lake(name)
    solution = solve(MDP(transitions, rewards, 1))
    assert solution.utilities[0] == pytest.approx(success, abs=1e-6)
    earned = policy_worth(transitions, rewards, 1 - 1e-11, np.zeros(len(rewards), bool), solution.policy)
    assert earned == pytest.approx(solution.utilities, abs=1e-5)


@given(seeds, st.sampled_from([0, 0.5, 0.95, 0.999, 1]), st.sampled_from([1e-1, 1e-4, 1e-7]))
def test_utilities_are_within_the_tolerance_of_the_best_of_all_policies(seed, gamma, tolerance):
    rng = np.random.default_rng(seed)
    dense = np.array([matrix.toarray() for matrix in random_transitions(rng, 2, 6, rng.integers(1, 4))])
    rewards, terminal = rng.normal(size=(6, 2)) * (rng.random((6, 2)) < 0.8), rng.random(6) < 0.15
    if gamma == 1:
        terminal[0], dense = True, 0.98 * dense + 0.02 * np.eye(6)[0]
    policies = map(np.array, itertools.product(range(2), repeat=6))
    truth = np.max([policy_worth(dense, rewards, gamma, terminal, policy) for policy in policies], axis=0)
    for solve in SOLVERS:
        solution = solve(MDP(dense, rewards, gamma, terminal), tolerance)
        assert np.abs(solution.utilities - truth).max() <= solution.error_bound + 1e-9
        assert solution.error_bound <= tolerance


@given(seeds, st.sampled_from([0.9, 0.99, 1]), st.sampled_from([0, 0.003, 0.1]), st.sampled_from([30, 800]))
def test_solvers_agree_on_sparse_problems(seed, gamma, terminal_share, states):
    rng = np.random.default_rng(seed)
    transitions, terminal = random_transitions(rng, 3, states, rng.integers(2, 5)), rng.random(states) < terminal_share
    rewards = rng.normal(size=(states, 3))
    if gamma == 1:
        terminal[:3], rewards = True, -np.abs(rewards)
        transitions[0] = 0.9 * transitions[0] + 0.1 * sparse.csr_array(np.eye(states)[np.zeros(states, int)])
    first, *others = (solve(MDP(transitions, rewards, gamma, terminal)).utilities for solve in SOLVERS)
    for other in others:
        assert np.abs(other - first).max() <= 2e-6


@each_solver
def test_a_large_sparse_problem_is_never_made_dense(solve):
    states = 200_000  # 320 GB if dense
    onward = sparse.eye_array(states, k=1, format="coo")
    mdp = MDP([onward, sparse.eye_array(states)], -np.ones(states), 0.5, terminal=np.arange(states) == states - 1)
    assert solve(mdp).utilities[[0, -2, -1]] == pytest.approx([-2, -1.5, -1], abs=1e-6)


@each_solver
@pytest.mark.parametrize(("prize", "utility"), [(-5, 0), (5, 5)])
def test_resting_for_nothing_is_an_option(solve, prize, utility):
    stay_or_leave = [np.eye(2), [[0, 1], [0, 1]]]
    solution = solve(MDP(stay_or_leave, [0, prize], 1, terminal=[False, True]))
    assert solution.utilities == pytest.approx([utility, prize])
    assert solution.policy[0] == (prize > 0)


@each_solver
@pytest.mark.parametrize(
    ("transitions", "reward", "message"),
    [([np.eye(2), [[0, 1], [0, 1]]], 1e-9, "for ever"), ([np.eye(2)], -1, "State 0 can never")],
)
def test_unbounded_utilities_are_an_error(solve, transitions, reward, message):
    with pytest.raises(NotConverged, match=message):
        solve(MDP(transitions, [reward, 0], 1, terminal=[False, True]))


@each_solver
def test_stopping_short_is_an_error(solve):
    rng = np.random.default_rng(0)
    mdp = MDP(random_transitions(rng, 3, 200, 2), rng.normal(size=200), 0.99)
    with pytest.raises(NotConverged, match="in 1 iterations"):
        solve(mdp, max_iterations=1)
    with pytest.raises(NotConverged, match="Rounding"):
        solve(mdp, tolerance=1e-18)


def spoiled(value):
    transitions = FOREST.copy()
    transitions[0, 1, 2] = value
    return transitions


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"transitions": spoiled(0.8)}, r"action 0, state 1\) sums to 0.9"),
        ({"transitions": spoiled(-0.1)}, r"transitions\[0\]\[1, 2\].* is -0.1"),
        ({"transitions": [sparse.csc_array(matrix) for matrix in spoiled(np.nan)]}, r"\[0\]\[1, 2\].* is nan"),
        ({"transitions": FOREST[:, :2]}, r"transitions\[0\] has shape \(2, 3\)"),
        ({"transitions": [FOREST[0], np.eye(4)]}, r"transitions\[1\] has shape \(4, 4\)"),
        ({"transitions": sparse.eye_array(3)}, "a matrix for each action"),
        ({"rewards": FOREST_REWARDS.T}, r"rewards has shape \(2, 3\)"),
        ({"rewards": [0, np.nan, 0]}, r"rewards\[1\] is nan"),
        ({"terminal": [2]}, r"terminal\[0\] is 2"),
        ({"initial": [0.5, 0, 0]}, "initial sums to 0.5"),
        ({"gamma": 1.01}, "gamma is 1.01"),
    ],
)
def test_bad_input_is_refused_by_place(change, message):
    with pytest.raises(InputError, match=message):
        MDP(**{"transitions": FOREST, "rewards": FOREST_REWARDS, "gamma": 0.9} | change)
