"""What the operator sets for one person. These are kept in the profile."""

from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from gazearm.control.modes.table import MODES, USAGE
from gazearm.control.own_code import is_own, short_name
from gazearm.files import FileModel


def mode_name(written: str) -> str:
    if is_own(written := written.strip()):
        return short_name(written)
    if written.lower() not in MODES:
        raise ValueError(f"choose from {USAGE}")
    return written.lower()


ModeName = Annotated[str, AfterValidator(mode_name)]


class Settings(FileModel):
    mode: ModeName = "steer"
    directions: Literal[2, 4, 8] = 8
    assistance: float = Field(default=1.0, ge=0, le=1)
    speed_mm_s: float = Field(default=100, ge=10, le=100)
    dwell_s: float = Field(default=0.6, ge=0.2, le=3)
    step_mm: float = Field(default=20, ge=2, le=60)
    select_by: Literal["dwell", "switch", "scan", "two switches"] = "dwell"
    scan_s: float = Field(default=2.0, ge=0.5, le=10)
    adapt: bool = True
    arrow_size: float = Field(default=1.0, ge=0.6, le=1.4)
    arrow_inset: float = Field(default=0.07, ge=0.06, le=0.18)
    eye: Literal["both", "left", "right"] = "both"
    sound: bool = True
    pictures: Literal[1, 2, 3, 4] = 4  # at most, in an activity
    afterwards: Literal["again", "ask", "partner"] = "again"  # what follows a routine
    look: Literal["usual", "plain"] = "usual"
    area: Literal["whole", "middle", "left", "right", "top", "bottom"] = "whole"  # of the screen
    gaze_cursor: bool = False

    @property
    def scans(self) -> bool:
        return self.select_by in ("scan", "two switches")
