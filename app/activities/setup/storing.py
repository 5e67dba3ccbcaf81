"""Set-ups on the disk: those that were saved under a name, and the work on those that were not finished."""

import contextlib
import re
from datetime import datetime
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from gazearm import examples
from gazearm.activities.setup.draft import Draft, is_real
from gazearm.activities.setup.steps import Step
from gazearm.control.scene import load_scene, save_scene, saved_scene_path
from gazearm.errors import InputError
from gazearm.files import data_folder, read_text, write_atomically


class NameTaken(InputError):
    def __init__(self, name: str) -> None:
        super().__init__(f"There is already a set-up called {name}. Choose another name, or replace it.")
        self.name = name


class Unfinished(BaseModel):
    format: Literal[1] = 1
    when: datetime
    step: Step
    draft: Draft


def arm_of(reopen: str) -> str:
    """The arm that a set-up was made with, or "auto" if it has not been made yet."""
    scene = load_scene(reopen) if reopen else None
    return scene.devices.arm if scene and scene.heights else "auto"


def opened(reopen: str, arm_port: str) -> Draft:
    """A saved set-up, a file or an example; or a blank one."""
    if not reopen:
        return Draft.blank(arm_port)
    path = examples.find(reopen, "scenes").resolve()
    scene, is_saved = load_scene(path), path == saved_scene_path(path.stem).resolve()
    draft = Draft(scene, scene, str(path), path.stem if is_saved else "", cameras_chosen=scene.heights is not None)
    if is_real(arm_port):
        draft.hand_to(arm_port)
    if draft.scene.heights is None:  # it has yet to be set up, which gives the seat its zone
        draft.lay_out(scene.seat, scene.tool)
    return draft


def ready_to_save(draft: Draft, name: str, if_taken: str) -> Draft:
    """A chore. The draft, with whatever it is to keep of the set-up that has this name already."""
    path = saved_scene_path(name)
    if not re.fullmatch(r"\w[\w-]{0,39}", name):
        raise InputError("A name is up to 40 letters, digits and hyphens, with no spaces.")
    if name == draft.name:
        if path.is_file():
            draft.catch_up(load_scene(path))
    elif name in examples.names("scenes"):
        raise InputError(f"{name} is the name of one of gazearm's own example tables. Choose another name.")
    elif path.exists() and if_taken == "refuse":
        raise NameTaken(name)
    elif path.exists() and if_taken == "keep_guards":
        return draft.with_guards_of(load_scene(path))
    return draft


def save(draft: Draft, name: str, arm_port: str) -> None:
    """For the disk's thread."""
    save_scene(draft.scene, saved_scene_path(name), comments_from=Path(draft.source) if draft.source else None)
    discard(draft, arm_port)


def keep(draft: Draft, step: Step, arm_port: str) -> None:
    """For the disk's thread."""
    work = Unfinished(when=datetime.now().astimezone(), step=step, draft=draft)
    write_atomically(_unfinished_path(draft, arm_port), work.model_dump_json().encode())


def discard(draft: Draft, arm_port: str) -> None:
    with contextlib.suppress(OSError):  # it is then only offered once more
        _unfinished_path(draft, arm_port).unlink()


def unfinished(draft: Draft, arm_port: str) -> Unfinished | None:
    """The work that was left on this reopened set-up; or for a blank one, the latest that was left on any."""
    path, found = _unfinished_path(draft, arm_port), []
    for each in [path] if draft.source else path.parent.glob("*.json"):
        with contextlib.suppress(InputError, ValidationError):  # what cannot be read must not bar a new set-up
            found.append(Unfinished.model_validate_json(read_text(each)))
    found = [work for work in found if draft.source in ("", work.draft.source)]
    if work := max(found, key=lambda work: work.when, default=None):
        with contextlib.suppress(InputError):  # saving asks again, and then says what is wrong with the file
            if work.draft.name:
                work.draft.catch_up(load_scene(saved_scene_path(work.draft.name)))
    return work


def _unfinished_path(draft: Draft, arm_port: str) -> Path:
    """Practice with the simulator is kept apart, so that it never takes the place of work on a real table."""
    name = f"change-{Path(draft.source).stem}" if draft.source else "new"
    return data_folder() / "unfinished-setups" / ("real" if is_real(arm_port) else "simulated") / f"{name}.json"
