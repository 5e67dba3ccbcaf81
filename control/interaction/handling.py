"""The objects on the table, as far as the controller knows."""

import math

from gazearm.control.messages import TableView
from gazearm.control.scene import Scene, TableObject
from gazearm.control.scene.geometry import Point

PICK_REACH_MM = 20.0
_SPACING_MM = 3.0
_SEEN_TO_MOVE_MM = 4.0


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
