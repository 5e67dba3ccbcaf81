"""Where the table camera is, so that pixels can be turned into the arm's millimetres and back.

Picture points (u, v) are fractions of the frame from its top left. Heights are above the table.
"""

import math
from collections.abc import Sequence
from functools import lru_cache
from typing import Annotated

import cv2
import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, field_validator

from gazearm.errors import InputError
from gazearm.files import FileModel, validated
from gazearm.hardware.linkage import DEFAULT_X_BIAS_MM, reachable
from gazearm.hardware.table import landmarks, lens, markers
from gazearm.hardware.table.markers import object_markers_pdf as object_markers_pdf
from gazearm.hardware.table.markers import sheet_pdf as sheet_pdf
from gazearm.hardware.table.pictures import Floats, Image, Mask, Size, checked, size_of, size_with

HAND_HEIGHT_MM = 200.0  # a hand is taken to be anywhere from the table up to here
LEAST_SIGHT_MM = 120.0  # from the arm's centre line; with less, the gate would all but stop it
FULL_SPEED_SIGHT_MM = 200.0
MOST_ERROR_MM = 15.0
LEAST_CLICKS = 6
USUAL_DELAY_S = 0.1  # of a webcam, taken for one that has not been measured
LONGEST_DELAY_S = 0.25  # any later, and its views would be stale as they came

_LOWEST_CAMERA_MM, _HIGHEST_CAMERA_MM = 450.0, 3000.0
_MOST_TILT_DEG = 40.0
_SHEET_LAID_WITHIN_MM = 2.5
_ARM_SWEEP_MM = 345.0

Point = tuple[float, float]
Place = tuple[float, float, float]
Pixels = Annotated[int, Field(ge=16, le=16384)]
Offset = Annotated[float, Field(ge=-5000, le=5000)]


class CameraMapping(FileModel):
    frame_px: tuple[Pixels, Pixels]
    place_mm: tuple[Offset, Offset, Annotated[float, Field(ge=_LOWEST_CAMERA_MM, le=_HIGHEST_CAMERA_MM)]]
    turn_rad: Place  # a rotation vector, from the arm's axes to the camera's
    focal: float = Field(ge=0.1, le=10)  # in frame widths
    floor_z_mm: float = Field(ge=-120, le=100)
    error_mm: float = Field(ge=0, le=MOST_ERROR_MM)
    height_doubt: float = Field(ge=0, le=0.35)  # how far off the camera's height may be, as a fraction
    landmarks: str = Field(default="", max_length=50_000, repr=False)
    delay_s: float | None = Field(default=None, ge=0, le=LONGEST_DELAY_S)  # from the table to a frame's arrival

    @field_validator("landmarks")
    @classmethod
    def _readable(cls, stored: str) -> str:
        try:
            landmarks.parse(stored)
        except ValueError as error:
            raise ValueError("this has been damaged; set the table camera up again") from error
        return stored

    @property
    def matrix(self) -> Floats:
        return _matrix(self)

    def to_picture(self, x: float, y: float, height_mm: float = 0.0) -> Point:
        u, v = self.project([x, y, height_mm]).tolist()
        return u, v

    def to_table(self, u: float, v: float, height_mm: float = 0.0) -> Point:
        x, y = self.unproject([u, v], height_mm).tolist()
        return x, y

    def project(self, points_mm: ArrayLike) -> Floats:
        """(..., 3) of x, y and height, to (..., 2) of u and v."""
        return lens.project(self.matrix, np.asarray(points_mm, float))

    def unproject(self, uv: ArrayLike, height_mm: float = 0.0) -> Floats:
        return lens.unproject(self.matrix, np.asarray(uv, float), height_mm)

    @property
    def hand_height_mm(self) -> float:
        """The height to allow a hand, which is more when the camera's own is in doubt."""
        return HAND_HEIGHT_MM * (1 + self.height_doubt)

    def fits(self, image: Image) -> bool:
        """Whether a frame has the shape that was set up. Its size may differ."""
        width, height = size_of(image)
        return abs(width * self.frame_px[1] / (height * self.frame_px[0]) - 1) < 0.01

    def sight_margin_mm(self, x: float, y: float) -> float:
        """From the arm's centre line, with its tip at (x, y), to the nearest place ahead of the base that could hold
        an unseen hand. It is 0 if the arm itself is out of view."""
        sides, ends = _view_edges(self)
        if any(min(c, a * x + b * y + c) <= 0 for a, b, c in sides):
            return 0.0
        nearest_mm = math.inf
        for start, end in ends:
            for point in ((0.0, 0.0), (x, y)):
                nearest_mm = min(nearest_mm, _to_segment_mm(point, start, end))
            for point in (start, end):
                nearest_mm = min(nearest_mm, _to_segment_mm(point, (0.0, 0.0), (x, y)))
        return max(0.0, nearest_mm - self.error_mm)

    def around_base(self, radius_mm: float, size: Size) -> Mask:
        """The pixels of whatever is within this distance of the base and ahead of it, up to a hand's height."""
        angles = np.radians(np.arange(-90, 91, 15))
        rim = [*(radius_mm * np.column_stack([np.cos(angles), np.sin(angles)])), (-120, -120), (-120, 120)]
        outline = self.project([(x, y, height) for x, y in rim for height in (0, self.hand_height_mm)]) * size
        canvas = np.zeros(size[::-1], np.uint8)
        cv2.fillConvexPoly(canvas, cv2.convexHull(np.clip(outline, -3e4, 3e4).astype(np.int32)), (1,))
        return canvas.view(np.bool_)

    def fixed_part(self, image: Image) -> Mask:
        """A mask of where neither the arm, its objects nor the set-up sheet can be."""
        return ~self.around_base(_ARM_SWEEP_MM, size_with(320 * 240, image))


