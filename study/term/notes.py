"""Removing a therapist's notes after the visit, such as one that was typed under the wrong child."""

import json
from collections.abc import Collection
from datetime import date
from typing import NamedTuple

from gazearm.study.log.observations import Note
from gazearm.study.log.reader import Log, open_log, sole_writer
from gazearm.study.term.holdings import holdings, reading, spellings
from gazearm.study.term.stints import clocks


class DatedNote(NamedTuple):
    day: date
    text: str


def removable_notes(name: str) -> list[DatedNote]:
    """The latest day first."""
    held, notes = holdings(name), list[DatedNote]()
    held.refuse_unknown()
    for path in held.logs:
        with reading(path) as log:
            notes += _by_entry(log, held.name).values()
    return sorted(dict.fromkeys(notes), key=lambda note: note.day, reverse=True)


def remove_notes(name: str, unwanted: Collection[DatedNote]) -> int:
    """From every copy of their log. Gives how many of the notes were there."""
    held, removed = holdings(name), set[DatedNote]()
    held.refuse_unreadable("No note was removed")
    for path in held.logs:
        with reading(path) as log:
            found = {entry: note for entry, note in _by_entry(log, held.name).items() if note in unwanted}
        if found:
            with sole_writer(path), open_log(path) as log, log.db:
                log.db.executemany("DELETE FROM entries WHERE id = ?", [(entry,) for entry in found])
            removed.update(found.values())
    return len(removed)


def _by_entry(log: Log, name: str) -> dict[int, DatedNote]:
    """A study's notes are part of its record, and stay."""
    if log.protocol:
        return {}
    by_session = clocks(log)
    return {
        row["id"]: DatedNote(by_session[row["session"]].at(row["t"]).date(), json.loads(row["data"])["text"].strip())
        for participant in spellings(log, name)
        for row in log.rows("SELECT * FROM entries WHERE (participant, kind) = (?, ?)", participant, Note.kind)
    }
