"""The objects on the table, and the few moves that pick one up or put it down."""

import math

from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import SetTool, TableView
from gazearm.control.routing.motion import ARRIVED_MM, Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.scene import Scene, TableObject
from gazearm.control.scene.geometry import Point

PICK_REACH_MM = 20.0
_SPACING_MM = 3.0
_GRIP_S = 0.4
_SPEED_MM_S = 60.0
_SEEN_TO_MOVE_MM = 4.0
_GIVES_UP_S = 4.0


class Objects:
    def __init__(self, scene: Scene, held: int | None) -> None:
        self._items = scene.objects
        self.places: list[Point] = [(item.x, item.y) for item in scene.objects]
        self.held = held

    @property
    def load_radius_mm(self) -> float:
        return 0.0 if self.held is None else self._items[self.held].radius_mm

    @property
    def goals(self) -> tuple[Point, ...]:
        """Nobody carries an object to where another one stands."""
        return tuple(self.places) if self.held is None else ()

    def see(self, table: TableView) -> None:
        if len(table.objects) != len(self.places):  # the view is of the scene before a change
            return
        for index, place in enumerate(table.objects):
            if place and index != self.held and math.dist(place, self.places[index]) > _SEEN_TO_MOVE_MM:
                self.places[index] = place

    def within_reach(self, tip: Point) -> int | None:
        near = [(math.dist(tip, place), index) for index, place in enumerate(self.places)]
        return min(near)[1] if near and min(near)[0] <= PICK_REACH_MM else None

    def has_room(self, tip: Point) -> bool:
        return all(
            index == self.held or math.dist(tip, place) >= self.load_radius_mm + item.radius_mm + _SPACING_MM
            for index, (place, item) in enumerate(zip(self.places, self._items, strict=True))
        )

    def as_scene_objects(self) -> tuple[TableObject, ...]:
        return tuple(
            item.model_copy(update={"x": x, "y": y}) for item, (x, y) in zip(self._items, self.places, strict=True)
        )


class Errand:
    """Go over a spot, down, switch the tool, and up again. With `index` it is a pick; without, a place.

    A pick of what is already held is a second try, and lets go first.
    """

    def __init__(self, scene: Scene, objects: Objects, spot: Point, index: int | None) -> None:
        self._scene = scene
        self._objects = objects
        self.spot = spot
        self.index = index
        self._switched_t: float | None = None
        self._still_s = 0.0
        self.ignored_s = 0.0  # how long the person has been looking elsewhere
        self.done = False

    @property
    def stuck(self) -> bool:
        return self._still_s > _GIVES_UP_S

    def step(self, now: Moment, navigator: Navigator) -> Wish | SetTool | None:
        levels, arm = self._scene.levels, now.arm
        self._still_s = 0.0 if arm.moving else self._still_s + now.elapsed_s
        if self._switched_t is not None:
            self.done = not arm.moving and abs(arm.z - levels.carry_z_mm) < 1
            return Wish(*self.spot, _SPEED_MM_S, levels.carry_z_mm) if now.t > self._switched_t + _GRIP_S else None
        if math.dist(now.here, self.spot) >= ARRIVED_MM:
            aim = navigator.toward(now.here, self.spot)
            return Wish(*aim, _SPEED_MM_S) if aim else None
        again = self.index is not None and self.index == self._objects.held
        # It lets go as low as it can, in case it has the object after all. Closed jaws must stay above the object.
        above_mm = levels.pick_z_mm - levels.floor_z_mm + 2 if again and self._scene.tool == "gripper" else 0.0
        if arm.moving or abs(arm.z - levels.pick_z_mm - above_mm) >= 1:
            return Wish(*self.spot, _SPEED_MM_S, levels.pick_z_mm + above_mm)
        if again:
            self._objects.held = None
            return SetTool(self._scene.tool, holding=False)
        self._switched_t = now.t
        if self.index is None and self._objects.held is not None:
            self._objects.places[self._objects.held] = self.spot
        self._objects.held = self.index
        return SetTool(self._scene.tool, holding=self.index is not None)
