"""What is left of a person in the data folder besides their profile and the logs."""

import contextlib
import html
import re
import time
import zipfile
from pathlib import Path

from gazearm.files import data_folder
from gazearm.people import is_same_person, profiles_folder
from gazearm.study.analysis import outputs
from gazearm.study.term.mentions import Mentions
from gazearm.study.term.page import CSV_BEGINNING, PAGE_BEGINNING
from gazearm.study.term.parcel import owner_of

_ABANDONED_S = 60.0  # a newer draft may be one that another gazearm is about to put in place
_HEAD_BYTES = 2000
_TEXT = (".csv", ".htm", ".html", ".json", ".md", ".toml", ".txt")
_PICTURE = re.compile(r"base64,[\w+/=]+")


def clear_leftovers(name: str) -> list[Path]:
    """Delete what gazearm made of them. Gives the other files that name them, which may be others' too."""
    mentions, mentioning = Mentions(name), []
    outputs.drop_notes(
        lambda log, output: _is_gone(log) or any(mentions.is_in(_own_part(each)) for each in (log, output))
    )
    for path in sorted(data_folder().rglob("*")):
        if path.is_relative_to(profiles_folder()) and not path.name.startswith(".draft-"):
            if _is_a_stray_copy(path) and (mentions.is_in(path.name) or _names(path, mentions)):
                mentioning.append(path)
        elif path.name.startswith(".draft-") and path.is_file():
            with contextlib.suppress(FileNotFoundError):
                if time.time() - path.stat().st_mtime > _ABANDONED_S or mentions.may_be_in(path):
                    path.unlink()
        elif path.name.endswith(".sqlite-journal"):
            if not path.with_name(path.name.removesuffix("-journal")).exists():
                path.unlink()
        elif not path.is_file() or path.name.endswith((".sqlite", ".sqlite-lock")):
            mentioning += [path] * mentions.is_in(path.name)
        elif is_same_person(_made_for(path), name):
            path.unlink()
        elif mentions.is_in(path.name) or (path.parent.name != "outputs" and _names(path, mentions)):
            mentioning.append(path)
    return mentioning


def _is_gone(log: Path) -> bool:
    """One that is elsewhere may be on a disk that is unplugged."""
    return log.is_relative_to(data_folder().resolve()) and not log.exists()


def _own_part(path: Path) -> str:
    """The computer's user may have the same name."""
    roots = (root for root in (data_folder().resolve(), Path.home()) if path.is_relative_to(root))
    return str(next((path.relative_to(root) for root in roots), path))


def _is_a_stray_copy(path: Path) -> bool:
    """Not a profile: another person's name may have this one in it, as Sam B has Sam."""
    return path.parent == profiles_folder() and path.is_file() and path.suffix != ".json"


def _names(path: Path, mentions: Mentions) -> bool:
    if path.suffix.lower() not in _TEXT:
        return mentions.may_be_in(path)
    with path.open(encoding="utf-8", errors="replace") as lines:
        return any(mentions.is_in(_PICTURE.sub("", line)) for line in lines)


def _made_for(path: Path) -> str:
    """Whose progress page, figures or archive this is, if it is one."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES).decode(errors="replace")
    if head.startswith(PAGE_BEGINNING) and (title := re.search("<title>Progress: (.*)</title>", head)):
        return html.unescape(title[1])
    if head.startswith(CSV_BEGINNING) and (first := re.search(r'\n"([^"]*)"', head)):
        return first[1]
    with contextlib.suppress(zipfile.BadZipFile, ValueError), zipfile.ZipFile(path) as archive:
        return owner_of(archive)[1]
    return ""
