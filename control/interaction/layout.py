"""Where things are on the participant's screen. Left on screen is the person's left."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Self

from gazearm.control.play.playset import Playset
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Point
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import ScreenPoint

ARROWS = ("up", "up_right", "right", "down_right", "down", "down_left", "left", "up_left")
SLOTS = ("top_first", "top_second", "bottom_first", "bottom_second")
CENTRE = (0.5, 0.5)
CHOOSE = "choose"  # takes the mode's place in an activity with pictures

_SCREEN_STEPS = ((0, -1), (1, -1), (1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1))
_FRAME_MM = 14.0
_SIDES = ((0.14, 0.5), (0.86, 0.5))
_PICTURE_INSET = (0.03, 0.1)  # further in than an arrow, being larger


@dataclass(frozen=True)
class View:
    """A window on the table, centred on the screen."""

    centre: Point
    facing: Point
    heights_per_mm: float
    aspect: float
    half_size: ScreenPoint

    def to_screen(self, x: float, y: float) -> ScreenPoint:
        """Works on arrays too."""
        dx, dy = (x - self.centre[0]) * self.heights_per_mm, (y - self.centre[1]) * self.heights_per_mm
        ahead_x, ahead_y = self.facing
        return 0.5 + (dx * ahead_y - dy * ahead_x) / self.aspect, 0.5 - (dx * ahead_x + dy * ahead_y)

    def to_table(self, u: float, v: float) -> Point:
        right, ahead = (u - 0.5) * self.aspect / self.heights_per_mm, (0.5 - v) / self.heights_per_mm
        ahead_x, ahead_y = self.facing
        return self.centre[0] + ahead * ahead_x + right * ahead_y, self.centre[1] + ahead * ahead_y - right * ahead_x

    def look_at(self, x: float, y: float) -> ScreenPoint:
        """Where to look for a place: at it, or at the nearest edge of the window if it is outside."""
        u, v = self.to_screen(x, y)
        half_u, half_v = self.half_size
        return min(max(u, 0.5 - half_u), 0.5 + half_u), min(max(v, 0.5 - half_v), 0.5 + half_v)

    def turned(self) -> Self:
        """By a quarter, so that what lay up and down the screen lies across it."""
        return replace(self, facing=(-self.facing[1], self.facing[0]))

    def fitted(self, centre: Point, points: list[Point]) -> Self:
        """The closest view around `centre` that shows all the points."""
        unit = replace(self, centre=centre, heights_per_mm=1.0)
        shown = [unit.to_screen(*point) for point in points]
        scale = min(self.half_size[axis] / max(abs(point[axis] - 0.5) for point in shown) for axis in (0, 1))
        return replace(unit, heights_per_mm=scale)


class Layout:
    """Without `vertical` gaze, every control is at one of two sides, where arrows and buttons take turns."""

    def __init__(
        self, scene: Scene, settings: Settings, aspect: float, vertical: bool = True, activity: Playset | None = None
    ) -> None:
        has_buttons = settings.mode == "point" or (settings.mode != "play" and settings.directions > 2)
        self.draws = bool(activity and activity.pen and has_buttons)
        chooses = activity is not None and not self.draws
        self.has_buttons = has_buttons = has_buttons and not chooses
        self.vertical = vertical = vertical or settings.scans
        self.sideways = has_buttons and not vertical
        self.mode = "steer" if self.draws and settings.mode == "point" else settings.mode
        if chooses:
            self.mode = CHOOSE
        elif settings.scans and settings.mode != "play":
            self.mode = "step"
        reach_u, reach_v = 0.5 - settings.arrow_inset, 0.47 - settings.arrow_inset
        self.ring = {
            name: (0.5 + reach_u * du, 0.5 + reach_v * dv) for name, (du, dv) in zip(ARROWS, _SCREEN_STEPS, strict=True)
        }
        facing = scene.facing
        self.directions: dict[str, Point] = {}
        for name, (right, down) in zip(ARROWS, _SCREEN_STEPS, strict=True):
            length = math.hypot(right, down)
            dx, dy = right * facing[1] - down * facing[0], -right * facing[0] - down * facing[1]
            self.directions[name] = (dx / length, dy / length)

        shown = {8: ARROWS, 4: ARROWS[::2], 2: ("right", "left")}[settings.directions]
        self.arrows = {name: self.ring[name] for name in shown} if self.mode not in ("point", "play", CHOOSE) else {}
        if settings.directions == 2 and self.arrows:
            self.arrows = {"right": _SIDES[1], "left": _SIDES[0]}

        # Buttons go in the corners when those are free, and between the arrows otherwise.
        slot_u = reach_u / 2 if len(self.arrows) == 8 else reach_u
        places = [(0.5 + slot_u * du, 0.5 + reach_v * dv) for dv in (-1, 1) for du in (-1, 1)]
        if self.sideways:
            sides = [self.ring["left"], self.ring["right"]]
            places = sides * 2
            self.arrows = dict(zip(("left", "right", "down", "up"), places, strict=True)) if self.arrows else {}
        self.slots = dict(zip(SLOTS, places, strict=True)) if has_buttons else {}
        self.spots: dict[str, ScreenPoint] = {}  # for pictures
        if activity and chooses:
            self.slots = self.spots = _spots(settings, len(activity.routines), vertical)

        if self.sideways and self.mode == "point":
            half_size = (reach_u * 0.57, 0.46)
        elif self.sideways or not has_buttons:
            half_size = (0.19, 0.26)
        else:
            half_size = (reach_u * 0.57, reach_v * 0.58) if self.arrows else (reach_u * 0.73, 0.46)
        bounds = scene.bounds
        angles = [math.radians(bounds.half_angle_deg) * step / 4 for step in range(-4, 5)]
        radii_mm = (bounds.inner_mm - 10, bounds.outer_mm + 10)
        outline = [(radius * math.cos(angle), radius * math.sin(angle)) for radius in radii_mm for angle in angles]
        middle_mm = (bounds.inner_mm + bounds.outer_mm) / 2
        # The sector's centre of mass, so that watching the table keeps the gaze far from every arrow.
        centre = (middle_mm * math.sin(angles[-1]) / angles[-1], 0.0)
        self.overview = View(centre, facing, 1.0, aspect, half_size).fitted(centre, outline)
        if activity and (sights := _sights(scene, activity)):
            x, y = ((min(along) + max(along)) / 2 for along in zip(*sights, strict=True))
            framed = [(sx + dx, sy + dy) for sx, sy in sights for dx, dy in ((-_FRAME_MM,) * 2, (_FRAME_MM,) * 2)]
            self.overview = self.overview.fitted((x, y), framed)

        columns, rows = ((-1, 0, 1), (0,)) if self.arrows else ((-1, 0, 1), (-1, 0, 1))
        self.rest_points = [
            (0.5 + du * half_size[0] * 0.6, 0.5 + dv * half_size[1] * 0.6) for du in columns for dv in rows
        ]
        self.rest_extent = (half_size[0] * 0.25, half_size[1] * (0.35 if self.arrows else 0.25))
        if self.mode == "play":  # anywhere on the screen is a look
            self.rest_points = [(u / 10, v / 10) for u in range(1, 10, 2) for v in range(1, 10, 2)]
            self.rest_extent = (0.05, 0.04)

    def arrow_for(self, dx: float, dy: float) -> str:
        """The arrow on screen, or failing that the place on the ring, that is nearest to a direction on the table."""
        names = self.arrows or self.ring
        return max(names, key=lambda name: self.directions[name][0] * dx + self.directions[name][1] * dy)

    def cue_places(self, controls: Iterable[ScreenPoint]) -> list[ScreenPoint]:
        """Where a picture may call the gaze: wherever a look has to be read."""
        if self.spots:  # a look is read along each row of pictures, from its middle
            return list(
                dict.fromkeys([CENTRE, *self.spots.values(), *((CENTRE[0], v) for _, v in self.spots.values())])
            )
        return list(dict.fromkeys([CENTRE, *(self.arrows or self.ring).values(), *controls]))

    def calibration_points(self, count: int = 9) -> list[ScreenPoint]:
        """In an order that crosses the screen, so that each new point needs a clear saccade."""
        names = {
            9: ("up_left", "down", "up_right", "left", "down_right", "up", "down_left", "right"),
            5: ("left", "right", "up", "down"),
            3: ("up_left", "up_right", "down"),
        }[count]
        points = [self.ring[name] for name in names]
        return points if count == 3 else [CENTRE, *points]


def _spots(settings: Settings, routines: int, vertical: bool) -> dict[str, ScreenPoint]:
    """As far apart as can be, and from side to side first, which a webcam tells best."""
    count = min(settings.pictures, routines) if vertical and settings.mode != "play" and settings.directions > 2 else 2
    reach_u, reach_v = (0.5 - settings.arrow_inset - more for more in _PICTURE_INSET)
    corners = [(0.5 + reach_u * du, 0.5 + reach_v * dv) for dv in (-1, 1) for du in (-1, 1)]
    places = corners[:count] if count > 2 else [(0.5 - reach_u, 0.5), (0.5 + reach_u, 0.5)]
    return {f"picture_{number}": place for number, place in enumerate(places, 1)}


def _sights(scene: Scene, activity: Playset) -> list[Point]:
    """The part of the table that an activity uses."""
    if activity.pen and activity.paper:
        return activity.paper.edge
    places = [step.to for routine in activity.routines for step in routine.steps if step.to]
    places += [(item.x, item.y) for item in scene.objects] + (activity.paper.edge if activity.paper else [])
    return [(x + side, y + side) for x, y in places for side in (-_FRAME_MM, _FRAME_MM)]
