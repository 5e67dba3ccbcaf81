"""The limits that bring the arm to rest before a hand can touch it."""

import math

from gazearm.control.messages import STOP_DELAY_S, USUAL_LAG_S
from gazearm.control.safety.limit import FREE, SLOWEST_MM_S, Situation, Verdict, refused
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.control.safety.sighting import FAST_HAND_MM_S
from gazearm.control.scene.geometry import ARM_HALF_WIDTH_MM, Disc, arm_gap_mm
from gazearm.hardware.linkage import Point, joints_deg
from gazearm.hardware.table.mapping import CameraMapping

HAND_SPEED_MM_S = 300.0  # any hand, even one at rest or just out of view, may be coming this fast
HAND_MARGIN_MM = 20.0
CRAWL_MM_S = 10.0

_HEADROOM = 0.88  # drive a little under the limit, so that a force-stop is for surprises only
_FORESIGHT_S = 0.3
_SETTLE_AFTER_HALT_S = 0.4
_LUNGE_MM_S = 750.0
_SEATED_GAP_MM = 345.0  # from the arm to the edge of a hand whose middle is 400 mm away
_JOINT_BRAKING_DEG_S2 = 400.0  # in a force-stop


def safe_speed_mm_s(gap_mm: float, delay_s: float, braking_mm_s2: float, hand_mm_s: float = HAND_SPEED_MM_S) -> float:
    """The speed v at which the arm is at rest before a hand `gap_mm` away comes within the margin.

    gap = margin + hand speed × (delay + v/a) + v × delay + v²/2a
    """
    spare_mm = max(gap_mm - HAND_MARGIN_MM - hand_mm_s * delay_s, 0.0)
    linear_s = hand_mm_s / braking_mm_s2 + delay_s
    return 2 * spare_mm / (math.sqrt(linear_s**2 + 2 * spare_mm / braking_mm_s2) + linear_s)


class FreshView:
    """Nothing moves on a view that is missing, old or in doubt."""

    def __init__(self, stale_s: float) -> None:
        self._stale_s = stale_s

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        table = now.table
        if table is not None and table.problem:
            return refused(table.problem, StopCause.TABLE_VIEW)
        if table is None or not now.t - table.t <= self._stale_s:
            return refused(Reason.NO_PICTURES, StopCause.TABLE_VIEW)
        if table.hands and not math.isfinite(sum(map(sum, table.hands))):
            return refused(Reason.HAND_NOWHERE, StopCause.TABLE_VIEW)
        return FREE


class HandGap:
    """The nearer and the faster a hand, the slower the arm. If it is already too fast, it is force-stopped."""

    def __init__(self, braking_mm_s2: float) -> None:
        self._braking_mm_s2 = braking_mm_s2
        self._settled_t = -math.inf

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        if now.t < self._settled_t:  # after a halt, in case it was lost or the hand has only flickered out of view
            return refused(Reason.HAND_NEAR, StopCause.HAND)
        if now.table is None or not now.hands:
            return FREE
        delay_s = max(now.t - now.table.t, 0.0) + STOP_DELAY_S
        must_mm_s = may_mm_s = math.inf
        for disc, speed_mm_s, steady_mm_s in now.hands:
            hand_mm_s = max(speed_mm_s, HAND_SPEED_MM_S)
            gap_mm = _gap_mm(now.arm.x, now.arm.y, disc, now.load_radius_mm)
            must_mm_s = min(must_mm_s, safe_speed_mm_s(gap_mm, delay_s, self._braking_mm_s2, hand_mm_s))
            gap_mm = min(gap_mm, _gap_mm(end[0], end[1], disc, now.load_radius_mm))
            gap_mm -= min(steady_mm_s, HAND_SPEED_MM_S) * _FORESIGHT_S
            may_mm_s = min(may_mm_s, safe_speed_mm_s(gap_mm, max(delay_s, now.lag_s), self._braking_mm_s2, hand_mm_s))
        if now.queued_mm_s > must_mm_s:
            self._settled_t = now.t + _SETTLE_AFTER_HALT_S
            return refused(Reason.HAND_NEAR, StopCause.HAND)
        may_mm_s *= _HEADROOM
        return refused(Reason.HAND_NEAR) if may_mm_s < SLOWEST_MM_S else Verdict(may_mm_s)


def _gap_mm(x: float, y: float, hand: Disc, load_radius_mm: float) -> float:
    return min(arm_gap_mm(x, y, *hand), math.hypot(hand[0] - x, hand[1] - y) - hand[2] - load_radius_mm)


class Lunge:
    """A hand in view may set off at any moment. A late camera would show that too late for full speed."""

    def __init__(self, braking_mm_s2: float) -> None:
        self._braking_mm_s2 = braking_mm_s2

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        if not now.hands:
            return FREE
        return Verdict(max(safe_speed_mm_s(_SEATED_GAP_MM, now.lag_s, self._braking_mm_s2, _LUNGE_MM_S), CRAWL_MM_S))


class UnseenHand:
    """A fast hand may come into view at any moment, and a usual camera must leave time for a force-stop.

    That brakes each joint by itself, so it takes longest where a joint turns fastest for the tip's speed: swinging
    close to the base, and moving in or out at full stretch. The arm is then at rest by the touch, with no margin.
    """

    def __init__(self, x_bias_mm: float) -> None:
        self._x_bias_mm = x_bias_mm

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        before, after = joints_deg(*start, self._x_bias_mm), joints_deg(*end, self._x_bias_mm)
        turn_deg = max(abs(to - at) for at, to in zip(before, after, strict=True)) if before and after else 0.0
        if not turn_deg:
            return FREE
        braking_mm_s2 = _JOINT_BRAKING_DEG_S2 * math.dist(start, end) / turn_deg
        return Verdict(safe_speed_mm_s(_SEATED_GAP_MM + HAND_MARGIN_MM, USUAL_LAG_S, braking_mm_s2, FAST_HAND_MM_S))


class PictureEdge:
    """A hand may be just outside the picture. An arm that is too near its edge may only crawl away."""

    def __init__(self, mapping: CameraMapping, braking_mm_s2: float) -> None:
        self._sight_mm = mapping.sight_margin_mm
        self._braking_mm_s2 = braking_mm_s2

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        sight_mm = self._sight_mm(end[0], end[1])
        speed_mm_s = safe_speed_mm_s(sight_mm - ARM_HALF_WIDTH_MM, now.lag_s, self._braking_mm_s2)
        if speed_mm_s >= CRAWL_MM_S:
            return Verdict(speed_mm_s)
        # What is queued was judged as it was sent, and must not bar the way back.
        leaves = end == now.arm.queue_end or sight_mm >= self._sight_mm(start[0], start[1])
        return Verdict(CRAWL_MM_S) if leaves and sight_mm > 0 else refused(Reason.AT_EDGE_OF_VIEW)
