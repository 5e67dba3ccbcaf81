"""Faults of Windows, of other Pythons and of extreme files, played by stand-ins."""

import importlib.util
import locale
import os
import platform
import runpy
import sqlite3
import subprocess
import sys
import venv
from pathlib import Path, PurePosixPath, PureWindowsPath
from types import SimpleNamespace

import pytest

from gazearm import files, networks
from gazearm.cli import main
from gazearm.control.scene import load_scene
from gazearm.errors import GazearmError, InputError

START = str(Path(__file__).parents[1] / "start.py")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("start = " + "[" * 5000 + "]" * 5000, "nested too deeply"),
        ("a" + ".a" * 3000 + " = 1", "nested too deeply"),
        ("start = [1" + "0" * 5000 + ", 0]", "digits"),
        ("start = [1" + "0" * 400 + ", 0]", "digits"),
        ("start = [0x" + "f" * 5000 + ", 0]", "digits"),
    ],
    ids=range(5),
)
def test_an_extreme_file_gets_a_message(tmp_path, text, cause):
    (tmp_path / "scene.toml").write_text(text)
    with pytest.raises(InputError, match=cause):
        load_scene(tmp_path / "scene.toml")


@pytest.mark.parametrize(
    "words", ["plan", "cognitive", "run --scene", "simulate --person", "study export", "study rehearse", "study replay"]
)
def test_a_300_character_name_gets_a_message(monkeypatch, words):
    monkeypatch.setattr(sys, "argv", ["gazearm", *words.split(), "n" * 300])
    with pytest.raises(SystemExit, match=r"too long|no file|no log"):
        main.main()


def test_a_saved_file_is_made_in_its_own_folder_so_that_it_takes_that_folder_s_permissions(tmp_path, monkeypatch):
    drafts, replace = [], os.replace
    monkeypatch.setattr(os, "replace", lambda draft, path: (drafts.append(Path(draft)), replace(draft, path)))
    files.write_atomically(path := tmp_path / ("n" * 250), b"kept")
    assert [draft.parent for draft in drafts] == [tmp_path]
    with pytest.raises(InputError, match="too long"):
        files.write_atomically(tmp_path / ("n" * 300), b"")
    assert list(tmp_path.iterdir()) == [path] and path.read_bytes() == b"kept"


def test_sqlite_is_given_a_network_drive_as_a_path(tmp_path):
    shared = PureWindowsPath(r"\\clinic\study\log 1.sqlite")
    with pytest.raises(sqlite3.OperationalError, match="invalid uri authority"):
        sqlite3.connect(shared.as_uri() + "?mode=ro", uri=True)
    assert files.sqlite_uri(shared) == "file:////clinic/study/log%201.sqlite"
    assert files.sqlite_uri(PureWindowsPath(r"C:\a#b")) == "file:///C:/a%23b"
    if os.name == "posix":  # where a path may start with two slashes too
        uri = files.sqlite_uri(PureWindowsPath(f"/{PurePosixPath(tmp_path)}/log.sqlite"))
        sqlite3.connect(uri, uri=True).execute("CREATE TABLE t (x)").connection.close()
        assert (tmp_path / "log.sqlite").exists()


@pytest.mark.parametrize("knows_utf_8", [True, False])
def test_the_networks_load_under_an_accent_on_windows_or_say_why_not(monkeypatch, knows_utf_8):
    folder, encoding = "C:/Users/Zoë/mediapipe/__init__.py", ["cp1252"]

    def setlocale(category, name):
        if not knows_utf_8:
            raise locale.Error
        encoding.append(name.lstrip("."))

    def load():
        with monkeypatch.context() as patch:
            patch.setattr(importlib.util, "find_spec", lambda name: SimpleNamespace(origin=folder))
            patch.setattr(locale, "setlocale", setlocale)
            patch.setattr(sys, "platform", "win32")
            with networks.loading("face model"):
                if folder.encode().decode(encoding[-1]) != folder:  # as Microsoft's fopen would read it
                    raise FileNotFoundError("The path does not exist.")
        return True

    if knows_utf_8:
        assert load()
    else:
        with pytest.raises(GazearmError, match=r"accent.*Zoë"):
            load()


@pytest.mark.skipif(os.name != "posix", reason="plays Linux and macOS")
@pytest.mark.parametrize(("system", "machine"), [("darwin", "x86_64"), ("linux", "aarch64")])
def test_start_links_its_python_and_refuses_arm_linux_before_installing(monkeypatch, system, machine):
    start, made, calls = runpy.run_path(START)["main"], [], []
    with monkeypatch.context() as patch:
        patch.setattr("shutil.which", lambda *_, **__: None)
        patch.setattr(venv, "create", lambda folder, **options: made.append(options["symlinks"]))
        patch.setattr(subprocess, "call", calls.append)
        patch.setattr(os, "execv", lambda _, command: sys.exit(" ".join(command)))
        patch.setattr(os, "environ", {})
        patch.setattr(platform, "machine", lambda: machine)
        patch.setattr(sys, "argv", ["start.py", "--group", "bench", "gazearm", "--group"])
        patch.setattr(sys, "platform", system)
        with pytest.raises(SystemExit, match="gazearm --group$" if system == "darwin" else "cannot run on"):
            start()
    assert (made, calls) == ([], []) if system == "linux" else made == [True] and calls[-1][-1] == "bench"
