"""Compile everything that the control loop can call, so that numba never holds up a stop."""

from gazearm.control.scene import Scene
from gazearm.gaze import hmm
from gazearm.planning import arm_planner
from gazearm.sim.rig import Rig


def warm_up() -> None:
    """Steer round an obstacle and past a hand. This takes half a minute the first time, and is then cached."""
    hmm.warm_up()
    arm_planner.warm_up()
    rig = Rig(scene=Scene(memory="utility"), start=(230, -60), objects=[(230, 90)], obstacles=[(230, 0, 20)])
    for tick in range(60):
        rig.step(rig.arrow(0, 1 if tick < 35 else -1), hands=[(480, 0, 40)])
