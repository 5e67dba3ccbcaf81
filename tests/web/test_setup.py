import math
import os

import pytest
from playwright.sync_api import expect

from gazearm.activities.setup import requests as asked
from gazearm.activities.setup.draft import Draft
from gazearm.control.interaction.screen import Screen
from gazearm.control.scene import load_scene
from gazearm.control.scene.geometry import KeepOutZones
from gazearm.control.scene.teaching import UNTAUGHT, reachable_bounds, taught_heights
from gazearm.errors import InputError
from gazearm.live.inputs.table import check_coverage
from gazearm.live.requests import ChangeSettings, Clear
from gazearm.sim.table.camera_feed import RenderedCamera


def test_from_nothing_to_a_block_picked_and_placed(live, open_page, until):
    run = live(set_up="sim")
    page, firmware = open_page(run.server.address("/operator"), (1100, 900)), run.firmware

    def press(name):
        page.locator(".activity").get_by_role("button", name=name, exact=True).click()

    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible()
        if folder := os.environ.get("GAZEARM_SCREENSHOTS"):
            page.wait_for_timeout(500)
            page.screenshot(path=f"{folder}/{text[:12]}.png")

    def at_rest():
        until(lambda: run.state == "stopped" and not firmware.moving, 60)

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
    expect(page.get_by_role("status")).to_have_attribute("data-tone", "calm")
    press("Next")
    press("Find cameras")
    press("Use these")
    shows("Simulated camera watches the table")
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
    until(lambda: not run.status["arm"]["holding"])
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
    expect(page.get_by_role("button", name="Next", exact=True)).to_be_disabled()
    press("Measure the delay")
    until(lambda: run.state == "guided")
    until(lambda: not run.status["panel"]["busy"], 60)
    # On a busy machine the pictures may come too unevenly, and it is asked for again.
    until(lambda: run.status["panel"]["delay_s"] or run.ask(asked.MeasureDelay()) is None, 90)
    shows("s late")
    press("Next")

    canvas = page.locator("canvas.above")
    box = canvas.bounding_box()

    def click_table(x, y):
        u, v = Draft().view.to_screen(x, y)
        canvas.click(position={"x": u * box["width"], "y": v * box["height"]})

    truth = run.session.arm.bench.camera.table.mapping
    for block in firmware.objects:
        click_table(*truth.to_table(*truth.to_picture(*block, 25)))
    page.get_by_label("A click marks").select_option(label="A low obstacle")
    page.get_by_label("Obstacle width").select_option(label="6 cm")
    click_table(225, 5)
    page.get_by_label("A click marks").select_option(label="A corner of a keep-out zone")
    for corner in [(-40, -300), (20, -300), (20, -200), (-40, -200)]:
        click_table(*corner)
    press("Finish the zone")
    shows("This is the table")
    press("Next")
    press("Save")
    shows("gazearm run --scene my-table")

    saved = load_scene("my-table")
    assert (saved.heights.floor_z_mm, saved.heights.pick_z_mm) == pytest.approx((-70, -45), abs=0.7)
    assert len(saved.keep_out) == 2 and saved.table_camera.error_mm < 8 and 0.05 < saved.table_camera.delay_s < 0.3
    assert all(
        math.dist((item.x, item.y), true) < 6 for item, true in zip(saved.objects, firmware.objects, strict=True)
    )

    page.close()
    screen, block = open_page(run.server.address()), firmware.objects[3]
    until(lambda: run.session.snapshot.now.pages.participant_visible and run.status["table"]["status"] == "Clear")
    assert not run.ask(ChangeSettings(changes={"directions": 8, "speed_mm_s": 100}))
    screen.mouse.down()

    def look_until(done, where):
        def looked():
            u, v = where(Screen(run.session.controller)) or Screen.rest
            screen.mouse.move(960 * u, 540 * v)
            return done()

        run.drive_until(looked)

    look_until(
        lambda: math.dist(firmware.tip[:2], block) < 10,
        lambda seen: seen.arrow(block[0] - firmware.tip[0], block[1] - firmware.tip[1]),
    )
    look_until(lambda: firmware.held == 3, lambda seen: seen.button("pick"))
    look_until(lambda: run.session.controller.interface.action_began_t is None, lambda seen: None)
    look_until(lambda: firmware.tip[1] < block[1] - 40, lambda seen: seen.arrow(-1, -1))
    look_until(lambda: firmware.held is None, lambda seen: seen.button("place"))
    assert 35 < math.dist(firmware.objects[3], block) < 120


def test_the_gate_knows_each_change_at_once_however_the_arm_was_connected(live):
    run = live(set_up="sim")
    scene = lambda: run.session.controller.scene  # noqa: E731
    run.ask(Clear())
    run.ask(asked.ChooseLayout(seat="left", tool="gripper"))
    assert scene().tool == "gripper" and scene().heights == UNTAUGHT
    assert KeepOutZones(scene()).tip_distance_mm(150, 400) == 0 < KeepOutZones(scene()).tip_distance_mm(400, 0)
    for corner in [(0.2, 0.2), (0.3, 0.2), (0.3, 0.1)]:
        run.ask(asked.Mark(kind="corner", at=corner))
    assert not run.ask(asked.CloseZone()) and len(scene().keep_out) == 2
    assert not run.ask(asked.UndoZone()) and len(scene().keep_out) == 1
    assert "where the person sits stays" in run.ask(asked.UndoZone())


@pytest.mark.parametrize("seat", ["front", "left", "right", "behind"])
def test_the_set_up_s_own_moves_keep_out_of_the_seat_s_zone(seat):
    draft = Draft()
    draft.lay_out(seat, "suction")
    draft.teach("floor", -70)
    draft.teach("pick", -45)
    for x, y, _ in (draft.aside, *draft.poses_to_click()):
        assert KeepOutZones(draft.scene).gap_mm(x, y) >= 10 and draft.scene.bounds.depth_mm(x, y) >= 0


def test_choosing_between_two_cameras_shows_what_is_in_use(live, real_port, webcam, second_camera, open_page):
    run = live(set_up=real_port.name)
    page = open_page(run.server.address("/operator"), (1366, 650))
    face, table, use, next_step = (
        page.get_by_label("Watches the face"),
        page.get_by_label("Watches the table"),
        page.get_by_role("button", name="Use these"),
        page.get_by_role("button", name="Next", exact=True),
    )
    next_step.click()
    page.get_by_role("button", name="Find cameras").click()
    expect(page.locator("figure img")).to_have_count(2)
    expect(page.locator("figure img").last).to_have_js_property("naturalWidth", 320)
    table.select_option(label="Camera 0")
    use.click()
    expect(page.get_by_role("alert")).to_contain_text("One camera cannot watch both")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    face.select_option(label="Camera 1")
    use.click()
    expect(page.get_by_text("In use: Camera 1 watches the face. Camera 0 watches the table.")).to_be_visible()
    table.select_option(label="None")
    expect(page.get_by_text("not in use yet")).to_be_visible()
    expect(next_step).to_be_disabled()
    page.reload()
    expect(face).to_have_value('"webcam:1"')
    expect(table).to_have_value('"0"')
    expect(next_step).to_be_enabled()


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
    check_coverage(mapping, scene)
    with pytest.raises(InputError, match="camera"):
        check_coverage(type(mapping)(**mapping.model_dump() | {"place_mm": (250, 0, 600)}), scene)
