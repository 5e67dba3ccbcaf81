"""Fitting a `EyeModel`: robust Gaussian-process regression whose prior mean is a model of eyes in general.

With few looks the prior carries the estimate; with more, these eyes' appearance corrects it. Each eye is a sample
of its own, and as the two are near mirror images, what one shows teaches the other.
"""

from collections.abc import Sequence

import numpy as np

from gazearm.gaze.calibration.examples import FEW_LOOKS, Look, examples
from gazearm.gaze.calibration.model import SCREENS_PER_RADIAN, Axis, EyeModel, Posture
from gazearm.gaze.face.appearance import EYE_LENGTH, PARTS, nearness_to_lids, sketch
from gazearm.gaze.face.drawn import downward_weights
from gazearm.gaze.face.features import Eye, Features, eye_rows
from gazearm.gaze.face.mesh import Floats

APPEARANCE_SD = 1.5  # of the prior, in screens
GAIN_SD = 0.3  # relative to the geometric gain
SYMMETRY = 0.95  # the correlation between the two eyes' weights
OUTLIER_SDS = 2.3
# What is peculiar to a look takes some of the weight that belongs to the gaze, the more so the fewer the looks that
# differ along an axis. Across, the geometry leaves little to learn. In squared screens.
DILUTION = (0.0, 0.12)
MAX_DILUTION = 0.4
MIN_SPAN = 0.25  # of the screen: targets closer than this along an axis do not measure it
FAR_SCREENS = 0.8  # from the middle of the targets, by the geometry: surely off the screen
CLOSED_SHARE = 0.6  # of the usual gap between the lids; a look at the bottom of a screen leaves about 0.85
LOWERED_SHARE = 0.92  # of the gap at the bottom of the screen
NARROWING, MAX_NARROWING, NARROWING_WEIGHT = 0.2, 0.4, 0.3  # of the usual gap, from the top of a screen to its bottom


def fit(looks: Sequence[Look], eye: Eye, mirrored: bool, like: EyeModel | None = None) -> tuple[EyeModel, Floats]:
    """The model, and for each look the error (u, v) with which the other looks predict it.

    `like` says which axes count as measured, when a look has been held out of its calibration.
    """
    rows = eye_rows(eye, mirrored)
    # Lids that stayed low for a whole look were looking down, not blinking.
    held = [0.8 * float(look.gaps(rows).mean()) for look in looks if len(look.frames) >= 10]
    looks = [look.without_blinks(rows) for look in looks]
    frames = [frame for look in looks for frame in look.frames]
    posture = Posture(
        size=float(np.median([frame.size for frame in frames])), roll_rad=_usual_roll_rad(frames), mirrored=mirrored
    )
    centre, table, noise = examples(looks, posture, rows)
    eyes = len(centre)
    table, noise = table.reshape(len(table) * eyes, -1), noise.repeat(eyes, axis=0)
    is_look = np.arange(len(table)) < len(looks) * eyes
    side = np.arange(len(table)) % eyes
    same_eye = side[:, None] == side

    # Each part of the appearance is fitted alone and the fits are averaged. In a single fit, glare that happens to
    # explain the few looks would relieve the other parts of explaining them.
    count = PARTS if len(looks) <= FEW_LOOKS else 1
    nearness = np.tile(nearness_to_lids(), eyes)
    parts = (table[:, 4:] * nearness[:EYE_LENGTH]).reshape(len(table), count, -1).swapaxes(0, 1)
    likeness = APPEARANCE_SD**2 * count * parts @ parts.swapaxes(1, 2)
    intercepts = same_eye * np.outer(is_look, is_look)

    shown = np.array([look.target for look in looks])
    axes, errors = [], []
    for index, gain in enumerate(SCREENS_PER_RADIAN):
        gain = -gain if mirrored and index == 0 else gain
        geometric = gain * table[:, 2 + index]
        # Looking right turns one eye toward the nose and the other away; looking down turns both alike.
        sharing = np.where(np.eye(eyes), 1.0, SYMMETRY if index else -SYMMETRY)
        kernels = likeness * sharing[side][:, side] + GAIN_SD**2 * np.outer(geometric, geometric) + intercepts
        general = gain * downward_weights() if index else np.zeros(EYE_LENGTH)
        unexplained = table[:, index] - geometric - table[:, 4:] @ general
        duals, misses = _solve_robustly(kernels, noise[:, index] ** 2, unexplained, len(looks), eyes)
        own = APPEARANCE_SD**2 * ((sharing[:, side] * duals[:, None]) @ parts).swapaxes(0, 1).ravel() * nearness
        dilution = DILUTION[index] / max(len(looks) * shown[:, index].var(), 1e-9)
        weights = (own + np.tile(general, eyes)) / eyes * (1 + min(dilution, MAX_DILUTION))
        dual = duals.mean(axis=0)
        axes.append(
            Axis(
                intercept=centre[0, index] + dual @ is_look / eyes - weights @ centre[:, 4:].ravel(),
                gain=gain * (1 + GAIN_SD**2 * dual @ geometric),
                mean_angle=centre[:, 2 + index].mean(),
                mean_target=shown[:, index].mean(),
                far=max(FAR_SCREENS, 1.5 * float(np.percentile(np.abs(geometric[is_look]), 75))),
                weights=weights.round(7).tolist(),
                measured=like.axes[index].measured if like else bool(np.ptp(shown[:, index]) >= MIN_SPAN),
            )
        )
        errors.append(misses.mean(axis=(0, 2)))

    gaps = np.array([look.gaps(rows).mean() for look in looks])
    model = EyeModel(
        eye=eye,
        posture=posture,
        axes=(axes[0], axes[1]),
        closed_below=min([CLOSED_SHARE * float(np.median(gaps)), *held]),
        lowered_below=LOWERED_SHARE * _gap_at_bottom(gaps, shown[:, 1]),
        face_sketch=sketch(np.mean([frame.face for frame in frames], axis=0)).round(4).tolist(),
    )
    return model, np.column_stack(errors)


