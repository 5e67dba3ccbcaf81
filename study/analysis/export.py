"""A log as CSV files. Samples are streamed, so memory does not grow with the study."""

import contextlib
import itertools
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from gazearm.errors import InputError
from gazearm.files import draft_beside
from gazearm.study.analysis import companions, outputs, results
from gazearm.study.analysis.cells import as_cell, write_csv
from gazearm.study.analysis.dictionary import COLUMNS, VARIABLES, WIDE_MEASURES, Variable
from gazearm.study.analysis.results import Row
from gazearm.study.analysis.sharing import WITHHELD, Recoding
from gazearm.study.analysis.throughput import throughput_rows
from gazearm.study.design.plan import occasion
from gazearm.study.design.questions import Question
from gazearm.study.log.reader import Log
from gazearm.study.progress import Progress, no_progress

_SAMPLE = "t, timed, state, gaze_u, gaze_v, gaze_t, belief, x, y, z, holding, table_t, hands"
_DICTIONARY = "dictionary.csv"
_DICTIONARY_COLUMNS = ["simulated", "file", "variable", "type", "meaning"]


def export(log: Log, folder: Path, progress: Progress = no_progress, share: bool = False) -> list[Path]:
    """An earlier export in `folder` is replaced once the new one is whole. Any other file of its names is refused."""
    trials, people = results.trial_rows(log), {row["participant"]: row for row in results.participant_rows(log)}
    described = {
        name: {column: VARIABLES[column] for column in columns if not (share and column in WITHHELD)}
        for name, columns in COLUMNS.items()
    }
    described["trials.csv"] |= _of_the_protocol(log, trials, people, share)
    described["wide.csv"] |= _wide(log, trials, people, share)
    tables: dict[str, Iterable[Row]] = {
        "trials.csv": trials, "events.csv": results.event_rows(log), "notes.csv": results.note_rows(log),
        "wide.csv": people.values(), "layouts.csv": companions.layout_rows(log),
        "screens.csv": companions.screen_rows(log), "throughput.csv": throughput_rows(trials),
    }  # fmt: skip
    recoding = Recoding(log) if share else None
    if recoding:
        tables = {name: recoding.rows(list(rows)) for name, rows in tables.items()}
    tables[_DICTIONARY] = [
        {"file": name, "variable": column, "type": variable.kind, "meaning": variable.meaning}
        for name, variables in described.items()
        for column, variable in variables.items()
    ]
    texts = companions.texts(log, share)
    paths = [folder / name for name in (*COLUMNS, _DICTIONARY, *texts)]
    try:
        for path in filter(Path.exists, paths):
            _check_replaceable(path, log.simulated)
        folder.mkdir(parents=True, exist_ok=True)
        with contextlib.ExitStack() as removing:
            drafts = {path.name: removing.enter_context(draft_beside(path)) for path in paths}
            _write(drafts["samples.csv"], list(described["samples.csv"]), _samples(log, progress, recoding))
            for name, rows in tables.items():
                columns = list(described.get(name, _DICTIONARY_COLUMNS))
                _write(drafts[name], columns, (_cells(row, columns, log) for row in rows))
            for name, text in texts.items():
                drafts[name].write_bytes(text.encode())
            for path in paths:
                drafts[path.name].replace(path)
    except OSError as error:
        raise InputError(
            f"Cannot save in {folder}: {error.strerror}. Close its files in other programs, or choose another place."
        ) from error
    outputs.remember(log.path, folder, {"share": share})
    return paths


def _check_replaceable(path: Path, simulated: bool) -> None:
    beginning = companions.BEGINNINGS.get(path.suffix, '\ufeff"simulated",').encode()
    with path.open("rb") as file:
        if file.read(len(beginning)) != beginning:
            raise InputError(f"{path} is not as gazearm wrote it. Move it, or choose another folder with --out.")
        file.readline()
        if simulated and file.read(2) == b"0,":
            raise InputError(f"{path} holds real results, and this is a rehearsal. Choose another --out.")


def _cells(row: Row, columns: Sequence[str], log: Log) -> list[Any]:
    return [int(log.simulated), *(as_cell(row.get(column)) for column in columns[1:])]


