"""Finding and opening cameras, which each system does in its own way."""

import io
import sys
import threading
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray
from PIL import Image

SIZE_PX = (1280, 720)
ASKING_S = 120.0  # for an answer to macOS's question
# DirectShow opens in about a second where Media Foundation can take twenty.
BACKENDS = {"win32": cv2.CAP_DSHOW, "darwin": cv2.CAP_AVFOUNDATION, "linux": cv2.CAP_V4L2}
_MJPG = cv2.VideoWriter.fourcc(*"MJPG")  # compressed, two cameras fit on one USB 2 bus
_JPEG_START = b"\xff\xd8"


class Device(NamedTuple):
    """A camera as the system lists it. Its number changes as cameras are plugged in."""

    number: int
    name: str
    model: tuple[str, int | None, int | None]
    socket: str  # where it is plugged in


def devices() -> list[Device]:
    """Listing opens no stream, so it disturbs no camera that is in use."""
    try:
        from cv2_enumerate_cameras import enumerate_cameras

        listed = enumerate_cameras(BACKENDS.get(sys.platform, cv2.CAP_ANY))
    except (ImportError, OSError, RuntimeError, ValueError):  # one may vanish while it is read; numbers still work
        return []
    return [Device(each.index, each.name, (each.name, each.vid, each.pid), _socket(each)) for each in listed]


def _socket(listed: Any) -> str:
    link = Path(f"/sys/class/video4linux/video{listed.index}/device")  # Linux's own path is only the number again
    return str(link.resolve() if sys.platform == "linux" and link.exists() else listed.path)


class Identity:
    """Which camera had `number` when this was made, so that no other is taken for it after it has been unplugged."""

    def __init__(self, number: int) -> None:
        listed, self._number = devices(), number
        self._device = next((device for device in listed if device.number == number), None)
        self._twins = {device.socket for device in self._alike(listed) if device.number != number}
        self.name = self._device.name if self._device else f"camera {number}"

    def _alike(self, listed: list[Device]) -> list[Device]:
        return [device for device in listed if self._device and device.model == self._device.model]

    def number(self) -> int | None:
        """Its number at present. Cameras of one model can be told apart only by their sockets."""
        if self._device is None:
            return self._number
        alike = self._alike(devices())
        if self._twins or len(alike) > 1:
            alike = [device for device in alike if device.socket == self._device.socket]
        return alike[0].number if alike else None


def open_capture(number: int) -> cv2.VideoCapture:
    cv2.setLogLevel(0)
    backend = BACKENDS.get(sys.platform, cv2.CAP_ANY)
    wanted = {cv2.CAP_PROP_FRAME_WIDTH: SIZE_PX[0], cv2.CAP_PROP_FRAME_HEIGHT: SIZE_PX[1], cv2.CAP_PROP_FOURCC: _MJPG}
    if sys.platform == "win32":
        # DirectShow starts the stream as it opens and after each setting, uncompressed unless told first.
        return cv2.VideoCapture(number, backend, [part for setting in wanted.items() for part in setting])
    if sys.platform == "darwin" and not _macos_allows():
        return cv2.VideoCapture()
    capture = cv2.VideoCapture(number, backend)
    if capture.isOpened():
        for setting in wanted.items():
            capture.set(*setting)
        # The thread keeps the queue empty; with a single buffer the driver drops frames while that one is read.
        capture.set(cv2.CAP_PROP_BUFFERSIZE, 2)
        if sys.platform == "linux" and capture.get(cv2.CAP_PROP_FOURCC) == _MJPG:
            # Some cameras pad their frames, and OpenCV's decoder would print "Corrupt JPEG data" for each.
            capture.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    return capture


def read_image(capture: cv2.VideoCapture) -> NDArray[Any] | None:
    """The next picture, in BGR, or None if it is missing or damaged."""
    try:
        ok, image = capture.read()
        if ok and image.ndim < 3 and image.ravel()[:2].tobytes() == _JPEG_START:
            with Image.open(io.BytesIO(image.tobytes()), formats=["JPEG"]) as picture:
                return cv2.cvtColor(np.asarray(picture.convert("RGB")), cv2.COLOR_RGB2BGR)
    except (cv2.error, OSError):
        return None
    return image if ok and image.ndim == 3 else None


def _macos_allows() -> bool:
    """OpenCV would ask, and fail without waiting for the answer. macOS asks only once, and then answers by itself."""
    import AVFoundation

    answered, allowed = threading.Event(), []

    def hear(granted: bool) -> None:
        allowed.append(granted)
        answered.set()

    AVFoundation.AVCaptureDevice.requestAccessForMediaType_completionHandler_(AVFoundation.AVMediaTypeVideo, hear)
    return answered.wait(ASKING_S) and bool(allowed[0])
