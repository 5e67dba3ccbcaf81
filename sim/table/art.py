"""What the rendered table and the things on it look like."""

import math
from collections.abc import Sequence
from functools import lru_cache
from itertools import pairwise

import cv2
import numpy as np

from gazearm.hardware.table import markers
from gazearm.hardware.table.arm_outline import bar, joints_mm, offset
from gazearm.hardware.table.mapping import CameraMapping, Place
from gazearm.hardware.table.pictures import Floats, Image

Colour = tuple[int, int, int]
Solid = tuple[Floats, Colour]  # the corners of a convex body, as (x, y, height), and its colour

TEXTURE_ORIGIN_MM = (-500, -900)  # rows run along x and columns along y, a millimetre apiece
SKINS: tuple[Colour, ...] = ((140, 160, 214), (92, 124, 176), (52, 72, 112))
SLEEVES: tuple[Colour, ...] = ((140, 96, 60), (72, 70, 150), (96, 98, 100))
_BLOCKS: dict[str, Colour] = {
    "red": (62, 68, 214),
    "blue": (204, 124, 48),
    "yellow": (58, 200, 240),
    "green": (92, 168, 72),
    "purple": (170, 88, 140),
    "orange": (44, 134, 240),
}
_RING = np.array([(math.cos(angle), math.sin(angle)) for angle in np.radians(np.arange(0, 360, 20))])


