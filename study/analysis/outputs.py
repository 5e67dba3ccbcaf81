"""Where reports and exports were saved, so that a withdrawal can reach them. The list is in the data folder."""

import contextlib
import hashlib
import json
from pathlib import Path
from typing import Any

from gazearm.errors import InputError
from gazearm.files import data_folder, write_atomically
from gazearm.study.log.reader import export_folder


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
    for file in sorted((data_folder() / "outputs").glob("*.json")):
        with contextlib.suppress(OSError, ValueError, KeyError):
            note = json.loads(file.read_bytes())
            if Path(note["log"]) == log_path:
                found[Path(note["output"])] = note["options"]
            elif Path(note["log"]).exists():  # it was last made from another log
                found.pop(Path(note["output"]), None)
    return {output: options for output, options in found.items() if output.exists()}
