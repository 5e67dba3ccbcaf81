"""Serial ports with the simulated firmware at the far end: one in memory, and one that any program can open."""

import contextlib
import errno
import os
import select
import sys
import threading
from collections import deque
from typing import Self

from gazearm.errors import GazearmError
from gazearm.hardware.dobot.protocol import BYTE_S
from gazearm.sim.firmware.faults import Faults
from gazearm.sim.firmware.firmware import Firmware

_LOOK_AGAIN_S = 0.005


class _Wire:
    """Both directions of a 115200 baud line. Each piece of a reply is delivered when its last byte would be."""

    def __init__(self, firmware: Firmware, faults: Faults | None) -> None:
        self.firmware = firmware
        self.faults = faults
        self._clock = firmware.clock
        self._incoming: deque[tuple[float, bytes]] = deque()
        self._busy_until = 0.0

    def _deliver(self, data: bytes, arrived_at: float) -> None:
        faults = self.faults
        if faults and faults.strikes("lost_request"):
            return
        for reply in self.firmware.receive(data):
            ready_at = arrived_at + self.firmware.quirks.latency_s
            for number, (pause_s, piece) in enumerate(faults.damage(reply) if faults else ((0.0, reply),)):
                starts_at = self._busy_until + pause_s if number else max(self._busy_until, ready_at + pause_s)
                self._busy_until = starts_at + len(piece) * BYTE_S
                self._incoming.append((self._busy_until, piece))


class MemoryPort(_Wire):
    """Stands in for `serial.Serial`. Wire time passes on the firmware's clock, virtual or real."""

    name = "the simulated port"

    def __init__(self, firmware: Firmware, faults: Faults | None = None) -> None:
        super().__init__(firmware, faults)
        self.timeout: float | None = 1.0
        self._plugged_in = True
        self._arrived = b""
        self._writing = threading.RLock()  # a signal handler may stop the arm in the middle of a write

    def write(self, data: bytes) -> int:
        with self._writing:
            if not self._plugged_in:
                raise OSError(errno.EIO, "the port is gone")
            self._clock.sleep(len(data) * BYTE_S)
            self._deliver(data, self._clock.now())
        return len(data)

    def read(self, size: int = 1) -> bytes:
        clock, incoming, data = self._clock, self._incoming, self._arrived
        now = clock.now()
        deadline = now + (3600.0 if self.timeout is None else self.timeout)
        while True:
            if not self._plugged_in:
                raise OSError(errno.EIO, "the port is gone")
            if len(data) >= size:
                break
            if incoming and incoming[0][0] <= deadline:
                arrives_at, piece = incoming.popleft()
                clock.sleep(arrives_at - now)
                data += piece
            elif now >= deadline:
                break
            else:
                clock.sleep(min(deadline - now + 1e-9, _LOOK_AGAIN_S))  # another thread may write meanwhile
            now = clock.now()
        self._arrived = data[size:]
        return data[:size]

    def unplug(self) -> None:
        """Reads and writes fail from now on. The arm finishes what it has queued."""
        self._plugged_in = False

    def close(self) -> None:
        self.unplug()


class PtyPort(_Wire):
    """Serves the firmware, which must be on a real clock, on a pseudo-terminal called `name`."""

    def __init__(self, firmware: Firmware, faults: Faults | None = None) -> None:
        if sys.platform == "win32":
            raise GazearmError("Windows has no pseudo-terminals. Use 'gazearm run --arm sim', or MemoryPort in Python.")
        import tty

        super().__init__(firmware, faults)
        # Holding the clients' end open lets them come and go.
        self._ours, self._theirs = os.openpty()
        tty.setraw(self._theirs)
        os.set_blocking(self._ours, False)
        self.name = os.ttyname(self._theirs)
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._serve, name="simulated arm", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.unplug()

    def unplug(self) -> None:
        """The port vanishes. The arm finishes what it has queued."""
        if not self._closing.is_set():
            self._closing.set()
            self._thread.join()
            os.close(self._ours)
            os.close(self._theirs)

    def _serve(self) -> None:
        clock = self._clock
        outgoing: deque[tuple[float, bytes]] = deque()
        while not self._closing.is_set():
            due = [line[0][0] - clock.now() for line in (outgoing, self._incoming) if line]
            if select.select([self._ours], [], [], max(0.0, min([0.02, *due])))[0]:
                data = os.read(self._ours, 4096)
                starts_at = max(clock.now(), outgoing[-1][0]) if outgoing else clock.now()
                outgoing.append((starts_at + len(data) * BYTE_S, data))
            while outgoing and outgoing[0][0] <= clock.now():
                arrived_at, data = outgoing.popleft()
                self._deliver(data, arrived_at)
            while self._incoming and self._incoming[0][0] <= clock.now():
                with contextlib.suppress(BlockingIOError):  # nobody is reading, and a real line would not wait
                    os.write(self._ours, self._incoming.popleft()[1])
