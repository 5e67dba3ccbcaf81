"""Noticing that the gaze no longer gets anything done, without nagging someone who only watches."""

import math
from collections import deque
from collections.abc import Sequence

import numpy as np

from gazearm.control.interaction.engagement import Engagement
from gazearm.control.interaction.layout import CENTRE
from gazearm.control.interaction.selection import Moment
from gazearm.gaze.intent.decoder import MIN_SPREAD, OFF_SCREEN_MARGIN, IntentDecoder
from gazearm.gaze.intent.model import ScreenPoint

# How long a stare must last, and for what share of that time. The longer leaves room for a look away and back.
_SHORT_STARE = (1.9, 0.9)
_LONG_STARE = (4.0, 0.72)
_STARE_SPREADS = 2.0
_SHAKE_STEPS = 6.0
_OFF_CENTRE = 0.18  # of the way to the nearest control
_MOST_PATIENCE = 32.0
_EVERY_S = 0.2


class Lostness:
    """The sign is a stare at one place that gets nothing done."""

    def __init__(self) -> None:
        self._patience = 1.0
        self._fruitless: deque[tuple[float, float, float]] = deque()
        self._moved_t = self._checked_t = -math.inf

    def answered(self, needed: bool) -> None:
        """Each time that asking was for nothing, it takes twice as much to ask again."""
        self._patience = 1.0 if needed else min(2 * self._patience, _MOST_PATIENCE)

    def forget(self) -> None:
        self._fruitless.clear()

    def suspect(
        self, now: Moment, engagement: Engagement, decoder: IntentDecoder, controls: Sequence[ScreenPoint]
    ) -> ScreenPoint | None:
        """Call every tick. If the gaze seems lost, the place that it was most likely meant for."""
        if now.arm.moving and not engagement.idle_s:
            self._moved_t, self._patience = now.t, max(self._patience - now.elapsed_s, 1.0)
            self._fruitless.clear()
        elif now.sample:
            self._fruitless.append((now.t, *now.sample))
        if now.t < self._checked_t + _EVERY_S or now.arm.moving or not controls:
            return None
        self._checked_t, long_s = now.t, self._patience * _LONG_STARE[0] * (1 + engagement.roaming**2)
        while len(self._fruitless) > 1 and self._fruitless[1][0] <= now.t - long_s:
            self._fruitless.popleft()
        long_stare = stare = self._stare(now, long_s, _LONG_STARE[1])
        if self._patience == 1 and engagement.roaming < 0.5 and now.t < self._moved_t + 5:
            stare = stare or self._stare(now, *_SHORT_STARE)
        if stare is None or decoder.beyond_screen(stare) > OFF_SCREEN_MARGIN:
            return None
        scale = np.clip(now.spread, MIN_SPREAD, (0.1, 0.14))
        at_centre, *at_controls = np.linalg.norm((decoder.model.expected([CENTRE, *controls]) - stare) / scale, axis=1)
        resting = at_centre < max(1.0, _OFF_CENTRE * (at_centre + min(at_controls)))
        if resting and not (long_stare and (min(at_controls) < 3 or decoder.is_in_doubt)):
            return None
        return controls[int(np.argmin(at_controls))]

    def _stare(self, now: Moment, lasting_s: float, share: float) -> ScreenPoint | None:
        if not self._fruitless or now.t - self._fruitless[0][0] < lasting_s:
            return None
        points = np.array([(u, v) for t, u, v in self._fruitless if t > now.t - lasting_s])
        if len(points) < 2 * lasting_s:
            return None
        u, v = np.median(points, axis=0).tolist()
        # The tracker may have become far less steady than it was at calibration.
        shake = np.median(np.abs(np.diff(points, axis=0)), axis=0)
        reach = np.maximum(_STARE_SPREADS * np.clip(now.spread, MIN_SPREAD, 0.07), _SHAKE_STEPS * shake)
        return (u, v) if (np.linalg.norm((points - (u, v)) / reach, axis=1) < 1).mean() > share else None
