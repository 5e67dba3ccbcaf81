"""Put a session together from the command line's options, run it, and take it apart again."""

import contextlib
import gc
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from typing import Any

from gazearm.activities.setup.guide import GuidedSetup
from gazearm.control.actuate import fitted_to
from gazearm.control.messages import Setup
from gazearm.control.own_code import is_own
from gazearm.control.scene import Scene, example_scene
from gazearm.ending import Ending
from gazearm.errors import InputError
from gazearm.live.inputs.arm import ArmLink
from gazearm.live.inputs.bench import SIMULATED, open_bench
from gazearm.live.inputs.gaze import Choice, GazeSource, open_gaze
from gazearm.live.inputs.pointer import Pointer
from gazearm.live.inputs.table import CameraTable, TableSource, check_coverage
from gazearm.live.loop import Session
from gazearm.sim.warm_up import warm_up
from gazearm.web.loopback import open_in_browser
from gazearm.web.server import Server

Say = Callable[[str], None]


@dataclass(frozen=True)
class Options:
    """An empty `gaze` or `arm` means the scene's own."""

    scene: Scene = field(default_factory=Scene)
    gaze: str | GazeSource = "pointer"
    arm: str = "sim"
    table_camera: str | None = None
    no_table_camera: bool = False
    profile: str | None = None
    settings: dict[str, Any] = field(default_factory=dict)
    port: int = 0
    markers: bool = False


def _with_scene_devices(options: Options) -> Options:
    devices = options.scene.devices
    if not options.gaze and is_own(devices.gaze):
        raise InputError(f"A scene cannot run code. If you trust that file, give --gaze {devices.gaze}.")
    arm = options.arm or devices.arm
    # A real camera cannot see a simulated arm, nor the other way round.
    suits = (arm.lower() == "sim") == (devices.arm.lower() == "sim") and not options.no_table_camera
    table_camera = options.table_camera or (devices.table_camera if suits else None)
    return replace(options, gaze=options.gaze or devices.gaze, arm=arm, table_camera=table_camera)


def _open_table(closing: contextlib.ExitStack, options: Options, arm: ArmLink, say: Say) -> tuple[TableSource, Scene]:
    scene, choice = options.scene, options.table_camera
    if scene.hands and not (choice or arm.is_real or options.no_table_camera):
        choice = SIMULATED  # a scene's simulated hands would be invisible without it
    if not choice:
        return TableSource(), scene
    if choice.isdecimal():
        say("Opening the table camera. On Windows this can take 20 seconds.")
    camera = closing.enter_context(contextlib.closing(arm.bench.open_table_camera(choice)))
    scene = arm.bench.with_known_camera(scene)
    if scene.table_camera is None:
        raise InputError("The scene does not say where the table camera is. Run 'gazearm setup', and use its scene.")
    check_coverage(scene.table_camera, scene)
    say("Loading the hand model.")
    assert arm.dobot
    return closing.enter_context(contextlib.closing(CameraTable(camera, scene, arm.dobot.x_bias_mm))), scene


@contextlib.contextmanager
def launched(options: Options, ending: Ending, say: Say = print) -> Iterator[tuple[Session, Server]]:
    """Everything is open, and nothing runs until `serve` has compiled it. Leaving stops the arm first.

    `ending` should have been entered outside all else that needs closing, such as the log.
    """
    options = _with_scene_devices(options)
    with contextlib.ExitStack() as closing:
        arm = _arm_link(closing, options.arm, options.scene)
        dobot = arm.connect()
        if options.table_camera and options.no_table_camera:
            raise InputError("Give --table-camera or --no-table-camera, not both.")
        if arm.is_real and not (options.table_camera or options.no_table_camera):
            raise InputError(
                "A real arm needs a table camera, to stop for hands. Give --table-camera N, "
                "or --no-table-camera to run without one at 25 mm/s."
            )
        gaze = open_gaze(Choice(options.gaze, arm.is_real, say)) if isinstance(options.gaze, str) else options.gaze
        closing.callback(gaze.close)
        table, scene = _open_table(closing, options, arm, say)
        setup = fitted_to(dobot, Setup(scene, real_arm=arm.is_real, table_camera=table.guards))
        session, server = _assembled(closing, setup, gaze, arm, table, options.port)
        ending.stop_first(session.end)
        session.seat.begin(options.profile, options.settings)
        if options.markers:
            session.logbook.send_markers()
        yield session, server


