"""Which pixels show something other than the table, as opposed to the table in another light.

Light multiplies what a camera sees, so the work is done on logarithms. There a shadow subtracts a smooth amount, tints
a little in proportion to its depth, and leaves the table's pattern in place. A hand changes the colour, hides the
pattern, or brings sharp edges of its own.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Self

import cv2
import numpy as np

from gazearm.hardware.table.pictures import Blobs, Image, Mask, eroded, grown, share_nearby

# Adding this before the logarithm keeps the noise of dark pixels from looking like a change.
_PEDESTAL = 24.0
_LOG = np.log(np.arange(256, dtype=np.float32) + _PEDESTAL)

# The least change that counts in each plane: with a quiet camera, and with a noisy one.
_QUIET = np.array([0.07, 0.035, 0.045], np.float32)[:, None, None]
_NOISY = np.array([0.13, 0.07, 0.09], np.float32)[:, None, None]
_CLEAR = np.array([0.26, 0.07, 0.09], np.float32)[:, None, None]
_EDGE_PER_STEP = 0.23
_DEEPEST_SHADOW = 1.3
_DEEPEST_CAST = 0.6
_BRIGHTEST_GLOW = 0.6
# For each unit of a shadow's depth, in red and in blue: how much it may deepen the table's own colour, and tint it.
_DEEPENS = np.array([0.5, 1.3], np.float32)[:, None, None]
_TINTS = np.array([0.1, 0.25], np.float32)[:, None, None]
_SMEAR = np.array([0.3, 0.5], np.float32)[:, None, None]
_SPARSE = np.s_[..., ::7, ::7]
_LARGEST_LIMB = 0.25  # of the frame


@dataclass(frozen=True, eq=False)
class Look:
    """A small frame as logarithms: brightness, red over green, and blue over green."""

    planes: Image  # (3, height, width)
    edges: Image
    edges_nearby: Image

    @cached_property
    def skin(self) -> Mask:
        return skin_coloured(self.planes)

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


def _quantile(samples: Image, share: float) -> Image:
    if not samples.size:
        return np.zeros((3, 1, 1), np.float32)
    rank = int(samples.shape[1] * share)
    return np.partition(samples, rank, axis=1)[:, rank, None, None]


def light_between(now: Image, table: Image, usable: Mask) -> Image:
    """The change of exposure and white balance that the whole frame shares, shaped (3, 1, 1)."""
    return _quantile((now[_SPARSE] - table[_SPARSE])[:, usable[_SPARSE]], 0.5)


def differs(difference: Image) -> Mask:
    """Changed by more than noise, whether by a shadow or by something solid."""
    return np.asarray((np.abs(difference) > _NOISY).any(axis=0))


def clearly_differs(difference: Image) -> Mask:
    """Changed by more than noise or a light shadow."""
    return np.asarray((np.abs(difference) > _CLEAR).any(axis=0))


class Changes(NamedTuple):
    sure: Mask  # something is there that was not
    any: Mask  # that, or a shadow
    relit: bool  # the light has changed over much of the table


def find_changes(
    now: Look, table: Look, difference: Image, usable: Mask, border: Mask, arm: Mask, hand_px: float
) -> Changes:
    """`difference` is now less table, with the shared change of light taken out. `arm` is where the arm and the known
    objects are, and where they were when the table was first seen."""
    size = np.abs(difference)
    least = np.clip(5 * _quantile(size[_SPARSE][:, usable[_SPARSE]], 0.6), _QUIET, _NOISY)
    changed = (size > least).any(axis=0) & usable
    broad = eroded(changed, 1)
    if not broad.any():
        return Changes(broad, broad, False)

    red_tint, blue_tint = _tints(now, table, difference, size[0], least)
    tint = cv2.max(red_tint, blue_tint)
    extreme = (difference[0] < -_DEEPEST_SHADOW) | (difference[0] > _BRIGHTEST_GLOW)
    redrawn, creased = _redrawn(now, table, difference[0], _EDGE_PER_STEP * least[0, 0, 0])
    inside = eroded(usable, 2)
    patterned = (share_nearby(redrawn & inside, 3) > 0.25) & changed
    knuckled = (share_nearby((redrawn | creased) & inside, 3) > 0.25) & changed & table.skin & now.skin
    coloured = grown(eroded(((tint > 1) | extreme) & usable, 1), 1)
    sure = coloured | patterned
    changed = grown(broad, 1) | (grown(sure | knuckled, 1) & changed)

    areas = Blobs(changed)
    hands = areas.area / hand_px**2
    at_edge, at_arm = areas.touch(border), areas.touch(grown(arm, 3))
    # Under a bare lamp the arm's own shadow has sharp edges too. It hangs from the arm, where a sleeve comes from afar.
    cast = ~at_edge & (at_arm | (hands < 0.3))
    sure &= ~(areas.mask(cast) & ~grown(coloured | eroded(size[0] > _DEEPEST_CAST, 1), 2))
    wide = (hands > 4) & (areas.share(patterned) < 0.1)
    relit = bool(areas.area[wide].sum() > 0.1 * sure.size)
    if wide.any():
        # A wide change with few edges of its own may be daylight against lamplight, so yellow or blue proves nothing
        # there without an edge beside it. Gloss and tall things answer unevenly to it, which leaves specks.
        doubted = areas.mask(wide)
        sure &= ~(doubted & (size[0] > 0.1) & (red_tint < 0.8) & (blue_tint < 3) & ~extreme & ~grown(patterned, 3))
        specks = Blobs(sure)
        small = (specks.area < 0.2 * hand_px**2) & (relit | specks.touch(doubted))
        crowded = specks.touch(grown(specks.mask(specks.area >= 0.2 * hand_px**2), 3))
        sure &= ~specks.mask(small & ~crowded)
    # A shadow reaches back to the frame's edge or to the arm. An island needs far less tint to be taken for a hand.
    islands = (hands > 0.3) & ~at_edge & ~at_arm & (areas.share(tint > 0.6) > 0.25)
    if not relit:
        # Blurred skin on wood of its own colour shows only by its creases.
        sure |= areas.mask(islands) | (knuckled & areas.mask(~cast & (hands < 6)))
    return Changes(sure, changed, relit)


def _tints(now: Look, table: Look, difference: Image, depth: Image, least: Image) -> Image:
    """The changes of red and of blue, as multiples of the most that a shadow of this depth could make."""
    half_deepened = (-0.5 * _DEEPENS) * difference[0] * table.planes[1:]
    allowed = least[1:] + _TINTS * depth
    allowed += _SMEAR * cv2.min(now.edges_nearby, table.edges_nearby)  # compression smears colour across edges
    return np.asarray((np.abs(difference[1:] - half_deepened) - np.abs(half_deepened)) / allowed)


def _redrawn(now: Look, table: Look, shade: Image, least_edge: float) -> tuple[Mask, Mask]:
    """Edges that have gone or come, and new creases. A shadow's edge is gentle for the height of its step."""
    step = cv2.morphologyEx(shade, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))
    new = (now.edges > least_edge + 2 * table.edges_nearby) & (now.edges > 0.24 * step)
    crease = cv2.absdiff(shade, cv2.blur(shade, (7, 7)))
    creased = (crease > 1.3 * least_edge + 3 * table.edges_nearby) & (crease > 0.15 * step)
    return new | (table.edges > least_edge + 3 * now.edges_nearby), creased


