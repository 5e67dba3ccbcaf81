"""The two pages, in real Chromium, against the simulated arm on a pty."""

import math

import cv2
import numpy as np
import pytest
from playwright.sync_api import expect

from gazearm.activities.demo import BRISK, Demo, DemoGaze
from gazearm.control.interaction.interface import Interface
from gazearm.control.safety.reasons import Reason
from gazearm.control.scene import Scene
from gazearm.gaze.profile import Profile, load_profile, save_profile
from gazearm.live.requests import Clear, Pause

SET_VISIBILITY = """value => {
    Object.defineProperty(document, "visibilityState", {value, configurable: true});
    document.dispatchEvent(new Event("visibilitychange", {bubbles: true}));
}"""
RIGHT, UP, MIDDLE = (893, 270), (480, 54), (480, 270)
LAPTOP = (1366, 650)


def console_on(page):
    page.keyboard.press("o")
    expect(page.locator(".recording")).to_be_visible()
    return page


def pixels(page):
    return cv2.imdecode(np.frombuffer(page.screenshot(), np.uint8), cv2.IMREAD_COLOR)


@pytest.fixture
def operator_page(open_page):
    def opened(run):
        page = open_page(run.server.address("/operator"), LAPTOP)
        expect(page.locator(".recording")).to_be_visible()
        return page

    return opened


@pytest.fixture
def moving(live, open_page):
    """A session, started from the overlay by keyboard, with the pointer on the right arrow."""
    run = live(Scene(start=(200, -200)))
    run.page = console_on(open_page(run.server.address()))
    run.page.keyboard.press("s")
    expect(run.page.locator("#overlay")).to_be_hidden()
    run.page.mouse.move(*RIGHT)
    run.drive_until(lambda: run.firmware.tip[1] > -190)
    return run


def test_pointing_at_an_arrow_moves_the_arm_that_way(moving):
    assert moving.firmware.tip[0] == pytest.approx(200, abs=1)
    moving.page.mouse.move(*MIDDLE)
    assert moving.stays_still()
    x, y, _ = moving.firmware.tip
    moving.page.mouse.move(*UP)
    moving.drive_until(lambda: moving.firmware.tip[0] < x - 10)
    assert moving.firmware.tip[1] == pytest.approx(y, abs=2)


@pytest.mark.parametrize("how", ["close", "reload", "hide", "freeze"])
def test_losing_the_page_stops_the_arm_for_good(moving, open_page, until, how):
    page, tones = moving.page, set()
    moving.session.listeners.append(
        lambda *_: moving.screen["reason"] == Reason.PAGE_LAGS and tones.add(moving.screen["banner"]["tone"])
    )
    if how == "hide":
        for state in ("hidden", "visible"):
            page.evaluate(SET_VISIBILITY, state)
    elif how == "freeze":
        page.evaluate("() => { const end = performance.now() + 1500; while (performance.now() < end); }")
    else:
        getattr(page, how)()
    until(lambda: moving.state == "stopped")
    page = open_page(moving.server.address()) if how == "close" else page
    page.mouse.move(RIGHT[0] + 1, RIGHT[1])
    assert moving.stays_still() and moving.state == "stopped" and "go" not in tones


def test_the_stop_keys_latch_on_either_page_and_the_switch_presses_only_stop_buttons(moving, operator_page, until):
    operator = operator_page(moving)
    for page, key in ((moving.page, "Space"), (operator, "Escape")):
        page.keyboard.press(key)
        expect(operator.get_by_role("status")).to_contain_text("Stopped until cleared")
        expect(operator.get_by_role("button", name="Start")).to_be_disabled()
        until(lambda: not moving.firmware.moving)
        operator.get_by_role("button", name="Clear", exact=True).click()
        operator.get_by_role("button", name="Start").click()
    moving.show_page()
    moving.ask(Pause())
    moving.drive_until(lambda: moving.state == "running")
    expect(operator.get_by_role("status")).to_contain_text("Running")
    operator.get_by_role("button", name="Home the arm").press("Enter")
    until(lambda: "switch" in moving.orders)
    expect(operator.get_by_role("dialog")).to_be_hidden()
    operator.get_by_role("button", name="Emergency stop").press("Enter")
    until(lambda: moving.state == "latched")
    pause = operator.get_by_role("button", name="Pause")
    pause.click()
    expect(pause).not_to_be_focused()


