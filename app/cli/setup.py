"""`gazearm setup`."""

from typing import Annotated

import typer

from gazearm.cli import options
from gazearm.ending import Ending


def setup(
    scene: Annotated[str, typer.Option(help="Reopen this saved set-up, scene's file or example, to change it.")] = "",
    arm: Annotated[
        str,
        typer.Option(
            help="auto, a port, or sim to practise with a simulated arm and camera. The scene's, or else auto."
        ),
    ] = "",
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Set up the arm, the cameras and the table, on a guided page."""
    typer.echo("Starting the set-up.")
    from gazearm.activities.setup.storing import arm_of
    from gazearm.launch import launched_for_setup, serve

    arm = arm or arm_of(scene)
    with Ending() as ending, launched_for_setup(arm, port, ending, typer.echo, scene) as (session, server):
        serve(session, server, "/operator" if browser else None, typer.echo)
