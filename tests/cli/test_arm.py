import json
import subprocess
import sys
from types import SimpleNamespace

import pydobot
import pytest
from typer.testing import CliRunner

from gazearm.cli import arm
from gazearm.errors import InputError
from gazearm.hardware import Dobot
from gazearm.hardware.dobot import ports
from gazearm.hardware.dobot import protocol as p
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort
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
    assert report["findings"]["blend_across_settings"]["worrying"] == odd
    assert 2 < values["stopping_distance"]["mm_by_mm_s"]["100"] < 6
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
