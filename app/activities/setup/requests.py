"""What the set-up's panel may ask."""

from typing import Literal

from pydantic import Field

from gazearm.live.requests import Request


class Turn(Request):
    to: Literal["next", "back"]


class ChooseLayout(Request):
    seat: Literal["front", "behind", "left", "right"]
    tool: Literal["suction", "gripper"]


class FindCameras(Request): ...


class UseCameras(Request):
    gaze: str = Field(pattern=r"^(pointer|webcam:\d+)$")
    table: str | None


class FindArm(Request): ...


class Nudge(Request):
    up_mm: float


class Teach(Request):
    level: Literal["floor", "pick", "carry"]


class TurnAside(Request): ...


class ReadSheet(Request):
    lens_height_mm: float | None = None


class BeginClicks(Request): ...


class ClickTip(Request):
    at: tuple[float, float]  # in the camera's picture
    lens_height_mm: float | None = None


class MeasureDelay(Request): ...


class Mark(Request):
    kind: Literal["object", "obstacle", "corner"]
    at: tuple[float, float]  # in the view from above
    radius_mm: float = 20


class CloseZone(Request): ...


class UndoZone(Request): ...


class Save(Request):
    name: str
    replace: bool = False


ALL = (
    *(Turn, ChooseLayout, FindCameras, UseCameras, FindArm, Nudge, Teach),
    *(TurnAside, ReadSheet, BeginClicks, ClickTip, MeasureDelay, Mark, CloseZone, UndoZone, Save),
)
