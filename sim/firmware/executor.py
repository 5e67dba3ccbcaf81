"""The command queue, and the motion that it makes as time passes."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from math import dist, sqrt

from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot import protocol as p
from gazearm.sim.firmware import look_ahead, moves
from gazearm.sim.firmware.body import Body, limit_alarms
from gazearm.sim.firmware.motion import Brake, Line, Motion, Pause, Place
from gazearm.sim.firmware.quirks import Quirks
from gazearm.sim.firmware.settings import Settings, cp_rates

_ENDS_BLEND = (p.PTP_MOVE, p.HOME, p.JOG, p.WAIT, p.LOST_STEP_CHECK)
_INSTANT_S = 1e-4


@dataclass(slots=True)
class Command:
    index: int | None
    """None for an immediate command."""
    id: int
    params: bytes
    rates: tuple[float, float] | None = None
    # A continuous-path move is worked out once for the place that it starts from.
    start: Place | None = None
    end: Place = (0.0, 0.0, 0.0, 0.0)
    length_mm: float = 0.0
    alarm: int | None = None


class Executor:
    def __init__(self, time: float, place: Place, body: Body, settings: Settings, quirks: Quirks) -> None:
        self.time, self.body, self.settings, self.quirks = time, body, settings, quirks
        self.place = place
        """The counted place at which the present motion began, or the arm rests."""
        self.z_offset_mm = quirks.z_bias_sign * settings.floats(p.TOOL_OFFSET, p.FLOATS_3)[2]
        self.queue: deque[Command] = deque()
        self.running = quirks.queue_runs_at_start
        self.alarms = {alarms.RESTARTED, *limit_alarms(body.joints(place))}
        self.motion: Motion | None = None
        self.active: Command | None = None
        self.last_index = self._finished_index = 0
        self.overflows = 0
        self._frozen = False
        self._steps: Iterator[Motion] | None = None
        self._speed_mm_s = 0.0
        self._rates = cp_rates(settings[p.CP_RATES])

    def here(self) -> Place:
        return self.motion.place(self.time) if self.motion else self.place

    @property
    def current_index(self) -> int:
        if self.quirks.current_index == "running" and self.active and self.active.index is not None:
            return self.active.index
        return self._finished_index

    @property
    def free_slots(self) -> int:
        return p.QUEUE_DEPTH - len(self.queue) - (self.active is not None and self.active.index is not None)

    def ahead_mm(self) -> float:
        """The length of continuous path that is held and not yet travelled."""
        place = self.motion.end if isinstance(self.motion, Line) else self.here()
        total_mm = dist(self.here()[:3], place[:3])
        for command in self.queue:
            if command.id == p.CP_MOVE:
                self._work_out(command, place)
                place, total_mm = command.end, total_mm + command.length_mm
        return total_mm

    def advance(self, now: float) -> None:
        while (motion := self.motion) and motion.ends_at <= now:
            self.time, self.place = max(self.time, motion.ends_at), motion.place(motion.ends_at)
            self._speed_mm_s = motion.profile.exit if isinstance(motion, Line) else 0.0
            self.motion = next(self._steps, None) if self._steps else None
            if self.motion is None:
                if self.active and self.active.alarm is not None:
                    self.refuse(self.active.alarm)
                self._finish()
                self._run_queue()
        if now > self.time:
            self.time = now

    def enqueue(self, id: int, params: bytes) -> int:
        if self.free_slots <= 0:
            self.overflows += 1
            return self.last_index  # dropped, and the reply repeats the index before it
        self.last_index += 1
        command = Command(self.last_index, id, params)
        if id == p.CP_RATES and len(params) >= p.FLOATS_3.size:
            command.rates = cp_rates(params)
        self.queue.append(command)
        if self.motion is None:
            self._run_queue()
        elif id == p.CP_MOVE:
            self._replan()
        return self.last_index

    def run_now(self, id: int, params: bytes) -> None:
        """An immediate write. A motion is ignored while another is under way, except that a jog replaces a jog."""
        if id == p.JOG and self.active and self.active.id == p.JOG:
            self._brake()
            if params[1]:
                self.active = Command(None, id, params)
                self._steps = moves.jog(self, bool(params[0]), params[1]) if params[1] <= 8 else None
        elif id in self.settings:
            self._store(id, params)
        elif self.motion is None:
            self._begin(Command(None, id, params))

    def set_running(self, running: bool) -> None:
        self.running = running
        self._replan()
        self._run_queue()

    def force_stop(self) -> None:
        self.running = False
        if self.quirks.force_stop_ends_homing or not (self.active and self.active.id == p.HOME):
            self._brake()

    def clear_queue(self) -> None:
        self.queue.clear()
        if self.quirks.clear_resets_index:
            self.last_index = self._finished_index = 0
            if self.active:
                self.active.index = None
        self._replan()

    def clear_alarms(self) -> None:
        self.alarms = (self.alarms & {2, 3, 4, *alarms.LOST_STEPS}) | set(limit_alarms(self.body.joints(self.here())))
        if self.quirks.restart_alarm_stays:
            self.alarms.add(alarms.RESTARTED)
        self._frozen = False
        self._run_queue()

    def refuse(self, code: int) -> None:
        self.alarms.add(code)
        self._frozen = self.quirks.after_unreachable == "freeze"

    def _brake(self) -> None:
        motion = self.motion
        if motion is not None and not isinstance(motion, Brake):
            step_s = min(_INSTANT_S, motion.ends_at - self.time) or _INSTANT_S
            self.place = motion.place(self.time)
            now, soon = self.body.joints(self.place), self.body.joints(motion.place(self.time + step_s))
            speeds = [(after - before) / step_s for before, after in zip(now, soon, strict=True)]
            rates = [2 * rate for rate in self.settings.rates(p.PTP_JOINT_RATES, p.PTP_RATIOS)[1]]
            self.motion = Brake(self.time, now, speeds, rates, self.body.x_bias_mm)
        self._finish()  # the interrupted move counts as finished

    def _finish(self) -> None:
        if self.active and self.active.index is not None and not (self._frozen and self.active.id != p.HOME):
            self._finished_index = self.active.index
        self.active = self._steps = None

    def _run_queue(self) -> None:
        while self.motion is None and self.running and self.queue:
            if self._frozen and not (self.quirks.homes_during_alarm and self.queue[0].id == p.HOME):
                break
            self._begin(self.queue.popleft())
        if self.motion is None:
            self._speed_mm_s = 0.0

    def _begin(self, command: Command) -> None:
        self.active = command
        id, params = command.id, command.params
        if id == p.CP_MOVE:
            self._work_out(command, self.place)
            if command.length_mm and self.quirks.planner == "look_ahead":
                self.motion = look_ahead.plan(self.time, self._blend(command), *self._rates, self._speed_mm_s)
            elif command.length_mm:
                speed, rate = self._rates
                exit = 0.0 if command.alarm is not None else self._exit_speed(command.end, speed)
                self.motion = Line(self.time, self.place, command.end, speed, rate, self._speed_mm_s, exit)
            elif command.alarm is not None:
                self.refuse(command.alarm)
        elif id in self.settings:
            self._store(id, params)
        elif id == p.WAIT:
            self.motion = Pause(self.time, self.place, p.U32.unpack_from(params)[0] / 1000)
        elif id == p.LOST_STEP_CHECK:
            threshold_deg = self.settings.floats(p.LOST_STEP_THRESHOLD, p.FLOAT)[0]
            for code, slip_deg in zip(alarms.LOST_STEPS, self.body.slip_deg, strict=False):
                if abs(slip_deg) > threshold_deg:
                    self.alarms.add(code)
                    self.running = False
        elif id == p.PTP_MOVE:
            self._steps = moves.point_to_point(self, params)
        elif id == p.HOME:
            self._steps = moves.home(self)
        elif id == p.JOG and 1 <= params[1] <= 8:
            self._steps = moves.jog(self, bool(params[0]), params[1])
        if self._steps:
            self.motion = next(self._steps, None)
        if self.motion is None:
            self._finish()

    def _store(self, id: int, params: bytes) -> None:
        if id == p.TOOL_OFFSET and not self._set_offset(params):
            return
        self.settings.store(id, params)
        if id == p.CP_RATES:
            self._rates = cp_rates(self.settings[id])
        elif id in (p.SUCTION, p.GRIPPER):
            tip = self.body.tip(self.here())
            if all(self.settings[id]):
                self.body.grip(tip)
            else:
                self.body.release(tip)

    def _set_offset(self, params: bytes) -> bool:
        x_bias_mm, _, z_bias_mm = p.FLOATS_3.unpack_from(params.ljust(12, b"\0"))
        if self.motion or not (0 <= x_bias_mm < 500 and abs(z_bias_mm) < 500):
            return False
        joints = self.body.joints(self.place)
        self.body.x_bias_mm, self.z_offset_mm = x_bias_mm, self.quirks.z_bias_sign * z_bias_mm
        self.place = self.body.place(joints)
        return True

    def _work_out(self, command: Command, start: Place) -> None:
        if command.start == start:
            return
        mode = command.params[0]
        x, y, z = p.FLOATS_3.unpack_from(command.params, 1)
        j4 = start[3]  # the tool does not turn
        end = (x, y, z - self.z_offset_mm, j4) if mode else (start[0] + x, start[1] + y, start[2] + z, j4)
        command.alarm = self.body.target_alarm(end)
        if command.alarm is not None:
            end = start
        elif cut := self.body.cut_short(start, end):
            end, command.alarm = cut
        command.start, command.end, command.length_mm = start, end, dist(start, end)

    def _exit_speed(self, place: Place, speed_mm_s: float) -> float:
        """The fastest way through `place` that keeps to each later speed and can stop where the blend ends.

        Corners do not enter into it: they are taken at the junction speed, however sharp.
        """
        if not self.running:
            return 0.0
        best = speed_mm_s * speed_mm_s
        slack = 0.0  # the squared speed that can be shed before the command in hand
        speed, rate = self._rates
        for command in self.queue:
            if command.id == p.CP_MOVE:
                self._work_out(command, place)
                best = min(best, speed * speed + slack)
                slack += 2 * rate * command.length_mm
                place = command.end
                if slack >= best or command.alarm is not None:
                    break
            elif command.id in _ENDS_BLEND or self.quirks.settings_end_blend:
                break
            elif command.rates:
                speed, rate = command.rates
        return sqrt(min(best, slack))

    def _blend(self, first: Command) -> list[Place]:
        """The places that the arm will pass without coming to rest, from where `first` starts."""
        places, last = [self.place, first.end], first
        for command in self.queue if self.running else ():
            is_move = command.id == p.CP_MOVE
            if last.alarm is not None or command.id in _ENDS_BLEND or (self.quirks.settings_end_blend and not is_move):
                break
            if is_move:
                self._work_out(last := command, places[-1])
                places += [command.end] * bool(command.length_mm)
        return places

    def _replan(self) -> None:
        if self.quirks.planner == "look_ahead":
            return
        line, command = self.motion, self.active
        if isinstance(line, Line) and command and command.id == p.CP_MOVE and command.alarm is None:
            exit = self._exit_speed(line.end, line.speed)
            if exit != line.profile.exit:
                self.motion = line.with_exit(self.time, exit)
