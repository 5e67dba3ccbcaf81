"""Noticing that the gaze no longer gets anything done, without nagging someone who only watches."""

import math
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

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
_CONFUSABLE = 2.5  # spreads
_JUST_MOVED_S = 5.0
_MOST_PATIENCE = 32.0
_EVERY_S = 0.2


class _Stare(NamedTuple):
    middle: ScreenPoint
    steadiness: float  # the share of the samples that are near it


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
        if now.arm.moving and engagement.idle_s < _EVERY_S:
            self._moved_t, self._patience = now.t, max(self._patience - now.elapsed_s, 1.0)
            self._fruitless.clear()
        elif now.sample:
            self._fruitless.append((now.t, *now.sample))
        if now.t < self._checked_t + _EVERY_S or now.arm.moving or not controls:
            return None
        self._checked_t, long_s = now.t, self._patience * _LONG_STARE[0] * (1 + engagement.roaming**2)
        while len(self._fruitless) > 1 and self._fruitless[1][0] <= now.t - long_s:
            self._fruitless.popleft()
        stare = self._stare(now, long_s)
        is_short = not (stare and stare.steadiness > _LONG_STARE[1])
        if is_short and self._patience == 1 and engagement.roaming < 0.5 and now.t < self._moved_t + _JUST_MOVED_S:
            short = self._stare(now, _SHORT_STARE[0])
            if (
                short
                and short.steadiness > _SHORT_STARE[1]
                and (meant := _meant(short, decoder, controls, _OFF_CENTRE))
            ):
                return meant
        if stare is None:
            return None
        # Gaze that is too wild to stare still shows where it keeps to. A stare at the middle is usually only a rest.
        return _meant(stare, decoder, controls, 0.5 if is_short else 0.0 if decoder.is_in_doubt else _OFF_CENTRE)

    def _stare(self, now: Moment, lasting_s: float) -> _Stare | None:
        if not self._fruitless or now.t - self._fruitless[0][0] < lasting_s:
            return None
        points = np.array([(u, v) for t, u, v in self._fruitless if t > now.t - lasting_s])
        if len(points) < 2 * lasting_s:
            return None
        u, v = np.median(points, axis=0).tolist()
        # The tracker may have become far less steady than it was at calibration.
        shake = np.median(np.abs(np.diff(points, axis=0)), axis=0)
        reach = np.maximum(_STARE_SPREADS * np.clip(now.spread, MIN_SPREAD, 0.07), _SHAKE_STEPS * shake)
        return _Stare((u, v), float((np.linalg.norm((points - (u, v)) / reach, axis=1) < 1).mean()))


def _meant(
    stare: _Stare, decoder: IntentDecoder, controls: Sequence[ScreenPoint], least_share: float
) -> ScreenPoint | None:
    """The nearest control, if the stare is on the screen and at least this share of the way to it from the middle."""
    if decoder.beyond_screen(stare.middle) > OFF_SCREEN_MARGIN:
        return None
    scale = np.clip(decoder.model.spread, MIN_SPREAD, (0.1, 0.14))
    landings = decoder.model.expected([CENTRE, *controls])
    to_centre, *to_controls = np.linalg.norm((landings - stare.middle) / scale, axis=1).tolist()
    nearest = min(to_controls)
    if least_share and nearest > _CONFUSABLE and to_centre < max(1.0, least_share * (to_centre + nearest)):
        return None
    return controls[to_controls.index(nearest)] if least_share < 0.5 or nearest < to_centre else None
