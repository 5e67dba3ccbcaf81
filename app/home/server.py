"""The home page's server."""

import time
from collections.abc import Awaitable, Callable
from urllib.parse import quote

import pydantic_core
from pydantic import ValidationError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from gazearm.errors import GazearmError, InputError
from gazearm.files import MAX_TEXT_BYTES
from gazearm.home.host import Host
from gazearm.home.jobs import Answer, Jobs
from gazearm.home.listing import listing
from gazearm.home.requests import FROM_PAGE
from gazearm.web.loopback import MAX_MESSAGE_BYTES, LoopbackServer, upload_in

_MAX_ARCHIVE_BYTES = 2_000_000_000
_NO_SCRIPTS = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'none'; base-uri 'none'"


class HomeServer(LoopbackServer):
    def __init__(self, host: Host, jobs: Jobs, port: int) -> None:
        self._host, self._jobs = host, jobs
        self.heard_t: float | None = None  # when a page last asked how things are
        routes = [
            Route("/", lambda _: self.page("home")),
            Route("/state", self._state),
            Route("/person/{what}", self._about_person),
            Route("/ask", _posted(self._ask, MAX_MESSAGE_BYTES), methods=["POST"]),
            Route("/import", _posted(self._import, _MAX_ARCHIVE_BYTES), methods=["POST"]),
            Route("/protocol", _posted(self._protocol, MAX_TEXT_BYTES), methods=["POST"]),
        ]
        super().__init__(routes, port)

    def _state(self, _: Request) -> Response:
        host, opened = self._host, self._host.open
        session = opened and {
            "title": opened.title,
            "address": opened.server.address("/operator"),
            "person": opened.session.snapshot.status["profile"],
            "can_move": opened.session.snapshot.screen["can_move"],
        }
        state = listing() | {"doing": host.doing, "trouble": host.trouble, "findings": host.findings, "open": session}
        self.heard_t = time.monotonic()
        return _json(state)

    def _about_person(self, request: Request) -> Response:
        from gazearm.study.term.archive import export_person
        from gazearm.study.term.notes import removable_notes
        from gazearm.study.term.page import progress_csv, progress_page

        what, name = request.path_params["what"], request.query_params.get("name", "")
        self._jobs.pause()
        try:
            if what == "figures":
                return _download(progress_csv(name), f"{name} progress.csv", "text/csv")
            if what == "notes":
                return _json(removable_notes(name))
            if what == "everything":
                return _download(export_person(name), f"{name}.zip", "application/zip")
            return Response(
                progress_page(name), headers={"content-security-policy": _NO_SCRIPTS}, media_type="text/html"
            )
        except GazearmError as error:
            return PlainTextResponse(str(error), 400)

    def _ask(self, _: Request, body: bytes) -> Answer:
        try:
            asked = FROM_PAGE.validate_json(body)
        except ValidationError as error:
            raise InputError("That is not a request that gazearm knows. Reload the page.") from error
        return self._jobs.carry_out(asked)

    def _import(self, request: Request, body: bytes) -> Answer:
        return self._jobs.import_person(body, request.query_params.get("name"))

    def _protocol(self, request: Request, body: bytes) -> Answer:
        return self._jobs.add_protocol(request.query_params.get("name", ""), body)


def _posted(answer: Callable[[Request, bytes], Answer], most_bytes: int) -> Callable[[Request], Awaitable[Response]]:
    async def route(request: Request) -> Response:
        try:
            is_too_large = int(request.headers.get("content-length", 0)) > most_bytes
            if is_too_large or len(body := await upload_in(request, most_bytes)) > most_bytes:
                raise InputError(f"That is larger than the limit of {most_bytes / 1e6:g} MB. Is it the right file?")
            return JSONResponse(await run_in_threadpool(answer, request, body))
        except GazearmError as error:
            return JSONResponse({"refused": str(error)}, 400)

    return route


def _json(content: object) -> Response:
    return Response(pydantic_core.to_json(content), media_type="application/json")


def _download(content: bytes, file_name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(file_name, safe='')}"
    return Response(content, headers={"content-disposition": disposition}, media_type=media_type)
