"""The live session and its server, with a stand-in for the page."""

import contextlib
import json
import threading
import time

import cv2
import httpx
import numpy as np
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from gazearm.control.messages import Order, sets_arm_going
from gazearm.control.scene import SIMULATED_HEIGHTS, Scene
from gazearm.files import data_folder
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot.protocol import CP_MOVE, HOME
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import PtyPort

RIGHT = (0.93, 0.5)
WIDE = Scene(start=(200, -200))


def socket_address(run, token=None):
    return f"ws://127.0.0.1:{run.server.port}/socket/participant?token={token or run.server.token}"


@contextlib.contextmanager
def page_looking_at(run, pointer):
    """Beats like a page, and gives a function that sends an action."""
    closing = threading.Event()
    with connect(socket_address(run), max_queue=None) as socket:

        def beat():
            with contextlib.suppress(ConnectionClosed):
                while not closing.wait(0.03):
                    socket.send(
                        json.dumps({"visible": True, "focused": True, "pointer": pointer, "width": 1600, "height": 900})
                    )

        threading.Thread(target=beat).start()
        while not run.session.last.pages.participant_visible:
            time.sleep(0.01)
        try:
            yield lambda action, value=None: socket.send(json.dumps({"action": action, "value": value}))
        finally:
            closing.set()


def test_only_our_own_pages_are_served(live):
    run = live()
    base, token = f"http://127.0.0.1:{run.server.port}", run.server.token
    assert run.server._socket.getsockname()[0] == "127.0.0.1"
    with httpx.Client(base_url=base, trust_env=False) as client:
        assert client.get(f"/?token={token}").status_code == client.get(f"/static/{token}/link.js").status_code == 200
        assert "frame-ancestors 'none'" in client.get(f"/?token={token}").headers["content-security-policy"]
        for path in (
            "/",
            "/operator",
            "/picture",
            "/activity/camera",
            "/static/link.js",
            "/static/",
            "/?token=wrong",
            "/?token=é",
        ):
            assert client.get(path).status_code == 403
        for headers in ({"origin": "http://other.test"}, {"origin": "null"}, {"host": f"other.test:{run.server.port}"}):
            assert client.get(f"/?token={token}", headers=headers).status_code == 403
        assert client.post(f"/picture?token={token}", content=b"not a picture").status_code == 400
    for address, origin in ((socket_address(run, "wrong"), base), (socket_address(run), "http://other.test")):
        with pytest.raises(InvalidStatus, match="403"), connect(address, origin=origin):
            pass


@pytest.mark.parametrize(
    "message",
    ["x" * 100_000, "{", b"\0", '{"visible": true, "focused": true, "pointer": [NaN, 0], "width": 1, "height": 1}'],
    ids=range(4),
)
def test_a_bad_message_closes_its_page_and_nothing_else(live, message):
    run = live()
    with connect(socket_address(run)) as socket, pytest.raises(ConnectionClosed):
        socket.send(message)
        while True:
            socket.recv(10)
    assert not run.session.finished.is_set()


@pytest.mark.parametrize("fault", ["covered", "frozen", "unplugged", "bumped", "exception"])
def test_trouble_with_the_table_camera_stops_the_arm(live, until, fault):
    run = live(WIDE, table_camera="sim", settings={"speed_mm_s": 20})
    camera = run.session.table.camera
    until(lambda: run.session.table.status == "Clear")
    with page_looking_at(run, RIGHT) as act:
        act("start")
        until(lambda: run.firmware.moving)
        if fault == "unplugged":
            camera.close()
        elif fault == "bumped":
            run.firmware.bump(-45, 25)
        elif fault == "exception":
            threading.Thread(target=lambda: 1 / 0).start()
        else:
            setattr(camera.table, fault, True)
        if fault == "exception":
            until(run.session.finished.is_set)
            assert isinstance(run.session.crash, ZeroDivisionError)
            run.session.crash = None
        else:
            until(lambda: "camera" in run.session.controller.reason or "hand" in run.session.controller.reason, 4)
        until(lambda: not run.firmware.moving, 2)
        tip = run.firmware.tip
        time.sleep(0.7)
        assert run.firmware.tip == tip
        if fault == "bumped":
            until(lambda: run.state() == "latched" and not run.session.last.arm.homed)


def test_the_stop_does_not_wait_for_a_stuck_loop(live, until):
    run = live(WIDE)
    stuck, release, stops = threading.Event(), threading.Event(), []
    with page_looking_at(run, RIGHT) as act:
        act("start")
        until(lambda: run.firmware.moving)
        run.session.between_ticks(lambda: (stuck.set(), release.wait(10)))
        stuck.wait(5)
        run.firmware.on_request = lambda frame: stops.append(frame.id)
        act("stop")
        until(lambda: 242 in stops, 5)
        release.set()
        until(lambda: run.state() == "latched")


