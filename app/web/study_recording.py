"""Feeding a live session's ticks to the log."""

import contextlib
import queue
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import Any

from gazearm.control.controller import Controller
from gazearm.control.messages import Command, Event, Observation, Order
from gazearm.errors import InputError
from gazearm.study.design.plan import Plan
from gazearm.study.log.withdrawal import free_use_folder
from gazearm.study.run.course import Course
from gazearm.study.run.recorder import Recorder, recording
from gazearm.web.activity import Activity
from gazearm.web.calibrator import Result
from gazearm.web.console import Console

NO_PROFILE = "unnamed"

_AT_REST = ("stopped", "latched")


class Recording(Activity):
    """Only the control loop touches the recorder. While the log cannot be saved, the arm stays paused."""

    def __init__(self, console: Console, recorder: Recorder, **details: Any) -> None:
        self._session = session = console.session
        self._participant = console.participant
        self._recorder = recorder
        self._after_tick: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._result: Result | None = None
        self._estimator = session.gaze.estimator
        self._trouble: str | None = None
        recorder.begin_session(time.perf_counter, gaze=session.gaze.name, arm=session.arm.name, **details)
        session.sinks.append(self._log)

    @property
    def _seated(self) -> str:
        return profile.name if (profile := self._participant.profile) else NO_PROFILE

    def why_not_start(self) -> str | None:
        return self._recorder.writer.trouble

    def _log(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        session, trouble = self._session, self._recorder.writer.trouble
        if outcome := self._recorder.tick(session.controller, now, commands, events):
            self._trial_ended(outcome)
        if trouble and session.controller.supervisor.state == "running":
            session.order(Order("pause", trouble))
        if trouble != self._trouble:
            self._participant.notice, self._trouble = trouble or "The log is being saved again.", trouble
        calibrating = session.gaze.steps is not None  # read first: a result is out before the steps are gone
        if (result := self._participant.result) is not self._result:
            self._note_calibration(result)
        if not calibrating:
            self._estimator = session.gaze.estimator
        while not self._after_tick.empty():
            session.between_ticks(self._after_tick.get())

    def _trial_ended(self, outcome: str) -> None: ...

    def _note_calibration(self, result: Result | None) -> None:
        last, self._result = self._result, result
        recorder, course = self._recorder, self._recorder.course
        if result is None or course is None:
            return
        before = last or Result("")
        if result.model is before.model and result.validation is before.validation:
            recorder.note(course, "recentre", text=result.summary)
            return
        data: dict[str, Any] = {"text": result.summary}
        if validation := result.validation:
            errors = [[*region.target, region.error] for region in validation.regions if len(region.samples)]
            data |= {"error": validation.error, "usable": validation.usable, "regions": errors}
            kinds = ["validation" if self._session.gaze.estimator is self._estimator else "calibration"]
        else:  # measuring a pointer's error is all the validation that there can be
            kinds = ["calibration", "validation"]
        for kind in kinds:
            recorder.note_calibration(course, kind, result.model, self._session.gaze.aspect, **data)

    def _on_loop(self, job: Callable[[], object]) -> None:
        """From a worker: run `job` between ticks, once the controller has had every order given so far."""
        done: Future[object] = Future()

        def run() -> None:
            try:
                done.set_result(job())
            except InputError as error:
                done.set_exception(error)

        self._session.between_ticks(lambda: self._after_tick.put(run))
        while not self._session.finished.is_set():
            with contextlib.suppress(TimeoutError):
                done.result(0.1)
                return
        raise InputError("The session has ended.")

    def _begin_segment(self, course: Course, plan: Plan | None = None, **changes: Any) -> None:
        """Between ticks: swap in a new controller, whose every input is then logged.

        A latched stop and a held object go over in its setup. Orders and faults wait in their own queues for it.
        """
        session = self._session
        if session.controller.supervisor.state not in _AT_REST:
            session.arm.stop()
        setup = replace(session.controller.setup, **changes)
        session.controller = Controller(setup)
        self._recorder.begin_segment(course, setup, plan)


class FreeUse(Recording):
    """A session outside any study. Each turn that someone has in the seat is logged as one trial."""

    def __init__(self, console: Console, recorder: Recorder) -> None:
        super().__init__(console, recorder)
        self._name: str | None = None
        self._begin()

    def _log(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        # The next person's gaze model must not be stored as the last one's data.
        if self._seated != self._name and any(order.gaze_model for order in now.orders):
            self._recorder.end_segment()
        super()._log(now, commands, events)
        if self._recorder.course is None and not self._recorder.writer.trouble:
            self._session.between_ticks(self._begin)

    def _begin(self) -> None:
        self._name = name = self._seated
        course = self._recorder.find(name) or self._recorder.enrol(name, "", 0, [])
        self._begin_segment(course, Plan(len(course.attempts) + 1))


@contextlib.contextmanager
def free_use_log() -> Iterator[Recorder]:
    """A new log in the data folder."""
    stamp = f"{datetime.now():%Y-%m-%d-%H%M%S}"
    names = (Path(f"{stamp}{f'-{number}' if number > 1 else ''}.sqlite") for number in count(1))
    path = next(free_use_folder() / name for name in names if not (free_use_folder() / name).exists())
    with recording(path, None) as recorder:
        yield recorder
