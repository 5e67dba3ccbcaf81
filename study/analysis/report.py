"""One self-contained HTML page of a study's results."""

from collections import Counter
from dataclasses import asdict
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd

from gazearm.control.safety.reasons import StopCause
from gazearm.errors import InputError
from gazearm.files import write_atomically
from gazearm.study.analysis import outputs, results
from gazearm.study.analysis.dictionary import COLUMNS
from gazearm.study.analysis.effects import Choices, Finding, analysed_times, findings
from gazearm.study.analysis.figures import Figures
from gazearm.study.analysis.results import Row
from gazearm.study.analysis.throughput import throughput_rows
from gazearm.study.analysis.traces import MOST_PATHS, gather
from gazearm.study.anova import p_text
from gazearm.study.design.protocol import Protocol, orders
from gazearm.study.log.reader import Log
from gazearm.study.log.ticks import stored_setup
from gazearm.study.progress import Progress, no_progress

_NUMBERS = ("time_s", "paused_s", "path_efficiency", "least_clearance_mm", "success", "first_move_s", "cues")
_NOTED = ("note", "adverse", "skip", "redo", "redo_taken_back", "amendment")


def write_report(
    log: Log, path: Path, choices: Choices | None = None, progress: Progress = no_progress
) -> list[Finding]:
    if path.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"The report is a web page, so {path} must end in .html.")
    protocol, choices = log.protocol, choices or Choices()
    if protocol is None:
        raise InputError(f"{log.path} is a session of free use, with no trials to report. Export or replay it instead.")
    _check_replaceable(path, log.simulated)
    people = results.participant_rows(log)
    trials = results.trial_rows(log)
    attempts = trial_table(trials)
    counted = attempts[attempts.counts == 1]
    times = analysed_times(counted, choices)
    groups, conditions = [group.name for group in protocol.groups], [item.name for item in protocol.conditions]
    found = findings(protocol, counted, {person["participant"]: person["group"] for person in people}, choices)
    traces = gather(log, [trial for trial in log.trials() if results.counts(trial)], progress)
    panels = {key: (each, stored_setup(log.setup(each.example["segment"]))) for key, each in traces.items()}
    drawing, figures = Figures(groups, conditions, log.simulated), {}
    with drawing.styled():
        if not times.empty:
            figures["times"] = drawing.times(times, choices.log_times)
        if panels:
            figures |= {"paths": drawing.paths(panels), "gaze": drawing.gaze(panels)}

    by_trial = len(conditions) == 1 == protocol.visits
    levels = list(range(1, protocol.conditions[0].measured + 1)) if by_trial else conditions
    cells = [
        {"group": group, "level": level} | _summary(theirs, choices)
        for group in groups
        for level in levels
        if not (
            theirs := counted[(counted.group == group) & (counted["trial" if by_trial else "condition"] == level)]
        ).empty
    ]
    theirs_by_name = dict(iter(counted.groupby("participant")))
    for person in people:
        person |= _summary(theirs_by_name.get(person["participant"], counted[:0]), choices)
    measured = attempts[attempts.phase == "measured"]
    sessions, answered = log.sessions(), {key for person in people for key in person["answers"]}
    context = {
        "protocol": protocol, "simulated": log.simulated, "withdrawn": log.withdrawn, "choices": choices,
        "people": people, "sizes": Counter(person["group"] for person in people), "cells": cells, "by_trial": by_trial,
        "orders": len(orders(protocol)), "balanced": _is_balanced(people, protocol),
        "memories": dict(zip(counted.condition, counted.memory, strict=True)), "findings": found,
        "figures": figures, "throughput": _throughput(trials), "cues": int(counted.cues.sum()),
        "stops": {cause: int(count) for cause in StopCause if (count := counted[f"stops_{cause}"].sum())},
        "stops_lack_causes": bool(counted.stops_hand.isna().any()),
        "own_code": sorted({item for session in sessions for item in session.get("own_code", {}).items()}),
        "answered": [(field, after) for field, after in results.asked(protocol) if (field.name, after) in answered],
        "paths_thinned": any(each.trials > MOST_PATHS for each in traces.values()), "most_paths": MOST_PATHS,
        "planned": len(people) * protocol.visits * sum(condition.measured for condition in protocol.conditions),
        "counted": len(counted), "timed_out": int((counted.outcome == "timed_out").sum()),
        "skipped": int(((measured.outcome == "skipped") & (measured.redone == 0)).sum()),
        "set_aside": int(((measured.redone == 1) | measured.outcome.isin(["abandoned", "interrupted"])).sum()),
        "paused": int((counted.paused_s > 0).sum()), "changed": int((counted.settings_changed == 1).sum()),
        "on_simulated_arm": int((counted.real_arm == 0).sum()),
        "notes": [row for row in results.note_rows(log) if row["kind"] in _NOTED],
        "apparatus": {key: sorted({session[key] for session in sessions}) for key in ("gaze", "arm")},
        "recorded_with": sorted({session["software"]["gazearm"] for session in sessions}),
        "dates": sorted({session["started"][:10] for session in sessions}), "version": version("gazearm"),
    }  # fmt: skip
    write_atomically(path, _template().render(context).encode())
    outputs.remember(log.path, path, asdict(choices))
    return found


