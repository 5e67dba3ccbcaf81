"""Where gaze comes from: the pointer on the participant's page, or a face in a camera or a video."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from gazearm.control.interaction.layout import CENTRE
from gazearm.control.messages import GazeSample
from gazearm.errors import InputError
from gazearm.gaze.calibration.gathering import Gathering
from gazearm.gaze.calibration.procedure import Calibration
from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.face import mesh
from gazearm.gaze.face.features import Eye, Features
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.gaze.tracker import GazeTracker, Tracked
from gazearm.hardware.camera import Camera
from gazearm.web.calibrator import FaceRun, Pacing, PointerSteps, Purpose, Result

_FACING_RAD = (0.45, 0.7)  # across and down: about as far as the edges of a screen at arm's length
_RECENT_FRAMES = 12


@dataclass(frozen=True)
class Preview:
    image: NDArray[Any]
    tracked: Tracked


class GazeSource:
    """The pointer. Cameras add to it."""

    name = "Pointer"

    def __init__(self) -> None:
        self.newest: GazeSample | None = None
        self.aspect = 16 / 9
        self.on_sample: Callable[[], None] = lambda: None
        self.on_result: Callable[[Result], None] = lambda result: None
        self.on_refusal: Callable[[str], None] = lambda reason: None
        self.preview: Preview | None = None
        self.estimator: GazeEstimator | None = None
        self.steps: Calibration | PointerSteps | None = None  # of the calibration on screen
        self._lock = threading.RLock()

    @property
    def ended(self) -> bool:
        return False

    @property
    def ready(self) -> bool:
        """Whether it can tell where on the screen the person looks."""
        return True

    @property
    def status(self) -> str:
        return (
            "Following the pointer"
            if self.newest and self.newest.uv
            else "The pointer is not on the participant's page"
        )

    def point(self, t: float, pointer: ScreenPoint | None) -> None:
        self.newest = GazeSample(t, pointer)
        with self._lock:
            if isinstance(self.steps, PointerSteps):
                self.steps.feed(t, pointer)
                self._conclude(self.steps.finish)

    def calibrate(self, purpose: Purpose, points: list[ScreenPoint], paced: Pacing, eye: Eye) -> None:
        if purpose == "recentre":
            raise InputError("Re-centre the pointer in the eye tracker's own program.")
        with self._lock:
            self.steps = PointerSteps(points, paced)

    def advance(self) -> None:
        with self._lock:
            if self.steps and not self.steps.done:
                self.steps.advance()

    def redo(self, index: int) -> None:
        raise InputError("There is no webcam calibration to redo a point of. Calibrate first.")

    def cancel_calibration(self) -> None:
        with self._lock:
            self.steps = None

    def learn(self, target: ScreenPoint) -> None:
        """The last half second turned out to be a look at `target`."""

    def start(self) -> None: ...

    def close(self) -> None: ...

    def _conclude(self, finish: Callable[[], Result]) -> None:
        if self.steps and self.steps.done:
            try:
                self.on_result(finish())
            except InputError as error:
                self.on_refusal(str(error))
            self.steps = None


class CameraGaze(GazeSource):
    def __init__(self, source: int | Path, estimator: GazeEstimator) -> None:
        super().__init__()
        self._tracker = GazeTracker(estimator)
        self.camera = Camera(source)
        mesh.load()
        self.name = self.camera.name
        self.estimator = estimator
        self.gathering: Gathering | None = None
        self.lure_is_shown = False
        self.any_face_looks = False  # before any calibration, a face toward the screen counts as a look at it
        self.frames: Counter[str] = Counter()
        self._first_t = float("inf")
        self._run: FaceRun | None = None
        self._judged_run: FaceRun | None = None  # the one whose errors the console shows
        self._tracker_before: GazeTracker | None = None  # to go back to, should the run come to nothing
        self._recent: deque[Features] = deque(maxlen=_RECENT_FRAMES)
        self._lessons: deque[tuple[list[Features], ScreenPoint]] = deque(maxlen=4)
        self._thread = threading.Thread(target=self._follow, name="face tracking", daemon=True)

    @property
    def ended(self) -> bool:
        return self.camera.ended

    @property
    def ready(self) -> bool:
        return bool(self.estimator and self.estimator.calibrated)

    @property
    def status(self) -> str:
        tracked = self.preview.tracked if self.preview else None
        if problem := self.camera.problem(time.perf_counter()) or (tracked and tracked.advice):
            return problem
        states = {"tracking": "Tracking", "blink": "Eyes closed", "uncalibrated": "Face found, not calibrated"}
        return states.get(tracked.state if tracked else "", "No face in view")

    @property
    def tally(self) -> str:
        total = self.frames.total()
        rate = (total - 1) / (self.newest.t - self._first_t) if self.newest and total > 1 else 0.0
        return f"Found the face in {total - self.frames['no_face']} of {total} frames, at {rate:.1f} frames a second."

    def point(self, t: float, pointer: ScreenPoint | None) -> None:
        """The pointer means nothing when a camera gives the gaze."""

    def use(self, estimator: GazeEstimator) -> None:
        with self._lock:
            self.estimator = estimator
            self._run = self._judged_run = self._tracker_before = self.steps = None
            self._tracker = GazeTracker(estimator)

    def calibrate(self, purpose: Purpose, points: list[ScreenPoint], paced: Pacing, eye: Eye) -> None:
        if purpose != "calibrate" and not self.ready:
            raise InputError("There is no calibration yet. Calibrate first.")
        with self._lock:
            assert self.estimator
            self._tracker = self._tracker_before = self._tracker_before or self._tracker
            if purpose != "validate":
                # The old calibration's idea of a blink must not filter the new one.
                self._tracker = GazeTracker(GazeEstimator(eye) if purpose == "calibrate" else self.estimator)
                self._tracker.reset()
            self._run = FaceRun(purpose, points, paced, eye)
            self.steps = self._run.steps

    def redo(self, index: int) -> None:
        with self._lock:
            if self._judged_run is None:
                super().redo(index)
            else:
                self._judged_run.steps.redo(index)
                self._run, self.steps = self._judged_run, self._judged_run.steps

    def learn(self, target: ScreenPoint) -> None:
        self._lessons.append((list(self._recent.copy()), target))

    def start(self) -> None:
        if isinstance(self.camera.source, Path):  # a video has been playing while everything else got ready
            self.camera.close()
            self.camera = Camera(self.camera.source)
        self._thread.start()

    def close(self) -> None:
        self.camera.close()
        if self._thread.is_alive():
            self._thread.join(2)

    def _follow(self) -> None:
        while not self.camera.ended:
            if frame := self.camera.next(0.1):
                with self._lock:
                    self._take(frame.image, frame.t)

    def _take(self, image: NDArray[Any], t: float) -> None:
        assert self.estimator
        if not self.steps:
            self._tracker, self._tracker_before = self._tracker_before or self._tracker, None
            self._tracker.estimator = self.estimator
        tracked = self._tracker.track(image, t)
        features, gaze = tracked.features, tracked.uv
        facing = features is not None and bool((np.abs(features.angles.mean(axis=0)) < _FACING_RAD).all())
        if self.any_face_looks and not self.ready and facing:
            gaze = CENTRE
        self.newest, self.preview = GazeSample(t, gaze), Preview(image, tracked)
        self.on_sample()
        self._first_t = min(self._first_t, t)
        self.frames[tracked.state] += 1
        if features:
            self._recent.append(features)
        if self.steps and self._run:
            self._run.feed(t, features)
            self._conclude(self._finish)
        elif gathering := self.gathering:
            watching = facing and self.lure_is_shown
            if gathered := gathering.feed(t, features if watching else None):
                self.estimator = gathered
                self.on_result(Result("Left and right can now be told apart.", gathering.model))
        if self._lessons and self.ready:
            self.estimator.learn(*self._lessons.popleft())

    def _finish(self) -> Result:
        assert self._run and self.estimator
        self.estimator, result = self._run.finish(self.estimator, self.aspect)
        self.gathering = self._tracker_before = None
        if result.validation:
            self._judged_run = self._run
        return result
