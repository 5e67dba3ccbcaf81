"""Masks as a few discs on the table, in the arm's millimetres."""

import heapq
import math

import cv2
import numpy as np

from gazearm.hardware.table.mapping import CameraMapping, Point
from gazearm.hardware.table.pictures import Image, Mask, size_of

Disc = tuple[float, float, float]

MOST_DISCS = 12
_SMALL_ENOUGH_MM = 45.0
_CELL_PX = 2


def covering_discs(mask: Mask, mapping: CameraMapping, tip: Point) -> tuple[Disc, ...]:
    """Discs that hold every masked pixel, at any height that a hand may have. They are tightest near the tip."""
    if not mask.any():
        return ()
    cell_px = _CELL_PX if np.count_nonzero(mask) < 5000 else 2 * _CELL_PX
    square = np.ones((cell_px, cell_px), np.uint8)
    cells = cv2.dilate(mask.view(np.uint8), square, anchor=(0, 0))[::cell_px, ::cell_px]
    size = np.array(size_of(mask))
    uv = (np.argwhere(cells)[:, ::-1] + 0.5) * cell_px / size
    low, high = mapping.unproject(uv), mapping.unproject(uv, mapping.hand_height_mm)
    to_corner_mm = np.linalg.norm(mapping.unproject(uv + cell_px / 2 / size) - low, axis=1).max()
    rays = np.stack([low, high], axis=1).astype(np.float32)

    def entry(group: Image) -> tuple[float, Disc, int, Image]:
        (x, y), radius_mm = cv2.minEnclosingCircle(cv2.convexHull(group.reshape(-1, 2)))
        splittable = radius_mm > _SMALL_ENOUGH_MM and len(group) > 12
        urgency = radius_mm / (max(math.dist((x, y), tip) - radius_mm, 0) + 150) if splittable else 0.0
        return -urgency, (x, y, radius_mm), id(group), group

    groups = [entry(rays)]
    while len(groups) < MOST_DISCS and groups[0][0] < 0:
        group = heapq.heappop(groups)[-1]
        along = max(group[:, 0, 0], group[:, 0, 1], key=np.ptp)
        first = along < (along.min() + along.max()) / 2
        heapq.heappush(groups, entry(group[first]))
        heapq.heappush(groups, entry(group[~first]))
    spare_mm = 1.1 * float(to_corner_mm) + mapping.error_mm + 0.2
    return tuple((round(x, 1), round(y, 1), round(radius + spare_mm, 1)) for _, (x, y, radius), _, _ in groups)


def thing_discs(things: Mask, mapping: CameraMapping, before: tuple[Disc, ...]) -> tuple[Disc, ...]:
    """A disc round each thing. One that is much as it was keeps its old disc."""
    discs = []
    for outline in cv2.findContours(things.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        if cv2.contourArea(outline) < 4:
            continue
        points = mapping.unproject((outline[:, 0] + 0.5) / size_of(things))
        (x, y), radius_mm = cv2.minEnclosingCircle(points.astype(np.float32))
        disc = (float(round(x)), float(round(y)), float(math.ceil(radius_mm + mapping.error_mm)))
        same = [old for old in before if math.dist(old[:2], disc[:2]) + abs(old[2] - disc[2]) < 6]
        discs.append(same[0] if same else disc)
    return tuple(sorted(set(discs)))
