"""`gazearm setup`: a guided page that ends in a saved scene, and then lets the operator try it with the pointer."""

from collections.abc import Mapping
from concurrent.futures import Future
from copy import copy
from typing import Any

from gazearm import views
from gazearm.activities.setup import cameras, panel, places, requests, steps, storing
from gazearm.activities.setup.draft import TOP_VIEW_PX, Draft
from gazearm.activities.setup.equipment import Equipment
from gazearm.activities.setup.steps import TRAIL, Step
from gazearm.control.messages import Event, Observation, Order
from gazearm.control.scene import saved_scene_path
from gazearm.errors import GazearmError, InputError
from gazearm.hardware.table.markers import object_markers_pdf, sheet_pdf
from gazearm.live import pictures
from gazearm.live.activity import Activity, Banner, File
from gazearm.live.chores import finished
from gazearm.live.loop import Session
from gazearm.live.requests import Clear, Home, Request

_OPENING = "Opening the table camera. On Windows this can take 20 seconds."
_BUSY = {
    requests.FindCameras: "Looking for cameras. On Windows each can take 20 seconds.",
    requests.UseCameras: _OPENING,
    requests.FindArm: "Looking for the arm.",
    requests.ReadSheet: "Reading the sheet.",
    requests.MeasureDelay: "Measuring the delay. Keep clear: the arm makes a few short strokes.",
    requests.Save: "Saving.",
}
_PRINTS = {
    "sheet.pdf": File("application/pdf", lambda _: sheet_pdf()),
    "markers.pdf": File("application/pdf", lambda _: object_markers_pdf()),
}


