"""The table as the planner's grid. Rows run along x and columns along y."""

import functools
import math

import numpy as np
from numpy.typing import NDArray

from gazearm.control.scene import Bounds, KeepOut, Scene
from gazearm.control.scene.geometry import TOOL_RADIUS_MM, Disc, KeepOutZones, Point, fixed_obstacles

CELL_MM = 5.0
# Any point of a free cell must pass the gate, not only its centre.
CELL_SLACK_MM = CELL_MM / math.sqrt(2) + 0.1

Floats = NDArray[np.float64]


@functools.lru_cache(maxsize=8)
def _lattice(bounds: Bounds, keep_out: tuple[KeepOut, ...]) -> tuple[Floats, ...]:
    """Each cell's x, y, depth inside the bounds, and how far the arm and the tip are from the keep-out zones."""
    half_angle = math.radians(bounds.half_angle_deg)
    first_row = math.floor(bounds.inner_mm * math.cos(half_angle) / CELL_MM) - 1
    last_col = math.ceil(bounds.outer_mm * math.sin(half_angle) / CELL_MM) + 1
    rows, cols = np.arange(first_row, math.ceil(bounds.outer_mm / CELL_MM) + 2), np.arange(-last_col, last_col + 1)
    x, y = np.meshgrid(rows * CELL_MM, cols * CELL_MM, indexing="ij")
    zones = KeepOutZones(Scene(keep_out=keep_out))
    return x, y, *(np.vectorize(measure)(x, y) for measure in (bounds.depth_mm, zones.gap_mm, zones.tip_distance_mm))


class TableGrid:
    def __init__(self, scene: Scene, things: tuple[Disc, ...] = (), load_radius_mm: float = 0.0) -> None:
        self.x_mm, self.y_mm, depth_mm, zone_gap_mm, tip_to_zone_mm = _lattice(scene.bounds, scene.keep_out)
        self.origin_mm = float(self.x_mm[0, 0]), float(self.y_mm[0, 0])
        tool_radius_mm = max(TOOL_RADIUS_MM, load_radius_mm)
        self.clearance_mm: Floats = np.minimum(zone_gap_mm, tip_to_zone_mm - load_radius_mm).clip(max=1000.0)
        for x, y, radius_mm in fixed_obstacles(scene) + things:
            gap_mm = np.hypot(self.x_mm - x, self.y_mm - y) - radius_mm - tool_radius_mm
            self.clearance_mm = np.minimum(self.clearance_mm, gap_mm)
        self.blocked: NDArray[np.bool_] = np.minimum(depth_mm, self.clearance_mm) < CELL_SLACK_MM
        self.has_room = not self.blocked.all()

    def cell(self, x: float, y: float) -> tuple[int, int]:
        """The nearest cell."""
        rows, cols = self.blocked.shape
        row, col = round((x - self.origin_mm[0]) / CELL_MM), round((y - self.origin_mm[1]) / CELL_MM)
        return min(max(row, 0), rows - 1), min(max(col, 0), cols - 1)

    def point(self, row: int, col: int) -> Point:
        return self.origin_mm[0] + row * CELL_MM, self.origin_mm[1] + col * CELL_MM
