"""A calibration, validation or re-centre in progress, for a webcam or for a pointer."""

from dataclasses import dataclass, replace
from typing import Literal

from gazearm.gaze.calibration.procedure import Calibration
from gazearm.gaze.calibration.validation import Validation, cross_validate, validate
from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.face.features import Eye, Features
from gazearm.gaze.intent.model import GazeModel, ScreenPoint, split_reactions

Purpose = Literal["calibrate", "validate", "recentre"]
Pacing = Literal["auto", "operator"]

_POINTER_POINT_S = 2.5
_MAX_RECORDED = 300  # frames from the start of each point, to time the reaction


@dataclass(frozen=True)
class Result:
    summary: str
    model: GazeModel | None = None
    validation: Validation | None = None


class FaceRun:
    def __init__(self, purpose: Purpose, points: list[ScreenPoint], paced: Pacing, eye: Eye) -> None:
        self.purpose = purpose
        self.steps = Calibration(points, paced, eye)
        self._recorded: list[tuple[ScreenPoint, float, list[tuple[float, Features]]]] = []

    def feed(self, t: float, features: Features | None) -> None:
        target = self.steps.target
        if target and (not self._recorded or self._recorded[-1][0] != target):
            self._recorded.append((target, t, []))
        if target and features and len(self._recorded[-1][2]) < _MAX_RECORDED:
            self._recorded[-1][2].append((t - self._recorded[-1][1], features))
        self.steps.feed(t, features)

    def finish(self, estimator: GazeEstimator, aspect: float) -> tuple[GazeEstimator, Result]:
        """Raises InputError if the looks are no use, and then changes nothing."""
        if self.purpose == "recentre":
            estimator.recentre(self.steps.looks[0], self.steps.points[0])
            return estimator, Result("Re-centred.")
        if self.purpose == "calibrate":
            estimator, validation = self.steps.finish(), cross_validate(self.steps, aspect)
        else:
            validation = validate(estimator, self.steps, aspect)
            if not validation.usable:  # such looks must teach the decoder nothing
                return estimator, Result(validation.summary, validation=validation)
        _, reaction_s = split_reactions(
            [(target, [(t, *estimator.predict(seen)) for t, seen in frames]) for target, _, frames in self._recorded]
        )
        model = GazeModel.from_looks([(region.target, region.samples) for region in validation.regions], reaction_s)
        if self.purpose == "calibrate":
            # These errors come from fits that each left a point out. The full fit has their scatter, not their bias.
            model = replace(model, biases=((0.0, 0.0),) * len(model.anchors))
        return estimator, Result(validation.summary, model, validation)


class PointerSteps:
    """An eye tracker that moves the pointer has its own calibration. This only measures what error is left."""

    def __init__(self, points: list[ScreenPoint], paced: Pacing) -> None:
        self.points = points
        self._paced = paced
        self._shown: list[list[tuple[float, float, float]]] = [[] for _ in points]
        self._started_t: float | None = None
        self.index = 0
        self.progress = 0.0
        self.waiting_for_face = False

    @property
    def done(self) -> bool:
        return self.index >= len(self.points)

    @property
    def target(self) -> ScreenPoint | None:
        return None if self.done else self.points[self.index]

    def feed(self, t: float, gaze: ScreenPoint | None) -> None:
        self.waiting_for_face = gaze is None
        if gaze is None or self.done:
            return
        self._started_t = t if self._started_t is None else self._started_t
        rows = self._shown[self.index]
        rows[:] = [*rows[-_MAX_RECORDED:], (t - self._started_t, *gaze)]
        self.progress = min((t - self._started_t) / _POINTER_POINT_S, 1.0)
        if self.progress == 1 and self._paced == "auto":
            self.advance()

    def advance(self) -> None:
        self.index, self._started_t, self.progress = self.index + 1, None, 0.0

    def finish(self) -> Result:
        model = GazeModel.from_recording(list(zip(self.points, self._shown, strict=True)))
        across, down = (100 * spread for spread in model.spread)
        return Result(f"The pointer scatters by {across:.1f}% of the width and {down:.1f}% of the height.", model)
