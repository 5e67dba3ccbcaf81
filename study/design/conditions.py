"""One condition of a protocol, and crossing factors to make many."""

import itertools
import math
import re
from pathlib import PureWindowsPath
from typing import Annotated, Any, Literal, Self

from pydantic import Field, ValidationError, field_validator, model_validator

from gazearm.control.own_code import is_own
from gazearm.control.scene import Memory, Place
from gazearm.control.settings import Settings, mode_name
from gazearm.files import FileModel, suggest
from gazearm.study.design.questions import Name

MAX_CONDITIONS = 24
POINTING_REPEATS = 5
_PASSED_ON = {"mode", "assistance", "directions", "speed_mm_s"}


class Target(FileModel):
    at: Place
    to: Place | None = None  # where to put it, in pick and place


class Condition(FileModel):
    """What is left out is the participant's own setting, or for `memory` the scene's."""

    name: Name
    task: Literal["reach", "pick-and-place", "two-pictures", "pointing", "activity"] = "reach"
    mode: str = "steer"
    assistance: float = Field(default=1.0, ge=0, le=1)
    memory: Literal[Memory, "scene"] = "scene"
    directions: Literal[2, 4, 8] | None = None
    speed_mm_s: float | None = Field(default=None, ge=10, le=100)
    settings: dict[str, Any] = Field(default_factory=dict)  # every other setting, which a file gives beside these
    scene: str | None = None
    activity: str | None = None
    practice: int = Field(default=0, ge=0, le=50)
    trials: int = Field(default=0, ge=0, le=200)
    targets: tuple[Target, ...] = Field(default=(), max_length=200)
    distances_mm: tuple[Annotated[float, Field(ge=40, le=600)], ...] = Field(default=(), max_length=6)
    widths_mm: tuple[Annotated[float, Field(ge=5, le=80)], ...] = Field(default=(), max_length=6)
    time_limit_s: float = Field(default=180, ge=1, le=1800)
    levels: dict[str, Name] = Field(default_factory=dict)  # of the factors that were crossed to make it

    @model_validator(mode="before")
    @classmethod
    def _gather_settings(cls, table: Any) -> Any:
        if not isinstance(table, dict) or not isinstance(table.get("settings", {}), dict):
            return table
        known = [*cls.model_fields, *Settings.model_fields]
        if unknown := [written for written in table if plain_key(written) not in known]:
            raise ValueError(
                f"unknown key '{unknown[0]}'; {suggest(plain_key(unknown[0]), list(dict.fromkeys(known)))}"
            )
        given = table.get("settings", {}) | {key: table[key] for key in table if plain_key(key) not in cls.model_fields}
        try:
            settings = Settings.model_validate(given).model_dump(mode="json", exclude_unset=True)
        except ValidationError as error:
            first = error.errors()[0]
            raise ValueError(f"{' '.join(map(str, first['loc']))}: {first['msg']}") from error
        if calibrated := {"eye", "area"} & set(settings):
            raise ValueError(f"the {min(calibrated)} is part of a person's calibration, so choose it in the console")
        own = {key: value for key, value in table.items() if plain_key(key) in cls.model_fields}
        passed_on = {key: settings.pop(key) for key in _PASSED_ON & set(settings)}
        return own | passed_on | {"settings": settings}

    @field_validator("task", mode="before")
    @classmethod
    def _hyphenated(cls, task: object) -> object:
        return re.sub("[ _]", "-", task) if isinstance(task, str) else task

    @field_validator("mode")
    @classmethod
    def _is_a_mode(cls, written: str) -> str:
        return written.strip() if is_own(written.strip()) else mode_name(written)

    @model_validator(mode="after")
    def _suits_its_task(self) -> Self:
        if self.mode == "play":
            raise ValueError("play goes nowhere in particular, so it cannot do a task; choose another mode")
        if (self.task == "pointing") != bool(self.sizes) or bool(self.distances_mm) != bool(self.widths_mm):
            raise ValueError('task = "pointing", distances_mm and widths_mm go together')
        if (self.task == "activity") != bool(self.activity) or (self.activity and self.scene):
            raise ValueError('task = "activity" and activity = NAME go together, and it brings its own scene')
        if not self.measured:
            raise ValueError("give the number of measured trials, such as trials = 2, or list its targets")
        if self.sizes and (self.measured % len(self.sizes) or self.measured < 3 * len(self.sizes)):
            count = len(self.sizes)
            raise ValueError(f"trials must be a multiple of {count}, from {3 * count}, for each distance and width")
        if self.sizes and 2 * max(self.widths_mm) > min(self.distances_mm):
            raise ValueError("each distance must be at least twice each width")
        if self.targets and self.task in ("two-pictures", "pointing", "activity"):
            raise ValueError(f"{self.task} places its own targets; remove the list")
        if self.task == "reach" and any(target.to for target in self.targets):
            raise ValueError("a reach has no 'to'; remove it, or set task = \"pick-and-place\"")
        if self.task == "two-pictures" and (self.directions not in (None, 2) or self.mode == "point"):
            raise ValueError("two-pictures has two arrows; remove directions, and use a mode that has arrows")
        if self.task not in ("two-pictures", "activity") and self.directions == 2:
            raise ValueError('two directions reach only left and right; set task = "two-pictures"')
        return self

    @property
    def sizes(self) -> list[tuple[float, float]]:
        """Each (distance, width) of a pointing task."""
        return list(itertools.product(self.distances_mm, self.widths_mm))

    @property
    def measured(self) -> int:
        """In each visit."""
        return self.trials or len(self.targets) or POINTING_REPEATS * len(self.sizes)

    @property
    def fixed(self) -> dict[str, Any]:
        """The participant's settings that it fixes."""
        fixed = self.settings | self.model_dump(include=_PASSED_ON, exclude_none=True) | {"mode": mode_name(self.mode)}
        return fixed | {"directions": 2} if self.task == "two-pictures" else fixed


