from statistics import mean

import pytest

from gazearm import examples
from gazearm.control.interaction.phases import BUTTONS, Phase
from gazearm.control.messages import TICK_S
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.planning.cognitive.model import reachable
from gazearm.planning.cognitive.policy import device_policy
from gazearm.sim import Rig
from gazearm.sim.device_space import ASKING, LOOK_AT_TARGET, USE_ARROWS, WAIT, device_space, in_mode, load_model
from gazearm.sim.experiments import trials
from gazearm.sim.people.behaviour import Behaviour
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.learning import device_state
from gazearm.sim.people.mind import Mind
from gazearm.sim.people.person import Person, load_person

START, SOURCE, DESTINATION = (230, -40), (230, 20), (230, 90)
NOVICE, EXPERT = load_person("novice"), load_person("expert")


class Walker:
    """Takes the device space's actions on the real controller, with perfect gaze."""

    def __init__(self, mode):
        self.rig = Rig(mode, START, [SOURCE])
        self.behaviour = Behaviour(Person(reaction_s=0), self.rig)
        self.rig.step(self.rig.rest)

    @property
    def target(self):
        return SOURCE if self.rig.controller.objects.held is None else DESTINATION

    @property
    def state(self):
        self.behaviour.see(self.rig.tip)
        ready = self.rig.controller.interface.phase in (Phase.AT_OBJECT, Phase.AT_SPOT)
        return device_state(self.rig, self.target, ready and self.behaviour._tip == pytest.approx(self.target, abs=14))

    def take(self, action):
        """Keep at it until the state changes, or for 12 s."""
        rig, before = self.rig, self.state
        for _ in range(round(12 / TICK_S)):
            if action in (LOOK_AT_TARGET, WAIT):
                rig.step(rig.on_screen(*self.target))
            elif action == USE_ARROWS:
                rig.step(self.behaviour.reach(self.target))
            else:
                rig.step(rig.button(action) or rig.on_screen(*self.target))
            if (state := self.state) != before:
                return state
        return before


@pytest.mark.parametrize("mode", ["steer", "step", "point"])
def test_the_real_controller_agrees_with_every_action_of_the_device_space(mode):
    model = in_mode(load_model("pick-and-place"), mode)
    assert set(reachable(model.device, model.start)) == set(model.device) >= set(Phase)
    for state, actions in model.device.items():
        route = device_policy(model, state)
        for action, effect in actions.items():
            walker, here = Walker(mode), model.start
            while here != state:
                step = route[here]
                here = model.device[here][step].likeliest
                assert walker.take(step) == here
            shown = set(walker.rig.controller.interface.buttons) - ({"sleep"} if state in ASKING.values() else set())
            # An object may be put down anywhere free, but only the destination counts as a spot here.
            assert shown - {"place"} == set(actions) - {LOOK_AT_TARGET, USE_ARROWS, WAIT, "place"}
            assert walker.take(action) == effect.likeliest, (state, action)


def test_the_device_space_follows_the_controllers_tables(monkeypatch):
    monkeypatch.setitem(BUTTONS, Phase.CARRYING, {"drop": ("top_second", Phase.PLACING)})
    assert load_model("pick-and-place").device[Phase.CARRYING]["drop"].to == {Phase.PLACING: 1}
    assert "sleep" not in device_space("point")[Phase.CARRYING]


def times_s(monkeypatch, person, mode, task, seed, count=2):
    """The same layout and eyes each time, so that only the mind differs."""
    mind = Mind(person, seed)
    monkeypatch.setattr(trials, "Mind", lambda *_: mind)
    condition = trials.Condition(person, Settings(mode=mode), task, limit_s=120)
    outcomes = [trials.run_trial(condition, seed) for _ in range(count)]
    assert all(outcome.arrived and not outcome.drops for outcome in outcomes)
    return [outcome.time_s for outcome in outcomes]


@pytest.mark.parametrize(
    ("mode", "task"), [("steer", "reach"), ("steer", "place"), ("point", "reach"), ("steer", "fetch")]
)
def test_novices_get_faster_and_experts_do_not(monkeypatch, mode, task):
    novices, experts = (
        [times_s(monkeypatch, person, mode, task, seed) for seed in range(2)] for person in (NOVICE, EXPERT)
    )
    assert all(second < first - 1.5 for first, second in novices)
    assert mean(first - second for first, second in experts) == pytest.approx(0, abs=0.1)


