"""Hand the controller's commands to the driver. Live sessions and the simulator share this."""

from collections.abc import Iterable
from dataclasses import replace

from gazearm.control.messages import Command, Move, SetLimits, SetTool, Setup
from gazearm.hardware.arm import Arm
from gazearm.hardware.stopping import saved_stopping_mm


def fitted_to(arm: Arm, setup: Setup) -> Setup:
    """The set-up, with what this arm says of itself and what `gazearm arm check` measured of a real one."""
    stopping_mm = saved_stopping_mm() if setup.real_arm else None
    return replace(setup, x_bias_mm=arm.x_bias_mm, home_mm=arm.home_mm, stopping_mm=stopping_mm)


def actuate(arm: Arm, commands: Iterable[Command]) -> None:
    for command in commands:
        match command:
            case Move():
                arm.extend(command.x, command.y, command.z, command.speed_mm_s)
            case "halt":
                arm.stop()
            case SetTool():
                arm.switch_tool(command.tool, command.holding)
            case SetLimits():
                arm.set_limits(command.speed_mm_s, command.acceleration_mm_s2)
            case "home":
                arm.start_homing()
            case "clear_alarms":
                arm.clear_alarms()
            case "forget_homing":
                arm.forget_homing()
