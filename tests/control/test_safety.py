"""The safety rules, checked from the firmware's true position."""

import math
import random

import numpy as np
import pytest

from gazearm.control.controller import Controller
from gazearm.control.messages import TICK_S, GazeSample, Order, Pages, TableView
from gazearm.control.scene import SIMULATED_HEIGHTS, KeepOut, Limits, Scene
from gazearm.control.scene.editing import with_zone
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.intent.model import GazeModel
from gazearm.sim import Rig
from gazearm.sim.table.contacts import approach_speed_mm_s

START = (230, -150)
TAUGHT = Scene(heights=SIMULATED_HEIGHTS, start=START)
ZONE = KeepOut(corners=[(120, 40), (140, 40), (140, 60), (120, 60)])


def moving_rig(run, mode="steer", rig=None):
    """A rig at speed along +y, and the look that keeps it going."""
    rig = rig or Rig(mode=mode, start=START, objects=[(230, 180)])
    if mode == "point":
        while rig.button("confirm") is None:
            rig.step(rig.on_screen(230, 180))
        while rig.button("confirm"):
            rig.step(rig.button("confirm"))
    look = rig.rest if mode in ("point", "play") else rig.arrow(0, 1)
    run(rig, look, 0.75)
    assert rig.firmware.moving
    return rig, look


def wild_gaze(rig, rng):
    look = [rig.rest]

    def next_look():
        if rng.random() < 0.05:
            buttons = [at for name in ("confirm", "pick", "place", "wake") if (at := rig.button(name))]
            look[0] = rng.choice(
                [None, (rng.random(), rng.random()), *buttons, *[rig.arrow(rng.gauss(0, 1), rng.gauss(0, 1))] * 3]
            )
        return look[0]

    return next_look


@pytest.mark.parametrize("mode", ["steer", "step", "point", "play"])
@pytest.mark.parametrize("limits", [Limits(), Limits(speed_mm_s=40, acceleration_mm_s2=150)])
def test_no_gaze_takes_the_arm_past_any_limit(mode, limits):
    scene = Scene(keep_out=[ZONE], limits=limits)
    rig = Rig(mode, START, [(230, -140), (280, -20)], [(240, -60, 20)], scene=scene)
    look, tips = wild_gaze(rig, random.Random(1)), []
    for _ in range(3000):
        rig.step(look())
        tips.append(rig.firmware.tip)
        assert rig.firmware.ahead_mm <= 25
    tips = np.array(tips)
    velocities = np.diff(tips, axis=0) / TICK_S
    assert np.linalg.norm(velocities, axis=1).sum() * TICK_S > 40
    assert np.linalg.norm(velocities, axis=1).max() <= limits.speed_mm_s + 0.1
    assert np.linalg.norm(np.diff(velocities, axis=0), axis=1).max() / TICK_S <= limits.acceleration_mm_s2
    assert min(scene.bounds.depth_mm(x, y) for x, y, _ in tips) > -0.01
    assert tips[:, 2].min() >= SIMULATED_HEIGHTS.floor_z_mm
    assert np.hypot(tips[:, 0] - 240, tips[:, 1] + 60).min() >= 20 + 12 - 0.05
    assert np.arctan2(tips[:, 1], tips[:, 0]).max() < math.atan2(40, 140)


def test_links_pass_over_a_low_obstacle_but_not_over_a_hand(run):
    low, hand = Rig(start=(280, -90), obstacles=[(150, 0, 30)]), Rig(start=(230, -190))
    assert run(low, low.arrow(0, 1), 3)[-1][1] > 60
    assert run(hand, hand.arrow(0, 1), 5, hands=[(150, 40, 30)])[-1][1] < -60


def test_it_starts_stopped(run, travel):
    rig = Rig()
    rig.step(None)
    rig.controller = Controller(rig.controller.setup)
    assert travel(run(rig, rig.arrow(0, 1), 2)) == 0
    assert "Start" in rig.controller.reason


