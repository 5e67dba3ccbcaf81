import math
import statistics

import pytest

from gazearm.control.interaction.reasons import Waiting
from gazearm.control.messages import TICK_S, GazeSample, Order, TableView
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import GazeModel
from gazearm.sim import Rig
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import load_person

DIRECTIONS = [(dx, dy) for dx in (-1, 0, 1) for dy in (-1, 0, 1) if dx or dy]


@pytest.mark.parametrize("mode", ["steer", "step"])
@pytest.mark.parametrize("direction", DIRECTIONS)
def test_each_arrow_moves_the_arm_its_way(run, mode, direction):
    rig = Rig(mode, start=(235, 0))
    x, y, _ = run(rig, rig.arrow(*direction), 0.85)[-1]
    assert math.hypot(x - 235, y) > 5
    assert abs(math.remainder(math.atan2(y, x - 235) - math.atan2(direction[1], direction[0]), math.tau)) < 0.1


@pytest.mark.parametrize(
    ("seat", "their_left"), [("front", (0, -1)), ("behind", (0, 1)), ("left", (1, 0)), ("right", (-1, 0))]
)
def test_left_on_screen_is_the_persons_left(seat, their_left):
    rig = Rig(scene=Scene(seat=seat))
    assert rig.arrow(*their_left) == pytest.approx((0.07, 0.5))
    assert rig.on_screen(235 + 30 * their_left[0], 30 * their_left[1])[0] < rig.on_screen(235, 0)[0]


def test_one_dwell_is_one_step(run):
    rig = Rig("step", start=(235, 0))
    run(rig, rig.arrow(0, 1), 0.8)
    assert run(rig, rig.rest, 1)[-1] == pytest.approx((235, 20, 0), abs=0.5)


@pytest.mark.parametrize("assistance", [0, 1])
def test_holding_one_arrow_goes_round_several_obstacles(run, assistance):
    obstacles = [(235, -50, 22), (240, 60, 18)]
    rig = Rig(start=(235, -130), obstacles=obstacles, settings=Settings(assistance=assistance))
    tips = run(rig, rig.arrow(0, 1), 5) + run(rig, rig.rest, 0.5) + run(rig, rig.arrow(0, 1), 3.5)
    assert tips[-1][1] > 80
    assert all(math.hypot(x - ox, y - oy) > radius + 12 for x, y, _ in tips for ox, oy, radius in obstacles)


def test_coarser_gaze_gets_a_wider_berth(run):
    def clearance_mm(spread):
        rig = Rig(
            start=(205, -110), objects=[(205, 110)], obstacles=[(195, 0, 15)], gaze_model=GazeModel(spread=spread)
        )
        return min(math.hypot(x - 195, y) for x, y, _ in run(rig, rig.arrow(0, 1), 5) if abs(y) < 60) - 27

    assert clearance_mm((0.12, 0.17)) > clearance_mm((0.01, 0.01)) + 4


def test_the_arm_settles_on_an_object_and_shows_it_but_does_not_trap(run):
    rig = Rig(start=(235, -100), objects=[(250, 20)])
    tips = run(rig, rig.arrow(0, 1), 1.3)
    assert rig.controller.interface.mode.goal == (250, 20)
    tips = run(rig, rig.arrow(0, 1), 3)
    there_s = TICK_S * sum(math.dist(tip[:2], (250, 20)) < 2 for tip in tips)
    assert 0.5 < there_s < 1.3 and tips[-1][1] > 60


def test_without_assistance_objects_make_no_difference(run):
    plain, among = (
        Rig(start=(235, -100), objects=objects, settings=Settings(assistance=0)) for objects in ([], [(250, 0)])
    )
    assert run(plain, plain.arrow(0, 1), 4) == run(among, among.arrow(0, 1), 4)


