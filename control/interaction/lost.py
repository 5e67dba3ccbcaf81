"""Noticing that the gaze no longer gets anything done, without nagging someone who only watches."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gazearm.control.interaction.engagement import MEANT_S, Engagement
from gazearm.control.interaction.layout import CENTRE
from gazearm.control.interaction.selection import Moment
from gazearm.gaze.intent.decoder import MIN_SPREAD, OFF_SCREEN_MARGIN, IntentDecoder
from gazearm.gaze.intent.model import ScreenPoint

_SHORT_S, _LONG_S = 2.1, 4.0
_UNBROKEN, _STEADY = 0.9, 0.72  # shares of the time. The second leaves room for a look away and back
_STARE_SPREADS = 2.0
_SHAKE_STEPS, _WILD_SHAKE = 6.0, 0.035
_ON_SPREADS, _CONFUSABLE_SPREADS = 1.2, 2.5
_MOST_SPREAD = (0.1, 0.14)
_JUST_MOVED_S = 5.0
_FORGIVEN_AFTER_S = 4.0  # of steering, for each step of patience
_MOST_PATIENCE = 32.0
_EVERY_S = 0.2


@dataclass(frozen=True)
class Expectation:
    """What the person has reason to look at just now."""

    controls: dict[ScreenPoint, float]  # with how much sense each makes
    sights: list[ScreenPoint]  # the things in the table view


@dataclass(frozen=True)
class _Stare:
    """Where the gaze has kept to lately. Distances are in spreads, from where a look at each thing should land."""

    steadiness: float
    shake: float  # in screens, from one sample to the next
    control: ScreenPoint  # the nearest
    to_control: float
    to_centre: float
    to_sight: float

    @property
    def is_wild(self) -> bool:
        return self.steadiness < _STEADY and self.shake > _WILD_SHAKE

    def leans_out(self, share: float) -> bool:
        """Whether it is at least this share of the way from the middle to the control."""
        return self.to_centre > max(1.0, share * (self.to_centre + self.to_control))


class Lostness:
    """The sign is a stare at one place that gets nothing done. It must last longer if it could be only watching."""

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
        self, now: Moment, engagement: Engagement, decoder: IntentDecoder, expected: Callable[[], Expectation]
    ) -> ScreenPoint | None:
        """Call every tick. If the gaze seems lost, the control that it was most likely meant for."""
        if now.arm.moving and engagement.idle_s < MEANT_S:
            self._moved_t, self._patience = now.t, max(self._patience - now.elapsed_s / _FORGIVEN_AFTER_S, 1.0)
            self._fruitless.clear()
        elif now.sample:
            self._fruitless.append((now.t, *now.sample))
        if now.t < self._checked_t + _EVERY_S or now.arm.moving:
            return None
        self._checked_t, long_s = now.t, self._patience * _LONG_S * (1 + engagement.roaming**2)
        while len(self._fruitless) > 1 and self._fruitless[1][0] <= now.t - 2 * long_s:
            self._fruitless.popleft()

        was_steering = self._patience < 2 and engagement.roaming < 0.5
        if was_steering and now.t < self._moved_t + _JUST_MOVED_S:
            stare = self._stare(now, _SHORT_S, decoder, expected)
            if stare and stare.steadiness > _UNBROKEN and stare.leans_out(0.3) and stare.to_sight > _ON_SPREADS:
                return stare.control
        stare = self._stare(now, long_s, decoder, expected)
        if stare and stare.is_wild and long_s < 2 * _LONG_S and not stare.leans_out(0.5):
            stare = self._stare(now, 2 * _LONG_S, decoder, expected)
        elif stare and stare.to_sight <= _ON_SPREADS:
            stare = self._stare(now, 2 * long_s, decoder, expected)
        if stare is None:
            return None
        if stare.steadiness < _STEADY:  # gaze that is too wild to stare still shows where it keeps to
            return stare.control if stare.leans_out(0.28 if stare.is_wild else 0.5) else None
        # A stare at the middle is only a rest, unless a control may be landing there.
        may_be_control = stare.to_control < _CONFUSABLE_SPREADS or (was_steering and decoder.is_in_doubt)
        return stare.control if stare.leans_out(0.18 + 0.2 * engagement.roaming) or may_be_control else None

    def _stare(
        self, now: Moment, lasting_s: float, decoder: IntentDecoder, expected: Callable[[], Expectation]
    ) -> _Stare | None:
        """None unless nothing has come of the gaze for that long, and it has been on or near the screen."""
        if not self._fruitless or now.t - self._fruitless[0][0] < lasting_s:
            return None
        points = np.array([(u, v) for t, u, v in self._fruitless if t > now.t - lasting_s])
        if len(points) < 2 * lasting_s:
            return None
        u, v = middle = np.median(points, axis=0).tolist()
        if decoder.beyond_screen((u, v)) > OFF_SCREEN_MARGIN or not (expectation := expected()).controls:
            return None
        # The tracker may have become far less steady than it was at calibration.
        shake = np.median(np.abs(np.diff(points, axis=0)), axis=0)
        reach = np.maximum(_STARE_SPREADS * np.clip(now.spread, MIN_SPREAD, 0.07), _SHAKE_STEPS * shake)
        controls = list(expectation.controls)
        misses = (decoder.model.expected([CENTRE, *controls]) - middle) / np.clip(now.spread, MIN_SPREAD, _MOST_SPREAD)
        to_centre, *to_controls = np.linalg.norm(misses, axis=1).tolist()
        to_control, control = min(zip(to_controls, controls, strict=True))
        to_sights = np.linalg.norm((decoder.model.expected(expectation.sights) - middle) / MIN_SPREAD, axis=1)
        steadiness = float((np.linalg.norm((points - middle) / reach, axis=1) < 1).mean())
        return _Stare(
            steadiness, math.hypot(*shake), control, to_control, to_centre, float(to_sights.min(initial=math.inf))
        )
