import random
from dataclasses import replace

import pytest

from gazearm import examples
from gazearm.errors import InputError
from gazearm.planning import CognitiveModel, Learner, Stuck, Unreachable, load_cognitive_model, run_cognitive_model
from gazearm.planning.cognitive.labels import likeness
from gazearm.planning.cognitive.model import Effect, Instruction
from gazearm.planning.cognitive.runs import take_steps

MAIL = examples.find("mail", "models").read_text()

# Other labels, a screen that the person does not foresee, and a button that only an instruction explains.
TICKETS = """
goal = "has a ticket"
[user."at the machine"]
"choose destination" = "fare shown"
[user."fare shown"]
"insert coins" = "payment made"
[user."payment made"]
"take ticket" = "has a ticket"
[user."has a ticket"]

[device.Idle]
Language = "Idle"
Destinations = "Fare"
[device.Fare]
"Start over" = "Idle"
"Insert Coins" = { error = "cards only" }
"Pay by card" = "Receipt?"
[device."Receipt?"]
Cancel = "Fare"
Continue = "Paid"
[device.Paid]
F1 = "Idle"
F2 = "Done"
[device.Done]

[correspondence]
"at the machine" = "Idle"
"fare shown" = "Fare"
"payment made" = "Paid"
"has a ticket" = "Done"

[[instructions]]
state = "Paid"
action = "F2"
"""


@pytest.fixture
def load(tmp_path):
    def load(text):
        (tmp_path / "model.toml").write_bytes(text.encode())
        return load_cognitive_model(tmp_path / "model.toml")

    return load


def test_mail_gives_both_published_runs():
    first, second = run_cognitive_model(load_cognitive_model("mail"), 2)
    assert [(s.choice.device_action, s.choice.user_action, s.device_state, s.user_state) for s in first.steps] == [
        ("Write Mail", "Write Mail", "Notepad without recipient", "Letter without recipient"),
        ("Send Mail", "Send Mail", "Notepad without recipient", "Letter without recipient"),
        ("Give Recipients", "Give Recipients", "Specify recipient", "Specify recipient"),
        ("Confirm Recipient", "Confirm Recipient", "Notepad with recipient", "Letter with recipient"),
        ("Send Mail", "Confirm Sending", "Confirmation Message", "Confirmation Message"),
    ]
    assert [step.error is not None for step in first.steps] == [False, True, False, False, False]
    assert [lesson.name for lesson in first.learned] == ["Give Recipients", "Send Mail"]
    assert second.actions == ["Write Mail", "Give Recipients", "Confirm Recipient", "Send Mail"]
    assert (second.errors, second.learned) == (0, [])


def test_mail_does_not_depend_on_the_order_of_the_actions():
    model = load_cognitive_model("mail")
    turned = replace(model, device={state: dict(reversed(row.items())) for state, row in model.device.items()})
    assert run_cognitive_model(turned, 2) == run_cognitive_model(model, 2)


def test_another_interface_is_learned(load):
    first, second = run_cognitive_model(load(TICKETS), 2)
    assert first.actions == ["Destinations", "Insert Coins", "Pay by card", "Continue", "F2"]
    assert [step.choice.source for step in first.steps] == ["label", "plan", "label", "label", "instruction"]
    assert [lesson.name for lesson in first.learned if lesson.kind == "state"] == ["Receipt?"]
    assert second.actions == ["Destinations", "Pay by card", "Continue", "F2"]
    assert {step.choice.source for step in second.steps} == {"plan"}


@pytest.mark.parametrize(
    ("text", "state"),
    [
        (MAIL + "[learning]\nlabel_matching = false", "Notepad without recipient"),
        (TICKETS.partition("[[instructions]]")[0], "Paid"),
        (TICKETS + "[learning]\nnew_states = false", r"Receipt\?"),
    ],
    ids=["label matching", "instruction", "learning a state"],
)
def test_each_way_of_learning_is_needed(load, text, state):
    with pytest.raises(Stuck, match=f"No way forward from '{state}'"):
        run_cognitive_model(load(text), 1)


