"""Whether the person is busy with the controls or has settled down to watch."""

import math

from gazearm.control.interaction.selection import Moment
from gazearm.gaze.intent.decoder import REST
from gazearm.gaze.intent.model import ScreenPoint

MEANT_S = 2.2  # longer than a watcher's gaze stays in one place

_SETTLES_S = (2.5, 5.0)
_SAME_PLACE = 0.08  # in screens
_INSISTENCE_FADES = 0.5  # seconds for each second of looking at something else
_ARRIVAL_LOOKS = 2
_FREE_LOOKS, _ROAMING_LOOKS = 1, 4


class Engagement:
    def __init__(self) -> None:
        self.acted()

    def acted(self) -> None:
        """They have done something that was plainly meant."""
        self.idle_s = self._looks = 0.0
        self._places: list[ScreenPoint] = []
        self._insisted_s: dict[str, float] = {}

    def nudged(self) -> None:
        """They have moved the arm a little, as a misread look at the table would too."""
        self.idle_s = 0.0

    def arrived(self) -> None:
        """They have driven to an object and stopped there, which misread looks seldom do."""
        self.idle_s, self._looks = 0.0, max(self._looks - _ARRIVAL_LOOKS, 0.0)

    def hopped(self) -> None:
        """They have gone from one arrow to a very different one, as misread looks about the table would."""
        self._looks += 0.6

    def looked_at_table(self, place: ScreenPoint, spread: ScreenPoint) -> None:
        apart = max(_SAME_PLACE, math.hypot(*spread))
        if self.roaming < 1 and all(math.dist(place, other) > apart for other in self._places):
            self._places.append(place)
            self._looks += 1

    def follow(self, now: Moment) -> None:
        """Call every tick. A gaze that keeps to one control for long enough means it, however it wavers."""
        self.idle_s += now.elapsed_s
        if now.looking_away:
            return
        insisted_s = self._insisted_s.get(now.label, 0.0) + now.watching_s
        faded_s = _INSISTENCE_FADES * now.watching_s
        self._insisted_s = {label: was_s - faded_s for label, was_s in self._insisted_s.items() if was_s > faded_s}
        if now.label != REST:
            self._insisted_s[now.label] = insisted_s
            if insisted_s > MEANT_S:
                self.acted()

    @property
    def roaming(self) -> float:
        """0 to 1, as the gaze goes from place to place. The first is only the look that stopped the arm.

        Someone whose looks at a control are being misread keeps to one or two places.
        """
        return min(max(self._looks - _FREE_LOOKS, 0) / (_ROAMING_LOOKS - _FREE_LOOKS), 1.0)

    @property
    def settled(self) -> float:
        """0 to 1, as they look about or as time passes."""
        busy_s, settled_s = _SETTLES_S
        return min(max((self.idle_s - busy_s) / (settled_s - busy_s), 1.5 * self.roaming), 1.0)
