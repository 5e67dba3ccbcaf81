"""The eight directions, and models of how a move slips from the one that was meant."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gazearm.errors import InputError
from gazearm.planning.checks import Floats, distributions

# (d_row, d_col): 0 is up a row, then clockwise, so odd directions are diagonal.
STEPS = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))
LENGTHS = tuple(math.hypot(*step) for step in STEPS)
WAIT = -1


def _sideways_slip(ahead: float, turn: int) -> Floats:
    if not 0 <= ahead <= 1:
        raise InputError(f"ahead is {ahead}; it is a probability, from 0 to 1.")
    meant = np.eye(8)
    sideways = np.roll(meant, turn, axis=1) + np.roll(meant, -turn, axis=1)
    return np.asarray(ahead * meant + (1 - ahead) / 2 * sideways)


def neighbour_slip(ahead: float = 0.8) -> Floats:
    """confusion[meant, happens] when a move goes `ahead` or else, equally often, 45° to either side."""
    return _sideways_slip(ahead, 1)


def right_angle_slip(ahead: float = 0.8) -> Floats:
    """confusion[meant, happens] when a move goes `ahead` or else 90° to either side, as in Russell and Norvig."""
    return _sideways_slip(ahead, 2)


_DEFAULT = neighbour_slip()


def checked_confusion(confusion: ArrayLike | None) -> Floats:
    if confusion is None:
        return _DEFAULT.copy()
    return distributions("confusion", confusion, (8, 8), "a row for each direction that can be meant")
