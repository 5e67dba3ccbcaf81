"""Fitting a `GazeModel`: robust Gaussian-process regression whose prior mean is the geometric eye model.

With few looks the geometry carries the estimate; with more, the eyes' appearance corrects it.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazearm.gaze.appearance import describe_eyes, sketch
from gazearm.gaze.features import Eye, Features, Point, eye_rows
from gazearm.gaze.mesh import Floats
from gazearm.gaze.model import SCREENS_PER_RADIAN, Axis, GazeModel, Posture, about_camera

# Prior standard deviations, in screens.
LOOK_NOISE = (0.02, 0.03)
APPEARANCE_SD = 1.0
GAIN_SD = 0.35  # relative to the geometric gain
JITTER_NOISE = 0.05  # how much the estimate may move between frames of one look
SLIP_NOISE = 0.02  # and when the patches are cut half a pixel off
OUTLIER_SDS = 2.0
JITTER_FRAMES = 6  # taken from each look
MIN_SPAN = 0.25  # of the screen: targets closer than this along an axis do not measure it
CLOSED_SHARE = 0.6  # of the usual gap between the lids; a look at the bottom of a screen leaves about 0.85


@dataclass(frozen=True)
class Look:
    """The frames of one look at one target."""

    target: Point
    frames: Sequence[Features]

    def angles(self, rows: slice) -> Floats:
        mean: Floats = np.mean([frame.angles[rows] for frame in self.frames], axis=(0, 1))
        return mean


def fit(looks: Sequence[Look], eye: Eye, mirrored: bool, like: GazeModel | None = None) -> tuple[GazeModel, Floats]:
    """The model, and for each look the error (u, v) with which the other looks predict it.

    `like` says which axes count as measured, when a look has been held out of its calibration.
    """
    rows = eye_rows(eye, mirrored)
    frames = [frame for look in looks for frame in look.frames]
    posture = Posture(
        size=float(np.median([frame.size for frame in frames])),
        roll_rad=float(np.median([frame.roll_rad for frame in frames])),
        mirrored=mirrored,
    )
    shown = np.array([look.target for look in looks])
    means, jitter = [], []
    for look in looks:
        table = np.array([_row(frame, look.target, posture, rows) for frame in look.frames])
        means.append(table.mean(axis=0))
        # Two frames of one look differ only by what the estimate should ignore.
        if len(table) > 1:
            some = np.unique(np.linspace(0, len(table) - 1, JITTER_FRAMES).round().astype(int))
            jitter.extend(table[some] - means[-1])
    centre = np.mean(means, axis=0)
    slips = _slips(looks, rows)
    table = np.vstack([means - centre, *jitter, np.pad(slips, ((0, 0), (4, 0)))])
    targets, angles, appearance = table[:, :2], table[:, 2:4], table[:, 4:]
    variance = APPEARANCE_SD**2 / (rows.stop - rows.start)
    likeness = variance * appearance @ appearance.T
    is_look = (np.arange(len(table)) < len(looks)).astype(float)

    axes, errors = [], []
    for index, gain in enumerate(SCREENS_PER_RADIAN):
        gain = -gain if mirrored and index == 0 else gain
        geometric = gain * angles[:, index]
        kernel = likeness + GAIN_SD**2 * np.outer(geometric, geometric) + np.outer(is_look, is_look)
        noise = np.repeat([LOOK_NOISE[index], JITTER_NOISE, SLIP_NOISE], [len(looks), len(jitter), len(slips)]) ** 2
        dual, error = _solve_robustly(kernel, noise, targets[:, index] - geometric, len(looks))
        weights = variance * dual @ appearance
        axes.append(
            Axis(
                intercept=centre[index] + dual @ is_look - weights @ centre[4:],
                gain=gain * max(1 + GAIN_SD**2 * dual @ geometric, 1e-3),
                mean_angle=centre[2 + index],
                mean_target=shown[:, index].mean(),
                weights=weights.round(7).tolist(),
                measured=like.axes[index].measured if like else bool(np.ptp(shown[:, index]) >= MIN_SPAN),
            )
        )
        errors.append(error)

    gaps = [np.mean([frame.openness[rows] for frame in look.frames]) for look in looks]
    model = GazeModel(
        eye=eye,
        posture=posture,
        axes=(axes[0], axes[1]),
        openness=float(np.median(gaps)),
        closed_below=CLOSED_SHARE * float(np.median(gaps)),
        face_sketch=sketch(np.mean([frame.face for frame in frames], axis=0)).round(4).tolist(),
    )
    return model, np.column_stack(errors)


def _row(frame: Features, target: Point, posture: Posture, rows: slice) -> Floats:
    """The target as it would have been from the usual posture, the two angles, and the appearance."""
    usual = about_camera(target, 1 / posture.change(frame))
    return np.concatenate([usual, frame.angles[rows].mean(axis=0), frame.appearance[rows].ravel()])


def _slips(looks: Sequence[Look], rows: slice) -> Floats:
    """How the appearance changes when the landmarks slip half a pixel across, and down."""
    patches = np.concatenate([look.frames[0].patches[rows] for look in looks[:: 1 + len(looks) // 16]])
    slipped = [np.maximum(patches + np.gradient(patches, axis=axis) / 2, 0) for axis in (-1, -2)]
    changes = np.array([describe_eyes(moved) for moved in slipped], float) - describe_eyes(patches)
    mean: Floats = changes.reshape(2, -1, looks[0].frames[0].appearance[rows].size).mean(axis=1)
    return mean


def _solve_robustly(kernel: Floats, noise: Floats, values: Floats, looks: int) -> tuple[Floats, Floats]:
    """The dual weights and leave-one-out errors. A look that the others cannot explain is trusted less."""
    doubt = np.zeros_like(noise)
    for _ in range(4):
        inverse = np.linalg.inv(kernel + np.diag(noise + doubt))
        dual, precision = inverse @ values, np.diag(inverse)[:looks]
        error, expected = dual[:looks] / precision, 1 / precision - doubt[:looks]
        if looks < 5:  # too few to say which is the odd one out
            break
        surprise = error**2 / expected
        surprise /= max(float(np.median(surprise)) / 0.455, 0.3)  # 0.455 is the median of chi-squared
        doubt[:looks] = expected * np.maximum(surprise / OUTLIER_SDS**2 - 1, 0)
    return dual, -error
