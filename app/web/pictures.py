"""Pictures for the pages. They go to this machine's browser and are never stored."""

from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from gazearm.errors import InputError

MAX_UPLOAD_BYTES = 20_000_000
_PICTURE_PX = 512


def jpeg(image: NDArray[Any], width_px: int) -> bytes:
    return _encoded(".jpg", image, width_px / image.shape[1])


def own_picture(upload: bytes) -> bytes:
    """Whatever picture the operator chose, as a small PNG."""
    image = cv2.imdecode(np.frombuffer(upload, np.uint8), cv2.IMREAD_COLOR) if upload else None
    if image is None:
        raise InputError("That file is not a picture that can be read. Choose a JPEG or a PNG.")
    return _encoded(".png", image, _PICTURE_PX / max(image.shape[:2]))


def _encoded(suffix: str, image: NDArray[Any], scale: float) -> bytes:
    if scale < 1:
        size_px = max(round(image.shape[1] * scale), 1), max(round(image.shape[0] * scale), 1)
        image = cv2.resize(image, size_px, interpolation=cv2.INTER_LINEAR if suffix == ".jpg" else cv2.INTER_AREA)
    return cv2.imencode(suffix, image, [cv2.IMWRITE_JPEG_QUALITY, 75] if suffix == ".jpg" else [])[1].tobytes()
