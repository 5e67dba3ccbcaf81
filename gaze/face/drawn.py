"""What a look down does to the appearance of eyes in general, learnt from drawn eyes so that no recording is needed.

Lengths are millimetres from the middle of the eye, with y downward.
"""

from functools import cache

import numpy as np

from gazearm.gaze.face.appearance import EYE_HEIGHT, EYE_SPAN, EYE_WIDTH, Singles, describe_eyes
from gazearm.gaze.face.features import EYE_DISTANCE_MM

PEOPLE, LOOKS_EACH = 400, 4
IRIS_MM_PER_RADIAN = 11.0
MESH_FOLLOWS = 0.35  # the share of a lid's or an iris's movement that its landmarks make
BLINKING_SHARE = 0.35  # of the looks: a lid that falls without the iris is no look down
RIDGE = 1.0


@cache
def downward_weights() -> Singles:
    """Its dot product with a change in one eye's appearance is roughly the radians that the eye turned down."""
    patches, down_rad = _draw(np.random.default_rng(0))
    # Only differences within a person count, because a calibration removes the rest.
    seen = describe_eyes(patches).reshape(PEOPLE, LOOKS_EACH, -1)
    seen = (seen - seen.mean(axis=1, keepdims=True)).reshape(PEOPLE * LOOKS_EACH, -1)
    turns = (down_rad - down_rad.mean(axis=1, keepdims=True)).ravel()
    weights = np.linalg.solve(seen @ seen.T + RIDGE * np.eye(len(seen), dtype=np.float32), turns) @ seen
    return np.repeat(weights.reshape(2, -1) / 2, 2, axis=0).ravel()  # a drawing's red view is its grey one


def _draw(rng: np.random.Generator) -> tuple[Singles, Singles]:
    """Patches (look, view, row, column) about the lid and the iris, and each look's turn down, (person, look)."""

    def by_person(low: float, high: float) -> Singles:
        return rng.uniform(low, high, (PEOPLE, 1, 1, 1, 1)).astype(np.float32)

    def by_look(low: float, high: float) -> Singles:
        return rng.uniform(low, high, (PEOPLE, LOOKS_EACH, 1, 1, 1)).astype(np.float32)

    def centres(lid: Singles, iris: Singles) -> Singles:
        return np.concatenate([lid + by_look(-0.9, 0.9), iris + by_look(-0.9, 0.9)], axis=2)

    def inside(depth: Singles) -> Singles:
        return np.asarray(0.5 + 0.5 * np.tanh(depth / blur), np.float32)

    def shadow(distance: Singles, width: Singles | float, darkness: Singles) -> Singles:
        return np.asarray(1 - darkness * np.exp(-((distance / width) ** 2)), np.float32)

    down_rad, blur = by_look(-0.2, 0.2), by_look(0.5, 2)
    iris_x, iris_y = IRIS_MM_PER_RADIAN * by_look(-0.35, 0.35), IRIS_MM_PER_RADIAN * down_rad
    blink = (by_look(0, 1) < BLINKING_SHARE) * by_look(0, 6)
    lid_rest, lid_drop = by_person(-4.5, -2.5), iris_y + blink

    rows, columns = np.indices((EYE_HEIGHT, EYE_WIDTH), np.float32) + 0.5
    rows, columns = rows - EYE_HEIGHT / 2, columns - EYE_WIDTH / 2
    pixel_mm, tilt = by_look(0.92, 1.08) * EYE_SPAN * EYE_DISTANCE_MM / EYE_WIDTH, by_look(-0.07, 0.07)
    x = pixel_mm * (columns + tilt * rows) + centres(0.2 * iris_x, 0.6 * iris_x)
    y = pixel_mm * (rows - tilt * columns)
    y = y + centres(lid_rest + 0.7 + MESH_FOLLOWS * lid_drop, MESH_FOLLOWS * (iris_y + 0.4 * blink))

    arch, corners_y = 1 - (x / by_person(12, 15)) ** 2, by_person(0.5, 2)
    upper = corners_y + arch * (lid_rest + lid_drop - corners_y)
    lower = corners_y + arch * (by_person(4, 6) + 0.4 * iris_y - 0.15 * blink - corners_y)
    between_corners = inside(6 * arch)
    crease = shadow(y - upper + by_person(2, 5) + 0.6 * lid_drop, 1.3, by_person(0, 0.4) * between_corners)
    brow = shadow(y + by_person(11, 18) + by_look(-1.7, 1.7) - (x / 9) ** 2, 3, by_person(0.2, 0.7))
    from_pupil = np.hypot(x - iris_x, y - iris_y)
    white = by_person(0.6, 1.4) * np.maximum(1 - by_person(0, 0.5) * (1 - arch), 0.1)
    ball = white + (by_person(0.12, 0.45) - white) * inside(by_person(5.4, 6.2) - from_pupil)
    opening = inside(y - upper) * inside(lower - y)
    picture = opening * ball * (1 - 0.5 * inside(2 - from_pupil)) + (1 - opening) * crease * brow

    picture *= shadow(y - upper, by_person(1, 1.8), by_person(0.4, 0.8) * between_corners)  # lashes
    picture *= shadow(y - lower, 1.2, by_person(0, 0.3) * between_corners)
    picture *= shadow(np.hypot(x / 2, y + by_person(0, 5)), by_person(6, 10), by_look(0, 0.5))  # the socket
    from_rim = np.hypot((x - by_look(-3.5, 3.5)) / 1.3, y - by_look(-5, 5)) - by_person(13, 19)
    picture *= shadow(from_rim, by_person(1, 2.5), (by_person(0, 1) < 0.5) * by_person(0.3, 0.8))  # glasses
    picture *= np.exp(by_look(-0.025, 0.025) * x + by_look(-0.04, 0.04) * y)  # light from one side
    grain = by_look(0.5, 3) * rng.standard_normal(picture.shape, np.float32)
    picture = np.clip(by_look(50, 170) * (picture + by_look(0, 0.3)) + grain, 0, 255)
    return picture.reshape(-1, 2, EYE_HEIGHT, EYE_WIDTH), down_rad.reshape(PEOPLE, LOOKS_EACH)
