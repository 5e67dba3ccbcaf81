"""A log as CSV files. Samples are streamed, so memory does not grow with the study."""

import csv
import json
import re
import tempfile
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gazearm.errors import InputError
from gazearm.study.analysis import results
from gazearm.study.analysis.dictionary import COLUMNS, VARIABLES, WIDE_MEASURES, Variable
from gazearm.study.analysis.results import Row
from gazearm.study.log.reader import Log
from gazearm.study.progress import Progress, no_progress

_SAMPLE = "t, timed, state, gaze_u, gaze_v, gaze_t, belief, x, y, z, holding, table_t, hands"
_DICTIONARY = "dictionary.csv"
_DICTIONARY_COLUMNS = ["simulated", "file", "variable", "type", "meaning"]


def export(log: Log, folder: Path, progress: Progress = no_progress) -> list[Path]:
    """An earlier export in `folder` is replaced once the new one is whole. Any other file of its names is refused."""
    paths = [folder / name for name in (*COLUMNS, _DICTIONARY)]
    trials = results.trial_rows(log)
    extra, wide = _wide(log, trials)
    described = {name: {column: VARIABLES[column] for column in columns} for name, columns in COLUMNS.items()}
    described["wide.csv"] |= extra
    dictionary = [
        {"file": name, "variable": column, "type": variable.kind, "meaning": variable.meaning}
        for name, variables in described.items()
        for column, variable in variables.items()
    ]
    tables = {
        "trials.csv": trials, "events.csv": results.event_rows(log), "notes.csv": results.note_rows(log),
        "wide.csv": wide, _DICTIONARY: dictionary,
    }  # fmt: skip
    try:
        for path in filter(Path.exists, paths):
            with path.open("rb") as file:
                if not file.read(20).startswith('"simulated",'.encode("utf-8-sig")):
                    raise InputError(
                        f"{path} is not as gazearm wrote it. Move it, or choose another folder with --out."
                    )
                file.readline()
                if log.simulated and file.read(2) == b"0,":
                    raise InputError(f"{path} holds real results, and this is a rehearsal. Choose another --out.")
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as drafts:
            _write(Path(drafts, "samples.csv"), COLUMNS["samples.csv"], _samples(log, progress))
            for name, rows in tables.items():
                columns = list(described.get(name, _DICTIONARY_COLUMNS))
                _write(Path(drafts, name), columns, (_cells(row, columns, log) for row in rows))
            for path in paths:
                Path(drafts, path.name).replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot save in {folder}: {error.strerror}. Close its files in other programs, or choose another place."
        ) from error
    return paths


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula is given a leading apostrophe."""
    if isinstance(value, str):
        return f"'{value}" if unicodedata.normalize("NFKC", value.lstrip()[:1]) in tuple("=+-@") else value
    return round(value, 6) if isinstance(value, float) else value


def _cells(row: Row, columns: Sequence[str], log: Log) -> list[Any]:
    return [int(log.simulated), *(as_cell(row.get(column)) for column in columns[1:])]


def _write(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    # Excel needs the byte-order mark.
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(columns)
        writer.writerows(rows)


def _samples(log: Log, progress: Progress) -> Iterator[Sequence[Any]]:
    trials = log.trials()
    for done, trial in enumerate(trials, 1):
        identity = results.identity(trial)
        lead = _cells(identity, ["simulated", *identity], log)
        for batch in log.trial_ticks(trial, _SAMPLE):
            for t, timed, state, u, v, gaze_t, belief, x, y, z, holding, table_t, hands, _ in batch:
                intent = max(json.loads(belief).items(), key=lambda item: item[1], default=(None, None))
                gaze = (None,) * 3 if u is None or v is None else (round(u, 4), round(v, 4), round(t - gaze_t, 3))
                pose = (None,) * 3 if x is None else (round(x, 2), round(y, 2), round(z, 2))
                hand = None if table_t is None else int(bool(hands))
                yield (*lead, round(t - trial["cue_t"], 4), timed, state, *gaze, *intent, *pose, holding, hand)
        progress("Exporting", done, len(trials))


def _wide(log: Log, trials: list[Row]) -> tuple[dict[str, Variable], list[Row]]:
    """The columns that depend on the protocol, and a row for each participant."""
    people = {person["participant"]: person for person in results.participant_rows(log)}
    variables: dict[str, Variable] = {}

    def column(wanted: str, variable: Variable) -> str:
        name = _variable_name(wanted, {*COLUMNS["wide.csv"], *(known.lower() for known in variables)})
        variables[name] = variable
        return name

    for field, after in results.asked(log.protocol):
        limits = ", ".join(field.choices) or (field.range and "{:g} to {:g}".format(*field.range))
        meaning = (
            (field.label or field.name) + (f", after {after}" if after else "") + (f" ({limits})" if limits else "")
        )
        name = column(f"{field.name} {after or ''}", Variable("number" if field.range else "text", meaning))
        for person in people.values():
            person[name] = person["answers"].get((field.name, after))
    conditions = log.protocol.conditions if log.protocol else ()
    for measure in WIDE_MEASURES:
        kind, meaning = VARIABLES[measure]
        for condition in conditions:
            stem = f"{measure} {condition.name}" if len(conditions) > 1 else measure
            theirs = [row for row in trials if row["counts"] and row["condition"] == condition.name]
            names = {
                number: column(f"{stem} {number}", Variable(kind, f"{condition.name}, trial {number}. {meaning}"))
                for number in range(1, condition.measured + 1)
            }
            values: dict[str, list[float]] = {}
            for row in theirs:
                people[row["participant"]][names[row["trial"]]] = row[measure]
                if row[measure] is not None:
                    values.setdefault(row["participant"], []).append(row[measure])
            mean = column(
                f"{stem} mean", Variable("number", f"{condition.name}, mean of the trials that count. {meaning}")
            )
            for participant, each in values.items():
                people[participant][mean] = sum(each) / len(each)
    return variables, list(people.values())


def _variable_name(wanted: str, taken: set[str]) -> str:
    """One that SPSS accepts: a letter first, then letters, digits and _, in at most 64 bytes, and no keyword."""
    name = re.sub(r"\W+", "_", wanted).strip("_")
    if not name[:1].isalpha() or name.lower() in "all and by eq ge gt le lt ne not or to with".split():  # noqa: SIM905
        name = f"v_{name}"
    name = unique = name.encode()[:58].decode(errors="ignore").rstrip("_")
    count = 1
    while unique.lower() in taken:
        count += 1
        unique = f"{name}_{count}"
    return unique
