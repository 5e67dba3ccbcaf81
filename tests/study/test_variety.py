"""Designs beyond one reach, and exports that stand alone."""

import csv
import json
import math
import re
import tarfile
import unicodedata
from collections import Counter
from datetime import UTC, datetime
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from gazearm import examples
from gazearm.control.scene import Scene, load_scene
from gazearm.errors import InputError
from gazearm.sim.people.behaviour import Behaviour
from gazearm.study.analysis.export import export
from gazearm.study.analysis.report import write_report
from gazearm.study.design.protocol import Protocol, load_protocol
from gazearm.study.design.roster import Booking, read_roster
from gazearm.study.design.schedule import Planner
from gazearm.study.log.reader import open_log
from gazearm.study.run import replay
from gazearm.study.run.course import steps_of
from gazearm.study.run.recorder import recording
from gazearm.study.run.rehearsal import rehearse

LISTED = [{"name": "a", "targets": [{"at": (225, 70)}, {"at": (200, -140)}, {"at": (120, 240)}]}]


def exported(path, **options):
    with open_log(path) as log:
        files = export(log, path.parent / "export", **options)
    return {file.stem: pd.read_csv(file) for file in files if file.suffix == ".csv"}


@pytest.mark.parametrize(
    ("people", "asked", "counts"), [(3, {}, {1}), (6, {}, {2}), (3, {"target_order": "listed"}, {3})]
)
def test_each_listed_target_comes_in_each_place_equally_often_unless_asked(people, asked, counts):
    for seed in range(10):
        planner, peers = Planner(Protocol(conditions=LISTED, seed=seed, decoys=1, **asked), Scene()), []
        for number in range(people):
            peers.append(planner.plans(f"P{number}", 0, peers))
        assert set(Counter((plan.number, plan.target) for plans in peers for plan in plans).values()) == counts


def test_factors_visits_and_questions_make_the_steps():
    protocol = Protocol(
        visits=2,
        break_s=0,
        factors={"Dwell s": [0.3, 1], "scene": ["empty", "blocks"]},
        conditions=[{"name": "a", "trials": 1, "step_mm": 5}],
        fields=[{"name": "ease", "ask": "trial"}, {"name": "tired", "ask": "visit"}],
    )
    zone = {"corners": [(100, 250), (120, 250), (120, 270)]}
    planner = Planner(protocol, Scene(keep_out=[zone], limits={"speed_mm_s": 30}))
    plans = planner.plans("P", 0)
    assert [plan.condition for plan in plans[:4]] != [plan.condition for plan in plans[4:]]
    assert {"dwell_s": 1, "step_mm": 5}.items() < protocol.settings("dwell_s 1, scene blocks").items()
    scene = planner.tables["dwell_s 1, scene blocks"].scene
    assert (scene.obstacles, len(scene.keep_out), scene.limits.speed_mm_s) == (load_scene("blocks").obstacles, 1, 30)
    visit = f"calibration validation {'trial fields ' * 4}fields"
    assert " ".join(step.kind for step in steps_of(protocol, plans)) == f"consent {visit} visit {visit}"


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("dwell_s = 99", "dwell_s: .*less than"),
        ('mode = "jostick"', "choose from .*joystick"),
        ("directions = 2", "two-pictures"),
        ('task = "pointing"', "go together"),
        ("[factors]\nspeed = [1, 2]", "did you mean 'speed_mm_s'"),
        ("[factors]\ntrials = [1, 2]", "both a factor and"),
        ('[factors]\nmode = "step"', "two or more values"),
    ],
)
def test_a_bad_design_is_explained(tmp_path, lines, message):
    (tmp_path / "p.toml").write_text(f'[[conditions]]\nname = "a"\ntrials = 1\n{lines}')
    with pytest.raises(InputError, match=message):
        load_protocol(tmp_path / "p.toml")


@pytest.mark.parametrize("name", examples.names("protocols"))
def test_an_example_follows_a_shift_and_leaves_no_speed_to_chance(name):
    protocol = load_protocol(name)
    Planner(protocol, load_scene(protocol.scene))
    for settings in (protocol.settings(condition.name) for condition in protocol.conditions):
        assert settings["adapt"] and settings["speed_mm_s"] and settings["directions"]


