"""Telling a reach in free use, where nobody says which object was meant."""

import json
import math
from typing import Any

from gazearm.control.interaction.handling import PICK_REACH_MM
from gazearm.control.scene.geometry import Point

REST_S = 0.5


class Reaches:
    """A reach brings the empty arm, from elsewhere, to rest near enough to an object to pick it up."""

    def __init__(self, scene: dict[str, Any], held: int | None) -> None:
        self.lay_out(scene)
        self._held = held
        self._rested_at: Point | None = None
        self._moved_t: float | None = None  # None once this rest has been judged

    def lay_out(self, scene: dict[str, Any]) -> None:
        self._places: list[Point] = [(item["x"], item["y"]) for item in scene["objects"]]

    def see(self, t: float, tip: Point, moving: bool, in_control: bool, camera_places: str | None) -> bool:
        """Whether a reach ends here."""
        if not in_control or self._rested_at is None:
            self._rested_at, self._moved_t = tip, None
        elif moving:
            self._moved_t = t
        elif self._moved_t is not None and t - self._moved_t >= REST_S:
            came_from, self._rested_at, self._moved_t = self._rested_at, tip, None
            for index, seen in enumerate(json.loads(camera_places or "[]")[: len(self._places)]):
                self._places[index] = seen or self._places[index]
            return self._held is None and any(
                math.dist(tip, place) <= PICK_REACH_MM < math.dist(came_from, place) for place in self._places
            )
        return False

    def handle(self, kind: str, where: str) -> None:
        """A `picked` or `placed` event."""
        x, y = map(float, where.split(","))
        if kind == "picked":
            indices = range(len(self._places))
            self._held = min(indices, key=lambda index: math.dist(self._places[index], (x, y)), default=None)
        elif self._held is not None:
            self._places[self._held : self._held + 1], self._held = [(x, y)], None
