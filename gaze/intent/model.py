"""How one person's gaze points scatter around what they look at, learned from their calibration."""

import functools
import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazearm.errors import InputError

Floats = NDArray[np.float64]
ScreenPoint = tuple[float, float]

MIN_SAMPLES_A_LOOK = 5
_MIN_GAIN = 0.2  # how far the gaze must move across the screen, relative to the target
_UP_FROM_DOWN_SPREADS = 1.8
_ANY_HEIGHT_SPREADS = 1.0
_OFFSET_SD = 0.1
_LOCAL_LENGTH = 0.3
# People differ in whether their bias is one offset, a stretch, or different in each region; the looks choose.
_STRETCH_SDS = (0.0, 0.08, 0.25)
_LOCAL_SDS = (0.0, 0.04, 0.1)
_FIXATION_SDS = np.geomspace(0.004, 0.25, 24)


@dataclass(frozen=True)
class GazeModel:
    """Lengths are fractions of the screen's width and height. The defaults suit a mouse or a commercial tracker."""

    anchors: tuple[ScreenPoint, ...] = ()
    biases: tuple[ScreenPoint, ...] = ()  # the lasting error at each anchor
    spread: ScreenPoint = (0.012, 0.02)  # SD of what is left: a new bias at each fixation, and jitter
    persistence: float = 0.5  # how much of one sample's error is still there in the next
    reaction_s: float = 0.4
    vertical: bool = True  # False for gaze that tells only left from right

    def expected(self, targets: ArrayLike) -> Floats:
        """Where the gaze lands, on average, when the person looks at each target. Shape (n, 2) in and out."""
        points = np.asarray(targets, dtype=float).reshape(-1, 2)
        return points + blend(points, self.anchors) @ np.array(self.biases) if self.anchors else points

    def unbiased(self, vertical: bool) -> Self:
        """For a tracker that is right on average, or without `vertical`, right across and always at mid-height."""
        grid = tuple((u, v) for u in (0.1, 0.5, 0.9) for v in (0.1, 0.5, 0.9))
        biases = tuple((0.0, 0.0 if vertical else 0.5 - v) for _, v in grid)
        return replace(self, anchors=grid, biases=biases, vertical=vertical)

    @property
    def vertical_margin(self) -> float:
        """How far a look up or down lands from a look at the middle, in spreads, going by the poorer of the two."""
        top, middle, bottom = self.expected([(u, v) for v in (0.1, 0.5, 0.9) for u in (0.07, 0.5, 0.93)])[:, 1].reshape(
            3, 3
        ) @ (0.25, 0.5, 0.25)
        return float(min(middle - top, bottom - middle) / max(self.spread[1], 0.05))

    @property
    def moves_up_and_down(self) -> bool:
        """Whether the gaze goes with the target's height to any use, however coarsely."""
        return self.vertical_margin > _ANY_HEIGHT_SPREADS

    @property
    def tells_up_from_down(self) -> bool:
        return self.vertical_margin > _UP_FROM_DOWN_SPREADS

    @classmethod
    def from_looks(cls, looks: Sequence[tuple[ScreenPoint, ArrayLike]], reaction_s: float | None = None) -> Self:
        """Fit to (target, gaze samples) pairs, one for each fixation. A target may come more than once."""
        arrays = [(target, np.asarray(samples, dtype=float).reshape(-1, 2)) for target, samples in looks]
        arrays = [(target, samples[np.isfinite(samples).all(axis=1)]) for target, samples in arrays]
        kept = [(target, samples) for target, samples in arrays if len(samples) >= MIN_SAMPLES_A_LOOK]
        if len({target for target, _ in kept}) < 2:
            raise InputError("There was too little gaze to calibrate on. Check that the face is in view and try again.")
        targets = np.array([target for target, _ in kept])
        centres = np.array([np.median(samples, axis=0) for _, samples in kept])
        across = targets[:, 0] - targets[:, 0].mean()
        if across @ centres[:, 0] < _MIN_GAIN * (across @ across):
            raise InputError("The gaze did not follow the calibration target. Catch their attention and try again.")
        down = targets[:, 1] - targets[:, 1].mean()
        if down @ centres[:, 1] < -_MIN_GAIN * (down @ down) - 1e-9:
            raise InputError("The gaze went up when the target went down. Check the tracker, and calibrate again.")
        anchors = np.unique(targets, axis=0)
        fits = [_lasting_bias(targets, (centres - targets)[:, axis], anchors) for axis in (0, 1)]
        jitter_sd = _robust_sd(np.concatenate([samples - np.median(samples, axis=0) for _, samples in kept]))
        step_sd = _robust_sd(np.concatenate([np.diff(samples, axis=0) for _, samples in kept]))
        spread = np.hypot([fixation_sd for _, fixation_sd in fits], jitter_sd)
        model = cls(
            anchors=as_points(anchors),
            biases=as_points(np.column_stack([bias for bias, _ in fits])),
            spread=(float(spread[0]), float(spread[1])),
            persistence=float(np.clip(1 - np.mean((step_sd / spread) ** 2) / 2, 0, 1)),
            reaction_s=cls.reaction_s if reaction_s is None else reaction_s,
        )
        return replace(model, vertical=model.tells_up_from_down)

    @classmethod
    def from_recording(cls, shown: Sequence[tuple[ScreenPoint, ArrayLike]]) -> Self:
        """Fit to targets shown one after another, each with rows of (seconds since it appeared, u, v)."""
        return cls.from_looks(*split_reactions(shown))


