"""Read a cognitive model from TOML, and refuse one that does not hold together."""

import math
import unicodedata
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, StringConstraints

from gazearm import examples
from gazearm.errors import InputError
from gazearm.files import FileModel, read_toml, suggest, validated
from gazearm.planning.cognitive.labels import plain
from gazearm.planning.cognitive.model import CognitiveModel, Effect, Instruction, Learning, Space, Times, reachable
from gazearm.planning.errors import Unreachable

MAX_STATES = 300
MAX_ACTIONS = 50  # in one state
_CHANCE_SLACK = 0.011  # three of 0.33 will do


def _tidy(name: str) -> str:
    name = " ".join(name.split())
    if not name or any(unicodedata.category(character) == "Cc" for character in name):
        raise ValueError("a name must be printable text, and not blank")
    return name


def _as_table(effect: Any) -> Any:
    if not isinstance(effect, str | dict):
        raise ValueError('give the state that this action leads to, or { error = "..." }')
    return {"to": effect} if isinstance(effect, str) else effect


Name = Annotated[str, StringConstraints(max_length=120), AfterValidator(_tidy)]
Chances = Annotated[
    dict[Name, Annotated[float, Field(ge=0.001, le=1)]],
    BeforeValidator(lambda to: {to: 1.0} if isinstance(to, str) else to),
]


class _WrittenEffect(FileModel):
    to: Chances | None = None
    error: Name | None = None


_Actions = Annotated[dict[Name, Annotated[_WrittenEffect, BeforeValidator(_as_table)]], Field(max_length=MAX_ACTIONS)]
_WrittenSpace = Annotated[dict[Name, _Actions], Field(min_length=1, max_length=MAX_STATES)]


class _WrittenDevice(FileModel):
    device: _WrittenSpace


class _ModelFile(FileModel):
    format: Literal[1] = 1
    name: Name | None = None
    start: Name | None = None
    goal: Name
    user: _WrittenSpace
    device: Any
    correspondence: dict[Name, Name] = Field(default_factory=dict)
    instructions: tuple[Instruction, ...] = ()
    times: Times = Field(default_factory=Times)
    learning: Learning = Field(default_factory=Learning)


class _Names:
    """The declared names of one kind, to be looked up however they are spelt."""

    def __init__(self, declared: Iterable[str], kind: str) -> None:
        self._kind = kind
        self._by_plain: dict[str, str] = {}
        for name in declared:
            if plain(name) in self._by_plain:
                raise InputError(f"the {kind} '{name}' is given twice; keep one.")
            self._by_plain[plain(name)] = name

    def get(self, name: str) -> str | None:
        return self._by_plain.get(plain(name))

    def find(self, name: str, where: str) -> str:
        if (found := self.get(name)) is None:
            cure = suggest(name, list(self._by_plain.values())) if self._by_plain else "there are none"
            raise InputError(f"{where} names an unknown {self._kind}, {name!r}; {cure}")
        return found


def load_cognitive_model(name_or_path: str | Path, devices: Mapping[str, Space] | None = None) -> CognitiveModel:
    """A file or a bundled example. In place of a device space, it may name one of `devices`."""
    path = examples.find(name_or_path, "models")
    written = read_toml(path, _ModelFile)
    try:
        model = _build(written, path.stem, devices or {})
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
    if model.goal not in (within_reach := reachable(model.device, model.start)):
        raise Unreachable(
            f"{path}: the goal '{model.goal}' is unreachable: from '{model.start}', the device's actions lead no "
            f"further than '{within_reach[-1]}'. Add the action that is missing."
        )
    return model


def _build(written: _ModelFile, stem: str, devices: Mapping[str, Space]) -> CognitiveModel:
    device_name = None
    if not isinstance(written.device, str):
        device = _space(validated(_WrittenDevice, {"device": written.device}, "").device, "device")
    elif devices:
        device_name = _Names(devices, "device").find(written.device, "device")
        device = devices[device_name]
    else:
        raise InputError(f"the device {written.device!r} is not written out. Use gazearm.sim.device_space.load_model.")
    user = _space(written.user, "user")
    user_states, device_states = _Names(user, "user state"), _Names(device, "device state")
    counterparts = _counterparts(written.correspondence, user, user_states, device_states)
    on_device = {believed: real for real, believed in counterparts.items()}

    def device_state(name: str, where: str) -> str:
        """Either space's name for it will do."""
        believed = user_states.get(name)
        if believed in on_device and not device_states.get(name):
            return on_device[believed]
        if believed and not device_states.get(name):
            raise InputError(f"{where} is '{believed}', which matches no device state. Add it to [correspondence].")
        return device_states.find(name, where)

    start, goal = device_state(written.start or next(iter(device)), "start"), device_state(written.goal, "goal")
    if goal not in counterparts:
        raise InputError(f"the goal '{goal}' matches no user state, so nobody can want it. Add it to [correspondence].")
    if goal == start:
        raise InputError(f"the goal '{goal}' is also the start, so there is nothing to do. Change one of them.")
    instructions = []
    for number, told in enumerate(written.instructions, 1):
        state = device_state(told.state, f"instruction #{number}")
        action = _Names(device[state], f"action of '{state}'").find(told.action, f"instruction #{number}")
        instructions.append(told.model_copy(update={"state": state, "action": action}))
    labels = {plain(name): name for space in (user, device) for actions in space.values() for name in actions}
    actions = _Names(labels.values(), "action")
    seconds = {plain(actions.find(name, "[times.actions]")): value for name, value in written.times.actions.items()}
    times = written.times.model_copy(update={"actions": seconds})
    name = written.name or stem
    return CognitiveModel(
        name, user, device, counterparts, start, goal, tuple(instructions), times, written.learning, device_name
    )


def _space(written: dict[str, dict[str, _WrittenEffect]], side: str) -> Space:
    states = _Names(written, f"{side} state")
    space: dict[str, dict[str, Effect]] = {state: {} for state in written}
    for state, actions in written.items():
        _Names(actions, f"action of '{state}'")
        for action, effect in actions.items():
            where, chances = f"'{action}' in the {side} state '{state}'", effect.to or {state: 1.0}
            _Names(chances, f"outcome of '{action}'")
            total = math.fsum(chances.values())
            if abs(total - 1) > _CHANCE_SLACK:
                raise InputError(f"the chances of {where} sum to {total:g}; they must sum to 1.")
            to = {states.find(name, where): chance / total for name, chance in chances.items()}
            space[state][action] = Effect(to, effect.error)
    return space


def _counterparts(written: dict[str, str], user: Space, user_states: _Names, device_states: _Names) -> dict[str, str]:
    _Names(written, "correspondence of")
    counterparts: dict[str, str] = {}
    for believed, real in written.items():
        believed, real = user_states.find(believed, "[correspondence]"), device_states.find(real, "[correspondence]")
        if real in counterparts:
            raise InputError(f"'{counterparts[real]}' and '{believed}' both correspond to '{real}'; keep one.")
        counterparts[real] = believed
    for believed in user:
        if believed not in counterparts.values() and (namesake := device_states.get(believed)):
            counterparts.setdefault(namesake, believed)
    return counterparts
