"""A session's server. It posts what the pages ask, and sends each the newest snapshot."""

import asyncio

from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from gazearm.live.loop import Session
from gazearm.live.pictures import MAX_UPLOAD_BYTES
from gazearm.live.presence import Page
from gazearm.live.requests import ShowPicture
from gazearm.web.conversation import Conversation
from gazearm.web.loopback import LoopbackServer, upload_in


class Server(LoopbackServer):
    """Its thread takes the emergency stop. Starlette runs the routes that are not coroutines on its workers."""

    def __init__(self, session: Session, port: int = 0) -> None:
        self._session = session
        self.progress: float | None = None
        """From 0 to 1 while the session is being compiled. The pages show it, and can ask for nothing but a stop."""
        routes = [
            Route("/", lambda _: self.page("participant")),
            Route("/operator", lambda _: self.page("operator")),
            Route("/picture", self._take_picture, methods=["POST"]),
            Route("/file/{path:path}", self._file),
            WebSocketRoute("/socket/{role}", self._talk),
        ]
        super().__init__(routes, port)

    def _file(self, request: Request) -> Response:
        name, _, part = request.path_params["path"].partition("/")
        file = self._session.snapshot.files.get(name)
        content = file.make(part) if file else None
        return Response(content, media_type=file.media_type) if file and content else Response(status_code=404)

    async def _take_picture(self, request: Request) -> Response:
        answer = self._session.mailbox.post(ShowPicture(upload=await upload_in(request, MAX_UPLOAD_BYTES)))
        refusal = await asyncio.shield(asyncio.wrap_future(answer))
        return PlainTextResponse(refusal, 400) if refusal else Response(status_code=204)

    async def _talk(self, websocket: WebSocket) -> None:
        await websocket.accept()
        page = Page("operator" if websocket.path_params["role"] == "operator" else "participant")
        await Conversation(self._session, websocket, page, lambda: self.progress).hold()
