"""Run a command in this checkout's environment, making that first if need be: python start.py gazearm demo

It needs only Python. It puts uv in .uv/, and uv puts gazearm and its libraries in .venv/.
"""

import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".uv" / ("Scripts" if os.name == "nt" else "bin")
# Two builds of OpenCV collide, and the headless one needs no system library.
HEADLESS = ["--group", "headless", "--no-install-package", "opencv-contrib-python"]


def main() -> int:
    choices, command = [], sys.argv[1:]
    while command[:1] in (["--group"], ["--extra"]):
        choices, command = choices + command[:2], command[2:]
    if not command:
        sys.exit(__doc__)
    if sys.platform not in ("win32", "darwin") and (sys.platform, platform.machine()) != ("linux", "x86_64"):
        sys.exit(
            f"gazearm cannot run on {platform.system()} for {platform.machine()}, because its face model has no build "
            "for that. Use Windows, a Mac, or Linux on a 64-bit Intel or AMD processor."
        )
    if not shutil.which("uv", path=str(TOOLS)):
        install_uv()
    if not (ROOT / ".venv").exists():
        os.environ["UV_COMPILE_BYTECODE"] = "1"  # once, so that no command starts with a silent wait
    uv, project = str(TOOLS / "uv"), ["--project", str(ROOT)]
    quiet = ["--quiet"] if (ROOT / ".venv").exists() else []
    if subprocess.call([uv, "sync", "--inexact", *quiet, *project, *HEADLESS, *choices]):
        sys.exit("The libraries could not be installed. Check the network. If Python 3.12 is missing, install it.")
    command = [uv, "run", "--no-sync", *project, *command]
    if os.name == "posix":
        os.execv(uv, command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the command, which has an arm to stop
    return subprocess.call(command)


def install_uv() -> None:
    print("Installing gazearm's libraries. This happens once, and takes a minute or two.", flush=True)
    try:
        # Apple's Python, and some others, do not work when copied.
        venv.create(TOOLS.parent, with_pip=True, clear=True, symlinks=os.name != "nt")
    except subprocess.CalledProcessError:
        sys.exit("This Python cannot make an environment. On Debian or Ubuntu, run: sudo apt install python3-venv")
    pip = [str(TOOLS / "python"), "-m", "pip", "install", "--quiet", "--disable-pip-version-check"]
    if subprocess.call([*pip, "uv>=0.8,<1"]):
        sys.exit("uv could not be installed. Check the network, then try again.")


if __name__ == "__main__":
    sys.exit(main())
