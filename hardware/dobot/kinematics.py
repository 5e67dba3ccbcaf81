"""The driver's checks on targets and lines, which rest on the linkage's geometry."""

from math import ceil, dist

from gazearm.hardware.dobot.errors import OutOfReach
from gazearm.hardware.linkage import DEFAULT_X_BIAS_MM, Point, between, joints_deg, margin_deg

_CHECK_EVERY_MM = 2.5


def inverse(x: float, y: float, z: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> Point:
    """(J1, J2, J3), whatever the joint limits. Raises OutOfReach if the links cannot span the distance."""
    if (joints := joints_deg(x, y, z, x_bias_mm)) is None:
        raise OutOfReach(f"({x:g}, {y:g}, {z:g}) mm is out of the arm's reach. Choose a point inside its workspace.")
    return joints


def first_unreachable(
    start: Point, end: Point, x_bias_mm: float, z_offset_mm: float = 0.0, every_mm: float = _CHECK_EVERY_MM
) -> Point | None:
    """Where the straight line leaves our limits, if it does. An arm left outside them may head back in."""
    steps = max(1, ceil(dist(start, end) / every_mm))
    before = None
    for step in range(1, steps + 1):
        x, y, z = point = between(start, end, step / steps)
        margin = margin_deg(x, y, z - z_offset_mm, x_bias_mm)
        if margin < 0:
            if before is None:
                before = margin_deg(start[0], start[1], start[2] - z_offset_mm, x_bias_mm)
            if margin <= before:
                return point
        before = margin
    return None
