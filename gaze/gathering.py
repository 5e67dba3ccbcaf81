"""Calibration by play, for a child who cannot yet follow nine points: a picture takes turns on the left and right."""

from gazearm.gaze.calibration import Calibration
from gazearm.gaze.estimator import CalibrationError, GazeEstimator
from gazearm.gaze.features import Eye, Features
from gazearm.gaze.intent_model import GazeModel, ScreenPoint

SIDES = ((0.14, 0.5), (0.86, 0.5))
_TURNS_A_ROUND = 4
_MOST_LOOKS = 12


class Gathering:
    """After each round of turns it fits again, to the latest looks."""

    model = GazeModel(spread=(0.09, 0.15), persistence=0.8, reaction_s=0.6)

    def __init__(self, eye: Eye) -> None:
        self._eye = eye
        self._round = Calibration(SIDES * (_TURNS_A_ROUND // 2), eye=eye)
        self._looks: list[tuple[ScreenPoint, list[Features]]] = []

    @property
    def lure(self) -> ScreenPoint | None:
        """Where the picture should be; None once enough has been gathered."""
        return self._round.target

    def feed(self, t: float, features: Features | None) -> GazeEstimator | None:
        """Gives a new estimator whenever a round ends with looks that tell the sides apart."""
        if self._round.done:
            return None
        self._round.feed(t, features)
        if not self._round.done:
            return None
        self._looks = [*self._looks, *zip(self._round.points, self._round.looks, strict=True)][-_MOST_LOOKS:]
        estimator: GazeEstimator | None = GazeEstimator(self._eye)
        try:
            frames = [(features, side) for side, look in self._looks for features in look]
            assert estimator
            estimator.calibrate([features for features, _ in frames], [side for _, side in frames])
        except CalibrationError:
            estimator = None
        if estimator is None or len(self._looks) < _MOST_LOOKS:
            self._round = Calibration(self._round.points, eye=self._eye)
        return estimator
