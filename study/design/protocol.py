"""A study's design, as its TOML file gives it. docs/study.md describes every key."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import Field, StringConstraints, field_validator, model_validator

from gazearm import examples
from gazearm.control.scene import Memory, Place
from gazearm.errors import InputError
from gazearm.files import FileModel, read_toml, suggest

Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=60)]
Answer = str | float

MAX_TEXT = 2000
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)")  # 1,234 could be either of two numbers


class Group(FileModel):
    name: Name
    size: int = Field(default=6, ge=1, le=500)  # how many are planned, and how many a rehearsal simulates
    person: str = "steady"  # who stands in for them in a rehearsal


class Target(FileModel):
    at: Place
    to: Place | None = None  # where to put it, in pick and place


class Condition(FileModel):
    """What is left out is the participant's own setting, or for `memory` the scene's."""

    name: Name
    task: Literal["reach", "pick-and-place"] = "reach"
    mode: Literal["steer", "step", "point"] = "steer"
    assistance: float = Field(default=1.0, ge=0, le=1)
    memory: Literal[Memory, "scene"] = "scene"
    directions: Literal[4, 8] | None = None
    speed_mm_s: float | None = Field(default=None, ge=10, le=100)
    practice: int = Field(default=0, ge=0, le=50)
    trials: int = Field(default=0, ge=0, le=200)
    targets: tuple[Target, ...] = Field(default=(), max_length=200)
    time_limit_s: float = Field(default=180, ge=1, le=1800)

    @field_validator("task", mode="before")
    @classmethod
    def _hyphenated(cls, task: object) -> object:
        return re.sub("[ _]", "-", task) if isinstance(task, str) else task

    @model_validator(mode="after")
    def _has_trials(self) -> Self:
        if not self.measured:
            raise ValueError("give the number of measured trials, such as trials = 2, or list its targets")
        if self.task == "reach" and any(target.to for target in self.targets):
            raise ValueError("a reach has no 'to'; remove it, or set task = \"pick-and-place\"")
        return self

    @property
    def measured(self) -> int:
        return self.trials or len(self.targets)


class Question(FileModel):
    """One of the protocol's own fields: a choice, a number between limits, or else free text."""

    name: Name
    label: str = Field(default="", max_length=300)
    ask: Literal["start", "condition", "end"] = "start"
    choices: tuple[Name, ...] = Field(default=(), max_length=40)
    range: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.choices and self.range:
            raise ValueError("give choices or a range, not both")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("a range is [least, most]")
        return self

    def checked(self, typed: str) -> Answer:
        if self.choices:
            return one_of(typed, self.choices, self.name)
        if not self.range:
            return checked_text(typed)
        low, high = self.range
        number = float(typed.replace(",", ".")) if _NUMBER.fullmatch(typed.strip()) else math.nan
        if not low <= number <= high:
            raise InputError(f"{self.name} must be a number from {low:g} to {high:g}, not {typed!r:.40}.")
        return number


class Protocol(FileModel):
    format: Literal[1] = 1
    title: str = Field(default="Untitled study", max_length=200)
    seed: int = Field(default=1, ge=0, lt=2**31)
    scene: str = "empty"
    decoys: int = Field(default=5, ge=1, le=11)
    distance_mm: tuple[float, float] = (120, 260)  # from the start to the target, and from there to its destination
    order: Literal["latin-square", "listed"] = "latin-square"
    adaptation: Literal["frozen", "reset"] = "frozen"
    calibration_points: Literal[9, 5, 3] = 9
    break_s: float = Field(default=60, ge=0, le=3600)
    break_every: int = Field(default=0, ge=0)  # trials; there is always a break between conditions
    groups: tuple[Group, ...] = Field(default=(Group(name="all"),), min_length=1, max_length=8)
    conditions: tuple[Condition, ...] = Field(min_length=1, max_length=12)
    fields: tuple[Question, ...] = Field(default=(), max_length=40)

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for kind in ("groups", "conditions", "fields"):
            names = [item.name.casefold() for item in getattr(self, kind)]
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"two {kind} are called '{twice}'; rename one")
        if not 40 <= self.distance_mm[0] <= self.distance_mm[1] - 10:
            raise ValueError("distance_mm is [least, most], from 40 up and at least 10 apart")
        return self

    def condition(self, name: str) -> Condition:
        return next(condition for condition in self.conditions if condition.name == name)

    def group_named(self, typed: str) -> str:
        names = [group.name for group in self.groups]
        return names[0] if len(names) == 1 and not typed.strip() else one_of(typed, names, "The group")

    def questions(self, when: str) -> list[Question]:
        return [question for question in self.fields if question.ask == when]

    def settings(self, condition: str) -> dict[str, Any]:
        """What a condition fixes of the participant's settings."""
        fixed = self.condition(condition).model_dump(
            include={"mode", "assistance", "directions", "speed_mm_s"}, exclude_none=True
        )
        return fixed | {"adapt": self.adaptation == "reset"}

    def check_speeds(self, top_speed_mm_s: float) -> None:
        """A condition must not be reported at a speed that it never had."""
        for condition in self.conditions:
            if (condition.speed_mm_s or 0) > top_speed_mm_s:
                raise InputError(
                    f"The condition '{condition.name}' asks for {condition.speed_mm_s:g} mm/s, but this arm keeps to "
                    f"{top_speed_mm_s:g}. Lower it, raise the scene's limits, or give a real arm a table camera."
                )

    def changes_from(self, other: "Protocol") -> list[str]:
        """The keys that differ in a way that would make it another study."""
        free: Any = {"title": True, "scene": True, "groups": {"__all__": {"size", "person"}}}
        these, those = self.model_dump(exclude=free), other.model_dump(exclude=free)
        return [key for key in these if these[key] != those[key]]


def latin_square(count: int) -> list[list[int]]:
    """Williams's design: each item is in each place, and follows each other item, equally often."""
    first = [(index + 1) // 2 if index % 2 else -index // 2 % count for index in range(count)]
    rows = [[(item + shift) % count for item in first] for shift in range(count)]
    return rows + [row[::-1] for row in rows] if count % 2 and count > 1 else rows


def orders(protocol: Protocol) -> list[list[int]]:
    count = len(protocol.conditions)
    return latin_square(count) if protocol.order == "latin-square" else [list(range(count))]


def one_of(typed: str, choices: Iterable[str], what: str) -> str:
    """The choice that was meant, in any letter case."""
    known = {choice.casefold(): choice for choice in choices}
    if (choice := known.get(typed.strip().casefold())) is None:
        raise InputError(f"{what} cannot be {typed!r:.60}; {suggest(typed, list(known.values()))}")
    return choice


def checked_text(typed: str) -> str:
    if len(typed) > MAX_TEXT:
        raise InputError(f"That text is over the limit of {MAX_TEXT} characters. Split it in two.")
    return typed.strip()


def load_protocol(name_or_path: str | Path) -> Protocol:
    """A scene's or a person's file is looked for beside the protocol first."""
    path = examples.find(name_or_path, "protocols")
    protocol = read_toml(path, Protocol)

    def beside(name: str) -> str:
        return str(path.parent / name) if (path.parent / name).is_file() else name

    groups = tuple(group.model_copy(update={"person": beside(group.person)}) for group in protocol.groups)
    return protocol.model_copy(update={"scene": beside(protocol.scene), "groups": groups})
