"""The tracker's error changes during use: the controller follows it, asks when it is lost, and does not nag."""

import math
import random
from statistics import fmean

import numpy as np
import pytest

from gazearm.control.interaction.reasons import Waiting
from gazearm.control.messages import TICK_S, Order
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.sim import Rig
from gazearm.sim.experiments.baselines import Baseline
from gazearm.sim.experiments.shifts import run_after_shift, stare_s
from gazearm.sim.experiments.sweep import as_baseline
from gazearm.sim.experiments.trials import Condition, Outcome, attempt, run_trial
from gazearm.sim.people.behaviour import Watcher
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import Person, load_person
from gazearm.sim.people.traces import recorded_people

PERSON = Person(stray_every_s=1e9)
OBJECTS = [(220, -130), (230, 130), (290, 0), (180, 0)]
RING = [(u, v) for u in (0.07, 0.5, 0.93) for v in (0.1, 0.5, 0.9)]
SHIFTS = {
    "shrunk": lambda u, v: (0.5 + 0.45 * (u - 0.5), 0.5 + 0.6 * (v - 0.5)),
    "offset": lambda u, v: (u - 0.22, v + 0.2),
    "overshoots": lambda u, v: (0.5 + 1.5 * (u - 0.5), 0.5 + 1.4 * (v - 0.5)),
    "flattened": lambda u, v: (u, 0.62),
}


class Seated:
    """A calibrated person who has made one reach, and whose error can then be changed."""

    def __init__(self, seed=0, **settings):
        self.rig = Rig(start=(235, 0), objects=OBJECTS, settings=Settings(**settings))
        self.eyes, self.shift, self.events = Eyes(PERSON, seed), lambda u, v: (u, v), []
        self.rig.sink = lambda now, commands, events: self.events.extend(event.kind for event in events)
        self.rig.calibrate(self.look)
        self.eyes.calibrated()
        assert self.reach(OBJECTS[0]).arrived

    def look(self, meant):
        gaze = self.eyes.look(meant)
        return gaze and self.shift(*gaze)

    def reach(self, goal):
        return attempt(Condition(PERSON, limit_s=40), self.rig, self.look, Outcome(0, goal), goal)

    @property
    def landings(self):
        return self.rig.controller.setup.gaze_model.expected(RING)


@pytest.mark.parametrize("shift", SHIFTS)
def test_reaches_arrive_after_a_shift_and_soon_as_fast_as_before(shift):
    seated = Seated()
    seated.shift = SHIFTS[shift]
    outcomes = [seated.reach(OBJECTS[index % 4]) for index in range(1, 9)]
    assert all(outcome.arrived for outcome in outcomes)
    assert fmean(outcome.time_s for outcome in outcomes[4:]) < (9 if shift == "flattened" else 5.5)
    assert seated.rig.controller.layout.sideways == (shift == "flattened")


def test_without_learning_the_same_shift_is_never_made_up_for():
    seated = Seated(adapt=False)
    seated.shift = SHIFTS["shrunk"]
    assert not seated.reach(OBJECTS[1]).arrived and "cued" not in seated.events


def test_a_small_drift_is_followed_without_asking():
    seated = Seated()
    before = seated.landings
    seated.shift = lambda u, v: (u + 0.07, v - 0.09)
    assert all(seated.reach(OBJECTS[index % 3]).arrived for index in range(1, 13))
    assert "cued" not in seated.events
    assert (seated.landings - before).mean(axis=0) == pytest.approx((0.07, -0.09), abs=0.03)


def test_a_move_of_the_head_makes_it_learn_faster():
    learnt = []
    for told in (False, True):
        seated = Seated()
        before = seated.landings
        seated.shift = lambda u, v: (u, v - 0.16)
        if told:
            seated.rig.order(Order("head_moved"))
        seated.reach(OBJECTS[1])
        learnt.append((before - seated.landings)[:, 1].mean())
    assert learnt[1] > learnt[0] + 0.01


def stare_until_cued(seated, run, place=(0.75, 0.3)):
    for _ in range(400):
        if seated.rig.cue:
            return
        run(seated.rig, lambda: seated.look(place), TICK_S)
    pytest.fail("The gaze was never called.")


def test_the_arm_waits_and_says_why_while_the_gaze_is_called(run, travel):
    seated = Seated()
    rig, places = seated.rig, set()
    stare_until_cued(seated, run)
    start = rig.tip
    while rig.cue:
        places.add(rig.cue)
        rig.step(seated.look(rig.cue))
        assert rig.controller.reason == Waiting.FOR_CUE
    assert len(places) >= 3 and "cue_followed" in seated.events
    assert rig.tip == start and travel(run(rig, lambda: seated.look(rig.rest), 2)) == 0


