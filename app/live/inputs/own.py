"""A researcher's own gaze source. If it raises or hangs, there is no gaze, and so the arm stops."""

import contextlib
import threading

from gazearm.control.own_code import OwnClass
from gazearm.errors import InputError
from gazearm.live.inputs.gaze import Choice, GazeSource
from gazearm.live.inputs.reading import Reading
from gazearm.live.inputs.streamed import Streamed
from gazearm.live.presence import Heard

_ASKED_EVERY_S = 0.005


class OwnGaze(Streamed):
    def __init__(self, choice: Choice) -> None:
        super().__init__()
        self._code = code = OwnClass.read(choice.written)
        made = code.load(GazeSource)  # type: ignore[type-abstract]
        try:
            self._source = made()
        except Exception as error:
            raise InputError(code.explain(error)) from error
        self.name = str(getattr(self._source, "name", code))
        self._page: Heard | None = None
        self._started = self._ended = False

    @property
    def ended(self) -> bool:
        return self._ended

    def read(self, page: Heard | None) -> list[Reading]:
        self._page = page
        return super().read(page)

    def fetch(self) -> list[Reading]:
        if self.closed.wait(_ASKED_EVERY_S) or self.trouble:
            return []
        try:
            if not self._started:
                self._started = True
                self._source.start(lambda: None)
            readings, self._ended = self._source.read(self._page), bool(self._source.ended)
            return [_plain(reading) for reading in readings]
        except (Exception, SystemExit) as error:
            self.trouble = f"{self._code.explain(error)} Correct it, and start gazearm again."
            return []

    def close(self) -> None:
        super().close()
        closing = threading.Thread(target=self._close_theirs, daemon=True)
        closing.start()
        closing.join(2)

    def _close_theirs(self) -> None:
        with contextlib.suppress(Exception):
            self._source.close()


def _plain(reading: Reading) -> Reading:
    """Whatever is wrong with it must come out on this thread, and not on the loop."""
    uv = None if reading.uv is None else (float(reading.uv[0]), float(reading.uv[1]))
    return Reading(float(reading.t), uv, bool(reading.fresh), bool(reading.head_moved))
