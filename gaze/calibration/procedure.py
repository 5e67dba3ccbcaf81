"""Gathering looks at a series of points: a step machine with no clock or I/O of its own."""

from collections import deque
from collections.abc import Sequence
from typing import Literal

import numpy as np

from gazearm.errors import InputError
from gazearm.gaze.calibration.examples import Look
from gazearm.gaze.calibration.validation import fit_and_judge
from gazearm.gaze.estimator import CalibrationError as CalibrationError
from gazearm.gaze.estimator import GazeEstimator, checked_points
from gazearm.gaze.face.features import Eye, Features, Point, checked_eye, eye_rows
from gazearm.gaze.face.mesh import Floats

SETTLE_S = 0.7  # for the eyes to find the target
HOLD_S = 1.2
PATIENCE_S = 5.0  # after which the best that was seen will do
FACE_LOST_S = 0.5  # longer than a blink
MIN_FRAMES = 5
STEADY_SHARE = 0.7
# In the units of `Features.angles`, where a screen is about 0.5 wide.
STEADY_RADIUS, UNMOVED_RADIUS = 0.045, 0.015
HALF_CLOSED = 0.8  # of the look's usual gap between the lids


class Calibration:
    """Shows `points` in turn and keeps a steady look at each. It also gathers a re-centre or a validation.

    Paced "auto", a point ends once the look has held; paced "operator", it ends on `advance`.
    """

    def __init__(self, points: Sequence[Point], paced: Literal["auto", "operator"] = "auto", eye: Eye = "both") -> None:
        if paced not in ("auto", "operator"):
            raise InputError(f"There is no pacing called {paced!r}. Choose from auto, operator.")
        self.points = checked_points(points)
        if not self.points:
            raise InputError("A calibration needs at least one point.")
        self.paced, self.eye = paced, checked_eye(eye)
        self.looks: list[list[Features]] = [[] for _ in self.points]
        self.waiting_for_face = True
        self._queue = deque(range(len(self.points)))
        self._previous: int | None = None
        self._face_t: float | None = None
        self._begin_point()

    @property
    def done(self) -> bool:
        return not self._queue

    @property
    def index(self) -> int:
        """The point being shown; `len(points)` when done."""
        return self._queue[0] if self._queue else len(self.points)

    @property
    def target(self) -> Point | None:
        return self.points[self._queue[0]] if self._queue else None

    @property
    def progress(self) -> float:
        """0-1 on this point. It stays just short of 1 while the look is unsteady."""
        if self.done or self._ready:
            return 1.0
        return min(self._watched_s / (SETTLE_S + HOLD_S), 0.95)

    def feed(self, t: float, features: Features | None) -> None:
        """One frame: None for a blink or no face. Only time with a face counts."""
        if self.done:
            return
        absent_s = np.inf if self._face_t is None else t - self._face_t
        self.waiting_for_face = features is None and absent_s > FACE_LOST_S
        if absent_s > FACE_LOST_S:
            self._begin_point()  # on coming back, the eyes have to find the target again
        if features is None:
            return
        self._face_t = t
        self._watched_s += absent_s if 0 < absent_s <= FACE_LOST_S else 0.0
        if self._watched_s < SETTLE_S:
            return
        self._recent.append((self._watched_s, features))
        while len(self._recent) > 2 * MIN_FRAMES and self._recent[0][0] < self._watched_s - HOLD_S:
            self._recent.popleft()
        if self._watched_s >= SETTLE_S + HOLD_S:
            kept = self._steady_frames()
            held = len(kept) >= STEADY_SHARE * len(self._recent) and not self._is_still_on_last_point(kept)
            self._ready = len(kept) >= MIN_FRAMES and (held or self._watched_s >= PATIENCE_S)
            if self._ready and self.paced == "auto":
                self.advance()

    def advance(self) -> None:
        """Keep the look of the last second or so and move on. With no look yet, the point is skipped."""
        if self.done:
            return
        self._previous = self._queue.popleft()
        self.looks[self._previous] = self._steady_frames() or self.looks[self._previous]
        self._begin_point()

    def redo(self, index: int) -> None:
        """Show point `index` now, then carry on. Its old look stands until there is a new one."""
        if not 0 <= index < len(self.points):
            raise InputError(f"There is no point {index}. Choose from 0 to {len(self.points) - 1}.")
        self._queue = deque([index, *(other for other in self._queue if other != index)])
        self._previous = None
        self._begin_point()

    @property
    def gathered(self) -> list[Look]:
        """Each point with its look, which is empty if the point was skipped."""
        return [Look(point, look) for point, look in zip(self.points, self.looks, strict=True)]

    def finish(self) -> GazeEstimator:
        """A new estimator fitted to the looks so far. Raises CalibrationError unless they are good enough to use."""
        model, validation = fit_and_judge(self.gathered, self.eye)
        if not validation.usable:
            raise CalibrationError(validation.summary)
        return GazeEstimator(calibration=model)

    def _begin_point(self) -> None:
        self._watched_s, self._ready = 0.0, False
        self._recent: deque[tuple[float, Features]] = deque()

    def _angles(self, frames: list[Features]) -> Floats:
        angles: Floats = np.array([frame.angles for frame in frames])[:, eye_rows(self.eye)].mean(axis=1)
        return angles

    def _steady_frames(self) -> list[Features]:
        """The largest group of recent frames that look the same way, without the edges of blinks."""
        frames = [frame for _, frame in self._recent]
        if not frames:
            return []
        gaps = np.array([frame.openness for frame in frames])[:, eye_rows(self.eye)].mean(axis=1)
        angles = self._angles(frames)
        # A poor camera, or nystagmus, shakes every frame; that is no glance.
        shake = np.median(np.linalg.norm(np.diff(angles, axis=0), axis=1)) if len(frames) > 1 else 0.0
        near = np.linalg.norm(angles[:, None] - angles, axis=2) < max(STEADY_RADIUS, 2 * float(shake))
        near &= gaps >= HALF_CLOSED * np.median(gaps)
        return [frames[index] for index in np.flatnonzero(near[near.sum(axis=1).argmax()])]

    def _is_still_on_last_point(self, kept: list[Features]) -> bool:
        """Some people take seconds to shift their gaze."""
        last = self._previous
        if last is None or not self.looks[last] or not kept or self.points[last] == self.target:
            return False
        shift = self._angles(kept).mean(axis=0) - self._angles(self.looks[last]).mean(axis=0)
        return bool(np.linalg.norm(shift) < UNMOVED_RADIUS)
