from dataclasses import replace

import numpy as np
import pytest

from gazearm.errors import InputError
from gazearm.gaze import Calibration, CalibrationError, GazeEstimator, cross_validate, validate
from gazearm.gaze.calibration.gathering import Gathering

NINE = [(u, v) for v in (0.1, 0.5, 0.9) for u in (0.08, 0.5, 0.92)]
THREE, FIVE = [NINE[i] for i in (6, 1, 8)], [NINE[i] for i in (4, 3, 5, 1, 7)]


class Sitting:
    def __init__(self, calibration, fps=30):
        self.calibration, self.t, self.fps = calibration, 0.0, fps

    def feed(self, features, seconds):
        for _ in range(max(round(seconds * self.fps), 1)):
            self.t += 1 / self.fps
            self.calibration.feed(self.t, features)

    def complete(self, look):
        while not self.calibration.done:
            assert self.t < 100
            self.feed(look(self.calibration.target), 0)
        return self.calibration


@pytest.mark.parametrize("fps", [30, 8])
def test_a_point_takes_two_seconds(looker, fps):
    sitting = Sitting(Calibration([(0.5, 0.5)]), fps)
    calibration = sitting.complete(looker.features)
    assert sitting.t == pytest.approx(2, abs=0.15)
    assert (calibration.target, calibration.progress, calibration.index) == (None, 1, 1)


def test_it_waits_for_a_face_but_rides_out_a_blink(looker):
    sitting = Sitting(calibration := Calibration(looker.grid))
    sitting.feed(None, 20)
    assert (calibration.waiting_for_face, calibration.index, calibration.progress) == (True, 0, 0)
    sitting.feed(looker.features(), 1)
    sitting.feed(None, 0.3)
    assert not calibration.waiting_for_face
    assert calibration.progress == pytest.approx(0.5, abs=0.05)
    sitting.feed(None, 0.5)
    assert (calibration.waiting_for_face, calibration.progress) == (True, 0)


def test_glances_and_half_closed_eyes_are_dropped(looker):
    sitting, look = Sitting(calibration := Calibration([(0.08, 0.5)])), looker.features((0.08, 0.5))
    sitting.feed(look, 1)
    sitting.feed(looker.features((0.92, 0.5)), 0.5)
    sitting.feed(replace(look, openness=0.7 * look.openness), 0.1)
    sitting.complete(looker.features)
    assert set(calibration.looks[0]) == {look}


def test_it_waits_for_someone_slow_to_leave_the_last_point(looker):
    points = [(0.08, 0.5), (0.92, 0.5)]
    sitting = Sitting(calibration := Calibration(points))
    sitting.feed(looker.features(points[0]), 5)
    sitting.complete(looker.features)
    assert set(calibration.looks[1]) == {looker.features(points[1])}


def test_the_operator_sets_the_pace_and_may_skip_a_point(looker):
    sitting = Sitting(calibration := Calibration(looker.grid, paced="operator"))
    calibration.advance()
    for index, point in list(enumerate(looker.grid))[1:]:
        sitting.feed(looker.features((0.3, 0.3)), 2)
        sitting.feed(looker.features(point), 1.5)
        assert (calibration.index, calibration.progress) == (index, 1)
        calibration.advance()
    assert calibration.finish().predict(looker.features((0.8, 0.7))) == pytest.approx((0.8, 0.7), abs=0.1)
    assert cross_validate(calibration).worst == 0


def test_a_bad_point_is_named_and_can_be_redone(looker):
    sitting = Sitting(Calibration(looker.grid))
    calibration = sitting.complete(lambda uv: looker.features((0.08, 0.9) if uv == (0.92, 0.1) else uv))
    before = cross_validate(calibration)
    assert before.worst == 2
    assert "redo the top right point" in before.summary
    calibration.redo(2)
    assert calibration.target == (0.92, 0.1)
    after = cross_validate(sitting.complete(looker.features))
    assert (after.worst, after.directions) == (None, 8)
    assert after.error < before.error / 2
    assert [len(region.samples) for region in after.regions] == [len(look) for look in calibration.looks]


def test_a_stare_ends_in_a_refusal(looker):
    calibration = Sitting(Calibration(looker.grid), fps=10).complete(lambda uv: looker.features())
    with pytest.raises(CalibrationError, match="did not move"):
        calibration.finish()


