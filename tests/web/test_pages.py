"""The two pages, in real Chromium, against the simulated arm on a pty."""

import math

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from gazearm.control.scene import Scene
from gazearm.gaze.profile import load_profile
from gazearm.web.demo import Demo, DemoGaze

expect.set_options(timeout=20_000)
SET_VISIBILITY = """value => {
    Object.defineProperty(document, "visibilityState", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange", {bubbles: true}));
}"""
RIGHT, UP, MIDDLE = (893, 270), (480, 54), (480, 270)


@pytest.fixture
def moving(live, open_page, until):
    """A session, started from the overlay by keyboard, with the pointer on the right arrow."""
    run = live(Scene(start=(200, -200)), settings={"speed_mm_s": 40})
    run.page = open_page(run.server.address())
    run.page.keyboard.press("o")
    expect(run.page.get_by_text("ticks a second")).to_be_visible()
    run.page.keyboard.press("s")
    run.page.mouse.move(*RIGHT)
    until(lambda: run.firmware.tip[1] > -190)
    return run


def stays_still(run, page):
    page.wait_for_timeout(700)
    tip = run.firmware.tip
    page.wait_for_timeout(1200)
    return run.firmware.tip == tip


def test_pointing_at_an_arrow_moves_the_arm_that_way(moving, until):
    assert moving.firmware.tip[0] == pytest.approx(200, abs=1)
    moving.page.mouse.move(*MIDDLE)
    assert stays_still(moving, moving.page)
    x, y, _ = moving.firmware.tip
    moving.page.mouse.move(*UP)
    until(lambda: moving.firmware.tip[0] < x - 10)
    assert moving.firmware.tip[1] == pytest.approx(y, abs=2)


@pytest.mark.parametrize("how", ["close", "reload", "hide"])
def test_losing_the_page_stops_the_arm_for_good(moving, open_page, until, how):
    page = moving.page
    if how == "hide":
        for state in ("hidden", "visible"):
            page.evaluate(SET_VISIBILITY, state)
    else:
        getattr(page, how)()
    until(lambda: moving.state() == "stopped")
    page = open_page(moving.server.address()) if how == "close" else page
    page.mouse.move(RIGHT[0] + 1, RIGHT[1])
    assert stays_still(moving, page) and moving.state() == "stopped"


def test_the_stop_key_works_on_either_page_and_latches(moving, open_page, until):
    operator = open_page(moving.server.address("/operator"), (1280, 800))
    for page, key in ((moving.page, "Space"), (operator, "Escape")):
        page.keyboard.press(key)
        expect(operator.get_by_role("status")).to_contain_text("Stopped until cleared")
        expect(operator.get_by_role("button", name="Start")).to_be_disabled()
        until(lambda: not moving.firmware.moving)
        operator.get_by_role("button", name="Clear", exact=True).click()
        operator.get_by_role("button", name="Start").click()
        until(lambda: moving.state() == "running")


def test_a_page_with_an_open_list_does_not_count_as_having_the_keyboard(live, open_page, until):
    run = live()
    page = open_page(run.server.address("/operator"), (1280, 800))
    until(lambda: run.session.last.pages.has_keyboard)
    beat = lambda: run.session.presence._pages[0].beat  # noqa: E731
    page.get_by_label("Speed").click()
    until(lambda: not beat().focused)
    page.keyboard.press("Escape")
    until(lambda: beat().focused)


def test_the_switch_presses_only_stop_buttons_on_the_operator_s_page(moving, open_page, until):
    orders = []
    moving.session.sinks.append(lambda now, *_: orders.extend(order.kind for order in now.orders))
    operator = open_page(moving.server.address("/operator"), (1280, 800))
    expect(operator.get_by_role("status")).to_contain_text("Running")
    operator.get_by_role("button", name="Home", exact=True).focus()
    operator.keyboard.press("Enter")
    until(lambda: "switch" in orders)
    expect(operator.get_by_role("dialog")).to_be_hidden()
    operator.get_by_role("button", name="Emergency stop").focus()
    operator.keyboard.press("Enter")
    until(lambda: moving.state() == "latched")
    pause = operator.get_by_role("button", name="Pause")
    pause.click()
    expect(pause).not_to_be_focused()