def test_a_real_arm_must_be_homed_and_again_after_a_power_cycle(run, travel, as_real):
    rig = as_real(Rig(scene=TAUGHT))
    rig.arm.forget_homing()
    assert travel(run(rig, rig.arrow(0, 1), 2)) == 0
    assert "not been homed" in rig.controller.reason
    rig.order(Order("home"))
    run(rig, None, 40)
    rig.order(Order("start"))
    assert travel(run(rig, rig.arrow(0, 1), 2)) > 20
    run(rig, rig.rest, 1)
    rig.firmware.power_cycle(boot_s=0)
    run(rig, rig.rest, 1)
    rig.order(Order("clear"))
    run(rig, rig.rest, 1)
    rig.order(Order("start"))
    assert travel(run(rig, rig.arrow(0, 1), 2)) == 0


def test_a_real_arm_needs_a_taught_floor(run, travel, as_real):
    rig = as_real(Rig())
    assert travel(run(rig, rig.arrow(0, 1), 2)) == 0
    assert "height has not been taught" in rig.controller.reason


@pytest.mark.parametrize("mode", ["steer", "step", "point", "play"])
@pytest.mark.parametrize("loss", ["no face", "frozen", "not a number", "off screen", "page closed", "page frozen"])
def test_the_arm_is_at_rest_within_0_6_s(run, travel, mode, loss):
    rig, look = moving_rig(run, mode)
    frozen = GazeSample(rig.t - TICK_S, look)
    rig.pages = Pages(participant_visible=loss != "page closed", responsive=loss != "page frozen")
    gaze = {"no face": None, "not a number": (math.nan, 0.5), "off screen": (1.3, 0.5)}.get(loss, look)
    tips = []
    for _ in range(60):
        rig.step_with(frozen if loss == "frozen" else GazeSample(rig.t, gaze), TableView(rig.t - 0.1))
        tips.append(rig.firmware.tip)
    if mode == "play" and not loss.startswith("page"):  # a dance is an action, which ends by itself
        assert rig.firmware.moving and travel(run(rig, None, 10)[100:]) == 0
    else:
        assert travel(tips[17:]) == 0


def test_a_page_that_comes_back_does_not_restart_the_arm(run, travel):
    rig, look = moving_rig(run)
    rig.pages = Pages(participant_visible=False)
    rig.step(look)
    rig.pages = Pages()
    assert travel(run(rig, look, 3)[10:]) == 0


def test_a_blink_is_ridden_out(run, travel):
    rig, look = moving_rig(run)
    assert travel(run(rig, None, 0.2) + run(rig, look, 0.3)) > 47


@pytest.mark.parametrize("gaze", [(1.15, 0.5), (-0.2, 0.1), (0.5, 1.2), (0.5, -0.2), (9, 9), (1.4, 1.4)])
def test_gaze_off_the_screen_is_never_an_arrow(run, travel, gaze):
    assert travel(run(Rig(), gaze, 5)) == 0


@pytest.mark.parametrize("mode", ["steer", "step", "play"])
def test_a_stare_drives_for_one_hold_and_blinking_does_not_renew_it(run, travel, mode):
    rig = Rig(mode, START, settings=Settings(speed_mm_s=15, step_mm=5))
    look = rig.arrow(0, 1)
    tips = run(rig, look, 6.5)
    assert travel(tips[135:]) > 0
    assert travel(run(rig, look, 4) + run(rig, None, 0.4) + run(rig, look, 4)) == 0
    assert ("had its turn" if mode == "play" else "6 seconds") in rig.controller.reason
    run(rig, rig.arrow(0, -1) if mode == "play" else rig.rest, 0.5)
    assert travel(run(rig, rig.arrow(0, -1) if mode == "play" else look, 2)) > 4


@pytest.mark.parametrize("mode", ["steer", "step", "point", "play"])
@pytest.mark.parametrize("bearing_deg", [0, 45, 90])
def test_the_arm_is_at_rest_before_a_hand_arrives(run, mode, bearing_deg):
    rig, look = moving_rig(run, mode)
    x, y = rig.tip
    hand = np.array([x + 330 * math.cos(math.radians(bearing_deg)), y + 330 * math.sin(math.radians(bearing_deg))])
    for _ in range(60):
        before = rig.tip
        hand += (before - hand) * min(1, 300 * TICK_S / max(math.dist(before, hand), 1e-9))
        rig.step(look, [(*hand, 40)])
        assert approach_speed_mm_s(before, rig.tip, TICK_S, [(*hand, 40)]) <= 1
    assert "hand" in rig.controller.reason


