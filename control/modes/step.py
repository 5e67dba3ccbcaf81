"""Step: each dwell on an arrow moves the arm one step. This is the published interface."""

import math

from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.routing.motion import ARRIVED_MM, Wish
from gazearm.control.scene.geometry import Point

_SETS_OFF_WITHIN_S = 1.0


class Step(Mode):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._left_mm = 0.0
        self._was: Point = (0.0, 0.0)

    def step(self, now: Moment) -> Wish | None:
        layout, settings = self.context.layout, self.context.settings
        self.reason = self.idle_reason
        self._follow(now)
        on_arrow = now.label in layout.arrows
        if self.hold_is_over(now.label, on_arrow and self.is_chosen(now), now):
            return None
        if self.dwell.completes(now, settings.dwell_s if on_arrow else None):
            self.held, self._left_mm = now.label, settings.step_mm
            self.context.announce("selected", now.label)
            self.context.perception.engagement.acted()
            if settings.scans:  # there is no gaze to steer by, so each step is an action
                self.action_began_t = now.t
                return None
        return self._go(now)

    def act(self, now: Moment) -> Wish | None:
        self._follow(now)
        wish = self._go(now)
        if not now.arm.moving and (wish is None or now.t > (self.action_began_t or 0.0) + _SETS_OFF_WITHIN_S):
            self.cancel()
        return wish

    def _follow(self, now: Moment) -> None:
        self._left_mm -= math.dist(self._was, now.here)
        self._was = now.here

    def _go(self, now: Moment) -> Wish | None:
        layout, settings = self.context.layout, self.context.settings
        if self.held is None or self._left_mm < ARRIVED_MM or now.looking_away or now.barred:
            self.held = None
            return None
        aim = self.context.navigator.along(now.here, layout.directions[self.held], look_ahead_mm=settings.step_mm)
        # A step that had to wait is dropped, so that the arm never sets off long after the look.
        if aim is None:
            self.held = None
            self.stuck()
            return None
        (x, y), share = now.here, min(1.0, self._left_mm / max(math.dist(now.here, aim), 1e-9))
        return Wish(x + (aim[0] - x) * share, y + (aim[1] - y) * share, settings.speed_mm_s)
