"""The safety gate. Every motion and every switch of the tool passes it, and nothing else makes a `Move`."""

import math
from collections import deque
from dataclasses import dataclass

from gazearm.control.messages import Move, Observation, SetTool, Setup
from gazearm.control.safety import attention, hands, low, places, speeds
from gazearm.control.safety.limit import SLOWEST_MM_S, Attention, Limit, Situation, Verdict, refused, strictest
from gazearm.control.safety.reasons import Reason
from gazearm.control.safety.sighting import Sighting
from gazearm.control.scene.geometry import KeepOutZones, fixed_obstacles
from gazearm.hardware.arm import ArmState
from gazearm.hardware.linkage import between

STALE_TABLE_S = 0.35

_CHECK_EVERY_MM = 2.0


@dataclass(frozen=True, slots=True)
class Stretch:
    """A straight piece of travel that is asked for, from the end of what is already queued."""

    x: float
    y: float
    z: float
    speed_mm_s: float


class Gate:
    """Call `watch` first in each tick. The other methods judge by what it was shown."""

    _now: Situation

    def __init__(self, setup: Setup) -> None:
        scene, levels = setup.scene, setup.scene.levels
        self.acceleration_mm_s2 = scene.limits.acceleration_mm_s2
        self.braking_mm_s2 = braking_mm_s2 = speeds.braking_mm_s2(setup)
        self.top_speed_mm_s = speeds.top_speed_mm_s(setup)
        self.sighting = Sighting()
        self.verdict = Verdict()  # on this tick, before any new travel
        self.trusts_view = False
        self._sent_mm = 0.0
        self._queued: deque[tuple[float, float]] = deque()  # where each stretch ends on the odometer, and its speed

        zones = KeepOutZones(scene)
        self._view: list[Limit] = [hands.FreshView(STALE_TABLE_S)] if setup.table_camera else []
        # Asked about each 2 mm of a new stretch.
        self._ground: list[Limit] = [
            places.InBounds(scene.bounds),
            places.ClearOfObstacles(fixed_obstacles(scene)),
            places.OutOfZones(zones),
        ]
        paper = setup.pen_paper
        floor = low.PaperFloor(levels.floor_z_mm, paper) if paper else places.Floor(levels.floor_z_mm)
        self._path: list[Limit] = [floor, places.Reach(setup.x_bias_mm), *self._ground]
        near_hands: list[Limit] = [hands.HandGap(braking_mm_s2)]
        if scene.table_camera and setup.table_camera:
            near_hands.append(hands.PictureEdge(scene.table_camera, braking_mm_s2))
        # Asked about a new stretch as a whole.
        height = low.LowOnlyWhereTaught(levels.carry_z_mm, paper.outline if paper else low.push_lanes(setup.activity))
        self._stretch: list[Limit] = [height, speeds.SlowDescent(), *near_hands]
        if setup.table_camera:
            self._stretch.append(hands.UnseenHand(setup.x_bias_mm))
        # Asked in every tick about what is queued. The order settles which reason is given.
        self._standing: list[Limit] = [
            attention.ActionTime(),
            attention.PageShown(),
            *([attention.StopKey()] if setup.real_arm else []),
            places.NotInZone(zones),
            *self._view,
            *near_hands,
            hands.Lunge(braking_mm_s2),
            places.QueuedPathClear(),
            attention.FreshGaze(),
            speeds.TopSpeed(setup),
        ]

    def watch(self, seen: Observation, arm: ArmState, load_radius_mm: float, participant: Attention | None) -> Verdict:
        """Take in this tick, and judge whether anything may move and whether what is queued must be force-stopped."""
        here = arm.x, arm.y, arm.z
        self._now = now = Situation(seen.t, arm, seen.table, seen.pages, participant, load_radius_mm)
        self.trusts_view = not strictest(self._view, now, here, here).halt
        if seen.table is not None and self.trusts_view:
            self.sighting.see(seen.t, seen.table, here[:2])
            now.hands, now.lag_s = self.sighting.hands, self.sighting.lag_s
        now.queued_mm_s = self._queued_speed_mm_s(arm)
        self.verdict = strictest(self._standing, now, here, arm.queue_end)
        return self.verdict

    def admit(self, stretch: Stretch) -> Move | Verdict:
        """As much of the stretch as is safe, as fast as is safe; or the verdict that refuses all of it."""
        if not self.verdict.speed_mm_s:
            return self.verdict
        if not math.isfinite(stretch.x + stretch.y + stretch.z + stretch.speed_mm_s):
            return refused(Reason.NOT_FINITE)
        if stretch.speed_mm_s < SLOWEST_MM_S:
            return refused(Reason.TOO_SLOW)
        now, target = self._now, (stretch.x, stretch.y, stretch.z)
        start = end = now.arm.queue_end
        pieces = max(1, math.ceil(math.dist(start, target) / _CHECK_EVERY_MM))
        for piece in range(1, pieces + 1):
            further = between(start, target, piece / pieces)
            verdict = strictest(self._path, now, end, further)
            if not verdict.speed_mm_s:
                if piece == 1:
                    return verdict
                break
            end = further
        verdict = strictest(self._stretch, now, start, end)
        if not verdict.speed_mm_s:
            return verdict
        speed_mm_s = float(math.floor(min(stretch.speed_mm_s, self.verdict.speed_mm_s, verdict.speed_mm_s)))
        self._sent_mm += math.dist(start, end)
        self._queued.append((self._sent_mm, speed_mm_s))
        return Move(*end, speed_mm_s)

    def admit_tool(self, switch: SetTool, by_operator: bool = False) -> SetTool | Verdict:
        """The tool switches only at rest, and when the arm could move. The operator's hand is meant to be there."""
        if not (self.verdict.speed_mm_s or by_operator):
            return self.verdict
        return refused(Reason.STILL_MOVING) if self._now.arm.moving else switch

    def allows(self, x: float, y: float) -> bool:
        """Whether the tip may stand here, hands aside."""
        place = x, y, self._now.arm.z
        return bool(strictest(self._ground, self._now, place, place).speed_mm_s)

    def _queued_speed_mm_s(self, arm: ArmState) -> float:
        while self._queued and self._queued[0][0] < self._sent_mm - arm.ahead_mm:
            self._queued.popleft()
        asked_mm_s = max([speed_mm_s for _, speed_mm_s in self._queued], default=self.top_speed_mm_s)
        return min(asked_mm_s, math.sqrt(2 * self.acceleration_mm_s2 * arm.ahead_mm))
