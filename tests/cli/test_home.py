"""`gazearm` alone, asked as its page asks."""

import contextlib
import json
import os
import shlex
import signal
import subprocess
import sys
import threading
import time
from dataclasses import replace

import httpx
import pytest
from websockets.sync.client import connect

from gazearm import examples
from gazearm.control.scene import SIMULATED_HEIGHTS, Devices, Scene, save_scene, saved_scene_path
from gazearm.files import data_folder
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot.driver import Dobot
from gazearm.home import host, program
from gazearm.home.launcher import make_launcher
from gazearm.people import keepsakes_folder
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import PtyPort
from gazearm.study.design.protocol import load_protocol
from gazearm.study.log.reader import create_log

COMMAND = [sys.executable, "-u", "-m", "gazearm", "--no-browser"]
PLAY = {"person": "Robin", "table": "", "activity": "fetch", "gaze": "pointer"}
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs a pty, signals or a shell")


class Home:
    def __init__(self, address):
        self.address, self.client = address, httpx.Client(timeout=200, trust_env=False)

    def at(self, path):
        return self.address.replace("/?", f"{path}?")

    def ask(self, action, **fields):
        return self.client.post(self.at("/ask"), json={"action": action, **fields}).json()

    @property
    def state(self):
        return self.client.get(self.at("/state")).json()


@pytest.fixture(autouse=True)
def no_devices(monkeypatch):
    monkeypatch.setattr(host, "findings", lambda announce: iter([host.Finding("Arm", False, "Plug it in.")]))


@pytest.fixture
def home(monkeypatch):
    said, the_host = [], host.Host()
    monkeypatch.setattr(program, "Host", lambda: the_host)
    thread = threading.Thread(target=program.run_home, args=(0, False, False, said.append), daemon=True)
    thread.start()
    while not said:
        time.sleep(0.01)
    opened = Home(said[0].split()[-1])
    opened.thread, opened.host = thread, the_host
    yield opened
    with contextlib.suppress(httpx.HTTPError):
        opened.ask("Quit")
    thread.join(20)
    assert not thread.is_alive()


def test_people_are_added_once_and_listed_with_what_the_doctor_found(home):
    assert "added" in home.ask("AddPerson", name=" Zoë ")["said"]
    assert "already someone called Zoë" in home.ask("AddPerson", name="ZOË")["refused"]
    assert "cannot name a profile" in home.ask("AddPerson", name="../x")["refused"]
    assert "Reload" in home.ask("Dance")["refused"]
    (data_folder() / "profiles" / "._Zoë.json").write_text("")  # as a Mac leaves on a memory stick
    while not (state := home.state)["findings"]:
        time.sleep(0.02)
    assert state["people"] == [{"name": "Zoë", "day": None, "last": None}]
    assert state["findings"] == [{"name": "Arm", "ok": False, "text": "Plug it in."}]


def test_only_its_own_page_may_ask(home):
    for response in (
        home.client.get(home.at("/state").partition("?")[0]),
        home.client.post(home.at("/ask"), json={"action": "Quit"}, headers={"origin": "http://example.invalid"}),
    ):
        assert response.status_code == 403


@pytest.mark.parametrize("stored", [{"gaze": "code.py:Source"}, {"table": "../elsewhere"}, {"activity": "gone"}])
def test_where_someone_left_off_is_offered_only_if_it_is_here(home, stored):
    home.ask("AddPerson", name="Robin")
    keepsakes_folder("Robin").mkdir()
    (keepsakes_folder("Robin") / "last-visit.json").write_text(json.dumps({"day": "2027-01-01"} | stored))
    assert home.state["people"][0]["last"] is None
    assert "refused" in home.ask("Play", **PLAY | stored)


def test_a_change_of_person_keeps_the_session_and_other_work_ends_it(home):
    for name in ("Robin", "Wren"):
        home.ask("AddPerson", name=name)
    first = home.ask("Play", **PLAY)["go"]
    while (second := home.ask("Play", **PLAY | {"person": "Wren", "activity": ""})["go"]) != first:
        first = second  # it was still compiling
    assert "refused" in home.client.post(home.at("/import"), content=b"not a zip").json()
    assert home.state["open"]["person"] == "Wren"
    study = home.ask("RunStudy", protocol="pointing", table="", gaze="pointer")["go"]
    assert home.state["open"] == {"title": "The study pointing", "address": study, "person": "", "can_move": False}
    assert (data_folder() / "studies" / "pointing" / "log.sqlite").exists()
    assert home.ask("CloseSession") == {} and home.state["open"] is None


def test_nothing_closes_a_session_whose_arm_holds_something(home, monkeypatch):
    home.ask("AddPerson", name="Robin")
    home.ask("Play", **PLAY)
    state = Dobot.state
    monkeypatch.setattr(Dobot, "state", lambda arm: replace(state(arm), holding=True))
    while not home.host.open.session.snapshot.status["arm"]["holding"]:
        time.sleep(0.02)
    for action, fields in (("CheckAgain", {}), ("Forget", {"name": "Robin"}), ("SetUp", {"practise": True})):
        assert "Let go" in home.ask(action, **fields)["refused"]
    assert home.state["open"] and home.state["people"]


