"""A routine as the plain legs that the arm makes of it on one table, or the step at which it does not fit."""

import math
from dataclasses import dataclass
from enum import Enum, auto

import shapely

from gazearm.control.interaction.handling import Objects
from gazearm.control.messages import Setup
from gazearm.control.play.playset import Routine, ShapeName, Step
from gazearm.control.safety.reasons import Reason
from gazearm.control.scene.geometry import KeepOutZones, Point, fixed_obstacles, obstacle_gap_mm
from gazearm.errors import InputError
from gazearm.hardware.linkage import between, reachable

TURNS = 12  # after which a scattered step comes back to its first place
UNTAUGHT_PAPER = "The paper's corners have not been taught at this table."

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SHAPE_RADIUS_MM = 20.0
_CHECK_EVERY_MM = 3.0
_PRESS_ABOVE_TABLE_MM = 2.0


class Kind(Enum):
    TRAVEL = auto()  # at carrying height, round whatever is in the way
    HEIGHT = auto()
    PUSH = auto()
    TRACE = auto()  # on the paper
    GRIP = auto()
    RELEASE = auto()
    WAIT = auto()  # for the next look


@dataclass(frozen=True)
class Leg:
    """(x, y, z) is where it ends, and `step` counts from 1."""

    kind: Kind
    step: int
    x: float
    y: float
    z: float
    takes: int | None = None  # the object that a grip is for


class Misfit(InputError):
    def __init__(self, routine: Routine, step: int, cause: str) -> None:
        super().__init__(
            f"'{routine.name}' does not fit this table at step {step} ({routine.steps[step - 1].do}). {cause}"
        )


def outline(shape: ShapeName) -> list[Point]:
    """Once round, within a radius of 1, as (right, up)."""
    if shape == "heart":
        turns = [math.tau * index / 24 for index in range(25)]
        ups = [13 * math.cos(t) - 5 * math.cos(2 * t) - 2 * math.cos(3 * t) - math.cos(4 * t) for t in turns]
        return [(16 * math.sin(t) ** 3 / 17, up / 17) for t, up in zip(turns, ups, strict=True)]
    corners = {"circle": 28, "square": 4, "triangle": 3, "star": 10}[shape]
    angles = [math.tau * (index + (shape == "square") / 2) / corners for index in range(corners + 1)]
    radii = [0.45 if shape == "star" and index % 2 else 1.0 for index in range(corners + 1)]
    return [(radius * math.sin(angle), radius * math.cos(angle)) for radius, angle in zip(radii, angles, strict=True)]


