"""`gazearm setup`: a guided page that ends in a saved scene, and then lets the operator try it with the pointer."""

from collections.abc import Mapping
from typing import Any

from gazearm import views
from gazearm.activities.setup import cameras, draft, requests
from gazearm.activities.setup.draft import TOP_VIEW_PX, Draft, Pose
from gazearm.control.actuate import fitted_to
from gazearm.control.messages import Event, Observation, Order
from gazearm.control.safety.states import State
from gazearm.control.scene import Scene, saved_scene_path, teaching
from gazearm.control.scene.geometry import Point
from gazearm.errors import InputError
from gazearm.hardware.arm import Arm, ArmState
from gazearm.hardware.table import mapping as mappings
from gazearm.hardware.table.markers import object_markers_pdf, sheet_pdf
from gazearm.live import pictures
from gazearm.live.activity import Activity, Banner, File
from gazearm.live.inputs.table import TableSource
from gazearm.live.loop import Session
from gazearm.live.requests import Request

STEPS = ("layout", "cameras", "stop", "arm", "heights", "table_camera", "table", "save", "done")
_LONGEST_DESCENT_MM = 5.0
_BUSY = {
    requests.FindCameras: "Looking for cameras. On Windows each can take 20 seconds.",
    requests.UseCameras: "Opening the table camera. On Windows this can take 20 seconds.",
    requests.FindArm: "Looking for the arm.",
    requests.ReadSheet: "Reading the sheet.",
    requests.MeasureDelay: "Measuring the delay. Keep clear: the arm makes a few short strokes.",
    requests.Save: "Saving, and starting the table camera.",
}
_PRINTS = {
    "sheet.pdf": File("application/pdf", lambda _: sheet_pdf()),
    "markers.pdf": File("application/pdf", lambda _: object_markers_pdf()),
}


