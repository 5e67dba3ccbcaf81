"""An activity's simulated table: towers fall, toys are pushed and carried, and stamps and the pen leave marks.

It models contact and nothing more: there is no friction or bounce. A simulated partner builds fallen towers again, and
puts toys back when the next routine is chosen.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from gazearm.control.messages import Event
from gazearm.control.play.paper import Ink
from gazearm.control.play.playset import MORE, Playset
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import TOOL_RADIUS_MM, Point
from gazearm.sim.firmware.firmware import Firmware

_TOPPLE = ("tower", "skittles")
_FALLS_MM = 22.0
_REBUILT_AFTER_S = 4.0
_TOUCHES_MM = 1.0
_MOST_MARKS = 60


@dataclass(frozen=True)
class Fall:
    t: float
    toward: Point


class Toys:
    def __init__(self, playset: Playset, scene: Scene, firmware: Firmware) -> None:
        self._playset, self._firmware = playset, firmware
        self.ink = Ink(playset.paper) if playset.pen and playset.paper else None
        self.marks: list[tuple[str, Point]] = []  # the stamp's name, and where
        self._pressing = False
        self._was = firmware.tip
        self.lay_out(scene)

    @property
    def places(self) -> list[Point]:
        return [(round(x, 1), round(y, 1)) for x, y in self._firmware.objects]

    def lay_out(self, scene: Scene) -> None:
        self.scene = scene
        self.fallen: dict[int, Fall] = {}  # by the object's index

    def follow(self, t: float, events: Iterable[Event]) -> None:
        """Call in every tick."""
        firmware = self._firmware
        was, self._was = self._was, firmware.tip
        x, y, z = self._was
        if self.ink:
            self.ink.follow(x, y, z)
        is_low, places = z <= self.scene.levels.pick_z_mm + _TOUCHES_MM, firmware.objects
        if len(places) != len(self.scene.objects):
            return
        if firmware.held is not None:
            self._stamp(self.scene.objects[firmware.held].name, places[firmware.held], is_low)
            return
        anew = any(event.kind == "guided" or (event.kind == "selected" and event.detail != MORE) for event in events)
        for index, item in enumerate(self.scene.objects):
            fall = self.fallen.get(index)
            if anew or (fall and t > fall.t + _REBUILT_AFTER_S and not is_low):
                places[index] = item.x, item.y
                self.fallen.pop(index, None)
            elif is_low and not fall:
                places[index] = self._pushed(t, index, places[index], (x - was[0], y - was[1]))
        if places != firmware.objects:
            firmware.place_objects(places)

    def _pushed(self, t: float, index: int, place: Point, moved: Point) -> Point:
        item, tip = self.scene.objects[index], self._was[:2]
        overlap_mm, moved_mm = item.radius_mm + TOOL_RADIUS_MM - math.dist(place, tip), math.hypot(*moved)
        if overlap_mm <= 0 or moved_mm < 0.05:
            return place
        toward = moved[0] / moved_mm, moved[1] / moved_mm
        if any(word in _TOPPLE for word in item.name.lower().split()):
            self.fallen[index], moved_mm = Fall(t, toward), _FALLS_MM
        return place[0] + moved_mm * toward[0], place[1] + moved_mm * toward[1]

    def _stamp(self, name: str, place: Point, is_low: bool) -> None:
        paper = self._playset.paper
        was_pressing, self._pressing = self._pressing, is_low and paper is not None and paper.covers(*place)
        if self._pressing and not was_pressing and "stamp" in name.lower().split():
            self.marks = [*self.marks[1 - _MOST_MARKS :], (name, place)]
