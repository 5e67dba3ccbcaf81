"""The `gazearm` command."""

import io
import os
import sys

import typer

from gazearm.cli import arm, cognitive, doctor, home, live, people, plan, setup, simulate, study
from gazearm.errors import GazearmError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
)
app.callback(invoke_without_command=True)(home.home)
app.command()(home.launcher)
app.command()(live.demo)
app.command()(live.run)
app.command()(setup.setup)
app.command()(doctor.doctor)
app.command()(people.progress)
app.command()(simulate.simulate)
app.command()(plan.plan)
app.command()(cognitive.cognitive)
app.add_typer(arm.app, name="arm")
app.add_typer(people.app, name="person")
app.add_typer(study.app, name="study")


def main() -> None:
    # Our matrices are small, and on a busy computer the library's threads make a calibration several times slower.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    if isinstance(sys.stdout, io.TextIOWrapper):  # Windows would write a redirected η or an accent in its code page
        sys.stdout.reconfigure(encoding="utf-8")
    try:
        app()
    except GazearmError as error:
        _refuse(str(error))
    except OSError as error:
        if error.filename is None:
            raise
        from gazearm.files import explained

        _refuse(explained(error))
    except ImportError as error:
        sys.exit(f"gazearm: A library does not load ({error}). Run 'gazearm doctor' for the cure.")


def _refuse(message: str) -> None:
    # A message may quote a user's file, which must not be able to steer the terminal.
    sys.exit("gazearm: " + "".join(letter if letter.isprintable() else " " for letter in message))
