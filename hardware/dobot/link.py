"""The one owner of the port: requests, replies and deadlines.

A reply echoes its request's id and carries no sequence number, so a late or doubled one looks like the answer to the
next request of that kind. But replies keep their order. So we list every request that might still be answered, and a
reply strikes off all those before the first that it could belong to. A request goes out only when no old one of its
kind is listed; otherwise a harmless read of another kind, a *fence*, goes first. Reads and immediate writes can be
repeated safely, and are. Queued writes never are.
"""

import contextlib
import threading
from typing import Protocol

from gazearm.hardware.clock import Clock
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.codec import OVERHEAD_BYTES, Frame, Parser, encode
from gazearm.hardware.dobot.errors import Disconnected, LinkTimeout, Stopped

READ_SLICE_S = 0.005  # how soon a waiting thread notices a stop
PATIENCE_S = 3.0
_FIRST_RETRY_S = 0.05  # a real round trip takes about 10 ms
_LONGEST_RETRY_S = 0.25
_FORGET_AFTER_S = 5.0
_LONGEST_REPLY_BYTES = 96


def _kind(id: int, ctrl: int) -> int:
    return id << 2 | ctrl


_FENCES = [_kind(id, p.READ) for id in (p.VERSION, p.CURRENT_INDEX, p.ALARMS, p.TOOL_OFFSET, p.POSE)]
_REPLY_BYTES = {_kind(id, p.READ): size for id, size in p.READ_BYTES.items()}
_REPLY_BYTES |= {_kind(id, p.QUEUED): p.U64.size for id in range(256)}
_READS = {_kind(id, p.READ): encode(id, p.READ) for id in range(256)}
_STOP = {_kind(id, p.WRITE): encode(id, p.WRITE) for id in (p.FORCE_STOP, p.CLEAR_QUEUE)}


class Port(Protocol):
    """The part of `serial.Serial` that we use."""

    @property
    def timeout(self) -> float | None: ...
    @timeout.setter
    def timeout(self, seconds: float | None) -> None: ...
    def read(self, size: int = 1, /) -> bytes: ...
    def write(self, data: bytes, /) -> int | None: ...
    def close(self) -> None: ...


