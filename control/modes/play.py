"""Play: a look at the screen, or a press of the switch, earns one dance. It needs no calibration."""

import math
from dataclasses import replace

from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Moment
from gazearm.control.interaction.stare import Stare
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.routing.motion import Wish
from gazearm.gaze.intent.decoder import REST

DANCE_S = 5.0

_SPEED_MM_S = 50.0
_LOOP_MM = 35.0
_LEAD_MM = 18.0


class Play(Mode):
    """The dance is an action, so it goes on while the child turns to watch it."""

    idle_reason = Waiting.FOR_SCREEN

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        grid = context.navigator.grid
        self._middle_mm = float((grid.x_mm**2 + grid.y_mm**2)[~grid.blocked].mean() ** 0.5)
        self._phase = 0.0
        self._stare = Stare(context.settings)

    def take_over(self, before: Mode) -> None:
        if isinstance(before, Play):
            self._stare = before._stare

    def step(self, now: Moment) -> Wish | None:
        self._stare.follow(now)
        self.reason = Waiting.LOOK_SPENT if self._stare.is_spent else self.idle_reason
        counts = not (now.looking_away or now.barred or self._stare.is_spent)
        on_screen = replace(now, label=REST, belief={REST: 1.0}, margin=math.inf)
        if now.switch or self.dwell.completes(on_screen, self.context.settings.dwell_s / 2 if counts else None):
            self._stare.spend(samples=5)
            self.held, self.action_began_t = REST, now.t
            self.context.announce("selected", "play")
        return None

    def act(self, now: Moment) -> Wish | None:
        assert self.action_began_t is not None
        self._stare.follow(now)
        wish = None if now.barred or now.t > self.action_began_t + DANCE_S else self._dance(now)
        if now.barred or (wish is None and not now.arm.moving):
            self.cancel()
        return wish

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
