"""One look earns one action, however long it lasts."""

import math
from collections import deque
from statistics import median

from gazearm.control.interaction.selection import Moment
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import ScreenPoint

# No blink is this long, so the face has turned to the arm. In Play, with no calibration, that is the only sign.
_TURNED_AWAY_S = (2.5, 1.0)
_AWAY_S = (0.3, 1.2)  # for steady gaze, and for gaze that wanders by itself
_STEADY = 0.03  # in screens
_REACH_SPREADS = 3.5
_LEAST_REACH, _MOST_REACH = (0.15, 0.2), (0.24, 0.42)
_KEPT_SAMPLES = 30


class Stare:
    """Call `follow` in every tick. After `spend`, `is_spent` holds until the gaze has plainly been elsewhere."""

    def __init__(self, settings: Settings) -> None:
        self._turned_away_s = _TURNED_AWAY_S[settings.mode == "play"]
        self._recent: deque[ScreenPoint] = deque(maxlen=_KEPT_SAMPLES)
        self._spent_at: ScreenPoint | None = None
        self._away_s = 0.0

    @property
    def is_spent(self) -> bool:
        return self._spent_at is not None

    def middle(self, samples: int = _KEPT_SAMPLES) -> ScreenPoint | None:
        """Of the last so many samples."""
        recent = list(self._recent)[-samples:]
        return (median(u for u, _ in recent), median(v for _, v in recent)) if recent else None

    def spend(self, samples: int = _KEPT_SAMPLES) -> None:
        self._spent_at, self._away_s = self.middle(samples), 0.0

    def follow(self, now: Moment) -> None:
        if now.sample:
            self._recent.append(now.sample)
        if self._spent_at is None:
            return
        reach = [min(max(_REACH_SPREADS * now.spread[i], _LEAST_REACH[i]), _MOST_REACH[i]) for i in (0, 1)]
        is_far = math.hypot(*((self._recent[-1][i] - self._spent_at[i]) / reach[i] for i in (0, 1))) > 1
        self._away_s = self._away_s + now.watching_s if is_far else max(self._away_s - 2 * now.watching_s, 0.0)
        if self._away_s >= _AWAY_S[math.hypot(*now.spread) > _STEADY] or now.unseen_s > self._turned_away_s:
            self._spent_at = None
