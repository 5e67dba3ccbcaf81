"""The live loop: the newest gaze, table view and pose in; the controller's commands and a snapshot out."""

import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from gazearm.control.controller import Controller
from gazearm.control.messages import TICK_S, Command, Event, Observation, Order, Setup, sets_arm_going
from gazearm.control.safety.states import State
from gazearm.errors import InputError
from gazearm.live import console
from gazearm.live.activity import Activity
from gazearm.live.calibration.course import Calibrating
from gazearm.live.chores import Chores, next_tick
from gazearm.live.desk import Desk
from gazearm.live.inputs.arm import ArmLink
from gazearm.live.inputs.gaze import GazeSource
from gazearm.live.inputs.table import TableSource
from gazearm.live.logbook import Logbook
from gazearm.live.mailbox import Letter, Mailbox
from gazearm.live.presence import Presence
from gazearm.live.requests import EmergencyStop, Pause, Urgent
from gazearm.live.seat import Seat
from gazearm.live.snapshot import Snapshot, take_snapshot
from gazearm.study.run.referee import has_control

Listener = Callable[[Observation, list[Command], list[Event]], None]

_FRAME_GRACE_S = 0.006  # a camera's next frame is worth this short a wait, to save a tick
_SOUNDED = ("selected", "pressed", "zoomed", "arrived", "picked", "placed")
_ARMING = ("start", "clear", "home", "guide", "retry_pick", "release")


