import math
from statistics import fmean

import numpy as np
import pytest

from gazearm.control.scene import Scene, load_scene
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.sim import Rig
from gazearm.sim.experiments.baselines import Baseline
from gazearm.sim.experiments.hand_trials import hand_condition
from gazearm.sim.experiments.sweep import Estimate, Sweep, as_baseline
from gazearm.sim.experiments.trials import Condition, lay_out, run_trial
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import load_person
from gazearm.sim.table.contacts import approach_speed_mm_s

IMPAIRED = load_person("impaired")


def trials(condition, count):
    return Sweep(jobs=1).run(condition, range(count))


def test_the_impaired_person_is_as_impaired_as_stated():
    person = IMPAIRED.model_copy(update={"stray_every_s": 1e9})
    errors = []
    for seed in range(300):
        eyes = Eyes(person, seed)
        looks = [eyes.look((0.2, 0.2)) for _ in range(60)]
        assert all(look is None or look[0] > 0.22 for look in looks[:18])  # still at the centre
        errors += [look for look in looks[18:] if look]
    assert np.std(errors, axis=0) == pytest.approx([0.07, 0.11], rel=0.07)
    assert (IMPAIRED.reaction_s, IMPAIRED.stray_every_s, IMPAIRED.dropout_every_s) == (0.6, 5, 2.5)


def test_layouts_keep_their_distances():
    for seed in range(100):
        scene, goal, _ = lay_out(Condition(IMPAIRED), seed)
        places = [(item.x, item.y) for item in scene.objects]
        assert len(places) == 6 and goal in places and math.dist(goal, scene.start) >= 120
        assert min(math.dist(a, b) for a in places for b in places if a != b) >= 50


@pytest.mark.parametrize(("task", "ratio"), [("reach", 0.55), ("place", 1.0)])
def test_steer_beats_the_joystick_in_simulated_time(task, ratio):
    condition = Condition(IMPAIRED, task=task)
    ours, theirs = trials(condition, 25), trials(as_baseline(condition, Baseline("joystick", 0.1, 35, 3)), 25)
    assert all(outcome.arrived for outcome in ours)
    assert fmean(outcome.time_s for outcome in ours) < ratio * fmean(outcome.time_s for outcome in theirs)


def test_watching_moves_the_arm_little_or_not_at_all():
    watch = Condition(IMPAIRED, task="watch")
    joystick_mm, steer_mm, point_mm = (
        sum(outcome.path_mm for outcome in trials(condition, 5))
        for condition in (
            as_baseline(watch, Baseline("joystick", 0.2, 45)),
            watch,
            Condition(IMPAIRED, Settings(mode="point"), "watch"),
        )
    )
    assert steer_mm < joystick_mm / 5 and point_mm == 0


@pytest.mark.parametrize("mode", ["steer", "point"])
def test_the_impaired_person_picks_and_places(mode):
    outcomes = trials(Condition(IMPAIRED, Settings(mode=mode), "fetch", limit_s=120), 6)
    assert all(
        outcome.arrived and not outcome.drops and outcome.first_choice_right is not False for outcome in outcomes
    )


@pytest.mark.parametrize("task", ["reach", "place", "fetch"])
def test_no_goal_lies_beyond_a_keep_out_zone(task):
    scene = Scene(start=(180, -150), keep_out=[{"corners": [(100, 40), (400, 160), (400, 170), (100, 50)]}])
    for seed in range(10):
        _, *places = lay_out(Condition(load_person("steady"), task=task, scene=scene), seed)
        assert all(y < 0.4 * x for x, y in places)


def test_an_object_at_the_start_is_no_goal():
    with pytest.raises(InputError, match="at the start"):
        lay_out(Condition(load_person("steady"), scene=Scene(objects=[{"x": 240, "y": 0}])), 0)


def test_nystagmus():
    assert all(outcome.arrived for outcome in trials(Condition(load_person("nystagmus")), 5))


def test_real_traces(data):
    assert sum(outcome.arrived for outcome in trials(Condition(load_person("traces")), 10)) >= 6


def test_the_numbers_do_not_depend_on_the_workers():
    condition = Condition(IMPAIRED, scene=load_scene("blocks"))
    assert Sweep(jobs=2).run(condition, range(4)) == trials(condition, 4)


def test_the_arm_never_moves_into_a_hand():
    outcomes = [run_trial(hand_condition(seed), seed) for seed in range(100)]
    assert sum(outcome.contacts for outcome in outcomes) == 0
    assert sum(outcome.least_clearance_mm < 20 for outcome in outcomes) > 20  # the hands did come close


def test_the_contact_check_sees_a_link_as_well_as_the_tip():
    assert approach_speed_mm_s((300, 0), (300, 1), 1 / 30, [(150, 70, 40)]) > 10
    assert approach_speed_mm_s((300, 1), (300, 0), 1 / 30, [(150, 70, 40)]) == 0


@pytest.mark.parametrize("memory", ["occupancy", "utility", "detour", "none"])
def test_each_memory_gets_past_a_resting_hand(memory):
    scene = load_scene("hand-rest").model_copy(update={"memory": memory})
    outcome = run_trial(Condition(load_person("steady"), Settings(mode="point"), scene=scene), 0)
    assert outcome.arrived and not outcome.contacts


def test_intervals():
    assert f"{Estimate.of_mean([1, 2, 3, 4, 5]):.2f}" == "3.00 (1.04-4.96)"
    assert f"{Estimate.of_percentage([True] * 81 + [False] * 182):.1f}" == "30.8 (25.5-36.6)"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Rig(mode="fly"), "mode"),
        (lambda: Rig(start=(500, 0)), "outside the bounds"),
        (lambda: Rig(obstacles=[(200, 0)]), "radius_mm"),
        (lambda: Rig(objects=(230, 0)), "objects="),
        (lambda: Rig().button("pik"), "did you mean 'pick'"),
        (lambda: Rig().step((0.5, 0.5), hands=[(1, 2)]), "radius"),
        (lambda: Rig().calibrate(lambda target: None), "too little gaze"),
        (lambda: Rig().calibrate(lambda target: (0.5, 0.5)), "did not follow"),
    ],
)
def test_bad_input_to_the_rig_is_named(call, words):
    with pytest.raises(InputError, match=words):
        call()
