"""A sitting in which the tracker's error changes, unannounced, from that of one real recording to the next."""

import math
import random
from collections.abc import Sequence
from dataclasses import replace

from gazearm.control.messages import TICK_S
from gazearm.control.modes.mode import Trip
from gazearm.control.scene.geometry import Point
from gazearm.errors import InputError
from gazearm.sim.experiments.trials import (
    GOAL_DISTANCE_MM,
    OBJECT_SPACING_MM,
    Condition,
    Outcome,
    attempt,
    calibrated_rig,
    draw_place,
    lay_out,
)
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.traces import ReplayedError, Sitting
from gazearm.sim.rig import Look, Rig

REACHES_AFTER_SHIFT = 4


def shifted(condition: Condition, sittings: Sequence[Sitting], seed: int) -> tuple[Rig, Look]:
    """Calibrate and make one reach with the first sitting's error, then change to the second's.

    Raises InputError if the first is too poor to calibrate on.
    """
    first = replace(condition, task="reach", limit_s=min(condition.limit_s, 30))
    scene, goal, _ = lay_out(first, seed)
    eyes = Eyes(condition.person.individual(seed), seed, ReplayedError(sittings, random.Random(f"replay {seed}")))
    rig, look = calibrated_rig(condition, scene, seed, eyes)
    attempt(first, rig, look, Outcome(seed, goal), goal)
    for _ in range(round(first.limit_s / TICK_S)):  # or a trip that was confirmed in time would count in the next task
        if rig.controller.interface.mode.trip is not Trip.UNDER_WAY:
            break
        rig.step(look(rig.rest))
    eyes.shift()
    return rig, look


def run_after_shift(condition: Condition, sittings: Sequence[Sitting], seed: int) -> list[Outcome]:
    """Four reaches on the same rig, or one go at any other task. A refused calibration fails them all."""
    count = REACHES_AFTER_SHIFT if condition.task == "reach" else 1
    try:
        rig, look = shifted(condition, sittings, seed)
    except InputError:
        return [Outcome(seed, (0.0, 0.0), time_s=condition.limit_s) for _ in range(count)]
    rng, outcomes = random.Random(f"goals {seed}"), []
    for _ in range(count):
        goal, destination = _next_goal(rig, rng)
        outcomes.append(attempt(condition, rig, look, Outcome(seed, goal), destination))
    return outcomes


def _next_goal(rig: Rig, rng: random.Random) -> tuple[Point, Point]:
    """An object far from the tip, and a free place far from that."""
    places = sorted(rig.firmware.objects, key=lambda place: -math.dist(place, rig.tip))
    goal = rng.choice([place for place in places if math.dist(place, rig.tip) >= GOAL_DISTANCE_MM] or places[:1])

    def suits(place: Point) -> bool:
        free = all(math.dist(place, other) >= OBJECT_SPACING_MM for other in places)
        return free and math.dist(place, goal) >= GOAL_DISTANCE_MM

    return goal, draw_place(rng, suits)


def stare_s(condition: Condition, sittings: Sequence[Sitting], seed: int, lasting_s: float = 25.0) -> float:
    """From the arm's first motion to its last, in an unbroken stare at an arrow. The starer follows no cue.

    They calibrate with the first sitting's error, and stare with the second's.
    """
    side = (-1, 1)[seed % 2]
    rig = Rig(start=(180, -200 * side), settings=condition.settings.model_copy(update={"speed_mm_s": 15}))
    unwavering = condition.person.model_copy(update={"stray_every_s": math.inf})
    eyes = Eyes(unwavering, seed, ReplayedError(sittings, random.Random(f"replay {seed}")))
    rig.calibrate(eyes.look)
    eyes.calibrated()
    eyes.shift()
    moving_t, began_t = [], rig.t
    while rig.t < began_t + lasting_s:
        rig.step(eyes.look(rig.controller.layout.ring["right" if side > 0 else "left"]))
        if rig.firmware.moving:
            moving_t.append(rig.t)
    return moving_t[-1] - moving_t[0] if moving_t else 0.0
