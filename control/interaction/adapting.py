"""When the gaze may teach, when it may be suspected of being lost, and when the planner hears what was learnt."""

import math

import numpy as np

from gazearm.control.interaction.controls import Controls
from gazearm.control.interaction.phases import SLEEPING
from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.mode import Trip

_NEARLY_CHOSEN = 0.5
_REPLAN_EVERY_S = 2.0


class Adapter:
    def __init__(self, controls: Controls) -> None:
        self._controls = controls
        self._planned_t = -math.inf

    def follow(self, now: Moment, is_busy: bool, needs_look_away: bool) -> None:
        """Call in each tick in which gaze works the controls. While `is_busy`, no look could get anything done."""
        controls = self._controls
        perception, mode, navigator = controls.perception, controls.mode, controls.navigator
        if not controls.weights():
            return
        if controls.phase not in SLEEPING:
            perception.learn(now, controls.expected)
        if controls.offer and max(mode.dwell.progress.values(), default=0) > _NEARLY_CHOSEN:
            return
        pressing = any(filled > _NEARLY_CHOSEN for filled in controls.dwell.progress.values())
        held_up = (now.barred or navigator.hands_matter) and not needs_look_away
        if pressing or held_up or is_busy or mode.trip is Trip.UNDER_WAY:
            perception.be_patient()
        elif mode.is_chosen(now):
            perception.check(now, controls.expected, needs_look_away)
        if now.t > self._planned_t + _REPLAN_EVERY_S and not now.arm.moving and not navigator.minds_hands:
            self._planned_t, confusion = now.t, perception.confusion()
            if np.abs(confusion - navigator.confusion).max() > 0.05:
                navigator.allow_for(confusion)
