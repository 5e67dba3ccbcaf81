"""The session's log, whatever the activity."""

import contextlib
import time
from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gazearm.control.messages import Command, Event, Observation, Order
from gazearm.control.safety.states import State
from gazearm.errors import InputError
from gazearm.live import lsl
from gazearm.live.calibration.calibrator import Outcome
from gazearm.live.markers import MarkerOutlet
from gazearm.people import NO_PROFILE
from gazearm.study.design.plan import Plan
from gazearm.study.log.observations import Observed
from gazearm.study.log.withdrawal import free_use_folder
from gazearm.study.run import referee
from gazearm.study.run.course import Course
from gazearm.study.run.marks import Marks
from gazearm.study.run.recorder import Recorder, recording

if TYPE_CHECKING:
    from gazearm.live.loop import Session


class Logbook:
    """Keeps nothing until it is opened. While the log cannot be saved, the arm stays paused."""

    def __init__(self, session: "Session") -> None:
        self._session = session
        self._recorder: Recorder | None = None
        self._marks = Marks()
        self._outlet: MarkerOutlet | None = None
        self.trouble: str | None = None  # why nothing is being saved
        self.ended: referee.Outcome | None = None  # how a trial ended, in the tick that ended it

    def open(self, recorder: Recorder, **details: Any) -> None:
        self._recorder = recorder
        details |= {"lsl_clock_lead_s": lsl.clock_lead_s()} if self._outlet else {}
        recorder.begin_session(time.perf_counter, gaze=self._session.gaze.name, arm=self._session.arm.name, **details)

    def send_markers(self) -> None:
        self._outlet = MarkerOutlet()

    def begin_segment(self, course: Course, plan: Plan | None = None, **changes: Any) -> None:
        """Between ticks: swap in a new controller, whose every input is then logged."""
        assert self._recorder
        heard = self._session.presence.heard
        window_px = (heard.beat.width, heard.beat.height) if heard else None
        self._recorder.begin_segment(course, self._session.renew_controller(**changes), plan, window_px)

    def end_segment(self) -> None:
        if self._recorder:
            self._recorder.end_segment()

    def attend(self) -> None:
        """Before each tick: whoever is in the seat has a turn in the log."""
        recorder, name = self._recorder, self._session.seat.name or NO_PROFILE
        if recorder and self._session.activity.logs_turns and not (recorder.course or self.trouble):
            course = recorder.find(name) or recorder.enrol(name, "", 0, [])
            self.begin_segment(course, Plan(len(course.attempts) + 1))
            for entry in self._session.activity.opening_entries():
                self.observe(entry)

    @property
    def is_recording(self) -> bool:
        return bool(self._recorder and self._recorder.course and not self.trouble)

    def observe(self, entry: Observed) -> None:
        """About whoever is in the seat."""
        recorder, course = self._turn()
        recorder.note(course, entry.kind, **entry.model_dump())

    def take_back(self, entries: Iterable[Observed]) -> None:
        recorder, course = self._turn()
        for entry in entries:
            recorder.take_back(course, entry.kind, **entry.model_dump())

    def _turn(self) -> tuple[Recorder, Course]:
        if not (self._recorder and self._recorder.course):
            raise InputError(self.trouble or "This session keeps no log, so that cannot be saved.")
        return self._recorder, self._recorder.course

    def record(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        recorder = self._recorder
        waiting = recorder.prepared if recorder else None
        if recorder:
            self.ended = recorder.tick(self._session.controller, now, commands, events)
            self._mind_the_disk(recorder.writer.trouble)
        if self._outlet:
            cued = (
                waiting.position if recorder and waiting and waiting.phase != "free" and not recorder.prepared else None
            )
            in_trial = recorder and recorder.protocol
            arrived = self.ended == "arrived" if in_trial else any(event.kind == "arrived" for event in events)
            for mark in self._marks.see(now, events, cued, arrived):
                self._outlet.send(mark)

    def _mind_the_disk(self, trouble: str | None) -> None:
        session = self._session
        if trouble and session.controller.supervisor.state is State.RUNNING:
            session.order(Order("pause", "Paused, because the log could not be saved."))
        if self.trouble and not trouble:
            session.tell("The log is being saved again.")
        self.trouble = trouble

    def note_calibration(self, outcome: Outcome) -> None:
        recorder = self._recorder
        if recorder is None or (course := recorder.course) is None:
            return
        data: dict[str, Any] = {"text": outcome.summary, "usable": outcome.passed}
        if validation := outcome.validation:
            errors = [[*region.target, region.error] for region in validation.regions if len(region.samples)]
            data["regions"] = errors
            if outcome.passed or outcome.counts_as == ("validation",):  # it is then the error of what is in force
                data["error"] = validation.error
        for kind in outcome.counts_as:
            recorder.note_calibration(course, kind, outcome.model, self._session.seat.aspect, **data)


@contextlib.contextmanager
def free_use_log() -> Iterator[Recorder]:
    """A new log in the data folder."""
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    names = (Path(f"{stamp}{f'-{number}' if number > 1 else ''}.sqlite") for number in count(1))
    path = next(free_use_folder() / name for name in names if not (free_use_folder() / name).exists())
    with recording(path, None) as recorder:
        yield recorder
