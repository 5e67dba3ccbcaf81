"""How good a calibration is, region by region, and which controls it will support."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal

import numpy as np

from gazearm.gaze.calibration.examples import Look
from gazearm.gaze.calibration.fitting import MIN_SPAN, fit, general_reading
from gazearm.gaze.calibration.model import ASPECT, EyeModel
from gazearm.gaze.estimator import INVERTED, OPPOSED, CalibrationError, GazeEstimator, correlation
from gazearm.gaze.face.features import Eye, Features, Point
from gazearm.gaze.face.mesh import Floats

if TYPE_CHECKING:
    from gazearm.gaze.calibration.procedure import Calibration

ARROW_REACH = (0.42, 0.4)  # from the centre of the screen
EIGHT_HITS, STEER_HITS, USABLE_HITS = 0.85, 0.75, 0.5  # shares of single frames nearest the arrow meant
ONE_AXIS_HITS = 0.65  # the same, for two arrows and the centre
MAX_ERROR = 0.2  # of the diagonal; always guessing the middle gives about 0.35
FOLLOWING, MIN_TRAVEL = 0.5, 0.2  # the least correlation with the targets, and share of their way
FEW_FOLLOWING, CLEAR_TRAVEL = 0.7, 0.3  # the same under five points, and a share that is no mere noise
INVERTED_MAJORITY = 0.15
ASTRAY = 0.2  # of the width: a look that the others place this far off went elsewhere
POINT_ERROR = 0.03  # of the diagonal: about the size of a block in the table view
ENOUGH_POINTS = 5
REDO_ERROR, REDO_RATIO = 0.1, 2.0
STRAY_LOOK = (
    "The eyes did not follow the points: at least one look went elsewhere. Draw attention to each and try again. "
    "With five points or more, one stray look matters less."
)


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
    directions: Literal[8, 4, 2]  # 2 if only one axis follows the targets
    mode: Literal["step", "steer", "point"]
    usable: bool
    summary: str


def validate(estimator: GazeEstimator, calibration: "Calibration", aspect: float = ASPECT) -> Validation:
    """Judge `estimator` on fresh looks. `aspect` is the window's width over its height."""
    if estimator.calibration is None:
        raise CalibrationError("Gaze is not calibrated yet. Calibrate before validating.")
    samples = [[estimator.predict(frame, held=True) for frame in look] for look in calibration.looks]
    return _judge(calibration.points, samples, estimator.calibration, aspect)


def cross_validate(calibration: "Calibration", aspect: float = ASPECT) -> Validation:
    """Judge a calibration with no more looks: each point is estimated from the others, which errs on the poor side.

    With under five points none can be spared. The second half of each look is then estimated from the first halves,
    which errs on the good side, so no more than four directions are advised.
    """
    return fit_and_judge(calibration.gathered, calibration.eye, aspect)[1]


def fit_and_judge(looks: list[Look], eye: Eye, aspect: float = ASPECT) -> tuple[EyeModel, Validation]:
    """Where the eyes follow the points only left and right, v is left unmeasured."""
    points = [look.target for look in looks]
    model, samples = _fit_and_hold_out(looks, eye)
    validation = _judge(points, samples, model, aspect)
    seen = [look for look in looks if look.frames]
    few = len(seen) < ENOUGH_POINTS
    if few and model.axes[0].measured:
        _refuse_a_stray_look(seen, model)
    if not all(axis.measured for axis in model.axes):
        return model, validation

    # A fit will follow any points, even upside down, so it is also held against what is true of all eyes.
    v, down = np.array([look.target[1] for look in seen]), general_reading(seen, model.rows)
    votes = np.sign(down[:, None] - down) * np.sign(v[:, None] - v)  # one blink cannot swing a vote among all pairs
    if few:
        moved = down.std() >= MIN_TRAVEL * v.std()
        follows, inverted = moved and correlation(down, v) >= FEW_FOLLOWING, moved and correlation(down, v) < OPPOSED
    else:
        follows = validation.directions != 2
        inverted = follows and votes.sum() < -INVERTED_MAJORITY * np.abs(votes).sum()
    if inverted:
        raise CalibrationError(INVERTED)
    if few and not follows and down.std() >= CLEAR_TRAVEL * v.std():
        raise CalibrationError(STRAY_LOOK)
    if not follows:
        model, samples = _fit_and_hold_out([look.levelled() for look in looks], eye)
        validation = _judge(points, samples, model, aspect)
    return model, validation


def _refuse_a_stray_look(looks: list[Look], model: EyeModel) -> None:
    """Two or three looks cannot reach a point beyond them, but must place one that lies between them."""
    for look in looks:
        others = [other for other in looks if other is not look]
        sides = [other.target[0] for other in others]
        if max(sides) - min(sides) < MIN_SPAN or not min(sides) <= look.target[0] <= max(sides):
            continue
        if abs(np.median([u for u, _ in _estimate(look.frames, others, model)]) - look.target[0]) > ASTRAY:
            raise CalibrationError(STRAY_LOOK)


