import contextlib
import csv
import math
import os
import shutil
import time
from pathlib import Path

import cv2
import numpy as np
import pytest

from gazearm.control.interaction.layout import Layout
from gazearm.control.scene import SIMULATED_HEIGHTS, Scene, load_scene
from gazearm.control.settings import Settings
from gazearm.ending import Ending
from gazearm.hardware.clock import RealClock
from gazearm.launch import Options, launched, launched_for_setup
from gazearm.live import requests
from gazearm.live.calibration import calibrator
from gazearm.live.presence import Heard, Heartbeat, Opened, Page
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import PtyPort
from gazearm.sim.warm_up import warm_up

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
_IS_FOCUSED_IN_VIEW = """control => {
    const {x, y, width, height} = control.getBoundingClientRect();
    const uppermost = document.elementFromPoint(x + width / 2, y + height / 2);
    return control === document.activeElement && control.contains(uppermost);
}"""


def wait_for(condition, timeout_s=30):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return found


@pytest.fixture
def until():
    return wait_for


@pytest.fixture(autouse=True)
def brief_points(monkeypatch):
    monkeypatch.setattr(calibrator, "POINT_S", 1.0)


@pytest.fixture(scope="session")
def chromium():
    """Or the Firefox that GAZEARM_FIREFOX names. `.ci/firefox` has the Playwright that can drive it."""
    path = os.environ.get("GAZEARM_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not ((firefox := os.environ.get("GAZEARM_FIREFOX")) or path):
        pytest.skip("needs Chromium on PATH, or its path in GAZEARM_CHROMIUM")
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=40_000)
    with sync_playwright() as playwright:
        if firefox:
            browser = playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


@pytest.fixture
def open_page(chromium):
    """Opens an address. Any error in a page's script fails the test."""
    contexts, errors = [], []

    def opened(address, size=(960, 540)):
        contexts.append(chromium.new_context(viewport={"width": size[0], "height": size[1]}))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto(address)
        return page

    yield opened
    for context in contexts:
        context.close()
    assert not [error for error in errors if "style-src-elem" not in error]  # Firefox, of a screenshot's own style


@pytest.fixture(scope="session")
def serious_faults():
    """What axe-core finds on a page as it stands."""
    path = Path(os.environ.get("GAZEARM_AXE") or Path(__file__).parents[2] / "node_modules/axe-core/axe.min.js")
    if not path.is_file():
        pytest.skip("needs axe-core: run 'npm install --no-save axe-core@4' in the clone")

    def found(page):
        page.evaluate(path.read_text(encoding="utf-8"))
        faults = page.evaluate("axe.run().then((result) => result.violations)")
        serious = (fault for fault in faults if fault["impact"] in ("serious", "critical"))
        return [(fault["id"], node["html"][:200]) for fault in serious for node in fault["nodes"]]

    return found


@pytest.fixture
def tab_to():
    def reached(control):
        """Press Tab until it has the focus, which must then be in view and not under the top bar."""
        control.wait_for()
        for _ in range(80):
            if control.evaluate("control => control === document.activeElement"):
                break
            control.page.keyboard.press("Tab")
        assert control.evaluate(_IS_FOCUSED_IN_VIEW)

    return reached


class Running:
    """A session and its server, seen as a page sees them: requests in, snapshots out."""

    def __init__(self, session, server, firmware=None):
        self.session, self.server = session, server
        self.firmware = firmware or getattr(session.arm.bench, "firmware", None)
        self.events, self.orders = [], []
        self.look = None
        session.listeners.append(self.note)

    def note(self, now, commands, events):
        self.events += events
        self.orders += [order.kind for order in now.orders]
        for item in (*now.orders, *events):  # shown only when a test fails
            print(f"{now.t:.2f}", item.kind, getattr(item, "detail", "(ordered)"))

    @property
    def screen(self):
        return self.session.snapshot.screen

    @property
    def status(self):
        return self.session.snapshot.status

    @property
    def state(self):
        return self.screen["state"]

    def ask(self, request):
        """Gives the refusal, or None."""
        return self.session.mailbox.post(request).result(60)

    def show_page(self):
        """Stand in for a participant's page that never lags, with the pointer's button held at `look`."""
        page, mailbox = Page("participant"), self.session.mailbox

        def beat(now, *_):
            heartbeat = Heartbeat(
                visible=True, focused=True, pointer=self.look, pointer_held=True, width=1600, height=900
            )
            mailbox.tell(Heard(page, heartbeat, now.t + 0.03))
            mailbox.tell(Heard(keyboard, heartbeat, now.t + 5))

        keyboard = Page("operator")
        mailbox.tell(Opened(page))
        mailbox.tell(Opened(keyboard))
        self.session.listeners.append(beat)
        wait_for(lambda: self.session.snapshot.now.pages.participant_visible)

    def drive_until(self, done, timeout_s=60):
        """On a busy machine a page may lag, which stops the arm until it is started again."""

        def check():
            if not (found := done()) and self.state == "stopped":
                self.ask(requests.Start())
            return found

        return wait_for(check, timeout_s)

    def ticks_pass(self, count=15):
        seen = []
        self.session.listeners.append(lambda *_: seen.append(None))
        wait_for(lambda: len(seen) >= count)

    def stays_still(self):
        wait_for(lambda: not self.firmware.moving)
        self.ticks_pass(8)
        wait_for(lambda: not self.firmware.moving)
        tip = self.firmware.tip
        self.ticks_pass(30)
        return self.firmware.tip == tip


