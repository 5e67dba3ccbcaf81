"""The whole path: a face in a frame, the estimator, the decoder, the planner, the gate, the driver and the firmware."""

import csv
import functools
import math
import random

import cv2
import numpy as np
import pytest

from gazearm.gaze import GazeEstimator
from gazearm.gaze.calibration.gathering import Gathering
from gazearm.sim import Rig
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.person import Person

PERSON = Person(reaction_s=0, sees_late_s=0.3)


def reach_behind_an_obstacle(seed, calibration_look, look, mode="steer", as_object=True):
    """The person only aims at the target. Gives (arrived, the least gap between the tip and the obstacle)."""
    rng = random.Random(seed)
    side = rng.choice((-1, 1))
    start, target = ((rng.uniform(210, 255), way * rng.uniform(85, 120)) for way in (-side, side))
    obstacle = ((start[0] + target[0]) / 2, (start[1] + target[1]) / 2, rng.uniform(18, 28))
    rig = Rig(mode, start, [target] if as_object else [], [obstacle])
    rig.calibrate(calibration_look)
    person, gap_mm, rested = Behaviour(PERSON, rig), math.inf, 0
    for _ in range(1800):
        before = rig.tip
        person.see(before)
        rig.step(look(person.reach(target)))
        gap_mm = min(gap_mm, math.dist(rig.tip, obstacle[:2]) - obstacle[2])
        rested = rested + 1 if rig.tip == before and math.dist(before, target) <= 15 else 0
        if rested == 15:
            return True, gap_mm
    return False, gap_mm


@pytest.fixture(scope="module")
def photos(data):
    """Person c's photos, as (where they looked, features), and a cache so that each is observed once."""
    with (data / "faces" / "labels.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["person"] == "c"]
    observer = GazeEstimator()
    observe = functools.cache(lambda name: observer.observe(cv2.imread(str(data / "faces" / name))))
    return [((float(row["u"]), float(row["v"])), row["file"]) for row in rows], observe


def photo_looks(estimator, pool, observe, seed):
    """Each fixation presents one of the photos that were taken nearest to the place."""
    rng, state = random.Random(seed), {"ticks": 0, "target": None}
    nearest = functools.cache(lambda target: sorted(pool, key=lambda photo: math.dist(photo[0], target))[:8])

    def look(target):
        if target != state["target"] or state["ticks"] % 12 == 0:
            features = observe(rng.choice(nearest(target))[1])
            state.update(target=target, ticks=0, gaze=features and estimator.predict(features))
        state["ticks"] += 1
        return state["gaze"]

    return look


@pytest.mark.parametrize("as_object", [True, False])
def test_real_photos_steer_round_an_obstacle(photos, as_object):
    labelled, observe = photos
    estimator = GazeEstimator()
    estimator.calibrate([observe(name) for _, name in labelled[:45]], [at for at, _ in labelled[:45]])
    results = [
        reach_behind_an_obstacle(
            seed,
            photo_looks(estimator, labelled[45:400], observe, seed),
            photo_looks(estimator, labelled[400:], observe, seed),
            as_object=as_object,
        )
        for seed in range(20)
    ]
    assert sum(arrived for arrived, _ in results) >= 18
    assert min(gap_mm for _, gap_mm in results) > 11


def test_an_astronauts_face_steers_round_an_obstacle(looker):
    estimator, rng = GazeEstimator(), np.random.default_rng(0)
    grain = rng.normal(0, 3, (8, *looker.frame().shape)).astype(np.int16)

    def observe(target):
        return estimator.observe(np.clip(looker.frame(target) + grain[rng.integers(8)], 0, 255).astype(np.uint8))

    estimator.calibrate([observe(point) for point in looker.grid * 3], looker.grid * 3)
    few_looks = functools.cache(lambda target, index: estimator.predict(observe(target)))
    arrived, gap_mm = reach_behind_an_obstacle(
        0, lambda target: few_looks(target, rng.integers(4)), lambda target: estimator.predict(observe(target))
    )
    assert arrived and gap_mm > 11


@pytest.mark.parametrize("as_object", [True, False])
@pytest.mark.parametrize("mode", ["steer", "step", "point"])
def test_a_pointer_steers_round_an_obstacle(mode, as_object):
    for seed in range(5):
        arrived, gap_mm = reach_behind_an_obstacle(seed, lambda at: at, lambda at: at, mode, as_object)
        assert arrived and gap_mm > 11


def test_play_gathers_enough_to_tell_left_from_right(photos):
    labelled, observe = photos
    gathering, estimator, t = Gathering("both"), None, 0.0
    look_at = {
        side: iter(sorted(labelled[:300], key=lambda photo: math.dist(photo[0], side)))
        for side in ((0.14, 0.5), (0.86, 0.5))
    }
    while estimator is None:
        lure = gathering.lure
        features = observe(next(look_at[lure])[1])
        while gathering.lure == lure and estimator is None:
            t += 1 / 30
            estimator = gathering.feed(t, features)
    outer = [(u, observe(name)) for (u, _), name in labelled[400:600] if abs(u - 0.5) > 1 / 6]
    assert np.mean([(estimator.predict(features)[0] < 0.5) == (u < 0.5) for u, features in outer if features]) >= 0.9