def test_letters_in_lists_and_boxes_never_act_and_quick_keys_lose_no_step(live, operator_page, until):
    run = live()
    run.show_page()
    page = operator_page(run)
    page.get_by_label("Controls").press("s")
    page.get_by_label("Assistance").press("b")
    page.get_by_label("Profile").press_sequentially("s b h")
    page.get_by_label("Profile").fill("")
    dwell = page.get_by_label("Dwell")
    dwell.press("Home")
    for _ in range(6):
        dwell.press("ArrowDown", delay=25)
    until(lambda: run.status["settings"]["dwell_s"] == 2)
    expect(dwell).to_have_value("2")
    assert set(run.orders) == {"configure"} and run.state == "stopped"


def test_esc_only_cancels_the_home_dialog_and_a_list_that_keeps_the_keys_is_known(live, operator_page, until):
    run = live()
    page = operator_page(run)
    has_keyboard = lambda: run.session.snapshot.now.pages.has_keyboard  # noqa: E731
    for key, state in (("Escape", "stopped"), ("Space", "latched")):
        page.keyboard.press("h")
        expect(page.get_by_role("dialog")).to_be_visible()
        page.keyboard.press(key)
        expect(page.get_by_role("dialog")).to_be_hidden()
        run.ticks_pass()
        until(lambda: run.state == state)  # noqa: B023
    until(has_keyboard)
    page.get_by_label("Speed").click()
    until(lambda: not has_keyboard())
    page.get_by_label("Speed").blur()  # a scripted key never reaches the list that Firefox draws outside the page
    until(has_keyboard)


def test_on_a_real_arm_a_parked_pointer_stops_and_space_works_wherever_the_focus_is(real, open_page, until):
    run = real()
    page = console_on(open_page(run.server.address()))
    page.keyboard.press("s")
    expect(page.get_by_role("alert")).to_contain_text("not been homed")

    def homed():
        if run.state == "stopped" and not run.status["arm"]["homed"]:  # again, if a lagging page interrupted it
            page.keyboard.press("h")
            page.get_by_role("button", name="Everyone is clear").click()
            run.ticks_pass()
        return run.state == "stopped" and run.status["arm"]["homed"]

    until(homed, 120)
    page.keyboard.press("o")
    page.mouse.move(*RIGHT)
    run.drive_until(lambda: "hold its button" in run.screen["banner"]["text"])
    assert run.stays_still()
    page.mouse.down()
    run.drive_until(lambda: run.firmware.moving)
    page.mouse.up()
    assert run.stays_still()

    console_on(page)
    for field in ("Profile", "Speed"):
        run.drive_until(lambda: page.evaluate("document.documentElement.className") == "space-always-stops")
        page.get_by_label(field).click()
        page.keyboard.press("Space")
        until(lambda: run.state == "latched")
        run.ask(Clear())
        expect(page.locator("html")).not_to_have_class("space-always-stops")
    expect(page.get_by_label("Profile")).to_have_value("")


def test_a_pointer_left_where_start_was_clicked_is_no_look(live, open_page):
    run = live(Scene(start=(230, 0)))
    page = console_on(open_page(run.server.address(), (1280, 720)))
    page.get_by_role("button", name="Start").click()
    expect(page.locator("#overlay")).to_be_hidden()
    assert run.stays_still() and run.session.snapshot.now.gaze.uv is None
    page.mouse.move(640, 72)
    run.drive_until(lambda: run.firmware.tip[0] < 220)


