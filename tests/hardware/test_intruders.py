import runpy
import threading
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from gazearm.errors import InputError
from gazearm.hardware import IntruderDetector
from gazearm.hardware.table import hand_finder

bench = SimpleNamespace(**runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/intruders.py")))
SKIN, BLUE = (120, 145, 200), (190, 90, 40)
MIDDLE = np.s_[200:280, 280:360]


@pytest.fixture(scope="module")
def clip(data):
    return bench.read_clip(data)


@pytest.fixture
def blind(monkeypatch):
    """MediaPipe finds nothing, as with most fists."""
    monkeypatch.setattr(hand_finder, "find_hands", lambda _: [])


@pytest.fixture(scope="module")
def table():
    grain = cv2.resize(np.random.default_rng(0).normal(1, 0.04, (60, 80)), (640, 480), interpolation=cv2.INTER_CUBIC)
    return (grain[..., None] * (150, 155, 145)).astype(np.uint8)


def painted(table, *patches):
    frame = table.copy()
    for where, colour in patches:
        frame[where] = colour
    return frame


def after(detector, frame, start_s, seconds, ignore=None):
    return [detector.detect(frame, start_s + step / 5, ignore) for step in range(round(5 * seconds) + 1)][-1]


def test_the_real_clip(clip):
    missed, hands, flagged, empty = bench.score_clip(bench.ours, *clip)
    assert not missed and hands > 100
    assert len(flagged) <= 0.1 * empty


@pytest.mark.parametrize("how", ["blurred", "half"])
def test_pasted_fists_are_covered_without_mediapipe(data, clip, blind, how):
    for name in ("chessboard", "pine"):
        empty = bench.tables(clip[0][1])[name]
        fists = bench.pasted_fists(data, empty, how)
        assert np.mean([bench.covered(IntruderDetector(empty).detect(frame, 0), box) for frame, box in fists]) >= 0.95


def test_a_real_fist_in_the_first_frame_is_held_until_it_leaves(data, table, blind):
    for frame, box in list(bench.pasted_fists(data, table, "half"))[::5]:
        detector = IntruderDetector(frame, maybe_occupied=True)
        assert bench.covered(after(detector, frame, 0, 1.2), box)
        assert not after(detector, table, 1.4, 1.6).any()


@pytest.mark.parametrize("where", [MIDDLE, np.s_[200:280, 560:]])
def test_a_still_hand_is_never_absorbed(table, blind, where):
    assert after(IntruderDetector(table), painted(table, (where, SKIN)), 0, 30)[where].all()


def test_a_glove_that_mediapipe_saw_once_is_never_absorbed(table, monkeypatch):
    answers = iter([[np.array([(285, 205), (355, 205), (355, 275), (285, 275)]) / (640, 480)]])
    monkeypatch.setattr(hand_finder, "find_hands", lambda _: next(answers, []))
    assert after(IntruderDetector(table), painted(table, (MIDDLE, BLUE)), 0, 5)[MIDDLE].all()


def test_a_thing_leaves_the_mask_and_a_hand_over_it_is_still_seen(table, blind):
    detector, frame = IntruderDetector(table), painted(table, (MIDDLE, BLUE))
    assert detector.detect(frame, 0)[MIDDLE].all()
    assert not after(detector, frame, 0.2, 1.6).any() and detector.background.things.any()
    assert detector.detect(painted(frame, (np.s_[210:270, 300:], SKIN)), 2)[210:270, 300:].all()
    assert not after(detector, table, 2.2, 1.6).any() and not detector.background.things.any()


def test_a_grey_sleeve_counts_with_its_hand(table, blind):
    frame = painted(table, (np.s_[200:280, 360:], (110, 114, 106)), (MIDDLE, SKIN))
    assert IntruderDetector(table).detect(frame, 0)[200:280, 280:].all()


def test_a_hand_that_creeps_in_is_not_absorbed(table, blind):
    detector = IntruderDetector(table)
    for step in range(1, 120):
        mask = detector.detect(painted(table, (np.s_[200:280, 640 - step :], SKIN)), step / 2)
    assert mask[200:280, 525:].mean() > 0.95


def test_shadows_and_changes_of_light_are_not_intruders(table, blind):
    detector = IntruderDetector(table)
    for step in range(40):
        shadow = cv2.blur(cv2.circle(np.ones((480, 640)), (16 * step, 240), 110, 0.55, -1), (41, 41))
        light = shadow[..., None] * (1 - step / 100) * (1 - step / 300, 1, 1)
        assert not detector.detect((table * light).astype(np.uint8), step / 5).any()


def test_what_is_ignored_is_no_intruder_but_a_hand_under_it_is(table, blind):
    arm = np.zeros((480, 640), bool)
    arm[:300, 260:380] = True
    with_arm = painted(table, (arm, 250))
    detector = IntruderDetector(table)
    assert not detector.detect(with_arm, 0, ignore=arm).any()
    for step, left in enumerate(range(560, 270, -20), 1):
        detector.detect(painted(table, (np.s_[200:280, left : left + 80], SKIN), (arm, 250)), step / 30, arm)
    assert after(detector, with_arm, 1, 5, arm)[200:280, 350:380].all()
    for step, left in enumerate(range(280, 680, 20)):
        mask = detector.detect(painted(table, (np.s_[200:280, left : left + 80], SKIN), (arm, 250)), 7 + step / 30, arm)
    assert not mask.any()


@pytest.mark.parametrize("size", [(64, 48), (333, 777), (1920, 1080)])
def test_any_size_gives_the_same_mask_each_time(table, blind, size):
    empty, frame = (cv2.resize(image, size) for image in (table, painted(table, (MIDDLE, SKIN))))
    first, second = (IntruderDetector(empty).detect(frame, 0) for _ in range(2))
    assert first.dtype == bool and first.shape == size[::-1] and first[size[1] // 2, size[0] // 2]
    assert np.array_equal(first, second)


def test_a_threaded_finder_never_delays_detection_and_its_exception_surfaces(table, monkeypatch):
    release = threading.Event()

    def stuck(_):
        release.wait(20)
        raise RuntimeError("the model fell over")

    monkeypatch.setattr(hand_finder, "find_hands", stuck)
    with IntruderDetector(table, threaded=True) as detector:
        assert after(detector, painted(table, (MIDDLE, BLUE)), 0, 3)[MIDDLE].all()  # not absorbed unexamined
        release.set()
        with pytest.raises(RuntimeError, match="fell over"):
            for _ in range(5000):
                detector.detect(table, 4)


@pytest.mark.parametrize(
    ("frame", "t", "ignore", "words"),
    [
        (None, 0, None, "NumPy image"),
        (np.zeros((480, 640, 3)), 0, None, "8-bit"),
        (np.zeros((0, 0, 3), np.uint8), 0, None, "too small"),
        (np.zeros((240, 320, 3), np.uint8), 0, None, "320x240"),
        (np.zeros((480, 640, 3), np.uint8), float("nan"), None, "seconds"),
        (np.zeros((480, 640, 3), np.uint8), 0, np.zeros((5, 5)), "ignore"),
    ],
)
def test_bad_input_is_named(table, frame, t, ignore, words):
    with pytest.raises(InputError, match=words):
        IntruderDetector(table).detect(frame, t, ignore)