def test_a_change_of_mind_wins_at_once(run):
    rig = Rig(start=(235, -100), objects=[(240, 100)])
    run(rig, rig.arrow(0, 1), 1.3)
    ys = [y for _, y, _ in run(rig, rig.arrow(0, -1), 1.5)]
    assert ys.index(max(ys)) * TICK_S < 0.5 and ys[-1] < max(ys) - 10


def test_a_look_at_the_table_stops_the_arm_short_of_an_object(run, travel):
    rig = Rig(start=(235, -100), objects=[(240, 100)])
    run(rig, rig.arrow(0, 1), 1.3)
    assert travel(run(rig, rig.rest, 2)) < 25


@pytest.mark.parametrize("tool", ["suction", "gripper"])
@pytest.mark.parametrize("mode", ["steer", "step", "point"])
def test_pick_then_place(run, press, mode, tool):
    rig = Rig(mode, (235, 0), [(245, 8)], scene=Scene(tool=tool))
    assert rig.button("place") is None
    press(rig, "pick")
    run(rig, rig.rest, 3.5)
    assert rig.firmware.held == 0 and rig.firmware.tip == pytest.approx((245, 8, 0), abs=0.6)
    press(rig, "place")
    run(rig, rig.rest, 4)
    assert rig.firmware.held is None and not rig.firmware.pump_on


def test_one_look_however_long_drops_nothing(run, press):
    rig = Rig(start=(235, 0), objects=[(235, 0)])
    press(rig, "pick")
    run(rig, rig.rest, 4)
    run(rig, rig.button("place"), 20)
    assert rig.firmware.held == 0


def test_nothing_is_put_down_on_another_object(run, press):
    rig = Rig(start=(235, 0), objects=[(235, 0), (235, 22)])
    press(rig, "pick")
    run(rig, rig.rest, 4)
    assert rig.firmware.held == 0 and rig.button("place") is None


@pytest.mark.parametrize("tool", ["suction", "gripper"])
def test_the_operator_can_retry_a_pick_even_after_a_pause(run, press, tool):
    rig = Rig(start=(235, 0), objects=[(235, 0)], scene=Scene(tool=tool))
    rig.firmware.bump(0, 20)  # so that the first try misses
    press(rig, "pick")
    run(rig, rig.rest, 4)
    assert rig.firmware.held is None
    rig.firmware.bump(0, -20)
    for order in (Order("pause"), Order("configure", aspect=1.5), Order("retry_pick")):
        rig.order(order)
    rig.step(rig.rest)
    assert "Start first" in rig.controller.reason
    rig.order(Order("start"))
    rig.order(Order("retry_pick"))
    run(rig, rig.rest, 7)
    assert rig.firmware.held == 0


def test_a_needless_retry_does_not_drop_the_object_from_a_height(run, press):
    rig = Rig(start=(235, 0), objects=[(235, 0)])
    press(rig, "pick")
    run(rig, rig.rest, 4)
    rig.order(Order("retry_pick"))
    for _ in range(150):
        rig.step(rig.rest)
        assert rig.firmware.held == 0 or rig.firmware.tip[2] < -44
    assert rig.firmware.held == 0 and rig.firmware.tip[2] > -1


def test_a_pick_that_cannot_be_reached_is_given_up(run, press):
    rig = Rig(start=(235, -18), objects=[(235, 0)], obstacles=[(235, 25, 20)])
    press(rig, "pick")
    run(rig, rig.rest, 6)
    assert rig.button("stop") is None and rig.firmware.held is None
    assert "gave up picking" in rig.controller.reason and "too close" in rig.controller.reason
    run(rig, rig.arrow(0, -1), 1.5)
    run(rig, rig.rest, 1)
    assert rig.controller.reason == "Waiting for a look at an arrow."


