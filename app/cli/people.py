"""`gazearm progress` and `gazearm person ...`: what is held on one person."""

from pathlib import Path
from typing import Annotated

import typer

from gazearm.errors import InputError

app = typer.Typer(help="Export, import or forget all that is held on a person.", no_args_is_help=True)

Person = Annotated[str, typer.Argument(metavar="PROFILE", help="The name on their profile.")]


def progress(
    profile: Person,
    out: Annotated[
        Path | None, typer.Option(help="A file ending in .html or .csv, or a folder. Otherwise this folder.")
    ] = None,
    csv: Annotated[bool, typer.Option("--csv", help="Save the figures as CSV too, beside the page.")] = False,
) -> None:
    """Write one printable page of a person's progress across all their visits."""
    from gazearm.files import write_atomically
    from gazearm.study.term.page import CSV_BEGINNING, PAGE_BEGINNING, Record

    record = Record.of(profile)
    path = _in_folder(out, f"{record.name}-progress.html")
    if path.suffix.lower() not in (".html", ".htm", ".csv"):
        raise InputError(f"{path} must end in .html for the page, or in .csv for the figures.")
    is_page = path.suffix.lower() != ".csv"
    contents = {path: (record.page().encode(), PAGE_BEGINNING)} if is_page else {}
    if csv or not is_page:
        contents[path.with_suffix(".csv") if is_page else path] = record.csv(), CSV_BEGINNING
    for each, (_, beginning) in contents.items():
        if each.is_file() and each.stat().st_size and not _begins_with(each, beginning.encode()):
            raise InputError(f"{each} is not one that this command wrote, and is left as it is. Choose another --out.")
    for each, (content, _) in contents.items():
        write_atomically(each, content)
    for trouble in record.troubles:
        typer.echo(f"Some visits may be missing. {trouble}", err=True)
    count = len(record.visits)
    typer.echo(f"Saved {count} visit{'s' * (count != 1)} of {record.name} in {' and '.join(map(str, contents))}")


@app.command()
def export(
    profile: Person,
    out: Annotated[Path | None, typer.Option(help="A file ending in .zip, or a folder. Otherwise this folder.")] = None,
) -> None:
    """Save their profile, pictures, words, drawings, logs and progress page as one zip file."""
    from gazearm.files import write_atomically
    from gazearm.people import checked_name
    from gazearm.study.term.archive import export_person

    path = _in_folder(out, f"{checked_name(profile)}.zip")
    if path.suffix.lower() != ".zip":
        raise InputError(f"The archive is a zip file, so {path} must end in .zip.")
    if path.exists():  # an earlier archive may hold visits that are nowhere else
        raise InputError(f"{path} is already there, and is left as it is. Delete it, or choose another --out.")
    write_atomically(path, export_person(profile))
    typer.echo(f"Saved in {path}. It is not encrypted, so pass it on as you would any record of theirs.")


@app.command("import")
def import_(
    file: Annotated[Path, typer.Argument(help="A zip file that 'person export' saved.")],
    name: Annotated[str | None, typer.Option("--as", metavar="NAME", help="Give them another name here.")] = None,
) -> None:
    """Take in a person's archive. Someone who is already here gains what they lack, and loses nothing."""
    from gazearm.study.term.archive import import_person
    from gazearm.study.term.parcel import refuse_too_large

    if not file.is_file():
        raise InputError(f"There is no file at {file}. Give the zip file itself, as it was exported.")
    refuse_too_large(file.stat().st_size)
    name = import_person(file.read_bytes(), name)
    typer.echo(f"{name} is imported. Any profile or file of theirs that was already here is kept as it was.")


@app.command()
def forget(profile: Person, yes: Annotated[bool, typer.Option("--yes", help="Do not ask first.")] = False) -> None:
    """Erase their profile, pictures, words and drawings, and their part of every log in the data folder."""
    from gazearm.study.term import forgetting

    name = forgetting.forgettable(profile).name
    if not (yes or typer.confirm(f"Erase all that is held on {name}, in studies too? There is no undo.")):
        raise InputError("Nothing was erased.")
    typer.echo(forgetting.forget(name))


def _in_folder(out: Path | None, name: str) -> Path:
    return (out or Path()) / name if out is None or out.is_dir() or not out.suffix else out


def _begins_with(path: Path, beginning: bytes) -> bool:
    with path.open("rb") as file:
        return file.read(len(beginning)) == beginning
