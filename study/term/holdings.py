"""Which logs in the data folder hold a person."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import data_folder, suggest
from gazearm.people import is_same_person, keepsakes_folder, list_profiles, profile_path, profiles_folder
from gazearm.study.log.reader import Log, open_log
from gazearm.study.term.mentions import Mentions


@dataclass(frozen=True)
class Holdings:
    name: str  # as their profile spells it, or else their first log
    logs: tuple[Path, ...]
    unreadable: dict[Path, str]  # logs that have their name in them and do not open, each with the reason

    def refuse_unknown(self) -> None:
        if not (
            self.logs or self.unreadable or profile_path(self.name).exists() or keepsakes_folder(self.name).exists()
        ):
            others = list_profiles()
            cure = f"; {suggest(self.name, others)}" if others else f" in {data_folder()}"
            raise InputError(f"Nothing is held on '{self.name}'{cure}{'' if cure.endswith('?') else '.'}")

    def refuse_unreadable(self, left_undone: str) -> None:
        for reason in self.unreadable.values():
            raise InputError(
                f"{left_undone}, because a log that names {self.name} does not open. {reason} "
                "If it cannot be mended, delete it or move it out of the data folder."
            )


def all_logs() -> list[Path]:
    """The usual folders are asked for by name, since they may be links to another disk."""
    patterns = "**/*.sqlite", "logs/*.sqlite", "studies/*/*.sqlite"
    paths = {path for pattern in patterns for path in data_folder().glob(pattern)}
    return sorted(path for path in paths if path.is_file() and not path.is_relative_to(profiles_folder()))


@contextlib.contextmanager
def reading(path: Path) -> Iterator[Log]:
    """SQLite checks no types, so a log that was edited can have anything in any column."""
    try:
        with open_log(path) as log:
            yield log
    except InputError:
        raise
    except (ArithmeticError, AttributeError, LookupError, RecursionError, TypeError, ValueError) as error:
        raise InputError(f"{path} has been changed since gazearm wrote it. Restore it from a copy.") from error


def spellings(log: Log, name: str) -> list[str]:
    """What the log calls them. A simulated person is nobody, whoever else has their name."""
    names = [] if log.simulated else [row["participant"] for row in log.participants()]
    return [each for each in names if is_same_person(each, name)]


def holdings(typed: str) -> Holdings:
    name, logs, unreadable, logged_as = profile_path(typed).stem, [], {}, []
    for path in all_logs():
        try:
            with reading(path) as log:
                if found := spellings(log, name):
                    logs.append(path)
                    logged_as += found
        except InputError as error:
            if Mentions(name).may_be_in(path):
                unreadable[path] = str(error)
    return Holdings(name if profile_path(name).exists() or not logs else logged_as[0], tuple(logs), unreadable)
