"""`gazearm demo` and `gazearm run`."""

import contextlib
from typing import Annotated

import typer

from gazearm.cli import options
from gazearm.ending import Ending

Activity = Annotated[
    str | None,
    typer.Option(metavar="NAME", help="knock-down, fetch, stamps, draw, blank, one that you saved, or a file."),
]


def demo(activity: Activity = None, port: options.Port = 0, browser: options.Browser = True) -> None:
    """Watch a simulated person steer a simulated arm, then try it with the pointer."""
    typer.echo("Starting the demo.")
    from gazearm.activities.demo import BRISK, Demo, DemoGaze, DemoPlayroom
    from gazearm.control.play.playset import load_playset
    from gazearm.control.scene import load_scene
    from gazearm.launch import Options, launched, serve

    gaze, playset = DemoGaze(), load_playset(activity) if activity else None
    chosen = Options(playset.table if playset else load_scene("blocks"), gaze, settings=BRISK, port=port)
    with Ending() as ending, launched(chosen, ending, typer.echo) as (session, server):
        session.activity = Demo(session, gaze)
        if activity and playset:
            gaze.simulated = None
            session.activity = DemoPlayroom(session, activity, playset)
        serve(session, server, "/" if browser else None, typer.echo)


def run(
    gaze: options.Gaze = "",
    arm: options.Arm = "",
    mode: options.Mode = None,
    scene: options.SceneName = "",
    activity: Activity = None,
    profile: Annotated[
        str | None, typer.Option(help="A pseudonym under which calibration and settings are kept.")
    ] = None,
    table_camera: options.TableCamera = None,
    no_table_camera: options.NoTableCamera = False,
    log: Annotated[bool, typer.Option(help="Log the session in the data folder, to export or replay.")] = True,
    markers: options.Markers = False,
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Run a live session."""
    typer.echo("Starting the session.")
    from gazearm.activities.play.playroom import Playroom
    from gazearm.control.modes.own import load_mode
    from gazearm.control.play.playset import load_playset
    from gazearm.control.scene import load_scene
    from gazearm.control.settings import Settings
    from gazearm.files import validated
    from gazearm.launch import Options, launched, serve
    from gazearm.live.logbook import free_use_log

    is_simulated, playset = arm.lower() in ("", "sim"), load_playset(activity) if activity else None
    table = load_scene(scene or ("blocks" if is_simulated else "empty"))
    if playset:
        table = playset.table if is_simulated and not scene else playset.laid_on(table)
    settings = {"mode": validated(Settings, {"mode": load_mode(mode, live=True)}, "run").mode} if mode else {}
    chosen = Options(table, gaze, arm, table_camera, no_table_camera, profile, settings, port)
    # The log is opened last, so that a failed start leaves none, and closed last, once the arm has stopped.
    with (
        Ending() as ending,
        contextlib.ExitStack() as closing,
        launched(chosen, ending, typer.echo) as (session, server),
    ):
        if activity and playset:
            session.activity = Playroom(session, activity, playset)
        if markers:
            session.logbook.send_markers()
        if log:
            recorder = closing.enter_context(free_use_log())
            session.logbook.open(recorder)
            typer.echo(f"Logging to {recorder.writer.path} (--no-log turns this off).")
        serve(session, server, "/" if browser else None, typer.echo)
    if session.gaze.farewell:
        typer.echo(session.gaze.farewell)
    typer.echo("The session has ended, and the arm is stopped.")
