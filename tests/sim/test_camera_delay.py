"""Measuring the table camera's delay from the arm's own motion, on rendered pictures."""

from dataclasses import replace

import pytest

from gazearm.control.controller import Controller
from gazearm.control.delay_check import DelayCheck
from gazearm.control.messages import Order
from gazearm.control.scene import Scene, load_scene, save_scene
from gazearm.errors import InputError
from gazearm.sim import Rig
from gazearm.sim.table_camera import RenderedTable


def checked(delay_s, ticks_a_frame=1, mishap=lambda tick, rig, table: None, **camera):
    """As in set-up: a real arm's rules, and no camera to guard it yet."""
    table = RenderedTable(
        Scene(start=(200, -120), heights=Scene().levels), size_px=(320, 240), delay_s=delay_s, **camera
    )
    scene = Scene.model_validate(table.scene.model_dump(exclude={"table_camera": {"delay_s"}}))
    rig = Rig(scene=scene)
    rig.order(Order("pause"))
    rig.step(None)
    rig.controller = Controller(replace(rig.controller.setup, real_arm=True, table_camera=False))
    check = DelayCheck(scene, rig.arm.state())
    rig.sink = lambda now, commands, events: (order := check.tick(now, events)) and rig.order(order)
    tick = 0
    while not check.done:
        mishap(tick := tick + 1, rig, table)
        if tick % ticks_a_frame == 0:
            check.see(table.render(rig.t, rig.firmware.tip, hands=[(520, 250 + tick % 40 * 3, 40)]), rig.t)
        rig.step_with(None, None)
    return check, rig


@pytest.mark.parametrize(("delay_s", "ticks_a_frame", "noise"), [(1 / 30, 1, 2), (0.1, 1, 5), (0.2, 2, 2)])
def test_the_delay_is_measured_and_kept_in_the_scene(tmp_path, delay_s, ticks_a_frame, noise):
    check, rig = checked(delay_s, ticks_a_frame, noise=noise)
    save_scene(rig.scene.model_copy(update={"table_camera": check.mapping()}), tmp_path / "scene.toml")
    assert rig.scene.table_camera.delay_s is None
    assert load_scene(tmp_path / "scene.toml").table_camera.delay_s == pytest.approx(delay_s, abs=0.015)


def test_a_camera_that_is_too_late_is_refused():
    with pytest.raises(InputError, match=r"is 0\.[34]\d s late"):
        checked(0.4, 2)[0].mapping()


def test_a_camera_that_does_not_show_the_arm_gives_no_delay():
    with pytest.raises(InputError, match="did not see the arm move"):
        checked(0.1, 3, lambda tick, rig, table: setattr(table, "frozen", True))[0].mapping()


@pytest.mark.parametrize("at_tick", [10, 40])
def test_a_pause_ends_the_check_at_rest_or_in_a_stroke(at_tick):
    check, rig = checked(0.1, 3, lambda tick, rig, table: tick == at_tick and rig.order(Order("pause")))
    for _ in range(60):
        rig.step_with(None, None)
    assert not rig.firmware.moving and rig.controller.supervisor.state == "stopped" and rig.tip[1] < -100
    with pytest.raises(InputError, match="did not finish"):
        check.mapping()