@pytest.mark.parametrize("meanwhile", [None, (1.5, 0.6), "parked"], ids=["face gone", "watching the arm", "parked"])
def test_a_pick_and_a_place_finish_without_gaze(run, press, meanwhile):
    rig = Rig(start=(235, -10), objects=[(235, 0)])
    for name, held in (("pick", 0), ("place", None)):
        while rig.button("confirm") is None:
            rig.step(rig.button(name) or rig.rest)
        tick = rig.button("confirm")
        press(rig, "confirm")
        run(rig, tick if meanwhile == "parked" else meanwhile, 4)
        assert rig.firmware.held == held and rig.firmware.tip == pytest.approx((235, 0, 0), abs=0.6)


def test_a_gripper_retry_opens_at_the_table_and_beside_the_object(run, press):
    rig = Rig(start=(235, 0), objects=[(235, 0)], scene=Scene(tool="gripper"))
    press(rig, "pick")
    run(rig, rig.rest, 4)
    rig.order(Order("retry_pick"))
    while rig.firmware.held == 0:
        rig.step(rig.rest)
    assert rig.firmware.tip[2] < -44 and math.dist(rig.tip, (235, 0)) > 30


def test_a_gripper_retry_gives_up_if_the_camera_sees_that_it_has_set_the_object_down(run, press):
    rig = Rig(start=(235, 0), objects=[(235, 0)], scene=Scene(tool="gripper"))
    press(rig, "pick")
    run(rig, rig.rest, 4)
    rig.order(Order("retry_pick"))
    for _ in range(270):
        rig.step_with(GazeSample(rig.t, rig.rest), TableView(rig.t, objects=(tuple(rig.firmware.objects[0]),)))
    objects = rig.controller.objects
    assert objects.held is rig.firmware.held is None and "somewhere else" in rig.controller.reason
    assert math.dist(objects.places[0], rig.firmware.objects[0]) < 1


@pytest.mark.parametrize("tool", ["suction", "gripper"])
def test_an_action_that_runs_out_of_time_drops_nothing_and_knows_what_it_holds(run, press, tool):
    rig = Rig(start=(235, -15), objects=[(235, 0)], scene=Scene(tool=tool), settings=Settings(speed_mm_s=10))
    press(rig, "pick")
    run(rig, rig.rest, 10.5)
    assert "10 seconds" in rig.controller.reason and rig.controller.objects.held == rig.firmware.held == 0
    rig.order(Order("retry_pick"))
    for _ in range(330):
        held = rig.firmware.held
        rig.step(rig.rest)
        assert held is None or rig.firmware.held == 0 or rig.firmware.tip[2] < -44
    assert rig.controller.objects.held == rig.firmware.held


def test_a_gripper_retry_with_nowhere_to_open_is_refused(run, press):
    ring = [(235 + 50 * math.cos(turn * math.tau / 8), 50 * math.sin(turn * math.tau / 8)) for turn in range(8)]
    rig = Rig(start=(235, 0), objects=[(235, 0), *ring], scene=Scene(tool="gripper"))
    press(rig, "pick")
    run(rig, rig.rest, 4)
    rig.order(Order("retry_pick"))
    assert min(z for *_, z in run(rig, rig.rest, 3)) > -1
    assert rig.firmware.held == 0 and "press Let go" in rig.controller.reason


@pytest.mark.parametrize("start", [(307.5, 0), (165.5, 0)])
def test_sideways_arrows_work_at_the_very_edge(run, start):
    rig = Rig(start=start)
    assert run(rig, rig.arrow(0, 1), 2)[-1][1] > 30


@pytest.mark.parametrize("mode", ["steer", "step", "point"])
def test_nothing_moves_while_the_controls_sleep(run, travel, press, mode):
    rig = Rig(mode, (235, 0), [(235, 100)])
    press(rig, "sleep")
    rig.order(Order("configure", aspect=1.5))
    for look in [*(rig.arrow(*direction) for direction in DIRECTIONS), rig.on_screen(235, 100)]:
        assert travel(run(rig, look, 3)) == 0
    assert rig.button("sleep") is None
    press(rig, "wake")
    assert travel(run(rig, rig.rest, 0.5)) == 0
    assert rig.button("sleep") and rig.button("wake") is None


