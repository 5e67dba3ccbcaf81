"""A Magician's controller at the level of bytes. docs/arm.md lists what it does not model."""

import threading
from collections.abc import Callable, Iterable

from gazearm.hardware.clock import Clock
from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.codec import Frame, Parser, encode
from gazearm.hardware.linkage import DEFAULT_X_BIAS_MM, HOME_JOINTS_DEG, Point, forward
from gazearm.sim.firmware.body import Body
from gazearm.sim.firmware.executor import Executor
from gazearm.sim.firmware.motion import Place
from gazearm.sim.firmware.quirks import Quirks
from gazearm.sim.firmware.settings import Settings

BOOT_S = 7.0
_UNFINISHED_FRAME_S = 0.05
# The fewest parameter bytes of each action. pydobot cuts the last float of a continuous-path move to one byte.
_ACTION_BYTES = {p.HOME: 0, p.JOG: 2, p.PTP_MOVE: 17, p.CP_MOVE: 13, p.WAIT: 4, p.LOST_STEP_CHECK: 0}


class Firmware:
    """An arm that has just been switched on, with its wrist at `start`. Safe to use from several threads."""

    def __init__(
        self,
        clock: Clock,
        start: Point | None = None,
        objects: Iterable[tuple[float, float]] = (),
        *,
        pick_z_mm: float = -45.0,
        x_bias_mm: float = DEFAULT_X_BIAS_MM,
        z_bias_mm: float = 0.0,
        quirks: Quirks | None = None,
    ) -> None:
        self.clock = clock
        self.quirks = quirks or Quirks()
        self.on_request: Callable[[Frame], None] | None = None
        """Called with each valid frame as it arrives."""
        self._lock = threading.RLock()
        self._body = Body(objects, pick_z_mm, x_bias_mm)
        self._settings = Settings(x_bias_mm, z_bias_mm, self.quirks.z_bias_sign * z_bias_mm)
        x, y, z = forward(*HOME_JOINTS_DEG, x_bias_mm) if start is None else start
        self._boot((float(x), float(y), float(z), 0.0), 0.0)

    def _boot(self, place: Place, seconds: float) -> None:
        self._arm = Executor(self.clock.now(), place, self._body, self._settings, self.quirks)
        self._parser = Parser()
        self._awake_at = self._heard_at = self.clock.now() + seconds
        self._lose_next = self.quirks.loses_first_request

    def _now(self) -> Executor:
        self._arm.advance(self.clock.now())
        return self._arm

    @property
    def tip(self) -> Point:
        """Where the wrist truly is."""
        with self._lock:
            return self._body.tip(self._now().here())

    @property
    def objects(self) -> list[tuple[float, float]]:
        with self._lock:
            return self._body.objects(self.tip)

    @property
    def held(self) -> int | None:
        with self._lock:
            return self._now().body.held

    @property
    def moving(self) -> bool:
        with self._lock:
            return self._now().motion is not None

    @property
    def ahead_mm(self) -> float:
        """The length of continuous path that the arm holds and has yet to travel."""
        with self._lock:
            return self._now().ahead_mm()

    @property
    def pump_on(self) -> bool:
        with self._lock:
            settings = self._now().settings
            return bool(settings[p.SUCTION][0] or settings[p.GRIPPER][0])

    @property
    def alarms(self) -> tuple[int, ...]:
        with self._lock:
            return tuple(sorted(self._now().alarms))

    @property
    def overflows(self) -> int:
        """How many commands were dropped because the queue was full."""
        return self._arm.overflows

    def bump(self, dx: float, dy: float, dz: float = 0.0) -> None:
        """Knock the arm so that its motors slip. The counted pose does not change, and no alarm is set."""
        with self._lock:
            x, y, z = self.tip
            self._body.put_tip((x + dx, y + dy, z + dz), self._arm.here())

    def guide(self, x: float, y: float, z: float) -> None:
        """Move the resting arm by hand with its unlock key held. The counted pose follows."""
        with self._lock:
            arm = self._now()
            arm.place = (x, y, z, arm.place[3])

    def place_objects(self, places: Iterable[tuple[float, float]]) -> None:
        """Set the table anew, taking away anything that the tool holds."""
        with self._lock:
            self._now().body.place_objects(places)

    def raise_alarm(self, code: int) -> None:
        """Set an alarm, after which the queue freezes or carries on as the quirks say."""
        with self._lock:
            self._now().refuse(code)

    def power_cycle(self, boot_s: float = BOOT_S) -> None:
        """The load drops, the controller is deaf while it boots, and then it counts J1 as 0 wherever the base is."""
        with self._lock:
            tip = self.tip
            self._body.release(tip)
            _, j2, j3, _ = self._body.joints((*tip, 0.0))
            counted = self._body.place((0.0, j2, j3, 0.0))
            self._body.put_tip(tip, counted)
            self._settings.restart()
            self._boot(counted, boot_s)

    def receive(self, data: bytes) -> list[bytes]:
        """Take bytes that arrive now, and return a reply for each request that gets one."""
        with self._lock:
            now = self.clock.now()
            if now < self._awake_at:
                return []
            if now - self._heard_at > _UNFINISHED_FRAME_S:
                self._parser.pending = b""
            self._heard_at = now
            self._arm.advance(now)
            replies = []
            for frame in self._parser.feed(data):
                if self._lose_next:
                    self._lose_next = False
                    continue
                if self.on_request:
                    self.on_request(frame)
                id, ctrl, params = frame
                answer = self._write(id, ctrl & 2, params) if ctrl & p.CTRL_MASK else self._read(id)
                if answer is not None:
                    replies.append(encode(id, ctrl, answer))
            return replies

    def _read(self, id: int) -> bytes | None:
        arm = self._arm
        if id == p.POSE:
            x, y, z, _ = place = arm.here()
            j1, j2, j3, j4 = self._body.joints(place)
            return p.FLOATS_8.pack(x, y, z + arm.z_offset_mm, j1 + j4, j1, j2, j3, j4)
        if id == p.CURRENT_INDEX:
            return p.U64.pack(arm.current_index)
        if id == p.ALARMS:
            return alarms.to_bitmap(arm.alarms)
        if id == p.VERSION:
            return bytes((3, 3, 0) if self.quirks.short_tool_offset else (3, 7, 0))
        if id == p.FREE_SLOTS:
            return arm.free_slots.to_bytes(self.quirks.free_slots_bytes, "little")
        if id == p.TOOL_OFFSET and self.quirks.short_tool_offset:
            return self._settings[id][:4]
        return self._settings[id] if id in self._settings else self._unknown()

    def _write(self, id: int, queued: int, params: bytes) -> bytes | None:
        arm = self._arm
        if id in self._settings or len(params) >= _ACTION_BYTES.get(id, 256):
            if queued:
                return p.U64.pack(arm.enqueue(id, params))
            arm.run_now(id, params)
        elif id in (p.START_QUEUE, p.STOP_QUEUE):
            arm.set_running(id == p.START_QUEUE)
        elif id == p.FORCE_STOP:
            arm.force_stop()
        elif id == p.CLEAR_QUEUE:
            arm.clear_queue()
        elif id == p.ALARMS:
            arm.clear_alarms()
        elif self._unknown() is None:
            return None
        elif queued:
            return p.U64.pack(arm.enqueue(p.WAIT, p.U32.pack(0)))
        return b""

    def _unknown(self) -> bytes | None:
        if self.quirks.unknown_id == "alarm":
            self._arm.alarms.add(alarms.UNKNOWN_COMMAND)
        return None if self.quirks.unknown_id == "silence" else b""
