"""One participant's part of a log, as a log of its own."""

import contextlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import sqlite_uri
from gazearm.study.log.reader import Log, connect, explained
from gazearm.study.log.schema import SCHEMA


def refuse_other_tables(path: Path) -> None:
    """A view, a trigger or a computed column is a program, and a log from elsewhere must not get to run one."""
    columns = "SELECT name, pk, hidden FROM pragma_table_xinfo(?)"
    with (
        contextlib.closing(connect(path)) as db,
        contextlib.closing(sqlite3.connect(":memory:")) as ours,
        explained(path),
    ):
        ours.executescript(SCHEMA)
        db.row_factory = None
        for name, sql in db.execute("SELECT name, sql FROM sqlite_master WHERE sql NOT NULL").fetchall():
            is_table = str(sql).startswith("CREATE TABLE ")
            if not is_table or db.execute(columns, (name,)).fetchall() != ours.execute(columns, (name,)).fetchall():
                raise InputError(f"{path} is not as gazearm wrote it. Export them again.")


def copy_portion(log: Log, participant: str, new_path: Path, new_name: str) -> None:
    """The file is built from nothing, so it has no trace of anyone else: not even of who withdrew, or how many."""
    with explained(log.path), contextlib.closing(sqlite3.connect(sqlite_uri(new_path.resolve()), uri=True)) as db:
        db.isolation_level = None
        db.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {SCHEMA}")
        db.execute("ATTACH ? AS whole", (f"{sqlite_uri(log.path.resolve())}?mode=ro",))

        def copy(table: str, where: str, values: Sequence[object] = ()) -> None:
            columns = [row[1] for row in db.execute(f"PRAGMA main.table_info({table})")]
            taken = ", ".join("?" if column == "participant" else column for column in columns)
            renamed = [new_name] * ("participant" in columns)
            db.execute(f"INSERT INTO main.{table} SELECT {taken} FROM whole.{table} WHERE {where}", (*renamed, *values))

        db.execute("BEGIN")
        db.execute("INSERT INTO main.study SELECT protocol, simulated, 0 FROM whole.study LIMIT 1")
        for table in ("participants", "plans", "entries", "segments", "trials"):
            copy(table, "participant = ?", [participant])
        copy("sessions", "id IN (SELECT session FROM main.segments UNION SELECT session FROM main.entries)")
        db.execute("COMMIT")
        for (segment,) in db.execute("SELECT id FROM main.segments").fetchall():
            for first, last in log.tick_ranges(segment):
                for table in ("ticks", "screens") if log.has_table("screens") else ("ticks",):
                    copy(table, "segment = ? AND tick BETWEEN ? AND ?", [segment, first, last])
