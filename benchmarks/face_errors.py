"""Our own estimator's error on real faces, as pairs of sittings that a simulated person can replay."""

import random
from contextlib import suppress
from itertools import pairwise, repeat

import cv2
import pandas as pd

from gazearm.gaze import CalibrationError, GazeEstimator
from gazearm.sim.people.eyes import ModelledError
from gazearm.sim.people.person import Person
from gazearm.sim.people.traces import Fixation

# A still has no jitter of its own. This is what the estimator shows on real video.
JITTER = Person(offset_sd=(0, 0), bias_sd=(0, 0), jitter_sd=(0.028, 0.035), jitter_persistence=0.7)


def calibrated(stills):
    estimator = GazeEstimator()
    estimator.calibrate(list(stills.features), stills[["u", "v"]])
    return estimator


def sitting(stills, estimators, rng):
    jitter, fixations = ModelledError(JITTER, rng), []
    for still, estimator in zip(stills.itertuples(), estimators, strict=False):
        u, v = estimator.predict(still.features)
        errors = [(u - still.u + du, v - still.v + dv) for du, dv in (jitter.next() for _ in range(90))]
        fixations.append(Fixation((still.u, still.v), errors))
    return fixations


def face_sittings(folder):
    """Calibrate on each run. The first sitting is its own error, each still left out in turn; the second is the error
    on the run after it, or the one before."""
    stills = pd.read_csv(folder / "faces/labels.csv").query("person != 'c'")
    observer, rng, pairs = GazeEstimator(), random.Random(0), []
    stills["features"] = [observer.observe(cv2.imread(str(folder / "faces" / file))) for file in stills.file]
    for _, theirs in stills.dropna().groupby("person"):
        runs = [run for _, run in theirs.groupby("run")]
        for first, second in (*pairwise(runs), *pairwise(runs[::-1])):
            with suppress(CalibrationError):
                own = sitting(first, [calibrated(first.drop(index)) for index in first.index], rng)
                pairs.append([own, sitting(second, repeat(calibrated(first)), rng)])
    return pairs
