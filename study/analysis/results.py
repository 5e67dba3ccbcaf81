"""A log as tidy rows, which the export and the report share. dictionary.py says what each column means."""

import json
import math
import re
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import Any

from gazearm.study.analysis.free_use import SETTINGS, controls_used
from gazearm.study.analysis.manner import manner
from gazearm.study.design.plan import occasion
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.questions import Question
from gazearm.study.log.observations import PROMPTING, RATINGS, Playing, Prompting, Rating
from gazearm.study.log.reader import COMPLETED, Log
from gazearm.study.term.stints import clocks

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
        "counts": int(counts(trial)), "visit": plan.visit,
    }  # fmt: skip


class Calendar:
    """Ties each session's monotonic clock to UTC."""

    def __init__(self, log: Log) -> None:
        self._began = {
            session["id"]: (datetime.fromisoformat(session["started"]).astimezone(UTC), session["started_t"])
            for session in log.sessions()
        }
        self.sessions = {row["id"]: row["session"] for row in log.rows("SELECT id, session FROM segments")}

    def utc(self, session: int, t: float) -> str:
        started, started_t = self._began[session]
        return (started + timedelta(seconds=t - started_t)).isoformat(timespec="milliseconds").replace("+00:00", "Z")

    def times(self, session: int, t: float) -> Row:
        since_s = t - self._began[session][1]
        return {"session": session, "session_s": since_s, "utc": self.utc(session, t), "monotonic_s": t}


def trial_rows(log: Log) -> list[Row]:
    calibrations: dict[str, list[Row]] = {}
    for entry in log.entries():
        if "error" in entry["data"]:
            calibrations.setdefault(entry["participant"], []).append(entry)
    calendar, by_session, rows = Calendar(log), clocks(log), []
    for trial in log.trials():
        plan, arrived = trial["plan"], trial["outcome"] == "arrived"
        row = identity(trial) | {key: trial[key] for key in ("outcome", "redone", *_MEASURES)} | {"task": plan.task}
        row["success"] = int(arrived) if trial["outcome"] in COMPLETED else None
        row["path_efficiency"] = (
            trial["straight_mm"] / trial["path_mm"] if arrived and trial["path_mm"] and not plan.routine else None
        )
        row["time_limit_s"] = plan.limit_s
        way = [place for place in (plan.start, plan.target, plan.destination) if place]
        row["distance_mm"] = plan.distance_mm or (sum(map(math.dist, way, way[1:])) if way[1:] else None)
        row["width_mm"], row["routine"] = plan.width_mm, plan.routine
        if log.protocol:
            row |= {f"level_{name}": level for name, level in log.protocol.condition(plan.condition).levels.items()}
        for name in ("start", "target", "destination"):
            row[f"{name}_x_mm"], row[f"{name}_y_mm"] = getattr(plan, name) or (None, None)
        if trial["segment"] is not None:
            setup, cued = log.setup(trial["segment"]), (calendar.sessions[trial["segment"]], trial["cue_t"])
            before = [
                item for item in calibrations.get(trial["participant"], []) if (item["session"], item["t"]) <= cued
            ]
            row |= {key: setup["settings"][key] for key in SETTINGS}
            row |= controls_used(log, trial, setup) if plan.phase == "free" else {}
            row |= {"memory": setup["scene"]["memory"], "real_arm": int(setup["real_arm"]), "session": cued[0]}
            row["calibration_error"] = before[-1]["data"]["error"] if before else None
            row["date"] = by_session[cued[0]].at(cued[1]).date().isoformat()
            row |= {"cue_utc": calendar.utc(*cued), "cue_monotonic_s": cued[1]} | manner(log, trial, setup)
        rows.append(row)
    return rows


def participant_rows(log: Log) -> list[Row]:
    """Those who consented. `answers` is by field and by what it was asked after, as amended."""
    plans, people, consented = log.plans(), {}, set()
    fields = {field.name: field for field in log.protocol.fields} if log.protocol else {}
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
        if entry["kind"] in ("fields", "amendment"):
            about = plans.get((entry["participant"], entry["position"]))
            for name, answer in (dict.fromkeys(data.get("was", ())) | data["answers"]).items():
                after = about and about.occasion(fields[name].ask)
                person["answers"][name, after] = fields[name].exported(answer)
    listed = (person for name, person in people.items() if name in consented or log.protocol is None)
    return [person | {"order": " > ".join(person["order"])} for person in listed]


def asked(protocol: Protocol | None) -> list[tuple[Question, str | None]]:
    """Each of the protocol's fields, once for each time that it is asked, with what it is asked after."""
    if protocol is None:
        return []
    return [
        (field, after)
        for field in protocol.fields
        for after in dict.fromkeys(
            None if field.ask in ("start", "end") else occasion(field.ask, condition.name, number, visit)
            for visit in range(1, protocol.visits + 1)
            for condition in protocol.conditions
            for number in range(1, condition.measured + 1)
        )
    ]


def note_rows(log: Log) -> list[Row]:
    calendar = Calendar(log)
    return [
        {key: entry[key] for key in ("participant", "position", "kind")}
        | {"text": _text(entry)}
        | calendar.times(entry["session"], entry["t"])
        for entry in log.entries()
        if entry["kind"] not in ("fields", "simulated")
    ]


def event_rows(log: Log) -> Iterator[Row]:
    """The operator's orders and the controller's events, in trials and between them."""
    spans: dict[int, Row] = {trial["segment"]: trial for trial in log.trials()}
    calendar = Calendar(log)
    for segment in log.rows("SELECT id, participant, session FROM segments ORDER BY id"):
        trial, settings = spans.get(segment["id"]), log.setup(segment["id"])["settings"]
        for batch in log.ticks(segment["id"], columns="t, orders, events"):
            for t, orders, events, tick in batch:
                if not (orders or events):
                    continue
                row = {"participant": segment["participant"]} | calendar.times(segment["session"], t)
                if trial and trial["first_tick"] <= tick <= (
                    tick if trial["last_tick"] is None else trial["last_tick"]
                ):
                    row |= {
                        "position": trial["position"],
                        "attempt": trial["attempt"],
                        "since_cue_s": t - trial["cue_t"],
                    }
                for order in json.loads(orders or "[]"):
                    was, settings = settings, order.get("settings", settings)
                    changed = "; ".join(f"{key} = {value}" for key, value in settings.items() if was.get(key) != value)
                    yield row | {"source": "operator", "kind": order["kind"], "text": changed or order.get("reason")}
                for kind, detail, *cause in json.loads(events or "[]"):
                    yield row | {"source": "controller", "kind": kind, "text": detail, "cause": "".join(cause) or None}


def _text(entry: Row) -> str:
    data = entry["data"]
    if entry["kind"] == "skip":
        return re.sub(r": $", "", f"{data['skipped']}: {data['text']}")
    if entry["kind"] == "amendment":
        was, now = data["was"], data["answers"]
        changed = [name for name in was | now if was.get(name) != now.get(name)]
        changes = [f"{name} from {was.get(name, 'blank')} to {now.get(name, 'blank')}" for name in changed]
        return f"{'; '.join(changes)}: {data['text']}"
    if entry["kind"] == Prompting.kind:
        return PROMPTING[data["level"]]
    if entry["kind"] == Rating.kind:
        return f"{data['goal']}: {RATINGS[data['score']]}"
    if entry["kind"] == Playing.kind:
        return str(data["name"])
    if entry["kind"] == "break":
        return f"{data['lasted_s']:.0f} s"
    return str(data.get("text") or data.get("given") or "")
