"""Noticing that the gaze no longer gets anything done, without nagging someone who only watches."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gazearm.control.interaction.engagement import Engagement
from gazearm.control.interaction.layout import CENTRE
from gazearm.control.interaction.selection import Moment
from gazearm.gaze.intent.decoder import MIN_SPREAD, OFF_SCREEN_MARGIN, IntentDecoder
from gazearm.gaze.intent.model import GazeModel, ScreenPoint

_SHORT_S, _LONG_S = 2.25, 4.0
_UNBROKEN, _STEADY = 0.92, 0.72  # shares of the time. The second leaves room for a look away and back
_IN_COLUMN = 0.8
_STARE_SPREADS = 2.0
_SHAKE_STEPS, _WILD_SHAKE = 6.0, 0.035
_ON_SPREADS, _CONFUSABLE_SPREADS = 1.2, 2.5
_MOST_SPREAD = (0.1, 0.14)
_SPENT_S = 0.9
_AT_SIGHT, _CHANGED = 0.015, 0.05  # in screens
_UNDER_WAY_MM = 4.0  # queued; an arm that only creeps has less
_UNDER_WAY_S = 0.05  # of travel at the top speed, which is less than that for someone who is kept slow
_JUST_MOVED_S, _RESTED_S, _STEERED_LATELY_S = 5.0, 7.0, 14.0  # since the arm was last under way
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
    is_wild: bool  # unsteady because of the tracker, and not because the person is looking about
    control: ScreenPoint  # the nearest
    to_control: float
    to_centre: float
    to_sight: float

    def leans_out(self, share: float) -> bool:
        """Whether it is at least this share of the way from the middle to the control."""
        return self.to_centre > max(_ON_SPREADS, share * (self.to_centre + self.to_control))

    def may_mean_control(self, roaming: float) -> bool:
        if self.steadiness < _STEADY and not self.is_wild:  # they are looking about
            return self.leans_out(0.6)
        return self.to_control < _CONFUSABLE_SPREADS or self.leans_out(0.32 if self.is_wild else 0.2 + 0.25 * roaming)


class Lostness:
    """The sign is a stare at one place that gets nothing done. It must last longer if it could be only watching."""

    def __init__(self, model: GazeModel) -> None:
        self._checked_model = model  # as the last calibration or cue left it
        self._patience = self._spent_patience = 1.0
        self._spent_s = 0.0
        self._fruitless: deque[tuple[float, float, float]] = deque()
        self._moved_t = self._checked_t = -math.inf

    def answered(self, needed: bool, model: GazeModel | None) -> None:
        """Each time that asking was for nothing, it takes twice as much to ask again.

        `model` is what the cue showed, or None if it was not followed.
        """
        self._spent_s, self._checked_model = 0.0, model or self._checked_model
        self._spent_patience = 1.0 if model else min(3 * self._spent_patience, _MOST_PATIENCE)
        self._patience = 1.0 if needed else min(2 * self._patience, _MOST_PATIENCE)

    def expect_change(self) -> None:
        self._patience = 1.0

    def forget(self) -> None:
        self._fruitless.clear()

    def is_stuck_on_hold(self, now: Moment, spent: bool, reaction_s: float) -> bool:
        """Whether a look goes on after its hold has ended. With unsteady gaze, a look away may well go unnoticed."""
        self._spent_s = max(self._spent_s + (1 if spent else -1) * now.watching_s, 0.0)
        return self._spent_s > self._spent_patience * (reaction_s + _SPENT_S)

    def suspect(
        self,
        now: Moment,
        tip: ScreenPoint,
        engagement: Engagement,
        decoder: IntentDecoder,
        expected: Callable[[], Expectation],
    ) -> ScreenPoint | None:
        """Call every tick. If the gaze seems lost, the control that it was most likely meant for."""
        if now.arm.ahead_mm > min(_UNDER_WAY_MM, _UNDER_WAY_S * now.top_speed_mm_s):
            self._moved_t, self._patience = now.t, max(self._patience - now.elapsed_s / _FORGIVEN_AFTER_S, 1.0)
            self._fruitless.clear()
        elif now.sample:
            self._fruitless.append((now.t, *now.sample))
        if now.t < self._checked_t + _EVERY_S or now.arm.moving:
            return None
        self._checked_t, long_s = now.t, self._patience * _LONG_S * (1 + engagement.roaming**2)
        while len(self._fruitless) > 1 and self._fruitless[1][0] <= now.t - 2 * long_s:
            self._fruitless.popleft()

        idle_s = now.t - self._moved_t
        was_steering = self._patience < 2 and engagement.roaming < 0.5 and idle_s < _STEERED_LATELY_S
        if was_steering and idle_s < _JUST_MOVED_S:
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
        if stare.may_mean_control(engagement.roaming):
            return stare.control
        # A stare at the middle is only a rest, unless there is cause to think that a control may be landing there.
        rests = was_steering and stare.steadiness >= _STEADY
        if rests and (decoder.is_in_doubt or (idle_s > _RESTED_S and self._is_amiss(tip, decoder.model, expected()))):
            return stare.control
        return None

    def _is_amiss(self, tip: ScreenPoint, model: GazeModel, expected: Expectation) -> bool:
        """Whether the last drive left the arm short of every object, or the error has been changing."""
        left_short = min((math.dist(tip, sight) for sight in expected.sights), default=0.0) > _AT_SIGHT
        change = np.abs(model.expected(CENTRE) - self._checked_model.expected(CENTRE)).max()
        return left_short or bool(change > _CHANGED)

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
        keeps_column = (np.abs(points[:, 0] - u) < reach[0]).mean() > _IN_COLUMN
        is_wild = steadiness < _STEADY and (math.hypot(*shake) > _WILD_SHAKE or keeps_column)
        return _Stare(steadiness, is_wild, control, to_control, to_centre, float(to_sights.min(initial=math.inf)))
