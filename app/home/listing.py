"""What the data folder holds, for the home page. It reads no log, so a long term does not slow it."""

import contextlib
import tomllib
from typing import Any

from gazearm.errors import InputError
from gazearm.files import data_folder, read_text
from gazearm.live.last_visit import last_visit
from gazearm.people import list_profiles
from gazearm.shelves import all_names, saved_names, saved_path


def listing() -> dict[str, Any]:
    tables, activities = saved_names("scenes"), all_names("activities")
    people = []
    for name in list_profiles():
        with contextlib.suppress(InputError):  # a stray file, whose name no profile can have
            last = last_visit(name)
            is_still_there = last.table in ("", *tables) and last.activity in ("", *activities)
            people.append({"name": name, "day": last.day, "last": last if last.day and is_still_there else None})
    return {
        "people": people,
        "tables": [{"name": name, "simulated": _is_simulated(name)} for name in tables],
        "activities": activities,
        "protocols": all_names("protocols"),
        "folder": str(data_folder()),
    }


def _is_simulated(table: str) -> bool:
    """Only a label. Loading the whole scene is slow, and waits until it is used."""
    try:
        return str(tomllib.loads(read_text(saved_path("scenes", table)))["devices"]["arm"]).lower() == "sim"
    except (InputError, ValueError, KeyError, TypeError, RecursionError):
        return False
