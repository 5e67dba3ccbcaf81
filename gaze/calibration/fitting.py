"""Fitting a `EyeModel`: robust Gaussian-process regression whose prior mean is the geometric eye model.

With few looks the geometry carries the estimate; with more, the eyes' appearance corrects it. Each eye is a sample
of its own, and as the two are near mirror images, what one shows teaches the other.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazearm.gaze.calibration.model import SCREENS_PER_RADIAN, Axis, EyeModel, Posture, about_camera
from gazearm.gaze.face.appearance import PARTS, describe_eyes, sketch
from gazearm.gaze.face.features import Eye, Features, Point, eye_rows
from gazearm.gaze.face.mesh import Floats

# Prior standard deviations, in screens.
LOOK_NOISE = (0.03, 0.045)
APPEARANCE_SD = 1.25
GAIN_SD = 0.3  # relative to the geometric gain
JITTER_NOISE = 0.03  # how much one eye's estimate may move between frames of one look
SLIP_NOISE = 0.05  # and when its patches are cut half a pixel off
SYMMETRY = 0.9  # the correlation between the two eyes' weights
OUTLIER_SDS = 2.0
JITTER_FRAMES = 4  # taken from each look
FEW_LOOKS = 100
MIN_SPAN = 0.25  # of the screen: targets closer than this along an axis do not measure it
FAR_SCREENS = 0.8  # from the middle of the targets, by the geometry: surely off the screen
CLOSED_SHARE = 0.6  # of the usual gap between the lids; a look at the bottom of a screen leaves about 0.85


@dataclass(frozen=True)
class Look:
    """The frames of one look at one target."""

    target: Point
    frames: Sequence[Features]


def fit(looks: Sequence[Look], eye: Eye, mirrored: bool, like: EyeModel | None = None) -> tuple[EyeModel, Floats]:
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
    centre, table = _examples(looks, posture, rows)
    examples, eyes, _ = table.shape
    table = table.reshape(examples * eyes, -1)
    is_look = np.arange(len(table)) < len(looks) * eyes
    side = np.tile(np.arange(eyes), examples)
    same_eye = side[:, None] == side

    # Each part of the appearance is fitted alone and the fits are averaged. In a single fit, glare that happens to
    # explain the few looks would relieve the other parts of explaining them.
    count = PARTS if len(looks) <= FEW_LOOKS else 1
    parts = table[:, 4:].reshape(len(table), count, -1).swapaxes(0, 1)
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
        noise = np.where(is_look, LOOK_NOISE[index], JITTER_NOISE)
        noise[-2 * eyes :] = SLIP_NOISE
        duals, misses = _solve_robustly(kernels, noise**2, table[:, index] - geometric, len(looks), eyes)
        weights = APPEARANCE_SD**2 / eyes * ((sharing[:, side] * duals[:, None]) @ parts).swapaxes(0, 1).ravel()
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

    gaps = [float(np.mean([frame.openness[rows] for frame in look.frames])) for look in looks]
    # Lids that stayed low for a whole look were looking down, not blinking.
    held = [0.8 * gap for gap, look in zip(gaps, looks, strict=True) if len(look.frames) >= 10]
    model = EyeModel(
        eye=eye,
        posture=posture,
        axes=(axes[0], axes[1]),
        closed_below=min([CLOSED_SHARE * float(np.median(gaps)), *held]),
        face_sketch=sketch(np.mean([frame.face for frame in frames], axis=0)).round(4).tolist(),
    )
    return model, np.column_stack(errors)


def _examples(looks: Sequence[Look], posture: Posture, rows: slice) -> tuple[Floats, Floats]:
    """The mean look, and differences from it shaped (example, eye, column). Columns: target, angles, appearance.

    First comes each look's mean. The rest are changes that must not move the estimate: between frames of one look,
    and last, two for landmarks that slip across and down.
    """
    means, jitter = [], []
    for look in looks:
        # Each target as it would have been from the usual posture.
        targets = np.array([about_camera(look.target, 1 / posture.change(frame)) for frame in look.frames])
        angles = np.array([frame.angles[rows] for frame in look.frames])
        appearance = np.array([frame.appearance[rows] for frame in look.frames])
        table = np.concatenate([np.broadcast_to(targets[:, None], angles.shape), angles, appearance], axis=2)
        means.append(table.mean(axis=0))
        if len(table) > 1 and len(looks) <= FEW_LOOKS:
            some = np.unique(np.linspace(0, len(table) - 1, JITTER_FRAMES).round().astype(int))
            jitter.extend(table[some] - means[-1])
    centre = np.mean(means, axis=0)

    patches = np.concatenate([look.frames[0].patches[rows] for look in looks[:: 1 + len(looks) // 16]])
    slipped = [describe_eyes(np.maximum(patches + np.gradient(patches, axis=axis) / 2, 0)) for axis in (-1, -2)]
    slips = np.pad(slipped - describe_eyes(patches), ((0, 0), (0, 0), (4, 0))).reshape(2, -1, *centre.shape)
    return centre, np.array([*(means - centre), *jitter, *slips.mean(axis=1)])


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