def test_a_switch_stands_in_for_dwell(run, travel):
    rig = Rig("step", settings=Settings(select_by="switch"))
    assert travel(run(rig, rig.arrow(0, 1), 3)) == 0
    rig.order(Order("switch"))
    assert travel(run(rig, rig.arrow(0, 1), 1.5)) == pytest.approx(20, abs=0.5)


@pytest.mark.parametrize("goal", [(200, 120), (270, -60)])
def test_point_goes_to_an_object_or_a_place_only_once_confirmed(run, travel, goal):
    rig = Rig("point", (200, -150), [(200, 120), (250, 120)], [(225, 20, 25)])
    tips = [rig.firmware.tip]
    while rig.button("confirm") is None:
        tips += run(rig, rig.on_screen(*goal), TICK_S)
    assert travel(tips + run(rig, rig.on_screen(*goal), 1)) == 0
    run(rig, rig.button("confirm"), 1.5)
    assert math.dist(run(rig, rig.rest, 5)[-1][:2], goal) < 6


def test_the_stop_button_ends_a_trip(run, travel):
    rig = Rig("point", (200, -150), [(200, 180)])
    while rig.button("confirm") is None:
        rig.step(rig.on_screen(200, 180))
    run(rig, rig.button("confirm"), 1.8)
    assert travel(run(rig, rig.button("stop"), 1.5) + run(rig, rig.rest, 3)) < 25


def test_a_deliberate_look_starts_a_move_in_0_7_s_even_after_long_watching(run):
    delays_s = []
    for seed in range(24):
        rig, eyes = Rig(), Eyes(load_person("impaired").model_copy(update={"reaction_s": 0}), seed)
        rig.calibrate(eyes.look)
        run(rig, rig.rest, 8)
        tips = run(rig, lambda: eyes.look(rig.arrow(*DIRECTIONS[seed % 8])), 3)  # noqa: B023
        delays_s.append(TICK_S * sum(tip == tips[0] for tip in tips[1:]))
    assert statistics.median(delays_s) <= 0.7


@pytest.mark.parametrize("beside", [(1.35, 0.5), (-0.35, 0.6), (0.5, 1.45)])
def test_watching_the_real_arm_beside_the_screen_does_not_move_it(run, travel, beside):
    person = load_person("impaired").model_copy(update={"stray_every_s": 1e9, "reaction_s": 0})
    for seed in range(3):
        rig, eyes = Rig(), Eyes(person, seed)
        rig.calibrate(eyes.look)
        eyes.calibrated()
        assert travel(run(rig, lambda: eyes.look(beside), 30)) == 0  # noqa: B023


def test_the_operator_can_take_the_object_only_while_the_arm_is_paused(run, press):
    rig = Rig(start=(235, 0), objects=[(235, 0)])
    press(rig, "pick")
    run(rig, rig.rest, 4)
    for kind, held in (("release", 0), ("pause", 0), ("release", None)):
        rig.order(Order(kind))
        run(rig, rig.rest, 0.5)
        assert rig.firmware.held == held


@pytest.mark.parametrize("mode", ["steer", "step"])
def test_each_press_of_the_switch_is_a_fresh_choice(run, travel, mode):
    rig = Rig(mode, (200, -150), settings=Settings(select_by="switch", speed_mm_s=15))
    assert travel(run(rig, rig.arrow(0, 1), 8)) == 0 and rig.controller.reason == Waiting.FOR_ARROW
    for _ in range(3):
        rig.order(Order("switch"))
        assert travel(run(rig, rig.arrow(0, 1), 7)) > 15


