"""Whether the person is busy with the controls or has settled down to watch."""

import math

from gazearm.control.interaction.selection import Moment
from gazearm.gaze.intent.decoder import REST
from gazearm.gaze.intent.model import ScreenPoint

_SETTLES_S = (2.5, 5.0)
_INSISTS_S = 2.2
_SAME_PLACE = 0.08  # in screens


class Engagement:
    def __init__(self) -> None:
        self.acted()

    def acted(self) -> None:
        """They have done something that was plainly meant."""
        self.idle_s = self._insisted_s = 0.0
        self._places: list[ScreenPoint] = []

    def nudged(self) -> None:
        """They have moved the arm a little, as a misread look at the table would too."""
        self.idle_s = 0.0

    def follow(self, now: Moment) -> None:
        """Call every tick. A gaze that keeps to the controls for long enough means it, however it wavers."""
        self.idle_s += now.elapsed_s
        if not now.looking_away:
            self._insisted_s = max(self._insisted_s + (-0.7 if now.label == REST else 1) * now.watching_s, 0.0)
        if self._insisted_s > _INSISTS_S:
            self.acted()

    def looked_at_table(self, place: ScreenPoint, spread: ScreenPoint) -> None:
        apart = max(_SAME_PLACE, math.hypot(*spread))
        if self.roaming < 1 and all(math.dist(place, other) > apart for other in self._places):
            self._places.append(place)

    @property
    def roaming(self) -> float:
        """0 to 1, as the gaze goes from place to place on the table. The first is only the look that stopped the arm.

        Someone whose looks at a control are being misread keeps to one or two places.
        """
        return min(max(len(self._places) - 1, 0) / 3, 1.0)

    @property
    def settled(self) -> float:
        """0 to 1, as they look about or as time passes."""
        busy_s, settled_s = _SETTLES_S
        return min(max((self.idle_s - busy_s) / (settled_s - busy_s), 1.5 * self.roaming), 1.0)
