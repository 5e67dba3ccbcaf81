"""`gazearm` alone, and `gazearm launcher`."""

import typer

from gazearm.cli import options


def home(
    context: typer.Context,
    no_table_camera: options.NoTableCamera = False,
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Drive a Dobot Magician with your eyes and a plain webcam. With no command, this opens the home page."""
    if context.invoked_subcommand is None:
        from gazearm.home.program import run_home

        run_home(port, browser, no_table_camera, typer.echo)
    elif no_table_camera or port or not browser:
        raise typer.BadParameter(f"Give the options after '{context.invoked_subcommand}', not before it.")


def launcher() -> None:
    """Put an icon on the desktop that opens the home page."""
    from gazearm.home.launcher import make_launcher

    typer.echo(f"Saved {' and '.join(map(str, make_launcher()))}. Open it to start gazearm.")
