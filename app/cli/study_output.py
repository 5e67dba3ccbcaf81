"""What `gazearm study ...` prints, and what it makes again after a withdrawal."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from gazearm.errors import InputError

if TYPE_CHECKING:
    from gazearm.study.analysis.power import Power


@contextlib.contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    errors, columns = Console(stderr=True), (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        bar = progress.add_task("Starting", total=None)
        yield lambda label, done, total: progress.update(bar, description=label, completed=done, total=total)


def echo_symbols(text: str) -> None:
    """Output that Windows sends to a file has no η."""
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(text.encode(encoding, "namereplace").decode(encoding))


def echo_power(by_sizes: dict[tuple[int, ...], list["Power"]]) -> None:
    def cell(power: "Power") -> str:
        return f"{power.corrected:.0%}" + (
            f" ({power.uncorrected:.0%})" if power.corrected != power.uncorrected else ""
        )

    columns = [["People", *(power.effect for power in next(iter(by_sizes.values())))]]
    columns += [[" + ".join(map(str, sizes)), *map(cell, powers)] for sizes, powers in by_sizes.items()]
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        echo_symbols("   ".join(text.ljust(width) for text, width in zip(row, widths, strict=True)).rstrip())
    if any(power.corrected != power.uncorrected for powers in by_sizes.values() for power in powers):
        typer.echo("The report corrects for sphericity. In brackets is the power without that correction.")


def make_outputs_again(log_path: Path) -> None:
    from gazearm.study.analysis import outputs

    for path, options in outputs.made_from(log_path).items():
        try:
            with progress_bar() as progress:
                outputs.make_again(log_path, path, options, progress)
        except InputError as error:
            typer.echo(f"{path} may still hold their data, so delete it or make it again. {error}")
        else:
            typer.echo(f"{path} has been made again without them.")
