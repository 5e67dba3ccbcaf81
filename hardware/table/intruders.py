"""Anything on the table that is not the table, the arm or a known object."""

import math
from typing import Self

import cv2
import numpy as np

from gazearm.errors import InputError
from gazearm.hardware.table import hand_finder
from gazearm.hardware.table.background import Background
from gazearm.hardware.table.change import (
    Changes,
    Look,
    bystanders,
    cold_cast,
    differs,
    find_changes,
    skin_coloured,
    whole_intruders,
)
from gazearm.hardware.table.first_frame import like_hands, unlike_table, with_sleeves
from gazearm.hardware.table.hiding import Hiding
from gazearm.hardware.table.pictures import (
    WORKING_PIXELS,
    Blobs,
    Floats,
    Image,
    Mask,
    checked,
    eroded,
    grown,
    resized,
    shrink,
    size_of,
    size_with,
)
from gazearm.hardware.table.side_job import SideJob

HAND_WIDTH = 0.13  # of the frame's mean side, when nothing better is known
_RIM = 0.13
LOOK_EVERY_S = 0.2
_LOOK_WHEN_IDLE_S = 1.0
_SMALL_SETTLES_S = 0.09
_LARGE_SETTLES_S = 1.0
_LEFT_WITHIN_S = 0.3
_LONGEST_FRAME_S = 0.5  # a gap between frames is no proof of stillness


