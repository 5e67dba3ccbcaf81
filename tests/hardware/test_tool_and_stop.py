"""A switch of the tool that was decided before a stop never reaches the arm."""

import pytest

from gazearm.control.actuate import actuate
from gazearm.control.messages import SetTool, sets_arm_going
from gazearm.hardware import Dobot
from gazearm.hardware.dobot import protocol as p
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort


def holding(tool):
    clock = VirtualClock()
    firmware = Firmware(clock, (230, 0, -45), [(230, 0)])
    arm = Dobot(MemoryPort(firmware), clock)
    arm.set_tool(tool, True)
    arm.move_to(230, 0, 0)
    arm.state()
    return firmware, arm


@pytest.mark.parametrize("tool", ["suction", "gripper"])
def test_a_stop_after_the_decision_keeps_the_load_held(tool):
    firmware, arm = holding(tool)
    let_go = SetTool(tool, holding=False)
    arm.stop()
    actuate(arm, [let_go])
    arm.clock.sleep(1)  # long enough for an opened gripper's pump to be switched off
    assert arm.state().holding and firmware.held == 0 and firmware.pump_on and sets_arm_going(let_go)
    actuate(arm, [let_go])
    assert firmware.held is None


def test_a_stop_that_comes_while_the_pose_is_read_counts_too():
    firmware, arm = holding("suction")
    stops = [arm.stop]
    firmware.on_request = lambda frame: frame.id == p.POSE and stops and stops.pop()()
    arm.state()
    actuate(arm, [SetTool("suction", holding=False)])
    assert firmware.held == 0 and not stops


def test_a_script_may_still_let_go_after_its_own_stop():
    firmware, arm = holding("suction")
    arm.stop()
    arm.suck(False)
    assert firmware.held is None
