"""Throughput in the manner of ISO 9241-411, as a mean of means."""

import math
from collections.abc import Iterable
from statistics import fmean, stdev
from typing import Any

WIDTH_IN_SDS = 4.133  # which holds 96% of normal end points
_LEAST_SD_MM = 1e-3


def throughput_rows(trials: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    """From rows of trials.csv, a row for each participant, condition, distance and width. Misses count."""
    cells: dict[tuple[Any, ...], list[dict[str, Any]]] = {}
    keys = "participant", "group", "condition", "distance_mm", "width_mm"
    for trial in trials:
        if trial["counts"] and trial["width_mm"] and trial["outcome"] != "timed_out" and trial.get("movement_s"):
            cells.setdefault(tuple(trial[key] for key in keys), []).append(trial)
    rows = []
    for cell, theirs in cells.items():
        row = dict(zip(keys, cell, strict=True)) | {
            "end_points": len(theirs),
            "misses": sum(trial["outcome"] == "missed" for trial in theirs),
            "movement_s": fmean(trial["movement_s"] for trial in theirs),
            "amplitude_mm": fmean(trial["amplitude_mm"] for trial in theirs),
        }
        if len(theirs) > 1 and (sd_mm := stdev(trial["end_along_mm"] for trial in theirs)) > _LEAST_SD_MM:
            row["effective_width_mm"] = WIDTH_IN_SDS * sd_mm
            row["difficulty_bits"] = math.log2(max(row["amplitude_mm"], 0) / row["effective_width_mm"] + 1)
            row["throughput_bits_s"] = row["difficulty_bits"] / row["movement_s"]
        rows.append(row)
    return rows
