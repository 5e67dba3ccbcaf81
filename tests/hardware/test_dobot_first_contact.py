"""What owners and Dobot's own sources report of real arms, played by the simulated firmware."""

import math
import sys
from types import SimpleNamespace

import pytest
import serial
from typer.testing import CliRunner

from gazearm.cli import arm as commands
from gazearm.hardware import Dobot
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot import errors, ports, strokes
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware import look_ahead
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort, PtyPort
from gazearm.sim.firmware.quirks import Quirks

needs_pty = pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")


def connected(**quirks):
    clock = VirtualClock()
    firmware = Firmware(clock, (230, 0, 0), quirks=Quirks(**quirks))
    return Dobot(MemoryPort(firmware), clock), firmware, clock


@pytest.mark.parametrize(
    ("path", "exit_mm_s"),
    [
        ([(20, 0)], 0),
        ([(20, 0), (40, 0)], 100),
        ([(20, 0), (25, 0)], math.sqrt(2 * 400 * 5)),  # room to brake
        ([(20, 0), (21, 0), (41, 0)], 1 / 0.02),  # a period for each segment
        ([(20, 0), (20, 20)], 0.5 * 400 * 0.02 / math.sin(math.pi / 4)),
    ],
)
def test_the_look_ahead_follows_dobot_s_rules(path, exit_mm_s):
    places = [(x, y, 0, 0) for x, y in [(0, 0), *path]]
    assert look_ahead.plan(0, places, 100, 400, 0).profile.exit == pytest.approx(exit_mm_s)


@pytest.mark.parametrize("latency_s", [0, 0.0064])
def test_strokes_are_even_under_the_look_ahead_and_inside_the_25_mm_rule(latency_s):
    arm, firmware, _ = connected(planner="look_ahead", latency_s=latency_s)
    ahead_mm = []
    firmware.on_request = lambda frame: ahead_mm.append(firmware.ahead_mm)
    smoothness, *others = strokes.with_small_moves(arm)
    for least, most in smoothness.values["least_and_most_share_by_mm_s"].values():
        assert 0.95 < least <= most < 1.05
    assert not any(finding.worrying or finding.uneven for finding in others) and 20 < max(ahead_mm) <= 25


@pytest.mark.parametrize(
    ("quirks", "uneven"),
    [({"planner": "look_ahead"}, False), ({"restart_alarm_stays": True}, False), ({"settings_end_blend": True}, True)],
)
def test_check_passes_a_healthy_arm_and_tells_uneven_from_unsafe(monkeypatch, tmp_path, quirks, uneven):
    monkeypatch.setattr(commands, "_connect", lambda name: connected(latency_s=0.0064, **quirks)[0])
    result = CliRunner().invoke(commands.app, ["check", "--out", str(tmp_path / "r.json")], input="y\ny\ny\n")
    assert result.exit_code == 0 and "Do not use" not in result.output
    assert ("moves unevenly" in result.output) == uneven
    assert ("never clears" in result.output) == ("restart_alarm_stays" in quirks)


@pytest.mark.parametrize("index", ["finished", "running"])
@pytest.mark.parametrize("clear_resets_index", [False, True])
def test_where_the_restart_alarm_stays_homing_works_and_a_restart_is_still_noticed(index, clear_resets_index):
    quirks = {"current_index": index, "clear_resets_index": clear_resets_index}
    arm, firmware, clock = connected(restart_alarm_stays=True, **quirks)
    for _ in range(2):
        arm.home()
        clock.sleep(60)  # a program that asks nothing for a while has seen no restart
        assert arm.state().homed and arm.state().alarms == () and firmware.alarms == (0,)
        arm.move_to(240, 0, 0)  # straight ahead, where a restart does not change the pose
        arm.suck(True)
        firmware.power_cycle()
        clock.sleep(8)
        with pytest.raises(errors.AlarmError, match="restarted"):
            arm.move_to(240, 30, 0)
        state = arm.state()
        assert (state.homed, state.holding, state.alarms, firmware.tip[1]) == (False, False, (0,), pytest.approx(0))


def test_a_restart_is_noticed_by_a_loop_that_keeps_asking():
    arm, firmware, _ = connected(restart_alarm_stays=True)
    arm.home()
    firmware.power_cycle(boot_s=5)
    for _ in range(20):
        try:
            state = arm.state()
            break
        except errors.LinkTimeout:
            continue
    assert (state.homed, state.alarms) == (False, (0,))


def test_the_greeting_outlasts_a_reset():
    clock = VirtualClock()
    firmware = Firmware(clock)
    firmware.power_cycle(boot_s=5.2)
    assert Dobot(MemoryPort(firmware), clock).firmware_version == "3.7.0"


@needs_pty
def test_a_port_is_opened_once_and_never_again_at_once(monkeypatch):
    clock, opened_t, open_port = RealClock(), [], serial.Serial.open
    monkeypatch.setattr(serial.Serial, "open", lambda port: (opened_t.append(clock.now()), open_port(port)))
    with PtyPort(Firmware(clock)) as port:
        listed = SimpleNamespace(device=port.name, description="", vid=0x10C4, pid=0xEA60)
        monkeypatch.setattr(ports.list_ports, "comports", lambda: [listed])
        Dobot("auto").close()
        assert ports.probe("auto") == (port.name, "3.7.0")
    assert len(opened_t) == 2 and opened_t[1] - opened_t[0] >= 0.6


@needs_pty
def test_the_control_lines_never_pass_through_the_bootloader_s_state(monkeypatch):
    import fcntl
    import struct
    import termios

    states, ioctl = [termios.TIOCM_DTR | termios.TIOCM_RTS], fcntl.ioctl  # as the kernel leaves them on opening

    def modem(descriptor, request, argument=0):
        if request not in (termios.TIOCMBIS, termios.TIOCMBIC):
            return ioctl(descriptor, request, argument)
        (line,) = struct.unpack("I", argument)
        return states.append(states[-1] | line if request == termios.TIOCMBIS else states[-1] & ~line)

    monkeypatch.setattr(fcntl, "ioctl", modem)
    with PtyPort(Firmware(RealClock())) as port:
        ports.open_port(port.name).close()
    assert termios.TIOCM_RTS not in states and states[-1] == 0