def whole_intruders(sure: Mask, changed: Mask, border: Mask, hand_px: float) -> Mask:
    """A grey sleeve on a plain table can pass for a shadow. It counts when it joins a hand to the frame's edge."""
    blobs = Blobs(changed)
    enough = blobs.total(sure) > np.maximum(0.2 * hand_px**2, 0.04 * blobs.area)
    limbs = blobs.touch(border) & enough & (blobs.area < _LARGEST_LIMB * sure.size)
    return eroded(grown((grown(sure, 2) & changed) | blobs.mask(limbs), 1), 1)


def bystanders(sure: Mask, skin: Mask, rim: Mask, off_table: Mask, hand_px: float) -> Mask:
    """Legs, chairs and clothes beside the table: changes that keep to the frame's rim and show no skin."""
    blobs = Blobs(grown(sure, 2))
    aside = (blobs.share(rim) > 0.9) & (blobs.share(off_table) > 0.5)
    return blobs.mask(aside & (blobs.total(eroded(sure & skin, 1)) < 0.04 * hand_px**2))


def skin_coloured(planes: Image, cast: Image | None = None) -> Mask:
    """Skin of every shade is redder than green and no bluer. So is wood, so this only ever adds caution."""
    # The pedestal greys dark pixels, and a cast with them.
    red, blue = planes[1:] if cast is None else planes[1:] - cast[1:] * (1 - _PEDESTAL * cv2.exp(-planes[0]))
    return np.asarray((red > 0.08) & (red < 0.7) & (blue < 0.08) & (blue > -0.2 - 2 * red))


def cold_cast(planes: Image) -> Image:
    """How much bluer and greener than white the brightest part of a view is, shaped (3, 1, 1)."""
    _, red, blue = np.median(planes[:, planes[0] >= np.quantile(planes[0], 0.95)], axis=1)
    return np.array([0, min(red, 0), max(blue, 0)], np.float32)[:, None, None]
