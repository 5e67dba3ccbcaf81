"""Gaze error, speed and blinks on real recordings, against open estimators. Run as `python benchmarks/gaze.py`.

GAZEARM_DATA names the folder of recordings. Error is the mean distance from the estimate, clipped to the screen, to
the target, in % of the screen's diagonal.
"""

import json
import os
import sys
import time
from contextlib import suppress
from pathlib import Path

import cv2
import eyetrax
import mediapipe
import numpy as np
import pandas as pd

from gazearm.gaze import CalibrationError, GazeEstimator, GazeTracker
from gazearm.gaze.face.blink import BlinkDetector
from gazearm.gaze.intent.decoder import IntentDecoder
from gazearm.gaze.intent.model import GazeModel

# The best of EyeTrax 0.3.1, EyeTrax 0.4.0 and GazeFollower 1.1.0 as published with the splits, and our target.
PEERS = {"same_run": (15.6, 0.6), "next_run": (23.6, 0.7), "random_targets": (9.9, 0.7)}
AROUND = range(-6, 7)  # the frames of a look in a video
BLINKS = [(42, 47), (93, 97), (166, 175), (223, 229)]
# Stills that caught a real blink (model-labelled, among the 48 with the narrowest eyes). All others count as open.
CLOSED = {f"a/{name}.jpg" for name in ("02/11", "03/08", "04/09", "06/08", "07/05", "10/06")} | {
    f"c/{n}.jpg"
    for n in (
        1322,
        1339,
        1357,
        1372,
        1400,
        1456,
        1518,
        1558,
        1789,
        1801,
        1806,
        1868,
        1938,
        1942,
        2118,
        2159,
        2165,
        2224,
    )
}
ARROWS = {f"{u},{v}": (u, v) for u in (0.08, 0.5, 0.92) for v in (0.1, 0.5, 0.9) if (u, v) != (0.5, 0.5)}


def row(figure, ours, peer="", ratio="", target=""):
    print(f"| {figure} | {ours} | {peer} | {ratio} | {target} |", flush=True)


def load_stills(folder):
    """Labels with our features and EyeTrax's. Each still is fed to each three times, as for the published figures."""
    stills = pd.read_csv(folder / "labels.csv").set_index("file")
    ours, peer, found = GazeEstimator(), eyetrax.GazeEstimator(), []
    for file in stills.index:
        image = cv2.imread(str(folder / file))
        found.append([(ours.observe(image), peer.extract_features(image)[0]) for _ in range(3)][-1])
    stills["ours"], stills["peer"] = zip(*found, strict=True)
    return stills


def calibrated(stills, eye="both"):
    estimator = GazeEstimator(eye)
    estimator.calibrate(list(stills.ours), stills[["u", "v"]])
    return estimator


def estimates(estimator, stills):
    return np.array([estimator.predict(features) if features else (0.5, 0.5) for features in stills.ours])


def errors(points, stills):
    screen = stills[["screen_w", "screen_h"]].to_numpy()
    misses = (np.clip(points, 0, 1) - stills[["u", "v"]].to_numpy()) * screen
    return list(100 * np.linalg.norm(misses, axis=1) / np.linalg.norm(screen, axis=1))


def plain(known, test, eye="both"):
    return errors(estimates(calibrated(known, eye), test), test)


def recentred(known, test):
    """On the open-eyed still nearest the middle, which is then not scored."""
    estimator, usable = calibrated(known), test.drop(CLOSED, errors="ignore")
    middle = np.hypot(usable.u - 0.5, usable.v - 0.5).idxmin()
    with suppress(CalibrationError):  # a refusal leaves the calibration as it was
        estimator.recentre([test.ours[middle]], (test.u[middle], test.v[middle]))
    return errors(estimates(estimator, test.drop(middle)), test.drop(middle))


def learning(known, test):
    """Each still is estimated first, and then learnt from as a selection that turned out right."""
    estimator, points = calibrated(known), []
    for still in test.itertuples():
        points.append(estimator.predict(still.ours))
        estimator.learn([still.ours], (still.u, still.v))
    return errors(points, test)


def by_eyetrax(known, test):
    model, known = eyetrax.models.create_model("ridge"), known.dropna()
    model.train(np.stack(known.peer), known[["u", "v"]].to_numpy())
    return errors([(0.5, 0.5) if x is None else model.predict(x[None])[0] for x in test.peer], test)


def report_errors(stills, splits):
    def mean(split, method, *options):
        cases = [(stills.loc[case["calibrate"]], stills.loc[case["test"]]) for case in splits[split]]
        return np.mean([error for case in cases for error in method(*case, *options)])

    for split, (published, target) in PEERS.items():
        ours, rerun = mean(split, plain), mean(split, by_eyetrax)
        peer = f"{published} best published; {rerun:.1f} EyeTrax 0.3.1 here"
        row(f"Error, `{split}`", f"{ours:.1f}", peer, f"{ours / min(published, rerun):.2f}", f"≤ {target}")
    for figure, split, *method in [
        ("after a re-centre on one still", "next_run", recentred),
        ("learning from each selection", "next_run", learning),
        ("learning from each selection", "random_targets", learning),
        ("left eye only", "same_run", plain, "left"),
        ("right eye only", "same_run", plain, "right"),
    ]:
        ours, published = mean(split, *method), PEERS[split][0]
        row(f"Error, `{split}`, {figure}", f"{ours:.1f}", published, f"{ours / published:.2f}")


