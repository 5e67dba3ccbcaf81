"""The Magician's geometry, in mm and degrees.

The origin is where the base axis meets the shoulder axis; x is forward, y left, and z the height of the wrist. J2 is
the rear arm's angle from vertical, and J3 the forearm's angle below horizontal, whatever J2 is.
"""

from math import acos, atan2, ceil, cos, degrees, dist, hypot, inf, radians, sin

from gazearm.hardware.dobot.errors import OutOfReach

Point = tuple[float, float, float]

REAR_ARM_MM = 135.0
FOREARM_MM = 147.0
DEFAULT_X_BIAS_MM = 59.7
HOME_JOINTS_DEG = (0.0, 45.0, 45.0)

# The firmware's own limits are unpublished. These are the user guide's, less a margin.
J1_MAX_DEG = 88.0
J2_MIN_DEG, J2_MAX_DEG = 1.0, 84.0
J3_MIN_DEG, J3_MAX_DEG = -9.0, 87.0
ELBOW_MIN_DEG, ELBOW_MAX_DEG = 30.0, 135.0  # the angle between the links, 90 + J2 - J3

_CHECK_EVERY_MM = 2.5
_LINKS_MM2 = REAR_ARM_MM**2 - FOREARM_MM**2


def forward(j1: float, j2: float, j3: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> Point:
    j1, j2, j3 = radians(j1), radians(j2), radians(j3)
    radius = REAR_ARM_MM * sin(j2) + FOREARM_MM * cos(j3) + x_bias_mm
    return radius * cos(j1), radius * sin(j1), REAR_ARM_MM * cos(j2) - FOREARM_MM * sin(j3)


def inverse(x: float, y: float, z: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> Point:
    """(J1, J2, J3), whatever the joint limits. Raises OutOfReach if the links cannot span the distance."""
    out = hypot(x, y) - x_bias_mm
    span = hypot(out, z)
    if not FOREARM_MM - REAR_ARM_MM < span < FOREARM_MM + REAR_ARM_MM:  # also refuses NaN
        raise OutOfReach(f"({x:g}, {y:g}, {z:g}) mm is out of the arm's reach. Choose a point inside its workspace.")
    rise = atan2(z, out) + acos((_LINKS_MM2 + span * span) / (2 * REAR_ARM_MM * span))
    j3 = atan2(REAR_ARM_MM * sin(rise) - z, out - REAR_ARM_MM * cos(rise))
    return degrees(atan2(y, x)), 90 - degrees(rise), degrees(j3)


def margin_deg(x: float, y: float, z: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> float:
    """How far the tightest joint is inside our limits: negative outside them, and -inf with no solution."""
    try:
        j1, j2, j3 = inverse(x, y, z, x_bias_mm)
    except (OutOfReach, ValueError):
        return -inf
    elbow = 90 + j2 - j3
    return min(
        J1_MAX_DEG - abs(j1),
        j2 - J2_MIN_DEG,
        J2_MAX_DEG - j2,
        j3 - J3_MIN_DEG,
        J3_MAX_DEG - j3,
        elbow - ELBOW_MIN_DEG,
        ELBOW_MAX_DEG - elbow,
    )


def reachable(x: float, y: float, z: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> bool:
    return margin_deg(x, y, z, x_bias_mm) >= 0


def between(start: Point, end: Point, share: float) -> Point:
    x, y, z = start
    return x + (end[0] - x) * share, y + (end[1] - y) * share, z + (end[2] - z) * share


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
