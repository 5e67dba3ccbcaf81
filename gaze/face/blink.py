"""Telling a blink from a look down."""

import math
from collections import deque
from statistics import median_high

from gazearm.gaze.calibration.fitting import CLOSED_SHARE

SHUT = 0.15  # a gap between the lids, in eyeball radii, through which nobody sees
TYPICAL_GAP = 0.5
REOPENED = 1.35  # times the closing threshold
REOPENING_S = 0.15
SAMPLE_S, SAMPLES = 0.2, 50


class BlinkDetector:
    """Looking at the bottom of a screen narrows the lids by about a sixth; a blink, by well over a third.

    The threshold is the calibration's if there is one, and otherwise follows the person's last ten seconds.
    """

    def __init__(self) -> None:
        self._gaps = deque([TYPICAL_GAP] * 2, maxlen=SAMPLES)
        self._sampled_t = self._closed_t = -math.inf

    def is_blink(self, gap: float, t: float, closed_below: float | None = None) -> bool:
        if gap > SHUT and abs(t - self._sampled_t) >= SAMPLE_S:
            self._gaps.append(gap)
            self._sampled_t = t
        threshold = closed_below or max(SHUT, CLOSED_SHARE * median_high(self._gaps))
        if gap < threshold:
            self._closed_t = t
            return True
        # Lids open more slowly than they close, and half open they read as a look down.
        return gap < REOPENED * threshold and abs(t - self._closed_t) <= REOPENING_S
