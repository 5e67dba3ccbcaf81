"""`gazearm doctor`."""

from typing import Annotated

import typer


def doctor(arm: Annotated[str, typer.Option(help="auto, the port to check, or sim.")] = "auto") -> None:
    """Check the libraries, cameras and arm, and say how to cure what fails. It never moves the arm."""
    from gazearm.checkups import findings

    failed = 0
    for finding in findings(arm, lambda waiting_for: typer.echo(f"{waiting_for} ... ", nl=False)):
        if finding.ok:
            typer.echo(f"{typer.style('ok', fg='green')}: {finding.text}")
        else:
            failed += 1
            typer.echo(f"{typer.style('FAILED', fg='red', bold=True)}\n    {finding.text}")
    typer.echo(f"{failed} of the checks failed." if failed else "Everything works.")
    raise typer.Exit(1 if failed else 0)
