"""The supervisor's states, and every way from one to another.

Only the operator's orders lead to a state in which the arm can move, and only from `STOPPED`. Anything can latch, and
only Clear undoes that.
"""

from enum import Enum, StrEnum, auto


class State(StrEnum):
    STOPPED = "stopped"
    RUNNING = "running"  # the participant has the arm
    GUIDED = "guided"  # on the operator's own move
    HOMING = "homing"
    LATCHED = "latched"


class Trigger(Enum):
    START = auto()
    GUIDE = auto()
    HOME = auto()
    FINISH = auto()  # a guided move or homing has come to its end
    STOP = auto()
    LATCH = auto()
    CLEAR = auto()


TRANSITIONS: dict[tuple[State, Trigger], State] = {
    (State.STOPPED, Trigger.START): State.RUNNING,
    (State.STOPPED, Trigger.GUIDE): State.GUIDED,
    (State.STOPPED, Trigger.HOME): State.HOMING,
    (State.STOPPED, Trigger.STOP): State.STOPPED,
    (State.STOPPED, Trigger.LATCH): State.LATCHED,
    (State.RUNNING, Trigger.STOP): State.STOPPED,
    (State.RUNNING, Trigger.LATCH): State.LATCHED,
    (State.GUIDED, Trigger.GUIDE): State.GUIDED,
    (State.GUIDED, Trigger.FINISH): State.STOPPED,
    (State.GUIDED, Trigger.STOP): State.STOPPED,
    (State.GUIDED, Trigger.LATCH): State.LATCHED,
    (State.HOMING, Trigger.FINISH): State.STOPPED,
    (State.HOMING, Trigger.STOP): State.STOPPED,
    (State.HOMING, Trigger.LATCH): State.LATCHED,
    (State.LATCHED, Trigger.CLEAR): State.STOPPED,
}
