"""Simulated hands that come in from outside the table."""

import math
import random

from gazearm.control.messages import TICK_S
from gazearm.control.scene import SimulatedHand
from gazearm.control.scene.geometry import Disc, Point

_WANDER_MM = 110.0


class Hand:
    """`swing` goes in and out without a break, `dart` waits outside between visits, `rest` stays, `wander` roams."""

    def __init__(self, spec: SimulatedHand, seed: int) -> None:
        self._spec = spec
        self._rng = random.Random(f"hand {seed}")
        self.place: Point = spec.origin
        self._target: Point = spec.reach
        self._t = 0.0
        self._moves_at_s = spec.enters_s + (self._rng.uniform(0, spec.pause_s) if spec.motion == "dart" else 0)

    def step(self, elapsed_s: float = TICK_S) -> Disc:
        spec = self._spec
        self._t += elapsed_s
        leaving = spec.leaves_s is not None and self._t >= spec.leaves_s
        if leaving or self._t >= self._moves_at_s:
            (x, y), (to_x, to_y) = self.place, spec.origin if leaving else self._target
            share = min(1.0, spec.speed_mm_s * elapsed_s / max(math.hypot(to_x - x, to_y - y), 1e-9))
            self.place = x + (to_x - x) * share, y + (to_y - y) * share
            if share == 1:
                self._choose_next()
        return (*self.place, spec.radius_mm)

    def _choose_next(self) -> None:
        spec, rng = self._spec, self._rng
        if spec.motion == "wander":
            x, y = (middle + rng.uniform(-_WANDER_MM, _WANDER_MM) for middle in spec.reach)
            self._target = x, y
        elif spec.motion != "rest":
            self._target = spec.origin if self._target == spec.reach else spec.reach
        if spec.motion == "dart":
            self._moves_at_s = self._t + (spec.pause_s * rng.uniform(0.5, 1.5) if self._target == spec.reach else 0.4)
