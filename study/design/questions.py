"""A protocol's own fields, and checking what is typed into them."""

import math
import re
import unicodedata
from collections.abc import Iterable
from typing import Annotated, Literal, Self

from pydantic import BeforeValidator, Field, StringConstraints, model_validator

from gazearm.errors import InputError
from gazearm.files import FileModel, suggest

MAX_TEXT = 2000
PLAIN_NUMBER = re.compile(r"[+-]?(0|[1-9][0-9]{0,14})(\.[0-9]+)?")  # 007 is a code
_NUMBER = re.compile(r"[+-]?(\d+(\.\d*|,(?!\d{3}$)\d+)?|\.\d+)")  # 1,234 could be either of two numbers


def _as_text(written: object) -> object:
    return str(written) if type(written) in (int, float) else written


Name = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=120), BeforeValidator(_as_text)]
Answer = str | float


class Question(FileModel):
    """A choice, a number between limits, or else free text."""

    name: Name
    label: str = Field(default="", max_length=300)
    ask: Literal["start", "trial", "condition", "visit", "end"] = "start"
    choices: tuple[Name, ...] = Field(default=(), max_length=40)
    range: tuple[float, float] | None = None

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.choices and self.range:
            raise ValueError("give choices or a range, not both")
        if self.range and self.range[0] >= self.range[1]:
            raise ValueError("a range is [least, most]")
        return self

    @property
    def is_free_text(self) -> bool:
        return not (self.choices or self.range)

    @property
    def is_numeric(self) -> bool:
        return bool(self.range or (self.choices and all(map(PLAIN_NUMBER.fullmatch, self.choices))))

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

    def exported(self, answer: Answer | None) -> Answer | None:
        if self.is_numeric and isinstance(answer, str):
            return float(answer) if "." in answer else int(answer)
        return answer


def folded(text: str) -> str:
    """The same for any letter case, and for either way of writing an accent."""
    return unicodedata.normalize("NFC", text.strip().casefold())


def one_of(typed: str, choices: Iterable[str], what: str) -> str:
    """The choice that was meant."""
    known = {folded(choice): choice for choice in choices}
    if (choice := known.get(folded(typed))) is None:
        raise InputError(f"{what} cannot be {typed!r:.60}; {suggest(typed, list(known.values()))}")
    return choice


def checked_text(typed: str) -> str:
    if len(typed) > MAX_TEXT:
        raise InputError(f"That text is over the limit of {MAX_TEXT} characters. Split it in two.")
    return typed.strip()


def checked_reason(typed: str) -> str:
    if not (reason := checked_text(typed)):
        raise InputError("Give a reason, which is kept in the log. Nothing was changed.")
    return reason
