"""What editing refuses, and a stored scene may still hold."""

import pytest

from gazearm.control.scene import Scene, load_scene, save_scene
from gazearm.control.scene.editing import barred_objects, with_object_toggled, with_obstacle_toggled, with_zone
from gazearm.errors import InputError

ZONE = [(180, 100), (230, 100), (230, 150), (180, 150)]
BOW_TIE = [ZONE[0], ZONE[2], ZONE[1], ZONE[3]]
TABLE = Scene(obstacles=[{"x": 220, "y": -100, "radius_mm": 30}], keep_out=[{"corners": ZONE}])


@pytest.mark.parametrize(
    ("place", "cause"),
    [((220, -100), "obstacle"), ((220, -65), "obstacle"), ((205, 125), "keep-out"), ((255, 160), "keep-out")],
)
def test_an_object_cannot_be_put_where_the_arm_may_not_go(place, cause):
    with pytest.raises(InputError, match=cause):
        with_object_toggled(TABLE, place)


def test_nor_can_an_obstacle_or_a_zone_be_put_over_an_object():
    scene = Scene(objects=[{"x": 205, "y": 125, "name": "The duck"}])
    with pytest.raises(InputError, match="The duck would then be in or against an obstacle"):
        with_obstacle_toggled(scene, (215, 125), 20)
    with pytest.raises(InputError, match=r"The duck would then be .* keep-out zone"):
        with_zone(scene, ZONE)


@pytest.mark.parametrize(
    ("corners", "cause"),
    [
        ([(200, 100)] * 3, "no area"),
        ([(200, 100), (200, 150), (200, 200)], "no area"),
        ([(200, 100), (202, 150), (200, 200), (199, 250)], "no area"),
        (BOW_TIE, "crosses itself"),
    ],
)
def test_a_zone_needs_an_area_and_an_outline_that_does_not_cross(corners, cause):
    with pytest.raises(InputError, match=cause):
        with_zone(Scene(), corners)


def test_a_thin_a_hollow_or_a_twice_clicked_zone_is_fine():
    wall, hollow = [(200, 100), (210, 100), (210, 200), (200, 200)], [*ZONE, (205, 125)]
    for corners in (wall, hollow, [ZONE[0], *ZONE], ZONE[::-1]):
        assert with_zone(Scene(), corners).keep_out[0].corners == tuple(corners)


def test_a_stored_scene_with_such_faults_opens_whole_and_can_be_edited(tmp_path):
    zones, objects = [{"corners": BOW_TIE}, {"corners": [(0, 300)] * 3}], [{"x": 185, "y": 125}, {"x": 220, "y": -100}]
    save_scene(stored := Scene(obstacles=TABLE.obstacles, keep_out=zones, objects=objects), tmp_path / "old.toml")
    assert load_scene(tmp_path / "old.toml") == stored and list(barred_objects(stored)) == [0, 1]
    assert len(with_object_toggled(stored, (250, 0)).objects) == 3
    assert len(with_object_toggled(stored, (185, 125)).objects) == 1
    assert len(with_obstacle_toggled(stored, (150, -220), 20).obstacles) == 2
