"""Pictures for the pages. A camera's go to this machine's browser, and are never stored."""

import functools
import io
from collections.abc import Callable
from typing import Any

import cv2
from numpy.typing import NDArray
from PIL import Image as Pillow
from PIL import ImageOps

from gazearm.errors import InputError
from gazearm.hardware.table.mapping import CameraMapping, top_view

Image = NDArray[Any]

MAX_UPLOAD_BYTES = 20_000_000
_PICTURE_PX = 512
_FORMATS = ("JPEG", "PNG", "GIF", "WEBP", "BMP", "TIFF")
_FACE_WIDTH_PX = 360
_TABLE_WIDTH_PX = 800


def jpeg(image: Image, width_px: int) -> bytes:
    if (scale := width_px / image.shape[1]) < 1:
        image = cv2.resize(image, (width_px, max(round(image.shape[0] * scale), 1)), interpolation=cv2.INTER_LINEAR)
    return cv2.imencode(".jpg", image, [cv2.IMWRITE_JPEG_QUALITY, 75])[1].tobytes()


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
    """Whatever picture the operator chose, as a small PNG: upright, still transparent, and without its metadata."""
    if len(upload) > MAX_UPLOAD_BYTES:
        raise InputError("That picture is larger than the limit of 20 MB. Choose a smaller one.")
    try:
        with Pillow.open(io.BytesIO(upload), formats=_FORMATS) as opened:
            opened.draft(None, (_PICTURE_PX, _PICTURE_PX))
            upright = ImageOps.exif_transpose(opened) or opened
            # Converting 16-bit grey would clip it to white.
            picture = (upright.point(lambda grey: grey / 256) if upright.mode == "I;16" else upright).convert("RGBA")
    except (OSError, ValueError, SyntaxError, Pillow.DecompressionBombError) as error:
        raise InputError("That file is not a picture that can be read. Choose a JPEG or a PNG.") from error
    picture.thumbnail((_PICTURE_PX, _PICTURE_PX))
    picture.info.clear()
    picture.save(png := io.BytesIO(), "PNG")
    return png.getvalue()
