"""Bundled examples, one folder for each kind. An example's name serves wherever a file does."""

from pathlib import Path

from gazearm.errors import InputError

_FOLDER = Path(__file__).parent


def names(kind: str) -> list[str]:
    """The examples in the folder `kind`, such as "scenes"."""
    return sorted(path.stem for path in (_FOLDER / kind).glob("*.*"))


def find(name_or_path: str | Path, *kinds: str) -> Path:
    """The user's file if there is one, or else the bundled example of that name."""
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    for kind in kinds:
        for path in (_FOLDER / kind).glob("*.*"):
            if path.stem == str(name_or_path).lower():
                return path
    known = ", ".join(name for kind in kinds for name in names(kind))
    raise InputError(f"There is no file or example called '{name_or_path}'. Give a file's path or one of: {known}.")
