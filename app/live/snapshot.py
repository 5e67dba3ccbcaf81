"""The one way out of the loop: all that the pages show, frozen after each tick."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import pydantic_core

from gazearm import views
from gazearm.control.messages import Observation
from gazearm.control.modes.table import offered
from gazearm.control.safety.reasons import Reason, ViewProblem
from gazearm.control.safety.states import State
from gazearm.live import console, pictures
from gazearm.live.activity import Banner, File
from gazearm.live.applicable import settings_that_apply
from gazearm.live.presence import Page
from gazearm.live.requests import IN_EVERY_SESSION, Request

if TYPE_CHECKING:
    from gazearm.live.loop import Session

_BANNERS = {
    State.STOPPED: Banner("calm", "Stopped"),
    State.RUNNING: Banner("go", "Running"),
    State.GUIDED: Banner("wait", "Moving into position"),
    State.HOMING: Banner("wait", "Homing"),
    State.LATCHED: Banner("alarm", "Stopped until cleared"),
}
_INVITE_START = (Reason.READY, Reason.CLEARED, Reason.HOMED, Reason.IN_POSITION, Reason.CONTROLS_CHANGED, Reason.PAUSED)
_HELD_BY_THE_TABLE = (*ViewProblem, Reason.NO_PICTURES, Reason.HAND_NOWHERE, Reason.HAND_NEAR, Reason.HAND_IN_THE_WAY)
_LEARNING_SIDES = "Still learning left from right. Draw their attention to the picture that wobbles, on each side."


@dataclass(frozen=True)
class Snapshot:
    """Any thread may read it. Pictures are left for the reader to encode, because that is slow."""

    now: Observation
    screen_json: str  # what the participant sees
    status_json: str  # what the console adds
    replaced_pages: tuple[Page, ...]  # participant's pages that a newer one has taken over from
    has_pages: bool
    aims_camera: bool
    requests: tuple[type[Request], ...]
    files: Mapping[str, File]
    table_jpeg: Callable[[], bytes] | None
    face_jpeg: Callable[[], bytes] | None

    @property
    def screen(self) -> Any:
        return json.loads(self.screen_json)

    @property
    def status(self) -> Any:
        return json.loads(self.status_json)


def take_snapshot(session: "Session") -> Snapshot:
    screen, picture = _screen(session), session.seat.picture
    own_picture = {"picture": File("image/png", lambda _: picture)} if picture else {}
    return Snapshot(
        now=session.now,
        screen_json=as_json(screen),
        status_json=as_json(_status(session)),
        replaced_pages=session.presence.replaced,
        has_pages=session.presence.any_open,
        aims_camera=session.activity.aims_camera,
        requests=IN_EVERY_SESSION + session.activity.requests,
        files={**session.activity.files(), **own_picture},
        table_jpeg=pictures.from_above(session.table.image, session.controller.scene.table_camera, screen["view"]),
        face_jpeg=pictures.preview(session.calibrator.face_image),
    )


def as_json(content: object) -> str:
    return pydantic_core.to_json(content, inf_nan_mode="null").decode()


def _screen(session: "Session") -> dict[str, Any]:
    shown = views.screen(session.controller, session.now)
    can_move = shown["state"] not in (State.STOPPED, State.LATCHED)
    return shown | {
        "banner": session.activity.banner() or _banner(session, shown),
        "can_move": can_move,
        "space_always_stops": can_move and session.arm.is_real,
        "blank": session.blank,
        "sound": session.sound,
        "quiet": session.blank or not session.seat.settings.sound,
        "calibration": session.calibrating.shown(),
        "calibration_refused": session.calibrating.refused,
        "lure": session.calibrator.lure,
        "picture": session.seat.picture_number,
        **session.seat.settings.model_dump(include={"look", "area", "gaze_cursor"}),
        "animates": bool(shown["pictures"] or shown["under_way"] or session.seat.settings.gaze_cursor),
        "overlay": session.activity.overlay(),
    }


def _banner(session: "Session", shown: dict[str, Any]) -> Banner:
    state, reason = shown["state"], shown["reason"]
    if state is State.STOPPED and (refusal := console.why_not_start(session)):
        return replace(_BANNERS[state], text=refusal if reason in _INVITE_START else f"{reason} {refusal}")
    if state is State.RUNNING:
        if not shown["has_control"] or shown["cue"] or reason in _HELD_BY_THE_TABLE:
            return Banner("wait", "Waiting", reason)
        if session.calibrator.learning_sides:
            return Banner("wait", "Waiting", _LEARNING_SIDES)
        if reason == Reason.NO_GAZE and not session.calibrator.follows_a_face:
            reason = f"No gaze. {session.gaze.status}"
    return replace(_BANNERS[state], text=reason or "The arm is moving.")


def _status(session: "Session") -> dict[str, Any]:
    seat, arm = session.seat, session.now.arm
    notices = session.notice, session.logbook.trouble, *seat.warnings
    return {
        "notice": " ".join(dict.fromkeys(filter(None, notices))),
        "settings": seat.settings.model_dump(),
        "applies": settings_that_apply(session.controller.layout, seat.settings, session.calibrator.follows_a_face),
        "controls": offered(seat.settings.mode),
        "profile": seat.name or "",
        "recording": session.logbook.is_recording,
        "home": session.home_address,
        "arm": {
            "name": session.arm.name,
            "position": arm and f"x {arm.x:z.0f}, y {arm.y:z.0f}, z {arm.z:z.0f} mm",
            "homed": bool(arm and arm.homed),
            "holding": bool(arm and arm.holding),
            "top_speed": views.top_speed_mm_s(session.controller),
        },
        "gaze": {"status": session.gaze.status, **session.calibrator.shown(), **session.calibrating.result()},
        "table": {"status": session.table.status, "camera": session.table.image is not None},
        "objects_may_change": session.activity.objects_may_change,
        "rate": round(session.rate_hz),
        "script": session.activity.script,
        "aims_camera": session.activity.aims_camera,
        "panel": session.activity.panel(),
    }
