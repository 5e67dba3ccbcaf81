"""Whose face is followed, and what is kept in their profile. Frames are fed one by one, on virtual time."""

import random
from dataclasses import asdict

import pytest

from gazearm.control.messages import Setup
from gazearm.control.scene import Scene
from gazearm.gaze.calibration.gathering import Gathering
from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Profile, load_profile, save_profile
from gazearm.web import gaze_sources
from gazearm.web.arm_link import ArmLink
from gazearm.web.console import Console
from gazearm.web.session import Session
from gazearm.web.table_source import TableSource


class Seat:
    def __init__(self, name, **overrides):
        self.gaze, self.t = gaze_sources.CameraGaze(0, GazeEstimator()), 0.0
        self.session = Session(Setup(Scene()), self.gaze, ArmLink("no port", Scene()), TableSource())
        self.console = Console(self.session)
        self.participant = self.console.participant
        self.participant.seat(name, overrides)

    def show(self, frame, frames=5):
        for _ in range(frames):
            self.t += 0.2
            self.gaze._take(frame, self.t)

    def run(self, purpose, frame_for):
        self.console.act("calibrate", {"purpose": purpose})
        while self.gaze.steps:
            self.show(frame_for(self.gaze.steps.target), 1)


@pytest.fixture(autouse=True)
def no_camera(monkeypatch):
    monkeypatch.setattr(gaze_sources, "Camera", type("Camera", (), {"name": "Webcam", "__init__": lambda *_: None}))


@pytest.fixture
def known(looker):
    save_profile(Profile("P01", calibration=looker.calibrated().calibration))
    return Seat("P01")


def test_a_face_in_the_background_is_not_taken_for_the_profile_s(known, looker):
    other = (looker.face((0.85, 0.3)), 520, 20, 0.55)
    known.show(looker.room(other))
    assert known.gaze.newest.uv is None
    known.show(looker.room((looker.face(), 170, 60, 1), other))
    assert known.gaze.newest.uv == pytest.approx((0.5, 0.5), abs=0.1)


@pytest.mark.parametrize("purpose", ["calibrate", "validate", "recentre"])
def test_a_cancelled_run_does_not_hand_over_to_a_nearer_carer(known, looker, purpose):
    person, carer = (looker.face(), 60, 60, 0.9), (looker.face((0.93, 0.5)), 420, 20, 1.15)
    known.show(looker.room(person))
    known.show(looker.room(person, carer))
    known.console.act("calibrate", {"purpose": purpose})
    known.show(looker.room(person, carer), 2)
    known.console.act("cancel_calibration", None)
    known.show(looker.room(person, carer))
    assert known.gaze.preview.tracked.face_box[2] < 0.5


def test_a_failed_validation_is_shown_and_changes_nothing(looker):
    seat = Seat("P01")
    seat.participant.resized((1920, 1080))
    seat.run("calibrate", looker.frame)
    good = load_profile("P01")
    seat.participant.resized((1000, 900))
    seat.run("validate", lambda target: looker.frame(tuple(round(0.5 + 0.35 * (at - 0.5), 3) for at in target)))
    assert not seat.participant.result.validation.usable
    assert load_profile("P01") == good and seat.participant.warnings


def test_a_point_can_be_redone_after_a_re_centre(looker):
    seat = Seat(None)
    seat.run("calibrate", looker.frame)
    seat.run("recentre", looker.frame)
    seat.console.act("redo", 4)
    assert seat.gaze.steps.index == 4
    seat.console.act("profile", "P01")
    assert "not kept" in seat.participant.notice


def test_a_visit_with_the_webcam_and_another_mode_leaves_a_pointer_profile_as_it_was():
    decoder = asdict(GazeModel(spread=(0.04, 0.06)))
    save_profile(Profile("P01", decoder=decoder, settings={"mode": "step"}))
    Seat("P01", mode="point").participant.save()
    profile = load_profile("P01")
    assert (profile.decoder["spread"], profile.settings["mode"]) == ([0.04, 0.06], "step")


@pytest.mark.parametrize("shown", [False, True])
def test_play_gathers_only_while_its_picture_is_shown(looker, shown):
    seat = Seat("P01", mode="play")
    seat.session._tick()
    seat.gaze.lure_is_shown |= shown
    for _ in range(20):
        seat.show(looker.frame(seat.gaze.gathering.lure))
    assert seat.gaze.ready == shown


def test_play_calibrates_through_a_mirrored_camera(looker):
    gathering, estimator, t = Gathering("both"), None, 0.0
    while gathering.lure and t < 60:
        t += 0.2
        estimator = gathering.feed(t, looker.features((1 - gathering.lure[0], 0.5)))
    assert estimator.predict(looker.features((0.9, 0.5)))[0] < 0.3


def test_a_child_who_ignores_the_picture_is_seldom_calibrated_and_never_backwards(looker):
    places = [(u, v) for u in (0.1, 0.3, 0.5, 0.7, 0.9) for v in (0.3, 0.6)]
    fooled = []
    for seed in range(10):
        rng, gathering, estimator = random.Random(seed), Gathering("both"), None
        for tick in range(300):
            if tick % 10 == 0:
                features = looker.features(rng.choice(places))
            estimator = gathering.feed(tick / 5, features) or estimator
        fooled += [estimator] if estimator else []
    assert len(fooled) <= 1 and not any(estimator.calibration.posture.mirrored for estimator in fooled)
