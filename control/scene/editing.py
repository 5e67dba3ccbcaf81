"""Changing a scene by clicking on the table. These refuse some things that a file may hold, and still open with."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import shapely

from gazearm.control.scene import KeepOut, Scene, TableObject
from gazearm.control.scene.geometry import (
    ARM_HALF_WIDTH_MM,
    USUAL_HOME,
    KeepOutZones,
    Point,
    fixed_obstacles,
    obstacle_gap_mm,
)
from gazearm.control.scene.room import with_room
from gazearm.errors import InputError
from gazearm.files import validated

_SAME_OBJECT_MM = 20.0
_NARROWEST_ZONE_MM = 5.0  # clicks along a line are never quite on it
_TOWARD_SEAT = {"front": (1, 0), "behind": (-1, 0), "left": (0, 1), "right": (0, -1)}
_BEHIND_BASE_MM = 120.0
_SEAT_OVERLAP_MM = 10.0  # with the bar's half width, the tip then stays 25 mm short of its reach on that side
_SEAT_DEPTH_MM, _SEAT_HALF_WIDTH_MM = 400.0, 350.0


def changed(scene: Scene, **changes: Any) -> Scene:
    return with_room(validated(Scene, scene.model_dump() | changes, "The scene"), "The scene")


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
    added = TableObject(x=round(place[0], 1), y=round(place[1], 1), marker=marker)
    if cause := barred_objects(scene.model_copy(update={"objects": (added,)})).get(0):
        raise InputError(f"An object there would be {cause}. Move it somewhere clear, and click it again.")
    return changed(scene, objects=[*kept, added])


def barred_objects(scene: Scene) -> dict[int, str]:
    """Where each object is that the gate would not let the arm pick up, by its index."""
    zones, obstacles, barred = KeepOutZones(scene), fixed_obstacles(scene), {}
    for index, item in enumerate(scene.objects):
        if obstacle_gap_mm(item.x, item.y, obstacles, item.radius_mm) < 0:
            barred[index] = "in or against an obstacle"
        elif zones.gap_mm(item.x, item.y, item.radius_mm) < 0:
            barred[index] = "in, against or behind a keep-out zone"
    return barred


def object_label(scene: Scene, index: int) -> str:
    return scene.objects[index].name or f"Object {index + 1}"


def _barring_no_more(before: Scene, after: Scene) -> Scene:
    already = barred_objects(before)
    for index, cause in barred_objects(after).items():
        if index not in already:
            raise InputError(f"{object_label(after, index)} would then be {cause}. Remove that object first.")
    return after


def with_zone(scene: Scene, corners: Sequence[Point], home: Point = USUAL_HOME) -> Scene:
    if len(corners) < 3:
        raise InputError("A zone needs at least three corners. Click them first.")
    outline = shapely.Polygon(corners)
    if outline.convex_hull.buffer(-_NARROWEST_ZONE_MM / 2).is_empty:
        raise InputError("Those corners lie on a line, so the zone has no area. Click a corner to one side of them.")
    if not outline.is_valid:
        raise InputError("The zone's outline crosses itself. Undo it, and click the corners in order round the edge.")
    zoned = changed(scene, keep_out=[*scene.keep_out, {"corners": corners}])
    if KeepOutZones(zoned).cover(home):
        raise InputError(
            "That zone covers the place where the arm stands after homing. Undo it, or move the arm's base."
        )
    return _barring_no_more(scene, zoned)


def seat_zone(scene: Scene, home: Point = USUAL_HOME) -> KeepOut:
    """The default keep-out zone for the person: their side of the table, from just inside the arm's reach outward.

    It never covers the place where the arm stands after homing.
    """
    out_x, out_y = _TOWARD_SEAT[scene.seat]
    bounds = scene.bounds
    reach_mm = bounds.outer_mm * (math.sin(math.radians(bounds.half_angle_deg)) if out_y else out_x)
    past_home_mm = home[0] * out_x + home[1] * out_y + ARM_HALF_WIDTH_MM + 5
    near_mm = max(reach_mm - _SEAT_OVERLAP_MM, past_home_mm, _BEHIND_BASE_MM)
    far_mm, side_mm = near_mm + _SEAT_DEPTH_MM, _SEAT_HALF_WIDTH_MM
    corners = (near_mm, -side_mm), (far_mm, -side_mm), (far_mm, side_mm), (near_mm, side_mm)
    return KeepOut(
        corners=tuple((round(out * out_x - side * out_y), round(out * out_y + side * out_x)) for out, side in corners)
    )


def seat_is_guarded(scene: Scene) -> bool:
    """Whether any zone, the default or another, covers the place 100 mm into the middle of the default one."""
    near, far, across, _ = seat_zone(scene).corners
    share = 100 / _SEAT_DEPTH_MM
    x, y = (near[axis] + share * (far[axis] - near[axis]) + (across[axis] - far[axis]) / 2 for axis in (0, 1))
    return KeepOutZones(scene).tip_distance_mm(x, y) == 0


def with_obstacle_toggled(scene: Scene, place: Point, radius_mm: float) -> Scene:
    kept = [item for item in scene.obstacles if math.dist(place, (item.x, item.y)) > item.radius_mm]
    added = [{"x": round(place[0], 1), "y": round(place[1], 1), "radius_mm": radius_mm}]
    obstacles = kept if len(kept) < len(scene.obstacles) else [*kept, *added]
    return _barring_no_more(scene, changed(scene, obstacles=obstacles))
