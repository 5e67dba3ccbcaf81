from dataclasses import replace

import numpy as np
import pytest

from gazearm.errors import InputError
from gazearm.gaze import Calibration, CalibrationError, cross_validate, validate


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
    assert (result.directions, result.mode) == (4, "step")
    assert "only left and right" in result.summary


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