def test_point_waits_for_a_hand_and_goes_on_when_it_leaves(run):
    rig, look = moving_rig(run, "point")
    run(rig, look, 4, hands=[(230, 80, 40)])
    assert rig.tip[1] < 0 and "hand" in rig.controller.reason
    run(rig, look, 5)
    assert math.dist(rig.tip, (230, 180)) < 1


@pytest.mark.parametrize(
    "view",
    [
        lambda t, then: None,
        lambda t, then: TableView(then),
        lambda t, then: TableView(t, problem="Covered."),
        lambda t, then: TableView(t, hands=((math.nan, 0, 40),)),
    ],
)
def test_a_missing_stale_or_doubtful_table_view_stops_the_arm(run, travel, view):
    rig, look = moving_rig(run)
    then, tips = rig.t - 0.1, []
    for _ in range(45):
        rig.step_with(GazeSample(rig.t, look), view(rig.t, then))
        tips.append(rig.firmware.tip)
    assert travel(tips[12:]) == 0


def test_a_real_arm_without_a_table_camera_keeps_to_25_mm_s(as_real):
    rig = as_real(Rig(scene=TAUGHT), table_camera=False)
    speeds = []
    for _ in range(90):
        before = rig.tip
        rig.step_with(GazeSample(rig.t, rig.arrow(0, 1)), None)
        speeds.append(math.dist(before, rig.tip) / TICK_S)
    assert 24 < max(speeds) < 25.1


@pytest.mark.parametrize("cause", ["emergency_stop", "fault", "alarm"])
def test_a_latch_holds_until_cleared_and_clearing_does_not_start(run, travel, cause):
    rig, look = moving_rig(run)
    rig.firmware.raise_alarm(0x21) if cause == "alarm" else rig.order(Order(cause, "A test."))
    run(rig, look, 0.3)
    for kind in ("start", "pause", "start", "home", "guide"):
        rig.order(Order(kind, place=(250, 0, 0)))
        assert travel(run(rig, look, 0.7)) == 0
        assert rig.controller.supervisor.state == "latched"
    rig.order(Order("clear"))
    assert travel(run(rig, rig.rest, 0.5) + run(rig, look, 1)) == 0
    rig.order(Order("start"))
    assert travel(run(rig, look, 1)) > 10


def test_a_stop_never_drops_the_load(run, press):
    rig = Rig(start=START, objects=[START])
    press(rig, "pick")
    run(rig, rig.rest, 4)
    run(rig, rig.arrow(0, 1), 1)
    for kind in ("emergency_stop", "clear", "start", "pause"):
        rig.order(Order(kind))
        run(rig, None, 0.5)
        assert rig.firmware.held == 0


def test_a_real_arm_runs_only_while_a_page_has_the_keyboard(run, travel, as_real):
    rig, look = moving_rig(run, rig=as_real(Rig(scene=TAUGHT)))
    rig.pages = Pages(has_keyboard=False)
    assert travel(run(rig, look, 2)[8:]) == 0
    assert "stop key" in rig.controller.reason


def test_it_does_not_descend_beside_a_hand(run, press):
    rig = Rig(start=START, objects=[START])
    press(rig, "pick")
    assert min(z for *_, z in run(rig, rig.rest, 3, hands=[(290, -150, 40)])) > -6


def test_a_pick_that_was_stopped_low_rises_before_it_travels(run, press):
    rig = Rig(start=START, objects=[START])
    press(rig, "pick")
    run(rig, rig.rest, 1)
    rig.order(Order("pause"))
    run(rig, rig.rest, 0.3)
    rig.order(Order("start"))
    tips = run(rig, rig.arrow(0, 1), 3)
    assert tips[0][2] < -15 and tips[-1][1] > -100
    assert all(z > -0.6 or math.dist((x, y), START) < 0.5 for x, y, z in tips)