def test_practice_goes_on_after_the_mistakes_have_stopped(monkeypatch):
    sure_eyed = {"stray_every_s": 1e9, "dropout_every_s": 1e9, "bias_sd": (0, 0), "jitter_sd": (0.005, 0.005)}
    seconds = times_s(monkeypatch, NOVICE.model_copy(update=sure_eyed), "steer", "fetch", 0, count=5)
    assert seconds[0] > seconds[1] > seconds[2] > seconds[4]


def fetch(mind, rig, interrupt=lambda rig: None):
    """Each tick's (look, tip), and the buttons pressed."""
    behaviour, eyes, ticks, pressed = mind.begin(rig), Eyes(NOVICE, 1), [], []
    rig.calibrate(eyes.look)
    eyes.calibrated()
    while rig.firmware.objects[0] != pytest.approx(DESTINATION, abs=15) or rig.controller.objects.held is not None:
        behaviour.see(rig.tip)
        look = behaviour.fetch(SOURCE, DESTINATION)
        rig.step(eyes.look(interrupt(rig) or look))
        ticks.append((look, rig.tip))
        pressed += [event.detail for event in rig.events if event.kind == "pressed"]
        assert len(ticks) < 150 / TICK_S
    return ticks, pressed


def test_a_novice_stares_at_the_object_and_misses_the_tick_once():
    mind, rig = Mind(NOVICE, 0), Rig("steer", START, [SOURCE])
    ticks, pressed = fetch(mind, rig)
    assert all(look == rig.on_screen(*SOURCE) and tip == pytest.approx(START) for look, tip in ticks[:120])
    assert pressed == ["pick", "pick", "confirm", "place", "place", "confirm"]
    assert {lesson.name for lesson in mind.lessons if lesson.kind == "state"} == {
        Phase.CONFIRM_PICK,
        Phase.CONFIRM_PLACE,
    }
    ticks, pressed = fetch(mind, Rig("steer", START, [SOURCE]))
    assert ticks[75][1] != pytest.approx(START, abs=5)
    assert pressed == ["pick", "confirm", "place", "confirm"]


def test_a_novice_who_falls_asleep_by_accident_is_helped_out():
    mind, slept = Mind(NOVICE, 0), []

    def doze(rig):
        if rig.controller.interface.phase is Phase.ASLEEP:
            slept.append(True)
        return None if slept else rig.button("sleep")

    _, pressed = fetch(mind, Rig("steer", START, [SOURCE]), doze)
    assert pressed[:3] == ["sleep", "confirm", "wake"]
    assert "wake" in {lesson.name for lesson in mind.lessons}


def test_a_trial_cut_short_still_teaches_the_arrows(monkeypatch):
    mind, untaught_s = Mind(NOVICE, 0), trials.run_trial(trials.Condition(NOVICE), 0).time_s
    monkeypatch.setattr(trials, "Mind", lambda *_: mind)
    assert not trials.run_trial(trials.Condition(NOVICE, Settings(speed_mm_s=20), limit_s=14), 0).arrived
    assert trials.run_trial(trials.Condition(NOVICE), 0).time_s < 0.6 * untaught_s


@pytest.mark.parametrize(("person", "mode"), [("steady", "steer"), ("impaired", "point"), ("novice", "play")])
def test_with_no_model_or_nothing_to_learn_the_behaviour_is_the_plain_one(person, mode):
    assert type(Mind(load_person(person), 0).begin(Rig(mode))) is Behaviour


def test_a_model_beside_the_persons_file_is_found(tmp_path, monkeypatch):
    untold = examples.find("pick-and-place", "models").read_text().partition("[[instructions]]")[0]
    (tmp_path / "untold.toml").write_text(untold)
    (tmp_path / "person.toml").write_text('cognitive_model = "untold.toml"')
    first, second = times_s(monkeypatch, load_person(tmp_path / "person.toml"), "steer", "reach", 0)
    assert second < first - 5


@pytest.mark.parametrize(("name", "message"), [("mail", "not of gazearm's interface"), ("nothing", "pick-and-place")])
def test_an_unsuitable_model_is_refused(name, message):
    with pytest.raises(InputError, match=message):
        Mind(Person(cognitive_model=name), 0)
