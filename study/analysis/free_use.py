"""The controls of a turn in free use, which the operator may change at any time."""

import itertools
import json
from collections import Counter
from typing import Any

from gazearm.study.log.reader import Log
from gazearm.study.term.rungs import rung_in_use
from gazearm.study.term.stints import activity_name, segments_of

SETTINGS = ("mode", "assistance", "directions", "speed_mm_s", "dwell_s")


def controls_used(log: Log, trial: dict[str, Any], setup: dict[str, Any]) -> dict[str, Any]:
    """By column of trials.csv. Each setting is the one that they had for longest, or else the last that was set."""
    rungs, ticks = list[str](), {key: Counter[Any]() for key in SETTINGS}
    rows, is_new = itertools.chain.from_iterable(log.trial_ticks(trial, "timed, orders")), True
    for timed, orders, _ in rows:
        for order in json.loads(orders) if orders else ():
            if order["kind"] == "configure":
                setup, is_new = setup | order, True
        if timed:
            for key in SETTINGS:
                ticks[key][setup["settings"][key]] += 1
            if is_new:
                rungs.append(rung_in_use(setup["settings"], setup.get("activity")).label)
                is_new = False
    named = (segment.activity for segment in segments_of(log, trial["participant"]) if segment.id == trial["segment"])
    return {
        key: max(counts, key=counts.__getitem__, default=setup["settings"][key]) for key, counts in ticks.items()
    } | {
        "controls": " > ".join(label for label, _ in itertools.groupby(rungs)),
        "activity": activity_name(setup.get("activity"), next(named, None)),
    }