@lru_cache(16)
def _matrix(mapping: CameraMapping) -> Floats:
    return lens.matrix_of(np.array(mapping.place_mm), np.array(mapping.turn_rad), mapping.focal, mapping.frame_px)


@lru_cache(16)
def _view_edges(mapping: CameraMapping) -> tuple[list[list[float]], list[tuple[Point, Point]]]:
    """The view's edges, on the table and at a hand's height: as lines, positive inside, and as their parts at x ≥ 0."""
    frame = np.array([(0.01, 0.01), (0.99, 0.01), (0.99, 0.99), (0.01, 0.99)])
    sides, ends = [], []
    for height_mm in (0.0, mapping.hand_height_mm):
        inward = np.array([(1, 0, -0.01), (-1, 0, 0.99), (0, 1, -0.01), (0, -1, 0.99)])
        if height_mm == 0:
            sides += (inward @ lens.plane_to_picture(mapping.matrix, 0)).tolist()
        corners = mapping.unproject(frame, height_mm).tolist()
        for pair in zip(corners, corners[1:] + corners[:1], strict=True):
            (x0, y0), (x1, y1) = sorted(pair)
            if x1 > 0:
                ends.append(((x0, y0) if x0 >= 0 else (0.0, y0 + (y1 - y0) * x0 / (x0 - x1)), (x1, y1)))
        if height_mm:
            sides += (inward @ lens.plane_to_picture(mapping.matrix, height_mm)).tolist()
    return sides, ends


def _to_segment_mm(point: Point, start: Point, end: Point) -> float:
    x, y, dx, dy = point[0] - start[0], point[1] - start[1], end[0] - start[0], end[1] - start[1]
    along = min(1.0, max(0.0, (x * dx + y * dy) / (dx * dx + dy * dy + 1e-9)))
    return math.hypot(x - along * dx, y - along * dy)


def least_sight(mapping: CameraMapping, outer_mm: float, half_angle_deg: float) -> tuple[float, Point]:
    """The smallest sight margin in the workspace, and where the tip is then."""
    angles = np.radians(np.linspace(-half_angle_deg, half_angle_deg, 27)).tolist()
    tips = [(outer_mm * math.cos(angle), outer_mm * math.sin(angle)) for angle in angles]
    return min((mapping.sight_margin_mm(*tip), tip) for tip in tips)


