"""Removing one participant for good."""

import contextlib
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import data_folder
from gazearm.people import delete_profile
from gazearm.study.log.reader import Log, open_log, sole_writer, withdrawal_digest
from gazearm.study.log.schema import SCREENS, WITHDRAWALS


def free_use_folder() -> Path:
    return data_folder() / "logs"


def withdraw(path: Path, pseudonym: str) -> bool:
    """True if a profile was deleted too. A simulated person has none, whoever else has their name."""
    with open_log(path) as log, sole_writer(log.path):
        name = log.participant_named(pseudonym)
        # The profile goes first: while the log still lists them, a withdrawal that failed can be repeated.
        had_profile = not log.simulated and delete_profile(name)
        with log.db:
            log.db.execute(WITHDRAWALS)
            log.db.execute("INSERT OR IGNORE INTO withdrawals VALUES (?)", (withdrawal_digest(name),))
            erase(log, name)
        log.db.execute("VACUUM")
    return had_profile


def erase(log: Log, name: str) -> None:
    """Every row of theirs, within the caller's transaction."""
    db = log.db
    consents = log.rows("SELECT id FROM entries WHERE participant = ? AND step = 'consent'", name)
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
    db.execute("UPDATE study SET withdrawn = withdrawn + ?", (bool(consents) or log.protocol is None,))


def free_use_logs_with(pseudonym: str) -> list[Path]:
    found = []
    for other in sorted(free_use_folder().glob("*.sqlite")):
        with contextlib.suppress(InputError), open_log(other) as log:
            log.participant_named(pseudonym)
            found.append(other)
    return found
