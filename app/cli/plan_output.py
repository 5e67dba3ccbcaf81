"""How `gazearm plan` shows its answer: in the terminal, and as a picture."""

import io
import sys
from pathlib import Path

import numpy as np

from gazearm.cli.plan_problem import Answer, Problem
from gazearm.control.routing.grid import CELL_MM
from gazearm.errors import InputError
from gazearm.files import write_atomically
from gazearm.planning.search import path_length

PICTURE_KINDS = ("png", "svg", "pdf")
MOST_TEXT_CELLS = 40  # a side
MOST_NUMBER_COLUMNS = 14


def fits_terminal(problem: Problem) -> bool:
    return max(problem.blocked.shape) <= MOST_TEXT_CELLS


def describe(problem: Problem, answer: Answer) -> str:
    rows, cols = problem.blocked.shape
    field, method = answer.field, answer.method
    if field is not None and field.iterations is not None:
        method += f", {field.iterations} iterations"
    if answer.expanded is not None:
        method += f", {answer.expanded} cells expanded"
    lines = [
        f"{problem.name}: {rows} x {cols} cells, from {problem.place(problem.start)} to {problem.place(problem.goal)}"
    ]
    lines += [method, _outcome(problem, answer)]
    if field is not None and answer.path is not None:
        note = "" if answer.textbook else " (minus the expected cost, in cells)"
        lines.append(f"Utility at the start: {field.utilities[problem.start]:.3f}{note}")
    if fits_terminal(problem):
        lines += _text_maps(problem, answer)
    return "\n".join(lines)


def _outcome(problem: Problem, answer: Answer) -> str:
    if answer.path is None:
        return "No path"
    summary = f"Path: {len(answer.path) - 1} moves, length {problem.distance(path_length(answer.path))}"
    end = tuple(answer.path[-1])
    if end == problem.goal:
        return summary
    return summary + (", and it ends in an obstacle" if problem.blocked[end] else ", and it stops short of the goal")


def _text_maps(problem: Problem, answer: Answer) -> list[str]:
    blocked, field, lines = problem.blocked, answer.field, []
    route = np.where(blocked, "#", ".")
    if answer.path is not None:
        route[tuple(answer.path.T)] = "*"
    route[problem.start], route[problem.goal] = "S", "G"
    layers = {"Path": route}
    if field is not None:
        # WAIT, at -1, picks the last mark. Where there are no arrows, a keypad's digits point the same ways.
        has_arrows = (sys.stdout.encoding or "").lower().startswith("utf")
        policy = np.where(blocked, "#", np.array(list("↑↗→↘↓↙←↖." if has_arrows else "^9>3v1<7."))[field.policy])
        policy[problem.goal] = "G"
        layers["Policy"] = policy
        if blocked.shape[1] <= MOST_NUMBER_COLUMNS:
            numbers = np.where(blocked, "#", np.char.mod("%.3f" if answer.textbook else "%.1f", field.utilities))
            layers["Utilities"] = np.char.rjust(numbers, max(map(len, numbers.ravel())))
    for title, cells in layers.items():
        lines += ["", title, *(" ".join(row) for row in cells)]
    return lines


def check_picture_name(path: Path) -> None:
    if path.suffix[1:].lower() not in PICTURE_KINDS:
        raise InputError(f"Cannot draw to {path}; end its name with .{', .'.join(PICTURE_KINDS)}.")


def save_picture(problem: Problem, answer: Answer, path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator

    from gazearm.planning.plot import draw_plan

    (rows, cols), field, table = problem.blocked.shape, answer.field, problem.table
    figure = Figure(figsize=(9, min(max(8 * rows / cols, 2), 9) + 1))
    axes = figure.subplots()
    draw_plan(
        axes,
        problem.blocked,
        None if field is None else field.utilities,
        None if field is None else field.policy,
        answer.path,
        start=problem.start,
        goal=problem.goal,
        origin=table.origin_mm if table else (0, 0),
        cell_size=CELL_MM if table else 1,
        label="Utility" if answer.textbook else "Utility (minus the expected cost, in cells)",
    )
    axes.set(xlabel="y, mm" if table else "Column", ylabel="x, mm" if table else "Row")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator("auto", integer=True, steps=[1, 2, 5, 10]))
    axes.set_title(f"{problem.name}: {answer.method}\n{_outcome(problem, answer)}", loc="left", parse_math=False)
    axes.legend(loc="lower right", bbox_to_anchor=(1, 1), ncols=3, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=130, bbox_inches="tight")
    write_atomically(path, picture.getvalue())
