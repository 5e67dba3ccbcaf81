"""What the arm is doing, kept up to date by polling: following its path, braking, homing or in alarm."""

from math import dist

from gazearm.hardware.clock import Clock
from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import MoveFailed
from gazearm.hardware.dobot.geometry import Geometry
from gazearm.hardware.dobot.link import Link
from gazearm.hardware.dobot.path import MAX_AHEAD_MM, Path
from gazearm.hardware.dobot.queue import CommandQueue
from gazearm.hardware.dobot.restarts import AlarmReader
from gazearm.hardware.dobot.tool import Tool

HOMING_DEADLINE_S = 60.0  # it takes 15 to 30
_STILL_MM = 0.002
_STILL_S = 0.025
_STALL_S = 1.5
_NEAR_ENOUGH_MM = 0.5
_JUMP_AT_REST_MM = 1.0
_JUMP_IN_MOTION_MM = 3.0  # blending may cut corners
_ALARMS_EVERY_S = 0.05
_HOMING_STARTS_WITHIN_S = 3.0
_SHORTEST_HOMING_S = 0.5


class Tracker:
    """For one thread at a time."""

    def __init__(self, link: Link, clock: Clock, geometry: Geometry) -> None:
        self._link = link
        self._clock = clock
        self._geometry = geometry
        self.position = self._still_at = self._abandoned_at = geometry.read_pose(link)[:3]
        self.polled_at = self._still_since = self._alarms_at = self._homing_since = clock.now()
        self.queue = CommandQueue(link, clock)
        self.path = Path(self.queue, self.position)
        self.tool = Tool(link, clock)
        self.alarm_reader = AlarmReader(link, clock, self.queue)
        if self.alarm_reader.read() == (alarms.RESTARTED,):
            self.alarm_reader.wipe()  # set by every power-up, and `homed` starts false anyway
        self.alarms: tuple[int, ...] = ()
        self.homed = False
        self.settling = True
        """Moving in a way that we did not plan, such as braking from a force-stop."""
        self.stops_taken = link.stops
        self._homing_index: int | None = None
        self._index_is_next = False

    @property
    def homing(self) -> bool:
        return self._homing_index is not None

    @property
    def moving(self) -> bool:
        return bool(self.path.segments) or self.settling or self._homing_index is not None

    def take_stop(self) -> None:
        """Catch up with a force-stop, whichever thread wrote it."""
        stops = self._link.stops
        if stops != self.stops_taken:
            self._abandon_path()
            self._link.confirm_stop()
            self.stops_taken = stops

    def poll(self) -> None:
        """Two exchanges: the pose, and by turns the queue's index or the alarms."""
        self.take_stop()
        self.tool.tend()
        asked_at = self._clock.now()
        if self._index_is_next and self.path.segments and asked_at - self._alarms_at < _ALARMS_EVERY_S:
            self.queue.refresh()
            self._index_is_next = False
        else:
            self.read_alarms()
            self._index_is_next = True
        position = self._geometry.read_pose(self._link)[:3]
        stopped_meanwhile = self._link.stops != self.stops_taken  # by another thread
        if stopped_meanwhile and not self.settling:
            self._abandon_path()  # braking is measured from the last pose before the stop
        self.position = position
        self.polled_at = self._clock.now()
        if dist(self.position, self._still_at) > _STILL_MM:
            self._still_at, self._still_since = self.position, self.polled_at
        still_s = asked_at - self._still_since
        if self._homing_index is not None:
            self._follow_homing(self._homing_index, still_s)
        elif self.settling:
            if dist(self.position, self._abandoned_at) > 2 * MAX_AHEAD_MM:  # too far to be braking
                self.homed = False
            self.path.reset(self.position)
            self.settling = still_s < _STILL_S or stopped_meanwhile
        else:
            self._follow_path(still_s)

    def expect_motion(self) -> None:
        """Call before adding to the path, so that time spent at rest does not count as a stall."""
        if not self.path.segments:
            self._still_since = self._clock.now()

    def read_alarms(self) -> None:
        codes = self.alarm_reader.read()
        self._alarms_at = self._clock.now()
        if codes == self.alarms:
            return
        codes = self.alarm_reader.read()  # a garbled frame can pass the checksum
        new, self.alarms = set(codes) - set(self.alarms), codes
        if any(map(alarms.spoils_homing, new)):
            self.homed = False
            self.tool.forget()
        # Some firmware carries on with its queue after an alarm. Homing runs into a limit by design.
        if new and (not self.homing or alarms.RESTARTED in new):
            self.halt()

    def clear_alarms(self) -> None:
        self.read_alarms()  # so that a restart is not wiped unseen
        self.halt()  # clearing would set a frozen queue going
        self.take_stop()
        self.alarms = self.alarm_reader.wipe()

    def start_homing(self, speed_mm_s: float, acceleration_mm_s2: float) -> None:
        """Needs an empty queue."""
        self.homed = False
        if self._geometry.stored_home(self._link) is None:
            self._link.request(p.HOME_POINT, p.WRITE, p.FLOATS_4.pack(*self._geometry.usual_home, 0.0))
        self.queue.start(speed_mm_s, acceleration_mm_s2)
        self.queue.push(p.HOME, p.U32.pack(0))
        self._homing_index = self.queue.mark()  # once this is current, homing is over under either meaning of that
        self._homing_since = self._still_since = self._clock.now()

    def halt(self) -> None:
        self._link.force_stop()
        self._abandon_path()

    def _abandon_path(self) -> None:
        self.path.reset(self.position)
        self._abandoned_at = self.position
        self.queue.ready = False
        self._homing_index = None
        self.settling = True
        self._still_since = self._clock.now()

    def _follow_homing(self, index: int, still_s: float) -> None:
        self.path.reset(self.position)
        self.queue.refresh()
        never_moved = self._still_since == self._homing_since
        if self.queue.current >= index and still_s >= _STILL_S:
            if self.polled_at - self._homing_since < _SHORTEST_HOMING_S or any(map(alarms.ends_move, self.alarms)):
                self.halt()  # the firmware skipped it, and counted it as finished
                self._fail("The arm did not carry out homing. Press its Reset key, then home it again.")
                return
            self.alarms = self.alarm_reader.wipe()
            self._homing_index = None
            self.settling = False
            self.homed = not any(map(alarms.spoils_homing, self.alarms)) and self._link.stops == self.stops_taken
        elif self.alarms and never_moved and still_s > _HOMING_STARTS_WITHIN_S:
            self.halt()
        elif self.polled_at - self._homing_since > HOMING_DEADLINE_S:
            raise MoveFailed(f"Homing did not finish in {HOMING_DEADLINE_S:g} s. Press the arm's Reset key and retry.")

    def _follow_path(self, still_s: float) -> None:
        path = self.path
        under_way = bool(path.segments)
        off_mm = path.locate(self.position)
        if off_mm > (_JUMP_IN_MOTION_MM if under_way else _JUMP_AT_REST_MM):
            self.homed = False
            if under_way:
                self._fail(f"The arm is {off_mm:.0f} mm off its path, so it was stopped. Home it.")
            self._abandon_path()
        elif path.segments and still_s > 4 * _STILL_S:
            self.queue.refresh()
            if self.queue.current >= self.queue.last and dist(self.position, path.end) < _NEAR_ENOUGH_MM:
                path.reset(self.position)  # as near as its steps allow
            elif still_s > _STALL_S:
                self._fail("The arm stopped short of its target with no alarm. Try again, or press its Reset key.")

    def _fail(self, message: str) -> None:
        self.read_alarms()
        if not self.alarms:
            raise MoveFailed(message)
