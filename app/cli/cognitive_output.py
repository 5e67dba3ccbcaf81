"""How `gazearm cognitive` shows a model and its runs in the terminal: the device on the left, the user on the right."""

import random
from collections.abc import Sequence
from itertools import zip_longest
from typing import TYPE_CHECKING

import typer
from rich.cells import cell_len
from rich.console import Console

from gazearm.planning.cognitive.labels import plain
from gazearm.planning.cognitive.model import CognitiveModel, Effect, Space, dead_ends, paired_states, reachable

if TYPE_CHECKING:
    from gazearm.planning.cognitive.runs import Run, Step

_HEADINGS = ("Device space", "User space")


def _print_row(left: str, right: str, width: int) -> None:
    typer.echo(f"{left}{' ' * (width - cell_len(left))} | {right}".rstrip())


def _print_headings(width: int) -> None:
    _print_row(*_HEADINGS, width)
    typer.echo(f"{'-' * width}-+-{'-' * width}")


def _title(model: CognitiveModel) -> str:
    mode = f" ({model.device_name} mode)" if model.device_name else ""
    return f"{model.name}{mode}: from '{model.start}' to '{model.goal}'"


def print_runs(model: CognitiveModel, runs: int, seed: int, asks: bool) -> list["Run"]:
    """Each step is printed as it is taken, so that a question or a failure comes after what led to it."""
    from gazearm.planning.cognitive.learner import Learner
    from gazearm.planning.cognitive.runs import Run, take_steps

    _compile_solver()
    learner, rng, done = Learner(model), random.Random(seed), []
    actions = [_action(name, effect.error) for row in model.device.values() for name, effect in row.items()]
    width = max(map(cell_len, [*_HEADINGS, *model.device, *actions]))
    typer.echo(_title(model))
    for number in range(1, runs + 1):
        typer.echo(f"\nRun {number}")
        _print_headings(width)
        _print_row(model.start, learner.beliefs.counterparts.get(model.start, model.start), width)
        steps = []
        for step in take_steps(learner, rng, _ask if asks else None):
            _print_step(step, width)
            steps.append(step)
        done.append(Run(tuple(steps)))
    typer.echo("\n Run  Actions  Errors  Learned  Time, s")
    for number, run in enumerate(done, 1):
        typer.echo(f"{number:4}  {len(run.steps):7}  {run.errors:6}  {len(run.learned):7}  {run.seconds:7.1f}")
    return done


def _compile_solver() -> None:
    """Now, because a spinner cannot share the terminal with the trace and its questions."""
    with Console(stderr=True).status("Preparing the solver. The first time, this takes ten seconds."):
        from gazearm.planning import MDP, policy_iteration

        policy_iteration(MDP([[[0, 1], [0, 1]]], [-1, 0], gamma=1, terminal=[False, True]))


def _action(name: str, error: str | None) -> str:
    return f"  > {name}" + (f" (error: {error})" if error else "")


def _print_step(step: "Step", width: int) -> None:
    choice = step.choice
    how = {"plan": "", "label": f" (label like '{choice.hint}')", "instruction": " (instructed)"}[choice.source]
    _print_row(_action(choice.device_action, step.error), _action(choice.user_action, None) + how, width)
    for lesson in step.lessons:
        _print_row("", f"    {'finds' if lesson.kind == 'correction' else 'learns'}: {lesson.text}", width)
    _print_row(step.device_state, step.user_state, width)


def _ask(state: str, wanted: str, offered: Sequence[str]) -> str | None:
    typer.echo(f"\nThe person is stuck in '{state}', and wants '{wanted}'. The device offers:")
    for number, action in enumerate(offered, 1):
        typer.echo(f"  {number}. {action}")
    answers = {str(number): action for number, action in enumerate(offered, 1)}
    answers |= {plain(action): action for action in offered}
    while True:
        try:
            answer = plain(input("What should they do? Give a name or a number, or nothing to give up: "))
        except EOFError:
            answer = ""
        if not answer or answer in answers:
            typer.echo()
            return answers.get(answer)
        typer.echo("That is not on offer.")


def print_spaces(model: CognitiveModel) -> None:
    blocks = [
        (_state_lines(model.device, real), _state_lines(model.user, believed))
        for real, believed in paired_states(model)
    ]
    width = max(cell_len(line) for left, _ in blocks for line in [*left, *_HEADINGS])
    typer.echo(_title(model) + "\n")
    _print_headings(width)
    for left, right in blocks:
        for row in zip_longest(left, right, fillvalue=""):
            _print_row(*row, width)
    typer.echo()
    for told in model.instructions:
        typer.echo(f"Instruction in '{told.state}', when {told.when}: {told.action}")
    entered = reachable(model.device, model.start)
    notes = {
        "The goal cannot be reached from": dead_ends(model),
        "No action of the device leads to": [state for state in model.device if state not in entered],
    }
    for note, states in notes.items():
        if states:
            typer.echo(f"{note}: {', '.join(map(repr, states))}")
    first, goal = model.counterparts.get(model.start), model.counterparts[model.goal]
    if first is None or goal not in reachable(model.user, first):
        typer.echo(
            f"The goal '{goal}' is unreachable in the user space, so the person depends on labels or instructions."
        )
    typer.echo(f"The model is valid: {len(model.device)} device states and {len(model.user)} user states.")


def _state_lines(space: Space, state: str | None) -> list[str]:
    if state is None:
        return ["(no such state)"]
    return [state, *(_action(name, effect.error) + _outcomes(state, effect) for name, effect in space[state].items())]


def _outcomes(state: str, effect: Effect) -> str:
    if len(effect.to) > 1:
        return " -> " + ", ".join(f"{to} ({chance:.3g})" for to, chance in effect.to.items())
    return "" if effect.error and state in effect.to else f" -> {effect.likeliest}"
