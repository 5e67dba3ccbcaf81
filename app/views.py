"""The participant's screen as plain data. Whatever the pages or the log show of the controller is read here."""

import functools
import math
from collections.abc import Mapping, Sequence
from typing import Any

from gazearm.control.controller import Controller
from gazearm.control.interaction.layout import ARROWS, Layout, View
from gazearm.control.interaction.phases import CONFIRMING, DRIVING, SLEEPING
from gazearm.control.messages import Observation, TableView
from gazearm.control.play.choose import Choose, Stage
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import ARM_HALF_WIDTH_MM, Point, fixed_obstacles
from gazearm.control.settings import Settings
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
_SHOWN_AS_THEY_ARE = ("mode", "two_pictures", "size", "view", "asleep", "cue", "reason", "needs_look_away")


def colour(name: str, index: int) -> str:
    """The colour in an object's name, or else the next one along."""
    named = (code for word, code in _COLOURS.items() if word in name.lower().split())
    return next(named, list(_COLOURS.values())[index % len(_COLOURS)])


def screen(controller: Controller, now: Observation) -> dict[str, Any]:
    """Everything on the participant's screen, from the controller as it is."""
    interface = controller.interface
    mode, progress = interface.mode, interface.dwell.progress | interface.mode.dwell.progress
    shown = drawn(controller.scene, controls(controller), controller.supervisor.state, now, progress)
    shown["table"] |= {"route": controller.navigator.route, "confidence": mode.confidence}
    return shown | {"gaze": controller.gaze, "has_control": controller.supervisor.pause_reason(now) is None}


def controls(controller: Controller) -> dict[str, Any]:
    """The part of the screen that changes only now and then. The log keeps it, so its keys are part of that format."""
    interface, mode, layout = controller.interface, controller.interface.mode, controller.layout
    return laid_out(layout, controller.settings, controller.objects.places, controller.objects.held) | {
        "arrows": dict(interface.arrows),
        "view": window(mode.view),
        "buttons": {name: (slot, layout.slots[slot]) for name, slot in interface.buttons.items()},
        "confirming": CONFIRMING.get(interface.phase),
        "asleep": interface.phase in SLEEPING,
        "driving": interface.phase in DRIVING,
        "held_arrow": mode.held,
        "goal": mode.goal and _rounded(mode.goal),
        "cue": interface.cue,
        "needs_look_away": interface.needs_look_away,
        "reason": str(controller.reason),
        "blocked_by_hand": controller.waits_for_hand,
        **_for_activity(controller),
    }


def _for_activity(controller: Controller) -> dict[str, Any]:
    """Each key is left out where it has nothing to say."""
    interface, spots = controller.interface, controller.layout.spots
    shown: dict[str, Any] = {"lit": interface.scanner and interface.scanner.lit}
    if isinstance(mode := interface.mode, Choose):
        shown["pictures"] = {spot: (name, mode.picture(name), spots[spot]) for spot, name in mode.offer.items()}
        shown["under_way"] = (
            mode.stage is Stage.ACTING and mode.run and (mode.run.routine.name, mode.run.routine.picture)
        )
    shown["pen_is_down"] = interface.pen and interface.pen.is_down
    return {key: value for key, value in shown.items() if value}


def laid_out(layout: Layout, settings: Settings, places: Sequence[Point], carried: int | None) -> dict[str, Any]:
    """`controls`, as far as they follow from the settings and the table alone."""
    return {
        "mode": layout.mode,
        "two_pictures": len(layout.arrows) == 2,
        "size": settings.arrow_size,
        "arrows": dict(layout.arrows),
        "places": [_rounded(place) for place in places],
        "carried": carried,
        "view": window(layout.overview),
        "buttons": {},
        "confirming": None,
        "asleep": False,
        "driving": True,
        "held_arrow": None,
        "goal": None,
        "cue": None,
        "needs_look_away": False,
        "reason": "",
        "blocked_by_hand": False,
    }


def drawn(
    scene: Scene, controls: Mapping[str, Any], state: str, now: Observation, progress: Mapping[str, float]
) -> dict[str, Any]:
    """A screen, live or from a log. The table is in millimetres, and the rest in (u, v).

    `progress` is how full the ring is round each arrow or slot.
    """
    return {key: controls[key] for key in _SHOWN_AS_THEY_ARE} | {
        "state": state,
        "live": state == "running" and controls["driving"],
        "arrows": [
            {
                "name": name,
                "at": place,
                "turn": ARROWS.index(name) / 8,
                "progress": progress.get(name, 0.0),
                "held": controls["held_arrow"] == name,
                "lit": controls.get("lit") == name,
            }
            for name, place in controls["arrows"].items()
        ],
        "buttons": [
            {
                "name": name,
                "about": controls["confirming"] if name == "confirm" else None,
                "at": place,
                "progress": progress.get(slot, 0.0),
                "lit": controls.get("lit") == slot,
            }
            for name, (slot, place) in controls["buttons"].items()
        ],
        "pictures": [
            {
                "name": name,
                "picture": art,
                "at": at,
                "progress": progress.get(spot, 0.0),
                "lit": controls.get("lit") == spot,
            }
            for spot, (name, art, at) in controls.get("pictures", {}).items()
        ],
        "under_way": controls.get("under_way"),
        "pen_is_down": controls.get("pen_is_down", False),
        "playing": controls["held_arrow"] == REST,
        "choosing": progress.get(REST, 0.0),
        "table": _table(scene, controls, now.arm, now.table),
    }


def top_speed_mm_s(controller: Controller) -> float:
    return controller.gate.top_speed_mm_s


@functools.lru_cache(maxsize=16)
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
        {"at": place, "radius": item.radius_mm, "colour": colour(item.name, index), "name": item.name}
        for index, (place, item) in enumerate(zip(places, scene.objects, strict=True))
    ]


def _table(scene: Scene, controls: Mapping[str, Any], arm: ArmState | None, table: TableView | None) -> dict[str, Any]:
    tip, levels = (arm.x, arm.y) if arm else None, scene.levels
    places = [tip if index == controls["carried"] and tip else place for index, place in enumerate(controls["places"])]
    return fixtures(scene) | {
        "obstacles": fixed_obstacles(scene) + (table.things if table else ()),
        "hands": table.hands if table else (),
        "objects": objects(scene, places),
        "tip": tip,
        "lowered": (levels.carry_z_mm - arm.z) / (levels.carry_z_mm - levels.pick_z_mm) if arm else 0.0,
        "arm_width": 2 * ARM_HALF_WIDTH_MM,
        "goal": controls["goal"],
        "confidence": 1.0,
        "blocked_by_hand": controls["blocked_by_hand"],
    }


def _rounded(place: Point) -> Point:
    return round(float(place[0]), 1), round(float(place[1]), 1)
