"""The pages' server, on loopback only. It posts what they ask, and sends each the newest snapshot."""

import asyncio
import mimetypes
import secrets
import socket
import threading
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.websockets import WebSocket

from gazearm.errors import InputError
from gazearm.live.loop import Session
from gazearm.live.pictures import MAX_UPLOAD_BYTES
from gazearm.live.presence import Page
from gazearm.live.requests import ShowPicture
from gazearm.web.conversation import Conversation
from gazearm.web.guard import Guard

MAX_MESSAGE_BYTES = 65_536
_PAGES = Path(__file__).parent / "pages"
# Python asks Windows's registry, where some programs call these plain text. A browser would then refuse them.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class Server:
    """Its thread takes the emergency stop, so whatever is slow is done on a worker."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session = session
        self.progress: float | None = None
        """From 0 to 1 while the session is being compiled. The pages show it, and can ask for nothing but a stop."""
        for suffix, media_type in _MEDIA_TYPES.items():
            mimetypes.add_type(media_type, suffix)
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError as error:
            raise InputError(
                f"Cannot serve the pages on port {port}: it is in use or reserved. Leave --port out."
            ) from error
        self.host, self.port = self._socket.getsockname()
        self.token = secrets.token_urlsafe(18)
        routes = [
            Route("/", self._page),
            Route("/operator", self._page),
            Route("/picture", self._take_picture, methods=["POST"]),
            Route("/file/{path:path}", self._file),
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
        return f"http://{self.host}:{self.port}{path}?token={self.token}"

    def start(self) -> None:
        self._thread.start()

    def close(self) -> None:
        self._uvicorn.should_exit = True
        if self._thread.ident:
            self._thread.join(3)
        self._socket.close()

    # Starlette runs the two routes that are not coroutines on its workers.
    def _page(self, request: Request) -> Response:
        name = "operator" if request.url.path == "/operator" else "participant"
        html = (_PAGES / f"{name}.html").read_text(encoding="utf-8")
        return HTMLResponse(html.replace("STATIC/", f"/static/{self.token}/"))

    def _file(self, request: Request) -> Response:
        name, _, part = request.path_params["path"].partition("/")
        file = self._session.snapshot.files.get(name)
        content = file.make(part) if file else None
        return Response(content, media_type=file.media_type) if file and content else Response(status_code=404)

    async def _take_picture(self, request: Request) -> Response:
        upload = bytearray()
        async for chunk in request.stream():
            upload += chunk
            if len(upload) > MAX_UPLOAD_BYTES:  # enough to be refused for its size
                break
        answer = self._session.mailbox.post(ShowPicture(upload=bytes(upload)))
        refusal = await asyncio.shield(asyncio.wrap_future(answer))
        return PlainTextResponse(refusal, 400) if refusal else Response(status_code=204)

    async def _talk(self, websocket: WebSocket) -> None:
        await websocket.accept()
        page = Page("operator" if websocket.path_params["role"] == "operator" else "participant")
        await Conversation(self._session, websocket, page, lambda: self.progress).hold()
