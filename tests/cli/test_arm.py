import json
import signal
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pydobot
import pytest
from typer.testing import CliRunner

from gazearm.cli import arm
from gazearm.ending import Ending
from gazearm.errors import InputError
from gazearm.hardware import Dobot
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot import ports
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.stopping import saved_stopping_mm
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort, PtyPort
from gazearm.sim.firmware.quirks import Quirks


def run(*words, answers=""):
    return CliRunner().invoke(arm.app, list(map(str, words)), input=answers)


@pytest.fixture
def plug_in(monkeypatch):
    def plug_in(**quirks):
        clock, heard = VirtualClock(), []
        firmware = Firmware(clock, (230, 0, 0), quirks=Quirks(**quirks))
        firmware.on_request = heard.append
        monkeypatch.setattr(arm, "_connect", lambda name: Dobot(MemoryPort(firmware), clock))
        return firmware, heard

    return plug_in


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_pydobot_and_our_driver_use_the_simulated_arm(monkeypatch):
    command = [sys.executable, "-m", "gazearm", "arm", "simulate", "--seconds", "60"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as server:
        try:
            name = server.stdout.readline().strip()
            theirs = pydobot.Dobot(name)
            theirs.suck(True)
            theirs.move_to(240, 20, 0, 0, wait=True)
            assert theirs.pose()[:4] == pytest.approx((240, 20, 0, 0), abs=0.001)
            theirs.close()
            with Dobot(name) as ours:
                assert ours.state().holding
                ours.move_to(240, 10, 0)
                assert ours.pose().y == pytest.approx(10, abs=0.003)
            listed = SimpleNamespace(device=name, description="", vid=0x1A86, pid=0x7523)
            monkeypatch.setattr(ports.list_ports, "comports", lambda: [listed])
            assert "CH340: Dobot, firmware 3.7.0" in run("ports").output
        finally:
            server.kill()


def test_ports_with_nothing_plugged_in(monkeypatch):
    monkeypatch.setattr(ports.list_ports, "comports", list)
    assert "No Dobot is plugged in" in run("ports").output


@pytest.mark.parametrize(("answer", "homes"), [("y\n", True), ("n\n", False), ("\n", False), ("", False)])
def test_home_asks_first(plug_in, answer, homes):
    firmware, _ = plug_in()
    assert (run("home", answers=answer).exit_code == 0) == homes
    assert (firmware.tip != (230, 0, 0)) == homes


def test_check_moves_nothing_unless_told(plug_in, tmp_path):
    _, heard = plug_in()
    assert run("check", "--out", tmp_path / "r.json", answers="\n\n\n").exit_code == 0
    assert not {frame.id for frame in heard} & {p.HOME, p.CP_MOVE, p.PTP_MOVE, p.JOG}
    findings = json.loads((tmp_path / "r.json").read_text())["findings"]
    assert findings["stopping_distance"] == {"summary": "not measured"}
    assert findings["round_trip"]["values"]["median_ms"] == pytest.approx(3.82, abs=0.01)


@pytest.mark.parametrize("odd", [False, True])
def test_check_tells_the_readings_apart(plug_in, tmp_path, odd):
    quirks = {
        "after_unreachable": "carry_on",
        "current_index": "running",
        "clear_resets_index": True,
        "unknown_id": "alarm",
        "force_stop_ends_homing": False,
        "settings_end_blend": True,
        "loses_first_request": True,
    }
    firmware, _ = plug_in(latency_s=0.0064, **(quirks if odd else {"unknown_id": "silence"}))
    result = run("check", "--out", tmp_path / "r.json", answers="y\ny\ny\n")
    assert result.exit_code == odd and ("Do not use it near a person" in result.output) == odd
    report = json.loads((tmp_path / "r.json").read_text())
    values = {topic: finding["values"] for topic, finding in report["findings"].items()}
    assert report["format_version"] == 1 and values["queue_depth"] == 32
    assert values["after_unreachable"]["queue"] == ("carry_on" if odd else "freeze")
    assert values["current_index"] == ("running" if odd else "finished")
    assert values["unknown_id"] == ("alarm" if odd else "silence")
    assert values["clear_resets_index"] == values["first_request"] == odd != values["stop_ends_homing"]
    assert report["findings"]["blend_across_settings"]["uneven"] == odd
    assert 2 < values["stopping_distance"]["mm_by_mm_s"]["100"] < 6
    assert saved_stopping_mm() == pytest.approx(values["stopping_distance"]["mm_by_mm_s"]["100"], abs=0.051)
    assert firmware.alarms == () and not firmware.moving


def test_check_keeps_what_it_found_when_it_fails(plug_in, tmp_path):
    firmware, _ = plug_in()
    firmware.on_request = lambda frame: frame.id == p.CP_MOVE and firmware.raise_alarm(0x50)
    assert run("check", "--yes", "--out", tmp_path / "r.json").exit_code == 1
    report = json.loads((tmp_path / "r.json").read_text())
    assert "lost steps" in report["error"] and report["findings"]["queue_depth"]["values"] == 32


def test_check_fails_on_a_bad_path_before_moving(plug_in, tmp_path):
    firmware, _ = plug_in()
    assert isinstance(run("check", "--yes", "--out", tmp_path).exception, InputError)
    assert firmware.tip == (230, 0, 0)


def test_a_rehearsed_check_is_not_taken_for_the_real_arm_s(tmp_path):
    assert run("check", "--arm", "sim", "--yes", "--out", tmp_path / "r.json").exit_code == 0
    assert saved_stopping_mm() is None


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
@pytest.mark.parametrize(
    ("command", "name"), [("home", "SIGINT"), ("home", "SIGTERM"), ("home", "SIGHUP"), ("check", "SIGTERM")]
)
def test_a_command_that_is_told_to_end_stops_the_arm_first(tmp_path, command, name):
    firmware, heard = Firmware(RealClock(), (230, 0, 0)), []
    with PtyPort(firmware) as port:
        words = [sys.executable, "-m", "gazearm", "arm", command, "--arm", port.name, "--yes"]
        with subprocess.Popen(words, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as program:
            while firmware.tip == (230, 0, 0):
                assert program.poll() is None
                time.sleep(0.01)
            firmware.on_request = heard.append
            program.send_signal(getattr(signal, name))
            assert b"Traceback" not in program.communicate()[1] and program.returncode
        time.sleep(0.3)
    assert p.FORCE_STOP in [frame.id for frame in heard] and not firmware.moving
    assert len(list(tmp_path.glob("arm-check-*.json"))) == (command == "check")


def test_closing_the_windows_console_stops_the_arm_and_waits_for_the_clean_up():
    done = []
    with pytest.raises(SystemExit), Ending() as ending:
        ending.stop_first(lambda: done.append("stop"))
        assert not ending.console_event(0)  # Ctrl-C
        windows = threading.Thread(target=lambda: ending.console_event(2) and done.append("killed"))
        try:
            windows.start()
            for _ in range(500):
                time.sleep(0.01)
        finally:
            signal.raise_signal(signal.SIGTERM)
            time.sleep(0.05)
            done.append("cleaned up")
    windows.join()
    assert done[0] == "stop" and done[-2:] == ["cleaned up", "killed"]
    assert signal.getsignal(signal.SIGTERM) is signal.SIG_DFL
