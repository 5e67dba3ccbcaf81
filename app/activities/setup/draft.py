"""The scene that the set-up is building, and each change to it. Nothing here moves the arm or waits."""

import contextlib
import functools
import math
from dataclasses import dataclass, field, replace
from typing import Any, Self

from gazearm.activities.setup.steps import Step
from gazearm.control.interaction.layout import Layout, View
from gazearm.control.scene import Bounds, Devices, KeepOut, Scene, editing, teaching
from gazearm.control.scene.geometry import USUAL_HOME, Point
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.hardware.linkage import DEFAULT_X_BIAS_MM
from gazearm.hardware.table.mapping import CameraMapping
from gazearm.live.inputs.bench import SIMULATED
from gazearm.live.inputs.table import check_coverage

TOP_VIEW_PX = (880, 550)
_SAME_FLOOR_MM = 3.0  # two teachings of one table differ by less
_SAME_CORNER_MM = 10.0


def is_real(arm_port: str) -> bool:
    return arm_port.lower() != SIMULATED


@dataclass
class Draft:
    """Every field holds a frozen value, so a shallow copy is a snapshot."""

    scene: Scene
    opened: Scene | None = None  # as it was reopened
    source: str = ""  # the file that it was reopened from
    name: str = ""  # of the saved set-up that this is a change to
    cameras_chosen: bool = False
    floor_z_mm: float | None = None  # until the object's height completes the scene's
    former: Scene | None = None  # before its heights were last forgotten
    corners: tuple[Point, ...] = ()  # of the zone being drawn
    x_bias_mm: float = field(default=DEFAULT_X_BIAS_MM, compare=False)
    home: Point = field(default=USUAL_HOME, compare=False)

    @classmethod
    def blank(cls, arm_port: str) -> Self:
        return cls(Scene(devices=Devices(arm=arm_port), keep_out=(editing.seat_zone(Scene()),)))

    @property
    def view(self) -> View:
        return _top_view(self.scene.seat)

    @property
    def taught(self) -> dict[str, float]:
        if heights := self.scene.heights:
            return {"floor": heights.floor_z_mm, "pick": heights.pick_z_mm, "carry": heights.carry_z_mm}
        return {} if self.floor_z_mm is None else {"floor": self.floor_z_mm}

    @property
    def seat_zones(self) -> tuple[KeepOut, ...]:
        """What the seat's zone is if the set-up made it. Any other zone is somebody's own, and is left alone."""
        return editing.seat_zone(self.scene), editing.seat_zone(self.scene, self.home)

    def to_do(self) -> dict[Step, str]:
        """What remains before it can be saved. What was so when it was reopened is not asked for again."""
        scene, opened, to_do = self.scene, self.opened or Scene(), {}
        if not self.cameras_chosen:
            to_do[Step.CAMERAS] = "Choose the cameras first."
        if scene.heights is None:
            to_do[Step.HEIGHTS] = "Teach the table's height and an object's first."
        if scene.devices.table_camera:
            if problem := self.mapping_problem():
                to_do[Step.TABLE_CAMERA] = problem
            elif (
                scene.table_camera and scene.table_camera.delay_s is None and scene.table_camera != opened.table_camera
            ):
                to_do[Step.TABLE_CAMERA] = "Measure the delay first."
        barred_before = [opened.objects[index] for index in editing.barred_objects(opened)]
        for index, cause in editing.barred_objects(scene).items():
            if scene.objects[index] not in barred_before:
                to_do[Step.TABLE] = f"{editing.object_label(scene, index)} is {cause}. Remove it from the table first."
        if self.corners:
            to_do[Step.TABLE] = "Finish or undo the zone that you are drawing."
        return to_do

    def mapping_problem(self) -> str | None:
        if (mapping := self.scene.table_camera) is None:
            return "Read the sheet, or click the tip, first."
        if self.scene.heights and abs(self.scene.heights.floor_z_mm - mapping.floor_z_mm) > _SAME_FLOOR_MM:
            return "The table's height has changed, so read the sheet or click the tip again."
        try:
            check_coverage(mapping, self.scene)
        except InputError as error:
            return str(error)
        return None

    def hand_to(self, arm_port: str) -> None:
        """What a simulated arm and camera measured is untrue of real ones, and the other way round."""
        if is_real(arm_port) != is_real(self.scene.devices.arm):
            self.scene = editing.changed(self.scene, heights=None, table_camera=None, devices={"arm": arm_port})
            self.cameras_chosen, self.floor_z_mm, self.former = False, None, None
            self.name = self.name if is_real(arm_port) else ""  # practice must not replace a real table unasked

    def fit(self, arm_port: str, x_bias_mm: float, home: Point) -> None:
        """To the arm that was found."""
        self.hand_to(arm_port)
        self.x_bias_mm, self.home = x_bias_mm, home
        self._use(arm=arm_port)
        with contextlib.suppress(InputError):  # the zones then stay as they are, and the supervisor judges homing
            self._change()

    def catch_up(self, on_disk: Scene) -> None:
        """Take in what has changed in the file since it was reopened, wherever this draft has not changed the same."""
        opened = self.opened or on_disk
        theirs = {key: value for key, value in on_disk if getattr(self.scene, key) == getattr(opened, key)}
        self.scene, self.opened = editing.changed(self.scene, **theirs), on_disk

    def lay_out(self, seat: str, tool: str) -> None:
        is_another_tool = tool != self.scene.tool
        self._change(seat != self.scene.seat or not editing.seat_is_guarded(self.scene), seat=seat)
        if is_another_tool:  # which hangs at another height
            former = self.former
            self.forget_heights()
            fits_again = former and former.tool == tool and former.bounds == self.scene.bounds
            self.scene = editing.changed(
                self.scene, tool=tool, heights=former and former.heights if fits_again else None
            )

    def use_cameras(self, gaze: str, table: str | None) -> None:
        if table != self.scene.devices.table_camera:
            self.scene = editing.changed(self.scene, table_camera=None)
        self._use(gaze=gaze, table_camera=table)
        self.cameras_chosen = True

    def forget_heights(self) -> None:
        self.former = self.scene if self.scene.heights else self.former
        self.scene, self.floor_z_mm = editing.changed(self.scene, heights=None), None

    def teach(self, level: str, z_mm: float) -> list[str]:
        """Gives the objects that were taken off, because the arm no longer reaches them."""
        if level == "floor":
            self.forget_heights()
            self.floor_z_mm = z_mm
            return []
        scene, taught = self.scene, self.taught | {level: z_mm}
        if "floor" not in taught or "pick" not in taught:
            raise InputError("Teach the table's height first, then the object's.")
        former = scene.heights or (self.former.heights if self.former else None)
        heights = teaching.taught_heights(taught["floor"], taught["pick"], z_mm if level == "carry" else None, former)
        bounds = teaching.reachable_bounds(heights, self.x_bias_mm, self._own_bounds())
        start = scene.start if bounds.depth_mm(*scene.start) >= 0 else ((bounds.inner_mm + bounds.outer_mm) / 2, 0)
        kept = [item for item in scene.objects if bounds.depth_mm(item.x, item.y) >= 0]
        self._change(heights=heights, bounds=bounds, start=start, objects=kept)
        return [editing.object_label(scene, index) for index, item in enumerate(scene.objects) if item not in kept]

    def place_camera(self, mapping: CameraMapping) -> None:
        check_coverage(mapping, self.scene)
        self.scene = self.scene.model_copy(update={"table_camera": mapping})

    def mark(self, kind: str, at: Point, radius_mm: float, markers: dict[int, Point]) -> None:
        place = self.view.to_table(*at)
        if kind == "object":
            self.scene = editing.with_object_toggled(self.scene, place, markers)
        elif kind == "obstacle":
            self.scene = editing.with_obstacle_toggled(self.scene, place, radius_mm)
        elif len(self.corners) >= 3 and math.dist(place, self.corners[0]) < _SAME_CORNER_MM:
            self.close_zone()
        else:
            self.corners += ((round(place[0]), round(place[1])),)

    def close_zone(self) -> None:
        self.scene, self.corners = editing.with_zone(self.scene, self.corners, self.home), ()

    def remove(self, kind: str, index: int) -> None:
        things = getattr(self.scene, kind)
        scene = editing.changed(self.scene, **{kind: things[:index] + things[index + 1 :]})
        if editing.seat_is_guarded(self.scene) and not editing.seat_is_guarded(scene):
            raise InputError("The zone where the person sits stays. To move it, choose their seat under Layout.")
        self.scene = scene

    def with_guards_of(self, other: Scene) -> Self:
        """With another set-up's obstacles and zones, but for its seat's, and with the lower of each limit."""
        scene = self.scene
        zones = [zone for zone in other.keep_out if zone not in (*scene.keep_out, editing.seat_zone(other))]
        guarded = editing.changed(
            scene,
            obstacles=[*scene.obstacles, *(item for item in other.obstacles if item not in scene.obstacles)],
            keep_out=[*scene.keep_out, *zones],
            limits={key: min(value, getattr(other.limits, key)) for key, value in scene.limits},
        )
        return replace(self, scene=guarded)

    def _own_bounds(self) -> Bounds | None:
        """Those that somebody wrote in the file, as opposed to those that followed from its heights."""
        if (opened := self.opened) and opened.heights:
            with contextlib.suppress(InputError):
                if opened.bounds == teaching.reachable_bounds(opened.heights, self.x_bias_mm):
                    return None
        return opened.bounds if opened else None

    def _use(self, **devices: str | None) -> None:
        self.scene = self.scene.model_copy(update={"devices": self.scene.devices.model_copy(update=devices)})

    def _change(self, adds_seat_zone: bool = False, **changes: Any) -> None:
        """A change that the seat's zone must follow."""
        seat_zones = self.seat_zones
        own = [zone for zone in self.scene.keep_out if zone not in seat_zones]
        scene = editing.changed(self.scene, keep_out=own, **changes)
        if adds_seat_zone or len(own) < len(self.scene.keep_out):
            scene = editing.changed(scene, keep_out=(editing.seat_zone(scene, self.home), *own))
        self.scene = scene


@functools.cache
def _top_view(seat: str) -> View:
    """Wide enough to draw zones round the base and the seat."""
    overview = Layout(Scene.model_validate({"seat": seat}), Settings(), TOP_VIEW_PX[0] / TOP_VIEW_PX[1]).overview
    return replace(overview, half_size=(0.5, 0.5)).fitted((170, 0), [(-70, 360), (410, -360)])