class GuidedSetup(Activity):
    """Until the scene is saved, the arm moves only when the operator says, at the speed for no table camera."""

    script = "setup.js"
    requests = requests.ALL
    objects_may_change = False

    def __init__(self, session: Session, reopen: str = "") -> None:
        self._session = session
        self._draft = Draft()
        self._controlled: Scene | None = None  # what the controller was last given
        self._fitted_for: Arm | None = None
        self._step = STEPS[0]
        self._busy = self._name = ""
        self._previews: dict[str, bytes] | None = None  # until the cameras have been looked for
        self._stop_rehearsed = False
        self._to_click: list[Pose] = []  # the arm stands at the first
        self._clicks: list[tuple[Pose, Point]] = []

    def tick(self, now: Observation, events: list[Event]) -> None:
        self._tell_the_gate()  # Clear connects the arm too
        self._stop_rehearsed |= self._step == "stop" and any(order.kind == "emergency_stop" for order in now.orders)

    def why_not(self, request: Request) -> str | None:
        if self._step == "done" and isinstance(request, requests.ALL):
            return "The set-up is saved. Run 'gazearm setup' again to change it."
        return None

    def why_not_start(self) -> str | None:
        return None if self._step == "done" else "Finish the set-up first."

    def banner(self) -> Banner | None:
        return None if self._fitted_for else Banner("calm", "Setting up", "The arm is not connected yet.")

    async def carry_out(self, request: Request) -> None:
        self._busy = _BUSY.get(type(request), "")
        try:
            await self._carry_out(request)
        finally:
            self._busy = ""
            self._tell_the_gate()

    async def _carry_out(self, request: Request) -> None:
        session, draft = self._session, self._draft
        match request:
            case requests.Turn(to="next"):
                if missing := self._missing():
                    raise InputError(missing)
                self._step = STEPS[STEPS.index(self._step) + 1]
            case requests.Turn():
                self._step = STEPS[max(STEPS.index(self._step) - 1, 0)]
            case requests.ChooseLayout(seat=seat, tool=tool):
                draft.lay_out(seat, tool)
            case requests.FindCameras():
                await self._use_table_camera(None)
                self._previews = await session.chores.do(cameras.previews, session.arm.bench)
            case requests.UseCameras(gaze=gaze, table=table):
                await self._use_cameras(gaze, table)
            case requests.FindArm():
                await session.arm.reconnect(session.chores)
                session.order(Order("clear"))
            case requests.Nudge(up_mm=up_mm):
                arm = self._arm_at_rest()
                await self._go_to((*arm.queue_end[:2], arm.z + max(up_mm, -_LONGEST_DESCENT_MM)))
            case requests.Teach(level=level):
                arm = self._arm_at_rest()
                draft.teach(level, arm.z)
                # Up off the table or the object, so that it can be changed.
                await self._go_to((*arm.queue_end[:2], draft.taught.get("carry", arm.z + 60)))
            case requests.TurnAside():
                await self._go_to(draft.aside)
            case requests.ReadSheet(lens_height_mm=height_mm):
                await self._read_sheet(height_mm)
            case requests.BeginClicks():
                poses = draft.poses_to_click()
                await self._go_to(poses[0])
                self._to_click, self._clicks = poses, []
            case requests.ClickTip(at=at, lens_height_mm=height_mm):
                await self._tip_clicked(at, height_mm)
            case requests.MeasureDelay():
                draft.place_camera(await cameras.with_measured_delay(session, draft.scene, self._arm_at_rest()))
            case requests.Mark(kind=kind, at=at, radius_mm=radius_mm):
                image = session.table.image if kind == "object" else None
                draft.mark(kind, at, radius_mm, await session.chores.do(cameras.marker_centres, image))
            case requests.CloseZone():
                draft.close_zone()
            case requests.UndoZone():
                draft.undo_zone()
            case requests.Save(name=name, replace=replacing) if self._step == "save":
                await self._save(name.strip().lower(), replacing)
            case _:
                await super().carry_out(request)

    def _missing(self) -> str | None:
        """What must still be done in this step."""
        arm, draft, mapping = self._session.now.arm, self._draft, self._draft.scene.table_camera
        done, cure = {
            "cameras": (bool(draft.devices), "Choose the cameras first."),
            "stop": (self._stop_rehearsed, "Press Space once, to rehearse the emergency stop."),
            "arm": (bool(arm and arm.homed), "Find the arm and home it first."),
            "heights": (draft.scene.heights is not None, "Teach the table's height and an object's first."),
            "table_camera": (
                (mapping and mapping.delay_s is not None) or not draft.devices.get("table_camera"),
                "Measure the delay first." if mapping else "Read the sheet, or click the tip, first.",
            ),
            "table": (not draft.corners, "Finish or undo the zone that you are drawing."),
            "save": (False, "Give the set-up a name and save it."),
        }.get(self._step, (True, ""))
        return None if done else cure

    def _tell_the_gate(self, **changes: Any) -> None:
        """Hand the arm to a new controller, if it or the scene has changed."""
        session, draft = self._session, self._draft
        if (dobot := session.arm.dobot) and dobot is not self._fitted_for:
            self._fitted_for, fitted = dobot, fitted_to(dobot, session.controller.setup)
            changes |= {name: getattr(fitted, name) for name in ("x_bias_mm", "home_mm", "stopping_mm")}
            draft.fit(fitted.x_bias_mm, fitted.home)
        if changes or self._controlled is not draft.scene:
            self._controlled = draft.scene
            scene = draft.scene.model_copy(update={"heights": draft.scene.heights or teaching.UNTAUGHT})
            session.renew_controller(scene=scene, **changes)

    def _arm_at_rest(self) -> ArmState:
        arm = self._session.now.arm
        if arm is None or not arm.homed:
            raise InputError("The arm is not connected and homed. Go back to Arm.")
        if arm.moving or self._session.controller.supervisor.state is State.GUIDED:
            raise InputError("Wait until the arm has stopped, or press Pause.")
        return arm

    async def _go_to(self, pose: Pose) -> None:
        self._tell_the_gate()
        await self._session.ask(Order("guide", place=pose))

    async def _use_cameras(self, gaze: str, table: str | None) -> None:
        if gaze == f"webcam:{table}":
            raise InputError("One camera cannot watch both the face and the table. Choose another for one of them.")
        if table is not None and table not in (self._previews or {}):
            raise InputError("That camera was not found. Press Find cameras.")
        if not self._draft.devices or table != self._draft.devices["table_camera"]:
            await self._use_table_camera(table)
        self._draft.devices = {"gaze": gaze, "table_camera": table}

    async def _use_table_camera(self, choice: str | None) -> None:
        session = self._session
        self._draft.forget_cameras()
        await session.use_table(TableSource())
        if choice:
            await session.use_table(
                await session.chores.do(cameras.opened, session.arm.bench, choice, self._draft.x_bias_mm)
            )

    async def _read_sheet(self, lens_height_mm: float | None) -> None:
        session, floor_z_mm = self._session, self._draft.scene.levels.floor_z_mm
        with session.arm.bench.sheet_laid():
            image = await cameras.new_picture(session.table)
        self._draft.place_camera(
            await session.chores.do(mappings.mapping_from_sheet, image, floor_z_mm, lens_height_mm)
        )

    async def _tip_clicked(self, at: Point, lens_height_mm: float | None) -> None:
        if not self._to_click:
            return
        arm = self._arm_at_rest()
        if len(self._to_click) > 1:
            await self._go_to(self._to_click[1])
        self._to_click, self._clicks = self._to_click[1:], [*self._clicks, ((arm.x, arm.y, arm.z), at)]
        if self._to_click:
            return
        clicks, floor_z_mm = self._clicks, self._draft.scene.levels.floor_z_mm
        image, chores = await cameras.new_picture(self._session.table), self._session.chores
        self._draft.place_camera(
            await chores.do(mappings.mapping_from_clicks, clicks, image, floor_z_mm, lens_height_mm)
        )

    async def _save(self, name: str, replacing: bool) -> None:
        session = self._session
        scene = self._draft.finished(session.arm.bench.port)
        await session.chores.do(draft.save, scene, name, replacing)
        await session.chores.do(session.table.use, scene, self._draft.x_bias_mm)
        self._draft.scene, self._name, self._step = scene, name, "done"
        self._tell_the_gate(table_camera=session.table.guards)

    def files(self) -> Mapping[str, File]:
        image, mapping, previews = self._session.table.image, self._draft.scene.table_camera, self._previews or {}
        files = _PRINTS | {"preview": File("image/jpeg", previews.get)}
        if image is not None:
            files["camera"] = File("image/jpeg", lambda _: pictures.jpeg(image, 1280))
        if from_above := pictures.from_above(image, mapping, views.window(self._draft.view), TOP_VIEW_PX[0]):
            files["top"] = File("image/jpeg", lambda _: from_above())
        return files

    def panel(self) -> dict[str, Any]:
        draft, scene, clicked = self._draft, self._draft.scene, len(self._clicks)
        drawn = views.fixtures(scene) | {"objects": views.objects(scene, [(item.x, item.y) for item in scene.objects])}
        return {
            "step": self._step,
            "busy": self._busy,
            "missing": self._missing(),
            "seat": scene.seat,
            "tool": scene.tool,
            "cameras": None if self._previews is None else list(self._previews),
            "devices": draft.devices,
            "rehearsed": self._stop_rehearsed,
            "taught": draft.taught,
            "error_mm": scene.table_camera and scene.table_camera.error_mm,
            "delay_s": scene.table_camera and scene.table_camera.delay_s,
            "clicks": [clicked + 1, clicked + len(self._to_click)] if self._to_click else None,
            "top": {"view": views.window(draft.view), "table": drawn, "corners": draft.corners},
            "name": self._name,
            "path": self._name and str(saved_scene_path(self._name)),
        }
