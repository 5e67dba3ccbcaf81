"""The one way into the loop."""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass

from gazearm.live.presence import PageNews
from gazearm.live.requests import EmergencyStop, Request, Urgent

Answer = Future[str | None]  # why the request was refused, or None once it is done


@dataclass(frozen=True)
class Letter:
    request: Request
    stops_before: int
    answer: Answer


class Mailbox:
    """Any thread may post. Only the loop collects."""

    def __init__(self, stop_arm: Callable[[], None]) -> None:
        self.stops = 0  # how many have been posted
        self._stop_arm = stop_arm
        self._lock = threading.Lock()
        self._waiting: list[Letter | PageNews] = []
        self._wake = threading.Event()

    def post(self, request: Request) -> Answer:
        """An emergency stop goes on the wire from the caller's thread, whatever the loop is doing."""
        with self._lock:
            letter = Letter(request, self.stops, Future())
            self.stops += isinstance(request, Urgent) and request.stops
            self._waiting.append(letter)
        self.wake()
        if isinstance(request, EmergencyStop):
            self._stop_arm()
        return letter.answer

    def tell(self, news: PageNews) -> None:
        with self._lock:
            self._waiting.append(news)

    def wake(self) -> None:
        """Have the loop tick at once."""
        self._wake.set()

    def wait(self, timeout_s: float) -> bool:
        """True if woken."""
        woken = self._wake.wait(max(timeout_s, 0))
        self._wake.clear()
        return woken

    def collect(self) -> tuple[list[Letter | PageNews], int]:
        """What has come, and how many stops there have been up to the last of it."""
        with self._lock:
            waiting, self._waiting = self._waiting, []
            return waiting, self.stops
