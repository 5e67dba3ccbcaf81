"""Removing one participant for good."""

import contextlib
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import data_folder
from gazearm.gaze.profile import delete_profile
from gazearm.study.log.reader import export_folder, open_log, sole_writer
from gazearm.study.log.schema import SCREENS


def free_use_folder() -> Path:
    return data_folder() / "logs"


def withdraw(path: Path, pseudonym: str) -> bool:
    """True if they had a profile too."""
    with open_log(path) as log, sole_writer(log.path):
        name, db = log.participant_named(pseudonym), log.db
        # The profile goes first: while the log still lists them, a withdrawal that failed can be repeated.
        had_profile = delete_profile(name)
        with db:
            db.execute(SCREENS)
            for table in ("ticks", "screens"):
                theirs = "SELECT id FROM segments WHERE participant = ?"
                db.execute(f"DELETE FROM {table} WHERE segment IN ({theirs})", (name,))
            sessions = {
                row["session"]
                for table in ("segments", "entries")
                for row in log.rows(f"SELECT session FROM {table} WHERE participant = ?", name)
            }
            for table in ("trials", "segments", "entries", "plans", "participants"):
                db.execute(f"DELETE FROM {table} WHERE participant = ?", (name,))
            db.executemany(
                "DELETE FROM sessions WHERE id = ? "
                "AND id NOT IN (SELECT session FROM segments UNION SELECT session FROM entries)",
                [(session,) for session in sessions],
            )
            db.execute("UPDATE study SET withdrawn = withdrawn + 1")
        db.execute("VACUUM")
    return had_profile


def other_copies(path: Path, pseudonym: str) -> list[Path]:
    """What gazearm is known to have made that may still hold their data."""
    found = [beside for beside in (path.with_name("report.html"), export_folder(path)) if beside.exists()]
    for other in sorted(free_use_folder().glob("*.sqlite")):
        with contextlib.suppress(InputError), open_log(other) as log:
            log.participant_named(pseudonym)
            found.append(other)
    return found
