"""The limit on how long one look may drive."""

import math
from collections import deque
from statistics import median

from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Moment
from gazearm.gaze.intent.model import ScreenPoint

MAX_HOLD_S = 6.0
_MAX_STARE_S = 11.3  # for wandering gaze, with any brief looks away
_LOOK_AWAY_S = 0.3
_FIRM_LOOK_AWAY_S = 2.5
_STEADY = 0.03  # in screens: gaze that scatters less than this never wanders off by itself
# For each screen of scatter, about the longest that real webcam gaze stays off by itself. By the end of a hold, the
# look has shown how far it wanders, and less need be assumed.
_WANDER_S = (9.0, 4.0)
_REACH_SCATTERS = 3.0
_REACH = (0.1, 0.29)  # least and most, as shares of the screen
_SETTLES_S = 1.5


class _Look:
    """Where the gaze has been since it came to one place, and how long it has just been away from there."""

    def __init__(self, label: str, lasted_s: float) -> None:
        self.label = label
        self.lasted_s, self.away_s, self.longest_wander_s = lasted_s, 0.0, 0.0
        self.scatter = 0.0
        self._samples: deque[ScreenPoint] = deque(maxlen=90)
        self._count = 0
        self._middle: ScreenPoint | None = None

    def follow(self, label: str, now: Moment) -> None:
        if label != self.label and (now.sample is None or self._is_far(now.sample, now.spread)):
            self.away_s += now.watching_s
            return
        if now.watching_s:
            if self.lasted_s < MAX_HOLD_S:  # after that, they have reason to look away
                self.longest_wander_s = max(self.longest_wander_s, self.away_s)
            self.away_s = max(self.away_s - 3 * now.watching_s, 0.0)
        if now.sample:
            self._samples.append(now.sample)
            if self._count % 8 == 0:
                self._middle = middle = median(u for u, _ in self._samples), median(v for _, v in self._samples)
                self.scatter = 1.2 * median(math.dist(sample, middle) for sample in self._samples)
            self._count += 1

    def _is_far(self, gaze: ScreenPoint, spread: ScreenPoint) -> bool:
        if self._middle is None:
            return True
        least, most = _REACH
        reach_u, reach_v = (min(max(_REACH_SCATTERS * max(along, self.scatter), least), most) for along in spread)
        return math.hypot((gaze[0] - self._middle[0]) / reach_u, (gaze[1] - self._middle[1]) / reach_v) > 1


class HoldLimit:
    """A stare or a parked pointer must not drive on. Closing the eyes is not looking away.

    Nor is a tracker's wander: the more this look has wandered, the longer a look away must last. Wander can still
    pass for one, so unsteady gaze that keeps coming back to one place has a second, longer limit.
    """

    def __init__(self) -> None:
        self.renew()

    def renew(self) -> None:
        """The person has made a fresh, deliberate choice."""
        self._hold: _Look | None = None
        self._stare: _Look | None = None
        self._waited = False

    @property
    def reason(self) -> Waiting:
        return Waiting.HOLD_RAN_OUT if self._waited else Waiting.HOLD_OVER

    def spent(self, label: str, drives: bool, now: Moment) -> bool:
        """`drives` says whether the look would move the arm in this tick."""
        if now.switch:
            self.renew()
        if hold := self._hold:
            hold.follow(label, now)
            unsteady = hold.scatter > _STEADY
            wander_s = _WANDER_S[hold.lasted_s >= MAX_HOLD_S] * hold.scatter
            needed_s = max(wander_s, 1.5 * hold.longest_wander_s) if unsteady else 0.0
            if hold.away_s >= min(max(needed_s, _LOOK_AWAY_S), _FIRM_LOOK_AWAY_S):
                # What seemed a look of its own may have been only the start of this one.
                before_s = hold.lasted_s if unsteady and hold.lasted_s < hold.away_s + _SETTLES_S else hold.away_s
                self._hold, self._waited = _Look(label, before_s) if drives else None, False
        if stare := self._stare:
            stare.follow(label, now)
            stare.lasted_s += 0.0 if now.barred and now.watching_s else now.elapsed_s
            if stare.away_s >= (_FIRM_LOOK_AWAY_S if stare.scatter > _STEADY else _LOOK_AWAY_S):
                self._stare = None
        if drives:
            self._hold, self._stare = self._hold or _Look(label, 0.0), self._stare or _Look(label, 0.0)
            self._waited |= now.barred and self._hold.lasted_s < MAX_HOLD_S and now.watching_s > 0
            self._hold.lasted_s += now.elapsed_s
        stared = self._stare is not None and self._stare.lasted_s >= _MAX_STARE_S and not self._stare.away_s
        return stared or (self._hold is not None and self._hold.lasted_s >= MAX_HOLD_S)
