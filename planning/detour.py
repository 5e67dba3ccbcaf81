"""The geometric way round an obstacle: leave the straight line for a circle about it."""

import math
from collections.abc import Sequence

Point = tuple[float, float]

_ARC_STEP = 0.25  # radians round the circle to aim at, when already on it


def circular_detour(start: Point, goal: Point, circles: Sequence[tuple[float, float, float]]) -> Point:
    """The point to head for: the goal, or a point on the first circle in the way.

    It passes on the side of the origin, since an arm based there cannot go round the far side.
    """
    length = math.dist(start, goal)
    if length == 0:
        return goal
    ahead_x, ahead_y = (goal[0] - start[0]) / length, (goal[1] - start[1]) / length
    in_the_way = []
    for x, y, radius in circles:
        along = min(max((x - start[0]) * ahead_x + (y - start[1]) * ahead_y, 0.0), length)
        if along > 0 and math.hypot(start[0] + along * ahead_x - x, start[1] + along * ahead_y - y) < radius:
            in_the_way.append((along, x, y, radius))
    if not in_the_way:
        return goal
    _, x, y, radius = min(in_the_way)
    bearing = math.atan2(start[1] - y, start[0] - x)
    turn = max(math.acos(min(1.0, radius / max(math.dist(start, (x, y)), 1e-9))), _ARC_STEP)
    tangents = [
        (x + radius * math.cos(angle), y + radius * math.sin(angle)) for angle in (bearing - turn, bearing + turn)
    ]
    return min(tangents, key=lambda point: math.hypot(*point))
