"""A list of participants, as a spreadsheet saves it. Only pseudonyms, groups and the protocol's fields are read."""

import csv
import io
import re
from dataclasses import dataclass
from pathlib import Path

from gazearm.errors import InputError
from gazearm.files import read_text
from gazearm.gaze.profile import checked_name
from gazearm.study.design.protocol import Answer, Protocol

_PSEUDONYM_HEADINGS = ("pseudonym", "participant", "participantid", "id", "code", "subject")


@dataclass(frozen=True)
class Booking:
    pseudonym: str
    group: str
    answers: dict[str, Answer]


def read_roster(path: Path, protocol: Protocol) -> list[Booking]:
    if path.suffix.lower() in (".xlsx", ".xls", ".ods", ".numbers"):
        raise InputError(f"{path} is a workbook. Open it, choose Save As, and pick CSV UTF-8.")
    headings, rows = _table(path, protocol)
    pseudonym, *rivals = (heading for heading in _PSEUDONYM_HEADINGS if heading in headings)
    # Under any other heading there may be names or record numbers, which must never reach a log.
    is_certain, cure = pseudonym == "pseudonym", "Rename the column that holds the codes to 'pseudonym'."
    if rivals and not is_certain:
        raise InputError(f"{path} has both '{pseudonym}' and '{rivals[0]}'. {cure}")
    questions = {_plain(question.name): question for question in protocol.questions("start")}
    if twice := [heading for heading in (pseudonym, "group", *questions) if headings.count(heading) > 1]:
        raise InputError(f"{path} has two columns called '{twice[0]}'. Keep one.")
    bookings: dict[str, Booking] = {}
    for line, cells in rows:
        row = dict(zip(headings, cells, strict=False))
        try:
            if any(cells[len(headings) :]):
                raise InputError("There are more cells than headings. Put quotes round a cell that holds a separator.")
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


def _table(path: Path, protocol: Protocol) -> tuple[list[str], list[tuple[int, list[str]]]]:
    """The headings, and the rows under them with their line numbers."""
    text, found, broken = read_text(path), [], []
    for separator in ",;\t|":
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True, strict=True)
        try:
            rows = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader]
        except csv.Error as error:  # as quoted cells give with the wrong separator
            broken.append(f"{path}, line {reader.line_num}: {error}. Check its quotation marks.")
            continue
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
    return max(found, key=lambda table: len(table[0]))


def _plain(heading: str) -> str:
    return re.sub(r"[\W_]+", "", heading.casefold())
