"""The pen: lowering and lifting it, and keeping the person's steering on the paper."""

import math
from dataclasses import replace

import shapely

from gazearm.control.interaction.selection import Moment
from gazearm.control.interaction.stare import Stare
from gazearm.control.play.paper import Paper
from gazearm.control.routing.motion import ARRIVED_MM, Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.safety.places import HEIGHT_TOLERANCE_MM
from gazearm.control.settings import Settings
from gazearm.hardware.arm import ArmState

DRAWING_MM_S = 14.0  # the line runs on for one reaction, so speed is paid for at every corner

_LIFTED_MM_S = 30.0
_MARGIN_MM = 2.0


class Pen:
    """Whether it is down is read from the arm, so no stop or move of the operator's can leave that wrong."""

    def __init__(self, paper: Paper, carry_z_mm: float, settings: Settings) -> None:
        self.stare = Stare(settings)  # one look at its button works it once
        self._paper, self._carry_z_mm = paper, carry_z_mm
        self._within = paper.outline.buffer(-_MARGIN_MM)
        self._place, self._heading_z_mm = paper.middle, carry_z_mm
        self.began_t: float | None = None  # of the lowering or lifting that is under way
        self.is_down = self.is_over_paper = False

    def follow(self, arm: ArmState) -> None:
        self.is_down, self.is_over_paper = self._paper.is_touched(arm.x, arm.y, arm.z), self._paper.covers(arm.x, arm.y)

    def toggle(self, now: Moment) -> None:
        """Off the paper, it comes back to the middle instead, still lifted."""
        self.began_t, self._place = now.t, now.here if self.is_over_paper else self._paper.middle
        self.stare.spend(samples=15)
        lowers = self.is_over_paper and not self.is_down
        self._heading_z_mm = self._paper.z_mm(*now.here) if lowers else self._carry_z_mm

    def cancel(self) -> None:
        self.began_t = None

    def act(self, now: Moment, navigator: Navigator) -> Wish | None:
        if now.t == self.began_t:  # the gate has yet to hear that this needs no gaze
            return None
        if not now.barred and math.dist(now.here, self._place) >= ARRIVED_MM:
            aim = navigator.toward(now.here, self._place)
            return aim and Wish(*aim, _LIFTED_MM_S)
        if now.barred or (not now.arm.moving and abs(now.arm.z - self._heading_z_mm) <= HEIGHT_TOLERANCE_MM):
            self.cancel()
            return None
        return Wish(*now.here, _LIFTED_MM_S, self._heading_z_mm)

    def steered(self, wish: Wish, now: Moment) -> Wish | None:
        """As much of the wish as stays on the paper. None at its edge."""
        if not self.is_over_paper:
            return wish
        aim = wish.x, wish.y
        if not shapely.intersects_xy(self._within, *aim):
            inside = shapely.LineString([now.here, aim]).intersection(self._within)
            if inside.is_empty or math.dist(now.here, aim := inside.coords[-1]) < 2 * ARRIVED_MM:
                return None
        speed_mm_s = min(wish.speed_mm_s, DRAWING_MM_S if self.is_down else _LIFTED_MM_S)
        return replace(
            wish, x=aim[0], y=aim[1], speed_mm_s=speed_mm_s, surface=self._paper.z_mm if self.is_down else None
        )
