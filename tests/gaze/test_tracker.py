from dataclasses import replace

import cv2
import numpy as np
import pytest

from gazearm.gaze import GazeEstimator, GazeTracker
from gazearm.gaze.face.blink import BlinkDetector
from gazearm.gaze.face.head import HeadWatcher


class Film:
    def __init__(self, estimator):
        self.tracker, self.t = GazeTracker(estimator), 0.0

    def show(self, frame, seconds=0.5, fps=10):
        seen = []
        for _ in range(round(seconds * fps)):
            self.t += 1 / fps
            seen.append(self.tracker.track(frame, self.t))
        return seen

    def states(self, *args, **options):
        return {tracked.state for tracked in self.show(*args, **options)}


def test_each_state_carries_what_it_should(looker):
    film = Film(GazeEstimator("left"))
    empty = film.show(looker.room())[-1]
    assert (empty.state, empty.features, empty.face_box, empty.eye_points) == ("no_face", None, None, ())
    seen = film.show(looker.frame())[-1]
    assert (seen.state, seen.uv, seen.advice) == ("uncalibrated", None, None)
    assert seen.eye_points[0] == pytest.approx((looker.irises[1] + (170, 60)) / (800, 480), abs=0.01)
    assert seen.face_box[0] < seen.eye_points[0][0] < seen.face_box[2]
    film.tracker.estimator = looker.calibrated()
    assert film.show(looker.frame((0.8, 0.7)))[-1].uv == pytest.approx((0.8, 0.7), abs=0.1)


@pytest.mark.parametrize("calibrated", [False, True])
@pytest.mark.parametrize(("scale", "beforehand"), [(0.55, False), (0.55, True), (1, True)])
def test_a_carer_never_takes_over_even_with_the_same_face(looker, calibrated, scale, beforehand):
    film = Film(looker.calibrated() if calibrated else GazeEstimator())
    person, carer = (looker.face(), 170, 60, 1), (looker.face(), 490, 20, scale)
    film.show(looker.room(person))
    if beforehand:
        assert all(tracked.face_box[2] < 0.6 for tracked in film.show(looker.room(person, carer), 2))
    assert film.states(looker.room(carer), 15, fps=2) == {"no_face"}
    back = film.show(looker.room(person, carer))[0]
    assert back.features and back.face_box[2] < 0.6


def test_a_carer_who_walks_into_the_empty_seat_is_not_followed(looker, data):
    carer = cv2.resize(cv2.imread(str(data / "faces/c/1249.jpg")), (304, 304))
    film = Film(looker.calibrated())
    film.show(looker.frame())
    for left in (480, 400, 320, 240, 170):
        assert film.states(looker.room((carer, left, 70, 1)), 2, fps=3) == {"no_face"}
    film.tracker.reset()
    assert "no_face" not in film.states(looker.room((carer, 170, 70, 1)))


def test_a_background_face_is_not_taken_before_the_person_arrives(looker):
    film = Film(looker.calibrated())
    assert "too far" in film.show(looker.room((looker.face(), 500, 20, 0.5)))[-1].advice
    assert film.states(looker.frame()) == {"tracking"}


def test_the_person_is_followed_when_they_move_and_found_after_being_moved(looker):
    film = Film(looker.calibrated())
    for left in range(0, 480, 30):
        assert film.states(looker.room((looker.face(), left, 60, 1)), 0.1) == {"tracking"}
    film.show(looker.room())
    assert film.show(looker.room((looker.face(), 0, 100, 0.9)), 2)[-1].state == "tracking"


def test_a_picture_mirrored_since_calibration_gives_no_point(looker):
    tracked = Film(looker.calibrated()).show(looker.frame()[:, ::-1])[-1]
    assert tracked.uv is None
    assert "mirrored" in tracked.advice