@lru_cache(4)
def table_texture(seed: int, sheet: bool) -> Image:
    """Pale planks with grain and knots, under a plain mat where the arm works."""
    rng, rows, columns = np.random.default_rng(seed), 1400, 1800

    def noise(across: int, along: int) -> Image:
        coarse = rng.standard_normal((rows // across, columns // along)).astype(np.float32)
        return cv2.resize(coarse, (columns, rows), interpolation=cv2.INTER_CUBIC)

    shade = 1 + 0.022 * noise(4, 90) + 0.022 * noise(16, 260) + 0.012 * noise(5, 9)
    for top in range(0, rows, 140):
        joints = [0, *range(rng.integers(150, 500), columns, 520), columns]
        for left, right in pairwise(joints):
            shade[top : top + 140, left:right] *= rng.uniform(0.96, 1.04)
            shade[top : top + 140, left : left + 2] *= 0.8
        shade[top : top + 2] *= 0.8
    knots = np.zeros_like(shade)
    for x, y, size in rng.uniform((0, 0, 2), (columns, rows, 6), (170, 3)).astype(int).tolist():
        cv2.ellipse(knots, (x, y), (2 * size, size), 0, 0, 360, (0.24,), -1)
    shade *= 1 - cv2.GaussianBlur(knots, (7, 7), 0)
    texture: Image = cv2.merge([cv2.convertScaleAbs(shade, alpha=level) for level in (158, 188, 208)])

    def patch(x0: float, y0: float, x1: float, y1: float) -> Image:
        top, left = TEXTURE_ORIGIN_MM
        return texture[round(x0 - top) : round(x1 - top), round(y0 - left) : round(y1 - left)]

    mat = patch(-110, -345, 350, 345)
    mat[:] = cv2.convertScaleAbs(rng.normal(1, 0.012, (*mat.shape[:2], 1)) * (150, 146, 128))
    mat[10::50] = mat[:, 45::50] = (166, 162, 146)
    if sheet:
        patch(markers.BASE_HALF_WIDTH_MM, -140, markers.BASE_HALF_WIDTH_MM + markers.FOLD_MM, 140)[:] = 236
        for number, (x, y) in markers.SHEET.items():
            half_mm = markers.SHEET_MARKER_MM / 2
            square = patch(x - half_mm, y - half_mm, x + half_mm, y + half_mm)
            cells = cv2.resize(markers.pattern(number), square.shape[:2], interpolation=cv2.INTER_NEAREST_EXACT)
            square[:] = np.clip(cells, 28, 236)[..., None]
    return texture


def block_colour(name: str, index: int) -> Colour:
    named = [colour for word, colour in _BLOCKS.items() if word in name.lower()]
    return named[0] if named else list(_BLOCKS.values())[index % len(_BLOCKS)]


def prism(outline: Floats, low_mm: float, high_mm: float) -> Floats:
    return np.column_stack([np.repeat(outline, 2, axis=0), np.tile((low_mm, high_mm), len(outline))])


def cylinder(x: float, y: float, radius_mm: float, low_mm: float, high_mm: float) -> Floats:
    return prism(_RING * radius_mm + np.array((x, y)), low_mm, high_mm)


def bowl(x: float, y: float, radius_mm: float, colour: Colour) -> list[Solid]:
    blue, green, red = colour
    inside = (blue * 4 // 5, green * 4 // 5, red * 4 // 5)
    return [(cylinder(x, y, radius_mm, 0, 22), colour), (cylinder(x, y, radius_mm * 0.78, 22, 22), inside)]


def arm(tip: Place, floor_z_mm: float, x_bias_mm: float) -> list[Solid]:
    """From the bottom up. The sizes are a Magician's, roughly, and are not those of the outline that masks it."""
    turn, (shoulder, elbow, wrist, head) = joints_mm(tip, x_bias_mm)
    white, grey, dark = (238, 236, 232), (176, 174, 172), (58, 54, 52)
    base = np.array([(a * x, b * y) for a in (-1, 1) for b in (-1, 1) for x, y in ((79, 62), (74, 74), (62, 79))])
    rocker = offset(elbow, -38, 26)
    return [
        (prism(base, 0, 52), dark),
        (cylinder(0, 0, 62, 52, 70), grey),
        (bar(turn, (-22, 138), (22, 138), 68, 21), dark),
        (bar(turn, (-48, 115), (42, 115), 36, 45), white),
        (cylinder(*tip[:2], 10, tip[2] - floor_z_mm, tip[2] - floor_z_mm + 10), dark),
        (cylinder(*tip[:2], 5, tip[2] - floor_z_mm + 10, head[1]), grey),
        (bar(turn, offset(shoulder, -38, 26), rocker, 7, 5), grey),
        (bar(turn, shoulder, elbow, 24, 16), white),
        (bar(turn, offset(wrist, -6, 4), offset(head, 17, 4), 21, 20), dark),
        (bar(turn, offset(elbow, -14, 4), offset(wrist, 6, 6), 18, 14), white),
        (bar(turn, rocker, offset(wrist, 8, 34), 5, 3), grey),
        (cylinder(*tip[:2], 11, head[1] + 24, head[1] + 36), (200, 140, 60)),
    ]


def hand(disc: Sequence[float], height_mm: float, fisted: bool, skin: Colour, sleeve: Colour | None) -> list[Solid]:
    """A hand that fills the disc, on an arm that comes from away from the middle of the table."""
    x, y, radius_mm = disc
    heading = math.atan2(y, x - 120)
    axes = radius_mm * np.array([(math.cos(heading), math.sin(heading)), (-math.sin(heading), math.cos(heading))])

    def limb(start: tuple[float, float], end: tuple[float, float], width: float, end_width: float) -> Floats:
        outline = np.concatenate([_RING[::2] * width + start, _RING[::2] * end_width + end]) @ axes + (x, y)
        return prism(outline, height_mm - 0.5 * width * radius_mm, height_mm)

    reach = -0.45 if fisted else -0.84
    solids = [
        (limb((0.6, 0), (2.0, 0), 0.52, 0.62), skin),
        (limb((0.5, 0.4), (0.0, 0.72 if fisted else 0.82), 0.24, 0.17), skin),
    ]
    for side, shorter in ((-0.48, 0.2), (-0.16, 0.04), (0.48, 0.14), (0.16, 0.0)):
        solids.append((limb((0.1, side * 0.9), (reach + shorter, side), 0.17, 0.16), skin))
    solids.append((limb((0.2, 0), (0.5, 0), 0.66, 0.6), skin))
    return [*solids, (limb((2.1, 0), (600 / radius_mm, 0), 0.74, 1.3), sleeve or skin)]


class Painter:
    """Draws convex bodies in perspective, and gathers the soft shadows that they cast."""

    _SHIFT = 4  # bits of sub-pixel position

    def __init__(self, mapping: CameraMapping) -> None:
        self._mapping = mapping

    def _hull(self, points_mm: Floats, canvas: Image) -> Image:
        pixels = self._mapping.project(points_mm) * canvas.shape[1::-1] - 0.5
        return np.asarray(cv2.convexHull(np.rint(np.clip(pixels, -4e3, 4e3) * 2**self._SHIFT).astype(np.int32)))

    def draw(self, image: Image, solid: Solid) -> None:
        """Corners come in pairs, lower then upper. The sides are darker than the top."""
        points, colour = solid
        sides = [0.74 * level for level in colour]
        cv2.fillConvexPoly(image, self._hull(points, image), sides, cv2.LINE_AA, self._SHIFT)
        top = self._hull(points[1::2], image)
        cv2.fillConvexPoly(image, top, colour, cv2.LINE_AA, self._SHIFT)
        cv2.polylines(image, [top], True, [0.86 * level for level in colour], 1, cv2.LINE_AA, self._SHIFT)

    def shade(self, light: Image, solid: Solid, level: float) -> None:
        x, y, height = solid[0].T
        fallen = np.column_stack([x + 0.22 * height, y - 0.3 * height, np.zeros_like(x)])
        cv2.fillConvexPoly(light, self._hull(fallen, light), (level,), cv2.LINE_AA, self._SHIFT)

    def mark(self, image: Image, number: int, x: float, y: float, half_side_mm: float, height_mm: float) -> None:
        """A marker with its white edge, filling a block's top."""
        label = np.pad(
            np.kron(np.clip(markers.pattern(number), 24, 240), np.ones((6, 6), np.uint8)), 6, constant_values=240
        )
        corners = prism(markers.corners_mm(x, y, 2 * half_side_mm), height_mm, height_mm)[::2]
        pixels = self._mapping.project(corners) * image.shape[1::-1]
        left, top, width, height = cv2.boundingRect(pixels.astype(np.float32))
        window = image[max(top, 0) : top + height, max(left, 0) : left + width]
        if window.shape[:2] != (height, width):
            return
        fine = cv2.resize(window, None, fx=4, fy=4, interpolation=cv2.INTER_NEAREST)
        source = np.array([(0, 0), (48, 0), (48, 48), (0, 48)], np.float32) - 0.5
        warp = cv2.getPerspectiveTransform(source, ((pixels - (left, top)) * 4 - 0.5).astype(np.float32))
        cv2.warpPerspective(cv2.merge([label] * 3), warp, fine.shape[1::-1], fine, borderMode=cv2.BORDER_TRANSPARENT)
        window[:] = cv2.resize(fine, (width, height), interpolation=cv2.INTER_AREA)