def _estimate(frames: Sequence[Features], known: list[Look], like: EyeModel) -> list[Point]:
    model, _ = fit(known, like.eye, like.posture.mirrored, like)
    return [model.locate(frame, held=True) for frame in frames]


def _fit_and_hold_out(looks: list[Look], eye: Eye) -> tuple[EyeModel, list[list[Point]]]:
    """The model of all the looks, and for each look estimates that were made without it."""
    estimator = GazeEstimator(eye)
    shown = [(frame, look.target) for look in looks for frame in look.frames]
    estimator.calibrate([frame for frame, _ in shown], [target for _, target in shown])
    whole = estimator.calibration
    assert whole is not None
    if not whole.axes[1].measured and np.ptp([target[1] for _, target in shown]) >= MIN_SPAN:
        looks = [look.levelled() for look in looks]
    seen = [look for look in looks if look.frames]

    if len(seen) < ENOUGH_POINTS:
        halves = [Look(look.target, look.frames[: (len(look.frames) + 1) // 2]) for look in seen]
        samples = [_estimate(look.frames[len(look.frames) // 2 :], halves, whole) for look in looks]
    else:
        samples = [_estimate(look.frames, [other for other in seen if other is not look], whole) for look in looks]
    return whole, samples


def _judge(points: list[Point], samples: list[list[Point]], model: EyeModel, aspect: float) -> Validation:
    tables = [np.array(estimates).reshape(-1, 2) for estimates in samples]
    medians = [(point, np.median(table, axis=0)) for point, table in zip(points, tables, strict=True) if len(table)]
    if not medians:
        raise CalibrationError("No face was seen. Check that the camera sees the face, well lit, and try again.")
    shown, landed = np.array(medians).transpose(1, 2, 0)
    spanned = np.ptp(shown, axis=1) >= MIN_SPAN
    agreement = np.array([correlation(*pair) for pair in zip(shown, landed, strict=True)])
    swapped = spanned & (np.ptp(landed, axis=1) > MIN_SPAN) & (agreement < OPPOSED)
    follows_down = agreement[1] >= FOLLOWING and agreement[1] * landed[1].std() >= MIN_TRAVEL * shown[1].std()
    across = model.axes[0].measured
    down = model.axes[1].measured and bool(follows_down or not spanned[1] or not across)

    # An axis that is not used adds nothing to the error.
    scale = np.array([aspect * across, down]) / math.hypot(aspect, 1)
    regions = []
    for point, table in zip(points, tables, strict=True):
        distances = np.linalg.norm((table.clip(0, 1) - point) * scale, axis=1)
        regions.append(Region(point, float(distances.mean()) if len(table) else math.nan, table))
    errors = np.array([region.error for region in regions])
    error = float(np.nanmean(errors))
    worst = int(np.argmax(errors))  # a point with no look comes first
    stands_out = math.isnan(errors[worst]) or errors[worst] > max(REDO_ERROR, REDO_RATIO * np.nanmedian(errors))

    directions, mode, usable = _controls([region for region in regions if len(region.samples)], error, across, down)
    advice = f"use {directions} directions in {mode} mode"
    if swapped[0]:
        advice, usable = "left and right are swapped, so the camera may now be mirrored; calibrate again", False
    elif swapped[1] and model.axes[1].measured:
        advice, usable = "up and down are swapped; check that the screen is the right way up and calibrate again", False
    elif not usable:
        advice = "that is too much for arrows, so check the light and the distance and calibrate again"
    elif not down:
        advice = "only left and right can be told apart, so the controls will be laid out left and right"
    elif not across:
        advice = "only up and down can be told apart so far"
    if stands_out:
        advice += f", and redo the {_place(points[worst])} point"
    summary = f"Gaze is off by {error:.0%} of the screen's diagonal on average: {advice}."
    return Validation(tuple(regions), error, worst if stands_out else None, directions, mode, usable, summary)


def _controls(
    seen: list[Region], error: float, across: bool, down: bool
) -> tuple[Literal[8, 4, 2], Literal["step", "steer", "point"], bool]:
    """The directions and the mode that the gaze supports, and whether it supports any."""
    grid = np.array([(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1)])
    nine, five, three = (
        _hits(seen, 0.5 + layout * ARROW_REACH)
        for layout in (grid, grid[np.abs(grid).sum(axis=1) < 2], grid[grid[:, int(across)] == 0])
    )
    if not (across and down):
        return 2, "steer" if three >= EIGHT_HITS else "step", three >= ONE_AXIS_HITS and error <= MAX_ERROR
    if len(seen) >= ENOUGH_POINTS and nine >= EIGHT_HITS:
        return 8, "point" if error <= POINT_ERROR else "steer", True
    return 4, "steer" if five >= STEER_HITS else "step", min(five, three) >= USABLE_HITS and error <= MAX_ERROR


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
