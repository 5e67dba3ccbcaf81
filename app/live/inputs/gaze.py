"""Where gaze comes from. A new source is one file, and one row in `SOURCES`."""

import pkgutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Protocol

from gazearm.control.own_code import is_own
from gazearm.errors import InputError
from gazearm.live.calibration.calibrator import Calibrator
from gazearm.live.chores import Chores
from gazearm.live.inputs.reading import Reading
from gazearm.live.presence import Heard

# Name: (how it is written after --gaze, what opens it from a `Choice`). Each is imported only when chosen.
SOURCES = {
    "webcam": ("webcam, webcam:N", "gazearm.live.inputs.webcam:open_webcam"),
    "video": ("video:FILE", "gazearm.live.inputs.webcam:open_video"),
    "lsl": ("lsl, lsl:STREAM", "gazearm.live.inputs.lsl_gaze:LslGaze"),
    "pointer": ("pointer", "gazearm.live.inputs.pointer:open_pointer"),
}


class GazeSource(Protocol):
    """Derive from this, and write `name` and `read`. The loop calls all but `close`, so none of them may wait."""

    name: str

    def read(self, page: Heard | None) -> Sequence[Reading]:
        """All that is new since the last call, oldest first. `page` is the last heard from the participant's."""

    @property
    def status(self) -> str:
        """How it is doing, in words for the operator."""
        return self.name

    @property
    def ended(self) -> bool:
        """True ends the session."""
        return False

    @property
    def farewell(self) -> str:
        """Printed when the session has ended."""
        return ""

    def calibrator(self, chores: Chores) -> Calibrator:
        return Calibrator()

    def start(self, wake: Callable[[], None]) -> None:
        """Calling `wake` from any thread has the loop read at once, and not at its next tick."""
        return

    def close(self) -> None:
        return


@dataclass(frozen=True)
class Choice:
    written: str
    real_arm: bool
    say: Callable[[str], None]

    @property
    def detail(self) -> str:
        """What follows the colon."""
        return self.written.partition(":")[2]

    def not_understood(self) -> InputError:
        usages = ", ".join(usage for usage, _ in SOURCES.values())
        return InputError(f"--gaze '{self.written}' is not understood. Use {usages} or FILE.py:Class.")


def open_gaze(choice: Choice) -> GazeSource:
    if (name := choice.written.partition(":")[0].lower()) in SOURCES:
        opener = SOURCES[name][1]
    elif is_own(choice.written):
        opener = "gazearm.live.inputs.own:OwnGaze"
    else:
        raise choice.not_understood()
    source: GazeSource = pkgutil.resolve_name(opener)(choice)
    return source
