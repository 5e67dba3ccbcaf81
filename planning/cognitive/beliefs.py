"""The user space as it stands: what a person believes that each action does, and what they have yet to find out."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

from gazearm.planning.cognitive.labels import plain
from gazearm.planning.cognitive.model import CognitiveModel, Effect
from gazearm.planning.cognitive.policy import Option, best_options

_MOST_RETRIES = 10
_TOO_UNLIKELY = 1e-3


@dataclass(eq=False)
class Operation:
    """An action of the device, under the person's own name for it."""

    name: str
    believed: Mapping[str, float]
    seen: Counter[str] = field(default_factory=Counter)
    hoped: str | None = None  # where it was to lead, if it has failed to and shown no error

    @property
    def to(self) -> Mapping[str, float]:
        """Experience replaces a belief once something happens that it rules out, or fails to happen for too long."""
        missing = sum(chance for state, chance in self.believed.items() if state not in self.seen)
        if self.seen.keys() <= self.believed.keys() and max(1 - missing, 0) ** self.seen.total() > _TOO_UNLIKELY:
            return self.believed
        return {state: count / self.seen.total() for state, count in self.seen.items()}

    def purpose(self, state: str) -> str:
        """Where they most expect it to take them from `state`, if anywhere."""
        return Effect({to: chance for to, chance in self.to.items() if to != state} or self.to).likeliest


@dataclass(frozen=True)
class Gap:
    """A state that the person wants next, with no action known to lead there."""

    wanted: str
    name: str | None = None  # what they would call the action
    conventions: tuple[str, ...] = ()


class Beliefs:
    def __init__(self, model: CognitiveModel) -> None:
        self._model = model
        self.counterparts = dict(model.counterparts)
        self.operations = {
            state: {plain(name): Operation(name, effect.to) for name, effect in actions.items()}
            for state, actions in model.user.items()
        }
        self.gaps: dict[str, dict[Gap, bool]] = {state: {} for state in model.user}  # True until given up
        self._policies: dict[tuple[str, bool], dict[str, str | Gap]] = {}

    def best(self, state: str, goal: str, retrying: bool) -> str | Gap | None:
        """An operation's key, a gap, or None if they know of no way. `retrying` trusts a failed action again."""
        if (goal, retrying) not in self._policies:
            # What they know may stop short of the goal. They go that far, and hope to find the rest.
            for last in (each for each, actions in self._model.user.items() if not actions):
                self.add_gap(last, Gap(goal))
            options = {each: self._options(each, retrying) for each in self.operations}
            self._policies[goal, retrying] = best_options(options, goal)
        return self._policies[goal, retrying].get(state)

    def _options(self, state: str, retrying: bool) -> list[Option[str | Gap]]:
        options: list[Option[str | Gap]] = []
        for key, operation in self.operations[state].items():
            options.append(Option(key, operation.to, self._model.action_s(key)))
            if retrying and operation.hoped and operation.seen.total() < _MOST_RETRIES:
                options.append(Option(key, {operation.hoped: 1.0}, self._model.action_s(key), is_gap=True))
        gaps = [gap for gap, is_open in self.gaps[state].items() if is_open]
        return options + [Option(gap, {gap.wanted: 1.0}, self._model.action_s(gap.name or ""), True) for gap in gaps]

    def add_state(self, device_state: str) -> str:
        name = device_state
        while name in self.operations:
            name += " (new)"
        self.counterparts[device_state], self.operations[name], self.gaps[name] = name, {}, {}
        self._policies.clear()
        return name

    def add_gap(self, state: str, gap: Gap) -> None:
        if gap.wanted != state and gap not in self.gaps[state]:
            self.gaps[state][gap] = True
            self._policies.clear()

    def give_up(self, state: str, gap: Gap) -> None:
        self.gaps[state][gap] = False
        self._policies.clear()

    def miss(self, state: str, offered: set[str]) -> None:
        """Each believed action that the device does not offer here leaves a gap."""
        for key in [key for key in self.operations[state] if key not in offered]:
            operation = self.operations[state].pop(key)
            self._policies.clear()
            self.add_gap(state, Gap(operation.purpose(state), operation.name))

    def supersede(self, state: str, arrived: str) -> None:
        """Having been shown a way to `arrived`, they drop their own untried ideas of one."""
        for key, operation in list(self.operations[state].items()):
            if not operation.seen and operation.purpose(state) == arrived:
                del self.operations[state][key]
                self._policies.clear()

    def record(self, state: str, operation: Operation, arrived: str) -> None:
        before = operation.to
        operation.seen[arrived] += 1
        filled = [gap for gap in self.gaps[state] if gap.wanted == arrived]
        for gap in filled:
            del self.gaps[state][gap]
        if filled or operation.to != before or (operation.hoped and operation.seen.total() == _MOST_RETRIES):
            self._policies.clear()
        if arrived == operation.hoped:
            operation.hoped = None
