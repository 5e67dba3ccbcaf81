"""`gazearm study ...`: from protocol to statistics."""

from pathlib import Path
from typing import Annotated

import typer

from gazearm.cli import options
from gazearm.cli.study_output import echo_power, echo_symbols, make_outputs_again, progress_bar
from gazearm.ending import Ending
from gazearm.errors import GazearmError, InputError

app = typer.Typer(help="Run a user study, from protocol to statistics.", no_args_is_help=True)

ProtocolName = Annotated[
    str,
    typer.Argument(help="A protocol's file, or an example: reach-study, pick-and-place, steer-or-joystick, pointing."),
]
LogPath = Annotated[Path, typer.Argument(help="A log, or the folder that holds its log.sqlite.")]
LogTimes = Annotated[bool, typer.Option("--log-times", help="Test the logarithms of the times.")]


@app.command()
def run(
    protocol: ProtocolName,
    out: Annotated[
        Path | None, typer.Option(help="The study's folder; give it again to resume. Otherwise in the data folder.")
    ] = None,
    roster: Annotated[
        Path | None, typer.Option(help="A CSV or .xlsx file with the columns pseudonym and group.")
    ] = None,
    gaze: options.Gaze = "",
    arm: options.Arm = "",
    scene: options.SceneName = "",
    table_camera: options.TableCamera = None,
    no_table_camera: options.NoTableCamera = False,
    markers: options.Markers = False,
    port: options.Port = 0,
    browser: options.Browser = True,
) -> None:
    """Lead the operator through a study, or resume it."""
    from gazearm.launch import Options, serve
    from gazearm.sessions import study, study_log_path

    path = study_log_path(protocol, out)
    chosen = Options(
        gaze=gaze, arm=arm, table_camera=table_camera, no_table_camera=no_table_camera, port=port, markers=markers
    )
    with Ending() as ending, study(protocol, path, scene, chosen, ending, typer.echo, roster) as (session, server):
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
    with progress_bar() as progress:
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
    share: Annotated[
        bool, typer.Option("--share", help="Recode the pseudonyms, and drop free text and dates.")
    ] = False,
) -> None:
    """Write the data as CSV, with a dictionary, the protocol and an R script."""
    with progress_bar() as progress:
        from gazearm.study.analysis import export as exporting
        from gazearm.study.log.reader import export_folder, open_log

        with open_log(log) as opened:
            paths = exporting.export(opened, out or export_folder(opened.path, share), progress, share)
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
    with progress_bar() as progress:
        from gazearm.study.analysis.effects import Choices
        from gazearm.study.analysis.report import write_report
        from gazearm.study.log.reader import open_log

        with open_log(log) as opened:
            page = out or opened.path.parent
            page = page / "report.html" if page.is_dir() or not page.suffix else page
            findings = write_report(opened, page, Choices(log_times, drop_timeouts), progress)
    for finding in findings:
        lead = ["With simulated people:"] if opened.simulated else []
        echo_symbols(" ".join([*lead, finding.sentence, *finding.cautions]))
    typer.echo(f"Saved the report in {page}")


@app.command()
def power(
    protocol: ProtocolName,
    pilot: Annotated[Path | None, typer.Option(help="A log whose means and scatter are taken as the truth.")] = None,
    effect: Annotated[
        float | None, typer.Option(min=0, max=10, help="Cohen's f for each effect. [default: 0.25, a medium one]")
    ] = None,
    correlation: Annotated[
        float | None, typer.Option(min=0, max=0.99, help="Between one person's repeated measures. [default: 0.5]")
    ] = None,
    size: Annotated[
        list[int] | None, typer.Option(min=2, max=500, help="People in each group. May be repeated.")
    ] = None,
    log_times: LogTimes = False,
) -> None:
    """Estimate the power of the report's main ANOVA by simulation, at the planned size and larger ones."""
    from gazearm.study.analysis import power as estimating
    from gazearm.study.analysis import results
    from gazearm.study.analysis.effects import Choices
    from gazearm.study.analysis.report import trial_table
    from gazearm.study.design.protocol import load_protocol
    from gazearm.study.log.reader import open_log

    design = load_protocol(protocol)
    truth: estimating.Stated | estimating.Pilot
    if pilot is None:
        truth = estimating.Stated(0.25 if effect is None else effect, 0.5 if correlation is None else correlation)
        if not truth.f + truth.correlation >= 0:
            raise InputError("--effect and --correlation must be numbers.")
        basis = f"Cohen's f = {truth.f:g} for each effect, and a correlation of {truth.correlation:g} within a person"
    elif (effect, correlation) != (None, None):
        raise InputError("A pilot gives its own effects and correlation. Give --pilot, or --effect and --correlation.")
    else:
        with open_log(pilot) as log:
            trials = trial_table(results.trial_rows(log))
            groups = {person["participant"]: person["group"] for person in results.participant_rows(log)}
        truth = estimating.Pilot.of(design, trials[trials.counts == 1], groups, Choices(log_times))
        basis = f"the means and scatter of {truth.people} {'simulated ' * log.simulated}people as the truth"
    planned = [tuple(round(times * group.size) for group in design.groups) for times in (1, 1.5, 2, 3)]
    each = [(count,) * len(design.groups) for count in size] if size else planned
    found = {sizes: estimating.power(design, truth, list(sizes)) for sizes in each}
    typer.echo(f"Power at the .05 level, from {estimating.RUNS:,} simulated studies each, with {basis}:")
    echo_power(found)
    if pilot:
        typer.echo(
            "A small pilot often overstates an effect. Try the smallest effect that would matter, with --effect."
        )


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
    mode: Annotated[list[str] | None, typer.Option(help="For --check: a FILE.py:Class that the log used.")] = None,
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
            from gazearm.control.modes.own import load_modes

            load_modes(mode or [], live=False)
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
    """Erase one participant from a log, its reports and its exports, and delete their profile, for good."""
    from gazearm.study.log import withdrawal
    from gazearm.study.log.reader import open_log

    with open_log(log) as opened:
        name = opened.participant_named(pseudonym)
        attempts = sum(trial["participant"] == name for trial in opened.trials())
    also = "its reports and exports" + ("" if opened.simulated else ", and delete their profile")
    question = f"Erase {name} ({attempts} attempts at trials) from {opened.path}, {also}? There is no undo."
    if not (yes or typer.confirm(question)):
        raise InputError("Nothing was erased.")
    had_profile = withdrawal.withdraw(opened.path, name)
    typer.echo(f"{name} is erased from the log{', and their profile is deleted' * had_profile}.")
    make_outputs_again(opened.path)
    for path in [] if opened.simulated else withdrawal.free_use_logs_with(name):
        typer.echo(f"{path} may still hold their data: withdraw them there too.")
    typer.echo("Backups, and copies that were moved or made on another computer, are not changed.")
