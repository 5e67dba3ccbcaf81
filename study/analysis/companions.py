"""What lets an export stand alone: the protocol, the software, the layouts, the screens and an R script."""

import json
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any

import tomli_w

from gazearm.control.interaction.layout import Layout
from gazearm.study.analysis import results
from gazearm.study.analysis.factors import MOST_TRIALS_PAIRED, tested_factors
from gazearm.study.analysis.results import Row
from gazearm.study.design.protocol import Protocol
from gazearm.study.log.reader import Log
from gazearm.study.log.ticks import stored_setup

HEADING = "# Exported by gazearm.\n"
BEGINNINGS = {".toml": HEADING, ".R": HEADING, ".json": '{\n "exported_by": "gazearm '}


def texts(log: Log, share: bool) -> dict[str, str]:
    """By file name. With the seed, a pseudonym could be found from its layouts, so a shared protocol has none."""
    sessions: list[Any] = [{key: value for key, value in each.items() if key != "cast"} for each in log.sessions()]
    if share:
        kept = {json.dumps({key: each[key] for key in ("software", "own_code") if key in each}) for each in sessions}
        sessions = list(map(json.loads, sorted(kept)))
    about = {"exported_by": f"gazearm {version('gazearm')}", "simulated": log.simulated, "withdrawn": log.withdrawn}
    found = {"study.json": json.dumps(about | {"sessions": sessions}, indent=1, ensure_ascii=False) + "\n"}
    if protocol := log.protocol:
        table = protocol.model_dump(mode="json", exclude_none=True, exclude={"seed"} if share else None)
        found |= {"protocol.toml": HEADING + tomli_w.dumps(table), "report.R": _r_script(protocol)}
    return found


def _r_script(protocol: Protocol) -> str:
    """No name that a user typed is written into the code: factors are named by the keys of a condition."""
    columns = {factor: f"level_{factor}" for factor in protocol.factors}
    tests = [
        "c({})".format(", ".join(f"{columns.get(name, name)} = {count}" for name, count in factors.items()))
        for factors in tested_factors(protocol)
    ]
    design = [
        f"tests <- list({', '.join(tests)})",
        f"blocks <- {len(protocol.conditions) * protocol.visits}",
        f"most_trials_paired <- {MOST_TRIALS_PAIRED}",
    ]
    script = Path(__file__).with_name("report.R.jinja").read_text(encoding="utf-8")
    return HEADING + script.replace("{{ design }}", "\n".join(design))


def layout_rows(log: Log) -> Iterator[Row]:
    """Everything that stood on the table as each attempt began."""
    for trial in log.trials():
        if trial["segment"] is None:
            continue
        scene, target = log.setup(trial["segment"])["scene"], trial["plan"].target_object
        things = [("target" if index == target else "object", item) for index, item in enumerate(scene["objects"])]
        for role, item in things + [("obstacle", item) for item in scene["obstacles"]]:
            place = {"item_x_mm": item["x"], "item_y_mm": item["y"], "radius_mm": item["radius_mm"]}
            yield results.identity(trial) | {"item": role} | place


def screen_rows(log: Log) -> Iterator[Row]:
    """Where the controls, the table view's corners and the ring were on the screen as each attempt began."""
    for trial in log.trials():
        if trial["segment"] is None:
            continue
        stored, plan = log.setup(trial["segment"]), trial["plan"]
        setup = stored_setup(stored)
        layout = Layout(setup.scene, setup.settings, setup.aspect, setup.gaze_model.vertical, setup.activity)
        view, (half_u, half_v) = layout.overview, layout.overview.half_size
        corners = {"view_top_left": (0.5 - half_u, 0.5 - half_v), "view_bottom_right": (0.5 + half_u, 0.5 + half_v)}
        marked = {name: place for name in ("start", "target", "destination") if (place := getattr(plan, name))}
        on_table = marked | {name: view.to_table(*corner) for name, corner in corners.items()}
        places = (
            layout.arrows
            | layout.slots
            | layout.spots
            | {name: view.to_screen(*place) for name, place in on_table.items()}
        )
        width_px, height_px = stored.get("window_px", (None, None))
        window = {"aspect": setup.aspect, "window_width_px": width_px, "window_height_px": height_px}
        for name, (u, v) in places.items():
            x, y = on_table.get(name, (None, None))
            yield results.identity(trial) | window | {"item": name, "u": u, "v": v, "item_x_mm": x, "item_y_mm": y}
