"""The rules that need the whole controller: speed, actions, the load and the pages. Judged by true positions."""

import math
from dataclasses import replace

import pytest

from gazearm.control.actuate import fitted_to
from gazearm.control.controller import Controller
from gazearm.control.messages import TICK_S, GazeSample, Observation, Order, Pages, SetTool, Setup, TableView
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.hardware import Dobot
from gazearm.hardware.dobot import protocol as p
from gazearm.hardware.stopping import save_stopping_mm
from gazearm.sim import Rig
from gazearm.sim.firmware.ports import MemoryPort
from gazearm.sim.table.dashes import Dash, run_dash

START = (230, -150)
LATE = {"delay_s": 0.2, "frame_s": 1 / 15}


def recorded(rig):
    events = []
    rig.sink = lambda now, commands, new: events.extend(new)
    return events


@pytest.fixture
def picking(run):
    """A rig whose pick has just been chosen."""

    def chosen(speed_mm_s=100):
        rig = Rig(start=START, objects=[START], settings=Settings(speed_mm_s=speed_mm_s))
        run(rig, rig.rest, 0.3)
        for _ in range(300):
            if rig.controller.interface.action_began_t is not None:
                return rig
            rig.step(rig.button("confirm") or rig.button("pick"))
        pytest.fail("the pick was not chosen")

    return chosen


@pytest.fixture
def carried_and_paused(run, picking):
    rig = picking()
    run(rig, rig.rest, 4)
    run(rig, rig.arrow(0, 1), 1.5)
    rig.order(Order("pause"))
    run(rig, rig.rest, 0.5)
    assert rig.firmware.held == 0 and math.dist(rig.tip, START) > 40
    return rig


@pytest.mark.parametrize(
    "dash", [Dash(1500), Dash(1000, from_rest=True), Dash(750, **LATE), Dash(750, from_rest=True, **LATE)]
)
def test_a_fast_hand_from_400_mm_finds_the_arm_at_rest(dash):
    touches = [run_dash(dash, seed) for seed in range(15)]
    assert max(touch.as_hand_set_off for touch in touches) > 50
    assert max(touch.at_contact for touch in touches) == 0


def test_a_fast_hand_that_just_misses_a_frame_finds_an_arm_at_rest_that_was_swinging_close_to_its_base():
    assert run_dash(Dash(1500), 7792).at_contact == 0


def test_a_hand_that_is_too_near_to_be_seen_in_time_finds_it_moving():
    assert run_dash(Dash(1500, distance_mm=200), 0).at_contact > 50


def test_a_pick_keeps_to_the_person_s_speed_down_and_up(run, picking):
    rig = picking(speed_mm_s=15)
    tips = run(rig, rig.rest, 8)
    assert rig.firmware.held == 0 and tips[-1][2] > -1
    assert 14 < max(map(math.dist, tips, tips[1:])) / TICK_S < 15.1


@pytest.mark.parametrize("gaze", [None, (1.4, 0.5)])
def test_the_gate_lets_an_action_go_on_without_gaze(run, picking, gaze):
    rig = picking()
    run(rig, gaze, 1.5)
    assert rig.controller.interface.action_began_t is not None and rig.controller.gate.verdict.speed_mm_s > 0


def test_an_action_is_at_rest_after_ten_seconds_and_stays_so(run, travel, picking):
    rig = picking(speed_mm_s=15)
    events = recorded(rig)
    run(rig, rig.rest, 0.5)
    run(rig, rig.rest, 7.5, hands=[(300, -150, 40)])
    assert travel(run(rig, rig.rest, 2)) > 10
    assert travel(run(rig, rig.rest, 2)) == 0 and rig.controller.interface.action_began_t is None
    assert rig.controller.reason == Reason.ACTION_TOO_LONG
    assert [event.cause for event in events if event.kind == "safety_stop"][-1] is StopCause.ACTION_TIME


