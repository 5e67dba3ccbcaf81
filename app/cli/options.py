"""Options that several commands share."""

from typing import Annotated

import typer

from gazearm.control.modes.table import USAGE as MODE_USAGE

Gaze = Annotated[
    str,
    typer.Option(
        help="webcam, webcam:N, video:FILE, lsl, lsl:STREAM, FILE.py:Class, or pointer for a mouse or an eye tracker. "
        "The scene's, or else webcam."
    ),
]
Mode = Annotated[str | None, typer.Option(help=f"{MODE_USAGE}. The profile's, or else steer.")]
Modes = Annotated[list[str] | None, typer.Option(help=f"{MODE_USAGE}. May be repeated.")]
Markers = Annotated[bool, typer.Option("--markers", help="Send markers for EEG through Lab Streaming Layer.")]
Arm = Annotated[str, typer.Option(help="sim, auto, or a port such as COM3 or /dev/ttyUSB0. The scene's, or else sim.")]
SceneName = Annotated[str, typer.Option("--scene", help="A scene's file, a name saved by setup, or an example.")]
TableCamera = Annotated[str | None, typer.Option(help="A camera's number; with a simulated arm also a video, or sim.")]
NoTableCamera = Annotated[bool, typer.Option("--no-table-camera", help="Run a real arm without one, at 25 mm/s.")]
Port = Annotated[int, typer.Option(min=0, max=65535, help="The pages' port on this machine; 0 picks a free one.")]
Browser = Annotated[bool, typer.Option(help="Open the page in a browser.")]
