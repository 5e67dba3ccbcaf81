"""Small operations on frames and masks. A mask is boolean; a frame is 8-bit BGR."""

import math
from functools import cache
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazearm.errors import InputError

Image = NDArray[Any]
Mask = NDArray[np.bool_]
Floats = NDArray[np.float64]
Size = tuple[int, int]  # width, height

WORKING_PIXELS = 224 * 168
_LEAST_SIDE_PX = 16


def checked(frame: object) -> Image:
    """`frame` as three channels, or an error that says what it is instead."""
    if not isinstance(frame, np.ndarray):
        raise InputError(f"A frame must be a NumPy image, not {type(frame).__name__}. Was the picture read?")
    channels = frame.shape[2] if frame.ndim == 3 else 1
    if frame.dtype != np.uint8 or frame.ndim not in (2, 3) or channels not in (1, 3, 4):
        raise InputError(f"A frame must be 8-bit BGR, shaped (height, width, 3); got {frame.dtype} {frame.shape}.")
    if min(frame.shape[:2]) < _LEAST_SIDE_PX:
        raise InputError(f"A frame of shape {frame.shape} is too small to show a table.")
    return frame if channels == 3 else cv2.cvtColor(frame, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)


def size_of(image: Image) -> Size:
    return image.shape[1], image.shape[0]


def size_with(pixels: int, image: Image) -> Size:
    """The size of the image's shape that has about this many pixels."""
    scale = math.sqrt(pixels / (image.shape[0] * image.shape[1]))
    return max(1, round(image.shape[1] * scale)), max(1, round(image.shape[0] * scale))


def shrink(image: Image, size: Size) -> Image:
    """Halving is OpenCV's one fast way to average pixels, and averaging is what removes the noise."""
    return cv2.resize(cv2.resize(image, (2 * size[0], 2 * size[1])), size, interpolation=cv2.INTER_AREA)


@cache
def _disc(radius_px: int) -> Image:
    shape = cv2.MORPH_ELLIPSE if 1 < radius_px < 4 else cv2.MORPH_RECT  # squares cost far less when large
    return cv2.getStructuringElement(shape, (2 * radius_px + 1,) * 2)


def grown(mask: Mask, radius_px: int) -> Mask:
    return cv2.dilate(mask.view(np.uint8), _disc(radius_px)).view(np.bool_)


def eroded(mask: Mask, radius_px: int) -> Mask:
    return cv2.erode(mask.view(np.uint8), _disc(radius_px)).view(np.bool_)


def share_nearby(mask: Mask, radius_px: int) -> Image:
    return cv2.boxFilter(mask.view(np.uint8), cv2.CV_32F, (2 * radius_px + 1,) * 2)


def resized(mask: Mask, size: Size) -> Mask:
    return cv2.resize(mask.view(np.uint8), size, interpolation=cv2.INTER_NEAREST_EXACT).view(np.bool_)


class Blobs:
    """A mask's connected parts. Arrays have one entry for each, after an unused first entry."""

    def __init__(self, mask: Mask) -> None:
        self._shape = mask.shape
        self._where = np.flatnonzero(mask)
        self._count, labels = cv2.connectedComponents(mask.view(np.uint8)) if self._where.size else (1, mask)
        self._labels = labels.ravel()[self._where].astype(np.intp)
        self.area = np.bincount(self._labels, minlength=self._count)

    def total(self, values: Image) -> Floats:
        """The sum of an image, or the count of a mask, over each blob."""
        return np.bincount(self._labels, values.ravel()[self._where], self._count).astype(float)

    def share(self, mask: Mask) -> Floats:
        return np.asarray(self.total(mask) / np.maximum(self.area, 1))

    def touch(self, mask: Mask) -> Mask:
        return self.total(mask) > 0

    def mask(self, chosen: Mask) -> Mask:
        mask = np.zeros(self._shape, np.bool_)
        mask.ravel()[self._where] = chosen[self._labels]
        return mask
