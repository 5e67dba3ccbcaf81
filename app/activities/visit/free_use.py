"""Free use at one table. It owns who is visiting, and which activity they play."""

import math
from collections.abc import Mapping, Sequence
from concurrent.futures import Future
from datetime import date
from pathlib import Path
from typing import Any

from gazearm.activities.play import requests as play
from gazearm.activities.play.playroom import Playroom, lay_table, set_table_for
from gazearm.activities.visit import requests as asks
from gazearm.activities.visit.advice import next_thing
from gazearm.activities.visit.record import record
from gazearm.activities.visit.visit import Visit
from gazearm.control.messages import Event, Observation
from gazearm.control.play.playset import Playset
from gazearm.control.safety.states import State
from gazearm.control.scene import Scene, save_scene, saved_scene_path
from gazearm.control.scene.editing import changed
from gazearm.live.activity import Activity, Banner, File
from gazearm.live.console import come_to_rest
from gazearm.live.inputs.pointer import Pointer
from gazearm.live.last_visit import LastVisit, last_visit, remember
from gazearm.live.loop import Session
from gazearm.live.requests import BackToHomePage, Request, TakeSeat
from gazearm.shelves import all_names, path_for_a_copy
from gazearm.study.log.observations import PROMPTING, RATINGS, Observed, Playing

_VACANT = "Choose someone on the home page."
_TIME_IS_UP = "The time is up. O opens the controls."
_DESERTED_S = 5.0  # with no page open; long enough for a reload


class FreeUse(Activity):
    """Between visits, which happens only under the home page, nothing is logged and the arm cannot be started."""

    script = "visit.js"
    requests = (*asks.ALL, *play.ALL)

    def __init__(
        self, session: Session, table_name: str, table: Scene, activity: str = "", playset: Playset | None = None
    ) -> None:
        self._session, self._table_name, self._table = session, table_name, table
        self._playroom = Playroom(session, activity, playset) if playset else None
        self._activities = all_names("activities")
        self._visits, self._attended_t = 0, math.inf
        self._visit: Visit | None = None
        self._recalling: Future[LastVisit] | None = None
        self._remembered: tuple[str, str] | None = None  # the table and activity, for this visit
        self._begin_visit()

    @property
    def logs_turns(self) -> bool:
        return self._visit is not None and not self._is_deserted

    @property
    def _is_deserted(self) -> bool:
        """The operator may have gone back to the home page by the browser, and someone else may sit down."""
        session = self._session
        return bool(session.home_address) and session.now.t > self._attended_t + _DESERTED_S

    @property
    def _activity(self) -> str:
        return self._playroom.name if self._playroom else ""

    def opening_entries(self) -> Sequence[Observed]:
        return [Playing(name=Path(self._activity).stem)] if self._playroom else []

    def tick(self, now: Observation, events: list[Event]) -> None:
        session = self._session
        if session.presence.any_open or self._attended_t > now.t:
            self._attended_t = now.t
        elif self._is_deserted:
            session.logbook.end_segment()
        if self._playroom:
            self._playroom.tick(now, events)
        if self._visit and self._visit.person != session.seat.name:
            self._begin_visit()
        if (visit := self._visit) is None:
            return
        visit.see(session.controller, now, events)
        if self._recalling and self._recalling.done():
            visit.goal, self._recalling = visit.goal or self._recalling.result().goal, None
        if session.controller.supervisor.state is State.RUNNING and self._remembered != self._doing:
            self._remembered = table, activity = self._doing
            gaze = "pointer" if isinstance(session.gaze, Pointer) else ""
            session.seat.save_beside(remember, table=table, activity=activity, gaze=gaze, day=date.today())

    @property
    def _doing(self) -> tuple[str, str]:
        return self._table_name, self._activity

    def _begin_visit(self) -> None:
        session, person = self._session, self._session.seat.name
        self._visits, self._attended_t = self._visits + 1, math.inf
        self._visit, self._remembered = Visit(self._visits, person), None
        self._recalling = session.chores.disk.submit(last_visit, person) if person else None

    async def leave(self) -> None:
        self._visit = None
        self._session.logbook.end_segment()
        await self._session.seat.change_to(None)

    def why_not(self, request: Request) -> str | None:
        if isinstance(request, asks.AboutVisit) and not (self._visit and self._visit.number == request.visit):
            return "That was about someone who has left the seat, so it was not kept."
        if isinstance(request, TakeSeat) and self._session.home_address:  # where a slip would make a new person
            return "Go back to the home page to change person."
        return None if self._visit or isinstance(request, asks.BeginVisit | BackToHomePage) else _VACANT

    def why_not_start(self) -> str | None:
        return (self._playroom or Activity()).why_not_start() if self._visit else _VACANT

    def banner(self) -> Banner | None:
        is_stopped = self._session.controller.supervisor.state is State.STOPPED
        return Banner("calm", "Nobody is in the seat", _VACANT) if is_stopped and not self._visit else None

    async def carry_out(self, request: Request) -> None:
        match request:
            case asks.BeginVisit(person=person, activity=activity):
                self._session.calibrating.cancel()
                await come_to_rest(self._session)
                await self.leave()
                await self._open(activity)
                await self._session.seat.change_to(person or None)
                self._begin_visit()
            case play.OpenActivity(name=name):
                await self._open(name)
            case asks.SaveObjects():
                await come_to_rest(self._session)
                await (self._playroom.save_table() if self._playroom else self._save_objects())
            case asks.SetTimer(minutes=minutes) if self._visit:
                self._visit.set_timer(minutes)
            case asks.AboutVisit() if self._visit:
                await record(self._session, self._visit, request)
            case _:
                await (self._playroom or Activity()).carry_out(request)

    async def _open(self, activity: str) -> None:
        if activity:
            table = self._table if self._table_name or self._session.arm.is_real else None
            self._playroom = Playroom(self._session, activity, await set_table_for(self._session, activity, table))
        else:
            await come_to_rest(self._session)
            await lay_table(self._session, self._table)
            self._playroom, self._activities = None, all_names("activities")

    async def _save_objects(self) -> None:
        table = changed(self._table, objects=self._session.controller.setup.scene.objects)
        self._table_name, self._table = await self._session.chores.do(_save, self._table_name, table), table
        self._session.tell(f"The objects are saved in the table {self._table_name}.")

    def panel(self) -> dict[str, Any]:
        visit, playroom = self._visit, self._playroom
        panel: dict[str, Any] = playroom.panel() if playroom else {"activities": self._activities, "name": ""}
        if visit:
            advised = next_thing(self._session, visit, playroom.why_nothing_is_offered if playroom else None)
            panel["visit"] = visit.shown() | {"next": advised._asdict()}
        return panel | {"table": self._table_name, "levels": list(PROMPTING.items()), "ratings": list(RATINGS.items())}

    def overlay(self) -> dict[str, Any]:
        shown = self._playroom.overlay() if self._playroom else {}
        return shown | {"caption": _TIME_IS_UP} if self._visit and self._visit.time_is_up else shown

    def files(self) -> Mapping[str, File]:
        return self._playroom.files() if self._playroom else {}


def _save(table_name: str, table: Scene) -> str:
    """An example, or a file that somebody wrote, is saved as a copy. Gives the name."""
    path = saved_scene_path(table_name)
    if Path(table_name).is_file() or not path.is_file():
        path = path_for_a_copy("scenes", Path(table_name).stem or "table")
    save_scene(table, path)
    return path.stem
