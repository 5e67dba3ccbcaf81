"""What a first launch and an idle page cost. Linux only.

pages.py launch    seconds from `gazearm demo` to the page, and to the arm's first move, with nothing compiled
pages.py idle      the share of one core that Chromium takes over a still table
"""

import contextlib
import json
import os
import re
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path
from types import SimpleNamespace

from live import BEAT, chromium_page
from websockets.sync.client import connect

IDLE_S = 8


@contextlib.contextmanager
def gazearm(*words, **environment):
    command = [sys.executable, "-m", "gazearm", *words, "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment) as program:
        try:
            yield next(found[0] for line in program.stdout if (found := re.search(r"http://\S+", line)))
        finally:
            program.terminate()
            program.communicate()


def launch():
    began, places = time.perf_counter(), set()
    with tempfile.TemporaryDirectory() as cache, gazearm("demo", NUMBA_CACHE_DIR=cache) as address:
        urllib.request.urlopen(address).read()
        print(f"The page: {time.perf_counter() - began:.1f} s")
        socket = address.replace("http", "ws", 1).replace("/?", "/socket/{}?").format
        with connect(socket("operator")) as operator, connect(socket("participant"), max_queue=None) as participant:
            while len(places) < 2:
                message = operator.recv()
                for page in (operator, participant):
                    page.send(BEAT)
                if isinstance(message, str) and (status := json.loads(message).get("status")):
                    places |= {status["arm"]["position"]} - {None}
            print(f"The arm's first move: {time.perf_counter() - began:.1f} s")


def cpu_s(pid):
    """Of a process and all its descendants."""
    own = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:15]))
    children = [child for path in Path(f"/proc/{pid}/task").glob("*/children") for child in path.read_text().split()]
    return own / os.sysconf("SC_CLK_TCK") + sum(map(cpu_s, children))


def idle():
    print("| Page | Table camera | Browser, share of a core |\n|---|---|---|")
    for camera in ([], ["--table-camera", "sim"]):
        with gazearm("run", "--arm", "sim", "--gaze", "pointer", "--no-log", *camera) as address:
            for name, path in (("Participant's", "/?"), ("Operator's", "/operator?")):
                with chromium_page(SimpleNamespace(address=address.replace("/?", path).__str__)) as browser:
                    time.sleep(8)
                    before_s = cpu_s(browser.pid)
                    time.sleep(IDLE_S)
                    share = (cpu_s(browser.pid) - before_s) / IDLE_S
                print(f"| {name} | {'yes' if camera else 'no'} | {share:.0%} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as os.environ["GAZEARM_HOME"]:
        {"launch": launch, "idle": idle}[sys.argv[1]]()