class _Planner:
    def __init__(self, routine: Routine, setup: Setup, objects: Objects, turn: int) -> None:
        self._routine, self._setup, self._objects, self._turn = routine, setup, objects, turn % TURNS
        self._scene, self._levels = setup.scene, setup.scene.levels
        self._paper = setup.pen_paper
        self._has_pen = bool(setup.activity and setup.activity.pen)
        self._zones, self._obstacles = KeepOutZones(setup.scene), fixed_obstacles(setup.scene)
        self._at = Leg(Kind.TRAVEL, 1, 0.0, 0.0, self._levels.carry_z_mm)
        self._held: int | None = None
        self.legs: list[Leg] = []
        for self._number, step in enumerate(routine.steps, 1):
            self._take(step)
        self._require(self._held is None, "It ends with something still held. Add a step that lets go.")
        self._height(self._levels.carry_z_mm)

    def _take(self, step: Step) -> None:
        levels, at = self._levels, self._at
        self._require(not self._has_pen or step.do in ("go", "lift", "draw", "wait"), "A pen cannot do that.")
        match step.do:
            case "go":
                assert step.to
                away_mm = (step.scatter_mm or 0.0) * math.sqrt((self._turn * 5 % TURNS + 0.5) / TURNS)
                angle = _GOLDEN_ANGLE * (self._turn * 5 % TURNS)
                self._height(levels.carry_z_mm)
                x, y = step.to[0] + away_mm * math.cos(angle), step.to[1] + away_mm * math.sin(angle)
                self._add(Kind.TRAVEL, x, y, levels.carry_z_mm)
            case "lower":
                z = levels.pick_z_mm if step.height_mm is None else levels.floor_z_mm + step.height_mm
                self._require(z <= levels.carry_z_mm, "That is above the carrying height.")
                self._require(self._held is None or z >= levels.pick_z_mm, "That would press the load into the table.")
                self._height(z)
            case "push":
                assert step.to
                self._require(at.z < levels.carry_z_mm, "Lower the arm first.")
                self._add(Kind.PUSH, *step.to, at.z)
            case "lift":
                self._height(levels.carry_z_mm)
            case "pick":
                index = self._objects.within_reach((at.x, at.y))
                self._require(self._held is None, "The arm already holds something.")
                self._require(index is not None, "There is no object there. Put it back, or mark it on the table.")
                self._go_instead(self._objects.places[index or 0])
                self._switch(Kind.GRIP, index)
            case "let go":
                self._require(self._held is not None, "The arm holds nothing.")
                spare = Objects(self._scene, self._held)
                spare.places = self._objects.places
                self._require(spare.has_room((at.x, at.y)), "Another object is on that spot.")
                self._switch(Kind.RELEASE, None)
            case "press":
                is_bare = self._held is None and self._objects.within_reach((at.x, at.y)) is None
                self._height(levels.floor_z_mm + _PRESS_ABOVE_TABLE_MM if is_bare else levels.pick_z_mm)
                self._height(levels.carry_z_mm)
            case "draw":
                assert step.shape
                self._draw(step.shape)
            case "wait":
                self._add(Kind.WAIT, at.x, at.y, at.z)

    def _switch(self, kind: Kind, takes: int | None) -> None:
        self._height(self._levels.pick_z_mm)
        self._held = takes
        self._add(kind, self._at.x, self._at.y, self._at.z, takes)
        self._height(self._levels.carry_z_mm)

    def _draw(self, shape: ShapeName) -> None:
        paper, (ahead_x, ahead_y) = self._paper, self._scene.facing
        self._require(self._has_pen, "This activity has no pen.")
        self._require(paper is not None, UNTAUGHT_PAPER)
        assert paper
        scaled = [(_SHAPE_RADIUS_MM * right, _SHAPE_RADIUS_MM * up) for right, up in outline(shape)]
        points = [
            (self._at.x + up * ahead_x + to * ahead_y, self._at.y + up * ahead_y - to * ahead_x) for to, up in scaled
        ]
        self._require(paper.outline.contains(shapely.LineString(points).buffer(1)), "The shape runs off the paper.")
        self._go_instead(points[0])
        self._height(paper.z_mm(*points[0]))
        for point in points[1:]:
            self._add(Kind.TRACE, *point, paper.z_mm(*point))
        self._height(self._levels.carry_z_mm)

    def _go_instead(self, place: Point) -> None:
        """A step that starts a little way from where the last one was going need not call there first."""
        self._height(self._levels.carry_z_mm)
        if self.legs[-1].kind is Kind.TRAVEL:
            self.legs.pop()
        self._add(Kind.TRAVEL, *place, self._levels.carry_z_mm)

    def _height(self, z: float) -> None:
        if z != self._at.z:
            self._add(Kind.HEIGHT, self._at.x, self._at.y, z)

    def _add(self, kind: Kind, x: float, y: float, z: float, takes: int | None = None) -> None:
        start, end = (self._at.x, self._at.y, self._at.z), (x, y, z)
        pieces = 1 if kind is Kind.TRAVEL else max(math.ceil(math.dist(start, end) / _CHECK_EVERY_MM), 1)
        load_mm = 0.0 if self._held is None else self._scene.objects[self._held].radius_mm
        for piece in range(1, pieces + 1):
            place = between(start, end, piece / pieces)
            self._require(self._scene.bounds.depth_mm(*place[:2]) >= 0, "That is outside the arm's bounds.")
            self._require(reachable(*place, self._setup.x_bias_mm), Reason.OUT_OF_REACH)
            self._require(self._zones.gap_mm(*place[:2], load_mm) >= 0, Reason.ZONE)
            self._require(obstacle_gap_mm(*place[:2], self._obstacles, load_mm) >= 0, Reason.OBSTACLE)
        self._at = Leg(kind, self._number, x, y, z, takes)
        self.legs.append(self._at)

    def _require(self, holds: bool, cause: str) -> None:
        if not holds:
            raise Misfit(self._routine, self._number, cause)


def legs_of(routine: Routine, setup: Setup, objects: Objects, turn: int) -> list[Leg]:
    """Raises `Misfit`. `turn` counts the routines that have been played."""
    return _Planner(routine, setup, objects, turn).legs


def misfit(routine: Routine, setup: Setup) -> str | None:
    """Why the routine cannot be played on the table as the scene has it, in any turn."""
    try:
        for turn in range(TURNS if any(step.scatter_mm for step in routine.steps) else 1):
            legs_of(routine, setup, Objects(setup.scene, None), turn)
    except Misfit as error:
        return str(error)
    return None
