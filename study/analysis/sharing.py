"""What an export leaves out or recodes when it is for others."""

import random
from typing import Any

from gazearm.study.log.reader import Log

Row = dict[str, Any]

WITHHELD = ("utc", "monotonic_s", "cue_utc", "cue_monotonic_s", "date", "activity")  # an activity's name is typed
_FIXED_WORDS = ("selected", "pressed", "picked", "placed", "consent", "break")  # kinds whose text nobody typed


class Recoding:
    """The new codes are drawn afresh each time, and kept nowhere."""

    def __init__(self, log: Log) -> None:
        names = [row["participant"] for row in log.participants()]
        random.SystemRandom().shuffle(names)
        self.codes = {name: f"anon{number:03}" for number, name in enumerate(names, 1)}
        self._sessions: dict[str, list[int]] = {name: [] for name in names}
        for row in log.rows("SELECT participant, session FROM segments UNION SELECT participant, session FROM entries"):
            self._sessions[row["participant"]].append(row["session"])
        # The time since the program began would show who came first.
        query = (
            "SELECT participant, session, min(t) - started_t AS s FROM entries JOIN sessions ON session = sessions.id"
        )
        self._began_s = {(row["participant"], row["session"]): row["s"] for row in log.rows(f"{query} GROUP BY 1, 2")}

    def row(self, row: Row) -> Row:
        name, session = row["participant"], row.get("session")
        changes: Row = {"participant": self.codes[name]}
        if session:
            changes["session"] = sorted(self._sessions[name]).index(session) + 1
        if "session_s" in row:
            changes["session_s"] = row["session_s"] - self._began_s.setdefault((name, session), row["session_s"])
        if "text" in row and row["kind"] not in _FIXED_WORDS:
            changes["text"] = None
        return row | changes

    def rows(self, rows: list[Row]) -> list[Row]:
        return sorted(map(self.row, rows), key=lambda row: row["participant"])
