"""The simulated firmware, spoken to in bytes."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.codec import decode, encode
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.faults import Faults
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort
from gazearm.sim.firmware.quirks import Quirks


class Arm(Firmware):
    def __init__(self, start=(230, 0, 0), objects=(), **quirks):
        super().__init__(VirtualClock(), start, objects, quirks=Quirks(queue_runs_at_start=True, **quirks))
        self.ask(p.ALARMS, p.WRITE)

    def ask(self, id, ctrl=p.READ, params=b""):
        replies = self.receive(encode(id, ctrl, params))
        return decode(replies[0]).params if replies else None

    def move(self, mode, *values, id=p.PTP_MOVE):
        return p.U64.unpack(self.ask(id, p.QUEUED, p.MOVE.pack(mode, *values, *[0] * (4 - len(values)))))[0]

    def index(self):
        return p.U64.unpack(self.ask(p.CURRENT_INDEX))[0]

    def film(self):
        """The tip each millisecond until it rests."""
        track = [self.tip]
        while self.moving:
            self.clock.sleep(0.001)
            track.append(self.tip)
        return track


def test_it_answers_as_a_real_arm_did():
    arm = Arm()
    assert arm.receive(bytes.fromhex("AA AA 04 03 01 01 00 FB")) == [bytes.fromhex("AA AA 02 03 01 FC")]
    assert arm.receive(bytes.fromhex("AA AA 13 54 03 01 00 00 7A 43" + " 00" * 12 + " EA")) == []


def test_wire_time():
    arm = Arm()
    port = MemoryPort(arm)
    port.write(encode(p.POSE, p.READ))
    assert len(port.read(38)) == 38
    assert arm.clock.now() == pytest.approx(44 * 10 / 115200)


def test_a_straight_move_takes_its_trapezoid():
    arm = Arm()
    arm.ask(p.PTP_RATIOS, p.WRITE, p.FLOATS_2.pack(25, 500))
    arm.move(2, 230, 100, 0)
    track = arm.film()
    assert arm.clock.now() == pytest.approx(100 / 50 + 50 / 200, abs=0.002)
    assert {(x, z) for x, _, z in track} == {(230, 0)}


@pytest.mark.parametrize("mode", [0, 1, 2, 9, 7, 8])
def test_cartesian_modes_arrive(mode):
    arm = Arm((200, -80, 0))
    arm.move(mode, *((0, 160, 0) if mode in (7, 8) else (200, 80, 0)))
    track = arm.film()
    assert track[-1] == pytest.approx((200, 80, 0), abs=0.001)
    assert (max(x for x, _, _ in track) > 210) == (mode in (0, 1, 8))
    assert max(z for _, _, z in track) == pytest.approx(10 if mode in (0, 9) else 0, abs=0.001)


@pytest.mark.parametrize("mode", [3, 4, 5, 6])
def test_joint_modes_arrive(mode):
    arm = Arm(None)
    arm.move(mode, *((20, -5, 5, 30) if mode == 6 else (20, 40, 50, 30)))
    arm.film()
    assert p.FLOATS_8.unpack(arm.ask(p.POSE))[3:] == pytest.approx((50, 20, 40, 50, 30), abs=0.001)


@pytest.mark.parametrize(("wait", "seconds"), [(False, 2 * math.sqrt(20 / 200)), (True, 8 * math.sqrt(5 / 200))])
def test_path_moves_blend_unless_a_wait_lies_between(wait, seconds):
    arm = Arm()
    for _ in range(4):
        arm.move(0, 0, 5, 0, id=p.CP_MOVE)
        if wait:
            arm.ask(p.WAIT, p.QUEUED, p.U32.pack(0))
    assert arm.ahead_mm == 20
    assert arm.film()[-1] == (230, 20, 0)
    assert arm.clock.now() == pytest.approx(seconds, abs=0.002)


def test_corners_are_not_softened():
    arm = Arm()
    arm.move(0, 0, 20, 0, id=p.CP_MOVE)
    arm.move(0, 20, 0, 0, id=p.CP_MOVE)
    arm.film()
    assert arm.clock.now() == pytest.approx(2 * math.sqrt(40 / 200), abs=0.002)


def test_the_33rd_command_is_dropped_in_silence():
    arm = Arm()
    assert [arm.move(7, 0, 1, 0) for _ in range(34)] == [*range(1, 33), 32, 32]
    assert arm.ask(p.FREE_SLOTS) == p.U32.pack(0)
    assert arm.film()[-1] == pytest.approx((230, 32, 0))
    assert arm.alarms == () and arm.ask(p.FREE_SLOTS) == p.U32.pack(32)


@pytest.mark.parametrize(("behaviour", "index", "y"), [("freeze", 0, 0), ("carry_on", 2, 30)])
@pytest.mark.parametrize(("target", "code"), [((900, 0, 0), 0x11), ((-200, 10, 0), 0x12)])
def test_after_an_unreachable_move(behaviour, index, y, target, code):
    arm = Arm(after_unreachable=behaviour)
    arm.move(2, *target)
    arm.move(2, 230, 30, 0)
    assert (arm.film()[-1][1], arm.index(), arm.alarms) == (y, index, (code,))


def test_a_line_that_leaves_the_workspace_halts_there():
    arm = Arm((20, -200, 0))
    arm.move(2, 20, 200, 0, 90)
    assert -200 < arm.film()[-1][1] < -50
    assert arm.alarms == (0x22,)


def test_force_stop_needs_room_to_brake_and_keeps_the_queue():
    arm = Arm((230, -100, 0))
    arm.move(2, 230, 100, 0)
    arm.move(2, 250, 0, 0)
    arm.clock.sleep(1)
    arm.ask(p.FORCE_STOP, p.WRITE)
    track = arm.film()
    assert math.dist(track[0], track[-1]) == pytest.approx(200**2 / (2 * math.radians(400) * 230), rel=0.02)
    assert arm.index() == 1
    arm.ask(p.START_QUEUE, p.WRITE)
    assert arm.film()[-1] == (250, 0, 0)


@pytest.mark.parametrize(("meaning", "index"), [("finished", 0), ("running", 1)])
def test_both_meanings_of_the_current_index(meaning, index):
    arm = Arm(current_index=meaning)
    arm.move(2, 230, 30, 0)
    assert arm.index() == index


def test_a_jog_runs_until_told_or_until_a_limit():
    arm = Arm()
    arm.ask(p.JOG, p.WRITE, bytes([1, 1]))
    arm.clock.sleep(0.2)
    arm.ask(p.JOG, p.WRITE, bytes([1, 0]))
    assert 5 < arm.film()[-1][1] < 40
    arm.ask(p.JOG, p.WRITE, bytes([1, 1]))
    assert arm.film()[-1][0] < -100
    assert arm.alarms == (0x40,)


@pytest.mark.parametrize(("start", "held"), [((230, 11, -43), 0), ((230, 13, -45), None), ((230, 0, -35), None)])
def test_only_an_object_under_the_tool_is_gripped(start, held):
    arm = Arm(start, [(230, 0)])
    arm.ask(p.SUCTION, p.WRITE, b"\1\1")
    assert arm.held == held
    arm.ask(p.SUCTION, p.WRITE, b"\1\0")
    assert arm.held is None and arm.pump_on


def test_a_power_cycle_drops_the_load_and_forgets_the_base_angle():
    arm = Arm((200, 100, -45), [(200, 100)])
    arm.ask(p.SUCTION, p.WRITE, b"\1\1")
    arm.power_cycle()
    assert arm.ask(p.POSE) is None and arm.held is None
    arm.clock.sleep(7)
    assert p.FLOATS_8.unpack(arm.ask(p.POSE))[4] == 0
    assert arm.tip == pytest.approx((200, 100, -45)) and arm.alarms == (0,)


def test_a_limit_alarm_returns_while_its_cause_remains():
    arm = Arm((60.7248649597168, 0, -12.007858276367188))
    assert arm.alarms == (0x44, 0x49)  # as a real arm reported at this pose


def test_faults_follow_their_seed():
    def run(seed):
        faults = Faults.of_every_kind(0.3, seed)
        return [faults.damage(encode(p.POSE, 0, bytes(32))) for _ in range(50)]

    assert run(1) == run(1) != run(2)


numbers = st.floats(width=32) | st.floats(-300, 300, width=32) | st.sampled_from([0, 20, 200])
bodies = st.binary(max_size=34) | st.builds(p.MOVE.pack, st.integers(0, 10), numbers, numbers, numbers, numbers)
bodies |= st.lists(numbers, max_size=8).map(lambda values: b"".join(map(p.FLOAT.pack, values)))
ids = st.sampled_from(
    [10, 20, 30, 31, 60, 62, 70, 73, 73, 80, 81, 82, 83, 84, 84, 84, 90, 91, 91, 110, 171, 240, 242, 245]
)


@settings(max_examples=300)
@given(st.lists(st.tuples(ids, st.integers(0, 3), bodies, st.sampled_from([0, 0.1, 30])), min_size=5, max_size=25))
def test_no_request_breaks_it(requests):
    arm = Arm(after_unreachable="carry_on")
    for id, ctrl, params, pause_s in requests:
        arm.ask(id, ctrl, params)
        arm.clock.sleep(pause_s)
        assert math.isfinite(sum(p.FLOATS_8.unpack(arm.ask(p.POSE))))
