"""A list of participants, as a spreadsheet saves it. Only pseudonyms, groups and the protocol's fields are read."""

import csv
import io
import re
import warnings
import zipfile
from dataclasses import dataclass
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import MAX_TEXT_BYTES
from gazearm.people import checked_name
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.questions import Answer, folded

_PSEUDONYM_HEADINGS = ("pseudonym", "participant", "participantid", "id", "code", "subject")
_UNREAD = "\ufffd"  # stands for a letter that was not saved as UTF-8, which matters only in a cell that is used
_SAVE_AGAIN = "Open it, choose Save As, and pick CSV UTF-8 or Excel Workbook."
_MOST_ROWS, _MOST_COLUMNS = 10_000, 500

Rows = list[tuple[int, list[str]]]  # each with its line's number


@dataclass(frozen=True)
class Booking:
    pseudonym: str
    group: str
    answers: dict[str, Answer]


def read_roster(path: Path, protocol: Protocol) -> list[Booking]:
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a kind of workbook that cannot be read. {_SAVE_AGAIN}")
    headings, rows = _table(path, protocol)
    pseudonym, *rivals = (heading for heading in _PSEUDONYM_HEADINGS if heading in headings)
    # Under any other heading there may be names or record numbers, which must never reach a log.
    is_certain, cure = pseudonym == "pseudonym", "Rename the column that holds the codes to 'pseudonym'."
    if rivals and not is_certain:
        raise InputError(f"{path} has both '{pseudonym}' and '{rivals[0]}'. {cure}")
    questions = {_plain(question.name): question for question in protocol.questions("start")}
    if twice := [heading for heading in (pseudonym, "group", *questions) if headings.count(heading) > 1]:
        raise InputError(f"{path} has two columns called '{twice[0]}'. Keep one.")
    for heading in headings:
        if _UNREAD in heading and any(re.fullmatch(heading.replace(_UNREAD, "."), key) for key in questions):
            raise InputError(f"{path} has a heading with a letter that is not UTF-8. {_SAVE_AGAIN}")
    bookings: dict[str, Booking] = {}
    for line, cells in rows:
        row = dict(zip(headings, cells, strict=False))
        try:
            if any(cells[len(headings) :]):
                raise InputError("There are more cells than headings. Put quotes round a cell that holds a separator.")
            if any(_UNREAD in row.get(key, "") for key in (pseudonym, "group", *questions)):
                raise InputError(f"It has a letter that is not UTF-8. {_SAVE_AGAIN}")
            booking = Booking(
                checked_name(row.get(pseudonym, "")),
                protocol.group_named(row.get("group", "")),
                {question.name: question.checked(row[key]) for key, question in questions.items() if row.get(key)},
            )
            if not (is_certain or any(map(str.isdigit, booking.pseudonym))):
                raise InputError(f"The '{pseudonym}' has no digit, so it may be a real name. {cure}")
            if bookings.setdefault(booking.pseudonym.casefold(), booking) is not booking:
                raise InputError(f"{booking.pseudonym} is listed twice. Keep one.")
        except InputError as error:
            raise InputError(f"{path}, line {line}: {error}") from error
    if not bookings:
        raise InputError(f"{path} lists nobody. Add a row for each participant.")
    return list(bookings.values())


def _readings(path: Path, broken: list[str]) -> list[Rows]:
    """Each sheet of a workbook, or a text file as each separator would split it."""
    try:
        if path.stat().st_size > MAX_TEXT_BYTES:
            raise InputError(f"{path} is larger than the limit of {MAX_TEXT_BYTES / 1e6:g} MB. Is it the right file?")
        if path.suffix.lower() == ".xlsx":
            return _sheets(path)
        text, readings = path.read_text(encoding="utf-8-sig", errors="replace"), []
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from error
    if "\0" in text:
        raise InputError(f"{path} is not UTF-8 text. {_SAVE_AGAIN}")
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            readings.append([(reader.line_num, [cell.strip() for cell in cells]) for cells in reader])
        except csv.Error as error:  # as quoted cells give with the wrong separator
            broken.append(f"{path}, line {reader.line_num}: {error}. Check its quotation marks.")
    return readings


def _sheets(path: Path) -> list[Rows]:
    import openpyxl  # type: ignore[import-untyped, unused-ignore]

    try:
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):  # of styles that it cannot show
            sheets = [
                list(sheet.iter_rows(max_row=_MOST_ROWS + 1, max_col=_MOST_COLUMNS, values_only=True))
                for sheet in openpyxl.load_workbook(file, read_only=True, data_only=True).worksheets
            ]
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError) as error:
        raise InputError(f"{path} is damaged, has a password or is not a workbook. {_SAVE_AGAIN}") from error
    if any(any(row) for rows in sheets for row in rows[_MOST_ROWS:]):
        raise InputError(f"{path} has more than {_MOST_ROWS} rows. Is it the right file?")
    return [
        [(line, ["" if cell is None else str(cell).strip() for cell in row]) for line, row in enumerate(rows, 1)]
        for rows in sheets
    ]


def _table(path: Path, protocol: Protocol) -> tuple[list[str], Rows]:
    """The headings, and the rows under them."""
    found, broken = [], list[str]()
    for rows in _readings(path, broken):
        # A title above the headings may hold a word such as "code".
        for index, (_, cells) in sorted(enumerate(rows), key=lambda row: "pseudonym" not in map(_plain, row[1][1])):
            headings = [_plain(cell) for cell in cells]
            if set(headings) & set(_PSEUDONYM_HEADINGS) and ("group" in headings or len(protocol.groups) == 1):
                body = [row for row in rows[index + 1 :] if any(row[1]) and row[1] != cells]
                found.append((headings, body))
                break
    if not found:
        no_headings = f"{path} needs a row of headings with 'pseudonym' and 'group'. Names are never read."
        raise InputError(f"{no_headings} Or else: {broken[0]}" if broken else no_headings)
    if len(found) > 1 and path.suffix.lower() == ".xlsx":
        raise InputError(f"{path} has a roster on more than one sheet. Keep one, or save that sheet as CSV UTF-8.")
    return max(found, key=lambda table: len(table[0]))


def _plain(heading: str) -> str:
    return re.sub(rf"[^\w{_UNREAD}]|_", "", folded(heading))
