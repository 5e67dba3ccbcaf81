"""Ordinary use never leaves the arm where it cannot move."""

import math

import pytest

from gazearm.control.messages import Order
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import KeepOutZones, fixed_obstacles, obstacle_gap_mm
from gazearm.control.scene.teaching import taught_heights
from gazearm.sim import Rig

LOW, USUAL = taught_heights(-70, -55, None), taught_heights(-70, -45, None)


@pytest.mark.parametrize("by", ["operator", "gaze"])
@pytest.mark.parametrize(
    "table",
    [
        {"heights": LOW, "obstacles": [{"x": 225, "y": 5, "radius_mm": 30}]},
        {"heights": LOW, "obstacles": [{"x": 255, "y": 0, "radius_mm": 40}]},
        {"heights": USUAL, "obstacles": [{"x": 255, "y": 0, "radius_mm": 40}]},
        {"heights": LOW, "bounds": {"outer_mm": 230}},
    ],
)
def test_the_arm_leaves_a_forbidden_home_pose_without_sinking_there(run, table, by):
    rig = Rig(scene=Scene(start=(170, -100), **table))
    rig.order(Order("pause"))
    rig.order(Order("home"))
    run(rig, None, 30)
    home_z_mm, carry_z_mm = rig.firmware.tip[2], rig.scene.levels.carry_z_mm
    rig.order(Order("guide", place=(170, -100, carry_z_mm)) if by == "operator" else Order("start"))
    tips = run(rig, lambda: rig.arrow(170 - rig.tip[0], -100 - rig.tip[1]), 6)
    assert min(math.dist(tip, (170, -100, carry_z_mm)) for tip in tips) < 15
    for x, y, z in tips:
        if min(obstacle_gap_mm(x, y, fixed_obstacles(rig.scene)), rig.scene.bounds.depth_mm(x, y)) < 0:
            assert z > home_z_mm - 0.1


def test_it_does_not_home_into_a_zone(run, travel):
    rig = Rig(scene=Scene(start=(200, -150), keep_out=[{"corners": [(200, -30), (240, -30), (220, 30)]}]))
    rig.order(Order("pause"))
    rig.order(Order("home"))
    assert travel(run(rig, None, 3)) == 0 and "keep-out zone" in rig.controller.reason


def test_a_wide_load_counts_at_the_tip_and_not_at_the_base(run, press, travel):
    zones = [[(-30, -200), (-30, 200), (-200, 0)], [(200, 90), (300, 90), (250, 150)]]
    objects = [{"x": 230, "y": 0, "radius_mm": 35}]
    rig = Rig(scene=Scene(start=(230, 0), objects=objects, keep_out=[{"corners": zone} for zone in zones]))
    press(rig, "pick")
    run(rig, rig.rest, 4)
    tips = run(rig, rig.arrow(0, 1), 4)
    assert rig.firmware.held == 0 and travel(tips) > 30
    assert min(KeepOutZones(rig.scene).tip_distance_mm(x, y) for x, y, _ in tips) >= 35
