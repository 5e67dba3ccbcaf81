"""Free use and a study, opened in the same way from the command line and from the home page."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from gazearm.activities.study.conductor import Study
from gazearm.activities.visit.free_use import FreeUse
from gazearm.control.own_code import is_own
from gazearm.control.play.playset import load_playset
from gazearm.control.scene import example_scene, load_scene
from gazearm.ending import Ending
from gazearm.files import data_folder
from gazearm.launch import Options, Say, launched
from gazearm.live.logbook import free_use_log
from gazearm.live.loop import Session
from gazearm.study.design.protocol import Protocol, load_protocol
from gazearm.study.design.roster import read_roster
from gazearm.study.design.schedule import Planner
from gazearm.study.log.reader import LOG_NAME, open_log
from gazearm.study.run.recorder import recording
from gazearm.web.server import Server

Opened = Iterator[tuple[Session, Server]]


@contextlib.contextmanager
def free_use(table_name: str, activity: str, options: Options, ending: Ending, say: Say, log: bool = True) -> Opened:
    """`options` are for all but the scene. An empty name is the simulator's table, or a bare one for a real arm."""
    is_simulated, playset = options.arm.lower() in ("", "sim"), load_playset(activity) if activity else None
    scene = table = load_scene(table_name) if table_name else example_scene("blocks" if is_simulated else "empty")
    if playset:
        scene = playset.table if is_simulated and not table_name else playset.laid_on(table)
    # The log is opened last, so that a failed start leaves none, and closed last, once the arm has stopped.
    with contextlib.ExitStack() as closing, launched(replace(options, scene=scene), ending, say) as (session, server):
        session.activity = FreeUse(session, table_name, table, activity, playset)
        if log:
            recorder = closing.enter_context(free_use_log())
            session.logbook.open(recorder)
            say(f"Logging to {recorder.writer.path} (--no-log turns this off).")
        yield session, server


def study_log_path(protocol: str, folder: Path | None = None) -> Path:
    return (folder or data_folder() / "studies" / Path(protocol).stem.lower()) / LOG_NAME


@contextlib.contextmanager
def study(
    protocol: str, path: Path, table_name: str, options: Options, ending: Ending, say: Say, roster: Path | None = None
) -> Opened:
    """`options` are for all but the scene, which without a name is the protocol's."""
    design = _design(protocol, path)
    design.load_modes(live=True)
    bookings = read_roster(roster, design) if roster else []
    planner = Planner(design, load_scene(table_name or design.scene))
    options = replace(options, scene=planner.scene_of(planner.sample))
    with recording(path, design) as recorder, launched(options, ending, say) as (session, server):
        session.activity = Study(session, recorder, planner, bookings)
        say(f"{'Resuming' if recorder.courses else 'Logging'} the study in {path}")
        yield session, server


def _design(protocol: str, log_path: Path) -> Protocol:
    design = load_protocol(protocol)
    if log_path.exists() and not Path(protocol).is_file():  # an example may have changed since the study began
        with open_log(log_path) as log:
            begun = log.protocol if log.protocol and log.protocol.title == design.title else design
        if not any(is_own(condition.mode) for condition in begun.conditions):  # a log never runs code
            return begun
    return design
