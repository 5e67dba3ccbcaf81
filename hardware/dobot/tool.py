"""The suction cup and the gripper. They share one air pump, which only `enable = 0` switches off."""

from gazearm.errors import InputError
from gazearm.hardware.arm import ToolName
from gazearm.hardware.clock import Clock
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.link import Link

GRIPPER_STROKE_S = 0.5
_IDS = {"suction": p.SUCTION, "gripper": p.GRIPPER}
_HOLD, _BLOW, _OFF = b"\1\1", b"\1\0", b"\0\0"


class Tool:
    """Writes are immediate, not queued, so that clearing the queue cannot lose one."""

    def __init__(self, link: Link, clock: Clock) -> None:
        self._link = link
        self._clock = clock
        self._holding: bool | None = None
        self.pump_off_at: float | None = None

    @property
    def holding(self) -> bool:
        if self._holding is None:  # an earlier program may have left it holding something
            self._holding = any(self._link.request(id)[:2] == _HOLD for id in _IDS.values())
        return self._holding

    def forget(self) -> None:
        self._holding = None

    def set(self, tool: ToolName, holding: bool) -> None:
        if tool not in _IDS:
            raise InputError(f"There is no tool called {tool!r}. Choose suction or gripper.")
        opening = tool == "gripper" and not holding
        self._holding = None
        if opening:
            self.pump_off_at = self._clock.now() + GRIPPER_STROKE_S
        self._link.request(_IDS[tool], p.WRITE, _HOLD if holding else _BLOW if opening else _OFF)
        self._holding = bool(holding)
        if not opening:
            self.pump_off_at = None

    def tend(self) -> None:
        """Switch the pump off once the gripper has had time to open."""
        if self.pump_off_at is not None and self._clock.now() >= self.pump_off_at:
            if not self.holding:  # a stop may have called the opening off
                self._link.request(p.GRIPPER, p.WRITE, _OFF)
            self.pump_off_at = None

    def finish(self) -> None:
        if self.pump_off_at is not None:
            self._clock.sleep(self.pump_off_at - self._clock.now() + 0.001)
            self.tend()
