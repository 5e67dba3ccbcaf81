"""Remembering a hand that has gone under the arm."""

import numpy as np

from gazearm.hardware.table.pictures import Blobs, Mask, grown


class Hiding:
    """Whatever a person touches of the cover is taken to hide them, until they are seen to draw away from it."""

    def __init__(self, border: Mask, hand_px: float) -> None:
        self._border = border
        self._hand_px = hand_px
        self._hidden = np.zeros_like(border)
        self._people = np.zeros_like(border)

    def update(self, seen: Mask, settled: Mask, cover: Mask) -> Mask:
        """`seen` is what intrudes in plain view, and `settled` what has just turned out to be no person."""
        before, reach_px = self._people, round(self._hand_px / 2)
        if not (seen.any() or before.any() or self._hidden.any()):
            return self._hidden
        # A flicker beside the arm is nobody. The last sliver of a hand is.
        blobs = Blobs(seen)
        followed = blobs.touch(grown(before | self._hidden, 2))
        self._people = people = blobs.mask(followed | (blobs.area > 0.4 * self._hand_px**2))
        if not (self._hidden.any() or (grown(people | before, 2) & cover).any()):
            return self._hidden

        places = Blobs(self._hidden)
        earlier = Blobs(before)
        accounted_for = earlier.touch(grown(people, reach_px) | settled)
        accounted_for |= earlier.touch(self._border) & (earlier.area < self._hand_px**2)
        accounted_for &= earlier.share(cover) < 0.5
        left = places.touch(grown(earlier.mask(accounted_for), 2)) & ~places.touch(grown(people, 2))
        touching = blobs.mask(blobs.touch(grown(cover, 2))) & people
        self._hidden = (places.mask(~left) | grown(touching, reach_px) | before) & cover
        if not touching.any():
            places = Blobs(self._hidden)
            self._hidden = places.mask(places.area > 0.1 * self._hand_px**2)
        return self._hidden
