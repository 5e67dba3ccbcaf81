"""The pages' server, on loopback only. Each page is sent the newest state; a slow one just misses some."""

import asyncio
import contextlib
import functools
import secrets
import socket
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pydantic_core
import uvicorn
from pydantic import TypeAdapter, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket, WebSocketDisconnect

from gazearm.control.messages import TICK_S
from gazearm.errors import InputError
from gazearm.web import pictures
from gazearm.web.console import Action, Console
from gazearm.web.guard import Guard
from gazearm.web.presence import Heartbeat, Page

MAX_MESSAGE_BYTES = 65_536
_PAGES = Path(__file__).parent / "pages"
_FROM_PAGE: TypeAdapter[Heartbeat | Action] = TypeAdapter(Heartbeat | Action)
_FRAMES_A_STATUS = 3
_FRAMES_A_PICTURE = 2
_TABLE_WIDTH_PX = 800
_UNANSWERED_FRAMES = 15  # more would only queue up behind a page that has stopped drawing


class Server:
    def __init__(self, console: Console, port: int = 0) -> None:
        self._console = console
        self._session = console.session
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(
                f"Cannot serve the pages on port {port}: it is in use or reserved. Leave --port out."
            ) from error
        self.port: int = self._socket.getsockname()[1]
        self.token = secrets.token_urlsafe(18)
        self._actions = ThreadPoolExecutor(1, "actions")
        routes = [
            Route("/", self._page),
            Route("/operator", self._page),
            Route("/picture", self._picture, methods=["GET", "POST"]),
            Route("/activity/{name}", self._download),
            WebSocketRoute("/socket/{role}", self._talk),
            Mount(f"/static/{self.token}", StaticFiles(directory=_PAGES, follow_symlink=True)),
        ]
        config = uvicorn.Config(
            Guard(Starlette(routes=routes), self.port, self.token),
            log_level="error",
            lifespan="off",
            ws="websockets-sansio",
            ws_max_size=MAX_MESSAGE_BYTES,
            ws_per_message_deflate=False,
            timeout_graceful_shutdown=1,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([self._socket],), name="pages", daemon=True)

    def address(self, path: str = "/") -> str:
        return f"http://127.0.0.1:{self.port}{path}?token={self.token}"

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._uvicorn.should_exit = True
        if self._thread.ident:
            self._thread.join(3)
        self._actions.shutdown(cancel_futures=True)
        self._socket.close()

    def _page(self, request: Request) -> Response:
        name = "operator" if request.url.path == "/operator" else "participant"
        html = (_PAGES / f"{name}.html").read_text(encoding="utf-8")
        return HTMLResponse(html.replace("STATIC/", f"/static/{self.token}/"))

    def _download(self, request: Request) -> Response:
        found = self._session.activity.download(request.path_params["name"])
        return Response(found[0], media_type=found[1]) if found else Response(status_code=404)

    async def _picture(self, request: Request) -> Response:
        console = self._console
        if request.method == "GET":
            return Response(console.picture, media_type="image/png") if console.picture else Response(status_code=404)
        try:
            if int(request.headers.get("content-length", 1 << 40)) > pictures.MAX_UPLOAD_BYTES:
                raise InputError("That picture is larger than the limit of 20 MB. Choose a smaller one.")
            console.picture = await asyncio.to_thread(pictures.own_picture, await request.body())
        except InputError as error:
            console.participant.notice = str(error)
            return PlainTextResponse(str(error), 400)
        console.picture_count += 1
        return Response(status_code=204)

    async def _talk(self, websocket: WebSocket) -> None:
        await websocket.accept()
        page = self._session.presence.join("operator" if websocket.path_params["role"] == "operator" else "participant")
        sending = asyncio.create_task(self._keep_sending(websocket, page))
        try:
            while (message := await websocket.receive())["type"] == "websocket.receive":
                await self._take(_FROM_PAGE.validate_json(message.get("text") or ""), page)
        except ValidationError:
            await websocket.close(1008, "That is not a message that gazearm knows.")
        except Exception as error:
            self._session.fail(error)
        finally:
            self._session.presence.leave(page)
            sending.cancel()

    async def _take(self, message: Heartbeat | Action, page: Page) -> None:
        session, t = self._session, time.perf_counter()
        if isinstance(message, Heartbeat):
            session.presence.beat(page, message, t)
            if page is session.presence.participant:
                self._console.participant.resized((message.width, message.height))
                session.gaze.point(t, message.pointer if message.visible else None)
        elif not self._console.act_at_once(message.action):
            self._actions.submit(session.asked_now(functools.partial(self._act, message)))

    def _act(self, message: Action) -> None:
        try:
            self._console.act(message.action, message.value)
        except Exception as error:
            self._session.fail(error)

    async def _keep_sending(self, websocket: WebSocket, page: Page) -> None:
        frame = 0
        try:
            with contextlib.suppress(WebSocketDisconnect):
                while True:
                    if frame == 0 or time.perf_counter() - page.beat_t < _UNANSWERED_FRAMES * TICK_S:
                        await self._send_frame(websocket, page, frame)
                        frame += 1
                    await asyncio.sleep(TICK_S)
        except Exception as error:
            if websocket.client_state.name == websocket.application_state.name == "CONNECTED":
                self._session.fail(error)

    async def _send_frame(self, websocket: WebSocket, page: Page, frame: int) -> None:
        console, session = self._console, self._session
        replaced = page.role == "participant" and page is not session.presence.participant
        message = {"screen": console.screen(), "replaced": replaced}
        if page.shows_console and frame % _FRAMES_A_STATUS == 0:
            message["status"] = console.status()
        await websocket.send_text(pydantic_core.to_json(message, inf_nan_mode="null").decode())
        table_due = frame % _FRAMES_A_PICTURE == 0 and session.table.image is not None
        if table_due and (picture := await asyncio.to_thread(self._table_picture)):
            await websocket.send_bytes(b"T" + picture)
        if frame % _FRAMES_A_STATUS == 1 and page.shows_console and (preview := session.gaze.preview):
            await websocket.send_bytes(b"F" + await asyncio.to_thread(pictures.jpeg, preview.image, 360))

    def _table_picture(self) -> bytes | None:
        view = self._session.view["view"]
        height_px = round(_TABLE_WIDTH_PX * view["half"][1] / view["half"][0] / view["aspect"])
        image = self._session.table.picture(view["corners"], (_TABLE_WIDTH_PX, height_px))
        return None if image is None else pictures.jpeg(image, _TABLE_WIDTH_PX)
