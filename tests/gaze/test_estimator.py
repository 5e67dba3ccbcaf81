import json
import subprocess
import sys
from dataclasses import replace

import cv2
import numpy as np
import pandas as pd
import pytest

from gazearm.errors import InputError
from gazearm.gaze import CalibrationError, GazeEstimator
from gazearm.gaze.estimator import MAX_CORRECTION

BETWEEN = [(0.3, 0.3), (0.7, 0.25), (0.25, 0.75), (0.8, 0.7)]


def worst_miss(estimator, features):
    return max(np.abs(np.subtract(estimator.predict(features(uv)), uv)).max() for uv in BETWEEN)


@pytest.mark.parametrize("eye", ["both", "left", "right"])
def test_points_between_the_targets_are_found(looker, eye):
    assert worst_miss(looker.calibrated(eye), looker.features) < 0.1


@pytest.mark.parametrize(
    "points", [[(0.08, 0.9), (0.5, 0.1), (0.92, 0.9)], [(0.5, 0.5), (0.08, 0.5), (0.92, 0.5), (0.5, 0.1), (0.5, 0.9)]]
)
def test_three_or_five_points_will_do(looker, points):
    estimator = GazeEstimator()
    estimator.calibrate([looker.features(uv) for uv in points], points)
    assert worst_miss(estimator, looker.features) < 0.13


def test_left_and_right_alone_keep_v_in_the_middle(looker):
    estimator, sides = GazeEstimator(), [(0.08, 0.5), (0.92, 0.5)]
    estimator.calibrate([looker.features(uv) for uv in sides], sides)
    for uv in BETWEEN:
        assert estimator.predict(looker.features(uv)) == pytest.approx((uv[0], 0.5), abs=0.12)
    at_the_floor = replace(looker.features(), angles=looker.features().angles + np.array([0, 0.55]))
    assert estimator.predict(at_the_floor)[1] > 1


@pytest.mark.parametrize(("axis", "turn"), [(0, -0.8), (0, 0.8), (1, -0.6), (1, 0.6)])
def test_a_turn_well_off_the_screen_lands_outside_it(looker, axis, turn):
    away = replace(looker.features(), angles=looker.features().angles + np.eye(2)[axis] * turn)
    assert (looker.calibrated().predict(away)[axis] - 0.5) * np.sign(turn) > 0.75


def test_unrelated_stills_of_any_size_give_the_same_point(looker):
    estimator = looker.calibrated()
    for uv, place, scale in zip(BETWEEN, [(0, 0), (480, 120), (200, 30), (20, 100)], [1, 2.4, 0.8, 1], strict=True):
        still = cv2.resize(looker.room((looker.face(uv), *place, 1)), None, fx=scale, fy=scale)
        for _ in range(3):
            assert estimator.predict(estimator.observe(still)) == pytest.approx(uv, abs=0.12)
    assert estimator.observe(looker.room()) is None
    assert estimator.observe(np.zeros((1, 1, 3), np.uint8)) is None


def test_a_tilted_head_turns_the_look_with_it(looker):
    estimator, level = looker.calibrated(), looker.features((0.92, 0.5))
    tilted = cv2.warpAffine(looker.frame((0.92, 0.5)), cv2.getRotationMatrix2D((320, 240), -20, 1), (800, 480))
    # Clockwise in the picture, the person's right side rises.
    assert estimator.predict(estimator.observe(tilted))[1] < estimator.predict(level)[1] - 0.1


def test_the_largest_face_is_observed(looker):
    features = GazeEstimator().observe(looker.room((looker.face(), 0, 0, 0.6), (looker.face(), 400, 60, 1)))
    assert features.box[0] > 0.5


@pytest.mark.parametrize("code", [cv2.COLOR_BGR2GRAY, cv2.COLOR_BGR2BGRA])
def test_grey_and_transparent_frames_are_read(looker, code):
    features = GazeEstimator().observe(cv2.cvtColor(looker.frame(), code))
    assert features.box == pytest.approx(looker.features().box, abs=0.02)


@pytest.mark.parametrize(
    "frame", [None, np.zeros((0, 0, 3), np.uint8), np.zeros((9, 9, 3)), np.zeros((9, 9, 2), np.uint8)]
)
def test_what_is_not_a_frame_is_named(frame):
    with pytest.raises(InputError, match="A frame must"):
        GazeEstimator().observe(frame)


