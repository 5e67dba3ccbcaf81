"""The controller's state as plain data for the pages to draw."""

import math
from typing import Any

from gazearm.control.controller import Controller
from gazearm.control.interaction.layout import ARROWS, View
from gazearm.control.interaction.phases import CONFIRMING, DRIVING, Phase
from gazearm.control.messages import TableView
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import ARM_HALF_WIDTH_MM, Point, fixed_obstacles
from gazearm.gaze.intent.decoder import REST
from gazearm.hardware.arm import ArmState

_COLOURS = {
    "red": "#e8564b",
    "blue": "#3d8bfd",
    "yellow": "#f4c430",
    "green": "#37b26c",
    "purple": "#9d6fe0",
    "orange": "#f28c38",
}


def colour(name: str, index: int) -> str:
    """The colour in an object's name, or else the next one along."""
    named = (code for word, code in _COLOURS.items() if word in name.lower().split())
    return next(named, list(_COLOURS.values())[index % len(_COLOURS)])


def screen(controller: Controller, arm: ArmState | None, table: TableView | None) -> dict[str, Any]:
    """Everything on the participant's screen. The table is in millimetres, and the rest in (u, v)."""
    layout, interface, settings = controller.layout, controller.interface, controller.settings
    mode, running = interface.mode, controller.supervisor.state == "running"
    return {
        "state": controller.supervisor.state,
        "reason": controller.reason,
        "phase": interface.phase,
        "asleep": interface.phase in (Phase.ASLEEP, Phase.CONFIRM_WAKE),
        "live": running and interface.phase in DRIVING,
        "mode": settings.mode,
        "size": settings.arrow_size,
        "arrows": [
            {
                "name": name,
                "at": place,
                "turn": ARROWS.index(name) / 8,
                "progress": mode.dwell.progress.get(name, 0.0),
                "held": mode.held == name,
            }
            for name, place in layout.arrows.items()
        ],
        "buttons": [
            {
                "name": name,
                "about": CONFIRMING.get(interface.phase) if name == "confirm" else None,
                "at": layout.slots[slot],
                "progress": interface.dwell.progress.get(slot, 0.0),
            }
            for name, slot in interface.buttons.items()
        ],
        "playing": mode.held == REST,
        "choosing": mode.dwell.progress.get(REST, 0.0),
        "view": window(mode.view),
        "gaze": controller.gaze,
        "table": _table(controller, arm, table),
    }


def window(view: View) -> dict[str, Any]:
    """`matrix` takes millimetres to (u, v), in the order of a canvas's transform."""
    origin, along_x, along_y = (view.to_screen(*point) for point in ((0, 0), (1, 0), (0, 1)))
    matrix = [along[axis] - origin[axis] for along in (along_x, along_y) for axis in (0, 1)]
    half_u, half_v = view.half_size
    corners = [view.to_table(0.5 + du * half_u, 0.5 + dv * half_v) for du, dv in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
    return {"matrix": [*matrix, *origin], "half": view.half_size, "corners": corners, "aspect": view.aspect}


def fixtures(scene: Scene) -> dict[str, Any]:
    """The parts of the table that stay put."""
    return {
        "bounds": [scene.bounds.inner_mm, scene.bounds.outer_mm, math.radians(scene.bounds.half_angle_deg)],
        "zones": [zone.corners for zone in scene.keep_out],
        "obstacles": fixed_obstacles(scene),
        "hands": (),
        "route": (),
    }


def objects(scene: Scene, places: list[Point]) -> list[dict[str, Any]]:
    return [
        {"at": place, "radius": item.radius_mm, "colour": colour(item.name, index)}
        for index, (place, item) in enumerate(zip(places, scene.objects, strict=True))
    ]


def _table(controller: Controller, arm: ArmState | None, table: TableView | None) -> dict[str, Any]:
    scene, mode, held = controller.scene, controller.interface.mode, controller.objects.held
    tip = (arm.x, arm.y) if arm else None
    places = [tip if index == held and tip else place for index, place in enumerate(controller.objects.places)]
    levels = scene.levels
    return fixtures(scene) | {
        "obstacles": fixed_obstacles(scene) + (table.things if table else ()),
        "hands": table.hands if table else (),
        "objects": objects(scene, places),
        "tip": tip,
        "lowered": (levels.carry_z_mm - arm.z) / (levels.carry_z_mm - levels.pick_z_mm) if arm else 0.0,
        "arm_width": 2 * ARM_HALF_WIDTH_MM,
        "route": controller.navigator.route,
        "goal": mode.goal,
        "confidence": mode.confidence,
        "blocked_by_hand": "hand" in controller.reason,
    }
