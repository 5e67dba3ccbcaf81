"""Whose face is followed, and what is kept in their profile. The loop is turned by hand, on virtual time."""

import random
import time
from dataclasses import asdict
from types import SimpleNamespace

import pytest

from gazearm.control.messages import Setup
from gazearm.control.scene import Scene
from gazearm.gaze.calibration.gathering import Gathering
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Profile, delete_profile, list_profiles, load_profile, save_profile
from gazearm.hardware.camera import Frame
from gazearm.hardware.dobot.driver import Dobot
from gazearm.live.inputs.arm import ArmLink
from gazearm.live.inputs.bench import Bench
from gazearm.live.inputs.pointer import Pointer
from gazearm.live.inputs.table import TableSource
from gazearm.live.inputs.webcam import Webcam
from gazearm.live.loop import Session
from gazearm.live.presence import Heard, Heartbeat, Opened, Page
from gazearm.live.requests import Calibrate, CancelCalibration, ChangeSettings, NextPoint, RedoPoint, Start, TakeSeat
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort


class VirtualBench(Bench):
    def __init__(self):
        super().__init__("virtual")
        self.clock = VirtualClock()
        self.firmware = Firmware(self.clock, (200, -200, 0))

    def open_arm(self, assume_homed):
        return Dobot(MemoryPort(self.firmware), self.clock, assume_homed=True), "Simulated arm"


class Sitting:
    def __init__(self, request, name, source, overrides):
        bench = VirtualBench()
        self.clock, self.firmware, arm = bench.clock, bench.firmware, ArmLink(bench)
        arm.connect()
        request.addfinalizer(arm.close)
        self.source, self.page = source, Page("participant")
        self.beat = {"visible": True, "focused": True, "width": 1920, "height": 1080}
        self.session = Session(Setup(Scene(), table_camera=False), source, arm, TableSource())
        request.addfinalizer(self.session.chores.close)
        self.session.seat.begin(name, overrides)
        self.session.mailbox.tell(Opened(self.page))

    @property
    def t(self):
        return self.clock.now()

    @property
    def screen(self):
        return self.session.snapshot.screen

    @property
    def status(self):
        return self.session.snapshot.status

    def show(self, seen=None, frames=5):
        """`seen` is a camera's frame, or where the pointer is."""
        for _ in range(frames):
            self.clock.sleep(0.2 if isinstance(self.source, Webcam) else 0.03)
            pointer = seen if isinstance(seen, tuple) else None
            self.tell_of_page(pointer)
            if seen is not None and not pointer:
                self.source.see(Frame(seen, self.t))
            self.session.tick(lambda: self.t)

    def tell_of_page(self, pointer):
        self.session.mailbox.tell(Heard(self.page, Heartbeat(pointer=pointer, **self.beat), self.t))

    def wait(self, done):
        while not done():
            time.sleep(0.002)
            self.tell_of_page(None)
            self.session.tick(lambda: self.t)

    def ask(self, request):
        answer = self.session.mailbox.post(request)
        self.wait(answer.done)
        return answer.result()

    def follow(self, seen_for):
        while (shown := self.screen["calibration"]) and shown["target"]:
            self.show(seen_for(tuple(shown["target"])), 1)
        self.wait(lambda: not self.screen["calibration"])

    def run(self, purpose, seen_for, points=9):
        assert not self.ask(Calibrate(purpose=purpose, points=points))
        self.follow(seen_for)

    def saved(self, name):
        self.session.chores.disk.submit(time.time).result()
        return load_profile(name)


@pytest.fixture
def sit(request):
    def seated(name, pointer=False, **overrides):
        camera = SimpleNamespace(name="Webcam", ended=False, problem=lambda now: None)
        return Sitting(request, name, Pointer(must_move=False) if pointer else Webcam(camera), overrides)

    return seated


@pytest.fixture
def known(sit, looker):
    save_profile(Profile("P01", calibration=looker.calibrated().calibration))
    return sit("P01")


