"""The set-up's use of the equipment: choosing the cameras, and all that the arm measures."""

import re

from gazearm.activities.setup import cameras, places, requests
from gazearm.activities.setup.draft import Draft
from gazearm.activities.setup.places import Pose
from gazearm.control.actuate import fitted_to
from gazearm.control.messages import Observation, Order
from gazearm.control.safety.states import State
from gazearm.control.scene import Scene, teaching
from gazearm.control.scene.geometry import Point
from gazearm.errors import InputError
from gazearm.hardware.arm import Arm, ArmState
from gazearm.hardware.table import mapping as mappings
from gazearm.live.inputs.table import TableSource
from gazearm.live.loop import Session
from gazearm.live.requests import Request

_OFF_THE_TABLE_MM = 60.0
_GIVES_UP_S = 3.0


class Equipment:
    """It writes what it measures into `draft`, and keeps the gate told of that draft's scene."""

    def __init__(self, session: Session, draft: Draft) -> None:
        self.draft = draft
        self.previews: dict[str, bytes] | None = None  # until the cameras have been looked for
        self.fitted_for: Arm | None = None
        self.to_click: list[Pose] = []  # the arm stands at the first
        self.clicks: list[tuple[Pose, Point]] = []
        self._session = session
        self._controlled: Scene | None = None  # what the controller was last given
        self._progress_t = session.now.t

    def tell_the_gate(self, **changes: object) -> None:
        """Hand the arm to a new controller, if it or the scene has changed."""
        session, draft = self._session, self.draft
        if (dobot := session.arm.dobot) and dobot is not self.fitted_for:
            self.fitted_for, fitted = dobot, fitted_to(dobot, session.controller.setup)
            changes |= {name: getattr(fitted, name) for name in ("x_bias_mm", "home_mm", "stopping_mm")}
            draft.fit(session.arm.bench.port, fitted.x_bias_mm, fitted.home)
        if changes or self._controlled is not draft.scene:
            self._controlled = draft.scene
            scene = draft.scene.model_copy(update={"heights": draft.scene.heights or teaching.UNTAUGHT})
            session.renew_controller(scene=scene, **changes)

    def give_up_if_stuck(self, now: Observation) -> None:
        """The controller would wait for a way to open, and nothing else could be done meanwhile."""
        session = self._session
        if session.controller.supervisor.state is not State.GUIDED or (now.arm and now.arm.moving):
            self._progress_t = now.t
        elif now.t > self._progress_t + _GIVES_UP_S:
            session.tell(f"The arm could not get there. {session.controller.reason}")
            session.order(Order("pause"))
            self.forget_clicks()

    def forget_clicks(self) -> None:
        self.to_click, self.clicks = [], []

    async def find_cameras(self) -> None:
        session = self._session
        await session.use_table(TableSource())  # a camera opens only once at a time
        self.previews = await session.chores.do(cameras.previews, session.arm.bench)

    async def use_cameras(self, gaze: str, table: str | None) -> None:
        devices = self.draft.scene.devices
        if gaze == f"webcam:{table}" or (gaze, table) == ("webcam", "0"):
            raise InputError("One camera cannot watch both the face and the table. Choose another for one of them.")
        is_known = gaze == devices.gaze or re.fullmatch(r"pointer|webcam:\d+", gaze)
        if not is_known or table not in (None, devices.table_camera, *(self.previews or {})):
            raise InputError("That camera was not found. Press Find cameras.")
        if table is None or table != devices.table_camera:
            await self._session.use_table(TableSource())
            await self.open_table_camera(table)
            if table:
                self.draft.hand_to(self._session.arm.bench.port)
        self.draft.use_cameras(gaze, table)

    async def open_table_camera(self, choice: str | None) -> None:
        session = self._session
        if choice and not session.table.guards:
            table = await session.chores.do(cameras.opened, session.arm.bench, choice, self.draft.x_bias_mm)
            await session.use_table(table)

    async def measure(self, request: Request) -> None:
        """One of `requests.MEASURING`."""
        draft, arm = self.draft, self._arm_at_rest()
        scene, x_bias_mm, here = draft.scene, draft.x_bias_mm, (*arm.queue_end[:2], arm.z)
        if not isinstance(request, requests.ClickTip):  # it would leave the pose that is waiting for its click
            self.forget_clicks()
        match request:
            case requests.Nudge(up_mm=up_mm):
                await self._go_to(places.nudged(scene, here, up_mm, x_bias_mm))
            case requests.MoveClear():
                await self._go_to(places.nearest_clear(scene, here, x_bias_mm))
            case requests.Teach(level=level):
                if lost := draft.teach(level, arm.z):
                    self._session.tell(f"Out of reach at these heights, and so removed: {', '.join(lost)}.")
                # Up off the table or the object, so that it can be changed.
                await self._go_to(places.raised(here, draft.taught.get("carry", arm.z + _OFF_THE_TABLE_MM), x_bias_mm))
            case _ if scene.heights is None:
                raise InputError("Teach the heights first.")
            case requests.TurnAside():
                await self._go_to(places.aside(scene, x_bias_mm))
            case _:
                await self.open_table_camera(scene.devices.table_camera)
                await self._locate_camera(request, arm)

    async def _locate_camera(self, request: Request, arm: ArmState) -> None:
        session, draft, floor_z_mm = self._session, self.draft, self.draft.scene.levels.floor_z_mm
        match request:
            case requests.ReadSheet(lens_height_cm=typed):
                height_mm = cameras.lens_height_mm(typed)
                with session.arm.bench.sheet_laid():
                    image = await cameras.new_picture(session.table)
                draft.place_camera(await session.chores.do(mappings.mapping_from_sheet, image, floor_z_mm, height_mm))
            case requests.BeginClicks(lens_height_cm=typed):
                cameras.lens_height_mm(typed)  # refused before the clicks are made, and not after
                poses = places.to_click(draft.scene, draft.x_bias_mm)
                await self._go_to(poses[0])
                self.to_click = poses
            case requests.ClickTip(at=at, lens_height_cm=typed) if self.to_click:
                height_mm = cameras.lens_height_mm(typed)
                if len(self.to_click) > 1:
                    await self._go_to(self.to_click[1])
                self.to_click, self.clicks = self.to_click[1:], [*self.clicks, ((arm.x, arm.y, arm.z), at)]
                if not self.to_click:
                    image = await cameras.new_picture(session.table)
                    draft.place_camera(
                        await session.chores.do(mappings.mapping_from_clicks, self.clicks, image, floor_z_mm, height_mm)
                    )
            case requests.MeasureDelay():
                draft.place_camera(await cameras.with_measured_delay(session, draft.scene, arm))

    def _arm_at_rest(self) -> ArmState:
        arm = self._session.now.arm
        if arm is None or not arm.homed:
            raise InputError("The arm is not connected and homed. Go back to Arm.")
        if arm.moving or self._session.controller.supervisor.state is State.GUIDED:
            raise InputError("Wait until the arm has stopped, or press Pause.")
        return arm

    async def _go_to(self, pose: Pose) -> None:
        self.tell_the_gate()
        await self._session.ask(Order("guide", place=pose))
