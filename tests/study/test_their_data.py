"""Exporting, importing and forgetting a person."""

import contextlib
import io
import json
import shutil
import sqlite3
import zipfile
from datetime import date

import pytest

from gazearm.errors import InputError
from gazearm.files import data_folder, write_atomically
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Profile, load_profile, save_profile
from gazearm.people import drawings_folder, keepsakes_folder, list_profiles, profile_path
from gazearm.study.analysis.export import export
from gazearm.study.analysis.report import write_report
from gazearm.study.log.reader import export_folder, open_log, sole_writer, withdrawal_digest
from gazearm.study.log.withdrawal import withdraw
from gazearm.study.run import replay
from gazearm.study.term.archive import export_person, import_person
from gazearm.study.term.forgetting import forget
from gazearm.study.term.notes import DatedNote, removable_notes, remove_notes
from gazearm.study.term.page import Record, progress_csv, progress_page

# Each person's name, and what else is only theirs: from the first release's log, and from the sessions below.
MARKS = {
    "Quokka": ["quokka", "0.54321", "23.456", "loves marmalade", "quince-picture"],
    "Wombat": ["wombat", "0.45678", "34.567", "hates porridge", "walnut-picture"],
}


def stored():
    return {path: path.read_bytes() for path in data_folder().rglob("*") if path.is_file()}


def found(marks, contents):
    return [(mark, name) for name, content in contents.items() for mark in marks if mark.encode() in content.lower()]


def members(archive):
    with zipfile.ZipFile(io.BytesIO(archive)) as opened:
        return {name: opened.read(name) for name in opened.namelist()}


def zipped(files, method=zipfile.ZIP_DEFLATED):
    with zipfile.ZipFile(content := io.BytesIO(), "w", method) as archive:
        for name, each in files.items():
            archive.writestr(name, each)
    return content.getvalue()


@pytest.fixture
def two_people(first_release_log, free_use):
    for day, names in ((8, MARKS), (15, ["Quokka"])):
        with free_use(f"2026-09-{day:02}T10:00:00+01:00") as session:
            for name in names:
                _, persistence, step_mm, note, _ = MARKS[name]
                session.seat(name, gaze_model=GazeModel(persistence=float(persistence)), step_mm=float(step_mm))
                session.look((0.07, 0.5), 1)
                session.note("note", text=note)
    for name, marks in MARKS.items():
        save_profile(Profile(name, settings={"step_mm": float(marks[2])}))
        write_atomically(keepsakes_folder(name) / "picture-to-look-at", marks[4].encode())
        write_atomically(keepsakes_folder(name) / "last-visit.json", b"{}")
        write_atomically(drawings_folder(name) / "2026-09-08 10.01.00.svg", f"<svg>{marks[4]}</svg>".encode())


@pytest.fixture
def elsewhere(monkeypatch, tmp_path):
    """Call it to move to another computer."""
    return lambda: monkeypatch.setenv("GAZEARM_HOME", str(tmp_path / "another"))


@pytest.mark.parametrize(("name", "other"), [list(MARKS), list(reversed(MARKS))])
def test_an_archive_has_all_of_theirs_and_nothing_of_anyone_else(two_people, elsewhere, name, other):
    page, figures, profile, archive = progress_page(name), progress_csv(name), load_profile(name), export_person(name)
    assert {mark for mark, _ in found(MARKS[name], members(archive))} == set(MARKS[name])
    assert not found(MARKS[other], members(archive))
    assert members(archive)["progress.html"] == page.encode()
    elsewhere()
    assert import_person(archive) == name
    assert (progress_page(name), progress_csv(name), load_profile(name)) == (page, figures, profile)
    assert (keepsakes_folder(name) / "last-visit.json").exists()
    before = stored()
    assert (import_person(archive), stored()) == (name, before)


def test_a_study_travels_without_the_others_and_still_replays(real_study, elsewhere):
    withdraw(real_study, "SIM01")
    page, archive = progress_page("SIM03"), export_person("sim03")
    assert not found(["sim01", "sim02", "sim04", withdrawal_digest("SIM01")], members(archive))
    elsewhere()
    import_person(archive)
    assert progress_page("SIM03") == page
    (path,) = stored()
    with open_log(path) as log:
        assert not replay.check(log, replay.chosen_trials(log)[0]).different
    forget("SIM03")
    assert not stored()


def test_someone_who_comes_back_gains_the_new_visits_and_loses_nothing(two_people, free_use, monkeypatch, elsewhere):
    school, archive = data_folder(), export_person("Quokka")
    elsewhere()
    import_person(archive)
    save_profile(Profile("Quokka", settings={"dwell_s": 2}))
    with free_use("2026-10-01T10:00:00+01:00") as session:
        session.seat("Quokka")
        session.look((0.5, 0.5), 1)
    page, archive = progress_page("Quokka"), export_person("Quokka")
    monkeypatch.setenv("GAZEARM_HOME", str(school))
    before = stored()
    import_person(archive)
    assert (progress_page("Quokka"), len(Record.of("Quokka").visits)) == (page, 4)
    assert stored().items() > before.items() and len(stored()) == len(before) + 1


