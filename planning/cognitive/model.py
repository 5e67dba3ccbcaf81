"""A cognitive model: how an interface works, how a person believes it works, and what they want of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from gazearm.files import FileModel
from gazearm.planning.cognitive.labels import plain

Seconds = Annotated[float, Field(ge=0, le=3600)]


@dataclass(frozen=True)
class Effect:
    """What an action does: each state that it may lead to, with its chance, and any error that it shows."""

    to: Mapping[str, float]
    error: str | None = None

    @property
    def likeliest(self) -> str:
        return max(self.to, key=self.to.__getitem__)


Space = Mapping[str, Mapping[str, Effect]]  # state: {action: its effect}


class Instruction(FileModel):
    """In the device's `state`, the person is told to take `action`."""

    state: str
    action: str
    when: Literal["arriving", "unsure", "stuck"] = "unsure"


class Times(FileModel):
    action_s: Seconds = 1.0
    think_s: Seconds = 1.2  # before an action that has never been practised
    search_s: Seconds = 2.5  # reading the labels
    instruction_s: Seconds = 5.0
    error_s: Seconds = 3.0  # noticing that an action has failed
    actions: dict[str, Seconds] = Field(default_factory=dict)  # in place of action_s


class Learning(FileModel):
    practice_exponent: float = Field(default=0.4, ge=0, le=2)
    label_matching: bool = True
    least_likeness: float = Field(default=0.25, gt=0, le=1)
    new_states: bool = True


@dataclass(frozen=True)
class CognitiveModel:
    """`start` and `goal` are the device's states. `counterparts` gives the user's state for each one that has one."""

    name: str
    user: Space
    device: Space
    counterparts: Mapping[str, str]
    start: str
    goal: str
    instructions: tuple[Instruction, ...] = ()
    times: Times = field(default_factory=Times)
    learning: Learning = field(default_factory=Learning)
    device_name: str | None = None  # if the device space was supplied rather than written out

    def action_s(self, action: str) -> float:
        return self.times.actions.get(plain(action), self.times.action_s)


def reachable(space: Space, start: str) -> list[str]:
    """The states that some run of actions leads to, nearest first."""
    found = [start]
    for state in found:
        following = dict.fromkeys(to for effect in space[state].values() for to in effect.to)
        found += [to for to in following if to not in found]
    return found


def dead_ends(model: CognitiveModel) -> list[str]:
    """The device's states that can be entered, and from which the goal cannot be reached."""
    before: dict[str, dict[str, Effect]] = {state: {} for state in model.device}
    for state, actions in model.device.items():
        for to in {to for effect in actions.values() for to in effect.to}:
            before[to][state] = Effect({state: 1.0})
    alive = set(reachable(before, model.goal))
    return [state for state in reachable({**model.device, model.goal: {}}, model.start) if state not in alive]


def paired_states(model: CognitiveModel) -> list[tuple[str | None, str | None]]:
    """Every (device state, user state), with None where a state has no counterpart."""
    imagined = [(None, state) for state in model.user if state not in model.counterparts.values()]
    return [*((state, model.counterparts.get(state)) for state in model.device), *imagined]
