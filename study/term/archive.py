"""All that is held on a person as one zip file, for another computer or a parent, and taking one in."""

import contextlib
import hashlib
import io
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from gazearm.errors import InputError
from gazearm.files import draft_beside, explained, write_atomically
from gazearm.people import keepsakes_folder, profile_path
from gazearm.study.log.portion import copy_portion, refuse_other_tables
from gazearm.study.log.reader import open_log
from gazearm.study.log.withdrawal import free_use_folder
from gazearm.study.term import parcel
from gazearm.study.term.holdings import Holdings, holdings, reading, spellings
from gazearm.study.term.page import Record
from gazearm.study.term.parcel import Manifest, Parcel
from gazearm.study.term.visits import Index, read_visits

if TYPE_CHECKING:
    from gazearm.gaze.profile import Profile


class Namesake(InputError):
    def __init__(self, name: str) -> None:
        self.name = name
        super().__init__(
            f"Nothing was imported, because there is already a {name} here, who has no visit in common with the "
            f"archive and may be someone else. Forget the {name} who is here, or import the archive under "
            "another name with 'gazearm person import FILE --as NAME'."
        )


def export_person(name: str) -> bytes:
    held, file = holdings(name), io.BytesIO()
    held.refuse_unknown()
    held.refuse_unreadable("Nothing was exported")
    record, folder = Record.of(held.name), keepsakes_folder(held.name)
    zipping = zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1, strict_timestamps=False)
    with _scratch() as scratch, zipping as archive:
        archive.writestr(parcel.MANIFEST, Manifest(gazearm_person=1, name=held.name).model_dump_json())
        archive.writestr("progress.html", record.page())
        archive.writestr("progress.csv", record.csv())
        if profile_path(held.name).exists():
            archive.write(profile_path(held.name), parcel.PROFILE)
        for path in sorted(folder.rglob("*")):
            within = path.relative_to(folder)
            if path.is_file() and not any(part.startswith(".") for part in within.parts):
                archive.write(path, f"{parcel.KEEPSAKES}/{within.as_posix()}")
        for path in held.logs:
            with open_log(path) as log:
                for participant in spellings(log, held.name):
                    portion = scratch / "portion"
                    copy_portion(log, participant, portion, held.name)
                    archive.write(portion, f"{parcel.LOGS}/{_file_name(portion, archive.namelist())}")
                    portion.unlink()
    return file.getvalue()


def import_person(content: bytes, name: str | None = None) -> str:
    """Gives their name, which is `name` if they are to have another here.

    Someone who is already here gains what they lack, and keeps their profile and files as they are.
    """
    with _scratch() as scratch, contextlib.ExitStack() as drafts:
        unpacked = parcel.unpack(content, scratch)
        held = holdings(name or unpacked.name)
        profile = _profile(unpacked, held.name)
        logs = [drafts.enter_context(_checked_log(path, unpacked.name, held.name)) for path in unpacked.logs]
        here = Index()
        for path in held.logs:
            here.add(path, held.name)
        _refuse_namesake(held, here, logs, profile)
        # The profile goes last, so that an import which was cut short shows nobody, and can be repeated.
        for draft in logs:
            if here.add(draft, held.name):
                with draft.open("r+b") as file:
                    os.fsync(file.fileno())
                    stamp = hashlib.file_digest(file, "sha256").hexdigest()[:16]
                draft.replace(draft.with_name(f"imported-{stamp}.sqlite"))
        for within, path in unpacked.keepsakes.items():
            if not (kept := keepsakes_folder(held.name) / within).exists():
                write_atomically(kept, path.read_bytes())
        if profile and not profile_path(held.name).exists():
            from gazearm.gaze.profile import save_profile

            save_profile(profile)
    return held.name


@contextlib.contextmanager
def _scratch() -> Iterator[Path]:
    try:
        with tempfile.TemporaryDirectory(prefix="gazearm-") as folder:
            yield Path(folder)
    except OSError as error:
        cause = explained(error) if error.filename else f"{error.strerror}. Check that the disk is not full."
        raise InputError(cause) from error


def _file_name(portion: Path, taken: list[str]) -> str:
    """By the day that it began. A log's own name and folder may say whom else it was for."""
    with open_log(portion) as log:
        day = min((session["started"][:10] for session in log.sessions()), default="enrolled")
    return f"{day}-{1 + sum(each.startswith(f'{parcel.LOGS}/{day}') for each in taken)}.sqlite"


def _profile(unpacked: Parcel, name: str) -> "Profile | None":
    from gazearm.gaze.profile import read_profile

    if unpacked.profile is None:
        return None
    try:
        return read_profile(unpacked.profile, name).model_copy(update={"name": name})
    except InputError as error:
        raise _unusable(error, unpacked.profile, "in the archive") from error


@contextlib.contextmanager
def _checked_log(path: Path, was_called: str, name: str) -> Iterator[Path]:
    """A draft in the data folder, which holds only their rows and has been read to its end."""
    free_use_folder().mkdir(parents=True, exist_ok=True)
    with draft_beside(free_use_folder() / "imported") as draft:
        try:
            refuse_other_tables(path)
            with reading(path) as log:
                if not (participants := spellings(log, was_called)):
                    raise InputError(f"{path} is not theirs. Export them again.")
                copy_portion(log, participants[0], draft, name)
                visits, troubles = read_visits(name, [draft])
                for trouble in troubles:
                    raise InputError(trouble.replace(str(draft), str(path)))
                Record(name, visits, [], []).page().encode()  # whatever is taken in must not spoil their page
        except InputError as error:
            raise _unusable(error, path, "A log in the archive") from error
        path.unlink()
        yield draft


def _unusable(error: InputError, unpacked: Path, called: str) -> InputError:
    """The temporary file's name would mean nothing to them."""
    return InputError(f"Nothing was imported. {str(error).replace(str(unpacked), called)}")


def _refuse_namesake(held: Holdings, here: Index, logs: list[Path], profile: "Profile | None") -> None:
    """Two children may both be P01. A visit in common, or the very same profile, shows that it is one."""
    from gazearm.gaze.profile import load_profile

    theirs = Index()
    for path in logs:
        theirs.add(path, held.name)
    has_visits = bool(here.segments or here.entries)
    is_same = here.overlaps(theirs) if has_visits else load_profile(held.name) in (None, profile)
    if not is_same:
        raise Namesake(held.name)
