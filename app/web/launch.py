"""Put a session together from the command line's options, run it, and take it apart again."""

import contextlib
import gc
import os
import signal
import sys
import webbrowser
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from gazearm.control.messages import Setup
from gazearm.control.scene import Scene, load_scene
from gazearm.errors import InputError
from gazearm.gaze.estimator import GazeEstimator
from gazearm.hardware.table.mapping import coverage_problem
from gazearm.sim.table.camera_feed import RenderedCamera
from gazearm.sim.warm_up import warm_up
from gazearm.web.arm_link import ArmLink
from gazearm.web.console import Console
from gazearm.web.gaze_sources import CameraGaze, GazeSource
from gazearm.web.server import Server
from gazearm.web.session import Session
from gazearm.web.setup import GuidedSetup
from gazearm.web.table_source import CameraTable, TableSource, open_camera

Say = Callable[[str], None]


@dataclass(frozen=True)
class Options:
    """An empty `gaze` or `arm` means the scene's own."""

    scene: Scene
    gaze: str | GazeSource = "pointer"
    arm: str = "sim"
    table_camera: str | None = None
    no_table_camera: bool = False
    profile: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    port: int = 0


def open_gaze(choice: str, say: Say) -> GazeSource:
    kind, _, detail = choice.partition(":")
    match kind.lower(), detail:
        case "pointer", "":
            return GazeSource()
        case "webcam", number if not number or number.isdecimal():
            say("Opening the webcam. On Windows this can take 20 seconds.")
            return CameraGaze(int(number or 0), GazeEstimator())
        case "video", path if path:
            say("Loading the face model.")
            return CameraGaze(Path(path), GazeEstimator())
    raise InputError(f"--gaze '{choice}' is not understood. Use webcam, webcam:N, video:FILE or pointer.")


def _with_scene_devices(options: Options) -> Options:
    devices = options.scene.devices
    arm = options.arm or devices.arm
    # A real camera cannot see a simulated arm, nor the other way round.
    suits = (arm.lower() == "sim") == (devices.arm.lower() == "sim") and not options.no_table_camera
    table_camera = options.table_camera or (devices.table_camera if suits else None)
    return replace(options, gaze=options.gaze or devices.gaze, arm=arm, table_camera=table_camera)


def _with_mapping(scene: Scene, camera: object) -> Scene:
    if isinstance(camera, RenderedCamera) and scene.table_camera is None:
        return camera.table.scene
    if scene.table_camera is None:
        raise InputError("The scene does not say where the table camera is. Run 'gazearm setup', and use its scene.")
    bounds = scene.bounds
    if problem := coverage_problem(scene.table_camera, bounds.inner_mm, bounds.outer_mm, bounds.half_angle_deg):
        raise InputError(problem)
    return scene


@contextlib.contextmanager
def launched(options: Options, say: Say = print) -> Iterator[tuple[Console, Server]]:
    """Everything is open and compiled, and nothing runs yet. Leaving stops the arm first."""
    options = _with_scene_devices(options)
    with contextlib.ExitStack() as closing:
        arm = closing.enter_context(contextlib.closing(ArmLink(options.arm, options.scene)))
        arm.connect()
        assert arm.dobot
        if options.table_camera and options.no_table_camera:
            raise InputError("Give --table-camera or --no-table-camera, not both.")
        if arm.is_real and not (options.table_camera or options.no_table_camera):
            raise InputError(
                "A real arm needs a table camera, to stop for hands. Give --table-camera N, "
                "or --no-table-camera to run without one at 25 mm/s."
            )
        gaze = open_gaze(options.gaze, say) if isinstance(options.gaze, str) else options.gaze
        closing.callback(gaze.close)
        scene, table = options.scene, TableSource()
        # A scene's simulated hands would be invisible without the simulated camera.
        choice = options.table_camera or (
            "sim" if scene.hands and not arm.is_real and not options.no_table_camera else None
        )
        if choice:
            camera = closing.enter_context(contextlib.closing(open_camera(choice, scene, arm.firmware, say)))
            scene = _with_mapping(scene, camera)
            say("Loading the hand model.")
            table = closing.enter_context(contextlib.closing(CameraTable(camera, scene, arm.dobot.x_bias_mm)))
        setup = Setup(scene, real_arm=arm.is_real, table_camera=table.guards, x_bias_mm=arm.dobot.x_bias_mm)
        console, server = _assembled(closing, setup, gaze, arm, table, options.port, say)
        console.participant.seat(options.profile, options.settings)
        yield console, server


@contextlib.contextmanager
def launched_for_setup(arm_port: str, port: int, say: Say = print) -> Iterator[tuple[Console, Server]]:
    """The page finds the arm and the cameras itself. A simulated arm is held to a real one's rules."""
    simulated = load_scene("blocks")
    with contextlib.ExitStack() as closing:
        arm = closing.enter_context(contextlib.closing(ArmLink(arm_port, simulated, as_real=True)))
        setup = Setup(Scene(), real_arm=True, table_camera=False, latched="The arm is not connected yet.")
        console, server = _assembled(closing, setup, GazeSource(), arm, TableSource(), port, say)
        console.session.activity = GuidedSetup(console.session, simulated)
        yield console, server


def _assembled(
    closing: contextlib.ExitStack, setup: Setup, gaze: GazeSource, arm: ArmLink, table: TableSource, port: int, say: Say
) -> tuple[Console, Server]:
    say("Preparing the planner. The first time, this takes about a minute.")
    warm_up()
    session = Session(setup, gaze, arm, table)
    console = Console(session)
    server = Server(console, port)
    closing.callback(lambda: session.table.close())
    closing.callback(console.participant.save)
    closing.callback(lambda: session.activity.close())
    closing.callback(server.close)
    closing.callback(session.close)
    return console, server


def serve(session: Session, server: Server, browser_path: str | None, say: Say = print) -> None:
    """Run until the gaze ends or Ctrl+C. A bug in any thread is raised here, with the arm stopped."""
    # Neither a collection of everything loaded so far nor a busy thread may keep the loop waiting.
    gc.freeze()
    sys.setswitchinterval(0.001)
    signal.signal(signal.SIGTERM, lambda *_: session.finished.set())
    session.start()
    server.start()
    say(f"Participant's page: {server.address()}")
    say(f"Operator's page:    {server.address('/operator')}")
    say("Space or Esc on either page stops the arm. Ctrl+C here ends the session.")
    has_display = sys.platform != "linux" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")
    if browser_path and not (has_display and webbrowser.open(server.address(browser_path))):
        say("No browser could be opened. Copy an address above into one on this machine.")
    with contextlib.suppress(KeyboardInterrupt):
        while not session.finished.wait(0.2):
            pass
    if session.crash:
        raise session.crash
