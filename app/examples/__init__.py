"""Bundled examples, one folder for each kind. An example's name serves wherever a file does."""

from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import data_folder

_FOLDER = Path(__file__).parent
_SAVED_KINDS = ("scenes", "activities")  # the pages save these, in the data folder


def names(kind: str) -> list[str]:
    """The examples in the folder `kind`, such as "scenes"."""
    return sorted(path.stem for path in (_FOLDER / kind).glob("*.*"))


def bundled(name: str, kind: str) -> Path:
    """The example itself, whatever a user has saved under its name."""
    return _by_name([_FOLDER / kind], "*.*")[name]


def find(name_or_path: str | Path, *kinds: str) -> Path:
    """The user's file if there is one, or else what they saved under that name, or else the bundled example."""
    if Path(name_or_path).is_file():
        return Path(name_or_path)
    name = str(name_or_path).strip().lower()
    saved = _by_name([data_folder() / kind for kind in kinds if kind in _SAVED_KINDS], "*.toml")
    shipped = _by_name([_FOLDER / kind for kind in kinds], "*.*")
    if path := saved.get(name) or shipped.get(name):
        return path
    yours = f" You have saved: {', '.join(saved)}." if saved else ""
    raise InputError(
        f"There is no file or example called '{name_or_path}'.{yours} "
        f"Give a file's path or one of{' those, or an example' if saved else ''}: {', '.join(shipped)}."
    )


def _by_name(folders: list[Path], pattern: str) -> dict[str, Path]:
    return {path.stem.lower(): path for folder in folders for path in sorted(folder.glob(pattern))}
