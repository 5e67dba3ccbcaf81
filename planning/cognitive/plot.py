"""Pictures of a cognitive model: its two spaces, and its learning curve."""

import io
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from gazearm.files import write_atomically
from gazearm.planning.cognitive.model import CognitiveModel, Space, paired_states

if TYPE_CHECKING:
    from gazearm.planning.cognitive.runs import Run

_BLUE, _ORANGE, _RED, _GREY = "#0072b2", "#e69f00", "#c23b00", "#999999"
# The spaces are laid out in lines of text down, and characters across.
_LINE_INCHES, _CHARACTER_INCHES = 0.21, 0.078
_HALF_GAP, _LANE = 3.0, 1.6
_MOST_PIXELS = 16_000  # a side


def save(figure: Figure, path: Path) -> None:
    picture = io.BytesIO()
    dpi = min(130, _MOST_PIXELS / max(figure.get_size_inches()))
    figure.savefig(picture, format=path.suffix[1:].lower(), dpi=dpi, bbox_inches="tight")
    write_atomically(path, picture.getvalue())


def learning_curve(model: CognitiveModel, runs: Sequence["Run"]) -> Figure:
    acting_s = np.array([sum(map(model.action_s, run.actions)) for run in runs])
    thinking_s = np.array([sum(step.choice.think_s for step in run.steps) for run in runs])
    total_s, numbers = np.array([run.seconds for run in runs]), np.arange(1, len(runs) + 1)
    figure = Figure(figsize=(7, 4))
    axes, width = figure.subplots(), 0.7 if len(runs) <= 50 else 1.0
    axes.bar(numbers, acting_s, width, color=_GREY, label="Acting")
    axes.bar(numbers, thinking_s, width, acting_s, color=_BLUE, label="Thinking, searching and being told")
    axes.bar(numbers, total_s - acting_s - thinking_s, width, acting_s + thinking_s, color=_ORANGE, label="Errors")
    axes.plot(numbers, total_s, ".-", color="black", linewidth=1)
    axes.set(xlabel="Run", ylabel="Predicted time, s", xlim=(0.4, len(runs) + 0.6), ylim=(0, 1.2 * total_s.max() or 1))
    axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    axes.set_title(f"{model.name}: learning curve at assumed rates", loc="left", parse_math=False)
    axes.legend(frameon=False, ncols=3, loc="upper right")
    axes.spines[["top", "right"]].set_visible(False)
    return figure


def spaces(model: CognitiveModel) -> Figure:
    """Each state is a box that lists its actions. A dashed line joins states that correspond."""
    figure = Figure()
    axes = figure.add_axes((0, 0, 1, 1))
    device_tops, user_tops, top = {}, {}, 0.0
    for real, believed in paired_states(model):
        if real:
            device_tops[real] = top
        if believed:
            user_tops[believed] = top
        if real and believed:
            axes.plot([-_HALF_GAP, _HALF_GAP], [top + 0.5] * 2, "--", color=_GREY)
        top += 1.7 + max(len(model.device.get(real or "", ())), len(model.user.get(believed or "", ())))
    ends = {model.start: "start", model.goal: "goal"}
    left = _draw_space(axes, "Device space", model.device, device_tops, ends, side=-1)
    ends = {model.counterparts.get(state, ""): mark for state, mark in ends.items()}
    right = _draw_space(axes, "User space", model.user, user_tops, ends, side=1)
    axes.text(0, -2.4, model.name, ha="center", size=12, parse_math=False)
    axes.set(xlim=(left - 1, right + 1), ylim=(top, -3.5))
    axes.set_axis_off()
    figure.set_size_inches((right - left + 2) * _CHARACTER_INCHES, (top + 3.5) * _LINE_INCHES)
    return figure


def _draw_space(axes: Axes, title: str, space: Space, tops: dict[str, float], ends: dict[str, str], side: int) -> float:
    """Draw to one side of the middle, with the arrows on the outside. Returns how far out they go."""
    lines = {
        state: [state + (f" ({ends[state]})" if state in ends else "")]
        + [name + (f" (error: {effect.error})" if effect.error else "") for name, effect in actions.items()]
        for state, actions in space.items()
    }
    width = 3 + 1.1 * max(len(line) for box in lines.values() for line in [*box, title])
    edge = side * (_HALF_GAP + width)
    x = min(edge, side * _HALF_GAP)
    axes.text(x, -0.6, title, size=11, weight="bold")
    arrows = []
    for state, top in tops.items():
        axes.add_patch(Rectangle((x, top), width, 1, facecolor="#dcebf5"))
        axes.add_patch(Rectangle((x, top), width, len(lines[state]), fill=False, linewidth=0.8))
        axes.text(x + 1, top + 0.55, lines[state][0], size=9, va="center", weight="bold", parse_math=False)
        for row, effect in enumerate(space[state].values(), 1):
            colour = _RED if effect.error else "black"
            axes.text(x + 2, top + row + 0.55, lines[state][row], size=9, va="center", color=colour, parse_math=False)
            arrows += [(top + row + 0.5, tops[to] + 0.5, _RED if effect.error else _BLUE) for to in effect.to]
    lanes: list[list[tuple[float, float]]] = []
    for start, end, colour in sorted(arrows, key=lambda arrow: abs(arrow[0] - arrow[1])):
        low, high = sorted((start, end))
        free = (n for n, spans in enumerate(lanes) if all(high < a or b < low for a, b in spans))
        if (lane := next(free, len(lanes))) == len(lanes):
            lanes.append([])
        lanes[lane].append((low, high))
        out = edge + side * _LANE * (lane + 1.5)
        axes.plot([edge, out, out, edge], [start, start, end, end], color=colour, linewidth=0.9)
        axes.plot(edge + side * 0.5, end, ">" if side < 0 else "<", color=colour, markersize=5)
    return edge + side * _LANE * (len(lanes) + 1)