def test_a_whole_session_on_one_page_by_keyboard(live, open_page, until):
    run = live("blocks", profile="P01")
    page = console_on(open_page(run.server.address()))

    def tab_to(label):
        for _ in range(40):
            page.keyboard.press("Tab")
            if page.evaluate("document.activeElement.ariaLabel") == label:
                return
        raise AssertionError(f"Tab never reaches {label}")

    def calibrate(look):
        page.keyboard.press("c")
        until(lambda: run.screen["calibration"])
        while shown := run.screen["calibration"]:
            u, v = look(*shown["target"] or (0.5, 0.5))
            page.mouse.move(960 * u, 540 * v)

    for label, keys in (("Speed", ["Home", "ArrowDown"]), ("Points", ["End", "Shift+Tab"])):
        tab_to(label)
        for key in keys:
            page.keyboard.press(key)
    calibrate(lambda u, v: (1 - u, v))
    expect(page.get_by_role("alert")).to_contain_text("refused")
    expect(page.get_by_role("alert")).to_be_in_viewport()
    calibrate(lambda u, v: (u + 9 / 960, v))
    profile = until(lambda: (saved := load_profile("p01")).decoder and saved)
    assert profile.settings["speed_mm_s"] == 25 and profile.decoder["biases"][0][0] == pytest.approx(9 / 960, abs=0.004)

    start = run.firmware.tip
    console_on(page).keyboard.press("s")
    expect(page.locator("#overlay")).to_be_hidden()
    page.mouse.move(*RIGHT)
    run.drive_until(lambda: math.dist(run.firmware.tip, start) > 8)
    page.keyboard.press("o")
    run.drive_until(lambda: run.screen["reason"] == Reason.PAGE_COVERED)
    assert run.stays_still()
    page.keyboard.press("o")
    run.drive_until(lambda: run.firmware.moving)
    page.keyboard.press("b")
    until(lambda: run.state == "latched" and run.screen["quiet"] and pixels(page).max() == 0)
    console_on(page).get_by_role("button", name="Clear", exact=True).press("Enter")
    until(lambda: run.state == "stopped" and not run.screen["blank"])


def test_a_real_face_is_calibrated_kept_without_a_picture_and_steers(live, webcam, open_page, until, tmp_path):
    run = live(Scene(start=(200, -200)), gaze="webcam", profile="P02")
    page = console_on(open_page(run.server.address()))
    for key, refusal in (("s", "Calibrate first"), ("v", "no calibration yet")):
        page.keyboard.press(key)
        expect(page.get_by_role("alert")).to_contain_text(refusal)
        expect(page.get_by_role("alert")).to_be_in_viewport()
    webcam.eyes = lambda: (shown := run.screen["calibration"]) and shown["target"]
    page.get_by_label("Points").select_option(label="5")
    page.get_by_role("button", name="Calibrate").click()
    until(lambda: run.status["gaze"]["regions"], 90)
    assert not run.screen["calibration_refused"], run.status["notice"]
    webcam.eyes = lambda: (0.93, 0.5)
    run.drive_until(lambda: run.firmware.tip[1] > -185)
    assert [path.name.lower() for path in (tmp_path / "home").rglob("*.*")] == ["p02.json"]

    console_on(page).set_viewport_size({"width": 700, "height": 600})
    expect(page.get_by_role("alert")).to_contain_text("The window was 960x540")
    assert run.state == "stopped"
    page.set_viewport_size({"width": 960, "height": 540})
    expect(page.get_by_role("alert")).to_be_hidden()
    expect(page.get_by_role("status")).not_to_contain_text("700")


def test_arrows_that_take_turns_are_drawn_and_a_cue_hides_all_else(live, open_page, until, monkeypatch):
    save_profile(Profile("P01", decoder={"vertical": False}, settings={"directions": 4}))
    run = live(profile="P01")
    page = open_page(run.server.address(), (480, 270))
    page.mouse.move(240, 135)
    for offered in (["left", "right"], ["down", "up"]):
        run.drive_until(lambda: [arrow["name"] for arrow in run.screen["arrows"]] == offered)  # noqa: B023

    def places_of(colour):
        return np.argwhere((pixels(page) == colour).all(axis=2))

    table, picture = (245, 239, 233), (87, 200, 255)
    assert len(places_of(table)) and not run.screen["two_pictures"]
    monkeypatch.setattr(Interface, "cue", (0.9, 0.2))
    until(lambda: not len(places_of(table)))
    assert places_of(picture).mean(axis=0) == pytest.approx((0.2 * 270, 0.9 * 480), abs=4)
    run.drive_until(lambda: run.screen["banner"]["tone"] == "wait")


