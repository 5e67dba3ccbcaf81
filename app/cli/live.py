"""`gazearm demo` and `gazearm run`."""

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
    from gazearm.control.scene import example_scene
    from gazearm.launch import Options, launched, serve

    gaze, playset = DemoGaze(), load_playset(activity) if activity else None
    chosen = Options(playset.table if playset else example_scene("blocks"), gaze, settings=BRISK, port=port)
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
    from gazearm.control.modes.own import load_mode
    from gazearm.control.settings import Settings
    from gazearm.files import validated
    from gazearm.launch import Options, serve
    from gazearm.sessions import free_use

    settings = {"mode": validated(Settings, {"mode": load_mode(mode, live=True)}, "run").mode} if mode else {}
    chosen = Options(
        gaze=gaze,
        arm=arm,
        table_camera=table_camera,
        no_table_camera=no_table_camera,
        profile=profile,
        settings=settings,
        port=port,
        markers=markers,
    )
    with Ending() as ending, free_use(scene, activity or "", chosen, ending, typer.echo, log) as (session, server):
        serve(session, server, "/" if browser else None, typer.echo)
    if session.gaze.farewell:
        typer.echo(session.gaze.farewell)
    typer.echo("The session has ended, and the arm is stopped.")
