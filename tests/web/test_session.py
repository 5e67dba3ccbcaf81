"""The loop and its server, with no browser."""

import contextlib
import gzip
import json
import math
import threading
import time
import tomllib
from pathlib import Path

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from gazearm.control.messages import Order, sets_arm_going
from gazearm.control.safety.reasons import Reason
from gazearm.control.scene import Scene, load_scene
from gazearm.files import data_folder, write_atomically
from gazearm.gaze.profile import load_profile
from gazearm.hardware.dobot.protocol import CP_MOVE, FORCE_STOP, HOME
from gazearm.hardware.stopping import save_stopping_mm
from gazearm.live import profile_file
from gazearm.live.activity import Activity
from gazearm.live.inputs import gaze
from gazearm.live.inputs.reading import Reading
from gazearm.live.logbook import free_use_log
from gazearm.live.requests import ChangeSettings, Clear, EmergencyStop, Home, Pause, Start, TableIsClear, TakeSeat
from gazearm.study.log.reader import open_log

RIGHT = (0.93, 0.5)
WIDE = Scene(start=(200, -200))
BEAT = json.dumps({"visible": True, "focused": True, "width": 1600, "height": 900})


def socket_address(run, token=None, role="operator"):
    return f"ws://127.0.0.1:{run.server.port}/socket/{role}?token={token or run.server.token}"


def steering(run):
    run.show_page()
    run.look = RIGHT
    run.drive_until(lambda: run.firmware.moving)
    return run


def test_only_our_own_pages_are_served(live):
    run = live()
    base, token = f"http://127.0.0.1:{run.server.port}", run.server.token
    assert run.server.host == "127.0.0.1"
    with httpx.Client(base_url=base, trust_env=False, timeout=30) as client:
        assert client.get(f"/?token={token}").status_code == client.get(f"/static/{token}/link.js").status_code == 200
        assert "frame-ancestors 'none'" in client.get(f"/?token={token}").headers["content-security-policy"]
        for path in ("/", "/operator", "/picture", "/file/picture", "/static/link.js", "/static/", "/?token=é"):
            assert client.get(path).status_code == 403
        for headers in ({"origin": "http://other.test"}, {"origin": "null"}, {"host": f"other.test:{run.server.port}"}):
            assert client.get(f"/?token={token}", headers=headers).status_code == 403
        assert "not a picture" in client.post(f"/picture?token={token}", content=b"words").text
        assert "20 MB" in client.post(f"/picture?token={token}", content=bytes(20_000_001)).text
    for address, origin in ((socket_address(run, "wrong"), base), (socket_address(run), "http://other.test")):
        with pytest.raises(InvalidStatus, match="403"), connect(address, origin=origin):
            pass


def test_a_bad_message_closes_its_page_and_nothing_else(live):
    run = live()
    nowhere = '{"visible": true, "focused": true, "pointer": [NaN, 0], "width": 1, "height": 1}'
    for message in ("x" * 100_000, "{", b"\0", nowhere, '{"action": "Fly"}', '{"action": "Home"}'):
        with connect(socket_address(run)) as socket, pytest.raises(ConnectionClosed):
            socket.send(message)
            while True:
                socket.recv(10)
    run.ticks_pass(3)
    assert not run.session.finished.is_set() and "home" not in run.orders


@pytest.mark.parametrize("fault", ["covered", "frozen", "unplugged", "bumped"])
def test_trouble_with_the_table_camera_stops_the_arm(live, until, fault):
    run = live(WIDE, table_camera="sim", settings={"speed_mm_s": 20})
    camera = run.session.arm.bench.camera
    until(lambda: run.status["table"]["status"] == "Clear")
    assert not run.ask(TableIsClear())
    steering(run)
    if fault == "bumped":
        run.firmware.bump(-45, 25)
        until(lambda: "camera" in run.screen["reason"] or run.screen["table"]["blocked_by_hand"])
    else:
        camera.close() if fault == "unplugged" else setattr(camera.table, fault, True)
        until(lambda: "could not count" in (run.ask(TableIsClear()) or ""))
    assert run.stays_still()
    if fault == "bumped":
        until(lambda: run.state == "latched" and not run.status["arm"]["homed"])


