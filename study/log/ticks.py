"""The controller's inputs and outputs as rows of the log, and back. Every input comes back exactly."""

import json
import sqlite3
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple, TypeVar

from pydantic import TypeAdapter

from gazearm.control.messages import (
    Command,
    Event,
    GazeSample,
    Move,
    Observation,
    Order,
    Pages,
    SetLimits,
    SetTool,
    Setup,
    TableView,
)
from gazearm.control.scene import Scene, TableObject
from gazearm.files import validated
from gazearm.hardware.arm import ArmState

INSERT_TICK = f"INSERT INTO ticks VALUES ({', '.join('?' * 34)})"
_INSERT_SCREEN = "INSERT OR REPLACE INTO screens VALUES (?, ?, ?)"

Holder = TypeVar("Holder", Setup, Order)
_SETUP, _ORDER = TypeAdapter(Setup), TypeAdapter(Order)
_encode = json.JSONEncoder(separators=(",", ":"), default=lambda value: value.item()).encode  # numpy's scalars


class Tick(NamedTuple):
    """Made on the control loop, out of things that never change afterwards."""

    segment: int
    tick: int
    now: Observation
    state: str
    timed: bool
    belief: dict[str, float]
    commands: list[Command]
    events: list[Event]
    screen_changes: dict[str, Any] | None = None


def statements(tick: Tick) -> list[tuple[str, tuple[Any, ...]]]:
    changed = [(_INSERT_SCREEN, (tick.segment, tick.tick, _encode(tick.screen_changes)))] if tick.screen_changes else []
    return [(INSERT_TICK, as_row(tick)), *changed]


def as_row(tick: Tick) -> tuple[Any, ...]:
    now = tick.now
    gaze, arm, table, pages = now.gaze, now.arm, now.table, now.pages
    return (
        tick.segment, tick.tick, now.t,
        gaze and gaze.t,
        *(map(float, gaze.uv) if gaze and gaze.uv else (None, None)),
        *((arm.x, arm.y, arm.z, *arm.queue_end, arm.ahead_mm) if arm else (None,) * 7),
        *((*map(bool, (arm.moving, arm.homed, arm.homing, arm.holding)), _json(arm.alarms)) if arm else (None,) * 5),
        *(
            (table.t, _json(table.hands), _json(table.things), _json(table.objects), table.problem, bool(table.bumped))
            if table
            else (None,) * 6
        ),
        *map(bool, (pages.participant_visible, pages.has_keyboard, pages.responsive, pages.covered)),
        _json([_ORDER.dump_python(order, mode="json", exclude_none=True) for order in now.orders]),
        tick.state, tick.timed,
        _encode({label: round(share, 3) for label, share in tick.belief.items() if share >= 0.0005}),
        commands_json(tick.commands),
        _json([(event.kind, event.detail, *filter(None, [event.cause])) for event in tick.events]),
    )  # fmt: skip


def observation(row: sqlite3.Row) -> Observation:
    gaze = arm = table = None
    if row["gaze_t"] is not None:
        uv = row["gaze_u"], row["gaze_v"]
        gaze = GazeSample(row["gaze_t"], None if None in uv else uv)
    if row["x"] is not None:
        arm = ArmState(
            x=row["x"],
            y=row["y"],
            z=row["z"],
            queue_end=(row["queue_x"], row["queue_y"], row["queue_z"]),
            ahead_mm=row["ahead_mm"],
            alarms=_tuples(row["alarms"]),
            **{key: bool(row[key]) for key in ("moving", "homed", "homing", "holding")},
        )
    if row["table_t"] is not None:
        seen = {key: _tuples(row[key]) for key in ("hands", "things", "objects")}
        table = TableView(t=row["table_t"], problem=row["table_problem"], bumped=bool(row["bumped"]), **seen)
    pages = Pages(
        participant_visible=bool(row["page_visible"]),
        **{key: bool(row[f"page_{key}"]) for key in ("has_keyboard", "responsive", "covered")},
    )
    orders = tuple(_with_scene(_ORDER, order, None) for order in json.loads(row["orders"] or "[]"))
    return Observation(t=row["t"], gaze=gaze, arm=arm, table=table, pages=pages, orders=orders)


def commands_json(commands: Sequence[Command]) -> str | None:
    return _json([_command(command) for command in commands])


def setup_json(setup: Setup, window_px: tuple[int, int] | None = None) -> str:
    return _encode(_SETUP.dump_python(setup, mode="json") | ({"window_px": window_px} if window_px else {}))


def stored_setup(stored: dict[str, Any]) -> Setup:
    return _with_scene(_SETUP, stored, Scene())


def _command(command: Command) -> list[Any]:
    match command:
        case Move():
            return ["move", *map(float, (command.x, command.y, command.z, command.speed_mm_s))]
        case SetLimits():
            return ["limits", float(command.speed_mm_s), float(command.acceleration_mm_s2)]
        case SetTool():
            return ["tool", command.tool, command.holding]
    return [command]


def _with_scene(adapter: TypeAdapter[Holder], stored: dict[str, Any], stand_in: Scene | None) -> Holder:
    """A camera may have seen an object outside the bounds, where a scene's file could not put one."""
    holder = adapter.validate_python(stored | {"scene": stand_in})
    if not (table := stored.get("scene")):
        return holder
    objects = tuple(validated(TableObject, item, "A logged object") for item in table["objects"])
    scene = validated(Scene, table | {"objects": []}, "A logged scene")
    return replace(holder, scene=scene.model_copy(update={"objects": objects}))


def _json(items: Sequence[Any]) -> str | None:
    return _encode(items) if items else None


def _tuples(text: str | None) -> tuple[Any, ...]:
    return tuple(tuple(item) if isinstance(item, list) else item for item in json.loads(text)) if text else ()
