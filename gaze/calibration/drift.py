"""Correcting drift during use, from selections that turned out right."""

from collections import deque

import numpy as np

from gazearm.gaze.face.appearance import Singles
from gazearm.gaze.face.mesh import Floats

REMEMBERED = 32  # selections
# In screens.
IMPLAUSIBLE = 0.45  # a miss this large means that the person was looking at something else
MAX_MISS = 0.2  # one selection counts for no more than this
MAX_CORRECTION = 0.25
SHIFT_SD, APPEARANCE_SD, NOISE = 0.06, 0.6, 0.08


class Drift:
    """Regresses recent misses on a shift and on the eyes' appearance, which reflects both posture and place."""

    def __init__(self) -> None:
        self._misses: deque[tuple[Singles, Floats]] = deque(maxlen=REMEMBERED)
        self._fit: tuple[Singles, Floats] | None = None

    def correction(self, appearance: Singles) -> Floats:
        if self._fit is None:
            return np.zeros(2)
        weights, shift = self._fit
        bounded: Floats = np.clip(weights @ appearance.ravel() + shift, -MAX_CORRECTION, MAX_CORRECTION)
        return bounded

    def learn(self, appearance: Singles, miss: Floats) -> bool:
        """`miss` leads from the uncorrected estimate to the target. False if it was too large to believe."""
        known = self.correction(appearance)
        if np.abs(miss - known).max() > IMPLAUSIBLE:
            return False
        self._misses.append((appearance.ravel(), known + np.clip(miss - known, -MAX_MISS, MAX_MISS)))
        seen, misses = (np.array(column) for column in zip(*self._misses, strict=True))
        centre = seen.mean(axis=0)
        seen -= centre
        variance = APPEARANCE_SD**2 / len(appearance)
        age = np.arange(len(seen))[::-1] / REMEMBERED
        dual = np.linalg.solve(variance * (seen @ seen.T) + SHIFT_SD**2 + np.diag(NOISE**2 * (1 + 2 * age)), misses)
        weights = (variance * dual.T).astype(np.float32) @ seen
        self._fit = weights, SHIFT_SD**2 * dual.sum(axis=0) - weights @ centre
        return True