def test_a_long_look_in_play_does_not_deaden_a_side_of_two_pictures(run, travel):
    rig = Rig("play")
    run(rig, (0.14, 0.5), 8)
    rig.order(Order("configure", settings=Settings(directions=2)))
    rig.order(Order("start"))
    assert travel(run(rig, (0.14, 0.5), 1.5)) > 20


def test_a_hold_that_ran_out_beside_a_hand_stays_ended_and_says_so(run, travel):
    rig = Rig(start=(235, -100))
    assert travel(run(rig, rig.rest, 1, hands=[(300, -100, 40)])) == 0
    assert travel(run(rig, rig.arrow(0, 1), 7, hands=[(300, -100, 40)]) + run(rig, rig.arrow(0, 1), 2)) == 0
    assert rig.controller.reason == Waiting.HOLD_RAN_OUT and rig.controller.interface.needs_look_away
    run(rig, rig.rest, 0.5)
    assert travel(run(rig, rig.arrow(0, 1), 1.5)) > 20


def offered_a_trip(rig, goal=(200, 180)):
    while rig.button("confirm") is None:
        rig.step(rig.on_screen(*goal))
    return rig.button("confirm")


def test_a_pointer_parked_on_the_tick_does_not_take_up_a_trip_again(run, travel):
    rig = Rig("point", (200, -150), [(200, 180)], settings=Settings(speed_mm_s=20))
    tick = offered_a_trip(rig)
    assert travel(run(rig, tick, 2.5)) > 5
    run(rig, None, 2)
    assert travel(run(rig, tick, 15)) == 0


@pytest.mark.parametrize(("pause_s", "goes"), [(0, True), (3.6, False)])
def test_coarse_gaze_confirms_a_trip_with_two_ticks_one_straight_after_the_other(run, travel, pause_s, goes):
    rig = Rig("point", (200, -150), [(200, 180)], gaze_model=GazeModel(spread=(0.04, 0.05)))
    first = offered_a_trip(rig)
    assert travel(run(rig, first, 1.2)) == 0 and (second := rig.button("confirm")) != first
    run(rig, rig.rest, pause_s)
    assert (travel(run(rig, second, 2)) > 0) == goes


def ticks_to_confirm(rig):
    pressed = 0
    while rig.button("confirm"):
        rig.step(rig.button("confirm"))
        pressed += sum(event.kind == "pressed" for event in rig.events)
    return pressed


@pytest.mark.parametrize(("ignored", "ticks"), [(0, 2), (1, 4), (4, 6)])
@pytest.mark.parametrize("choice", ["trip", "pick"])
def test_in_point_coarse_gaze_that_has_ignored_ticks_is_asked_for_more(run, choice, ignored, ticks):
    rig = Rig("point", (200, -150), [(200, -150), (200, 180)], gaze_model=GazeModel(spread=(0.04, 0.05)))
    for asked in range(ignored + 1):
        while rig.button("confirm") is None:
            rig.step(rig.on_screen(200, 180) if choice == "trip" else rig.button("pick") or rig.rest)
        while asked < ignored and rig.button("confirm"):
            rig.step(rig.rest)
    assert ticks_to_confirm(rig) == ticks and rig.button("stop")


def test_a_look_about_the_table_between_two_ticks_calls_the_trip_off(run):
    rig = Rig("point", (200, -150), [(200, 180)], gaze_model=GazeModel(spread=(0.04, 0.05)))
    run(rig, offered_a_trip(rig), 1.2)
    run(rig, rig.rest, 1.7)
    assert rig.button("confirm") is None


def test_a_new_reach_is_as_quick_as_the_first(run):
    rig, times_s = Rig(start=(230, -120), objects=[(230, 120), (230, -120)]), []
    for goal in ((230, 120), (230, -120)):
        began_t = rig.t
        while math.dist(rig.tip, goal) > 10:
            rig.step(rig.arrow(0, goal[1]))
        times_s.append(rig.t - began_t)
        run(rig, rig.rest, 1)
    assert times_s[1] < times_s[0] + 0.3
