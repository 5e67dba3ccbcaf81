"""Each command's time and longest silence at a terminal, on a small input and on one ten times the size.

Needs a pty, so not Windows. Run it twice after installing: the first run compiles.
"""

import contextlib
import os
import pty
import signal
import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

import numpy as np

from gazearm import examples

GAZEARM = [sys.executable, "-m", "gazearm"]
READY = b"Ctrl+C"  # a server has finished starting when it says how to end it
SERVE = "--no-browser"
COMMANDS = [
    ("--help", None),
    (SERVE, None),
    (f"demo {SERVE}", None),
    (f"run --gaze pointer --scene hand-dart --table-camera sim {SERVE}", None),
    (f"setup --arm sim {SERVE}", None),
    ("doctor --arm sim", None),
    ("arm ports", None),
    ("arm check --arm sim --yes", None),
    ("simulate --trials 20", "simulate --trials 200"),
    ("plan small.txt --plot plan.png", "plan large.txt --plot plan.png"),
    ("plan small.txt --method policy", "plan large.txt --method policy"),
    ("plan small.txt --method astar", "plan large.txt --method astar"),
    ("cognitive pick-and-place --runs 5", "cognitive pick-and-place --runs 50"),
    ("study rehearse reach-study --out small", "study rehearse large.toml --out large"),
    ("study export small", "study export large"),
    ("study report small", "study report large"),
    ("study replay small --check", "study replay large --check"),
    (f"study replay small {SERVE}", f"study replay large {SERVE}"),
    ("study withdraw small SIM01 --yes", "study withdraw large SIM01 --yes"),
]


def timed(command):
    """Seconds in all, and the longest without output."""
    ours, theirs = pty.openpty()
    heard_t, output = [time.perf_counter()], b""
    with subprocess.Popen(command, stdout=theirs, stderr=theirs, env=os.environ | {"TERM": "xterm"}) as process:
        os.close(theirs)
        with contextlib.suppress(OSError):  # how a pty ends
            while not (SERVE in command and READY in output) and (piece := os.read(ours, 65536)):
                output += piece
                heard_t.append(time.perf_counter())
        heard_t.append(time.perf_counter())
        if SERVE in command:
            process.send_signal(signal.SIGTERM)
    os.close(ours)
    assert SERVE in command or "doctor" in command or process.returncode == 0, output.decode()
    return heard_t[-1] - heard_t[0], max(later - earlier for earlier, later in pairwise(heard_t))


def write_inputs():
    rng = np.random.default_rng(7)
    for name, side in (("small", 100), ("large", 316)):
        cells = np.where(rng.random((side, side)) < 0.1, "#", ".")
        cells[:3, :3] = cells[-3:, -3:] = "."
        cells[0, 0], cells[-1, -1] = "S", "G"
        Path(f"{name}.txt").write_text("\n".join(["gazearm map 1", *map("".join, cells)]))
    protocol = examples.find("reach-study", "protocols").read_text()
    Path("large.toml").write_text(protocol.replace("size = 5", "size = 50").replace("size = 7", "size = 70"))


def main():
    write_inputs()
    bare_s, help_s = (
        min(timed(command)[0] for _ in range(10))
        for command in ([sys.executable, "-c", "import typer"], [*GAZEARM, "--help"])
    )
    print(f"`--help` takes {help_s / bare_s:.1f}x as long as importing Typer.\n")
    print("| Command | Small, s | Ten times, s | Longest silence, s |\n|---|---|---|---|")
    for small, large in COMMANDS:
        runs = [timed([*GAZEARM, *line.split()]) for line in (small, large) if line]
        large_s = f"{runs[1][0]:.1f}" if large else ""
        print(f"| `{small}` | {runs[0][0]:.1f} | {large_s} | {max(silent_s for _, silent_s in runs):.1f} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        os.environ["GAZEARM_HOME"] = folder
        main()
