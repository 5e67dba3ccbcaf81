"""Keeping a study's record as it goes. Live sessions and rehearsals share this, and none of it waits for the disk."""

import contextlib
import json
import math
import platform
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import asdict
from datetime import datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any

from gazearm import views
from gazearm.control import own_code
from gazearm.control.controller import Controller
from gazearm.control.messages import Command, Event, Observation, Setup
from gazearm.errors import InputError
from gazearm.gaze.intent.model import GazeModel
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol, orders
from gazearm.study.log.reader import create_log, open_log, plan_row, sole_writer, withdrawal_digest
from gazearm.study.log.ticks import Tick, setup_json
from gazearm.study.log.writer import Writer, insert
from gazearm.study.run.course import Course, Step, questions_on, read_courses, steps_of
from gazearm.study.run.referee import Outcome, Referee, has_control


class Recorder:
    """For use from one thread at a time. `clock` is the one that the observations are on."""

    def __init__(self, path: Path) -> None:
        with open_log(path) as log:
            self.protocol, self.courses = log.protocol, read_courses(log)
            self.earlier_sessions, self._withdrawals = log.sessions(), log.withdrawals()
            self._session, self._segment = (
                log.db.execute(f"SELECT coalesce(max(id), 0) FROM {table}").fetchone()[0]
                for table in ("sessions", "segments")
            )
        self.writer = Writer(path)
        self.clock: Callable[[], float] = lambda: 0.0
        self.course: Course | None = None  # whose ticks are being logged
        self.prepared: Plan | None = None  # the trial that waits for its cue
        self.referee: Referee | None = None  # of the trial under way
        self._ticks = 0
        self._controls: dict[str, Any] = {}  # on the screen, as last logged

    def begin_session(self, clock: Callable[[], float], **details: Any) -> None:
        self._session, self.clock = self._session + 1, clock
        software = {name: version(name) for name in ("gazearm", "numpy", "numba")}
        details |= {"software": software | {"python": platform.python_version(), "system": platform.system()}}
        details.setdefault("own_code", dict(own_code.hashes))
        started = datetime.now().astimezone().isoformat(timespec="milliseconds")
        self.writer.add(
            insert("sessions", id=self._session, started=started, started_t=clock(), details=json.dumps(details))
        )

    def find(self, pseudonym: str) -> Course | None:
        known = list(self.courses.values())
        return next((course for course in known if course.participant.casefold() == pseudonym.casefold()), None)

    def has_withdrawn(self, pseudonym: str) -> bool:
        return withdrawal_digest(pseudonym) in self._withdrawals

    def peers(self, group: str) -> list[list[Plan]]:
        """The plans of everyone in the group who has consented."""
        return [course.plans for course in list(self.courses.values()) if course.consented and course.group == group]

    def next_order_row(self, group: str) -> int:
        """The order that this group has had least, so that each group is balanced, even after a withdrawal."""
        assert self.protocol
        known = [course for course in list(self.courses.values()) if course.consented]
        in_group = Counter(course.order_row for course in known if course.group == group)
        in_all = Counter(course.order_row for course in known)
        return min(range(len(orders(self.protocol))), key=lambda row: (in_group[row], in_all[row]))

    def enrol(self, pseudonym: str, group: str, order_row: int, plans: list[Plan]) -> Course:
        """Someone who has not yet consented may be enrolled again, with other plans."""
        self.writer.add(
            *((f"DELETE FROM {table} WHERE participant = ?", (pseudonym,)) for table in ("participants", "plans")),
            insert("participants", participant=pseudonym, group_name=group, order_row=order_row),
            *(insert("plans", **plan_row(pseudonym, plan)) for plan in plans),
        )
        self.courses[pseudonym] = Course(pseudonym, group, order_row, steps_of(self.protocol, plans))
        return self.courses[pseudonym]

    def note(self, course: Course, kind: str, completes: Step | None = None, **data: Any) -> None:
        about = completes or course.step
        position = about.plan.position if about and about.plan else None
        if kind in ("note", "adverse") and not (self.prepared or self.referee):
            position = course.last_settled or position
        self._enter(course, kind, position, completes, data)

    def take_back(self, course: Course, kind: str, **data: Any) -> None:
        """Erase what `note` saved with the same values in this session. For free use, where nothing is audited."""
        query = "DELETE FROM entries WHERE (participant, session, kind, data) = (?, ?, ?, ?)"
        self.writer.add((query, (course.participant, self._session, kind, json.dumps(data))))

    def amend(self, course: Course, step: Step, answers: dict[str, Any], reason: str) -> None:
        """The first answers stay in the log."""
        data = {"step": step.key, "was": course.answers.get(step.key, {}), "answers": answers, "text": reason}
        self._enter(course, "amendment", step.plan.position if step.plan else None, None, data)

    def _enter(
        self, course: Course, kind: str, position: int | None, completes: Step | None, data: dict[str, Any]
    ) -> None:
        self.writer.add(
            insert(
                "entries",
                participant=course.participant,
                session=self._session,
                t=self.clock(),
                kind=kind,
                step=completes and completes.key,
                position=position,
                data=json.dumps(data),
            )
        )
        course.take_note(kind, completes.key if completes else None, data)

    def note_calibration(self, course: Course, kind: str, model: GazeModel | None, aspect: float, **data: Any) -> None:
        """A failed validation has no model. Without an `error`, it is the root mean square that the model expects."""
        if model:
            squares = [
                spread**2 + sum(bias[axis] ** 2 for bias in model.biases) / max(len(model.biases), 1)
                for axis, spread in enumerate(model.spread)
            ]
            data.setdefault("error", math.sqrt(squares[0] * aspect**2 + squares[1]) / math.hypot(aspect, 1))
            data["gaze_model"] = asdict(model)
        step = course.step
        completes = step if step and step.kind == kind and data.get("usable", True) else None
        self.note(course, kind, completes, **data)

    def begin_segment(
        self, course: Course, setup: Setup, plan: Plan | None = None, window_px: tuple[int, int] | None = None
    ) -> None:
        """The ticks from here on are those of a new `Controller(setup)`. `plan` is cued once it is started."""
        self.end_segment()
        self._segment, self._ticks, self.course, self.prepared = self._segment + 1, 0, course, plan
        row = {"id": self._segment, "participant": course.participant, "session": self._session}
        if plan and plan.phase == "free":
            self.writer.add(insert("plans", **plan_row(course.participant, plan)))
        self.writer.add(insert("segments", **row, setup=setup_json(setup, window_px)))

    def end_segment(self) -> None:
        if self.referee:
            self.end_trial("ended" if self.referee.plan.phase == "free" else "interrupted")
        self.course = self.prepared = None

    def tick(
        self, controller: Controller, now: Observation, commands: list[Command], events: list[Event]
    ) -> Outcome | None:
        """Log one step of the controller. Gives the trial's outcome if this tick ended it."""
        if self.course is None:
            return None
        plan = self.prepared
        if plan and (plan.phase == "free" or has_control(controller, now)):
            self.prepared, self.referee = None, Referee(plan, controller, now)
            # Until its end is saved, it reads as what a crash would make it.
            self._add_attempt(
                self.course, plan, "interrupted", segment=self._segment, first_tick=self._ticks, cue_t=now.t
            )
        referee = self.referee
        outcome = referee.see(now, events) if referee else None
        state, timed = controller.supervisor.state, bool(referee and referee.timed)
        before, self._controls = self._controls if self._ticks else {}, views.controls(controller)
        changes = {key: value for key, value in self._controls.items() if key not in before or before[key] != value}
        belief = controller.interface.belief
        tick = Tick(self._segment, self._ticks, now, state, timed, belief, commands, events, changes)
        if not self.writer.add_tick(tick):
            self.end_segment()
            return "interrupted" if referee else None
        self._ticks += 1
        if outcome:
            self.end_trial(outcome)
        return outcome

    def end_trial(self, outcome: Outcome) -> None:
        assert self.referee and self.course
        course, position, measures = self.course, self.referee.plan.position, self.referee.measures
        row = vars(measures) | {"outcome": outcome, "last_tick": self._ticks - 1}
        changes = ", ".join(f"{column} = ?" for column in row)
        which = course.participant, position, course.attempts[position]
        self.writer.add(
            (f"UPDATE trials SET {changes} WHERE (participant, position, attempt) = (?, ?, ?)", (*row.values(), *which))
        )
        course.settle(position, course.attempts[position], outcome, measures.time_s)
        self.referee = None

    def skip(self, course: Course, step: Step, reason: str) -> None:
        if step is not course.step:
            raise InputError("That step is already over.")
        if step.kind == "consent":
            raise InputError("Consent cannot be skipped.")
        self.note(course, "skip", None if step.kind == "trial" else step, text=reason, skipped=step.key)
        self.prepared = None
        if self.referee:
            self.end_trial("skipped")
        elif step.kind == "trial" and step.plan:
            self._add_attempt(course, step.plan, "skipped")
            course.settle(step.plan.position, course.attempts[step.plan.position], "skipped", None)

    def redo(self, course: Course, position: int, reason: str) -> None:
        """The earlier attempts stay in the log, marked."""
        if position not in course.attempts:
            raise InputError("That trial has not been tried yet, so there is nothing to redo.")
        self.prepared = None
        if self.referee:
            self.end_trial("abandoned")
        query = "UPDATE trials SET redone = 1 WHERE participant = ? AND position = ?"
        self.writer.add((query, (course.participant, position)))
        course.reopen(position)
        self._enter(course, "redo", position, None, {"text": reason, "asks_again": questions_on(position)})

    def take_back_redo(self, course: Course, position: int, reason: str) -> None:
        """The last completed attempt stands again. Once a redo has its own result, choosing between them is barred."""
        if not course.can_take_back(position):
            raise InputError("That trial has no completed attempt that is waiting to be redone.")
        self.prepared = None
        if self.referee:
            self.end_trial("abandoned")
        attempt, outcome, time_s = course.set_aside.pop(position)
        query = "UPDATE trials SET redone = (attempt != ?) WHERE participant = ? AND position = ?"
        self.writer.add((query, (attempt, course.participant, position)))
        course.settle(position, attempt, outcome, time_s)
        self._enter(course, "redo_taken_back", position, None, {"text": reason, "asks_again": questions_on(position)})

    def _add_attempt(self, course: Course, plan: Plan, outcome: Outcome, **more: Any) -> None:
        attempt = course.attempts[plan.position] = course.attempts.get(plan.position, 0) + 1
        row = {"participant": course.participant, "position": plan.position, "attempt": attempt, "outcome": outcome}
        self.writer.add(insert("trials", **row, **more))


