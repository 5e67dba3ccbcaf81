"""A person who plans in their own space, acts on the device, and learns wherever the two disagree.

They never see the device's transitions: only its present state, the labels on offer, and what an action then does.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from gazearm.errors import GazearmError, InputError
from gazearm.files import suggest
from gazearm.planning.cognitive import labels
from gazearm.planning.cognitive.beliefs import Beliefs, Gap, Operation
from gazearm.planning.cognitive.labels import plain
from gazearm.planning.cognitive.model import CognitiveModel

# Given the device's state, the state that the person wants next and the actions on offer: one of those, or None.
Adviser = Callable[[str, str, Sequence[str]], str | None]
Source = Literal["plan", "label", "instruction"]


class Stuck(GazearmError):
    """The modelled person has no way forward."""


@dataclass(frozen=True)
class Choice:
    """The next action. `user_action` is the person's name for it, and `wanted` the user state that it should give."""

    device_state: str
    user_state: str
    device_action: str
    user_action: str
    wanted: str
    source: Source
    think_s: float
    hint: str | None = None  # the words that the label was like


@dataclass(frozen=True)
class Lesson:
    kind: Literal["state", "operation", "correction"]
    name: str
    text: str


class Learner:
    """Call `choose`, carry the action out, then call `observe`. A choice that is never observed teaches nothing."""

    def __init__(self, model: CognitiveModel) -> None:
        self.model = model
        self.beliefs = Beliefs(model)
        self.lessons: list[Lesson] = []
        self._untold = list(model.instructions)
        self._wanted: str | None = None
        self._retrying = False
        self._is_chancy = any(len(effect.to) > 1 for row in model.device.values() for effect in row.values())

    def choose(self, device_state: str, goal: str | None = None, adviser: Adviser | None = None) -> Choice:
        """`goal` is a device state, and the model's own unless given. Raises `Stuck` if nothing is left to try."""
        aim = self.beliefs.counterparts[goal or self.model.goal]
        state = self._recognise(device_state, self._wanted or aim)
        self.beliefs.miss(state, set(map(plain, self.model.device[device_state])))
        choice = self._decide(device_state, state, aim, adviser)
        self._wanted = choice.wanted
        return choice

    def observe(self, choice: Choice, device_state: str, error: str | None = None) -> None:
        """Learn from where the action led."""
        beliefs, state, action = self.beliefs, choice.user_state, choice.device_action
        is_new_state, first_lesson = device_state not in beliefs.counterparts, len(self.lessons)
        arrived = self._recognise(device_state, choice.wanted, choice)
        operation = beliefs.operations[state].get(plain(action))
        lesson = None
        if operation is None:
            # Their own name sticks only to an action that seems to be the one they meant.
            name = choice.user_action if arrived == choice.wanted or (is_new_state and not error) else action
            operation = beliefs.operations[state][plain(action)] = Operation(name, {})
            means = f"'{name}' is '{action}', which" if plain(name) != plain(action) else f"'{action}'"
            if error or arrived == state:
                lesson = Lesson("correction", action, f"'{action}' does not lead to '{choice.wanted}'")
            else:
                lesson = Lesson("operation", action, f"{means} leads to '{arrived}'")
        expected = operation.to
        beliefs.record(state, operation, arrived)
        if not lesson and operation.to.keys() != expected.keys():
            is_news = arrived not in expected and (arrived != state or choice.wanted in operation.to)
            result = f"can lead to '{arrived}'" if is_news else f"does not lead to '{choice.wanted}'"
            lesson = Lesson("correction", action, f"'{operation.name}' {result}")
        if lesson:
            self.lessons.insert(first_lesson, lesson)
            if choice.wanted not in operation.to:
                operation.hoped = None if error else choice.wanted
                beliefs.add_gap(state, Gap(choice.wanted))
            if arrived == choice.wanted:
                self._retrying = False
        if choice.source == "instruction":
            beliefs.supersede(state, arrived)
            given = [told for told in self._untold if (told.state, told.action) == (choice.device_state, action)]
            self._untold = [told for told in self._untold if told not in given]

    def _decide(self, device_state: str, state: str, aim: str, adviser: Adviser | None) -> Choice:
        model, beliefs = self.model, self.beliefs
        offered = {plain(action): action for action in model.device[device_state]}
        known = beliefs.operations[state]

        def take(action: str, gap: Gap, source: Source, hint: str | None = None) -> Choice:
            operation = known.get(plain(action))
            uses = operation.seen.total() if operation else 0
            think_s = model.times.think_s * (1 + uses) ** -model.learning.practice_exponent
            think_s += {"plan": 0, "label": model.times.search_s, "instruction": model.times.instruction_s}[source]
            name = operation.name if operation else gap.name or action
            return Choice(device_state, state, action, name, gap.wanted, source, think_s, hint)

        def instructed(gap: Gap, *moments: str) -> Choice | None:
            due = (told for told in self._untold if told.state == device_state and told.when in moments)
            return next((take(told.action, gap, "instruction") for told in due), None)

        def guessed(gap: Gap) -> Choice | None:
            untried = [action for key, action in offered.items() if key not in known]
            for hints in ([gap.wanted, *filter(None, [gap.name])], gap.conventions):
                match = labels.nearest(untried, hints, model.learning.least_likeness) if hints else None
                if match and model.learning.label_matching:
                    return take(match[0], gap, "label", match[1])
            return None

        first_gap = None
        while isinstance(best := beliefs.best(state, aim, self._retrying), Gap):
            first_gap = first_gap or best
            if choice := instructed(best, "arriving", "unsure") or guessed(best) or instructed(best, "stuck"):
                return choice
            beliefs.give_up(state, best)
        if best is not None:
            hoped = known[best].hoped if self._retrying else None
            planned = Gap(hoped or known[best].purpose(state))
            return instructed(planned, "arriving") or take(offered[best], planned, "plan")

        gap = first_gap or Gap(aim)
        if choice := instructed(gap, "arriving", "unsure") or guessed(Gap(aim)) or instructed(gap, "stuck"):
            return choice
        if adviser and offered and (advice := adviser(device_state, gap.wanted, list(offered.values()))):
            if plain(advice) not in offered:
                raise InputError(f"'{device_state}' does not offer '{advice}'; {suggest(advice, [*offered.values()])}")
            return take(offered[plain(advice)], gap, "instruction")
        # Trying again is no use on a device that leaves nothing to chance, so the trace is spared it.
        if self._is_chancy and not self._retrying:
            self._retrying = True
            return self._decide(device_state, state, aim, None)
        raise Stuck(self._why_stuck(device_state, state, gap.wanted))

    def _recognise(self, device_state: str, wanted: str, cause: Choice | None = None) -> str:
        """The user's state for the device's. One that they did not foresee is learned, with a wish to get past it."""
        beliefs = self.beliefs
        if device_state not in beliefs.counterparts:
            if not self.model.learning.new_states:
                raise Stuck(
                    f"No way forward from '{device_state}': the person does not know that state and cannot learn it. "
                    "Add it to the user space, or set new_states = true."
                )
            state = beliefs.add_state(device_state)
            self.lessons.append(Lesson("state", state, f"there is a state '{state}'"))
            beliefs.add_gap(state, Gap(wanted, conventions=(*([cause.user_action] if cause else []), *labels.ONWARD)))
            if cause:
                beliefs.add_gap(state, Gap(cause.user_state, conventions=labels.BACK))
        return beliefs.counterparts[device_state]

    def _why_stuck(self, device_state: str, state: str, wanted: str) -> str:
        offered = ", ".join(f"'{action}'" for action in self.model.device[device_state]) or "nothing"
        others = [
            f"'{other}'" for other, gaps in self.beliefs.gaps.items() if other != state and False in gaps.values()
        ]
        return (
            f"No way forward from '{device_state}': the person wants '{wanted}', the device offers {offered}, "
            "and they know of no way there and have no label left to try."
            + (f" They also gave up in {', '.join(others)}." if others else "")
            + " Add an instruction, or a clearer label."
        )