@pytest.mark.parametrize("quarters", [1, 2, 3])
def test_a_camera_on_its_side_or_upside_down_calibrates_and_tracks(looker, quarters):
    film = Film(GazeEstimator())
    film.show(np.rot90(looker.room(), quarters), 0.2)

    def last(uv):
        return film.show(np.rot90(looker.frame(uv), quarters), 0.3)[-1]

    film.show(np.rot90(looker.frame(), quarters), 1)
    film.tracker.estimator.calibrate([last(uv).features for uv in looker.grid], looker.grid)
    for uv in [(0.3, 0.3), (0.8, 0.7)]:
        assert last(uv).uv == pytest.approx(uv, abs=0.1)
        still = GazeEstimator().observe(np.rot90(looker.frame(uv), quarters))
        assert film.tracker.estimator.predict(still) == pytest.approx(uv, abs=0.1)


def test_lids_that_stay_low_are_a_look_down_and_no_blink(looker):
    film = Film(looker.calibrated())
    film.show(looker.frame())
    # The photo's lids do not move, so the threshold is raised past them.
    raised = {"lowered_below": looker.features((0.5, 0.9)).openness.mean() / 0.8}
    film.tracker.estimator.calibration = film.tracker.estimator.calibration.model_copy(update=raised)
    first, *_, last = film.show(looker.frame((0.5, 0.9)))
    assert (first.uv[1], last.uv[1]) == pytest.approx((0.5, 0.9), abs=0.1)


@pytest.mark.parametrize(("left", "scale"), [(230, 1), (185, 0.85)])
def test_a_shift_in_the_seat_is_told_once_and_a_sway_is_not(looker, left, scale):
    film, shifted = Film(looker.calibrated()), looker.room((looker.face(), left, 60, scale))
    before = [tracked for uv in looker.grid for tracked in film.show(looker.frame(uv), 0.4, fps=5)]
    before += film.show(shifted, 1, fps=5) + film.show(looker.frame(), 1, fps=5)
    assert not any(tracked.head_moved for tracked in before)
    assert sum(tracked.head_moved for tracked in film.show(shifted, 5, fps=5)) == 1


@pytest.mark.parametrize(("turn_rad", "times"), [(0.2, 0), (0.5, 1)])
def test_turning_the_head_across_the_screen_is_no_shift(looker, turn_rad, times):
    watcher, ahead = HeadWatcher(), looker.features()
    (x, y), (turn, nod) = ahead.centre, ahead.facing
    turned = replace(ahead, centre=(x + 1.5 * ahead.size * turn_rad, y), facing=(turn + turn_rad, nod))
    assert sum(watcher.has_moved(ahead if tick < 90 else turned, tick / 30) for tick in range(300)) == times


def test_darkness_and_distance_are_named(looker):
    for frame, word in [
        (looker.frame() // 6, "dark"),
        (looker.room() // 9, "dark"),
        (looker.room((looker.face(), 300, 150, 0.5)), "far"),
    ]:
        assert word in Film(GazeEstimator()).show(frame)[-1].advice


@pytest.mark.parametrize("usual", [0.28, 0.5, 0.7])
def test_a_look_down_is_no_blink_whatever_the_shape_of_the_eyes(usual):
    detector, clock = BlinkDetector(), iter(np.arange(999) / 30)

    def blinks(*shares):
        return [detector.is_blink(usual * share, next(clock)) for share in shares]

    blinks(*[1] * 30)
    assert not any(blinks(*[1.1] * 30, *[0.75] * 30, *[1] * 30))
    assert blinks(0.5, 0.1, 0.4, 0.7, 0.9, 1) == [True, True, True, True, False, False]
    assert all(blinks(*[0.2] * 600))


def test_the_four_real_blinks_are_found_and_no_others(data):
    video, tracker, states = cv2.VideoCapture(str(data / "video/blinks.mp4")), GazeTracker(GazeEstimator()), []
    while (frame := video.read()[1]) is not None:
        tracked = tracker.track(frame, len(states) / 25)
        assert (tracked.features is None) == (tracked.state == "blink")
        states.append(tracked.state == "blink")
    edges = np.flatnonzero(np.diff(states)).reshape(-1, 2) + np.array([1, 0])
    assert edges == pytest.approx(np.array([(42, 47), (93, 97), (166, 175), (223, 229)]), abs=1)
