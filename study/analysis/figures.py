"""The report's figures, each as an SVG in a data address."""

import base64
import contextlib
import io
import math
import textwrap
import warnings
from collections.abc import Iterator
from typing import Any

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon, Rectangle
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullFormatter
from scipy import ndimage, special

from gazearm.control.interaction.layout import Layout
from gazearm.control.messages import Setup
from gazearm.study.analysis.traces import Traces

Panels = dict[tuple[str, str], tuple[Traces, Setup]]

# Okabe and Ito's colours, which people with any colour vision can tell apart. The markers serve in print.
_COLOURS = ("#D55E00", "#0072B2", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#999999")
_MARKERS = "osD^vP*h"
_WIDTH_IN = 7.2
_STYLE: Any = {
    "font.size": 9, "axes.titlesize": 9, "axes.spines.top": False, "axes.spines.right": False,
    "text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "gazearm", "legend.frameon": False,
}  # fmt: skip


class Figures:
    def __init__(self, groups: list[str], conditions: list[str], simulated: bool) -> None:
        self._groups, self._conditions, self._simulated = groups, conditions, simulated

    @contextlib.contextmanager
    def styled(self) -> Iterator[None]:
        with matplotlib.rc_context(_STYLE), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser draws the text
            yield

    def times(self, times: pd.DataFrame, log_scale: bool) -> str:
        columns = min(len(self._conditions), 3)
        figure, grid = self._grid(len(self._conditions), columns, 3.1 if columns == 1 else 2.7, sharey=True)
        handles = {}
        for axes, condition in zip(grid, self._conditions, strict=True):
            for index, group in enumerate(self._groups):
                theirs = times[(times.condition == condition) & (times.group == group)].sort_values("trial")
                if not theirs.empty:
                    shift = 0.3 * (index - (len(self._groups) - 1) / 2) / len(self._groups)
                    handles[group] = _draw_times(axes, theirs, shift, index, log_scale)
            last = times.trial.max()
            axes.set(xlabel="Trial", xlim=(0.6, last + 0.4), title=_wrapped(condition, 30) if columns > 1 else "")
            axes.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
            if log_scale:
                axes.set_yscale("log")
                axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 3, 5)), minor_formatter=NullFormatter())
                axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
            axes.grid(axis="y", color="0.92")
            axes.set_axisbelow(True)
        if not log_scale:
            grid[0].set_ylim(bottom=0)
        for axes in grid[::columns]:
            axes.set_ylabel("Completion time (s)")
        if len(self._groups) > 1:
            labels = [_wrapped(group, 22) for group in handles]
            figure.legend(handles.values(), labels, loc="outside upper center", ncols=min(len(labels), 4))
        return self._address(figure)

    def paths(self, panels: Panels) -> str:
        figure, cells = self._panel_grid(panels, 0.6)
        for axes, group, traces, setup in cells:
            scene, colour = setup.scene, _COLOURS[self._groups.index(group)]
            view, bounds = Layout(scene, setup.settings, 1.0).overview, scene.bounds

            def seen(points: Any, view: Any = view) -> Any:
                """In millimetres, turned as on the participant's screen."""
                u, v = view.to_screen(*np.asarray(points, dtype=float).reshape(-1, 2).T)
                return np.column_stack([u - 0.5, 0.5 - v]) / view.heights_per_mm

            turn = np.radians(np.linspace(-bounds.half_angle_deg, bounds.half_angle_deg, 40))
            arc = np.column_stack([np.cos(turn), np.sin(turn)])
            outline = seen(np.r_[bounds.outer_mm * arc, bounds.inner_mm * arc[::-1]])
            axes.add_patch(Polygon(outline, facecolor="0.96", edgecolor="0.75", linewidth=0.6))
            for zone in scene.keep_out:
                axes.add_patch(Polygon(seen(zone.corners), fill=False, hatch="////", edgecolor="0.6", linewidth=0.6))
            for obstacle in scene.obstacles:
                axes.add_patch(Circle(seen((obstacle.x, obstacle.y))[0], obstacle.radius_mm, color="0.6", linewidth=0))
            for trial, path in traces.paths:
                plan = trial["plan"]
                style = ":" if trial["outcome"] == "timed_out" else "-"
                axes.plot(*seen(path).T, style, color=colour, linewidth=0.8, alpha=0.7)
                for place, marker in ((plan.target, "o"), (plan.destination, "s")):
                    if place:
                        axes.plot(*seen(place).T, marker, markersize=4.5, fillstyle="none", color="0.15", mew=0.6)
            axes.plot(
                *seen(scene.start if traces.example["plan"].width_mm else traces.example["plan"].start).T,
                "^",
                color="black",
                markersize=6,
            )
            (left, low), (right, high) = outline.min(axis=0) - 8, outline.max(axis=0) + 8
            axes.plot([left + 8, left + 108], [low - 6] * 2, color="0.15", linewidth=1)
            axes.text(left + 114, low - 6, "100 mm", va="center", fontsize=7)
            axes.set(xlim=(left, right), ylim=(low - 16, high), aspect="equal")
            axes.set_axis_off()
        return self._address(figure)

    def gaze(self, panels: Panels) -> str:
        figure, cells = self._panel_grid(panels, 0.58)
        maps = [100 * ndimage.gaussian_filter(traces.gaze.T / traces.trials, 1.0) for _, _, traces, _ in cells]
        scale = PowerNorm(0.5, 0, max(float(np.max(maps)), 1e-6))
        for (axes, _, _, setup), shares in zip(cells, maps, strict=True):
            image = axes.imshow(
                shares, "gist_heat_r", scale, extent=(0, 1, 1, 0), aspect=1 / setup.aspect, interpolation="none"
            )
            layout = Layout(setup.scene, setup.settings, setup.aspect, activity=setup.activity)
            half_u, half_v = layout.overview.half_size
            axes.add_patch(
                Rectangle(
                    (0.5 - half_u, 0.5 - half_v), 2 * half_u, 2 * half_v, fill=False, edgecolor="0.35", linewidth=0.6
                )
            )
            for place in (layout.arrows | layout.spots).values():
                axes.plot(
                    *place,
                    "o",
                    markersize=17 - 2 * min(len(self._conditions), 3),
                    fillstyle="none",
                    color="0.35",
                    mew=0.6,
                )
            axes.set(xticks=[], yticks=[], xlim=(0, 1), ylim=(1, 0))
            axes.spines[:].set(visible=True, color="0.6", linewidth=0.6)
        figure.colorbar(image, ax=figure.axes, shrink=0.75, aspect=25, label="% of gaze in a cell")
        return self._address(figure)

    def _grid(self, count: int, columns: int, row_in: float, sharey: bool = False) -> tuple[Figure, list[Axes]]:
        rows = math.ceil(count / columns)
        figure = Figure(figsize=(_WIDTH_IN, rows * row_in + 0.25), layout="constrained")
        grid = list(figure.subplots(rows, columns, squeeze=False, sharey=sharey).flat)
        for spare in grid[count:]:
            spare.remove()
        return figure, grid[:count]

    def _panel_grid(self, panels: Panels, shape: float) -> tuple[Figure, list[tuple[Axes, str, Traces, Setup]]]:
        keys = [(group, name) for group in self._groups for name in self._conditions if (group, name) in panels]
        columns = min(len(self._conditions) if len(self._conditions) > 1 else len(keys), 3)
        figure, grid = self._grid(len(keys), columns, shape * _WIDTH_IN / max(columns, 2) + 0.15)
        for axes, key in zip(grid, keys, strict=True):
            axes.set_title(_wrapped(", ".join(filter(None, key if len(self._conditions) > 1 else key[:1])), 34))
        return figure, [(axes, key[0], *panels[key]) for axes, key in zip(grid, keys, strict=True)]

    def _address(self, figure: Figure) -> str:
        if self._simulated:  # a figure may be copied out of the report
            figure.supxlabel("Simulated people", x=0.995, ha="right", fontsize=7, color="#a15c00")
        svg = io.BytesIO()
        figure.savefig(svg, format="svg", metadata={"Date": None, "Creator": None})
        return f"data:image/svg+xml;base64,{base64.b64encode(svg.getvalue()).decode()}"


