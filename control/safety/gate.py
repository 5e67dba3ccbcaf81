"""The safety gate. Every motion in every mode passes through it, and nothing else makes a `Move`."""

import math
from collections import deque
from dataclasses import dataclass

from gazearm.control.messages import TICK_S, Move, Setup, TableView
from gazearm.control.scene.geometry import (
    ARM_HALF_WIDTH_MM,
    Disc,
    KeepOutZones,
    fixed_obstacles,
    hand_gap_mm,
    obstacle_gap_mm,
)
from gazearm.hardware.arm import ArmState
from gazearm.hardware.linkage import reachable

HAND_SPEED_MM_S = 300.0  # the fastest hand that the arm is sure to stop for
HAND_MARGIN_MM = 20.0
STOP_DELAY_S = TICK_S + 0.012  # until the next chance to stop, and from there to the arm
USUAL_DELAY_S = 0.1 + STOP_DELAY_S  # with a camera's own delay
STALE_TABLE_S = 0.35
BLIND_SPEED_MM_S = 25.0
DESCENT_SPEED_MM_S = 30.0
HEIGHT_TOLERANCE_MM = 0.5

_SLOWEST_MM_S = 2.0
_HEADROOM = 0.88  # drive a little under the limit, so that a force-stop is for surprises only
_FORESIGHT_S = 0.3
_SETTLE_AFTER_HALT_S = 0.4
_DELAY_FADES_S = 0.0005  # in each tick
_CHECK_EVERY_MM = 2.0
_LONGEST_BRAKING_S = 0.25  # what is left of the 0.6 s in which a lost face must stop the arm
_WELL_INSIDE_MM = 2.0

HAND_NEAR = "Waiting: a hand is too close to the arm."
IN_ZONE = "The arm is inside a keep-out zone. Check that everyone is clear, then press Home."


def safe_speed_mm_s(gap_mm: float, delay_s: float, acceleration_mm_s2: float) -> float:
    """The speed v at which the arm is at rest before a hand `gap_mm` away comes within the margin.

    gap = margin + hand speed × (delay + v/a) + v × delay + v²/2a
    """
    spare_mm = gap_mm - HAND_MARGIN_MM - HAND_SPEED_MM_S * delay_s
    if spare_mm <= 0:
        return 0.0
    linear_s = HAND_SPEED_MM_S / acceleration_mm_s2 + delay_s
    return acceleration_mm_s2 * (math.sqrt(linear_s**2 + 2 * spare_mm / acceleration_mm_s2) - linear_s)


@dataclass(frozen=True, slots=True)
class Stretch:
    """A straight piece of travel that is asked for, from the end of what is already queued."""

    x: float
    y: float
    z: float
    speed_mm_s: float


