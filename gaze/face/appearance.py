"""What the eyes and the face look like, as vectors that change little with the light."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from gazearm.gaze.face.mesh import Floats, Image, cut

Singles = NDArray[np.float32]

EYE_WIDTH, EYE_HEIGHT = 24, 12  # pixels of a patch
EYE_SPAN = 0.65  # its width, in distances between the eyes
FACE_PX, FACE_SPAN = 24, 2.4
SKETCH_LENGTH = 96
DIRECTIONS = 8
VIEWS = 4  # of each eye: centred on its upper lid and on its iris, each in grey and in red
PARTS = 3 * VIEWS  # equal runs of an eye's vector: each view has two of edges and one of shading
EYE_LENGTH = PARTS * EYE_WIDTH * EYE_HEIGHT
SHADE_WEIGHT = 0.35  # shading varies two or three times as much as edges do

# A screen reflected in glasses is bluish, and a dark iris shows best in red.
_GREY_AND_RED = np.array([[0.114, 0.587, 0.299], [0, 0, 1]], np.float32)
_ANGLES = np.arange(DIRECTIONS) * 2 * np.pi / DIRECTIONS
_COMPASS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]).astype(np.float32)


def _blur(length: int, sigma: float, step: int = 1) -> Singles:
    """A matrix that blurs along one axis and keeps every `step`th pixel. At this size it beats any filter call."""
    centres = np.arange(0, length, step) + (step - 1) / 2
    weights = np.exp(-0.5 * ((centres[:, None] - np.arange(length)) / sigma) ** 2)
    return np.asarray(weights / weights.sum(axis=1, keepdims=True), np.float32)


def _bell(length: int, sigma: float) -> Floats:
    bell: Floats = np.exp(-0.5 * (((np.arange(length) + 0.5) / length - 0.5) / sigma) ** 2)
    return bell


def _window(height: int, width: int) -> Singles:
    return np.outer(_bell(height, 0.33), _bell(width, 0.33)).astype(np.float32)


_SLOPE_DOWN = np.gradient(np.eye(EYE_HEIGHT, dtype=np.float32), axis=0)
_SLOPE_ACROSS = np.gradient(np.eye(EYE_WIDTH, dtype=np.float32), axis=1)
_POOL = _blur(EYE_HEIGHT, 1.3, 2), _blur(EYE_WIDTH, 1.3, 2).T.copy()
_EYE_SURROUND = _blur(EYE_HEIGHT, 3), _blur(EYE_WIDTH, 3).T.copy()
_FACE_SURROUND = _blur(FACE_PX, 2), _blur(FACE_PX, 2).T.copy()
_EDGE_WINDOW, _SHADE_WINDOW = _window(EYE_HEIGHT // 2, EYE_WIDTH // 2), _window(EYE_HEIGHT, EYE_WIDTH)


def eye_patches(bgr: Image, centres: Floats, across: Floats) -> Singles:
    """(eye, view, row, column), from `centres` (eye, 2, xy). `across` leads from one eye to the other, in pixels.

    The second eye is mirrored, so that the two look alike and can share what is learnt.
    """
    patches = np.stack([_patch(bgr, xy, across * EYE_SPAN, EYE_WIDTH, EYE_HEIGHT) for xy in centres.reshape(-1, 2)])
    channels: Singles = _GREY_AND_RED @ patches.reshape(len(patches), -1, 3).transpose(0, 2, 1)
    first, second = channels.reshape(2, VIEWS, EYE_HEIGHT, EYE_WIDTH)
    return np.stack([first, second[..., ::-1]])


def describe_eyes(patches: Singles) -> Singles:
    """(eye, EYE_LENGTH): pooled edge directions, which survive a small misalignment, and local shading."""
    light = np.log(patches + 8).reshape(-1, EYE_HEIGHT, EYE_WIDTH)
    slopes = np.stack([light @ _SLOPE_ACROSS, _SLOPE_DOWN @ light]).reshape(2, -1)
    along = np.maximum(_COMPASS @ slopes, 0)
    edges = along * along * along / ((slopes * slopes).sum(axis=0) + 1e-9)
    pooled = _POOL[0] @ (edges.reshape(-1, EYE_WIDTH) @ _POOL[1]).reshape(DIRECTIONS, *light.shape[:2], -1)
    edges = _unit_rows((np.sqrt(pooled) * _EDGE_WINDOW).swapaxes(0, 1).reshape(len(light), -1))
    shade = _unit_rows((_local_contrast(light, _EYE_SURROUND) * _SHADE_WINDOW).reshape(len(light), -1))
    both: Singles = np.hstack([edges, SHADE_WEIGHT * shade], dtype=np.float32) / VIEWS**0.5
    return both.reshape(len(patches), -1)


def nearness_to_lids() -> Singles:
    """A weight for each of an eye's EYE_LENGTH numbers. Brows and rims, above and below, change most with posture."""
    edges, shade = (np.repeat(_bell(EYE_HEIGHT // step, 0.3), EYE_WIDTH // step) for step in (2, 1))
    return np.tile(np.concatenate([*[edges] * DIRECTIONS, shade]), VIEWS).astype(np.float32)


def describe_face(bgr: Image, between_eyes: Floats, across: Floats) -> Singles:
    """A unit vector. Its dot product with another says how alike two faces look; it is no proof of identity."""
    centre = between_eyes + 0.05 * FACE_SPAN * np.array([-across[1], across[0]])
    grey = _patch(bgr, centre, across * FACE_SPAN, FACE_PX, FACE_PX) @ _GREY_AND_RED[0]
    contrast = _local_contrast(np.log(grey + 8), _FACE_SURROUND)
    return _unit_rows((contrast - contrast.mean()).ravel())


def sketch(face: Singles, mirrored: bool = False) -> Singles:
    """A random projection of `describe_face`: enough to compare with, too little to draw the face from."""
    return _unit_rows(_projection() @ (face.reshape(FACE_PX, FACE_PX)[:, ::-1].ravel() if mirrored else face))


@cache
def _projection() -> Singles:
    # Saved profiles depend on these numbers, and only the legacy generator promises never to change them.
    return np.random.RandomState(0).standard_normal((SKETCH_LENGTH, FACE_PX * FACE_PX)).astype(np.float32)


def _patch(bgr: Image, centre: Floats, span: Floats, width: int, height: int) -> Singles:
    """Cut larger and then shrink, so that a sharp camera's extra pixels average its noise away."""
    (span_x, span_y), (x, y) = span.tolist(), centre.tolist()
    fine = 3 if abs(complex(span_x, span_y)) > 4.5 * width else 2  # each sample already blends two pixels
    cos, sin = span_x / (width * fine), span_y / (width * fine)
    half_width, half_height = width * fine / 2, height * fine / 2
    to_frame = np.array(
        [[cos, -sin, x - cos * half_width + sin * half_height], [sin, cos, y - sin * half_width - cos * half_height]]
    )
    large = cut(bgr, to_frame, width * fine, height * fine).astype(np.float32)
    return np.asarray(cv2.resize(large, (width, height), interpolation=cv2.INTER_AREA), np.float32)


def _local_contrast(light: Singles, surround: tuple[Singles, Singles]) -> Singles:
    detail = light - surround[0] @ light @ surround[1]
    contrast: Singles = detail / np.sqrt(surround[0] @ (detail * detail) @ surround[1] + 1e-3)
    return contrast


def _unit_rows(rows: Singles) -> Singles:
    unit: Singles = rows / np.sqrt((rows * rows).sum(axis=-1, keepdims=True) + 1e-12)
    return unit
