"""Scenes that leave the arm nowhere to be, and the default zone for the person's seat."""

import pytest

from gazearm.control.messages import GazeSample, TableView
from gazearm.control.safety.reasons import Reason
from gazearm.control.scene import Bounds, Scene, load_scene, save_scene
from gazearm.control.scene.editing import changed, seat_zone, with_zone
from gazearm.control.scene.geometry import USUAL_HOME, KeepOutZones
from gazearm.errors import InputError
from gazearm.sim import Rig

BEHIND_BASE = [(-200, -100), (-10, -100), (-10, 100), (-200, 100)]
ACROSS = {"corners": [(40, -400), (60, -400), (60, 400), (40, 400)]}


@pytest.mark.parametrize(
    ("table", "cause"),
    [
        ({"keep_out": [{"corners": BEHIND_BASE}]}, "against the arm's base"),
        ({"keep_out": [ACROSS]}, "keep-out zones leave the arm no free place"),
        ({"obstacles": [{"x": 100, "y": 0, "radius_mm": 400}]}, "obstacles leave the arm no free place"),
    ],
)
def test_a_table_with_no_free_place_is_refused_with_the_cause(tmp_path, run, travel, table, cause):
    save_scene(scene := Scene(**table), tmp_path / "full.toml")
    with pytest.raises(InputError, match=f"full.toml: .*{cause}"):
        load_scene(tmp_path / "full.toml")
    with pytest.raises(InputError, match=cause):
        changed(Scene(), **table)
    for mode in ("point", "steer"):  # as in a stored log, which must still replay
        rig = Rig(mode, scene=scene)
        assert travel(run(rig, rig.rest, 2) + run(rig, (0.93, 0.5), 1)) == 0


def test_a_zone_may_come_near_the_base():
    assert with_zone(Scene(), [(x - 10, y) for x, y in BEHIND_BASE]).keep_out


def test_things_that_fill_the_table_hold_the_arm_and_say_so():
    rig = Rig("point")
    for _ in range(60):
        rig.step_with(GazeSample(rig.t, rig.rest), TableView(rig.t, things=((100, 0, 400),)))
    assert rig.controller.reason == Reason.NO_ROOM


@pytest.mark.parametrize(
    ("seat", "head"), [("front", (400, 0)), ("behind", (-250, 0)), ("left", (100, 380)), ("right", (100, -380))]
)
@pytest.mark.parametrize("bounds", [Bounds(), Bounds(outer_mm=240, half_angle_deg=30)])
def test_the_seat_s_zone_covers_the_person_and_leaves_the_table(seat, head, bounds):
    scene = Scene(seat=seat, bounds=bounds)
    zones = KeepOutZones(with_zone(scene, seat_zone(scene).corners))
    assert zones.tip_distance_mm(*head) == 0 and not zones.cover(USUAL_HOME)
    if bounds == Bounds():
        assert not any(zones.cover((item.x, item.y)) for item in load_scene("blocks").objects)
