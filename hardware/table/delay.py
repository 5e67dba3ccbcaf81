"""How late a camera is, from how long after the arm starts and stops its picture does."""

from collections.abc import Sequence

import cv2
import numpy as np

from gazearm.errors import InputError
from gazearm.hardware.table.mapping import LONGEST_DELAY_S, CameraMapping, Place
from gazearm.hardware.table.pictures import Floats, Image, checked, size_of

_AROUND_MM = 90.0
_PATCH_PX = (96, 96)
_COMPARED_OVER_S = 0.2  # a slow arm moves less than a pixel from one frame to the next
_DELAYS_S = np.arange(0, 0.8, 0.005)
_LEAST_FRAMES = 30
_LEAST_CORRELATION = 0.8
_NOISE_GREYS = 6.0
_HEAD_ABOVE_TIP_MM = 70.0


def patch_at(image: Image, mapping: CameraMapping, tip: Place) -> Image:
    """The part of a frame round the arm's head, small and grey, so that nobody moving elsewhere counts."""
    x, y, z = tip
    height_mm = z - mapping.floor_z_mm + _HEAD_ABOVE_TIP_MM
    corners = [(x + dx, y + dy, height_mm) for dx in (-_AROUND_MM, _AROUND_MM) for dy in (-_AROUND_MM, _AROUND_MM)]
    pixels = mapping.project(corners) * size_of(checked(image))
    width, height = np.ptp(pixels, axis=0).astype(int).tolist()
    patch = cv2.getRectSubPix(image, (width, height), pixels.mean(axis=0).tolist())
    return cv2.cvtColor(cv2.resize(patch, _PATCH_PX, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY)


def measured_delay_s(patches: Sequence[tuple[float, Image]], poses: Sequence[tuple[float, Place]]) -> float:
    """The shift in time at which the change in the picture best follows the arm's travel.

    Each patch comes with the time at which its frame arrived, on the poses' clock.
    """
    if len(patches) < _LEAST_FRAMES:
        raise InputError("The table camera sent too few pictures to measure its delay. Check its cable and the light.")
    frames_t = np.array([t for t, _ in patches])
    apart = max(1, round(_COMPARED_OVER_S * len(frames_t) / float(np.ptp(frames_t))))
    greys = np.array([patch for _, patch in patches], np.float32)
    greys *= greys.mean() / greys.mean(axis=(1, 2), keepdims=True).clip(min=1)  # the exposure may drift
    change = (np.abs(greys[apart:] - greys[:-apart]) - _NOISE_GREYS).clip(min=0).mean(axis=(1, 2))
    poses_t, places = np.array([t for t, _ in poses]), np.array([place for _, place in poses])

    def travel_mm(delay_s: float) -> Floats:
        shown = np.column_stack([np.interp(frames_t - delay_s, poses_t, along) for along in places.T])
        return np.asarray(np.linalg.norm(shown[apart:] - shown[:-apart], axis=1))

    with np.errstate(invalid="ignore", divide="ignore"):  # a picture that never changes correlates with nothing
        fits = np.nan_to_num([np.corrcoef(change, travel_mm(delay_s))[0, 1] for delay_s in _DELAYS_S])
    if fits.max() < _LEAST_CORRELATION:
        raise InputError("The table camera did not see the arm move clearly. Keep hands away from it, and try again.")
    delay_s = round(float(_DELAYS_S[fits.argmax()]), 3)
    if delay_s > LONGEST_DELAY_S:
        raise InputError(
            f"The table camera is {delay_s:.2f} s late, and {LONGEST_DELAY_S:g} s is the most that can guard the arm. "
            "Add light, plug it straight into the computer, or use another camera."
        )
    return delay_s
