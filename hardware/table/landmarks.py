"""Noticing that the camera has moved: from frame to frame, and since the day that it was set up."""

import base64
from typing import Literal

import cv2
import numpy as np

from gazearm.hardware.table.pictures import Image, Mask, grown, resized, size_with

Verdict = Literal["same", "moved", "unrecognised"]

_PIXELS = 640 * 480
_RECORD = np.dtype([("place", "<u2", 2), ("descriptor", "u1", 32)])
_MOST = 250
_ENOUGH = 10
_SURE_TO_BE_FOUND = 60  # with this many stored, finding none means another table
_MOVED_PX = 4.0
_SLIPPED_PX = 1.1  # at the working size


def describe(image: Image, fixed: Mask) -> str:
    """ORB features of the parts of the view that stay put, as text: 36 bytes each, and no picture."""
    return base64.b64encode(_features(image, fixed, _MOST).tobytes()).decode()


def parse(stored: str) -> Image:
    return np.frombuffer(base64.b64decode(stored, validate=True), _RECORD)


def compare(stored: str, image: Image, fixed: Mask) -> Verdict:
    """A table with too little pattern to tell by counts as the same."""
    then = parse(stored)
    if len(then) < _ENOUGH:
        return "same"
    now = _features(image, fixed, 3 * _MOST)
    matcher = cv2.BFMatcher(cv2.NORM_HAMMING, crossCheck=True)
    matches = matcher.match(then["descriptor"].copy(), now["descriptor"].copy()) if len(now) else []
    pairs = np.array([(then["place"][m.queryIdx], now["place"][m.trainIdx]) for m in matches if m.distance < 60], float)
    if len(pairs) >= _ENOUGH:
        in_place = np.count_nonzero(np.linalg.norm(pairs[:, 0] - pairs[:, 1], axis=1) < _MOVED_PX)
        _, agree = cv2.estimateAffinePartial2D(pairs[:, 0].copy(), pairs[:, 1].copy(), ransacReprojThreshold=3)
        together = np.count_nonzero(agree)
        if in_place >= max(_ENOUGH, 0.5 * together):
            return "same"
        if together >= _ENOUGH:
            return "moved"
    return "unrecognised" if len(then) >= _SURE_TO_BE_FOUND else "same"


def _features(image: Image, fixed: Mask, most: int) -> Image:
    size = size_with(_PIXELS, image)
    grey = cv2.GaussianBlur(
        cv2.cvtColor(cv2.resize(image, size, interpolation=cv2.INTER_AREA), cv2.COLOR_BGR2GRAY), (3, 3), 0
    )
    grey = cv2.convertScaleAbs(grey, alpha=min(4.0, 130 / max(float(grey.mean()), 1)))
    corners = cv2.goodFeaturesToTrack(grey, most, 0.003, 8, mask=resized(fixed, size).view(np.uint8), blockSize=5)
    strength = cv2.cornerMinEigenVal(grey, 5)
    # Sensor noise makes faint corners too, and those are somewhere else in every frame.
    points = [
        cv2.KeyPoint(float(x), float(y), 31, 0)
        for x, y in (() if corners is None else corners[:, 0])
        if strength[int(y), int(x)] > 1.5e-4
    ]
    kept, descriptors = cv2.ORB.create(edgeThreshold=16).compute(grey, points)
    records = np.zeros(len(kept), _RECORD)
    if kept:
        records["place"], records["descriptor"] = [point.pt for point in kept], descriptors
    return records


class Anchor:
    """Corners of one small frame, looked for in later ones."""

    def __init__(self, small: Image, fixed: Mask) -> None:
        self._pattern = _pattern(small)
        clear = ~grown(~fixed, 5)
        corners = cv2.goodFeaturesToTrack(self._pattern, 48, 0.01, 12, mask=clear.view(np.uint8), blockSize=5)
        found = np.zeros((0, 2), np.float32) if corners is None else corners[:, 0]
        columns, rows = found.astype(int).T
        self._corners = found[cv2.cornerMinEigenVal(self._pattern, 5)[rows, columns] > 3e-4]

    def check(self, small: Image, hidden: Mask) -> Verdict:
        columns, rows = self._corners.astype(int).T
        corners = self._corners[~grown(hidden, 5)[rows, columns]]
        if len(corners) < _ENOUGH:
            return "same"
        found, ok, _ = cv2.calcOpticalFlowPyrLK(  # type: ignore[call-overload]
            self._pattern, _pattern(small), corners, None, winSize=(11, 11), maxLevel=0, criteria=(3, 10, 0.03)
        )
        stayed = (ok.ravel() == 1) & (np.linalg.norm(found - corners, axis=1) < _SLIPPED_PX)
        return "same" if stayed.mean() > 0.4 else "moved"


def _pattern(small: Image) -> Image:
    """Each pixel over its surroundings, which is the same in any light."""
    grey = cv2.GaussianBlur(cv2.cvtColor(small, cv2.COLOR_BGR2GRAY).astype(np.float32), (3, 3), 0) + 8
    return cv2.convertScaleAbs(np.clip(grey / cv2.blur(grey, (9, 9)), 0.7, 1.3), alpha=425, beta=-297.5)


def covered(small: Image) -> bool:
    """Too dark, too bright or too featureless to be a table with an arm on it."""
    grey = cv2.cvtColor(small, cv2.COLOR_BGR2GRAY)
    detail = cv2.absdiff(cv2.blur(grey, (3, 3)), cv2.blur(grey, (9, 9)))
    return bool(not 18 < cv2.mean(grey)[0] < 248 or np.count_nonzero(detail > 3) < 0.002 * detail.size)
