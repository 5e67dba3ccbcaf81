"""An icon on the desktop that opens the home page."""

import os
import re
import shlex
import sys
from pathlib import Path

import platformdirs

from gazearm.files import write_atomically

_ICON = Path(__file__).parent.parent / "web" / "pages" / "icon.svg"


def make_launcher(system: str = sys.platform, python: str = sys.executable) -> list[Path]:
    """It runs this Python, and keeps any data folder that GAZEARM_HOME names. Gives the files that it wrote."""
    folder = os.environ.get("GAZEARM_HOME")
    setting = [f"GAZEARM_HOME={Path(folder).resolve()}"] if folder else []
    command = [python, "-P", "-m", "gazearm"]
    desktop = platformdirs.user_desktop_path()
    if system == "win32":
        written = {desktop / "gazearm.cmd": _batch_file(setting, command)}
    elif system == "darwin":  # Terminal is then what asks for the camera
        written = {desktop / "gazearm.command": f"#!/bin/sh\nexec {shlex.join(['env', *setting, *command])}\n"}
    else:
        places = desktop, platformdirs.user_data_path() / "applications"
        written = {place / "gazearm.desktop": _desktop_entry(["env", *setting, *command]) for place in places}
    for path, text in written.items():
        write_atomically(path, text.encode())
        path.chmod(0o755)
    return list(written)


def _batch_file(setting: list[str], command: list[str]) -> str:
    def quoted(word: str) -> str:
        return '"' + word.replace("%", "%%") + '"'

    # The second line makes the rest UTF-8, for a folder with an accent.
    lines = ["@echo off", "chcp 65001 >nul", *(f"set {quoted(each)}" for each in setting)]
    return "\r\n".join([*lines, f'start "gazearm" /min {" ".join(map(quoted, command))}', ""])


def _desktop_entry(command: list[str]) -> str:
    def quoted(word: str) -> str:
        """The Desktop Entry Specification escapes once for the argument, and again for the file."""
        return '"' + re.sub(r'(["`$\\])', r"\\\1", word).replace("\\", "\\\\").replace("%", "%%") + '"'

    return (
        "[Desktop Entry]\nType=Application\nName=gazearm\nComment=Drive a robot arm with your eyes\n"
        f"Exec={' '.join(map(quoted, command))}\nIcon={_ICON}\nTerminal=false\nCategories=Education;\n"
    )
