"""Each limit for hands by itself, and the measures of a hand's speed and the camera's lag that they rest on."""

import math
from types import SimpleNamespace

import pytest

from gazearm.control.messages import STOP_DELAY_S, TICK_S, TableView
from gazearm.control.safety.hands import FreshView, HandGap, Lunge, PictureEdge, UnseenHand, safe_speed_mm_s
from gazearm.control.safety.limit import FREE, Verdict, refused
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.control.safety.sighting import SeenHand, Sighting

HALT = refused(Reason.HAND_NEAR, StopCause.HAND)
LAG_S = 0.1 + STOP_DELAY_S


def hand(gap_mm, speed_mm_s=0.0, steady_mm_s=0.0, age_s=0.1):
    """One hand straight ahead of a tip at (230, 0)."""
    disc = 230 + 15 + gap_mm + 40, 0, 40
    return {"table": TableView(10 - age_s, (disc,)), "hands": [SeenHand(disc, speed_mm_s, steady_mm_s)]}


@pytest.mark.parametrize("speed", [0, 10, 100])
@pytest.mark.parametrize("hand_mm_s", [300, 1500])
def test_the_safe_speed_is_that_at_which_the_arm_stops_at_the_margin(speed, hand_mm_s):
    gap_mm = 20 + hand_mm_s * (0.15 + speed / 400) + speed * 0.15 + speed**2 / 800
    assert safe_speed_mm_s(gap_mm, 0.15, 400, hand_mm_s) == pytest.approx(speed)
    assert safe_speed_mm_s(-5, 0.15, 400, hand_mm_s) == 0


@pytest.mark.parametrize(
    ("table", "reason"),
    [
        (TableView(-0.35, ((400, 0, 40),)), None),
        (TableView(-0.36), Reason.NO_PICTURES),
        (TableView(math.nan), Reason.NO_PICTURES),
        (None, Reason.NO_PICTURES),
        (TableView(0, problem="Covered."), "Covered."),
        (TableView(0, ((400, 0, 40), (math.nan, 0, 40))), Reason.HAND_NOWHERE),
    ],
)
def test_a_view_must_be_fresh_and_sure(judge, table, reason):
    assert judge(FreshView(0.35), t=0, table=table) == (refused(reason, StopCause.TABLE_VIEW) if reason else FREE)
    assert judge(FreshView(0.35), t=10, table=TableView(9.9)) == FREE


@pytest.mark.parametrize(
    ("seen", "gap_mm", "lag_s", "hand_mm_s"),
    [
        (hand(120), 120, LAG_S, 300),
        (hand(400, speed_mm_s=900), 400, LAG_S, 900),
        (hand(150, steady_mm_s=100), 120, LAG_S, 300),
        (hand(400, 900, 900), 310, LAG_S, 900),
        (hand(150, age_s=0.2), 150, LAG_S + 0.1, 300),
        (hand(150) | {"lag_s": 0.3}, 150, 0.3, 300),
        (hand(150) | {"load_radius_mm": 45}, 120, LAG_S, 300),
        (hand(150) | {"end": (260, 0, 0)}, 120, LAG_S, 300),
        (hand(150) | {"end": (260, 0, 0), "load_radius_mm": 45}, 90, LAG_S, 300),
        (hand(150) | {"end": (200, 0, 0)}, 150, LAG_S, 300),
    ],
)
def test_the_arm_drives_a_little_under_the_safe_speed(judge, seen, gap_mm, lag_s, hand_mm_s):
    assert judge(HandGap(400), **seen) == Verdict(pytest.approx(0.88 * safe_speed_mm_s(gap_mm, lag_s, 400, hand_mm_s)))


def test_the_load_counts_against_a_hand_beside_it(judge):
    beside = {"table": TableView(9.9), "hands": [SeenHand((230, 130, 40), 0, 0)], "start": (230, 5, 0)}
    assert judge(HandGap(400), **beside).speed_mm_s > 2
    assert judge(HandGap(400), **beside, load_radius_mm=30) == refused(Reason.HAND_NEAR)
    assert judge(HandGap(400), **beside, end=(230, 20, 0)) == refused(Reason.HAND_NEAR)
    further = beside | {"start": (230, -45, 0), "load_radius_mm": 60}
    assert judge(HandGap(400), **further) == Verdict(pytest.approx(0.88 * safe_speed_mm_s(75, LAG_S, 400)))


