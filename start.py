"""Run a command in this checkout's environment, making that first if need be: python start.py gazearm demo

It needs only Python. It puts uv in .uv/, and uv puts gazearm and its libraries in .venv/.
"""

import os
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
TOOLS = ROOT / ".uv" / ("Scripts" if os.name == "nt" else "bin")


def main() -> int:
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    if not shutil.which("uv", path=TOOLS):
        print("Installing gazearm's libraries. This happens once, and takes a minute or two.", flush=True)
        venv.create(TOOLS.parent, with_pip=True, clear=True)
        if subprocess.call([TOOLS / "python", "-m", "pip", "install", "--quiet", "uv>=0.8,<1"]):
            sys.exit("uv could not be installed. Check the network, then try again.")
    if not (ROOT / ".venv").exists():
        os.environ["UV_COMPILE_BYTECODE"] = "1"  # once, so that no command starts with a silent wait
    command = [str(TOOLS / "uv"), "run", "--project", str(ROOT), *sys.argv[1:]]
    if os.name == "posix":
        os.execv(command[0], command)
    signal.signal(signal.SIGINT, lambda *_: None)  # Ctrl+C is for the command, which has an arm to stop
    return subprocess.call(command)


if __name__ == "__main__":
    sys.exit(main())