def test_a_mirrored_camera_is_calibrated_as_it_is(looker):
    estimator = GazeEstimator()

    def features(uv):
        return estimator.observe(looker.frame(uv)[:, ::-1])

    estimator.calibrate([features(uv) for uv in looker.grid], looker.grid)
    assert estimator.calibration.posture.mirrored
    assert worst_miss(estimator, features) < 0.1


def test_an_eye_that_wanders_is_left_out(looker):
    estimator, rng = GazeEstimator(), np.random.default_rng(0)

    def features(uv):
        return looker.features(uv, left_eye_uv=tuple(rng.random(2)))

    estimator.calibrate([features(uv) for uv in looker.grid], looker.grid)
    assert estimator.calibration.eye == "right"
    assert worst_miss(estimator, features) < 0.12


def test_one_wrong_look_a_blink_and_a_lost_face_do_little_harm(looker):
    frames = [looker.features(uv) for uv in looker.grid]
    frames[0] = looker.features((0.92, 0.9))
    blink = replace(looker.features((0.92, 0.9)), openness=np.full(2, 0.1))
    estimator = GazeEstimator()
    estimator.calibrate([*frames, blink, None], [*looker.grid, (0.1, 0.1), (0.5, 0.5)])
    assert worst_miss(estimator, looker.features) < 0.12


def test_a_useless_calibration_is_refused_and_the_last_one_stays(looker):
    estimator, grid = looker.calibrated(), looker.grid
    before, frames = estimator.predict(looker.features()), [looker.features(uv) for uv in grid]
    rng = np.random.default_rng(0)
    stare = [
        estimator.observe((looker.frame() + rng.normal(0, 2, (480, 800, 3))).clip(0, 255).astype("u1")) for _ in grid
    ]
    for features, targets, reason in [
        ([], [], "No face"),
        ([None] * 9, grid, "No face"),
        (stare, grid, "did not move"),
        (frames, [(0.5, 0.5)] * 9, "all alike"),
        ([frames[i] for i in (2, 0, 1, 3, 5, 4, 7, 8, 6)], grid, "did not follow"),
        ([frames[5], frames[3]], [grid[3], grid[5]], "opposite way"),
        ([replace(frame, openness=np.zeros(2)) for frame in frames], grid, "closed"),
        (frames, grid[:8], "9 frames but 8 targets"),
        (frames, np.multiply(grid, 1000), "not pixels"),
        (frames, [(np.nan, 0.5), *grid[1:]], "finite"),
        (frames, [0.5] * 9, "pairs"),
        ([np.zeros(5)] * 9, grid, "not a face's features"),
    ]:
        with pytest.raises(CalibrationError, match=reason):
            estimator.calibrate(features, targets)
        assert estimator.predict(looker.features()) == before


def test_predicting_needs_a_calibration_and_a_face(looker):
    with pytest.raises(CalibrationError, match="not calibrated"):
        GazeEstimator().predict(looker.features())
    with pytest.raises(InputError, match="features of a face"):
        looker.calibrated().predict(None)


def test_recentring_moves_the_look_onto_the_point(looker):
    estimator, look = looker.calibrated(), looker.features((0.7, 0.25))
    for _ in range(2):
        estimator.recentre([look] * 36 + [None], (0.5, 0.5))
        assert estimator.predict(look) == pytest.approx((0.5, 0.5), abs=0.02)
    with pytest.raises(CalibrationError, match="No face"):
        estimator.recentre([None], (0.5, 0.5))


@pytest.mark.parametrize("away", [(1.05, 0.5), (-0.05, 0.5), (0.5, -0.1), (0.5, 1.1)])
def test_a_look_off_the_screen_is_not_taken_for_its_centre(looker, away):
    estimator = looker.calibrated()
    estimator.recentre([looker.features(tuple(np.add(away, 0.5) / 2))] * 9, (0.5, 0.5))
    before = estimator.calibration
    with pytest.raises(CalibrationError, match="too far from the point"):
        estimator.recentre([looker.features(away)] * 9, (0.5, 0.5))
    assert estimator.calibration is before


