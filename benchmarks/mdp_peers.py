"""stormpy, quantecon and mdpsolver behind one interface, for benchmarks/mdp.py.

Each peer is a pair of functions. `build(problem)` makes its model from SciPy matrices by its quickest route, and
`solve(model, method, precision)` returns the utilities.
"""

from itertools import pairwise
from typing import NamedTuple

import mdpsolver
import numpy as np
import stormpy
from quantecon.markov import DiscreteDP
from scipy import sparse


class Problem(NamedTuple):
    transitions: list
    rewards: np.ndarray  # (S, A)
    gamma: float
    terminal: np.ndarray


def state_action_rows(problem, discount=1.0):
    """One row for each state and action, with terminal states cut to one action into a final, absorbing state.

    With a `discount`, every move also ends there with the remaining probability. Returns rows, rewards and owners.
    """
    states, actions = problem.rewards.shape
    kept = np.ones((states + 1, actions), bool)
    ended = np.append(problem.terminal, True)
    kept[ended, 1:] = False
    owners, choices = np.nonzero(kept)
    to_end = sparse.csr_matrix(([1.0], [states], [0, 1]), shape=(1, states + 1))
    stacked = sparse.vstack(problem.transitions, format="csr")
    stacked.resize(states * actions, states + 1)
    rows = sparse.vstack([stacked, to_end], format="csr")[np.where(ended[owners], -1, choices * states + owners)]
    if discount < 1:
        rows = discount * rows + (1 - discount) * to_end[np.zeros(len(owners), int)]
    rewards = np.vstack([problem.rewards, np.zeros(actions)])
    rewards[ended, 0] = rewards[ended].max(axis=1)
    return rows, rewards[kept], owners, choices


def build_quantecon(problem):
    if problem.terminal.any():
        rows, rewards, owners, choices = state_action_rows(problem)
    else:  # an extra absorbing state would spoil its span test
        states, actions = problem.rewards.shape
        owners, choices = np.divmod(np.arange(states * actions), actions)
        rows = sparse.vstack(problem.transitions, format="csr")[choices * states + owners]
        rewards = problem.rewards.ravel()
    return DiscreteDP(rewards, rows, problem.gamma, owners, choices)


def solve_quantecon(model, method, precision):
    if method == "vi":
        return model.value_iteration(epsilon=precision, max_iter=100_000).v
    return model.modified_policy_iteration(epsilon=precision, max_iter=100_000, k=int(method.split()[1])).v


def build_mdpsolver(problem):
    dynamic = build_quantecon(problem)
    rows, groups = dynamic.Q, dynamic.a_indptr.tolist()

    def cut(flat, bounds):
        return [flat[begin:end] for begin, end in pairwise(bounds)]

    def nested(entries):
        return cut(cut(entries.tolist(), rows.indptr.tolist()), groups)

    model = mdpsolver.model()
    rewards = cut(dynamic.R.tolist(), groups)
    model.mdp(problem.gamma, rewards, tranMatProbs=nested(rows.data), tranMatColumns=nested(rows.indices))
    return model, len(rewards)


def solve_mdpsolver(built, method, precision):
    (model, states), (algorithm, update, sweeps) = built, method.split()
    # Left to itself, a second solve would start from the first one's answer.
    start = {"initPolicy": [0] * states, "initValueVector": [0.0] * states}
    model.solve(algorithm, precision, update, parIterLim=int(sweeps), makeFinalCheck=False, parallel=False, **start)
    return np.array(model.getValueVector())


def build_stormpy(problem):
    rows, rewards, owners, _ = state_action_rows(problem, problem.gamma)
    rows.sort_indices()
    states, entries = rows.shape[1], rows.tocoo()
    builder = stormpy.SparseMatrixBuilder(*rows.shape, rows.nnz, True, True, states)
    groups = np.searchsorted(owners, np.arange(states)).tolist()
    builder.add_next_values(entries.row.tolist(), entries.col.tolist(), entries.data.tolist(), groups)
    labels = stormpy.StateLabeling(states)
    for label, state in (("init", 0), ("end", states - 1)):
        labels.add_label(label)
        labels.add_label_to_state(label, state)
    reward_models = {"": stormpy.SparseRewardModel(optional_state_action_reward_vector=rewards.tolist())}
    model = stormpy.storage.SparseMdp(stormpy.SparseModelComponents(builder.build(), labels, reward_models))
    return model, stormpy.parse_properties('Rmax=? [F "end"]')[0]


def solve_stormpy(built, method, precision):
    environment = stormpy.Environment()
    solver = environment.solver_environment.minmax_solver_environment
    solver.method, solver.precision = getattr(stormpy.MinMaxMethod, method), stormpy.Rational(precision)
    return np.array(stormpy.model_checking(*built, environment=environment).get_values())


PEERS = {
    "quantecon": (build_quantecon, solve_quantecon, ("mpi 10", "mpi 5", "mpi 20", "vi")),
    "stormpy": (build_stormpy, solve_stormpy, ("value_iteration", "topological")),
    "mdpsolver": (build_mdpsolver, solve_mdpsolver, ("mpi standard 10", "mpi gs 10", "vi gs 1")),
}