@pytest.mark.parametrize("order", [1, -1])
def test_the_worst_hand_counts(judge, order):
    both = hand(120) | {"hands": (hand(120)["hands"] + hand(500)["hands"])[::order]}
    assert judge(HandGap(400), **both) == judge(HandGap(400), **hand(120))
    assert judge(HandGap(400), **both, queued_mm_s=100) == HALT


@pytest.mark.parametrize(
    ("seen", "gap_mm", "delay_s", "hand_mm_s"),
    [
        (hand(120), 120, LAG_S, 300),
        (hand(345, 1500), 345, LAG_S, 1500),
        (hand(120, age_s=-1), 120, STOP_DELAY_S, 300),
        (hand(150) | {"load_radius_mm": 45}, 120, LAG_S, 300),
    ],
)
def test_an_arm_that_is_over_the_safe_speed_is_halted(judge, seen, gap_mm, delay_s, hand_mm_s):
    safe_mm_s = safe_speed_mm_s(gap_mm, delay_s, 400, hand_mm_s)
    assert judge(HandGap(400), **seen, queued_mm_s=safe_mm_s - 0.1).halt is None
    assert judge(HandGap(400), **seen, queued_mm_s=safe_mm_s + 0.1) == HALT


def test_a_resting_arm_waits_beside_a_hand_with_no_halt(judge):
    assert judge(HandGap(400), **hand(10)) == judge(HandGap(400), **hand(65)) == refused(Reason.HAND_NEAR)
    assert 2 < judge(HandGap(400), **hand(66.5)).speed_mm_s < 3


def test_a_halt_outlasts_a_hand_that_flickers_out_of_view(judge):
    limit = HandGap(400)
    assert judge(limit, table=TableView(10)) == FREE
    assert judge(limit, **hand(50), queued_mm_s=50) == judge(limit, t=10.39) == HALT
    assert judge(limit, t=10.4) == FREE


def test_a_hand_in_view_of_a_late_camera_slows_the_arm(judge):
    assert judge(Lunge(400), lag_s=0.3) == FREE
    assert judge(Lunge(400), **hand(900)).speed_mm_s >= 100
    assert judge(Lunge(400), **hand(900), lag_s=0.28).speed_mm_s == pytest.approx(51.8, abs=0.1)
    assert judge(Lunge(400), **hand(900), lag_s=0.45) == Verdict(10)


@pytest.mark.parametrize(
    ("start", "end", "speed_mm_s"),
    [
        ((170, 0, 0), (170, 3, 0), 87),
        ((302, 0, 0), (305, 0, 0), 70),
        ((230, 0, 0), (230, 3, 0), 115),
        ((230, 0, 0), (230, 0, 0), math.inf),
    ],
)
def test_the_arm_is_slower_where_a_force_stop_would_outlast_an_unseen_hand(judge, start, end, speed_mm_s):
    assert judge(UnseenHand(59.7), start, end).speed_mm_s == pytest.approx(speed_mm_s, abs=2)


def test_the_picture_s_edge_counts_as_a_hand(judge, arm_at):
    limit = PictureEdge(SimpleNamespace(sight_margin_mm=lambda x, y: 400 - x - y), 400)
    assert judge(limit, end=(250, 15, 0), lag_s=0.2) == Verdict(safe_speed_mm_s(120, 0.2, 400))
    assert judge(limit, (310, 10, 0), (311, 10, 0)) == refused(Reason.AT_EDGE_OF_VIEW)
    assert judge(limit, (310, 10, 0), (310, 9, 0)) == judge(limit, (310, 10, 0), (310, 10, 5)) == Verdict(10)
    assert judge(limit, (310, 10, 0), (311, 10, 0), arm=arm_at(310, 10, to=(311, 10, 0))) == Verdict(10)
    assert judge(limit, (399.5, 0, 0)) == Verdict(10)
    assert judge(limit, (400, 0, 0)) == refused(Reason.AT_EDGE_OF_VIEW)


