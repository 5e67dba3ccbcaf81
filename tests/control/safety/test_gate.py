"""The gate: that it asks every limit, and what it makes of their answers."""

import math

import pytest

from gazearm.control.messages import Move, Observation, Pages, SetTool, Setup, TableView
from gazearm.control.safety.gate import Gate, Stretch
from gazearm.control.safety.hands import safe_speed_mm_s
from gazearm.control.safety.limit import Attention, Verdict, refused
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.control.scene import Limits, Scene
from gazearm.control.settings import Settings
from gazearm.hardware.table.mapping import CameraMapping

TABLE = Scene(
    obstacles=[{"x": 240, "y": -60, "radius_mm": 20}], keep_out=[{"corners": [(0, 100), (400, 100), (0, 400)]}]
)
NARROW_VIEW = CameraMapping(
    frame_px=(640, 480),
    place_mm=(150, 0, 1000),
    turn_rad=(math.pi, 0, 0),
    focal=1.2,
    floor_z_mm=-70,
    error_mm=0,
    height_doubt=0,
)
GRIP = SetTool("gripper", holding=True)


@pytest.fixture
def watching(arm_at):
    """A gate that has seen the same table in two ticks, so that no hand is new."""

    def watched(arm=None, scene=TABLE, load_mm=0, participant=None, pages=None, view=(), age_s=0.1, speed=100, **setup):
        gate, arm = Gate(Setup(scene, Settings(speed_mm_s=speed), **setup)), arm or arm_at()
        for t in (10 - 1 / 30, 10):
            table = None if view is None else TableView(t - age_s, **dict(view))
            gate.watch(Observation(t, None, arm, table, pages or Pages()), arm, load_mm, participant)
        return gate

    return watched


@pytest.mark.parametrize(
    ("start", "target", "reason"),
    [
        ((307.9, 0, 0), (312, 0, 0), Reason.AT_EDGE),
        ((230, -100, -69.9), (230, -100, -75), Reason.BELOW_FLOOR),
        ((230, -100, -30), (235, -100, -30), Reason.TOO_LOW_TO_TRAVEL),
        ((207.9, -60, 0), (212, -60, 0), Reason.OBSTACLE),
        ((207, -60, 0), (208.5, -60, 0), Reason.OBSTACLE),
        ((230, 84.9, 0), (230, 90, 0), Reason.ZONE),
        ((230, -100, 0), (math.nan, 0, 0), Reason.NOT_FINITE),
        ((305, 0, 100), (305, 0, 110), Reason.OUT_OF_REACH),
        ((230, 95, 0), (230, 90, 0), Reason.IN_ZONE),
    ],
)
def test_it_refuses_by_itself_whatever_the_planner_asks(watching, arm_at, start, target, reason):
    assert watching(arm_at(*start)).admit(Stretch(*target, 50)) == refused(reason)


@pytest.mark.parametrize(
    ("seen", "reason", "halt"),
    [
        ({"view": None}, Reason.NO_PICTURES, StopCause.TABLE_VIEW),
        ({"age_s": 0.36}, Reason.NO_PICTURES, StopCause.TABLE_VIEW),
        ({"view": {"hands": ((300, 0, 40),)}}, Reason.HAND_NEAR, None),
        ({"view": {"hands": ((370, 0, 40),)}, "load_mm": 40}, Reason.HAND_NEAR, None),
        ({"participant": Attention(unseen_s=0.3)}, Reason.NO_GAZE, None),
        ({"participant": Attention(action_began_t=0)}, Reason.ACTION_TOO_LONG, StopCause.ACTION_TIME),
        ({"participant": Attention(), "pages": Pages(responsive=False)}, Reason.PAGE_LAGS, StopCause.PAGE),
        ({"real_arm": True, "pages": Pages(has_keyboard=False)}, Reason.NO_KEYBOARD, StopCause.KEYBOARD),
    ],
)
def test_what_bars_a_move_bars_the_tool_too_but_not_the_operator_s_let_go(watching, seen, reason, halt):
    gate = watching(**seen)
    assert gate.verdict == gate.admit(Stretch(225, 0, 0, 50)) == gate.admit_tool(GRIP) == refused(reason, halt)
    assert gate.admit_tool(GRIP, by_operator=True) == GRIP
    assert gate.trusts_view == (halt is not StopCause.TABLE_VIEW)


def test_a_simulated_arm_needs_no_keyboard_and_one_without_a_camera_needs_no_view(watching):
    gate = watching(
        scene=Scene(table_camera=NARROW_VIEW), pages=Pages(has_keyboard=False), view=None, table_camera=False
    )
    assert gate.verdict == Verdict(100)


def test_the_tool_switches_only_at_rest(watching, arm_at):
    assert watching().admit_tool(GRIP) == GRIP
    assert watching(arm_at(moving=True)).admit_tool(GRIP, by_operator=True) == refused(Reason.STILL_MOVING)


