"""What a person's archive holds, and unpacking one that anybody may have made."""

import io
import json
import re
import shutil
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Literal

from pydantic import BaseModel

from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.people import checked_name

MANIFEST, PROFILE, KEEPSAKES, LOGS = "person.json", "profile.json", "keepsakes", "logs"

MAX_ARCHIVE_BYTES = 2_000_000_000
MAX_FILES = 20_000
MAX_FILE_BYTES = 50_000_000  # of anything but a log
_MOST_GROWTH, _GROWTH_FREE_BYTES = 40, 50_000_000  # even a log in which nothing happens packs less tightly than this
_MAX_MANIFEST_BYTES = 10_000
_FILE_ENTRY = b"PK\x01\x02"
_SAFE_PART = re.compile(r'(?![.])[^\\/:*?"<>|\x00-\x1f]{1,120}(?<![. ])')
_NOT_OURS = "That is not a person's archive. Choose a zip file that gazearm exported, as it was saved."


class Manifest(BaseModel):
    gazearm_person: Literal[1]  # the archive's format
    name: str


@dataclass(frozen=True)
class Parcel:
    name: str
    profile: Path | None
    keepsakes: dict[PurePosixPath, Path]  # by their place in the person's folder
    logs: list[Path]


def refuse_too_large(size_bytes: int) -> None:
    if size_bytes > MAX_ARCHIVE_BYTES:
        raise InputError(f"That file is larger than the limit of {MAX_ARCHIVE_BYTES / 1e9:g} GB. Is it the right one?")


def unpack(content: bytes, folder: Path) -> Parcel:
    """Every limit is checked before anything is unpacked. No name in the archive is used as a path in `folder`."""
    refuse_too_large(len(content))
    if content.count(_FILE_ENTRY) > MAX_FILES:
        raise InputError(f"That archive has more than the limit of {MAX_FILES:,} files. Is it the right one?")
    if not content.startswith(b"PK"):
        raise InputError(_NOT_OURS)
    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            root, name = owner_of(archive)
            members = _wanted(archive, root)
            _refuse_growth(list(members.values()), len(content), folder)
            paths = {within: folder / str(number) for number, within in enumerate(members)}
            for within, member in members.items():
                with archive.open(member) as packed, paths[within].open("wb") as file:
                    shutil.copyfileobj(packed, file)
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError("That archive is damaged, or was only partly copied. Copy or export it again.") from error
    return Parcel(
        name,
        paths.get(PurePosixPath(PROFILE)),
        {within.relative_to(KEEPSAKES): path for within, path in paths.items() if within.parts[0] == KEEPSAKES},
        [path for within, path in paths.items() if within.parts[0] == LOGS],
    )


def owner_of(archive: zipfile.ZipFile) -> tuple[str, str]:
    """The folder that holds it all, which one that was unzipped and zipped again has, and the person's name."""
    found = [each for each in archive.infolist() if re.fullmatch(rf"([^/]+/)?{re.escape(MANIFEST)}", each.filename)]
    if len(found) != 1 or found[0].file_size > _MAX_MANIFEST_BYTES:
        raise InputError(_NOT_OURS)
    _refuse_odd_packing(found[0])
    with archive.open(found[0]) as file:
        table = json.loads(file.read(_MAX_MANIFEST_BYTES))
    if not (isinstance(table, dict) and isinstance(version := table.get("gazearm_person"), int)):
        raise InputError(_NOT_OURS)
    if version > 1:
        raise InputError(f"That archive was exported by a newer gazearm (format {version}). Update gazearm.")
    return found[0].filename.removesuffix(MANIFEST), checked_name(validated(Manifest, table, "That archive").name)


def _wanted(archive: zipfile.ZipFile, root: str) -> dict[PurePosixPath, zipfile.ZipInfo]:
    members = {}
    for member in archive.infolist():
        within = member.filename.removeprefix(root)
        top, *rest = within.split("/")
        is_wanted = within == PROFILE or (rest and (top == KEEPSAKES or (top == LOGS and within.endswith(".sqlite"))))
        if member.is_dir() or not is_wanted or (rest[-1:] == [".DS_Store"]):
            continue
        if len(rest) > 4 or not all(_is_safe(part) for part in rest):
            raise InputError(f"That archive has a file with the unsafe name {member.filename!r:.80}. Export it again.")
        if top != LOGS and member.file_size > MAX_FILE_BYTES:
            raise InputError(f"{within:.80} in that archive is over the limit of {MAX_FILE_BYTES / 1e6:g} MB.")
        _refuse_odd_packing(member)
        members[PurePosixPath(within)] = member
    if any(parent in members for within in members for parent in within.parents):
        raise InputError(_NOT_OURS)
    return members


def _is_safe(part: str) -> bool:
    return bool(_SAFE_PART.fullmatch(part)) and len(part.encode()) < 200 and not PureWindowsPath(part).is_reserved()


def _refuse_odd_packing(member: zipfile.ZipInfo) -> None:
    """Python unpacks only these two a bounded piece at a time."""
    if member.flag_bits & 1:
        raise InputError("That archive is locked with a password. Unzip it, and zip it again without one.")
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise InputError(_NOT_OURS)


def _refuse_growth(members: list[zipfile.ZipInfo], packed_bytes: int, folder: Path) -> None:
    unpacked_bytes = sum(member.file_size for member in members)
    if unpacked_bytes > _GROWTH_FREE_BYTES + _MOST_GROWTH * packed_bytes:
        raise InputError(
            f"That archive would unpack to {unpacked_bytes / 1e6:,.0f} MB, far more than a real one could."
        )
    if 1.5 * unpacked_bytes > shutil.disk_usage(folder).free:
        raise InputError(f"That archive needs {1.5 * unpacked_bytes / 1e6:,.0f} MB of free disk. Free some space.")
