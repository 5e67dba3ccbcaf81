"""A live study: it leads the operator from step to step, and sets each trial up."""

import math
import time
from typing import Any, Literal

from pydantic import BaseModel, JsonValue, TypeAdapter

from gazearm.control.messages import Command, Event, Observation, Order
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import checked_name
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import checked_text
from gazearm.study.design.roster import Booking
from gazearm.study.design.schedule import Planner
from gazearm.study.run.course import Course, Step
from gazearm.study.run.recorder import Recorder
from gazearm.web import study_panel
from gazearm.web.console import Console
from gazearm.web.study_panel import Stage
from gazearm.web.study_recording import Recording

_AT_START_MM = 2.0


class _Request(BaseModel):
    step: str | None = None  # the one that the page was showing, so that a key pressed twice acts once
    text: str = ""
    group: str = ""
    position: int = 0
    given: Literal["consent", "assent"] | None = None
    answers: dict[str, str] = {}


class Study(Recording):
    script = "study.js"

    def __init__(self, console: Console, recorder: Recorder, planner: Planner, roster: list[Booking]) -> None:
        planner.protocol.check_speeds(console.session.controller.gate.top_speed_mm_s)
        super().__init__(console, recorder, scene=planner.scene.model_dump(mode="json", exclude={"table_camera"}))
        self._planner, self._protocol = planner, planner.protocol
        self._table = planner.scene.model_copy(update={"table_camera": self._session.controller.scene.table_camera})
        self._roster = {booking.pseudonym.casefold(): booking for booking in roster}
        self._course: Course | None = None
        self._own_settings: dict[str, Any] = {}  # what a condition has overridden
        self._condition = self._ended = ""
        self._step_began: tuple[Step | None, float] = None, 0.0

    @property
    def _step(self) -> Step | None:
        return course.step if (course := self._course) else None

    def _stage(self, plan: Plan) -> Stage:
        session, recorder = self._session, self._recorder
        arm, controller = session.last and session.last.arm, session.controller
        if recorder.referee:
            return "running"
        if controller.supervisor.state == "guided":
            return "moving"
        if controller.objects.held is not None or (arm and arm.holding):
            return "holding"
        start = self._start_pose(plan)
        if (
            not arm
            or arm.homing
            or max(math.dist(at, start) for at in ((arm.x, arm.y, arm.z), arm.queue_end)) > _AT_START_MM
        ):
            return "away"
        return "ready" if recorder.prepared is plan else "placing"

    def _start_pose(self, plan: Plan) -> tuple[float, float, float]:
        assert plan.start
        return *plan.start, self._table.levels.carry_z_mm

    def why_not_start(self) -> str | None:
        course, step = self._course, self._step
        if trouble := super().why_not_start():
            return trouble
        if not (
            course and step and step.kind == "trial" and step.plan and self._stage(step.plan) in ("ready", "running")
        ):
            return "Start is the cue for a trial, and none is ready. Follow the study's panel."
        fixed = self._protocol.settings(step.plan.condition)
        if changed := [key for key, value in fixed.items() if getattr(self._participant.settings, key) != value]:
            self._participant.change({key: self._own_settings[key] for key in changed})  # nor is it kept in the profile
            self._participant.change(fixed, remember=False)
            return f"This condition fixes {', '.join(changed)}, which is now set back. Press Start again."
        return None

    def act(self, name: str, value: JsonValue) -> None:
        request = validated(_Request, value or {}, "The study's panel")
        recorder, course, step, text = self._recorder, self._course, self._step, checked_text(request.text)
        if name == "seat":
            return self._seat(text, request.group)
        if course is None:
            raise InputError("Choose a participant first.")
        if name == "leave":
            return self._leave()
        if name in ("note", "adverse"):
            if name == "adverse":
                self._session.order(Order("pause", "Paused for an adverse event."))
            elif not text:
                raise InputError("The note is empty.")
            return self._on_loop(lambda: recorder.note(course, name, text=text))
        if name == "redo":
            self._session.order(Order("pause"))
            return self._on_loop(lambda: recorder.redo(course, request.position, text))
        if step is None or request.step != step.key:
            raise InputError("That step is already over.")
        if name == "skip":
            self._session.order(Order("pause"))
            self._session.gaze.cancel_calibration()
            return self._on_loop(lambda: recorder.skip(course, step, text))
        if step.kind == "trial" and step.plan:
            return self._prepare(name, course, step.plan)
        return self._complete(name, course, step, request)

    def _complete(self, name: str, course: Course, step: Step, request: _Request) -> None:
        data: dict[str, Any]
        match name, step.kind:
            case "consent", "consent" if request.given:
                data = {"given": request.given}
            case "fields", "fields":
                typed = [(field, request.answers.get(field.name, "")) for field in self._protocol.questions(step.ask)]
                data = {"answers": {field.name: field.checked(answer) for field, answer in typed if answer.strip()}}
                if not data["answers"]:  # the participant's switch sends Enter too
                    raise InputError("Nothing is filled in. Answer, or skip this step.")
            case "break", "break":
                data = {"lasted_s": self._lasted_s(step)}
            case _:
                return super().act(name, None)
        self._on_loop(lambda: self._recorder.note(course, step.kind, step, **data))
        if step.kind == "consent":
            self._on_loop(lambda: self._begin_segment(course))
        return None

    def _prepare(self, name: str, course: Course, plan: Plan) -> None:
        session = self._session
        match name, self._stage(plan):
            case "release", "holding":
                session.order(Order("release"))
            case "guide", "away":
                session.order(Order("guide", place=self._start_pose(plan)))
            case "placed", "placing":
                self._set_up(course, plan)
            case "release" | "guide" | "placed", _:
                pass  # a key pressed twice
            case _:
                super().act(name, None)

    def _set_up(self, course: Course, plan: Plan) -> None:
        session, participant = self._session, self._participant
        self._recorder.writer.flush()
        if not all(self._planner.reach.covers(place) for place in (plan.start, plan.target, plan.destination) if place):
            raise InputError(
                "This trial was planned on another table. Resume with the first --scene, or skip the trial."
            )
        fixed = self._protocol.settings(plan.condition)
        self._restore_settings()
        self._own_settings = {key: getattr(participant.settings, key) for key in fixed}
        participant.change(fixed, remember=False)
        changes: dict[str, Any] = {"scene": plan.scene(self._table, self._protocol)}
        if plan.condition != self._condition:
            if session.gaze.estimator:
                session.gaze.estimator.forget_drift()
            if self._protocol.adaptation == "reset" and course.gaze_model:
                changes["gaze_model"] = TypeAdapter(GazeModel).validate_python(course.gaze_model)
        if session.arm.firmware:
            session.arm.firmware.place_objects(plan.objects)
        session.table.use(changes["scene"])

        def begin() -> None:
            if self._stage(plan) != "placing" or session.controller.supervisor.state == "homing":
                raise InputError("The arm is no longer waiting at the start. Send it there again.")
            self._begin_segment(course, plan, **changes)
            self._condition = plan.condition

        try:
            self._on_loop(begin)
        except InputError:
            session.table.use(session.controller.scene)
            raise

    def _seat(self, typed: str, group: str) -> None:
        recorder, name = self._recorder, checked_name(typed)
        booking, course = self._roster.get(name.casefold()), recorder.find(name)
        if group and course and course.consented:  # only the form for someone new gives a group
            raise InputError(
                f"{course.participant} is already enrolled. Choose them from the list, or another pseudonym."
            )
        if group and (known := course or booking) and self._protocol.group_named(group) != known.group:
            raise InputError(f"{name} is already in the group '{known.group}'. Use another pseudonym.")
        name = course.participant if course else booking.pseudonym if booking else name
        group = course.group if course else booking.group if booking else self._protocol.group_named(group)
        row = recorder.next_order_row(group)
        plans = [] if course else self._planner.plans(name, row)
        self._leave()
        self._participant.seat(name)

        def begin() -> None:
            self._course = seated = course or recorder.enrol(name, group, row, plans)
            if seated.consented:  # nothing of a person is logged before that
                self._begin_segment(seated)

        self._on_loop(begin)

    def _leave(self) -> None:
        def end() -> None:
            self._recorder.end_segment()
            self._course, self._condition = None, ""

        self._session.order(Order("pause"))
        self._session.gaze.cancel_calibration()
        self._on_loop(end)
        self._restore_settings()
        self._participant.seat(None)

    def _restore_settings(self) -> None:
        if own := self._own_settings:
            self._own_settings = {}
            self._participant.change(own, remember=False)

    def _log(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        if self._course and self._seated.casefold() != self._course.participant.casefold():
            self._recorder.end_segment()  # another profile was chosen in the console, so this is someone else
            self._course, self._condition, self._own_settings = None, "", {}
        super()._log(now, commands, events)

    def _trial_ended(self, outcome: str) -> None:
        self._ended = {"arrived": "The trial is done.", "timed_out": "The trial's time is up."}.get(outcome, "")

    def _lasted_s(self, step: Step | None) -> float:
        if self._step_began[0] is not step:
            self._step_began = step, time.perf_counter()
        return time.perf_counter() - self._step_began[1]

    def tick(self, now: Observation, events: list[Event]) -> None:
        self._lasted_s(self._step)
        # This ends each trial, and also any start that crossed with a skip.
        idle = not (self._recorder.referee or self._recorder.prepared)
        if idle and self._session.controller.supervisor.state == "running":
            self._session.order(Order("pause", self._ended or "No trial is under way."))
        self._ended = ""
        if self._recorder.prepared and any(order.settings for order in now.orders):
            self._session.between_ticks(self._prepare_again)

    def _prepare_again(self) -> None:
        """A trial is exported with the settings that its segment began with."""
        if (course := self._course) and (plan := self._recorder.prepared):
            self._begin_segment(course, plan)

    def panel(self) -> dict[str, Any]:
        course, step, recorder = self._course, self._step, self._recorder
        panel = {"title": self._protocol.title, "groups": [group.name for group in self._protocol.groups]}
        if course is None:
            return panel | {"people": study_panel.people(list(recorder.courses.values()), self._roster)}
        booking = self._roster.get(course.participant.casefold())
        shown = study_panel.course_view(self._protocol, course, step, booking)
        if step and step.kind == "break":
            shown["left_s"] = max(self._protocol.break_s - self._lasted_s(step), 0)
        if step and step.kind == "trial" and step.plan:
            referee = recorder.referee
            shown |= study_panel.trial_view(step.plan, step.plan.scene(self._table, self._protocol))
            shown |= {"stage": self._stage(step.plan), "clock": referee and study_panel.clock(referee)}
        return panel | shown

    def overlay(self) -> dict[str, Any]:
        step = self._step
        if not (step and step.kind == "trial" and (plan := step.plan)):
            return {"caption": "Time for a rest."} if step and step.kind == "break" else {}
        stage, controller = self._stage(plan), self._session.controller
        if stage == "placing":
            return {"marks": study_panel.marks(plan.scene(self._table, self._protocol))}
        return {"target": plan.ring(controller.objects)} if stage == "running" else {}

    def close(self) -> None:
        self._restore_settings()
