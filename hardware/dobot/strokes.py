"""The part of first contact that measures how evenly the arm moves, and how soon it stops."""

from collections.abc import Iterator
from itertools import pairwise
from math import dist

from gazearm.hardware.arm import STOPPING_FROM_MM_S, shortest_stretch_mm
from gazearm.hardware.dobot.diagnosis import Finding
from gazearm.hardware.dobot.driver import Dobot
from gazearm.hardware.dobot.errors import OutOfReach
from gazearm.hardware.dobot.path import MAX_AHEAD_MM
from gazearm.hardware.linkage import Point, between

STROKE_MM = 60.0
_SPEEDS_MM_S = (25.0, 50.0, STOPPING_FROM_MM_S)
_ACCELERATION_MM_S2 = 400.0
_TICK_S = 1 / 30


def with_small_moves(arm: Dobot) -> Iterator[Finding]:
    """Level strokes from where the arm is, and back again."""
    arm.set_limits(max(_SPEEDS_MM_S), _ACCELERATION_MM_S2)
    start = arm.pose()[:3]
    end = _stroke_end(arm, start)
    runs = {f"{speed:g}": _stroke(arm, start, end, speed) for speed in _SPEEDS_MM_S}
    slowest, fastest = min(run[0] for run in runs.values()), max(run[1] for run in runs.values())
    summary = f"{slowest:.0%} to {fastest:.0%} of the speed asked for, at 25 to 100 mm/s"
    yield Finding("smoothness", summary, {"least_and_most_share_by_mm_s": runs}, fastest > 1.2, slowest < 0.7)

    slowest, _ = _stroke(arm, start, end, 50.0, wobble_mm_s=1.0)
    summary = "blend" if slowest >= 0.7 else f"slow the arm to {slowest:.0%}"
    yield Finding("blend_across_settings", summary, {"least_share": slowest}, uneven=slowest < 0.7)

    distances = {f"{speed:g}": _stopping_distance_mm(arm, start, end, speed) for speed in _SPEEDS_MM_S}
    summary = ", ".join(f"{mm:.1f} mm from {speed} mm/s" for speed, mm in distances.items())
    yield Finding("stopping_distance", summary, {"mm_by_mm_s": distances}, max(distances.values()) > 15)


def stopping_mm(finding: Finding) -> float | None:
    """The longest stopping distance, if that is what this finding measured."""
    if finding.topic != "stopping_distance" or not isinstance(finding.values, dict):
        return None
    return float(max(finding.values["mm_by_mm_s"].values()))


def _stroke_end(arm: Dobot, start: Point) -> Point:
    for dx, dy in ((0, 1), (0, -1), (1, 0), (-1, 0)):
        end = (start[0] + dx * STROKE_MM, start[1] + dy * STROKE_MM, start[2])
        try:
            arm.geometry.check_line(start, end)
            arm.geometry.check_target(start)
        except OutOfReach:
            continue
        return end
    raise OutOfReach("The arm is too near its limits for the test moves. Run 'gazearm arm home', then check again.")


def _drive(arm: Dobot, end: Point, speed_mm_s: float, wobble_mm_s: float = 0.0) -> Iterator[tuple[float, Point]]:
    """Hold a direction as the controller does, giving the time and place at each tick."""
    clock = arm.clock
    while True:
        tick = clock.now()
        state = arm.state()
        yield clock.now(), (state.x, state.y, state.z)
        left_mm = dist(state.queue_end, end)
        if state.alarms or (left_mm < 0.1 and not state.moving):
            return
        wobble_mm_s = -wobble_mm_s
        wanted_mm = min(MAX_AHEAD_MM, arm.braking_mm(speed_mm_s) + 3 * speed_mm_s * _TICK_S) - state.ahead_mm
        if left_mm >= 0.1 and wanted_mm >= min(left_mm, shortest_stretch_mm(speed_mm_s)):
            arm.extend(*between(state.queue_end, end, min(1.0, wanted_mm / left_mm)), speed_mm_s + wobble_mm_s)
        clock.sleep(tick + _TICK_S - clock.now())


def _stroke(arm: Dobot, start: Point, end: Point, speed_mm_s: float, wobble_mm_s: float = 0.0) -> tuple[float, float]:
    """The least and most speed between the ramps, as shares of that asked for."""
    samples = list(_drive(arm, end, speed_mm_s, wobble_mm_s))
    arm.move_to(*start, speed_mm_s=50.0)
    ramp_mm = arm.braking_mm(speed_mm_s) + 1
    cruise = [(t, place) for t, place in samples if min(dist(place, start), dist(place, end)) > ramp_mm]
    # Over two ticks, so that jitter in the time of a reply counts for less.
    shares = [dist(a, b) / (t1 - t0) / speed_mm_s for (t0, a), (t1, b) in pairwise(cruise[::2])]
    return min(shares, default=0.0), max(shares, default=0.0)


def _stopping_distance_mm(arm: Dobot, start: Point, end: Point, speed_mm_s: float) -> float:
    """From the last pose before `stop()`, so it includes the delay on the wire."""
    place = next((place for _, place in _drive(arm, end, speed_mm_s) if dist(place, start) > 20), start)
    arm.stop()
    arm.clock.sleep(1.0)
    distance_mm = dist(place, arm.pose()[:3])
    arm.move_to(*start, speed_mm_s=50.0)
    return distance_mm
