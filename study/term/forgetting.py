"""Erasing a person from the whole data folder. Cut short at any point, it can be repeated."""

import contextlib
import json
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import data_folder, explained
from gazearm.people import delete_profile, drawings_folder, keepsakes_folder
from gazearm.study.analysis import outputs
from gazearm.study.log.reader import open_log, sole_writer, withdrawal_digest
from gazearm.study.log.withdrawal import erase, free_use_folder
from gazearm.study.term.holdings import Holdings, all_logs, holdings, reading, spellings
from gazearm.study.term.leftovers import clear_leftovers
from gazearm.study.term.mentions import Mentions

_MOST_NAMED = 3
# The columns of JSON that may hold what somebody typed.
_TYPED = {"study": "protocol", "sessions": "details", "entries": "data", "segments": "setup"}


def forgettable(name: str) -> Holdings:
    """With the studies that keep only a mark of their withdrawal. Refuses if there is nothing to forget."""
    held = holdings(name)
    digest = withdrawal_digest(held.name)
    held = replace(
        held, logs=tuple(path for path in all_logs() if path in held.logs or _lists_as_withdrawn(path, digest))
    )
    held.refuse_unknown()
    held.refuse_unreadable("Nothing was erased")
    return held


def forget(name: str) -> str:
    """Says what went, and what remains."""
    held = forgettable(name)
    name, logs = held.name, held.logs
    for path in logs:
        _refuse_if_held(path)
    try:
        outside, troubles = [], []
        for path in logs:
            made = outputs.made_from(path)
            outside += [output for output in made if not _is_inside(output) and _holds(path, name)]
            troubles += _erase_from(path, name, {output: made[output] for output in made if _is_inside(output)})
        outside += [path for path in outputs.logs() if not _is_inside(path) and _holds(path, name)]
        mentioning = clear_leftovers(name) + [path for path in all_logs() if _is_mentioned(path, name)]
        had_files = keepsakes_folder(name).exists()
        had_profile = delete_profile(name)
    except OSError as error:
        raise InputError(f"{name} is only partly erased. {explained(error)} Then forget them again.") from error
    went = ["profile, pictures, words and drawings" if had_files else "profile"] * (had_profile or had_files)
    went += [f"part of {len(logs)} log{'s' * (len(logs) > 1)}"] * bool(logs)
    said = [f"{name} is forgotten. That erased their {', and their '.join(went) or 'files'}.", *troubles]
    if mentioning:
        said.append(
            f"Their name also appears in what is not theirs alone, which is left as it is: {_listed(mentioning)}."
        )
    if any(drawings_folder(None).glob("*.svg")):
        said.append(f"Drawings that were made with no profile stay in {drawings_folder(None)}.")
    among = f", among them {_listed(outside)}" if outside else ""
    return " ".join([*said, f"Backups, printouts and files outside the data folder are not changed{among}."])


def _refuse_if_held(path: Path) -> None:
    try:
        with sole_writer(path):
            if not os.access(path, os.W_OK):
                raise InputError(f"{path} is read-only. Change its permissions.")
    except InputError as error:
        raise InputError(f"Nothing was erased. {error}") from error


def _erase_from(path: Path, name: str, made: dict[Path, dict[str, object]]) -> list[str]:
    """Its reports and exports go first, while the log still shows that they need to, and are then made again."""
    with sole_writer(path):
        with open_log(path) as log:
            theirs = spellings(log, name)
            # Free use has no report, so a page beside it is somebody's own.
            made = {output: options for output, options in made.items() if theirs and (log.protocol or output.is_dir())}
            for output in made:
                outputs.remove(output)
            can_be_resumed = log.protocol and path.parent != free_use_folder()
            is_theirs_alone = not (can_be_resumed or path.is_symlink()) and len(theirs) == len(log.participants())
            if not is_theirs_alone:
                with log.db:
                    for participant in theirs:
                        erase(log, participant)
                    if log.has_table("withdrawals"):
                        log.db.execute("DELETE FROM withdrawals WHERE digest = ?", (withdrawal_digest(name),))
                log.db.execute("VACUUM")
        if is_theirs_alone:
            path.unlink()
    troubles = []
    for output, options in made.items() if not is_theirs_alone else ():
        try:
            outputs.make_again(path, output, options)
        except InputError as error:
            troubles.append(f"{output} is deleted, and could not be made again without them. {error}")
    return troubles


def _lists_as_withdrawn(path: Path, digest: str) -> bool:
    with contextlib.suppress(InputError), reading(path) as log:
        return not log.simulated and digest in log.withdrawals()
    return False


def _holds(path: Path, name: str) -> bool:
    with contextlib.suppress(InputError), reading(path) as log:
        return bool(spellings(log, name))
    return False


def _is_mentioned(path: Path, name: str) -> bool:
    """As in a note about someone else, which is that person's record, or in the name of a toy."""
    mentions = Mentions(name)
    with contextlib.suppress(InputError), reading(path) as log:
        texts = (row[column] for table, column in _TYPED.items() for row in log.rows(f"SELECT {column} FROM {table}"))
        return any(mentions.is_in(text) for stored in texts for text in _words(json.loads(stored or "null")))
    return False


def _words(stored: object) -> Iterator[str]:
    if isinstance(stored, str):
        yield stored
    for part in stored.values() if isinstance(stored, dict) else stored if isinstance(stored, list) else ():
        yield from _words(part)


def _is_inside(path: Path) -> bool:
    return path.resolve().is_relative_to(data_folder().resolve())


def _listed(paths: list[Path]) -> str:
    more = f" and {len(paths) - _MOST_NAMED} more" if len(paths) > _MOST_NAMED else ""
    return ", ".join(map(str, paths[:_MOST_NAMED])) + more
