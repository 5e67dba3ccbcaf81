"""Calibration by play, for a child who cannot yet follow nine points: a picture takes turns on the left and right."""

from itertools import product

import numpy as np

from gazearm.gaze.calibration.model import EyeModel
from gazearm.gaze.calibration.procedure import Calibration
from gazearm.gaze.estimator import CalibrationError, GazeEstimator
from gazearm.gaze.face.features import Eye, Features
from gazearm.gaze.intent.model import GazeModel, ScreenPoint

SIDES = ((0.14, 0.5), (0.86, 0.5))

_TURNS_A_ROUND = 4
_MOST_LOOKS = 16
# By the number of looks and whether the camera seems mirrored: how many pairs of a left and a right look may be in the
# wrong order. Chance does as well once in 70 tries or more; for a mirror, where a mistake swaps the sides, in 6,000.
_MOST_SWAPPED = {(8, False): 0, (12, False): 3, (16, False): 8, (16, True): 1}


class Gathering:
    """After each round of turns it fits again, to the latest looks."""

    model = GazeModel(spread=(0.09, 0.15), persistence=0.8, reaction_s=0.6).unbiased(vertical=False)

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
        estimator = self._fitted()
        if estimator is None or len(self._looks) < _MOST_LOOKS:
            self._round = Calibration(self._round.points, eye=self._eye)
        return estimator

    def _fitted(self) -> GazeEstimator | None:
        estimator = GazeEstimator(self._eye)
        frames = [(features, side) for side, look in self._looks for features in look]
        try:
            estimator.calibrate([features for features, _ in frames], [side for _, side in frames])
        except CalibrationError:
            return None
        assert estimator.calibration
        return estimator if self._followed_the_picture(estimator.calibration) else None

    def _followed_the_picture(self, model: EyeModel) -> bool:
        """Any looks can be fitted. These must fall to their own sides more neatly than chance would have them."""
        rightward = np.sign(model.axes[0].gain)
        turns: dict[ScreenPoint, list[float]] = {side: [] for side in SIDES}
        for side, look in self._looks:
            turns[side].append(rightward * np.mean([features.angles[model.rows, 0] for features in look]))
        swapped = sum(left >= right for left, right in product(*turns.values()))
        return swapped <= _MOST_SWAPPED.get((len(self._looks), model.posture.mirrored), -1)
