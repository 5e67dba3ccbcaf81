import queue
import sys
import threading
import time
from types import SimpleNamespace

import cv2
import cv2_enumerate_cameras
import numpy as np
import pytest

from gazearm import checkups
from gazearm.errors import GazearmError
from gazearm.hardware import camera as module
from gazearm.hardware.camera import Camera, CameraError, list_cameras


class FakeWebcam:
    """Stands in for cv2.VideoCapture. `send` returns once the capture thread has dealt with the frame."""

    def __init__(self):
        self.now, self.opens, self.released = 0.0, [], False
        self._frames, self._asked = queue.Queue(), queue.Queue()

    def __call__(self, number, backend, settings=()):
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


def macos(ask):
    device = SimpleNamespace(requestAccessForMediaType_completionHandler_=lambda media, hear: ask(hear))
    return SimpleNamespace(AVCaptureDevice=device, AVMediaTypeVideo="vide")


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
    webcam.send(1, *[None] * 11)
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
        patch.setattr(module, "devices", list)
        patch.setitem(sys.modules, "AVFoundation", macos(lambda hear: hear(True)))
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


def test_a_few_failed_reads_cost_only_those_frames(webcam, camera):
    webcam.send(1, None, None, 2, None, 3)
    assert (camera.next(0).image[0, 0, 0], camera.problem(webcam.now), len(webcam.opens)) == (3, None, 1)


class Bus:
    """Cameras as (make, socket, level of grey, frames a second), numbered in the order in which they are plugged in."""

    def __init__(self, monkeypatch, *plugged):
        self.plugged, self.calls = list(plugged), []
        monkeypatch.setattr(cv2, "VideoCapture", self.capture)
        monkeypatch.setattr(cv2_enumerate_cameras, "enumerate_cameras", self.listed)
        monkeypatch.setattr(module, "REOPEN_S", 0.01)
        monkeypatch.setattr(module, "GIVE_UP_S", 0.01)

    def listed(self, backend):
        cameras = enumerate(self.plugged, 50)  # numbers that no real camera of this machine has
        return [SimpleNamespace(index=n, name=make, path=socket, vid=1, pid=1) for n, (make, socket, *_) in cameras]

    def capture(self, number=-1, backend=None, settings=()):
        device = dict(enumerate(self.plugged, 50)).get(number)
        self.calls += [("open", list(settings))] * bool(device)
        properties, rng = {}, np.random.default_rng(0)

        def read():
            time.sleep(0.01)
            noise = rng.integers(2, size=(48, 64, 3), dtype=np.uint8) * bool(device[3])
            image = noise + np.uint8(device[2])
            if properties.get(cv2.CAP_PROP_CONVERT_RGB) == 0:  # with the padding that some Logitech cameras add
                jpeg = cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 100])[1].tobytes()
                image = np.frombuffer(jpeg.replace(b"\xff\xda", b"\0\0\0\xff\xda", 1), np.uint8)[None]
            return device in self.plugged, image

        def set_property(name, value):
            self.calls.append(("set", name))
            properties[name] = value

        return SimpleNamespace(
            isOpened=lambda: bool(device),
            get=lambda name: properties.get(name, 0),
            set=set_property,
            read=read,
            release=lambda: None,
        )


@pytest.mark.parametrize(("other_make", "socket", "returns"), [("B", 3, True), ("A", 1, True), ("A", 3, False)])
def test_a_replugged_camera_is_never_swapped_for_the_other(monkeypatch, other_make, socket, returns):
    bus = Bus(monkeypatch, ("A", 1, 50, 30), (other_make, 2, 200, 30))
    with Camera(50) as camera:
        assert camera.name == "A (1280x720)" and camera.next(5).image.mean() < 60
        del bus.plugged[0]  # and the other takes its number
        while camera.next(0.2):
            assert bus.calls.count(("open", [])) == 1
        assert "unplugged" in camera.problem(time.perf_counter())
        bus.plugged.append(("A", socket, 50, 30))
        frame = camera.next(5 if returns else 0.2)
        assert frame.image.mean() < 60 if returns else frame is None


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux decodes a camera's JPEG in OpenCV")
def test_padded_jpeg_frames_are_read_in_silence(monkeypatch, capfd):
    bus = Bus(monkeypatch, ("Logitech", 1, 120, 30))
    with Camera(50) as camera:
        image = camera.next(5).image
    assert image.shape == (48, 64, 3) and image.mean() == pytest.approx(120, abs=2) and not capfd.readouterr().err
    raw = bus.capture(50)
    raw.set(cv2.CAP_PROP_CONVERT_RGB, 0)
    cv2.imdecode(raw.read()[1], cv2.IMREAD_COLOR)
    assert "Corrupt JPEG data" in capfd.readouterr().err


def test_directshow_starts_once_compressed_and_no_camera_is_opened_twice(monkeypatch):
    bus = Bus(monkeypatch, ("A", 1, 50, 30))
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        with Camera(50):
            assert list_cameras() == [50]
            with pytest.raises(CameraError):
                Camera(50)
    ((_, settings),) = bus.calls
    assert dict(zip(settings[::2], settings[1::2], strict=True))[cv2.CAP_PROP_FOURCC] == cv2.VideoWriter.fourcc(*"MJPG")


@pytest.mark.parametrize("allowed", [True, False])
def test_macos_s_question_is_waited_for(monkeypatch, allowed):
    bus = Bus(monkeypatch, ("FaceTime", 1, 50, 30))

    def ask(hear):
        threading.Timer(0.1, lambda: (bus.calls.append("answer"), hear(allowed))).start()

    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "AVFoundation", macos(ask))
        patch.setattr("sys.platform", "darwin")
        if allowed:
            Camera(50).close()
        else:
            with pytest.raises(CameraError, match="Privacy & Security"):
                Camera(50)
    assert bus.calls[0] == "answer" and (len(bus.calls) > 1) == allowed


@pytest.mark.parametrize(("fps", "passes"), [(14.985, True), (12, False)])
def test_the_doctor_wants_two_good_cameras_whatever_else_is_listed(monkeypatch, fps, passes):
    Bus(monkeypatch, ("OBS Virtual Camera", 0, 9, 0), ("A", 1, 50, 30), ("B", 2, 200, 30))
    monkeypatch.setattr(Camera, "fps", property(lambda camera: fps if camera.name[0] == "B" else 30))
    monkeypatch.setattr(checkups, "_WATCH_S", 0.7)
    if passes:
        assert "B (1280x720) at 15 frames a second. Not usable: OBS" in checkups.cameras()
    else:
        with pytest.raises(GazearmError, match="gives 12 frames a second, and 15 are needed"):
            checkups.cameras()
