"""Asking for the gaze: a picture calls it to a few places, until the drift is known again."""

import copy
import math
from collections.abc import Sequence
from enum import Enum, auto

import numpy as np
from numpy.typing import NDArray

from gazearm.gaze.intent.drift import Candidates, Drift
from gazearm.gaze.intent.fixations import Fixation
from gazearm.gaze.intent.model import Floats, ScreenPoint

_LANDING_S = 0.12
_LOOK_S = (0.3, 0.55)  # for precise gaze and for coarse
_BLINK_S = 0.6  # how much longer a place waits for eyes that were not seen
_LEAST_SAMPLES = 3
_LEAST_PLACES, _MOST_PLACES = 3, 12
_KNOWN = np.array([0.045, 0.065])  # an error this well known is not worth another look
_WILD = 1.1  # from the middle of the screen
_SURPRISE_SDS = 2.5
_CLEAR_SACCADE = 0.3
_FOLLOWED, _IGNORED = 5.0, -3.0  # log odds
_SCATTERS = np.geomspace(0.02, 0.35, 8)


class Answer(Enum):
    AWAITED = auto()
    FOLLOWED = auto()
    IGNORED = auto()


class Cue:
    """It learns on a copy of the drift, which is worth keeping only if the answer is FOLLOWED.

    `first` is the place most in doubt.
    """

    _SHIFT_CHANCE = 0.5

    def __init__(self, drift: Drift, places: Sequence[ScreenPoint], first: ScreenPoint, t: float) -> None:
        self._before, self.drift = drift, copy.copy(drift)
        self.drift.suspect_shift(self._SHIFT_CHANCE)
        self.answer = Answer.AWAITED
        self._places = np.array(places)
        self._looks: list[tuple[ScreenPoint, Floats]] = []
        self._unseen = 0
        self._most_asks = 2 if len(places) > _LEAST_PLACES else 3  # at one place
        # Height is what a webcam loses first, and then a look straight up or down passes for one at the middle.
        self._must_see = (self._places[:, 0] == 0.5) & (first[0] == 0.5 != first[1])
        self._asked = np.zeros(len(places))
        coarseness = min(math.hypot(*drift.model.spread) / 0.15, 1.0)
        self._settle_s = drift.model.reaction_s + _LANDING_S
        self._place_s = self._settle_s + _LOOK_S[0] + coarseness * (_LOOK_S[1] - _LOOK_S[0])
        self._show(first, t)

    def step(self, t: float, gaze: ScreenPoint | None) -> None:
        shown_s = t - self._shown_t
        if gaze and shown_s >= self._settle_s:
            self._samples.append(gaze)
        enough = len(self._samples) >= _LEAST_SAMPLES
        if shown_s < self._place_s + (0 if enough else _BLINK_S):
            return
        here = (self._places == self.place).all(axis=1)
        fixation = Fixation.of(self._samples, shown_s) if enough else None
        if fixation and np.abs(fixation.centre - 0.5).max() < _WILD:
            self._looks.append((self.place, fixation.centre))
            if self._asked[here].any() or not self._is_surprise(fixation):  # a stray look gets a second chance
                self.drift.learn(fixation, Candidates.surely(self.place))
        else:
            self._unseen += 1
        self._asked[here] += 1
        needs = (self.drift.doubt(self._places) / np.maximum(self.drift.noise, _KNOWN))[
            :, : 1 + self.drift.model.vertical
        ].max(axis=1)
        needs[self._must_see & (self._asked == 0)] += 1
        needs[self._asked >= self._most_asks] = 1e-3
        self.answer = self._answer(self._knows_enough(needs))
        # Far from the last place, and from side to side, so that following is plain to see.
        away = np.abs(self._places - self.place) @ (1, 0.5)
        u, v = self._places[np.argmax(needs * np.minimum(away / _CLEAR_SACCADE, 1) * (1 + away / 2))].tolist()
        self._show((u, v), t)

    @property
    def shows_change(self) -> bool:
        """Whether the looks show the error to be other than was thought."""
        before = self._before
        change = self.drift.model.expected(self._places) - before.model.expected(self._places)
        return bool((np.abs(change) > 1.5 * np.maximum(before.noise, _KNOWN)).any())

    def _knows_enough(self, needs: Floats) -> bool:
        return bool(needs.max() < 1)

    def _is_surprise(self, fixation: Fixation) -> bool:
        miss = np.abs(fixation.centre - self.drift.model.expected(self.place))
        usual = np.hypot(self.drift.doubt(np.array([self.place])), self.drift.noise)
        return bool((miss > np.maximum(_SURPRISE_SDS * usual, _CLEAR_SACCADE)).any())

    def _show(self, place: ScreenPoint, t: float) -> None:
        self.place, self._shown_t = place, t
        self._samples: list[ScreenPoint] = []

    def _answer(self, known: bool) -> Answer:
        if self._unseen >= _LEAST_PLACES + len(self._looks) // 2:
            return Answer.IGNORED
        # A second look at a place takes the first one's place, unless there are too few places to judge by.
        looks = self._looks if len(self._places) < 2 * _LEAST_PLACES else list(dict(self._looks).items())
        if len(looks) < _LEAST_PLACES:
            return Answer.AWAITED
        shown, seen = (np.array(column) for column in zip(*looks, strict=True))
        odds, last = (
            following_odds(shown, seen),
            self._asked.sum() >= min(_MOST_PLACES, self._most_asks * len(self._places)),
        )
        if odds > _FOLLOWED and (known or last):
            return Answer.FOLLOWED
        # Three looks that differ are too few to tell a stray one from the rest.
        can_tell = len(shown) > _LEAST_PLACES or np.ptp(seen[:, 0]) < _CLEAR_SACCADE / 2
        return Answer.IGNORED if last or (odds < _IGNORED and can_tell) else Answer.AWAITED


class LookAwayCue(Cue):
    """Asks only for proof that the eyes have left a stare, unless the looks turn out to show a shift."""

    _SHIFT_CHANCE = 0.1

    def _knows_enough(self, needs: Floats) -> bool:
        return not self.shows_change or super()._knows_enough(needs)


def following_odds(shown: Floats, seen: Floats) -> float:
    """Log odds that the looks went with the picture, against their being scattered about some spot of their own.

    Eyes that go only left and right count as following, and one look may have strayed.
    """

    def odds(kept: NDArray[np.bool_]) -> float:
        across, down = (_axis_odds(shown[kept, axis], seen[kept, axis]) for axis in (0, 1))
        return across + float(np.logaddexp(down + math.log(0.8), math.log(0.2)))

    looks = np.arange(len(shown))
    strayed = [odds(looks != look) + math.log(0.03) for look in looks] if len(looks) > _LEAST_PLACES else []
    return float(np.logaddexp.reduce([odds(looks >= 0), *strayed]))


def _axis_odds(shown: Floats, seen: Floats) -> float:
    """A gain of about 0.7 against one of 0, whatever the offset and the scatter."""
    gain, gain_sd = 0.7, 0.25
    x, y = shown - shown.mean(), seen - seen.mean()
    left, variances = y - gain * x, _SCATTERS**2
    widened = variances + gain_sd**2 * (x @ x)
    base = -(len(x) - 1) * np.log(_SCATTERS)
    misfit = (left @ left - gain_sd**2 * (x @ left) ** 2 / widened) / variances
    followed = base - np.log(widened / variances) / 2 - misfit / 2
    return float(np.logaddexp.reduce(followed) - np.logaddexp.reduce(base - y @ y / variances / 2))
