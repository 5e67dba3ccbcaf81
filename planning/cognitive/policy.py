"""Solve a user's or a device's space as an MDP: the best thing to do in each state."""

from collections.abc import Mapping, Sequence
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from scipy import sparse

from gazearm.planning.cognitive.model import CognitiveModel
from gazearm.planning.mdp import MDP
from gazearm.planning.solvers import policy_iteration

Tag = TypeVar("Tag")

# Costs are scaled so that the slowest action costs 1.
_LEAST_COST = 1e-3  # even an instant action is not worth taking for nothing
_GAP_COST = 1e3
_GIVING_UP_COST = 1e7
_TOLERANCE = 1.0  # policy iteration is exact; this only has to exceed its bound on rounding


class Option(NamedTuple, Generic[Tag]):
    """A gap is a move that the person wants and does not know how to make. Any known way is preferred to one."""

    tag: Tag
    to: Mapping[str, float]
    seconds: float
    is_gap: bool = False


def best_options(options: Mapping[str, Sequence[Option[Tag]]], goal: str) -> dict[str, Tag]:
    """The quickest option's tag, in each state that has a way to the goal."""
    index = {state: number for number, state in enumerate(options)}
    states, actions = len(index), 1 + max(map(len, options.values()))
    slowest_s = max((option.seconds for row in options.values() for option in row), default=0.0) or 1.0
    # Every spare action gives up, so that each state has a finite utility without discounting.
    rewards = np.full((states, actions), -_GIVING_UP_COST)
    transitions = []
    for action in range(actions):
        entries = []
        for state, row in options.items():
            to: Mapping[str, float] = {goal: 1.0}
            if action < len(row):
                _, to, seconds, is_gap = row[action]
                rewards[index[state], action] = -max(seconds / slowest_s, _LEAST_COST) - is_gap * _GAP_COST
            entries += [(chance, index[state], index[after]) for after, chance in to.items()]
        chances, rows, columns = zip(*entries, strict=True)
        transitions.append(sparse.csr_array((chances, (rows, columns)), shape=(states, states)))
    rewards[index[goal]] = 0
    mdp = MDP(transitions, rewards, gamma=1, terminal=np.arange(states) == index[goal])
    policy = policy_iteration(mdp, _TOLERANCE).policy
    chosen = ((state, row, policy[index[state]]) for state, row in options.items() if state != goal)
    return {state: row[action].tag for state, row, action in chosen if action < len(row)}


def device_policy(model: CognitiveModel, goal: str | None = None) -> dict[str, str]:
    """What someone who knew the device would do in each of its states."""
    options = {
        state: [
            Option(action, effect.to, model.action_s(action) + (model.times.error_s if effect.error else 0))
            for action, effect in actions.items()
        ]
        for state, actions in model.device.items()
    }
    return best_options(options, goal or model.goal)
