"""The driver against the simulated firmware, on virtual time."""

import math
import random
from itertools import pairwise

import pytest

from gazearm.errors import InputError
from gazearm.hardware import Dobot
from gazearm.hardware.dobot import errors
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.codec import decode, encode
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.faults import Faults
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort
from gazearm.sim.firmware.quirks import Quirks

TICK_S = 1 / 30
START = (230.0, -75.0, 0.0)
READINGS = [
    Quirks(),
    Quirks(after_unreachable="carry_on", queue_runs_at_start=True, unknown_id="silence", homes_during_alarm=False),
    Quirks(current_index="running", unknown_id="alarm", short_tool_offset=True, loses_first_request=True),
    Quirks(clear_resets_index=True, latency_s=0.0064),
    Quirks(clear_resets_index=True, current_index="running", after_unreachable="carry_on", settings_end_blend=True),
    Quirks(planner="look_ahead", latency_s=0.0064),
]
every_reading = pytest.mark.parametrize("quirks", READINGS, ids=range(len(READINGS)))


class Bench(VirtualClock):
    """A clock that films the true tip at 30 Hz, with an arm and its driver."""

    def __init__(self, quirks=None, start=START, **options):
        super().__init__()
        self.track, self.requests, self.events = [], [], []
        self.most_ahead_mm = 0.0
        self.firmware = Firmware(self, start, quirks=quirks, **options)
        self.firmware.on_request = self.requests.append
        self.port = MemoryPort(self.firmware)
        self.arm = Dobot(self.port, self, assume_homed=True)

    def sleep(self, seconds):
        until = self.now() + seconds
        self.most_ahead_mm = max(self.most_ahead_mm, self.firmware.ahead_mm)
        while (frame_at := len(self.track) * TICK_S) <= until:
            super().sleep(frame_at - self.now())
            self.track.append(self.firmware.tip)
        super().sleep(until - self.now())
        if self.events and self.events[0][0] <= until:
            self.events.pop(0)[1]()

    def after(self, seconds, action):
        self.events.append((self.now() + seconds, action))

    def sent(self, id):
        return [frame.params for frame in self.requests if frame.id == id and frame.ctrl]

    def speeds(self):
        return [math.dist(a, b) / TICK_S for a, b in pairwise(self.track)]

    def top_acceleration(self):
        steps = [[q - r for r, q in zip(a, b, strict=True)] for a, b in pairwise(self.track)]
        return max(math.dist(a, b) for a, b in pairwise(steps)) / TICK_S**2

    def hold(self, heading, speed):
        """One tick of the controller."""
        began, state = self.now(), self.arm.state()
        length = speed**2 / 800 + 2 * speed * TICK_S - state.ahead_mm
        if length >= 0.3:
            x, y, z = state.queue_end
            self.arm.extend(x + length * math.cos(heading), y + length * math.sin(heading), z, speed)
        self.sleep(began + TICK_S - self.now())
        return state

    def rest(self):
        for _ in range(2000):
            if not (state := self.arm.state()).moving:
                return state
            self.sleep(TICK_S)
        raise AssertionError("the arm never came to rest")


@every_reading
def test_a_straight_move_is_smooth_quick_and_never_far_from_rest(quirks):
    bench = Bench(quirks)
    began = bench.now()
    bench.arm.move_to(230, 75, 0)
    assert bench.now() - began < 1.2 * (150 / 100 + 100 / 400)
    assert bench.firmware.tip == pytest.approx((230, 75, 0), abs=0.003)
    assert 20 < bench.most_ahead_mm <= 25
    assert bench.top_acceleration() <= 400.01
    assert all(speed == pytest.approx(100) for speed in bench.speeds()[18:45])
    assert not bench.sent(p.JOG)
    assert bench.firmware.alarms == ()


def test_a_held_direction_keeps_its_speed():
    bench = Bench()
    for _ in range(45):
        bench.hold(math.pi / 2, 100)
    assert bench.speeds()[14:] == pytest.approx([100] * len(bench.speeds()[14:]))
    queue_end = bench.arm.state().queue_end
    state = bench.rest()
    assert (state.ahead_mm, state.queue_end) == (0.0, queue_end)
    assert bench.firmware.tip == pytest.approx(queue_end, abs=0.003)


