"""The codec and the kinematics, against what real arms have sent."""

import json
import math
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gazearm.hardware.dobot import alarms
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.dobot.codec import Frame, Parser, decode, encode
from gazearm.hardware.dobot.errors import FrameError, OutOfReach
from gazearm.hardware.dobot.kinematics import inverse
from gazearm.hardware.linkage import forward, reachable

CAPTURES = json.loads(Path(__file__).with_name("dobot_captures.json").read_text())
frames = st.builds(Frame, st.integers(0, 255), st.integers(0, 255), st.binary(max_size=40))
noise = st.lists(st.sampled_from([0xAA, 0xAA, 0, 2, 3, 0xFF]) | st.integers(0, 255), max_size=60).map(bytes)
streams = st.lists(noise | frames.map(lambda frame: encode(*frame)), max_size=8).map(b"".join)


def in_pieces(data, cuts):
    parser, edges = Parser(), [0, *sorted(cuts), len(data) + max(cuts, default=0)]
    return [frame for i in range(len(edges) - 1) for frame in parser.feed(data[edges[i] : edges[i + 1]])], parser


@pytest.mark.parametrize("capture", CAPTURES["frames"], ids=lambda capture: capture["name"])
def test_captured_frames_round_trip_or_are_refused(capture):
    data = bytes.fromhex(capture["hex"])
    if not capture["valid"]:
        with pytest.raises(FrameError):
            decode(data)
        return
    frame = decode(data)
    assert (frame.id, frame.ctrl, encode(*frame)) == (capture["id"], capture["ctrl"], data)
    if "values" in capture:
        assert list(p.FLOATS_8.unpack(frame.params)) == capture["values"]


def test_real_poses_match_both_ways():
    assert len(CAPTURES["poses"]) == 14
    for pose in CAPTURES["poses"]:
        assert math.dist(forward(*pose["joints"][:3], pose["x_bias"]), pose["xyzr"][:3]) < 0.001
        assert inverse(*pose["xyzr"][:3], pose["x_bias"]) == pytest.approx(pose["joints"][:3], abs=0.001)


def test_a_real_alarm_bitmap():
    (capture,) = CAPTURES["alarm_payloads"]
    bitmap = bytes.fromhex(capture["payload_hex"])
    assert list(alarms.from_bitmap(bitmap)) == capture["codes"]
    assert alarms.to_bitmap(capture["codes"]) == bitmap
    assert "joint 3 at its positive limit" in alarms.describe(0x44)
    assert "too folded" in alarms.describe(0x49)
    assert "undocumented" in alarms.describe(0x7F)


def test_every_checksum_value():
    assert all(sum(encode(84, 3, bytes([byte]))[3:]) % 256 == 0 for byte in range(256))


@settings(max_examples=300)
@given(streams, st.lists(st.integers(0, 300), max_size=20))
def test_arbitrary_bytes_parse_the_same_in_any_pieces(data, cuts):
    found, parser = in_pieces(data, cuts)
    assert found == Parser().feed(data)
    assert len(parser.pending) < 254
    assert all(encode(*frame) in data for frame in found + parser.flush())
    assert parser.pending == b""


@given(st.lists(frames, max_size=6), st.lists(st.integers(0, 300), max_size=20))
def test_frames_survive_any_cutting(sent, cuts):
    assert in_pieces(b"".join(encode(*frame) for frame in sent), cuts)[0] == sent


@pytest.mark.parametrize("stray", [b"\xff", b"\xaa", b"\xaa\xaa", b"\xaa\xaa\x22\x0a\x00", b"\xaa\xaa\x00"])
def test_a_false_header_does_not_cost_the_next_frame(stray):
    parser = Parser()
    assert parser.feed(stray + encode(242, 1)) + parser.flush() == [Frame(242, 1)]


def test_the_table_is_reachable_from_picking_to_carrying_height():
    for radius in range(165, 311, 5):
        for angle in map(math.radians, range(-80, 81, 10)):
            assert all(reachable(radius * math.cos(angle), radius * math.sin(angle), z) for z in (-45, -20, 0, 20))


@pytest.mark.parametrize("point", [(400, 0, 0), (59.7, 0, 0), (0, 0, 0), (math.nan, 0, 0), (200, math.inf, 0)])
def test_points_with_no_solution(point):
    assert not reachable(*point)
    if point != (0, 0, 0):  # the links reach the base axis, folded back past their limits
        with pytest.raises(OutOfReach):
            inverse(*point)


def test_the_driver_loads_no_heavy_library():
    code = "import sys; from gazearm.hardware import Dobot; print({'numpy', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
