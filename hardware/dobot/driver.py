"""The Dobot Magician, driven so that it is never more than 25 mm from rest."""

import contextlib
import os
from collections.abc import Callable, Iterable, Iterator
from typing import Self

from gazearm.hardware.arm import ALONG_SHARE, ArmState, Pose, ToolName
from gazearm.hardware.clock import Clock, RealClock
from gazearm.hardware.dobot import alarms, ports
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import AlarmError, LinkError, OutOfReach, Stopped
from gazearm.hardware.dobot.geometry import Geometry
from gazearm.hardware.dobot.link import Link, Port
from gazearm.hardware.dobot.path import SEGMENT_MM
from gazearm.hardware.dobot.pilot import (
    ACCELERATION_RANGE_MM_S2,
    PATIENCE_IN_MOTION_S,
    SPEED_RANGE_MM_S,
    Pilot,
    check_range,
)
from gazearm.hardware.dobot.tool import GRIPPER_STROKE_S
from gazearm.hardware.dobot.tracker import Tracker
from gazearm.hardware.linkage import Point

_STOP_CONFIRMED_WITHIN_S = 0.25
_POSE_AGE_S = 0.04
_FRESH_POLL_S = 0.25
_FAR_MM = 1e4


class Dobot:
    """A connection to one arm. Connecting discards whatever is queued and never moves it.

    `port` is a name, "auto", or an open serial-like object, which is closed with the connection. Any method may be
    called from any thread. `assume_homed` is for the simulated arm only.
    """

    def __init__(
        self, port: str | os.PathLike[str] | Port = "auto", clock: Clock | None = None, *, assume_homed: bool = False
    ) -> None:
        self.clock = clock or RealClock()
        self._link, self.firmware_version = ports.connect(port, self.clock)
        self._pose_asked_at = self.clock.now()
        self._closed = False
        self._stop_calls = self._stops_at_state = 0
        try:
            self._link.request(p.FORCE_STOP, p.WRITE)
            self._link.request(p.CLEAR_QUEUE, p.WRITE)
            self.geometry = Geometry.read(self._link)
            self.home_mm = self.geometry.stored_home(self._link) or self.geometry.usual_home
            self._arm = Tracker(self._link, self.clock, self.geometry)
            self.clock.sleep(0.03)
            self._arm.poll()
        except BaseException:
            self._link.close()
            raise
        self._arm.homed = assume_homed
        self._pilot = Pilot(self._link, self.clock, self.geometry, self._arm)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> None:
        """Stop any motion and release the port. What the tool holds stays held."""
        if self._closed:
            return
        self._closed = True
        if self._arm.moving or self._pilot.one_move.locked():
            self.stop()
        with self._pilot.lock, contextlib.closing(self._link), contextlib.suppress(LinkError):
            self._arm.tool.finish()

    @property
    def port_name(self) -> str:
        return self._link.name

    @property
    def x_bias_mm(self) -> float:
        return self.geometry.x_bias_mm

    @property
    def homed(self) -> bool:
        return self._arm.homed

    def forget_homing(self) -> None:
        self._arm.homed = False

    def set_limits(self, speed_mm_s: float = 100.0, acceleration_mm_s2: float = 400.0) -> None:
        """For motion sent from now on."""
        check_range("speed", speed_mm_s, SPEED_RANGE_MM_S, "mm/s")
        check_range("acceleration", acceleration_mm_s2, ACCELERATION_RANGE_MM_S2, "mm/s²")
        self._pilot.speed_mm_s, self._pilot.acceleration_mm_s2 = float(speed_mm_s), float(acceleration_mm_s2)

    def braking_mm(self, speed_mm_s: float) -> float:
        """The path that must lie ahead for `extend` to hold this speed."""
        return speed_mm_s**2 / (2 * ALONG_SHARE * self._pilot.acceleration_mm_s2)

    def pose(self) -> Pose:
        """Sampled no more than 50 ms before this call."""
        with self._pilot.turn():
            now = self.clock.now()
            gap_s, self._pose_asked_at = now - self._pose_asked_at, now
            pose = self.geometry.read_pose(self._link, since=now - _POSE_AGE_S)
            self._link.fence_ahead(p.POSE, since=now + gap_s - _POSE_AGE_S / 1.25)
            return pose

    def state(self) -> ArmState:
        """The once-a-tick poll. Alarms stop the arm and are reported; a link fault or a failed move raises."""
        arm, self._stops_at_state = self._arm, self._link.stops
        with self._pilot.lock:
            self._link.patience_s = PATIENCE_IN_MOTION_S
            try:
                arm.poll()
                holding = arm.tool.holding
            except BaseException:
                arm.halt()
                raise
            path, codes = arm.path, tuple(map(alarms.worded, arm.alarms))
            return ArmState(*arm.position, path.end, path.ahead_mm, arm.moving, codes, arm.homed, arm.homing, holding)

    def extend(self, x: float, y: float, z: float, speed_mm_s: float) -> None:
        """Add a straight stretch from `queue_end` towards (x, y, z), as far as the 25 mm rule allows, and return.

        Does nothing during homing or an alarm, or after a stop until `state()` has seen the arm at rest.
        """
        target = (float(x), float(y), float(z))
        if not abs(x) + abs(y) + abs(z) < _FAR_MM:
            self.geometry.check_target(target)
        check_range("speed", speed_mm_s, (0.0, float("inf")), "mm/s")

        def send() -> None:
            self.geometry.check_line(self._arm.path.end, target, every_mm=SEGMENT_MM)
            self._pilot.send(target, speed_mm_s, ALONG_SHARE)

        if speed_mm_s >= SPEED_RANGE_MM_S[0]:
            self._unless_stopped(send)

    def get_ready(self) -> None:
        """Restart the empty queue after a stop, which would otherwise hold up the next move by 25 ms. Moves nothing."""
        if not self._arm.queue.ready:
            self._unless_stopped(self._pilot.prepare)

    def _unless_stopped(self, send: Callable[[], None]) -> None:
        arm, link = self._arm, self._link
        with self._pilot.lock:
            if link.stops != arm.stops_taken or self._pilot.one_move.locked():
                return
            link.patience_s, link.cancel_after = PATIENCE_IN_MOTION_S, arm.stops_taken
            try:
                if self.clock.now() - arm.polled_at > _FRESH_POLL_S:
                    arm.poll()
                if not (arm.settling or arm.homing or arm.alarms):
                    send()
            except Stopped:
                return
            except OutOfReach:
                raise
            except BaseException:
                arm.halt()
                raise
            finally:
                link.cancel_after = None

    def move_to(self, x: float, y: float, z: float, *, speed_mm_s: float | None = None) -> None:
        """Move in a straight line, and wait until the arm is there."""
        self.move_through([(x, y, z)], speed_mm_s=speed_mm_s)

    def jump_to(self, x: float, y: float, z: float, *, lift_mm: float = 20.0, speed_mm_s: float | None = None) -> None:
        """Rise to `lift_mm` above the higher end, cross, descend, and wait until the arm is there."""
        check_range("lift", lift_mm, (0.0, 300.0), "mm")
        self.geometry.check_target((x, y, z))
        with self._pilot.motion() as stops:
            here = self._pilot.come_to_rest(stops)
            top = max(here[2], z) + lift_mm
            self._pilot.travel([(here[0], here[1], top), (x, y, top), (x, y, z)], speed_mm_s, stops)

    def move_through(self, points: Iterable[Point], *, speed_mm_s: float | None = None) -> None:
        """Follow straight lines through `points`, slowing only as each corner needs, and wait for the end."""
        targets = [(float(x), float(y), float(z)) for x, y, z in points]
        for target in targets:
            self.geometry.check_target(target)
        with self._pilot.motion() as stops:
            self._pilot.come_to_rest(stops)
            self._pilot.travel(targets, speed_mm_s, stops)

    def stop(self) -> bool:
        """Force-stop and discard the queue, keeping hold of the load. A waiting move raises Stopped.

        The command is written at once. Returns whether the arm acknowledged it; a dead link never raises here.
        """
        self._stop_calls += 1
        self._link.force_stop()
        if not self._pilot.lock.acquire(timeout=_STOP_CONFIRMED_WITHIN_S):
            return False
        try:
            self._link.patience_s = _STOP_CONFIRMED_WITHIN_S
            self._arm.take_stop()
        except LinkError:
            return False
        finally:
            self._pilot.lock.release()
        return True

    def set_tool(self, tool: ToolName, holding: bool) -> None:
        """Returns at once. An opening gripper needs the pump for a moment; a later `state()` switches it off."""
        with self._pilot.turn():
            self._arm.tool.set(tool, holding)

    def switch_tool(self, tool: ToolName, holding: bool) -> None:
        """`set_tool` for a control loop: does nothing if any thread has stopped the arm since the last `state()`."""
        with contextlib.suppress(Stopped), self._pilot.turn(self._stops_at_state):
            self._arm.tool.set(tool, holding)

    def suck(self, on: bool) -> None:
        self.set_tool("suction", on)

    def grip(self, closed: bool) -> None:
        """Close or open the gripper, and wait for it."""
        self.set_tool("gripper", closed)
        self.clock.sleep(GRIPPER_STROKE_S + 0.001)
        with self._pilot.turn():
            self._arm.tool.tend()

    def clear_alarms(self) -> None:
        """Stop, and clear the alarms. One whose cause remains comes straight back."""
        with self._pilot.turn():
            self._arm.clear_alarms()

    def check_steps(self) -> None:
        """Have the arm compare its counted pose with its angle sensors. Raises AlarmError if steps were lost."""
        with self._pilot.motion() as stops:
            self._pilot.come_to_rest(stops)
            with self._pilot.turn(stops):
                self._pilot.prepare()
                self._arm.queue.push(p.LOST_STEP_CHECK, b"")
            self.clock.sleep(0.1)
            self._pilot.come_to_rest(stops)

    def start_homing(self) -> None:
        """Begin homing, and follow it through `state()`. The base sweeps to its end stop: everyone must be clear."""
        stop_calls = self._stop_calls
        with self._pilot.turn():
            if self._arm.homing and self._link.stops == self._arm.stops_taken:
                return
            self._arm.clear_alarms()
            self._link.cancel_after = self._arm.stops_taken
            if self._stop_calls != stop_calls:  # clearing stops the arm too, which would hide a caller's stop
                raise Stopped("Homing was stopped before it began.")
            try:
                self._arm.start_homing(self._pilot.speed_mm_s, self._pilot.acceleration_mm_s2)
            except BaseException:
                self._arm.halt()
                raise

    def home(self) -> None:
        """Home, and wait for it. The base sweeps to its end stop: everyone must be clear."""
        with self._pilot.motion():
            self.start_homing()
            stops = self._arm.stops_taken
            while self._arm.homing:
                self.clock.sleep(0.05)
                with self._pilot.turn(stops):
                    self._arm.poll()
            if self._arm.alarms:
                raise AlarmError(self._arm.alarms)
            if not self._arm.homed:
                raise Stopped("Homing was stopped before it finished. Home the arm again.")

    @contextlib.contextmanager
    def raw(self) -> Iterator[Link]:
        """The bare link, for diagnostics. Nothing sent on it is checked, and the arm is stopped afterwards."""
        try:
            with self._pilot.turn():
                self._arm.take_stop()
                yield self._link
        finally:
            self.stop()