def test_half_a_blink_is_no_look_down(looker):
    estimator, low = looker.calibrated(), looker.features((0.5, 0.9))
    blinking = replace(low, openness=0.72 * low.openness)
    assert estimator.predict(blinking)[1] == pytest.approx(0.5, abs=0.1)
    assert estimator.predict(blinking, held=True) == estimator.predict(low) == pytest.approx((0.5, 0.9), abs=0.07)


def test_drift_is_learnt_within_bounds_and_can_be_forgotten(looker):
    estimator, look = looker.calibrated(), looker.features(BETWEEN[0])
    before = np.array(estimator.predict(look))
    assert not estimator.learn([look], (0.95, 0.95))
    assert not estimator.learn([], (0.5, 0.5))
    for u, v in looker.grid * 2:
        assert estimator.learn([looker.features((u, v))], (u + 0.1, v - 0.05))
    assert estimator.predict(look) - before == pytest.approx((0.1, -0.05), abs=0.04)
    for _ in range(100):
        estimator.learn([look], np.add(estimator.predict(look), 0.2))
    assert np.abs(estimator.predict(look) - before).max() == pytest.approx(MAX_CORRECTION)
    estimator.forget_drift()
    assert estimator.predict(look) == tuple(before)


def test_mediapipe_loads_late_and_silently():
    script = (
        "import sys, numpy; from gazearm.gaze import GazeEstimator, GazeTracker, load_profile; e = GazeEstimator();"
        "assert 'mediapipe' not in sys.modules; from skimage.data import astronaut;"
        "assert e.observe(astronaut()[..., ::-1]); assert not e.observe(numpy.zeros((99, 99, 3), 'u1'))"
    )
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=False)
    assert (result.returncode, result.stdout, result.stderr) == (0, "", "")


@pytest.mark.parametrize(
    ("split", "limit"), [("same_run", 0.6 * 15.6), ("next_run", 0.6 * 23.6), ("random_targets", 0.7 * 9.9)]
)
def test_error_on_real_faces(data, split, limit):
    labels = pd.read_csv(data / "faces/labels.csv").set_index("file")
    estimator, errors = GazeEstimator(), []

    def observe(files):
        return [estimator.observe(cv2.imread(str(data / "faces" / file))) for file in files]

    for case in json.loads((data / "faces/splits.json").read_text())[split][::3]:
        estimator.calibrate(observe(case["calibrate"]), labels.loc[case["calibrate"], ["u", "v"]])
        points = np.clip([estimator.predict(features) for features in observe(case["test"])], 0, 1)
        truth, screen = np.split(labels.loc[case["test"], ["u", "v", "screen_w", "screen_h"]].to_numpy(), 2, axis=1)
        errors.extend(np.linalg.norm((points - truth) * screen, axis=1) / np.linalg.norm(screen, axis=1))
    assert 100 * np.mean(errors) < limit


def test_the_estimate_travels_up_and_down_with_real_eyes(data):
    labels = pd.read_csv(data / "pursuit/labels.csv").set_index(["file", "frame"])
    case = json.loads((data / "pursuit/splits.json").read_text())["pursuit_same_run"][0]
    shown = [((file, at + near), (file, at)) for file, at in case["looks"] for near in range(-6, 7)]
    tested = [(file, at) for file, at in case["test"]]
    estimator, wanted, seen = GazeEstimator(), {*dict(shown), *tested}, {}
    for file in sorted({file for file, _ in wanted}):
        video = cv2.VideoCapture(str(data / "pursuit" / file))
        for at in labels.loc[file].index:
            frame = video.read()[1]
            if (file, at) in wanted:
                seen[file, at] = estimator.observe(frame)
    estimator.calibrate([seen[key] for key, _ in shown], labels.loc[[look for _, look in shown], ["u", "v"]])
    assert np.polyfit(labels.v[tested], [estimator.predict(seen[key])[1] for key in tested], 1)[0] > 0.7


@pytest.mark.parametrize("quarters", [0, 1, 2])
def test_a_hard_face_is_found_the_right_way_up(data, quarters):
    """With its forehead covered, the detector is as sure of this face on its side as upright."""
    video = cv2.VideoCapture(str(data / "pursuit/d1_horizontal.mp4"))
    for frame in [video.read()[1] for _ in range(200)][::40]:
        features = GazeEstimator().observe(np.rot90(frame, quarters))
        assert np.cos(features.roll_rad + quarters * np.pi / 2) > 0.9