def watched(frames, frame_s=TICK_S, delay_s=0.1, sighting=None, from_t=5):
    sighting = sighting or Sighting()
    for number, hands in enumerate(frames):
        t = from_t + number * frame_s
        for again_s in (0, 0.01):
            sighting.see(t + delay_s + again_s, TableView(t, tuple(hands)), (230, 0))
    return sighting


def speeds(sighting):
    return [(round(seen.speed_mm_s), round(seen.steady_mm_s)) for seen in sighting.hands]


def test_a_new_hand_is_fast_until_it_is_known_not_to_be():
    resting, new = (600, 0, 40), (230, 400, 40)
    assert speeds(watched([[resting]])) == speeds(watched([[], [resting]])) == [(1500, 1500)]
    assert speeds(watched([[resting]] * 2)) == [(0, 0)]
    assert speeds(watched([[resting]] * 9 + [[resting, new]])) == [(0, 0), (1500, 1500)]
    assert watched([[resting]]).hands[0].disc == resting
    assert watched([[resting], []]).hands == Sighting().hands == ()


@pytest.mark.parametrize("frame_s", [TICK_S, 1 / 15])
@pytest.mark.parametrize(("start", "heading"), [((700, 0), (-1, 0)), ((100, 500), (0, -1)), ((530, -400), (-0.6, 0.8))])
def test_a_hand_s_speed_toward_any_part_of_the_arm_is_measured(frame_s, start, heading):
    path = [
        [(*(at + along * 800 * frame_s * n for at, along in zip(start, heading, strict=True)), 40)] for n in range(5)
    ]
    assert speeds(watched(path, frame_s)) == [(800, 800)]
    assert speeds(watched(path[:-3:-1], frame_s)) == [(0, 0)]


def test_one_jump_is_fast_at_once_and_steady_only_over_a_fifth_of_a_second():
    assert speeds(watched([[(900, 0, 40)]] + [[(600, 0, 40)]] * 4 + [[(580, 0, 40)]], 0.0625)) == [(320, 80)]
    assert speeds(watched([[(900, 0, 40)], [(600, 0, 40)], [(580, 0, 40)]], 0.25)) == [(80, 80)]


def test_discs_that_are_cut_afresh_over_the_same_hand_are_not_a_motion():
    assert speeds(watched([[(600, 0, 40), (660, 0, 40)], [(680, 0, 30), (585, 0, 25)]])) == [(0, 0), (0, 0)]


def test_frames_in_a_burst_give_no_wild_speed():
    sighting = watched([[(600, 0, 40)]])
    watched([[(596, 0, 40)], [(592, 0, 40)]], 0.002, sighting=sighting, from_t=5.038)
    assert speeds(sighting) == [(200, 200)]


@pytest.mark.parametrize("next_t", [5.5, 5.1, 4])
def test_after_a_break_in_the_views_a_hand_is_new_again(next_t):
    sighting = watched([[(600, 0, 40)]] * 2, 0.1)
    assert speeds(watched([[(601, 0, 40)]], sighting=sighting, from_t=next_t)) == [(1500, 1500)]


def test_the_lag_is_the_camera_s_delay_and_frame_time_at_their_recent_worst():
    assert [Sighting().lag_s, watched([[]]).lag_s] == pytest.approx([0.1 + TICK_S + 0.012] * 2)
    sighting = watched([[]] * 3, 1 / 15, 0.2)
    assert sighting.lag_s == pytest.approx(0.2 + 1 / 15 + 0.012)
    assert watched([[]] * 14, sighting=sighting, from_t=5.15).lag_s > 0.27
    assert watched([[]], sighting=sighting, from_t=5.15 + 14 * TICK_S).lag_s == pytest.approx(LAG_S)
