"""One playing of a routine, leg by leg."""

import math

from gazearm.control.interaction.actions import GRIP_S
from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import SetTool, Setup
from gazearm.control.play.legs import Kind, Leg, legs_of
from gazearm.control.play.playset import MORE
from gazearm.control.routing.motion import ARRIVED_MM, Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.safety.places import HEIGHT_TOLERANCE_MM
from gazearm.errors import InputError

TRYING_MM_S = 25.0

_PUSHING_MM_S = 60.0
_TRACING_MM_S = 30.0
_MOVED_MM = 1.5
_STUCK_S = 1.5


class Run:
    """Raises InputError if the routine cannot be played on the table as it is."""

    def __init__(self, name: str, setup: Setup, objects: Objects, turn: int) -> None:
        if not (routine := setup.activity and setup.activity.routine(name)):
            raise InputError(f"There is no routine called '{name}'.")
        if objects.held is not None:
            raise InputError(Waiting.LOAD_IN_THE_WAY)
        self.routine = routine
        self._legs, self._index = legs_of(routine, setup, objects, turn), 0
        self._tool, self._paper = setup.scene.tool, setup.activity.paper if setup.activity else None
        self._switched_t = -math.inf
        self._still_s = 0.0
        self.carries = False  # whether it had a load when it was last under way
        self._left_at: tuple[float, float, float] | None = None

    @property
    def leg(self) -> Leg | None:
        """None once it is over."""
        return self._legs[self._index] if self._index < len(self._legs) else None

    @property
    def waits(self) -> bool:
        return self.leg is not None and self.leg.kind is Kind.WAIT

    @property
    def only_withdraws(self) -> bool:
        """Nothing is left that would be worth another look."""
        heights_mm = [leg.z for leg in self._legs[self._index :] if leg.kind in (Kind.TRAVEL, Kind.HEIGHT)]
        return len(heights_mm) == len(self._legs) - self._index and set(heights_mm) <= {self._legs[-1].z}

    @property
    def has_effect(self) -> bool:
        """It has come to the part that the person is waiting for."""
        return self.only_withdraws or self._legs[self._index].kind is Kind.PUSH

    @property
    def is_stuck(self) -> bool:
        return self._still_s > _STUCK_S

    @property
    def next_picture(self) -> str:
        return (self.leg and self.routine.steps[self.leg.step - 1].picture) or MORE

    def stopped_by(self, cause: str) -> str:
        return f"'{self.routine.name}' stopped at step {(self.leg or self._legs[-1]).step}. {cause}"

    def go_on(self, now: Moment) -> None:
        """After a break. An arm that is not where it was left comes at the step from above again."""
        self._index += self.waits
        self._still_s = 0.0
        if self._left_at and math.dist(self._left_at, now.arm.queue_end) > _MOVED_MM:
            self._index = max(i for i, leg in enumerate(self._legs[: self._index + 1]) if leg.kind is Kind.TRAVEL)

    def leave(self, now: Moment) -> None:
        self._left_at = now.arm.queue_end

    def step(self, now: Moment, navigator: Navigator, objects: Objects, speed_mm_s: float) -> Wish | SetTool | None:
        self.leave(now)
        self._still_s = 0.0 if now.arm.moving else self._still_s + now.elapsed_s
        if now.t < self._switched_t + GRIP_S:
            return None
        while (leg := self.leg) and _is_made(leg, now, objects):
            self._index += 1
        if leg is None:
            return None
        match leg.kind:
            case Kind.TRAVEL:
                aim = navigator.toward(now.here, (leg.x, leg.y))
                return Wish(*aim, speed_mm_s) if aim else None
            case Kind.HEIGHT:
                return Wish(*now.here, speed_mm_s, leg.z)
            case Kind.PUSH:
                return Wish(leg.x, leg.y, min(speed_mm_s, _PUSHING_MM_S), surface=lambda x, y: leg.z)
            case Kind.TRACE if self._paper:
                return Wish(leg.x, leg.y, min(speed_mm_s, _TRACING_MM_S), surface=self._paper.z_mm)
            case Kind.GRIP | Kind.RELEASE:
                self._switched_t, objects.held, self.carries = now.t, leg.takes, leg.takes is not None
                return SetTool(self._tool, holding=leg.takes is not None)
        return None


def _is_made(leg: Leg, now: Moment, objects: Objects) -> bool:
    match leg.kind:
        case Kind.HEIGHT:
            return not now.arm.moving and abs(now.arm.z - leg.z) <= HEIGHT_TOLERANCE_MM
        case Kind.GRIP | Kind.RELEASE:
            return objects.held == leg.takes
        case Kind.WAIT:
            return False
    return math.dist(now.here, (leg.x, leg.y)) < ARRIVED_MM and not (leg.kind is Kind.TRAVEL and now.arm.moving)
