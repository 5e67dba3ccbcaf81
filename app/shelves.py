"""The names of what is saved in the data folder or bundled. This loads nothing slow, so the home page can ask."""

from itertools import count
from pathlib import Path
from typing import Literal

from gazearm import examples
from gazearm.files import data_folder

Kind = Literal["scenes", "activities", "protocols"]


def saved_path(kind: Kind, name: str) -> Path:
    return data_folder() / kind / f"{name}.toml"


def saved_names(kind: Kind) -> list[str]:
    return sorted(path.stem for path in (data_folder() / kind).glob("*.toml"))


def all_names(kind: Kind) -> list[str]:
    return list(dict.fromkeys(examples.names(kind) + saved_names(kind)))


def path_for_a_copy(kind: Kind, name: str) -> Path:
    """Where to save a changed example, which itself stays as it is."""
    copies = (saved_path(kind, f"my-{name.lower()}" + f"-{number}" * (number > 1)) for number in count(1))
    return next(path for path in copies if not path.exists())
