"""What can be told from one frame, with no empty table to compare it with."""

import cv2
import numpy as np

from gazearm.hardware.table.change import clearly_differs, skin_coloured
from gazearm.hardware.table.pictures import Blobs, Image, Mask, eroded, grown

_LARGEST_ARM = 30  # in hands


def unlike_table(planes: Image) -> Mask:
    return clearly_differs(planes - np.median(planes[:, ::4, ::4], axis=(1, 2), keepdims=True))


def like_hands(planes: Image, ignore: Mask, hand_px: float) -> Mask:
    """Patches of skin as thick as a hand that stand out from the table, with their sleeves."""
    skin = unlike_table(planes) & _stands_out(planes, hand_px) & skin_coloured(planes) & ~ignore
    thickness_px = max(1, round(hand_px / 5))
    blobs = Blobs(grown(eroded(skin, thickness_px), thickness_px))
    hands = blobs.area / hand_px**2
    return with_sleeves(blobs.mask((hands > 0.35) & (hands < _LARGEST_ARM)), planes, ignore, hand_px)


def with_sleeves(hands: Mask, planes: Image, ignore: Mask, hand_px: float) -> Mask:
    blobs = Blobs(grown(eroded(_stands_out(planes, hand_px) & ~ignore, 1), 1))
    return hands | blobs.mask(blobs.touch(hands) & (blobs.area < _LARGEST_ARM * hand_px**2))


def _stands_out(planes: Image, hand_px: float) -> Mask:
    """Unlike most of what lies within two hands of it, so that a mat does not and an arm on the mat does."""
    low = planes.min(axis=(1, 2), keepdims=True)
    levels = np.clip((planes - low) * 100, 0, 255).astype(np.uint8)  # OpenCV's wide median wants bytes
    around = np.stack([cv2.medianBlur(plane, 2 * round(2 * hand_px) + 1) for plane in levels])
    return clearly_differs((levels.astype(np.float32) - around) / 100)
