"""A live study: it leads the operator from step to step, and sets each trial up."""

from typing import Any

from gazearm import views
from gazearm.activities.study import panel, requests
from gazearm.activities.study.staging import Staging
from gazearm.control.messages import Event, Observation, Order
from gazearm.control.safety.states import State
from gazearm.errors import InputError
from gazearm.live.activity import Activity
from gazearm.live.chores import next_tick
from gazearm.live.loop import Session
from gazearm.live.requests import Request, TakeSeat
from gazearm.people import checked_name
from gazearm.study.design.plan import Plan
from gazearm.study.design.questions import Answer, checked_reason, checked_text
from gazearm.study.design.roster import Booking
from gazearm.study.design.schedule import Planner
from gazearm.study.run.course import Course, Step
from gazearm.study.run.recorder import Recorder

_ENDINGS = {"arrived": "The trial is done.", "missed": "The trial is done.", "timed_out": "The trial's time is up."}


class Study(Activity):
    """Owns whose turn it is. How far each person has got is the recorder's."""

    script = "study.js"
    requests = requests.ALL
    logs_turns = objects_may_change = False

    def __init__(self, session: Session, recorder: Recorder, planner: Planner, roster: list[Booking]) -> None:
        planner.protocol.check_speeds(views.top_speed_mm_s(session.controller))
        planner.keep_to(recorder.protocol)
        self._session, self._recorder = session, recorder
        self._planner, self._protocol = planner, planner.protocol
        self._staging = Staging(session, recorder, planner)
        self._roster = {
            each.pseudonym.casefold(): each for each in roster if not recorder.has_withdrawn(each.pseudonym)
        }
        self._course: Course | None = None
        self._step_began: tuple[Step | None, float] = None, 0.0
        # Everyone starts from the defaults, as in a rehearsal, unless the study began with other settings.
        begun = recorder.earlier_sessions if recorder.courses else []
        self._settings_if_new = begun[0].get("settings_if_new", {}) if begun else {}
        scene = planner.scene.model_dump(mode="json", exclude={"table_camera"})
        session.logbook.open(recorder, scene=scene, settings_if_new=self._settings_if_new)

    def why_not(self, request: Request) -> str | None:
        course = self._course
        match request:
            case TakeSeat():
                return "In a study, choose the participant in the study's panel."
            case requests.AboutParticipant(participant=name) if not course or course.participant != name:
                return f"That was meant for {name}, who has left the seat, so nothing was done."
            case requests.AboutStep(step=key) if not self._step or self._step.key != key:
                return "That step is already over."
        return None

    def why_not_start(self) -> str | None:
        if self._course and self._course.failed_revalidation:
            return "The last validation failed. The trials wait until a calibration or a validation passes."
        plan = self._trial
        if not (plan and self._staging.stage(plan) in ("ready", "running")):
            return "Start is the cue for a trial, and none is ready. Follow the study's panel."
        return None

    async def carry_out(self, request: Request) -> None:
        if isinstance(request, requests.SeatParticipant):
            return await self._seat(checked_text(request.pseudonym), request.group)
        recorder, course = self._recorder, self._course
        assert course
        match request:
            case requests.Leave():
                await self._leave()
            case requests.Note(kind=kind, text=text):
                if kind == "adverse":
                    self._session.order(Order("pause", "Paused for an adverse event."))
                elif not checked_text(text):
                    raise InputError("The note is empty.")
                recorder.note(course, kind, text=checked_text(text))
            case requests.Redo(position=position, text=text):
                await self._pause()
                recorder.redo(course, position, checked_reason(text))
            case requests.TakeBackRedo(position=position, text=text):
                await self._pause()
                recorder.take_back_redo(course, position, checked_reason(text))
            case requests.Amend(form=key, answers=typed, text=text):
                asked = [step for step in course.steps if step.kind == "fields" and step.key == key in course.done]
                if not asked:
                    raise InputError("Those questions have not been asked yet.")
                if (answers := self._checked(asked[0], typed)) == course.answers.get(key, {}):
                    raise InputError("No answer was changed.")
                recorder.amend(course, asked[0], answers, checked_reason(text))
            case _:
                assert course.step
                await self._do_step(request, course, course.step)
        return None

    def tick(self, now: Observation, events: list[Event]) -> None:
        session, recorder = self._session, self._recorder
        if self._step_began[0] is not self._step:
            self._step_began = self._step, now.t
        if (course := self._course) and (plan := self._trial):
            if session.logbook.ended and not course.failed_revalidation:
                self._staging.run_on(course, plan)
            if session.controller.scene.objects and self._staging.stage(plan) == "placing":
                self._staging.clear_table(course, plan)
        # This ends each trial, and also any start that crossed with a skip.
        if not (recorder.referee or recorder.prepared) and session.controller.supervisor.state is State.RUNNING:
            session.order(Order("pause", _ENDINGS.get(session.logbook.ended or "", "No trial is under way.")))
        # A trial is exported with the settings that its segment began with.
        if self._course and recorder.prepared and any(order.settings for order in now.orders):
            session.logbook.begin_segment(self._course, recorder.prepared)

    def panel(self) -> dict[str, Any]:
        course, step, recorder = self._course, self._step, self._recorder
        shown = {"title": self._protocol.title, "groups": [group.name for group in self._protocol.groups]}
        if course is None:
            return shown | {"people": panel.people(list(recorder.courses.values()), self._roster)}
        theirs = panel.course_view(self._protocol, course, step, self._roster.get(course.participant.casefold()))
        if step and step.kind == "break":
            theirs["left_s"] = max(self._protocol.break_s - self._lasted_s, 0)
        if plan := self._trial:
            theirs |= panel.trial_view(plan, self._staging.scene(plan))
            stage = "held" if course.failed_revalidation else self._staging.stage(plan)
            theirs |= {"stage": stage, "clock": recorder.referee and panel.clock(recorder.referee)}
        return shown | theirs

    def overlay(self) -> dict[str, Any]:
        if (plan := self._trial) is None:
            return {"caption": "Time for a rest."} if self._step and self._step.kind == "break" else {}
        stage, objects = self._staging.stage(plan), self._session.controller.objects
        if stage == "placing" and not plan.width_mm:
            return {"marks": panel.marks(self._staging.scene(plan))}
        if stage == "running" and plan.routine:
            return {"caption": f"Choose: {plan.routine}"}
        return {"target": plan.ring(objects.places, objects.held)} if stage == "running" else {}

    @property
    def _step(self) -> Step | None:
        return self._course.step if self._course else None

    @property
    def _trial(self) -> Plan | None:
        return step.plan if (step := self._step) and step.kind == "trial" else None

    @property
    def _lasted_s(self) -> float:
        return self._session.now.t - self._step_began[1]

    def _checked(self, step: Step, typed: dict[str, str]) -> dict[str, Answer]:
        given_to = [(field, typed.get(field.name, "")) for field in self._protocol.questions(step.ask)]
        return {field.name: field.checked(answer) for field, answer in given_to if answer.strip()}

    async def _pause(self) -> None:
        self._session.order(Order("pause"))
        await next_tick()

    async def _do_step(self, request: Request, course: Course, step: Step) -> None:
        session, recorder, plan = self._session, self._recorder, self._trial
        match request, step.kind:
            case requests.Skip(text=text), _:
                reason = checked_reason(text)
                session.calibrating.cancel()
                await self._pause()
                recorder.skip(course, step, reason)
            case requests.Consent(given=given), "consent":
                # Only now is it certain that they take an order up, and which orders those before them took.
                self._course = course = await self._enrol(course.participant, course.group)
                recorder.note(course, "consent", course.step, given=given)
                session.logbook.begin_segment(course)
            case requests.Answers(answers=typed), "fields":
                if not (answers := self._checked(step, typed)):  # the participant's switch sends Enter too
                    raise InputError("Nothing is filled in. Answer, or skip this step.")
                recorder.note(course, "fields", step, answers=answers)
            case requests.EndBreak(), "break":
                recorder.note(course, "break", step, lasted_s=self._lasted_s)
            case requests.BeginVisit(), "visit":
                recorder.note(course, "visit", step)
            case requests.TableChanged(), "trial" if plan and self._staging.stage(plan) == "changing":
                self._staging.clear_table(course, plan)
            case requests.GoToStart(), "trial" if plan and self._staging.stage(plan) == "away":
                await session.ask(Order("guide", place=self._staging.start_pose(plan)))
            case requests.ObjectsPlaced(), "trial" if plan and self._staging.stage(plan) == "placing":
                await self._staging.set_up(course, plan)
            case _, "trial":
                pass  # a key pressed twice
            case _:
                await super().carry_out(request)

    async def _enrol(self, name: str, group: str) -> Course:
        row = self._recorder.next_order_row(group)
        plans = await self._session.chores.do(self._planner.plans, name, row, self._recorder.peers(group))
        return self._recorder.enrol(name, group, row, plans)

    async def _seat(self, typed: str, group: str) -> None:
        recorder, name = self._recorder, checked_name(typed)
        if recorder.has_withdrawn(name):
            raise InputError(
                f"{name} has withdrawn from this study. If they have asked to return, use a new pseudonym."
            )
        booking, course = self._roster.get(name.casefold()), recorder.find(name)
        if group and course and course.consented:  # only the form for someone new gives a group
            raise InputError(
                f"{course.participant} is already enrolled. Choose them from the list, or another pseudonym."
            )
        if group and (known := course or booking) and self._protocol.group_named(group) != known.group:
            raise InputError(f"{name} is already in the group '{known.group}'. Use another pseudonym.")
        name = course.participant if course else booking.pseudonym if booking else name
        group = course.group if course else booking.group if booking else self._protocol.group_named(group)
        await self._leave()
        await self._session.seat.change_to(name, self._settings_if_new)
        self._course = course or await self._enrol(name, group)
        if self._course.consented:  # nothing of a person is logged before that
            self._session.logbook.begin_segment(self._course)

    async def leave(self) -> None:
        if self._course:
            await self._leave()

    async def _leave(self) -> None:
        await self._session.seat.change_to(None)
        self._course = self._staging.last = None
