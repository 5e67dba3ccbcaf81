"""What each of the home page's requests does. These run on the server's workers, and may wait."""

import re
import threading
from concurrent.futures import Future
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from gazearm import files
from gazearm.errors import InputError
from gazearm.home import requests as asks
from gazearm.home.host import Host, OpenSession
from gazearm.live.requests import EmergencyStop, Pause
from gazearm.people import NO_PROFILE, checked_name, is_same_person, profile_path
from gazearm.shelves import Kind, all_names, saved_names, saved_path

if TYPE_CHECKING:
    from gazearm.launch import Options

Answer = dict[str, str]  # `said` to the operator, or an address to `go` to

_LONGEST_WAIT_S = 600


class Jobs:
    """The libraries behind each are loaded when it is first asked for, so that the page opens at once."""

    def __init__(self, host: Host, no_table_camera: bool) -> None:
        self._host, self._no_table_camera = host, no_table_camera
        self._changing_people = threading.Lock()

    def carry_out(self, request: asks.Asked) -> Answer:
        host = self._host
        match request:
            case asks.AddPerson(name=name):
                return {"said": _add_person(name)}
            case asks.Forget(name=name):
                from gazearm.study.term.forgetting import forget

                with self._changing_people:
                    return {"said": _result(host.do(lambda: forget(name)))}
            case asks.RemoveNotes():
                with self._changing_people:
                    return {"said": _result(host.do(partial(_remove_notes, request)))}
            case asks.Play():
                return {"go": self._play(request)}
            case asks.SetUp():
                return {"go": self._set_up(request)}
            case asks.RunStudy():
                return {"go": self._run_study(request)}
            case asks.Simple(action="EmergencyStop"):
                if opened := host.open:
                    opened.session.mailbox.post(EmergencyStop())
            case asks.Simple(action="CheckAgain"):
                host.check()
            case asks.Simple(action="CloseSession"):
                _result(host.do(str))
            case _:
                host.quit()
        return {}

    def import_person(self, content: bytes, name: str | None) -> Answer:
        from gazearm.study.term.archive import Namesake, import_person

        self.pause()
        with self._changing_people:
            try:
                return {"said": f"{import_person(content, name)} has been brought in."}
            except Namesake as error:
                return {"namesake": error.name}

    def add_protocol(self, file_name: str, content: bytes) -> Answer:
        from gazearm.sessions import study_log_path
        from gazearm.study.design.protocol import load_protocol
        from gazearm.study.log.reader import open_log

        name = re.sub(r"\W+", "-", Path(file_name).stem.lower()).strip("-")[:60] or "study"
        path = saved_path("protocols", name)
        with files.draft_beside(path) as draft:
            files.write_atomically(draft, content)
            try:
                design = load_protocol(draft)
            except InputError as error:
                raise InputError(str(error).replace(str(draft), file_name)) from error
            if study_log_path(name).exists():
                with open_log(study_log_path(name)) as log:
                    if log.protocol and (changes := design.changes_from(log.protocol)):
                        raise InputError(
                            f"The study {name} has begun with another {', '.join(changes)}, and its protocol is kept. "
                            "To begin another study, rename your file."
                        )
            draft.replace(path)
        return {"said": f"The protocol {name} is ready to run.", "protocol": name}

    def pause(self) -> None:
        """Before work that could keep the loop waiting."""
        if opened := self._host.open:
            opened.session.mailbox.post(Pause())

    def _play(self, request: asks.Play) -> str:
        if not profile_path(request.person).exists():
            raise InputError(f"There is nobody called {request.person}. Add them first.")
        _must_be_listed("activities", request.activity)
        if (opened := self._host.open) and _can_go_on(opened, request):
            return _change_person(opened, request)

        from gazearm.sessions import free_use

        options = self._options(request.table, request.gaze, request.person)
        opener = partial(free_use, request.table, request.activity, options)
        return _result(self._host.begin(request.table or "The practice table", request, opener, "/")) + "#controls"

    def _set_up(self, request: asks.SetUp) -> str:
        from gazearm.activities.setup.storing import arm_of
        from gazearm.launch import launched_for_setup

        _must_be_listed("scenes", request.table)
        arm = "sim" if request.practise else arm_of(request.table)
        opener = partial(launched_for_setup, arm, 0, reopen=request.table)
        return _result(self._host.begin("The set-up", request, opener, "/operator"))

    def _run_study(self, request: asks.RunStudy) -> str:
        from gazearm.sessions import study, study_log_path

        _must_be_listed("protocols", request.protocol)
        saved = saved_path("protocols", request.protocol)
        protocol = str(saved) if saved.is_file() else request.protocol
        options = self._options(request.table, request.gaze)
        opener = partial(study, protocol, study_log_path(protocol), request.table, options)
        return _result(self._host.begin(f"The study {request.protocol}", request, opener, "/operator"))

    def _options(self, table: str, gaze: str, person: str | None = None) -> "Options":
        from gazearm.control.scene import load_scene
        from gazearm.launch import Options

        _must_be_listed("scenes", table)
        devices = load_scene(table).devices if table else None
        is_unguarded = bool(devices and devices.arm.lower() != "sim" and not devices.table_camera)
        if is_unguarded and not self._no_table_camera:
            raise InputError(
                f"The table {table} has no table camera, so the arm could not stop for hands. Change its set-up, and "
                "choose one. To do without, at 25 mm/s, start the program as 'gazearm --no-table-camera'."
            )
        return Options(gaze=gaze, arm="" if table else "sim", no_table_camera=is_unguarded, profile=person)


def _result(job: Future[str]) -> str:
    return job.result(_LONGEST_WAIT_S)


def _must_be_listed(kind: Kind, name: str) -> None:
    if name and name not in (saved_names(kind) if kind == "scenes" else all_names(kind)):
        raise InputError(f"'{name}' is no longer in the data folder. Choose another.")


def _add_person(name: str) -> str:
    from gazearm.live.profile_file import ProfileFile
    from gazearm.live.seat import GENTLE_START, whole_settings

    if is_same_person(name.strip(), NO_PROFILE):
        raise InputError(f"'{NO_PROFILE}' is what the logs call someone with no profile. Choose another pseudonym.")
    file = ProfileFile(checked_name(name), whole_settings(GENTLE_START))
    if not file.is_new:
        raise InputError(f"There is already someone called {file.as_opened.name}. Choose another pseudonym.")
    return f"{file.as_opened.name} has been added."


def _remove_notes(request: asks.RemoveNotes) -> str:
    from gazearm.study.term.notes import DatedNote, remove_notes

    count = remove_notes(request.name, {DatedNote(*note) for note in request.notes})
    return f"Removed {count} note{'s' * (count != 1)}. Pages and exports that were saved earlier are not changed."


def _can_go_on(opened: OpenSession, request: asks.Play) -> bool:
    """The arm then stays homed, and the cameras open."""
    first, table = opened.opened_by, opened.session.snapshot.status["panel"].get("table")  # saving may rename it
    is_alike = isinstance(first, asks.Play) and (table, first.gaze) == (request.table, request.gaze)
    return is_alike and opened.server.progress is None and not opened.session.finished.is_set()


def _change_person(opened: OpenSession, request: asks.Play) -> str:
    from gazearm.activities.visit.requests import BeginVisit

    begun = opened.session.mailbox.post(BeginVisit(person=request.person, activity=request.activity))
    if refusal := begun.result(_LONGEST_WAIT_S):
        raise InputError(refusal)
    has_own_screen = opened.session.snapshot.now.pages.participant_visible
    return opened.server.address("/operator") if has_own_screen else f"{opened.server.address()}#controls"
