"""A gaze source that is read on a thread of its own, at any rate, and handed to the loop one reading a tick."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from statistics import median

from gazearm.control.messages import TICK_S
from gazearm.live.inputs.gaze import GazeSource
from gazearm.live.inputs.reading import Reading
from gazearm.live.presence import Heard

OLDEST_S = 0.2  # anything older is a backlog, which must never drive the arm
_NEWEST_S = 0.05  # two clocks never agree exactly, but further ahead than this a stamp means nothing
_SILENT_S = 0.5


class Streamed(GazeSource):
    """Derive from this, and write `name` and `fetch`."""

    def __init__(self) -> None:
        self.trouble = ""  # why nothing is coming, if `fetch` knows
        self.closed = threading.Event()
        self._waiting: deque[Reading] = deque(maxlen=4096)
        self._thread = threading.Thread(target=self._follow, name="gaze stream", daemon=True)
        self._last = Reading(-math.inf, None)
        self._heard_t = self._now_t = -math.inf
        self._late_s = 0.0

    def fetch(self) -> Sequence[Reading]:
        """What is new. It should wait a little if there is nothing."""
        raise NotImplementedError

    @property
    def status(self) -> str:
        if self.trouble or not self._now_t - self._heard_t < _SILENT_S:
            return self.trouble or f"{self.name} is sending nothing."
        if not -_NEWEST_S <= self._late_s <= OLDEST_S:
            when = "late" if self._late_s > 0 else "ahead of the clock"
            return f"The samples of {self.name} are stamped {abs(self._late_s):.3g} s {when}, so they are not used."
        if self._last.uv is None:
            return f"{self.name} has lost the eyes."
        if max(map(abs, self._last.uv)) > 5:
            return f"{self.name} seems to send pixels or degrees. It must send shares of the screen, from 0 to 1."
        return f"Following {self.name}." if self._last.fresh else f"{self.name} keeps sending the same point."

    def start(self, wake: Callable[[], None]) -> None:
        self._thread.start()

    def read(self, page: Heard | None) -> list[Reading]:
        return self.take([self._waiting.popleft() for _ in range(len(self._waiting))], time.perf_counter())

    def take(self, readings: Sequence[Reading], now_t: float) -> list[Reading]:
        """The median of the newest tick's worth, so that a fast tracker's noise is that of a steadier slow one."""
        self._now_t = now_t
        if readings:
            self._heard_t, self._late_s = now_t, now_t - readings[-1].t
        usable = [each for each in readings if each.t > self._last.t and -_NEWEST_S <= now_t - each.t <= OLDEST_S]
        if not usable:
            return []
        newest_t = max(each.t for each in usable)
        recent = [each for each in usable if each.t > newest_t - 0.9 * TICK_S]
        seen = [each.uv for each in recent if each.uv and math.isfinite(each.uv[0] + each.uv[1])]
        uv = (median(u for u, _ in seen), median(v for _, v in seen)) if 2 * len(seen) > len(recent) else None
        fresh = any(each.fresh for each in recent)
        self._last = Reading(min(newest_t, now_t), uv, fresh, any(each.head_moved for each in usable))
        return [self._last]

    def close(self) -> None:
        self.closed.set()
        if self._thread.is_alive():
            self._thread.join(1.5)

    def _follow(self) -> None:
        while not self.closed.is_set():
            self._waiting.extend(self.fetch())
