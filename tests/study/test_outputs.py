import base64
import contextlib
import html
import re
import shutil
import sqlite3
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from gazearm.control.scene import Scene
from gazearm.errors import InputError
from gazearm.study.analysis.effects import Choices
from gazearm.study.analysis.export import export
from gazearm.study.analysis.report import write_report
from gazearm.study.anova import mixed_anova
from gazearm.study.design.protocol import Protocol
from gazearm.study.design.schedule import Planner
from gazearm.study.log.reader import create_log, open_log
from gazearm.study.run.recorder import recording
from gazearm.study.run.rehearsal import recast, rehearse


def exported(path):
    with open_log(path) as log:
        return {file.stem: pd.read_csv(file) for file in export(log, path.parent / "export") if file.suffix == ".csv"}


def reported(path, **choices):
    with open_log(path) as log:
        findings = write_report(log, path.with_name("report.html"), Choices(**choices))
    return findings, path.with_name("report.html").read_text("utf-8")


def test_the_tables_agree_with_each_other_and_with_the_dictionary(rehearsed):
    tables = exported(rehearsed)
    dictionary = tables.pop("dictionary")
    for name, table in tables.items():
        assert list(table) == list(dictionary[dictionary.file == f"{name}.csv"].variable)
        assert set(table.simulated) == (set() if name == "throughput" else {1})
    trials = tables["trials"].set_index(["participant", "trial"])
    for key, samples in tables["samples"].groupby(["participant", "trial"]):
        trial, path = trials.loc[key], samples[["x_mm", "y_mm"]].to_numpy()
        assert samples.since_cue_s.iloc[-1] == pytest.approx(trial.time_s, abs=1e-3)
        assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() == pytest.approx(trial.path_mm, abs=0.5)
        assert np.linalg.norm(path[-1] - path[0]) / trial.path_mm == pytest.approx(trial.path_efficiency, abs=0.01)
        assert np.linalg.norm(path[0] - (trial.start_x_mm, trial.start_y_mm)) < 1
        assert np.linalg.norm(path[-16:] - (trial.target_x_mm, trial.target_y_mm), axis=1).max() <= 15.1
    assert list(tables["wide"].time_s_2) == list(trials.xs(2, level="trial").time_s)


def test_time_outs_and_logarithms_enter_the_test_as_stated(rehearsed):
    with contextlib.closing(sqlite3.connect(rehearsed)) as db, db:
        db.execute("UPDATE trials SET outcome = 'timed_out', time_s = 30 WHERE participant = 'SIM01' AND position = 1")
    trials = exported(rehearsed)["trials"]
    (finding,), page = reported(rehearsed, log_times=True)
    expected = mixed_anova(trials.assign(y=np.log(trials.time_s)), "y", "participant", "group", "trial")
    assert finding.anova.between.f == pytest.approx(expected.between.f, rel=1e-4)
    assert "1 trial timed out" in page
    assert "at the time limit" in page
    assert "natural logarithm" in page
    (finding,), page = reported(rehearsed, drop_timeouts=True)
    assert finding.anova is None
    assert "cannot support a test" in page


def test_a_redone_attempt_is_kept_but_not_analysed(small, rehearsed):
    with recording(rehearsed, small, simulated=True) as recorder:
        recorder.redo(recorder.courses["SIM03"], 1, "sneezed")
    assert "1 trial missing" in reported(rehearsed)[1]
    rehearse(small, rehearsed)
    tables = exported(rehearsed)
    attempts = tables["trials"].query("participant == 'SIM03' and trial == 1")
    assert attempts[["attempt", "redone", "counts"]].to_numpy().tolist() == [[1, 1, 0], [2, 0, 1]]
    assert tables["wide"].time_s_1[2] == attempts.time_s.iloc[1]


