"""A person's visits as a table, which the page and the CSV file share."""

from typing import Any

from gazearm.study.log.observations import PROMPTING, RATINGS
from gazearm.study.term.tally import HEIGHTS, SIDES, Tally
from gazearm.study.term.visits import Visit

_PARTS = [f"looked_{height}_{side}_percent" for height in HEIGHTS for side in SIDES]
_THIRDS = [f"looked_{side}_percent" for side in SIDES]
COLUMNS = [
    "person", "date", "arm", "rung", "activity", "minutes_with_arm", "minutes_engaged", "choices", "response_s",
    "choices_left", "choices_right", "reaches", "objects_moved", *_THIRDS, *_PARTS, "pictures_chosen", "drawings",
    "prompting", "ratings", "notes",
]  # fmt: skip


def figures(tally: Tally) -> dict[str, Any]:
    """None stands for a figure that had no chance to arise."""
    response_s, thirds, parts = tally.response_s, tally.looks_by_side() or [], tally.looks_by_part() or []
    shares = zip(_THIRDS + _PARTS, thirds + [share for row in parts for share in row], strict=False)
    arms_s = {"real": tally.control_s - tally.simulated_s, "simulated": tally.simulated_s}
    return {
        "arm": " and ".join(arm for arm, seconds in arms_s.items() if seconds > 1e-3),
        "minutes_with_arm": round(tally.control_s / 60, 1),
        "minutes_engaged": round(tally.engaged_s / 60, 1),
        "choices": tally.choices,
        "response_s": None if response_s is None else round(response_s, 1),
        "choices_left": tally.left,
        "choices_right": tally.right,
        "reaches": tally.reaches if tally.with_objects_s or tally.reaches else None,
        "objects_moved": tally.moved,
        "pictures_chosen": "; ".join(f"{name}: {count}" for name, count in tally.pictures.most_common()),
    } | {column: round(100 * share) for column, share in shares}


def visit_row(visit: Visit) -> dict[str, Any]:
    return figures(visit.tally) | {
        "date": visit.day.isoformat(),
        "rung": "; ".join(rung.label for rung in visit.rungs_s),
        "activity": "; ".join(dict.fromkeys(activity for _, activity in visit.done if activity)),
        "prompting": "; ".join(PROMPTING[level] for level in visit.prompting),
        "ratings": "; ".join(f"{goal}: {RATINGS[score]}" for goal, score in visit.ratings.items()),
        "notes": "\n".join(visit.notes),
    }