class IntruderDetector:
    """Finds people's hands and sleeves in a fixed camera's frames.

    The result depends only on the frames and their times. With `threaded`, MediaPipe runs beside `detect` and never
    delays it. `ignore` marks what hides the table in the first frame. With `maybe_occupied`, what looks like a hand in
    that frame stays an intruder until it leaves. `hand_width` is a fraction of the frame's mean side. In `guarded`,
    nothing is excused as a bystander.
    """

    def __init__(
        self,
        empty_table_frame: Image,
        *,
        ignore: Image | None = None,
        guarded: Image | None = None,
        hand_width: float = HAND_WIDTH,
        maybe_occupied: bool = False,
        threaded: bool = False,
    ) -> None:
        frame = checked(empty_table_frame)
        self._frame_size = size_of(frame)
        self.size = size_with(WORKING_PIXELS, frame)
        self._hand_px = hand_width * math.sqrt(WORKING_PIXELS)
        self._nothing = np.zeros(self.size[::-1], np.bool_)
        self.border = np.ones_like(self._nothing)
        self.border[2:-2, 2:-2] = False

        first, unseen = Look.of(shrink(frame, self.size)), self._working_mask(ignore)
        self.background = Background(first, unseen)
        self.planes = first.planes
        """The last frame in the background's light, at the working size."""
        rim_px = round(_RIM * math.sqrt(WORKING_PIXELS))
        self._rim = ~self._working_mask(guarded)
        self._rim[rim_px:-rim_px, rim_px:-rim_px] = False
        self._off_table = grown(unlike_table(first.planes), 2)
        self._unseen_at_first = unseen
        self._cast = cold_cast(first.planes)
        self._still = self.planes.copy()  # each pixel when it last moved
        self._still_s = np.zeros(self._nothing.shape, np.float32)
        self._t: float | None = None
        self._age_s = 0.0
        self._seen = self._changed = self._nothing
        self._arrived_alone = self._nothing
        self._reached_t = np.full(self._nothing.shape, -np.inf)  # when someone last reached over each pixel
        self._recognised = self._nothing  # where MediaPipe saw a hand that has not moved since
        out_of_bounds = unseen if guarded is None else unseen | ~self._working_mask(guarded)
        self.suspects = like_hands(first.planes, out_of_bounds, self._hand_px) if maybe_occupied else self._nothing
        """What looked like a hand in the first frame, and has not been seen to leave."""
        self._maybe_occupied = maybe_occupied
        self._hiding = Hiding(self.border, self._hand_px)
        self._finder = SideJob("hand finder", hand_finder.find_hands, threaded)
        self.looked_t = -math.inf
        """The time of the last frame that MediaPipe has answered for."""

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._finder.close()

    def forget_hidden(self) -> None:
        """Nobody is under the arm."""
        self._hiding = Hiding(self.border, self._hand_px)

    def detect(self, bgr_frame: Image, t: float, ignore: Image | None = None) -> Mask:
        """A boolean mask of the frame. `t` is in seconds; `ignore` is a mask of the arm and the known objects."""
        frame = checked(bgr_frame)
        if size_of(frame) != self._frame_size:
            sizes = ["{}x{}".format(*size) for size in (size_of(frame), self._frame_size)]
            raise InputError(f"The frame is {sizes[0]} but the empty table was {sizes[1]}. Use one size for both.")
        ignored = self._working_mask(ignore)
        return resized(self.detect_small(frame, shrink(frame, self.size), t, ignored, ignored), self._frame_size)

    def detect_small(self, frame: Image, small: Image, t: float, ignore: Mask, cover: Mask) -> Mask:
        """`detect` at the working size. `cover` is the part of `ignore` that a hand can get under."""
        if not math.isfinite(t):
            raise InputError(f"A frame's time must be a number of seconds; got {t}.")
        elapsed_s = 0.0 if self._t is None else min(max(t - self._t, 0.0), _LONGEST_FRAME_S)
        self._t, self._age_s = t, self._age_s + elapsed_s
        table, now = self.background, Look.of(small)
        usable = table.known & ~ignore
        self.planes = now.planes - table.light(now, usable & ~self._seen)
        moved = differs(self.planes - self._still) & ~ignore
        np.copyto(self._still, self.planes, where=moved)
        self._still_s += elapsed_s
        self._still_s[moved] = 0

        difference = self.planes - table.look.planes
        changes = find_changes(
            now, table.look, difference, usable, self.border, ignore | self._unseen_at_first, self._hand_px
        )
        seen = settled = skin = self._nothing
        if changes.sure.any():
            skin = now.skin | skin_coloured(self.planes, self._cast)
            seen = changes.sure & ~bystanders(
                changes.sure, skin, self._rim & ~self.suspects, self._off_table, self._hand_px
            )
            seen = whole_intruders(seen, changes.any, self.border, self._hand_px) & usable
        self._consult_finder(frame, t, seen, moved, ignore)
        if seen.any():
            settled = self._settle(now, seen, seen & skin, changes, t)
        seen = (seen & ~settled) | ((self._recognised | self.suspects) & ~ignore)

        # Table that was never seen is learned as it is uncovered, unless it may be more of a person.
        doubtful = self._nothing
        if (fresh := ~table.known & ~ignore).any():
            doubtful = fresh & grown(seen, round(self._hand_px / 2))
            table.learn(self.planes, fresh & ~doubtful)
        table.follow(self.planes, usable & ~grown(seen, 4), elapsed_s)
        self._seen, self._changed = seen, seen | changes.any
        return seen | doubtful | self._hiding.update(seen, settled, cover)

    def _consult_finder(self, frame: Image, t: float, seen: Mask, moved: Mask, ignore: Mask) -> None:
        if self._recognised.any():
            hands = Blobs(self._recognised)
            self._recognised = hands.mask(hands.share(moved) < 0.2) & ~moved
        busy = seen.any() or self._recognised.any() or np.count_nonzero(moved) > 0.1 * self._hand_px**2
        answer = self._finder.poll(frame, t, LOOK_EVERY_S if busy else _LOOK_WHEN_IDLE_S)
        if answer is None:
            return
        self.looked_t, found = answer
        unmoved = self._still_s >= t - self.looked_t
        # MediaPipe often misses a hand that it saw a moment ago, so a change that held one holds it until it moves.
        before, self._recognised = self._recognised, self._recognised & seen
        for landmarks in found:
            hand = self._outline(landmarks)
            if not hand.any() or ignore[hand].mean() > 0.6 or unmoved[hand].mean() < 0.7:
                continue
            self._recognised = self._recognised | (hand & unmoved)
            in_background = (self._still_s[hand] >= 0.99 * self._age_s).mean() > 0.7
            if self._maybe_occupied and in_background and before[hand].mean() > 0.5 > self.suspects[hand].mean():
                whole = with_sleeves(hand & ~ignore, self.planes, ignore, self._hand_px)
                self.suspects = self.suspects | whole

    def _settle(self, now: Look, seen: Mask, skin_seen: Mask, changes: Changes, t: float) -> Mask:
        """Move what has turned out to be no person into the background."""
        # A hand or a sleeve that matches the table in places is still one body.
        joined = eroded(grown(seen, 2), 2) | seen | (changes.any & grown(seen, 4))
        blobs, table, hand_px = Blobs(joined), self.background, self._hand_px
        at_edge = blobs.touch(self.border & (blobs.mask(blobs.area > 2.5 * hand_px**2) | changes.sure))
        self._reached_t[blobs.mask(at_edge)] = t
        arrived = ~self._changed & (self._reached_t < t - _LEFT_WITHIN_S)
        self._arrived_alone = (self._arrived_alone | arrived) & blobs.mask(~at_edge)
        ready = (blobs.share(self._still_s >= _SMALL_SETTLES_S) > 0.85) & (blobs.share(self._recognised) < 0.05)
        if not ready.any():
            return self._nothing
        skin = blobs.total(skin_seen) > 0.3 * blobs.total(seen)
        # Things are left by someone. Skin that got there by itself is a hand whose sleeve matches the table.
        by_itself = blobs.share(self._arrived_alone) > 0.5
        hand_sized = blobs.area > np.where(by_itself, 0.45, 1.1) * hand_px**2
        hand_sized &= blobs.touch(eroded(joined, round(0.2 * hand_px)))
        person = (by_itself & skin & hand_sized) | at_edge
        looked_at = blobs.share(self._still_s >= _LARGE_SETTLES_S + min(t - self.looked_t, 1e6)) > 0.9
        ready &= looked_at | ~(changes.relit | (hand_sized & (at_edge | (by_itself & skin))))
        if not ready.any():
            return self._nothing
        uncovered = ready & table.uncovered(now, self.planes, blobs, seen, hand_px)
        ready &= looked_at | ~(at_edge | (hand_sized & (skin | by_itself)))
        # What lies just beyond a hand may be its fingertips.
        limbs = blobs.mask(hand_sized & (person | ~ready) & ~uncovered) & skin_seen
        thing = ready & ~uncovered & ~person & ~blobs.touch(grown(limbs, round(hand_px / 3)))
        if uncovered.any():
            gone = grown(blobs.mask(uncovered), 1) & table.known
            table.learn(self.planes, gone)
            early = Blobs(self.suspects)
            self.suspects = early.mask(early.share(gone) < 0.5) & ~gone
        if thing.any():
            table.put_down(self.planes, blobs.mask(thing) & seen, blobs.mask(thing))
        return blobs.mask(uncovered | thing)

    def _outline(self, landmarks: Floats) -> Mask:
        canvas = np.zeros(self._nothing.shape, np.uint8)
        cv2.fillConvexPoly(canvas, cv2.convexHull((landmarks * self.size).astype(np.int32)), (1,))
        return grown(canvas.view(np.bool_), 1)

    def _working_mask(self, mask: Image | None) -> Mask:
        if mask is None:
            return self._nothing
        mask = np.asarray(mask)
        if mask.ndim != 2 or size_of(mask) not in (self._frame_size, self.size):
            raise InputError(f"ignore must be a mask shaped {self._frame_size[::-1]} like the frame; got {mask.shape}.")
        if size_of(mask) == self.size:
            return np.asarray(mask != 0)
        # Shrinking and smoothing spread the arm's colour a little past its outline.
        return grown(resized(np.ascontiguousarray(mask != 0), self.size), 2)
