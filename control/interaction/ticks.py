"""The ticks that confirm a choice: how many it takes, and how soon each must be looked at."""

import math

from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.mode import Trip
from gazearm.control.settings import Settings

_ACROSS = {Trip.DOUBTED.value: Trip.OFFERED.value, Trip.OFFERED.value: Trip.DOUBTED.value}
_MORE_FOR_IGNORED = (0, 2, 2, 4)
_NEXT_TICK_DWELLS = 5
_STRAYS_DWELLS = 2.0  # in all, between one tick and the next
_LEAST_DWELL_S = 0.6


class Ticks:
    """Where the table view fills the screen, coarse gaze that only watches it strays onto buttons and ticks.

    Such a person is asked again and again and ignores it, so each ignored choice makes the next take more ticks.
    """

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._ignored = 0  # since a choice that moves the arm was last confirmed
        self._asked_t = -math.inf
        self.cancel()

    def cancel(self) -> None:
        self.slot: str | None = None  # of a tick beyond the usual ones, if that is on show
        self._more: int | None = None  # how many of those are to come, for a choice that is in doubt
        self._strayed_s: float | None = None  # since the tick before the one that is on show

    def ask(self, t: float) -> None:
        self.cancel()
        self._asked_t = t

    def doubt(self, usual: int) -> None:
        """The choice just asked about may have been only a look. `usual` is how many ticks it would otherwise take."""
        self._more = 2 - usual + _MORE_FOR_IGNORED[min(self._ignored, len(_MORE_FOR_IGNORED) - 1)]
        self._ignored += 1

    def pressed(self, t: float, slot: str, is_usually_last: bool) -> bool:
        """Whether this is one of the usual ticks, or stands for the last of them. If not, another shows."""
        if self._more is not None and self._strayed_s is None:  # it has not been ignored after all
            self._ignored -= 1
        self._asked_t, self._strayed_s = t, 0.0
        if is_usually_last and self._more:
            self.slot, self._more = _ACROSS[slot], self._more - 1
            return False
        if is_usually_last:
            self._ignored *= self._more is None
            self.cancel()
        return True

    def is_missed(self, now: Moment, on_tick: bool, reaction_s: float) -> bool:
        """The gaze must go straight from one tick to the next. Given long enough, a wandering gaze finds any place."""
        dwell_s, shown_s = self._settings.dwell_s, now.t - self._asked_t - reaction_s
        if self._strayed_s is None or self._settings.select_by != "dwell" or shown_s <= 0:
            return False
        self._strayed_s += 0.0 if on_tick else now.watching_s
        return shown_s > _NEXT_TICK_DWELLS * dwell_s or self._strayed_s > _STRAYS_DWELLS * max(dwell_s, _LEAST_DWELL_S)

    def is_ignored(self, t: float, starts_trip: bool, reaction_s: float) -> bool:
        settings = self._settings
        dwells = 8 if starts_trip or settings.select_by != "dwell" else 4
        scan_s = 4 * settings.scan_s if settings.scans else 0.0
        return t > self._asked_t + scan_s + reaction_s + dwells * max(settings.dwell_s, _LEAST_DWELL_S)