def test_a_pointer_left_where_start_was_clicked_is_no_look(live, open_page, until):
    run = live(Scene(start=(230, 0)))
    page = open_page(run.server.address(), (1280, 720))
    page.keyboard.press("o")
    expect(page.get_by_text("ticks a second")).to_be_visible()
    page.get_by_role("button", name="Start").click()
    until(lambda: run.state() == "running")
    assert stays_still(run, page) and run.firmware.tip[:2] == pytest.approx((230, 0), abs=0.01)
    page.mouse.move(640, 72)
    until(lambda: run.firmware.tip[0] < 220)


def test_a_whole_session_on_one_page_by_keyboard(live, open_page, until):
    run = live("blocks", profile="P01")
    page = open_page(run.server.address())

    def from_overlay(key):
        page.keyboard.press("o")
        expect(page.get_by_text("ticks a second")).to_be_visible()
        page.wait_for_timeout(200)
        page.keyboard.press(key)

    def follow_target():
        if steps := run.session.gaze.steps:
            u, v = steps.target or (0.5, 0.5)
            page.mouse.move(960 * u + 9, 540 * v)
        return run.console.participant.result

    page.keyboard.press("o")
    for label, keys in (("Points", ["End"]), ("Speed", ["Home", "ArrowDown"])):
        for _ in range(30):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel") == label:
                break
        for key in keys:
            page.keyboard.press(key)
    page.keyboard.press("c")
    until(follow_target, 40)
    profile = until(lambda: (saved := load_profile("p01")).decoder["anchors"] and saved)
    assert profile.settings["speed_mm_s"] == 25 and profile.decoder["biases"][0][0] == pytest.approx(9 / 960, abs=0.004)

    start = run.firmware.tip
    from_overlay("s")
    page.mouse.move(*RIGHT)
    until(lambda: math.dist(run.firmware.tip, start) > 8)
    page.keyboard.press("o")
    expect(page.get_by_role("status")).to_contain_text("screen is covered")
    assert stays_still(run, page)
    page.keyboard.press("o")
    until(lambda: run.firmware.moving)
    page.keyboard.press("b")
    until(lambda: run.state() == "latched" and run.console.screen()["quiet"])
    page.wait_for_timeout(400)
    assert cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR).max() == 0
    from_overlay("r")
    until(lambda: run.state() == "stopped" and not run.console.blank)


def test_the_demo_shows_a_reach_and_then_hands_over(live, open_page, until):
    gaze = DemoGaze()
    run = live(
        "blocks", gaze=gaze, prepare=lambda console: setattr(console.session, "activity", Demo(console.session, gaze))
    )
    page = open_page(run.server.address())
    expect(page.get_by_text("A simulated person")).to_be_visible()
    expect(page.get_by_text("Your turn")).to_be_visible(timeout=40_000)
    assert math.dist(run.firmware.tip[:2], (220, 130)) < 15
    page.mouse.move(*UP)
    until(lambda: run.firmware.tip[0] < 205)


def test_the_operator_marks_objects_and_names_stay_text(live, open_page, until, tmp_path):
    run = live()
    page = open_page(run.server.address("/operator"), (1280, 800))
    expect(page.get_by_text("ticks a second")).to_be_visible()
    u, v = run.session.controller.layout.overview.to_screen(240, 100)
    box = page.locator(".mirror").bounding_box()
    page.mouse.click(box["x"] + u * box["width"], box["y"] + v * box["height"])
    assert math.dist(until(lambda: run.session.controller.objects.places)[0], (240, 100)) < 5
    page.get_by_label("Profile").press_sequentially("<img src=x>")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("<img src=x>")
    cv2.imwrite(str(tmp_path / "cat.png"), np.full((900, 700, 3), 99, np.uint8))
    page.get_by_label("Their own picture").set_input_files(tmp_path / "cat.png")
    until(lambda: run.console.picture)
