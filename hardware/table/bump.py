"""Noticing that the arm is not where it believes it is, from its own silhouette."""

import math

import cv2
import numpy as np

from gazearm.hardware.linkage import Point
from gazearm.hardware.table.arm_outline import ArmOutline
from gazearm.hardware.table.change import clearly_differs
from gazearm.hardware.table.intruders import IntruderDetector
from gazearm.hardware.table.pictures import Blobs, Image, Mask, grown

_SLACK_MM = 9.0
_SEARCH_MM = 130.0
_CHECKS = 3  # in a row


class BumpCheck:
    """A bump needs two signs: the head's shape fits the picture clearly better somewhere else, and either bare table
    shows where the head should be or something solid shows beside it. A shadow can give the first, but not the second.
    """

    def __init__(self, outline: ArmOutline, detector: IntruderDetector) -> None:
        self._outline = outline
        self._detector = detector
        self._reach_px = round(_SEARCH_MM / outline.mm_per_px)
        self._apart = np.zeros_like(detector.border)  # things that have been seen clear of the arm
        self._colours: Image | None = None  # of the head's dark parts and its light ones
        self._count = 0

    @property
    def bumped(self) -> bool:
        return self._count >= _CHECKS

    def reset(self) -> None:
        self._count = 0

    def check(self, tip: Point, intruders: Mask, cover: Mask, objects: Mask) -> None:
        self._count = self._count + 1 if self._displaced(tip, intruders, cover, objects) else 0

    def _displaced(self, tip: Point, intruders: Mask, cover: Mask, objects: Mask) -> bool:
        planes, table = self._detector.planes, self._detector.background
        things, blobs = Blobs(table.things), Blobs(intruders & ~cover)
        self._apart = (self._apart & table.things) | things.mask(~things.touch(grown(cover, 2)))
        head, beside, beyond = self._outline.head(tip)
        if not (head.any() and beside.any() and beyond.any()):
            return False
        x, y, width, height = cv2.boundingRect((head | beside | beyond).view(np.uint8))
        reach = self._reach_px

        def window(mask: Mask) -> Image:
            padded = cv2.copyMakeBorder(mask.view(np.uint8), reach, reach, reach, reach, cv2.BORDER_CONSTANT)
            return padded[y : y + height + 2 * reach, x : x + width + 2 * reach].astype(np.float32)

        def share(mask: Mask, weights: Image) -> Image:
            return cv2.matchTemplate(
                window(mask), weights[y : y + height, x : x + width].astype(np.float32), cv2.TM_CCORR
            )

        if window(blobs.mask(blobs.touch(self._detector.border))).any():
            return False  # a person's hand could be taken for the head, and stops the arm anyway
        changed = clearly_differs(planes - table.bare)
        clutter = objects | self._apart
        extra = ((intruders | table.things) & ~cover & ~clutter & (beside | beyond)).sum() > 0.05 * head.sum()
        if not (extra or self._shows_table(head, changed)):
            order = np.argsort(planes[0][head])
            self._colours = planes[:, head][:, order[[len(order) // 5, -1 - len(order) // 5]]]
            return False
        scores = share(changed & (head | ~clutter), head / head.sum())
        scores -= share(changed & ~clutter & table.known, beside / beside.sum() / 2 + beyond / beyond.sum() / 2)
        rows, columns = np.ogrid[-reach : reach + 1, -reach : reach + 1]
        here = scores[np.hypot(rows, columns) * self._outline.mm_per_px <= self._allowed_mm(tip)].max()
        return bool(scores.max() > max(0.55, here + 0.2))

    def _shows_table(self, head: Mask, changed: Mask) -> bool:
        """Table of the arm's own colour proves nothing."""
        if self._colours is None:
            return False
        bare = self._detector.background.bare[:, head & ~changed]
        telling = clearly_differs(bare[:, :, None] - self._colours[:, None]).all(axis=1)
        return bool(telling.sum() > 0.25 * head.sum())

    def _allowed_mm(self, tip: Point) -> float:
        mapping, height_mm = self._outline.mapping, self._outline.height_mm(tip)
        lean_mm = math.dist(tip[:2], mapping.place_mm[:2]) * height_mm / (mapping.place_mm[2] - height_mm)
        return _SLACK_MM + mapping.error_mm + mapping.height_doubt * lean_mm
