"""Where the arm is in the picture."""

import math
from functools import lru_cache

import cv2
import numpy as np

from gazearm.hardware.linkage import FOREARM_MM, HOME_JOINTS_DEG, REAR_ARM_MM, Point, joints_deg
from gazearm.hardware.table.mapping import CameraMapping
from gazearm.hardware.table.markers import BASE_HALF_WIDTH_MM
from gazearm.hardware.table.pictures import Floats, Mask, Size, grown

SHOULDER_HEIGHT_MM = 138.0

_SLACK_MM = 6.0

Side = tuple[float, float]  # a place seen from the side: distance out from the base, and height above the table


def joints_mm(tip: Point, x_bias_mm: float) -> tuple[float, list[Side]]:
    """The base's turn in radians, and the (distance out, height above the table) of shoulder, elbow, wrist and head."""
    _, j2, j3 = map(math.radians, joints_deg(*tip, x_bias_mm) or HOME_JOINTS_DEG)
    elbow = REAR_ARM_MM * math.sin(j2), REAR_ARM_MM * math.cos(j2)
    wrist = elbow[0] + FOREARM_MM * math.cos(j3), elbow[1] - FOREARM_MM * math.sin(j3)
    places = (0.0, 0.0), elbow, wrist, (math.hypot(tip[0], tip[1]), tip[2])
    return math.atan2(tip[1], tip[0]), [offset(place, 0, SHOULDER_HEIGHT_MM) for place in places]


class ArmOutline:
    def __init__(self, mapping: CameraMapping, size: Size, floor_z_mm: float, x_bias_mm: float) -> None:
        self.mapping = mapping
        self._size = size
        self._floor_z_mm = floor_z_mm
        self._x_bias_mm = x_bias_mm
        self.mm_per_px = 40 / float(
            np.linalg.norm(np.diff(mapping.project([(200, -20, 0), (200, 20, 0)]) * size, axis=0))
        )
        # The arm is often still, and the objects nearly always are.
        self.mask = lru_cache(1)(self._mask)
        self.blocks = lru_cache(1)(self._blocks)
        self._margin_px = math.ceil((_SLACK_MM + mapping.error_mm) / self.mm_per_px)

    def _mask(self, tips: frozenset[Point]) -> Mask:
        """Every pixel that the arm may cover at any of these poses, with room for linkages and the air tube."""
        parts = [bar(0, (-BASE_HALF_WIDTH_MM, 35), (BASE_HALF_WIDTH_MM, 35), BASE_HALF_WIDTH_MM, 35)]
        for tip in tips:
            turn, (shoulder, elbow, wrist, head) = joints_mm(tip, self._x_bias_mm)
            tool_mm = tip[2] - self._floor_z_mm
            parts += [
                bar(turn, (-65, 125), (55, 125), 72, 55),
                bar(turn, offset(shoulder, -25, 15), offset(elbow, -25, 15), 30, 35),
                bar(turn, offset(shoulder, 20, 0), offset(elbow, 20, 0), 30, 25),
                bar(turn, offset(elbow, -45, 15), offset(wrist, 0, 15), 26, 35),
                bar(turn, offset(wrist, -10, 15), offset(head, 24, 15), 26, 40),
                bar(
                    turn,
                    (head[0] - 16, (head[1] + tool_mm) / 2),
                    (head[0] + 16, (head[1] + tool_mm) / 2),
                    16,
                    (head[1] - tool_mm) / 2,
                ),
            ]
        return grown(self._fill(parts, self.mapping.height_doubt), self._margin_px)

    def _blocks(self, blocks: tuple[tuple[float, float, float, float, float], ...]) -> Mask:
        """Every pixel of things given as (x, y, radius, lowest, highest), whichever way they are turned."""
        ring = np.radians(np.arange(0, 360, 45))
        unit = np.array([(math.cos(angle), math.sin(angle), top) for angle in ring for top in (0, 1)])
        parts = [
            unit * (1.5 * radius, 1.5 * radius, high - low) + np.array((x, y, low))
            for x, y, radius, low, high in blocks
        ]
        return grown(self._fill(parts, 0), self._margin_px) if parts else np.zeros(self._size[::-1], np.bool_)

    def head(self, tip: Point) -> tuple[Mask, Mask, Mask]:
        """Pixels that the arm's end surely covers, and those that should show table beside it and beyond it."""
        turn, (_, _, wrist, head) = joints_mm(tip, self._x_bias_mm)
        shape = self._fill([bar(turn, offset(wrist, -25, 15), offset(head, 15, 5), 18, 15)], 0)
        tool = self._fill([bar(turn, (head[0], tip[2] - self._floor_z_mm), head, 8, 0)], 0)
        behind = self._fill([bar(turn, (0, wrist[1] + 40), offset(wrist, -20, 20), 70, 40)], 0)
        ahead = self._fill([bar(turn, offset(head, 25, 5), offset(head, 70, 5), 20, 15)], 0)
        around = grown(shape, round(36 / self.mm_per_px)) & ~grown(shape | tool, round(8 / self.mm_per_px)) & ~behind
        return shape, around & ~ahead, around & ahead

    @staticmethod
    def height_mm(tip: Point) -> float:
        return tip[2] + SHOULDER_HEIGHT_MM

    def _fill(self, parts: list[Floats], height_doubt: float) -> Mask:
        points = np.array(parts)
        if height_doubt:
            points = np.concatenate([points * (1, 1, 1 + sign * height_doubt) for sign in (-1, 1)], axis=1)
        canvas = np.zeros(self._size[::-1], np.uint8)
        for corners in np.rint(np.clip(self.mapping.project(points), -9, 9) * self._size - 0.5).astype(np.int32):
            cv2.fillConvexPoly(canvas, cv2.convexHull(corners), (1,))
        return canvas.view(np.bool_)


def bar(turn: float, start: Side, end: Side, half_width_mm: float, half_height_mm: float) -> Floats:
    """The corners, lower then upper, of a bar between two (distance out, height) places in the arm's upright plane."""
    cos, sin = math.cos(turn), math.sin(turn)
    return np.array(
        [
            (out * cos - side * sin, out * sin + side * cos, height + rise)
            for out, height in (start, end)
            for side in (-half_width_mm, half_width_mm)
            for rise in (-half_height_mm, half_height_mm)
        ]
    )


def offset(place: Side, out_mm: float, up_mm: float) -> Side:
    return place[0] + out_mm, place[1] + up_mm