def test_the_demo_shows_a_reach_then_hands_over_and_says_how_to_go_on(live, open_page):
    gaze = DemoGaze()

    def prepare(session):
        session.activity = Demo(session, gaze)
        # A lagging page would end the show early.
        session.listeners.append(lambda now, *_: session.presence.hear(fresh(session.presence.heard, now.t)))

    def fresh(heard, t):
        return heard and type(heard)(heard.page, heard.beat, t)

    run = live("blocks", prepare, gaze=gaze, settings=BRISK)
    page = open_page(run.server.address())
    expect(page.get_by_text("A simulated person")).to_be_visible()
    expect(page.get_by_text("Your turn")).to_be_visible()
    assert math.dist(run.firmware.tip[:2], (220, 130)) < 15
    page.mouse.move(*UP)
    run.drive_until(lambda: run.firmware.tip[0] < 205)
    page.keyboard.press("Space")
    expect(page.get_by_text("then Clear, then Start")).to_be_visible()


def test_the_operator_marks_objects_by_mouse_or_keyboard(live, operator_page, until):
    run = live()
    page, objects = operator_page(run), lambda: run.screen["table"]["objects"]
    u, v = run.session.controller.layout.overview.to_screen(240, 100)
    mirror = page.locator(".mirror")
    mirror.click(position={"x": u * mirror.bounding_box()["width"], "y": v * mirror.bounding_box()["height"]})
    assert math.dist(until(objects)[0]["at"], (240, 100)) < 5
    mirror.press("Enter")
    until(lambda: not objects())
    for key in ["ArrowLeft"] * 5 + ["Enter"]:
        mirror.press(key)
    assert until(objects)[0]["at"][1] < 70


def test_a_new_profile_keeps_what_was_just_chosen_and_nothing_of_one_person_reaches_the_next(
    live, operator_page, open_page, until, tmp_path
):
    save_profile(Profile("P02", settings={"speed_mm_s": 80}))
    run = live(settings={"mode": "play"})
    page, screen = operator_page(run), open_page(run.server.address(), (480, 270))
    alert, upload = page.get_by_role("alert"), page.get_by_label("Their own picture")
    page.get_by_text("More settings").click()
    shows_picture = lambda: (pixels(screen) == (255, 0, 255)).all(axis=2).any()  # noqa: E731

    def seat(name):
        page.get_by_label("Profile").fill(name)
        page.keyboard.press("Enter")

    seat("<img src=x>")
    expect(alert).to_contain_text("<img src=x>")
    expect(page.get_by_label("Profile")).to_have_value("")
    page.get_by_label("Speed").select_option("15")
    page.get_by_label("Select by").select_option(label="Switch (Enter) only")
    seat("P01")
    expect(alert).to_contain_text("keeps the settings just chosen")
    assert [load_profile("P01").settings[key] for key in ("speed_mm_s", "select_by")] == [15, "switch"]

    (tmp_path / "notes.png").write_text("words")
    upload.set_input_files(tmp_path / "notes.png")
    expect(alert).to_contain_text("not a picture")
    cv2.imwrite(str(tmp_path / "cat.png"), np.full((900, 700, 3), (255, 0, 255), np.uint8))
    for take_away in (page.get_by_role("button", name="Remove their picture").click, lambda: seat("P02")):
        upload.set_input_files(tmp_path / "cat.png")
        until(shows_picture)
        expect(alert).to_be_hidden()
        take_away()
        until(lambda: not shows_picture())
    expect(page.get_by_label("Speed")).to_have_value("80")
    assert "picture" not in run.session.snapshot.files
    seat("P03")
    expect(alert).to_contain_text("P03 is a new profile, and starts gently")
    expect(page.get_by_label("Speed")).to_have_value("40")
