"""Changing a scene by clicking on the table."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import KeepOutZones, Point
from gazearm.errors import InputError
from gazearm.files import validated

_SAME_OBJECT_MM = 20.0


def changed(scene: Scene, **changes: Any) -> Scene:
    return validated(Scene, scene.model_dump() | changes, "The scene")


def with_object_toggled(scene: Scene, place: Point, markers: Mapping[int, Point] | None = None) -> Scene:
    """A click on an object takes it away, and a click elsewhere adds one. `place` is on the table, as pictured.

    `markers` says where in the camera's picture each one is seen. An object takes the number of the one on top of it.
    """
    marker = None
    if scene.table_camera:  # what was clicked is the object's top
        height_mm = scene.levels.pick_z_mm - scene.levels.floor_z_mm
        place = scene.table_camera.to_table(*scene.table_camera.to_picture(*place), height_mm)
        for number, seen_at in (markers or {}).items():
            if math.dist(scene.table_camera.to_table(*seen_at, height_mm), place) <= _SAME_OBJECT_MM:
                marker = number
    kept = [item for item in scene.objects if math.dist(place, (item.x, item.y)) > _SAME_OBJECT_MM]
    if len(kept) < len(scene.objects):
        return changed(scene, objects=kept)
    if scene.bounds.depth_mm(*place) < 0:
        raise InputError("The arm cannot reach there. Move the object inside the outline, and click it again.")
    return changed(scene, objects=[*kept, {"x": round(place[0], 1), "y": round(place[1], 1), "marker": marker}])


def with_zone(scene: Scene, corners: Sequence[Point]) -> Scene:
    if len(corners) < 3:
        raise InputError("A zone needs at least three corners. Click them first.")
    zoned = changed(scene, keep_out=[*scene.keep_out, {"corners": corners}])
    if KeepOutZones(zoned).cover_home:
        raise InputError(
            "That zone covers the place where the arm stands after homing. Undo it, or move the arm's base."
        )
    return zoned


def with_obstacle_toggled(scene: Scene, place: Point, radius_mm: float) -> Scene:
    kept = [item for item in scene.obstacles if math.dist(place, (item.x, item.y)) > item.radius_mm]
    added = [{"x": round(place[0], 1), "y": round(place[1], 1), "radius_mm": radius_mm}]
    return changed(scene, obstacles=kept if len(kept) < len(scene.obstacles) else [*kept, *added])
