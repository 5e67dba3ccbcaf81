import lzma
import subprocess
import sys
from pathlib import Path

import pytest
from typer.testing import CliRunner

from gazearm.cli.main import app
from gazearm.errors import InputError
from gazearm.files import data_folder, write_atomically
from gazearm.gaze.profile import Profile, save_profile
from gazearm.people import list_profiles


def gazearm(*words, typed=None):
    result = CliRunner().invoke(app, words, input=typed, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.output


@pytest.fixture(autouse=True)
def quokka(private_home, tmp_path, monkeypatch):
    packed = Path(__file__).parents[1] / "study" / "format-1-free-use.sqlite.xz"
    write_atomically(data_folder() / "logs" / "first.sqlite", lzma.decompress(packed.read_bytes()))
    save_profile(Profile("Quokka"))
    monkeypatch.chdir(tmp_path)


def test_progress_is_saved_as_a_page_or_as_figures():
    for _ in range(2):
        assert "Saved 1 visit of Quokka" in gazearm("progress", "quokka", "--out", "page.html")
    gazearm("progress", "quokka", "--out", "FIGURES.CSV")
    gazearm("progress", "quokka", "--csv")
    assert Path("page.html").read_bytes() == Path("Quokka-progress.html").read_bytes()
    assert Path("FIGURES.CSV").read_bytes() == Path("Quokka-progress.csv").read_bytes()
    assert b'"Two pictures"' in Path("FIGURES.CSV").read_bytes()


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("progress Quoka", "did you mean 'Quokka'"),
        ("progress ../x", "cannot name a profile"),
        ("progress Quokka --out home/logs/first.sqlite", "must end in .html"),
        ("progress Quokka --out mine.html --csv", "mine.csv is not one that this command wrote"),
        ("person export Quokka --out mine.zip", "already there"),
        ("person export Nobody", "Nothing is held"),
        ("person import mine.zip", "not a person's archive"),
        ("person import home", "zip file itself"),
        ("person forget Quokka", "Nothing was erased"),
        ("person forget Quoka", "did you mean 'Quokka'"),
    ],
)
def test_a_mistake_changes_nothing(words, message):
    for name in ("mine.csv", "mine.zip"):
        Path(name).write_text("my own work")
    before = {path: path.read_bytes() for path in Path().rglob("*.*")}
    with pytest.raises(InputError, match=message):
        gazearm(*words.split(), typed="n\n")
    assert {path: path.read_bytes() for path in Path().rglob("*.*")} == before


def test_export_forget_and_import():
    gazearm("progress", "Quokka", "--out", "before.html")
    gazearm("person", "export", "Quokka")
    assert "Quokka is forgotten" in gazearm("person", "forget", "quokka", typed="y\n")
    assert list_profiles() == []
    assert "Quokka is imported" in gazearm("person", "import", "Quokka.zip")
    gazearm("progress", "Quokka", "--out", "after.html")
    assert Path("after.html").read_bytes() == Path("before.html").read_bytes()


def test_listing_people_loads_nothing_slow():
    code = "import sys, gazearm.people as p; print(*p.list_profiles(), *{'numpy', 'cv2', 'numba'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == ["Quokka"]
