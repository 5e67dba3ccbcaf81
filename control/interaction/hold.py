"""The limit on how long one look may drive."""

import math
from collections import deque
from statistics import median

from gazearm.control.interaction.layout import CENTRE
from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Moment
from gazearm.gaze.intent.decoder import ELSEWHERE, REST
from gazearm.gaze.intent.model import ScreenPoint

MAX_HOLD_S = 6.0
_MAX_STARE_S = 11.3  # for unsteady gaze, with any brief looks away
_LOOK_AWAY_S, _FIRM_LOOK_AWAY_S = 0.3, 2.5
_STEADY = 0.03  # in screens: gaze that scatters less than this never wanders off by itself
# Real webcam gaze stays off by itself for up to about a second, and for longer the more it scatters.
_WANDER_S, _WANDER_S_A_SCREEN = 1.1, 9.0
_REACH_SCATTERS = 3.0
_REACH = (0.16, 0.29)  # least and most, in screens. The least is just short of the way from an arrow to the table
_TABLE = 0.3  # from the middle of the screen
_ACROSS = 0.55
_STARE_AWAY_SHARE = 0.22
_SETTLES_S = 1.5
_WILD_HOPS = 2


class _Look:
    """Where the gaze has been since it came to one place, and how long it has just been away from there."""

    def __init__(self, label: str, here_s: float, spread: ScreenPoint, inherited_s: float = 0.0) -> None:
        self.lasted_s, self._all_here_s = here_s + inherited_s, here_s
        self.away_s = self.all_away_s = 0.0
        self._label = self._away_at = label
        self._scatter = self._least_scatter = 0.7 * math.hypot(*spread)
        self._longest_wander_s = 0.0
        self._samples: deque[ScreenPoint] = deque(maxlen=90)
        self._count = 0
        self._middle: ScreenPoint | None = None

    @property
    def is_steady(self) -> bool:
        return self._scatter <= _STEADY

    @property
    def look_away_s(self) -> float:
        """How long the gaze must be away for that not to be the tracker's wander."""
        if self.is_steady:
            return _LOOK_AWAY_S
        if self._away_at == ELSEWHERE:  # which is where a tracker's wildest samples land
            return _FIRM_LOOK_AWAY_S
        return min(max(_WANDER_S, _WANDER_S_A_SCREEN * self._scatter, 2 * self._longest_wander_s), _FIRM_LOOK_AWAY_S)

    @property
    def was_only_a_start(self) -> bool:
        """Whether what seemed a look of its own may have been the start of the one that has followed it."""
        is_brief = self._all_here_s < _SETTLES_S and self.lasted_s < MAX_HOLD_S
        return not self.is_steady and (is_brief or self.all_away_s - self.away_s > self._all_here_s)

    def is_within(self, screens: float, gaze: ScreenPoint) -> bool:
        return self._middle is not None and math.dist(gaze, self._middle) < screens

    def follow(self, label: str, now: Moment) -> None:
        if self._is_away(label, now):
            self.away_s, self._away_at = self.away_s + now.watching_s, label
            self.all_away_s += now.watching_s
            return
        self._all_here_s += now.watching_s
        if self.lasted_s < MAX_HOLD_S:  # after that, they have reason to look away
            self._longest_wander_s = max(self._longest_wander_s, self.away_s)
        self.away_s = max(self.away_s - 3 * now.watching_s, 0.0)
        if now.sample:
            self._samples.append(now.sample)
            if self._count % 8 == 0:
                self._middle = middle = median(u for u, _ in self._samples), median(v for _, v in self._samples)
                scatter = 1.2 * median(math.dist(sample, middle) for sample in self._samples)
                self._scatter = max(scatter, self._least_scatter)
            self._count += 1

    def _is_away(self, label: str, now: Moment) -> bool:
        return label != self._label and (now.sample is None or self._is_far(now.sample, now.spread))

    def _is_far(self, gaze: ScreenPoint, spread: ScreenPoint) -> bool:
        if self._middle is None:
            return True
        least, most = _REACH
        reach_u, reach_v = (min(max(_REACH_SCATTERS * max(along, self._scatter), least), most) for along in spread)
        return math.hypot((gaze[0] - self._middle[0]) / reach_u, (gaze[1] - self._middle[1]) / reach_v) > 1


