"""Live gaze: one person's face through a video, with blinks told apart and faults named."""

import math
from dataclasses import dataclass
from typing import Literal

from gazearm.gaze.calibration.model import EyeModel
from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.face.appearance import sketch
from gazearm.gaze.face.blink import BlinkDetector
from gazearm.gaze.face.drawn import downward_weights
from gazearm.gaze.face.features import Features, Point, as_bgr, eye_rows
from gazearm.gaze.face.head import HeadWatcher
from gazearm.gaze.face.mesh import Image
from gazearm.gaze.following import MIN_SIZE_SHARE, FaceFollower

State = Literal["tracking", "blink", "no_face", "uncalibrated"]

DARK, BRIGHT = 35, 235  # grey levels
MIN_EYE_DISTANCE_PX = 40
MOVED_RATIO = 1.35
LONG_BLINK_S = 3.0
HALF_BLINK_S = 0.3  # lids that stay low for longer are looking down, or tired
OFF_SCREEN = 0.2  # in screens beyond an edge
MIRROR_LIKENESS, MIRROR_MARGIN = 0.6, 0.15
MIRROR_VOTES = 10  # frames

MIRRORED = "The picture has been mirrored since calibration. Change the camera's setting back, or calibrate again."
TOO_DARK = "It is too dark to see the eyes well. Put a lamp in front of the face, not behind it."
TOO_FAR = "The face is too far from the camera. Bring the screen to about 60 cm."


@dataclass(frozen=True)
class Tracked:
    """What one frame showed. `face_box` (left, top, right, bottom) and `eye_points` are 0-1 of the frame.

    `head_moved` is true for one frame when the head has come to a clearly new pose and stayed there.
    """

    state: State
    uv: Point | None = None
    features: Features | None = None
    face_box: tuple[float, float, float, float] | None = None
    eye_points: tuple[Point, ...] = ()
    advice: str | None = None
    head_moved: bool = False


class GazeTracker:
    """Set `estimator` at any time, to change the calibration or the eye."""

    def __init__(self, estimator: GazeEstimator) -> None:
        self.estimator = estimator
        self.reset()
        self._any_size = False
        downward_weights()  # a third of a second, better spent now than in the first calibration

    def reset(self) -> None:
        """Follow the largest face from the next frame on. For an operator who can see who is in the seat."""
        self._follower, self._blinks = FaceFollower(), BlinkDetector()
        self._any_size = True
        self._mirror_votes = 0
        self._open_t: float | None = None
        self._raised_t = -math.inf
        self._head = HeadWatcher()
        self._head_model: EyeModel | None = None

    def track(self, image: Image, t: float) -> Tracked:
        estimator, bgr, follower = self.estimator, as_bgr(image), self._follower
        model = estimator.calibration
        features = follower.find(bgr, t, model, self._any_size)
        if features is None:
            self._open_t = None
            return Tracked("no_face", advice=_why_no_face(bgr, follower.stranger, model))

        rows = model.rows if model else eye_rows(estimator.eye)
        box, eyes = features.box, tuple(list(features.irises)[rows])
        closed = self._blinks.is_blink(float(features.openness[rows].mean()), t, model.closed_below if model else None)
        if not (model and model.is_lowered(features)):
            self._raised_t = t
        if not closed or self._open_t is None:
            self._open_t = t
        if closed:
            advice = "The eyes seem closed. If only one opens well, choose that eye and calibrate again."
            return Tracked("blink", None, None, box, eyes, advice if t - self._open_t > LONG_BLINK_S else None)
        if model is not self._head_model:  # a calibration or a re-centre starts from where the head is
            self._head, self._head_model = HeadWatcher(), model
        if model is None:
            moved = self._head.has_moved(features, t)
            return Tracked("uncalibrated", None, features, box, eyes, _advice(features, None), moved)
        # Mirrored, left would drive right, so no point is given. One doubtful frame stops nobody.
        vote = 1 if _is_mirrored(features, model) else -1
        self._mirror_votes = min(max(self._mirror_votes + vote, 0), MIRROR_VOTES)
        if self._mirror_votes > MIRROR_VOTES // 3:
            return Tracked("uncalibrated", None, features, box, eyes, MIRRORED)
        uv = estimator.predict(features, held=t - self._raised_t > HALF_BLINK_S)
        # A head that is turned to the real arm, for however long, has not shifted in its seat.
        moved = max(abs(at - 0.5) for at in uv) <= 0.5 + OFF_SCREEN and self._head.has_moved(features, t)
        return Tracked("tracking", uv, features, box, eyes, _advice(features, model), moved)


def _is_mirrored(features: Features, model: EyeModel) -> bool:
    flipped = float(sketch(features.face, mirrored=True) @ model.sketch)
    return flipped > MIRROR_LIKENESS and flipped > float(sketch(features.face) @ model.sketch) + MIRROR_MARGIN


def _why_no_face(bgr: Image, stranger: Features | None, model: EyeModel | None) -> str:
    if stranger is None:
        return TOO_DARK if bgr[::16, ::16].mean() < DARK else "No face is in view. Aim the camera at the face."
    if model and _is_mirrored(stranger, model):
        return MIRRORED
    if model and stranger.size < MIN_SIZE_SHARE * model.posture.size:
        return "The only face in view is too far away to be followed. If it is the right person, bring them closer."
    return "The face in view is not the one being followed. If it is the right person, re-centre."


def _advice(features: Features, model: EyeModel | None) -> str | None:
    brightness = float(features.patches[:, 0].mean())
    if brightness < DARK:
        return TOO_DARK
    if brightness > BRIGHT:
        return "The eyes are washed out. Turn the face away from direct light."
    if features.size_px < MIN_EYE_DISTANCE_PX:
        return TOO_FAR
    if min(features.box) <= 0 or max(features.box) >= 1:
        return "The face is at the edge of the picture. Aim the camera at it."
    if model and not 1 / MOVED_RATIO < features.size / model.posture.size < MOVED_RATIO:
        return "The distance to the screen has changed a lot since calibration. Move back to it, or calibrate again."
    return None
