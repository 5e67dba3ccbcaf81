"""The demo: a simulated person reaches round an obstacle, then the visitor's pointer takes over."""

from typing import Any

from gazearm.activities.play.playroom import Playroom, set_table_for
from gazearm.activities.play.requests import OpenActivity
from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import TICK_S, Event, Observation, Order
from gazearm.control.play.playset import Playset
from gazearm.control.safety.states import State
from gazearm.control.settings import Settings
from gazearm.live.activity import Activity
from gazearm.live.inputs.pointer import Pointer
from gazearm.live.inputs.reading import Reading
from gazearm.live.loop import Session
from gazearm.live.presence import Heard
from gazearm.live.requests import Request
from gazearm.shelves import all_names
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import load_person

BRISK = Settings().model_dump(include={"directions", "speed_mm_s"})

_OPENING_S = 0.7
_LONGEST_SHOW_S = 20.0
_ADMIRE_S = 1.2


class DemoGaze(Pointer):
    """The simulated person's looks, until `simulated` is None."""

    def __init__(self) -> None:
        super().__init__(must_move=False)
        self.simulated: list[Reading] | None = []

    def read(self, page: Heard | None) -> list[Reading]:
        if self.simulated is None:
            return super().read(page)
        readings, self.simulated = self.simulated, []
        return readings


class Demo(Activity):
    """It starts the simulated arm itself, once. After any stop it is like any other session."""

    script = "play.js"
    requests = (OpenActivity,)

    def __init__(self, session: Session, gaze: DemoGaze) -> None:
        self._session = session
        self._gaze = gaze
        person = load_person("steady")
        self._eyes = Eyes(person, seed=2)
        self._screen = Screen(session.controller)
        self._behaviour = Behaviour(person, self._screen)
        self._goal = session.controller.objects.places[0]
        self._started_t: float | None = None
        self._arrived_s = 0.0
        self._looked_t = 0.0
        self._activities = all_names("activities")

    async def carry_out(self, request: Request) -> None:
        assert isinstance(request, OpenActivity)
        self._gaze.simulated = None
        await _open(self._session, request.name)

    def panel(self) -> dict[str, Any]:
        return {"activities": self._activities}

    def tick(self, now: Observation, events: list[Event]) -> None:
        if self._gaze.simulated is None or now.arm is None:
            return
        self._screen.controller = controller = self._session.controller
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
        self._arrived_s = self._arrived_s + TICK_S if self._behaviour.is_at(self._goal) else 0.0
        stopped = shown_s > _OPENING_S and controller.supervisor.state is not State.RUNNING
        is_over = stopped or self._arrived_s > _ADMIRE_S or shown_s > _LONGEST_SHOW_S
        self._gaze.simulated = None if is_over else [Reading(now.t, self._eyes.look(meant))]

    def overlay(self) -> dict[str, Any]:
        state = self._session.controller.supervisor.state
        if state is State.LATCHED:
            return {"caption": "Stopped. Press O for the controls, then Clear, then Start."}
        if self._gaze.simulated is not None:
            return {"caption": "A simulated person steers to the red block. The dot is their gaze.", "shows_gaze": True}
        if state is State.RUNNING:
            return {"caption": "Your turn: point at an arrow to move, at the table to stop. O opens more to do."}
        return {"caption": "Stopped. Press O for the controls, then Start."}


class DemoPlayroom(Playroom):
    """An activity with the pointer for gaze. Unless the demo has `started` before, it starts the simulated arm once."""

    def __init__(self, session: Session, name: str, playset: Playset, started: bool = False) -> None:
        super().__init__(session, name, playset)
        self._started = started

    async def carry_out(self, request: Request) -> None:
        await (_open(self._session, request.name) if isinstance(request, OpenActivity) else super().carry_out(request))

    def tick(self, now: Observation, events: list[Event]) -> None:
        super().tick(now, events)
        self._started |= self._session.controller.supervisor.state is not State.STOPPED
        if not self._started and now.arm and now.pages.participant_visible:
            self._started = True
            self._session.order(Order("start"))

    def overlay(self) -> dict[str, Any]:
        controller = self._session.controller
        how = (
            "Point at the pen to lower it, and at an arrow to draw."
            if controller.layout.draws
            else "Point at a picture."
        )
        is_running = controller.supervisor.state is State.RUNNING
        return super().overlay() | {"caption": f"{how if is_running else 'Stopped.'} O opens the controls."}


async def _open(session: Session, activity: str) -> None:
    session.activity = DemoPlayroom(session, activity, await set_table_for(session, activity), started=True)
