"""Where a simulated person decides to look, to get a task done. They know only what the screen shows."""

import math
import random
from collections import deque

from gazearm.control.interaction.phases import CONFIRMING, SLEEPING, Phase
from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import TICK_S
from gazearm.control.modes.mode import Trip
from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.sim.people.person import Person

ARRIVAL_MM = 15.0

_LOOKS_ARRIVED_MM = ARRIVAL_MM - 1
_KEEP_ARROW = math.radians(4)
_PATIENCE_S = 2.5
_LOOK_AWAY_S = 0.5
_VELOCITY_TICKS = 5


class Behaviour:
    def __init__(self, person: Person, screen: Screen) -> None:
        self._person = person
        self._screen = screen
        self._trail: deque[Point] = deque(maxlen=round(person.sees_late_s / TICK_S) + 1 + _VELOCITY_TICKS)
        self._look = screen.rest
        self._arrow: ScreenPoint | None = None
        self._fruitless_s = 0.0
        self._away_s = 0.0
        self._tip: Point = (0.0, 0.0)
        self._velocity: Point = (0.0, 0.0)

    def see(self, tip: Point) -> None:
        """Call once a tick, before deciding."""
        self._trail.extend([tip] * (1 if self._trail else self._trail.maxlen or 1))
        self._tip, before = self._trail[_VELOCITY_TICKS], self._trail[0]
        span_s = _VELOCITY_TICKS * TICK_S
        self._velocity = (self._tip[0] - before[0]) / span_s, (self._tip[1] - before[1]) / span_s

    def is_at(self, goal: Point) -> bool:
        return math.dist(self._tip, goal) <= _LOOKS_ARRIVED_MM and math.hypot(*self._velocity) < 1

    def reach(self, goal: Point) -> ScreenPoint:
        steers = self._screen.controller.layout.arrows
        return self._screen.cue or self._insist(self._steer(goal) if steers else self._point(goal))

    def press(self, button: str) -> ScreenPoint:
        return self._screen.cue or self._insist(self._screen.button(button) or self._screen.rest)

    def fetch(self, source: Point, destination: Point) -> ScreenPoint:
        """Pick up the object at `source` and put it down at `destination`."""
        controller = self._screen.controller
        phase = controller.interface.phase
        goal, button = (source, "pick") if controller.objects.held is None else (destination, "place")
        if phase in (Phase.PICKING, Phase.PLACING):
            return self._screen.on_screen(*self._tip)
        if self.is_at(goal) and self._screen.button(button):
            return self.press(button)
        return self.reach(goal)

    def _steer(self, goal: Point) -> ScreenPoint:
        screen, person = self._screen, self._person
        if screen.controller.interface.phase in SLEEPING:
            return screen.button("wake") or screen.rest
        dx, dy = goal[0] - self._tip[0], goal[1] - self._tip[1]
        # They stop early for where the arm will soon be, at the nearest point of its present course.
        vx, vy = self._velocity
        soon_s = min(max((dx * vx + dy * vy) / max(vx * vx + vy * vy, 1), 0), self._foresight_s)
        close_enough_mm = person.close_enough_mm if self._arrow else _LOOKS_ARRIVED_MM
        if math.hypot(dx - vx * soon_s, dy - vy * soon_s) <= close_enough_mm or self.is_at(goal):
            self._arrow = None
            return screen.rest
        bearing = math.atan2(dy, dx)
        near = [
            screen.arrow(math.cos(bearing + turn), math.sin(bearing + turn)) for turn in (-_KEEP_ARROW, _KEEP_ARROW)
        ]
        if self._arrow is None or self._arrow not in near:
            self._arrow = screen.arrow(dx, dy)
        return self._arrow

    @property
    def _foresight_s(self) -> float:
        return self._person.anticipation * (self._person.reaction_s + self._person.sees_late_s + 0.15)

    def _point(self, goal: Point) -> ScreenPoint:
        screen = self._screen
        interface = screen.controller.interface
        offered = interface.mode.goal
        right = offered is not None and math.dist(offered, goal) <= _LOOKS_ARRIVED_MM
        if interface.phase in SLEEPING:
            return screen.button("wake") or screen.rest
        if interface.mode.asking and right and interface.phase not in CONFIRMING:
            return screen.button("confirm") or screen.rest
        if interface.mode.trip is Trip.UNDER_WAY and not right:
            return screen.button("stop") or screen.rest
        return screen.on_screen(*goal)

    def _insist(self, look: ScreenPoint) -> ScreenPoint:
        """When a look gets nothing done, they look away for a moment and try again."""
        nothing_happens = look == self._look and math.hypot(*self._velocity) < 1
        self._look, self._fruitless_s = look, self._fruitless_s + TICK_S if nothing_happens else 0.0
        self._away_s -= TICK_S
        if self._fruitless_s > _PATIENCE_S + self._person.reaction_s:
            self._fruitless_s, self._away_s = 0.0, _LOOK_AWAY_S
        return self._screen.rest if self._away_s > 0 else look


class Watcher:
    """Only looks about the table view, at the objects and between them."""

    def __init__(self, screen: Screen, seed: int) -> None:
        self._screen = screen
        self._rng = random.Random(f"watcher {seed}")
        self._place: Point = (0.0, 0.0)
        self._left_s = 0.0

    def look(self) -> ScreenPoint:
        self._left_s -= TICK_S
        if self._left_s <= 0:
            rng, objects = self._rng, self._screen.controller.objects.places
            self._place = rng.choice(objects) if objects and rng.random() < 0.5 else random_place(rng)
            self._left_s = rng.uniform(0.4, 2.0)
        return self._screen.cue or self._screen.on_screen(*self._place)


def random_place(rng: random.Random) -> Point:
    """Evenly over 170-300 mm and ±60°."""
    radius_mm, angle = math.sqrt(rng.uniform(170**2, 300**2)), math.radians(rng.uniform(-60, 60))
    return radius_mm * math.cos(angle), radius_mm * math.sin(angle)
