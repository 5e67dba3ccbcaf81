"""One particular arm's geometry: its stored tool offset, and the checks that rest on it."""

from dataclasses import dataclass
from math import dist, inf, isfinite

from gazearm.hardware import linkage
from gazearm.hardware.arm import Pose
from gazearm.hardware.dobot import kinematics
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import OutOfReach, WrongArm
from gazearm.hardware.dobot.link import Link
from gazearm.hardware.linkage import Point

_AGREEMENT_MM = 0.005  # real arms agree to 0.00003 mm
_READINGS = 3


@dataclass(frozen=True)
class Geometry:
    x_bias_mm: float
    z_offset_mm: float = 0.0
    """Reported z less wrist height."""

    @classmethod
    def read(cls, link: Link) -> "Geometry":
        """Sources disagree on the sign of the z bias, so the arm's own pose decides it."""
        for _ in range(_READINGS):
            x_bias, y_bias, z_bias = p.FLOATS_3.unpack_from(link.request(p.TOOL_OFFSET).ljust(12, b"\0"))
            pose = Pose._make(p.FLOATS_8.unpack_from(link.request(p.POSE)))
            for geometry in (cls(x_bias, z_bias), cls(x_bias, -z_bias)):
                if geometry.disagreement_mm(pose) <= _AGREEMENT_MM:
                    return geometry
        raise WrongArm(
            f"The arm on {link.name} reports a position {geometry.disagreement_mm(pose):.3g} mm from where a "
            f"Magician's joints would put it (tool offset {x_bias:g}, {y_bias:g}, {z_bias:g}), so it will not be "
            "moved. A Magician Lite is not supported; on a Magician, choose the suction cup in DobotStudio."
        )

    def disagreement_mm(self, pose: Pose) -> float:
        if not isfinite(sum(pose)):
            return inf
        x, y, z, _, j1, j2, j3, _ = pose
        return dist((x, y, z - self.z_offset_mm), linkage.forward(j1, j2, j3, self.x_bias_mm))

    def read_pose(self, link: Link, since: float | None = None) -> Pose:
        """The checksum misses one garbled frame in 256, so a pose must also agree with its own joint angles."""
        for reading in range(_READINGS):
            pose = Pose._make(p.FLOATS_8.unpack_from(link.request(p.POSE, since=None if reading else since)))
            if self.disagreement_mm(pose) <= _AGREEMENT_MM and (reading or abs(pose.r - pose.j1 - pose.j4) < 0.005):
                return pose
        raise WrongArm("The arm's position no longer agrees with its joint angles. Check its cable and connect again.")

    def stored_home(self, link: Link) -> Point | None:
        """Where the arm is set to stand after homing, if that is usable: it is stored, and can hold NaN."""
        x, y, z, r = p.FLOATS_4.unpack_from(link.request(p.HOME_POINT))
        return (x, y, z) if self.reachable(x, y, z) and abs(r) <= 180 else None

    @property
    def usual_home(self) -> Point:
        x, y, z = linkage.forward(*linkage.HOME_JOINTS_DEG, self.x_bias_mm)
        return x, y, z + self.z_offset_mm

    def reachable(self, x: float, y: float, z: float) -> bool:
        return linkage.reachable(x, y, z - self.z_offset_mm, self.x_bias_mm)

    def check_target(self, target: Point) -> None:
        if not self.reachable(*target):
            reason = "outside the arm's safe range" if isfinite(sum(target)) else "not a finite position"
            raise OutOfReach(
                f"{_text(target)} is {reason}. Choose a point nearer (230, 0, 0), the middle of its reach."
            )

    def check_line(self, start: Point, end: Point, every_mm: float = 1.0) -> None:
        outside = kinematics.first_unreachable(start, end, self.x_bias_mm, self.z_offset_mm, every_mm)
        if outside:
            raise OutOfReach(
                f"The straight line from {_text(start)} to {_text(end)} leaves the arm's safe range at "
                f"{_text(outside)}. Go by way of a point nearer (230, 0, 0), the middle of its reach."
            )


def _text(point: Point) -> str:
    return "({:g}, {:g}, {:g})".format(*(round(value, 1) for value in point))