@pytest.mark.parametrize("order", [Order("home"), Order("guide", place=(230, 0, 0))])
def test_motion_decided_just_before_a_stop_is_not_sent_after_it(live, until, order):
    run = live(WIDE)
    controller, requests = run.session.controller, []
    decide = controller.step

    def decide_then_stop(now):
        commands, events = decide(now)
        if any(map(sets_arm_going, commands)):
            run.session.stop("pause")
        return commands, events

    run.firmware.on_request = lambda frame: requests.append(frame.id)
    controller.step = decide_then_stop
    until(lambda: not run.session.last.arm.moving)
    time.sleep(0.2)
    run.session.order(order)
    until(lambda: "Paused" in controller.reason)
    assert not {HOME, CP_MOVE} & set(requests)


def test_a_clear_does_not_wipe_a_fault_that_comes_in_the_same_tick(live, until):
    run = live(WIDE)

    def clear_as_a_fault_comes():
        run.session.order(Order("clear"))
        run.session.arm.fault = "A new fault."

    run.session.stop("emergency_stop")
    until(lambda: run.state() == "latched")
    run.session.between_ticks(clear_as_a_fault_comes)
    until(lambda: run.state() == "latched" and run.session.controller.reason == "A new fault.", 5)


def test_a_stop_during_a_slow_clear_is_not_undone(live, until, monkeypatch):
    run = live(WIDE)
    link, connecting, release = run.session.arm, threading.Event(), threading.Event()
    connect_now = link.connect
    monkeypatch.setattr(link, "connect", lambda: (connecting.set(), release.wait(10), connect_now()))
    with page_looking_at(run, RIGHT) as act:
        run.session.between_ticks(link._disconnect)
        until(lambda: run.state() == "latched")
        act("clear")
        act("start")
        connecting.wait(5)
        act("blank")
        until(lambda: run.console.blank)
        release.set()
        until(lambda: run.session.last.arm)
        time.sleep(0.3)
        assert run.state() == "latched" and run.console.blank
        act("clear")
        until(lambda: run.state() == "stopped" and not run.console.blank)


def test_a_real_port_needs_homing_with_consent_and_a_lost_link_latches(live, until):
    firmware = Firmware(RealClock())
    with PtyPort(firmware) as port:
        run = live(Scene(heights=SIMULATED_HEIGHTS), arm=port.name, no_table_camera=True)
        with page_looking_at(run, RIGHT) as act:
            act("home")
            act("start")
            until(lambda: "not been homed" in run.session.controller.reason)
            assert not firmware.moving
            act("home", "everyone is clear")
            until(lambda: firmware.moving)
            act("stop")
            until(lambda: not firmware.moving and run.state() == "latched")
            act("clear")
            until(lambda: run.state() == "stopped")
            port.unplug()
            until(lambda: run.state() == "latched")
            act("clear")
            until(lambda: run.console.participant.notice)
            assert run.state() == "latched"


def test_a_face_is_calibrated_live_kept_without_a_picture_and_steers(live, until, monkeypatch, looker):
    """The webcam is the astronaut's photo, looking wherever the screen asks."""
    from gazearm.hardware import camera

    grain, gaze = (
        np.random.default_rng(0).integers(0, 4, (7, *looker.frame().shape), np.uint8),
        {"at": lambda: None, "frames": 0},
    )

    class Webcam:
        def __getattr__(self, name):
            return lambda *arguments: 1

        def read(self):
            time.sleep(1 / 30)
            gaze["frames"] += 1
            return True, cv2.add(looker.frame(gaze["at"]() or (0.5, 0.5)), grain[gaze["frames"] % 7])

    monkeypatch.setattr(camera, "_open_camera", lambda number: Webcam())
    run = live(WIDE, gaze="webcam", profile="P02")
    participant = run.console.participant
    with page_looking_at(run, None) as act:
        act("start")
        until(lambda: "Calibrate first" in participant.notice)
        act("calibrate", {"points": 3})
        until(lambda: "Calibrate first" not in participant.notice and participant.notice, 60)  # the eyes never moved
        assert not run.session.gaze.ready
        gaze["at"] = lambda: (steps := run.session.gaze.steps) and steps.target
        act("calibrate", {"points": 5})
        until(lambda: participant.result and not run.session.gaze.steps, 60)
        assert len(run.console.status()["gaze"]["regions"]) == 5
        gaze["at"] = lambda: RIGHT
        act("start")
        until(lambda: run.firmware.tip[1] > -170)
    assert [path.name.lower() for path in data_folder().rglob("*.*")] == ["p02.json"]
    participant.resized((1000, 900))
    assert "window" in run.console.status()["notice"]
