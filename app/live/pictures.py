"""Pictures for the pages. They go to this machine's browser and are never stored."""

import functools
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazearm.errors import InputError
from gazearm.hardware.table.mapping import CameraMapping, top_view

Image = NDArray[Any]

MAX_UPLOAD_BYTES = 20_000_000
_PICTURE_PX = 512
_FACE_WIDTH_PX = 360
_TABLE_WIDTH_PX = 800


def jpeg(image: Image, width_px: int) -> bytes:
    return _encoded(".jpg", image, width_px / image.shape[1])


def preview(face: Image | None) -> Callable[[], bytes] | None:
    return None if face is None else functools.partial(jpeg, face, _FACE_WIDTH_PX)


def from_above(
    image: Image | None, mapping: CameraMapping | None, view: dict[str, Any], width_px: int = _TABLE_WIDTH_PX
) -> Callable[[], bytes] | None:
    """What makes a JPEG of the table camera's picture, straightened to fill a page's view of the table."""
    if image is None or mapping is None:
        return None
    size_px = width_px, round(width_px * view["half"][1] / view["half"][0] / view["aspect"])
    return lambda: jpeg(top_view(image, mapping, view["corners"], size_px), width_px)


def own_picture(upload: bytes) -> bytes:
    """Whatever picture the operator chose, as a small PNG."""
    if len(upload) > MAX_UPLOAD_BYTES:
        raise InputError("That picture is larger than the limit of 20 MB. Choose a smaller one.")
    image = cv2.imdecode(np.frombuffer(upload, np.uint8), cv2.IMREAD_COLOR) if upload else None
    if image is None:
        raise InputError("That file is not a picture that can be read. Choose a JPEG or a PNG.")
    return _encoded(".png", image, _PICTURE_PX / max(image.shape[:2]))


def _encoded(suffix: str, image: Image, scale: float) -> bytes:
    if scale < 1:
        size_px = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
        image = cv2.resize(image, size_px, interpolation=cv2.INTER_LINEAR if suffix == ".jpg" else cv2.INTER_AREA)
    return cv2.imencode(suffix, image, [cv2.IMWRITE_JPEG_QUALITY, 75] if suffix == ".jpg" else [])[1].tobytes()
