"""Scanning: the targets light up in turn, and a switch takes the one that is lit. It needs no gaze."""

import math
from collections.abc import Sequence
from dataclasses import replace

from gazearm.control.interaction.selection import Moment
from gazearm.control.settings import Settings
from gazearm.gaze.intent.decoder import REST


class Scanner:
    """With one switch the light moves on by itself, and with two the second switch moves it."""

    def __init__(self, settings: Settings) -> None:
        self._every_s = settings.scan_s if settings.select_by == "scan" else math.inf
        self._lit_s = 0.0
        self.lit: str | None = None

    def read(self, now: Moment, targets: Sequence[str], busy: bool) -> Moment:
        """This tick, as if the person were looking at what is lit. The light waits while the arm is `busy`."""
        self._lit_s = 0.0 if now.switch or busy else self._lit_s + now.elapsed_s
        pressed = now.switch and (self.lit in targets or not targets)
        if self.lit not in targets:
            self.lit, self._lit_s = targets[0] if targets else None, 0.0
        elif not pressed and (now.second_switch or self._lit_s >= self._every_s):
            self.lit, self._lit_s = targets[(targets.index(self.lit) + 1) % len(targets)], 0.0
        label = self.lit if pressed and self.lit else REST
        belief = dict.fromkeys(now.belief, 0.0) | {label: 1.0}
        return replace(now, label=label, belief=belief, margin=math.inf, sample=None, unseen_s=0.0, switch=pressed)
