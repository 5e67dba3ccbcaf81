"""The ways in which a well-formed planning problem can have no answer."""

from gazearm.errors import GazearmError


class Unreachable(GazearmError):
    """No sequence of allowed moves leads from the start to the goal."""


class NotConverged(GazearmError):
    """A solver could not bring its utilities within the tolerance, or they are not finite."""
