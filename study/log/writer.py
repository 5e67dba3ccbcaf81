"""Saving to the log from a thread of its own, so that no disk can hold up the control loop."""

import contextlib
import sqlite3
import threading
from collections import deque
from pathlib import Path
from typing import Any

from gazearm.errors import InputError
from gazearm.study.log.reader import connect
from gazearm.study.log.schema import SCREENS
from gazearm.study.log.ticks import Tick, statements

Statement = tuple[str, tuple[Any, ...]]

COMMIT_EVERY_S = 0.2
MAX_BACKLOG = 18_000  # ten minutes of ticks; past that, a full disk would fill the memory too
_BUSY_WAIT_S = 1.0


def insert(table: str, **row: Any) -> Statement:
    return f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})", tuple(row.values())


class Writer:
    """Everything is saved in the order given. What cannot be saved is kept, and tried again."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self.trouble: str | None = None  # why nothing is being saved
        self.db = connect(path)
        self.db.execute(f"PRAGMA busy_timeout = {1000 * _BUSY_WAIT_S:.0f}")
        self._waiting: deque[Tick | tuple[Statement, ...]] = deque()
        self._unsaved: list[Statement] = [(SCREENS, ())]
        self._saving = threading.Lock()
        self._wake = threading.Event()
        self._closed = False
        self._thread = threading.Thread(target=self._run, name="log writer", daemon=True)
        self._thread.start()

    def add_tick(self, tick: Tick) -> bool:
        """False if it had to be dropped."""
        if self.trouble and len(self._waiting) + len(self._unsaved) >= MAX_BACKLOG:
            return False
        self._waiting.append(tick)
        return True

    def add(self, *together: Statement) -> None:
        """These are saved at once, and together or not at all."""
        self._waiting.append(together)
        self._wake.set()

    def flush(self) -> None:
        """Wait until everything so far is on the disk. Never call this on the control loop."""
        self._save()
        if self.trouble:
            raise InputError(self.trouble)

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self._wake.set()
        self._thread.join()
        with contextlib.closing(self.db):
            self._save()
        if self.trouble:
            raise InputError(
                f"The last {len(self._unsaved)} records could not be saved to {self.path}; all before them are safe. "
                "Free some space or close what is using it, then start again to resume."
            )

    def _run(self) -> None:
        while not self._closed:
            self._wake.wait(COMMIT_EVERY_S)
            self._wake.clear()
            self._save()

    def _save(self) -> None:
        with self._saving:
            for _ in range(len(self._waiting)):
                item = self._waiting.popleft()
                self._unsaved += statements(item) if isinstance(item, Tick) else item
            try:
                with self.db:
                    for statement in self._unsaved:
                        self.db.execute(*statement)
            except sqlite3.OperationalError as error:
                self.trouble = self._explain(error)
            else:
                self._unsaved, self.trouble = [], None

    def _explain(self, error: sqlite3.OperationalError) -> str:
        kept = "What is waiting is kept, and will be saved."
        if error.sqlite_errorname == "SQLITE_BUSY":
            return f"Another program has locked the log {self.path}. Close it to go on. {kept}"
        if error.sqlite_errorname == "SQLITE_FULL":
            return f"The disk is full, so the log {self.path} cannot be saved. Free some space to go on. {kept}"
        return f"The log {self.path} cannot be saved ({error}). Check that the disk is there and not full. {kept}"
