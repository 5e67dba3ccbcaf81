"""Each limit by itself, apart from those for hands."""

import math

import pytest

from gazearm.control.messages import Pages, Setup, TableView
from gazearm.control.safety import attention, places, speeds
from gazearm.control.safety.limit import FREE, Attention, Verdict, refused, strictest
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.control.scene import Bounds, Limits, Scene
from gazearm.control.scene.geometry import KeepOutZones
from gazearm.control.settings import Settings

BEYOND_Y_100 = KeepOutZones(Scene(keep_out=[{"corners": [(0, 100), (400, 100), (400, 400), (0, 400)]}]))


class Says:
    def __init__(self, *verdict):
        self.judge = lambda now, start, end: Verdict(*verdict)


def test_the_strictest_verdict_wins():
    def of(*limits):
        return strictest(limits, None, None, None)

    assert of() == Verdict(math.inf, None, "")
    assert of(Says(50), Says(20), Says(30)).speed_mm_s == 20
    assert of(Says(50), Says(0, None, "first"), Says(0, None, "second")) == refused("first")
    assert of(Says(0, None, "waits"), Says(0, StopCause.HAND, "halts")) == Verdict(0, StopCause.HAND, "halts")


def test_only_what_was_near_the_arm_is_a_hazard():
    assert {cause for cause in StopCause if cause.is_hazard} == {"hand", "thing"}


@pytest.mark.parametrize(
    ("start", "end", "passes"),
    [
        ((230, 0, 9.5), (235, 0, 9.5), True),
        ((230, 0, 9.4), (235, 0, 10), False),
        ((230, 0, 10), (230, 0.5, 9.4), False),
        ((230, 0, -40), (230.001, 0, -20), True),
    ],
)
def test_travel_is_at_carrying_height(judge, start, end, passes):
    assert judge(places.TravelHeight(10), start, end) == (FREE if passes else refused(Reason.TOO_LOW_TO_TRAVEL))


@pytest.mark.parametrize(
    ("start_z", "end_z", "passes"), [(-69, -70, True), (-70, -70.1, False), (-75, -74, True), (-75, -75, False)]
)
def test_the_floor(judge, start_z, end_z, passes):
    verdict = judge(places.Floor(-70), (230, 0, start_z), (230, 0, end_z))
    assert verdict == (FREE if passes else refused(Reason.BELOW_FLOOR))


def test_reach_is_this_arm_s_own(judge):
    assert judge(places.Reach(59.7), end=(300, 0, 0)) == FREE
    assert judge(places.Reach(20), end=(300, 0, 0)) == refused(Reason.OUT_OF_REACH)


@pytest.mark.parametrize(
    ("start", "end", "passes"),
    [
        ((306, 0, 0), (308, 0, 0), True),
        ((308, 0, -5), (308, 0, -6), True),
        ((307, 0, 0), (308.1, 0, 0), False),
        ((320, 0, 0), (319, 0, 0), True),
        ((230, 222, 0), (230, 221, 0), True),
        ((320, 0, 0), (321, 0, 1), False),
        ((320, 0, 0), (320, 1, 1), False),
        ((320, 0, 0), (320, 0, 1), True),
        ((320, 0, 0), (320, 0, 0), False),
        ((320, 0, 0), (320, 0, -1), False),
    ],
)
def test_the_bounds_let_an_arm_outside_them_only_rise_or_come_back(judge, start, end, passes):
    assert judge(places.InBounds(Bounds()), start, end) == (FREE if passes else refused(Reason.AT_EDGE))


@pytest.mark.parametrize(("load_radius_mm", "nearest_y"), [(0, 68), (30, 50)])
@pytest.mark.parametrize(
    ("fixed", "table"), [("fixed", None), ("fixed", TableView(10)), ("seen", TableView(10, things=((230, 100, 20),)))]
)
def test_the_tool_and_its_load_clear_obstacles(judge, load_radius_mm, nearest_y, fixed, table):
    limit = places.ClearOfObstacles(((230, 100, 20),) if fixed == "fixed" else ())
    verdicts = [
        judge(limit, end=(230, nearest_y + over, 0), table=table, load_radius_mm=load_radius_mm) for over in (0, 0.1)
    ]
    assert verdicts == [FREE, refused(Reason.OBSTACLE)]


@pytest.mark.parametrize(("load_radius_mm", "nearest_y"), [(0, 85), (30, 70)])
def test_the_arm_and_its_load_stay_out_of_zones(judge, load_radius_mm, nearest_y):
    limit = places.OutOfZones(BEYOND_Y_100)
    verdicts = [judge(limit, end=(230, nearest_y + over, 0), load_radius_mm=load_radius_mm) for over in (0, 0.1)]
    assert verdicts == [FREE, refused(Reason.ZONE)]


def test_an_arm_at_rest_well_inside_a_zone_stays_there(judge, arm_at):
    limit = places.NotInZone(BEYOND_Y_100)
    assert judge(limit, (230, 87.1, 0)) == refused(Reason.IN_ZONE)
    assert judge(limit, (230, 87, 0)) == judge(limit, arm=arm_at(230, 90, moving=True)) == FREE


