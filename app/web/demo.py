"""The demo: a simulated person reaches round an obstacle, then the visitor's pointer takes over."""

from typing import Any

from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import TICK_S, Event, GazeSample, Observation, Order
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import load_person
from gazearm.web.activity import Activity
from gazearm.web.gaze_sources import GazeSource
from gazearm.web.session import Session

_OPENING_S = 1.5
_LONGEST_SHOW_S = 20.0
_ADMIRE_S = 1.2


class DemoGaze(GazeSource):
    simulated = True

    def point(self, t: float, pointer: ScreenPoint | None) -> None:
        if not self.simulated:
            super().point(t, pointer)


class Demo(Activity):
    """It starts the simulated arm itself, once. After any stop it is like any other session."""

    def __init__(self, session: Session, gaze: DemoGaze) -> None:
        self._session = session
        self._gaze = gaze
        person = load_person("steady")
        self._eyes = Eyes(person, seed=2)
        self._behaviour = Behaviour(person, Screen(session.controller))
        self._goal = session.controller.objects.places[0]
        self._started_t: float | None = None
        self._arrived_s = 0.0
        self._looked_t = 0.0

    def tick(self, now: Observation, events: list[Event]) -> None:
        if not self._gaze.simulated or now.arm is None:
            return
        if self._started_t is None:
            if now.pages.participant_visible:
                self._started_t = now.t
                self._session.order(Order("start"))
            return
        if now.t - self._looked_t < 0.7 * TICK_S:
            return
        self._looked_t, shown_s = now.t, now.t - self._started_t
        self._behaviour.see((now.arm.x, now.arm.y))
        meant = self._behaviour.reach(self._goal) if shown_s > _OPENING_S else Screen.rest
        self._gaze.newest = GazeSample(now.t, self._eyes.look(meant))
        self._arrived_s = self._arrived_s + TICK_S if self._behaviour.is_at(self._goal) else 0.0
        stopped = shown_s > _OPENING_S and self._session.controller.supervisor.state != "running"
        self._gaze.simulated = not (stopped or self._arrived_s > _ADMIRE_S or shown_s > _LONGEST_SHOW_S)

    def overlay(self) -> dict[str, Any]:
        if self._gaze.simulated:
            return {"caption": "A simulated person steers to the red block. The dot is their gaze.", "shows_gaze": True}
        if self._session.controller.supervisor.state == "running":
            return {"caption": "Your turn: point at an arrow to move, at the table to stop. O opens the controls."}
        return {"caption": "Stopped. Press O for the controls, then Start."}