def coverage_problem(mapping: CameraMapping, inner_mm: float, outer_mm: float, half_angle_deg: float) -> str | None:
    """Why this camera cannot guard this workspace. The arm spans `inner_mm` whenever its tip is at `outer_mm`."""
    margin_mm, (x, y) = least_sight(mapping, max(inner_mm, outer_mm), half_angle_deg)
    if margin_mm >= LEAST_SIGHT_MM:
        return None
    sees = f"sees only {margin_mm:.0f} mm around the arm" if margin_mm else "does not see the whole arm and its base"
    return (
        f"The table camera {sees} when the tip is at ({x:.0f}, {y:.0f}). To notice a hand in time it needs "
        f"{LEAST_SIGHT_MM:.0f} mm, and {FULL_SPEED_SIGHT_MM:.0f} mm for full speed. Raise it or aim it again, "
        "or make the scene's bounds smaller."
    )


def top_view(image: Image, mapping: CameraMapping, corners_mm: Sequence[Point], size_px: Size) -> Image:
    """The table from straight above. The corners are the picture's: top left, top right, bottom right, bottom left."""
    width, height = size_px
    seen = mapping.project([(x, y, 0) for x, y in corners_mm]) * size_of(image) - 0.5
    shown = np.array([(0, 0), (width, 0), (width, height), (0, height)]) - 0.5
    warp = cv2.getPerspectiveTransform(seen.astype(np.float32), shown.astype(np.float32))
    return cv2.warpPerspective(image, warp, size_px, borderValue=(40, 40, 40))


def mapping_from_sheet(image: Image, floor_z_mm: float, camera_height_mm: float | None = None) -> CameraMapping:
    """From a frame that shows the printed sheet against the base. `camera_height_mm` is from the table to the lens."""
    image = checked(image)
    found = {number: corners for number, corners in markers.find_markers(image).items() if number in markers.SHEET}
    if len(found) < 5:
        if len(markers.SHEET.keys() & markers.find_markers(cv2.flip(image, 1)).keys()) >= 5:
            raise InputError(_MIRRORED)
        raise InputError(
            f"Only {len(found)} of the sheet's {len(markers.SHEET)} markers can be seen, and 5 are needed. Lay it flat "
            "against the arm's base, turn the arm to one side, and check the focus and the light."
        )
    points = [(x, y, 0) for n in found for x, y in markers.corners_mm(*markers.SHEET[n], markers.SHEET_MARKER_MM)]
    uv = np.concatenate(list(found.values()))
    fit = _fit(np.array(points), uv, image, 0.3, camera_height_mm)
    if fit.misses_mm.max() > 6:
        raise InputError("The sheet's markers are not where a flat sheet would have them. Smooth it, and tape it down.")
    cure = "Turn the arm to one side so that the whole sheet shows, or lower the camera."
    return _accepted(fit, math.hypot(fit.error_mm, _SHEET_LAID_WITHIN_MM), image, floor_z_mm, cure)


def suggested_poses(
    inner_mm: float,
    outer_mm: float,
    half_angle_deg: float,
    pick_z_mm: float,
    carry_z_mm: float,
    x_bias_mm: float = DEFAULT_X_BIAS_MM,
) -> list[Place]:
    """Up to eight reachable places for the tip, spread over the workspace at two heights, in the order to visit."""
    near_mm, far_mm, high_z_mm = inner_mm + 12, outer_mm - 12, carry_z_mm + 50
    round_trip = [(far_mm, side) for side in (-1, -1 / 3, 1 / 3, 1)] + [(near_mm, s) for s in (1, 1 / 3, -1 / 3, -1)]
    poses = []
    for index, (radius_mm, side) in enumerate(round_trip):
        angle = math.radians(side * (half_angle_deg - 4))
        x, y = round(radius_mm * math.cos(angle), 1), round(radius_mm * math.sin(angle), 1)
        heights = (high_z_mm if index % 2 else pick_z_mm, carry_z_mm)
        poses += [(x, y, z) for z in heights if reachable(x, y, z, x_bias_mm)][:1]
    return poses


