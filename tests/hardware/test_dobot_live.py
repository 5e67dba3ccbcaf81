"""The driver in real time: threads, real ports and a dying process."""

import contextlib
import errno
import math
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest
import serial

from gazearm.hardware import Dobot
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot import errors, ports
from gazearm.hardware.dobot import protocol as p
from gazearm.sim.firmware.faults import Faults
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort, PtyPort

needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


@pytest.fixture
def firmware():
    return Firmware(RealClock(), (230, -100, 0))


def wait_until(condition):
    deadline = time.perf_counter() + 20
    while not condition():
        assert time.perf_counter() < deadline
        time.sleep(0.002)


@pytest.mark.parametrize("kind", ["memory", pytest.param("pty", marks=needs_pty)])
@pytest.mark.parametrize("overdue", [False, True])
def test_stop_from_another_thread_releases_the_move(firmware, kind, overdue):
    ids = []
    firmware.on_request = lambda frame: ids.append(frame.id)
    with contextlib.ExitStack() as stack:
        port = stack.enter_context(PtyPort(firmware)) if kind == "pty" else MemoryPort(firmware)
        arm = stack.enter_context(Dobot(port.name if kind == "pty" else port))
        move = stack.enter_context(ThreadPoolExecutor()).submit(arm.move_to, 230, 100, 0)
        wait_until(lambda: firmware.tip[1] > -90)
        if overdue:
            port.faults = Faults(missing=1)
            wait_until(lambda: port.faults.counts["missing"])
        ids.clear()
        arm.stop()
        with pytest.raises(errors.Stopped):
            move.result(timeout=10)
        wait_until(lambda: p.CLEAR_QUEUE in ids and not firmware.moving)
        assert p.CP_MOVE not in ids[ids.index(p.FORCE_STOP) :]
        assert firmware.ahead_mm == 0
        port.faults = None
        arm.move_to(230, -90, 0)


def test_threads_can_poll_and_stop_at_any_moment(firmware):
    done = threading.Event()

    def poll():
        while not done.wait(0.005):
            assert arm.pose().z == pytest.approx(0, abs=1)
            assert arm.state().ahead_mm <= 25

    with Dobot(MemoryPort(firmware), assume_homed=True) as arm, ThreadPoolExecutor() as pool:
        polling = pool.submit(poll)
        try:
            for delay_s in (0.01, 0.03, 0.06, 0.1, 0.15, 0.2):
                move = pool.submit(arm.move_to, 230, 100, 0)
                time.sleep(delay_s)
                while not move.done():
                    arm.stop()
                assert isinstance(move.exception(), errors.Stopped)
            arm.move_to(230, -100, 0)
        finally:
            done.set()
        polling.result()
        assert arm.homed


@needs_pty
def test_unplugging_mid_move_raises(firmware):
    with PtyPort(firmware) as port, Dobot(port.name) as arm, ThreadPoolExecutor() as pool:
        move = pool.submit(arm.move_to, 230, 100, 0)
        wait_until(lambda: firmware.tip[1] > -90)
        port.unplug()
        with pytest.raises(errors.Disconnected, match="USB cable"):
            move.result(timeout=10)


@needs_pty
def test_killing_the_process_leaves_the_arm_at_rest_within_25_mm(firmware):
    with PtyPort(firmware) as port:
        script = f"from gazearm.hardware import Dobot; Dobot({port.name!r}).move_to(230, 100, 0)"
        with subprocess.Popen([sys.executable, "-c", script]) as process:
            wait_until(lambda: firmware.tip[1] > -60)
            process.kill()
        killed_at = firmware.tip
        wait_until(lambda: not firmware.moving)
        assert math.dist(killed_at, firmware.tip) <= 25
        with Dobot(port.name) as arm:
            assert arm.pose()[:3] == pytest.approx(firmware.tip, abs=0.001)


@needs_pty
def test_each_unusable_port_names_its_cause(firmware, tmp_path, monkeypatch):
    with pytest.raises(errors.PortUnavailable, match="There is no port"):
        Dobot(tmp_path / "absent")
    with PtyPort(firmware) as port:
        with Dobot(port.name), pytest.raises(errors.PortUnavailable, match="in use"):
            Dobot(port.name)
        with monkeypatch.context() as patch:
            patch.setattr(ports, "_GREETINGS_S", (0.1,))
            port.faults = Faults(missing=1)
            with pytest.raises(errors.LinkTimeout, match="Switch the arm on"):
                Dobot(port.name)
        port.faults = None
        Dobot(port.name).close()  # the failure released the port


@pytest.mark.parametrize(
    ("error", "cure"),
    [
        ((errno.EACCES, "Permission denied"), "dialout"),
        (("could not open port 'COM3': PermissionError(13, 'Access is denied.', None, 5)",), "in use"),
        (("could not open port 'COM3': FileNotFoundError(2, 'The system cannot find', None, 2)",), "no port"),
    ],
)
def test_refusals_by_the_system(error, cure, monkeypatch):
    def refuse(port):
        raise serial.SerialException(*error)

    monkeypatch.setattr(serial.Serial, "open", refuse)
    with pytest.raises(errors.PortUnavailable, match=cure):
        Dobot("COM3")


@needs_pty
@pytest.mark.parametrize(("vid", "pid"), [(0x10C4, 0xEA60), (0x1A86, 0x7523), (0x1A86, 0x55D4)])
def test_auto_confirms_with_reads_alone(firmware, vid, pid, monkeypatch):
    stranger, heard = Firmware(RealClock()), []
    firmware.on_request = stranger.on_request = heard.append
    monkeypatch.setattr(ports, "_GREETINGS_S", (0.5, 0.5))
    with PtyPort(firmware) as real, PtyPort(stranger, Faults(missing=1)) as other:
        listed = [SimpleNamespace(device=port.name, description="", vid=vid, pid=pid) for port in (other, real)]
        monkeypatch.setattr(ports.list_ports, "comports", lambda: listed)
        assert ports.probe("auto") == (real.name, "3.7.0")
        other.faults = None
        with pytest.raises(errors.PortUnavailable, match="Name the port"):
            Dobot("auto")
    assert {frame.ctrl for frame in heard} == {p.READ}
