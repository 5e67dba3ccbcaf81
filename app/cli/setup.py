"""`gazearm setup`."""

from typing import Annotated

import typer

from gazearm.cli import options


def setup(
    arm: Annotated[
        str, typer.Option(help="auto, a port, or sim to practise with a simulated arm and camera.")
    ] = "auto",
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Set up the arm, the cameras and the table, on a guided page."""
    typer.echo("Starting the set-up.")
    from gazearm.web.launch import launched_for_setup, serve

    with launched_for_setup(arm, port, typer.echo) as (console, server):
        serve(console.session, server, "/operator" if browser else None, typer.echo)
