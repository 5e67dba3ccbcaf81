"""Cutting a stream of gaze samples into fixations."""

import math
from collections import deque
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from gazearm.gaze.intent.model import Floats, ScreenPoint

_SACCADE_SPREADS = 2.2
_LEAST_SACCADE = (0.07, 0.1)
_SACCADE_SAMPLES = 3  # fewer are only wild samples
_LEAST_SAMPLES = 6
_MOST_SAMPLES = 240
_GAP_S = 0.6


@dataclass(frozen=True)
class Fixation:
    centre: Floats  # (u, v)
    jitter: Floats  # the SD about it
    lasted_s: float

    @classmethod
    def of(cls, samples: ArrayLike, lasted_s: float) -> Self:
        points = np.asarray(samples, dtype=float)
        centre = np.median(points, axis=0)
        return cls(centre, 1.25 * np.abs(points - centre).mean(axis=0), lasted_s)


class Fixations:
    def __init__(self) -> None:
        self._samples: deque[ScreenPoint] = deque(maxlen=_MOST_SAMPLES)
        self._leaving: list[ScreenPoint] = []
        self._middle = (0.0, 0.0)
        self._began_t = self._seen_t = -math.inf

    def take(self, t: float, gaze: ScreenPoint, spread: ScreenPoint) -> Fixation | None:
        """The fixation that this sample shows to have ended, if any."""
        if t - self._seen_t > _GAP_S:
            return self._begin(t, [gaze])
        self._seen_t = t
        du, dv = gaze[0] - self._middle[0], gaze[1] - self._middle[1]
        reach_u = max(_SACCADE_SPREADS * spread[0], _LEAST_SACCADE[0])
        reach_v = max(_SACCADE_SPREADS * spread[1], _LEAST_SACCADE[1])
        if math.hypot(du / reach_u, dv / reach_v) > 1:
            self._leaving.append(gaze)
            return self._begin(t, self._leaving[1:]) if len(self._leaving) >= _SACCADE_SAMPLES else None
        self._leaving.clear()
        self._samples.append(gaze)
        self._middle = self._middle[0] + du / len(self._samples), self._middle[1] + dv / len(self._samples)
        return None

    @property
    def is_settled(self) -> bool:
        return not self._leaving and len(self._samples) >= _LEAST_SAMPLES

    def so_far(self) -> Fixation | None:
        """The fixation that is going on, unless it is too short to tell."""
        enough = len(self._samples) >= _LEAST_SAMPLES
        return Fixation.of(self._samples, self._seen_t - self._began_t) if enough else None

    def forget(self) -> None:
        self._samples.clear()
        self._seen_t = -math.inf

    def _begin(self, t: float, samples: list[ScreenPoint]) -> Fixation | None:
        ended = self.so_far()
        self._samples, self._leaving = deque(samples, maxlen=_MOST_SAMPLES), []
        self._middle, self._began_t, self._seen_t = samples[-1], t, t
        return ended