class Session:
    """Owns all the state of a live session.

    Once it has started, other threads may use only `mailbox`, `snapshot`, `finished`, `end`, `fail` and `close`.
    All else belongs to the loop's thread, which is also where requests, the activity and listeners run.
    """

    def __init__(self, setup: Setup, gaze: GazeSource, arm: ArmLink, table: TableSource) -> None:
        self.mailbox = Mailbox(arm.stop)
        self.finished = threading.Event()
        self.crash: BaseException | None = None

        self.controller = Controller(setup)
        self.gaze, self.arm, self.table = gaze, arm, table
        self.chores = Chores()
        self.presence = Presence()
        self.calibrator = gaze.calibrator(self.chores)
        self.calibrating = Calibrating(self.calibrator, self.chores)
        self.seat = Seat(self)
        self.logbook = Logbook(self)
        self.activity = Activity()
        self.listeners: list[Listener] = []  # told of each tick; they must be quick
        self.now = Observation(time.perf_counter(), None, None)
        self.events: list[Event] = []  # of the last tick
        self.notice = ""  # what came of the operator's last request
        self.blank = False
        self.home_address = ""  # of the home page, if that began this session
        self.sound: tuple[int, str] = (0, "")  # how many there have been, and the last
        self._desk = Desk(lambda request: console.carry_out(self, request), self.tell)
        self._orders: list[Order] = []
        self._ticks_t: deque[float] = deque(maxlen=60)
        self._thread = threading.Thread(target=self._run, name="control loop", daemon=True)
        self.snapshot: Snapshot = take_snapshot(self)

    def start(self) -> None:
        self._other_hook, threading.excepthook = threading.excepthook, self._thread_failed
        self.tick(time.perf_counter)
        self.gaze.start(self.mailbox.wake)
        self.table.start(self.mailbox.wake)
        self._thread.start()

    def end(self) -> None:
        """Stop the arm, and send it nothing more."""
        self.finished.set()
        self.arm.stop()

    def fail(self, error: BaseException) -> None:
        """A bug anywhere stops the arm and ends the session."""
        self.crash = self.crash or error
        self.end()

    def close(self) -> None:
        """Stop the arm, then save what is unsaved."""
        self.end()
        if self._thread.ident:
            self._thread.join(3)
            threading.excepthook = self._other_hook
        self.arm.stop()
        self._desk.close()
        try:
            self.seat.close()
        finally:
            self.chores.close()
            self.table.close()

    def tell(self, notice: str) -> None:
        self.notice = notice

    @property
    def overruled(self) -> bool:
        """Whether a stop has come since the request being carried out was posted."""
        return self._desk.overruled

    @property
    def rate_hz(self) -> float:
        ticks_t = self._ticks_t
        return (len(ticks_t) - 1) / max(ticks_t[-1] - ticks_t[0], 1e-9) if ticks_t else 0.0

    def order(self, order: Order) -> None:
        """For the controller's next step. However slow a request was, it cannot undo a stop that came after it."""
        if not (order.kind in _ARMING and self.overruled):
            self._orders.append(order)

    async def ask(self, order: Order) -> None:
        """Give an order, and raise the controller's refusal if there is one."""
        if self.overruled:
            raise InputError("That was called off by a stop.")
        self.order(order)
        await next_tick()
        if refusals := [event.detail for event in self.events if event.kind == "refused"]:
            raise InputError(refusals[0])
        if self.controller.supervisor.state is State.LATCHED:
            raise InputError(f"The arm is stopped until you press Clear. {self.controller.supervisor.reason}")

    def renew_controller(self, **changes: Any) -> Setup:
        """Between ticks: hand the arm, stopped, to a new controller. A latched stop and a held object go over."""
        self.logbook.end_segment()
        if self.controller.supervisor.state not in (State.STOPPED, State.LATCHED):
            self.arm.stop()
        setup = replace(self.controller.setup, **changes)
        self.controller = Controller(setup)
        return setup

    async def use_table(self, table: TableSource) -> None:
        old, self.table = self.table, table
        table.start(self.mailbox.wake)
        await self.chores.do(old.close)

    def tick(self, clock: Callable[[], float]) -> None:
        """One turn of the loop. A session that was never started can be turned by hand, on any clock."""
        stops = self._read_mail()
        self._desk.work(stops)
        self.seat.attend()
        self.logbook.attend()
        now = self._observe(clock)
        commands, events = self.controller.step(now)
        if not self.finished.is_set():
            # Judged as each is sent: a stop may come at any moment after they were decided.
            standing = (each for each in commands if self.mailbox.stops == stops or not sets_arm_going(each))
            self.arm.send(standing, armed=self.controller.supervisor.state is State.RUNNING)

        self.now, self.events = now, events
        self._ticks_t.append(now.t)
        self.table.follow(now.arm, self.controller.objects)
        self.logbook.record(now, commands, events)
        for listener in self.listeners:
            listener(now, commands, events)
        for event in events:
            if event.kind in _SOUNDED:
                self.sound = self.sound[0] + 1, event.kind
        self.activity.tick(now, events)
        self.snapshot = take_snapshot(self)
        self._desk.answer()

    def _run(self) -> None:
        due_t = time.perf_counter()
        while not self.finished.is_set() and not self.gaze.ended:
            if self.mailbox.wait(due_t - time.perf_counter()):
                due_t = time.perf_counter() + TICK_S + _FRAME_GRACE_S
            else:
                due_t = max(due_t + TICK_S, time.perf_counter())
            self.tick(time.perf_counter)
        self.finished.set()

    def _thread_failed(self, failure: threading.ExceptHookArgs) -> None:
        self.fail(failure.exc_value or RuntimeError("a thread failed"))

    def _read_mail(self) -> int:
        mail, stops = self.mailbox.collect()
        for item in mail:
            if not isinstance(item, Letter):
                self.presence.hear(item)
            elif isinstance(item.request, Urgent):
                self._obey_at_once(item.request)
                self._desk.done(item)
            else:
                self._desk.add(item)
        return stops

    def _obey_at_once(self, request: Urgent) -> None:
        match request:
            case EmergencyStop(blank=blank):
                self.order(Order("emergency_stop"))
                self.blank |= blank
            case Pause():
                self.order(Order("pause"))
            case _:
                self.order(Order("switch"))

    def _observe(self, clock: Callable[[], float]) -> Observation:
        arm = self.arm.poll()
        readings, table, t = self.gaze.read(self.presence.heard), self.table.newest(), clock()
        pages = self.presence.take(t)
        if self.calibrating.under_way:
            self.calibrating.see(readings, pages)
            pages = replace(pages, covered=True)
        if outcome := self.calibrating.outcome() or self.calibrator.gather(
            readings, shown=has_control(self.controller, self.now)
        ):
            self.seat.calibrated(outcome)
            self.logbook.note_calibration(outcome)
        fresh = [reading for reading in readings if reading.fresh]
        gaze = self.calibrator.gaze_in(fresh[-1]) if fresh else self.now.gaze
        if any(reading.head_moved for reading in readings):
            self.order(Order("head_moved"))
        if fault := self.arm.take_fault():
            self.order(Order("fault", fault))  # last, so that no Clear wipes it unseen
        orders, self._orders = self._orders, []
        return Observation(t, gaze, arm, table, pages, tuple(orders))
