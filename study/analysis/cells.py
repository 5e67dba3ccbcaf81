"""CSV that a spreadsheet opens as it is, and safely."""

import csv
import io
import unicodedata
from collections.abc import Iterable, Sequence
from typing import Any, BinaryIO

from gazearm.study.design.questions import PLAIN_NUMBER


def as_cell(value: Any) -> Any:
    """Text that a spreadsheet would run as a formula is given a leading apostrophe."""
    if isinstance(value, str) and not PLAIN_NUMBER.fullmatch(value):
        return f"'{value}" if unicodedata.normalize("NFKC", value.lstrip()[:1]) in tuple("=+-@") else value
    return round(value, 6) if isinstance(value, float) else value


def write_csv(file: BinaryIO, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    text = io.TextIOWrapper(file, encoding="utf-8-sig", newline="")  # Excel needs the byte-order mark
    writer = csv.writer(text, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow(columns)
    writer.writerows(rows)
    text.detach()