class Gate:
    def __init__(self, setup: Setup) -> None:
        scene = setup.scene
        self._setup = setup
        self._zones = KeepOutZones(scene)
        self._fixed = fixed_obstacles(scene)
        self.acceleration_mm_s2 = scene.limits.acceleration_mm_s2
        self.top_speed_mm_s = min(scene.limits.speed_mm_s, _LONGEST_BRAKING_S * self.acceleration_mm_s2)
        if setup.real_arm and not setup.table_camera:
            self.top_speed_mm_s = min(self.top_speed_mm_s, BLIND_SPEED_MM_S)
        self._table: TableView | None = None
        self._obstacles: tuple[Disc, ...] = self._fixed
        self._load_radius_mm = 0.0
        self._closing_mm_s = 0.0
        self._delay_s = self._worst_delay_s = STOP_DELAY_S
        self._quiet_until = -math.inf
        self._sent_mm = 0.0
        self._queued: deque[tuple[float, float]] = deque()  # where each stretch ends on the odometer, and its speed
        self.trusts_view = False
        self.closed: str | None = None  # why nothing may move now
        self.speed_now_mm_s = self.top_speed_mm_s

    def watch(self, t: float, arm: ArmState, table: TableView | None, load_radius_mm: float) -> bool:
        """Take in this tick's view. True means that motion already queued is unsafe and must be force-stopped."""
        last, self._table, self._load_radius_mm = self._table, table, load_radius_mm
        while self._queued and self._queued[0][0] < self._sent_mm - arm.ahead_mm:
            self._queued.popleft()
        self.closed, self.speed_now_mm_s = self._view_problem(t, table), self.top_speed_mm_s
        self.trusts_view = self.closed is None
        if not arm.moving and self._zones.gap_mm(arm.x, arm.y) < -_WELL_INSIDE_MM:
            self.closed = IN_ZONE
        if self.closed or table is None:
            return self.closed is not None
        self._obstacles = self._fixed + table.things
        self._delay_s = max(0.0, t - table.t) + STOP_DELAY_S
        # A view's age goes up and down from tick to tick. Driving by the recent worst avoids a stop at each peak.
        self._worst_delay_s = max(self._delay_s, self._worst_delay_s - _DELAY_FADES_S)
        if table.hands:
            gap_mm = self._hand_gap_mm(arm.x, arm.y)
            if last is not None and last.hands and table.t > last.t:
                closing_mm_s = (hand_gap_mm(arm.x, arm.y, last.hands) - hand_gap_mm(arm.x, arm.y, table.hands)) / (
                    table.t - last.t
                )
                self._closing_mm_s += 0.3 * (
                    min(max(closing_mm_s, -HAND_SPEED_MM_S), HAND_SPEED_MM_S) - self._closing_mm_s
                )
            limit_mm_s = safe_speed_mm_s(gap_mm, self._delay_s, self.acceleration_mm_s2)
            if arm.moving and (limit_mm_s == 0 or self._queued_speed_mm_s(arm) > limit_mm_s):
                self._quiet_until = t + _SETTLE_AFTER_HALT_S
                self.closed = HAND_NEAR
                return True
            self.speed_now_mm_s = self._driving_speed_mm_s(*arm.queue_end[:2], gap_mm)
        if mapping := self._setup.scene.table_camera:
            # A hand may be just outside the picture.
            unseen_gap_mm = mapping.sight_margin_mm(*arm.queue_end[:2]) - ARM_HALF_WIDTH_MM
            unseen_mm_s = safe_speed_mm_s(unseen_gap_mm, USUAL_DELAY_S, self.acceleration_mm_s2)
            self.speed_now_mm_s = min(self.speed_now_mm_s, unseen_mm_s)
        if self.speed_now_mm_s < _SLOWEST_MM_S or t < self._quiet_until:
            self.closed = HAND_NEAR
        # Something may have been put down on the path that is already queued.
        return bool(table.things) and self._obstacle_gap_mm(*arm.queue_end[:2]) < 0 <= self._obstacle_gap_mm(
            arm.x, arm.y
        )

    def admit(self, stretch: Stretch, arm: ArmState) -> Move | str:
        """As much of the stretch as is safe, as fast as is safe; or the reason why none of it is."""
        if self.closed:
            return self.closed
        if not math.isfinite(stretch.x + stretch.y + stretch.z + stretch.speed_mm_s):
            return "The move was not a finite number."
        x, y, z = arm.queue_end
        dx, dy, dz = stretch.x - x, stretch.y - y, stretch.z - z
        length_mm = math.sqrt(dx * dx + dy * dy + dz * dz)
        if math.hypot(dx, dy) > 0.01 and min(z, stretch.z) < self._setup.scene.levels.carry_z_mm - HEIGHT_TOLERANCE_MM:
            return "The arm must rise to its carrying height before it travels."
        steps = max(1, math.ceil(length_mm / _CHECK_EVERY_MM))
        end = arm.queue_end
        for step in range(1, steps + 1):
            point = (x + dx * step / steps, y + dy * step / steps, z + dz * step / steps)
            if refusal := self._refusal(point, end):
                if step == 1:
                    return refusal
                break
            end = point
        speed_mm_s = min(stretch.speed_mm_s, self.speed_now_mm_s, self._driving_speed_mm_s(end[0], end[1], math.inf))
        if dz < -0.01:
            speed_mm_s = min(speed_mm_s, DESCENT_SPEED_MM_S)
        if speed_mm_s < _SLOWEST_MM_S:
            return HAND_NEAR
        self._sent_mm += math.dist(arm.queue_end, end)
        self._queued.append((self._sent_mm, speed_mm_s))
        return Move(*end, float(math.floor(speed_mm_s)))

    def allows(self, x: float, y: float) -> bool:
        """Whether the tip may stand here, hands aside."""
        return min(self._setup.scene.bounds.depth_mm(x, y), self._obstacle_gap_mm(x, y), self._zone_gap_mm(x, y)) >= 0

    def _view_problem(self, t: float, table: TableView | None) -> str | None:
        if not self._setup.table_camera:
            return None
        if table is not None and table.problem:
            return table.problem
        if table is None or not t - table.t <= STALE_TABLE_S:
            return "The table camera is not sending pictures. Check its cable."
        if table.hands and not math.isfinite(sum(map(sum, table.hands))):
            return "The table camera reported a hand at no definite place."
        return None

    def _refusal(self, point: tuple[float, float, float], before: tuple[float, float, float]) -> str | None:
        """An arm that finds itself somewhere forbidden may leave, but never go further in."""
        x, y, z = point
        scene = self._setup.scene
        if z < scene.levels.floor_z_mm and z <= before[2]:
            return "That would take the tool below the table's height."
        if not reachable(x, y, z, self._setup.x_bias_mm):
            return "The arm cannot reach there at this height. Check the scene's heights and bounds."
        straight_up = z > before[2] and (x, y) == before[:2]
        for gap_mm, reason in (
            (scene.bounds.depth_mm, "The arm is at the edge of its workspace."),
            (self._obstacle_gap_mm, "An obstacle is in the way."),
            (self._zone_gap_mm, "A keep-out zone is in the way."),
        ):
            gap_now_mm = gap_mm(x, y)
            if gap_now_mm < 0 and gap_now_mm <= gap_mm(before[0], before[1]) and not straight_up:
                return reason
        return None

    def _obstacle_gap_mm(self, x: float, y: float) -> float:
        return obstacle_gap_mm(x, y, self._obstacles, self._load_radius_mm)

    def _zone_gap_mm(self, x: float, y: float) -> float:
        return self._zones.gap_mm(x, y, self._load_radius_mm)

    def _hand_gap_mm(self, x: float, y: float) -> float:
        hands = self._table.hands if self._table else ()
        gap_mm = hand_gap_mm(x, y, hands)
        if self._load_radius_mm:
            return min(gap_mm, obstacle_gap_mm(x, y, hands, self._load_radius_mm))
        return gap_mm

    def _driving_speed_mm_s(self, x: float, y: float, other_gap_mm: float) -> float:
        if self._table is None or not self._table.hands:
            return self.top_speed_mm_s
        gap_mm = min(self._hand_gap_mm(x, y), other_gap_mm) - max(self._closing_mm_s, 0.0) * _FORESIGHT_S
        return min(
            self.top_speed_mm_s, _HEADROOM * safe_speed_mm_s(gap_mm, self._worst_delay_s, self.acceleration_mm_s2)
        )

    def _queued_speed_mm_s(self, arm: ArmState) -> float:
        """The fastest that the arm can be going, or will go, on what it has been sent."""
        asked_mm_s = max([speed_mm_s for _, speed_mm_s in self._queued], default=self.top_speed_mm_s)
        return min(asked_mm_s, math.sqrt(2 * self.acceleration_mm_s2 * arm.ahead_mm))
