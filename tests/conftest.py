import os
from functools import cache
from pathlib import Path

import cv2
import numpy as np
import pytest
from hypothesis import settings
from skimage import data as samples

from gazearm.gaze import GazeEstimator
from gazearm.gaze.face import mesh

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("quick")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Tests that run in real time take turns on one worker, and go first because they are the longest."""
    for item in items:
        if item.path.parent.name == "web":
            item.add_marker(pytest.mark.xdist_group("real time"))
    items.sort(key=lambda item: item.path.parent.name != "web")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("GAZEARM_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Nothing may be skipped here: {report.longrepr}"
    return report


@pytest.fixture(scope="session")
def data():
    """The folder of real recordings."""
    if not os.environ.get("GAZEARM_DATA"):
        pytest.skip("needs real recordings: set GAZEARM_DATA to their folder")
    return Path(os.environ["GAZEARM_DATA"]).resolve()


@pytest.fixture(autouse=True)
def private_home(tmp_path, monkeypatch):
    """Keep profiles and logs out of the real data folder."""
    monkeypatch.setenv("GAZEARM_HOME", str(tmp_path / "home"))


class Looker:
    """A simulated person: NASA's public-domain photo of an astronaut, with the eyes warped toward a screen point."""

    grid = tuple((u, v) for v in (0.1, 0.5, 0.9) for u in (0.08, 0.5, 0.92))

    def __init__(self):
        self.portrait = cv2.resize(samples.astronaut()[20:240, 130:320, ::-1], None, fx=1.6, fy=1.6)
        landmarks, _ = mesh.fit(self.portrait, mesh.detect(self.portrait)[0])
        self.irises = landmarks[[468, 473], :2]
        self.face, self.frame, self.features = cache(self.face), cache(self.frame), cache(self.features)

    def face(self, uv=(0.5, 0.5), left_eye_uv=None):
        y, x = np.indices(self.portrait.shape[:2], dtype=np.float32)
        source_x, source_y = x.copy(), y.copy()
        for (iris_x, iris_y), (u, v) in zip(self.irises, (uv, left_eye_uv or uv), strict=True):
            pull = np.exp(-(((x - iris_x) / 11) ** 4) - ((y - iris_y) / 9) ** 4)
            source_x += 7 * (u - 0.5) * pull
            source_y -= 4 * (v - 0.5) * pull
        return cv2.remap(self.portrait, source_x, source_y, cv2.INTER_CUBIC)

    def frame(self, uv=(0.5, 0.5), left_eye_uv=None):
        return self.room((self.face(uv, left_eye_uv), 170, 60, 1))

    def features(self, uv=(0.5, 0.5), left_eye_uv=None):
        return GazeEstimator().observe(self.frame(uv, left_eye_uv))

    def calibrated(self, eye="both"):
        estimator = GazeEstimator(eye)
        estimator.calibrate([self.features(uv) for uv in self.grid], self.grid)
        return estimator

    @staticmethod
    def room(*faces):
        """A frame with each (picture, left, top, scale) pasted in."""
        frame = np.full((480, 800, 3), 120, np.uint8)
        for picture, left, top, scale in faces:
            picture = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            frame[top : top + picture.shape[0], left : left + picture.shape[1]] = picture
        return frame


@pytest.fixture(scope="session")
def looker():
    return Looker()
