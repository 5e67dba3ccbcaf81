import os
import subprocess
import sys

SCRIPT = """
import sys
from numba.core import dispatcher, event
from gazearm.sim.rig import Rig
from gazearm.sim.warm_up import warm_up

warm_up()
for name, module in list(sys.modules.items()):
    in_loop = name.startswith(("gazearm.control", "gazearm.gaze.intent"))
    for label, kernel in vars(module).items() if in_loop else ():
        if isinstance(kernel, dispatcher.Dispatcher) and not kernel.signatures and not label.startswith("_"):
            print("never compiled:", name, label)
with event.install_recorder("numba:compiler_lock") as compiling:
    rig = Rig(start=(230, -60), objects=[(230, 90), (180, 60)], obstacles=[(230, 0, 20)])
    for tick in range(30 * 70):
        gaze = rig.arrow(0, 1 if tick // 90 % 2 else -1) if tick % 90 < 70 else (0.5, 0.5) if tick % 90 < 80 else None
        rig.step(gaze, hands=[(400, 0, 40)] if tick % 300 > 250 else [])
print(len(compiling.buffer))
"""


def test_a_session_compiles_nothing_once_warm():
    assert subprocess.check_output([sys.executable, "-c", SCRIPT], text=True).strip() == "0"


def test_a_first_launch_gives_its_address_before_compiling_and_ends_cleanly_meanwhile(tmp_path):
    command = [sys.executable, "-m", "gazearm", "demo", "--no-browser"]
    cold = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True, env=cold) as demo:
        try:
            assert any("http://" in line for line in demo.stdout)
            assert not list(tmp_path.rglob("*relax*.nbi"))
        finally:
            demo.terminate()
        assert (demo.communicate()[1], demo.returncode) == ("", 0)
