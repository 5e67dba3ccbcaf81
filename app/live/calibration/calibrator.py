"""How a kind of gaze source is calibrated. The base class suits any source that gives points on the screen."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal, Protocol

from gazearm.control.messages import GazeSample
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.calibration.model import EyeModel
from gazearm.gaze.calibration.validation import Validation
from gazearm.gaze.face.features import Eye
from gazearm.gaze.intent.model import GazeModel, ScreenPoint
from gazearm.gaze.profile import Accuracy, Profile
from gazearm.live.inputs.reading import Reading
from gazearm.live.pictures import Image
from gazearm.live.requests import Pacing, Purpose

Entry = Literal["calibration", "validation", "recentre"]

POINT_S = 2.5
MAX_RECORDED = 300  # samples of each point, to time the reaction


@dataclass(frozen=True)
class Outcome:
    """One that has not passed changes nothing."""

    counts_as: tuple[Entry, ...]  # in the log
    passed: bool
    summary: str
    model: GazeModel | None = None
    calibration: EyeModel | None = None
    validation: Validation | None = None

    @property
    def accuracy(self) -> Accuracy:
        regions = self.validation.regions if self.validation else ()
        return Accuracy(
            advice=self.summary,
            regions=tuple((*each.target, each.error if math.isfinite(each.error) else None) for each in regions),
            worst=self.validation.worst if self.validation else None,
        )


class Steps(Protocol):
    """Points shown in turn."""

    points: list[ScreenPoint]
    waiting_for_face: bool

    @property
    def index(self) -> int: ...

    @property
    def progress(self) -> float: ...

    @property
    def target(self) -> ScreenPoint | None:
        """None when all have been shown."""

    def advance(self) -> None: ...

    def redo(self, index: int) -> None: ...


class Run(Protocol):
    """The looks of one calibration, validation or re-centre."""

    purpose: Purpose
    counts_as: tuple[Entry, ...]

    @property
    def steps(self) -> Steps: ...

    def feed(self, reading: Reading) -> None: ...

    def judge(self) -> Outcome:
        """A chore. It may raise InputError if the looks are no use."""


class Calibrator:
    """An eye tracker has its own calibration, so this only measures what error is left. It belongs to the loop."""

    follows_a_face = False

    @property
    def ready(self) -> bool:
        """Whether it can tell where on the screen the person looks."""
        return True

    @property
    def lure(self) -> ScreenPoint | None:
        """Where a picture calls the gaze, while a calibration is being gathered in play."""
        return None

    @property
    def learning_sides(self) -> bool:
        """Whether all that keeps two pictures from working is that left is not yet known from right."""
        return False

    @property
    def face_image(self) -> Image | None:
        return None

    def shown(self) -> dict[str, Any]:
        """For the console."""
        return {"camera": False}

    def seat(self, profile: Profile, settings: Settings) -> None:
        """Someone else is in the seat."""

    def follow(self, settings: Settings) -> None:
        """Their settings have changed."""

    def gaze_in(self, reading: Reading) -> GazeSample:
        return GazeSample(reading.t, reading.uv)

    def gather(self, readings: Sequence[Reading], shown: bool) -> Outcome | None:
        """Every tick. `shown` is whether the person can see the lure."""
        return None

    def new_run(self, purpose: Purpose, points: list[ScreenPoint], paced: Pacing, eye: Eye, aspect: float) -> Run:
        if purpose == "recentre":
            raise InputError("Re-centre the pointer in the eye tracker's own program.")
        return _PointRun(purpose, points, paced)

    def watch(self, run: Run | None) -> None:
        """Get ready for a run's looks; with None, go back to how things were."""

    def adopt(self, outcome: Outcome) -> dict[str, Any]:
        """Put an outcome that passed in force. Gives the fields that it adds to the profile."""
        return {}


class _PointRun:
    # Measuring a pointer's error is all the validation that there can be.
    counts_as: tuple[Entry, ...] = ("calibration", "validation")

    def __init__(self, purpose: Purpose, points: list[ScreenPoint], paced: Pacing) -> None:
        self.purpose, self.points, self.steps = purpose, points, self
        self.index, self.progress, self.waiting_for_face = 0, 0.0, False
        self._paced = paced
        self._shown: list[list[tuple[float, float, float]]] = [[] for _ in points]
        self._started_t: float | None = None

    @property
    def target(self) -> ScreenPoint | None:
        return self.points[self.index] if self.index < len(self.points) else None

    def feed(self, reading: Reading) -> None:
        self.waiting_for_face = reading.uv is None
        if reading.uv is None or self.target is None:
            return
        rows = self._shown[self.index]
        if self._started_t is None or reading.t - self._started_t - rows[-1][0] > 1.0:  # they must find it again
            self._started_t, rows[:] = reading.t, []
        rows[:] = [*rows[-MAX_RECORDED:], (reading.t - self._started_t, *reading.uv)]
        self.progress = min(rows[-1][0] / POINT_S, 1.0)
        if self.progress == 1 and self._paced == "auto":
            self.advance()

    def advance(self) -> None:
        self.index, self._started_t, self.progress = self.index + 1, None, 0.0

    def redo(self, index: int) -> None:
        raise InputError("Only a webcam's points can be done again one by one. Calibrate again.")

    def judge(self) -> Outcome:
        model = GazeModel.from_recording(list(zip(self.points, self._shown, strict=True)))
        across, down = (100 * spread for spread in model.spread)
        summary = f"The pointer scatters by {across:.1f}% of the width and {down:.1f}% of the height."
        return Outcome(self.counts_as, True, summary, model)
