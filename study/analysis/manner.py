"""How a trial was done, worked out from its ticks, so that any log has these measures."""

import itertools
import json
import math
from collections import Counter
from typing import Any

from gazearm.control.interaction.handling import PICK_REACH_MM
from gazearm.control.interaction.layout import Layout
from gazearm.control.safety.reasons import StopCause
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Point
from gazearm.control.settings import Settings
from gazearm.study.log.reader import Log

_MOVED_MM = 0.02  # in one tick
_REVERSED_MM = 2.0


def manner(log: Log, trial: dict[str, Any], setup: dict[str, Any]) -> dict[str, Any]:
    """By column of trials.csv."""
    plan, found = trial["plan"], dict[str, Any]()
    ways = Layout(Scene(seat=setup["scene"]["seat"]), Settings(), 1.0).directions
    offers = sorted(log.screen_changes(trial["segment"]).items()) if setup["settings"]["mode"] == "point" else []
    stops, wrong, timed_s, last_move_s = Counter[str | None](), 0, 0.0, None
    legs: list[tuple[Point | None, list[Point]]] = [(plan.target, [])]  # each goal, and the tip's way toward it
    before: Any = None
    for row in itertools.chain.from_iterable(log.trial_ticks(trial, "t, timed, x, y, events")):
        if row["x"] is None:
            continue
        tip, (goal, path) = (row["x"], row["y"]), legs[-1]
        if before:
            if math.dist(tip, (before["x"], before["y"])) > _MOVED_MM and before["timed"]:
                found.setdefault("first_move_s", timed_s)
                last_move_s = timed_s + row["t"] - before["t"]
            timed_s += (row["t"] - before["t"]) * before["timed"]
        before = row
        path.append(tip)
        for kind, detail, *cause in json.loads(row["events"] or "[]"):
            if kind == "safety_stop":
                stops[cause[0] if cause else None] += 1
            elif kind == "cued":
                found["cues"] = found.get("cues", 0) + 1
            elif plan.routine and kind == "selected":
                found["wrong_selections"] = found.get("wrong_selections", 0) + (detail not in (plan.routine, "more"))
            elif goal and kind == "selected" and detail in ways:
                wrong += _along(tip, goal, (tip[0] + ways[detail][0], tip[1] + ways[detail][1])) <= 0
            elif goal and (kind, detail) == ("selected", "place"):
                shown = [changes["goal"] for tick, changes in offers if tick <= row["tick"] and "goal" in changes]
                wrong += bool(shown and shown[-1] and math.dist(shown[-1], goal) > PICK_REACH_MM)
            elif goal and kind in ("picked", "placed"):
                is_right = math.dist(tip, goal) <= PICK_REACH_MM
                wrong += not is_right
                if is_right and kind == "picked" and plan.destination:
                    legs.append((plan.destination, [tip]))
    if None not in stops:
        found |= {f"stops_{cause}": stops[cause] for cause in StopCause}
    found.setdefault("cues", 0)
    if before is None or plan.target is None:
        return found
    start, end = legs[0][1][0], (before["x"], before["y"])
    found |= {"wrong_selections": wrong, "end_x_mm": end[0], "end_y_mm": end[1]}
    found["reversals"] = sum(reversals([_along(path[0], goal, tip) for tip in path]) for goal, path in legs if goal)
    if last_move_s is not None:
        found["movement_s"] = last_move_s - found["first_move_s"]
    if plan.destination is None:
        found["amplitude_mm"] = _along(start, plan.target, end)
        found["end_along_mm"] = found["amplitude_mm"] - math.dist(start, plan.target)
        found["end_across_mm"] = _projected(start, plan.target, end).imag
    return found


def reversals(progress_mm: list[float]) -> int:
    """How often the tip turned back along the line to its goal, by more than a jitter."""
    count, way, furthest_mm = 0, 0, progress_mm[0]
    for at_mm in progress_mm:
        if way * (at_mm - furthest_mm) > 0:
            furthest_mm = at_mm
        elif abs(at_mm - furthest_mm) > _REVERSED_MM:
            count, way, furthest_mm = count + bool(way), 1 if at_mm > furthest_mm else -1, at_mm
    return count


def _along(start: Point, goal: Point, tip: Point) -> float:
    return _projected(start, goal, tip).real


def _projected(start: Point, goal: Point, tip: Point) -> complex:
    """How far the tip is along the line from the start to the goal, and how far to the left of it."""
    line = complex(*goal) - complex(*start)
    return (complex(*tip) - complex(*start)) * line.conjugate() / abs(line) if line else 0j
