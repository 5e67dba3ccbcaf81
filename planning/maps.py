"""Reading grid maps: small ones typed by hand, and the Moving AI benchmark format."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from gazearm import examples
from gazearm.errors import InputError
from gazearm.files import read_text
from gazearm.planning.checks import Cell, Flags

MAX_SIDE_CELLS = 4096
MAX_BYTES = 20_000_000
FORMAT_VERSION = 1

Lines = list[tuple[int, str]]  # each with its number in the file

_SEPARATORS = re.compile(r'[\s,;"]+')
_EMPTY_FIELD = re.compile(r'[,;][ "]*[,;]|\t\t')
_HEADER = re.compile(r"(type|height|width|gazearm\W+map)\W+(\w+)\W*|(map)\W*", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class GridMap:
    """blocked (rows, cols), and the start and goal if the file marks them."""

    blocked: Flags
    start: Cell | None = None
    goal: Cell | None = None


def load_map(name_or_path: str | Path) -> GridMap:
    """A bundled map, or a file in either format."""
    path = examples.find(name_or_path, "maps")
    numbered = enumerate(read_text(path, MAX_BYTES).splitlines(), start=1)
    lines = [(number, line.strip()) for number, line in numbered if not _SEPARATORS.fullmatch(line + " ")]
    header: dict[str, str] = {}
    while lines and (match := _HEADER.fullmatch(lines[0][1])):
        header[(match[1] or match[3]).lower()[:7]] = match[2] or ""
        del lines[0]
    version = header.pop("gazearm", str(FORMAT_VERSION))
    if version != str(FORMAT_VERSION):
        raise InputError(f"{path} is in map format {version}, and this gazearm reads {FORMAT_VERSION}. Update gazearm.")
    return _moving_ai(path, header, lines) if header else _typed(path, lines)


def _typed(path: Path, lines: Lines) -> GridMap:
    legend = "use . for free, # for blocked, S for the start and G for the goal"
    # With no free cell in sight, blanks were probably meant as free cells and not as separators.
    no_free_cell = not any("." in line for _, line in lines)
    for number, line in lines:
        spaced_out = no_free_cell and _SEPARATORS.search(line) and not _SEPARATORS.sub("", line).upper().strip("#@SG")
        if spaced_out or _EMPTY_FIELD.search(line.strip(' \t,;"')):
            raise InputError(f"{path}, line {number}: a blank is not a cell; {legend}.")
    cells = _cells(path, lines, ".#@SG", legend)
    marks: list[Cell | None] = []
    for letter in "SG":
        found = np.argwhere(cells == ord(letter)).tolist()
        if len(found) > 1:
            raise InputError(f"{path}, line {lines[found[1][0]][0]}: there is a second {letter}; keep one.")
        marks.append((found[0][0], found[0][1]) if found else None)
    return GridMap(np.isin(cells, list(b"#@")), *marks)


def _moving_ai(path: Path, header: dict[str, str], lines: Lines) -> GridMap:
    cells = _cells(path, lines, ".GS@OTW", "a Moving AI map has . G S for free and @ O T W for blocked")
    for key, size in zip(("height", "width"), cells.shape, strict=True):
        if header.get(key, "").lstrip("0") != str(size):
            raise InputError(
                f"{path}: the header gives the {key} as {header.get(key, 'nothing')}, but the map's is {size}. "
                "Correct the header, or fetch the file again if it was cut short."
            )
    return GridMap(np.isin(cells, list(b"@OTW")))


def _cells(path: Path, lines: Lines, alphabet: str, legend: str) -> NDArray[np.uint8]:
    """The map's characters, in upper case and without separators."""
    if not lines:
        raise InputError(f"{path} has no rows of cells; {legend}.")
    rows = [_SEPARATORS.sub("", line).upper() for _, line in lines]
    for (number, line), row in zip(lines, rows, strict=True):
        if stranger := row.lstrip(alphabet)[:1]:
            raise InputError(f"{path}, line {number} ({line[:30]!r}): {stranger!r} is not a cell; {legend}.")
    if max(len(rows), len(rows[0])) > MAX_SIDE_CELLS:
        raise InputError(f"{path} is {len(rows)} by {len(rows[0])} cells; the limit is {MAX_SIDE_CELLS} a side.")
    for (number, _), row in zip(lines, rows, strict=True):
        if len(row) != len(rows[0]):
            raise InputError(
                f"{path}, line {number} has {len(row)} cells, but line {lines[0][0]} has {len(rows[0])}. "
                "Make every row the same length."
            )
    return np.frombuffer("".join(rows).encode(), np.uint8).reshape(len(rows), -1)
