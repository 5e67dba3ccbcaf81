"""Whether a scene leaves the arm anywhere to be."""

from itertools import product
from typing import TYPE_CHECKING

from gazearm.control.scene.geometry import ARM_HALF_WIDTH_MM, KeepOutZones, fixed_obstacles, obstacle_gap_mm
from gazearm.errors import InputError

if TYPE_CHECKING:
    from gazearm.control.scene import Scene

# The planner's cells, with a little more room round each than it asks for.
_EVERY_MM = 5
_ROOM_MM = 4.0


def with_room(scene: "Scene", source: str) -> "Scene":
    """The scene, or an error that says what fills its table. A log's scene is not asked, so that it always opens."""
    if not (scene.keep_out or scene.obstacles):
        return scene
    zones, obstacles = KeepOutZones(scene), fixed_obstacles(scene)
    if zones.gap_mm(0, 0) < _ROOM_MM:
        raise InputError(
            f"{source}: a keep-out zone is on or against the arm's base, so the arm would always be in it. "
            f"Keep every zone at least {ARM_HALF_WIDTH_MM + _ROOM_MM:g} mm from (0, 0)."
        )
    reach_mm = _EVERY_MM * round(scene.bounds.outer_mm / _EVERY_MM)
    cause = "the keep-out zones leave"
    for x, y in product(range(0, reach_mm, _EVERY_MM), range(-reach_mm, reach_mm, _EVERY_MM)):
        if scene.bounds.depth_mm(x, y) >= _ROOM_MM and zones.gap_mm(x, y) >= _ROOM_MM:
            if obstacle_gap_mm(x, y, obstacles) >= _ROOM_MM:
                return scene
            cause = "the obstacles and keep-out zones leave" if scene.keep_out else "the obstacles leave"
    raise InputError(f"{source}: {cause} the arm no free place inside its bounds. Move one, or make it smaller.")
