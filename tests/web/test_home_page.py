"""A term in small, from `gazearm` alone and through its pages only."""

import contextlib
import io
import re
import subprocess
import sys

from PIL import Image
from playwright.sync_api import expect

from gazearm.files import data_folder

LAPTOP = (1366, 650)
FIRST_PICTURE = {"knock-down": (137, 325), "fetch": (137, 110)}
PEOPLE = {"Robin": ("knock-down", "80", "red", "Laughed at the tower"), "Wren": ("fetch", "15", "blue", "Chose twice")}


@contextlib.contextmanager
def gazearm():
    with subprocess.Popen([sys.executable, "-u", "-m", "gazearm", "--no-browser"], stdout=subprocess.PIPE) as program:
        try:
            yield program.stdout.readline().split()[-1].decode()
            assert program.wait(30) == 0
        finally:
            program.kill()


def set_up_a_table(page, until):
    def press(name):
        page.locator(".activity").get_by_role("button", name=name, exact=True).click()

    def next_step(title):
        press("Next")
        expect(page.locator(".step")).to_have_attribute("aria-label", title)

    def height_mm():
        return int(re.search(r"z (-?\d+)", page.locator(".step").get_by_text("Wrist:").inner_text())[1])

    def moved_by(name):
        before_mm = height_mm()
        press(name)
        until(lambda: height_mm() != before_mm)
        expect(page.get_by_role("status")).to_have_attribute("data-tone", "calm")

    page.get_by_role("button", name="Practise the set-up").click()
    next_step("Cameras")
    press("Find cameras")
    page.get_by_label("Watches the table").select_option(label="None")
    press("Use these")
    next_step("Stopping")
    page.keyboard.press("Space")
    next_step("Arm")
    press("Find the arm")
    expect(page.get_by_text("not homed yet").first).to_be_visible()
    press("Home")
    page.get_by_role("button", name="Everyone is clear").click()
    expect(page.get_by_text("Simulated arm: homed")).to_be_visible()
    next_step("Heights")
    for level_mm, name in ((-66, "It touches the table"), (-42, "It is on the object")):
        while height_mm() > level_mm:
            moved_by("Down 5 mm")
        moved_by(name)
    while page.locator(".step").get_attribute("aria-label") != "Save":
        step = page.locator(".step").get_attribute("aria-label")
        press("Next")
        expect(page.locator(".step")).not_to_have_attribute("aria-label", step)
    page.get_by_label("Name", exact=True).fill("class")
    page.keyboard.press("Enter")
    expect(page.get_by_text("The set-up is saved")).to_be_visible()
    page.get_by_role("button", name="Back to the home page").click()


def own_colour(page):
    page.get_by_text("More settings").click()
    expect(page.get_by_role("button", name="Remove their picture", exact=True)).to_be_visible()
    return Image.open(io.BytesIO(page.request.get(page.url.replace("/?", "/file/picture?")).body())).getpixel((0, 0))


def progress_of(page, name):
    address = page.get_by_role("link", name=f"Progress of {name}").evaluate("link => link.href")
    return page.request.get(address).text()