@pytest.mark.parametrize("seed", range(12))
def test_any_steering_stays_inside_the_limits(seed):
    chance = random.Random(seed)
    bench = Bench(READINGS[seed % 4], start=(235, 0, 0))
    heading, turn, speed, state = 0.0, 0.0, 60, bench.arm.state()
    for _ in range(900):
        if chance.random() < 0.1:
            turn = chance.choice((0, 0.02, 0.05, 0.15, 0.5)) * chance.choice((-1, 1))
        heading += chance.uniform(-3.2, 3.2) if chance.random() < 0.02 else turn
        speed = chance.randint(5, 100) if chance.random() < 0.05 else min(100, max(5, speed + chance.randint(-4, 6)))
        if math.dist(state.queue_end, (235, 0, 0)) > 35:
            heading = math.atan2(-state.queue_end[1], 235 - state.queue_end[0])
        state = bench.hold(heading, speed)
    bench.rest()
    assert 50 < max(bench.speeds()) <= 100.001
    assert bench.top_acceleration() <= 400
    assert bench.most_ahead_mm <= 25
    assert bench.arm.homed and not bench.firmware.overflows


def test_a_lower_speed_holds_from_the_start_of_its_stretch():
    bench = Bench()
    bench.arm.extend(230, -60, 0, 500)
    bench.arm.extend(230, -52, 0, 10)
    bench.rest()
    assert max(bench.speeds()) <= 100
    assert max(v for v, tip in zip(bench.speeds(), bench.track, strict=False) if tip[1] > -60) == pytest.approx(10)


@every_reading
def test_tiny_stretches_never_overflow_the_queue(quirks):
    bench = Bench(quirks)
    for step in range(100):
        x, y, z = bench.arm.state().queue_end
        bench.arm.extend(x, y + 0.3, z, 1 + step % 2)
    queue_end = bench.arm.state().queue_end
    bench.rest()
    assert bench.firmware.overflows == 0
    assert bench.firmware.tip == pytest.approx(queue_end, abs=0.003)


@every_reading
def test_a_path_that_doubles_back_is_followed_to_its_end(quirks):
    bench = Bench(quirks)
    bench.arm.move_through([(230, -65, 0), START, (230, -65, 0), START, (230, 0, 0), (260, 10, 0), START])
    assert not bench.firmware.moving or math.dist(bench.firmware.tip, START) < 0.003
    assert sum(math.dist(a, b) for a, b in pairwise(bench.track)) == pytest.approx(236.8, abs=2)
    assert bench.most_ahead_mm <= 25 and bench.top_acceleration() <= 400


@pytest.mark.parametrize("tool", ["suction", "gripper"])
def test_pick_jump_and_place_leaves_the_pump_off(tool):
    bench = Bench(objects=[(200, 50), (230, -70)])
    arm, firmware = bench.arm, bench.firmware
    arm.move_to(230, -75, -45)
    arm.set_tool(tool, True)
    arm.stop()
    assert firmware.held == 1 and arm.state().holding
    arm.jump_to(250, 0, -45, lift_mm=30)
    assert max(tip[2] for tip in bench.track[40:]) == pytest.approx(-15, abs=0.01)
    arm.set_tool(tool, False)
    for _ in range(20):
        bench.sleep(TICK_S)
        assert not arm.state().holding
    assert firmware.objects == [(200, 50), pytest.approx((250, 5), abs=0.01)]
    assert firmware.held is None and not firmware.pump_on


def test_closing_finishes_opening_the_gripper_and_keeps_a_load():
    bench = Bench(start=(230, 0, -45), objects=[(230, 0)])
    bench.arm.suck(True)
    bench.arm.close()
    bench.arm.close()
    with pytest.raises(errors.Disconnected):
        bench.arm.pose()
    with Dobot(MemoryPort(bench.firmware), bench) as arm:
        assert arm.state().holding and bench.firmware.held == 0
        arm.suck(False)
        arm.set_tool("gripper", False)
    assert not bench.firmware.pump_on


@pytest.mark.parametrize("target", [(500, 0, 0), (math.nan, 0, 0), (230, 0, math.inf), (-200, 0, 0), (1e308, 1e308, 0)])
def test_a_bad_target_sends_nothing(target):
    bench = Bench()
    for move in (bench.arm.move_to, bench.arm.jump_to, lambda *point: bench.arm.extend(*point, 50)):
        with pytest.raises(errors.OutOfReach):
            move(*target)
    assert not bench.sent(p.CP_MOVE)


