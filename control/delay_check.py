"""The set-up's measure of the table camera's delay: a few short strokes of the arm, watched by that camera."""

import math

from gazearm.control.messages import Event, Observation, Order
from gazearm.control.scene import Scene
from gazearm.errors import InputError
from gazearm.hardware.arm import ArmState
from gazearm.hardware.table.delay import measured_delay_s, patch_at
from gazearm.hardware.table.mapping import CameraMapping, Place
from gazearm.hardware.table.pictures import Image

_STROKE_MM = 30.0
_STROKES = 4
_REST_S = 0.7
_LONGEST_S = 40.0
_THERE_MM = 1.0


class DelayCheck:
    """Give `see` every frame and `tick` every tick, with the arm stopped, until `done`. Then ask for the `mapping`.

    The strokes are guided moves, so they pass the gate. Any stop ends the check. `see` may be on another thread.
    """

    def __init__(self, scene: Scene, arm: ArmState) -> None:
        if scene.table_camera is None:
            raise InputError("Find where the table camera is first, then measure its delay.")
        self._mapping = scene.table_camera
        radius_mm, z = math.hypot(arm.x, arm.y), scene.levels.carry_z_mm
        turn = math.atan2(arm.y, arm.x) - math.copysign(_STROKE_MM / radius_mm, arm.y)  # toward the middle
        self._here = arm.x, arm.y, z
        self._ahead: list[Place] = [(radius_mm * math.cos(turn), radius_mm * math.sin(turn), z), self._here]
        self._ahead *= _STROKES // 2
        self._going_to: Place | None = None
        self._patches: list[tuple[float, Image]] = []
        self._poses: list[tuple[float, Place]] = []
        self._rests_until_t = math.inf
        self._interrupted = False
        self.done = False

    def see(self, image: Image, t: float) -> None:
        """`t` is when the frame arrived."""
        if not self.done:
            self._patches.append((t, patch_at(image, self._mapping, self._here)))

    def tick(self, now: Observation, events: list[Event]) -> Order | None:
        """The order to give the controller next, if any."""
        if self.done:
            return None
        if not self._poses:
            self._rests_until_t = now.t + _REST_S
        if now.arm is None or self._is_called_off(now, events):
            self.done = self._interrupted = True
            return Order("pause")  # a stroke may have been ordered just behind the stop
        tip = now.arm.x, now.arm.y, now.arm.z
        self._poses.append((now.t, tip))
        if self._going_to and not now.arm.moving and math.dist(tip, self._going_to) < _THERE_MM:
            self._going_to, self._rests_until_t = None, now.t + _REST_S
        if self._going_to or now.t < self._rests_until_t:
            return None
        self.done = not self._ahead
        self._going_to = self._ahead.pop(0) if self._ahead else None
        return self._going_to and Order("guide", place=self._going_to)

    def mapping(self) -> CameraMapping:
        """The scene's, with the delay in it. Raises InputError if there is none to give."""
        if self._interrupted or not self.done:
            raise InputError("The arm did not finish its strokes, so the camera's delay was not measured. Try again.")
        return self._mapping.model_copy(update={"delay_s": measured_delay_s(self._patches, self._poses)})

    def _is_called_off(self, now: Observation, events: list[Event]) -> bool:
        too_long = bool(self._poses) and now.t > self._poses[0][0] + _LONGEST_S
        stopped = any(order.stops for order in now.orders)
        return too_long or stopped or any(event.kind in ("refused", "latched", "running") for event in events)
