"""The limits on going low: a pen or a pusher travels there only inside an area that was taught for it."""

import math
from itertools import pairwise

import shapely

from gazearm.control.play.paper import Paper
from gazearm.control.play.playset import Playset
from gazearm.control.safety.limit import FREE, Situation, Verdict, refused
from gazearm.control.safety.places import Floor, TravelHeight
from gazearm.control.safety.reasons import Reason
from gazearm.hardware.linkage import Point

LANE_HALF_WIDTH_MM = 5.0

_PEN_GIVES_MM = 0.6


def push_lanes(activity: Playset | None) -> shapely.Geometry:
    lanes = []
    for routine in activity.routines if activity and not activity.pen else ():
        for start, end in pairwise(step for step in routine.steps if step.to):
            if end.do == "push":
                half_width_mm = LANE_HALF_WIDTH_MM + (start.scatter_mm or 0.0)
                lanes.append(shapely.LineString([start.to, end.to]).buffer(half_width_mm))
    return shapely.union_all(lanes)


class LowOnlyWhereTaught:
    """The operator's moves and the person's steering are judged alike, by the area alone."""

    def __init__(self, carry_z_mm: float, area: shapely.Geometry) -> None:
        self._elsewhere, self._area = TravelHeight(carry_z_mm), area

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        verdict = self._elsewhere.judge(now, start, end)
        is_taught = not verdict.speed_mm_s and self._area.covers(shapely.LineString([start[:2], end[:2]]))
        return FREE if is_taught else verdict


class PaperFloor:
    """Under a pen the floor is the paper, whose height was taught at each corner."""

    def __init__(self, floor_z_mm: float, paper: Paper) -> None:
        self._elsewhere, self._paper = Floor(floor_z_mm), paper

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        x, y, z = end
        if not self._paper.covers(x, y):
            return self._elsewhere.judge(now, start, end)
        rises = z > start[2] and math.dist(start[:2], (x, y)) < z - start[2]
        return refused(Reason.BELOW_FLOOR) if z < self._paper.z_mm(x, y) - _PEN_GIVES_MM and not rises else FREE
