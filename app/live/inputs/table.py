"""Where the view of the table comes from: nowhere, or a camera."""

import threading
import time
from collections.abc import Callable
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
from gazearm.hardware.camera import Frame
from gazearm.hardware.table.mapping import CameraMapping, coverage_problem
from gazearm.live.inputs.bench import Feed


class TableSource:
    """No table camera."""

    guards = False

    def __init__(self) -> None:
        self.frame: Frame | None = None  # the newest

    @property
    def image(self) -> NDArray[Any] | None:
        return frame.image if (frame := self.frame) else None

    @property
    def status(self) -> str:
        return "No table camera"

    def use(self, scene: Scene, x_bias_mm: float | None = None) -> None:
        """Watch a changed scene, or another arm, from now on. It may take a second, so it is a chore."""

    def newest(self) -> TableView | None:
        return None

    def follow(self, arm: ArmState | None, objects: Objects) -> None:
        """Take what the controller knows, each tick."""

    def problem(self) -> str | None:
        """Why there is no picture to work with."""
        return "No table camera was chosen."

    def relearn(self) -> None:
        """The operator says that the table is clear. Raises InputError if that cannot count."""
        raise InputError("There is no table camera.")

    def start(self, wake: Callable[[], None]) -> None:
        """Call `wake` on seeing anything that a moving arm may have to stop for."""

    def close(self) -> None: ...


class CameraTable(TableSource):
    """Until the scene has a mapping for the camera, it gives pictures but no view, so the gate stays shut.

    Its own thread does the watching, and hands over `frame` and the newest view. Only `use` and `close` ever wait.
    """

    guards = True

    def __init__(self, camera: Feed, scene: Scene, x_bias_mm: float) -> None:
        super().__init__()
        self.camera = camera
        self._x_bias_mm = x_bias_mm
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

    def use(self, scene: Scene, x_bias_mm: float | None = None) -> None:
        self._x_bias_mm = self._x_bias_mm if x_bias_mm is None else x_bias_mm
        with self._lock:
            same_table = (self._scene.table_camera, self._scene.heights) == (scene.table_camera, scene.heights)
            if self._watch and same_table:  # keep what has been learnt of the table
                self._watch.set_objects(scene.objects)
                self._scene = scene
                return
        watch = TableWatch(scene, self._x_bias_mm, threaded=True) if scene.table_camera else None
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

    def problem(self) -> str | None:
        none_yet = "The table camera has not sent a picture yet. Wait a moment and try again."
        return self.camera.problem(time.perf_counter()) or (none_yet if self.image is None else None)

    def relearn(self) -> None:
        if (watch := self._watch) is None:
            raise InputError("That could not count. The table camera is not set up yet.")
        watch.relearn(time.perf_counter())

    def start(self, wake: Callable[[], None]) -> None:
        self._wake = wake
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
                self.frame = frame
                with self._lock:
                    arm, places, held = self._known
                    # For a tick after a change of scene, the controller's objects are still the old scene's.
                    if self._watch and len(places) == len(self._scene.objects):
                        self._view = view = self._watch.see(frame.image, frame.t, arm, places, held)
                        if arm and arm.moving and (view.hands or view.problem or view.bumped):
                            self._wake()


def check_coverage(mapping: CameraMapping, scene: Scene) -> None:
    bounds = scene.bounds
    if problem := coverage_problem(mapping, bounds.inner_mm, bounds.outer_mm, bounds.half_angle_deg):
        raise InputError(problem)
