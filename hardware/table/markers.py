"""ArUco markers: finding them, and the pages that they are printed on."""

import io
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import cv2
import numpy as np

from gazearm.errors import InputError
from gazearm.hardware.table.pictures import Floats, Image, size_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

PAGE_MM = (279.4, 210.0)  # what A4 and Letter have in common, so that neither shrinks it
BASE_HALF_WIDTH_MM = 79.0
FOLD_MM = 190.0  # up the page: the line that lies against the front of the arm's base
SHEET_MARKER_MM = 42.0
# The centre of each of the sheet's markers in the arm's frame. They keep clear of the numbers that objects use.
SHEET = {
    988 + 4 * row + column: (BASE_HALF_WIDTH_MM + 44.0 + 55 * row, -102.0 + 68 * column)
    for row in range(3)
    for column in range(4)
}

_DICTIONARY = cv2.aruco.getPredefinedDictionary(cv2.aruco.DICT_4X4_1000)
_CELLS = 6
_SEARCH_WIDTH_PX = 1280
_RULER_MM = 200


def pattern(number: int) -> Image:
    """One pixel for each of the marker's 6x6 cells."""
    return _DICTIONARY.generateImageMarker(number, _CELLS)


def corners_mm(x: float, y: float, side_mm: float) -> Floats:
    """In ArUco's order, for a marker whose top points at the arm's base."""
    return np.asarray(np.array([(-1, -1), (-1, 1), (1, 1), (1, -1)]) * side_mm / 2 + (x, y))


def find_markers(image: Image) -> dict[int, Floats]:
    """Each marker's corners, as fractions of the frame. A number that is seen twice is left out."""
    grey = cv2.cvtColor(image, cv2.COLOR_BGR2GRAY)
    if (scale := _SEARCH_WIDTH_PX / max(grey.shape)) > 1:
        grey = cv2.resize(grey, None, fx=scale, fy=scale, interpolation=cv2.INTER_CUBIC)
    settings = cv2.aruco.DetectorParameters()
    settings.cornerRefinementMethod = cv2.aruco.CORNER_REFINE_SUBPIX
    settings.adaptiveThreshWinSizeMin, settings.adaptiveThreshWinSizeStep = 9, 14
    settings.minMarkerDistanceRate = 0.05  # or the outline of a small block is taken for its marker's
    settings.perspectiveRemoveIgnoredMarginPerCell = 0.25
    found, numbers, _ = cv2.aruco.ArucoDetector(_DICTIONARY, settings).detectMarkers(grey)
    listed = [] if numbers is None else numbers.ravel().tolist()
    return {
        number: (corners[0].astype(float) + 0.5) / size_of(grey)
        for number, corners in zip(listed, found, strict=True)
        if listed.count(number) == 1
    }


def sheet_figure() -> "Figure":
    figure, page = _page()
    middle = PAGE_MM[0] / 2
    for number, (x, y) in SHEET.items():
        _draw_marker(page, number, middle + y, FOLD_MM + BASE_HALF_WIDTH_MM - x, SHEET_MARKER_MM)
    page.plot([8, PAGE_MM[0] - 8], [FOLD_MM] * 2, "k--", linewidth=0.8)
    for side in (-BASE_HALF_WIDTH_MM, 0, BASE_HALF_WIDTH_MM):
        page.plot([middle + side] * 2, [FOLD_MM, FOLD_MM - 4], "k", linewidth=1.2)
    words = (
        "Fold back along the dashes. Lay the fold against the front of the arm's base, the outer ticks at its sides."
    )
    page.text(middle, FOLD_MM - 11, words, ha="center", size=10)
    _draw_ruler(page, FOLD_MM + 3)
    return figure


def sheet_pdf() -> bytes:
    """The set-up sheet, true to scale on A4 and on Letter."""
    return _pdf([sheet_figure()])


def object_markers_pdf(numbers: Sequence[int] = range(12), side_mm: float = 19.0) -> bytes:
    """Markers to cut out and stick on objects. With its white edge, the usual size fits a 25 mm block."""
    if not 10 <= side_mm <= 100:
        raise InputError(f"A marker's side must be 10 to 100 mm; got {side_mm:g}.")
    if not 0 < len(numbers) <= min(SHEET) or not all(0 <= number < min(SHEET) for number in numbers):
        raise InputError(f"Give one or more marker numbers, each from 0 to {min(SHEET) - 1}.")
    return _pdf(list(_marker_pages(numbers, side_mm)))


def _marker_pages(numbers: Sequence[int], side_mm: float) -> Iterator["Figure"]:
    from matplotlib.patches import Rectangle

    cut_mm = side_mm * 25 / 19
    pitch_mm = cut_mm + 10
    columns, rows = int((PAGE_MM[0] - 20) // pitch_mm), int((FOLD_MM - 10) // pitch_mm)
    for first in range(0, len(numbers), columns * rows):
        figure, page = _page()
        _draw_ruler(page, FOLD_MM + 3)
        for slot, number in enumerate(numbers[first : first + columns * rows]):
            x, y = 10 + pitch_mm * (slot % columns + 0.5), FOLD_MM - pitch_mm * (slot // columns + 0.5)
            _draw_marker(page, number, x, y, side_mm)
            page.add_patch(Rectangle((x - cut_mm / 2, y - cut_mm / 2), cut_mm, cut_mm, fill=False, color="0.8", lw=0.4))
            page.text(x, y - cut_mm / 2 - 4, str(number), ha="center", size=9)
        yield figure


def _page() -> tuple["Figure", "Axes"]:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(PAGE_MM[0] / 25.4, PAGE_MM[1] / 25.4), facecolor="white")
    page = figure.add_axes((0, 0, 1, 1), xlim=(0, PAGE_MM[0]), ylim=(0, PAGE_MM[1]))
    page.set_axis_off()
    return figure, page


def _draw_marker(page: "Axes", number: int, x: float, y: float, side_mm: float) -> None:
    from matplotlib.patches import PathPatch
    from matplotlib.path import Path

    square = Path.unit_rectangle()
    cells = [
        Path(
            (square.vertices + np.array([column, _CELLS - 1 - row]) - _CELLS / 2) * side_mm / _CELLS + (x, y),
            square.codes,
        )
        for row, column in np.argwhere(pattern(number) == 0)
    ]
    page.add_patch(PathPatch(Path.make_compound_path(*cells), facecolor="black", linewidth=0))


def _draw_ruler(page: "Axes", y: float) -> None:
    left = (PAGE_MM[0] - _RULER_MM) / 2
    page.plot([left, left + _RULER_MM], [y, y], "k", linewidth=0.6)
    for mark in range(0, _RULER_MM + 1, 10):
        page.plot([left + mark] * 2, [y, y + (1.5 if mark % 50 else 3)], "k", linewidth=0.6)
    words = f"gazearm. Print at actual size (100%), not to fit: this ruler must measure {_RULER_MM} mm."
    page.text(PAGE_MM[0] / 2, y + 5, words, ha="center", size=10)


def _pdf(figures: list["Figure"]) -> bytes:
    from matplotlib import rc_context
    from matplotlib.backends.backend_pdf import PdfPages

    file = io.BytesIO()
    # A user's own matplotlib settings may crop saved figures.
    with rc_context({"savefig.bbox": "standard"}), PdfPages(file, metadata={"CreationDate": None}) as pages:
        for figure in figures:
            pages.savefig(figure)
    return file.getvalue()
