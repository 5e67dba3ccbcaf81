"""The main thread under the home page. It does one job at a time, because each may need the arm and the cameras."""

import gc
import queue
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import TYPE_CHECKING

from gazearm.checkups import Finding, findings
from gazearm.ending import Ending
from gazearm.errors import GazearmError, InputError
from gazearm.files import explained

if TYPE_CHECKING:
    from gazearm.live.loop import Session
    from gazearm.web.server import Server

Say = Callable[[str], None]
Opener = Callable[[Ending, Say], AbstractContextManager[tuple["Session", "Server"]]]
_Job = Callable[["Future[str]"], None]


@dataclass(frozen=True)
class OpenSession:
    title: str
    opened_by: object  # the request, so that a like one may use it as it is
    session: "Session"
    server: "Server"


class Host:
    """Any thread may give it a job, and read its attributes. A new job ends the open session, and so stops the arm."""

    def __init__(self) -> None:
        self.address = ""  # of the home page
        self.doing = ""
        self.trouble = ""  # why the last session ended, if nobody asked it to
        self.findings: tuple[Finding, ...] = ()
        self.open: OpenSession | None = None
        self._jobs: queue.SimpleQueue[tuple[_Job, Future[str]] | None] = queue.SimpleQueue()

    def do(self, work: Callable[[], str]) -> Future[str]:
        return self._give(lambda answer: answer.set_result(work()))

    def check(self) -> None:
        self.do(self._check)

    def begin(self, title: str, opened_by: object, opener: Opener, path: str) -> Future[str]:
        """Gives the address of the session's page, once there is one."""
        return self._give(lambda answer: self._hold_session(title, opened_by, opener, path, answer))

    def quit(self) -> None:
        self._jobs.put(None)
        self._end_session()

    def run(self) -> None:
        """Until `quit`. A request to end the program raises, with the arm stopped."""
        while True:
            try:
                given = self._jobs.get(timeout=0.1)  # on Windows, a wait with no end would not hear Ctrl+C
            except queue.Empty:
                continue
            if given is None:
                return
            job, answer = given
            try:
                job(answer)
            except Exception as error:
                refusal = _worded(error)
                if answer.done():
                    self.trouble = refusal
                else:
                    answer.set_exception(InputError(refusal))
            finally:
                self.doing = ""

    def _give(self, job: _Job) -> Future[str]:
        if (opened := self.open) and (arm := opened.session.snapshot.now.arm) and arm.holding:
            raise InputError("The arm still holds something. Go to its controls, take hold of it, and press Let go.")
        self._jobs.put((job, answer := Future[str]()))
        self._end_session()
        return answer

    def _end_session(self) -> None:
        if opened := self.open:
            opened.session.end()

    def _say(self, doing: str) -> None:
        self.doing = doing

    def _check(self) -> str:
        self.findings = ()
        for finding in findings(announce=self._say):
            self.findings += (finding,)
            if not self._jobs.empty():  # somebody is waiting
                break
        return ""

    def _hold_session(self, title: str, opened_by: object, opener: Opener, path: str, answer: Future[str]) -> None:
        self.doing, self.trouble = "Opening the arm and the cameras", ""
        from gazearm.launch import run_until_finished

        def show_pages() -> None:
            self.doing, self.open = "", OpenSession(title, opened_by, session, server)
            answer.set_result(server.address(path))
            if not self._jobs.empty():  # given while there was no session to end
                session.end()

        try:
            with Ending() as ending, opener(ending, lambda line: None) as (session, server):
                session.home_address = self.address
                run_until_finished(session, server, show_pages)
        finally:
            self.open = None
            gc.unfreeze()
        if ending.was_asked:
            raise SystemExit


def _worded(error: Exception) -> str:
    if isinstance(error, GazearmError):
        return str(error)
    if isinstance(error, OSError) and error.filename is not None:
        return explained(error)
    traceback.print_exception(error)
    return f"gazearm met a fault of its own ({error!r}). The arm is stopped, and all that was logged is kept."
