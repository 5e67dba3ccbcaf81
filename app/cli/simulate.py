"""`gazearm simulate`: seeded trials with simulated people, and no page."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from gazearm.cli import options

MAX_TRIALS = 100_000


class TaskChoice(StrEnum):
    REACH = "reach"
    PLACE = "place"
    FETCH = "fetch"
    WATCH = "watch"


def simulate(
    person: Annotated[
        list[str] | None, typer.Option(help="steady, impaired, restless, another example or a file. May be repeated.")
    ] = None,
    mode: options.Modes = None,
    task: Annotated[
        TaskChoice, typer.Option(case_sensitive=False, help="To an object, to a place, pick and place, or only look.")
    ] = TaskChoice.REACH,
    scene: Annotated[
        str | None, typer.Option(help="A scene's file or name. Otherwise each trial has six random objects.")
    ] = None,
    trials: Annotated[int, typer.Option(min=1, max=MAX_TRIALS, help="For each person and mode.")] = 20,
    seed: Annotated[int, typer.Option(min=0, max=9999)] = 0,
    assistance: Annotated[float, typer.Option(min=0, max=1)] = 1.0,
    baselines: Annotated[
        bool, typer.Option("--baselines", help="Tune the two dwell interfaces too, and compare.")
    ] = False,
    jobs: Annotated[int | None, typer.Option(min=1, max=256, help="Worker processes. Every core unless given.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON, with every trial.")] = False,
    plot: Annotated[
        Path | None, typer.Option(help="Save the paths over the utility map, as a PNG, SVG or PDF.")
    ] = None,
) -> None:
    """Run trials with simulated people, and print a table."""
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    errors = Console(stderr=True)
    columns = TextColumn("Simulating"), BarColumn(), MofNCompleteColumn()
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        people, modes = person or ["steady", "impaired"], mode or ["steer"]
        bar = progress.add_task("", total=None if baselines else len(people) * len(modes) * trials)

        from gazearm.control.modes.own import load_modes, own_factory
        from gazearm.control.own_code import is_own
        from gazearm.control.scene import load_scene
        from gazearm.control.settings import Settings
        from gazearm.files import validated
        from gazearm.sim.experiments import results
        from gazearm.sim.experiments.sweep import Sweep
        from gazearm.sim.experiments.trials import Condition
        from gazearm.sim.people.person import load_person

        table = load_scene(scene) if scene else None
        if plot:
            results.check_plot_path(plot)
        modes = load_modes(modes, live=False)
        stems_differ = len({Path(name).stem for name in people}) == len(set(people))
        conditions = [
            (
                Path(name).stem if stems_differ else name,
                Condition(
                    load_person(name),
                    validated(Settings, {"mode": each, "assistance": assistance}, "simulate"),
                    task.value,
                    table,
                    own_factory(each) if is_own(each) else None,  # a worker process has not loaded it
                ),
            )
            for name in people
            for each in modes
        ]
        seeds = range(seed * MAX_TRIALS, seed * MAX_TRIALS + trials)
        cells = results.run_cells(
            Sweep(jobs, lambda: progress.advance(bar)), conditions, seeds, baselines, keep_paths=bool(plot)
        )
    if as_json:
        typer.echo(results.as_json(cells))
    else:
        Console(width=None if errors.is_terminal else 130).print(results.as_table(cells))
    if plot:
        results.save_plot(cells, plot)
