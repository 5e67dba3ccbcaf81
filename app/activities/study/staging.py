"""Getting the table, the arm and the controller ready for each trial of a live study."""

import math
from concurrent.futures import Future
from typing import Any

from pydantic import TypeAdapter

from gazearm.activities.study.panel import Stage
from gazearm.control.messages import Order
from gazearm.control.safety.states import State
from gazearm.control.scene import Scene
from gazearm.errors import InputError
from gazearm.gaze.intent.model import GazeModel
from gazearm.live.chores import finished, next_tick
from gazearm.live.loop import Session
from gazearm.study.design.plan import Plan
from gazearm.study.design.schedule import Planner, table_changes
from gazearm.study.run.course import Course
from gazearm.study.run.recorder import Recorder
from gazearm.study.run.referee import runs_on

_AT_START_MM = 2.0


class Staging:
    def __init__(self, session: Session, recorder: Recorder, planner: Planner) -> None:
        self._session, self._recorder, self._planner = session, recorder, planner
        self._camera = session.controller.scene.table_camera
        self._watching: Future[None] | None = None  # the table camera is being told of a scene
        self.last: Plan | None = None  # the trial that was last set up for the person in the seat

    def scene(self, plan: Plan) -> Scene:
        return self._planner.scene_of(plan).model_copy(update={"table_camera": self._camera})

    def stage(self, plan: Plan) -> Stage:
        arm, controller = self._session.now.arm, self._session.controller
        if self._recorder.referee:
            return "running"
        if controller.supervisor.state is State.GUIDED:
            return "moving"
        if controller.objects.held is not None or (arm and arm.holding):
            return "holding"
        if table_changes(controller.scene, self._planner.tables[plan.condition].scene):
            return "changing"
        if arm is None or arm.homing or controller.supervisor.state is State.HOMING:
            return "away"
        if max(math.dist(at, self.start_pose(plan)) for at in ((arm.x, arm.y, arm.z), arm.queue_end)) > _AT_START_MM:
            return "away"
        return "ready" if self._recorder.prepared is plan else "placing"

    def start_pose(self, plan: Plan) -> tuple[float, float, float]:
        assert plan.start
        return *plan.start, self._planner.scene.levels.carry_z_mm

    def clear_table(self, course: Course, plan: Plan) -> None:
        """Forget the last layout, whose objects are about to be moved, and take this trial's obstacles."""
        self._swap(course, None, self.scene(plan).model_copy(update={"objects": ()}))

    async def set_up(self, course: Course, plan: Plan) -> None:
        session, reach = self._session, self._planner.tables[plan.condition].reach
        if not all(reach.covers(place) for place in (plan.start, plan.target, plan.destination) if place):
            raise InputError(
                "This trial was planned on another table. Resume with the first --scene, or skip the trial."
            )
        await session.chores.do(self._recorder.writer.flush)
        if self._watching:
            await finished(self._watching)
        changes: dict[str, Any] = {"scene": self.scene(plan), "activity": self._planner.tables[plan.condition].activity}
        await session.chores.do(session.table.use, changes["scene"])
        if self.stage(plan) != "placing":
            await session.chores.do(session.table.use, session.controller.scene)
            raise InputError("The arm is no longer waiting at the start. Send it there again.")
        session.seat.fix(self._planner.protocol.settings(plan.condition))
        await next_tick()
        is_new_block = self.last is None or plan.block != self.last.block
        adapts = any(self._planner.protocol.settings(each.name)["adapt"] for each in self._planner.protocol.conditions)
        if is_new_block and adapts and course.gaze_model:
            changes["gaze_model"] = TypeAdapter(GazeModel).validate_python(course.gaze_model)
        self._lay_out(plan, changes["scene"])
        session.logbook.begin_segment(course, plan, **changes)
        self.last = plan

    def run_on(self, course: Course, plan: Plan) -> None:
        """Just after a trial has ended: cue the next, if it needs nothing of the operator and nobody has stopped."""
        session, arm = self._session, self._session.now.arm
        running = session.controller.supervisor.state is State.RUNNING and not session.logbook.trouble
        if running and arm and self.last and runs_on(self.last, session.logbook.ended, plan, (arm.x, arm.y)):
            self._swap(course, plan, self.scene(plan))
            self.last = plan
            session.order(Order("start"))

    def _swap(self, course: Course, plan: Plan | None, scene: Scene) -> None:
        self._watching = self._session.chores.disk.submit(self._session.table.use, scene)
        self._lay_out(plan, scene)
        self._session.logbook.begin_segment(course, plan, scene=scene, activity=None)

    def _lay_out(self, plan: Plan | None, scene: Scene) -> None:
        on_screen_only = plan and plan.width_mm
        self._session.arm.bench.lay_out(scene.model_copy(update={"objects": ()}) if on_screen_only else scene)
