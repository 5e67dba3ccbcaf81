"""Creating, opening and reading a log."""

import contextlib
import hashlib
import json
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gazearm.errors import InputError
from gazearm.files import sqlite_uri, validated, write_atomically
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.questions import folded, one_of
from gazearm.study.log.schema import APPLICATION_ID, FORMAT_VERSION, SCHEMA

LOG_NAME = "log.sqlite"
COMPLETED = ("arrived", "timed_out", "missed")

_LAST_TICK = 2**62
_RANGE_TICKS = 15_000
_LAYOUT = ("start", "objects", "target_object", "destination", "visit", "distance_mm", "width_mm", "routine")


def log_path(file_or_folder: Path) -> Path:
    return file_or_folder / LOG_NAME if file_or_folder.is_dir() else file_or_folder


def export_folder(path: Path, share: bool = False) -> Path:
    """Where a log is exported to unless told."""
    name = "export-to-share" if share else "export"
    return path.with_name(name if path.name == LOG_NAME else f"{path.stem}-{name}")


def create_log(path: Path, protocol: Protocol | None, simulated: bool = False) -> None:
    """The file appears whole or not at all. A log of free use has no protocol."""
    stored = protocol and protocol.as_logged().model_dump_json()
    with contextlib.closing(sqlite3.connect(":memory:")) as draft:
        draft.executescript(SCHEMA)
        with draft:
            draft.execute("INSERT INTO study VALUES (?, ?, 0)", (stored, simulated))
        write_atomically(path, draft.serialize())


def connect(path: Path) -> sqlite3.Connection:
    """Opened for writing where the file allows, so that SQLite can roll back a commit that a crash cut short."""
    if not path.is_file():
        raise InputError(f"There is no log at {path}. Give the path of a {LOG_NAME}, or of its folder.")
    with explained(path), contextlib.ExitStack() as on_failure:
        db = sqlite3.connect(f"{sqlite_uri(path.resolve())}?mode=rw", uri=True, check_same_thread=False)
        on_failure.callback(db.close)
        if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
            raise InputError(f"{path} is not a gazearm log. Give the path of a study's {LOG_NAME}.")
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT_VERSION:
            raise InputError(f"{path} was written by a newer gazearm (log format {version}). Update gazearm.")
        if path.stat().st_size % db.execute("PRAGMA page_size").fetchone()[0]:  # SQLite would make up the rest
            raise _damaged(path)
        db.execute("PRAGMA secure_delete = ON")
        on_failure.pop_all()
    db.row_factory = sqlite3.Row
    return db


def _damaged(path: Path) -> InputError:
    return InputError(f"{path} is damaged, or was only partly copied. Restore it from a copy.")


def withdrawal_digest(pseudonym: str) -> str:
    return hashlib.sha256(folded(pseudonym).encode()).hexdigest()


@contextlib.contextmanager
def explained(path: Path) -> Iterator[None]:
    try:
        yield
    except json.JSONDecodeError as error:
        raise _damaged(path) from error
    except sqlite3.DatabaseError as error:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_NOTADB":
            raise InputError(f"{path} is not a gazearm log. Give the path of a study's {LOG_NAME}.") from error
        if name.startswith("SQLITE_CORRUPT"):
            raise _damaged(path) from error
        raise InputError(f"Cannot use {path}: {error}. Check the disk's space and the file's permissions.") from error


