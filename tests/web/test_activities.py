import io
import time
import wave

import pytest
from PIL import Image
from playwright.sync_api import expect

from gazearm.activities.demo import Demo, DemoGaze
from gazearm.activities.play.playroom import Playroom
from gazearm.control.play.playset import load_playset
from gazearm.gaze.profile import delete_profile, keepsakes_folder
from gazearm.live import requests
from gazearm.live.pictures import own_picture


@pytest.fixture
def playing(live):
    def started(name, **options):
        def prepare(session):
            session.activity = Playroom(session, name, playset)

        playset = load_playset(name)
        return live(playset.table, prepare, settings={"speed_mm_s": 100}, **options)

    return started


def saved(picture, kind, **options):
    picture.save(content := io.BytesIO(), kind, **options)
    return content.getvalue()


def test_a_routine_is_taught_tried_saved_and_played_on_the_pages(playing, open_page, until):
    run, began_t = playing("blank"), time.monotonic()
    page = open_page(run.server.address("/operator"), (1200, 900))
    page.get_by_text("Teach a routine").click()
    table, steps = page.get_by_label("The table, for teaching"), page.locator(".lesson li")

    def click(x, y):
        a, b, c, d, e, f = run.status["panel"]["view"]["matrix"]
        box = table.bounding_box()
        table.click(position={"x": (a * x + c * y + e) * box["width"], "y": (b * x + d * y + f) * box["height"]})

    page.get_by_role("button", name="Lower").click()
    expect(page.get_by_role("alert")).to_contain_text("first step must be 'go'")
    click(235, -35)
    page.get_by_role("button", name="Lower").click()
    page.get_by_label("A click means").select_option(label="Push along to here")
    click(235, -60)
    expect(steps).to_have_count(3)
    page.get_by_role("button", name="Try it slowly").click()
    until(lambda: run.screen["overlay"]["play"]["fallen"])
    until(lambda: run.state == "stopped")
    until(lambda: not run.screen["pictures"])  # only a saved routine is offered

    page.get_by_label("Name", exact=True).fill("<b>crash</b>")
    page.get_by_label("Picture", exact=True).select_option(label="tower")
    page.get_by_role("button", name="Save the routine").click()
    expect(page.locator(".routine")).to_have_text("<b>crash</b>")
    assert [step.do for step in load_playset("my-blank").routine("<b>crash</b>").steps] == ["go", "lower", "push"]

    run.show_page()
    run.look = until(lambda: run.screen["pictures"])[0]["at"]
    run.drive_until(lambda: any(event.kind == "arrived" for event in run.events))
    assert run.screen["overlay"]["play"]["fallen"] and time.monotonic() - began_t < 120


def test_the_demo_offers_each_activity_and_a_drawing_becomes_a_card(live, open_page, until, tmp_path):
    gaze = DemoGaze()
    run = live("blocks", lambda session: setattr(session, "activity", Demo(session, gaze)), gaze=gaze)
    page = open_page(run.server.address("/operator"), (1200, 900))
    for name, first in (("knock-down", "tower"), ("fetch", "car"), ("stamps", "star"), ("draw", "circle")):
        page.get_by_role("button", name=name, exact=True).click()
        expect(page.locator(".routine").first).to_have_text(first)
        assert not any(routine["misfit"] for routine in run.status["panel"]["routines"])
    run.show_page()
    run.look = until(lambda: [button["at"] for button in run.screen["buttons"] if button["name"] == "pen"])[0]
    run.drive_until(lambda: run.screen["pen_is_down"])
    run.look = run.screen["arrows"][0]["at"]
    run.drive_until(lambda: len(set(map(tuple, run.screen["overlay"]["play"]["ink"][0]))) > 1)
    run.look = None
    card = page.request.get(page.get_by_role("link", name="Open the card").evaluate("link => link.href")).text()
    assert time.strftime("%B %Y") in card and 'd="M' in card
    until(lambda: list(tmp_path.rglob("drawings/*.svg")))
    run.ask(requests.TakeSeat(pseudonym="P02"))
    until(lambda: all(line[0] == line[-1] for line in run.screen["overlay"]["play"]["ink"]))  # only the resting pen


def test_own_pictures_and_words_stay_with_their_person_until_removed(playing, open_page, until):
    run = playing("fetch", profile="P01")
    page, own = open_page(run.server.address("/operator")), lambda: run.screen["overlay"]["play"]["own"].get("car")
    with wave.open(word := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, 44100, 0, "NONE", ""))
        file.writeframes(bytes(100_000))
    photo = saved(Image.new("RGB", (40, 20)), "PNG")
    for label, content in (("Own picture for car", photo), ("Sound file for car", word.getvalue())):
        page.get_by_label(label).set_input_files({"name": "a", "mimeType": "", "buffer": content})
        expect(page.get_by_role("button", name="Remove their picture").first).to_be_visible()
    until(lambda: word.getvalue() in [path.read_bytes() for path in keepsakes_folder("P01").glob("word*")])
    run.ask(requests.TakeSeat(pseudonym="P02"))
    assert not own()
    run.ask(requests.TakeSeat(pseudonym="P01"))
    assert set(own()) == {"picture", "word"}
    page.get_by_role("button", name="Remove their picture and word").click()
    until(lambda: not list(keepsakes_folder("P01").iterdir()))
    assert run.ask(requests.ShowPicture(upload=photo)) is None
    until(lambda: list(keepsakes_folder("P01").glob("picture*")))
    assert delete_profile("P01") and not keepsakes_folder("P01").exists()


def test_a_picture_stays_transparent_and_a_photo_is_turned_upright_and_loses_its_metadata():
    clear = Image.open(io.BytesIO(own_picture(saved(Image.new("RGBA", (900, 900), (0, 0, 0, 0)), "PNG"))))
    assert clear.size == (512, 512) and clear.getpixel((5, 5))[3] == 0
    tags = Image.Exif()
    tags.update({274: 6, 315: "A name"})
    photo = own_picture(saved(Image.new("RGB", (80, 40)), "JPEG", exif=tags))
    assert Image.open(io.BytesIO(photo)).size == (40, 80) and b"A name" not in photo
