"""Point-to-point moves, jogging and homing, each as the series of motions that it makes."""

from collections.abc import Iterator
from math import dist, isfinite
from typing import TYPE_CHECKING

from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.errors import OutOfReach
from gazearm.sim.firmware.body import LIMITS_DEG, limit_alarms
from gazearm.sim.firmware.motion import Joints, Line, Motion, Pause, Place, Swing

if TYPE_CHECKING:
    from gazearm.sim.firmware.executor import Executor

_JUMP_MODES, _STRAIGHT_MODES, _JOINT_TARGET_MODES = (0, 3, 9), (2, 5, 7, 9), (3, 4, 5, 6)
_HOMING_RATES = ([20.0] * 4, [50.0] * 4)
_FINE_TUNING_S = 3.0
_JOG_STEP = 0.5  # mm or degrees


def point_to_point(arm: "Executor", params: bytes) -> Iterator[Motion]:
    mode, *values = p.MOVE.unpack_from(params)
    try:
        target = _target(arm, mode, values)
        code = arm.body.target_alarm(target)
    except OutOfReach:
        code = alarms.NO_SOLUTION
    if code is not None:
        arm.refuse(code)
        return
    legs = [(target, mode in _STRAIGHT_MODES)]
    if mode in _JUMP_MODES:
        lift_mm, ceiling_mm = arm.settings.floats(p.JUMP_HEIGHTS, p.FLOATS_2)
        highest_mm, ceiling_mm = max(arm.place[2], target[2]), ceiling_mm - arm.z_offset_mm
        if highest_mm > ceiling_mm:
            arm.refuse(alarms.ABOVE_CEILING)
            return
        top = min(highest_mm + lift_mm, ceiling_mm)
        above_start, above_end = ((x, y, top, j4) for x, y, _, j4 in (arm.place, target))
        legs = [(above_start, True), (above_end, mode in _STRAIGHT_MODES), (target, True)]
    for end, straight in legs:
        if (code := arm.body.target_alarm(end)) is not None:
            arm.refuse(code)
            return
        if not straight:
            yield _swing(arm, arm.body.joints(end), arm.settings.rates(p.PTP_JOINT_RATES, p.PTP_RATIOS))
            continue
        speeds, rates = arm.settings.rates(p.PTP_LINEAR_RATES, p.PTP_RATIOS)
        if dist(arm.place[:3], end[:3]) < 1e-3:  # only the tool turns
            yield _swing(arm, arm.body.joints(end), ([speeds[1]] * 4, [rates[1]] * 4))
        elif cut := arm.body.cut_short(arm.place, end):
            yield Line(arm.time, arm.place, cut[0], speeds[0], rates[0])
            arm.refuse(cut[1])
            return
        else:
            yield Line(arm.time, arm.place, end, speeds[0], rates[0])


def _target(arm: "Executor", mode: int, values: list[float]) -> Place:
    if mode > 9 or not isfinite(sum(values)):
        raise OutOfReach
    joints = arm.body.joints(arm.place)
    if mode in _JOINT_TARGET_MODES:
        j1, j2, j3, j4 = (value + (mode == 6) * now for value, now in zip(values, joints, strict=True))
        return arm.body.place((j1, j2, j3, j4))
    x, y, z, r = values
    if mode in (7, 8) or (mode == 9 and arm.quirks.ptp_mode_9 == "incremental"):
        x, y, z, r = x + arm.place[0], y + arm.place[1], z + arm.place[2], r + joints[0] + joints[3]
    else:
        z -= arm.z_offset_mm
    return x, y, z, r - arm.body.joints((x, y, z, 0.0))[0]


def _swing(arm: "Executor", end: Joints, rates: tuple[list[float], list[float]]) -> Swing:
    return Swing(arm.time, arm.body.joints(arm.place), end, *rates, arm.body.x_bias_mm)


def home(arm: "Executor") -> Iterator[Motion]:
    _, j2, j3, j4 = arm.body.joints(arm.place)
    yield _swing(arm, (LIMITS_DEG[0][0] - arm.body.slip_deg[0], j2, j3, j4), _HOMING_RATES)
    arm.place = arm.body.recount(arm.place)
    try:
        target = _target(arm, 1, arm.settings.floats(p.HOME_POINT, p.FLOATS_4))
    except OutOfReach:
        arm.refuse(alarms.NO_SOLUTION)
        return
    yield _swing(arm, arm.body.joints(target), _HOMING_RATES)
    yield Pause(arm.time, arm.place, _FINE_TUNING_S)
    arm.alarms -= set(alarms.LOST_STEPS)


def jog(arm: "Executor", by_joint: bool, direction: int) -> Iterator[Motion]:
    """Runs until a limit, unless it is told to stop. Losing the host does not end it."""
    axis, step = (direction - 1) // 2, _JOG_STEP if direction % 2 else -_JOG_STEP
    by_joint = by_joint or axis == 3
    last = arm.body.joints(arm.place) if by_joint else arm.place
    already = set(limit_alarms(arm.body.joints(arm.place)))
    codes: set[int] = set()
    for _ in range(2000):
        a, b, c, d = (value + step * (number == axis) for number, value in enumerate(last))
        try:
            codes = set(limit_alarms((a, b, c, d) if by_joint else arm.body.joints((a, b, c, d))))
        except OutOfReach:
            codes = {alarms.NO_SOLUTION_MIDWAY}
        if codes - already:
            break
        last, already = (a, b, c, d), codes
    speeds, rates = arm.settings.rates(p.JOG_JOINT_RATES if by_joint else p.JOG_LINEAR_RATES, p.JOG_RATIOS)
    yield _swing(arm, last, (speeds, rates)) if by_joint else Line(arm.time, arm.place, last, speeds[axis], rates[axis])
    arm.alarms |= codes
