"""A drawing as SVG, at its true size and the way up that the person saw it, alone or on a dated card."""

from collections.abc import Sequence
from datetime import date

from gazearm.control.play.paper import Paper
from gazearm.control.scene.geometry import Point

Strokes = Sequence[Sequence[Point]]

_CARD_MM = (180, 150)
_FRAME_MM = (15, 14, 150, 108)  # left, top, width, height


def drawing_svg(strokes: Strokes, paper: Paper, facing: Point) -> bytes:
    (width, height), lines = _upright(strokes, paper, facing)
    return _document(width, height, lines)


def card_svg(strokes: Strokes, paper: Paper, facing: Point, day: date) -> bytes:
    (width, height), lines = _upright(strokes, paper, facing)
    left, top, frame_width, frame_height = _FRAME_MM
    card_width, card_height = _CARD_MM
    return _document(
        card_width,
        card_height,
        f'<rect x="4" y="4" width="{card_width - 8}" height="{card_height - 8}" rx="8" fill="#fff" stroke="#ffc857" '
        'stroke-width="3"/>'
        f'<svg x="{left}" y="{top}" width="{frame_width}" height="{frame_height}" '
        f'viewBox="0 0 {width:.1f} {height:.1f}">{lines}</svg>'
        f'<text x="{card_width / 2}" y="{card_height - 14}" text-anchor="middle" font-family="sans-serif" '
        f'font-size="6.5" fill="#14263d">I drew this on {day.day} {day:%B %Y}</text>',
    )


def _upright(strokes: Strokes, paper: Paper, facing: Point) -> tuple[Point, str]:
    """The sheet's size, and the lines on it."""

    def seen(x: float, y: float) -> Point:
        return x * facing[1] - y * facing[0], -x * facing[0] - y * facing[1]

    rights, downs = zip(*(seen(*corner) for corner in paper.edge), strict=True)
    left, top, path = min(rights), min(downs), ""
    for stroke in strokes:
        points = [seen(*point) for point in (stroke[0], *stroke)]  # twice, so that a dot shows
        path += "M" + "L".join(f"{right - left:.2f} {down - top:.2f}" for right, down in points)
    style = 'fill="none" stroke="#2456c8" stroke-width="1.2" stroke-linecap="round" stroke-linejoin="round"'
    return (max(rights) - left, max(downs) - top), f'<path d="{path}" {style}/>'


def _document(width_mm: float, height_mm: float, content: str) -> bytes:
    size = f'width="{width_mm:.1f}mm" height="{height_mm:.1f}mm" viewBox="0 0 {width_mm:.1f} {height_mm:.1f}"'
    return f'<svg xmlns="http://www.w3.org/2000/svg" {size}>{content}</svg>\n'.encode()
