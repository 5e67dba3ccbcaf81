"""The arm's outline on the table, and how far it is from what it must not touch."""

import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import shapely

from gazearm.hardware.linkage import HOME_JOINTS_DEG, forward

if TYPE_CHECKING:
    from gazearm.control.scene import Scene

Point = tuple[float, float]
Disc = tuple[float, float, float]  # x, y, radius

TOOL_RADIUS_MM = 12.0
ARM_HALF_WIDTH_MM = 15.0
USUAL_HOME: Point = forward(*HOME_JOINTS_DEG)[:2]


def nearest_on_arm(tip_x: float, tip_y: float, x: float, y: float) -> Point:
    """From above, the arm is a bar from the base to the tip."""
    along = min(1.0, max(0.0, (x * tip_x + y * tip_y) / max(tip_x * tip_x + tip_y * tip_y, 1e-9)))
    return along * tip_x, along * tip_y


def arm_gap_mm(tip_x: float, tip_y: float, x: float, y: float, radius_mm: float) -> float:
    """From a disc's edge to the arm."""
    arm_x, arm_y = nearest_on_arm(tip_x, tip_y, x, y)
    return math.sqrt((x - arm_x) ** 2 + (y - arm_y) ** 2) - radius_mm - ARM_HALF_WIDTH_MM


def hand_gap_mm(x: float, y: float, hands: Sequence[Disc]) -> float:
    return min([arm_gap_mm(x, y, *hand) for hand in hands], default=math.inf)


def obstacle_gap_mm(x: float, y: float, obstacles: Sequence[Disc], load_radius_mm: float = 0.0) -> float:
    """From the tool, or from what it carries if that is wider, to the nearest low obstacle."""
    nearest_mm = min([math.hypot(x - ox, y - oy) - radius for ox, oy, radius in obstacles], default=math.inf)
    return nearest_mm - max(TOOL_RADIUS_MM, load_radius_mm)


class KeepOutZones:
    def __init__(self, scene: "Scene") -> None:
        polygons = [shapely.make_valid(shapely.Polygon(zone.corners)) for zone in scene.keep_out]
        self._area = shapely.union_all(polygons) if polygons else None

    def gap_mm(self, x: float, y: float, load_radius_mm: float = 0.0) -> float:
        """From the arm with its tip at (x, y) to the nearest zone."""
        if self._area is None:
            return math.inf
        gap_mm: float = self._area.distance(shapely.LineString([(0, 0), (x, y)])) - ARM_HALF_WIDTH_MM
        return min(gap_mm, self.tip_distance_mm(x, y) - load_radius_mm) if load_radius_mm else gap_mm

    def tip_distance_mm(self, x: float, y: float) -> float:
        return math.inf if self._area is None else self._area.distance(shapely.Point(x, y))

    def cover(self, tip: Point) -> bool:
        """Whether any of the arm is in a zone with its tip here."""
        return self.gap_mm(*tip) < 0


def fixed_obstacles(scene: "Scene") -> tuple[Disc, ...]:
    return tuple((obstacle.x, obstacle.y, obstacle.radius_mm) for obstacle in scene.obstacles)
