"""Play: while the child looks at the screen, the arm dances. It needs no calibration."""

import math
from dataclasses import replace

from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import STOPS_WITHIN_S
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.routing.motion import Wish
from gazearm.gaze.intent.decoder import ELSEWHERE, REST

_SPEED_MM_S = 50.0
_LOOP_MM = 35.0
_LEAD_MM = 18.0


class Play(Mode):
    idle_reason = Waiting.FOR_SCREEN

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        grid = context.navigator.grid
        self._middle_mm = float((grid.x_mm**2 + grid.y_mm**2)[~grid.blocked].mean() ** 0.5)
        self._phase = 0.0
        self._side = "left"

    def step(self, now: Moment) -> Wish | None:
        self.reason = self.idle_reason
        if now.sample and abs(now.sample[0] - 0.5) > 0.15:
            self._side = "left" if now.sample[0] < 0.5 else "right"
        # Without calibration, a turned-away face is the only sign of looking away. Following the picture counts too.
        looking = now.label != ELSEWHERE and now.unseen_s < STOPS_WITHIN_S
        counted = now if looking else replace(now, watching_s=now.elapsed_s, sample=None)
        if self.hold_is_over(self._side if looking else ELSEWHERE, looking and self.is_chosen(now), counted):
            return None
        on_screen = replace(now, label=REST, belief={REST: 1.0}, margin=math.inf)
        if not looking:
            self.cancel()
        elif self.held is None and self.dwell.completes(on_screen, self.context.settings.dwell_s / 2):
            self.held = REST
            self.context.announce("selected", "play")
        return self._dance(now) if self.held else None

    def _dance(self, now: Moment) -> Wish | None:
        """Chase a point round a figure of eight, skipping the parts that cannot be reached."""
        for _ in range(8):
            radius_mm = self._middle_mm + _LOOP_MM * math.sin(2 * self._phase)
            angle = 2.2 * _LOOP_MM * math.sin(self._phase) / self._middle_mm
            place = radius_mm * math.cos(angle), radius_mm * math.sin(angle)
            if math.dist(place, now.here) > _LEAD_MM and (aim := self.context.navigator.toward(now.here, place)):
                return Wish(*aim, min(_SPEED_MM_S, self.context.settings.speed_mm_s))
            self._phase += 0.05
        self.stuck()
        return None
