"""What the tool really holds, where that differs from what was asked of it."""

import math

from gazearm.control.interaction.handling import Objects
from gazearm.hardware.arm import ArmState

_LET_GO_WAITS_S = 1.0  # for the arm to come to rest


class Load:
    """Keeps the objects true to the tool. A switch that was asked for may be refused, or dropped after a stop."""

    def __init__(self) -> None:
        self._held: int | None = None  # when the arm last reported
        self._let_go_by_t = -math.inf

    def follow(self, objects: Objects, arm: ArmState) -> bool:
        """Call before anything else in a tick. True if a load that was to be let go is still held."""
        kept = arm.holding and objects.held is None and self._held in range(len(objects.places))
        if kept:
            objects.held = self._held
        elif not arm.holding:  # let go, or dropped by a reset or a power cut
            objects.held = None
        self._held = objects.held
        return kept

    def ask_to_let_go(self, t: float) -> None:
        self._let_go_by_t = t + _LET_GO_WAITS_S

    def keep(self) -> None:
        self._let_go_by_t = -math.inf

    def is_to_be_let_go(self, t: float) -> bool:
        return t <= self._let_go_by_t