def test_what_keeps_a_table_from_opening_is_said_and_the_page_goes_on(home):
    home.ask("AddPerson", name="Robin")
    for camera, words in ((None, "could not stop for hands"), ("1", "no-such-port")):
        save_scene(Scene(devices=Devices(arm="no-such-port", table_camera=camera)), saved_scene_path("class"))
        assert words in home.ask("Play", **PLAY | {"table": "class"})["refused"]
    assert home.state["tables"] == [{"name": "class", "simulated": False}] and home.state["open"] is None


def test_a_protocol_is_added_only_if_it_can_be_read(home):
    def added(content):
        return home.client.post(home.at("/protocol") + "&name=../My Study.toml", content=content).json()

    assert added(examples.find("pointing", "protocols").read_bytes())["protocol"] == "my-study"
    assert "My Study.toml is not valid TOML" in added(b"title = ")["refused"]
    create_log(data_folder() / "studies/my-study/log.sqlite", load_protocol("pointing"))
    assert "rename your file" in added(examples.find("reach-study", "protocols").read_bytes())["refused"]
    assert "limit" in added(b"#" * 2_000_000)["refused"]
    assert [path.name for path in (data_folder() / "protocols").iterdir()] == ["my-study.toml"]
    assert "my-study" in home.state["protocols"]


def test_a_second_launch_shows_the_first_one_s_page(home):
    assert home.address in subprocess.check_output(COMMAND, text=True, timeout=30)


def test_it_ends_by_itself_when_no_page_is_open(monkeypatch, home):
    monkeypatch.setattr(program, "UNATTENDED_S", 1.0)
    for _ in range(8):
        assert home.state
        time.sleep(0.2)
    home.thread.join(20)
    assert not home.thread.is_alive() and not list(data_folder().glob("*address*"))


@needs_posix
def test_a_stop_on_the_home_page_and_the_program_s_end_each_stop_a_sweep():
    firmware, beat = Firmware(RealClock()), json.dumps({"visible": True, "focused": True, "width": 9, "height": 9})
    with PtyPort(firmware) as port, subprocess.Popen([*COMMAND, "--no-table-camera"], stdout=subprocess.PIPE) as run:
        try:
            save_scene(Scene(heights=SIMULATED_HEIGHTS, devices=Devices(arm=port.name)), saved_scene_path("class"))
            home = Home(run.stdout.readline().split()[-1].decode())
            home.ask("AddPerson", name="Robin")
            address = home.ask("Play", **PLAY | {"table": "class"})["go"].removesuffix("#controls")
            with connect(address.replace("http", "ws").replace("/?", "/socket/operator?"), max_queue=None) as page:

                def beat_until(condition, *requests):
                    while not condition():
                        for action, fields in requests:
                            page.send(json.dumps({"action": action, "fields": fields}))
                        for _ in range(20):
                            page.send(beat)
                            time.sleep(0.02)

                homing = ("Clear", {}), ("Home", {"everyone_is_clear": True})
                beat_until(lambda: firmware.moving, *homing)
                home.ask("EmergencyStop")
                while '"state":"latched"' not in page.recv(5):
                    page.send(beat)
                beat_until(lambda: not firmware.moving)
                beat_until(lambda: firmware.moving, *homing)
                run.send_signal(signal.SIGTERM)
                assert run.wait(30) == 0
        finally:
            run.kill()
        time.sleep(0.5)
        assert not firmware.moving


def test_the_home_page_loads_no_heavy_library():
    code = "import sys, gazearm.home.program; print({'numpy', 'numba', 'cv2', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"


@needs_posix
def test_a_launcher_runs_this_python_from_any_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("XDG_DATA_HOME", "XDG_CONFIG_HOME", "XDG_DESKTOP_DIR"):
        monkeypatch.delenv(name, raising=False)
    python = tmp_path / "Zoë's 100% tools" / "python"
    python.parent.mkdir()
    python.write_text('#!/bin/sh\necho "$@" "$GAZEARM_HOME"\n')
    python.chmod(0o755)
    expected = f"-P -m gazearm {data_folder()}\n"
    (script,), entries, (batch,) = (make_launcher(system, str(python)) for system in ("darwin", "linux", "win32"))
    assert script.parent == entries[0].parent == batch.parent == tmp_path / "Desktop"
    assert subprocess.check_output([script], env={"PATH": os.defpath}, text=True) == expected
    line = next(line for line in entries[0].read_text().splitlines() if line.startswith("Exec="))
    words = shlex.split(line.removeprefix("Exec=").replace("%%", "%"))
    assert subprocess.check_output(words, env={"PATH": os.defpath}, text=True) == expected
    assert f'"{python}" "-P" "-m" "gazearm"'.replace("%", "%%") in batch.read_text()
