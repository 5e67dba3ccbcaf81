"""One page's socket: heartbeats and requests come up; snapshots, answers and pictures go down."""

import asyncio
import contextlib
import re
import time
from collections.abc import Callable
from typing import Any

from pydantic import BaseModel, ConfigDict, TypeAdapter, ValidationError
from starlette.websockets import WebSocket, WebSocketDisconnect

from gazearm.control.messages import TICK_S
from gazearm.live.loop import Session
from gazearm.live.mailbox import Answer
from gazearm.live.presence import Closed, Heard, Heartbeat, Opened, Page
from gazearm.live.requests import EmergencyStop
from gazearm.live.snapshot import as_json

_FRAMES_A_STATUS = 3
_FRAMES_A_PICTURE = 2
_FRAMES_A_STILL_PICTURE = 8  # once nothing that gazearm knows of has moved for a while
_FRAMES_TO_SETTLE = 30
_GAZE = re.compile(r'"gaze":\[[^]]*]')
_UNANSWERED_S = 0.5  # more frames would only queue up behind a page that has stopped drawing


class _Asked(BaseModel):
    model_config = ConfigDict(extra="forbid")

    action: str  # the name of a `Request`
    fields: dict[str, Any] = {}
    number: int = 0  # which its answer repeats


_FROM_PAGE: TypeAdapter[Heartbeat | _Asked] = TypeAdapter(Heartbeat | _Asked)


class Conversation:
    """A slow page just misses some snapshots."""

    def __init__(
        self, session: Session, websocket: WebSocket, page: Page, progress: Callable[[], float | None]
    ) -> None:
        self._progress = progress
        self._session, self._websocket, self._page = session, websocket, page
        self._heard: Heard | None = None
        self._shown, self._still_frames = "", 0
        self._unanswered: list[tuple[int, Answer]] = []

    async def hold(self) -> None:
        mailbox, websocket = self._session.mailbox, self._websocket
        mailbox.tell(Opened(self._page))
        sending = asyncio.create_task(self._keep_sending())
        try:
            while (message := await websocket.receive())["type"] == "websocket.receive":
                if not self._took(message.get("text") or ""):
                    await websocket.close(1008, "That is not a message that gazearm knows.")
                    break
        except Exception as error:
            self._session.fail(error)
        finally:
            mailbox.tell(Closed(self._page))
            sending.cancel()

    def _took(self, text: str) -> bool:
        session = self._session
        try:
            message = _FROM_PAGE.validate_json(text)
            if isinstance(message, Heartbeat):
                self._heard = Heard(self._page, message, time.perf_counter())
                session.mailbox.tell(self._heard)
                return True
            kind = next((kind for kind in session.snapshot.requests if kind.__name__ == message.action), None)
            if kind and kind is not EmergencyStop and self._progress() is not None:  # it would act much later
                self._unanswered.append((message.number, refused := Answer()))
                refused.set_result("gazearm is still getting ready.")
            elif kind:
                self._unanswered.append((message.number, session.mailbox.post(kind.model_validate(message.fields))))
            return kind is not None
        except ValidationError:
            return False

    async def _keep_sending(self) -> None:
        frame, websocket = 0, self._websocket
        try:
            with contextlib.suppress(WebSocketDisconnect):
                while True:
                    if (share := self._progress()) is not None:
                        await websocket.send_text(as_json({"preparing": share}))
                    elif frame == 0 or (self._heard and time.perf_counter() - self._heard.t < _UNANSWERED_S):
                        await self._send_frame(frame)
                        frame += 1
                    await asyncio.sleep(TICK_S)
        except Exception as error:
            if websocket.client_state.name == websocket.application_state.name == "CONNECTED":
                self._session.fail(error)

    async def _send_frame(self, frame: int) -> None:
        answered = [each for each in self._unanswered if each[1].done()]  # first, so that the snapshot shows them
        self._unanswered = [each for each in self._unanswered if each not in answered]
        snapshot, page = self._session.snapshot, self._page
        shows_console = page.role == "operator" or bool(self._heard and self._heard.beat.overlay)
        parts = {
            "screen": snapshot.screen_json,
            "status": snapshot.status_json if answered or (shows_console and frame % _FRAMES_A_STATUS == 0) else "null",
            "answers": as_json([(number, answer.result()) for number, answer in answered]),
            "replaced": as_json(page in snapshot.replaced_pages),
        }
        await self._websocket.send_text("{" + ",".join(f'"{name}":{part}' for name, part in parts.items()) + "}")
        shown = _GAZE.sub("", snapshot.screen_json)
        is_still = shown == self._shown and not (shows_console and snapshot.aims_camera)
        self._shown, self._still_frames = shown, self._still_frames + 1 if is_still else 0
        every = _FRAMES_A_STILL_PICTURE if self._still_frames > _FRAMES_TO_SETTLE else _FRAMES_A_PICTURE
        if frame % every == 0 and snapshot.table_jpeg:
            await self._websocket.send_bytes(b"T" + await asyncio.to_thread(snapshot.table_jpeg))
        if frame % _FRAMES_A_STATUS == 1 and shows_console and snapshot.face_jpeg:
            await self._websocket.send_bytes(b"F" + await asyncio.to_thread(snapshot.face_jpeg))
