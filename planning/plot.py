"""Drawing a grid's utilities, policy and path."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import ListedColormap
from matplotlib.patheffects import withStroke
from numpy.typing import NDArray

from gazearm.planning.checks import Cell, Flags, Floats
from gazearm.planning.directions import LENGTHS, STEPS, WAIT

MOST_ARROWS_A_SIDE = 40
_GROUND = ListedColormap(["#f2f2f2", "#3a3a3a"])  # free but without a utility; blocked
_PATH_COLOUR = "#d7191c"


def draw_plan(
    axes: Axes,
    blocked: Flags,
    utilities: Floats | None = None,
    policy: NDArray[Any] | None = None,
    path: NDArray[Any] | None = None,
    *,
    start: Cell | None = None,
    goal: Cell | None = None,
    origin: tuple[float, float] = (0.0, 0.0),
    cell_size: float = 1.0,
    label: str | None = "Utility",
) -> None:
    """Draw whichever layers are given, with rows running down and columns to the right.

    Cell (row, col) is drawn at origin + cell_size × (row, col). For a table grid, y is then across and x down: the view
    from the seat facing the arm. `path` is (n, 2) cells. `label` names the colour bar, and None leaves the bar out.
    """
    rows, cols = blocked.shape

    def position(cells: Any) -> tuple[Any, Any]:
        down, across = (np.asarray(cells) * cell_size + origin).T
        return across, down

    (left, right), (top, bottom) = position([(-0.5, -0.5), (rows - 0.5, cols - 0.5)])
    extent = (left, right, bottom, top)
    axes.imshow(blocked, cmap=_GROUND, vmin=0, vmax=1, extent=extent, interpolation="nearest")
    if utilities is not None and (shown := np.isfinite(utilities) & ~blocked).any():
        image = axes.imshow(np.where(shown, utilities, np.nan), "YlGnBu_r", extent=extent, interpolation="nearest")
        image.set_alpha(0.9)
        if label is not None:
            axes.figure.colorbar(image, cax=axes.inset_axes((1.02, 0, 0.025, 1)), label=label)
    if policy is not None:
        gap = math.ceil(max(rows, cols) / MOST_ARROWS_A_SIDE)
        cells = np.argwhere((policy != WAIT)[gap // 2 :: gap, gap // 2 :: gap]) * gap + gap // 2
        arrows = (np.array(STEPS) / np.array(LENGTHS)[:, None])[policy[tuple(cells.T)]] * 0.65 * gap * cell_size
        style: dict[str, Any] = {"angles": "xy", "scale_units": "xy", "scale": 1, "pivot": "mid", "units": "xy"}
        colours: dict[str, Any] = {"color": "black", "edgecolor": "white", "linewidth": 0.3}
        if len(cells):
            axes.quiver(*position(cells), arrows[:, 1], arrows[:, 0], width=0.07 * gap * cell_size, **style, **colours)
    if path is not None:
        outline = [withStroke(linewidth=4, foreground="white")]
        axes.plot(*position(path), color=_PATH_COLOUR, linewidth=2, path_effects=outline, label="Path")
    for cell, marker, size, name in ((start, "o", 9, "Start"), (goal, "*", 16, "Goal")):
        if cell is not None:
            axes.plot(*position(cell), marker, ms=size, color=_PATH_COLOUR, mec="white", label=name, clip_on=False)
    axes.set(xlim=(left, right), ylim=(bottom, top))
