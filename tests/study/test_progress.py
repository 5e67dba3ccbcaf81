"""Each figure of the progress page, against a count by hand of a scripted run."""

import contextlib
import csv
import io
import shutil
import sqlite3
from datetime import date, timedelta

import pytest

from gazearm.activities.play.sheet import Sheet
from gazearm.control.messages import Order
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import data_folder, write_atomically
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Profile, save_profile
from gazearm.live.chores import Chores
from gazearm.sim import Rig
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.person import load_person
from gazearm.study.analysis.export import export
from gazearm.study.log.reader import open_log
from gazearm.study.term.ladder import suggestion
from gazearm.study.term.page import Record, progress_csv, progress_page
from gazearm.study.term.rungs import Rung
from gazearm.study.term.tally import Tally
from gazearm.study.term.visits import Visit

MIDDLE, AWAY = (0.5, 0.5), (1.8, 0.5)


def table(content):
    return list(csv.DictReader(io.StringIO(content.decode("utf-8-sig"))))


def rows(name):
    return table(progress_csv(name))


def only_tally(name):
    (visit,) = Record.of(name).visits
    return visit.tally


def test_time_choices_sides_and_looks(free_use):
    with free_use() as session:
        rig = session.seat("Ada", mode="joystick", directions=4, speed_mm_s=20, dwell_s=1.0)
        for side in (1, 1, -1):
            session.look(MIDDLE, 3)
            session.look((0.5 - 0.43 * side, 0.5), 2)
        session.look(AWAY, 20)
        rig.order(Order("pause"))
        session.look((0.9, 0.9), 30)
    tally = only_tally("ada")
    assert tally.control_s == pytest.approx(35, abs=0.1)
    assert tally.engaged_s == pytest.approx(14 + 10, abs=0.3)  # the last choice came 14 s in
    assert (tally.choices, tally.left, tally.right) == (3, 2, 1)
    assert tally.waits_s[0] == pytest.approx(3 + 1, abs=0.15)
    assert tally.response_s == pytest.approx(3 + 1, abs=0.6)  # less the time that the arm took to stop
    assert tally.looks_by_side() == pytest.approx([4 / 15, 9 / 15, 2 / 15], abs=0.01)
    (row,) = rows("Ada")
    assert (row["date"], row["rung"], row["arm"]) == ("2026-09-08", "Joystick with 4 arrows", "simulated")
    assert (row["minutes_with_arm"], row["minutes_engaged"], row["reaches"]) == ("0.6", "0.4", "")
    assert (row["looked_middle_left_percent"], row["looked_bottom_right_percent"]) == ("27", "0")
    assert "The arm was simulated at every visit" in progress_page("Ada")


def test_pictures_count_by_side_and_a_partner_s_turn_does_not(free_use):
    with free_use() as session:
        rig = session.seat("Ada", "knock-down", directions=2)
        session.look(MIDDLE, 1)
        sides = {name: "left" if u < 0.5 else "right" for name, (u, _) in rig.choices.items()}
        for name in ("tower", "tower", "skittles"):
            session.look(rig.choices[name], 1.5)
            session.look(MIDDLE, 11)
        rig.order(Order("play", routine="skittles"))
        session.look(MIDDLE, 2)
    assert sum(event.kind == "selected" for event in session.events) == 4
    (row,) = rows("Ada")
    assert (row["rung"], row["activity"], row["choices"]) == ("Two pictures", "knock-down", "3")
    assert (row[f"choices_{sides['tower']}"], row[f"choices_{sides['skittles']}"]) == ("2", "1")
    assert row["pictures_chosen"] == "tower: 2; skittles: 1"


def test_reaches_follow_an_object_that_is_moved(free_use):
    first, second, free = (235, 90), (235, -90), (280, 0)
    with free_use() as session:
        rig = session.seat("Ada", objects=[first, second])
        person = Behaviour(load_person("expert"), rig)

        def until(done, look):
            for _ in range(1500):
                person.see(rig.tip)
                if done():
                    return session.look(MIDDLE, 1)
                session.look(look(), 1 / 30)
            pytest.fail("the script did not get there")

        def reach(place):
            until(lambda: person.is_at(place), lambda: person.reach(place))

        reach(second)
        reach(free)  # nothing is there
        until(lambda: "placed" in [each.kind for each in session.events], lambda: person.fetch(first, free))
        session.look(MIDDLE, 3)
        reach(first)  # nor there, by now
        reach(free)
    assert (only_tally("Ada").reaches, only_tally("Ada").moved) == (3, 1)


