"""The buttons on the participant's screen: which are shown, and when a look has pressed one."""

from collections.abc import Mapping

from gazearm.control.interaction.selection import Dwell, Moment
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import ScreenPoint

# How likely a look at each button is beforehand, against 1 for an arrow.
_WEIGHTS = {"sleep": 0.15, "pick": 1.0, "place": 0.7, "confirm": 3.0, "stop": 0.2, "wake": 1.0, "pen": 1.5}
_DWELLS = {"sleep": 1.5, "pick": 1.0, "place": 1.2, "confirm": 1.1, "stop": 1.5, "wake": 1.5, "pen": 1.2}
_TRIP_DWELLS = 1.9  # in point mode the tick is all that stands between looking around and a move
_LINGERS_S = 1.0


class Buttons:
    def __init__(self, slots: Mapping[str, ScreenPoint], settings: Settings, reaction_s: float) -> None:
        self._slots = slots
        self._dwell_s, self._reaction_s = settings.dwell_s, reaction_s
        self.dwell = Dwell(settings.select_by != "dwell")
        self.shown: dict[str, str] = {}  # name: slot
        self._spent: tuple[str, float] | None = None  # the slot last pressed, and until when it does nothing

    @property
    def weights(self) -> dict[str, float]:
        """The gaze lingers on a button that has gone, and must not be read as the arrow beside it."""
        weights = {slot: _WEIGHTS[name] for name, slot in self.shown.items()}
        if self._spent and all(self._slots[slot] != self._slots[self._spent[0]] for slot in weights):
            weights[self._spent[0]] = 1.0
        return weights

    def looked_at(self, now: Moment) -> str | None:
        """The button under the gaze, unless the gaze is only lingering where the last one was."""
        name = next((name for name, slot in self.shown.items() if slot == now.label), None)
        return None if name and self._spent and self._slots[now.label] == self._slots[self._spent[0]] else name

    def pressed(self, now: Moment, starts_trip: bool) -> str | None:
        if self._spent and now.t > self._spent[1]:
            self._spent = None
        name = self.looked_at(now)
        dwells = _TRIP_DWELLS if name == "confirm" and starts_trip else _DWELLS.get(name or "")
        if not self.dwell.completes(now, dwells and dwells * self._dwell_s):
            return None
        self._spent = now.label, now.t + self._reaction_s + _LINGERS_S
        return name
