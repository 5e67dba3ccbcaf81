"""A webcam or a video file, read on its own thread so that the newest frame is always the one at hand."""

import os
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import cv2
import numpy as np
from numpy.typing import NDArray

from gazearm.errors import GazearmError
from gazearm.hardware.camera_devices import Identity, devices, open_capture, read_image

STALE_S = 0.5
FIRST_FRAME_S = 5.0
SLOW_FPS = 8.0
RATE_WINDOW = 15  # frames
GIVE_UP_S = 0.3  # of failed reads; a few are only damaged frames
REOPEN_S = 1.0
MAX_CAMERAS = 10
PERMISSION = {
    "win32": "allow desktop apps under Settings > Privacy > Camera",
    "darwin": "allow the terminal under System Settings > Privacy & Security > Camera",
    "linux": "check that you are in the 'video' group",
}

# OpenCV reads this once, when the process first touches a video. Our own errors say what went wrong.
os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")
_OPEN: set["Camera"] = set()
_RETRY_S = 0.005


class CameraError(GazearmError):
    """A camera or video cannot be opened."""


@dataclass(frozen=True, eq=False)
class Frame:
    image: NDArray[Any]  # BGR
    t: float  # the clock when it was captured


class Camera:
    """Camera number `source`, or a video file played at its own rate. An unplugged camera is reopened if it returns."""

    def __init__(self, source: int | Path, clock: Callable[[], float] = time.perf_counter) -> None:
        self.source = source
        self._clock = clock
        self._label = f"Camera {source}" if isinstance(source, int) else f"The video {Path(source).name}"
        capture = _open_camera(source) if isinstance(source, int) else _open_file(Path(source))
        if isinstance(source, int) and not capture.isOpened():
            raise CameraError(
                f"Camera {source} cannot be opened. Plug it in, close other programs that use it, and "
                f"{PERMISSION.get(sys.platform, 'check its permissions')}."
            )
        size = f"{capture.get(cv2.CAP_PROP_FRAME_WIDTH):.0f}x{capture.get(cv2.CAP_PROP_FRAME_HEIGHT):.0f}"
        self._identity = Identity(source) if isinstance(source, int) else None
        self.name = f"{self._identity.name if self._identity else Path(str(source)).name} ({size})"
        self.number = source if isinstance(source, int) else None
        """The number that it is open under, which may change when it is plugged in again."""
        _OPEN.add(self)
        self._changed = threading.Condition()
        self._closing = threading.Event()
        self._waiting: Frame | None = None
        self._times: deque[float] = deque(maxlen=RATE_WINDOW)
        self._opened_t = clock()
        self._repeating = self._unplugged = self._finished = False
        self._thread = threading.Thread(target=self._capture, args=(capture,), name="camera", daemon=True)
        self._thread.start()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._closing.set()
        self._thread.join(timeout=2.0)  # a driver can hang in a read; the thread releases the camera when it returns

    def next(self, timeout_s: float) -> Frame | None:
        """A frame newer than the last one returned, or None if none comes in time."""
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or self._finished, timeout_s)
            frame, self._waiting = self._waiting, None
        return frame

    @property
    def ended(self) -> bool:
        """No more frames will come: the file ran out, or the camera was closed."""
        with self._changed:
            return self._finished and self._waiting is None

    @property
    def fps(self) -> float:
        """Fresh frames a second, lately; 0 until there have been two."""
        with self._changed:
            gaps_s = sorted(np.diff(self._times).tolist())
        usual_s = gaps_s[:-1] or gaps_s  # one outage that is over says nothing of the rate
        return len(usual_s) / sum(usual_s) if sum(usual_s) > 0 else 0.0

    def problem(self, now: float) -> str | None:
        """What is wrong, with the cure, or None."""
        with self._changed:
            count = len(self._times)
            overdue = now - self._times[-1] > STALE_S if count else now - self._opened_t > FIRST_FRAME_S
        if self.ended:
            return f"{self._label} has ended."
        if self._unplugged:
            cure = "Plug it into the same socket again, or close that program."
            return f"{self._label} is unplugged or in use by another program. {cure}"
        if overdue and self._repeating:
            return f"{self._label} is frozen: it keeps sending the same picture. Open its cover, or plug it in again."
        if overdue:
            return f"{self._label} is sending no pictures. Check its cable, or plug it in again."
        if count >= 5 and 0 < (fps := self.fps) < SLOW_FPS:
            return f"{self._label} is slow: {fps:.0f} frames a second. Add light, or give it a USB port of its own."
        return None

    def _capture(self, capture: cv2.VideoCapture) -> None:
        rate = capture.get(cv2.CAP_PROP_FPS)
        period_s = 1 / rate if 0 < rate <= 1000 else 1 / 30
        due, previous, failing_since = time.perf_counter(), None, None
        try:
            while not self._closing.is_set():
                image = read_image(capture)
                if self._identity is None:
                    if image is None or self._closing.wait(max(due - time.perf_counter(), 0)):
                        return
                    due += period_s
                elif image is None:
                    if failing_since is not None and self._clock() - failing_since >= GIVE_UP_S:
                        capture, failing_since = self._reopened(capture, self._identity), None
                    else:
                        failing_since = self._clock() if failing_since is None else failing_since
                        self._closing.wait(_RETRY_S)
                    continue
                failing_since = None
                self._offer(Frame(image, self._clock()), previous)
                previous = image.copy()  # the reader may draw on its frame
        finally:
            capture.release()
            _OPEN.discard(self)
            with self._changed:
                self._finished = True
                self._changed.notify_all()

    def _reopened(self, capture: cv2.VideoCapture, identity: Identity) -> cv2.VideoCapture:
        """Wait for this camera, and no other, to come back."""
        self._unplugged, self.number = True, None
        capture.release()
        while not self._closing.wait(REOPEN_S):
            if (number := identity.number()) is not None and number not in _in_use():
                capture = _open_camera(number)
                if capture.isOpened():
                    self.number = number
                    break
        return capture

    def _offer(self, frame: Frame, previous: NDArray[Any] | None) -> None:
        # A live sensor's noise differs between any two frames, nearly always within the sparse rows.
        self._repeating = previous is not None and all(
            np.array_equal(frame.image[::step], previous[::step]) for step in (32, 1)
        )
        with self._changed:
            self._unplugged = False
            if self._repeating:
                return
            self._times.append(frame.t)
            self._waiting = frame
            self._changed.notify_all()


