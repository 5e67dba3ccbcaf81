"""`gazearm cognitive`: predict how a newcomer learns an interface."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

MAX_RUNS = 1000


class Mode(StrEnum):
    steer = "steer"
    step = "step"
    point = "point"


def cognitive(
    source: Annotated[str, typer.Argument(metavar="MODEL", help="A model's file, or mail or pick-and-place.")],
    runs: Annotated[int, typer.Option(min=1, max=MAX_RUNS, help="How many times one person does the task.")] = 2,
    check: Annotated[
        bool, typer.Option("--check", help="Validate the model and draw its two spaces, without running it.")
    ] = False,
    plot: Annotated[
        Path | None,
        typer.Option(help="Draw the learning curve, or with --check the spaces, to this .png, .svg or .pdf file."),
    ] = None,
    mode: Annotated[
        Mode | None, typer.Option(case_sensitive=False, help="For a model of gazearm's interface: try this mode.")
    ] = None,
    ask: Annotated[
        bool | None,
        typer.Option("--ask/--no-ask", help="Ask for an instruction when the person is stuck. On at a terminal."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="For actions whose outcome is left to chance.")] = 0,
) -> None:
    """Run a cognitive model, and trace what a newcomer does and learns."""
    import sys

    from gazearm.cli import cognitive_output as output
    from gazearm.sim.device_space import in_mode, load_model

    if plot is not None:
        from gazearm.cli.plan_output import check_picture_name

        check_picture_name(plot)
    model = in_mode(load_model(source), mode.value) if mode else load_model(source)
    asks = sys.stdin.isatty() and sys.stdout.isatty() if ask is None else ask
    if check:
        output.print_spaces(model)
    done = [] if check else output.print_runs(model, runs, seed, asks)
    if plot is not None:
        from gazearm.planning.cognitive import plot as pictures

        pictures.save(pictures.spaces(model) if check else pictures.learning_curve(model, done), plot)
        typer.echo(f"Drew {plot}")
