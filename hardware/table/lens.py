"""A pinhole camera above the table, and fitting one to points whose places are known.

Table points are (x, y, height above the table) in mm. Picture points are fractions of the frame from its top left.
"""

import math
from dataclasses import dataclass

import cv2
import numpy as np

from gazearm.hardware.table.pictures import Floats, Size

# Webcams see 50° to 80° across. A flat sheet seen from above cannot tell a near wide lens from a far narrow one.
_USUAL_FOCAL = 0.8
_FOCAL_DOUBT = 0.2
_TAPE_DOUBT_MM = 12.0


def matrix_of(place_mm: Floats, turn_rad: Floats, focal: float, frame_px: Size) -> Floats:
    """The 3x4 projection. `focal` is in frame widths and `turn_rad` is a rotation vector."""
    rotation = cv2.Rodrigues(turn_rad)[0]
    inner = np.array([[focal, 0, 0.5], [0, focal * frame_px[0] / frame_px[1], 0.5], [0, 0, 1]])
    return np.asarray(inner @ np.column_stack([rotation, -rotation @ place_mm]))


def project(matrix: Floats, points_mm: Floats) -> Floats:
    seen = points_mm @ matrix[:, :3].T + matrix[:, 3]
    return np.asarray(seen[..., :2] / np.maximum(seen[..., 2:], 1.0))


def plane_to_picture(matrix: Floats, height_mm: float) -> Floats:
    return np.column_stack([matrix[:, :2], matrix[:, 2] * height_mm + matrix[:, 3]])


def unproject(matrix: Floats, uv: Floats, height_mm: float) -> Floats:
    """A ray that never comes down to that height is taken to do so very far away."""
    back = np.linalg.inv(plane_to_picture(matrix, height_mm))
    found = uv @ back[:, :2].T + back[:, 2]
    return np.asarray(found[..., :2] / np.maximum(found[..., 2:], 1e-5))


@dataclass(frozen=True, eq=False)
class Fit:
    place_mm: Floats
    turn_rad: Floats
    focal: float
    misses_mm: Floats  # of each given point
    error_mm: float  # expected at the worst place that the arm reaches
    height_doubt: float  # of the camera's height, as a fraction


def fit_camera(points_mm: Floats, uv: Floats, frame_px: Size, noise_px: float, height_mm: float | None) -> Fit:
    """`noise_px` is the least error that the picture points are believed to have; `height_mm` is a tape measure's."""
    from scipy.optimize import least_squares

    def matrix(values: Floats) -> Floats:
        return matrix_of(values[:3], values[3:6], math.exp(values[6]), frame_px)

    def misses_px(values: Floats) -> Floats:
        return np.asarray(((project(matrix(values), points_mm) - uv) * frame_px).ravel())

    def misfit(values: Floats) -> Floats:
        taped = 0.0 if height_mm is None else (values[2] - height_mm) / _TAPE_DOUBT_MM
        return np.append(misses_px(values) / noise_px, [(values[6] - math.log(_USUAL_FOCAL)) / _FOCAL_DOUBT, taped])

    focal_px = _USUAL_FOCAL * frame_px[0]
    inner = np.array([[focal_px, 0, frame_px[0] / 2], [0, focal_px, frame_px[1] / 2], [0, 0, 1]])
    _, turn, shift = cv2.solvePnP(points_mm, uv * frame_px, inner, np.zeros(4), flags=cv2.SOLVEPNP_SQPNP)
    values = np.concatenate([(-cv2.Rodrigues(turn)[0].T @ shift).ravel(), turn.ravel(), [math.log(_USUAL_FOCAL)]])
    for _ in range(2):
        solved = least_squares(misfit, values, x_scale="jac", max_nfev=60)
        values = solved.x
        noise_px = max(noise_px, math.sqrt(np.sum(misses_px(values) ** 2) / (uv.size - 6)))

    best = matrix(values)
    misses = [unproject(best, seen, point[2]) - point[:2] for seen, point in zip(uv, points_mm, strict=True)]
    covariance = np.linalg.pinv(solved.jac.T @ solved.jac)
    far = np.array([(310 * math.cos(angle), 310 * math.sin(angle), 0) for angle in np.radians([-65, 0, 65])])
    far_uv, nudges = project(best, far), np.diag([1e-2] * 3 + [1e-5] * 4)
    slopes = np.array([(unproject(matrix(values + nudge), far_uv, 0) - far[:, :2]) / nudge.sum() for nudge in nudges])
    spread_mm = math.sqrt(np.einsum("ipk,ij,jpk->p", slopes, covariance, slopes).max())
    misses_mm = np.linalg.norm(misses, axis=1)
    error_mm = math.hypot(2 * spread_mm, math.sqrt(np.mean(misses_mm**2)))
    doubt = min(0.35, 1.5 * math.sqrt(covariance[2, 2]) / abs(values[2]))
    return Fit(values[:3], values[3:6], math.exp(values[6]), misses_mm, error_mm, doubt)
