"""The values that the controller stores, kept as the bytes that were written."""

from struct import Struct

from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.linkage import HOME_JOINTS_DEG, forward

MAX_JOINT_SPEEDS_DEG_S = (320.0, 320.0, 320.0, 480.0)
_SLOWEST = 0.01  # a rate of zero, less or NaN would never finish

# Factory values are unpublished; these are the ones in Dobot's example.
_AT_START = {
    p.RAIL: b"\0\0",
    p.SUCTION: b"\0\0",
    p.GRIPPER: b"\0\0",
    p.JOG_JOINT_RATES: p.FLOATS_8.pack(*[200.0] * 8),
    p.JOG_LINEAR_RATES: p.FLOATS_8.pack(*[200.0] * 8),
    p.JOG_RATIOS: p.FLOATS_2.pack(100.0, 100.0),
    p.PTP_JOINT_RATES: p.FLOATS_8.pack(*[200.0] * 8),
    p.PTP_LINEAR_RATES: p.FLOATS_4.pack(*[200.0] * 4),
    p.JUMP_HEIGHTS: p.FLOATS_2.pack(10.0, 200.0),
    p.PTP_RATIOS: p.FLOATS_2.pack(100.0, 100.0),
    p.CP_RATES: p.CP_RATES_LAYOUT.pack(200.0, 200.0, 200.0, 0),
    p.LOST_STEP_THRESHOLD: p.FLOAT.pack(5.0),
}


def usable(rate: float) -> float:
    return min(rate, 1e6) if rate > _SLOWEST else _SLOWEST


def cp_rates(params: bytes) -> tuple[float, float]:
    """Cruising speed and acceleration. Of the two accelerations we take the higher, which is the less kind."""
    planned, junction_speed, acceleration = p.FLOATS_3.unpack_from(params)
    return usable(junction_speed), usable(max(planned, acceleration))


class Settings(dict[int, bytes]):
    def __init__(self, x_bias_mm: float, z_bias_mm: float, z_offset_mm: float) -> None:
        super().__init__(_AT_START)
        x, y, z = forward(*HOME_JOINTS_DEG, x_bias_mm)
        self[p.SERIAL_NUMBER] = b"SIMULATED\0"
        self[p.NAME] = b"gazearm simulated Magician\0"
        self[p.HOME_POINT] = p.FLOATS_4.pack(x, y, z + z_offset_mm, 0.0)
        self[p.TOOL_OFFSET] = p.FLOATS_3.pack(x_bias_mm, 0.0, z_bias_mm)

    def restart(self) -> None:
        self.update(_AT_START)

    def store(self, id: int, params: bytes) -> None:
        """A short write changes only its first fields."""
        old = self[id]
        self[id] = params if id in (p.SERIAL_NUMBER, p.NAME) else params[: len(old)] + old[len(params) :]

    def floats(self, id: int, layout: Struct) -> list[float]:
        return list(layout.unpack_from(self[id]))

    def rates(self, id: int, ratios_id: int) -> tuple[list[float], list[float]]:
        """Speeds and accelerations, scaled by their ratios."""
        values = self.floats(id, p.FLOATS_4 if id == p.PTP_LINEAR_RATES else p.FLOATS_8)
        speed_share, rate_share = (min(ratio, 100.0) / 100 for ratio in self.floats(ratios_id, p.FLOATS_2))
        half = len(values) // 2
        speeds = [usable(value * speed_share) for value in values[:half]]
        if id in (p.PTP_JOINT_RATES, p.JOG_JOINT_RATES):
            speeds = list(map(min, speeds, MAX_JOINT_SPEEDS_DEG_S))
        return speeds, [usable(value * rate_share) for value in values[half:]]
