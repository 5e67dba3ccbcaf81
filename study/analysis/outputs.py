"""Where reports and exports were saved, so that a withdrawal can reach them. The list is in the data folder."""

import contextlib
import hashlib
import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from gazearm.errors import InputError
from gazearm.files import data_folder, write_atomically
from gazearm.study.analysis.dictionary import COLUMNS
from gazearm.study.log.reader import export_folder, open_log
from gazearm.study.progress import Progress, no_progress


def remember(log_path: Path, output: Path, options: dict[str, Any]) -> None:
    name = hashlib.sha256(bytes(output.resolve())).hexdigest()[:32]
    note = {"log": str(log_path.resolve()), "output": str(output.resolve()), "options": options}
    with contextlib.suppress(InputError):  # a data folder that cannot be written must not cost anyone their report
        write_atomically(data_folder() / "outputs" / f"{name}.json", json.dumps(note).encode())


def made_from(log_path: Path) -> dict[Path, dict[str, Any]]:
    """Each report's page and export's folder that is still there, with the options that made it."""
    log_path = log_path.resolve()
    found: dict[Path, dict[str, Any]] = {
        log_path.with_name("report.html"): {},
        export_folder(log_path): {},
        export_folder(log_path, share=True): {"share": True},
    }
    for _, log, output, options in _notes():
        if log == log_path:
            found[output] = options
        elif log.exists():  # it was last made from another log
            found.pop(output, None)
    return {output: options for output, options in found.items() if output.exists()}


def logs() -> list[Path]:
    """Every log from which something has been made."""
    return sorted({log for _, log, _, _ in _notes()})


def drop_notes(is_unwanted: Callable[[Path, Path], bool]) -> None:
    """It is asked about each log and what was made from it."""
    for file, log, output, _ in _notes():
        if is_unwanted(log, output):
            file.unlink(missing_ok=True)


def remove(output: Path) -> None:
    """A report's page, or an export's own files, with its folder if nothing else is there."""
    if not output.is_dir():
        output.unlink(missing_ok=True)
        return
    for name in (*COLUMNS, "dictionary.csv", "study.json", "protocol.toml", "report.R"):
        (output / name).unlink(missing_ok=True)
    if not any(output.iterdir()):
        output.rmdir()


def make_again(log_path: Path, output: Path, options: dict[str, Any], progress: Progress = no_progress) -> None:
    from gazearm.study.analysis.export import export

    with open_log(log_path) as log:
        if output.suffix.lower() in (".html", ".htm") and "share" not in options:
            from gazearm.study.analysis.effects import Choices
            from gazearm.study.analysis.report import write_report

            write_report(log, output, Choices(**options), progress)
        else:
            export(log, output, progress, **options)


def _notes() -> Iterator[tuple[Path, Path, Path, dict[str, Any]]]:
    """Each note's own file, and the log, output and options in it."""
    for file in sorted((data_folder() / "outputs").glob("*.json")):
        try:
            note = json.loads(file.read_bytes())
            found = file, Path(note["log"]), Path(note["output"]), note["options"]
        except (OSError, ValueError, KeyError):
            continue
        yield found
