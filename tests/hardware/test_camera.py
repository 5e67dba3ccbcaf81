import queue
import time

import cv2
import numpy as np
import pytest

from gazearm.hardware import camera as module
from gazearm.hardware.camera import Camera, CameraError, list_cameras


class FakeWebcam:
    """Stands in for cv2.VideoCapture. `send` returns once the capture thread has dealt with the frame."""

    def __init__(self):
        self.now, self.opens, self.released = 0.0, [], False
        self._frames, self._asked = queue.Queue(), queue.Queue()

    def __call__(self, number, backend):
        self.opens.append((number, backend))
        self.released = False
        return self

    def isOpened(self):
        return self.opens[-1][0] in (0, 2)

    def get(self, _):
        return 30

    def set(self, *_):
        pass

    def release(self):
        self.released = True

    def read(self):
        self._asked.put(True)
        level = self._frames.get(timeout=30)
        return (False, None) if level is None else (True, np.full((48, 64, 3), level, np.uint8))

    def send(self, *levels, every_s=1 / 30):
        for level in levels:
            self._asked.get(timeout=30)
            self.now += every_s
            self._frames.put(level)
            self._asked.put(self._asked.get(timeout=30))


@pytest.fixture
def webcam(monkeypatch):
    monkeypatch.setattr(cv2, "VideoCapture", fake := FakeWebcam())
    monkeypatch.setattr(module, "REOPEN_S", 0.001)
    return fake


@pytest.fixture
def camera(webcam):
    with Camera(0, clock=lambda: webcam.now) as camera:
        yield camera
        camera._closing.set()
        webcam._frames.put(None)
    assert webcam.released


def test_only_the_newest_frame_is_handed_on_and_only_once(webcam, camera):
    webcam.send(1, 2, 3)
    frame = camera.next(0)
    assert (frame.image[0, 0, 0], frame.t) == (3, webcam.now)
    assert camera.next(0.01) is None
    assert (camera.fps, camera.problem(webcam.now)) == (pytest.approx(30), None)


def test_a_frozen_camera_gives_no_frames_and_is_named(webcam, camera):
    webcam.send(1)
    camera.next(0).image[:] = 9
    webcam.send(*[1] * 20)
    assert camera.next(0) is None
    assert "frozen" in camera.problem(webcam.now)
    webcam.send(2, 3, 4, 5, 6)
    assert camera.next(0)
    assert camera.problem(webcam.now) is None


def test_an_unplugged_camera_is_named_and_comes_back(webcam, camera):
    webcam.send(1, None)
    assert "unplugged" in camera.problem(webcam.now)
    webcam.send(2)
    assert camera.next(0).image[0, 0, 0] == 2
    assert (camera.problem(webcam.now), camera.ended, len(webcam.opens)) == (None, False, 2)


def test_a_silent_or_slow_camera_is_named(webcam, camera):
    assert camera.problem(1) is None
    assert "no pictures" in camera.problem(6)
    webcam.send(*range(6), every_s=0.2)
    assert "slow: 5 frames" in camera.problem(webcam.now)
    assert "no pictures" in camera.problem(webcam.now + 0.6)


@pytest.mark.parametrize(
    ("system", "backend"), [("win32", cv2.CAP_DSHOW), ("darwin", cv2.CAP_AVFOUNDATION), ("linux", cv2.CAP_V4L2)]
)
def test_cameras_are_listed_with_the_systems_backend(webcam, monkeypatch, system, backend):
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", system)
        assert list_cameras() == [0, 2]
    assert {used for _, used in webcam.opens} == {backend}


def test_a_file_plays_at_its_own_rate_to_the_end(tmp_path):
    path = tmp_path / "clip 100%.avi"
    writer = cv2.VideoWriter(str(tmp_path / "clip.avi"), cv2.VideoWriter.fourcc(*"MJPG"), 20, (64, 48))
    for level in range(0, 110, 10):
        writer.write(np.full((48, 64, 3), level, np.uint8))
    writer.release()
    (tmp_path / "clip.avi").rename(path)
    began, frames = time.perf_counter(), []
    with Camera(path) as camera:
        while frame := camera.next(30):
            frames.append(frame)
        assert camera.ended
    assert camera.name == "clip 100%.avi (64x48)"
    assert frames[-1].image.mean() == pytest.approx(100, abs=3)
    assert frames[-1].t - began >= 0.49


def test_what_cannot_be_opened_gives_one_line_and_no_noise(tmp_path, capfd):
    (tmp_path / "notes.mp4").write_text("not a video")
    for source, reason in [
        (63, "Plug it in"),
        (-1, "numbered from 0"),
        (tmp_path / "gone.mp4", "no video"),
        (tmp_path / "notes.mp4", "not a video"),
    ]:
        with pytest.raises(CameraError, match=reason):
            Camera(source)
    assert capfd.readouterr() == ("", "")