class _Idle(_Look):
    """Where the gaze settled just after a hold began. It is not read as an arrow, but it may be meant for one."""

    def goes_on_as(self, label: str, gaze: ScreenPoint, spread: ScreenPoint) -> _Look:
        """The hold that begins now. It is as old as this look, unless the gaze has moved or was on the table."""
        if self._label == REST:
            is_same = not (self._is_far(gaze, spread) or self.is_within(_TABLE, CENTRE))
        else:  # a tracker's leap onto a button is no look of its own
            is_same = self._all_here_s < _LOOK_AWAY_S or self.is_within(_REACH[1], gaze)
        return _Look(label, 0.0, spread, self.lasted_s if is_same else 0.0)


class _Stare(_Look):
    """For unsteady gaze, only a look at the table or across the screen is away. A neighbouring arrow is not."""

    hops = 0  # from one hold straight into another beside it

    @property
    def is_spent(self) -> bool:
        """Gaze that hops about one side of the screen may be a single look through a wild tracker."""
        return self.lasted_s >= (MAX_HOLD_S if self.hops >= _WILD_HOPS and not self.is_steady else _MAX_STARE_S)

    @property
    def is_over(self) -> bool:
        """Gaze that has spent a good share of the time away was never a stare."""
        if self.away_s >= (_LOOK_AWAY_S if self.is_steady else _FIRM_LOOK_AWAY_S):
            return True
        return self.lasted_s >= _MAX_STARE_S and self.all_away_s > _STARE_AWAY_SHARE * self.lasted_s

    def _is_away(self, label: str, now: Moment) -> bool:
        across = bool(now.sample and self._middle and math.dist(now.sample, self._middle) > _ACROSS)
        return (self.is_steady and super()._is_away(label, now)) or across or (label == REST != self._label)


class HoldLimit:
    """A stare or a parked pointer must not drive on. Closing the eyes is not looking away, nor is a tracker's wander.

    Wander can still pass for a look away, so unsteady gaze that keeps coming back to one place has a second limit.
    """

    def __init__(self) -> None:
        self._t = math.inf
        self._gaze = CENTRE
        self.renew()

    def renew(self) -> None:
        """The person has made a fresh, deliberate choice."""
        self._hold: _Look | None = None
        self._stare: _Stare | None = None
        self.reason = Waiting.HOLD_OVER

    def spent(self, label: str, drives: bool, now: Moment) -> bool:
        """`drives` says whether the look would move the arm in this tick."""
        if now.switch:
            self.renew()
        held_up = now.barred and now.watching_s > 0
        # Time goes on while a cue has the screen, which happens only to unsteady gaze.
        unsteady = self._stare is not None and not self._stare.is_steady
        elapsed_s, self._t = max(now.t - self._t, 0.0) if unsteady else now.elapsed_s, now.t
        self._gaze = now.sample or self._gaze
        if drives and isinstance(self._hold, _Idle):
            self._hold = self._hold.goes_on_as(label, self._gaze, now.spread)
        if hold := self._hold:
            hold.follow(label, now)
            hold.lasted_s += elapsed_s
            if held_up and hold.lasted_s < MAX_HOLD_S:
                self.reason = Waiting.HOLD_RAN_OUT
            if hold.away_s >= hold.look_away_s:
                self._leave(hold, label, drives, now)
        if stare := self._stare:
            stare.follow(label, now)
            stare.lasted_s += 0.0 if held_up else elapsed_s
            if stare.is_over:
                self._stare = None
        if drives:
            self._hold = self._hold or _Look(label, now.elapsed_s, now.spread)
            self._stare = self._stare or _Stare(label, now.elapsed_s, now.spread)
        stared = self._stare is not None and self._stare.is_spent
        return stared or (self._hold is not None and self._hold.lasted_s >= MAX_HOLD_S)

    def _leave(self, hold: _Look, label: str, drives: bool, now: Moment) -> None:
        if hold.was_only_a_start:
            self._hold = (_Look if drives else _Idle)(label, 0.0, now.spread, hold.lasted_s)
        else:
            self._hold = _Look(label, hold.away_s, now.spread) if drives else None
        if self._stare and label != REST and hold.is_within(_ACROSS, self._gaze):
            self._stare.hops += 1
        self.reason = Waiting.HOLD_OVER
