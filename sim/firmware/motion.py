"""Motions in closed form, so that the arm's place at any time costs the same however far time has jumped."""

from math import copysign, dist, sqrt
from typing import Protocol

from gazearm.hardware.linkage import Point, between, forward

Place = tuple[float, float, float, float]
"""x, y and wrist z in mm, and J4 in degrees."""
Joints = tuple[float, float, float, float]


class Motion(Protocol):
    ends_at: float

    def place(self, t: float) -> Place: ...


class Trapezoid:
    """Distance along a path: speed up from `entry`, cruise, and slow to at most `exit`."""

    __slots__ = ("_cruise_s", "_entry", "_peak", "_rate", "_rise_s", "duration_s", "exit", "length")

    def __init__(self, length: float, speed: float, rate: float, entry: float = 0.0, exit: float = 0.0) -> None:
        gain = 2 * rate * length
        entry2 = entry * entry
        exit2 = max(min(exit * exit, entry2 + gain), entry2 - gain)
        peak2 = max(min(speed * speed, (entry2 + exit2 + gain) / 2), entry2, exit2)
        self.length, self._rate, self._entry = length, rate, entry
        self.exit = sqrt(exit2)
        self._peak = peak = sqrt(peak2)
        self._rise_s = (peak - entry) / rate
        self._cruise_s = max(0.0, length - (2 * peak2 - entry2 - exit2) / (2 * rate)) / peak if peak else 0.0
        self.duration_s = self._rise_s + self._cruise_s + (peak - self.exit) / rate

    def at(self, t: float) -> tuple[float, float]:
        """Distance and speed, `t` seconds in."""
        if t < self._rise_s:
            speed = self._entry + self._rate * t
            return (self._entry + speed) / 2 * t, speed
        if t < self._rise_s + self._cruise_s:
            return (self._entry + self._peak) / 2 * self._rise_s + self._peak * (t - self._rise_s), self._peak
        left_s = max(0.0, self.duration_s - t)
        speed = self.exit + self._rate * left_s
        return self.length - (self.exit + speed) / 2 * left_s, speed


class Pause:
    def __init__(self, t: float, place: Place, seconds: float) -> None:
        self._place = place
        self.ends_at = t + seconds

    def place(self, t: float) -> Place:
        return self._place


class Line:
    def __init__(
        self, t: float, start: Place, end: Place, speed: float, rate: float, entry: float = 0.0, exit: float = 0.0
    ) -> None:
        self.start, self.end, self.speed, self.rate = start, end, speed, rate
        self.started_at = t
        self.profile = Trapezoid(dist(start[:3], end[:3]), speed, rate, entry, exit)
        self.ends_at = t + self.profile.duration_s

    def place(self, t: float) -> Place:
        if t >= self.ends_at:
            return self.end
        share = self.profile.at(t - self.started_at)[0] / self.profile.length
        (x, y, z, j4), end = self.start, self.end
        return x + (end[0] - x) * share, y + (end[1] - y) * share, z + (end[2] - z) * share, j4 + (end[3] - j4) * share

    def with_exit(self, t: float, exit: float) -> "Line":
        """The rest of this line, planned afresh because more path has arrived."""
        return Line(t, self.place(t), self.end, self.speed, self.rate, self.profile.at(t - self.started_at)[1], exit)


class Swing:
    """All joints start and finish together, so the tip follows a curve."""

    def __init__(
        self, t: float, start: Joints, end: Joints, speeds: list[float], rates: list[float], x_bias_mm: float
    ) -> None:
        self._start, self._end, self._x_bias_mm, self._started_at = start, end, x_bias_mm, t
        turns = [max(abs(b - a), 1e-9) for a, b in zip(start, end, strict=True)]
        self._profile = Trapezoid(
            1.0,
            min(speed / turn for speed, turn in zip(speeds, turns, strict=True)),
            min(rate / turn for rate, turn in zip(rates, turns, strict=True)),
        )
        self.ends_at = t + self._profile.duration_s

    def place(self, t: float) -> Place:
        share = self._profile.at(t - self._started_at)[0]
        joints: Point = between(self._start[:3], self._end[:3], share)
        return *forward(*joints, self._x_bias_mm), self._start[3] + (self._end[3] - self._start[3]) * share


class Brake:
    """Each joint slows at its own rate, with no regard to the path."""

    def __init__(self, t: float, start: Joints, speeds: list[float], rates: list[float], x_bias_mm: float) -> None:
        self._joints = list(zip(start, speeds, rates, strict=True))
        self._x_bias_mm, self._started_at = x_bias_mm, t
        self.ends_at = t + max(abs(speed) / rate for _, speed, rate in self._joints)

    def place(self, t: float) -> Place:
        angles = []
        for angle, speed, rate in self._joints:
            seconds = min(t - self._started_at, abs(speed) / rate)
            angles.append(angle + speed * seconds - copysign(rate, speed) * seconds * seconds / 2)
        return *forward(angles[0], angles[1], angles[2], self._x_bias_mm), angles[3]