@contextlib.contextmanager
def sole_writer(path: Path) -> Iterator[None]:
    """Keep other writers off the log. The system lets go of the lock however this program ends."""
    lock_path = path.with_name(f"{path.name}-lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"Cannot make the folder {path.parent}: {error.strerror}. Choose another place.") from error
    with explained(path), contextlib.closing(sqlite3.connect(lock_path, 0, check_same_thread=False)) as lock:
        try:
            lock.executescript("PRAGMA journal_mode = OFF; BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorname != "SQLITE_BUSY":
                raise
            raise InputError(f"Another gazearm is writing to {path}. End that one first.") from error
        try:
            yield
        finally:
            lock.close()
            with contextlib.suppress(OSError):
                lock_path.unlink()


class Log:
    """Every read is short, so that a study that is still running is never kept from saving."""

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self.db, self.path = db, path
        stored, simulated, self.withdrawn = db.execute("SELECT protocol, simulated, withdrawn FROM study").fetchone()
        self.simulated = bool(simulated)
        table = stored and {"target_order": "listed"} | json.loads(stored)  # as it was before there was a choice
        self.protocol = validated(Protocol, table, f"The protocol in {path}") if table else None

    def rows(self, query: str, *values: object) -> list[dict[str, Any]]:
        return [dict(row) for row in self.db.execute(query, values).fetchall()]

    def has_table(self, name: str) -> bool:
        return bool(self.rows("SELECT name FROM sqlite_master WHERE name = ?", name))

    def withdrawals(self) -> set[str]:
        return (
            {row["digest"] for row in self.rows("SELECT * FROM withdrawals")}
            if self.has_table("withdrawals")
            else set()
        )

    def participants(self) -> list[dict[str, Any]]:
        return self.rows("SELECT * FROM participants ORDER BY rowid")

    def participant_named(self, typed: str) -> str:
        if not (known := [row["participant"] for row in self.participants()]):
            raise InputError(f"There is nobody in {self.path}.")
        return one_of(typed, known, "The participant")

    def sessions(self) -> list[dict[str, Any]]:
        return [row | json.loads(row.pop("details")) for row in self.rows("SELECT * FROM sessions")]

    def plans(self) -> dict[tuple[str, int], Plan]:
        return {(row["participant"], row["position"]): _plan(row) for row in self.rows("SELECT * FROM plans")}

    def entries(self) -> list[dict[str, Any]]:
        return [row | {"data": json.loads(row["data"])} for row in self.rows("SELECT * FROM entries ORDER BY id")]

    def trials(self) -> list[dict[str, Any]]:
        """Every attempt, with its `plan` and `group_name`."""
        rows = self.rows(
            "SELECT trials.*, group_name FROM trials JOIN participants USING (participant) "
            "ORDER BY participants.rowid, position, attempt"
        )
        plans = self.plans()
        return [row | {"plan": plans[row["participant"], row["position"]]} for row in rows]

    def setup(self, segment: int) -> dict[str, Any]:
        return dict(json.loads(self.rows("SELECT setup FROM segments WHERE id = ?", segment)[0]["setup"]))

    def ticks(
        self, segment: int | None, first: int | None = 0, last: int | None = None, columns: str = "*"
    ) -> Iterator[list[sqlite3.Row]]:
        """A segment's ticks, a batch at a time."""
        query = f"SELECT {columns}, tick FROM ticks WHERE segment = ? AND tick BETWEEN ? AND ? ORDER BY tick LIMIT 2000"
        while batch := self.db.execute(query, (segment, first, _LAST_TICK if last is None else last)).fetchall():
            yield batch
            first = batch[-1][-1] + 1

    def tick_ranges(self, segment: int) -> Iterator[tuple[int, int]]:
        """The first and last of each run of a segment's ticks that SQLite alone can go through in a moment."""
        query, last = "SELECT min(tick) FROM ticks WHERE segment = ? AND tick > ? AND tick < ?", -1
        while (first := self.db.execute(query, (segment, last, _LAST_TICK)).fetchall()[0][0]) is not None:
            last = first + _RANGE_TICKS - 1
            yield first, last

    def screen_changes(self, segment: int, of: str | None = None) -> dict[int, dict[str, Any]]:
        """By tick, what changed on the participant's screen, or only when one key did. Empty if the log lacks them."""
        if not self.has_table("screens"):
            return {}
        query = "SELECT tick, changes FROM screens WHERE segment = ? AND instr(changes, ?) ORDER BY tick"
        changed = {row["tick"]: json.loads(row["changes"]) for row in self.rows(query, segment, of or "{")}
        return {tick: changes for tick, changes in changed.items() if of is None or of in changes}

    def trial_ticks(self, trial: dict[str, Any], columns: str = "*") -> Iterator[list[sqlite3.Row]]:
        return self.ticks(trial["segment"], trial["first_tick"], trial["last_tick"], columns)


@contextlib.contextmanager
def open_log(file_or_folder: Path | str) -> Iterator[Log]:
    path = log_path(Path(file_or_folder))
    with contextlib.closing(connect(path)) as db, explained(path):
        yield Log(db, path)


def plan_row(participant: str, plan: Plan) -> dict[str, Any]:
    layout = {key: getattr(plan, key) for key in _LAYOUT}
    row = {key: getattr(plan, key) for key in ("position", "condition", "phase", "number", "task", "limit_s")}
    return row | {"participant": participant, "layout": json.dumps(layout)}


def _plan(row: dict[str, Any]) -> Plan:
    layout = json.loads(row["layout"])
    return Plan(
        **{key: row[key] for key in ("position", "condition", "phase", "number", "task", "limit_s")},
        start=layout["start"] and tuple(layout["start"]),
        objects=tuple(map(tuple, layout["objects"])),
        target_object=layout["target_object"],
        destination=layout["destination"] and tuple(layout["destination"]),
        **{key: layout[key] for key in ("visit", "distance_mm", "width_mm", "routine") if key in layout},
    )
