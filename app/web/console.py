"""The operator's actions, and the status that their console shows."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from gazearm.control.interaction.layout import CENTRE
from gazearm.control.messages import Order
from gazearm.control.safety.supervisor import PRESS_START
from gazearm.control.scene.editing import with_object_toggled
from gazearm.errors import GazearmError, InputError
from gazearm.files import validated
from gazearm.web.calibrator import Pacing, Purpose
from gazearm.web.gaze_sources import CameraGaze
from gazearm.web.participant import Participant
from gazearm.web.session import Session


class Action(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    action: str = Field(max_length=40)
    value: JsonValue = None


class _CalibrationRequest(BaseModel):
    purpose: Purpose = "calibrate"
    points: Literal[9, 5, 3] = 9
    paced: Pacing = "auto"


class Console:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.participant = Participant(session)
        self.blank = False
        self.picture: bytes | None = None  # the child's own, as a PNG; never written to disk
        self.picture_count = 0

    def act_at_once(self, name: str) -> bool:
        """What must never wait behind a slow action. False if `name` is not one of those."""
        if name in ("stop", "blank"):
            self.session.stop("emergency_stop")
            self.blank |= name == "blank"
        elif name == "pause":
            self.session.stop("pause")
        elif name == "switch":
            self.session.order(Order("switch"))
        else:
            return False
        return True

    def act(self, name: str, value: JsonValue) -> None:
        self.participant.notice = ""
        try:
            self._act(name, value)
        except GazearmError as error:
            self.participant.notice = str(error)

    def _act(self, name: str, value: JsonValue) -> None:
        session, gaze = self.session, self.session.gaze
        match name, value:
            case "start", _:
                if refusal := self._why_not_start():
                    raise InputError(refusal)
                session.order(Order("start"))
            case "clear", _:
                if session.arm.dobot is None:
                    session.arm.connect()
                self.blank &= session.overruled
                session.order(Order("clear"))
            case "home", "everyone is clear":
                session.order(Order("pause"))
                session.order(Order("home"))
            case "retry_pick", _:
                session.order(Order("retry_pick"))
            case "let_go", _:
                session.order(Order("release"))
            case "settings", dict():
                self.participant.change(value)
            case "profile", str():
                session.order(Order("pause"))
                self.participant.seat(value.strip() or None)
            case "calibrate", dict() | None:
                request = validated(_CalibrationRequest, value or {}, "Calibration")
                points = session.controller.layout.calibration_points(request.points)
                session.order(Order("pause", "Paused for calibration. Press Start when it is done."))
                gaze.calibrate(
                    request.purpose,
                    [CENTRE] if request.purpose == "recentre" else points,
                    request.paced,
                    self.participant.settings.eye,
                )
            case "advance", _:
                gaze.advance()
            case "redo", int():
                session.order(Order("pause"))
                gaze.redo(value)
            case "cancel_calibration", _:
                gaze.cancel_calibration()
            case "mark_object", [int() | float() as u, int() | float() as v]:
                self._mark_object(u, v)
            case "relearn", _:
                session.table.relearn()
            case _:
                session.activity.act(name, value)

    def _mark_object(self, u: float, v: float) -> None:
        session = self.session
        setup = session.controller.setup
        if (
            not session.activity.objects_may_change
            or session.controller.supervisor.state == "running"
            or setup.held is not None
        ):
            raise InputError("Objects can be marked only outside a study, while the arm is paused and holds nothing.")
        scene = with_object_toggled(setup.scene, session.controller.layout.overview.to_table(u, v))
        if session.arm.firmware:
            session.arm.firmware.place_objects((item.x, item.y) for item in scene.objects)
        session.table.use(scene)
        session.order(Order("configure", scene=scene))

    def _why_not_start(self) -> str | None:
        gaze = self.session.gaze
        if gaze.steps:
            return "Finish or cancel the calibration first."
        if not gaze.ready and not (isinstance(gaze, CameraGaze) and gaze.gathering):
            return "Calibrate first, or choose Play, which needs no calibration."
        return self.session.activity.why_not_start()

    def screen(self) -> dict[str, Any]:
        """The participant's screen, with what the loop does not know of."""
        session = self.session
        gaze, steps = session.gaze, session.gaze.steps
        gathering = gaze.gathering if isinstance(gaze, CameraGaze) else None
        calibration = steps and {
            "target": steps.target,
            "progress": steps.progress,
            "waiting": steps.waiting_for_face,
            "step": [min(steps.index + 1, len(steps.points)), len(steps.points)],
        }
        return session.view | {
            "reason": session.view["reason"].replace(PRESS_START, self._why_not_start() or PRESS_START),
            "blank": self.blank,
            "quiet": self.blank or not self.participant.settings.sound,
            "calibration": calibration,
            "lure": gathering and gathering.lure,
            "picture": self.picture_count,
            "overlay": session.activity.overlay(),
        }

    def status(self) -> dict[str, Any]:
        session, participant = self.session, self.participant
        arm = session.last.arm if session.last else None
        result, preview = participant.result, session.gaze.preview
        validation = result.validation if result else None
        return {
            "notice": " ".join([participant.notice, *participant.warnings]).strip(),
            "settings": participant.settings.model_dump(),
            "profile": participant.profile.name if participant.profile else "",
            "arm": {
                "name": session.arm.name,
                "position": arm and f"x {arm.x:z.0f}, y {arm.y:z.0f}, z {arm.z:z.0f} mm",
                "homed": bool(arm and arm.homed),
                "holding": bool(arm and arm.holding),
                "moving": bool(arm and arm.moving),
                "top_speed": session.controller.gate.top_speed_mm_s,
            },
            "gaze": {
                "status": session.gaze.status,
                "camera": isinstance(session.gaze, CameraGaze),
                "box": preview and preview.tracked.face_box,
                "eyes": preview.tracked.eye_points if preview else (),
                "summary": result.summary if result else "",
                "regions": [{"at": region.target, "error": region.error} for region in validation.regions]
                if validation
                else [],
                "worst": validation and validation.worst,
            },
            "table": {"status": session.table.status, "camera": session.table.image is not None},
            "rate": round(session.rate_hz),
            "script": session.activity.script,
            "panel": session.activity.panel(),
        }
