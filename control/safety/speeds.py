"""The limits on speed that hold on an empty table too."""

from gazearm.control.messages import RIDE_OUT_S, STOPS_WITHIN_S, Setup
from gazearm.control.safety.limit import FREE, Situation, Verdict
from gazearm.hardware.arm import STOPPING_FROM_MM_S
from gazearm.hardware.linkage import Point

BLIND_SPEED_MM_S = 25.0
DESCENT_SPEED_MM_S = 30.0

_QUEUE_SLACK_S = 0.13  # the ticks of travel that are queued beyond the braking distance, and the gentler ramp
_LONGEST_BRAKING_S = round(STOPS_WITHIN_S - RIDE_OUT_S - _QUEUE_SLACK_S, 3)


def braking_mm_s2(setup: Setup) -> float:
    """What a force-stop can be counted on for.

    A measured stopping distance only ever lowers it, because it is taken along one line, and others stop later.
    """
    planned_mm_s2 = setup.scene.limits.acceleration_mm_s2
    return min(planned_mm_s2, STOPPING_FROM_MM_S**2 / (2 * setup.stopping_mm)) if setup.stopping_mm else planned_mm_s2


def top_speed_mm_s(setup: Setup) -> float:
    """The most that this scene and this arm allow anyone."""
    speed_mm_s = min(setup.scene.limits.speed_mm_s, _LONGEST_BRAKING_S * braking_mm_s2(setup))
    return min(speed_mm_s, BLIND_SPEED_MM_S) if setup.real_arm and not setup.table_camera else speed_mm_s


class TopSpeed:
    """The scene's, the arm's or the person's own, whichever is lowest, in every direction."""

    def __init__(self, setup: Setup) -> None:
        self._verdict = Verdict(min(top_speed_mm_s(setup), setup.settings.speed_mm_s))

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        return self._verdict


class SlowDescent:
    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        return Verdict(DESCENT_SPEED_MM_S) if end[2] < start[2] else FREE
