"""What the doctor checks. Each check gives a few words of what it found, or raises the cause and the cure."""

import contextlib
import importlib
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib import metadata

from gazearm.errors import GazearmError

_LIBRARIES = ("numpy", "cv2", "scipy", "numba", "serial", "shapely", "uvicorn", "mediapipe")
_WATCH_S = 2.5
_LEAST_FPS = 15


@dataclass(frozen=True)
class Finding:
    name: str
    ok: bool
    text: str  # what was found, or else the cause and the cure


def findings(arm: str = "auto", announce: Callable[[str], None] = lambda waiting_for: None) -> Iterator[Finding]:
    """Runs each check as its finding is asked for. Some are slow, so `announce` is first told what is being done."""
    checks: list[tuple[str, str, Callable[[], str]]] = [
        ("Libraries", "Loading the libraries", libraries),
        ("Face and hand models", "Loading the face and hand models", models),
        ("Planner", "Preparing the planner (up to a minute, the first time)", planner),
        ("Data folder", "Writing to the data folder", data_folder),
        ("Cameras", "Opening the cameras together (on Windows, up to 20 seconds each)", cameras),
        ("Arm", "Asking the arm for its version", lambda: serial_link(arm)),
    ]
    for name, waiting_for, check in checks:
        announce(waiting_for)
        try:
            finding = Finding(name, True, check())
        except GazearmError as error:
            finding = Finding(name, False, str(error))
        except (ImportError, OSError) as error:
            finding = Finding(name, False, f"{error}. Reinstall gazearm.")
        yield finding


def libraries() -> str:
    for name in _LIBRARIES:
        try:
            importlib.import_module(name)
        except (ImportError, OSError) as error:
            cure = "Reinstall gazearm in a new environment."
            if "libGL" in str(error) or "libglib" in str(error) or "libgthread" in str(error):
                cure = "Run: sudo apt install libgl1 libglib2.0-0"
            elif "DLL" in str(error):
                cure = "Install Microsoft's Visual C++ Redistributable."
            raise GazearmError(f"{name} does not load ({error}). {cure}") from error
    if len(wheels := set(metadata.packages_distributions().get("cv2", []))) > 1:
        raise GazearmError(f"{' and '.join(sorted(wheels))} collide. Uninstall them, then reinstall gazearm.")
    return f"Python {sys.version_info.major}.{sys.version_info.minor}, MediaPipe {metadata.version('mediapipe')}"


def models() -> str:
    import numpy as np

    from gazearm.gaze.estimator import GazeEstimator
    from gazearm.hardware.table.intruders import IntruderDetector

    blank = np.full((240, 320, 3), 128, np.uint8)
    try:
        GazeEstimator().observe(blank)
        with IntruderDetector(blank.copy()) as detector:
            blank[:80, :80] = 0  # a change, which makes it look for a hand
            detector.detect(blank, 0.0)
    except RuntimeError as error:
        raise GazearmError(f"MediaPipe does not run ({error}). Reinstall gazearm in a new environment.") from error
    return "both run"


def planner() -> str:
    from gazearm.sim.warm_up import warm_up

    warm_up()
    return "compiled"


def data_folder() -> str:
    from gazearm import files

    probe = files.data_folder() / "doctor.tmp"
    files.write_atomically(probe, b"")
    probe.unlink()
    return str(files.data_folder())


def cameras() -> str:
    """Two must work at once. Any other, such as a virtual camera that shows a still picture, is only mentioned."""
    from gazearm.hardware import camera as webcams

    good, faults, opened = [], [], []
    with contextlib.ExitStack() as closing:
        for number in webcams.list_cameras() or [0]:  # with none found, opening the first one gives the cure
            try:
                opened.append(closing.enter_context(webcams.Camera(number)))
            except webcams.CameraError as error:
                faults.append(str(error))
        for camera in opened:
            camera.next(webcams.FIRST_FRAME_S)
        if opened:
            time.sleep(_WATCH_S)
        for camera in opened:
            rate = f"{camera.fps:.0f} frames a second"
            if problem := camera.problem(time.perf_counter()):
                faults.append(f"{camera.name}: {problem}")
            elif round(camera.fps) < _LEAST_FPS:
                faults.append(f"{camera.name} gives {rate}, and {_LEAST_FPS} are needed. Add light.")
            else:
                good.append(f"{camera.name} at {rate}")
    if len(good) >= 2:
        return " ".join([f"{', '.join(good)}.", *["Not usable:"] * bool(faults), *faults])
    if good:
        faults.append(f"Only {good[0]} works. Without a second camera for the table, the arm cannot stop for hands.")
    if len(opened) > 1:
        faults.append("If each works alone, plug the cameras into different sides of the computer.")
    raise GazearmError(" ".join(faults))


def serial_link(arm: str) -> str:
    from gazearm.hardware.dobot import ports

    if arm.lower() == "sim":
        from gazearm.hardware.clock import RealClock
        from gazearm.sim.firmware.firmware import Firmware
        from gazearm.sim.firmware.ports import MemoryPort

        link, version = ports.connect(MemoryPort(Firmware(clock := RealClock())), clock)
        link.close()
        return f"firmware {version} on the simulated arm"
    name, version = ports.probe(arm)
    return f"firmware {version} on {name}"
