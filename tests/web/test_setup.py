import math
import os
from pathlib import Path

import pytest
from playwright.sync_api import expect

from gazearm.activities.setup import requests as asked
from gazearm.activities.setup import storing
from gazearm.activities.setup.draft import Draft
from gazearm.activities.setup.guide import GuidedSetup
from gazearm.activities.setup.steps import Step
from gazearm.control.interaction.screen import Screen
from gazearm.control.scene import load_scene, save_scene, saved_scene_path
from gazearm.control.scene.teaching import reachable_bounds, taught_heights
from gazearm.errors import InputError
from gazearm.live.inputs.table import check_coverage
from gazearm.live.requests import ChangeSettings
from gazearm.sim.table.camera_feed import RenderedCamera

SMALL_LAPTOP = 1366, 650


@pytest.fixture
def press_by_keyboard(tab_to):
    def pressed(page, name):
        expect(button := page.locator(".activity").get_by_role("button", name=name, exact=True)).to_be_enabled()
        tab_to(button)
        page.keyboard.press("Enter")

    return pressed


def photograph(page, name):
    if folder := os.environ.get("GAZEARM_SCREENSHOTS"):
        page.wait_for_timeout(700)
        page.screenshot(path=f"{folder}/{name}.png")


def reopening(name):
    return lambda session: setattr(session, "activity", GuidedSetup(session, name))


@pytest.fixture
def room():
    """A set-up that an earlier gazearm saved."""
    save_scene(scene := load_scene(Path(__file__).with_name("scene_format_1.toml")), saved_scene_path("room"))
    return scene