def test_the_first_release_s_log_counts_in_full(first_release_log):
    (hers,), (his,) = rows("Quokka"), rows("Wombat")
    assert (hers["date"], hers["rung"], hers["choices_left"], hers["choices_right"]) == (
        "2027-01-02", "Two pictures", "2", "1",
    )  # fmt: skip
    assert only_tally("Quokka").engaged_s == pytest.approx(12.3, abs=0.2)
    assert only_tally("Quokka").looks_by_side() == pytest.approx([2 / 12.3, 9.3 / 12.3, 1 / 12.3], abs=0.02)
    assert (his["rung"], his["choices"]) == ("Steer with 4 arrows", "1")
    assert "Wombat" not in progress_page("Quokka")


def test_a_free_use_export_gives_the_controls_that_were_used_and_the_date(first_release_log, free_use, tmp_path):
    with open_log(first_release_log) as log:
        export(log, tmp_path / "out")
        export(log, tmp_path / "shared", share=True)
    hers = table((tmp_path / "out" / "trials.csv").read_bytes())[0]
    assert (hers["directions"], hers["controls"], hers["date"]) == ("2", "Two pictures", "2027-01-02")
    assert "directions = 2" in (tmp_path / "out" / "events.csv").read_text("utf-8-sig")
    assert b"2027" not in (tmp_path / "shared" / "trials.csv").read_bytes()

    with free_use() as session:
        rig = session.seat("Ada", "fetch", mode="play")
        session.look(AWAY, 1)
        rig.order(Order("configure", settings=Settings(directions=2)))
        rig.order(Order("start"))
        session.look(AWAY, 2)
        session.note("rating", goal="Looks", score=3)
    with open_log(session.path) as log:
        export(log, tmp_path / "out")
    (row,) = table((tmp_path / "out" / "trials.csv").read_bytes())
    assert (row["mode"], row["controls"], row["activity"]) == ("steer", "Play > Two pictures", "fetch")
    assert "Looks: Often" in (tmp_path / "out" / "notes.csv").read_text("utf-8-sig")


def test_a_day_is_one_visit_whatever_its_turns_logs_and_copies(free_use):
    for started in ("2026-09-08T00:10:00+10:00", "2026-09-08T15:00:00+10:00", "2026-09-15T23:59:58+10:00"):
        with free_use(started) as session:
            for name in ("Ada", "Bo", "ADA"):
                session.seat(name, directions=2)
                session.look(MIDDLE, 3)
    shutil.copy(session.path, session.path.with_name("a copy.sqlite"))
    visits = Record.of("Ada").visits
    assert [visit.day.day for visit in visits] == [8, 15, 16]
    assert [visit.tally.control_s for visit in visits] == pytest.approx([12, 2, 4], abs=0.2)


def test_what_the_therapist_records_stays_text(free_use):
    with free_use() as session:
        session.seat("Ada")
        session.note("note", text='=HYPERLINK("x") <script>alert(1)</script>')
        session.look(MIDDLE, 0.2)
        for level in ("physical", "physical", "spoken"):
            session.note("prompting", level=level)
        session.note("rating", goal="<b>Looks</b>", score=1)
        session.note("rating", goal="<b>looks</b>", score=3)
    (row,), page = rows("Ada"), progress_page("Ada")
    assert row["notes"].startswith("'=HYPERLINK")
    assert (row["prompting"], row["ratings"]) == ("With physical help; With spoken prompts", "<b>Looks</b>: Often")
    assert "&lt;script&gt;" in page and "<script" not in page and "<b>Looks" not in page


def test_gaze_with_no_up_and_down_is_shown_in_three_parts(free_use):
    with free_use() as session:
        session.seat("Ada", directions=2, gaze_model=GazeModel().unbiased(vertical=False))
        session.look(MIDDLE, 1)
    (row,) = rows("Ada")
    assert (row["looked_middle_percent"], row["looked_middle_middle_percent"]) == ("100", "")


