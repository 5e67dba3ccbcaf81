"""The cameras' part of the set-up: choosing them by their pictures, and finding where the table camera is."""

import time
from typing import Any

from numpy.typing import NDArray

from gazearm.control.scene import Scene
from gazearm.errors import InputError
from gazearm.hardware.camera import Camera, CameraError, list_cameras
from gazearm.hardware.table.mapping import CameraMapping, coverage_problem, mapping_from_sheet
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.table.camera_feed import RenderedCamera
from gazearm.web import pictures
from gazearm.web.table_source import CameraTable, open_camera

_EXPOSURE_FRAMES = 8  # a webcam's first frames are dark
_SIMULATED_DELAY_FRAMES = 6


def snapshots(scene: Scene, firmware: Firmware | None) -> dict[str, bytes]:
    """One JPEG from each camera, opened one at a time. They stay in memory."""
    found = {}
    for choice in ["sim"] if firmware else map(str, list_cameras()):
        try:
            camera: Camera | RenderedCamera = open_camera(choice, scene, firmware, lambda line: None)
        except CameraError:
            continue
        frames = [frame for _ in range(_EXPOSURE_FRAMES) if (frame := camera.next(0.5))]
        camera.close()
        if frames:
            found[choice] = pictures.jpeg(frames[-1].image, 320)
    return found


def newest_image(table: CameraTable) -> NDArray[Any]:
    if problem := table.camera.problem(time.perf_counter()):
        raise InputError(problem)
    if table.image is None:
        raise InputError("The table camera has not sent a picture yet. Wait a moment and try again.")
    return table.image


def read_sheet(table: CameraTable, floor_z_mm: float, camera_height_mm: float | None) -> CameraMapping:
    if not isinstance(table.camera, RenderedCamera):
        return mapping_from_sheet(newest_image(table), floor_z_mm, camera_height_mm)
    table.camera.table.sheet = True
    try:
        for _ in range(_SIMULATED_DELAY_FRAMES):
            image = table.image
            while table.image is image and not table.camera.ended:
                time.sleep(0.01)
        return mapping_from_sheet(newest_image(table), floor_z_mm, camera_height_mm)
    finally:
        table.camera.table.sheet = False


def covering(mapping: CameraMapping, scene: Scene) -> CameraMapping:
    bounds = scene.bounds
    if problem := coverage_problem(mapping, bounds.inner_mm, bounds.outer_mm, bounds.half_angle_deg):
        raise InputError(problem)
    return mapping
