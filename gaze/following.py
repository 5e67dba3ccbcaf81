"""Following one person's face, and nobody else's."""

import math
from collections import deque

from gazearm.gaze.calibration.model import EyeModel
from gazearm.gaze.face import mesh
from gazearm.gaze.face.appearance import Singles, sketch
from gazearm.gaze.face.features import Features, measure
from gazearm.gaze.face.mesh import Image, Region

# Shifts are in face regions (about 30 cm), growth in logarithms, and likeness is a dot product of faces.
SAME_FACE_SHIFT = 0.25
SEAT_SHIFT, SEAT_GROWTH = 0.5, 0.3
MOVED_GROWTH = 0.45
SEAT_LIKENESS, MOVED_LIKENESS, NEW_VIEW_LIKENESS = 0.55, 0.7, 0.85
MIN_SIZE_SHARE = 0.6  # of the calibrated size: a smaller face is in the background
MOVED_AFTER_S = 2.0
VACANT_AFTER_S = 5.0
SURVEY_S = 1.0
BYSTANDER_MEMORY_S = 10.0


class FaceFollower:
    """Once it has a face, another counts as the same person only if place, size and looks agree.

    Faces seen beside the person's are remembered as bystanders, and are never taken for them.
    """

    def __init__(self) -> None:
        self.stranger: Features | None = None  # a face in the last frame that was turned down
        self._seat: Region | None = None
        self._shape: tuple[int, ...] = ()
        self._views: deque[Singles] = deque(maxlen=12)
        self._bystanders: list[tuple[Region, float]] = []
        self._seen_t = self._surveyed_t = self._searched_t = -math.inf
        self._last_face: Singles | None = None

    def find(self, bgr: Image, t: float, calibration: EyeModel | None, any_size: bool = False) -> Features | None:
        if bgr.shape != self._shape:  # another camera: places mean nothing now
            self._shape, self._seat, self._bystanders = bgr.shape, None, []
        self.stranger = None
        if self._seat and self._last_face is not None and (face := mesh.fit(bgr, self._seat)):
            features = measure(bgr, *face)
            if self._in_seat(face[1]) and self._likeness(features) >= SEAT_LIKENESS:
                if abs(t - self._surveyed_t) >= SURVEY_S:
                    self._note_bystanders(mesh.detect(bgr, face[1].roll_rad), face[1], t)
                return self._keep(features, face[1], t)
        self._last_face = None

        regions = self._look_around(bgr, t)
        faces = [(measure(bgr, *face), face[1]) for region in regions[:3] if (face := mesh.fit(bgr, region))]
        if self._seat is None:
            allowed = self._first_choices(faces, calibration, any_size)
        else:
            allowed = [face for face in faces if self._is_back(*face, t, calibration is not None)]
            allowed.sort(key=lambda face: -self._likeness(face[0]))
        if not allowed:
            self.stranger = faces[0][0] if faces else None
            # A bystander who walks toward the empty seat stays a bystander.
            self._note_bystanders([region for region in regions if self._is_bystander(region, t)], None, t)
            return None
        self._note_bystanders(regions, allowed[0][1], t)
        return self._keep(*allowed[0], t)

    def _look_around(self, bgr: Image, t: float) -> list[Region]:
        """Trying every way up is slow, so it is done now and then, and before a first face is taken."""
        if abs(t - self._searched_t) < SURVEY_S:
            regions = mesh.detect(bgr, self._seat.roll_rad if self._seat else 0.0)
            if self._seat or not regions:
                return regions
        self._searched_t = t
        return mesh.search(bgr)

    @staticmethod
    def _first_choices(
        faces: list[tuple[Features, Region]], calibration: EyeModel | None, any_size: bool
    ) -> list[tuple[Features, Region]]:
        if calibration is None or any_size:
            return faces
        size, known = calibration.posture.size, calibration.sketch
        near = [face for face in faces if face[0].size >= MIN_SIZE_SHARE * size]
        return sorted(near, key=lambda face: abs(math.log(face[0].size / size)) - float(sketch(face[0].face) @ known))

    def _is_back(self, features: Features, region: Region, t: float, calibrated: bool) -> bool:
        likeness, away_s = self._likeness(features), t - self._seen_t
        if self._in_seat(region) and likeness >= SEAT_LIKENESS and not self._is_bystander(region, t):
            return True
        if self._in_seat(region) and likeness >= NEW_VIEW_LIKENESS:
            return True  # the person, with a bystander's face close by
        if self._seat is None or self._is_bystander(region, t):
            return False
        if not calibrated and away_s >= VACANT_AFTER_S and region.size >= math.exp(-SEAT_GROWTH) * self._seat.size:
            self._views.clear()  # someone new has sat down to calibrate
            return True
        return away_s >= MOVED_AFTER_S and likeness >= MOVED_LIKENESS and region.growth_from(self._seat) < MOVED_GROWTH

    def _in_seat(self, region: Region) -> bool:
        seat = self._seat
        return seat is not None and region.shift_from(seat) < SEAT_SHIFT and region.growth_from(seat) < SEAT_GROWTH

    def _is_bystander(self, region: Region, t: float) -> bool:
        return any(
            t - seen_t < BYSTANDER_MEMORY_S and region.shift_from(other) < SEAT_SHIFT
            for other, seen_t in self._bystanders
        )

    def _likeness(self, features: Features) -> float:
        known = self._views if self._last_face is None else [*self._views, self._last_face]
        return max((float(features.face @ view) for view in known), default=0.0)

    def _note_bystanders(self, regions: list[Region], person: Region | None, t: float) -> None:
        others = [region for region in regions if person is None or region.shift_from(person) > SAME_FACE_SHIFT]
        unseen = [
            (old, seen_t)
            for old, seen_t in self._bystanders
            if t - seen_t < BYSTANDER_MEMORY_S and all(new.shift_from(old) >= SEAT_SHIFT for new in others)
        ]
        self._bystanders, self._surveyed_t = unseen + [(region, t) for region in others], t

    def _keep(self, features: Features, region: Region, t: float) -> Features:
        self._last_face = None
        if self._likeness(features) < NEW_VIEW_LIKENESS:
            self._views.append(features.face)
        self._seat, self._seen_t, self._last_face = region, t, features.face
        return features