@contextlib.contextmanager
def launched_for_setup(
    arm_port: str, port: int, ending: Ending, say: Say = print, reopen: str = ""
) -> Iterator[tuple[Session, Server]]:
    """The page finds the arm and the cameras itself. A simulated arm is held to a real one's rules."""
    with contextlib.ExitStack() as closing:
        arm = _arm_link(closing, arm_port, example_scene("blocks"), as_real=True)
        setup = Setup(Scene(), real_arm=True, table_camera=False, latched="The arm is not connected yet.")
        gaze = open_gaze(Choice("pointer", arm.is_real, say))
        session, server = _assembled(closing, setup, gaze, arm, TableSource(), port)
        ending.stop_first(session.end)
        session.seat.begin(None, {})
        session.activity = GuidedSetup(session, reopen)
        yield session, server


def _arm_link(closing: contextlib.ExitStack, port: str, simulated: Scene, as_real: bool = False) -> ArmLink:
    bench = closing.enter_context(contextlib.closing(open_bench(port, simulated)))
    return closing.enter_context(contextlib.closing(ArmLink(bench, as_real)))


def _assembled(
    closing: contextlib.ExitStack, setup: Setup, gaze: GazeSource, arm: ArmLink, table: TableSource, port: int
) -> tuple[Session, Server]:
    session = Session(setup, gaze, arm, table)
    server = closing.enter_context(contextlib.closing(Server(session, port)))
    closing.callback(session.close)
    return session, server


def serve(session: Session, server: Server, browser_path: str | None, say: Say = print) -> None:
    """Run it from a terminal."""

    def show_pages() -> None:
        if server.progress is not None:
            say("Preparing the planner. This happens once.")
        say(f"Participant's page: {server.address()}")
        say(f"Operator's page:    {server.address('/operator')}")
        say("Space or Esc on either page stops the arm. Ctrl+C here ends the session.")
        if browser_path and not open_in_browser(server.address(browser_path)):
            say("No browser could be opened. Copy an address above into one on this machine.")

    run_until_finished(session, server, show_pages)


def run_until_finished(session: Session, server: Server, show_pages: Callable[[], None]) -> None:
    """Until the gaze ends or the program is asked to. A bug in any thread is raised here, with the arm stopped."""

    def show_progress(share: float) -> None:
        if session.finished.is_set():
            raise SystemExit
        is_first, server.progress = server.progress is None, share
        if is_first:
            server.start()
            show_pages()

    with contextlib.suppress(KeyboardInterrupt, SystemExit):
        # Until the loop starts, nothing can arm the arm.
        for_any_gaze = session.arm.is_real or not isinstance(session.gaze, Pointer)
        with ThreadPoolExecutor(1) as worker:  # a signal's exception inside LLVM would be lost, or crash it
            compiling = worker.submit(warm_up, show_progress, for_any_gaze)
            while not compiling.done():
                time.sleep(0.01)
        compiling.result()
        # Neither a collection of everything loaded so far nor a busy thread may keep the loop waiting.
        gc.freeze()
        sys.setswitchinterval(0.001)
        session.start()
        is_shown, server.progress = server.progress is not None, None
        if not is_shown:
            server.start()
            show_pages()
        while not session.finished.is_set():  # a signal's handler sets it, so this thread must not hold its lock
            time.sleep(0.1)
    if session.crash:
        raise session.crash