def test_practice_follows_a_power_law(load):
    runs = run_cognitive_model(load(MAIL), 6)
    assert [run.seconds for run in runs[1:]] == pytest.approx([16 + 4 * 1.2 * n**-0.4 for n in range(2, 7)])
    unpractised = run_cognitive_model(load(MAIL + "[learning]\npractice_exponent = 0"), 6)
    assert [run.seconds for run in unpractised[1:]] == pytest.approx([16 + 4 * 1.2] * 5)


@pytest.mark.parametrize(
    ("when", "errors", "source"), [("arriving", 0, "instruction"), ("unsure", 1, "instruction"), ("stuck", 1, "label")]
)
def test_an_instruction_comes_when_it_says(load, when, errors, source):
    told = f'[[instructions]]\nstate = "Letter without recipient"\naction = "give recipients"\nwhen = "{when}"'
    first, second = run_cognitive_model(load(MAIL + told), 2)
    assert (first.errors, first.steps[-3].choice.source) == (errors, source)
    assert {step.choice.source for step in second.steps} == {"plan"}


def test_an_instruction_replaces_an_untried_belief_that_seems_quicker(load):
    told = '[[instructions]]\nstate = "Letter without recipient"\naction = "Give Recipients"\nwhen = "arriving"'
    runs = run_cognitive_model(load(MAIL + '"Give Recipients" = 5\n' + told), 3)
    assert [run.errors for run in runs] == [0, 0, 0]


def test_an_adviser_is_asked_only_when_stuck(load):
    model, asked = load(TICKETS.partition("[[instructions]]")[0]), []
    runs = run_cognitive_model(model, 3, adviser=lambda *question: asked.append(question) or "f2")
    assert asked == [("Paid", "has a ticket", ["F1", "F2"])]
    assert runs[-1].actions[-1] == "F2"
    with pytest.raises(InputError, match="does not offer 'F3'"):
        run_cognitive_model(model, 1, adviser=lambda *_: "F3")


def test_a_misleading_label_is_backed_out_of_and_not_tried_again(load):
    decoy = '"Specify Recipients" = "Address book"\n"Save Draft"'
    first, second = run_cognitive_model(
        load(MAIL.replace('"Save Draft"', decoy) + '[device."Address book"]\nClose = "Notepad without recipient"'), 2
    )
    assert first.actions[2:5] == ["Specify Recipients", "Close", "Give Recipients"]
    assert len(second.steps) == 4


def test_someone_who_knows_only_the_beginning_goes_that_far(load):
    text = TICKETS.replace('"take ticket" = "has a ticket"', "")
    assert run_cognitive_model(load(text), 1)[0].actions[-1] == "F2"


def test_the_plan_weighs_time_and_chance(load):
    space = '[{0}.a]\nsure = "b"\ngamble = {{ to = {{ a = 0.75, b = 0.25 }} }}\n[{0}.b]\n'
    text = 'goal = "b"\n' + space.format("user") + space.format("device") + "[times.actions]\nsure = "
    assert run_cognitive_model(load(text + "3.9"), 1)[0].actions == ["sure"]
    assert set(run_cognitive_model(load(text + "4.1"), 1)[0].actions) == {"gamble"}


def test_an_unreliable_action_is_tried_again(load):
    chancy = '"Write Mail" = { to = { "Notepad without recipient" = 0.6, "Welcome Screen" = 0.4 } }'
    model = load(MAIL.replace('"Write Mail" = "Notepad without recipient"', chancy))
    tries = [run_cognitive_model(model, 2, seed)[0].actions.count("Write Mail") for seed in range(8)]
    assert min(tries) == 1 < max(tries)


def test_a_hope_that_never_comes_true_is_dropped(load):
    hopeful = '"Send Mail" = { to = { "Specify recipient" = 0.5, "Letter without recipient" = 0.5 } }'
    first, second = run_cognitive_model(load(MAIL.replace('"Send Mail" = "Specify recipient"', hopeful)), 2)
    assert (first.errors, second.errors) == (10, 0)


