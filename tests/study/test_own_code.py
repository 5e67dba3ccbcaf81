"""A researcher's own classes. The working ones are the manual's."""

import hashlib
import json
import math
import re
import subprocess
import sys
import time
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gazearm.cli.main import app
from gazearm.control.messages import Order
from gazearm.control.modes.own import load_mode
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.live.inputs.gaze import Choice, open_gaze
from gazearm.sim.rig import Rig

MANUAL = (Path(__file__).parents[2] / "docs" / "own-code.md").read_text("utf-8")
MODE, GAZE = re.findall(r"^```python\n(.*?)^```", MANUAL, re.M | re.S)


def gazearm(*words):
    return CliRunner().invoke(app, list(map(str, words)), catch_exceptions=False).output


def rig_with(tmp_path, source, live=True):
    (tmp_path / "mine.py").write_text(source)
    mode = load_mode(f"{tmp_path / 'mine.py'}:Ramp", live)
    return Rig(start=(200, -200), settings=Settings(mode=mode, speed_mm_s=20))


def drive(rig, seconds, gaze=(0.93, 0.5)):
    start = rig.tip
    for _ in range(round(30 * seconds)):
        rig.step(gaze)
    return math.dist(start, rig.tip)


def test_an_own_mode_goes_from_rehearsal_to_report_and_its_log_never_runs_it(tmp_path):
    assert max(MODE.count("\n"), GAZE.count("\n")) < 30
    (tmp_path / "ramp.py").write_text(MODE + f"\nopen({str(tmp_path / 'ran')!r}, 'w').close()\n")
    (tmp_path / "p.toml").write_text(
        'groups = [{name = "a", size = 2}]\nfactors = {mode = ["ramp.py:Ramp", "joystick"]}\n'
        'conditions = [{name = "c", speed_mm_s = 40, dwell_s = 0.2, targets = [{at = [235, 60]}]}]'
    )
    assert "effect of mode" in gazearm("study", "rehearse", tmp_path / "p.toml", "--out", tmp_path)
    page = (tmp_path / "report.html").read_text("utf-8")
    assert hashlib.sha256((tmp_path / "ramp.py").read_bytes()).hexdigest()[:12] in page and page.count("2/2") >= 2
    assert str(tmp_path).encode() not in (tmp_path / "log.sqlite").read_bytes()
    own = f"{tmp_path / 'ramp.py'}:Ramp"
    assert gazearm("study", "replay", tmp_path, "--check", "--mode", own).count("The same commands") == 4
    (tmp_path / "ran").unlink()
    command = [sys.executable, "-m", "gazearm", "study", "replay", ".", "--check"]
    assert "never runs code" in subprocess.run(command, cwd=tmp_path, capture_output=True, text=True).stderr
    assert not (tmp_path / "ran").exists()
    assert "ramp.py:Ramp" in json.dumps(json.loads(gazearm("simulate", "--mode", own, "--trials", 1, "--json")))


def test_a_mode_that_always_wants_to_go_keeps_to_the_speed_the_hold_limit_and_the_gaze(tmp_path):
    greedy = MODE.split("    looked_s")[0] + "    def step(self, now):\n        return Wish(200, 200, 500)\n"
    rig = rig_with(tmp_path, greedy)
    assert 80 < drive(rig, 7) < 6.6 * 20
    assert drive(rig, 2) == 0
    rig = rig_with(tmp_path, greedy)
    assert drive(rig, 1) and drive(rig, 0.6, None) and not drive(rig, 1, None)


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("1 / 0", "raised ZeroDivisionError at line 9"),
        ("__import__('time').sleep(1)", "gave no answer within 0.25 s"),
        ("return (1, 2)", "must give None or a Wish"),
    ],
)
def test_a_mode_that_fails_latches_a_stop_and_starts_afresh_once_cleared(tmp_path, fault, message):
    rig = rig_with(tmp_path, MODE.replace("        layout,", f"        if self.looked_s > 1: {fault}\n        layout,"))
    assert drive(rig, 1.5) > 5 and not rig.firmware.moving
    assert rig.controller.supervisor.state == "latched" and message in rig.controller.reason
    rig.order(Order("clear"))
    rig.order(Order("start"))
    assert drive(rig, 0.8) > 2


def test_a_failure_ends_a_simulation_and_a_name_alone_moves_nothing(tmp_path):
    with pytest.raises(InputError, match="raised NameError"):
        drive(rig_with(tmp_path, MODE.replace("return None", "return Nothing"), live=False), 1)
    with pytest.raises(InputError, match="raised SyntaxError"):
        rig_with(tmp_path, "class")
    with pytest.raises(InputError, match="Two different paths"):
        gazearm("simulate", "--mode", "old/mine.py:Ramp", "--mode", "new/mine.py:Ramp")
    rig = Rig(settings=Settings(mode="unheard_of.py:Mode"))
    assert drive(rig, 1) == 0 and "only when --mode names it" in rig.controller.reason


def test_an_own_gaze_source_is_followed_until_it_fails(tmp_path, monkeypatch, request):
    monkeypatch.chdir(tmp_path)
    Path("tail.py").write_text(GAZE)
    Path("gaze.txt").touch()
    source = open_gaze(Choice("tail.py:Tail", False, print))
    request.addfinalizer(source.close)
    source.start(lambda: None)

    def after(line):
        with Path("gaze.txt").open("a") as file:
            print(time.time(), line, file=file)
        time.sleep(0.05)
        return [reading.uv for reading in source.read(None)]

    assert any(after("0.9 0.5") == [(0.9, 0.5)] for _ in range(50))
    assert any(not after("oops") and "raised ValueError at line 15" in source.status for _ in range(50))
    assert after("0.9 0.5") == []
