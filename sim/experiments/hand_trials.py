"""Random trials with hands in the workspace, to check the hand rule and to compare ways of planning round them."""

import math
import random

from gazearm.control.scene import Scene, SimulatedHand
from gazearm.control.scene.geometry import Point
from gazearm.control.settings import ModeName, Settings
from gazearm.sim.experiments.trials import Condition, Task
from gazearm.sim.people.behaviour import random_place
from gazearm.sim.people.person import load_person

_MODES: tuple[ModeName, ...] = ("steer", "step", "point", "play")
_OUTSIDE_MM = 640.0
_TRIAL_S = {"steer": 7.0, "step": 7.0, "point": 11.0, "play": 6.0}


def hand_condition(seed: int, speed_mm_s: float | None = None) -> Condition:
    """One to three hands cross the table at up to 300 mm/s, unless told. In a third, the person chases them."""
    rng = random.Random(f"hands {seed}")
    mode = _MODES[seed % len(_MODES)]
    hands = [
        SimulatedHand(
            motion=rng.choice(("swing", "dart", "rest", "wander")),
            origin=outside(rng),
            reach=random_place(rng),
            radius_mm=rng.uniform(30, 50),
            speed_mm_s=speed_mm_s or min(rng.uniform(80, 400), 300),
            enters_s=max(_TRIAL_S[mode] - 7, 0) + rng.uniform(0, 3),
        )
        for _ in range(rng.randint(1, 3))
    ]
    person = load_person(rng.choice(("steady", "impaired")))
    task: Task = "chase" if rng.random() < 1 / 3 and mode != "point" else "reach"
    return Condition(
        person, Settings(mode=mode), task, Scene(start=random_place(rng), hands=tuple(hands)), limit_s=_TRIAL_S[mode]
    )


def outside(rng: random.Random) -> Point:
    angle = math.radians(rng.uniform(-100, 100))
    return _OUTSIDE_MM * math.cos(angle), _OUTSIDE_MM * math.sin(angle)
