"""A sheet of paper whose corners were touched with the pen, and the line that is left on it."""

import functools
import math
from typing import Self

import numpy as np
import shapely
from pydantic import model_validator

from gazearm.control.scene import Heights, Millimetres
from gazearm.control.scene.geometry import Point
from gazearm.files import FileModel

TOUCHING_MM = 0.8
MOST_BELOW_TABLE_MM = 5.0  # the table's height is taught at one place, and it may slope
Corner = tuple[Millimetres, Millimetres, Millimetres]

_LEAST_WIDTH_MM = 30.0
_MOST_WARP_MM = 1.0
_MOST_SLOPE = 0.06
_FINEST_MM = 0.3


class Paper(FileModel):
    """The wrist's (x, y, z) with the pen on each corner, in any order."""

    corners: tuple[Corner, Corner, Corner, Corner]
    taught_with: Heights | None = None  # those of the table at which the pen touched them

    @model_validator(mode="after")
    def _is_a_flat_sheet(self) -> Self:
        if self.outline.buffer(-_LEAST_WIDTH_MM / 2).is_empty or len(self.outline.exterior.coords) < 5:
            raise ValueError(f"the corners must be those of a sheet at least {_LEAST_WIDTH_MM:g} mm wide")
        is_warped = any(abs(self.z_mm(x, y) - z) > _MOST_WARP_MM for x, y, z in self.corners)
        if is_warped or math.hypot(*_plane(self.corners)[:2]) > _MOST_SLOPE:
            raise ValueError("the corners are not on one flat, nearly level sheet; touch each with the pen again")
        return self

    @property
    def outline(self) -> shapely.Polygon:
        return _outline(self.corners)

    @property
    def edge(self) -> list[Point]:
        """The corners, in order round the sheet."""
        return list(self.outline.exterior.coords)[:4]

    @property
    def middle(self) -> Point:
        return self.outline.centroid.x, self.outline.centroid.y

    def z_mm(self, x: float, y: float) -> float:
        along_x, along_y, at_base = _plane(self.corners)
        return along_x * x + along_y * y + at_base

    def covers(self, x: float, y: float) -> bool:
        return bool(shapely.intersects_xy(self.outline, x, y))

    def is_touched(self, x: float, y: float, z: float) -> bool:
        return z <= self.z_mm(x, y) + TOUCHING_MM and self.covers(x, y)


@functools.lru_cache(maxsize=8)
def _outline(corners: tuple[Corner, ...]) -> shapely.Polygon:
    return shapely.MultiPoint([corner[:2] for corner in corners]).convex_hull


@functools.lru_cache(maxsize=8)
def _plane(corners: tuple[Corner, ...]) -> list[float]:
    points = np.array(corners)
    plane: list[float] = np.linalg.lstsq(np.c_[points[:, :2], np.ones(4)], points[:, 2], rcond=None)[0].tolist()
    return plane


class Ink:
    """The strokes that a pen leaves as it goes where `follow` is told."""

    def __init__(self, paper: Paper) -> None:
        self._paper = paper
        self._touching = False
        self.strokes: list[list[Point]] = []

    def follow(self, x: float, y: float, z: float) -> None:
        was_touching, self._touching = self._touching, self._paper.is_touched(x, y, z)
        if self._touching and not was_touching:
            self.strokes.append([(x, y)])
        elif self._touching and math.dist(self.strokes[-1][-1], (x, y)) > _FINEST_MM:
            self.strokes[-1].append((x, y))