def split_reactions(
    shown: Sequence[tuple[ScreenPoint, ArrayLike]],
) -> tuple[list[tuple[ScreenPoint, Floats]], float | None]:
    """The samples from when the gaze arrived at each target, and the usual time that it took to."""
    looks: list[tuple[ScreenPoint, Floats]] = []
    reactions_s = []
    for target, rows in shown:
        samples = np.asarray(rows, dtype=float).reshape(-1, 3)
        samples = samples[np.isfinite(samples).all(axis=1)]
        if len(samples) < 2 * MIN_SAMPLES_A_LOOK:
            continue
        arrival = len(samples) // 2
        if looks:
            old, new = np.median(looks[-1][1], axis=0), np.median(samples[arrival:, 1:], axis=0)
            still_old = np.sign((samples[:, 1:] - (old + new) / 2) @ (old - new))
            arrival = int(np.argmax(np.r_[0, np.cumsum(still_old[:-MIN_SAMPLES_A_LOOK])]))
            reactions_s.append(samples[arrival, 0])
        looks.append((target, samples[arrival:, 1:]))
    return looks, float(np.clip(np.median(reactions_s), 0.15, 2.0)) if reactions_s else None


def blend(points: Floats, anchors: tuple[ScreenPoint, ...]) -> Floats:
    """(point, anchor): how much of each anchor's bias there is at each point."""
    return _covariance(points, np.array(anchors), 0.25, 0.04) @ _dissimilarity(anchors)


@functools.lru_cache(maxsize=16)
def _dissimilarity(anchors: tuple[ScreenPoint, ...]) -> Floats:
    places = np.array(anchors)
    return np.linalg.inv(_covariance(places, places, 0.25, 0.04) + 1e-7 * np.eye(len(places))).astype(np.float64)


def nearness(these: Floats, those: Floats, length: float) -> Floats:
    """Matérn's kernel, which does not overshoot between neighbours that disagree."""
    across, down = (these[:, axis, None] - those[:, axis] for axis in (0, 1))
    scaled = np.sqrt(across**2 + down**2) * 3**0.5 / length
    correlation: Floats = (1 + scaled) * np.exp(-scaled)
    return correlation


def as_points(array: Floats) -> tuple[ScreenPoint, ...]:
    return tuple((float(u), float(v)) for u, v in array)


def _robust_sd(deviations: Floats) -> Floats:
    """Per column. Stray looks are trimmed, so they do not count as jitter."""
    limit = 3.5 * 1.4826 * np.median(np.abs(deviations), axis=0) + 1e-9
    sd: Floats = np.sqrt(np.mean(deviations**2, axis=0, where=np.abs(deviations) <= limit))
    return sd


def _covariance(these: Floats, those: Floats, stretch_sd: float, local_sd: float) -> Floats:
    local = nearness(these, those, _LOCAL_LENGTH)
    covariance: Floats = _OFFSET_SD**2 + stretch_sd**2 * (these - 0.5) @ (those - 0.5).T + local_sd**2 * local
    return covariance


def _lasting_bias(targets: Floats, errors: Floats, anchors: Floats) -> tuple[Floats, float]:
    """Gaussian-process regression averaged over its settings: the bias at the anchors, and the SD it leaves."""
    # A look that went somewhere else altogether says nothing about bias.
    deviations = np.abs(errors - np.median(errors))
    usable = deviations <= max(0.2, 4 * 1.4826 * float(np.median(deviations)))
    targets, errors = targets[usable], errors[usable]
    log_evidence, biases, variances = [], [], []
    noise = _FIXATION_SDS[:, None] ** 2
    for stretch_sd, local_sd in itertools.product(_STRETCH_SDS, _LOCAL_SDS):
        # Along the covariance's own axes, every size of fixation bias is solved at once.
        scales, axes = np.linalg.eigh(_covariance(targets, targets, stretch_sd, local_sd))
        totals, along = scales + noise, errors @ axes
        log_evidence.append(-0.5 * (along**2 / totals + np.log(totals)).sum(axis=1))
        biases.append((along / totals) @ (_covariance(anchors, targets, stretch_sd, local_sd) @ axes).T)
        # What a new look at the same place would still get wrong: its own bias, and our doubt about the lasting one.
        variances.append((2 * noise - noise**2 / totals).mean(axis=1))
    weights = np.exp(np.concatenate(log_evidence) - np.max(log_evidence))
    bias = np.average(np.concatenate(biases), axis=0, weights=weights)
    return bias, float(np.sqrt(np.average(np.concatenate(variances), weights=weights)))