def list_cameras() -> list[int]:
    """The numbers of the cameras that this program has open or could open. One that another uses may be missing."""
    found = []
    for number in sorted({*range(MAX_CAMERAS), *(device.number for device in devices() if device.number < 100)}):
        if number in _in_use():
            found.append(number)
            continue
        capture = open_capture(number)
        if capture.isOpened():
            found.append(number)
        capture.release()
    return found


def _in_use() -> list[int | None]:
    return [camera.number for camera in list(_OPEN)]


def _open_camera(number: int) -> cv2.VideoCapture:
    if not 0 <= number < 100:  # OpenCV reads the hundreds as a backend, and -1 as any camera
        raise CameraError(f"There is no camera {number}. Cameras are numbered from 0.")
    # DirectShow would let this program open a camera twice, and then stop both when either is closed.
    return cv2.VideoCapture() if sys.platform == "win32" and number in _in_use() else open_capture(number)


def _open_file(path: Path) -> cv2.VideoCapture:
    if not path.is_file():
        raise CameraError(f"There is no video at {path}. Check the path.")
    cv2.setLogLevel(0)
    trial = cv2.VideoCapture(str(path.resolve()))
    playable = read_image(trial) is not None
    trial.release()
    if not playable:
        raise CameraError(f"{path} is not a video that can be played. Save it as MP4 (H.264) and try again.")
    return cv2.VideoCapture(str(path.resolve()))
