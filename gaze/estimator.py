"""From a camera frame to a point on the screen."""

from collections.abc import Iterable, Sequence
from itertools import groupby

import numpy as np
from numpy.typing import ArrayLike

from gazearm.errors import InputError
from gazearm.gaze.calibration.examples import Look
from gazearm.gaze.calibration.fitting import CLOSED_SHARE, MIN_SPAN, fit, general_reading
from gazearm.gaze.calibration.model import SCREENS_PER_RADIAN, EyeModel
from gazearm.gaze.face import mesh
from gazearm.gaze.face.blink import SHUT
from gazearm.gaze.face.features import Eye, Features, Point, as_bgr, checked_eye, eye_rows, measure
from gazearm.gaze.face.mesh import Floats, Image, Region
from gazearm.gaze.intent.drift import Candidates, Drift
from gazearm.gaze.intent.fixations import Fixation
from gazearm.gaze.intent.model import GazeModel

MAX_FRAMES, MAX_LOOKS = 10_000, 1_000
MIN_RESPONSE = 0.13  # of the eye movement that a laptop's screen calls for
MAX_ERROR_SHARE = 0.55  # of the error of always guessing the middle
STRAY_RATIO = 3.0  # an eye with this many times the other's error is not looking where the person is
FRAME_NOISE = 0.1  # in screens
MAX_OFFSET = (0.35, 0.45)  # in screens: more than a change of posture shifts the estimate
OPPOSED, FLAT_RESPONSE = -0.7, 0.05  # a correlation, and a share of the targets' way up and down
JUMP = 0.1  # in face regions: more than a head moves between two frames
IMPLAUSIBLE_MISS, MAX_CORRECTION = 0.45, 0.25  # in screens
RECHECK_FRAMES = 60
INVERTED = (
    "The eyes went up for the low points and down for the high ones. Check that the screen is the right way up, "
    "draw attention to each point, and try again."
)


class CalibrationError(InputError):
    """The looks cannot give a usable calibration. Any earlier one still stands."""


