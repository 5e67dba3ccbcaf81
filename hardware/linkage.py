"""The arm's links: where they put the wrist and how far they reach, in mm and degrees. The sizes are a Magician's.

The origin is where the base axis meets the shoulder axis; x is forward, y left, and z the height of the wrist. J2 is
the rear arm's angle from vertical, and J3 the forearm's angle below horizontal, whatever J2 is.
"""

from math import acos, atan2, cos, degrees, hypot, inf, radians, sin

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

_LINKS_MM2 = REAR_ARM_MM**2 - FOREARM_MM**2


def forward(j1: float, j2: float, j3: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> Point:
    j1, j2, j3 = radians(j1), radians(j2), radians(j3)
    radius = REAR_ARM_MM * sin(j2) + FOREARM_MM * cos(j3) + x_bias_mm
    return radius * cos(j1), radius * sin(j1), REAR_ARM_MM * cos(j2) - FOREARM_MM * sin(j3)


def joints_deg(x: float, y: float, z: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> Point | None:
    """(J1, J2, J3), whatever the joint limits. None if the links cannot span the distance."""
    out = hypot(x, y) - x_bias_mm
    span = hypot(out, z)
    if not FOREARM_MM - REAR_ARM_MM < span < FOREARM_MM + REAR_ARM_MM:  # also refuses NaN
        return None
    rise = atan2(z, out) + acos(max(-1.0, min((_LINKS_MM2 + span * span) / (2 * REAR_ARM_MM * span), 1.0)))
    j3 = atan2(REAR_ARM_MM * sin(rise) - z, out - REAR_ARM_MM * cos(rise))
    return degrees(atan2(y, x)), 90 - degrees(rise), degrees(j3)


def margin_deg(x: float, y: float, z: float, x_bias_mm: float = DEFAULT_X_BIAS_MM) -> float:
    """How far the tightest joint is inside our limits: negative outside them, and -inf with no solution."""
    if (joints := joints_deg(x, y, z, x_bias_mm)) is None:
        return -inf
    j1, j2, j3 = joints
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
