"""The cells of a simulation, as a table, JSON or a plot."""

import io
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pydantic_core
from rich import box
from rich.table import Table
from rich.text import Text

from gazearm.control.routing.grid import CELL_MM
from gazearm.errors import InputError
from gazearm.files import write_atomically
from gazearm.sim.experiments.sweep import Summary, Sweep, as_baseline
from gazearm.sim.experiments.trials import Condition, Outcome, calibrated_rig, lay_out

NOTE = "The people are simulated. Brackets hold 95% confidence intervals; a time-out counts as 60 s."
_PANELS_A_CELL = 3
_PATHS_A_PANEL = 40


@dataclass(frozen=True)
class Cell:
    person: str
    interface: str
    condition: Condition
    outcomes: list[Outcome]

    @property
    def summary(self) -> Summary:
        return Summary.of(self.outcomes)


def run_cells(
    sweep: Sweep,
    conditions: Sequence[tuple[str, Condition]],
    seeds: Sequence[int],
    baselines: bool,
    keep_paths: bool = False,
) -> list[Cell]:
    """With `baselines`, each person's cells are followed by the dwell interfaces, tuned for them on other seeds."""
    if baselines and conditions[0][1].task not in ("reach", "place"):
        raise InputError("The baselines only reach. Use --task reach or --task place with --baselines.")
    cells = []
    for index, (person, condition) in enumerate(conditions):
        cells.append(Cell(person, condition.settings.mode, condition, sweep.run(condition, seeds, keep_paths)))
        if baselines and person not in (name for name, _ in conditions[index + 1 :]):
            for baseline in sweep.tuned_baselines(condition):
                tuned = as_baseline(condition, baseline)
                cells.append(Cell(person, str(baseline), tuned, sweep.run(tuned, seeds, keep_paths)))
    return cells


def time_ratio(cell: Cell, cells: Sequence[Cell]) -> float | None:
    """The mean time against the better baseline's for the same person."""
    rivals = [
        other.summary.time_s.value for other in cells if other.person == cell.person and other.condition.mode_factory
    ]
    return cell.summary.time_s.value / min(rivals) if rivals else None


def as_table(cells: Sequence[Cell]) -> Table:
    table = Table(box=box.SIMPLE_HEAD, caption=NOTE, caption_justify="left", pad_edge=False)
    for cell in cells:
        summary, task, ratio = cell.summary, cell.condition.task, time_ratio(cell, cells)
        row = {"Person": cell.person, "Interface": cell.interface, "Trials": str(summary.trials)}
        if task != "watch":
            row |= {"Done %": f"{summary.arrived_percent:.0f}", "Time s": f"{summary.time_s:.2f}"}
        row["Path mm"] = f"{summary.path_mm:.0f}"
        if ratio is not None:
            row["x baseline"] = f"{ratio:.2f}"
        if task == "fetch":
            row["Drops"] = str(summary.drops)
        if summary.least_clearance_mm is not None:
            row |= {"Contacts": str(summary.contacts), "Clear mm": f"{summary.least_clearance_mm:.0f}"}
        if not table.columns:
            for heading in row:
                table.add_column(heading, justify="left" if heading in ("Person", "Interface") else "right")
        table.add_row(*map(Text, row.values()))
    return table


def as_json(cells: Sequence[Cell]) -> str:
    listed = [
        {"person": cell.person, "interface": cell.interface, "task": cell.condition.task}
        | asdict(cell.summary)
        | {"time_ratio": time_ratio(cell, cells), "outcomes": cell.outcomes}
        for cell in cells
    ]
    return pydantic_core.to_json({"simulated": True, "cells": listed}, inf_nan_mode="null").decode()


def check_plot_path(path: Path) -> None:
    if path.suffix.lower() not in (".png", ".svg", ".pdf"):
        raise InputError(f"Cannot save a plot as {path}. End its name in .png, .svg or .pdf.")


def save_plot(cells: Sequence[Cell], path: Path) -> None:
    """A row for each cell, and a panel for each of its first few goals."""
    from matplotlib.figure import Figure

    from gazearm.planning.plot import draw_plan

    panels = min(max(len({outcome.goal for outcome in cell.outcomes}) for cell in cells), _PANELS_A_CELL)
    figure = Figure(figsize=(max(4.7 * panels, 7), 0.4 + 2.6 * len(cells)), layout="constrained")
    figure.suptitle("Paths of simulated people, over the utility of being at each place")
    for cell, row in zip(cells, figure.subplots(len(cells), panels, squeeze=False), strict=True):
        goals = list(dict.fromkeys(outcome.goal for outcome in cell.outcomes))[:_PANELS_A_CELL]
        for axes in row[len(goals) :]:
            axes.remove()
        for goal, axes in zip(goals, row, strict=False):
            outcomes = [outcome for outcome in cell.outcomes if outcome.goal == goal][:_PATHS_A_PANEL]
            scene, _, _ = lay_out(cell.condition, outcomes[0].seed)
            navigator = calibrated_rig(cell.condition, scene, outcomes[0].seed)[0].controller.navigator
            grid = navigator.grid
            utilities = -CELL_MM * navigator.fixed_plan(grid.cell(*navigator.nearest_place(goal))).cost_to_go
            draw_plan(
                axes,
                grid.blocked,
                utilities,
                start=grid.cell(*scene.start),
                goal=grid.cell(*goal),
                origin=grid.origin_mm,
                cell_size=CELL_MM,
                label=None,
            )
            for outcome in outcomes:
                axes.plot(*np.array([scene.start, *outcome.path])[:, ::-1].T, color="#e4572e", linewidth=1.3, alpha=0.8)
            axes.plot(
                [item.y for item in scene.objects], [item.x for item in scene.objects], "s", color="white", mec="black"
            )
            axes.set_title(f"{cell.person}, {cell.interface}".replace("$", r"\$"), fontsize=10)
            axes.set(xlabel="y (mm)", ylabel="x (mm)")
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower())
    write_atomically(path, picture.getvalue())