@pytest.mark.parametrize(("frozen_s", "goes_on"), [(0.2, True), (1.1, False)])
def test_a_page_that_froze_needs_start(run, travel, frozen_s, goes_on):
    rig = Rig(start=START)
    look, events = rig.arrow(0, 1), recorded(rig)
    run(rig, look, 0.8)
    rig.pages = Pages(responsive=False)
    run(rig, look, frozen_s)
    assert not rig.firmware.moving
    rig.pages = Pages()
    assert (travel(run(rig, look, 1.5)) > 0) == goes_on == (not rig.controller.ready)
    assert [event.cause for event in events if event.kind == "safety_stop"] == [StopCause.PAGE]


@pytest.mark.parametrize("cause", [StopCause.HAND, StopCause.THING])
def test_a_hazard_on_the_queued_path_is_one_force_stop_with_its_cause(run, cause):
    rig = Rig(start=START)
    look, events = rig.arrow(0, 1), recorded(rig)
    run(rig, look, 1)
    x, y = rig.tip
    disc = ((x, y + 42, 20),)
    for _ in range(8):
        view = TableView(rig.t - 0.1, hands=disc) if cause is StopCause.HAND else TableView(rig.t - 0.1, things=disc)
        rig.step_with(GazeSample(rig.t, look), view)
        if not rig.firmware.moving:
            break
    assert not rig.firmware.moving and rig.tip[1] < y + 10
    assert [event.cause for event in events if event.kind == "safety_stop"] == [cause]
    assert rig.controller.waits_for_hand == (cause is StopCause.HAND)


def test_after_let_go_the_object_is_where_it_was_let_go(carried_and_paused):
    rig = carried_and_paused
    rig.order(Order("release"))
    rig.step(None, [(*rig.tip, 40)])
    assert rig.firmware.held is rig.controller.objects.held is None
    assert math.dist(rig.controller.objects.places[0], rig.firmware.objects[0]) < 0.5


def test_let_go_just_behind_a_pause_waits_for_the_arm_to_settle(run, carried_and_paused):
    rig = carried_and_paused
    rig.order(Order("pause"))
    rig.order(Order("release"))
    run(rig, None, 0.3)
    assert rig.firmware.held is None


@pytest.mark.parametrize(
    "orders", ["release emergency_stop clear", "release pause", "release fault", "start release pause"]
)
def test_a_stop_behind_let_go_keeps_the_load(run, carried_and_paused, orders):
    rig = carried_and_paused
    for kind in orders.split():
        rig.order(Order(kind))
    run(rig, None, 2)
    assert rig.firmware.held == rig.controller.objects.held == 0


def test_a_switch_that_never_reached_the_arm_leaves_the_load_known(run, carried_and_paused):
    rig = carried_and_paused
    commands, _ = rig.controller.step(Observation(rig.t, None, rig.arm.state(), orders=(Order("release"),)))
    assert commands == [SetTool("suction", holding=False)]
    run(rig, None, 0.2)
    assert rig.controller.objects.held == 0 and rig.controller.ready


def test_homing_is_checked_against_the_arm_s_own_home_pose(run, travel):
    rig = Rig(scene=Scene(start=START, keep_out=[{"corners": [(150, 130), (250, 130), (200, 200)]}]))
    with rig.arm.raw() as link:
        link.request(p.HOME_POINT, p.WRITE, p.FLOATS_4.pack(200, 150, 0, 0))
    rig.arm = Dobot(MemoryPort(rig.firmware), rig.clock)
    rig.controller = Controller(fitted_to(rig.arm, rig.controller.setup))
    rig.order(Order("home"))
    assert travel(run(rig, None, 2)) == 0 and rig.controller.reason == Reason.HOME_IN_ZONE


def test_a_real_arm_is_held_to_the_stopping_distance_that_was_measured():
    arm, simulated = Rig().arm, Setup(Scene())
    real = replace(simulated, real_arm=True)
    assert Controller(fitted_to(arm, real)).gate.top_speed_mm_s == 100
    save_stopping_mm(25)
    assert [Controller(fitted_to(arm, setup)).gate.top_speed_mm_s for setup in (real, simulated)] == [50, 100]