@pytest.mark.parametrize("mode", ["steer", "step"])
@pytest.mark.parametrize(
    ("stare", "waver"), [((0.93, 0.3), (0, 0.06)), ((0.93, 0.7), (0, 0.06)), ((0.8, 0.5), (0.045, 0))]
)
@pytest.mark.parametrize("wavers", [False, True])
def test_a_noisy_stare_between_two_targets_drives_for_one_hold(mode, stare, waver, wavers):
    rig = Rig(mode, START, settings=Settings(speed_mm_s=10, step_mm=3), gaze_model=GazeModel(spread=(0.05, 0.07)))
    rng, noise, moving_s = np.random.default_rng(0), np.zeros(2), 0.0
    for tick in range(1800):
        noise = 0.95 * noise + math.sqrt(1 - 0.95**2) * rng.normal(0, (0.02, 0.03))
        # Jitter alone seldom changes the decoder's mind. Wavering does, every 1.5 s.
        rig.step(stare + (np.array(waver) * (1 if tick // 45 % 2 else -1) if wavers else noise))
        moving_s += TICK_S * rig.firmware.moving
    assert moving_s < 6.5


def test_a_stare_at_the_centre_plays_for_one_hold_however_noisy(run, travel):
    rig, rng = Rig("play", gaze_model=GazeModel(spread=(0.12, 0.12))), random.Random(0)
    tips = run(rig, lambda: (rng.gauss(0.5, 0.08), 0.5), 40)
    assert travel(tips[:200]) > 100 and travel(tips[210:]) == 0


@pytest.mark.parametrize("spread", [(0.012, 0.02), (0.07, 0.11)])
@pytest.mark.parametrize("stare", [(0.93, 0.9), (0.86, 0.86), (0.82, 0.84)])
def test_a_stare_where_the_tick_appears_starts_no_trip(run, travel, spread, stare):
    assert travel(run(Rig("point", START, gaze_model=GazeModel(spread=spread)), stare, 40)) == 0


@pytest.mark.parametrize("acceleration_mm_s2", [100, 200])
def test_gentle_acceleration_still_stops_within_0_6_s(run, travel, acceleration_mm_s2):
    rig = Rig(start=START, objects=[(230, 180)], scene=Scene(limits=Limits(acceleration_mm_s2=acceleration_mm_s2)))
    run(rig, rig.arrow(0, 1), 2)
    assert rig.firmware.moving and travel(run(rig, None, 2)[18:]) == 0


def test_the_gripper_does_not_close_beside_a_hand(run, press):
    rig = Rig(start=START, objects=[START], scene=Scene(tool="gripper"))
    press(rig, "pick")
    while rig.firmware.tip[2] > SIMULATED_HEIGHTS.pick_z_mm + 3:
        rig.step(rig.rest)
    for _ in range(4):  # the camera's delay
        rig.step(rig.rest, [(*START, 40)])
    while rig.arm.state().moving:
        rig.step(rig.rest, [(*START, 40)])
    assert rig.firmware.tip[2] < SIMULATED_HEIGHTS.pick_z_mm + 1
    run(rig, rig.rest, 2, hands=[(*START, 40)])
    assert not rig.firmware.pump_on
    run(rig, rig.rest, 3)
    assert rig.firmware.held == 0


def test_an_arm_that_stands_in_a_zone_stays_still_and_says_how_to_get_it_out(run, travel):
    rig = Rig(start=(230, 90), scene=Scene(keep_out=[ZONE]))
    assert travel(run(rig, rig.arrow(0, -1), 2)) == 0
    assert "keep-out zone" in rig.controller.reason and "Home" in rig.controller.reason


def test_no_zone_can_be_drawn_over_the_home_pose():
    assert with_zone(Scene(), ZONE.corners).keep_out == (ZONE,)
    with pytest.raises(InputError, match="homing"):
        with_zone(Scene(), [(200, -30), (240, -30), (220, 30)])