def test_pointing_and_two_pictures_from_rehearsal_to_report(tmp_path):
    pointing = {"task": "pointing", "distances_mm": [60], "widths_mm": [5, 30], "trials": 6, "assistance": 0}
    conditions = [{"name": "point"} | pointing, {"name": "two", "task": "two-pictures", "trials": 2}]
    protocol = Protocol(decoys=1, order="listed", groups=[{"name": "a", "size": 1}], conditions=conditions)
    rehearse(protocol, tmp_path / "log.sqlite")
    tables = exported(tmp_path / "log.sqlite")
    pointed, two = (rows for _, rows in tables["trials"].groupby("condition"))
    assert set(pointed.outcome) == {"arrived", "missed"} and sorted(pointed.width_mm) == [5] * 3 + [30] * 3
    for trial in pointed.itertuples():
        assert math.dist((trial.start_x_mm, trial.start_y_mm), (trial.target_x_mm, trial.target_y_mm)) == pytest.approx(
            60
        )
        assert math.hypot(trial.end_along_mm, trial.end_across_mm) == pytest.approx(trial.end_error_mm, abs=1e-3)
        assert trial.first_move_s > 0.2 and trial.first_move_s + trial.movement_s + 1.5 < trial.time_s
    assert (tables["events"].kind == "guide").sum() == 3  # once for all the pointing
    assert list(two.outcome) == ["arrived"] * 2 and set(two.directions) == {2} and two.target_y_mm.prod() < 0
    with open_log(tmp_path) as log:
        write_report(log, tmp_path / "report.html")
        assert not any(replay.check(log, trial).different for trial in log.trials()[1:3])
    assert f"<td>{tables['throughput'].throughput_bits_s.mean():.2f}<" in (tmp_path / "report.html").read_text("utf-8")


def test_an_activity_is_a_task_beside_a_reach(tmp_path):
    conditions = [{"name": "toys", "task": "activity", "activity": "fetch", "trials": 2, "directions": 2}, LISTED[0]]
    rehearse(
        Protocol(order="listed", groups=[{"name": "a", "size": 1}], conditions=conditions), tmp_path / "log.sqlite"
    )
    trials = exported(tmp_path / "log.sqlite")["trials"]
    assert list(trials.outcome) == ["arrived"] * 5 and sorted(trials.routine[:2]) == ["ball", "car"]
    assert list(trials.wrong_selections[:2]) == [0, 0]
    with open_log(tmp_path) as log:
        write_report(log, tmp_path / "report.html")
        assert not replay.check(log, log.trials()[0]).different


def test_a_look_at_the_wrong_arrow_is_counted(tmp_path, monkeypatch):
    looks, reach = [(0.07, 0.5)] * 60, Behaviour.reach
    monkeypatch.setattr(Behaviour, "reach", lambda self, goal: looks.pop() if looks else reach(self, goal))
    condition = {"name": "a", "mode": "step", "targets": [{"at": (235, 80)}]}
    rehearse(Protocol(groups=[{"name": "a", "size": 1}], conditions=[condition]), tmp_path / "log.sqlite")
    tables = exported(tmp_path / "log.sqlite")
    (trial,), chosen = tables["trials"].itertuples(), list(tables["events"].query("kind == 'selected'").text)
    assert trial.wrong_selections == chosen.count("left") > 0 and (trial.distance_mm, trial.reversals) == (80, 1)


