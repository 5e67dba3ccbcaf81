"""Nothing that was asked for or believed earlier may move the arm or its load once it has stopped being true."""

import math
from dataclasses import replace

import pytest

from gazearm.control.controller import Controller
from gazearm.control.interaction.phases import Phase
from gazearm.control.messages import Order, Pages, TableView
from gazearm.control.scene import SIMULATED_HEIGHTS, Scene
from gazearm.control.settings import Settings
from gazearm.sim import Rig

START = (230, -150)


@pytest.fixture
def carrying(run, press):
    def picked(*other_objects):
        rig = Rig(start=START, objects=[START, *other_objects])
        press(rig, "pick")
        run(rig, rig.rest, 4)
        assert rig.firmware.held == 0
        return rig

    return picked


@pytest.mark.parametrize("stop", ["pause", "emergency_stop", "fault"])
def test_homing_that_is_called_off_in_the_same_tick_is_never_sent(stop):
    rig, sent = Rig(), []
    rig.sink = lambda now, commands, events: sent.extend(commands)
    for kind in ("pause", "home", stop):
        rig.order(Order(kind))
    rig.step(None)
    assert "halt" in sent and "home" not in sent


@pytest.mark.parametrize(("unattended_s", "goes_on"), [(1, True), (3, False)])
def test_a_guided_move_does_not_wait_for_long_unattended(run, travel, as_real, unattended_s, goes_on):
    rig = as_real(Rig(scene=Scene(heights=SIMULATED_HEIGHTS, start=START)))
    rig.order(Order("pause"))
    rig.order(Order("guide", place=(230, 150, 0)))
    assert travel(run(rig, None, 1)) > 10
    rig.pages = Pages(participant_visible=False, has_keyboard=False)
    run(rig, None, unattended_s)
    rig.pages = Pages()
    assert (travel(run(rig, None, 1)) > 0) == goes_on


@pytest.mark.parametrize("order", [Order("start"), Order("guide", place=(230, 0, 0))])
def test_a_load_left_by_an_earlier_session_must_be_let_go_first(run, travel, carrying, order):
    rig = carrying()
    rig.controller = Controller(replace(rig.controller.setup, held=None))
    rig.order(order)
    assert travel(run(rig, rig.arrow(0, 1), 2)) == 0
    assert "Let go" in rig.controller.reason and rig.firmware.held == 0
    rig.order(Order("release"))
    rig.step(rig.rest)
    rig.order(order)
    assert travel(run(rig, rig.arrow(0, 1), 2)) > 10


def test_a_load_dropped_by_a_power_cut_is_no_longer_carried(run, carrying):
    rig = carrying()
    rig.firmware.power_cycle(boot_s=0)
    run(rig, None, 0.5)
    assert rig.controller.objects.held is None and rig.controller.interface.phase is Phase.FREE


def test_a_confirmed_place_outlasts_a_look_at_the_arm(run, press, carrying):
    rig = carrying()
    press(rig, "place")
    run(rig, (1.4, 0.5), 8)
    run(rig, rig.rest, 4)
    assert rig.firmware.held is None


def test_nothing_is_put_down_on_an_object_that_arrives_after_the_confirmation(run, press, carrying):
    rig = carrying((230, 0))
    press(rig, "place")
    rig.step_with(None, TableView(rig.t - 0.1, objects=(None, START)))
    assert min(z for *_, z in run(rig, rig.rest, 4)) > -10
    assert rig.firmware.held == 0 and "another object" in rig.controller.reason


@pytest.mark.parametrize("asleep", [False, True])
def test_a_change_of_mode_needs_start_again(run, travel, press, asleep):
    rig = Rig(start=START)
    run(rig, rig.rest, 0.5)
    if asleep:
        press(rig, "sleep")
    rig.order(Order("configure", settings=Settings(mode="play")))
    assert travel(run(rig, rig.rest, 3)) == 0 and "Press Start" in rig.controller.reason


@pytest.mark.parametrize(
    ("before", "after", "look"),
    [
        ({"directions": 4}, {}, (0.93, 0.07)),
        ({}, {"arrow_inset": 0.17}, (0.19, 0.5)),
        ({"select_by": "switch"}, {}, (0.93, 0.5)),
    ],
)
def test_a_look_that_meant_nothing_does_not_drive_once_the_controls_change(run, travel, before, after, look):
    rig = Rig(settings=Settings(**before))
    tips = run(rig, look, 2)
    rig.order(Order("configure", settings=Settings(**after)))
    assert travel(tips + run(rig, look, 2)) == 0


def test_taking_the_wake_button_away_does_not_wake_the_controls(run, travel, press):
    rig = Rig(start=START)
    press(rig, "sleep")
    rig.order(Order("configure", settings=Settings(directions=2)))
    rig.step(rig.rest)
    assert travel(run(rig, rig.arrow(0, 1), 3)) == 0


def test_a_retry_may_come_in_the_tick_that_a_button_is_pressed(carrying):
    rig, ticks = carrying(), 0
    button = rig.button("place")
    while rig.controller.interface.phase is not Phase.CONFIRM_PLACE:
        rig.step(button)
        ticks += 1
    rig = carrying()
    for _ in range(ticks - 1):
        rig.step(button)
    rig.order(Order("retry_pick"))
    rig.step(button)
    assert rig.controller.interface.phase is Phase.PICKING


def test_a_long_step_ends_with_the_hold(run, travel):
    rig = Rig("step", (200, -200), settings=Settings(speed_mm_s=10, step_mm=60))
    tips = run(rig, rig.arrow(0, 1), 10)
    assert travel(tips[:195]) > 40 and travel(tips[195:]) == 0


def test_a_view_of_the_last_scene_does_not_move_this_one_s_objects():
    rig = Rig(objects=[(230, 100)])
    rig.step_with(None, TableView(rig.t - 0.1, objects=((230, -100), None)))
    assert math.dist(rig.controller.objects.places[0], (230, 100)) == 0