def test_the_whole_path_is_checked_first():
    bench = Bench(start=(40, -220, 0))
    with pytest.raises(errors.OutOfReach, match="leaves the arm's safe range"):
        bench.arm.move_through([(50, -220, 0), (40, 220, 0)])
    with pytest.raises(errors.OutOfReach):
        bench.arm.jump_to(50, -220, 0, lift_mm=250)
    assert not bench.sent(p.CP_MOVE)


def test_an_arm_left_outside_our_limits_can_come_back():
    bench = Bench(start=(133.59, 104.4, 42.2))
    bench.arm.move_to(200, 100, 0)
    assert bench.firmware.tip == pytest.approx((200, 100, 0), abs=0.003)


@pytest.mark.parametrize("limits", [(0, 400), (math.nan, 400), (100, -1), (math.inf, 400)])
def test_bad_limits_are_refused(limits):
    with pytest.raises(InputError, match="Give one from"):
        Bench().arm.set_limits(*limits)


@every_reading
def test_connecting_runs_no_leftovers(quirks):
    bench = Bench(quirks)
    bench.firmware.receive(encode(p.PTP_MOVE, p.QUEUED, p.MOVE.pack(2, 280, 0, 0, 0)))
    arm = Dobot(MemoryPort(bench.firmware), bench)
    arm.move_to(*START)
    arm.move_to(231, -75, 0)
    bench.sleep(2)
    assert max(math.dist(tip, START) for tip in bench.track) < 1.01
    assert not arm.homed


@pytest.mark.parametrize("sign", [1, -1])
def test_the_tool_offset_is_read_under_either_sign(sign):
    bench = Bench(Quirks(z_bias_sign=sign), x_bias_mm=22, z_bias_mm=70)
    assert (bench.arm.x_bias_mm, bench.arm.pose().z) == (22, 70 * sign)
    bench.arm.move_to(200, 0, 70 * sign - 40)
    assert bench.firmware.tip == pytest.approx((200, 0, -40), abs=0.003)


def test_an_arm_of_another_shape_is_refused():
    class Lite(Firmware):
        def receive(self, data):
            pose = encode(p.POSE, p.READ, p.FLOATS_8.pack(240, 0, 145, 0, 0, 0, 0, 0))
            return [pose] if decode(data).id == p.POSE else super().receive(data)

    clock = VirtualClock()
    with pytest.raises(errors.WrongArm, match="Lite"):
        Dobot(MemoryPort(Lite(clock)), clock)


@every_reading
def test_stop_ends_a_move_and_the_arm_moves_again(quirks):
    bench = Bench(quirks)
    for _ in range(20):
        bench.hold(math.pi / 2, 100)
    before = bench.firmware.tip
    assert bench.arm.stop()
    bench.arm.extend(230, 75, 0, 100)  # planned before the stop
    state = bench.rest()
    assert 1 < math.dist(before, bench.firmware.tip) < 6
    assert state.homed and state.queue_end == (state.x, state.y, state.z)
    bench.arm.move_to(*START)
    assert bench.firmware.tip == pytest.approx(START, abs=0.003)


@every_reading
@pytest.mark.parametrize("homing_is_spoiled", [False, True])
def test_a_stop_during_any_exchange_keeps_homing_unless_the_pose_jumps(quirks, homing_is_spoiled):
    for reads_before in range(12):
        bench = Bench(quirks)
        for _ in range(40):
            bench.hold(math.pi / 2, 80)
        reads = []

        def read(size, bench=bench, reads=reads, reads_before=reads_before):
            if len(reads) == reads_before:
                bench.arm._link.force_stop()  # what stop() does on another thread, before it has its turn
                if homing_is_spoiled:
                    bench.sleep(0.3)  # only a resting arm can be guided
                    bench.firmware.guide(*START)
            reads.append(size)
            return MemoryPort.read(bench.port, size)

        bench.port.read = read
        while len(reads) <= reads_before:
            bench.hold(math.pi / 2, 80)
        assert bench.rest().homed != homing_is_spoiled, reads_before


