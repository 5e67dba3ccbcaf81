"""How the tracker's lasting error changes during use: slowly all the time, and all at once when the person shifts.

The error is a field over the screen, held as its values at a few places. A Kalman filter follows it, with a prior
made of an offset, a stretch and a local part. Nobody says when the person has shifted, so a few such filters run side
by side, each for one guess at when that last happened, and the fixations weigh them. Nor is it known which target a
fixation meant, so each counts toward every target in proportion to how well that explains it.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from gazearm.gaze.intent.fixations import Fixation
from gazearm.gaze.intent.model import Floats, GazeModel, ScreenPoint, as_points, blend, nearness

ANCHORS: tuple[ScreenPoint, ...] = (
    *((u, v) for v in (0.1, 0.9) for u in (0.07, 0.285, 0.5, 0.715, 0.93)),
    *((u, 0.5) for u in (0.07, 0.5, 0.93)),
)

# What a shift does to the error: SDs across and down, in screens.
_OFFSET_SD = (0.07, 0.12)
_STRETCH_SD = (0.18, 0.28)
_SHEAR_SD = 0.1
_LOCAL_SD = (0.08, 0.12)
_LOCAL_LENGTH = 0.25
_SHIFT_CHANCE = 0.015  # between two fixations
_CREEP = 0.004  # of a shift's variance, between two fixations
_GUESSES = 4
_FIXATION_SHARE = 0.8  # of the spread: what is left of it in the middle of a whole fixation
_LEAST_NOISE = np.array([0.02, 0.03])
_STRAY_AREA = 1.5  # in screens
_SPREAD_MEMORY = 16  # fixations


def _shift_covariance() -> Floats:
    places = np.array(ANCHORS)
    along = [np.outer(side, side) for side in (places - 0.5).T]
    local = nearness(places, places, _LOCAL_LENGTH)
    return np.array(
        [
            _OFFSET_SD[axis] ** 2
            + _STRETCH_SD[axis] ** 2 * along[axis]
            + _SHEAR_SD**2 * along[1 - axis]
            + _LOCAL_SD[axis] ** 2 * local
            for axis in (0, 1)
        ]
    )


SHIFT_COVARIANCE = _shift_covariance()  # (axis, anchor, anchor)


@dataclass(frozen=True)
class Candidates:
    """What a fixation may have meant. Whatever `chances` leave of 1 is a stray look at nothing in particular."""

    places: Floats  # (n, 2)
    extents: Floats  # (n, 2): the SD of where on it the person looks
    chances: Floats  # (n,)

    @classmethod
    def surely(cls, place: ScreenPoint) -> "Candidates":
        return cls(np.array([place]), np.zeros((1, 2)), np.array([0.95]))


class Drift:
    """`model` is the calibration's, brought up to date."""

    def __init__(self, model: GazeModel) -> None:
        self.model = model
        places = np.array(ANCHORS)
        self._means = (model.expected(places) - places).T[None]  # (guess, axis, anchor)
        # A calibration looks at each place about twice.
        known = self.noise[:, None, None] ** 2 / 2 * np.eye(len(places))
        self._covariances = np.linalg.inv(np.linalg.inv(SHIFT_COVARIANCE) + np.linalg.inv(known))[None]
        self._weights = np.ones(1)

    @property
    def noise(self) -> Floats:
        """The SD of a fixation's middle about where it is expected, were the field known."""
        return np.maximum(_FIXATION_SHARE * np.array(self.model.spread), _LEAST_NOISE)

    def doubt(self, places: Floats) -> Floats:
        """(place, axis): the SD of the lasting error there."""
        shares, (_, covariance) = blend(places, ANCHORS), self._merged(slice(None))
        doubt: Floats = np.sqrt(((shares @ covariance) * shares).sum(axis=2).T)
        return doubt

    def suspect_shift(self, chance: float) -> None:
        mean, covariance = self._merged(slice(None))
        if len(self._weights) == _GUESSES:
            order = np.argsort(-self._weights)
            self._means, self._covariances = self._means[order], self._covariances[order]
            self._weights = self._weights[order]
            self._means[-2], self._covariances[-2] = self._merged(slice(-2, None))
            self._weights[-2] += self._weights[-1]
        kept = _GUESSES - 1
        self._means = np.concatenate([self._means[:kept], [mean]])
        self._covariances = np.concatenate([self._covariances[:kept], [covariance + SHIFT_COVARIANCE]])
        self._weights = np.append((1 - chance) * self._weights[:kept], chance)

    def let_time_pass(self) -> None:
        """Between two fixations of ordinary use."""
        self._covariances = self._covariances + _CREEP * SHIFT_COVARIANCE
        self.suspect_shift(_SHIFT_CHANCE)

    def learn(self, fixation: Fixation, meant: Candidates) -> None:
        # Nobody knows how a person spreads their looks over an area, so those say nothing of the stretch.
        is_spot = (meant.extents == 0).all(axis=1)
        shares = blend(np.where(is_spot[:, None], meant.places, 0.5), ANCHORS)
        # Shaped (guess, axis, candidate), with a last axis for the anchor where there is one.
        pulls = shares @ self._covariances
        doubts = (pulls * shares).sum(axis=3)
        noises = (self.noise**2 + meant.extents**2).T
        variances = doubts + noises
        misses = (fixation.centre - meant.places).T - self._means @ shares.T
        fits = meant.chances * (np.exp(-(misses**2) / variances / 2) / np.sqrt(math.tau * variances)).prod(axis=1)
        evidence = fits.sum(axis=1) + (1 - meant.chances.sum()) / _STRAY_AREA
        blame = (fits / evidence[:, None])[:, None]

        steps = pulls * (misses / variances)[..., None]
        step = (blame[..., None] * steps).sum(axis=2)
        learnt = (pulls * (blame / variances)[..., None]).swapaxes(2, 3) @ pulls
        unsure = (steps * blame[..., None]).swapaxes(2, 3) @ steps - step[..., None] * step[..., None, :]
        self._means, self._covariances = self._means + step, self._covariances - learnt + unsure
        self._weights = np.maximum(self._weights * evidence / (self._weights @ evidence), 1e-12)

        # Only a look at one definite spot shows how far a fixation lands from where it was aimed.
        definite = self._weights[:, None, None] * blame * is_spot
        own_miss = (misses * noises / variances) ** 2 + doubts * noises / variances
        spread = np.square(self.model.spread)
        seen = own_miss + (1 - _FIXATION_SHARE**2) / 0.5 * fixation.jitter[:, None] ** 2
        spread += (definite * (seen - spread[:, None])).sum(axis=(0, 2)) / _SPREAD_MEMORY
        across, down = np.sqrt(spread).tolist()
        biases = as_points(self._merged(slice(None))[0].T)
        self.model = replace(self.model, anchors=ANCHORS, biases=biases, spread=(across, down))

    def _merged(self, guesses: slice) -> tuple[Floats, Floats]:
        weights = self._weights[guesses] / self._weights[guesses].sum()
        mean = np.einsum("g,gai->ai", weights, self._means[guesses])
        apart = self._means[guesses] - mean
        spreads = self._covariances[guesses] + apart[..., None] * apart[..., None, :]
        return mean, np.einsum("g,gaij->aij", weights, spreads)
