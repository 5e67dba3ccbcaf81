"""Compile everything that the control loop can call, so that numba never holds up a stop."""

import contextlib
import os
import subprocess
import sys
import time
from collections.abc import Callable
from typing import Any

from numba.core import event

from gazearm.control.scene import Scene
from gazearm.planning import arm_planner
from gazearm.sim.rig import Rig

_USUAL_COMPILES = {False: 60, True: 150}  # counting numba's own helpers; only for showing progress


def warm_up(progress: Callable[[float], None] = lambda share: None, for_any_gaze: bool = True) -> None:
    """This takes some seconds the first time, and is then cached. `progress` is called only if there is such a wait.

    A pointer's moves are never close to pure chance, so without `for_any_gaze` the solver for those is left out.
    """
    with _FirstTime(progress, _USUAL_COMPILES[for_any_gaze]) as first, event.install_listener("numba:compile", first):
        arm_planner.warm_up(for_any_gaze)
        first.wait_for_helper()
        rehearse()


def rehearse() -> None:
    """Steer round an obstacle and past a hand."""
    rig = Rig(scene=Scene(memory="utility"), start=(230, -60), objects=[(230, 90)], obstacles=[(230, 0, 20)])
    for tick in range(60):
        rig.step(rig.arrow(0, 1 if tick < 35 else -1), hands=[(480, 0, 40)])


class _FirstTime(event.Listener):
    """numba compiles on one core. While this process does the planner, another fills the cache with the rest."""

    def __init__(self, progress: Callable[[float], None], usual_compiles: int) -> None:
        self._progress, self._usual_compiles, self._compiles = progress, usual_compiles, 0
        self._helper: subprocess.Popen[bytes] | None = None

    def __enter__(self) -> "_FirstTime":
        return self

    def __exit__(self, *_: object) -> None:
        if self._helper:
            self._helper.kill()
            self._helper.wait()

    def on_start(self, event: Any) -> None:
        if not self._compiles and (os.cpu_count() or 1) > 1:
            # -P keeps a `numpy.py` in the user's folder from being imported.
            command = [sys.executable, "-P", "-c", f"from {__name__} import rehearse; rehearse()"]
            with contextlib.suppress(OSError):  # whatever it leaves undone is compiled here
                self._helper = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        self._progress(min(self._compiles / self._usual_compiles, 0.9))
        self._compiles += 1

    def on_end(self, event: Any) -> None: ...

    def wait_for_helper(self) -> None:
        deadline = time.monotonic() + 120
        while self._helper and self._helper.poll() is None and time.monotonic() < deadline:
            self._progress(0.95)
            time.sleep(0.02)
