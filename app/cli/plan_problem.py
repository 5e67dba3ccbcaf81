"""What `gazearm plan` is asked, and its answer."""

import math
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazearm import examples
from gazearm.control.routing.grid import CELL_MM, TableGrid
from gazearm.control.scene import Scene, load_scene, saved_scene_path
from gazearm.errors import InputError
from gazearm.files import suggest
from gazearm.planning import checks
from gazearm.planning.arm_planner import Plan
from gazearm.planning.checks import Cell, Flags
from gazearm.planning.directions import neighbour_slip
from gazearm.planning.errors import Unreachable
from gazearm.planning.maps import load_map
from gazearm.planning.methods import Field, arm_field, textbook_field
from gazearm.planning.search import Method, shortest_path

SEARCHES: dict[str, tuple[Method, str]] = {
    "astar": ("astar", "A*"),
    "bfs": ("bfs", "Breadth-first search"),
    "dfs": ("dfs", "Depth-first search"),
}
SOLVERS = {
    "grid": "Grid sweeps",
    "value": "Value iteration",
    "policy": "Policy iteration",
    "modified": "Modified policy iteration",
}


@dataclass(frozen=True, eq=False)
class Problem:
    name: str
    blocked: Flags
    start: Cell
    goal: Cell
    table: TableGrid | None = None

    def place(self, cell: Cell) -> str:
        if self.table is None:
            return f"row {cell[0]}, column {cell[1]}"
        return "({:g}, {:g}) mm".format(*self.table.point(*cell))

    def distance(self, cells: float) -> str:
        return f"{cells:.3f} cells" if self.table is None else f"{cells * CELL_MM:.0f} mm"

    def unreachable(self) -> Unreachable:
        ends = f"at {self.place(self.goal)} is unreachable from {self.place(self.start)}"
        return Unreachable(f"The goal {ends}. Move an obstacle, or choose another --start or --goal.")


@dataclass(frozen=True, eq=False)
class Answer:
    """`path` is None if the goal is unreachable. With textbook rewards it may stop short of the goal."""

    method: str
    path: NDArray[np.int64] | None
    field: Field | None = None
    expanded: int | None = None
    textbook: bool = False


def load_problem(source: str, start: str | None, goal: str | None) -> Problem:
    is_saved = not Path(source).is_file() and saved_scene_path(source).is_file()
    path = saved_scene_path(source) if is_saved else examples.find(source, "scenes", "maps")
    problem = _on_table(path, start, goal) if path.suffix.lower() == ".toml" else _on_map(path, start, goal)
    for name, cell in (("start", problem.start), ("goal", problem.goal)):
        if problem.blocked[cell]:
            raise Unreachable(f"The {name} at {problem.place(cell)} is blocked, so unreachable. Give another --{name}.")
    return problem


def _pair(text: str) -> tuple[float, float] | None:
    try:
        first, second = map(float, re.split(r"[\s,;]+", text.strip("()[] ")))
    except ValueError:
        return None
    return (first, second) if math.isfinite(first + second) else None


def _on_map(path: Path, start: str | None, goal: str | None) -> Problem:
    grid = load_map(path)

    def cell(name: str, text: str | None, marked: Cell | None, end: int) -> Cell:
        if text is None:
            return marked or _end_of_largest_region(path, grid.blocked, end)
        pair = _pair(text)
        if pair is None or not all(part.is_integer() for part in pair):
            raise InputError(f"--{name} is {text!r}; on a map it must be two whole numbers, ROW,COL, such as 3,12.")
        return checks.cell_in(name, (int(pair[0]), int(pair[1])), grid.blocked.shape)

    return Problem(path.stem, grid.blocked, cell("start", start, grid.start, 0), cell("goal", goal, grid.goal, -1))


def _end_of_largest_region(path: Path, blocked: Flags, end: int) -> Cell:
    from scipy import ndimage

    regions, count = ndimage.label(~blocked)
    if count == 0:
        raise InputError(f"{path} has no free cell; mark free cells with a full stop.")
    row, col = np.argwhere(regions == 1 + np.bincount(regions.ravel())[1:].argmax())[end].tolist()
    return row, col


def _on_table(path: Path, start: str | None, goal: str | None) -> Problem:
    scene = load_scene(path)
    table = TableGrid(scene)
    if goal is None and not scene.objects:
        raise InputError(f"The scene '{path.stem}' has no object to go to. Give a place in mm, such as --goal 220,120.")
    first = scene.start if start is None else _point("start", start, scene)
    last = (scene.objects[0].x, scene.objects[0].y) if goal is None else _point("goal", goal, scene)
    return Problem(path.stem, table.blocked, _cell_near(table, *first), _cell_near(table, *last), table)


def _point(name: str, text: str, scene: Scene) -> tuple[float, float]:
    named = {item.name.lower(): (item.x, item.y) for item in scene.objects if item.name}
    point = named.get(text.strip().lower()) or _pair(text)
    if point is None:
        advice = f" or an object's name; {suggest(text.lower(), list(named))}" if named else "."
        raise InputError(f"--{name} is {text!r}; in a scene it must be X,Y in mm{advice}")
    if scene.bounds.depth_mm(*point) < -1e-6:
        bounds = scene.bounds
        raise InputError(
            f"--{name} {text} is outside the scene's bounds; choose a place {bounds.inner_mm:g}-{bounds.outer_mm:g} mm "
            f"from the base, within ±{bounds.half_angle_deg:g}°."
        )
    return point


def _cell_near(table: TableGrid, x: float, y: float) -> Cell:
    """A point at the edge of the bounds is allowed though its own cell is not, so a free cell beside it stands in."""
    gaps_mm = np.where(table.blocked, np.inf, np.hypot(table.x_mm - x, table.y_mm - y))
    return divmod(int(gaps_mm.argmin()), gaps_mm.shape[1]) if gaps_mm.min() <= 2.5 * CELL_MM else table.cell(x, y)


def solve(problem: Problem, method: str, ahead: float, textbook: bool, gamma: float | None, tolerance: float) -> Answer:
    confusion, blocked, start, goal = neighbour_slip(ahead), problem.blocked, problem.start, problem.goal
    if gamma is not None and not textbook:
        raise InputError("The arm's costs are never discounted. Leave out --gamma, or add --rewards textbook.")
    if method in SEARCHES:
        search, name = SEARCHES[method]
        if textbook:
            raise InputError(f"{name} uses no rewards. Leave out --rewards, or choose another --method.")
        try:
            route = shortest_path(~blocked, start, goal, search)
        except Unreachable:
            return Answer(name, None)
        return Answer(name, route.cells, expanded=route.expanded)
    if textbook:
        from scipy import ndimage

        field = textbook_field(blocked, goal, confusion, 0.99 if gamma is None else gamma, tolerance, method)
        regions, _ = ndimage.label(~blocked, np.ones((3, 3)))  # the textbook's diagonals cut corners
        walked = field.walk(start) if regions[start] == regions[goal] else None
        return Answer(SOLVERS[method], walked, field, textbook=True)
    if ahead == 0:
        raise InputError("--ahead is 0, so no move would ever go as meant. Give a probability above 0.")
    plan = Plan(blocked, goal, confusion, tolerance=tolerance)
    path = plan.path(start) if math.isfinite(plan.cost_to_go[start]) else None
    field = arm_field(plan, method)
    if path is not None and tuple((own := field.walk(start))[-1]) == goal:
        path = own  # solvers may break ties differently, and the path should match the arrows
    return Answer(SOLVERS[method], path, field)
