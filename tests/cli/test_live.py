"""`run`, `simulate` and `doctor`, as a user meets them."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
import time

import pytest
from typer.testing import CliRunner
from websockets.sync.client import connect

from gazearm.cli import main
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot.driver import Dobot
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import PtyPort

REHEARSING = ("UseCameras", {"gaze": "pointer", "table": None}), ("Turn", {"to": "stop"}), ("EmergencyStop", {})
HOMING = ("Clear", {}), ("Home", {"everyone_is_clear": True})
needs_pty = pytest.mark.skipif(os.name != "posix", reason="needs a pty")


@pytest.fixture
def refusal(monkeypatch, capfd):
    """The one line that a failing command ends with."""

    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["gazearm", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            main.main()
        assert isinstance(ended.value.code, str) and "\n" not in ended.value.code and not capfd.readouterr().err
        return ended.value.code

    return run


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--gaze", "webcam:97"], "Camera 97 cannot be opened. Plug it in"),
        (["--gaze", "video:none.mp4"], "none.mp4"),
        (["--gaze", "eyes"], "Use webcam, webcam:N"),
        (["--arm", "no-such-port"], "no-such-port"),
        (["--scene", "nowhere"], "one of: blocks"),
        (["--gaze", "pointer", "--profile", "../x"], "../x"),
    ],
)
def test_what_is_missing_is_named(refusal, arguments, words):
    assert words in refusal("run", *arguments)


@needs_pty
def test_a_real_arm_needs_a_free_port_and_a_table_camera(refusal):
    with PtyPort(Firmware(RealClock())) as port:
        with Dobot(port.name):
            assert "in use" in refusal("run", "--arm", port.name)
        assert "--no-table-camera" in refusal("run", "--arm", port.name)
        assert "cannot guard a real arm" in refusal(
            "run", "--arm", port.name, "--gaze", "pointer", "--table-camera", "sim"
        )


@needs_pty
@pytest.mark.parametrize(
    ("command", "ending"), [(["run", "--gaze", "pointer", "--no-table-camera"], "SIGHUP"), (["setup"], "SIGTERM")]
)
def test_however_a_session_is_ended_the_homing_sweep_stops_first(command, ending):
    firmware, beat = Firmware(RealClock()), json.dumps({"visible": True, "focused": True, "width": 9, "height": 9})
    with PtyPort(firmware) as port:
        arguments = [sys.executable, "-u", "-m", "gazearm", *command, "--arm", port.name, "--no-browser"]
        with subprocess.Popen(arguments, stdout=subprocess.PIPE, text=True) as session:
            try:
                host, token = next(m for line in session.stdout if (m := re.search(r"//(.+)/\?(\S+)", line))).groups()
                with connect(f"ws://{host}/socket/operator?{token}", max_queue=None) as page:
                    while not firmware.moving:
                        for action, fields in [*(REHEARSING if command == ["setup"] else ()), *HOMING]:
                            page.send(json.dumps({"action": action, "fields": fields}))
                            for _ in range(20):
                                page.send(beat)
                                time.sleep(0.02)
                    session.send_signal(getattr(signal, ending))
                    assert session.wait(30) == 0
            finally:
                session.kill()
        time.sleep(0.5)
        assert not firmware.moving


def test_a_busy_port_for_the_pages(refusal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "in use" in refusal("demo", "--port", taken.getsockname()[1])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"seat = front", "line 1"),
        (b"[[obstacels]]", "did you mean 'obstacles'"),
        (b"[[objects]]\nx = 900\ny = 0", "objects #1 at (900, 0) is outside"),
        (b"[limits]\nspeed_mm_s = 500", "limits speed_mm_s"),
        (b"[heights]\nfloor_z_mm = -40\npick_z_mm = -60\ncarry_z_mm = 0", "press into the table"),
        (b"start = [nan, 0]", "finite"),
        (b"format = 2", "newer"),
        (b'"\\u001b[2J" = 1', "unknown key ' [2J'"),
        ('seat = "front"'.encode("utf-16"), "UTF-8"),
        (b"#" * 2_000_000, "limit"),
    ],
    ids=range(10),
)
def test_a_broken_scene(refusal, tmp_path, content, words):
    (tmp_path / "scene.toml").write_bytes(content)
    assert words in refusal("run", "--scene", tmp_path / "scene.toml")


def simulate(*arguments):
    result = CliRunner().invoke(main.app, ["simulate", "--trials", "2", *map(str, arguments)], catch_exceptions=False)
    return result.stdout


def test_a_scene_as_windows_saves_it_gives_the_same_trials(tmp_path):
    clean = 'seat = "left"\nstart = [230, -100]\n[[objects]]\nname = "thé"\nx = 230\ny = 100\n'
    (tmp_path / "a.toml").write_text(clean, "utf-8")
    (tmp_path / "b.toml").write_text(
        clean.replace('seat = "left"', 'Seat = "LEFT"').replace("objects", "Objects"), "utf-8-sig", newline="\r\n"
    )
    first, second = (json.loads(simulate("--json", "--scene", tmp_path / name)) for name in ("a.toml", "b.toml"))
    assert first == second and first["simulated"] and first["cells"][0]["arrived_percent"]["value"] == 100


def test_the_table_says_that_the_people_are_simulated_and_keeps_names_as_text(tmp_path):
    (tmp_path / "[bold]slow.toml").write_text("reaction_s = 0.9")
    table = simulate("--person", tmp_path / "[bold]slow.toml", "--plot", tmp_path / "paths.png")
    assert "simulated" in table and "[bold]slow" in table
    assert (tmp_path / "paths.png").read_bytes().startswith(b"\x89PNG")


def test_people_whose_files_share_a_name_are_kept_apart(tmp_path):
    paths = [tmp_path / folder / "person.toml" for folder in "ab"]
    for path in paths:
        path.parent.mkdir()
        path.write_text("reaction_s = 0.3")
    cells = json.loads(simulate("--json", "--jobs", 1, "--person", paths[0], "--person", paths[1]))["cells"]
    assert [cell["person"] for cell in cells] == list(map(str, paths))


def test_a_video_is_tracked_at_its_own_rate_and_ends_cleanly(data):
    command = [
        sys.executable,
        "-m",
        "gazearm",
        "run",
        "--gaze",
        f"video:{data}/video/blinks.mp4",
        "--arm",
        "sim",
        "--no-browser",
    ]
    ended = subprocess.run(command, capture_output=True, text=True, check=True)
    found, frames, rate = map(float, re.search(r"in (\d+) of (\d+) frames, at ([\d.]+)", ended.stdout).groups())
    assert found == frames > 125 and rate < 26 and not ended.stderr  # it plays at 25; a busy machine drops some


@needs_pty
def test_the_doctor_reports_each_check(monkeypatch):
    monkeypatch.setattr("gazearm.hardware.camera.list_cameras", lambda: [97])
    with PtyPort(Firmware(RealClock())) as port:
        result = CliRunner().invoke(main.app, ["doctor", "--arm", port.name])
    assert result.exit_code == 1 and result.stdout.count("... ok") == 5 and "Plug it in" in result.stdout


def test_help_loads_no_heavy_library():
    code = "import sys, gazearm.cli.main; print({'numpy', 'pydantic', 'rich', 'cv2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


def test_the_matrix_library_is_kept_to_one_thread(monkeypatch):
    monkeypatch.delenv("OPENBLAS_NUM_THREADS", raising=False)
    code = "import os, gazearm.cli.main as m; m.app = lambda: print(os.environ['OPENBLAS_NUM_THREADS']); m.main()"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "1"


def test_an_empty_scene_is_not_taken_for_an_empty_table(refusal, tmp_path):
    (tmp_path / "table.toml").write_text("\n")
    assert "is empty" in refusal("run", "--scene", tmp_path / "table.toml")


def test_redirected_output_is_utf_8_whatever_the_code_page(tmp_path):
    (tmp_path / "Łucja.toml").write_text("reaction_s = 0.3")
    command = [sys.executable, "-m", "gazearm", "simulate", "--trials", "1", "--person", tmp_path / "Łucja.toml"]
    output = subprocess.check_output(command, env=os.environ | {"PYTHONIOENCODING": "cp1252"})
    assert "Łucja" in output.decode("utf-8")