def test_what_people_type_stays_text(tmp_path):
    texts = ["=HYPERLINK(A1)", "<script>alert(1)</script> $x^$ {{ 7 }}", '-2+3, "é"\n@x', "_日本語\x01"]
    protocol = Protocol(
        title=texts[1],
        groups=[{"name": text, "size": 1} for text in texts[1::2]],
        conditions=[{"name": text, "trials": 1, "time_limit_s": 1} for text in texts[:2]],
        fields=[{"name": name} for name in (texts[0], "group", "1 to")],
    )
    path = tmp_path / "log.sqlite"
    rehearse(protocol, path)
    with recording(path, protocol, simulated=True) as recorder:
        for text in texts:
            recorder.note(recorder.courses["SIM01"], "adverse", text=text)
    tables, page = exported(path), reported(path)[1]
    assert list(tables["notes"].query("kind == 'adverse'").text) == ["'" + texts[0], texts[1], "'" + texts[2], texts[3]]
    for table in tables.values():
        assert not any(cell.startswith(tuple("=+-@")) for cell in table.to_numpy().flat if isinstance(cell, str))
    assert all(re.fullmatch(r"[A-Za-z]\w{0,63}", name) for name in tables["wide"])
    assert "<script" not in page
    assert all(text in html.unescape(page) for text in texts)
    figures = [ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r'base64,([^"]+)', page)]
    assert len(figures) == 3
    for figure in figures:
        assert "Simulated people" in (words := " ".join(figure.itertext()))
        assert "$x^$" in words


def test_a_study_with_nobody_in_it_reports_that(small, tmp_path):
    create_log(tmp_path / "log.sqlite", small)
    assert exported(tmp_path / "log.sqlite")["trials"].empty
    page = reported(tmp_path / "log.sqlite")[1]
    assert "cannot support a test" in page
    assert "imulated" not in page.split("</style>")[1]


def test_nothing_but_an_earlier_output_is_overwritten(rehearsed):
    exported(rehearsed)
    exported(rehearsed)
    (rehearsed.parent / "export" / "notes.csv").write_text("mine")
    with pytest.raises(InputError, match="not as gazearm wrote it"):
        exported(rehearsed)
    with open_log(rehearsed) as log, pytest.raises(InputError, match=r"must end in \.html"):
        write_report(log, rehearsed)


def test_a_rehearsal_replaces_no_real_results_and_no_page_of_the_user_s(rehearsed, tmp_path):
    real, folder = shutil.copy(rehearsed, tmp_path / "real.sqlite"), tmp_path / "results"
    with contextlib.closing(sqlite3.connect(real)) as db, db:
        db.execute("UPDATE study SET simulated = 0")
    with open_log(real) as log:
        export(log, folder)
        write_report(log, folder / "report.html")
    (folder / "paper.html").write_text("<h1>A paper</h1>")
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with open_log(rehearsed) as log:
        with pytest.raises(InputError, match="real results"):
            export(log, folder)
        for name, message in (("report.html", "real results"), ("paper.html", "not a report")):
            with pytest.raises(InputError, match=message):
                write_report(log, folder / name)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_a_faulty_person_leaves_the_earlier_rehearsal(small, rehearsed, tmp_path):
    (tmp_path / "person.toml").write_text('cognitive_model = "mail"')
    before = rehearsed.read_bytes()
    with pytest.raises(InputError):
        rehearse(recast(small, [str(tmp_path / "person.toml")]), rehearsed)
    assert rehearsed.read_bytes() == before


@pytest.mark.parametrize(("size", "claim"), [(2, "a balanced Latin square"), (3, "only partly balanced")])
def test_the_report_claims_a_balanced_order_only_if_there_was_one(tmp_path, size, claim):
    protocol = Protocol(conditions=[{"name": name, "trials": 1} for name in "ab"])
    with recording(tmp_path / "log.sqlite", protocol) as recorder:
        recorder.begin_session(lambda: 0.0, gaze="Pointer", arm="Simulated arm")
        for number in range(size):
            row = recorder.next_order_row("all")
            course = recorder.enrol(f"P{number}", "all", row, Planner(protocol, Scene()).plans(f"P{number}", row))
            recorder.note(course, "consent", course.step, given="consent")
        recorder.enrol("Declined", "all", 0, [])
    with open_log(tmp_path / "log.sqlite") as log:
        write_report(log, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert claim in page and f"{size} participants took part" in page
