"""A log as tidy rows, which the export and the report share. study/dictionary.py says what each column means."""

import json
import re
from collections.abc import Iterator
from typing import Any

from gazearm.study.design.protocol import Protocol, Question
from gazearm.study.log.reader import COMPLETED, Log

Row = dict[str, Any]

_MEASURES = (
    "time_s", "paused_s", "pauses", "path_mm", "end_error_mm", "least_clearance_mm", "safety_stops", "latched_stops",
    "drops", "settings_changed",
)  # fmt: skip


def counts(trial: Row) -> bool:
    """Whether an attempt is the one that enters the analysis."""
    return trial["plan"].phase == "measured" and trial["outcome"] in COMPLETED and not trial["redone"]


def identity(trial: Row) -> Row:
    plan = trial["plan"]
    return {
        "participant": trial["participant"], "group": trial["group_name"], "condition": plan.condition,
        "phase": plan.phase, "trial": plan.number, "position": plan.position, "attempt": trial["attempt"],
        "counts": int(counts(trial)),
    }  # fmt: skip


def trial_rows(log: Log) -> list[Row]:
    calibrations: dict[str, list[Row]] = {}
    for entry in log.entries():
        if "error" in entry["data"]:
            calibrations.setdefault(entry["participant"], []).append(entry)
    sessions = {row["id"]: row["session"] for row in log.rows("SELECT id, session FROM segments")}
    rows = []
    for trial in log.trials():
        plan, arrived = trial["plan"], trial["outcome"] == "arrived"
        row = identity(trial) | {key: trial[key] for key in ("outcome", "redone", *_MEASURES)} | {"task": plan.task}
        row["success"] = int(arrived) if trial["outcome"] in COMPLETED else None
        row["path_efficiency"] = trial["straight_mm"] / trial["path_mm"] if arrived and trial["path_mm"] else None
        row["time_limit_s"] = plan.limit_s
        for name in ("start", "target", "destination"):
            row[f"{name}_x_mm"], row[f"{name}_y_mm"] = getattr(plan, name) or (None, None)
        if trial["segment"] is not None:
            setup, cued = log.setup(trial["segment"]), (sessions[trial["segment"]], trial["cue_t"])
            before = [
                item for item in calibrations.get(trial["participant"], []) if (item["session"], item["t"]) <= cued
            ]
            row |= {
                key: setup["settings"][key] for key in ("mode", "assistance", "directions", "speed_mm_s", "dwell_s")
            }
            row |= {"memory": setup["scene"]["memory"], "real_arm": int(setup["real_arm"]), "session": cued[0]}
            row["calibration_error"] = before[-1]["data"]["error"] if before else None
        rows.append(row)
    return rows


def participant_rows(log: Log) -> list[Row]:
    """Those who consented. `answers` is by field and, for a field asked after each condition, by condition."""
    plans, people, consented = log.plans(), {}, set()
    for row in log.participants():
        name = row["participant"]
        people[name] = {
            "participant": name, "group": row["group_name"], "order": [], "consent": None, "calibration_error": None,
            "answers": {},
        }  # fmt: skip
    for (name, _), plan in sorted(plans.items()):
        if plan.condition and plan.condition not in people[name]["order"]:
            people[name]["order"].append(plan.condition)
    for entry in log.entries():
        person, data = people[entry["participant"]], entry["data"]
        person["calibration_error"] = data.get("error", person["calibration_error"])
        if entry["step"] == "consent":
            consented.add(entry["participant"])
        if entry["kind"] == "consent":
            person["consent"] = data["given"]
        if entry["kind"] == "fields":
            condition = plans[entry["participant"], entry["position"]].condition if entry["position"] else None
            person["answers"] |= {(field, condition): answer for field, answer in data["answers"].items()}
    listed = (person for name, person in people.items() if name in consented or log.protocol is None)
    return [person | {"order": " > ".join(person["order"])} for person in listed]


def asked(protocol: Protocol | None) -> list[tuple[Question, str | None]]:
    """Each of the protocol's fields, once for each condition that it is asked after."""
    if protocol is None:
        return []
    names: list[str | None] = [condition.name for condition in protocol.conditions]
    return [(field, name) for field in protocol.fields for name in (names if field.ask == "condition" else [None])]


def note_rows(log: Log) -> list[Row]:
    started_t = {session["id"]: session["started_t"] for session in log.sessions()}
    return [
        {key: entry[key] for key in ("participant", "session", "position", "kind")}
        | {"session_s": entry["t"] - started_t[entry["session"]], "text": _text(entry)}
        for entry in log.entries()
        if entry["kind"] not in ("fields", "simulated")
    ]


def event_rows(log: Log) -> Iterator[Row]:
    """The operator's orders and the controller's events, in trials and between them."""
    spans: dict[int, Row] = {trial["segment"]: trial for trial in log.trials()}
    query = "SELECT segments.id, participant, session, started_t FROM segments JOIN sessions ON session = sessions.id"
    for segment in log.rows(f"{query} ORDER BY segments.id"):
        trial = spans.get(segment["id"])
        for batch in log.ticks(segment["id"], columns="t, orders, events"):
            for t, orders, events, tick in batch:
                if not (orders or events):
                    continue
                row = {key: segment[key] for key in ("participant", "session")} | {
                    "session_s": t - segment["started_t"]
                }
                if trial and trial["first_tick"] <= tick <= (
                    tick if trial["last_tick"] is None else trial["last_tick"]
                ):
                    row |= {
                        "position": trial["position"],
                        "attempt": trial["attempt"],
                        "since_cue_s": t - trial["cue_t"],
                    }
                for order in json.loads(orders or "[]"):
                    yield row | {"source": "operator", "kind": order["kind"], "text": order.get("reason")}
                for kind, detail in json.loads(events or "[]"):
                    yield row | {"source": "controller", "kind": kind, "text": detail}


def _text(entry: Row) -> str:
    data = entry["data"]
    if entry["kind"] == "skip":
        return re.sub(r": $", "", f"{data['skipped']}: {data['text']}")
    if entry["kind"] == "break":
        return f"{data['lasted_s']:.0f} s"
    return str(data.get("text") or data.get("given") or "")