class Link:
    """`force_stop` is for any thread at any time. The rest is for one thread at a time."""

    def __init__(self, port: Port, clock: Clock) -> None:
        port.timeout = READ_SLICE_S
        self.name = str(getattr(port, "name", None) or "its port")
        self.patience_s = PATIENCE_S
        self.stops = 0
        self.cancel_after: int | None = None
        """When set, anything sent or awaited raises Stopped once `stops` has passed this count."""
        self.retries = 0
        self._port = port
        self._now = clock.now
        self._parser = Parser(_LONGEST_REPLY_BYTES)
        self._writing = threading.RLock()  # re-entrant, so that a signal handler can stop the arm
        self._closed = False
        self._stop_is_distinct = False
        self._open_kinds: list[int] = []
        self._open_times: list[float] = []
        self._replies: dict[int, bytes] = {}
        self._unawaited: list[int] = []

    def request(self, id: int, ctrl: int = p.READ, params: bytes = b"", since: float | None = None) -> bytes:
        """The reply to a read or an immediate write. With `since`, that to one sent from then on will do."""
        kind = id << 2 | ctrl
        deadline = self._now() + self.patience_s
        if self._unawaited:
            self._collect(deadline)
        if kind in self._open_kinds and (since is None or self._listed_before(kind, since)):
            self._fence(kind, deadline)
        return self._ask(kind, encode(id, ctrl, params) if ctrl else _READS[kind], deadline)

    def queue(self, id: int, params: bytes, expected_index: int | None) -> int | None:
        """Send a queued write once. Returns the index in its reply, or None when that is lost for good."""
        kind = id << 2 | p.QUEUED
        deadline = self._now() + self.patience_s
        if self._unawaited:
            self._collect(deadline)
        if expected_index is None and kind in self._open_kinds:
            self._fence(kind, deadline)
        self._send(kind, encode(id, p.QUEUED, params))
        expected = None if expected_index is None else p.U64.pack(expected_index)
        reply = self._await(kind, self._now() + _FIRST_RETRY_S, expected)
        if reply is None:
            self._fence(kind, deadline)
            reply = self._replies.get(kind)
        return None if reply is None else int.from_bytes(reply[: p.U64.size], "little")

    def fence_ahead(self, id: int, since: float) -> None:
        """If a read of `id` made before `since` is listed, start its fence now, while nobody is waiting."""
        kind = _kind(id, p.READ)
        if kind in self._open_kinds and self._listed_before(kind, since):
            fence = self._fence_for(kind)
            if fence is not None:
                self._send(fence, _READS[fence])
                self._unawaited.append(fence)

    def force_stop(self) -> None:
        """Write force-stop and clear now, ahead of any reply that is due."""
        with self._writing, contextlib.suppress(Disconnected):
            self.stops += 1
            self._stop_is_distinct = not any(kind in self._open_kinds for kind in _STOP)
            for kind, frame in _STOP.items():
                self._write(kind, frame)
                self._unawaited.append(kind)

    def confirm_stop(self) -> None:
        """Return once the arm has acknowledged a force-stop and a clear, repeating them if need be."""
        if self._unawaited:
            self._collect(self._now() + self.patience_s)
        # An earlier stop's acknowledgement would look the same, and the clear counts only after the force-stop.
        if not self._stop_is_distinct or not all(kind in self._replies for kind in _STOP):
            self.request(p.FORCE_STOP, p.WRITE)
            self.request(p.CLEAR_QUEUE, p.WRITE)

    def close(self) -> None:
        with self._writing:
            self._closed = True
            self._port.close()

    def _listed_before(self, kind: int, time: float) -> bool:
        return self._open_times[self._open_kinds.index(kind)] < time

    def _collect(self, deadline: float) -> None:
        """Give requests that nobody waited for a moment to be answered: the arm expects one at a time."""
        kind = self._unawaited[-1]
        self._unawaited.clear()
        if kind not in self._replies:
            self._await(kind, min(deadline, self._now() + _FIRST_RETRY_S))

    def _ask(self, kind: int, frame: bytes, deadline: float) -> bytes:
        wait_s = _FIRST_RETRY_S
        while True:
            self._send(kind, frame)
            reply = self._await(kind, min(deadline, self._now() + wait_s))
            if reply is not None:
                return reply
            self._check_deadline(deadline)
            self.retries += 1
            wait_s = min(2 * wait_s, _LONGEST_RETRY_S)

    def _fence(self, kind: int, deadline: float) -> None:
        """Return once no reply to any listed request of this kind can still arrive."""
        while kind in self._open_kinds:
            self._check_deadline(deadline)
            fence = self._fence_for(kind)
            if fence is not None:
                self._ask(fence, _READS[fence], deadline)
            elif self._open_times[0] < self._now() - _FORGET_AFTER_S:  # a long silence has used up every fence
                self._strike_off(1)
            else:
                self._await(-1, self._now() + READ_SLICE_S)

    def _fence_for(self, kind: int) -> int | None:
        kinds = self._open_kinds[:]
        taken = kinds[: len(kinds) - kinds[::-1].index(kind)]
        return next((fence for fence in _FENCES if fence not in taken), None)

    def _check_deadline(self, deadline: float) -> None:
        if self._now() >= deadline:
            raise LinkTimeout(
                f"The arm on {self.name} has not answered for {self.patience_s:g} s. Check its power and USB cable."
            )

    def check_stop(self) -> None:
        if self.cancel_after is not None and self.stops != self.cancel_after:
            raise Stopped("The move was stopped before it finished.")

    def _send(self, kind: int, frame: bytes) -> None:
        with self._writing:  # checked under the lock, so that no move can follow a force-stop onto the wire
            self.check_stop()
            self._write(kind, frame)

    def _write(self, kind: int, frame: bytes) -> None:
        if self._closed:
            raise Disconnected(f"The connection on {self.name} is closed. Connect again.")
        self._replies.pop(kind, None)
        self._open_times.append(self._now())
        self._open_kinds.append(kind)
        try:
            self._port.write(frame)
        except OSError as error:
            raise self._unplugged() from error

    def _await(self, kind: int, until: float, expected: bytes | None = None) -> bytes | None:
        parser = self._parser
        size = _REPLY_BYTES.get(kind, 0) + OVERHEAD_BYTES
        while True:
            pending = parser.pending
            missing = pending[2] + 4 - len(pending) if len(pending) > 2 else size - len(pending)
            try:
                data = self._port.read(missing)
            except OSError as error:
                raise self._unplugged() from error
            overdue = self._now() >= until
            frames = parser.feed(data)
            if overdue and not data:
                frames += parser.flush()
            if frames:
                self._note(frames)
                reply = self._replies.get(kind)
                if reply is not None and (expected is None or reply == expected):
                    return reply
            self.check_stop()
            # Bytes that are already here get a hearing, but a device that never stops talking is cut off.
            if overdue and (not data or self._now() >= until + _FIRST_RETRY_S):
                return None

    def _note(self, frames: list[Frame]) -> None:
        for id, ctrl, params in frames:
            kind = id << 2 | ctrl & p.CTRL_MASK
            if kind in self._open_kinds and len(params) >= _REPLY_BYTES.get(kind, 0):
                self._strike_off(self._open_kinds.index(kind))  # its own entry stays: a duplicate may follow
                self._replies[kind] = params

    def _strike_off(self, count: int) -> None:
        del self._open_kinds[:count], self._open_times[:count]

    def _unplugged(self) -> Disconnected:
        return Disconnected(f"Lost the arm on {self.name}. Check its USB cable, then connect again.")
