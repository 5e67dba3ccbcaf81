"""An independent check of the hand rule, from true positions."""

import math
from collections.abc import Sequence

from gazearm.control.scene.geometry import ARM_HALF_WIDTH_MM, Disc, Point

NEAR_MM = 20.0
_POINTS_ALONG_ARM = 60


def approach_speed_mm_s(before: Point, tip: Point, elapsed_s: float, hands: Sequence[Disc]) -> float:
    """The fastest that any part of the arm within 20 mm of a hand's edge moved toward that hand."""
    if before == tip:
        return 0.0
    fastest_mm_s = 0.0
    for x, y, radius_mm in hands:
        reach_mm = radius_mm + ARM_HALF_WIDTH_MM + NEAR_MM
        if abs(x * tip[1] - y * tip[0]) > reach_mm * math.hypot(*tip):
            continue
        for index in range(1, _POINTS_ALONG_ARM + 1):
            share = index / _POINTS_ALONG_ARM
            distance_mm = math.hypot(x - share * tip[0], y - share * tip[1])
            if distance_mm <= reach_mm:
                was_mm = math.hypot(x - share * before[0], y - share * before[1])
                fastest_mm_s = max(fastest_mm_s, (was_mm - distance_mm) / elapsed_s)
    return fastest_mm_s
