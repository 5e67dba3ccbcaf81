"""What `gazearm doctor` checks. Each gives a few words of what it found, or raises the cause and the cure."""

import contextlib
import importlib
import sys
import time
from collections.abc import Callable
from importlib import metadata

from gazearm.errors import GazearmError

_LIBRARIES = ("numpy", "cv2", "scipy", "numba", "serial", "shapely", "uvicorn", "mediapipe")
_WATCH_S = 2.5
_LEAST_FPS = 15.0


def checkups(arm: str) -> list[tuple[str, Callable[[], str]]]:
    return [
        ("Loading the libraries", libraries),
        ("Loading the face and hand models", models),
        ("Preparing the planner (about a minute, the first time)", planner),
        ("Writing to the data folder", data_folder),
        ("Opening the cameras together (on Windows, up to 20 seconds each)", cameras),
        ("Asking the arm for its version", lambda: serial_link(arm)),
    ]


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
        raise GazearmError(
            f"MediaPipe does not run ({error}). Reinstall gazearm in a folder with a plain name."
        ) from error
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
    from gazearm.hardware import camera as webcams

    numbers = webcams.list_cameras()
    with contextlib.ExitStack() as closing:
        # With none found, opening the first one gives the cure.
        opened = [closing.enter_context(webcams.Camera(number)) for number in numbers or [0]]
        for camera in opened:
            camera.next(webcams.FIRST_FRAME_S)
        time.sleep(_WATCH_S)
        for camera in opened:
            if problem := camera.problem(time.perf_counter()):
                raise GazearmError(
                    f"{problem} If it works alone, plug the cameras into different sides of the computer."
                )
            if camera.fps < _LEAST_FPS:
                raise GazearmError(
                    f"{camera.name} gives {camera.fps:.0f} frames a second. Add light, or use another USB port."
                )
        found = ", ".join(f"{camera.name} at {camera.fps:.0f} frames a second" for camera in opened)
    if len(opened) < 2:
        raise GazearmError(
            f"Only {found}. Plug in a second camera for the table; without one the arm cannot stop for hands."
        )
    return found


def serial_link(arm: str) -> str:
    from gazearm.hardware.dobot import ports

    name = ports.find_arm() if arm.lower() == "auto" else arm
    return f"firmware {ports.probe(name)} on {name}"
