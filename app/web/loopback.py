"""Serving pages to this machine alone, from a thread of their own."""

import mimetypes
import os
import secrets
import socket
import sys
import threading
import webbrowser
from collections.abc import Sequence
from pathlib import Path

import uvicorn
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles

from gazearm.errors import InputError
from gazearm.web.guard import Guard

MAX_MESSAGE_BYTES = 65_536
PAGES = Path(__file__).parent / "pages"
# Python asks Windows's registry, where some programs call these plain text. A browser would then refuse them.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}


class LoopbackServer:
    def __init__(self, routes: Sequence[BaseRoute], port: int) -> None:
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
        static = Mount(f"/static/{self.token}", StaticFiles(directory=PAGES, follow_symlink=True))
        config = uvicorn.Config(
            Guard(Starlette(routes=[*routes, static]), self.port, self.token),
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

    def page(self, name: str) -> HTMLResponse:
        html = (PAGES / f"{name}.html").read_text(encoding="utf-8")
        return HTMLResponse(html.replace("STATIC/", f"/static/{self.token}/"))


async def upload_in(request: Request, most_bytes: int) -> bytes:
    """Of one that is too large, just enough to be refused for its size."""
    upload = bytearray()
    async for chunk in request.stream():
        upload += chunk
        if len(upload) > most_bytes:
            break
    return bytes(upload)


def open_in_browser(address: str) -> bool:
    has_display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    return bool(has_display) and webbrowser.open(address)