def plain_key(written: str) -> str:
    return re.sub("[- ]", "_", written.strip().lower())


def crossed(conditions: Any, factors: Any) -> list[dict[str, Any]]:
    """Each of a file's conditions at every combination of the factors' levels."""
    if not (isinstance(factors, dict) and isinstance(conditions, list) and all(type(c) is dict for c in conditions)):
        raise ValueError('[factors] needs [[conditions]] to vary, and lines such as mode = ["steer", "joystick"]')
    factors = {plain_key(key): levels for key, levels in factors.items()}
    for key, levels in factors.items():
        is_list = isinstance(levels, list) and all(isinstance(level, str | int | float) for level in levels)
        if key == "name" or not is_list or len(levels) < 2:
            raise ValueError(f"the factor '{key}' must be a key of a condition, with a list of two or more values")
    if (count := len(conditions) * math.prod(map(len, factors.values()))) > MAX_CONDITIONS:
        raise ValueError(f"the factors make {count} conditions, and the limit is {MAX_CONDITIONS}")
    made = []
    for written in conditions:
        base = {plain_key(key): value for key, value in written.items()}
        if twice := set(base) & set(factors):
            raise ValueError(f"'{min(twice)}' is both a factor and set by a condition; keep one")
        for values in itertools.product(*factors.values()):
            levels = {"condition": str(base.get("name", ""))} if len(conditions) > 1 else {}
            levels |= {key: _label(value) for key, value in zip(factors, values, strict=True)}
            words = [
                label if key in ("condition", "mode", "task") else f"{key} {label}" for key, label in levels.items()
            ]
            made.append(base | dict(zip(factors, values, strict=True)) | {"name": ", ".join(words), "levels": levels})
    return made


def _label(value: str | float) -> str:
    return PureWindowsPath(value).name if isinstance(value, str) else str(value).lower()
