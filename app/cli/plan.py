"""`gazearm plan`: solve a scene or a map, and draw the result."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer


class Method(StrEnum):
    grid = "grid"
    value = "value"
    policy = "policy"
    modified = "modified"
    astar = "astar"
    bfs = "bfs"
    dfs = "dfs"


class Rewards(StrEnum):
    arm = "arm"
    textbook = "textbook"


_METHODS = "The arm's grid sweeps; value, policy or modified policy iteration; A*, breadth-first or depth-first search."
_REWARDS = "The arm's costs, or the textbook's: -0.04 a step, and -1 at an obstacle or +1 at the goal to end the run."


def plan(
    source: Annotated[
        str, typer.Argument(metavar="SCENE_OR_MAP", help="A scene (.toml), text map, Moving AI map or example's name.")
    ] = "blocks",
    method: Annotated[Method, typer.Option(case_sensitive=False, help=_METHODS)] = Method.grid,
    start: Annotated[
        str | None, typer.Option(help="ROW,COL on a map; X,Y in mm or an object's name in a scene.")
    ] = None,
    goal: Annotated[str | None, typer.Option(help="Like --start. A scene's first object unless given.")] = None,
    ahead: Annotated[float, typer.Option(help="How often a move goes as meant; the rest slip 45°.")] = 0.8,
    rewards: Annotated[Rewards, typer.Option(case_sensitive=False, help=_REWARDS)] = Rewards.arm,
    gamma: Annotated[float | None, typer.Option(help="The discount for textbook rewards; 0.99 unless given.")] = None,
    tolerance: Annotated[float, typer.Option(help="The most that any utility may be wrong by.")] = 1e-4,
    plot: Annotated[Path | None, typer.Option("--plot", "--out", help="Draw to this .png, .svg or .pdf file.")] = None,
) -> None:
    """Plan a route across a scene or a map, and draw its utilities, policy and path."""
    from rich.console import Console

    from gazearm.cli import plan_output
    from gazearm.cli.plan_problem import load_problem, solve

    if plot is not None:
        plan_output.check_picture_name(plot)
    problem = load_problem(source, start, goal)
    with Console(stderr=True).status("Solving. Each method compiles the first time that it is used."):
        answer = solve(problem, method, ahead, rewards == Rewards.textbook, gamma, tolerance)
    typer.echo(plan_output.describe(problem, answer))
    if plot is not None:
        plan_output.save_picture(problem, answer, plot)
        typer.echo(f"Drew {plot}")
    elif not plan_output.fits_terminal(problem):
        typer.echo("Add --plot plan.png for a picture.")
    if answer.path is None:
        raise problem.unreachable()
