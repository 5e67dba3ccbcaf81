"""One hand dashes at an arm that is being steered at full speed. How fast is the arm going when they touch?"""

import math
import random
from dataclasses import dataclass

from gazearm.control.messages import TICK_S, Command, Event, GazeSample, Observation, TableView
from gazearm.control.scene import Bounds
from gazearm.control.scene.geometry import Disc, Point, hand_gap_mm, nearest_on_arm
from gazearm.hardware.table.mapping import USUAL_DELAY_S
from gazearm.sim.rig import Rig

HAND_RADIUS_MM = 40.0

_RUN_UP_S = (0.55, 0.8)
_ROOM_AHEAD_MM = 80.0
_INSTANT_S = 0.002


@dataclass(frozen=True)
class Dash:
    """`distance_mm` is from the hand's middle to the nearest point of the arm's centre line, as it sets off.

    The hand comes into view there at its full speed, or has been resting there in view. It follows the arm.
    """

    speed_mm_s: float
    distance_mm: float = 400.0
    from_rest: bool = False
    delay_s: float = USUAL_DELAY_S
    frame_s: float = TICK_S


@dataclass(frozen=True)
class Touch:
    """The arm's true speed, in mm/s."""

    as_hand_set_off: float
    at_contact: float


def run_dash(dash: Dash, seed: int) -> Touch:
    """The seed picks the arm's place and heading, the hand's bearing, and the moment between two camera frames."""
    return _Trial(dash, random.Random(f"dash {seed}")).run()


class _Trial:
    def __init__(self, dash: Dash, rng: random.Random) -> None:
        self._dash = dash
        start, heading = _straight_run(rng)
        self._rig = rig = Rig(start=start)
        rig.sink = self._between_ticks
        self._look = rig.arrow(*heading)
        self._first_frame_t = rig.t - dash.delay_s
        run_up_s = rng.uniform(*_RUN_UP_S)
        self._sets_off_t = rig.t + run_up_s
        # Where the tip will be by then, near enough: the hand is put in its exact place when it sets off.
        run_mm = 100 * (run_up_s - 0.35)
        tip = start[0] + heading[0] * run_mm, start[1] + heading[1] * run_mm
        self._bearing = math.atan2(tip[1], tip[0]) + math.radians(rng.uniform(-110, 110))
        self._origin = self._away_from(tip)
        self._legs: list[tuple[float, Point, Point]] = []  # from when, from where, and toward where
        self._touch = Touch(0.0, math.nan)

    def run(self) -> Touch:
        rig, dash = self._rig, self._dash
        while math.isnan(self._touch.at_contact):
            frames = math.floor((rig.t - dash.delay_s - self._first_frame_t) / dash.frame_s + 1e-6)
            seen_t = self._first_frame_t + frames * dash.frame_s
            in_view = dash.from_rest or seen_t >= self._sets_off_t
            rig.step_with(GazeSample(rig.t, self._look), TableView(seen_t, (self._hand(seen_t),) if in_view else ()))
        return self._touch

    def _away_from(self, tip: Point) -> Point:
        x, y = (tip[0] + 1000 * math.cos(self._bearing), tip[1] + 1000 * math.sin(self._bearing))
        near = nearest_on_arm(*tip, x, y)
        share = self._dash.distance_mm / math.dist(near, (x, y))
        return near[0] + (x - near[0]) * share, near[1] + (y - near[1]) * share

    def _aim_from(self, t: float, place: Point) -> None:
        self._legs.append((t, place, nearest_on_arm(*self._rig.tip, *place)))

    def _hand(self, t: float) -> Disc:
        for since_t, (x, y), (to_x, to_y) in reversed(self._legs):
            if t >= since_t:
                share = self._dash.speed_mm_s * (t - since_t) / math.hypot(to_x - x, to_y - y)
                return x + (to_x - x) * share, y + (to_y - y) * share, HAND_RADIUS_MM
        return *self._origin, HAND_RADIUS_MM

    def _between_ticks(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        """Follow the truth in small steps, since a fast hand covers 50 mm in a tick."""
        rig, next_t = self._rig, now.t + TICK_S
        if not self._legs:
            if self._sets_off_t > next_t - _INSTANT_S:
                return
            rig.clock.sleep(self._sets_off_t - rig.clock.now())
            self._origin = self._away_from(rig.tip)
            self._aim_from(self._sets_off_t, self._origin)
            self._touch = Touch(self._speed_mm_s(), math.nan)
        self._aim_from(rig.clock.now(), self._hand(rig.clock.now())[:2])
        while (t := rig.clock.now()) < next_t - _INSTANT_S:
            gap_mm = hand_gap_mm(*rig.tip, [self._hand(t)])
            if gap_mm <= 0:
                self._touch = Touch(self._touch.as_hand_set_off, self._speed_mm_s())
                return
            rig.clock.sleep(min(max(gap_mm / (self._dash.speed_mm_s + 100), _INSTANT_S / 2), next_t - t))

    def _speed_mm_s(self) -> float:
        before = self._rig.firmware.tip
        self._rig.clock.sleep(_INSTANT_S)
        return math.dist(before, self._rig.firmware.tip) / _INSTANT_S


def _straight_run(rng: random.Random) -> tuple[Point, Point]:
    """A start, and one of the eight directions in which there is room to reach full speed."""
    bounds = Bounds()
    while True:
        x, y, angle = rng.uniform(0, 310), rng.uniform(-310, 310), rng.randrange(8) * math.tau / 8
        dx, dy = math.cos(angle), math.sin(angle)
        if all(bounds.depth_mm(x + dx * run, y + dy * run) > 5 for run in (0, _ROOM_AHEAD_MM / 2, _ROOM_AHEAD_MM)):
            return (x, y), (dx, dy)