def test_a_bug_on_any_thread_stops_the_arm_and_ends_the_session(live, until):
    run = steering(live(WIDE))
    threading.Thread(target=lambda: 1 / 0).start()
    until(lambda: run.session.finished.is_set() and not run.firmware.moving)
    assert isinstance(run.session.crash, ZeroDivisionError)
    run.session.crash = None


@pytest.mark.parametrize("slow", ["disk", "page", "loop"])
def test_nothing_slow_holds_up_a_stop(live, until, monkeypatch, slow):
    run = steering(live(WIDE, profile="P01", table_camera=None))
    stuck, release, wire = threading.Event(), threading.Event(), []

    def stick(*_):
        stuck.set()
        release.wait(60)

    with contextlib.ExitStack() as pages:
        pages.callback(release.set)
        operator = pages.enter_context(connect(socket_address(run), max_queue=None))
        if slow == "disk":
            monkeypatch.setattr(profile_file, "save_profile", stick)
            assert not run.ask(ChangeSettings(changes={"sound": False}))
            run.session.mailbox.post(TakeSeat(pseudonym="P02"))  # which waits for the disk
        elif slow == "page":
            unread = pages.enter_context(connect(socket_address(run), max_queue=1, close_timeout=0))
            run.session.listeners.append(lambda *_: release.is_set() or unread.send(BEAT))
            run.ticks_pass(30)
            stuck.set()
        else:
            run.session.listeners.append(stick)
        assert stuck.wait(30)
        run.firmware.on_request = lambda frame: wire.append(frame.id)
        operator.send(json.dumps({"action": "EmergencyStop"}))
        until(lambda: FORCE_STOP in wire)
        if slow != "loop":
            until(lambda: run.state == "latched")
        release.set()
        until(lambda: run.state == "latched")


def test_a_profile_and_a_scene_from_the_first_release_open_whole(live, until):
    scene_text = (Path(__file__).parent / "scene_format_1.toml").read_text()
    packed = (Path(__file__).parents[1] / "gaze" / "profile_format_1.json.gz").read_bytes()
    write_atomically(data_folder() / "scenes" / "my-table.toml", scene_text.encode())
    write_atomically(data_folder() / "profiles" / "P01.json", gzip.decompress(packed))
    scene, profile = load_scene("my-table"), load_profile("P01")
    assert scene.model_dump(mode="json", exclude_none=True) == tomllib.loads(scene_text)
    run = live(scene, gaze="", arm="", profile="P01")
    until(lambda: run.status["table"]["status"] == "Clear")
    assert [run.status["settings"][key] for key in ("dwell_s", "directions", "speed_mm_s")] == [0.8, 8, 100]
    assert not run.ask(ChangeSettings(changes={"sound": False}))
    run.session.close()
    assert load_profile("P01") == profile.model_copy(update={"settings": profile.settings | {"sound": False}})


def test_reading_changes_nothing_and_a_snapshot_never_changes(live):
    run = live()
    snapshot = run.session.snapshot
    snapshot.status["settings"]["speed_mm_s"] = 100
    assert not run.ask(ChangeSettings(changes={"speed_mm_s": 15}))
    assert (snapshot.status["settings"]["speed_mm_s"], run.status["settings"]["speed_mm_s"]) == (40, 15)


@pytest.mark.parametrize("order", [Order("home"), Order("guide", place=(230, 0, 0))])
def test_motion_decided_just_before_a_stop_is_not_sent_after_it(live, until, order):
    run = live(WIDE)
    controller, wire, orders = run.session.controller, [], [order]
    decide = controller.step

    def decide_then_stop(now):
        commands, events = decide(now)
        if any(map(sets_arm_going, commands)):
            run.session.mailbox.post(Pause())
        return commands, events

    run.firmware.on_request = lambda frame: wire.append(frame.id)
    controller.step = decide_then_stop
    run.ticks_pass()
    run.session.listeners.append(lambda *_: orders and run.session.order(orders.pop()))
    until(lambda: run.screen["reason"] == Reason.PAUSED)
    assert not {HOME, CP_MOVE} & set(wire)


