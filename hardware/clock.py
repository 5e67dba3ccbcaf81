"""Time, passed in, so that the same code runs live and on a simulated clock."""

import time
from typing import Protocol


class Clock(Protocol):
    def now(self) -> float:
        """Seconds since an arbitrary moment."""

    def sleep(self, seconds: float) -> None:
        """Let `seconds` pass. Zero or less returns at once."""


class RealClock:
    def now(self) -> float:
        return time.perf_counter()  # time.monotonic ticks at 16 ms on Windows

    def sleep(self, seconds: float) -> None:
        if seconds > 0:
            time.sleep(seconds)
