"""Where to head next, to reach a place or to keep going a certain way, around whatever is on the table."""

import math

import numpy as np

from gazearm.control.routing import sight
from gazearm.control.routing.grid import CELL_MM, Floats, TableGrid
from gazearm.control.routing.hazards import HandCosts
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import ARM_HALF_WIDTH_MM, Disc, Point
from gazearm.planning.arm_planner import Plan
from gazearm.planning.detour import circular_detour
from gazearm.planning.directions import STEPS
from gazearm.planning.memory import OccupancyMemory, UtilityMemory, climb

Cell = tuple[int, int]

_PLAN_TOLERANCE = 0.05  # cell lengths
_MAX_PLANS = 64
_SHORTCUT_TOLERANCE_MM = 2.0
_DISCOMFORT_MM = 12.0  # the clearance that is given up as readily as half the speed
_LOOK_AHEAD_MM = 45.0
_BEYOND_MM = 20.0
_SLIDE_ANGLES = tuple(math.radians(side * angle) for angle in (12, 24, 36, 48) for side in (1, -1))
_SLIDE_MM = 14.0
_GOOD_ENOUGH_CELLS = 0.3  # a move that costs no more than this over the best one counts as on the way


class Navigator:
    """`confusion` is the person's, in the grid's order of directions. It sets how wide a berth obstacles get."""

    def __init__(self, scene: Scene, confusion: Floats, hand_costs: HandCosts) -> None:
        self._scene = scene
        self._hand_costs = hand_costs
        self._laid_out_for: tuple[tuple[Disc, ...], float] = (), 0.0
        self._delays: Floats | None = None
        self.allow_for(confusion)
        self._occupancy = OccupancyMemory(self.grid.blocked.shape)
        self._utility = UtilityMemory()
        self._hands: tuple[Disc, ...] = ()
        self._t = self._utility_t = -math.inf
        self._subgoal: tuple[Point, Point] | None = None  # the direction it was chosen for, and the place
        self.route: list[Point] = []

    def allow_for(self, confusion: Floats) -> None:
        """Plan for this confusion from now on. It forgets any hands until the next `observe`."""
        self.confusion = confusion
        self.berth_mm = CELL_MM * (1 + Plan(np.zeros((1, 1), bool), (0, 0), confusion).berth_cells)
        self._lay_out(*self._laid_out_for)

    def observe(self, t: float, hands: tuple[Disc, ...], things: tuple[Disc, ...], load_radius_mm: float) -> None:
        self.route = []
        if (things, load_radius_mm) != self._laid_out_for:
            self._lay_out(things, load_radius_mm)
        if hands or self._delays is not None:
            delays, barred = self._hand_costs.of(self.grid, hands)
            if self._scene.memory == "occupancy":
                delays = self._occupancy.update(delays, t - self._t)
            self._delays = delays if hands or delays.any() else None
            self._blocked = self.grid.blocked | barred
            self._comfort = self._fixed_comfort - _DISCOMFORT_MM * delays
            self._comfort[self._blocked] = sight.BLOCKED
            self._live_is_current = False
        self._hands, self._t = hands, t

    @property
    def minds_hands(self) -> bool:
        """Whether any hand, seen or remembered, bears on the routes."""
        return self._delays is not None

    @property
    def hands_matter(self) -> bool:
        return bool(self._hands) and bool((self._blocked != self.grid.blocked).any())

    def toward(self, here: Point, goal: Point) -> Point | None:
        """The point to head straight for, which is `goal` on the last leg. None while there is no way there."""
        comfort = self._comfort
        if self._hands and self._scene.memory == "detour":
            margin_mm = self._hand_costs.half_speed_gap_mm + ARM_HALF_WIDTH_MM
            aim = circular_detour(here, goal, [(x, y, radius + margin_mm) for x, y, radius in self._hands])
            comfort, goal = self._fixed_comfort, self.nearest_place(aim) if aim != goal else goal
        elif self._scene.memory == "detour":
            comfort = self._fixed_comfort
        start, end = self._to_cells(here), self._to_cells(goal)
        if math.dist(here, goal) < 1.5 * CELL_MM or sight.least_on_line(comfort, *start, *end) >= self.berth_mm - 1:
            self.route = [here, goal]
            return goal
        if sight.nearest_free(self._fixed_comfort, *start, 2)[0] < 0:  # the gate lets it go only outward
            self.route = [here, self.nearest_place(here)]
            return self.route[-1]
        path = self._path(comfort, sight.nearest_free(comfort, *start, 6), sight.nearest_free(comfort, *end, 2))
        if path is None:
            return None
        farthest = sight.farthest_shortcut(comfort, path, *start, _SHORTCUT_TOLERANCE_MM)
        aim = self.grid.point(*path[farthest].tolist())
        if farthest == len(path) - 1 and math.dist(aim, goal) < 2.5 * CELL_MM:
            aim = goal
        self.route = [here, aim, *(self.grid.point(*cell) for cell in path[farthest + 3 :: 3].tolist()), goal]
        return aim

    def along(self, here: Point, direction: Point, look_ahead_mm: float = _LOOK_AHEAD_MM) -> Point | None:
        """The point to head for to keep going in a unit direction: straight on, round what is in the way, or along
        an edge that is met at a slant. None at a dead end."""
        start = self._to_cells(here)
        least_mm = min(self.berth_mm - 2, self._fixed_comfort[self.grid.cell(*here)] - 1)
        clear, resumes = sight.ray(self._fixed_comfort, *start, *direction, max(least_mm, 0.0))
        free, reopens = sight.ray(self._comfort, *start, *direction, sight.BLOCKED + 1)
        if resumes < 0 or (reopens >= 0 and free < clear):
            clear, resumes = free, reopens
        if resumes >= 0 and clear * CELL_MM < look_ahead_mm:
            if self._subgoal is None or self._subgoal[0] != direction or math.dist(here, self._subgoal[1]) < 15:
                beyond = _ahead(here, direction, resumes * CELL_MM + _BEYOND_MM)
                self._subgoal = direction, self.nearest_place(beyond)
            if aim := self.toward(here, self._subgoal[1]):
                return aim
        self._subgoal = None
        if free * CELL_MM < _SLIDE_MM:
            for angle in _SLIDE_ANGLES:
                slanted = turned(direction, angle)
                run, _ = sight.ray(self._comfort, *start, *slanted, sight.BLOCKED + 1)
                if run * CELL_MM >= _SLIDE_MM + 4:
                    direction, free = slanted, run
                    break
        if free * CELL_MM < 1:
            return self._way_back_in(here, direction)
        self.route = [here, _ahead(here, direction, min(free * CELL_MM, 60))]
        return _ahead(here, direction, free * CELL_MM)

    def _way_back_in(self, here: Point, direction: Point) -> Point | None:
        """The grid is coarser than the gate, so the tip can stand just outside the free cells."""
        if self._fixed_comfort[self.grid.cell(*here)] > sight.BLOCKED:
            return None
        cell = sight.nearest_free(self._comfort, *self._to_cells(_ahead(here, direction, _SLIDE_MM)), 2)
        x, y = self.grid.point(*cell) if cell[0] >= 0 else here
        return (x, y) if (x - here[0]) * direction[0] + (y - here[1]) * direction[1] > _SLIDE_MM / 2 else None

    def is_way_round(self, here: Point, goal: Point, direction: Point) -> bool:
        """Whether something fixed is in the way and, by the MDP's action values, this direction goes round it."""
        start, end = self._to_cells(here), self._to_cells(goal)
        if sight.least_on_line(self._fixed_comfort, *start, *end) > sight.BLOCKED:
            return False
        cell, goal_cell = (sight.nearest_free(self._fixed_comfort, *place, 2) for place in (start, end))
        if cell[0] < 0 or goal_cell[0] < 0:
            return False
        costs = self.fixed_plan(goal_cell).action_costs(*cell).tolist()
        return bool(costs[grid_direction(direction)] < min(costs) + _GOOD_ENOUGH_CELLS)

    def fixed_plan(self, goal: Cell) -> Plan:
        """The plan that takes no account of hands."""
        if goal not in self._plans:
            if len(self._plans) >= _MAX_PLANS:
                del self._plans[next(iter(self._plans))]
            self._plans[goal] = Plan(self.grid.blocked, goal, self.confusion, tolerance=_PLAN_TOLERANCE)
        return self._plans[goal]

    def _lay_out(self, things: tuple[Disc, ...], load_radius_mm: float) -> None:
        self._laid_out_for = things, load_radius_mm
        self.grid = TableGrid(self._scene, things, load_radius_mm)
        self._blocked = self.grid.blocked
        self._fixed_comfort: Floats = np.where(
            self._blocked, sight.BLOCKED, np.minimum(self.grid.clearance_mm, self.berth_mm)
        )
        self._comfort = self._fixed_comfort
        self._plans: dict[Cell, Plan] = {}
        self._delays = None
        self._live: Plan | None = None
        self._live_is_current = False

    def _path(self, comfort: Floats, start: Cell, goal: Cell) -> np.typing.NDArray[np.int64] | None:
        if start[0] < 0 or goal[0] < 0:
            return None
        remembers_utility = self._scene.memory == "utility"
        if comfort is self._fixed_comfort or (self._delays is None and not remembers_utility):
            plan = self.fixed_plan(goal)
        else:
            if self._live is None or self._live.goal != goal:
                self._live = Plan(self._blocked, goal, self.confusion, self._delays, _PLAN_TOLERANCE)
            elif not self._live_is_current:
                self._live.repair(self._blocked, self._delays)
            plan, self._live_is_current = self._live, True
            if remembers_utility:
                cut_off_cost = 4.0 * sum(self._blocked.shape)
                utilities = self._utility.update(-np.minimum(plan.cost_to_go, cut_off_cost), self._t - self._utility_t)
                self._utility_t = self._t
                path = climb(utilities, self._blocked, *start)
                return path if len(path) > 1 or start == goal else None
        return plan.path(start) if plan.cost_to_go[start] < math.inf else None

    def nearest_place(self, point: Point) -> Point:
        cell = sight.nearest_free(self._fixed_comfort, *self._to_cells(point), 40)
        return self.grid.point(*cell) if cell[0] >= 0 else point

    def _to_cells(self, point: Point) -> tuple[float, float]:
        return (point[0] - self.grid.origin_mm[0]) / CELL_MM, (point[1] - self.grid.origin_mm[1]) / CELL_MM


def grid_direction(direction: Point) -> int:
    """The planner's number for one of the eight directions on the table."""
    return STEPS.index((round(direction[0]), round(direction[1])))


def turned(direction: Point, angle: float) -> Point:
    cos, sin = math.cos(angle), math.sin(angle)
    return direction[0] * cos - direction[1] * sin, direction[0] * sin + direction[1] * cos


def _ahead(here: Point, direction: Point, distance_mm: float) -> Point:
    return here[0] + direction[0] * distance_mm, here[1] + direction[1] * distance_mm
