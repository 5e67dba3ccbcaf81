"""A person's own pictures and recorded words. They are on the disk only because the operator added them."""

import hashlib
from typing import Literal, get_args

from gazearm.errors import InputError
from gazearm.files import write_atomically
from gazearm.people import keepsakes_folder

Kind = Literal["picture", "word"]

OWN_PICTURE = "picture-to-look-at"


def key_for(kind: Kind, routine: str) -> str:
    """A file's name, whatever the routine is called."""
    return f"{kind}-{hashlib.sha256(routine.casefold().encode()).hexdigest()[:16]}"


def load_keepsakes(profile: str) -> dict[str, bytes]:
    folder = keepsakes_folder(profile)
    try:
        paths = (path for kind in get_args(Kind) for path in folder.glob(f"{kind}-*") if path.is_file())
        return {path.name: path.read_bytes() for path in paths}
    except OSError as error:
        raise InputError(f"Cannot read {folder}: {error.strerror}. Check its permissions.") from error


def save_keepsake(profile: str, key: str, content: bytes | None) -> None:
    """None removes it."""
    path = keepsakes_folder(profile) / key
    if content is not None:
        write_atomically(path, content)
        return
    try:
        path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot delete {path}: {error.strerror}. Check its permissions.") from error
