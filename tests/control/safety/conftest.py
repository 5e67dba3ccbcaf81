import math
from dataclasses import replace

import pytest

from gazearm.control.safety.limit import Situation
from gazearm.hardware.arm import ArmState


def _arm_at(x=230.0, y=0.0, z=0.0, to=None, **changes):
    """Homed, and at rest unless it is on its way `to` somewhere."""
    end = to or (x, y, z)
    return replace(ArmState(x, y, z, end, math.dist((x, y, z), end), bool(to), (), True, False, False), **changes)


@pytest.fixture
def arm_at():
    return _arm_at


@pytest.fixture
def judge():
    """One limit's verdict on a leg, at t = 10, with the arm at the leg's start unless told."""

    def judged(limit, start=(230, 0, 0), end=None, t=10.0, arm=None, **situation):
        return limit.judge(Situation(t, arm or _arm_at(*start), **situation), start, end or start)

    return judged
