"""`gazearm study ...`: from protocol to statistics."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from gazearm.cli import options
from gazearm.ending import Ending
from gazearm.errors import GazearmError, InputError

app = typer.Typer(help="Run a user study, from protocol to statistics.", no_args_is_help=True)

ProtocolName = Annotated[str, typer.Argument(help="A protocol's file, or an example: reach-study, pick-and-place.")]
LogPath = Annotated[Path, typer.Argument(help="A log, or the folder that holds its log.sqlite.")]
LogTimes = Annotated[bool, typer.Option("--log-times", help="Test the logarithms of the times.")]


@contextlib.contextmanager
def _progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn

    errors, columns = Console(stderr=True), (TextColumn("{task.description}"), BarColumn(), MofNCompleteColumn())
    with Progress(*columns, console=errors, transient=True, disable=not errors.is_terminal) as progress:
        bar = progress.add_task("Starting", total=None)
        yield lambda label, done, total: progress.update(bar, description=label, completed=done, total=total)


@app.command()
def run(
    protocol: ProtocolName,
    out: Annotated[
        Path | None, typer.Option(help="The study's folder; give it again to resume. Otherwise in the data folder.")
    ] = None,
    roster: Annotated[Path | None, typer.Option(help="A CSV file with the columns pseudonym and group.")] = None,
    gaze: options.Gaze = "",
    arm: options.Arm = "",
    scene: options.SceneName = "",
    table_camera: options.TableCamera = None,
    no_table_camera: options.NoTableCamera = False,
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Lead the operator through a study, or resume it."""
    from gazearm.activities.study.conductor import Study
    from gazearm.control.scene import load_scene
    from gazearm.files import data_folder
    from gazearm.launch import Options, launched, serve
    from gazearm.study.design.protocol import load_protocol
    from gazearm.study.design.roster import read_roster
    from gazearm.study.design.schedule import Planner
    from gazearm.study.log.reader import LOG_NAME
    from gazearm.study.run.recorder import recording

    design = load_protocol(protocol)
    bookings = read_roster(roster, design) if roster else []
    planner = Planner(design, load_scene(scene or design.scene))
    path = (out or data_folder() / "studies" / Path(protocol).stem.lower()) / LOG_NAME
    chosen = Options(planner.sample.scene(planner.scene, design), gaze, arm, table_camera, no_table_camera, port=port)
    with (
        Ending() as ending,
        recording(path, design) as recorder,
        launched(chosen, ending, typer.echo) as (session, server),
    ):
        session.activity = Study(session, recorder, planner, bookings)
        typer.echo(f"{'Resuming' if recorder.courses else 'Logging'} the study in {path}")
        serve(session, server, "/operator" if browser else None, typer.echo)
    typer.echo(f"The arm is stopped, and everything is saved in {path}")


@app.command()
def rehearse(
    protocol: ProtocolName,
    out: Annotated[Path, typer.Option(help="The folder for log.sqlite and report.html.")] = Path("rehearsal"),
    person: Annotated[
        list[str] | None, typer.Option(help="A simulated person for every group, or GROUP=PERSON. May be repeated.")
    ] = None,
    seed: Annotated[int | None, typer.Option(min=0, max=2**31 - 1, help="In place of the protocol's.")] = None,
    log_times: LogTimes = False,
) -> None:
    """Run a whole protocol with simulated people, and report on it."""
    with _progress_bar() as progress:
        from gazearm.study.design.protocol import load_protocol
        from gazearm.study.log.reader import LOG_NAME
        from gazearm.study.run import rehearsal

        design = rehearsal.recast(load_protocol(protocol), person or [])
        design = design if seed is None else design.model_copy(update={"seed": seed})
        rehearsal.rehearse(design, out / LOG_NAME, progress, print)
    typer.echo(f"Saved the simulated log in {out / LOG_NAME}")
    report(out / LOG_NAME, log_times=log_times)


@app.command()
def export(
    log: LogPath,
    out: Annotated[Path | None, typer.Option(help="The folder to fill. Otherwise one beside the log.")] = None,
) -> None:
    """Write trials, samples, events, notes, a wide table and a data dictionary as CSV."""
    with _progress_bar() as progress:
        from gazearm.study.analysis import export as exporting
        from gazearm.study.log.reader import export_folder, open_log

        with open_log(log) as opened:
            paths = exporting.export(opened, out or export_folder(opened.path), progress)
    names = ", ".join(path.name for path in paths)
    typer.echo(f"Saved {names}{' of simulated people' if opened.simulated else ''} in {paths[0].parent}")


