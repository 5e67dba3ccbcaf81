"""Taking turns on the link, and feeding a move to the arm a segment at a time until it is done."""

import contextlib
import threading
from collections.abc import Iterator
from itertools import pairwise
from math import dist, isfinite

from gazearm.errors import InputError
from gazearm.hardware.arm import ALONG_SHARE
from gazearm.hardware.clock import Clock
from gazearm.hardware.dobot.errors import AlarmError, DobotError, MoveFailed, Stopped
from gazearm.hardware.dobot.geometry import Geometry
from gazearm.hardware.dobot.link import PATIENCE_S, Link
from gazearm.hardware.dobot.path import SEGMENT_MM, SHORTEST_MM
from gazearm.hardware.dobot.tracker import Tracker
from gazearm.hardware.linkage import Point, between

SPEED_RANGE_MM_S = (0.1, 500.0)
ACCELERATION_RANGE_MM_S2 = (10.0, 5000.0)
PATIENCE_IN_MOTION_S = 0.7
_POLL_S = 0.008
_SETTLES_WITHIN_S = 5.0


class Pilot:
    def __init__(self, link: Link, clock: Clock, geometry: Geometry, arm: Tracker) -> None:
        self._link = link
        self._clock = clock
        self._geometry = geometry
        self._arm = arm
        self.lock = threading.Lock()
        self.one_move = threading.Lock()
        self.speed_mm_s, self.acceleration_mm_s2 = 100.0, 400.0

    @contextlib.contextmanager
    def turn(self, stops: int | None = None) -> Iterator[None]:
        """Sole use of the link. With `stops`, a force-stop after that many ends the turn with Stopped."""
        with self.lock:
            under_way = self._arm.path.segments or self._arm.homing
            self._link.patience_s = PATIENCE_IN_MOTION_S if under_way else PATIENCE_S
            self._link.cancel_after = stops
            try:
                yield
            except Stopped:
                if self._arm.alarms:  # another thread's poll saw the alarm and stopped the arm
                    raise AlarmError(self._arm.alarms) from None
                raise
            finally:
                self._link.cancel_after = None

    @contextlib.contextmanager
    def motion(self) -> Iterator[int]:
        """A move that the caller waits for. Any way out but success, Ctrl-C included, stops the arm."""
        stops = self._link.stops
        if not self.one_move.acquire(blocking=False):
            raise DobotError("Another thread is moving the arm. Wait for its move to end, or call stop().")
        try:
            yield stops
        except (InputError, Stopped):
            raise
        except BaseException:
            self._link.force_stop()
            raise
        finally:
            self.one_move.release()

    def _poll_without_alarm(self) -> None:
        self._arm.poll()
        if self._arm.alarms:
            raise AlarmError(self._arm.alarms)
        self._link.check_stop()  # one may have come with the last reply

    def come_to_rest(self, stops: int) -> Point:
        deadline = self._clock.now() + _SETTLES_WITHIN_S
        while True:
            with self.turn(stops):
                self._poll_without_alarm()
                if not self._arm.moving:
                    return self._arm.path.end
                if self._arm.homing:
                    raise InputError("The arm is homing. Wait for that to finish, or call stop().")
                if self._arm.settling and self._clock.now() > deadline:
                    raise MoveFailed("The arm keeps moving unbidden. Let go of it; if it runs on, switch it off.")
            self._clock.sleep(_POLL_S)

    def travel(self, targets: list[Point], speed_mm_s: float | None, stops: int) -> None:
        speed_mm_s = self.speed_mm_s if speed_mm_s is None else speed_mm_s
        check_range("speed", speed_mm_s, SPEED_RANGE_MM_S, "mm/s")
        path = self._arm.path
        for start, end in pairwise([path.end, *targets]):
            self._geometry.check_line(start, end)
        along_share = 1.0 if len(targets) == 1 else ALONG_SHARE
        for target in targets:
            while (left_mm := dist(path.end, target)) >= SHORTEST_MM:
                step_mm = left_mm if left_mm <= SEGMENT_MM else min(SEGMENT_MM, left_mm / 2)
                with self.turn(stops):
                    before = path.end
                    if path.room_mm >= step_mm and not self._arm.settling:
                        self.send(between(before, target, step_mm / left_mm), speed_mm_s, along_share)
                    if path.end != before:
                        continue
                    self._poll_without_alarm()
                    if self._arm.settling:
                        raise MoveFailed("The arm was moved from outside during a move. Home it.")
                if path.room_mm < step_mm:
                    self._clock.sleep(_POLL_S)
        self.come_to_rest(stops)
        with self.turn(stops):
            self._poll_without_alarm()  # at rest, a poll always reads the alarms

    def prepare(self) -> None:
        if not self._arm.queue.ready:
            self._arm.queue.prepare(self.speed_mm_s, self.acceleration_mm_s2)

    def send(self, target: Point, speed_mm_s: float, along_share: float) -> None:
        self.prepare()
        self._link.patience_s = PATIENCE_IN_MOTION_S
        self._arm.expect_motion()
        self._arm.path.extend(target, min(speed_mm_s, self.speed_mm_s), self.acceleration_mm_s2, along_share)


def check_range(name: str, value: float, allowed: tuple[float, float], unit: str) -> None:
    if not (allowed[0] <= value <= allowed[1] and isfinite(value)):
        raise InputError(f"A {name} of {value} {unit} is not usable. Give one from {allowed[0]:g} to {allowed[1]:g}.")
