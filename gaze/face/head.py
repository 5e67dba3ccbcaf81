"""Noticing that a person has shifted in their seat."""

import cmath
import math
from collections import deque

import numpy as np

from gazearm.gaze.face.features import Features
from gazearm.gaze.face.mesh import Floats

NECK_DEPTH = 1.5  # how far behind the eyes the head turns, in distances between the eyes
# The least change that counts, each beyond what goes with looking across a screen.
SHIFT = 0.45  # of the neck, in distances between the eyes: about 3 cm
GROWTH = 0.1  # in logarithms: about 6 cm nearer or further
TILT_RAD, TURN_RAD, NOD_RAD = 0.17, 0.35, 0.25
STAY_S = 2.0
STAY_SHARE = 0.9  # of the frames in that time
SAMPLE_S = 0.1
MIN_SAMPLES = 4


class HeadWatcher:
    """Compares the head's pose with the one in which it last came to rest."""

    def __init__(self) -> None:
        self._rest: Floats | None = None
        self._recent: deque[tuple[float, Floats]] = deque()

    def has_moved(self, features: Features, t: float) -> bool:
        """True once for each clearly new place, distance or orientation in which the head has stayed."""
        recent = self._recent
        if recent and 0 <= t - recent[-1][0] < SAMPLE_S:
            return False
        if recent and not 0 <= t - recent[-1][0] < STAY_S:
            recent.clear()  # nothing says that it stayed while it was out of sight
        recent.append((t, _pose(features)))
        while len(recent) > MIN_SAMPLES and t - recent[1][0] >= STAY_S:
            recent.popleft()
        if len(recent) < MIN_SAMPLES or t - recent[0][0] < STAY_S:
            return False
        poses = np.array([pose for _, pose in recent])
        usual = np.median(poses, axis=0)
        if self._rest is None:
            self._rest = usual
        if (
            np.mean(_distances(poses, self._rest) > 1) < STAY_SHARE
            or np.mean(_distances(poses, usual) < 0.7) < STAY_SHARE
        ):
            return False
        self._rest = usual
        return True


def _pose(features: Features) -> Floats:
    """The neck's place across and down, the size, the tilt as a unit vector, the turn and the nod."""
    level = cmath.rect(1, features.roll_rad)
    neck = complex(*features.centre) - NECK_DEPTH * features.size * complex(*features.facing) * level
    return np.array([neck.real, neck.imag, math.log(features.size), level.real, level.imag, *features.facing])


def _distances(poses: Floats, other: Floats) -> Floats:
    """1 is the least change that counts."""
    shift = SHIFT * math.exp(other[2])
    units = (shift, shift, GROWTH, TILT_RAD, TILT_RAD, TURN_RAD, NOD_RAD)
    distances: Floats = np.linalg.norm((poses - other) / units, axis=1)
    return distances