class GuidedSetup(Activity):
    """Until the scene is saved, the arm moves only when the operator says, at the speed for no table camera."""

    script = "setup.js"
    requests = requests.ALL
    aims_camera = True
    objects_may_change = False

    def __init__(self, session: Session, reopen: str = "") -> None:
        self._session, self._port = session, session.arm.bench.port
        self._equipment = Equipment(session, storing.opened(reopen, self._port))
        self._offer = storing.unfinished(self._draft, self._port)
        self._step = Step.OFFER if self._offer else Step.LAYOUT
        self._busy = self._taken = ""
        self._stop_rehearsed = False
        self._untouched = copy(self._draft)
        self._keeping: Future[None] | None = None  # the last write of the work in progress
        self._describe()

    @property
    def _draft(self) -> Draft:
        return self._equipment.draft

    @property
    def _may_be_tried(self) -> bool:
        """Whether the arm and the table camera that the scene names are in use."""
        lacks_camera = self._draft.scene.devices.table_camera and not self._session.table.guards
        return self._equipment.fitted_for is not None and not lacks_camera

    def tick(self, now: Observation, events: list[Event]) -> None:
        self._stop_rehearsed |= self._step is Step.STOP and any(order.kind == "emergency_stop" for order in now.orders)
        self._equipment.tell_the_gate()  # Clear connects the arm too
        self._equipment.give_up_if_stuck(now)
        if (self._draft, self._step) != self._described:
            self._describe()
            if self._step in TRAIL and (self._keeping or self._draft != self._untouched):
                disk = self._session.chores.disk
                self._keeping = disk.submit(storing.keep, copy(self._draft), self._step, self._port)

    def why_not(self, request: Request) -> str | None:
        if self._step is Step.DONE:
            is_over = isinstance(request, requests.ALL) or (isinstance(request, Clear) and not self._may_be_tried)
            return "The set-up is saved. Reopen it to change it, or start a session to use it." if is_over else None
        if self._step is Step.OFFER and isinstance(request, (Clear, Home, *requests.CHANGING)):
            return "Carry on with the unfinished set-up, or discard it, first."
        if isinstance(request, (Home, *requests.MEASURING)) and not self._stop_rehearsed:
            return "Before the arm moves, go to Stopping and rehearse the emergency stop."
        return None

    def why_not_start(self) -> str | None:
        if self._step is not Step.DONE:
            return "Finish the set-up first."
        return None if self._may_be_tried else "Start a session to use this set-up."

    def banner(self) -> Banner | None:
        if self._equipment.fitted_for:
            return None
        return Banner("calm", "Saved" if self._step is Step.DONE else "Setting up", "The arm is not connected.")

    async def carry_out(self, request: Request) -> None:
        self._busy, self._taken = _BUSY.get(type(request), ""), ""
        try:
            await self._carry_out(request)
        finally:
            self._busy = ""
            self._equipment.tell_the_gate()

    async def _carry_out(self, request: Request) -> None:
        session, equipment, draft = self._session, self._equipment, self._draft
        match request:
            case requests.Resume() if self._offer:
                equipment.draft, left_at, self._offer = self._offer.draft, self._offer.step, None
                furthest = steps.furthest(self._to_do(self._draft.to_do()))
                await self._turn(furthest if left_at not in TRAIL or steps.is_past(left_at, furthest) else left_at)
            case requests.Discard() if self._offer:
                await finished(session.chores.disk.submit(storing.discard, self._offer.draft, self._port))
                self._offer, self._step = None, Step.LAYOUT
            case requests.Postpone() if self._offer and self._offer.draft.source != draft.source:
                self._offer, self._step = None, Step.LAYOUT
            case requests.Turn(to=step) if step in TRAIL:
                to_do = self._to_do(draft.to_do())
                if steps.is_past(step, self._step) and steps.is_past(step, furthest := steps.furthest(to_do)):
                    raise InputError(to_do[furthest])
                await self._turn(step)
            case requests.ChooseLayout(seat=seat, tool=tool):
                draft.lay_out(seat, tool)
            case requests.FindCameras():
                await equipment.find_cameras()
            case requests.UseCameras(gaze=gaze, table=table):
                await equipment.use_cameras(gaze, table)
            case requests.FindArm():
                await session.arm.reconnect(session.chores)
                session.order(Order("clear"))
            case requests.ForgetHeights():
                draft.forget_heights()
            case _ if isinstance(request, requests.MEASURING):
                await equipment.measure(request)
            case requests.Mark(kind=kind, at=at, radius_mm=radius_mm):
                image = session.table.image if kind == "object" else None
                draft.mark(kind, at, radius_mm, await session.chores.do(cameras.marker_centres, image))
            case requests.Remove(kind=kind, index=index):
                draft.remove(kind, index)
            case requests.CloseZone():
                draft.close_zone()
            case requests.UndoZone():
                draft.corners = ()
            case requests.Save(name=name, if_taken=if_taken) if self._step is Step.SAVE:
                await self._save(name.strip().lower(), if_taken)
            case _:
                await super().carry_out(request)

    def _describe(self) -> None:
        """Work out, once for each change, what is too slow for every tick."""
        self._described = copy(self._draft), self._step
        self._drafts_to_do, self._drafts_panel = self._draft.to_do(), panel.described(self._draft)

    def _to_do(self, of_draft: dict[Step, str]) -> dict[Step, str]:
        """The arm is asked for only while it has something to measure."""
        to_do, arm = dict(of_draft), self._session.now.arm
        if Step.HEIGHTS in to_do or Step.TABLE_CAMERA in to_do:
            if not self._stop_rehearsed:
                to_do[Step.STOP] = "Press Space once, at Stopping, to rehearse the emergency stop."
            if not (arm and arm.homed):
                to_do[Step.ARM] = "Find the arm and home it first."
        return to_do

    async def _turn(self, step: Step) -> None:
        self._step = step
        self._equipment.forget_clicks()
        if step in (Step.TABLE_CAMERA, Step.TABLE):
            self._busy = _OPENING
            try:
                await self._equipment.open_table_camera(self._draft.scene.devices.table_camera)
            except GazearmError as error:  # the table can be changed without its picture
                self._session.tell(str(error))

    async def _save(self, name: str, if_taken: str) -> None:
        session = self._session
        try:
            draft = await session.chores.do(storing.ready_to_save, copy(self._draft), name, if_taken)
        except storing.NameTaken as error:
            self._taken = error.name
            raise
        self._equipment.draft = draft
        if to_do := draft.to_do():
            raise InputError(to_do[steps.furthest(to_do)])
        # No tick may keep the work again between its being saved and the last step.
        self._describe()
        await finished(session.chores.disk.submit(storing.save, copy(draft), name, self._port))
        draft.name, self._step = name, Step.DONE
        if self._may_be_tried:
            self._equipment.tell_the_gate(table_camera=session.table.guards)  # shut until the camera gives a view
            await session.chores.do(session.table.use, draft.scene, draft.x_bias_mm)

    def files(self) -> Mapping[str, File]:
        image, mapping = self._session.table.image, self._draft.scene.table_camera
        files = _PRINTS | {"preview": File("image/jpeg", (self._equipment.previews or {}).get)}
        if image is not None:
            files["camera"] = File("image/jpeg", lambda _: pictures.jpeg(image, 1280))
        if from_above := pictures.from_above(image, mapping, views.window(self._draft.view), TOP_VIEW_PX[0]):
            files["top"] = File("image/jpeg", lambda _: from_above())
        return files

    def panel(self) -> dict[str, Any]:
        equipment, arm, clicked = self._equipment, self._session.now.arm, len(self._equipment.clicks)
        failure = self._keeping.exception() if self._keeping and self._keeping.done() else None
        return self._drafts_panel | {
            "step": self._step,
            "offer": self._offer and panel.offered(self._offer),
            "busy": self._busy,
            "to_do": self._to_do(self._drafts_to_do),
            "not_kept": failure and f"This work would not survive a crash. {failure}",
            "cameras": None if equipment.previews is None else list(equipment.previews),
            "rehearsed": self._stop_rehearsed,
            "must_move_clear": bool(arm and arm.homed and not places.may_descend(self._draft.scene, arm.x, arm.y)),
            "clicks": [clicked + 1, clicked + len(equipment.to_click)] if equipment.to_click else None,
            "clicked": [at for _, at in equipment.clicks],
            "taken": self._taken,
            "may_be_tried": self._may_be_tried,
            "path": str(saved_scene_path(self._draft.name)) if self._step is Step.DONE else "",
        }
