"""However the program is asked to end, the arm is stopped first and the clean-up then runs."""

import _thread
import contextlib
import ctypes
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from types import FrameType
from typing import Self

# Ctrl-Z is among them because a suspended program could not stop a sweep. Each system has only some of these.
_SIGNAL_NAMES = ("SIGINT", "SIGTERM", "SIGHUP", "SIGQUIT", "SIGTSTP", "SIGBREAK")
_CONSOLE_CLOSE, _LOG_OFF, _SHUT_DOWN = 2, 5, 6
_WINDOWS_WAITS_S = 4.5  # it ends the process after 5


class Ending:
    """Enter it outside everything that needs cleaning up, and give `stop_first` each arm's stop.

    A request to end calls those stops, and then raises in the main thread: KeyboardInterrupt for Ctrl-C, and
    SystemExit for the rest. Only the main thread gets signals, so on another thread this does nothing.
    """

    def __init__(self) -> None:
        self._stops: list[Callable[[], object]] = []
        self._restoring = contextlib.ExitStack()
        self.was_asked = False
        self._cleaned_up = threading.Event()

    def __enter__(self) -> Self:
        if threading.current_thread() is threading.main_thread():
            for name in _SIGNAL_NAMES:
                number = getattr(signal, name, None)
                under_nohup = number and name == "SIGHUP" and signal.getsignal(number) is signal.SIG_IGN
                if number and not under_nohup:
                    self._restoring.callback(signal.signal, number, signal.signal(number, self._signalled))
            self._restoring.enter_context(_console_handler(self.console_event))
        return self

    def __exit__(self, *exception: object) -> None:
        self._cleaned_up.set()
        self._restoring.close()

    def stop_first(self, stop: Callable[[], object]) -> None:
        """`stop` may be called on any thread, and between any two lines of the main one, as `Dobot.stop` may."""
        self._stops.append(stop)

    def console_event(self, event: int) -> bool:
        """Windows calls this on a thread of its own, and ends the process as soon as it returns."""
        if event not in (_CONSOLE_CLOSE, _LOG_OFF, _SHUT_DOWN):
            return False  # Ctrl-C and Ctrl-Break go on to arrive as signals
        self._stop()
        _thread.interrupt_main(signal.SIGTERM)
        self._cleaned_up.wait(_WINDOWS_WAITS_S)
        return True

    def _signalled(self, number: int, frame: FrameType | None) -> None:
        # A closing terminal hangs up twice, and the second must not cut the clean-up short.
        if self.was_asked and number != signal.SIGINT:
            return
        self.was_asked = True
        self._stop()
        raise KeyboardInterrupt if number == signal.SIGINT else SystemExit(128 + number)

    def _stop(self) -> None:
        for stop in self._stops:
            stop()


@contextlib.contextmanager
def _console_handler(handle: Callable[[int], bool]) -> Iterator[None]:
    with contextlib.ExitStack() as removing:
        if sys.platform == "win32":
            handler = ctypes.WINFUNCTYPE(ctypes.c_int, ctypes.c_uint)(handle)
            ctypes.windll.kernel32.SetConsoleCtrlHandler(handler, True)
            removing.callback(ctypes.windll.kernel32.SetConsoleCtrlHandler, handler, False)
        yield
