"""An arm as the controller knows it, whatever its protocol. Millimetres and degrees, in the arm's frame."""

from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

ToolName = Literal["suction", "gripper"]

# An arm takes a corner at full speed, so we share the acceleration limit between speeding up or braking, and
# turning. Together they stay inside it as a vector, averaged over a thirtieth of a second.
ALONG_SHARE = 0.85
TURN_SHARE = 0.42
STOPPING_FROM_MM_S = 100.0  # the speed from which a stopping distance is given
_PLANNER_PERIOD_S = 0.02


def shortest_stretch_mm(speed_mm_s: float) -> float:
    """Dobot's look-ahead spends a whole period on each stretch, so it would slow down for a shorter one."""
    return speed_mm_s * _PLANNER_PERIOD_S


class Pose(NamedTuple):
    """Counted motor steps, not a measurement: after a bump it is wrong, and nothing says so."""

    x: float
    y: float
    z: float
    r: float
    j1: float
    j2: float
    j3: float
    j4: float


class Alarm(int):
    """An alarm's number, with the driver's words for it. A log keeps only the number."""

    text: str


@dataclass(frozen=True)
class ArmState:
    x: float
    y: float
    z: float
    queue_end: tuple[float, float, float]
    """Where the arm will come to rest, given what has been sent. While it homes or brakes from a stop, where it is."""
    ahead_mm: float
    """The length of path still to travel."""
    moving: bool
    alarms: tuple[int, ...]
    homed: bool
    homing: bool
    holding: bool
    """The tool is on. The arm cannot tell whether it has an object."""

    @property
    def alarm_text(self) -> str:
        return " ".join(code.text if isinstance(code, Alarm) else f"Alarm 0x{code:02X}." for code in self.alarms)


class Arm(Protocol):
    """What the controller's commands need. A stop from any thread overrules whatever was decided before it."""

    @property
    def x_bias_mm(self) -> float:
        """From the wrist out to the tool."""

    @property
    def home_mm(self) -> tuple[float, float, float]:
        """Where homing leaves it."""

    def state(self) -> ArmState: ...
    def extend(self, x: float, y: float, z: float, speed_mm_s: float) -> None: ...
    def switch_tool(self, tool: ToolName, holding: bool) -> None: ...
    def stop(self) -> bool: ...
    def set_limits(self, speed_mm_s: float, acceleration_mm_s2: float) -> None: ...
    def start_homing(self) -> None: ...
    def forget_homing(self) -> None: ...
    def clear_alarms(self) -> None: ...
