"""The rendered table camera in real time, standing in for a `Camera`."""

import time

from gazearm.control.messages import TICK_S
from gazearm.control.scene import Scene
from gazearm.hardware.camera import Frame
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.table.hands import Hand
from gazearm.sim.table_camera import RenderedTable


class RenderedCamera:
    name = "Simulated table camera"

    def __init__(self, scene: Scene, firmware: Firmware) -> None:
        self.table = RenderedTable(scene)
        self.hands = [Hand(spec, seed) for seed, spec in enumerate(scene.hands)]
        self.ended = False
        self._firmware = firmware
        self._due_t = 0.0

    def next(self, timeout_s: float) -> Frame | None:
        self._due_t = max(self._due_t + TICK_S, time.perf_counter())
        time.sleep(max(self._due_t - time.perf_counter(), 0))
        arm, hands = self._firmware, [hand.step() for hand in self.hands]
        image = self.table.render(time.perf_counter(), arm.tip, arm.objects, arm.held, hands)
        return Frame(image, time.perf_counter())

    def problem(self, now: float) -> str | None:
        return None

    def close(self) -> None:
        self.ended = True