def test_a_face_in_the_background_is_not_taken_for_the_profile_s(known, looker):
    other = (looker.face((0.85, 0.3)), 520, 20, 0.55)
    known.show(looker.room(other))
    assert known.session.snapshot.now.gaze.uv is None
    known.show(looker.room((looker.face(), 170, 60, 1), other))
    assert known.session.snapshot.now.gaze.uv == pytest.approx((0.5, 0.5), abs=0.1)


@pytest.mark.parametrize("purpose", ["calibrate", "validate", "recentre"])
def test_a_cancelled_run_does_not_hand_over_to_a_nearer_carer(known, looker, purpose):
    person, carer = (looker.face(), 60, 60, 0.9), (looker.face((0.93, 0.5)), 420, 20, 1.15)
    known.show(looker.room(person))
    known.show(looker.room(person, carer))
    known.ask(Calibrate(purpose=purpose))
    known.show(looker.room(person, carer), 2)
    known.ask(CancelCalibration())
    known.show(looker.room(person, carer))
    assert known.status["gaze"]["box"][2] < 0.5


@pytest.mark.parametrize("purpose", ["calibrate", "validate", "recentre"])
def test_no_look_counts_while_the_participant_cannot_see_the_point(known, looker, purpose):
    known.ask(Calibrate(purpose=purpose))
    for unseen in ({"visible": False}, {"visible": True, "overlay": True}):
        known.beat |= unseen
        known.show(looker.frame(), 15)
        assert known.screen["calibration"]["step"][0] == 1 and known.screen["calibration"]["progress"] == 0
        assert "cannot see" in known.ask(NextPoint())
    known.beat["overlay"] = False
    known.show(looker.frame(), 4)
    assert known.screen["calibration"]["progress"] > 0


def test_what_is_no_use_is_refused_and_the_good_calibration_kept(sit, looker):
    seat = sit("P01")
    seat.run("calibrate", looker.frame)
    good, model = seat.saved("P01"), seat.session.controller.setup.gaze_model
    assert good.calibration and good.window == (1920, 1080)
    seat.beat |= {"width": 1000, "height": 900}
    hardly = lambda target: looker.frame(tuple(round(0.5 + 0.25 * (at - 0.5), 3) for at in target))  # noqa: E731
    one_wrong = lambda target: looker.frame((0.07, 0.1) if target[1] > 0.8 else target)  # noqa: E731
    for purpose, looks, points in (("validate", hardly, 9), ("calibrate", one_wrong, 3)):
        seat.run(purpose, looks, points)
        assert seat.screen["calibration_refused"] and seat.status["gaze"]["summary"] in seat.status["notice"]
        assert seat.saved("P01") == good and seat.session.controller.setup.gaze_model == model
        assert "The window was 1920x1080" in seat.status["notice"]
        seat.show(looker.frame((0.5, 0.9)))
        assert seat.session.snapshot.now.gaze.uv == pytest.approx((0.5, 0.9), abs=0.12)


def test_a_pointer_that_goes_the_wrong_way_is_refused(sit):
    seat = sit("P01", pointer=True)
    seat.run("calibrate", lambda target: (target[0] + 0.01, target[1]))
    good = seat.saved("P01")
    assert good.decoder["anchors"]
    seat.run("calibrate", lambda target: (1 - target[0], target[1]))
    assert "refused" in seat.status["notice"] and seat.saved("P01") == good


