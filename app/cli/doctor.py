"""`gazearm doctor`."""

from typing import Annotated

import typer


def doctor(arm: Annotated[str, typer.Option(help="auto, or the port to check.")] = "auto") -> None:
    """Check the libraries, cameras and arm, and say how to cure what fails. It never moves the arm."""
    from gazearm.cli.checkups import checkups
    from gazearm.errors import GazearmError

    failed = 0
    for waiting_for, check in checkups(arm):
        typer.echo(f"{waiting_for} ... ", nl=False)
        try:
            typer.echo(f"{typer.style('ok', fg='green')}: {check()}")
        except GazearmError as error:
            failed += 1
            typer.echo(f"{typer.style('FAILED', fg='red', bold=True)}\n    {error}")
        except (ImportError, OSError) as error:
            failed += 1
            typer.echo(f"{typer.style('FAILED', fg='red', bold=True)}\n    {error}. Reinstall gazearm.")
    typer.echo(f"{failed} of the checks failed." if failed else "Everything works.")
    raise typer.Exit(1 if failed else 0)
