"""First contact with a real arm: measure what the driver assumes and the published sources leave open."""

from collections.abc import Iterator
from math import dist
from statistics import median, quantiles
from typing import NamedTuple

from gazearm.hardware.arm import Pose
from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.driver import Dobot
from gazearm.hardware.dobot.errors import LinkTimeout, MoveFailed
from gazearm.hardware.dobot.link import Link

GUIDING_S = 30.0
_UNASSIGNED_ID = 239
_STORED_RATES = {"joint": p.PTP_JOINT_RATES, "linear": p.PTP_LINEAR_RATES, "ratios": p.PTP_RATIOS, "path": p.CP_RATES}

TOPICS = {
    "firmware": "Firmware",
    "geometry": "Geometry",
    "round_trip": "Round trip",
    "first_request": "First request",
    "default_rates": "Rates at start",
    "restart_alarm": "Restart alarm",
    "unknown_id": "Unknown command",
    "queue_depth": "Queue depth",
    "clear_resets_index": "Clear resets index",
    "current_index": "Current index",
    "speed_ceiling": "Speed ceiling",
    "stop_ends_homing": "Stop ends homing",
    "homing": "Homing",
    "smoothness": "Smoothness",
    "blend_across_settings": "Speed changes",
    "stopping_distance": "Stopping distance",
    "joint_limits": "Joint limits",
    "after_unreachable": "Unreachable move",
}


class Finding(NamedTuple):
    topic: str
    summary: str
    values: object = None
    worrying: bool = False
    """The driver's safety rests on this being otherwise."""
    uneven: bool = False
    """The arm is slower than it is asked to be at times, which is a nuisance and no danger."""


def without_motion(arm: Dobot) -> Iterator[Finding]:
    yield Finding("firmware", arm.firmware_version, arm.firmware_version)
    pose, geometry = arm.pose(), arm.geometry
    yield Finding(
        "geometry",
        f"x bias {geometry.x_bias_mm:.1f} mm, z offset {geometry.z_offset_mm:.1f} mm, "
        f"pose fits to {geometry.disagreement_mm(pose):.5f} mm",
        {"x_bias_mm": geometry.x_bias_mm, "z_offset_mm": geometry.z_offset_mm, "pose": pose._asdict()},
    )
    times_ms = []
    for _ in range(200):
        start = arm.clock.now()
        arm.pose()
        times_ms.append(1000 * (arm.clock.now() - start))
    middle, slow = median(times_ms), quantiles(times_ms, n=100)[-1]
    summary = f"median {middle:.1f} ms, 99th percentile {slow:.1f} ms"
    yield Finding("round_trip", summary, {"median_ms": middle, "p99_ms": slow}, middle > 15)
    settings = _first_request, _default_rates, _restart_alarm, _unknown_id
    for probe in (*settings, _queue_depth, _clear, _current_index, _speed_ceiling):
        with arm.raw() as link:
            finding = probe(arm, link)
        yield finding


def _first_request(arm: Dobot, link: Link) -> Finding:
    return Finding("first_request", f"{link.retries} repeated since opening with DTR and RTS low", link.retries)


