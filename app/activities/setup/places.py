"""Where the set-up sends the arm. A reopened table has things on it already, which these places keep clear of."""

import math
from itertools import product

from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import KeepOutZones, Point, fixed_obstacles, obstacle_gap_mm
from gazearm.control.scene.teaching import UNTAUGHT
from gazearm.errors import InputError
from gazearm.hardware.linkage import reachable
from gazearm.hardware.table.mapping import LEAST_CLICKS, suggested_poses

Pose = tuple[float, float, float]

_ROOM_MM = 10.0
_SEARCH_EVERY_MM = 10
_LONGEST_DESCENT_MM = 5.0
_WORTH_MOVING_MM = 0.3


def may_descend(scene: Scene, x: float, y: float) -> bool:
    return scene.bounds.depth_mm(x, y) >= 0 and obstacle_gap_mm(x, y, fixed_obstacles(scene)) >= 0


def nearest_clear(scene: Scene, pose: Pose, x_bias_mm: float) -> Pose:
    """At the same height, and away from every zone, obstacle and object."""
    zones, reach_mm = KeepOutZones(scene), int(scene.bounds.outer_mm)
    travel_z_mm = (scene.heights or UNTAUGHT).carry_z_mm
    things = fixed_obstacles(scene) + tuple((item.x, item.y, item.radius_mm) for item in scene.objects)
    grid = product(range(0, reach_mm, _SEARCH_EVERY_MM), range(-reach_mm, reach_mm, _SEARCH_EVERY_MM))
    candidates: list[Point] = [pose[:2], *sorted(grid, key=lambda place: math.dist(place, pose[:2]))]
    for x, y in candidates:
        if (
            scene.bounds.depth_mm(x, y) >= _ROOM_MM / 2
            and obstacle_gap_mm(x, y, things) >= _ROOM_MM
            and zones.gap_mm(x, y) >= _ROOM_MM
            and all(reachable(x, y, z, x_bias_mm) for z in (pose[2], travel_z_mm))
        ):
            return x, y, pose[2]
    raise InputError("The table has no clear place for the arm. Remove something under The table, and try again.")


def aside(scene: Scene, x_bias_mm: float) -> Pose:
    """Out of the way of the printed sheet."""
    radius_mm, angle = scene.bounds.inner_mm + 20, math.radians(scene.bounds.half_angle_deg - 3)
    pose = radius_mm * math.cos(angle), -radius_mm * math.sin(angle), scene.levels.carry_z_mm
    return nearest_clear(scene, pose, x_bias_mm)


def to_click(scene: Scene, x_bias_mm: float) -> list[Pose]:
    bounds, levels = scene.bounds, scene.levels
    sector = bounds.inner_mm, bounds.outer_mm, bounds.half_angle_deg
    poses = suggested_poses(*sector, levels.pick_z_mm, levels.carry_z_mm, x_bias_mm)
    if len(poses) < LEAST_CLICKS:
        raise InputError("The arm reaches too few places at these heights. Use the printed sheet.")
    return [nearest_clear(scene, pose, x_bias_mm) for pose in poses]


def raised(here: Pose, z_mm: float, x_bias_mm: float) -> Pose:
    """Straight up to `z_mm`, or as near to it as the arm reaches."""
    x, y, z = here
    while z < z_mm and reachable(x, y, z + 2, x_bias_mm):
        z = min(z + 1, z_mm)
    return x, y, z


def nudged(scene: Scene, here: Pose, up_mm: float, x_bias_mm: float) -> Pose:
    x, y, z = here
    if up_mm < 0 and not may_descend(scene, x, y):
        raise InputError("The tool is over an obstacle, or outside the outline. Press Move to a clear place first.")
    to_z = z + max(up_mm, -_LONGEST_DESCENT_MM)
    if scene.heights and to_z < scene.heights.floor_z_mm:
        to_z = scene.heights.floor_z_mm
        if z - to_z < _WORTH_MOVING_MM:
            raise InputError("The tool is at the table's height as taught. To go lower, press Teach the heights again.")
    if not reachable(x, y, to_z, x_bias_mm):
        raise InputError(f"The arm cannot reach that {'high' if up_mm > 0 else 'low'} here.")
    return x, y, to_z