def test_a_namesake_is_never_merged(two_people, elsewhere):
    figures, archive = progress_csv("Quokka"), export_person("Quokka")
    elsewhere()
    save_profile(Profile("quokka"))
    before = stored()
    with pytest.raises(InputError, match="may be someone else"):
        import_person(archive)
    assert stored() == before
    assert import_person(archive, "Zoë") == load_profile("zoë").name == "Zoë"
    assert progress_csv("Zoë") == figures.replace(b"Quokka", "Zoë".encode())
    assert not Record.of("quokka").visits


def test_a_note_is_removed_from_every_copy_of_its_log_and_the_rest_stay(two_people):
    shutil.copy(data_folder() / "logs" / "1.sqlite", data_folder() / "logs" / "copy.sqlite")
    later, earlier = (DatedNote(date(2026, 9, day), "loves marmalade") for day in (15, 8))
    others, tallies = progress_page("Wombat"), [visit.tally for visit in Record.of("Quokka").visits]
    assert removable_notes("quokka") == [later, earlier]
    assert remove_notes("Wombat", [earlier]) == 0
    assert remove_notes("Quokka", [earlier]) == 1
    visits = Record.of("Quokka").visits
    assert [visit.notes for visit in visits[:2]] == [[], [later.text]]
    assert ([visit.tally for visit in visits], progress_page("Wombat")) == (tallies, others)
    assert remove_notes("Quokka", [later, earlier]) == 1
    assert not found([later.text], stored())


def test_a_study_keeps_its_notes(real_study):
    with open_log(real_study) as log, log.db:
        noted = "SELECT session, participant, t, 'note', '{\"text\": \"Sneezed\"}' FROM entries LIMIT 1"
        name = log.db.execute(noted).fetchone()[1]
        log.db.execute(f"INSERT INTO entries (session, participant, t, kind, data) {noted}")
    (visit,) = Record.of(name).visits
    assert (removable_notes(name), remove_notes(name, [DatedNote(visit.day, "Sneezed")])) == ([], 0)
    assert "Sneezed" in progress_page(name)


def test_an_archive_that_was_unzipped_and_zipped_again_is_the_same(two_people, elsewhere):
    page, files = progress_page("Quokka"), members(export_person("Quokka"))
    litter = {"__MACOSX/Q/._person.json": b"x", "Q/keepsakes/.DS_Store": b"x", "Q/logs/": b"", "Q/logs/Thumbs.db": b"x"}
    elsewhere()
    import_person(zipped({f"Q/{name}": content for name, content in files.items()} | litter))
    assert progress_page("Quokka") == page


def with_log(files, script):
    name = max(name for name in files if name.startswith("logs/"))
    with contextlib.closing(sqlite3.connect(":memory:")) as db:
        db.deserialize(files[name])
        db.executescript(script)
        return zipped(files | {name: db.serialize()})


ENDLESS = "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i FROM n) SELECT NULL protocol, max(i) FROM n"
BAD_ARCHIVES = [
    ("not a person's archive", lambda files: b"a letter"),
    ("not a person's archive", lambda files: zipped({"photo.jpg": b"x"})),
    ("not a person's archive", lambda files: zipped(files, zipfile.ZIP_BZIP2)),
    ("not a person's archive", lambda files: zipped(files | {"keepsakes/drawings": b"x"})),
    ("only partly copied", lambda files: zipped(files)[:-200]),
    ("newer gazearm", lambda files: zipped(files | {"person.json": json.dumps({"gazearm_person": 2})})),
    ("cannot name", lambda files: zipped(files | {"person.json": json.dumps({"gazearm_person": 1, "name": "../x"})})),
    ("unsafe name", lambda files: zipped(files | {"keepsakes/../Wombat.json": b"x"})),
    ("unsafe name", lambda files: zipped(files | {"keepsakes/C:x": b"x"})),
    ("would unpack to", lambda files: zipped(files | {"logs/big.sqlite": bytes(60_000_000)})),
    ("20,000 files", lambda files: zipped(dict.fromkeys(map(str, range(20_001)), b""), zipfile.ZIP_STORED)),
    ("profile in the archive is damaged", lambda files: zipped(files | {"profile.json": b"{"})),
    ("not a gazearm log", lambda files: zipped(files | {"logs/z.sqlite": b"x" * 4096})),
    ("not as gazearm wrote", lambda files: with_log(files, f"DROP TABLE study; CREATE VIEW study AS {ENDLESS}")),
    ("has been changed", lambda files: with_log(files, "DELETE FROM study")),
    ("has been changed", lambda files: with_log(files, "UPDATE sessions SET started = '2026-01-01'")),
    ("has been changed", lambda files: with_log(files, "UPDATE ticks SET t = 1e300")),
    ("is not theirs", lambda files: with_log(files, "UPDATE participants SET participant = 'Wombat'")),
]


