"""What the set-up's panel may ask."""

from typing import Literal

from pydantic import Field

from gazearm.activities.setup.steps import Step
from gazearm.live.requests import Request


class Resume(Request): ...


class Discard(Request): ...


class Postpone(Request): ...


class Turn(Request):
    to: Step  # by name, so that asking twice goes no further than asking once


class ChooseLayout(Request):
    seat: Literal["front", "behind", "left", "right"]
    tool: Literal["suction", "gripper"]


class FindCameras(Request): ...


class UseCameras(Request):
    gaze: str
    table: str | None


class FindArm(Request): ...


class Nudge(Request):
    up_mm: float


class Teach(Request):
    level: Literal["floor", "pick", "carry"]


class ForgetHeights(Request): ...


class MoveClear(Request): ...


class TurnAside(Request): ...


class ReadSheet(Request):
    lens_height_cm: str = ""  # as typed


class BeginClicks(Request):
    lens_height_cm: str = ""


class ClickTip(Request):
    at: tuple[float, float]  # in the camera's picture
    lens_height_cm: str = ""


class MeasureDelay(Request): ...


class Mark(Request):
    kind: Literal["object", "obstacle", "corner"]
    at: tuple[float, float]  # in the view from above
    radius_mm: float = 20


class Remove(Request):
    kind: Literal["objects", "obstacles", "keep_out"]
    index: int = Field(ge=0)


class CloseZone(Request): ...


class UndoZone(Request): ...


class Save(Request):
    name: str
    if_taken: Literal["refuse", "keep_guards", "drop_guards"] = "refuse"  # guards are obstacles, zones and limits


MEASURING = (Nudge, Teach, MoveClear, TurnAside, ReadSheet, BeginClicks, ClickTip, MeasureDelay)  # with the arm
CHANGING = (
    *(Turn, ChooseLayout, FindCameras, UseCameras, FindArm, ForgetHeights, *MEASURING),
    *(Mark, Remove, CloseZone, UndoZone, Save),
)
ALL = (Resume, Discard, Postpone, *CHANGING)