@app.command()
def report(
    log: LogPath,
    out: Annotated[Path | None, typer.Option(help="The page, or its folder. Otherwise beside the log.")] = None,
    log_times: LogTimes = False,
    drop_timeouts: Annotated[
        bool, typer.Option("--drop-timeouts", help="Treat a time-out as missing, instead of as the time limit.")
    ] = False,
) -> None:
    """Write one self-contained HTML page of results."""
    with _progress_bar() as progress:
        from gazearm.study.analysis.effects import Choices
        from gazearm.study.analysis.report import write_report
        from gazearm.study.log.reader import open_log

        with open_log(log) as opened:
            page = out or opened.path.parent
            page = page / "report.html" if page.is_dir() or not page.suffix else page
            findings = write_report(opened, page, Choices(log_times, drop_timeouts), progress)
    for finding in findings:
        lead = ["With simulated people:"] if opened.simulated else []
        _echo_symbols(" ".join([*lead, finding.sentence, *finding.cautions]))
    typer.echo(f"Saved the report in {page}")


def _echo_symbols(text: str) -> None:
    """Output that Windows sends to a file has no η."""
    encoding = sys.stdout.encoding or "utf-8"
    typer.echo(text.encode(encoding, "namereplace").decode(encoding))


@app.command()
def replay(
    log: LogPath,
    participant: Annotated[str | None, typer.Option(help="Only this pseudonym's trials.")] = None,
    trial: Annotated[
        int | None, typer.Option(min=1, help="Only the trial at this position, practice included.")
    ] = None,
    check: Annotated[
        bool, typer.Option("--check", help="No page: re-run the controller, and compare its commands with the log's.")
    ] = False,
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Show logged trials on a page, or check them against this controller. No arm moves."""
    from gazearm.study.log.reader import open_log
    from gazearm.study.run import replay as replaying

    with open_log(log) as opened:
        trials = replaying.chosen_trials(opened, participant, trial)
        if opened.simulated:
            typer.echo("These are simulated people.")
        if check:
            differing = 0
            for each in trials:
                verdict = replaying.check(opened, each)
                differing += bool(verdict.different)
                typer.echo(f"{replaying.describe(each)}. {verdict}")
            if differing:
                recorded = ", ".join(sorted({session["software"]["gazearm"] for session in opened.sessions()}))
                raise GazearmError(
                    f"{differing} of {len(trials)} trials gave other commands. "
                    f"Use the release ({recorded}) and the kind of computer that recorded them."
                )
            return

        from gazearm.activities.replay import Replay
        from gazearm.control.scene import Scene
        from gazearm.launch import Options, launched, serve

        with Ending() as ending, launched(Options(Scene(), port=port), ending, typer.echo) as (session, server):
            session.activity = Replay(opened, trials)
            typer.echo("The replay is on the operator's page.")
            serve(session, server, "/operator" if browser else None, typer.echo)


@app.command()
def withdraw(
    log: LogPath,
    pseudonym: Annotated[str, typer.Argument(help="Whose data to erase.")],
    yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False,
) -> None:
    """Erase one participant from a log, and delete their profile, for good."""
    from gazearm.study.log import withdrawal
    from gazearm.study.log.reader import open_log

    with open_log(log) as opened:
        name = opened.participant_named(pseudonym)
        attempts = sum(trial["participant"] == name for trial in opened.trials())
    question = f"Erase {name} ({attempts} attempts at trials) from {opened.path}, and their profile? There is no undo."
    if not (yes or typer.confirm(question)):
        raise InputError("Nothing was erased.")
    had_profile = withdrawal.withdraw(opened.path, name)
    typer.echo(f"{name} is erased from the log, and {'their profile is deleted' if had_profile else 'had no profile'}.")
    for path in withdrawal.other_copies(opened.path, name):
        cure = "withdraw them there too" if path.suffix == ".sqlite" else "make it again"
        typer.echo(f"{path} may still hold their data: {cure}.")
    typer.echo("Backups, and any exports or reports saved elsewhere, are not changed.")
