"""Every example in the manual runs. Commands that need hardware or a person must at least parse."""

import re
import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

from gazearm.cli.main import app
from gazearm.control.scene import Scene
from gazearm.files import read_toml
from gazearm.sim.people.person import Person

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SERVERS = ("demo", "run", "setup")


def blocks(language):
    return [
        pytest.param(block, id=f"{page.name} {number}")
        for page in PAGES
        for number, block in enumerate(re.findall(rf"^```{language}\n(.*?)^```", page.read_text("utf-8"), re.M | re.S))
    ]


def commands(block):
    lines = [line.removeprefix("python start.py ") for line in block.splitlines()]
    return [shlex.split(line, comments=True)[1:] for line in lines if line.startswith("gazearm ")]


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("block", blocks("python"))
def test_python(block):
    exec(compile(block, "the manual", "exec"), {"__name__": "__main__"})


@pytest.mark.parametrize("block", blocks("sh"))
def test_commands(block):
    for arguments in commands(block):
        if arguments[0] not in SERVERS:
            result = CliRunner().invoke(app, arguments, catch_exceptions=False)
            assert result.exit_code == 0, result.output
            continue
        with subprocess.Popen(
            [sys.executable, "-u", "-m", "gazearm", *arguments, "--no-browser"], stdout=subprocess.PIPE, text=True
        ) as server:
            assert any("Ctrl+C" in line for line in server.stdout)
            server.send_signal(signal.SIGTERM)
            server.communicate()
        assert server.returncode == 0 or sys.platform == "win32"


@pytest.mark.parametrize("block", blocks("text"))
def test_other_commands_parse(block):
    for arguments in commands(block):
        if arguments[:2] != ["map", "1"]:  # the first line of a text map
            command = typer.main.get_command(app)
            while hasattr(command, "commands") and arguments and not arguments[0].startswith("-"):
                command, arguments = command.commands[arguments[0]], arguments[1:]
            assert command.make_context("gazearm", arguments).params is not None


@pytest.mark.parametrize(("page", "model"), [("scenes.md", Scene), ("simulation.md", Person)])
def test_file_examples_load(page, model):
    (example,) = re.findall(r"^```toml\n(.*?)^```", (ROOT / "docs" / page).read_text("utf-8"), re.M | re.S)
    Path("example.toml").write_text(example, "utf-8")
    assert read_toml(Path("example.toml"), model) != model()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text("utf-8")):
        assert (page.parent / target).exists(), target