def test_a_dead_end_is_named(load):
    model = load(MAIL.replace('{ error = "no recipient" }', '"Crashed"') + '[device.Crashed]\nOK = "Crashed"')
    with pytest.raises(Stuck, match="from 'Crashed': no actions of the device lead"):
        run_cognitive_model(model, 1)


def test_random_models_end_soon_and_what_is_learned_lasts():
    words, endings = ["open", "next", "back", "open door", "red", "red door", "ok", "goal"], set()
    for seed in range(80):
        rng = random.Random(seed)
        states = ["start", *rng.sample(words[:-1], 4), "goal"]
        user, device = (
            {s: {a: Effect({rng.choice(names): 1.0}) for a in rng.sample(words, count)} for s in names}
            for names, count in (([*states[:3], "goal"], 2), (states, 4))
        )
        told = Instruction(state="start", action=next(iter(device["start"])))
        model = CognitiveModel("random", user, device, {s: s for s in user}, "start", "goal", (told,))
        learner, steps = Learner(model), []
        try:
            steps.extend(take_steps(learner, rng))
        except Stuck:
            endings.add("stuck")
        else:
            endings.add("arrived")
            assert len(list(take_steps(learner, rng))) < 60
        assert len(steps) < 60
    assert endings == {"stuck", "arrived"}


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ("Give Recipients", "Specify recipient", 0.5),
        ("SendMail", "confirm sending", 0.5),
        ("Pay", "the payment", 1),
        ("Save", "saved", 1),
        ("Copies", "copy", 1),
        ("Address", "addresses", 1),
        ("Öffnen", "datei öffnen", 2 / 3),
        ("go to the top", "add to the list", 0),
        ("car", "card", 0),
        ("+", "-", 0),
    ],
)
def test_likeness(first, second, expected):
    assert likeness(first, second) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"Discard" = "Welcome Screen"', '"Discard" = "Welcom"', "'Discard'.*unknown device state, 'Welcom'"),
        ('= "Letter with recipient"', '= "Leter with recipient"', "unknown user state.*mean 'Letter with recipient'"),
        ('goal = "Confirmation Message"', 'goal = "Sent"', "goal names an unknown device state, 'Sent'"),
        ('start = "Welcome Screen"', 'start = "Confirmation Message"', "also the start"),
        ('goal = "Confirmation Message"', "", "goal: this is missing"),
        ('mail" = "Welcome Screen"', 'mail" = "Home"', r"\[correspondence\] names an unknown device state, 'Home'"),
        ('mail" = "Welcome Screen"', 'mail" = "Notepad with recipient"', "both correspond"),
        ('"Write Mail" = 10', '"Wrote Mail" = 10', "unknown action, 'Wrote Mail'"),
        ('"Write Mail" = 10', '"Write Mail" = -1', "Write Mail.*greater than or equal to 0"),
        ('"Discard"', '"send mail"', "'Send Mail' is given twice"),
        ('"Discard"', '"\\u001b[2J"', "printable"),
        ('{ error = "no recipient" }', '{ to = { "Welcome Screen" = 0.5 } }', "sum to 0.5"),
        ('{ error = "no recipient" }', "3", "Send Mail: give the state"),
        ("[times.actions]", '[[instructions]]\nstate = "Welcome Screen"\naction = "Fly"\n[times.actions]', "#1.*'Fly'"),
        ("format = 1", "format = 2", "format"),
        ("[times.actions]", "".join(f"[device.s{n}]\n" for n in range(300)) + "[times.actions]", "at most 300"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_model_is_refused_by_name(load, old, new, message):
    assert old in MAIL
    with pytest.raises(InputError, match=message):
        load(MAIL.replace(old, new))


def test_an_unreachable_goal_is_named(load):
    with pytest.raises(Unreachable, match="the goal 'Confirmation Message' is unreachable"):
        load(MAIL.replace('"Send Mail" = "Confirmation Message"', ""))


def test_a_model_may_be_typed_loosely(load):
    loose = MAIL.replace('= "Specify recipient"', '= " specify  RECIPIENT"').replace("[device.", "[Device.")
    assert load("\ufeff" + loose.replace("\n", "\r\n")) == load(MAIL)
