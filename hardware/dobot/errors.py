"""What can go wrong with the arm. Each message names the cause and the cure."""

from gazearm.errors import GazearmError, InputError
from gazearm.hardware.dobot.alarms import describe


class DobotError(GazearmError):
    """Any fault of the arm, its link, or a request made of it."""


class FrameError(DobotError, ValueError):
    """Bytes that are not one whole, valid frame."""


class LinkError(DobotError):
    """The arm cannot be heard. It comes to rest by itself within 25 mm."""


class PortUnavailable(LinkError):
    """The port is missing, in use or forbidden, so nothing was sent."""


class Disconnected(LinkError):
    """The port failed or was closed while in use. Make a new `Dobot`."""


class LinkTimeout(LinkError, TimeoutError):
    """No reply came in time. The same `Dobot` works again if replies return."""


class WrongArm(DobotError):
    """The reported pose does not fit a Magician's geometry, so no path can be checked."""


class OutOfReach(DobotError, InputError):
    """A target, or the way to it, is not finite or lies outside the joint limits. Nothing was sent."""


class Stopped(DobotError):
    """`stop()` ended the move that this call was waiting for."""


class MoveFailed(DobotError):
    """The arm stalled, left its path or did not take a command, with no alarm. It has been told to stop."""


class AlarmError(DobotError):
    """The arm has alarms set. `codes` lists them."""

    def __init__(self, codes: tuple[int, ...]) -> None:
        super().__init__(" ".join(describe(code) for code in codes))
        self.codes = codes
