"""A simulated person who works the controller as their cognitive model says, mistakes and all."""

import math
from dataclasses import dataclass

from gazearm.control.interaction.phases import DRIVING, Phase
from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import TICK_S
from gazearm.control.modes.mode import Trip
from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.planning.cognitive.learner import Adviser, Choice, Learner
from gazearm.planning.cognitive.model import Effect
from gazearm.planning.cognitive.policy import device_policy
from gazearm.sim.device_space import ARRIVING, ASKING, LOOK_AT_TARGET, USE_ARROWS, WAIT
from gazearm.sim.people.behaviour import ARRIVAL_MM, Behaviour
from gazearm.sim.people.person import Person

_NEAR_MM = ARRIVAL_MM - 1


@dataclass
class _Attempt:
    choice: Choice
    effect: Effect
    began_at: Point
    spent_s: float = 0.0


def device_state(screen: Screen, target: Point, arrived: bool) -> str:
    """The state that the controller is in. Only the target counts as an object or a free spot."""
    interface = screen.controller.interface
    if interface.phase not in DRIVING:
        return str(interface.phase)
    mode, away = interface.mode, Phase.FREE if screen.controller.objects.held is None else Phase.CARRYING
    if arrived and mode.trip is not Trip.UNDER_WAY:
        return str(ARRIVING[away])
    is_offered = mode.trip is not Trip.NONE and mode.goal and math.dist(mode.goal, target) < _NEAR_MM
    return ASKING[away] if is_offered else str(away)


def operator(learner: Learner, goal: str) -> Adviser:
    """Someone who knows the device, and helps a participant who is stuck."""
    return lambda state, _wanted, _offered: device_policy(learner.model, goal).get(state)


class LearningBehaviour(Behaviour):
    """The learner says what to do next. Once it is the right thing, they do it as well as anyone."""

    def __init__(self, person: Person, screen: Screen, learner: Learner) -> None:
        super().__init__(person, screen)
        self._learner = learner
        self._attempt: _Attempt | None = None
        # A tick may go away while they puzzle over it. They take up the same thought when it comes back.
        self._unfinished: dict[str, _Attempt] = {}

    def reach(self, goal: Point) -> ScreenPoint:
        end = Phase.AT_OBJECT if self._screen.controller.objects.held is None else Phase.AT_SPOT
        return self._pursue(goal, self._has_arrived(goal), str(end))

    def fetch(self, source: Point, destination: Point) -> ScreenPoint:
        goal, button = (source, "pick") if self._screen.controller.objects.held is None else (destination, "place")
        arrived = self._has_arrived(goal) and self._screen.button(button) is not None
        return self._pursue(goal, arrived, str(Phase.PLACING))

    def finish(self) -> None:
        """The trial is over. Someone who was cut short while driving has still seen that it works."""
        attempt = self._attempt
        was_driving = attempt and attempt.effect.likeliest in ARRIVING.values() and attempt.choice.device_action != WAIT
        if attempt and was_driving and math.dist(attempt.began_at, self._tip) > ARRIVAL_MM:
            self._conclude(attempt, attempt.effect.likeliest)

    def _has_arrived(self, goal: Point) -> bool:
        if self._screen.controller.layout.arrows:
            return self.is_at(goal)
        return math.dist(self._tip, goal) < _NEAR_MM  # point mode shows when the trip is over

    def _pursue(self, goal: Point, arrived: bool, end: str) -> ScreenPoint:
        if cue := self._screen.cue:
            return cue
        state = device_state(self._screen, goal, arrived)
        if (attempt := self._attempt) and state != attempt.choice.device_state:
            self._attempt = None
            # A slip of the eyes or a tick that timed out says nothing about the action they had in mind.
            if state in attempt.effect.to:
                self._conclude(attempt, state)
        if state == end:
            return self._screen.on_screen(*self._tip) if end == Phase.PLACING else super().reach(goal)
        if state not in self._unfinished:
            choice = self._learner.choose(state, end, operator(self._learner, end))
            effect = self._learner.model.device[state][choice.device_action]
            self._unfinished[state] = _Attempt(choice, effect, self._tip)
        attempt = self._attempt = self._unfinished[state]
        attempt.spent_s += TICK_S
        acting_s = attempt.spent_s - attempt.choice.think_s
        if attempt.effect.error and acting_s > self._learner.model.times.error_s:
            self._conclude(attempt, state)
        action = attempt.choice.device_action
        if acting_s < 0 or attempt.effect.error or action == WAIT:
            return self._screen.on_screen(*goal)
        if action in (USE_ARROWS, LOOK_AT_TARGET) or state in ASKING.values():
            return super().reach(goal)
        return self.press(action)

    def _conclude(self, attempt: _Attempt, state: str) -> None:
        self._learner.observe(attempt.choice, state, attempt.effect.error)
        del self._unfinished[attempt.choice.device_state]
        self._attempt = None