@pytest.mark.parametrize(("must_move", "held"), [(True, False), (True, True), (False, False)])
def test_a_parked_pointer_is_lost_gaze_on_a_real_arm_unless_its_button_is_held(request, must_move, held):
    seat = Sitting(request, None, Pointer(must_move), {"speed_mm_s": 100, "assistance": 0})
    seat.beat["pointer_held"] = held
    seat.show((0.5, 0.5))
    assert not seat.ask(Start())
    while seat.firmware.tip[1] < -120:
        assert seat.t < 20, (seat.screen["banner"], seat.firmware.tip)
        seat.show(parked := (0.93, 0.5 + random.Random(seat.t).uniform(-0.003, 0.003)), 1)
    moved_t = seat.t
    while seat.firmware.moving and seat.t < moved_t + 1.5:
        seat.beat["pointer_still_s"] = seat.t - moved_t
        seat.show(parked, 1)
    if must_move and not held:
        assert seat.t - moved_t <= 0.6 and "hold its button" in seat.screen["banner"]["text"]
    else:
        assert seat.firmware.moving


def test_a_shift_of_the_head_is_passed_on_to_the_controller(known, looker):
    orders = []
    known.session.listeners.append(lambda now, *_: orders.extend(order.kind for order in now.orders))
    known.show(looker.frame(), 20)
    assert "head_moved" not in orders
    known.show(looker.room((looker.face(), 250, 100, 1)), 25)
    assert orders.count("head_moved") == 1


def test_a_point_can_be_redone_after_a_re_centre(sit, looker):
    seat = sit(None)
    seat.run("calibrate", looker.frame)
    seat.run("recentre", looker.frame)
    assert seat.status["gaze"]["summary"] == "Re-centred."
    assert not seat.ask(RedoPoint(index=4))
    assert seat.screen["calibration"]["step"] == [5, 9]
    seat.follow(looker.frame)
    assert not seat.screen["calibration_refused"]
    seat.ask(TakeSeat(pseudonym="P01"))
    assert "not kept" in seat.status["notice"] and "Calibrate first" in seat.ask(Start())


def test_a_visit_with_the_webcam_and_another_mode_leaves_a_pointer_profile_as_it_was(sit):
    save_profile(Profile("P01", decoder=asdict(GazeModel(spread=(0.04, 0.06))), settings={"mode": "step"}))
    before = load_profile("P01")
    sit("P01", mode="point").session.close()
    assert load_profile("P01") == before


def test_only_someone_new_starts_gently(sit):
    save_profile(Profile("P01", settings={"dwell_s": 1}))
    starts = [sit(name, pointer=True).session.controller.settings for name in (None, "P02", "P02", "P01")]
    assert [(settings.directions, settings.speed_mm_s) for settings in starts] == [(4, 40)] * 3 + [(8, 100)]


def test_two_programs_on_one_profile_keep_each_other_s_changes(sit):
    first, second = sit("P01", pointer=True), sit("P01", pointer=True)
    second.ask(ChangeSettings(changes={"speed_mm_s": 15}))
    second.session.close()
    first.ask(ChangeSettings(changes={"dwell_s": 2}))
    first.run("calibrate", lambda target: target, points=3)
    first.session.close()
    assert [load_profile("P01").settings[key] for key in ("speed_mm_s", "dwell_s")] == [15, 2]


def test_a_withdrawn_person_s_profile_is_not_written_back(sit):
    seat = sit("P01", pointer=True)
    delete_profile("P01")
    seat.run("calibrate", lambda target: target, points=3)
    seat.ask(ChangeSettings(changes={"dwell_s": 2}))
    seat.saved("P01")
    seat.show()
    assert "deleted" in seat.status["notice"]
    seat.session.close()
    assert list_profiles() == []


@pytest.mark.parametrize("started", [False, True])
def test_two_pictures_gathers_only_while_it_is_shown_and_says_so(sit, looker, started):
    seat = sit("P01", directions=2)
    seat.show(looker.frame())
    if started:
        assert not seat.ask(Start())
        seat.show(looker.frame(), 2)
        assert "Still learning left from right" in seat.screen["banner"]["text"]
    for _ in range(110):
        seat.show(looker.frame(tuple(seat.screen["lure"])), 1)
        time.sleep(0.005)
    if started:
        seat.wait(lambda: seat.session.calibrator.ready)
    assert bool(seat.saved("P01").calibration) == started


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
