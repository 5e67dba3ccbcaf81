"""The path that the arm has been given and has yet to travel: how it grows, and how far along it the arm is."""

from collections import deque
from math import ceil, dist, floor, inf, sqrt
from typing import NamedTuple

from gazearm.hardware.arm import ALONG_SHARE, TURN_SHARE
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.queue import CommandQueue
from gazearm.hardware.linkage import Point, between

MAX_AHEAD_MM = 25.0
SEGMENT_MM = 5.0
SHORTEST_MM = 0.01
_WINDOW_S = 1 / 30
_SHARPEST_BLEND = 0.8  # the chord between two unit directions 47° apart; sharper corners are taken from rest
_SLOWEST_BLEND_MM_S = 2.0
_ON_PATH_MM = 0.5
_ARRIVED_MM = 0.002
_SPARE_MM = 0.05
# Dobot's look-ahead fixes a segment's exit speed as it starts. The first starts alone and so ends at rest: it is made
# too short to notice. Any other must be short enough that the braking distance lies beyond it, even a tick late.
_LEAD_IN_MM = 0.1
_FINEST_MM = 0.5


class Segment(NamedTuple):
    start: Point
    end: Point
    direction: Point
    length_mm: float
    command: int


class Path:
    def __init__(self, queue: CommandQueue, start: Point) -> None:
        self._queue = queue
        self.segments: deque[Segment] = deque()
        self.end = start
        self.ahead_mm = 0.0
        """As of the last pose, so never less than the truth."""
        self._turn_credit_mm_s = 0.0
        self._since_corner_mm = 0.0

    def reset(self, position: Point) -> None:
        self.segments.clear()
        self.end = position
        self.ahead_mm = 0.0

    @property
    def room_mm(self) -> float:
        return MAX_AHEAD_MM - _SPARE_MM - self.ahead_mm

    def extend(self, target: Point, speed_mm_s: float, limit_mm_s2: float, along_share: float = ALONG_SHARE) -> None:
        """Queue as much of the line to `target` as the 25 mm rule and the queue's depth allow."""
        start = self.end
        whole_mm = dist(start, target)
        length_mm = min(whole_mm, self.room_mm)
        if length_mm < SHORTEST_MM or not self._queue.has_room(3):
            return
        direction = (
            (target[0] - start[0]) / whole_mm,
            (target[1] - start[1]) / whole_mm,
            (target[2] - start[2]) / whole_mm,
        )
        corner_mm_s = self._take_corner(direction, speed_mm_s, limit_mm_s2)
        pieces = []
        slow_mm = 0.0
        if corner_mm_s == 0:
            self._queue.push(p.WAIT, p.U32.pack(1))  # a wait ends the blend
        elif corner_mm_s < speed_mm_s:
            slow_mm = min(corner_mm_s * _WINDOW_S, SEGMENT_MM / 2)
            slow_mm = length_mm if length_mm <= 2 * slow_mm else slow_mm
            pieces.append((slow_mm, corner_mm_s))
        elif not self.segments and length_mm > 2 * _LEAD_IN_MM:
            pieces.append((slow_mm := _LEAD_IN_MM, speed_mm_s))
        spare_mm = self.ahead_mm + length_mm - speed_mm_s**2 / (2 * along_share * limit_mm_s2)
        tick_mm = speed_mm_s * _WINDOW_S
        longest_mm = min(SEGMENT_MM, max(1.3 * tick_mm, spare_mm - 1.5 * tick_mm, _FINEST_MM))
        count = ceil((length_mm - slow_mm) / longest_mm - 1e-9)
        pieces += [(slow_mm + (length_mm - slow_mm) * (i + 1) / count, speed_mm_s) for i in range(count)]
        done_mm = 0.0
        for reach_mm, speed in pieces:
            if done_mm and not self._queue.has_room(2):
                break
            end = target if reach_mm > whole_mm - 1e-9 else between(start, target, reach_mm / whole_mm)
            self._queue.set_rates(speed, limit_mm_s2 * along_share)
            index = self._queue.push(p.CP_MOVE, p.MOVE.pack(p.CP_ABSOLUTE, *end, speed))
            self.segments.append(Segment(self.end, end, direction, reach_mm - done_mm, index))
            self.ahead_mm += reach_mm - done_mm
            self.end, done_mm = end, reach_mm
        self._since_corner_mm = done_mm

    def _take_corner(self, direction: Point, speed_mm_s: float, limit_mm_s2: float) -> float:
        """The speed for the corner onto `direction`; 0 means from rest.

        A corner changes the velocity by speed × chord. That is paid from a credit, which refills at the turning share
        of the limit over the time since the last corner (distance / speed) and holds one window's worth.
        """
        rate = TURN_SHARE * limit_mm_s2
        full = rate * _WINDOW_S
        credit, self._turn_credit_mm_s = self._turn_credit_mm_s, full
        if not self.segments:
            return speed_mm_s
        chord = dist(direction, self.segments[-1].direction)
        refill = rate * self._since_corner_mm
        if chord * speed_mm_s > min(full, credit + refill / speed_mm_s):
            speed_mm_s = floor(min(full, (credit + sqrt(credit * credit + 4 * chord * refill)) / 2) / chord)
            if speed_mm_s < _SLOWEST_BLEND_MM_S:
                return 0.0
        if chord > _SHARPEST_BLEND:
            return 0.0
        self._turn_credit_mm_s = max(0.0, min(full, credit + refill / speed_mm_s) - chord * speed_mm_s)
        return speed_mm_s

    def locate(self, position: Point) -> float:
        """Drop what the arm has passed, and return how far it is from the path.

        The index alone is too coarse, and its meaning is disputed. Where the path doubles back, the earliest place
        that fits is taken, which can only overstate what is left.
        """
        segments = self.segments
        if not segments:
            return dist(position, self.end)
        while len(segments) > 1 and segments[0].command < self._queue.current:
            segments.popleft()
        x, y, z = position
        passed, off_mm = 0, inf
        for number, (start, _, (ux, uy, uz), length_mm, _) in enumerate(segments):
            dx, dy, dz = x - start[0], y - start[1], z - start[2]
            along_mm = dx * ux + dy * uy + dz * uz
            nearest_mm = 0.0 if along_mm < 0 else length_mm if along_mm > length_mm else along_mm
            gap_mm = dist((dx, dy, dz), (ux * nearest_mm, uy * nearest_mm, uz * nearest_mm))
            if gap_mm < _ON_PATH_MM and along_mm < length_mm - _ARRIVED_MM:
                passed, off_mm = number, gap_mm
                break
            if gap_mm < off_mm:
                passed, off_mm = number, gap_mm
        for _ in range(passed):
            segments.popleft()
        ahead_mm = dist(position, segments[0].end) - segments[0].length_mm
        for segment in segments:
            ahead_mm += segment.length_mm
        self.ahead_mm = ahead_mm
        if ahead_mm <= _ARRIVED_MM:
            self.reset(self.end)
        return off_mm
