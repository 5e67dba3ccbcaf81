"""From the decoder's belief to selections: dwell, and the limit on how long one look may drive."""

import math
from dataclasses import dataclass

from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.decoder import ELSEWHERE
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.hardware.arm import ArmState

MAX_HOLD_S = 6.0
_LOOK_AWAY_S = 0.3
_LOOK_AWAY_SPREADS = 2.0
_LOOK_AWAY_REACH = (0.1, 0.25)  # least and most, as shares of the screen
_FADE_S = 0.2
_CLEAR_MARGIN = 3.0
_LEAST_RATE = 0.05


@dataclass(slots=True)
class Moment:
    """One tick, as the modes see it."""

    t: float
    elapsed_s: float
    arm: ArmState
    label: str  # what the decoder believes is being looked at
    belief: dict[str, float]
    lead: float  # log odds against this being a look at the table view
    margin: float  # log odds against the nearest rival, from the last sample alone
    sample: ScreenPoint | None  # only if it is new in this tick
    watching_s: float  # how much of this tick had the eyes open and tracked
    unseen_s: float  # since the last good sample
    switch: bool
    spread: ScreenPoint = (0.0, 0.0)  # of this person's gaze about where they look
    barred: bool = False  # nothing may move, not even the tool

    @property
    def looking_away(self) -> bool:
        return self.label == ELSEWHERE

    @property
    def here(self) -> Point:
        """Where new travel starts from."""
        return self.arm.queue_end[0], self.arm.queue_end[1]


class Dwell:
    """Each target fills while it is looked at, the faster the surer the decoder is, and soon empties otherwise."""

    def __init__(self, by_switch_only: bool) -> None:
        self._by_switch_only = by_switch_only
        self.progress: dict[str, float] = {}

    def completes(self, now: Moment, dwell_s: float | None) -> bool:
        """`dwell_s` is what the target being looked at needs; None if it cannot be selected."""
        for label in list(self.progress):
            if label != now.label or dwell_s is None or now.unseen_s > 0.6:
                self.progress[label] -= (now.watching_s if now.unseen_s <= 0.6 else now.elapsed_s) / _FADE_S
                if self.progress[label] <= 0:
                    del self.progress[label]
        if dwell_s is None or now.unseen_s > 0.6:
            return False
        sureness = max(2 * now.belief[now.label] - 1, 0.2) * min(max(now.margin / _CLEAR_MARGIN, _LEAST_RATE), 1.0)
        filled = self.progress.get(now.label, 0.0) + sureness * now.watching_s / dwell_s
        if now.switch or (filled >= 1 and not self._by_switch_only):
            self.progress.clear()
            return True
        self.progress[now.label] = min(filled, 1.0)
        return False


class HoldLimit:
    """A stare or a parked pointer must not drive on. Closing the eyes is not looking away.

    Nor is a change of label alone: a stare between two targets is read as now one, now the other.
    """

    def __init__(self) -> None:
        self._begin(None, 0.0)

    def _begin(self, label: str | None, held_s: float) -> None:
        self._label = label
        self._held_s, self._away_s = held_s, 0.0
        self._middle: ScreenPoint = (0.0, 0.0)
        self._looks = 0

    def spent(self, label: str, drives: bool, now: Moment) -> bool:
        if self._label is None and drives:
            self._label = label
        if label != self._label and (now.sample is None or self._is_away(now.sample, now.spread)):
            self._away_s += now.watching_s
            if self._away_s >= _LOOK_AWAY_S:
                self._begin(label if drives else None, self._away_s if drives else 0.0)
        else:
            self._away_s = 0.0
            if drives and now.sample:
                self._looks += 1
                u, v = self._middle
                self._middle = u + (now.sample[0] - u) / self._looks, v + (now.sample[1] - v) / self._looks
        if drives:
            self._held_s += now.elapsed_s
        return self._held_s >= MAX_HOLD_S

    def _is_away(self, gaze: ScreenPoint, spread: ScreenPoint) -> bool:
        least, most = _LOOK_AWAY_REACH
        reach_u, reach_v = (min(max(_LOOK_AWAY_SPREADS * along, least), most) for along in spread)
        return math.hypot((gaze[0] - self._middle[0]) / reach_u, (gaze[1] - self._middle[1]) / reach_v) > 1