class GazeEstimator:
    """Where on the screen a person looks, as (u, v): 0-1 from the top left, and beyond that off the screen.

    `eye` is the person's own left or right. Pass `calibration` to carry on from a saved one.
    """

    def __init__(self, eye: Eye = "both", calibration: EyeModel | None = None) -> None:
        self.eye = calibration.eye if calibration else checked_eye(eye)
        self.calibration = calibration
        self._drift: Drift | None = None
        self._region: Region | None = None
        self._shape: tuple[int, ...] = ()
        self._followed = 0

    @property
    def calibrated(self) -> bool:
        return self.calibration is not None

    def observe(self, image: Image) -> Features | None:
        """The features of the largest face in a BGR frame, or None if there is no face."""
        bgr = as_bgr(image)
        last = self._region if bgr.shape == self._shape else None
        face = mesh.fit(bgr, last) if last else None
        self._followed += 1
        jumped = bool(face and last and max(face[1].shift_from(last), face[1].growth_from(last)) > JUMP)
        if face is None or jumped or self._followed >= RECHECK_FRAMES:
            self._followed = 0
            for region in mesh.search(bgr):
                if face and not jumped and (region.shift_from(face[1]) < 0.25 or region.size < face[1].size):
                    break
                if found := mesh.fit(bgr, region):
                    face = found
                    break
        self._region, self._shape = face[1] if face else None, bgr.shape
        return measure(bgr, *face) if face else None

    def calibrate(self, features: Sequence[Features | None], targets: ArrayLike) -> None:
        """Fit to frames and the (u, v) looked at in each. Frames without a face, and blinks, are left out."""
        points = checked_points(targets)
        if len(points) != len(features):
            raise CalibrationError(f"There are {len(features)} frames but {len(points)} targets. Give one for each.")
        if len(points) > MAX_FRAMES:
            raise CalibrationError(f"A calibration takes at most {MAX_FRAMES} frames, not {len(points)}. Use fewer.")
        frames = _faces(features)
        least = max(SHUT, CLOSED_SHARE * float(np.median([self._gap(frame) for frame in frames])))
        seen = [(point, f) for point, f in zip(points, features, strict=True) if f and self._gap(f) >= least]
        looks = [Look(point, [f for _, f in run]) for point, run in groupby(seen, key=lambda pair: pair[0])]
        self.calibration, self._drift = _fit_or_refuse(looks, self.eye), None

    def predict(self, features: Features, *, held: bool = False) -> Point:
        """The point looked at: unsmoothed, and outside 0-1 for a look off the screen.

        Half-closed lids draw v to the middle, unless they have been `held` so for longer than a blink.
        """
        model = self._model()
        if not isinstance(features, Features):
            raise InputError("predict needs the features of a face. Skip frames for which observe gives None.")
        u, v = model.locate(features, held)
        if self._drift is None:
            return u, v
        du, dv = np.clip(self._drift.model.expected((u, v))[0] - (u, v), -MAX_CORRECTION, MAX_CORRECTION).tolist()
        return u + du, v + dv

    def recentre(self, features: Sequence[Features | None], uv: Point) -> None:
        """Shift every estimate so that this look lands on `uv`. Learnt drift is forgotten.

        A look too far from `uv` to have been at it raises CalibrationError, and changes nothing.
        """
        model = self._model()
        frames = [frame for frame in _faces(features) if not model.is_closed(frame)]
        if not frames:
            raise CalibrationError("The eyes were closed throughout. Try again when they are open.")
        # A miss no larger than the look's own noise is corrected by half; a large one, all but that noise.
        miss, noise = _miss(model, frames, uv), FRAME_NOISE / len(frames) ** 0.5
        # The limit is on the whole offset, so that one re-centre after another cannot creep past it.
        if (np.abs(model.offset + miss) > MAX_OFFSET).any():
            raise CalibrationError(
                "That look was too far from the point to have been at it. Draw attention to the point and try again. "
                "If the person or the camera has moved a long way, calibrate again."
            )
        du, dv = (model.offset + miss - noise * np.tanh(miss / (2 * noise))).tolist()
        self.calibration, self._drift = model.model_copy(update={"offset": (du, dv)}), None

    def learn(self, features: Sequence[Features | None], uv: Point) -> bool:
        """Correct drift from frames in which the person turned out to be looking at `uv`. False if they were no use."""
        model = self._model()
        frames = [frame for frame in features[-30:] if frame and not model.is_closed(frame)]
        if not frames:
            return False
        drift = self._drift or Drift(GazeModel(spread=(FRAME_NOISE / 2, FRAME_NOISE)))
        target = np.array(checked_points([uv])[0])
        u, v = (target - _miss(model, frames, uv)).tolist()
        if np.abs(target - drift.model.expected((u, v))).max() > IMPLAUSIBLE_MISS:
            return False
        # The field runs the other way round from a controller's: from the estimate to where the person looked.
        drift.suspect_shift(0.03 if self._drift else 0.5)
        drift.learn(Fixation(target, np.zeros(2), 1.0), Candidates.surely((u, v)))
        self._drift = drift
        return True

    def forget_drift(self) -> None:
        self._drift = None

    def _model(self) -> EyeModel:
        if self.calibration is None:
            raise CalibrationError("Gaze is not calibrated yet. Calibrate, or load a profile.")
        return self.calibration

    def _gap(self, frame: Features) -> float:
        return float(frame.openness[eye_rows(self.eye)].mean())


def checked_points(targets: ArrayLike) -> list[Point]:
    """`targets` as a list of (u, v), or an error that says what is wrong with them."""
    try:
        points = np.asarray(targets, float)
    except (TypeError, ValueError) as error:
        raise CalibrationError("Targets must be pairs of numbers (u, v).") from error
    if points.size and (points.ndim != 2 or points.shape[1] != 2):
        raise CalibrationError(f"Targets must be pairs of numbers (u, v), not an array of shape {points.shape}.")
    if not (np.abs(points - 0.5) <= 1.5).all():
        raise CalibrationError("A target is not a finite point on the screen. Give (u, v) from 0 to 1, not pixels.")
    return [(u, v) for u, v in points.tolist()]


