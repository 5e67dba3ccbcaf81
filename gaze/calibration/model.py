"""A person's calibration: the fitted map from features to a point on the screen. It holds no picture."""

import cmath
import math
from functools import cached_property
from typing import Annotated, Self

import numpy as np
from pydantic import BaseModel, ConfigDict, Field, model_validator

from gazearm.gaze.face.appearance import EYE_LENGTH, SKETCH_LENGTH, Singles
from gazearm.gaze.face.features import Eye, Features, Point, eye_rows

ASPECT = 16 / 9
CAMERA_UV = (0.5, 0.0)
MAX_DISTANCE_RATIO = 1.5
# A turn of the head alone changes its measured size and tilt by about this much.
STILL_DISTANCE, STILL_TILT_RAD = 0.04, 0.06
SCREENS_PER_RADIAN = (1.75, 2.5)  # a laptop at arm's length, allowing that the mesh understates the eye's turn
HALF_BLINK = 0.8  # of `EyeModel.lowered_below`: lids this low say nothing of v

Positive = Annotated[float, Field(gt=0)]


class Posture(BaseModel):
    """How the person sat while calibrating."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    size: Positive
    roll_rad: float
    mirrored: bool

    def change(self, features: Features) -> complex:
        """Leaning back scales every look about the camera, and tilting the head turns it: one complex factor."""
        further = _beyond(math.log(self.size / features.size), STILL_DISTANCE)
        further = min(max(math.exp(further), 1 / MAX_DISTANCE_RATIO), MAX_DISTANCE_RATIO)
        tilt_rad = _beyond(math.remainder(features.roll_rad - self.roll_rad, math.tau), STILL_TILT_RAD)
        return cmath.rect(further, tilt_rad if self.mirrored else -tilt_rad)


def _beyond(value: float, margin: float) -> float:
    return math.copysign(max(abs(value) - margin, 0), value)


def about_camera(uv: Point, factor: complex) -> Point:
    moved = complex((uv[0] - CAMERA_UV[0]) * ASPECT, uv[1] - CAMERA_UV[1]) * factor
    return moved.real / ASPECT + CAMERA_UV[0], moved.imag + CAMERA_UV[1]


class Axis(BaseModel):
    """u or v as `intercept + gain * (angle - mean_angle) + weights . appearance`."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    intercept: float
    gain: float
    mean_angle: float
    mean_target: float
    far: Positive  # in screens: a turn beyond this is off the screen, whatever the eyes look like
    weights: tuple[float, ...] = Field(repr=False)
    measured: bool  # False if the targets hardly differed along this axis, or the eyes did not follow them along it


class EyeModel(BaseModel):
    """What `GazeEstimator.calibrate` fits and a profile stores."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    eye: Eye
    posture: Posture
    axes: tuple[Axis, Axis]
    offset: Point = (0.0, 0.0)  # from re-centring
    closed_below: Positive
    lowered_below: float = Field(ge=0)  # a gap between the lids that no look at the screen explains; 0 if unknown
    face_sketch: tuple[float, ...] = Field(min_length=SKETCH_LENGTH, max_length=SKETCH_LENGTH, repr=False)

    @model_validator(mode="after")
    def _check_weights(self) -> Self:
        if any(len(axis.weights) != EYE_LENGTH * (2 if self.eye == "both" else 1) for axis in self.axes):
            raise ValueError("the number of weights is wrong")
        return self

    @property
    def rows(self) -> slice:
        return eye_rows(self.eye, self.posture.mirrored)

    @cached_property
    def _weights(self) -> Singles:
        return np.array([axis.weights for axis in self.axes], np.float32)

    @cached_property
    def sketch(self) -> Singles:
        return np.array(self.face_sketch, np.float32)

    def is_closed(self, features: Features) -> bool:
        return bool(features.openness[self.rows].mean() < self.closed_below)

    def is_lowered(self, features: Features) -> bool:
        return bool(features.openness[self.rows].mean() < self.lowered_below)

    def locate(self, features: Features, held: bool = False) -> Point:
        """Lowered lids are taken for part of a blink, unless the look has been `held` for longer than one."""
        turns = (features.angles[self.rows].mean(axis=0) - [axis.mean_angle for axis in self.axes]).tolist()
        looks = (self._weights @ features.appearance[self.rows].ravel()).tolist()
        u, v = (axis.intercept + axis.gain * turns[i] + looks[i] for i, axis in enumerate(self.axes))
        point = list(about_camera((u, v), self.posture.change(features)))
        if not held and self.is_lowered(features):
            opened = float(features.openness[self.rows].mean()) / self.lowered_below
            middle = self.axes[1].mean_target
            point[1] = middle + (point[1] - middle) * max(opened - HALF_BLINK, 0) / (1 - HALF_BLINK)
        for index, axis in enumerate(self.axes):
            turn = SCREENS_PER_RADIAN[index] * turns[index]
            turn = -turn if self.posture.mirrored and index == 0 else turn
            point[index] = _kept_off_screen(point[index] if axis.measured else axis.mean_target, turn, axis)
        if self.is_closed(features):
            point[1] = self.axes[1].mean_target  # closed lids would read as a look at the floor
        return point[0] + self.offset[0], point[1] + self.offset[1]


def _kept_off_screen(place: float, turn: float, axis: Axis) -> float:
    """Appearance says nothing about looks far beyond the targets, so there the geometry alone pushes outward."""
    beyond = abs(turn) - axis.far
    if beyond <= 0:
        return place
    outward = 1.0 if turn > 0 else -1.0
    return axis.mean_target + outward * max(outward * (place - axis.mean_target), 2 * beyond)
