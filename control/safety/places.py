"""The limits on where the arm may be. One that finds itself somewhere forbidden may leave, but never go further in."""

import math
from collections.abc import Callable

from gazearm.control.safety.limit import FREE, Situation, Verdict, refused
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.control.scene import Bounds
from gazearm.control.scene.geometry import Disc, KeepOutZones, obstacle_gap_mm
from gazearm.hardware.linkage import Point, reachable

HEIGHT_TOLERANCE_MM = 0.5

_WELL_INSIDE_MM = 2.0
_POSE_ROUNDING_MM = 0.01


def _goes_in(gap_mm: Callable[[float, float], float], start: Point, end: Point) -> bool:
    end_gap_mm = gap_mm(end[0], end[1])
    if end_gap_mm >= 0:
        return False
    straight_up = end[2] > start[2] and end[:2] == start[:2]
    return end_gap_mm <= gap_mm(start[0], start[1]) and not straight_up


class TravelHeight:
    def __init__(self, carry_z_mm: float) -> None:
        self._lowest_z_mm = carry_z_mm - HEIGHT_TOLERANCE_MM

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        too_low = min(start[2], end[2]) < self._lowest_z_mm and math.dist(start[:2], end[:2]) > _POSE_ROUNDING_MM
        return refused(Reason.TOO_LOW_TO_TRAVEL) if too_low else FREE


class Floor:
    def __init__(self, floor_z_mm: float) -> None:
        self._floor_z_mm = floor_z_mm

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        return refused(Reason.BELOW_FLOOR) if end[2] < self._floor_z_mm and end[2] <= start[2] else FREE


class Reach:
    def __init__(self, x_bias_mm: float) -> None:
        self._x_bias_mm = x_bias_mm

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        return FREE if reachable(*end, self._x_bias_mm) else refused(Reason.OUT_OF_REACH)


class InBounds:
    def __init__(self, bounds: Bounds) -> None:
        self._depth_mm = bounds.depth_mm

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        return refused(Reason.AT_EDGE) if _goes_in(self._depth_mm, start, end) else FREE


class ClearOfObstacles:
    """The scene's own and those that the camera sees, with the load as part of the tool."""

    def __init__(self, fixed: tuple[Disc, ...]) -> None:
        self._fixed = fixed

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        obstacles = self._fixed + now.table.things if now.table else self._fixed
        if obstacles and _goes_in(lambda x, y: obstacle_gap_mm(x, y, obstacles, now.load_radius_mm), start, end):
            return refused(Reason.OBSTACLE)
        return FREE


class OutOfZones:
    def __init__(self, zones: KeepOutZones) -> None:
        self._zones = zones

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        goes_in = _goes_in(lambda x, y: self._zones.gap_mm(x, y, now.load_radius_mm), start, end)
        return refused(Reason.ZONE) if goes_in else FREE


class NotInZone:
    """Deep in a zone, no way out can be told to be safe."""

    def __init__(self, zones: KeepOutZones) -> None:
        self._zones = zones

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        inside = not now.arm.moving and self._zones.gap_mm(now.arm.x, now.arm.y) < -_WELL_INSIDE_MM
        return refused(Reason.IN_ZONE) if inside else FREE


class QueuedPathClear:
    """Something may be put down on travel that the gate has already let through."""

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        if now.table is None or not now.table.things:
            return FREE
        start_mm, end_mm = (obstacle_gap_mm(x, y, now.table.things, now.load_radius_mm) for x, y, _ in (start, end))
        runs_into = end_mm < min(start_mm, 0.0) - _POSE_ROUNDING_MM
        return refused(Reason.THING_ON_PATH, StopCause.THING) if runs_into else FREE
