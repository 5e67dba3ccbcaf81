"""When a reach has arrived. Simulated trials and studies judge by this one rule."""

import math

from gazearm.control.scene.geometry import Point
from gazearm.sim.people.behaviour import ARRIVAL_MM

REST_S = 0.5
STILL_MM_S = 1.0


class Arrival:
    def __init__(self) -> None:
        self._rested_s = 0.0

    def see(self, goal: Point, before: Point, tip: Point, elapsed_s: float) -> bool:
        """Call each tick. True once the tip has been at rest by the goal for long enough."""
        there = math.dist(tip, goal) <= ARRIVAL_MM and math.dist(before, tip) < STILL_MM_S * elapsed_s
        self._rested_s = self._rested_s + elapsed_s if there else 0.0
        return self._rested_s >= REST_S - 1e-6
