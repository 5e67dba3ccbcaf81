"""What other systems and browsers lack, and what the pages do while they wait or idle."""

import mimetypes

import pytest
from playwright.sync_api import expect

from gazearm.activities.visit.free_use import FreeUse
from gazearm.control.scene import load_scene

OLD_SAFARI = """
delete Element.prototype.checkVisibility;
const supports = CSS.supports;
CSS.supports = (text) => !text.includes(":open") && supports(text);
const query = document.querySelector.bind(document);
document.querySelector = (text) => query(text.replace(":open", ":unheard-of"));
window.AudioContext = class {
    state = "suspended";
    async resume() { if (window.event?.type === "keydown") window.sounding = this.state = "running"; }
};
"""
WAKE_LOCK = """
window.locks = [];
Object.defineProperty(navigator, "wakeLock", { value: { request: async () => {
    locks.push({ released: false, release() { this.released = true; } });
    return locks.at(-1);
} } });
"""
COUNT_FRAMES = """
window.drawn = 0;
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (...words) { drawn += 1; return getContext.apply(this, words); };
"""


def opened_with(open_page, script, address):
    page = open_page("about:blank")
    page.add_init_script(script)
    page.goto(address)
    return page


def test_the_pages_load_where_the_registry_calls_scripts_plain_text(live, open_page):
    for suffix in (".js", ".css"):
        mimetypes.add_type("text/plain", suffix)
    expect(open_page(live().server.address("/operator")).locator(".recording")).to_be_visible()


def test_older_safari_has_a_console_shortcuts_and_sound(live, open_page, until):
    run = live()
    page = opened_with(open_page, OLD_SAFARI, run.server.address())
    page.keyboard.press("o")
    expect(page.locator(".recording")).to_be_visible()
    page.keyboard.press("s")
    until(lambda: "start" in run.orders)
    assert page.evaluate("window.sounding") == "running"


def test_the_display_is_kept_awake_for_as_long_as_the_session_lasts(live, open_page, until):
    run = live()
    page = opened_with(open_page, WAKE_LOCK, run.server.address())

    def held():
        return page.evaluate("locks.map((lock) => !lock.released)")

    until(lambda: held() == [True])
    page.evaluate("locks[0].release(); document.dispatchEvent(new Event('visibilitychange', {bubbles: true}))")
    until(lambda: held() == [False, True])
    run.server.close()
    until(lambda: held() == [False, False])


@pytest.mark.parametrize(("path", "camera"), [("/", None), ("/operator", None), ("/operator", "sim")])
def test_a_still_page_is_seldom_drawn_and_keeps_its_heartbeat(live, open_page, until, path, camera):
    def with_a_panel(session):
        session.activity = FreeUse(session, "", load_scene("empty"))

    run = live(prepare=with_a_panel, table_camera=camera)
    page = opened_with(open_page, COUNT_FRAMES, run.server.address(path))

    def frames_drawn():
        before = page.evaluate("drawn")
        run.ticks_pass(30)
        return page.evaluate("drawn") - before

    until(lambda: 0 < frames_drawn() < 8)
    until(lambda: path != "/" or run.session.snapshot.now.pages.participant_visible)


def test_while_compiling_the_page_shows_progress_and_cannot_start_the_arm(live, open_page, until):
    run = live()
    page = open_page(run.server.address())
    page.keyboard.press("o")
    expect(page.locator(".recording")).to_be_visible()
    run.server.progress = 0.4
    expect(page.locator("#preparing progress")).to_have_attribute("value", "0.4")
    page.keyboard.press("s")
    page.keyboard.press("Escape")
    until(lambda: "emergency_stop" in run.orders)
    run.server.progress = None
    expect(page.locator("#preparing")).to_have_count(0)
    assert "start" not in run.orders
