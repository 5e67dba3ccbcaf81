"""Options that several commands share."""

from enum import StrEnum
from typing import Annotated

import typer


class ModeChoice(StrEnum):
    STEER = "steer"
    STEP = "step"
    POINT = "point"
    PLAY = "play"


Gaze = Annotated[
    str,
    typer.Option(
        help="webcam, webcam:N, video:FILE, or pointer for a mouse or an eye tracker. The scene's, or else webcam."
    ),
]
Arm = Annotated[str, typer.Option(help="sim, auto, or a port such as COM3 or /dev/ttyUSB0. The scene's, or else sim.")]
SceneName = Annotated[str, typer.Option("--scene", help="A scene's file, a name saved by setup, or an example.")]
TableCamera = Annotated[str | None, typer.Option(help="A camera's number; with a simulated arm also a video, or sim.")]
NoTableCamera = Annotated[bool, typer.Option("--no-table-camera", help="Run a real arm without one, at 25 mm/s.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The pages' port on this machine; 0 picks a free one.")]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser.")]
