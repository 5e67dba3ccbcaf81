"""The session's connection to a real or simulated arm. A fault drops it; only the operator brings it back."""

import contextlib
import os
from collections.abc import Iterable

from gazearm.control.actuate import actuate
from gazearm.control.messages import Command
from gazearm.control.scene import Scene
from gazearm.hardware.arm import ArmState
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot.driver import Dobot
from gazearm.hardware.dobot.errors import DobotError, LinkError
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort, PtyPort


class ArmLink:
    """`port` is "sim", "auto" or a port's name. With `as_real`, a simulated arm is held to a real one's rules."""

    def __init__(self, port: str, scene: Scene, as_real: bool = False) -> None:
        self._closing = contextlib.ExitStack()
        self.firmware: Firmware | None = None
        self.is_real = as_real or port.lower() != "sim"
        self.name = self.port = port
        self.dobot: Dobot | None = None
        self.fault: str | None = None  # the newest, until the loop takes it
        if port.lower() == "sim":
            places, levels = [(item.x, item.y) for item in scene.objects], scene.levels
            self.firmware = Firmware(RealClock(), (*scene.start, levels.carry_z_mm), places, pick_z_mm=levels.pick_z_mm)
            if os.name == "posix":
                self.port = self._closing.enter_context(PtyPort(self.firmware)).name

    def connect(self) -> None:
        """Never moves the arm. A real one must be homed again afterwards."""
        port = MemoryPort(self.firmware) if self.firmware and os.name != "posix" else self.port
        dobot = Dobot(port, assume_homed=not self.is_real)
        self.name = "Simulated arm" if self.firmware else f"Dobot on {dobot.port_name}"
        self.dobot = dobot

    def poll(self) -> ArmState | None:
        try:
            return self.dobot.state() if self.dobot else None
        except DobotError as error:
            self._failed(error)
            return None

    def send(self, commands: Iterable[Command], armed: bool) -> None:
        try:
            if self.dobot:
                actuate(self.dobot, commands)
                if armed:
                    self.dobot.get_ready()
        except DobotError as error:
            self._failed(error)

    def stop(self) -> None:
        """From any thread."""
        if dobot := self.dobot:
            dobot.stop()

    def close(self) -> None:
        self._disconnect()
        self._closing.close()

    def _failed(self, error: DobotError) -> None:
        self.fault = str(error)
        self.stop()
        if isinstance(error, LinkError):
            self._disconnect()

    def _disconnect(self) -> None:
        dobot, self.dobot = self.dobot, None
        if dobot:
            dobot.close()
