"""The physical arm and what lies on its table, as opposed to what its controller believes."""

from collections.abc import Iterable
from math import ceil, dist

from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot.errors import OutOfReach
from gazearm.hardware.dobot.kinematics import inverse
from gazearm.hardware.linkage import Point, between, forward
from gazearm.sim.firmware.motion import Joints, Place

# The real limits are unpublished. These take in every pose at which a real arm reported no alarm.
LIMITS_DEG = ((-125.0, 125.0), (-5.0, 90.0), (-15.0, 90.0), (-150.0, 150.0))
ELBOW_DEG = (20.0, 145.0)
GRIP_SIDEWAYS_MM = 12.0
GRIP_HEIGHT_MM = 4.0
_NO_SLIP = (0.0, 0.0, 0.0)


def limit_alarms(joints: Joints) -> list[int]:
    codes = []
    for number, (low, high) in enumerate(LIMITS_DEG):
        if not low <= joints[number] <= high:
            codes.append(alarms.FIRST_LIMIT + 2 * number + (joints[number] < low))
    elbow = 90 + joints[1] - joints[2]
    if not ELBOW_DEG[0] <= elbow <= ELBOW_DEG[1]:
        codes.append(alarms.TOO_FOLDED if elbow < ELBOW_DEG[0] else alarms.TOO_STRETCHED)
    return codes


class Body:
    def __init__(self, objects: Iterable[tuple[float, float]], pick_z_mm: float, x_bias_mm: float) -> None:
        self.x_bias_mm = x_bias_mm
        self.slip_deg: Point = _NO_SLIP
        """True less counted angle, for J1 to J3."""
        self.held: int | None = None
        self._pick_z_mm = pick_z_mm
        self._objects = [(float(x), float(y)) for x, y in objects]
        self._grip_offset = (0.0, 0.0)

    def joints(self, place: Place) -> Joints:
        return *inverse(place[0], place[1], place[2], self.x_bias_mm), place[3]

    def place(self, joints: Joints) -> Place:
        return *forward(joints[0], joints[1], joints[2], self.x_bias_mm), joints[3]

    def tip(self, counted: Place) -> Point:
        if self.slip_deg == _NO_SLIP:
            return counted[:3]
        j1, j2, j3, _ = self.joints(counted)
        return forward(j1 + self.slip_deg[0], j2 + self.slip_deg[1], j3 + self.slip_deg[2], self.x_bias_mm)

    def put_tip(self, tip: Point, counted: Place) -> None:
        true, believed = inverse(*tip, self.x_bias_mm), self.joints(counted)
        self.slip_deg = (true[0] - believed[0], true[1] - believed[1], true[2] - believed[2])

    def recount(self, counted: Place) -> Place:
        """The true place, which the controller now believes."""
        tip, self.slip_deg = self.tip(counted), _NO_SLIP
        return *tip, counted[3]

    def target_alarm(self, place: Place) -> int | None:
        try:
            return alarms.PAST_LIMIT if limit_alarms(self.joints(place)) else None
        except OutOfReach:
            return alarms.NO_SOLUTION

    def cut_short(self, start: Place, end: Place) -> tuple[Place, int] | None:
        """The last place inside the workspace, and the alarm, if a line between two good ends leaves it."""
        steps = ceil(dist(start[:3], end[:3]) / 5.01)
        last = start
        for step in range(1, steps):
            place = (*between(start[:3], end[:3], step / steps), start[3])
            code = self.target_alarm(place)
            if code == alarms.NO_SOLUTION:
                return last, alarms.NO_SOLUTION_MIDWAY
            if code is not None and self.target_alarm(last) is None:
                return last, alarms.PAST_LIMIT_MIDWAY
            last = place
        return None

    def objects(self, tip: Point) -> list[tuple[float, float]]:
        if self.held is not None:
            self._objects[self.held] = (tip[0] + self._grip_offset[0], tip[1] + self._grip_offset[1])
        return self._objects[:]

    def place_objects(self, places: Iterable[tuple[float, float]]) -> None:
        self._objects, self.held = [(float(x), float(y)) for x, y in places], None

    def grip(self, tip: Point) -> None:
        if self.held is None and self._objects and abs(tip[2] - self._pick_z_mm) <= GRIP_HEIGHT_MM:
            gap_mm, nearest = min((dist(tip[:2], spot), number) for number, spot in enumerate(self._objects))
            if gap_mm <= GRIP_SIDEWAYS_MM:
                x, y = self._objects[nearest]
                self.held, self._grip_offset = nearest, (x - tip[0], y - tip[1])

    def release(self, tip: Point) -> None:
        self.objects(tip)
        self.held = None