def report_pursuit(folder):
    """The slope is that of the estimate against the target, over each case's test frames, blinks included."""
    labels, ours = pd.read_csv(folder / "labels.csv").set_index(["file", "frame"]), {}
    for file in labels.index.unique("file"):
        estimator = GazeEstimator()
        ours |= {(file, index): estimator.observe(frame) for index, frame in enumerate(read_video(folder / file))}
    labels["ours"] = [ours[key] for key in labels.index]
    results = []
    for split, cases in json.loads((folder / "splits.json").read_text()).items():
        for case in cases:
            known = labels.loc[[(file, at) for file, at in case["looks"] for _ in AROUND]]
            known = known.assign(ours=[ours[file, at + near] for file, at in case["looks"] for near in AROUND])
            test = labels.loc[[tuple(key) for key in case["test"]]]
            points = estimates(calibrated(known), test)
            slopes = [np.polyfit(test[axis], points[:, index], 1)[0] for index, axis in enumerate("uv")]
            results.append((split, test.person.iloc[0], np.mean(errors(points, test)), *slopes))
    means = pd.DataFrame(results).groupby([0, 1], sort=False).mean()
    for (split, person), (error, across, down) in means.iterrows():
        row(f"Error, `{split}`, person {person}", f"{error:.1f}")
        row(f"Slope across and down, `{split}`, person {person}", f"{across:.2f}, {down:.2f}", target="≥ 0.75")


def read_video(path):
    video = cv2.VideoCapture(str(path))
    while (frame := video.read()[1]) is not None:
        yield frame


def sittings(stills):
    return [group[at : at + 100] for _, group in stills.groupby(["person", "run"]) for at in range(0, len(group), 100)]


def report_left_and_right(stills):
    rng = np.random.default_rng(0)
    for looks in (1, 3):
        right, refused = [], []
        for sitting in sittings(stills) * 3:
            sides = sitting[sitting.u < 1 / 3], sitting[sitting.u > 2 / 3]
            shown = np.column_stack([rng.choice(side.index, looks, replace=False) for side in sides]).ravel()
            estimator, test = GazeEstimator(), pd.concat(sides).drop(shown)
            try:
                estimator.calibrate(list(stills.ours[shown]), [(0.08, 0.5), (0.92, 0.5)] * looks)
                right.extend((estimates(estimator, test)[:, 0] > 0.5) == (test.u > 0.5))
            except CalibrationError:
                pass
            refused.append(not estimator.calibrated)
        result = f"{np.mean(right):.1%} ({np.mean(refused):.0%} of calibrations refused)"
        row(f"Left told from right, after {looks} still(s) a side", result, target="≥ 90%")


def report_blinks(stills, frames):
    tracker = GazeTracker(GazeEstimator())
    blinking = np.array([tracker.track(frame, index / 25).state == "blink" for index, frame in enumerate(frames)])
    row("Blinks found in the video", sum(blinking[a : b + 1].any() for a, b in BLINKS), target=len(BLINKS))
    beside = np.concatenate([np.arange(a - 1, b + 2) for a, b in BLINKS])
    row("Frames called a blink over one frame from any", np.delete(blinking, beside).sum())
    called = {}
    for sitting in sittings(stills):
        detector = BlinkDetector()
        for second, (file, features) in enumerate(sitting.ours.dropna().items()):
            called[file] = detector.is_blink(features.openness.mean(), second)
    open_eyed = stills.assign(called=pd.Series(called)).drop(CLOSED)
    shares = open_eyed.called.groupby((3 * open_eyed.v).astype(int).clip(0, 2)).mean()
    row("Open eyes called a blink: top, middle, bottom", ", ".join(f"{share:.1%}" for share in shares), target="≤ 2%")


def report_speed(frames, calibration):
    """The calibration is someone else's, which costs the same to apply."""
    bare, peer = mediapipe.solutions.face_mesh.FaceMesh(refine_landmarks=True), eyetrax.GazeEstimator()
    decoder = IntentDecoder(GazeModel(), ARROWS, [(0.5, 0.5)], (0.1, 0.1))
    tracker = GazeTracker(GazeEstimator(calibration=calibration))
    steps = [
        lambda frame, t: decoder.update(tracker.track(frame, t).uv),
        lambda frame, t: bare.process(cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)),
        lambda frame, t: peer.extract_features(frame),
    ]
    for size in ((640, 360), (1280, 720), (1920, 1080)):
        # Each second of video is timed in turn for each of the three, and its best of four times counts.
        clip, seconds = [cv2.resize(frame, size) for frame in frames[:100]], np.zeros((4, 4, len(steps)))
        tracker.reset()
        for repeat, second, which in np.ndindex(seconds.shape):
            began = time.process_time()
            for index in range(25 * second, 25 * second + 25):
                steps[which](clip[index], 4 * repeat + index / 25)
            seconds[repeat, second, which] = time.process_time() - began
        assert tracker.track(clip[-1], 16).state == "tracking"
        ours, mesh, theirs = 1e3 * seconds.min(axis=0).sum(axis=0) / len(clip)
        peers = f"{mesh:.2f} bare face mesh; {theirs:.2f} EyeTrax 0.3.1"
        row(f"CPU ms, frame to intent, {size[0]}x{size[1]}", f"{ours:.2f}", peers, f"{ours / mesh:.2f}", "≤ 1.3")


def main():
    data = Path(os.environ.get("GAZEARM_DATA") or sys.exit("Set GAZEARM_DATA to the folder of recordings."))
    stills, splits = load_stills(data / "faces"), json.loads((data / "faces/splits.json").read_text())
    frames = list(read_video(data / "video/blinks.mp4"))
    print("| Figure | gazearm | Peer | Ratio | Target |\n|---|---|---|---|---|")
    report_errors(stills, splits)
    report_pursuit(data / "pursuit")
    report_left_and_right(stills)
    report_blinks(stills, frames)
    report_speed(frames, calibrated(stills.loc[splits["same_run"][0]["calibrate"]]).calibration)


if __name__ == "__main__":
    main()
