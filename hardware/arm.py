"""What the driver reports, in mm and degrees in the arm's frame."""

from dataclasses import dataclass
from typing import NamedTuple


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
