"""A face in a webcam or a video."""

import threading
import time
from collections import Counter, deque
from collections.abc import Callable
from pathlib import Path

from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.face import mesh
from gazearm.gaze.tracker import GazeTracker, Tracked
from gazearm.hardware.camera import Camera, Frame
from gazearm.live.calibration.face import FaceCalibrator
from gazearm.live.chores import Chores
from gazearm.live.inputs.bench import Feed
from gazearm.live.inputs.gaze import Choice, GazeSource
from gazearm.live.inputs.reading import Reading
from gazearm.live.presence import Heard

_STATES = {"tracking": "Tracking", "blink": "Eyes closed", "uncalibrated": "Face found, not calibrated"}
_MOST_UNREAD = 30


class Webcam(GazeSource):
    """Its own thread tracks the face. `reopen` gives the camera afresh when the session starts."""

    def __init__(self, camera: Feed, reopen: Callable[[], Feed] | None = None) -> None:
        self.name = camera.name
        self._camera, self._reopen = camera, reopen
        self._unread: deque[Reading] = deque(maxlen=_MOST_UNREAD)
        self._tracking: tuple[GazeTracker, GazeEstimator] | None = None
        self._newest: Tracked | None = None
        self._frames: Counter[str] = Counter()
        self._first_t = self._last_t = float("inf")
        self._thread: threading.Thread | None = None

    @property
    def ended(self) -> bool:
        return self._camera.ended

    @property
    def status(self) -> str:
        tracked = self._newest
        problem = self._camera.problem(time.perf_counter()) or (tracked and tracked.advice)
        return problem or _STATES.get(tracked.state if tracked else "", "No face in view")

    @property
    def farewell(self) -> str:
        total = self._frames.total()
        rate = (total - 1) / (self._last_t - self._first_t) if total > 1 else 0.0
        return f"Found the face in {total - self._frames['no_face']} of {total} frames, at {rate:.1f} frames a second."

    def calibrator(self, chores: Chores) -> FaceCalibrator:
        return FaceCalibrator(self._track_with, chores)

    def read(self, page: Heard | None) -> list[Reading]:
        readings = [self._unread.popleft() for _ in range(len(self._unread))]
        self._newest = readings[-1].tracked if readings else self._newest
        return readings

    def see(self, frame: Frame) -> None:
        """Track one frame. Only the camera's thread calls this, once the source has started."""
        assert self._tracking
        tracker, estimator = self._tracking
        tracker.estimator = estimator
        tracked = tracker.track(frame.image, frame.t)
        self._unread.append(
            Reading(frame.t, tracked.uv, head_moved=tracked.head_moved, tracked=tracked, image=frame.image)
        )
        self._first_t, self._last_t = min(self._first_t, frame.t), frame.t
        self._frames[tracked.state] += 1

    def start(self, wake: Callable[[], None]) -> None:
        if self._reopen:
            self._camera.close()
            self._camera = self._reopen()
        self._thread = threading.Thread(target=self._follow, args=(wake,), name="face tracking", daemon=True)
        self._thread.start()

    def close(self) -> None:
        self._camera.close()
        if self._thread:
            self._thread.join(2)

    def _track_with(self, tracker: GazeTracker, estimator: GazeEstimator) -> None:
        self._tracking = tracker, estimator

    def _follow(self, wake: Callable[[], None]) -> None:
        while not self._camera.ended:
            if frame := self._camera.next(0.1):
                self.see(frame)
                wake()


def open_webcam(choice: Choice) -> Webcam:
    if choice.detail and not choice.detail.isdecimal():
        raise choice.not_understood()
    choice.say("Opening the webcam. On Windows this can take 20 seconds.")
    source = Webcam(Camera(int(choice.detail or 0)))
    mesh.load()
    return source


def open_video(choice: Choice) -> Webcam:
    if not choice.detail:
        raise choice.not_understood()
    choice.say("Loading the face model.")
    # A video plays on while everything else gets ready, so it is begun again.
    source = Webcam(Camera(Path(choice.detail)), reopen=lambda: Camera(Path(choice.detail)))
    mesh.load()
    return source
