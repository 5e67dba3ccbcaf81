import contextlib
import os
import shutil
import time
from types import SimpleNamespace

import pytest

from gazearm.control.scene import load_scene
from gazearm.web.launch import Options, launched

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def wait_for(condition, timeout_s=20):
    deadline = time.monotonic() + timeout_s
    while not (found := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.01)
    return found


def print_events(now, commands, events):
    """Shown only when a test fails, where it says why the arm did not do what was awaited."""
    for item in (*now.orders, *events):
        print(f"{now.t:.2f}", getattr(item, "kind", ""), getattr(item, "detail", "(ordered)"))


@pytest.fixture
def until():
    return wait_for


@pytest.fixture(scope="session")
def chromium():
    path = os.environ.get("GAZEARM_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("needs Chromium on PATH, or its path in GAZEARM_CHROMIUM")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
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
    assert not errors


@pytest.fixture
def live():
    """Starts a real session and its server in this process. `prepare(console)` runs before the loop starts."""
    with contextlib.ExitStack() as closing:
        sessions = []

        def started(scene="empty", prepare=lambda console: None, launch=launched, **options):
            chosen = Options(load_scene(scene) if isinstance(scene, str) else scene, **options)
            console, server = closing.enter_context(launch(chosen))
            prepare(console)
            session = console.session
            session.sinks.append(print_events)
            session.start()
            server.start()
            sessions.append(session)
            return SimpleNamespace(
                console=console,
                server=server,
                session=session,
                firmware=session.arm.firmware,
                state=lambda: session.controller.supervisor.state,
            )

        yield started
    for session in sessions:
        if session.crash:
            raise session.crash
