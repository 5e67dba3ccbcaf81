"""Who has a profile, and where each person's files are. This loads nothing slow, so the home page can ask at once."""

import re
import shutil
import unicodedata
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import data_folder

MAX_NAME_LENGTH = 40
NO_PROFILE = "unnamed"  # what a log calls whoever sits down without one
DRAWING_STAMP = "%Y-%m-%d %H.%M.%S"
_WINDOWS_DEVICES = re.compile(r"con|prn|aux|nul|(com|lpt)[0-9¹²³]")


def checked_name(name: str) -> str:
    """`name`, trimmed, if it is safe as a file name on every system."""
    tidy = unicodedata.normalize("NFC", str(name)).strip()
    plain = all(letter in " -_" or unicodedata.category(letter)[0] in "LMN" for letter in tidy)
    if not (plain and tidy[:1].isalnum() and len(tidy) <= MAX_NAME_LENGTH):
        raise InputError(
            f"{name!r:.60} cannot name a profile. Use a pseudonym such as P01: up to {MAX_NAME_LENGTH} letters, "
            "digits, spaces, - and _, beginning with a letter or digit."
        )
    if _WINDOWS_DEVICES.fullmatch(tidy.lower()):
        raise InputError(f"{name!r} cannot name a profile, because Windows reserves it. Choose another.")
    return tidy


def is_same_person(name: str, other: str) -> bool:
    """Letter case, and the way in which an accent is encoded, make no difference."""
    return unicodedata.normalize("NFC", name).lower() == unicodedata.normalize("NFC", other).lower()


def list_profiles() -> list[str]:
    return sorted((path.stem for path in profiles_folder().glob("*.json")), key=str.lower)


def profiles_folder() -> Path:
    return data_folder() / "profiles"


def profile_path(name: str) -> Path:
    """The file keeps the letter case that it was first saved in, and is found in any."""
    tidy = checked_name(name)
    with_keepsakes = [path.stem for path in profiles_folder().glob("*.added")]
    saved = (known for known in list_profiles() + with_keepsakes if is_same_person(known, tidy))
    return profiles_folder() / f"{next(saved, tidy)}.json"


def keepsakes_folder(name: str) -> Path:
    """Beside the profile, for the person's drawings, and the pictures and words that an operator adds for them."""
    return profile_path(name).with_suffix(".added")


def drawings_folder(owner: str | None) -> Path:
    return (keepsakes_folder(owner) if owner else data_folder()) / "drawings"


def delete_profile(name: str) -> bool:
    """With the pictures, words and drawings that are kept beside it. False if there was no such profile."""
    path = profile_path(name)
    try:
        if keepsakes_folder(name).exists():
            shutil.rmtree(keepsakes_folder(name))
        path.unlink()
    except FileNotFoundError:
        return False
    except OSError as error:
        raise InputError(f"Cannot delete {path}: {error.strerror}. Check its permissions.") from error
    return True