@pytest.mark.parametrize(
    ("seen", "stretch", "speed_mm_s"),
    [
        ({}, (235, 5, 0, 47.9), 47),
        ({}, (231, 0, 0, 2), 2),
        ({"scene": Scene(limits=Limits(speed_mm_s=60))}, (240, 0, 0, 500), 60),
        ({}, (230, 0, -5, 500), 30),
        ({"speed": 15}, (230, 0, -5, 500), 15),
        ({"speed": 15}, (230, 0, 5, 500), 15),
        ({"view": {"hands": ((900, 0, 40),)}, "age_s": 0.235}, (235, 0, 0, 100), 51),
    ],
)
def test_the_speed_is_the_lowest_that_any_limit_allows(watching, seen, stretch, speed_mm_s):
    assert watching(**seen).admit(Stretch(*stretch)) == Move(*stretch[:3], speed_mm_s)


def test_a_speed_that_is_no_speed_is_refused(watching):
    assert watching().admit(Stretch(235, 0, 0, 1.9)) == refused(Reason.TOO_SLOW)
    assert watching().admit(Stretch(235, 0, 0, math.nan)) == refused(Reason.NOT_FINITE)


@pytest.mark.parametrize("stopping_mm", [None, 25])
def test_a_stretch_toward_a_hand_is_slowed_for_where_it_ends(watching, stopping_mm):
    gate = watching(view={"hands": ((405, 0, 40),)}, stopping_mm=stopping_mm)
    safe_mm_s = safe_speed_mm_s(100, 0.1 + 1 / 30 + 0.012, 200 if stopping_mm else 400)
    assert gate.admit(Stretch(250, 0, 0, 100)).speed_mm_s == int(0.88 * safe_mm_s)
    assert gate.admit(Stretch(290, 0, 0, 100)) == refused(Reason.HAND_NEAR)


def test_the_picture_s_edge_slows_the_arm_and_then_bars_it(watching, arm_at):
    scene = Scene(table_camera=NARROW_VIEW)
    assert 10 < watching(arm_at(200, 120), scene).verdict.speed_mm_s < 60
    assert watching(arm_at(200, 150), scene).admit(Stretch(200, 170, 0, 100)) == refused(Reason.AT_EDGE_OF_VIEW)


@pytest.mark.parametrize(("load_mm", "end_x"), [(0, 208), (21, 198)])
def test_a_stretch_is_cut_short_at_an_obstacle_and_does_not_jump_it(watching, arm_at, load_mm, end_x):
    assert watching(arm_at(190, -60), load_mm=load_mm).admit(Stretch(290, -60, 0, 50)) == Move(end_x, -60, 0, 50)


def test_a_stretch_begins_where_the_queue_ends(watching, arm_at):
    assert watching(arm_at(190, -60, to=(206, -60, 0))).admit(Stretch(210, -60, 0, 50)) == Move(208, -60, 0, 50)


def test_it_halts_for_a_thing_on_the_queued_path(watching, arm_at):
    gate = watching(arm_at(to=(230, 20, 0)), view={"things": ((230, 40, 15),)})
    assert gate.verdict == refused(Reason.THING_ON_PATH, StopCause.THING)


def test_where_the_tip_may_stand(watching):
    places = (230, 0), (320, 0), (240, -60), (230, 90)
    assert [watching().allows(*place) for place in places] == [True, False, False, False]


@pytest.mark.parametrize(("ahead_mm", "halts"), [(20, True), (10.5, True), (9.5, False)])
def test_it_halts_for_a_hand_only_while_a_stretch_that_is_too_fast_is_still_queued(watching, arm_at, ahead_mm, halts):
    gate, hand = watching(), ((230, -175, 40),)  # safe at 57 mm/s
    gate.admit(Stretch(240, 0, 0, 100))
    gate.admit(Stretch(240, 0, 0, 20))
    gate.sighting.see(10.03, TableView(9.93, hand), (230, 0))
    arm = arm_at(ahead_mm=ahead_mm, moving=True)
    verdict = gate.watch(Observation(10.06, None, arm, TableView(9.96, hand)), arm, 0, None)
    assert bool(verdict.halt) == halts


@pytest.mark.parametrize(("ahead_mm", "halts"), [(4.5, True), (3.5, False)])
def test_an_arm_cannot_be_faster_than_it_could_brake_from_in_what_is_queued(arm_at, ahead_mm, halts):
    gate, hand = Gate(Setup(Scene())), ((230, -175, 40),)
    for t, arm in ((10, arm_at()), (10.03, arm_at(ahead_mm=ahead_mm, moving=True))):
        verdict = gate.watch(Observation(t, None, arm, TableView(t - 0.1, hand)), arm, 0, None)
    assert bool(verdict.halt) == halts
