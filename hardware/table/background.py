"""What the table looks like with nobody at it, kept up to date."""

import numpy as np

from gazearm.hardware.table.change import Look, differs, light_between
from gazearm.hardware.table.pictures import Blobs, Image, Mask, eroded, grown

_PLANE_WEIGHTS = np.array([1, 2, 1.5], np.float32)[:, None]
_LEAST_STEP, _FULL_VOTE_STEP = 0.06, 0.15
_FOLLOWS_IN_S = 15.0
_FOLLOW_EVERY_S = 0.5


class Background:
    """`look` has the things that were put down, and `bare` does not. Where not `known`, both are a guess."""

    def __init__(self, first: Look, unseen: Mask) -> None:
        planes = first.planes.copy()
        if unseen.any() and not unseen.all():
            planes[:, unseen] = np.median(planes[:, grown(unseen, 4) & ~unseen], axis=1)[:, None]
        self.look = Look.from_planes(planes)
        self.bare = planes.copy()
        self.known = ~unseen
        self.things = np.zeros_like(unseen)
        self._owed_s = 0.0

    def light(self, now: Look, usable: Mask) -> Image:
        return light_between(now.planes, self.look.planes, usable)

    def learn(self, planes: Image, where: Mask) -> None:
        """Take these pixels as bare table. `planes` are in the background's own light, here and below."""
        np.copyto(self.bare, planes, where=where)
        self.known |= where
        self.things &= ~where
        self._show(planes, where)

    def put_down(self, planes: Image, where: Mask, with_shadow: Mask) -> None:
        self.things |= where & differs(planes - self.bare)
        self._show(planes, with_shadow & self.known)

    def disown(self, objects: Mask) -> None:
        """Forget things that have turned out to be known objects."""
        if (self.things & objects).any():
            things = Blobs(self.things)
            self.learn(self.bare, grown(things.mask(things.share(grown(objects, 1)) > 0.7), 2) & self.known)

    def follow(self, planes: Image, where: Mask, elapsed_s: float) -> None:
        """Drift toward what is seen, too slowly to swallow a creeping hand, and forget things that have gone."""
        self._owed_s += elapsed_s
        if self._owed_s < _FOLLOW_EVERY_S:
            return
        drift = (planes - self.look.planes) * (where * np.float32(self._owed_s / _FOLLOWS_IN_S))
        self.bare += drift * ~self.things
        self.look = Look.from_planes(self.look.planes + drift)
        self._owed_s = 0.0
        if self.things.any():
            things = Blobs(self.things)
            if (gone := things.share(where & ~differs(planes - self.bare)) > 0.7).any():
                self.learn(planes, things.mask(gone))

    def uncovered(self, now: Look, planes: Image, blobs: Blobs, mask: Mask, hand_px: float) -> Mask:
        """Which blobs are the table itself: in a new light, or where something has been taken away.

        The outline of something that came is in the frame. The outline of something that went is in the background.
        """
        came_at, went_at = _outline_votes(planes, self.look.planes, grown(mask, 1) & ~eroded(mask, 3))
        came, went = blobs.total(came_at), blobs.total(went_at)
        as_before = blobs.total(mask & self.things & ~differs(planes - self.bare)) > 0.6 * blobs.total(mask)
        # A lamp or a patch of sun leaves all of the table's pattern in place, and adds none.
        inside, then = eroded(mask, 3), self.look
        kept = blobs.total(inside & (then.edges > 0.02) & (np.abs(now.edges - then.edges) < 0.3 * then.edges))
        other = (then.edges > 0.015 + 2 * now.edges_nearby) | (now.edges > 0.015 + 2 * then.edges_nearby)
        relit = (kept > 3 * hand_px) & (blobs.total(inside & other) < np.minimum(0.5 * hand_px, 0.05 * kept))
        # A hand that has only drawn back is one blob with the patch that it left, but has an outline of its own.
        return np.asarray(as_before | relit | ((went > 3 * came + 3) & (came < hand_px)))

    def _show(self, planes: Image, where: Mask) -> None:
        self.look = Look.from_planes(np.where(where, planes, self.look.planes))


def _outline_votes(now: Image, then: Image, outline: Mask) -> tuple[Image, Image]:
    """Where a step in the difference, of brightness or of colour, is the frame's doing, and where the background's."""
    rows, columns = np.nonzero(outline[1:-1, 1:-1])
    rows, columns = rows + 1, columns + 1

    def steps(planes: Image) -> Image:
        across = planes[:, rows, columns + 1] - planes[:, rows, columns - 1]
        down = planes[:, rows + 1, columns] - planes[:, rows - 1, columns]
        return np.concatenate([across * _PLANE_WEIGHTS, down * _PLANE_WEIGHTS])

    in_frame = steps(now)
    change = in_frame - steps(then)
    energy, frames_part = (change * change).sum(axis=0), (change * in_frame).sum(axis=0)
    weight = np.minimum(energy, _FULL_VOTE_STEP**2) / _FULL_VOTE_STEP**2
    came, went = np.zeros((2, *outline.shape), np.float32)
    came[rows, columns] = weight * (frames_part > 0.5 * energy)
    went[rows, columns] = weight * (frames_part < 0.3 * energy) * (energy > _LEAST_STEP**2)
    return came, went