def correlation(these: Floats, those: Floats) -> float:
    """0 if either does not vary."""
    return float(np.cov(these, those, bias=True)[0, 1] / (these.std() * those.std() + 1e-12))


def _faces(features: Iterable[Features | None]) -> list[Features]:
    frames = [frame for frame in features if frame is not None]
    if not all(isinstance(frame, Features) for frame in frames):
        raise CalibrationError("These are not a face's features. Pass what observe returns for each frame.")
    if not frames:
        raise CalibrationError("No face was seen. Check that the camera sees the face, well lit, and try again.")
    return frames


def _miss(model: EyeModel, frames: list[Features], uv: Point) -> Floats:
    miss: Floats = checked_points([uv])[0] - np.median([model.locate(frame, held=True) for frame in frames], axis=0)
    return miss


def _fit_or_refuse(looks: list[Look], eye: Eye) -> EyeModel:
    if not looks:
        raise CalibrationError("The eyes were closed throughout. Try again when they are open.")
    if len(looks) > MAX_LOOKS:
        raise CalibrationError(f"A calibration takes at most {MAX_LOOKS} targets, not {len(looks)}. Use fewer.")
    targets = np.array([look.target for look in looks])
    measured = np.ptp(targets, axis=0) >= MIN_SPAN
    if not measured.any():
        raise CalibrationError(
            "The points seen with open eyes are all alike. Calibrate on points spread across the screen."
        )
    spread = targets - targets.mean(axis=0)
    angles = np.array([np.mean([frame.angles for frame in look.frames], axis=0) for look in looks])
    turns = angles.mean(axis=1) * SCREENS_PER_RADIAN
    turns -= turns.mean(axis=0)
    if (turns.std(axis=0) < MIN_RESPONSE * spread.std(axis=0))[measured].all():
        raise CalibrationError("The eyes did not move between the points. Draw attention to each, and try again.")

    # A vote among all pairs of looks, which one glance away cannot swing.
    votes = np.sign(turns[:, None, 0] - turns[:, 0]) * (targets[:, None, 0] - targets[:, 0])
    mirrored = bool(measured[0] and votes.sum() < 0)
    if mirrored and len(looks) < 4:
        raise CalibrationError(
            "The eyes moved the opposite way to the points. Try again with more looks, or turn off camera mirroring."
        )
    if measured[1] and len(looks) >= 5:
        down = general_reading(looks, eye_rows(eye, mirrored))
        if measured[0] and down.std() < FLAT_RESPONSE * spread[:, 1].std():
            return _fit_or_refuse([look.levelled() for look in looks], eye)
        if correlation(down, spread[:, 1]) < OPPOSED:
            raise CalibrationError(INVERTED)
    model, errors = fit(looks, eye, mirrored)
    if len(looks) < 4:
        return model

    axis = int(measured.argmax())
    guess = np.abs(spread[:, axis]).mean() * len(looks) / (len(looks) - 1)

    def error_share(errors: Floats) -> float:
        return float(np.sort(np.abs(errors[:, axis]))[: len(looks) - len(looks) // 4].mean() / guess)

    if eye == "both" and len(looks) >= 5:
        alone = (fit(looks, "left", mirrored), fit(looks, "right", mirrored))
        better, worse = sorted(alone, key=lambda fitted: error_share(fitted[1]))
        if error_share(worse[1]) > max(STRAY_RATIO * error_share(better[1]), MAX_ERROR_SHARE):
            model, errors = better
    if error_share(errors) > MAX_ERROR_SHARE:
        raise CalibrationError(
            "The eyes did not follow the points. Draw attention to each, check for glare, and try again."
        )
    return model