def _draw_times(axes: Axes, times: pd.DataFrame, shift: float, index: int, log_scale: bool) -> Any:
    colour = _COLOURS[index]
    each = times.pivot_table(index="trial", columns="participant", values="time_s")  # over the visits
    lines = each.reindex([*each.index, np.nan])  # one broken line is far lighter than one for each participant
    faint = min(0.35, 4 / each.shape[1] + 0.05)
    x, y = np.tile(lines.index + shift, each.shape[1]), lines.to_numpy().T.ravel()
    axes.plot(x, y, ".-", color=colour, alpha=faint, linewidth=0.6, markersize=4)
    late = times[times.outcome == "timed_out"]
    axes.plot(late.trial + shift, late.time_s, "x", color=colour, markersize=5)
    scaled = np.log(each) if log_scale else each
    mean, margin = scaled.mean(axis=1), special.stdtrit(scaled.count(axis=1) - 1, 0.975) * scaled.sem(axis=1)
    low, mean, high = (np.exp(value) if log_scale else value for value in (mean - margin, mean, mean + margin))
    spread = np.nan_to_num([mean - low, high - mean])
    return axes.errorbar(
        each.index.to_numpy() + shift,
        mean.to_numpy(),
        spread,
        marker=_MARKERS[index],
        color=colour,
        capsize=3,
        zorder=3,
    )


def _wrapped(name: str, width: int) -> str:
    return textwrap.fill("".join(letter if letter.isprintable() else " " for letter in name), width)