def mapping_from_clicks(
    clicks: Sequence[tuple[Place, Point]], image: Image, floor_z_mm: float, camera_height_mm: float | None = None
) -> CameraMapping:
    """From the arm's (x, y, z) at several poses, each with the (u, v) at which the tool's tip was clicked."""
    image = checked(image)
    if not LEAST_CLICKS <= len(clicks) <= 50:
        raise InputError(f"Click the tip at {LEAST_CLICKS} to 50 poses; got {len(clicks)}.")
    try:
        points = np.array([(x, y, z - floor_z_mm) for (x, y, z), _ in clicks], float)
        uv = np.array([(u, v) for _, (u, v) in clicks], float)
    except (TypeError, ValueError) as error:
        raise InputError("Each click must be ((x, y, z), (u, v)), in numbers.") from error
    if not (np.isfinite(points).all() and ((uv >= 0) & (uv <= 1)).all()):
        raise InputError("Each pose must be finite, and each click inside the picture, as fractions from 0 to 1.")
    if np.linalg.svd(points[:, :2] - points[:, :2].mean(axis=0))[1][1] < 25:
        raise InputError("The poses lie nearly on one line. Use near and far ones, to the left and to the right.")
    if np.linalg.svd(uv - uv.mean(axis=0))[1][1] < 0.01:
        raise InputError("The clicks lie nearly on one line or spot. Click the tip itself at each pose.")
    fit = _fit(points, uv, image, max(image.shape) / 640, camera_height_mm)
    if fit.misses_mm.max() > 10:
        for index in range(len(clicks)):
            others = np.arange(len(clicks)) != index
            if _fit(points[others], uv[others], image, 1, camera_height_mm).misses_mm.max() < fit.misses_mm.max() / 3:
                raise InputError(f"Click {index + 1} does not agree with the others. Click the tip at that pose again.")
        if np.linalg.det(np.linalg.lstsq(points[:, :2] - points[:, :2].mean(axis=0), uv, rcond=None)[0]) < 0:
            raise InputError("The clicks do not agree with each other. Home the arm, then click the tip at each pose.")
        raise InputError(_MIRRORED)
    if fit.place_mm[2] < 0:
        raise InputError(_MIRRORED)
    return _accepted(fit, fit.error_mm, image, floor_z_mm, "Click more exactly, at poses further apart.")


_MIRRORED = "The table camera's picture is mirrored. Switch mirroring off in the camera's own settings."


def _fit(points_mm: Floats, uv: Floats, image: Image, noise_px: float, height_mm: float | None) -> lens.Fit:
    if height_mm is not None and not _LOWEST_CAMERA_MM <= height_mm <= _HIGHEST_CAMERA_MM:
        raise InputError(
            f"The camera's height must be {_LOWEST_CAMERA_MM:.0f} to {_HIGHEST_CAMERA_MM:.0f} mm; got {height_mm:g}."
        )
    return lens.fit_camera(points_mm, uv, size_of(image), noise_px, height_mm)


def _accepted(fit: lens.Fit, error_mm: float, image: Image, floor_z_mm: float, cure: str) -> CameraMapping:
    tilt_deg = math.degrees(math.acos(np.clip(-cv2.Rodrigues(fit.turn_rad)[0][2, 2], -1, 1)))
    if tilt_deg > _MOST_TILT_DEG:
        raise InputError(f"The camera leans {tilt_deg:.0f}° from vertical. Mount it within {_MOST_TILT_DEG:.0f}°.")
    if not _LOWEST_CAMERA_MM <= fit.place_mm[2] <= _HIGHEST_CAMERA_MM:
        raise InputError(f"The camera seems to be {fit.place_mm[2]:.0f} mm above the table. Mount it about 1 m up.")
    if not error_mm <= MOST_ERROR_MM:
        raise InputError(f"The mapping could be {error_mm:.0f} mm out, and {MOST_ERROR_MM:.0f} is the limit. {cure}")
    values = {
        "frame_px": size_of(image),
        "place_mm": fit.place_mm.round(2).tolist(),
        "turn_rad": fit.turn_rad.round(6).tolist(),
        "focal": round(fit.focal, 5),
        "floor_z_mm": floor_z_mm,
        "error_mm": round(error_mm, 1),
        "height_doubt": round(fit.height_doubt, 3),
    }
    mapping = validated(CameraMapping, values, "The table camera")
    return mapping.model_copy(update={"landmarks": landmarks.describe(image, mapping.fixed_part(image))})