def test_by_keyboard_from_nothing_to_a_block_picked_and_placed(live, open_page, until, tab_to, press_by_keyboard):
    run = live(set_up="sim")
    page, firmware = open_page(run.server.address("/operator"), SMALL_LAPTOP), run.firmware

    def press(name):
        step = page.locator(".step").get_attribute("aria-label")
        press_by_keyboard(page, name)
        if name == "Next":
            expect(page.locator(".step")).not_to_have_attribute("aria-label", step)

    def fill(label, text):
        tab_to(page.get_by_label(label))
        page.keyboard.type(text)

    def shows(text):
        expect(page.get_by_text(text).first).to_be_visible()
        photograph(page, text[:12])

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
    tab_to(page.get_by_role("button", name="Everyone is clear"))
    page.keyboard.press("Enter")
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
    fill("From the table to the lens", "108")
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
    cross = [0.5, 0.5]

    def click_table(x, y):
        tab_to(canvas)
        size_px = canvas.evaluate("(canvas) => [canvas.clientWidth, canvas.clientHeight]")
        for axis, share in enumerate(Draft.blank("sim").view.to_screen(x, y)):
            pixels = round((share - cross[axis]) * size_px[axis])
            key = [("ArrowLeft", "ArrowRight"), ("ArrowUp", "ArrowDown")][axis][pixels > 0]
            for stroke in [key] * (abs(pixels) // 8) + [f"Shift+{key}"] * (abs(pixels) % 8):
                page.keyboard.press(stroke)
            cross[axis] += pixels / size_px[axis]
        page.keyboard.press("Enter")

    def next_option(label):
        tab_to(page.get_by_label(label))
        page.keyboard.press("ArrowDown")

    truth = run.session.arm.bench.camera.table.mapping
    for block in firmware.objects:
        click_table(*truth.to_table(*truth.to_picture(*block, 25)))
    next_option("A click marks")
    next_option("Obstacle width")
    click_table(225, 5)
    next_option("A click marks")
    for corner in [(-40, -300), (20, -300), (20, -200), (-40, -200)]:
        click_table(*corner)
    press("Finish the zone")
    shows("Zone 1")
    press("Next")
    expect(page.get_by_label("Name", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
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


def test_every_step_of_a_reopened_set_up_fits_a_small_laptop_and_passes_axe(
    live, room, open_page, serious_faults, press_by_keyboard
):
    save_scene(room, saved_scene_path("other"))
    left = storing.opened("room", "sim")
    left.remove("objects", 0)
    storing.keep(left, Step.LAYOUT, "sim")
    run = live(set_up="sim", prepare=reopening("room"))
    page = open_page(run.server.address("/operator"), SMALL_LAPTOP)

    def is_sound(text):
        expect(page.get_by_text(text).first).to_be_in_viewport()
        photograph(page, f"reopened {text[:14]}")
        assert not serious_faults(page)
        for control in page.locator(".setup").locator("button:visible, canvas:visible, img:visible").all():
            expect(control).to_be_in_viewport(ratio=0.99)

    is_sound("A change to room")
    press_by_keyboard(page, "Carry on with it")
    is_sound("You are changing room")
    press_by_keyboard(page, "Next")
    press_by_keyboard(page, "Find cameras")
    for text in ("Found one camera", "Press Space now", "Plug in the arm", "Taught: table", "The camera is set up"):
        is_sound(text)
        press_by_keyboard(page, "Next")
    press_by_keyboard(page, "Remove blue block")
    expect(page.get_by_role("button", name="Remove blue block")).to_be_hidden()
    is_sound("This is the table")
    press_by_keyboard(page, "Next")
    expect(page.get_by_label("Name", exact=True)).to_have_value("room")
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.type("other\n")
    is_sound("Replacing a set-up keeps")
    press_by_keyboard(page, "Replace it")
    is_sound("gazearm run --scene other")
    assert load_scene("other") == room.model_copy(update={"objects": room.objects[2:]}) and load_scene("room") == room


def test_a_double_click_acts_once(live, room, open_page):
    run = live(set_up="sim", prepare=reopening("room"))
    page = open_page(run.server.address("/operator"), SMALL_LAPTOP)

    def double_click(target):
        """With time between the two for the page to change."""
        target.hover()
        for count in (1, 2):
            page.mouse.down(click_count=count)
            page.mouse.up(click_count=count)
            page.wait_for_timeout(400)

    page.get_by_role("button", name="Stopping").click()
    expect(page.get_by_text("Press Space now")).to_be_visible()
    page.get_by_role("button", name="Next", exact=True).dblclick()
    expect(page.get_by_text("Plug in the arm")).to_be_visible()
    double_click(page.get_by_role("button", name="Next", exact=True))
    expect(page.get_by_text("Taught: table")).to_be_visible()
    page.get_by_role("button", name="The table").and_(page.locator("nav *")).click()
    double_click(page.get_by_role("button", name="Remove red block"))
    expect(page.locator(".things li")).to_have_count(4)


def test_the_last_step_leads_back_to_the_home_page_if_there_is_one(live, room, open_page):
    run = live(set_up="sim", prepare=reopening("room"))
    run.session.home_address = "/"
    assert not (run.ask(asked.Turn(to="save")) or run.ask(asked.Save(name="room")))
    last_step = open_page(run.server.address("/operator"), SMALL_LAPTOP).locator(".step")
    expect(last_step).to_contain_text("Press Back to the home page")
    expect(last_step).not_to_contain_text("gazearm run")


def test_finding_no_camera_says_so_and_what_to_try(live, real_port, cameras, open_page, press_by_keyboard):
    page = open_page(live(set_up=real_port.name).server.address("/operator"), SMALL_LAPTOP)
    press_by_keyboard(page, "Next")
    press_by_keyboard(page, "Find cameras")
    expect(page.get_by_text("No camera was found. Plug each one in")).to_be_in_viewport()
    photograph(page, "no camera")


# How much of the square round each mark is much lighter or darker than the bare table, as a share of it.
SHOWING = """async ([address, grey]) => {
  const { drawTable } = await import(address);
  const [picture, canvas] = [new OffscreenCanvas(600, 600), new OffscreenCanvas(600, 600)];
  const [bare, pen] = [picture.getContext("2d"), canvas.getContext("2d")];
  bare.fillStyle = `rgb(${grey} ${grey} ${grey})`;
  bare.fillRect(0, 0, 600, 600);
  const table = { bounds: [165, 308, 1], hands: [], route: [], zones: [[[380, 80], [420, 80], [400, 120]]],
    obstacles: [[400, 300, 20]], objects: [{ at: [400, 500], radius: 12.5, colour: "#e8564b", name: "" }] };
  const view = { half: [0.5, 0.5], matrix: [1 / 600, 0, 0, 1 / 600, 0, 0] };
  drawTable(pen, { view, table, overlay: {} }, picture, 600, 600);
  return [100, 300, 500].map((y) => {
    const { data } = pen.getImageData(370, y - 30, 60, 60);
    return data.filter((green, index) => index % 4 === 1 && Math.abs(green - grey) > 100).length / 3600;
  });
}"""


def test_marks_show_on_a_light_a_grey_and_a_dark_table(live, open_page):
    server = live().server
    page = open_page(server.address("/operator"))
    for grey in (245, 140, 15):
        assert min(page.evaluate(SHOWING, [f"/static/{server.token}/table.js", grey])) > 0.05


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