def _default_rates(arm: Dobot, link: Link) -> Finding:
    replies = {name: link.request(id) for name, id in _STORED_RATES.items()}
    rates = {name: [v for (v,) in p.FLOAT.iter_unpack(data[: len(data) // 4 * 4])] for name, data in replies.items()}
    summary = "; ".join(f"{name} {'/'.join(f'{v:g}' for v in dict.fromkeys(row))}" for name, row in rates.items())
    return Finding("default_rates", summary, {name: [f"{value:g}" for value in row] for name, row in rates.items()})


def _restart_alarm(arm: Dobot, link: Link) -> Finding:
    codes = alarms.from_bitmap(link.request(p.ALARMS))
    stays = codes == (alarms.RESTARTED,)  # connecting has tried to clear it, unless there was another
    summary = "never clears, so restarts are told by the queue's index" if stays else "clears"
    return Finding("restart_alarm", "not measured" if codes and not stays else summary, stays)


def _faults(link: Link) -> tuple[int, ...]:
    return tuple(code for code in alarms.from_bitmap(link.request(p.ALARMS)) if code != alarms.RESTARTED)


def _unknown_id(arm: Dobot, link: Link) -> Finding:
    link.patience_s = 0.3
    try:
        link.request(_UNASSIGNED_ID)
        answer = "acknowledge"
    except LinkTimeout:
        answer = "silence"
    link.patience_s = 1.0
    if _faults(link) == (alarms.UNKNOWN_COMMAND,):
        link.request(p.ALARMS, p.WRITE)
        answer = "alarm"
    return Finding("unknown_id", answer, answer)


def _queue(link: Link, id: int, params: bytes) -> int:
    index = link.queue(id, params, None)
    if index is None:
        raise MoveFailed("A reply was lost, which spoils the check. Check the USB cable, then run it again.")
    return index


def _wait(link: Link, milliseconds: int = 1) -> int:
    return _queue(link, p.WAIT, p.U32.pack(milliseconds))


def _current(link: Link) -> int:
    return int(p.U64.unpack_from(link.request(p.CURRENT_INDEX))[0])


def _queue_depth(arm: Dobot, link: Link) -> Finding:
    depth = len({_wait(link) for _ in range(2 * p.QUEUE_DEPTH)})  # a dropped command repeats an index
    summary = f"{depth} or more" if depth == 2 * p.QUEUE_DEPTH else str(depth)
    return Finding("queue_depth", summary, depth, depth < p.QUEUE_DEPTH)


def _clear(arm: Dobot, link: Link) -> Finding:
    before = _wait(link)
    link.request(p.CLEAR_QUEUE, p.WRITE)
    resets = _wait(link) <= before
    return Finding("clear_resets_index", "yes" if resets else "no", resets)


def _current_index(arm: Dobot, link: Link) -> Finding:
    link.request(p.START_QUEUE, p.WRITE)
    _wait(link)
    index = _wait(link, 400)
    arm.clock.sleep(0.1)
    meaning = "running" if _current(link) == index else "finished"
    return Finding("current_index", f"the last {meaning} command", meaning)


def _speed_ceiling(arm: Dobot, link: Link) -> Finding:
    """Asks for an absurd speed and reads it back. No move is made at it."""
    link.request(p.START_QUEUE, p.WRITE)
    before = link.request(p.PTP_LINEAR_RATES)
    try:
        link.request(p.PTP_LINEAR_RATES, p.WRITE, p.FLOAT.pack(5000.0) + before[4:])
        kept = p.FLOAT.unpack_from(link.request(p.PTP_LINEAR_RATES))[0]
    finally:
        link.request(p.PTP_LINEAR_RATES, p.WRITE, before)
    return Finding("speed_ceiling", f"a setting of 5000 mm/s reads back as {kept:g}", f"{kept:g}")


def with_homing(arm: Dobot) -> Iterator[Finding]:
    """Stops homing after 2 s, to see whether it obeys, and then homes in full."""
    clock = arm.clock
    arm.start_homing()
    clock.sleep(2.0)
    arm.stop()
    clock.sleep(0.5)
    stopped_at = arm.pose()[:3]
    clock.sleep(1.5)
    obeyed = dist(stopped_at, arm.pose()[:3]) < 0.5
    summary = "yes" if obeyed else "no: only the power switch stops homing"
    yield Finding("stop_ends_homing", summary, obeyed, not obeyed)
    if not obeyed:
        clock.sleep(30.0)
    start = clock.now()
    arm.home()
    seconds = clock.now() - start
    yield Finding("homing", f"{seconds:.0f} s", {"seconds": seconds, "pose": arm.pose()._asdict()})


def while_guided(arm: Dobot) -> Iterator[Finding]:
    """Watches the owner guide the arm by hand. Driving it to its limits would break the 25 mm rule, or the arm."""
    poses: list[Pose] = []
    onsets: dict[str, object] = {}
    until = arm.clock.now() + GUIDING_S
    with arm.raw() as link:
        while arm.clock.now() < until:
            codes = _faults(link)
            poses.append(arm.geometry.read_pose(link))
            for code in codes:
                onsets.setdefault(f"0x{code:02X}", poses[-1][4:7])
            arm.clock.sleep(0.02)
    arm.clear_alarms()
    angles = {joint: [getattr(pose, joint) for pose in poses] for joint in ("j1", "j2", "j3")}
    ranges = {joint: (min(seen), max(seen)) for joint, seen in angles.items()}
    summary = ", ".join(f"{joint.upper()} {low:.0f} to {high:.0f}°" for joint, (low, high) in ranges.items())
    if all(high - low < 5 for low, high in ranges.values()):
        summary = "not measured: the arm was not guided"
    yield Finding("joint_limits", summary, {"range_deg": ranges, "joints_at_alarm_deg": onsets})


def with_alarm(arm: Dobot) -> Iterator[Finding]:
    """Asks for a joint move to a point with no solution, which cannot start. Last, as it can leave the queue dead."""
    arm.clear_alarms()
    with arm.raw() as link:
        link.request(p.START_QUEUE, p.WRITE)
        _queue(link, p.PTP_RATIOS, p.FLOATS_2.pack(1.0, 100.0))  # a crawl, should it start after all
        _queue(link, p.PTP_MOVE, p.MOVE.pack(1, 1000.0, 0.0, 0.0, 0.0))
        after = _wait(link)
        arm.clock.sleep(0.2)
        behaviour = "carry_on" if _current(link) >= after else "freeze"
        codes = _faults(link)
    arm.clear_alarms()
    with arm.raw() as link:
        link.request(p.START_QUEUE, p.WRITE)
        link.request(p.PTP_RATIOS, p.WRITE, p.FLOATS_2.pack(100.0, 100.0))
        after = _wait(link)
        arm.clock.sleep(0.2)
        recovers = _current(link) in (after, after + 1)
    summary = "the queue carries on" if behaviour == "carry_on" else "the queue freezes"
    summary += "" if recovers else ", even after clearing: press the Reset key"
    values = {"queue": behaviour, "alarms": codes, "runs_after_clearing": recovers}
    yield Finding("after_unreachable", summary, values, not codes)
