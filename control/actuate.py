"""Hand the controller's commands to the driver. Live sessions and the simulator share this."""

from collections.abc import Iterable

from gazearm.control.messages import Command, Move, SetLimits, SetTool
from gazearm.hardware.dobot.driver import Dobot


def actuate(arm: Dobot, commands: Iterable[Command]) -> None:
    for command in commands:
        match command:
            case Move():
                arm.extend(command.x, command.y, command.z, command.speed_mm_s)
            case "halt":
                arm.stop()
            case SetTool():
                arm.set_tool(command.tool, command.holding)
            case SetLimits():
                arm.set_limits(command.speed_mm_s, command.acceleration_mm_s2)
            case "home":
                arm.start_homing()
            case "clear_alarms":
                arm.clear_alarms()
            case "forget_homing":
                arm.forget_homing()
