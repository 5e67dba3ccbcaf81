"""The rules of the look-ahead planner in Dobot's own simulator of the Magician Lite. A Magician may run the same.

A segment is planned once, as it starts, from what is queued at that moment. Path that arrives later cannot raise its
exit speed, and a speed setting takes effect only when its turn comes.
"""

from collections.abc import Sequence
from math import dist, inf, sqrt

from gazearm.sim.firmware.motion import Line, Place

PERIOD_S = 0.02
_LEAST_RAMP_SHARE = 0.1


def plan(t: float, places: Sequence[Place], speed: float, rate: float, entry: float) -> Line:
    """The first segment of the path through `places`, which ends at rest."""
    exit = 0.0
    for number in range(len(places) - 2, 0, -1):
        before, corner, after = places[number - 1 : number + 2]
        length_mm = dist(corner, after)
        can_brake = sqrt(exit * exit + 2 * rate * length_mm)
        exit = min(speed, length_mm / PERIOD_S, can_brake, _corner_speed(before, corner, after, rate))
    length_mm = dist(places[0], places[1])
    entry = min(entry, speed, sqrt(exit * exit + 2 * rate * length_mm))
    reaches_speed = 2 * speed * speed - entry * entry - exit * exit <= 2 * rate * length_mm
    if not reaches_speed and max(entry, exit) >= _LEAST_RAMP_SHARE * speed:
        speed = max(entry, exit)  # it does not speed up only to slow down again
    return Line(t, places[0], places[1], speed, rate, entry, exit)


def _corner_speed(before: Place, corner: Place, after: Place, rate: float) -> float:
    along = sum((b - a) * (c - b) for a, b, c in zip(before, corner, after, strict=True))
    cosine = max(0.0, along / (dist(before, corner) * dist(corner, after)))
    return 0.5 * rate * PERIOD_S / sqrt((1 - cosine) / 2) if cosine < 1 else inf
