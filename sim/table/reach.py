"""Where on a table the arm can get to from the scene's start."""

from scipy import ndimage

from gazearm.control.routing.grid import TableGrid
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Point
from gazearm.hardware.linkage import reachable

_BESIDE_CELLS = 2


class Reach:
    def __init__(self, scene: Scene, load_radius_mm: float = 0.0) -> None:
        self._scene = scene
        self._grid = grid = TableGrid(scene, (), load_radius_mm)
        regions, _ = ndimage.label(~grid.blocked)
        nearest_free = ndimage.distance_transform_edt(grid.blocked, return_distances=False, return_indices=True)
        self.start_is_free = not grid.blocked[grid.cell(*scene.start)]
        self._joined = ~grid.blocked & (regions == regions[tuple(nearest_free)][grid.cell(*scene.start)])
        self._beside = ndimage.binary_dilation(self._joined, iterations=_BESIDE_CELLS)

    def covers(self, place: Point, margin_mm: float = 0.0) -> bool:
        if self._scene.bounds.depth_mm(*place) < margin_mm:
            return False
        cell, levels = self._grid.cell(*place), self._scene.levels
        clear = bool(self._joined[cell] and self._grid.clearance_mm[cell] >= margin_mm)
        return clear and all(reachable(*place, z) for z in (levels.pick_z_mm, levels.carry_z_mm))

    def comes_beside(self, place: Point) -> bool:
        """Near enough to count as arriving."""
        return bool(self._beside[self._grid.cell(*place)])