def trial_table(trials: list[Row]) -> pd.DataFrame:
    return pd.DataFrame(trials, columns=COLUMNS["trials.csv"]).astype(dict.fromkeys(_NUMBERS, float))


def _throughput(trials: list[Row]) -> list[Row]:
    """For each group and condition, over its participants' means."""
    cells = pd.DataFrame(throughput_rows(trials), columns=COLUMNS["throughput.csv"])
    measures = ["throughput_bits_s", "effective_width_mm", "width_mm", "movement_s"]
    return [
        {"group": group, "condition": condition, "people": means.throughput_bits_s.count()}
        | {"sd": means.throughput_bits_s.std(), "misses": theirs.misses.sum(), "end_points": theirs.end_points.sum()}
        | dict(means.mean())
        | {"undefined": int(theirs.throughput_bits_s.isna().sum())}
        for (group, condition), theirs in cells.groupby(["group", "condition"], sort=False)
        for means in [theirs.groupby("participant")[measures].mean()]
    ]


def _check_replaceable(path: Path, simulated: bool) -> None:
    if not (path.is_file() and (page := path.read_bytes())):
        return
    if b"Analysed with gazearm" not in page:
        raise InputError(f"{path} is not a report that gazearm wrote. Move it, or choose another --out.")
    if simulated and b"<b>Simulated data.</b>" not in page:
        raise InputError(f"{path} reports real results, and this is a rehearsal. Choose another --out.")


def _is_balanced(people: list[Row], protocol: Protocol) -> bool:
    """Whether each group has as many people in each order of conditions."""
    groups = {person["group"] for person in people}
    counts = [Counter(person["order"] for person in people if person["group"] == group) for group in groups]
    return all(len(each) == len(orders(protocol)) and len(set(each.values())) == 1 for each in counts)


def _summary(counted: pd.DataFrame, choices: Choices) -> Row:
    """Spread is between participants, so each one's trials are averaged first."""
    times_s = analysed_times(counted, choices).groupby("participant").time_s.mean()
    return {
        "people": len(times_s), "trials": len(counted), "successes": int(counted.success.sum()),
        "mean_s": times_s.mean(), "sd_s": times_s.std(), "median_s": times_s.median(),
        "efficiency": counted.groupby("participant").path_efficiency.mean().mean(),
        "clearance_mm": counted.least_clearance_mm.min(),
        "safety_stops": int(counted.safety_stops.sum()), "latched_stops": int(counted.latched_stops.sum()),
    }  # fmt: skip


def _number(value: Any, spec: str = ".1f") -> str:
    return "–" if pd.isna(value) else value if isinstance(value, str) else format(value, spec)


def _template() -> jinja2.Template:
    environment = jinja2.Environment(autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True)
    environment.filters |= {
        "number": _number,
        "p": p_text,
        "plural": lambda count, noun: f"{count} {noun}{'' if count == 1 else 's'}",
    }
    return environment.from_string(Path(__file__).with_name("report.html.jinja").read_text(encoding="utf-8"))