def test_two_people_each_carry_on_after_a_restart(open_page, until, serious_faults, tab_to, tmp_path):
    def by_keyboard(name, role="button"):
        tab_to(page.get_by_role(role, name=name, exact=True))
        page.keyboard.press("Enter")

    with gazearm() as address:
        page = open_page(address, LAPTOP)
        expect(page.get_by_text("Nobody has been added")).to_be_visible()
        set_up_a_table(page, until)
        ports = set()
        for name, (activity, speed, colour, note) in PEOPLE.items():
            tab_to(page.get_by_label("Someone new"))
            page.keyboard.type(f"{name}\n")
            expect(page.get_by_text(f"{name} has been added")).to_be_visible()
            by_keyboard(f"Choose an activity for {name}")
            page.keyboard.type(activity[:2])
            expect(page.get_by_label("Table", exact=True)).to_have_value('"class"')
            assert serious_faults(page) == []
            by_keyboard("Open")
            expect(page.locator(".visit h2")).to_contain_text(name)
            ports.add(page.evaluate("location.port"))
            page.get_by_label("Speed").select_option(speed)
            Image.new("RGB", (8, 8), colour).save(tmp_path / "own.png")
            page.get_by_label("Their own picture").set_input_files(tmp_path / "own.png")
            expect(page.get_by_text("Start when they are ready")).to_be_visible()
            for _ in range(5):  # a page that lags on a busy machine stops the arm
                page.get_by_role("button", name="Begin").click()
                page.mouse.move(683, 325)
                page.mouse.move(*FIRST_PICTURE[activity])
                page.wait_for_timeout(3000)
                page.keyboard.press("o")
                page.keyboard.press("p")
                expect(page.get_by_role("button", name="Begin")).to_be_visible()
                if page.get_by_text("1 choice").is_visible():
                    break
            page.get_by_label("Note", exact=True).fill(note)  # and kept, though Enter is never pressed
            page.get_by_role("button", name="Back to the home page").click()
            expect(page.get_by_text(f"{activity} at class")).to_be_visible()
        assert len(ports) == 1  # the same session
        by_keyboard("Quit")
        expect(page.get_by_role("alert")).to_contain_text("gazearm has ended")

    with gazearm() as address:
        page = open_page(address, LAPTOP)
        expect(page.get_by_text("Data folder", exact=True)).to_be_visible()
        for name, (activity, speed, colour, _) in PEOPLE.items():
            by_keyboard(f"Carry on with {name}")
            expect(page.get_by_label("Profile")).to_have_value(name)
            expect(page.get_by_label("Speed")).to_have_value(speed)
            expect(page.get_by_label("What to play")).to_have_value(f'"{activity}"')
            assert own_colour(page) == Image.new("RGBA", (1, 1), colour).getpixel((0, 0))
            by_keyboard("Back to the home page")
        shown = {name: progress_of(page, name) for name in PEOPLE}
        for name, other in (("Robin", "Wren"), ("Wren", "Robin")):
            assert all(word in shown[name] for word in (name, PEOPLE[name][0], PEOPLE[name][3], "<b>1</b> choice made"))
            assert not any(word in shown[name] for word in (other, PEOPLE[other][0], PEOPLE[other][3]))

        tab_to(page.get_by_text("Their data").first)
        page.keyboard.press("Enter")
        assert serious_faults(page) == []
        with page.expect_download() as download:
            by_keyboard("Export all that is held on Robin", "link")
        download.value.save_as(tmp_path / "Robin.zip")
        by_keyboard("Forget Robin")
        by_keyboard("Forget for good")
        expect(page.get_by_role("heading", name="Robin", exact=True)).to_be_hidden()
        held = b"".join(path.read_bytes() for path in data_folder().rglob("*") if path.is_file())
        assert b"Robin" not in held and b"Laughed" not in held and progress_of(page, "Wren") == shown["Wren"]
        page.get_by_label("A file that gazearm exported").set_input_files(tmp_path / "Robin.zip")
        expect(page.get_by_role("button", name="Carry on with Robin")).to_be_visible()
        assert progress_of(page, "Robin") == shown["Robin"]

        tab_to(page.get_by_text("Their data").first)
        page.keyboard.press("Enter")
        by_keyboard("Remove notes on Robin")
        tab_to(page.get_by_role("checkbox", name="Laughed at the tower"))
        page.keyboard.press("Space")
        assert serious_faults(page) == []
        by_keyboard("Remove the ticked notes")
        expect(page.get_by_text("Removed 1 note.")).to_be_visible()
        assert "Laughed" not in progress_of(page, "Robin")

        by_keyboard("Forget Robin")
        by_keyboard("Forget for good")
        expect(page.get_by_role("heading", name="Robin", exact=True)).to_be_hidden()
        page.get_by_label("Someone new").fill("Robin")
        by_keyboard("Add")
        expect(page.get_by_text("Robin has been added")).to_be_visible()
        page.get_by_label("A file that gazearm exported").set_input_files(tmp_path / "Robin.zip")
        page.get_by_label("Import them under this pseudonym").fill("Finch")
        page.keyboard.press("Enter")
        expect(page.get_by_role("button", name="Carry on with Finch")).to_be_visible()
        assert progress_of(page, "Finch") == shown["Robin"].replace("Robin", "Finch")
        by_keyboard("Quit")
