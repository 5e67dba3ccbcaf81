"""Only our own pages, on this machine, with this run's token, may reach the server."""

import secrets

from starlette.requests import HTTPConnection
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send
from starlette.websockets import WebSocketClose

_HEADERS = [
    (
        b"content-security-policy",
        b"default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'",
    ),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"referrer-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
    (b"x-content-type-options", b"nosniff"),
]


class Guard:
    """The token is in the query, or for scripts and styles, which import one another, in the path."""

    def __init__(self, app: ASGIApp, port: int, token: str) -> None:
        self._app = app
        self._hosts = {f"127.0.0.1:{port}", f"localhost:{port}"}
        self._token = token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                own = dict(message["headers"])
                message["headers"] = [*message["headers"], *(each for each in _HEADERS if each[0] not in own)]
            await send(message)

        if self._allows(HTTPConnection(scope)):
            await self._app(scope, receive, send_with_headers)
        elif scope["type"] == "websocket":
            await WebSocketClose(code=1008)(scope, receive, send)
        else:
            refusal = PlainTextResponse("Refused. Open the address that gazearm printed when it started.", 403)
            await refusal(scope, receive, send_with_headers)

    def _allows(self, connection: HTTPConnection) -> bool:
        host, path = connection.headers.get("host"), connection.scope["path"]
        token = path.split("/")[2] if path.startswith("/static/") else connection.query_params.get("token", "")
        same_origin = connection.headers.get("origin", f"http://{host}") == f"http://{host}"
        return host in self._hosts and same_origin and secrets.compare_digest(token.encode(), self._token)
