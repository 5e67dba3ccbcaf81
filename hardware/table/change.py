"""Which pixels show something other than the table, as opposed to the table in another light.

Light multiplies what a camera sees, so the work is done on logarithms. There a shadow subtracts a smooth amount, tints
a little in proportion to its depth, and leaves the table's pattern in place. A hand changes the colour, hides the
pattern, or brings sharp edges of its own.
"""

from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from gazearm.hardware.table.pictures import Blobs, Image, Mask, eroded, grown, share_nearby

# Adding this before the logarithm keeps the noise of dark pixels from looking like a change.
_PEDESTAL = 24.0
_LOG = np.log(np.arange(256, dtype=np.float32) + _PEDESTAL)

# The least change that counts in each plane: with a quiet camera, and with a noisy one.
_QUIET = np.array([0.07, 0.035, 0.045], np.float32)[:, None, None]
_NOISY = np.array([0.13, 0.07, 0.09], np.float32)[:, None, None]
_DEEPEST_SHADOW = 1.3
_BRIGHTEST_GLOW = 0.6
# For each unit of a shadow's depth, in red and in blue: how much it may deepen the table's own colour, and tint it.
_DEEPENS = np.array([0.5, 1.3], np.float32)[:, None, None]
_TINTS = np.array([0.1, 0.25], np.float32)[:, None, None]
_SMEAR = np.array([0.3, 0.5], np.float32)[:, None, None]
_LARGEST_LIMB = 0.25  # of the frame


@dataclass(frozen=True, eq=False)
class Look:
    """A small frame as logarithms: brightness, red over green, and blue over green."""

    planes: Image  # (3, height, width)
    edges: Image
    edges_nearby: Image

    @classmethod
    def of(cls, small: Image) -> Self:
        blue, green, red = (cv2.LUT(plane, _LOG) for plane in cv2.split(cv2.GaussianBlur(small, (3, 3), 0)))
        return cls.from_planes(np.stack([0.25 * blue + 0.45 * green + 0.3 * red, red - green, blue - green]))

    @classmethod
    def from_planes(cls, planes: Image) -> Self:
        edges = _slope(planes[0])
        return cls(planes, edges, cv2.dilate(edges, np.ones((3, 3), np.uint8)))


def _slope(plane: Image) -> Image:
    return cv2.magnitude(cv2.Sobel(plane, -1, 1, 0, scale=1 / 8), cv2.Sobel(plane, -1, 0, 1, scale=1 / 8))


def _quantile(planes: Image, usable: Mask, share: float) -> Image:
    samples = planes[:, ::5, ::5][:, usable[::5, ::5]]
    if not samples.size:
        return np.zeros((3, 1, 1), np.float32)
    rank = int(samples.shape[1] * share)
    return np.partition(samples, rank, axis=1)[:, rank, None, None]


def light_between(now: Image, table: Image, usable: Mask) -> Image:
    """The change of exposure and white balance that the whole frame shares, shaped (3, 1, 1)."""
    return _quantile(now - table, usable, 0.5)


def differs(difference: Image) -> Mask:
    """Clearly changed, whether by a shadow or by something solid."""
    return np.asarray((np.abs(difference) > _NOISY).any(axis=0))


def solid_changes(now: Look, table: Look, difference: Image, usable: Mask, hand_px: float) -> tuple[Mask, Mask]:
    """What is surely there and was not, and what has changed at all.

    `difference` is now less table, with the shared change of light taken out.
    """
    size = np.abs(difference)
    least = np.clip(5 * _quantile(size, usable, 0.6), _QUIET, _NOISY)
    changed = (size > least).any(axis=0) & usable
    broad = eroded(changed, 1)
    if not broad.any():
        return broad, broad

    half_deepened = (-0.5 * _DEEPENS) * difference[0] * table.planes[1:]
    allowed = np.abs(half_deepened) + least[1:] + _TINTS * size[0]
    allowed += _SMEAR * cv2.min(now.edges_nearby, table.edges_nearby)  # compression smears colour across edges
    tinted = (np.abs(difference[1:] - half_deepened) > allowed).any(axis=0)
    plain = (tinted | (difference[0] < -_DEEPEST_SHADOW) | (difference[0] > _BRIGHTEST_GLOW)) & usable
    sure = grown(eroded(plain, 1), 1)

    # A shadow's edge is spread over its penumbra, so it is gentle for the height of its step.
    step = cv2.morphologyEx(difference[0], cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
    least_edge = 0.23 * least[0, 0, 0]
    new_edge = (now.edges > least_edge + 2 * table.edges_nearby) & (now.edges > 0.24 * step)
    lost_edge = table.edges > least_edge + 3 * now.edges_nearby
    redrawn = (new_edge | lost_edge) & eroded(usable, 2)
    sure |= (share_nearby(redrawn, 3) > 0.25) & changed

    # Gloss and tall things answer unevenly to a broad change of light, which leaves specks within it.
    changed = grown(broad, 1) | (grown(sure, 1) & changed)
    areas = Blobs(changed)
    relit = (areas.area > 2 * hand_px**2) & (areas.share(sure) < 0.2)
    if relit.any():
        specks = Blobs(sure & areas.mask(relit))
        sure &= ~specks.mask(specks.area < 0.2 * hand_px**2)
    return sure, changed


def whole_intruders(sure: Mask, changed: Mask, border: Mask, hand_px: float) -> Mask:
    """A grey sleeve on a plain table can pass for a shadow. It counts when it joins a hand to the frame's edge."""
    blobs = Blobs(changed)
    enough = blobs.total(sure) > np.maximum(0.2 * hand_px**2, 0.04 * blobs.area)
    limbs = blobs.touch(border) & enough & (blobs.area < _LARGEST_LIMB * sure.size)
    return eroded(grown((grown(sure, 2) & changed) | blobs.mask(limbs), 1), 1)


def bystanders(sure: Mask, now: Look, rim: Mask, off_table: Mask, hand_px: float) -> Mask:
    """Legs, chairs and clothes beside the table: changes that keep to the frame's rim and show no skin."""
    blobs = Blobs(grown(sure, 2))
    aside = (blobs.share(rim) > 0.9) & (blobs.share(off_table) > 0.5)
    return blobs.mask(aside & (blobs.total(sure & skin_coloured(now.planes)) < 0.1 * hand_px**2))


def skin_coloured(planes: Image) -> Mask:
    """Skin of every shade is redder than green and no bluer. So is wood, so this only ever adds caution."""
    _, red, blue = planes
    return np.asarray((red > 0.08) & (red < 0.6) & (blue < 0.08) & (blue > -0.08 - 1.5 * red))
