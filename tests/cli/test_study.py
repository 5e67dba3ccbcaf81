import re
import signal
import subprocess
import sys

import pytest
from typer.testing import CliRunner

from gazearm.cli.main import app, main
from gazearm.errors import InputError
from gazearm.gaze.profile import Profile, list_profiles, save_profile
from gazearm.study.log.reader import open_log


def gazearm(*words, typed=None):
    return CliRunner().invoke(app, list(map(str, words)), input=typed, catch_exceptions=False)


@pytest.fixture(scope="module")
def example(tmp_path_factory):
    folder = tmp_path_factory.mktemp("example")
    return folder, gazearm("study", "rehearse", "reach-study", "--out", folder).output


def test_the_example_is_rehearsed_and_reported(example):
    folder, said = example
    page = (folder / "report.html").read_text("utf-8")
    assert said.count("F(1, 10)") == page.count("F(1, 10)") == 3
    assert "12 simulated participants took part (5 impaired, 7 able-bodied)" in page
    assert "Type III" in page
    assert not re.search(r'(src|href)="(?!data:)', page)
    assert (
        "The same commands"
        in gazearm("study", "replay", folder, "--participant", "sim05", "--trial", 2, "--check").output
    )
    with pytest.raises(InputError, match="choose from 1, 2"):
        gazearm("study", "replay", folder, "--trial", 3)


def test_export_and_report_load_no_models(example, tmp_path):
    script = f"""
import sys
from gazearm.cli.main import app
for command in ("export", "report"):
    app(["study", command, {str(example[0])!r}, "--out", {str(tmp_path)!r}], standalone_mode=False)
    assert command == "report" or not {{"pandas", "scipy.stats"}} & set(sys.modules)
assert not {{"numba", "mediapipe"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script], check=True)
    assert {"wide.csv", "dictionary.csv", "report.html"} < {path.name for path in tmp_path.iterdir()}


def test_withdraw_asks_first_and_reaches_every_report_and_export(example, tmp_path):
    path = tmp_path / "log.sqlite"
    path.write_bytes((example[0] / "log.sqlite").read_bytes())
    (tmp_path / "report.html").write_text("The user's own page")
    gazearm("study", "report", path, "--out", tmp_path / "far" / "paper.html", "--log-times")
    gazearm("study", "export", path)
    gazearm("study", "export", path, "--out", tmp_path / "far" / "tables")
    save_profile(Profile("SIM03"))
    with pytest.raises(InputError, match="Nothing was erased"):
        gazearm("study", "withdraw", path, "SIM03", typed="\n")
    assert b"SIM03" in path.read_bytes()
    assert "report.html may still hold" in gazearm("study", "withdraw", path, "SIM03", typed="y\n").output
    assert not [file for file in tmp_path.rglob("*.*") if b"SIM03" in file.read_bytes() and "home" not in file.parts]
    page = (tmp_path / "far" / "paper.html").read_text("utf-8")
    assert "F(1, 9)" in page and "natural logarithm" in page
    assert list_profiles() == ["SIM03"]  # a real person's, whatever a simulated one was called


@pytest.mark.parametrize("words", [("report",), ("export",), ("rehearse",), ("rehearse", "reach-study", "--out")])
def test_a_name_that_is_too_long_is_explained(words, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["gazearm", "study", *words, "x" * 300])
    with pytest.raises(SystemExit, match="too long"):
        main()


def test_a_check_of_the_arm_replaces_no_log(example):
    with pytest.raises(InputError, match="is a log"):
        gazearm("arm", "check", "--arm", "sim", "--yes", "--out", example[0] / "log.sqlite")


def test_people_can_be_recast(tmp_path):
    (tmp_path / "p.toml").write_text(
        'groups = [{name = "a", size = 1}, {name = "b", size = 1}]\nconditions = [{name = "c", trials = 1}]'
    )
    gazearm(
        "study", "rehearse", tmp_path / "p.toml", "--out", tmp_path, "--person", "B=nystagmus", "--person", "impaired"
    )
    with open_log(tmp_path) as log:
        assert [group.person for group in log.protocol.groups] == ["impaired", "nystagmus"]


@pytest.mark.skipif(sys.platform == "win32", reason="sends a signal")
@pytest.mark.parametrize("logs", [True, False])
def test_run_is_logged_unless_told_not_to(tmp_path, logs):
    command = [
        sys.executable,
        "-u",
        "-m",
        "gazearm",
        "run",
        "--gaze",
        "pointer",
        "--no-browser",
        *["--no-log"] * (not logs),
    ]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        said = "".join(iter(lambda: "" if "Ctrl+C" in (line := process.stdout.readline()) else line, ""))
        process.send_signal(signal.SIGTERM)
        assert process.wait(30) == 0
    paths = list(tmp_path.glob("home/logs/*"))
    assert len(paths) == logs
    for path in paths:
        assert str(path) in said
        assert "The same commands" in gazearm("study", "replay", path, "--check").output
        assert "samples.csv" in gazearm("study", "export", path).output