@pytest.mark.parametrize("instead", ["stares", "looks about", "watches the arm", "is gone"])
def test_a_cue_that_is_not_followed_teaches_nothing(run, instead):
    for seed in range(4):
        seated = Seated(seed)
        stare_until_cued(seated, run)
        before, rng = seated.landings, random.Random(seed)
        while seated.rig.cue:
            about = rng.uniform(0.3, 0.7), rng.uniform(0.3, 0.7)
            meant = {"stares": (0.75, 0.3), "looks about": about, "watches the arm": (1.5, 0.6)}.get(instead)
            for _ in range(20):
                seated.rig.step(meant and seated.look(meant))
                if seated.rig.cue is None:
                    break
        assert seated.events.count("cue_ignored") == 1 and (seated.landings == before).all()


def test_a_pause_ends_a_cue(run):
    seated = Seated()
    stare_until_cued(seated, run)
    seated.rig.order(Order("pause"))
    seated.rig.step(None)
    assert seated.rig.cue is None


def test_someone_who_ignores_the_cue_is_asked_less_and_less(run):
    seated = Seated()
    run(seated.rig, lambda: seated.look((0.75, 0.3)), 120)
    assert 1 <= seated.events.count("cued") <= 5


def test_someone_who_only_watches_is_asked_less_than_once_a_minute(run, travel):
    cues, travel_mm = 0, 0.0
    for seed in range(12):
        seated = Seated(seed)
        seated.shift, watcher = lambda u, v: (u + 0.06, v + 0.1), Watcher(seated.rig, seed)
        travel_mm += travel(run(seated.rig, lambda: seated.look(watcher.look()), 60))  # noqa: B023
        cues += seated.events.count("cued")
    assert cues < 12 and travel_mm < 12 * 20


@pytest.mark.parametrize("beside", [(1.2, 0.5), (1.5, 0.6), (-0.3, 0.8)])
def test_watching_the_real_arm_is_never_learnt_as_drift(run, travel, beside):
    seated = Seated()
    run(seated.rig, lambda: seated.look(beside), 2)
    before = seated.landings
    for _ in range(10):
        assert travel(run(seated.rig, lambda: seated.look(beside), 4) + run(seated.rig, None, 0.7)) == 0
    assert np.abs(seated.landings - before).max() < 0.005


def test_the_planner_s_confusion_follows_the_drift():
    seated = Seated()
    before = seated.rig.controller.navigator.confusion.diagonal().mean()
    seated.shift = lambda u, v: (u, 0.5 + 0.4 * (v - 0.5))
    for index in range(1, 9):
        seated.reach(OBJECTS[2] if index % 2 else OBJECTS[3])
    assert not seated.rig.controller.layout.sideways
    assert seated.rig.controller.navigator.confusion.diagonal().mean() < before - 0.03


def test_what_was_learnt_outlasts_a_change_of_settings():
    seated = Seated()
    seated.shift = SHIFTS["shrunk"]
    seated.reach(OBJECTS[1])
    seated.rig.order(Order("configure", settings=Settings(speed_mm_s=90)))
    assert seated.reach(OBJECTS[0]).cues == 0


@pytest.mark.parametrize("adapt", [True, False])
def test_a_spent_hold_is_renewed_by_following_the_cue_and_not_by_ignoring_it(run, travel, adapt):
    for follows in (True, False):
        seated = Seated(speed_mm_s=30, adapt=adapt)
        rig, arrow, before = seated.rig, seated.rig.arrow(0, 1), seated.landings
        tips = run(rig, lambda: seated.look((follows and rig.cue) or arrow), 16)  # noqa: B023
        assert "cued" in seated.events and (travel(tips[round(7 / TICK_S) :]) > 30) == follows
        assert adapt or (seated.landings == before).all()


@pytest.mark.parametrize("speed_mm_s", [15, 25, 40])
def test_a_slow_drive_is_not_taken_for_lost_gaze(speed_mm_s):
    for seed in range(3):
        rig, eyes = (
            Rig(start=(230, -40), objects=[(230, 30)], settings=Settings(speed_mm_s=speed_mm_s)),
            Eyes(PERSON, seed),
        )
        rig.calibrate(eyes.look)
        outcome = attempt(Condition(PERSON), rig, eyes.look, Outcome(seed, (230, 30)), (230, 30))
        for _ in range(30):
            rig.step(eyes.look(rig.rest))
        assert outcome.arrived and not outcome.cues and not rig.cue


@pytest.mark.parametrize(("shift", "is_brief"), [(0.0, True), (0.2, False)])
def test_a_cue_after_a_spent_hold_is_brief_unless_it_finds_a_shift(run, shift, is_brief):
    seated = Seated(speed_mm_s=15)
    rig, places = seated.rig, []
    stare_until_cued(seated, run, rig.arrow(0, 1))
    seated.shift = lambda u, v: (u - shift, v)
    while rig.cue:
        places += [rig.cue] * (places[-1:] != [rig.cue])
        rig.step(seated.look(rig.cue))
        assert rig.controller.reason == Waiting.FOR_LOOK_AWAY_CUE
    assert "cue_followed" in seated.events and (len(places) == 3) == is_brief