def test_a_bad_archive_is_refused_and_leaves_nothing(two_people, elsewhere):
    files = members(export_person("Quokka"))
    elsewhere()
    for message, made in BAD_ARCHIVES:
        with pytest.raises(InputError, match=message):
            import_person(made(files))
        assert not stored()


def test_forgetting_leaves_nothing_of_them_and_all_of_the_others(two_people, first_release_log, real_study, tmp_path):
    home = data_folder()
    with contextlib.closing(sqlite3.connect(real_study)) as db, db:
        for table in ("participants", "plans", "entries", "segments", "trials"):
            db.execute(f"UPDATE {table} SET participant = 'Quokka' WHERE participant = 'SIM01'")
    withdrawn_from = home / "studies" / "earlier" / "log.sqlite"
    write_atomically(withdrawn_from, real_study.read_bytes())
    with contextlib.closing(sqlite3.connect(withdrawn_from)) as db, db:
        db.execute("UPDATE sessions SET started = '2025-01-01T10:00:00+00:00'")
    kept = {path: path.read_bytes() for path in (home / "profiles").rglob("*") if path.is_file()}
    withdraw(withdrawn_from, "Quokka")
    for path, content in kept.items():
        write_atomically(path, content)
    for path in (first_release_log, home / "logs" / "2.sqlite", real_study):
        with open_log(path) as log:
            export(log, export_folder(path))
    with open_log(real_study) as log:
        write_report(log, home / "for Friday.html")
        export(log, tmp_path / "quokka")
    litter = {
        "page.html": progress_page("Quokka").encode(),
        "figures.csv": progress_csv("Quokka"),
        "archive.zip": export_person("Quokka"),
        "profiles/.draft-0a.tmp": profile_path("Quokka").read_bytes(),
        "logs/gone.sqlite-journal": first_release_log.read_bytes(),
        "logs/copies/old.sqlite": first_release_log.read_bytes(),
        "his.html": progress_page("Wombat").encode(),
    }
    for name, content in litter.items():
        write_atomically(home / name, content)
    others = {name: (progress_page(name), progress_csv(name)) for name in ("Wombat", "SIM02")}

    said = forget("QUOKKA")
    assert not found([*MARKS["Quokka"], withdrawal_digest("Quokka")], stored())
    assert not [path for path in home.rglob("*") if "quokka" in path.name.lower() or path.name[:2] in ("2.", "2-")]
    assert {name: (progress_page(name), progress_csv(name)) for name in others} == others
    assert (list_profiles(), (home / "his.html").exists(), (home / "archive.zip").exists()) == (["Wombat"], True, False)
    assert b"Wombat" in (export_folder(first_release_log) / "trials.csv").read_bytes()
    assert b"SIM02" in (home / "for Friday.html").read_bytes()
    assert "part of 6 logs" in said and str(tmp_path / "quokka") in said and "also appears" not in said
    with pytest.raises(InputError, match="Nothing is held on 'Quokka'"):
        forget("Quokka")


def test_a_log_that_is_in_use_or_damaged_stops_it_before_anything_goes(two_people, first_release_log):
    before = stored()
    with sole_writer(first_release_log), pytest.raises(InputError, match=r"Nothing was erased\. Another gazearm"):
        forget("Quokka")
    write_atomically(cut := data_folder() / "logs" / "cut.sqlite", before[first_release_log][:-100])
    for action in (forget, export_person):
        with pytest.raises(InputError, match=r"Nothing was e.*cut\.sqlite is damaged"):
            action("Quokka")
    cut.unlink()
    assert stored() == before


def test_someone_with_no_profile_is_forgotten_and_a_simulated_namesake_is_not(two_people, rehearsed):
    profile_path("Wombat").unlink()
    forget("wombat")
    assert not found(MARKS["Wombat"], stored())
    save_profile(Profile("SIM01"))
    rehearsal = shutil.copy(rehearsed, data_folder() / "logs" / "rehearsal.sqlite")
    forget("SIM01")
    assert rehearsal.read_bytes() == rehearsed.read_bytes()


def test_their_name_in_what_is_not_theirs_is_left_and_pointed_out(free_use):
    with free_use() as session:
        for name in ("P1", "P10"):
            session.seat(name)
        session.note("note", text="Took turns with p1.")
    for name, roster in {"roster.csv": "P1,a\nP10,b", "other.csv": "P10,b"}.items():
        write_atomically(data_folder() / name, roster.encode())
    page, said = progress_page("P10"), forget("P1")
    assert progress_page("P10") == page
    assert "roster.csv" in said and session.path.name in said and "other.csv" not in said