@pytest.mark.parametrize(
    ("start_y", "end_y", "load_radius_mm", "halts"),
    [
        (50, 68, 0, False),
        (50, 68.5, 0, True),
        (40, 60, 30, True),
        (70, 75, 0, True),
        (75, 70, 0, False),
        (75, 75, 0, False),
    ],
)
def test_a_thing_on_the_queued_path_halts_the_arm(judge, start_y, end_y, load_radius_mm, halts):
    table, limit = TableView(10, things=((230, 100, 20),)), places.QueuedPathClear()
    verdict = judge(limit, (230, start_y, 0), (230, end_y, 0), table=table, load_radius_mm=load_radius_mm)
    assert verdict == (refused(Reason.THING_ON_PATH, StopCause.THING) if halts else FREE)
    assert judge(limit) == judge(limit, table=TableView(10)) == FREE


@pytest.mark.parametrize(
    ("setup", "speed_mm_s"),
    [
        ({}, 100),
        ({"settings": Settings(speed_mm_s=15)}, 15),
        ({"scene": Scene(limits=Limits(speed_mm_s=60))}, 60),
        ({"scene": Scene(limits=Limits(acceleration_mm_s2=200))}, 50),
        ({"real_arm": True, "table_camera": False}, 25),
        ({"real_arm": True}, 100),
        ({"table_camera": False}, 100),
        ({"stopping_mm": 4}, 100),
        ({"stopping_mm": 25}, 50),
    ],
)
def test_the_top_speed(judge, setup, speed_mm_s):
    limit = speeds.TopSpeed(Setup(**{"scene": Scene(), "settings": Settings(speed_mm_s=100)} | setup))
    assert judge(limit) == Verdict(speed_mm_s)


@pytest.mark.parametrize(("stopping_mm", "braking_mm_s2"), [(None, 400), (0, 400), (4, 400), (25, 200)])
def test_a_measured_stopping_distance_only_lowers_the_braking(stopping_mm, braking_mm_s2):
    assert speeds.braking_mm_s2(Setup(Scene(), stopping_mm=stopping_mm)) == braking_mm_s2


def test_only_descent_is_slowed(judge):
    assert [judge(speeds.SlowDescent(), end=(230, 0, z)) for z in (-1, 0, 1)] == [Verdict(30), FREE, FREE]


@pytest.mark.parametrize(
    ("pages", "reason"), [(Pages(covered=True), Reason.PAGE_COVERED), (Pages(responsive=False), Reason.PAGE_LAGS)]
)
def test_the_participant_needs_their_page_and_the_operator_does_not(judge, pages, reason):
    limit = attention.PageShown()
    assert judge(limit, pages=pages, participant=Attention()) == refused(reason, StopCause.PAGE)
    assert judge(limit, pages=pages) == judge(limit, participant=Attention()) == FREE


def test_the_stop_key(judge):
    assert judge(attention.StopKey()) == FREE
    assert judge(attention.StopKey(), pages=Pages(has_keyboard=False)) == refused(
        Reason.NO_KEYBOARD, StopCause.KEYBOARD
    )


@pytest.mark.parametrize(
    ("participant", "verdict"),
    [
        (None, FREE),
        (Attention(unseen_s=0.22), FREE),
        (Attention(unseen_s=0.23), refused(Reason.NO_GAZE)),
        (Attention(unseen_s=5, looking_away=True, action_began_t=0.0), FREE),
    ],
)
def test_fresh_gaze(judge, participant, verdict):
    assert judge(attention.FreshGaze(), participant=participant) == verdict


@pytest.mark.parametrize("away", [False, True])
@pytest.mark.parametrize(
    ("lost_s", "ahead_mm", "halts"), [(0.48, 9, False), (0.5, 2.1, True), (0.5, 1.9, False), (0.57, 0.7, True)]
)
def test_travel_that_would_outlast_the_gaze_by_0_6_s_is_cut_short(judge, arm_at, away, lost_s, ahead_mm, halts):
    limit = attention.FreshGaze()
    judge(limit, t=10.1, participant=Attention(unseen_s=0.1))
    lost = Attention(looking_away=True) if away else Attention(unseen_s=lost_s)
    verdict = judge(limit, t=10 + lost_s, participant=lost, arm=arm_at(ahead_mm=ahead_mm), queued_mm_s=40)
    assert verdict == refused(Reason.LOOKING_AWAY if away else Reason.NO_GAZE, StopCause.GAZE if halts else None)


def test_a_look_away_is_timed_from_the_end_of_an_action(judge, arm_at):
    limit = attention.FreshGaze()
    judge(limit, participant=Attention(looking_away=True, action_began_t=5))
    away = {"participant": Attention(0.22, looking_away=True), "arm": arm_at(ahead_mm=20), "queued_mm_s": 40}
    assert (
        judge(limit, t=10.1, **away)
        == judge(limit, t=10.55, participant=away["participant"])
        == refused(Reason.LOOKING_AWAY)
    )
    assert judge(attention.FreshGaze(), **away).halt is StopCause.GAZE


def test_an_action_is_halted_in_time_to_be_at_rest_after_ten_seconds(judge):
    limit, acting = attention.ActionTime(), Attention(action_began_t=2.0)
    assert (
        judge(limit, t=11.7, participant=acting) == judge(limit, t=99, participant=Attention()) == judge(limit) == FREE
    )
    assert judge(limit, t=11.8, participant=acting) == refused(Reason.ACTION_TOO_LONG, StopCause.ACTION_TIME)