def test_left_and_right_validate_as_that_and_no_more(looker):
    result = cross_validate(Sitting(Calibration([(0.08, 0.5), (0.92, 0.5)])).complete(looker.features))
    assert (result.directions, result.mode) == (2, "steer")
    assert "only left and right" in result.summary


def gathered(points, look):
    calibration = Calibration(points)
    calibration.looks = [[look(point)] * 2 for point in points]
    return calibration


def grainy(looker):
    """The features of a look through a noisy camera."""
    rng, estimator = np.random.default_rng(0), GazeEstimator()
    return lambda uv: estimator.observe((looker.frame(uv) + rng.normal(0, 5, (480, 800, 1))).clip(0, 255).astype("u1"))


@pytest.mark.parametrize("points", [THREE, FIVE, NINE])
def test_eyes_that_go_only_left_and_right_are_calibrated_for_that(looker, points):
    look = grainy(looker)
    calibration = gathered(points, lambda uv: look((uv[0], 0.5)))
    estimator, result = calibration.finish(), cross_validate(calibration)
    assert [axis.measured for axis in estimator.calibration.axes] == [True, False]
    u, v = estimator.predict(looker.features((0.75, 0.9)))
    assert (u, v) == (pytest.approx(0.75, abs=0.1), 0.5)
    assert (result.usable, result.directions) == (True, 2)
    assert "the controls will be laid out left and right" in result.summary
    assert {v for region in result.regions for _, v in region.samples} == {0.5}
    assert "laid out left and right" in validate(looker.calibrated(), calibration).summary


@pytest.mark.parametrize("points", [THREE, FIVE, NINE])
def test_up_and_down_inverted_is_refused(looker, points):
    assert all(axis.measured for axis in gathered(points, looker.features).finish().calibration.axes)
    calibration = gathered(points, lambda uv: looker.features((uv[0], round(1 - uv[1], 2))))
    with pytest.raises(CalibrationError, match="up for the low points"):
        calibration.finish()
    result = validate(looker.calibrated(), calibration)
    assert not result.usable
    assert "up and down are swapped" in result.summary


@pytest.mark.parametrize("wrong", THREE)
def test_one_wrong_look_in_three_is_refused(looker, wrong):
    for instead in set(NINE) - {(wrong[0], v) for v in (0.1, 0.5, 0.9)}:
        with pytest.raises(CalibrationError):
            gathered(THREE, lambda uv, instead=instead: looker.features(instead if uv == wrong else uv)).finish()


def test_looks_too_scattered_for_arrows_are_refused(looker):
    calibration, rng = Calibration(NINE), np.random.default_rng(0)
    for look, point in zip(calibration.looks, NINE, strict=True):
        seen = looker.features(point)
        look.extend(replace(seen, angles=np.add(seen.angles, (turn, 0))) for turn in rng.permutation(5) - 2)
    with pytest.raises(CalibrationError, match="too much for arrows"):
        calibration.finish()


def test_what_play_gathers_says_that_v_does_not_follow():
    assert Gathering.model.expected([(0.2, 0.1), (0.7, 0.9)]) == pytest.approx(
        np.array([(0.2, 0.5), (0.7, 0.5)]), abs=0.02
    )


@pytest.mark.parametrize(
    ("noise", "advice"),
    [
        (0, (8, "point", True)),
        (0.07, (8, "steer", True)),
        (0.17, (4, "steer", True)),
        (0.27, (4, "step", True)),
        (0.9, (4, "step", False)),
    ],
)
def test_the_advice_follows_the_error(looker, noise, advice):
    estimator, fresh, rng = looker.calibrated(), Calibration(looker.grid), np.random.default_rng(0)
    gains = [axis.gain for axis in estimator.calibration.axes]
    for look, point in zip(fresh.looks, looker.grid, strict=True):
        seen = looker.features(point)
        look.extend(replace(seen, angles=seen.angles + rng.normal(0, noise, 2) / gains) for _ in range(40))
    result = validate(estimator, fresh)
    assert (result.directions, result.mode, result.usable) == advice


def test_validation_notices_left_and_right_swapped(looker):
    fresh = Sitting(Calibration(looker.grid)).complete(lambda uv: looker.features((round(1 - uv[0], 2), uv[1])))
    result = validate(looker.calibrated(), fresh)
    assert not result.usable
    assert "mirrored" in result.summary


@pytest.mark.parametrize("options", [{"points": []}, {"points": [(960, 540)]}, {"paced": "fast"}, {"eye": "third"}])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        Calibration(**{"points": [(0.5, 0.5)], **options})
