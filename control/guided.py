"""The operator's own moves: to a place, such as a trial's start, or slowly through a routine."""

import math

from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import Order, SetTool, Setup
from gazearm.control.play.run import TRYING_MM_S, Run
from gazearm.control.routing.motion import Wish
from gazearm.control.routing.navigator import Navigator

GUIDED_SPEED_MM_S = 50.0

_IN_POSITION_MM = 0.9


class Guided:
    """Raises InputError if the order names a routine that cannot be played."""

    def __init__(self, order: Order, setup: Setup, objects: Objects) -> None:
        self._place = order.place
        self.run = Run(order.routine, setup, objects, turn=0) if order.routine else None

    def is_over(self, now: Moment) -> bool:
        if self.run:
            return self.run.leg is None
        assert self._place
        return not now.arm.moving and math.dist((now.arm.x, now.arm.y, now.arm.z), self._place) < _IN_POSITION_MM

    def step(self, now: Moment, navigator: Navigator, objects: Objects) -> Wish | SetTool | None:
        if self.run:
            if self.run.waits:
                self.run.go_on(now)
            return self.run.step(now, navigator, objects, TRYING_MM_S)
        assert self._place
        x, y, z = self._place
        aim = navigator.toward(now.here, (x, y))
        return aim and Wish(*aim, GUIDED_SPEED_MM_S, z if aim == (x, y) else None)
