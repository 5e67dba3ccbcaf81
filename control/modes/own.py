"""A researcher's own mode, held to the rules that the bundled ones keep by themselves."""

import math
import queue
import threading
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, replace
from functools import partial

from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.mode import Context, Mode, ModeFactory
from gazearm.control.own_code import OwnClass, is_own, short_name
from gazearm.control.routing.motion import Wish
from gazearm.errors import InputError

LIVE_PATIENCE_S = 0.25  # which leaves time to stop within 0.6 s
SIMULATED_PATIENCE_S = 10.0  # nobody is at risk, and the machine may be busy
_MAKING_S = 2.0  # more for the first step, which makes the mode while the arm is at rest

_Job = tuple[Callable[[], Wish | None], Future[Wish | None]]


class ModeFailed(InputError):
    """The controller latches a stop."""


@dataclass(frozen=True)
class OwnMode:
    """A mode factory. A failure latches a live session, and ends a simulation."""

    code: OwnClass
    live: bool

    def __call__(self, context: Context) -> Mode:
        return _Guarded(context, self)


_loaded: dict[str, OwnMode] = {}


def load_mode(written: str, live: bool) -> str:
    """Run the file, if this is FILE.py:Class. Gives the name that the settings know the mode by."""
    if not is_own(written):
        return written
    code = OwnClass.read(written)
    code.load(Mode)  # type: ignore[type-abstract]
    _loaded[str(code)] = OwnMode(code, live)
    return str(code)


def load_modes(written: Sequence[str], live: bool) -> list[str]:
    """For modes that are to be compared, and so must not be taken for each other."""
    names = [short_name(each) for each in set(written) if is_own(each)]
    if twice := next((name for name in names if names.count(name) > 1), None):
        raise InputError(f"Two different paths end in {twice}. Rename one of the files, or write both paths alike.")
    return [load_mode(each, live) for each in written]


def own_factory(name: str) -> ModeFactory:
    return _loaded.get(name, _NotLoaded)


class _NotLoaded(Mode):
    def step(self, now: Moment) -> Wish | None:
        name = self.context.settings.mode
        raise ModeFailed(f"{name} is run only when --mode names it. Start again with that, or choose other controls.")


class _Guarded(Mode):
    """The researcher's code runs only within `step`, on a thread that can be left behind if it hangs."""

    def __init__(self, context: Context, own: OwnMode) -> None:
        super().__init__(context)
        self._own = own
        self._class = own.code.load(Mode)  # type: ignore[type-abstract]
        self._running: tuple[Mode | None, queue.SimpleQueue[_Job | None]] | None = None
        self._cancelled = False

    def cancel(self) -> None:
        super().cancel()
        self._cancelled = True

    def step(self, now: Moment) -> Wish | None:
        wish = self._ask(replace(now, belief=dict(now.belief)))
        return None if self.hold_is_over(now.label, wish is not None, now) else wish

    def _ask(self, now: Moment) -> Wish | None:
        if self._running is None:
            self._running = None, queue.SimpleQueue()
            threading.Thread(target=_work, args=(self._running[1],), name="own mode", daemon=True).start()
            weakref.finalize(self, self._running[1].put, None)
        (mode, jobs), own = self._running, self._own
        patience_s = (LIVE_PATIENCE_S if own.live else SIMULATED_PATIENCE_S) + (0 if mode else _MAKING_S)
        answer: Future[Wish | None] = Future()
        jobs.put((partial(self._their_step, mode, jobs, now), answer))
        try:
            if (error := answer.exception(patience_s)) is None:
                return answer.result()
            failure = own.code.explain(error)
        except TimeoutError:
            failure = f"{own.code} gave no answer within {patience_s:g} s."
        jobs.put(None)
        self._running = None  # after Clear, it starts afresh
        raise (ModeFailed if own.live else InputError)(failure)

    def _their_step(self, mode: Mode | None, jobs: queue.SimpleQueue[_Job | None], now: Moment) -> Wish | None:
        if mode is None:
            mode = self._class(self.context)
        elif self._cancelled:
            mode.cancel()
        mode.objects, self._cancelled = self.objects, False
        wish = mode.step(now)
        if not (wish is None or (isinstance(wish, Wish) and math.isfinite(wish.x + wish.y + wish.speed_mm_s))):
            raise TypeError(f"step must give None or a Wish of finite numbers, not {wish!r}")
        if self._running and self._running[1] is jobs:  # and not given up on
            self._running, self.reason = (mode, jobs), mode.reason
            self.held = mode.held if mode.held in self.context.layout.arrows else None
            self.goal = mode.goal and (float(mode.goal[0]), float(mode.goal[1]))
            self.confidence, self.dwell.progress = float(mode.confidence), dict(mode.dwell.progress)
        return wish and Wish(float(wish.x), float(wish.y), float(wish.speed_mm_s))


def _work(jobs: queue.SimpleQueue[_Job | None]) -> None:
    while job := jobs.get():
        try:
            job[1].set_result(job[0]())
        except BaseException as error:
            job[1].set_exception(error)
        del job  # or this thread would keep its own mode alive
