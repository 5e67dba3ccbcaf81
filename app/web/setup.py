"""`gazearm setup`: a guided page that ends in a saved scene, and then lets the operator try it with the pointer."""

import math
import re
from dataclasses import replace
from typing import Any

from pydantic import JsonValue

from gazearm.control.controller import Controller
from gazearm.control.interaction.layout import Layout, View
from gazearm.control.messages import Event, Observation, Order
from gazearm.control.scene import Scene, editing, save_scene, saved_scene_path, teaching
from gazearm.control.scene.geometry import Point
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.hardware.arm import ArmState
from gazearm.hardware.table import mapping as mappings
from gazearm.hardware.table.markers import find_markers, object_markers_pdf, sheet_pdf
from gazearm.web import pictures, setup_cameras, views
from gazearm.web.activity import Activity
from gazearm.web.session import Session
from gazearm.web.table_source import CameraTable, TableSource, open_camera

STEPS = ("layout", "cameras", "stop", "arm", "heights", "table_camera", "table", "save", "done")
_TOP_VIEW_PX = (880, 550)
_LONGEST_DESCENT_MM = 5.0


class GuidedSetup(Activity):
    """Until the scene is saved, the arm moves only when the operator says, at the speed for no table camera."""

    script = "setup.js"

    def __init__(self, session: Session, simulated: Scene) -> None:
        self._session = session
        self._simulated = simulated  # what the simulated camera shows, when there is one
        self._scene = Scene()
        self._controlled: tuple[Scene, float] | None = None  # what the controller was last given
        self._step = STEPS[0]
        self._busy = ""
        self._snapshots: dict[str, bytes] | None = None  # until the cameras have been looked for
        self._devices: dict[str, str | None] = {}
        self._stop_rehearsed = False
        self._taught: dict[str, float] = {}
        self._clicks: list[tuple[tuple[float, float, float], Point]] | None = None
        self._corners: list[Point] = []
        self._name = ""

    def tick(self, now: Observation, events: list[Event]) -> None:
        self._stop_rehearsed |= self._step == "stop" and any(order.kind == "emergency_stop" for order in now.orders)

    def why_not_start(self) -> str | None:
        return None if self._step == "done" else "Finish the set-up first."

    def act(self, name: str, value: JsonValue) -> None:
        if self._step == "done":
            raise InputError("The set-up is saved. Run 'gazearm setup' again to change it.")
        try:
            self._act(name, value)
            if self._controlled != (self._scene, self._x_bias_mm):  # the gate must know every change
                self._control()
        finally:
            self._busy = ""

    def _act(self, name: str, value: JsonValue) -> None:
        match name, value:
            case "next", _:
                if missing := self._missing():
                    raise InputError(missing)
                self._step = STEPS[STEPS.index(self._step) + 1]
            case "back", _:
                self._step = STEPS[max(STEPS.index(self._step) - 1, 0)]
            case "choose", {"seat": seat, "tool": tool}:
                if tool != self._scene.tool:  # another tool hangs at another height
                    self._taught.clear()
                    self._scene = editing.changed(self._scene, heights=None, table_camera=None)
                self._scene = editing.changed(self._scene, seat=seat, tool=tool)
            case "find_cameras", _:
                self._busy = "Looking for cameras. On Windows each can take 20 seconds."
                self._use_table(None)
                self._snapshots = setup_cameras.snapshots(self._simulated, self._session.arm.firmware)
            case "use_cameras", {"gaze": str(gaze), "table": str() | None as table}:
                if gaze == f"webcam:{table}":
                    raise InputError(
                        "One camera cannot watch both the face and the table. Choose another for one of them."
                    )
                self._busy = "Opening the table camera. On Windows this can take 20 seconds."
                self._use_table(table)
                self._devices = {"gaze": gaze, "table_camera": table}
            case "connect", _:
                self._busy = "Looking for the arm."
                self._connect()
            case "nudge", int() | float() as up_mm:
                arm = self._arm_at_rest()
                self._session.order(
                    Order("guide", place=(*arm.queue_end[:2], arm.z + max(up_mm, -_LONGEST_DESCENT_MM)))
                )
            case "teach", "floor" | "pick" | "carry" as level:
                self._teach(str(level))
            case "turn_aside", _:
                radius_mm, angle = self._scene.bounds.inner_mm + 20, math.radians(self._scene.bounds.half_angle_deg - 3)
                place = radius_mm * math.cos(angle), -radius_mm * math.sin(angle), self._scene.levels.carry_z_mm
                self._session.order(Order("guide", place=place))
            case "read_sheet", int() | float() | None as height_mm:
                self._busy = "Reading the sheet."
                self._mapped(setup_cameras.read_sheet(self._table(), self._scene.levels.floor_z_mm, height_mm))
            case "click_the_tip", _:
                self._clicks = []
                self._session.order(Order("guide", place=self._poses()[0]))
            case "tip_at", [int() | float() as u, int() | float() as v, int() | float() | None as height_mm]:
                self._tip_clicked((u, v), height_mm)
            case "mark", [str(kind), int() | float() as u, int() | float() as v, int() | float() as radius_mm]:
                self._mark(kind, self._view().to_table(u, v), radius_mm)
            case "close_zone", _:
                self._scene, self._corners = editing.with_zone(self._scene, self._corners), []
            case "undo_zone", _:
                if not self._corners:
                    self._scene = editing.changed(self._scene, keep_out=self._scene.keep_out[:-1])
                self._corners = []
            case "save", {"name": str(scene_name), "replace": bool(replacing)} if self._step == "save":
                self._save(scene_name.strip().lower(), replacing)
            case _:
                super().act(name, value)

    def _missing(self) -> str | None:
        """What must still be done in this step."""
        arm = self._session.last.arm if self._session.last else None
        done, cure = {
            "cameras": (bool(self._devices), "Choose the cameras first."),
            "stop": (self._stop_rehearsed, "Press Space once, to rehearse the emergency stop."),
            "arm": (bool(arm and arm.homed), "Find the arm and home it first."),
            "heights": (self._scene.heights is not None, "Teach the table's height and an object's first."),
            "table_camera": (
                bool(self._scene.table_camera) or not self._devices.get("table_camera"),
                "Read the sheet, or click the tip, first.",
            ),
            "table": (not self._corners, "Finish or undo the zone that you are drawing."),
            "save": (False, "Give the set-up a name and save it."),
        }.get(self._step, (True, ""))
        return None if done else cure

    def _use_table(self, choice: str | None) -> None:
        session = self._session
        self._scene, self._devices = editing.changed(self._scene, table_camera=None), {}
        session.use_table(TableSource())
        if choice:
            camera = open_camera(choice, self._simulated, session.arm.firmware, lambda line: None)
            session.use_table(CameraTable(camera, Scene(), self._x_bias_mm))

    def _table(self) -> CameraTable:
        if not isinstance(self._session.table, CameraTable):
            raise InputError("No table camera was chosen. Go back to Cameras.")
        return self._session.table

    def _connect(self) -> None:
        link = self._session.arm
        if link.dobot is None:
            link.connect()
        self._control(Order("clear"))

    @property
    def _x_bias_mm(self) -> float:
        dobot = self._session.arm.dobot
        return dobot.x_bias_mm if dobot else self._session.controller.setup.x_bias_mm

    def _control(self, then: Order | None = None, **changes: Any) -> None:
        """Hand the arm to a new controller for the scene as it now is."""
        session = self._session
        self._controlled = scene, x_bias_mm = self._scene, self._x_bias_mm
        scene = scene.model_copy(update={"heights": scene.heights or teaching.UNTAUGHT})

        def swap() -> None:
            session.arm.stop()
            session.controller = Controller(
                replace(session.controller.setup, scene=scene, x_bias_mm=x_bias_mm, **changes)
            )
            if then:
                session.order(then)

        session.between_ticks(swap)

    def _arm_at_rest(self) -> ArmState:
        arm = self._session.last.arm if self._session.last else None
        if arm is None or not arm.homed:
            raise InputError("The arm is not connected and homed. Go back to Arm.")
        if arm.moving or self._session.controller.supervisor.state == "guided":
            raise InputError("Wait until the arm has stopped, or press Pause.")
        return arm

    def _teach(self, level: str) -> None:
        arm = self._arm_at_rest()
        taught = self._taught | {level: arm.z}
        if level == "floor":
            taught = {"floor": taught["floor"]}
            self._scene = editing.changed(self._scene, heights=None, table_camera=None)
        elif "floor" not in taught or "pick" not in taught:
            raise InputError("Teach the table's height first, then the object's.")
        else:
            heights = teaching.taught_heights(
                taught["floor"], taught["pick"], taught["carry"] if level == "carry" else None
            )
            bounds = teaching.reachable_bounds(heights, self._x_bias_mm)
            start = ((bounds.inner_mm + bounds.outer_mm) / 2, 0)
            self._scene = editing.changed(self._scene, heights=heights, bounds=bounds, start=start)
            taught["carry"] = heights.carry_z_mm
        self._taught = taught
        # Up off the table or the object, so that it can be changed.
        self._control(Order("guide", place=(*arm.queue_end[:2], taught.get("carry", arm.z + 60))))

    def _poses(self) -> list[tuple[float, float, float]]:
        if self._scene.heights is None:
            raise InputError("Teach the heights first.")
        bounds, levels = self._scene.bounds, self._scene.heights
        return mappings.suggested_poses(
            bounds.inner_mm,
            bounds.outer_mm,
            bounds.half_angle_deg,
            levels.pick_z_mm,
            levels.carry_z_mm,
            self._x_bias_mm,
        )

    def _tip_clicked(self, at: Point, camera_height_mm: float | None) -> None:
        if self._clicks is None:
            return
        arm, poses = self._arm_at_rest(), self._poses()
        self._clicks.append(((arm.x, arm.y, arm.z), at))
        if len(self._clicks) < len(poses):
            self._session.order(Order("guide", place=poses[len(self._clicks)]))
            return
        clicks, self._clicks = self._clicks, None
        image = setup_cameras.newest_image(self._table())
        self._mapped(mappings.mapping_from_clicks(clicks, image, self._scene.levels.floor_z_mm, camera_height_mm))

    def _mapped(self, mapping: mappings.CameraMapping) -> None:
        self._scene = self._scene.model_copy(update={"table_camera": setup_cameras.covering(mapping, self._scene)})

    def _view(self) -> View:
        """Wide enough to draw zones round the base and the seat."""
        overview = Layout(self._scene, Settings(), _TOP_VIEW_PX[0] / _TOP_VIEW_PX[1]).overview
        return replace(overview, half_size=(0.5, 0.5)).fitted((170, 0), [(-70, 360), (410, -360)])

    def _mark(self, kind: str, place: Point, radius_mm: float) -> None:
        if kind == "object":
            image = self._session.table.image
            markers = find_markers(image) if image is not None else {}
            centres = {number: tuple(corners.mean(axis=0).tolist()) for number, corners in markers.items()}
            self._scene = editing.with_object_toggled(self._scene, place, centres)
        elif kind == "obstacle":
            self._scene = editing.with_obstacle_toggled(self._scene, place, radius_mm)
        else:
            self._corners = [*self._corners, (round(place[0]), round(place[1]))]

    def _save(self, name: str, replacing: bool) -> None:
        if not re.fullmatch(r"\w[\w-]{0,39}", name):
            raise InputError("A name is up to 40 letters, digits and hyphens, with no spaces.")
        if self._scene.heights is None or not self._devices:
            raise InputError("A step was undone by a later change. Go back to Cameras, and on from there.")
        if saved_scene_path(name).exists() and not replacing:
            raise InputError(f"There is already a set-up called {name}. Choose another name, or choose to replace it.")
        arm = "sim" if self._session.arm.firmware else self._session.arm.port
        scene = editing.changed(self._scene, devices=self._devices | {"arm": arm})
        save_scene(scene, saved_scene_path(name))
        self._busy = "Starting the table camera."
        if isinstance(table := self._session.table, CameraTable):
            table.x_bias_mm = self._x_bias_mm
            table.use(scene)
        self._scene = scene
        self._control(table_camera=self._session.table.guards)
        self._name, self._step = name, "done"

    def download(self, name: str) -> tuple[bytes, str] | None:
        if name in ("sheet.pdf", "markers.pdf"):
            return sheet_pdf() if name == "sheet.pdf" else object_markers_pdf(), "application/pdf"
        image, mapping = self._session.table.image, self._scene.table_camera
        if name == "top" and image is not None and mapping:
            corners = views.window(self._view())["corners"]
            return pictures.jpeg(
                mappings.top_view(image, mapping, corners, _TOP_VIEW_PX), _TOP_VIEW_PX[0]
            ), "image/jpeg"
        if name == "camera" and image is not None:
            return pictures.jpeg(image, 1280), "image/jpeg"
        return (self._snapshots[name], "image/jpeg") if self._snapshots and name in self._snapshots else None

    def panel(self) -> dict[str, Any]:
        scene = self._scene
        drawn = views.fixtures(scene) | {"objects": views.objects(scene, [(item.x, item.y) for item in scene.objects])}
        return {
            "step": self._step,
            "busy": self._busy,
            "missing": self._missing(),
            "seat": scene.seat,
            "tool": scene.tool,
            "cameras": None if self._snapshots is None else list(self._snapshots),
            "devices": self._devices,
            "rehearsed": self._stop_rehearsed,
            "taught": self._taught,
            "error_mm": scene.table_camera and scene.table_camera.error_mm,
            "clicks": None if self._clicks is None else [len(self._clicks) + 1, len(self._poses())],
            "top": {"view": views.window(self._view()), "table": drawn, "corners": self._corners},
            "name": self._name,
            "path": str(saved_scene_path(self._name)),
        }
