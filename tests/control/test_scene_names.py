import pytest

from gazearm.control.play.playset import load_playset, saved_playset_path
from gazearm.control.scene import Scene, example_scene, load_scene, save_scene, saved_scene_path
from gazearm.errors import InputError
from gazearm.files import write_atomically


def test_a_mistyped_name_lists_what_was_saved_as_well_as_the_examples():
    save_scene(Scene(), saved_scene_path("room-4"))
    write_atomically(saved_playset_path("tea-party"), b"format = 1")
    with pytest.raises(InputError, match=r"'room4'.*saved: room-4\..*blocks, empty"):
        load_scene("room4")
    with pytest.raises(InputError, match=r"saved: tea-party\..*knock-down"):
        load_playset("teaparty")


def test_a_table_that_was_saved_as_blocks_still_opens_and_the_example_is_still_there():
    save_scene(Scene(seat="left"), saved_scene_path("blocks"))
    assert load_scene("Blocks") == Scene(seat="left")
    assert example_scene("blocks").seat == "front" and len(example_scene("blocks").objects) == 4
