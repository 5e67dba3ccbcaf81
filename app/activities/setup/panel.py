"""What the set-up's page shows of a draft."""

from pathlib import Path
from typing import Any

from gazearm import views
from gazearm.activities.setup.draft import Draft
from gazearm.activities.setup.storing import Unfinished
from gazearm.control.scene import editing


def described(draft: Draft) -> dict[str, Any]:
    scene = draft.scene
    drawn = views.fixtures(scene) | {"objects": views.objects(scene, [(item.x, item.y) for item in scene.objects])}
    mapping = None if draft.mapping_problem() else scene.table_camera
    return {
        "reopened": Path(draft.source).stem,
        "name": draft.name,
        "seat": scene.seat,
        "tool": scene.tool,
        "seat_is_guarded": editing.seat_is_guarded(scene),
        "devices": scene.devices.model_dump() if draft.cameras_chosen else {},
        "taught": draft.taught,
        "error_mm": mapping and mapping.error_mm,
        "delay_s": mapping and mapping.delay_s,
        "top": {"view": views.window(draft.view), "table": drawn, "corners": draft.corners},
        "things": _things(draft),
    }


def offered(work: Unfinished) -> dict[str, str]:
    return {"reopened": Path(work.draft.source).stem, "when": work.when.isoformat(), "step": work.step}


def _things(draft: Draft) -> list[dict[str, Any]]:
    """All that can be removed from the table, each with the place for its label."""
    scene, barred, seat_zones = draft.scene, editing.barred_objects(draft.scene), draft.seat_zones
    things = [
        ("objects", index, editing.object_label(scene, index), (item.x, item.y), barred.get(index))
        for index, item in enumerate(scene.objects)
    ]
    things += [
        ("obstacles", index, f"Obstacle {index + 1}", (item.x, item.y), None)
        for index, item in enumerate(scene.obstacles)
    ]
    own = [(index, zone.corners) for index, zone in enumerate(scene.keep_out) if zone not in seat_zones]
    for number, (index, corners) in enumerate(own, 1):
        x, y = (sum(axis) / len(corners) for axis in zip(*corners, strict=True))
        things.append(("keep_out", index, f"Zone {number}", (x, y), None))
    return [dict(zip(("kind", "index", "label", "at", "barred"), thing, strict=True)) for thing in things]