def general_reading(looks: Sequence[Look], rows: slice) -> Floats:
    """How far down each look went, in screens from the mean look, by what holds for all eyes and with no fitting."""
    open_eyed = (look.without_blinks(rows).frames for look in looks)
    down_rad = np.array(
        [np.mean([f.angles[rows, 1] + f.appearance[rows] @ downward_weights() for f in frames]) for frames in open_eyed]
    )
    reading: Floats = SCREENS_PER_RADIAN[1] * (down_rad - down_rad.mean())
    return reading


def _usual_roll_rad(frames: list[Features]) -> float:
    """Upside down, the roll flickers between -pi and pi."""
    return float(np.median(np.unwrap([frame.roll_rad for frame in frames])))


def _gap_at_bottom(gaps: Floats, v: Floats) -> float:
    usual, lower = np.median(gaps), v - v.mean()
    narrowing = (lower @ (1 - gaps / usual) + NARROWING_WEIGHT * NARROWING) / (lower @ lower + NARROWING_WEIGHT)
    return float(usual * (1 - np.clip(narrowing, 0, MAX_NARROWING) * np.clip(1 - np.median(v), 0, 1)))


def _solve_robustly(kernels: Floats, noise: Floats, values: Floats, looks: int, eyes: int) -> tuple[Floats, Floats]:
    """Each kernel's dual weights, and its errors (look, eye) with that look left out.

    A look that the others cannot explain is trusted less.
    """
    own = np.arange(looks * eyes).reshape(looks, eyes)
    doubt = np.zeros(kernels.shape[:2])
    for _ in range(3):
        inverses = np.linalg.inv(kernels + np.eye(len(noise)) * (noise + doubt)[:, None, :])
        duals = inverses @ values
        covariances = np.linalg.inv(inverses[:, own[:, :, None], own[:, None, :]])
        misses = -np.einsum("klij,klj->kli", covariances, duals[:, own])
        if looks < 5:  # too few to say which is the odd one out
            break
        expected = np.diagonal(covariances, axis1=2, axis2=3) - doubt[:, own]
        surprise = misses**2 / expected
        surprise /= np.maximum(np.median(surprise, axis=(1, 2), keepdims=True) / 0.455, 0.3)  # chi-squared's median
        doubt[:, own] = expected * np.maximum(surprise / OUTLIER_SDS**2 - 1, 0)
    return duals, misses