@pytest.mark.parametrize("mode", ["steer", "step", "point"])
def test_eyes_that_go_only_left_and_right_can_pick_and_place(mode):
    condition = Condition(load_person("sideways"), Settings(mode=mode), "fetch", limit_s=150)
    assert all(outcome.arrived and not outcome.drops for outcome in (run_trial(condition, seed) for seed in range(3)))


def test_with_left_and_right_gaze_every_control_is_at_a_side_and_takes_its_turn(run):
    rig = Rig(start=(235, 0), objects=[(235, 0)])
    rig.calibrate(lambda target: (target[0], 0.5))
    offered = set()
    for _ in range(150):
        rig.step(rig.rest)
        places = {"away": rig.arrow(-1, 0), "left": rig.arrow(0, -1), "pick": rig.button("pick") or rig.rest}
        offered.add(tuple((name, place) for name, place in places.items() if place != rig.rest))
    assert {turn[0][0] for turn in offered} == {"away", "left", "pick"}
    assert all(len(turn) == 1 and math.isclose(turn[0][1][1], 0.5) for turn in offered)


def test_a_calibration_with_up_and_down_inverted_is_refused():
    with pytest.raises(InputError, match="went up when the target went down"):
        Rig().calibrate(lambda target: (target[0], 1 - target[1]))


def test_simulated_people_differ_and_may_shift_in_their_seat():
    restless = load_person("restless")
    assert len({restless.individual(seed).reaction_s for seed in range(5)}) == 5
    eyes = Eyes(restless.model_copy(update={"stray_every_s": 1e9}), 1)
    eyes.calibrated()
    heights = [np.median([gaze[1] for _ in range(300) if (gaze := eyes.look((0.5, 0.1)))]) for _ in range(12)]
    assert np.ptp(heights) > 0.15


@pytest.fixture
def traces(data):
    return [sittings[:2] for sittings in recorded_people() if len(sittings) > 1]


def test_steer_beats_the_joystick_after_a_real_change_of_error(traces):
    steer = Condition(load_person("steady"), limit_s=30)
    ours, theirs = (
        [outcome for seed in range(40, 56) for outcome in run_after_shift(condition, traces[seed], seed)]
        for condition in (steer, as_baseline(steer, Baseline("joystick", 0.2, 60, calibrates="offset")))
    )
    assert fmean(outcome.time_s for outcome in ours) < 0.8 * fmean(outcome.time_s for outcome in theirs)


def test_a_stare_with_real_error_drives_for_one_hold(traces):
    drove_s = [stare_s(Condition(load_person("steady")), traces[seed], seed) for seed in range(30)]
    assert max(drove_s) < 7 and np.median(drove_s) > 5


@pytest.mark.parametrize(
    ("person", "seed"), [(17, 700_017), (95, 700_095), (102, 700_102), (46, 810_326), (105, 810_593)]
)
def test_a_tracker_that_wanders_or_is_misread_at_first_earns_no_second_hold(traces, person, seed):
    assert stare_s(Condition(load_person("steady")), traces[person], seed) < 7


def test_a_brief_wander_onto_the_table_after_a_hold_does_not_renew_it(run, travel):
    seated = Seated(speed_mm_s=15, adapt=False)
    rig, arrow = seated.rig, seated.rig.arrow(0, 1)
    assert travel(run(rig, lambda: seated.look(arrow), 6.6)) > 50
    run(rig, lambda: seated.look(rig.rest), 0.6)
    assert travel(run(rig, lambda: seated.look(arrow), 4)) == 0


@pytest.mark.parametrize("seed", [500_005, 500_017])
def test_coarse_gaze_that_is_slow_to_point_at_a_free_place_gets_there(seed):
    assert run_trial(Condition(load_person("impaired"), Settings(mode="point"), "fetch", limit_s=120), seed).arrived


def test_point_does_not_become_steering_when_a_shift_takes_away_up_and_down(run, travel):
    seated = Seated(mode="point")
    seated.shift, rig = SHIFTS["flattened"], seated.rig
    assert all(seated.reach(goal).arrived for goal in OBJECTS[1:3]) and rig.controller.layout.sideways
    watcher = Watcher(rig, 0)
    assert not rig.controller.layout.arrows and travel(run(rig, lambda: seated.look(watcher.look()), 60)) == 0


def test_point_stays_point_for_gaze_that_is_only_coarse_in_height():
    rng = random.Random(0)
    rig = Rig("point")
    rig.calibrate(lambda target: (target[0], 0.25 + target[1] / 2 + rng.gauss(0, 0.15)))
    rig.step(None)
    assert not rig.controller.setup.gaze_model.vertical and not rig.controller.layout.arrows