@contextlib.contextmanager
def recording(path: Path, protocol: Protocol | None, simulated: bool = False) -> Iterator[Recorder]:
    """Start the log at `path`, or go on with it if it is this study's."""
    with sole_writer(path):
        if not path.exists():
            create_log(path, protocol, simulated)
        with open_log(path) as log:
            if log.simulated != simulated or (log.protocol is None) != (protocol is None):
                holds = "a rehearsal" if log.simulated else "real data" if log.protocol else "a session of free use"
                raise InputError(f"{path} holds {holds}, and is left as it is. Choose another folder with --out.")
            if protocol and log.protocol and (changes := protocol.changes_from(log.protocol)):
                raise InputError(
                    f"The protocol's {', '.join(changes)} changed since {path} was begun. "
                    "Change it back to resume, or start another study with --out."
                )
            if protocol and log.protocol:  # so that a corrected title or label reaches the report
                corrected = protocol.as_logged().model_copy(update={"target_order": log.protocol.target_order})
                if corrected.model_dump() != log.protocol.model_dump():
                    with log.db:
                        log.db.execute("UPDATE study SET protocol = ?", (corrected.model_dump_json(),))
        recorder = Recorder(path)
        with contextlib.closing(recorder.writer):
            try:
                yield recorder
            finally:
                recorder.end_segment()
