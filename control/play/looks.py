"""When a look at a picture is a choice.

Nothing but pictures is on offer, so a look is judged by how far it has gone from the table view toward each. That
outlasts a shift in the seat better than asking which place it is nearest to.
"""

import math

from gazearm.control.interaction.layout import CENTRE
from gazearm.control.interaction.selection import Moment
from gazearm.control.interaction.stare import Stare
from gazearm.control.messages import STOPS_WITHIN_S
from gazearm.control.modes.mode import Context

_SMOOTHED_SAMPLES = 12
_FADE_S = (0.5, 2.0)  # for steady gaze, and for gaze that wanders off a picture by itself
_SPREAD = (0.05, 0.11)
_PRECISE_DWELLS = 1.6  # for a pointer, which is never misread
# For someone who is busy choosing, and for someone who looks about. A watcher seldom rests anywhere for this long.
_DWELLS = (2.9, 3.7)
_SHARE_OF_THE_WAY = (0.5, 0.72)  # from no evidence of a choice to full
_FURTHER_FOR_A_WATCHER = 0.18
# Rings that keep half filling and emptying are a watcher's looks at the table, misread.
_DWELLS_FOR_NEAR_MISSES, _MOST_NEAR_MISSES, _NEAR_MISS_FADES_S = 2.4, 2.0, 90.0
_GLANCE, _KEPT_AFTER_CHOICE = 0.1, 0.5
_LOOKS_ABOUT, _CHECKS_EVERY_S = 0.3, 60.0
_LEAST_WAY = 0.2  # in screens
_OVERSHOOT = (0.1, 0.38)  # for a pointer and for a webcam. A look further out may be at the real arm
_ABOVE_OR_BELOW = (0.22, 0.6)
_SHARE_OF_THE_HEIGHT = (0.12, 0.45)  # from the line between two rows


def _ramp(value: float, ends: tuple[float, float]) -> float:
    return min(max((value - ends[0]) / (ends[1] - ends[0]), 0.0), 1.0)


def _between(ends: tuple[float, float], share: float) -> float:
    return ends[0] + share * (ends[1] - ends[0])


class Looks:
    """`progress` is how full the ring is round each spot."""

    def __init__(self, context: Context, progress: dict[str, float]) -> None:
        self._context, self._progress = context, progress
        self._checked_t, self._roaming = -math.inf, 0.0
        self._near_misses = self._fullest = 0.0
        self.stare = Stare(context.settings)

    def chosen(self, now: Moment, spots: list[str], turn: int) -> str | None:
        """Call in every tick between actions."""
        settings, perception = self._context.settings, self._context.perception
        self.stare.follow(now)
        if settings.scans or not spots:
            return now.label if now.switch and now.label in spots else None
        unsteadiness = _ramp(now.spread[0], _SPREAD)
        if not self._progress:  # a long look ends the roaming, and must not make itself easier
            self._roaming = perception.engagement.roaming
            missed = max(self._fullest - _GLANCE, 0.0) * (1 - unsteadiness)  # unsteady gaze slips off by itself
            self._near_misses = min(self._near_misses + missed, _MOST_NEAR_MISSES)
            self._fullest = 0.0
        self._near_misses = max(self._near_misses - now.elapsed_s / _NEAR_MISS_FADES_S, 0.0)
        self._fullest = max([self._fullest, *self._progress.values()])
        is_blind = now.unseen_s > STOPS_WITHIN_S
        fits = {spot: 0.0 if is_blind else self._fit(spot, now) for spot in spots}
        best = max(fits, key=lambda spot: fits[spot])
        if now.switch and (is_blind or len(spots) == 1):  # with no gaze to go by, each press takes the next picture
            return self._spend(spots[turn % len(spots)])
        if now.switch and fits[best]:
            return self._spend(best)
        dwells = _between(_DWELLS, self._roaming) + _DWELLS_FOR_NEAR_MISSES * min(self._near_misses, 1.0)
        is_plain = not perception.model.anchors or settings.mode == "play"
        dwell_s = settings.dwell_s * (_PRECISE_DWELLS if is_plain else dwells)
        fade_s = _between(_FADE_S, unsteadiness)
        for spot, fit in fits.items():
            rate = fit / dwell_s if fit and not self.stare.is_spent else -1 / fade_s
            filled = self._progress.pop(spot, 0.0) + rate * (now.elapsed_s if is_blind else now.watching_s)
            if filled > 0:
                self._progress[spot] = min(filled, 1.0)
        if self._progress.get(best) != 1 or settings.select_by != "dwell":
            return None
        if not is_plain and self._roaming > _LOOKS_ABOUT and fits[best] < 1 and self._check(best, now):
            return None
        if not is_plain:
            perception.confirmed(self._context.layout.spots[best])
        return self._spend(best)

    def _check(self, spot: str, now: Moment) -> bool:
        """After a shift, a watcher's looks at the table may land on a picture. A cue finds out, if one is due."""
        if now.t < self._checked_t + _CHECKS_EVERY_S or not self._context.settings.adapt:
            return False
        self._checked_t = now.t
        self._progress.clear()
        self._context.perception.call(now.t, self._context.layout.spots[spot], ())
        return True

    def _spend(self, spot: str) -> str:
        self._progress.clear()
        self._fullest, self._near_misses = 0.0, self._near_misses * _KEPT_AFTER_CHOICE
        self.stare.spend()
        return spot

    def _fit(self, spot: str, now: Moment) -> float:
        """From 0 to 1: how plainly the gaze is on this spot."""
        model, (u, v) = self._context.model, self._context.layout.spots[spot]
        if self._context.settings.mode == "play":  # any look at the screen will do
            return float(not now.looking_away)
        if (gaze := self.stare.middle(_SMOOTHED_SAMPLES)) is None:
            return 0.0
        at, centre, opposite = model.expected([(u, v), (CENTRE[0], v), (u, 1 - v)]).tolist()
        outward, is_webcam = 1 if u > CENTRE[0] else -1, bool(model.anchors)
        way, gone = max(outward * (at[0] - centre[0]), _LEAST_WAY), outward * (gaze[0] - centre[0])
        fit = (
            _ramp(gone / way - _FURTHER_FOR_A_WATCHER * self._roaming, _SHARE_OF_THE_WAY)
            if gone < way + _OVERSHOOT[is_webcam]
            else 0.0
        )
        if model.vertical and abs(gaze[1] - at[1]) > _ABOVE_OR_BELOW[is_webcam]:
            return 0.0
        if v == CENTRE[1]:
            return fit
        half_height = max(abs(at[1] - opposite[1]), _LEAST_WAY) / 2
        toward = (gaze[1] - (at[1] + opposite[1]) / 2) * (1 if v > CENTRE[1] else -1)
        return fit * _ramp(toward / half_height, _SHARE_OF_THE_HEIGHT)