def test_a_lost_force_stop_is_repeated():
    bench = Bench()
    bench.arm.extend(230, -50, 0, 10)
    bench.port.faults = Faults(lost_request=1)
    bench.after(0.01, lambda: setattr(bench.port, "faults", None))
    assert bench.arm.stop()
    bench.sleep(3)
    assert math.dist(bench.firmware.tip, START) < 2


@every_reading
@pytest.mark.parametrize("when_s", [0.5, 1.7])
def test_an_alarm_raises_and_nothing_resumes_on_clearing(quirks, when_s):
    bench = Bench(quirks)
    bench.after(when_s, lambda: bench.firmware.raise_alarm(0x22))
    for _ in range(2):
        with pytest.raises(errors.AlarmError, match="joint limit") as raised:
            bench.arm.move_to(230, 75, 0)
    assert raised.value.codes == bench.rest().alarms == (0x22,)
    stopped_at = bench.firmware.tip
    bench.arm.clear_alarms()
    bench.sleep(1)
    assert bench.firmware.tip == stopped_at
    bench.arm.move_to(*START)
    assert bench.arm.homed


@every_reading
def test_a_move_that_the_firmware_refuses_raises(quirks, monkeypatch):
    monkeypatch.setattr("gazearm.sim.firmware.body.LIMITS_DEG", ((-125, 0), (-5, 90), (-15, 90), (-150, 150)))
    with pytest.raises(errors.AlarmError, match="0x12"):
        Bench(quirks).arm.move_to(230, 75, 0)


def test_a_silent_stall_raises():
    bench = Bench()
    bench.after(0.5, lambda: bench.firmware.receive(encode(p.STOP_QUEUE, p.WRITE)))
    with pytest.raises(errors.MoveFailed, match="stopped short"):
        bench.arm.move_to(230, 75, 0)


@every_reading
def test_homing_counts_only_once_it_has_finished(quirks):
    bench = Bench(quirks)
    bench.firmware.power_cycle()
    bench.sleep(8)
    state = bench.rest()
    assert state.alarms == (0,) and not state.homed
    bench.firmware.receive(encode(p.HOME_POINT, p.WRITE, p.FLOATS_4.pack(*[math.nan] * 4)))
    bench.arm.start_homing()
    began = bench.now()
    while (state := bench.arm.state()).homing:
        assert state.moving and not state.homed
        bench.sleep(TICK_S)
    assert state.homed and not state.alarms and not bench.firmware.moving and bench.now() - began > 10
    assert bench.firmware.tip == pytest.approx((259.1, 0, -8.5), abs=0.05)
    bench.arm.move_to(*START)


@pytest.mark.parametrize("obeys", [True, False])
def test_stopped_homing_is_not_homing(obeys):
    bench = Bench(Quirks(force_stop_ends_homing=obeys))
    bench.arm.start_homing()
    bench.sleep(2)
    bench.arm.stop()
    bench.sleep(1)
    bench.arm.state()
    bench.sleep(0.1)
    state = bench.arm.state()
    assert (state.homed, state.homing, state.moving) == (False, False, not obeys)


def test_lost_steps_and_jumps_spoil_homing():
    bench = Bench()
    bench.arm.check_steps()
    bench.firmware.bump(0, 40)
    assert bench.rest().homed  # the arm cannot feel it
    with pytest.raises(errors.AlarmError, match="lost steps"):
        bench.arm.check_steps()
    assert not bench.arm.homed
    bench.arm.home()
    assert bench.arm.homed and bench.firmware.tip == pytest.approx(bench.arm.pose()[:3], abs=0.001)
    bench.firmware.guide(250, 10, 0)
    state = bench.rest()
    assert not state.homed and state.queue_end == (250, 10, 0)


@pytest.mark.parametrize("fault", ["unplug", "silence", "power"])
def test_losing_the_arm_mid_move_raises_within_a_second(fault):
    bench = Bench()
    cut = {"unplug": bench.port.unplug, "power": bench.firmware.power_cycle}
    bench.after(0.5, cut.get(fault, lambda: setattr(bench.port, "faults", Faults(lost_request=1))))
    cut_at = bench.now() + 0.5
    with pytest.raises(errors.Disconnected if fault == "unplug" else errors.LinkTimeout, match="USB cable"):
        bench.arm.move_to(230, 75, 0)
    assert bench.now() - cut_at < 1
    assert not bench.arm.stop()
    bench.sleep(2)
    assert math.dist(bench.track[round(cut_at / TICK_S)], bench.firmware.tip) < 25


