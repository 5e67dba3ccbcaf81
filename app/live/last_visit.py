"""Where a person left off, kept beside their profile."""

import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gazearm.files import write_atomically
from gazearm.people import keepsakes_folder, profile_path

# Never a file of code, because this may have come from another computer. Empty is the table's own.
Gaze = Literal["", "pointer"]


class LastVisit(BaseModel):
    table: str = ""
    activity: str = ""
    gaze: Gaze = ""
    goal: str = ""
    day: datetime.date | None = None


def last_visit(name: str) -> LastVisit:
    """Without one that can be read, the operator is only asked again."""
    try:
        return LastVisit.model_validate_json(_path(name).read_bytes())
    except (OSError, ValidationError):
        return LastVisit()


def remember(name: str, **changes: object) -> None:
    if profile_path(name).exists():  # or someone who was forgotten meanwhile would leave a trace
        write_atomically(_path(name), last_visit(name).model_copy(update=changes).model_dump_json().encode())


def _path(name: str) -> Path:
    return keepsakes_folder(name) / "last-visit.json"
