"""The cameras' part of the set-up: choosing them by their pictures, and reading the table camera's."""

import contextlib
import re

from gazearm.control.delay_check import DelayCheck
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Point
from gazearm.errors import InputError
from gazearm.hardware.arm import ArmState
from gazearm.hardware.camera import CameraError
from gazearm.hardware.table.mapping import CameraMapping
from gazearm.hardware.table.markers import find_markers
from gazearm.live import pictures
from gazearm.live.chores import next_tick
from gazearm.live.inputs.bench import Bench
from gazearm.live.inputs.table import CameraTable, TableSource
from gazearm.live.loop import Session
from gazearm.live.pictures import Image

_EXPOSURE_FRAMES = 8  # a webcam's first frames are dark
_FRAMES_ON_THE_WAY = 6
_LOWEST_LENS_CM, _HIGHEST_LENS_CM = 45, 300


def previews(bench: Bench) -> dict[str, bytes]:
    """A chore: one JPEG from each camera, opened one at a time. They stay in memory."""
    found = {}
    for choice in bench.cameras():
        with contextlib.suppress(CameraError), contextlib.closing(bench.open_table_camera(choice)) as camera:
            if frames := [frame for _ in range(_EXPOSURE_FRAMES) if (frame := camera.next(0.5))]:
                found[choice] = pictures.jpeg(frames[-1].image, 320)
    return found


def opened(bench: Bench, choice: str, x_bias_mm: float) -> CameraTable:
    """A chore."""
    return CameraTable(bench.open_table_camera(choice), Scene(), x_bias_mm)


def lens_height_mm(typed_cm: str) -> float | None:
    if not typed_cm.strip():
        return None
    number = re.fullmatch(r"\s*(\d+(?:[.,]\d*)?)\s*(?:cm)?\s*", typed_cm, re.IGNORECASE)
    if number and _LOWEST_LENS_CM <= (height_cm := float(number[1].replace(",", "."))) <= _HIGHEST_LENS_CM:
        return 10 * height_cm
    raise InputError(
        f"Give the lens's height in centimetres, from {_LOWEST_LENS_CM} to {_HIGHEST_LENS_CM}, or leave it empty. "
        f"You typed '{typed_cm[:20]}'."
    )


async def new_picture(table: TableSource) -> Image:
    """One that was taken after this call."""
    for _ in range(_FRAMES_ON_THE_WAY):
        last = table.image
        while table.image is last:
            if problem := table.problem():
                raise InputError(problem)
            await next_tick()
    assert table.image is not None
    return table.image


async def with_measured_delay(session: Session, scene: Scene, arm: ArmState) -> CameraMapping:
    """The arm makes a few short strokes under the table camera. Any stop calls it off."""
    check, seen = DelayCheck(scene, arm), session.table.frame
    while not check.done:
        await next_tick()
        if session.overruled:
            raise InputError("The arm was stopped, so the camera's delay was not measured. Try again.")
        if (frame := session.table.frame) and frame is not seen:
            check.see(frame.image, frame.t)
        seen = frame
        if order := check.tick(session.now, session.events):
            session.order(order)
    return await session.chores.do(check.mapping)


def marker_centres(image: Image | None) -> dict[int, Point]:
    """A chore."""
    markers = {} if image is None else find_markers(image)
    return {number: tuple(corners.mean(axis=0).tolist()) for number, corners in markers.items()}
