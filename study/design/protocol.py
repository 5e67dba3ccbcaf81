"""A study's design, as its TOML file gives it. docs/study.md describes every key."""

import itertools
from collections.abc import Callable
from pathlib import Path, PureWindowsPath
from typing import Any, Literal, Self

from pydantic import Field, model_validator

from gazearm import examples
from gazearm.control.own_code import is_own
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import FileModel, read_toml
from gazearm.study.design.balance import latin_square
from gazearm.study.design.conditions import MAX_CONDITIONS, Condition, crossed, plain_key
from gazearm.study.design.questions import Name, Question, folded, one_of


class Group(FileModel):
    name: Name
    size: int = Field(default=6, ge=1, le=500)  # how many are planned, and how many a rehearsal simulates
    person: str = "steady"  # who stands in for them in a rehearsal


class Protocol(FileModel):
    format: Literal[1] = 1
    title: str = Field(default="Untitled study", max_length=200)
    seed: int = Field(default=1, ge=0, lt=2**31)
    scene: str = "empty"
    decoys: int = Field(default=5, ge=1, le=11)
    distance_mm: tuple[float, float] = (120, 260)  # from the start to the target, and from there to its destination
    order: Literal["latin-square", "listed"] = "latin-square"
    target_order: Literal["latin-square", "listed"] = "latin-square"
    visits: int = Field(default=1, ge=1, le=20)
    adaptation: Literal["frozen", "reset"] = "frozen"
    calibration_points: Literal[9, 5, 3] = 9
    break_s: float = Field(default=60, ge=0, le=3600)
    break_every: int = Field(default=0, ge=0)  # trials; there is always a break between conditions
    groups: tuple[Group, ...] = Field(default=(Group(name="all"),), min_length=1, max_length=8)
    conditions: tuple[Condition, ...] = Field(min_length=1, max_length=MAX_CONDITIONS)
    fields: tuple[Question, ...] = Field(default=(), max_length=40)

    @model_validator(mode="before")
    @classmethod
    def _cross_factors(cls, table: Any) -> Any:
        keys = {plain_key(written): written for written in table} if isinstance(table, dict) else {}
        if "factors" not in keys:
            return table
        rest = {written: table[written] for key, written in keys.items() if key not in ("factors", "conditions")}
        return rest | {"conditions": crossed(table.get(keys.get("conditions")), table[keys["factors"]])}

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        for kind in ("groups", "conditions", "fields"):
            names = [folded(item.name) for item in getattr(self, kind)]
            if twice := next((name for name in names if names.count(name) > 1), None):
                raise ValueError(f"two {kind} are called '{twice}'; rename one")
        if not 40 <= self.distance_mm[0] <= self.distance_mm[1] - 10:
            raise ValueError("distance_mm is [least, most], from 40 up and at least 10 apart")
        if unknown := set(self.factors) - {"condition", *Condition.model_fields, *Settings.model_fields}:
            raise ValueError(f"the factor '{min(unknown)}' is not a key of a condition")
        cells = {tuple(condition.levels.get(factor) for factor in self.factors) for condition in self.conditions}
        whole = set(itertools.product(*map(set, zip(*cells, strict=True))))
        if self.factors and (
            cells != whole or len(cells) < len(self.conditions) or any(None in cell for cell in cells)
        ):
            raise ValueError("the conditions' levels are not fully crossed; write them with [factors]")
        return self

    @property
    def factors(self) -> list[str]:
        return list(self.conditions[0].levels)

    def condition(self, name: str) -> Condition:
        return next(condition for condition in self.conditions if condition.name == name)

    def group_named(self, typed: str) -> str:
        names = [group.name for group in self.groups]
        return names[0] if len(names) == 1 and not typed.strip() else one_of(typed, names, "The group")

    def questions(self, when: str) -> list[Question]:
        return [question for question in self.fields if question.ask == when]

    def settings(self, condition: str) -> dict[str, Any]:
        """What a condition fixes of the participant's settings."""
        return {"adapt": self.adaptation == "reset"} | self.condition(condition).fixed

    def load_modes(self, live: bool) -> None:
        """Run the researcher's own files. Only for a protocol that a command names, and never for a log's."""
        from gazearm.control.modes.own import load_modes  # which an export has no need to load

        load_modes([condition.mode for condition in self.conditions], live)

    def with_files(self, renamed: Callable[[str], str]) -> Self:
        """With each name that may be a file's passed through `renamed`."""

        def changed(condition: Condition) -> Condition:
            file, _, name = condition.mode.rpartition(":")
            mode = f"{renamed(file)}:{name}" if is_own(condition.mode) else condition.mode
            others = {key: renamed(value) for key in ("scene", "activity") if (value := getattr(condition, key))}
            return condition.model_copy(update={"mode": mode} | others)

        groups = tuple(group.model_copy(update={"person": renamed(group.person)}) for group in self.groups)
        files = {"scene": renamed(self.scene), "groups": groups, "conditions": tuple(map(changed, self.conditions))}
        return self.model_copy(update=files)

    def as_logged(self) -> Self:
        """Without folders, whose names may be people's."""
        return self.with_files(lambda name: PureWindowsPath(name).name)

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
        free["fields"] = {"__all__": {"label"}}
        if "target_order" not in self.model_fields_set:  # the study keeps the one that it began with
            free["target_order"] = True
        these, those = (each.as_logged().model_dump(exclude=free) for each in (self, other))
        return [key for key in these if these[key] != those[key]]


def orders(protocol: Protocol) -> list[list[int]]:
    count = len(protocol.conditions)
    return latin_square(count) if protocol.order == "latin-square" else [list(range(count))]


def load_protocol(name_or_path: str | Path) -> Protocol:
    """A scene's, a person's or a mode's file is looked for beside the protocol first."""
    path = examples.find(name_or_path, "protocols")
    return read_toml(path, Protocol).with_files(
        lambda name: str(path.parent / name) if (path.parent / name).is_file() else name
    )
