"""Slow work on a frame now and then, either beside the caller or in line."""

import math
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Generic, TypeVar

from gazearm.errors import GazearmError
from gazearm.hardware.table.pictures import Image

Result = TypeVar("Result")

_HUNG_S = 10.0


class SideJob(Generic[Result]):
    def __init__(self, name: str, work: Callable[[Image], Result], threaded: bool) -> None:
        self._name = name
        self._work = work
        self._pool = ThreadPoolExecutor(1, name) if threaded else None
        self._running: Future[Result] | None = None
        self._started_t = -math.inf

    def poll(self, frame: Image, t: float, every_s: float) -> tuple[float, Result] | None:
        """Start on this frame if it is time; give any new result with its frame's time. Raises what the work did."""
        due = not 0 <= t - self._started_t < every_s - 1e-6
        if self._pool is None:
            if not due:
                return None
            self._started_t = t
            return t, self._work(frame)
        finished = None
        if self._running and self._running.done():
            running, self._running = self._running, None
            finished = self._started_t, running.result()
        if self._running and t - self._started_t > _HUNG_S:
            raise GazearmError(f"The {self._name} has stopped answering. Start gazearm again.")
        if due and not self._running:
            self._started_t, self._running = t, self._pool.submit(self._work, frame.copy())
        return finished

    def close(self) -> None:
        if self._pool:
            self._pool.shutdown(wait=False, cancel_futures=True)
