"""The live control loop: the newest gaze, table view and pose in; the controller's commands out."""

import contextvars
import functools
import queue
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any, Literal

from gazearm.control.controller import Controller
from gazearm.control.messages import TICK_S, Command, Event, Observation, Order, Setup, sets_arm_going
from gazearm.web import views
from gazearm.web.activity import Activity
from gazearm.web.arm_link import ArmLink
from gazearm.web.gaze_sources import GazeSource
from gazearm.web.presence import Presence
from gazearm.web.table_source import TableSource

Sink = Callable[[Observation, list[Command], list[Event]], None]

_FRAME_GRACE_S = 0.006  # a camera's next frame is worth this short a wait, to save a tick
_SOUNDED = ("selected", "pressed", "zoomed", "arrived", "picked", "placed")
_ARMING = ("start", "clear", "home", "guide", "retry_pick", "release")
# How many stops there had been when the operator asked for the action that is being carried out.
_STOPS_BEFORE: contextvars.ContextVar[int | None] = contextvars.ContextVar("stops before", default=None)


class Session:
    """Other threads talk to the loop only through `order`, `stop` and `between_ticks`."""

    def __init__(self, setup: Setup, gaze: GazeSource, arm: ArmLink, table: TableSource) -> None:
        self.controller = Controller(setup)
        self.gaze, self.arm, self.table = gaze, arm, table
        self.presence = Presence()
        self.activity = Activity()
        self.sinks: list[Sink] = []
        self.last: Observation | None = None
        self.view: dict[str, Any] = {}  # replaced whole each tick, for the pages
        self.ticks_t: deque[float] = deque(maxlen=60)
        self.finished = threading.Event()
        self.crash: BaseException | None = None
        self._sound: tuple[int, str] = (0, "")
        self._orders: queue.SimpleQueue[Order] = queue.SimpleQueue()
        self._jobs: queue.SimpleQueue[Callable[[], None]] = queue.SimpleQueue()
        self._stops = 0
        self._ordering = threading.Lock()
        self._wake = threading.Event()
        self._due_t = 0.0
        self._thread = threading.Thread(target=self._run, name="control loop", daemon=True)
        gaze.on_sample = self._face_frame_came
        table.on_alarm = self._wake.set

    def start(self) -> None:
        self._other_hook, threading.excepthook = threading.excepthook, self._thread_failed
        self._due_t = time.perf_counter()
        self._tick()
        self.gaze.start()
        self.table.start()
        self._thread.start()

    def close(self) -> None:
        self.finished.set()
        self.arm.stop()
        if self._thread.ident:
            self._thread.join(3)
            threading.excepthook = self._other_hook
        self.arm.stop()

    def order(self, order: Order) -> None:
        with self._ordering:
            if not (order.kind in _ARMING and self.overruled):
                self._orders.put(order)
        self._wake.set()

    def stop(self, kind: Literal["pause", "emergency_stop"]) -> None:
        """The operator's stop. An emergency stop goes on the wire from the caller's thread, whatever the loop does."""
        with self._ordering:
            self._stops += 1
            self._orders.put(Order(kind))
        self._wake.set()
        if kind == "emergency_stop":
            self.arm.stop()

    def asked_now(self, action: Callable[[], None]) -> Callable[[], None]:
        """The action, made so that however late or slowly it runs, it cannot undo a stop that comes after now."""
        context = contextvars.copy_context()
        context.run(_STOPS_BEFORE.set, self._stops)
        return functools.partial(context.run, action)

    @property
    def overruled(self) -> bool:
        """Whether a stop has come since the action being carried out was asked for."""
        return _STOPS_BEFORE.get() not in (None, self._stops)

    def between_ticks(self, job: Callable[[], None]) -> None:
        """Run a quick job on the loop's thread, before the next tick."""
        self._jobs.put(functools.partial(contextvars.copy_context().run, job))

    def use_table(self, table: TableSource) -> None:
        old, self.table = self.table, table
        old.close()
        table.on_alarm = self._wake.set
        table.start()

    def fail(self, error: BaseException) -> None:
        """A bug anywhere stops the arm and ends the session."""
        self.crash = self.crash or error
        self.finished.set()
        self.arm.stop()

    @property
    def rate_hz(self) -> float:
        ticks_t = list(self.ticks_t.copy())
        return (len(ticks_t) - 1) / (ticks_t[-1] - ticks_t[0]) if len(ticks_t) > 1 else 0.0

    def _thread_failed(self, failure: threading.ExceptHookArgs) -> None:
        self.fail(failure.exc_value or RuntimeError("a thread failed"))

    def _face_frame_came(self) -> None:
        self._due_t = time.perf_counter() + TICK_S + _FRAME_GRACE_S
        self._wake.set()

    def _run(self) -> None:
        while not self.finished.is_set() and not self.gaze.ended:
            if not self._wake.wait(max(self._due_t - time.perf_counter(), 0)):
                self._due_t = max(self._due_t + TICK_S, time.perf_counter())
            self._wake.clear()
            self._tick()
        self.finished.set()

    def _tick(self) -> None:
        while not self._jobs.empty():
            self._jobs.get()()
        state = self.arm.poll()
        with self._ordering:
            orders, stops = [self._orders.get() for _ in range(self._orders.qsize())], self._stops
        if self.arm.fault:
            orders.append(Order("fault", self.arm.fault))  # last, so that no Clear wipes it unseen
            self.arm.fault = None
        gaze, table, t = self.gaze.newest, self.table.newest(), time.perf_counter()
        pages = self.presence.take(t, calibrating=self.gaze.steps is not None)
        self.last = now = Observation(t, gaze, state, table, pages, tuple(orders))
        commands, events = self.controller.step(now)
        if not self.finished.is_set():
            # Judged as each is sent: a stop may come at any moment after they were decided.
            standing = (each for each in commands if self._stops == stops or not sets_arm_going(each))
            self.arm.send(standing, armed=self.controller.supervisor.state == "running")

        self.ticks_t.append(t)
        self.table.follow(state, self.controller.objects)
        for sink in self.sinks:
            sink(now, commands, events)
        for event in events:
            if event.kind in _SOUNDED:
                self._sound = self._sound[0] + 1, event.kind
        self.activity.tick(now, events)
        self.view = views.screen(self.controller, state, table) | {"sound": self._sound}
