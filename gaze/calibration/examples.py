"""What a calibration learns from: the looks themselves, and changes of the picture whose meaning is known."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gazearm.gaze.calibration.model import Posture, about_camera
from gazearm.gaze.face.appearance import EYE_HEIGHT, EYE_WIDTH, Singles, describe_eyes
from gazearm.gaze.face.features import Features, Point
from gazearm.gaze.face.mesh import Floats

# Standard deviations of (u, v), in screens.
LOOK_NOISE = (0.03, 0.045)
JITTER_NOISE = (0.03, 0.1)  # between frames of one look; lids flutter, and must still be believed
POSTURE_NOISE = (0.05, 0.05)  # when the patches are cut a little differently, or lit from elsewhere
LOWERED_NOISE = (10.0, 0.1)
LOWERED_PX, LOWERED_SCREENS = 0.7, 0.15  # the eye sinks this far in its surroundings for a look this much lower
JITTER_FRAMES = 6  # taken from each look
FEW_LOOKS = 100
WIDE_OPEN = 0.94  # of the look's upper quartile of gaps between the lids: any less is the edge of a blink

_Y, _X = np.indices((EYE_HEIGHT, EYE_WIDTH)) - np.array([EYE_HEIGHT - 1, EYE_WIDTH - 1])[:, None, None] / 2
_SURROUNDINGS = 1 - np.exp(-((_X / 6) ** 2) - (_Y / 3) ** 2)


@dataclass(frozen=True)
class Look:
    """The frames of one look at one target."""

    target: Point
    frames: Sequence[Features]

    def gaps(self, rows: slice) -> Floats:
        return np.array([frame.openness[rows].mean() for frame in self.frames])

    def levelled(self) -> "Look":
        """The same look, for eyes that go only left and right."""
        return Look((self.target[0], 0.5), self.frames)

    def without_blinks(self, rows: slice) -> "Look":
        """Left in, a falling lid would teach the fit to ignore the very thing that shows a look down."""
        gaps = self.gaps(rows)
        kept = np.flatnonzero(gaps >= WIDE_OPEN * np.percentile(gaps, 75))
        return Look(self.target, [self.frames[index] for index in kept])


def examples(looks: Sequence[Look], posture: Posture, rows: slice) -> tuple[Floats, Floats, Floats]:
    """The mean look, differences from it shaped (example, eye, column), and their noise (example, axis).

    The columns are target, angles and appearance. First comes each look's mean. Then come changes that must not move
    the estimate, and last one that must.
    """
    means, jitter = [], []
    for look in looks:
        # Each target as it would have been from the usual posture.
        targets = np.array([about_camera(look.target, 1 / posture.change(frame)) for frame in look.frames])
        angles = np.array([frame.angles[rows] for frame in look.frames])
        appearance = np.array([frame.appearance[rows] for frame in look.frames])
        table = np.concatenate([np.broadcast_to(targets[:, None], angles.shape), angles, appearance], axis=2)
        means.append(table.mean(axis=0))
        if len(table) > 1 and len(looks) <= FEW_LOOKS:
            some = np.unique(np.linspace(0, len(table) - 1, JITTER_FRAMES).round().astype(int))
            jitter.extend(table[some] - means[-1])
    centre = np.mean(means, axis=0)

    patches = np.concatenate([look.frames[0].patches[rows] for look in looks[:: 1 + len(looks) // 16]])
    changed = np.array([describe_eyes(np.maximum(other, 0, dtype=np.float32)) for other in _changed(patches)])
    changes = np.pad(changed - describe_eyes(patches), ((0, 0), (0, 0), (4, 0)))
    changes = changes.reshape(len(changes), -1, *centre.shape).mean(axis=1)
    changes[-1, :, 1] = LOWERED_SCREENS
    counts = len(means), len(jitter), len(changes) - 1, 1
    noise = np.repeat([LOOK_NOISE, JITTER_NOISE, POSTURE_NOISE, LOWERED_NOISE], counts, axis=0)
    return centre, np.array([*(means - centre), *jitter, *changes]), noise


def _changed(patches: Singles) -> list[Floats]:
    down, across = np.gradient(patches, axis=(-2, -1))
    return [
        patches + across / 2,  # landmarks that slip
        patches + down / 2,
        patches + 0.06 * (across * _X + down * _Y),  # a misjudged size
        patches + 0.12 * down * _Y,  # a nod's foreshortening
        patches * np.exp(_Y / EYE_HEIGHT),  # light from above or below
        patches + LOWERED_PX * down * _SURROUNDINGS,
    ]