def test_an_export_stands_alone(small, rehearsed):
    with recording(rehearsed, small.model_copy(update={"title": "Corrected"}), simulated=True):
        pass
    tables, folder = exported(rehearsed), rehearsed.parent / "export"
    assert (again := load_protocol(folder / "protocol.toml")).title == "Corrected" and not again.changes_from(small)
    assert json.loads((folder / "study.json").read_bytes())["sessions"][0]["software"]["gazearm"]
    assert "tests <- list(c(trial = 2))" in (folder / "report.R").read_text("utf-8")
    assert list(tables["layouts"].query("item == 'target'").item_x_mm) == list(tables["trials"].target_x_mm)
    assert set(tables["screens"].query("item == 'left'").u) == {0.07}
    samples = tables["samples"].query("participant == 'SIM01'")
    utc = pd.to_datetime(samples.utc)
    assert abs((utc.iloc[0] - datetime.now(UTC)).total_seconds()) < 3600
    assert (
        (utc - utc.iloc[0]).dt.total_seconds() - (samples.monotonic_s - samples.monotonic_s.iloc[0])
    ).abs().max() < 0.002


def test_a_shared_export_has_no_pseudonym_free_text_or_date(small, rehearsed):
    with recording(rehearsed, small, simulated=True) as recorder:
        course = recorder.courses["SIM02"]
        recorder.note(course, "note", text="lives in Telltale")
        recorder.amend(course, course.steps[1], {"GMFCS": "II", "remark": "Telltale Road"}, "Telltale")
    whole, shared = exported(rehearsed), exported(rehearsed, share=True)
    for file in (rehearsed.parent / "export").iterdir():
        assert not re.search(r"SIM0|Telltale|\d{4}-\d\d-\d\d|seed", file.read_text("utf-8")), file.name
    assert sorted(shared["trials"].time_s) == sorted(whole["trials"].time_s)
    assert list(shared["wide"].participant) == sorted(set(shared["samples"].participant))
    assert list(shared["wide"].GMFCS.dropna()) == ["II"] and set(shared["trials"].session) == {1}


def test_a_log_of_the_first_release_exports_the_same_and_resumes_with_its_order_of_targets(tmp_path):
    """Release 0.1.0 wrote the log and its export, which must never be made again."""
    with tarfile.open(Path(__file__).with_name("format-1-exported.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")

    def table(file):
        return list(csv.reader(file.read_text("utf-8-sig").splitlines()))

    before = {file: table(file) for file in (tmp_path / "export").iterdir()}
    exported(tmp_path / "log.sqlite")
    for file, rows in before.items():
        assert [row[: len(rows[0])] for row in table(file)] == rows, file.name
    with open_log(tmp_path) as log:
        write_report(log, tmp_path / "report.html")
        as_typed = Protocol(**log.protocol.model_dump(exclude={"target_order"}))
    with recording(tmp_path / "log.sqlite", as_typed, simulated=True) as recorder:
        planner = Planner(as_typed, Scene())
        planner.keep_to(recorder.protocol)
        for course in recorder.courses.values():
            assert planner.plans(course.participant, course.order_row, recorder.peers("a")) == course.plans


def test_rosters_from_excel_and_with_accents(tmp_path):
    group = unicodedata.normalize("NFD", "contrôle")
    fields = [{"name": "âge", "range": [0, 99]}]
    protocol = Protocol(groups=[{"name": group}, {"name": "b"}], conditions=LISTED, fields=fields)
    book = openpyxl.Workbook()
    for row in (["March"], [], ["Pseudonym", "Group", "Âge"], [101, "Contrôle", 7.5]):
        book.active.append(row)
    book.create_sheet("Notes").append(["Nothing"])
    book.save(tmp_path / "r.xlsx")
    assert read_roster(tmp_path / "r.xlsx", protocol) == [Booking("101", group, {"âge": 7.5})]

    def from_excel(text, name="r.csv"):
        (tmp_path / name).write_bytes(text.encode("cp1252"))
        return read_roster(tmp_path / name, protocol)

    assert from_excel("pseudonym,group,prénom\r\nP1,b,Zoé\r\n") == [Booking("P1", "b", {})]
    for text in ("pseudonym,group\r\nP1,contrôle", "pseudonym,group,âge\r\nP1,b,7"):
        with pytest.raises(InputError, match="not UTF-8"):
            from_excel(text)
    with pytest.raises(InputError, match="not a workbook"):
        from_excel("pseudonym,group", "r.xlsx")
