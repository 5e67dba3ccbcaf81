import re
from datetime import date, timedelta

import pytest

from gazearm.study.term.page import Record
from gazearm.study.term.rungs import Rung
from gazearm.study.term.tally import Tally
from gazearm.study.term.visits import Visit

A4_TEXT_PX = 695


def term(weeks, folder):
    visits, drawing = [], folder / "drawing.svg"
    drawing.write_text('<svg xmlns="http://www.w3.org/2000/svg" width="90" height="60"><circle r="40"/></svg>')
    for week in range(weeks):
        visit = Visit(date(2026, 9, 8) + timedelta(weeks=week), prompting=["physical", "spoken"][week % 2 :])
        for rung, activity in (Rung.of("play", 8), "knock-down"), (Rung.of("steer", 2 + 2 * (week > 5)), ""):
            looks_s = {(side, height): 10.0 + side * height for side in range(3) for height in range(3)}
            tally = Tally(600 + len(rung.label), 400, 600.0 * (week < 2), choices=10 + week, left=4, right=6 + week)
            tally.waits_s, tally.looks_s = [9 / (1 + week)], looks_s
            visit.done[rung, activity] = tally
        visit.ratings["Chooses between two toys"] = 1 + 4 * week // weeks
        visit.notes = ["Laughed when the tower fell.", "W" * 300][: week % 3]
        visits.append(visit)
    return Record(
        "Simulated child", visits, [(visit.day, drawing) for visit in visits[:3]], ["a log is damaged"] * (weeks == 1)
    )


@pytest.mark.parametrize("weeks", [0, 1, 12, 30])
def test_the_page_is_accessible_and_fits_a_small_screen_and_a4(weeks, open_page, serious_faults, tmp_path):
    (tmp_path / "page.html").write_bytes(term(weeks, tmp_path).page().encode())
    page = open_page((tmp_path / "page.html").as_uri(), (1366, 650))
    assert serious_faults(page) == []
    assert page.evaluate("[...document.images].filter((image) => image.naturalWidth).length") == min(weeks, 3)
    assert page.evaluate("document.documentElement.scrollWidth") <= 1366
    page.keyboard.press("End")
    page.wait_for_function("() => scrollY + innerHeight >= document.documentElement.scrollHeight - 1")
    page.emulate_media(media="print")
    page.set_viewport_size({"width": A4_TEXT_PX, "height": 1000})
    assert page.evaluate("document.documentElement.scrollWidth") <= A4_TEXT_PX
    if weeks <= 12 and page.context.browser.browser_type.name == "chromium":
        assert len(re.findall(rb"/Type /Page\b", page.pdf(prefer_css_page_size=True))) <= (1, 2, 3)[min(weeks, 2)]
