import math
from dataclasses import replace

import pytest

from gazearm.control.controller import Controller
from gazearm.control.messages import TICK_S


def _run(rig, look, seconds, hands=()):
    """Hold a look (or call `look` for one each tick), and give the true tip at every tick, the start included."""
    tips = [rig.firmware.tip]
    for _ in range(round(seconds / TICK_S)):
        rig.step(look() if callable(look) else look, hands() if callable(hands) else hands)
        tips.append(rig.firmware.tip)
    return tips


@pytest.fixture
def run():
    return _run


@pytest.fixture
def travel():
    return lambda tips: sum(map(math.dist, tips, tips[1:]))


@pytest.fixture
def as_real():
    """Hold a rig's arm to the rules for a real one."""

    def changed(rig, **changes):
        rig.controller = Controller(replace(rig.controller.setup, real_arm=True, **changes))
        return rig

    return changed


@pytest.fixture
def press(run):
    """Look at a button, and at its tick, until it has done its work."""

    def pressed(rig, name):
        run(rig, rig.rest, 0.3)
        for _ in range(300):
            if rig.button(name) is None:
                return
            rig.step(rig.button(name))
        pytest.fail(f"{name} did not respond")

    return pressed