def test_a_clear_does_not_wipe_a_fault_that_comes_in_the_same_tick(live, until, monkeypatch):
    run = live(WIDE)
    run.ask(EmergencyStop())
    faults = ["A new fault."]

    def clear_as_a_fault_comes():
        if faults:
            run.session.order(Order("clear"))
            return faults.pop()
        return None

    monkeypatch.setattr(run.session.arm, "take_fault", clear_as_a_fault_comes)
    until(lambda: (run.state, run.screen["reason"]) == ("latched", "A new fault."))


def test_a_stop_during_a_slow_clear_is_not_undone(live, until, monkeypatch):
    run = live(WIDE)
    run.show_page()
    link, connecting, release = run.session.arm, threading.Event(), threading.Event()
    open_arm, drops = link.bench.open_arm, [link.close]
    monkeypatch.setattr(link.bench, "open_arm", lambda homed: (connecting.set(), release.wait(30), open_arm(homed))[2])
    run.session.listeners.append(lambda *_: drops and drops.pop()())
    until(lambda: run.state == "latched")
    run.session.mailbox.post(Clear())
    start = run.session.mailbox.post(Start())
    assert connecting.wait(30)
    run.ask(EmergencyStop(blank=True))
    release.set()
    assert "called off" in start.result(30)
    assert run.state == "latched" and run.screen["blank"] and run.status["arm"]["position"]
    run.ask(Clear())
    assert run.state == "stopped" and not run.screen["blank"]


def test_a_real_port_is_held_to_a_real_arm_s_rules(real, real_port, until):
    save_stopping_mm(12.5)
    run = real()
    assert run.status["arm"]["top_speed"] == 25 and run.session.controller.setup.stopping_mm == 12.5
    assert run.ask(Home(everyone_is_clear=True)) == Reason.NO_KEYBOARD
    run.show_page()
    assert run.ask(Start()) == Reason.NOT_HOMED and not run.firmware.moving
    assert not run.ask(Home(everyone_is_clear=True))
    until(lambda: run.firmware.moving)
    run.ask(EmergencyStop())
    until(lambda: not run.firmware.moving)
    assert "Clear" in run.ask(Home(everyone_is_clear=True))
    run.ask(Clear())
    assert run.state == "stopped"
    real_port.unplug()
    until(lambda: run.state == "latched")
    assert run.ask(Clear()) and run.state == "latched"


class Staring(gaze.GazeSource):
    name = "Staring"

    def __init__(self, choice):
        self.uv = float(choice.detail), 0.5

    def read(self, page):
        return [Reading(time.perf_counter(), self.uv)]


def test_a_new_gaze_source_is_one_class_and_one_row_and_any_activity_is_logged(live, closing, monkeypatch):
    monkeypatch.setattr(gaze, "Staring", Staring, raising=False)
    monkeypatch.setitem(gaze.SOURCES, "stare", ("stare:U", "gazearm.live.inputs.gaze:Staring"))
    recorder = closing.enter_context(free_use_log())

    def prepare(session):
        session.activity = type("Novel", (Activity,), {})()
        session.logbook.open(recorder)

    run = live(WIDE, prepare, gaze="stare:0.93")
    run.show_page()
    run.drive_until(lambda: math.dist(run.firmware.tip[:2], WIDE.start) > 10)
    recorder.writer.flush()
    with open_log(recorder.writer.path) as log:
        assert log.sessions()[0]["gaze"] == "Staring"
        assert log.rows("SELECT count(*) AS moves FROM ticks WHERE commands LIKE '%move%'")[0]["moves"]
