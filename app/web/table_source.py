"""Where the view of the table comes from: nowhere, a camera, or the simulator."""

import threading
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from gazearm.control.interaction.handling import Objects
from gazearm.control.messages import TableView
from gazearm.control.safety.gate import STALE_TABLE_S
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Point
from gazearm.control.table_watch import TableWatch
from gazearm.errors import InputError
from gazearm.hardware.arm import ArmState
from gazearm.hardware.camera import Camera
from gazearm.hardware.table.mapping import top_view
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.table.camera_feed import RenderedCamera


class TableSource:
    """No table camera."""

    guards = False

    def __init__(self) -> None:
        self.on_alarm: Callable[[], None] = lambda: None
        self.image: NDArray[Any] | None = None

    @property
    def status(self) -> str:
        return "No table camera"

    def use(self, scene: Scene) -> None:
        """Watch a changed scene from now on. It may take a second."""

    def newest(self) -> TableView | None:
        return None

    def follow(self, arm: ArmState | None, objects: Objects) -> None:
        """Take what the controller knows, each tick."""

    def picture(self, corners_mm: list[Point], size_px: tuple[int, int]) -> NDArray[Any] | None:
        return None

    def relearn(self) -> None: ...

    def start(self) -> None: ...

    def close(self) -> None: ...


class CameraTable(TableSource):
    """Until the scene has a mapping for the camera, it gives pictures but no view, so the gate stays shut."""

    guards = True

    def __init__(self, camera: Camera | RenderedCamera, scene: Scene, x_bias_mm: float) -> None:
        super().__init__()
        self.camera = camera
        self.x_bias_mm = x_bias_mm
        self._lock = threading.Lock()
        self._watch: TableWatch | None = None
        self._known: tuple[ArmState | None, tuple[Point, ...], int | None] = None, (), None
        self._view: TableView | None = None
        self._thread = threading.Thread(target=self._follow_camera, name="table watch", daemon=True)
        self._scene = scene
        self.use(scene)

    @property
    def status(self) -> str:
        view = self.newest()
        if view is None:
            return self.camera.problem(time.perf_counter()) or "The table camera is not set up yet."
        if not view.problem and self._watch and self._watch.suspects_a_hand:
            return "Something like a hand was there from the start. If it is none, confirm that the table is clear."
        return view.problem or ("A hand is in view" if view.hands else "Clear")

    def use(self, scene: Scene) -> None:
        with self._lock:
            same_table = (self._scene.table_camera, self._scene.heights) == (scene.table_camera, scene.heights)
            if self._watch and same_table:  # keep what has been learnt of the table
                self._watch.set_objects(scene.objects)
                self._scene = scene
                return
        watch = TableWatch(scene, self.x_bias_mm, threaded=True) if scene.table_camera else None
        if watch:
            watch.warm_up()
        with self._lock:
            old, self._watch, self._scene, self._view = self._watch, watch, scene, None
        if old:
            old.close()

    def newest(self) -> TableView | None:
        view, now = self._view, time.perf_counter()
        if view and now - view.t > STALE_TABLE_S and (problem := self.camera.problem(now)):
            return TableView(view.t, problem=problem)
        return view

    def follow(self, arm: ArmState | None, objects: Objects) -> None:
        self._known = arm, tuple(objects.places), objects.held

    def picture(self, corners_mm: list[Point], size_px: tuple[int, int]) -> NDArray[Any] | None:
        image, mapping = self.image, self._scene.table_camera
        return None if image is None or mapping is None else top_view(image, mapping, corners_mm, size_px)

    def relearn(self) -> None:
        if watch := self._watch:
            watch.relearn()

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self.camera.close()
        if self._thread.is_alive():
            self._thread.join(2)
        if self._watch:
            self._watch.close()

    def _follow_camera(self) -> None:
        while not self.camera.ended:
            if frame := self.camera.next(0.1):
                self.image = frame.image
                with self._lock:
                    arm, places, held = self._known
                    # For a tick after a change of scene, the controller's objects are still the old scene's.
                    if self._watch and len(places) == len(self._scene.objects):
                        self._view = view = self._watch.see(frame.image, frame.t, arm, places, held)
                        if arm and arm.moving and (view.hands or view.problem or view.bumped):
                            self.on_alarm()


def open_camera(
    choice: str, scene: Scene, firmware: Firmware | None, say: Callable[[str], None]
) -> Camera | RenderedCamera:
    """`choice` is a camera's number, a video file, or "sim"."""
    if choice.lower() == "sim":
        if firmware is None:
            raise InputError("The simulated table camera cannot guard a real arm. Give a camera's number.")
        return RenderedCamera(scene, firmware)
    if choice.isdecimal():
        say("Opening the table camera. On Windows this can take 20 seconds.")
        return Camera(int(choice))
    if firmware is None:
        raise InputError("A recording cannot guard a real arm. Give --table-camera a camera's number.")
    return Camera(Path(choice))
