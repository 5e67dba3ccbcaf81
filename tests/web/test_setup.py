import math
import os

import pytest
from playwright.sync_api import expect

from gazearm.control.interaction.screen import Screen
from gazearm.control.scene import load_scene
from gazearm.control.scene.teaching import UNTAUGHT, reachable_bounds, taught_heights
from gazearm.errors import InputError
from gazearm.sim.table.camera_feed import RenderedCamera
from gazearm.web.launch import launched_for_setup
from gazearm.web.setup_cameras import covering

expect.set_options(timeout=60_000)


def test_from_nothing_to_a_block_picked_and_placed(live, open_page, until):
    run = live(launch=lambda options: launched_for_setup("sim", 0))
    page, firmware = open_page(run.server.address("/operator"), (1100, 900)), run.firmware

    def press(name):
        page.locator(".activity").get_by_role("button", name=name, exact=True).click()

    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible()
        if folder := os.environ.get("GAZEARM_SCREENSHOTS"):
            page.wait_for_timeout(500)
            page.screenshot(path=f"{folder}/{text[:12]}.png")

    def at_rest():
        until(lambda: run.state() == "stopped" and not firmware.moving, 60)

    def lower_to(z_mm):
        while (gap_mm := firmware.tip[2] - z_mm) > 0.6:
            before = firmware.tip[2]
            press("Down 5 mm" if gap_mm > 4.5 else "Down 1 mm")
            until(lambda: firmware.tip[2] < before - 0.3)  # noqa: B023
            at_rest()

    def raised_after(name):
        before = firmware.tip[2]
        press(name)
        until(lambda: firmware.tip[2] > before + 20)
        at_rest()

    shows("Clamp the arm")
    press("Next")
    press("Find cameras")
    press("Use these")
    shows("The cameras are chosen")
    press("Next")
    shows("Press Space now")
    expect(page.get_by_role("button", name="Next", exact=True)).to_be_disabled()
    page.keyboard.press("Space")
    press("Next")
    press("Find the arm")
    shows("not homed yet")
    press("Home")
    page.get_by_role("button", name="Everyone is clear").click()
    shows("Simulated arm: homed")
    press("Next")
    run.session.arm.dobot.suck(True)  # as another program may have left it
    press("Let go (hold the object first)")
    until(lambda: not run.session.last.arm.holding)
    lower_to(-70)
    raised_after("It touches the table")
    lower_to(-45)
    raised_after("It is on the object")
    shows("Taught: table")
    press("Next")
    page.get_by_label("From the table to the lens").fill("108")
    press("Turn the arm aside")
    until(lambda: firmware.tip[1] < -100, 30)
    at_rest()
    press("Read the sheet")
    shows("The camera is set up")
    press("Next")

    canvas, activity = page.locator("canvas.top"), run.session.activity
    box = canvas.bounding_box()

    def click_table(x, y):
        u, v = activity._view().to_screen(x, y)
        canvas.click(position={"x": u * box["width"], "y": v * box["height"]})

    truth = run.session.table.camera.table.mapping
    for block in firmware.objects:
        click_table(*truth.to_table(*truth.to_picture(*block, 25)))
    page.get_by_label("A click marks").select_option(label="A low obstacle")
    page.get_by_label("Obstacle width").select_option(label="6 cm")
    click_table(225, 5)
    page.get_by_label("A click marks").select_option(label="A corner of a keep-out zone")
    for corner in [(350, -150), (400, -150), (400, 150), (350, 150)]:
        click_table(*corner)
    press("Finish the zone")
    shows("This is the table")
    press("Next")
    press("Save")
    shows("gazearm run --scene my-table")

    saved = load_scene("my-table")
    assert (saved.heights.floor_z_mm, saved.heights.pick_z_mm) == pytest.approx((-70, -45), abs=0.7)
    assert len(saved.keep_out) == 1 and saved.table_camera.error_mm < 8
    assert all(
        math.dist((item.x, item.y), true) < 6 for item, true in zip(saved.objects, firmware.objects, strict=True)
    )

    page.close()
    screen, block = open_page(run.server.address()), firmware.objects[3]
    until(lambda: run.session.last.pages.participant_visible and run.session.table.status == "Clear")
    screen.keyboard.press("o")
    expect(screen.get_by_role("button", name="Start", exact=True)).to_be_enabled()
    screen.keyboard.press("s")

    def look_until(done, where):
        def looked():
            u, v = where(Screen(run.session.controller)) or Screen.rest
            screen.mouse.move(960 * u, 540 * v)
            return done()

        until(looked, 60)

    look_until(
        lambda: math.dist(firmware.tip[:2], block) < 10,
        lambda seen: seen.arrow(block[0] - firmware.tip[0], block[1] - firmware.tip[1]),
    )
    look_until(lambda: firmware.held == 3, lambda seen: seen.button("pick"))
    look_until(lambda: run.session.controller.interface.errand is None, lambda seen: None)
    look_until(lambda: firmware.tip[1] < block[1] - 40, lambda seen: seen.arrow(-1, -1))
    look_until(lambda: firmware.held is None, lambda seen: seen.button("place"))
    assert 35 < math.dist(firmware.objects[3], block) < 120


def test_the_gate_knows_each_change_at_once_however_the_arm_was_connected(live, until):
    run = live(launch=lambda options: launched_for_setup("sim", 0))
    session, act = run.session, run.console.act
    act("clear", None)
    act("choose", {"seat": "left", "tool": "gripper"})
    until(lambda: session.controller.scene.tool == "gripper" and session.controller.scene.heights == UNTAUGHT)
    for corner in [(140, -90), (260, -90), (260, -130)]:
        act("mark", ["corner", *map(float, session.activity._view().to_screen(*corner)), 0])
    act("close_zone", None)
    until(lambda: session.controller.scene.keep_out)
    act("undo_zone", None)
    until(lambda: not session.controller.scene.keep_out)


def test_heights_that_cannot_work_are_refused_and_awkward_ones_narrow_the_bounds():
    with pytest.raises(InputError, match="above the table"):
        taught_heights(-70, -70, None)
    with pytest.raises(InputError, match="too low to carry"):
        taught_heights(-70, -45, -40)
    with pytest.raises(InputError, match="hardly reach"):
        reachable_bounds(taught_heights(-70, -45, 150), 59.7)
    assert reachable_bounds(taught_heights(-70, -45, None), 22).outer_mm < 290


def test_a_camera_that_hangs_too_low_is_refused():
    scene = load_scene("blocks")
    mapping = RenderedCamera(scene, None).table.mapping
    assert covering(mapping, scene) is mapping
    with pytest.raises(InputError, match="camera"):
        covering(type(mapping)(**mapping.model_dump() | {"place_mm": (250, 0, 600)}), scene)