def test_a_study_is_a_visit_and_a_rehearsal_is_not(real_study, rehearsed):
    with open_log(real_study) as log:
        arrived = sum(each["participant"] == "SIM03" and each["outcome"] == "arrived" for each in log.trials())
        timed_s = sum(each["time_s"] for each in log.trials() if each["participant"] == "SIM03")
    assert {row["activity"] for row in rows("SIM03")} == {"a study"}
    tallies = [visit.tally for visit in Record.of("SIM03").visits]
    assert sum(tally.reaches for tally in tallies) == arrived > 0
    assert sum(tally.control_s for tally in tallies) == pytest.approx(timed_s, abs=0.4)
    shutil.copy(rehearsed, real_study)
    with pytest.raises(InputError, match="Nothing is held on 'SIM03'"):
        progress_page("SIM03")


def test_a_drawing_is_on_its_owner_s_page_alone():
    rig, chores = Rig(activity="draw"), Chores()
    for name in ("Ada", "Bo"):
        save_profile(Profile(name))
    sheet = Sheet(rig.controller.activity.paper, rig.scene.facing, chores.disk.submit, "Ada")
    for look in (rig.button("pen"), rig.arrow(0, 1), MIDDLE):
        for _ in range(75):
            rig.step(look)
            sheet.follow(rig.arm.state())
    chores.disk.submit(print).result()
    chores.close()
    assert [progress_page(name).count("data:image/svg+xml") for name in ("Ada", "Bo")] == [1, 0]
    assert "has not had a turn with the arm yet" in progress_page("Bo")


@pytest.mark.parametrize("damage", ["cut", "UPDATE ticks SET t = 'soon'", "UPDATE segments SET setup = '{}'"])
def test_a_damaged_log_is_owned_up_to(first_release_log, damage):
    save_profile(Profile("Ada"))
    if damage == "cut":
        write_atomically(first_release_log, first_release_log.read_bytes()[:-100])
    else:
        with contextlib.closing(sqlite3.connect(first_release_log)) as db, db:
            db.execute(damage)
    write_atomically(data_folder() / "logs" / "empty.sqlite", b"")
    assert "1 file of recordings could not be read" in progress_page("Quokka")
    assert "could not be read" not in progress_page("Ada")


GOOD = {"control_s": 600, "engaged_s": 400, "choices": 12, "left": 3, "right": 9}
FLAT = {"looks_s": {(1, None): 100.0}}


@pytest.mark.parametrize(
    ("controls", "weeks", "way", "other"),
    [
        (("steer", 2), [{}, {}, {}], "up", "Steer with 4 arrows"),
        (("steer", 2), [{"choices": 0}, {}, {}, {}], "up", "Steer with 4 arrows"),
        (("steer", 2), [{}, {}], "wait", None),
        (("steer", 2), [{}, {}, {"control_s": 100}], "wait", None),
        (("steer", 2), [{}, {"left": 2}, {}], "stay", None),
        (("steer", 2), [{}, {}, {"engaged_s": 300}], "stay", None),
        (("steer", 2), [{}, {}, {"prompting": ["physical", "none"]}], "stay", None),
        (("steer", 2), [{}, {}, {"choices": 4}], "stay", None),
        (("steer", 2), [{"choices": 4}, {"choices": 4}], "down", "Play"),
        (("play", 8), [{"left": 0, "right": 0}] * 3, "up", "Two pictures"),
        (("play", 8), [{"choices": 0}] * 3, "stay", None),
        (("steer", 4), [{"with_objects_s": 600, "reaches": 3}] * 3, "up", "Steer with 8 arrows"),
        (("steer", 4), [{"with_objects_s": 600, "reaches": 2}] * 3, "stay", None),
        (("steer", 8), [{"with_objects_s": 600}] * 2, "down", "Steer with 4 arrows"),
        (("steer", 4), [FLAT] * 3, "top", None),
        (("point", 8), [{}] * 3, "top", None),
    ],
)
def test_the_ladder(controls, weeks, way, other):
    visits = []
    for number, changes in enumerate(map(dict, weeks)):
        visits.append(Visit(date(2026, 9, 1) + timedelta(weeks=number), prompting=changes.pop("prompting", [])))
        visits[-1].done[Rung.of(*controls), ""] = Tally(**GOOD | changes)
    found = suggestion(visits)
    assert (found.way, found.other and found.other.label) == (way, other)
    page = Record("Ada", visits, [], []).page()
    assert f"“{other or Rung.of(*controls).label}”" in page.partition("What to try next")[2].partition("</b>")[0]
