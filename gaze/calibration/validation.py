"""How good a calibration is, region by region, and which controls it will support."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gazearm.gaze.calibration.fitting import Look, fit
from gazearm.gaze.calibration.model import ASPECT, EyeModel
from gazearm.gaze.calibration.procedure import Calibration
from gazearm.gaze.estimator import CalibrationError, GazeEstimator
from gazearm.gaze.face.features import Features, Point
from gazearm.gaze.face.mesh import Floats

ARROW_REACH = (0.42, 0.4)  # from the centre of the screen
EIGHT_HITS, STEER_HITS, USABLE_HITS = 0.85, 0.75, 0.5  # shares of single frames nearest the arrow meant
POINT_ERROR = 0.03  # of the diagonal: about the size of a block in the table view
ENOUGH_POINTS = 5
REDO_ERROR, REDO_RATIO = 0.1, 2.0


@dataclass(frozen=True, eq=False)
class Region:
    target: Point
    error: float  # the mean, as a fraction of the screen's diagonal; NaN if there was no look
    samples: Floats  # (n, 2): estimates from frames that the calibration had not seen


@dataclass(frozen=True, eq=False)
class Validation:
    regions: tuple[Region, ...]  # one for each point, in order
    error: float
    worst: int | None  # the point worth redoing
    directions: Literal[8, 4]
    mode: Literal["step", "steer", "point"]
    usable: bool
    summary: str


def validate(estimator: GazeEstimator, calibration: Calibration, aspect: float = ASPECT) -> Validation:
    """Judge `estimator` on fresh looks. `aspect` is the window's width over its height."""
    if estimator.calibration is None:
        raise CalibrationError("Gaze is not calibrated yet. Calibrate before validating.")
    samples = [[estimator.predict(frame) for frame in look] for look in calibration.looks]
    return _judge(calibration.points, samples, estimator.calibration, aspect)


def cross_validate(calibration: Calibration, aspect: float = ASPECT) -> Validation:
    """Judge a calibration with no more looks: each point is estimated from the others, which errs on the poor side.

    With under five points none can be spared. The second half of each look is then estimated from the first halves,
    which errs on the good side, so no more than four directions are advised.
    """
    whole = calibration.finish().calibration
    assert whole is not None
    looks = [Look(point, frames) for point, frames in zip(calibration.points, calibration.looks, strict=True)]
    seen = [look for look in looks if look.frames]

    def estimate(frames: Sequence[Features], known: list[Look]) -> list[Point]:
        model, _ = fit(known, whole.eye, whole.posture.mirrored, like=whole)
        return [model.locate(frame) for frame in frames]

    if len(seen) < ENOUGH_POINTS:
        halves = [Look(look.target, look.frames[: (len(look.frames) + 1) // 2]) for look in seen]
        samples = [estimate(look.frames[len(look.frames) // 2 :], halves) for look in looks]
    else:
        samples = [estimate(look.frames, [other for other in seen if other is not look]) for look in looks]
    return _judge(calibration.points, samples, whole, aspect)


def _judge(points: list[Point], samples: list[list[Point]], model: EyeModel, aspect: float) -> Validation:
    scale = np.array([aspect, 1]) / math.hypot(aspect, 1)
    regions = []
    for point, estimates in zip(points, samples, strict=True):
        table = np.array(estimates).reshape(-1, 2)
        distances = np.linalg.norm((table.clip(0, 1) - point) * scale, axis=1)
        regions.append(Region(point, float(distances.mean()) if estimates else math.nan, table))
    seen = [region for region in regions if len(region.samples)]
    if not seen:
        raise CalibrationError("No face was seen. Check that the camera sees the face, well lit, and try again.")
    errors = np.array([region.error for region in regions])
    error = float(np.nanmean(errors))
    worst = int(np.argmax(errors))  # a point with no look comes first
    stands_out = math.isnan(errors[worst]) or errors[worst] > max(REDO_ERROR, REDO_RATIO * np.nanmedian(errors))

    grid = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    nine, five = (_hits(seen, 0.5 + layout * ARROW_REACH) for layout in (grid, grid[np.abs(grid).sum(axis=1) < 2]))
    both_ways = all(axis.measured for axis in model.axes)
    directions: Literal[8, 4] = 8 if both_ways and len(seen) >= ENOUGH_POINTS and nine >= EIGHT_HITS else 4
    mode: Literal["step", "steer", "point"] = "steer" if both_ways and five >= STEER_HITS else "step"
    if directions == 8 and error <= POINT_ERROR:
        mode = "point"
    usable = five >= USABLE_HITS

    advice = f"use {directions} directions in {mode} mode"
    across = np.array([(region.target[0], np.median(region.samples[:, 0])) for region in seen])
    if np.ptp(across, axis=0).min() > 0.25 and np.corrcoef(across.T)[0, 1] < -0.7:
        advice, usable = "left and right are swapped, so the camera may now be mirrored; calibrate again", False
    elif not usable:
        advice = "that is too much for arrows, so check the light and the distance and calibrate again"
    elif not both_ways:
        advice = f"only {'left and right' if model.axes[0].measured else 'up and down'} can be told apart so far"
    if stands_out:
        advice += f", and redo the {_place(points[worst])} point"
    summary = f"Gaze is off by {error:.0%} of the screen's diagonal on average: {advice}."
    return Validation(tuple(regions), error, worst if stands_out else None, directions, mode, usable, summary)


def _hits(regions: list[Region], arrows: Floats) -> float:
    """The share of frames that would land nearest the arrow meant, each arrow taking the nearest region's misses."""
    shares = []
    for index, arrow in enumerate(arrows):
        region = min(regions, key=lambda region: math.dist(region.target, arrow))
        landed = region.samples - region.target + arrow
        shares.append(np.mean(np.linalg.norm(landed[:, None] - arrows, axis=2).argmin(axis=1) == index))
    return float(np.mean(shares))


def _place(point: Point) -> str:
    column, row = (min(max(int(3 * coordinate), 0), 2) for coordinate in point)
    return f"{('top', '', 'bottom')[row]} {('left', '', 'right')[column]}".strip() or "centre"
