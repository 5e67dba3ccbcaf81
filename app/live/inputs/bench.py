"""The equipment on the table: real, or simulated. Nothing else in a session knows which."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Protocol

from gazearm.control.scene import Scene
from gazearm.errors import InputError
from gazearm.hardware.camera import Camera, Frame, list_cameras
from gazearm.hardware.clock import RealClock
from gazearm.hardware.dobot.driver import Dobot
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort, PtyPort
from gazearm.sim.table.camera_feed import RenderedCamera

SIMULATED = "sim"


class Feed(Protocol):
    """A camera, a video or the simulator's pictures."""

    name: str

    @property
    def ended(self) -> bool: ...

    def next(self, timeout_s: float) -> Frame | None: ...

    def problem(self, now: float) -> str | None: ...

    def close(self) -> None: ...


class Bench:
    """Real equipment, where a person does whatever is done by hand. `port` is "auto" or a port's name."""

    is_real = True

    def __init__(self, port: str) -> None:
        self.port = port  # as a scene remembers it

    def open_arm(self, assume_homed: bool) -> tuple[Dobot, str]:
        """The driver, and the arm's name."""
        dobot = Dobot(self.port, assume_homed=assume_homed)
        return dobot, f"Dobot on {dobot.port_name}"

    def cameras(self) -> list[str]:
        return [str(number) for number in list_cameras()]

    def open_table_camera(self, choice: str) -> Feed:
        if choice.lower() == SIMULATED:
            raise InputError("The simulated table camera cannot guard a real arm. Give a camera's number.")
        if not choice.isdecimal():
            raise InputError("A recording cannot guard a real arm. Give --table-camera a camera's number.")
        return Camera(int(choice))

    def with_known_camera(self, scene: Scene) -> Scene:
        """The scene, with where the table camera hangs if that is known without a set-up."""
        return scene

    def lay_out(self, scene: Scene) -> None:
        """The operator has put the objects where the scene has them."""

    @contextlib.contextmanager
    def sheet_laid(self) -> Iterator[None]:
        """The operator has laid the printed sheet against the base."""
        yield

    def close(self) -> None: ...


class SimulatedBench(Bench):
    """The simulated firmware, on a pty where there are any, and a rendered camera that shows `scene`."""

    is_real = False

    def __init__(self, scene: Scene) -> None:
        super().__init__(SIMULATED)
        places, levels = [(item.x, item.y) for item in scene.objects], scene.levels
        self.firmware = Firmware(RealClock(), (*scene.start, levels.carry_z_mm), places, pick_z_mm=levels.pick_z_mm)
        self.camera: RenderedCamera | None = None
        self._scene = scene
        self._closing = contextlib.ExitStack()
        self._pty = self._closing.enter_context(PtyPort(self.firmware)) if os.name == "posix" else None

    def open_arm(self, assume_homed: bool) -> tuple[Dobot, str]:
        port = self._pty.name if self._pty else MemoryPort(self.firmware)
        return Dobot(port, assume_homed=assume_homed), "Simulated arm"

    def cameras(self) -> list[str]:
        return [SIMULATED]

    def open_table_camera(self, choice: str) -> Feed:
        if choice.lower() != SIMULATED:
            return Camera(int(choice) if choice.isdecimal() else Path(choice))
        self.camera = RenderedCamera(self._scene, self.firmware)
        return self.camera

    def with_known_camera(self, scene: Scene) -> Scene:
        return self.camera.table.scene if self.camera and scene.table_camera is None else scene

    def lay_out(self, scene: Scene) -> None:
        self.firmware.place_objects((item.x, item.y) for item in scene.objects)

    @contextlib.contextmanager
    def sheet_laid(self) -> Iterator[None]:
        if self.camera is None:
            raise InputError("No table camera was chosen.")
        table = self.camera.table
        table.sheet = True
        try:
            yield
        finally:
            table.sheet = False

    def close(self) -> None:
        self._closing.close()


def open_bench(port: str, simulated: Scene) -> Bench:
    return SimulatedBench(simulated) if port.lower() == SIMULATED else Bench(port)
