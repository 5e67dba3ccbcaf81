"""The scene that the set-up is building, and each change to it. Nothing here moves the arm or waits."""

import functools
import math
import re
from dataclasses import replace
from typing import Any

from gazearm.control.interaction.layout import Layout, View
from gazearm.control.scene import Scene, editing, save_scene, saved_scene_path, teaching
from gazearm.control.scene.geometry import USUAL_HOME, KeepOutZones, Point
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.hardware.linkage import DEFAULT_X_BIAS_MM
from gazearm.hardware.table.mapping import CameraMapping, suggested_poses
from gazearm.live.inputs.table import check_coverage

TOP_VIEW_PX = (880, 550)
_CLEAR_OF_ZONES_MM = 10.0

Pose = tuple[float, float, float]


class Draft:
    def __init__(self) -> None:
        self.x_bias_mm, self._home = DEFAULT_X_BIAS_MM, USUAL_HOME
        self.scene = Scene(keep_out=(editing.seat_zone(Scene()),))  # the first zone is always the seat's
        self.devices: dict[str, str | None] = {}  # the cameras in use
        self.taught: dict[str, float] = {}
        self.corners: list[Point] = []  # of the zone being drawn

    @property
    def view(self) -> View:
        return _top_view(self.scene.seat)

    @property
    def aside(self) -> Pose:
        """Out of the way of the printed sheet."""
        radius_mm, angle = self.scene.bounds.inner_mm + 20, math.radians(self.scene.bounds.half_angle_deg - 3)
        return radius_mm * math.cos(angle), -radius_mm * math.sin(angle), self.scene.levels.carry_z_mm

    def poses_to_click(self) -> list[Pose]:
        """Spread over the table, and drawn in from any keep-out zone."""
        if self.scene.heights is None:
            raise InputError("Teach the heights first.")
        bounds, levels, zones = self.scene.bounds, self.scene.heights, KeepOutZones(self.scene)
        sector, poses = (bounds.inner_mm, bounds.outer_mm, bounds.half_angle_deg), []
        for x, y, z in suggested_poses(*sector, levels.pick_z_mm, levels.carry_z_mm, self.x_bias_mm):
            nearer = ((share * x, share * y, z) for share in (1, 0.95, 0.9, 0.85, 0.8))
            poses.append(next((pose for pose in nearer if zones.gap_mm(*pose[:2]) >= _CLEAR_OF_ZONES_MM), (x, y, z)))
        return poses

    def fit(self, x_bias_mm: float, home: Point) -> None:
        """To the arm that was found."""
        self.x_bias_mm, self._home = x_bias_mm, home
        self._change()

    def lay_out(self, seat: str, tool: str) -> None:
        if tool != self.scene.tool:  # another tool hangs at another height
            self.taught = {}
            self.scene = editing.changed(self.scene, heights=None, table_camera=None)
        self._change(seat=seat, tool=tool)

    def forget_cameras(self) -> None:
        self.scene, self.devices = editing.changed(self.scene, table_camera=None), {}

    def teach(self, level: str, z_mm: float) -> None:
        taught = self.taught | {level: z_mm}
        if level == "floor":
            taught = {"floor": z_mm}
            self.scene = editing.changed(self.scene, heights=None, table_camera=None)
        elif "floor" not in taught or "pick" not in taught:
            raise InputError("Teach the table's height first, then the object's.")
        else:
            heights = teaching.taught_heights(taught["floor"], taught["pick"], z_mm if level == "carry" else None)
            bounds = teaching.reachable_bounds(heights, self.x_bias_mm)
            start = ((bounds.inner_mm + bounds.outer_mm) / 2, 0)
            self._change(heights=heights, bounds=bounds, start=start)
            taught["carry"] = heights.carry_z_mm
        self.taught = taught

    def place_camera(self, mapping: CameraMapping) -> None:
        check_coverage(mapping, self.scene)
        self.scene = self.scene.model_copy(update={"table_camera": mapping})

    def mark(self, kind: str, at: Point, radius_mm: float, markers: dict[int, Point]) -> None:
        place = self.view.to_table(*at)
        if kind == "object":
            self.scene = editing.with_object_toggled(self.scene, place, markers)
        elif kind == "obstacle":
            self.scene = editing.with_obstacle_toggled(self.scene, place, radius_mm)
        else:
            self.corners.append((round(place[0]), round(place[1])))

    def close_zone(self) -> None:
        self.scene, self.corners = editing.with_zone(self.scene, self.corners, self._home), []

    def undo_zone(self) -> None:
        if not self.corners:
            if len(self.scene.keep_out) == 1:
                raise InputError("The zone where the person sits stays. To move it, choose their seat under Layout.")
            self.scene = editing.changed(self.scene, keep_out=self.scene.keep_out[:-1])
        self.corners = []

    def finished(self, arm_port: str) -> Scene:
        if self.scene.heights is None or not self.devices:
            raise InputError("A step was undone by a later change. Go back to Cameras, and on from there.")
        return editing.changed(self.scene, devices=self.devices | {"arm": arm_port})

    def _change(self, **changes: Any) -> None:
        """A change that the seat's zone must follow."""
        drawn = self.scene.keep_out[1:]
        scene = editing.changed(self.scene, keep_out=drawn, **changes)
        self.scene = editing.changed(scene, keep_out=(editing.seat_zone(scene, self._home), *drawn))


def save(scene: Scene, name: str, replacing: bool) -> None:
    """A chore."""
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise InputError("A name is up to 40 letters, digits and hyphens, with no spaces.")
    if saved_scene_path(name).exists() and not replacing:
        raise InputError(f"There is already a set-up called {name}. Choose another name, or choose to replace it.")
    save_scene(scene, saved_scene_path(name))


@functools.cache
def _top_view(seat: str) -> View:
    """Wide enough to draw zones round the base and the seat."""
    overview = Layout(Scene.model_validate({"seat": seat}), Settings(), TOP_VIEW_PX[0] / TOP_VIEW_PX[1]).overview
    return replace(overview, half_size=(0.5, 0.5)).fitted((170, 0), [(-70, 360), (410, -360)])