@pytest.fixture
def closing():
    """Closed after the sessions, as a log must be."""
    with contextlib.ExitStack() as stack:
        yield stack


@pytest.fixture
def live(closing):
    """Starts a real session and its server in this process. `prepare(session)` runs before the loop starts."""
    with contextlib.ExitStack() as sessions:
        runs = []

        def started(scene="empty", prepare=lambda session: None, set_up=None, firmware=None, **options):
            chosen = Options(load_scene(scene) if isinstance(scene, str) else scene, **options)
            launch = launched_for_setup(set_up, 0, Ending()) if set_up else launched(chosen, Ending())
            session, server = sessions.enter_context(launch)
            prepare(session)
            warm_up()
            runs.append(Running(session, server, firmware))
            session.start()
            server.start()
            return runs[-1]

        yield started
    for run in runs:
        if run.session.crash:
            raise run.session.crash


@pytest.fixture
def real_port(closing):
    """The simulated firmware on a pty, which the session cannot tell from a real arm."""
    firmware = Firmware(RealClock())
    port = closing.enter_context(PtyPort(firmware))
    port.arm = firmware
    return port


@pytest.fixture
def real(live, real_port):
    def started(**options):
        scene = Scene(heights=SIMULATED_HEIGHTS)
        return live(scene, arm=real_port.name, no_table_camera=True, firmware=real_port.arm, **options)

    return started


@pytest.fixture(scope="session")
def recorded_looks(data):
    """For each calibration point, the frame in which a real person looked nearest to it."""
    rows = csv.DictReader((data / "faces" / "labels.csv").read_text().splitlines())
    theirs = {(float(row["u"]), float(row["v"])): row["file"] for row in rows if row["person"] == "c"}
    return {
        point: cv2.imread(str(data / "faces" / theirs[min(theirs, key=lambda target: math.dist(point, target))]))
        for point in Layout(Scene(), Settings(), 16 / 9).calibration_points()
    }


class StandInCamera:
    """A capture device. It plays the recorded look that is nearest to wherever `eyes()` says."""

    def __init__(self, looks):
        self.looks, self.eyes, self.frames = looks, lambda: None, 0

    def __getattr__(self, name):
        return lambda *arguments: 1

    def read(self):
        time.sleep(1 / 20)
        at = self.eyes() or (0.5, 0.5)
        look = self.looks[min(self.looks, key=lambda point: math.dist(point, at))]
        self.frames += 1
        return True, cv2.add(look, (self.frames % 2,) * 4)  # a picture that never changed would be a frozen camera


@pytest.fixture
def cameras(monkeypatch):
    """The devices that are plugged in, by number."""
    plugged, open_capture = {}, cv2.VideoCapture

    def opened(source, *more):
        return (plugged.get(source) or open_capture()) if isinstance(source, int) else open_capture(source, *more)

    monkeypatch.setattr(cv2, "VideoCapture", opened)
    return plugged


@pytest.fixture
def webcam(cameras, recorded_looks):
    cameras[0] = StandInCamera(recorded_looks)
    return cameras[0]


@pytest.fixture
def second_camera(cameras):
    """Camera 1, which sees a bare green table."""
    table = np.full((480, 640, 3), (40, 160, 40), np.uint8)
    cameras[1] = StandInCamera({(0.5, 0.5): table})
