"""A researcher's own class, written FILE.py:Class. It runs only when a command or its protocol names it."""

import hashlib
import re
import sys
import traceback
import types
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Self, TypeVar

from gazearm.errors import InputError
from gazearm.files import read_text

Base = TypeVar("Base")

_WRITTEN = re.compile(r"(.+\.py):(\w+)", re.IGNORECASE)

hashes: dict[str, str] = {}  # the SHA-256 of each file that has been run, by the name of its class, for the log


def is_own(written: str) -> bool:
    return bool(_WRITTEN.fullmatch(written))


def short_name(written: str) -> str:
    """Without the folder, whose name may be a person's. A Windows path parses with either slash."""
    file, _, name = written.rpartition(":")
    return f"{PureWindowsPath(file).name}:{name}"


@dataclass(frozen=True)
class OwnClass:
    """It holds the file's text, so that an edit in the middle of a run changes nothing."""

    path: Path
    name: str
    source: str
    sha256: str

    @classmethod
    def read(cls, written: str) -> Self:
        file, _, name = written.rpartition(":")
        path = Path(file).expanduser().absolute()
        return cls(path, name, read_text(path), hashlib.sha256(path.read_bytes()).hexdigest())

    def __str__(self) -> str:
        return f"{self.path.name}:{self.name}"

    def load(self, base: type[Base]) -> type[Base]:
        module_name = f"gazearm_own_{self.sha256[:16]}"
        if module_name not in sys.modules:
            module = sys.modules[module_name] = types.ModuleType(module_name)
            module.__file__ = str(self.path)
            try:
                exec(compile(self.source, self.path, "exec"), vars(module))
            except (Exception, SystemExit) as error:
                del sys.modules[module_name]
                raise InputError(self.explain(error)) from error
        found = getattr(sys.modules[module_name], self.name, None)
        if not (isinstance(found, type) and base in found.__mro__):
            raise InputError(f"{self.path} has no class {self.name} that derives from {base.__name__}.")
        hashes[str(self)] = self.sha256
        return found

    def explain(self, error: BaseException) -> str:
        lines = [
            frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(self.path)
        ]
        return f"{self} raised {type(error).__name__}{f' at line {lines[-1]}' if lines else ''}: {error!s:.200}."
