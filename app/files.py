"""Reading the files that people write, and saving files so that a crash leaves the old one whole."""

import contextlib
import difflib
import errno
import os
import secrets
import tomllib
from collections.abc import Iterator
from pathlib import Path, PurePath
from typing import Any, Literal, TypeVar, get_args, get_origin

import platformdirs
from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from gazearm.errors import InputError

MAX_TEXT_BYTES = 1_000_000
MAX_DEPTH = 20


class FileModel(BaseModel):
    """A table in a TOML file. Keys and fixed choices may be in any letter case; an unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _tidy_keys(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        tidy: dict[str, Any] = {}
        for written, value in table.items():
            key = written.strip().lower().replace("-", "_").replace(" ", "_")
            if key not in cls.model_fields:
                raise ValueError(f"unknown key '{written}'; {suggest(key, list(cls.model_fields))}")
            if key in tidy:
                raise ValueError(f"'{key}' is given twice; keep one")
            is_choice = get_origin(cls.model_fields[key].annotation) is Literal
            if is_choice and isinstance(value, str) and value not in get_args(cls.model_fields[key].annotation):
                value = value.strip().lower()
            tidy[key] = value
        return tidy


Model = TypeVar("Model", bound=BaseModel)


def suggest(word: str, choices: list[str]) -> str:
    """The end of a message about a word that is not among `choices`."""
    close = difflib.get_close_matches(word, choices, n=1)
    return f"did you mean '{close[0]}'?" if close else f"choose from {', '.join(choices)}"


def data_folder() -> Path:
    """Where profiles, saved scenes and session logs live."""
    return Path(os.environ.get("GAZEARM_HOME") or platformdirs.user_data_dir("gazearm", appauthor=False))


def read_text(path: Path, max_bytes: int = MAX_TEXT_BYTES) -> str:
    """A UTF-8 file's text, with any byte-order mark dropped and any line ends made plain."""
    try:
        if path.stat().st_size > max_bytes:
            raise InputError(f"{path} is larger than the limit of {max_bytes / 1e6:g} MB. Is it the right file?")
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Open it, choose Save As, and pick the UTF-8 encoding.") from error
    except OSError as error:
        raise InputError(f"Cannot read {_with_cause(path, error, 'Check the path and its permissions')}") from error


def read_toml(path: Path, model: type[Model]) -> Model:
    if not (text := read_text(path)).strip():
        raise InputError(f"{path} is empty. Save it again, or choose another file.")
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path} is not valid TOML: {error}. Correct that line.") from error
    except RecursionError as error:
        raise InputError(f"{path} has lists or tables nested too deeply. Is it the right file?") from error
    except ValueError as error:  # Python's own limit on the digits of a whole number
        raise InputError(f"{path} has a number with thousands of digits. Correct it.") from error
    _refuse_extremes(table, str(path))
    return validated(model, table, str(path))


def _refuse_extremes(value: object, source: str, depth: int = 0) -> None:
    """What TOML's reader lets through, and would overflow a float or the stack later."""
    if depth > MAX_DEPTH:
        raise InputError(f"{source} has lists or tables nested too deeply. Is it the right file?")
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise InputError(f"{source} has a whole number with more digits than TOML allows. Correct it.")
    for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
        _refuse_extremes(part, source, depth + 1)


def validated(model: type[Model], table: object, source: str) -> Model:
    """`table` as a `model`, or an error that names the first bad entry in `source`."""
    try:
        return model.model_validate(table)
    except ValidationError as error:
        first = error.errors()[0]
        place = " ".join(f"#{part + 1}" if isinstance(part, int) else part for part in first["loc"])
        reason = first["msg"].removeprefix("Value error, ")
        if isinstance(first["input"], str | int | float):
            reason += f" (got {first['input']!r:.40})"
        if first["loc"] == ("format",) and isinstance(first["input"], int) and first["input"] > 1:
            reason = f"version {first['input']} is from a newer gazearm. Upgrade gazearm to open it"
        if first["type"] == "missing":
            reason = "this is missing; add it"
        raise InputError(": ".join(part for part in (source, place, reason) if part)) from error


@contextlib.contextmanager
def draft_beside(path: Path) -> Iterator[Path]:
    """A name under which to write what will replace `path`. Whatever is left under it is removed.

    A file made in a temporary folder would keep that folder's owner-only permissions on Windows, even once moved.
    """
    draft = path.with_name(f".draft-{secrets.token_hex(6)}.tmp")
    try:
        yield draft
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def write_atomically(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft_beside(path) as draft:
            with draft.open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
    except (OSError, ValueError) as error:
        raise InputError(
            f"Cannot save {_with_cause(path, error, 'Free some space or choose another place')}"
        ) from error


def sqlite_uri(absolute: PurePath) -> str:
    """SQLite refuses a server's name where `as_uri` puts it, and takes it as the start of the path."""
    uri = absolute.as_uri()
    return uri if uri.startswith("file:///") else uri.replace("file://", "file:////", 1)


def explained(error: OSError) -> str:
    """For a failure of the file system that nothing nearer had words for."""
    return f"Cannot use {_with_cause(error.filename, error, 'Check the path and its permissions')}"


def _with_cause(path: object, error: Exception, cure: str) -> str:
    if getattr(error, "errno", None) == errno.ENAMETOOLONG:
        return f"{str(path)[:60]}...: the name is too long. Choose a shorter one."
    return f"{path}: {getattr(error, 'strerror', None) or error}. {cure}."
