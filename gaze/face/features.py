"""Everything that gaze estimation takes from one frame: a geometric eye and head model, and the eyes' appearance."""

import math
from dataclasses import dataclass
from typing import Literal

import cv2
import numpy as np

from gazearm.errors import InputError
from gazearm.gaze.face.appearance import Singles, describe_eyes, describe_face, eye_patches
from gazearm.gaze.face.mesh import Floats, Image, Region

Eye = Literal["both", "left", "right"]
Point = tuple[float, float]

EYE_DISTANCE_MM, EYEBALL_RADIUS_MM = 63.0, 12.0
# The eyeball turns about a point behind its corners, so a turn of the head shows partly as a shift of the iris.
HEAD_SHARE = 0.65
# The lid follows the eye up and down, and the mesh places it better than an iris that the lids half cover.
IRIS_SHARE, LID_SHARE, NOD_SHARE = 0.3, 0.7, 0.3

# Groups of mesh landmarks, in pairs: the eye or cheek on the picture's left, then the one on its right.
_GROUPS = [
    [33, 133],  # corners
    [362, 263],
    [468, 469, 470, 471, 472],  # iris
    [473, 474, 475, 476, 477],
    [157, 158, 159, 160, 161],  # upper lid
    [384, 385, 386, 387, 388],
    [144, 145, 153, 154, 163],  # lower lid
    [373, 374, 380, 381, 390],
    [33, 133, 234, 127, 162, 21, 54, 103, 116, 93, 143, 226, 129],  # sides of the head
    [263, 362, 454, 356, 389, 251, 284, 332, 345, 323, 372, 446, 358],
    [10, 151, 109, 338, 67, 297],  # forehead, then under the nose: neither moves with the jaw
    [2, 164, 98, 327, 205, 425],
]
_GROUP_MEANS = np.array([np.bincount(group, minlength=478) / len(group) for group in _GROUPS])


@dataclass(frozen=True, eq=False)
class Features:
    """One face in one frame. Arrays with a row for each eye begin with the eye on the picture's left."""

    angles: Floats  # (eye, 2): roughly radians to the person's right and down, in the head's tilted frame
    openness: Floats  # (eye,): the gap between the lids, in eyeball radii
    patches: Singles
    appearance: Singles  # (eye, EYE_LENGTH)
    face: Singles
    roll_rad: float
    facing: Point  # roughly radians by which the head is turned to the picture's right and down
    centre: Point  # between the eyes, in frame heights
    size: float  # the distance between the eyes, in frame heights
    size_px: float
    box: tuple[float, float, float, float]  # left, top, right, bottom; 0-1 of the frame
    irises: tuple[Point, Point]  # 0-1 of the frame


def eye_rows(eye: Eye, mirrored: bool = False) -> slice:
    """The rows of `Features` that belong to the person's own left or right eye."""
    if eye == "both":
        return slice(0, 2)
    return slice(1, 2) if (eye == "left") != mirrored else slice(0, 1)


def checked_eye(eye: str) -> Eye:
    choices: dict[str, Eye] = {"both": "both", "left": "left", "right": "right"}
    if (choice := choices.get(str(eye).strip().lower())) is None:
        raise InputError(f"There is no eye called {eye!r}. Choose from both, left, right.")
    return choice


def as_bgr(image: Image) -> Image:
    """`image` with three channels; grey and BGRA frames are converted."""
    if not isinstance(image, np.ndarray) or image.dtype != np.uint8 or image.ndim not in (2, 3) or not image.size:
        got = f"{image.dtype} of shape {image.shape}" if isinstance(image, np.ndarray) else type(image).__name__
        raise InputError(f"A frame must be a uint8 BGR array as OpenCV reads it, not {got}. Check that it was read.")
    channels = image.shape[2] if image.ndim == 3 else 1
    if channels not in (1, 3, 4):
        raise InputError(f"A frame must have 1, 3 or 4 channels, not {channels}. Put the channels last.")
    if channels == 3:
        return np.ascontiguousarray(image)
    return cv2.cvtColor(image, cv2.COLOR_GRAY2BGR if channels == 1 else cv2.COLOR_BGRA2BGR)


def measure(bgr: Image, landmarks: Floats, region: Region) -> Features:
    """The features of the face with these landmarks.

    The mesh sees a crop, so its pose is relative to the line from the face to the camera. The camera sits in the
    screen's plane, so these angles say where on the screen a look lands wherever in the frame the head is.
    """
    height, width = bgr.shape[:2]
    corners, irises, upper, lower, sides, (forehead, lip) = (_GROUP_MEANS @ landmarks).reshape(-1, 2, 3)
    (ax, ay, az), (dx, dy, dz) = (sides[1] - sides[0]).tolist(), (lip - forehead).tolist()
    facing = np.array([az * dy - ay * dz, ax * dz - az * dx, ay * dx - ax * dy])
    roll_rad = math.atan2(ay, ax)
    level = np.array([[math.cos(roll_rad), -math.sin(roll_rad)], [math.sin(roll_rad), math.cos(roll_rad)], [0, 0]])
    turn, nod = facing @ level / math.hypot(*facing)

    size_px = math.dist(corners[0], corners[1])
    radius_px = size_px * EYEBALL_RADIUS_MM / EYE_DISTANCE_MM
    iris, top, bottom = (np.array([irises, upper, lower]) - corners) @ level / radius_px
    right = -(iris[:, 0] + HEAD_SHARE * turn)
    down = IRIS_SHARE * iris[:, 1] + LID_SHARE * top[:, 1] + NOD_SHARE * nod

    across = (corners[1] - corners[0])[:2]
    across *= size_px / math.hypot(*across)
    patches = eye_patches(bgr, np.stack([upper[:, :2], irises[:, :2]], axis=1), across)
    half = region.size / 3
    (x0, y0), (x1, y1) = (irises[:, :2] / (width, height)).tolist()
    return Features(
        angles=np.column_stack([right, down]),
        openness=bottom[:, 1] - top[:, 1],
        patches=patches,
        appearance=describe_eyes(patches),
        face=describe_face(bgr, (corners[0, :2] + corners[1, :2]) / 2, across),
        roll_rad=roll_rad,
        facing=(float(turn), float(nod)),
        centre=(float(corners[:, 0].mean()) / height, float(corners[:, 1].mean()) / height),
        size=size_px / height,
        size_px=size_px,
        box=(
            max((region.x - half) / width, 0.0),
            max((region.y - half) / height, 0.0),
            min((region.x + half) / width, 1.0),
            min((region.y + half) / height, 1.0),
        ),
        irises=((x0, y0), (x1, y1)),
    )