def test_the_link_recovers_from_a_long_silence():
    bench = Bench()
    bench.port.faults = Faults(missing=1)
    for _ in range(10):
        bench.arm.stop()
        for call in (bench.arm.state, bench.arm.pose):
            with pytest.raises(errors.LinkTimeout):
                call()
    bench.port.faults = None
    bench.sleep(5)
    bench.arm.move_to(230, 0, 0)
    assert bench.firmware.tip == pytest.approx((230, 0, 0), abs=0.003)


@pytest.mark.parametrize(("seed", "chance"), [(0, 0.02), (1, 0.1), (2, 0.3)])
def test_no_wrong_or_stale_pose_in_10000_faulty_exchanges(seed, chance):
    """The arm creeps along y at 0.01 mm/s, so each pose shows when it was sampled."""
    clock, pauses = VirtualClock(), random.Random(seed)
    firmware = Firmware(clock, (200, -150, 0))
    port = MemoryPort(firmware)
    arm = Dobot(port, clock)
    for id, params in (
        (p.PTP_LINEAR_RATES, p.FLOATS_4.pack(0.01, 1, 99, 1)),
        (p.PTP_MOVE, p.MOVE.pack(2, 200, 150, 0, 0)),
    ):
        firmware.receive(encode(id, p.WRITE, params))
    port.faults = Faults.of_every_kind(chance, seed)
    answered = 0
    for _ in range(10_000):
        clock.sleep(pauses.choice((0, 0, 0, 0.01, 0.033, 0.2)))
        asked_at, asked_y = clock.now(), firmware.tip[1]
        try:
            pose = arm.pose()
        except errors.LinkTimeout:
            continue
        finally:
            assert clock.now() - asked_at < 10
        answered += 1
        assert (pose.x, pose.z) == (200, 0)
        assert asked_y - 0.01 * 0.05 <= pose.y <= firmware.tip[1] + 1e-5
    assert firmware.moving and answered > 9000
    assert min(count for fault, count in port.faults.counts.items() if fault != "lost_request") > 150


@every_reading
@pytest.mark.parametrize("lost_request", [0, 0.02])
def test_no_move_is_made_twice_on_a_faulty_link(quirks, lost_request):
    bench, chance = Bench(quirks), random.Random(1)
    bench.port.faults = Faults.of_every_kind(0.04, seed=3)
    bench.port.faults.late, bench.port.faults.lost_request = 0.002, lost_request
    finished = 0
    for _ in range(40):
        target = (chance.uniform(200, 270), chance.uniform(-60, 60), chance.uniform(-40, 20))
        bench.requests.clear()
        began = bench.now()
        try:
            bench.arm.move_to(*target)
            assert math.dist(bench.firmware.tip, target) < 0.01
            finished += 1
        except (errors.LinkTimeout, errors.MoveFailed):
            bench.sleep(2)
        left = [math.dist(p.MOVE.unpack(move)[1:4], target) for move in bench.sent(p.CP_MOVE)]
        assert all(later < earlier for earlier, later in pairwise(left))
        assert bench.now() - began < 20
    assert finished >= 28 and bench.most_ahead_mm <= 25 and not bench.firmware.overflows


@every_reading
def test_getting_ready_after_a_stop_moves_nothing_and_saves_the_next_move_its_wait(quirks):
    bench = Bench(quirks)
    bench.arm.state()
    bench.arm.extend(230, -55, 0, 100)
    bench.sleep(0.1)
    bench.arm.stop()
    starts = len(bench.sent(p.START_QUEUE))
    bench.arm.get_ready()
    assert len(bench.sent(p.START_QUEUE)) == starts  # not until the arm has been seen at rest
    while bench.arm.state().moving:
        bench.sleep(TICK_S)
    tip = bench.firmware.tip
    bench.arm.get_ready()
    bench.sleep(1)
    assert bench.firmware.tip == tip and len(bench.sent(p.START_QUEUE)) == starts + 1
    bench.arm.extend(230, -50, 0, 100)
    assert bench.firmware.moving and len(bench.sent(p.START_QUEUE)) == starts + 1