def _write(path: Path, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    with path.open("wb") as file:
        write_csv(file, columns, rows)


def _samples(log: Log, progress: Progress, recoding: Recoding | None) -> Iterator[Sequence[Any]]:
    trials, calendar = log.trials(), results.Calendar(log)
    if recoding:
        trials.sort(key=lambda trial: recoding.codes[trial["participant"]])
    for done, trial in enumerate(trials, 1):
        identity = recoding.row(results.identity(trial)) if recoding else results.identity(trial)
        *lead, visit = _cells(identity, ["simulated", *identity], log)
        for batch in log.trial_ticks(trial, _SAMPLE):
            for t, timed, state, u, v, gaze_t, belief, x, y, z, holding, table_t, hands, _ in batch:
                intent = max(json.loads(belief).items(), key=lambda item: item[1], default=(None, None))
                gaze = (None,) * 3 if u is None or v is None else (round(u, 4), round(v, 4), round(t - gaze_t, 3))
                pose = (None,) * 3 if x is None else (round(x, 2), round(y, 2), round(z, 2))
                hand = None if table_t is None else int(bool(hands))
                when = () if recoding else (calendar.utc(calendar.sessions[trial["segment"]], t), round(t, 6))
                yield (
                    *lead,
                    round(t - trial["cue_t"], 4),
                    timed,
                    state,
                    *gaze,
                    *intent,
                    *pose,
                    holding,
                    hand,
                    visit,
                    *when,
                )
        progress("Exporting", done, len(trials))


def _described(field: Question, after: str | None) -> Variable:
    limits = ", ".join(field.choices) or (field.range and "{:g} to {:g}".format(*field.range))
    meaning = (field.label or field.name) + (f", after {after}" if after else "") + (f" ({limits})" if limits else "")
    return Variable("number" if field.is_numeric else "text", meaning)


def _of_the_protocol(log: Log, trials: list[Row], people: dict[str, Row], share: bool) -> dict[str, Variable]:
    """The columns of trials.csv for its factors, and for what is asked after each trial, which this fills in."""
    if log.protocol is None:
        return {}
    variables = {f"level_{name}": Variable("text", f"The level of the factor {name}") for name in log.protocol.factors}
    for field in log.protocol.questions("trial"):
        if not (share and field.is_free_text):
            name = _variable_name(field.name, {*COLUMNS["trials.csv"], *map(str.lower, variables)})
            variables[name] = _described(field, "this trial")
            for row in trials:
                after = occasion("trial", row["condition"], row["trial"], row["visit"])
                row[name] = people[row["participant"]]["answers"].get((field.name, after)) if row["counts"] else None
    return variables


def _wide(log: Log, trials: list[Row], people: dict[str, Row], share: bool) -> dict[str, Variable]:
    """The columns of wide.csv that depend on the protocol, which this fills in."""
    variables: dict[str, Variable] = {}
    answers = {participant: person["answers"] for participant, person in people.items()}  # a field may take that name

    def column(wanted: str, variable: Variable) -> str:
        name = _variable_name(wanted, {*COLUMNS["wide.csv"], *(known.lower() for known in variables)})
        variables[name] = variable
        return name

    for field, after in results.asked(log.protocol):
        if share and field.is_free_text:
            continue
        name = column(f"{field.name} {after or ''}", _described(field, after))
        for participant, person in people.items():
            person[name] = answers[participant].get((field.name, after))
    conditions = log.protocol.conditions if log.protocol else ()
    visits = log.protocol.visits if log.protocol else 1
    for measure in WIDE_MEASURES:
        kind, meaning = VARIABLES[measure]
        for visit, condition in itertools.product(range(1, visits + 1), conditions):
            stem = f"{measure} {condition.name}" if len(conditions) > 1 else measure
            stem, about = (
                (f"{stem} visit{visit}", f"{condition.name}, visit {visit}") if visits > 1 else (stem, condition.name)
            )
            theirs = [
                row for row in trials if row["counts"] and (row["condition"], row["visit"]) == (condition.name, visit)
            ]
            names = {
                number: column(f"{stem} {number}", Variable(kind, f"{about}, trial {number}. {meaning}"))
                for number in range(1, condition.measured + 1)
            }
            values: dict[str, list[float]] = {}
            for row in theirs:
                people[row["participant"]][names[row["trial"]]] = row[measure]
                if row[measure] is not None:
                    values.setdefault(row["participant"], []).append(row[measure])
            mean = column(f"{stem} mean", Variable("number", f"{about}, mean of the trials that count. {meaning}"))
            for participant, each in values.items():
                people[participant][mean] = sum(each) / len(each)
    return variables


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
