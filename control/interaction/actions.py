"""Picking up and putting down. Once chosen, an action goes on without gaze, because children turn to watch."""

import math
from collections import deque
from dataclasses import dataclass

from gazearm.control.interaction.handling import PICK_REACH_MM, Objects
from gazearm.control.interaction.reasons import GaveUp
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import SetTool
from gazearm.control.routing.motion import ARRIVED_MM, Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Point

GRIP_S = 0.4

_FASTEST_MM_S = 60.0
_STUCK_S = 4.0


@dataclass(frozen=True)
class Switch:
    """Go over a spot, down, and switch the tool: on to take the object with this index, or off if there is none."""

    spot: Point
    takes: int | None


class Action:
    """A few switches of the tool, and then up again. The gate ends one that takes too long."""

    def __init__(self, scene: Scene, objects: Objects, switches: list[Switch], speed_mm_s: float, t: float) -> None:
        self._scene, self._objects = scene, objects
        self._switches = deque(switches)
        self._speed_mm_s = min(speed_mm_s, _FASTEST_MM_S)
        self.last = switches[-1]
        self.began_t = t
        self._switched_t = -math.inf
        self._still_s = 0.0
        self.done = False

    def failure(self) -> GaveUp | None:
        spot, takes = self.last.spot, self.last.takes
        if self._switches and takes is None and not self._objects.has_room(spot):
            return GaveUp.SPOT_TAKEN
        if self._switches and takes is not None and math.dist(self._objects.places[takes], spot) > PICK_REACH_MM:
            return GaveUp.OBJECT_MOVED
        return GaveUp.CROWDED if self._still_s > _STUCK_S else None

    def step(self, now: Moment, navigator: Navigator) -> Wish | SetTool | None:
        levels, arm = self._scene.levels, now.arm
        self._still_s = 0.0 if arm.moving else self._still_s + now.elapsed_s
        if now.t < self._switched_t + GRIP_S:
            return None
        if not self._switches:
            self.done = not arm.moving and abs(arm.z - levels.carry_z_mm) < 1
            return Wish(*self.last.spot, self._speed_mm_s, levels.carry_z_mm)
        switch = self._switches[0]
        if math.dist(now.here, switch.spot) >= ARRIVED_MM:
            aim = navigator.toward(now.here, switch.spot)
            return Wish(*aim, self._speed_mm_s) if aim else None
        if arm.moving or abs(arm.z - levels.pick_z_mm) >= 1:
            return Wish(*switch.spot, self._speed_mm_s, levels.pick_z_mm)
        self._switches.popleft()
        self._switched_t = now.t
        if switch == self.last and switch.takes is None and self._objects.held is not None:
            self._objects.places[self._objects.held] = switch.spot
        self._objects.held = switch.takes
        return SetTool(self._scene.tool, holding=switch.takes is not None)


def second_try(scene: Scene, objects: Objects, index: int, navigator: Navigator) -> list[Switch] | None:
    """Let go at the table's height, in case the tool has the object after all, and then pick again.

    Closed jaws must not come down on the object, so a gripper opens beside it. None if there is no room for that.
    """
    x, y = spot = objects.places[index]
    if scene.tool != "gripper":
        return [Switch(spot, None), Switch(spot, index)]
    apart_mm = 2 * objects.load_radius_mm + 8
    for eighth in range(8):
        beside = x + apart_mm * math.cos(eighth * math.tau / 8), y + apart_mm * math.sin(eighth * math.tau / 8)
        if objects.has_room(beside) and not navigator.grid.blocked[navigator.grid.cell(*beside)]:
            return [Switch(beside, None), Switch(spot, index)]
    return None
