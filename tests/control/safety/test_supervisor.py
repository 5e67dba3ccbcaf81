"""The supervisor by itself: what arms the arm, and what stops and latches it."""

import pytest

from gazearm.control.messages import Observation, Order, Pages, Setup, TableView
from gazearm.control.safety.reasons import Reason
from gazearm.control.safety.states import TRANSITIONS, State, Trigger
from gazearm.control.safety.supervisor import Supervisor
from gazearm.control.scene import SIMULATED_HEIGHTS, Scene

TAUGHT = Scene(heights=SIMULATED_HEIGHTS)
ZONED = Scene(keep_out=[{"corners": [(150, 130), (250, 130), (200, 200)]}])
WAYS_IN = {"stopped": "pause", "running": "start", "guided": "guide", "homing": "home", "latched": "emergency_stop"}
NO_KEYBOARD, HAND = Pages(has_keyboard=False), TableView(0, ((500, 0, 40),))


@pytest.fixture
def supervised(arm_at):
    class Supervised(Supervisor):
        """A real arm's, brought to a state at t = 10."""

        def __init__(self, state="stopped", scene=TAUGHT, real_arm=True, **setup):
            self.events = []
            super().__init__(Setup(scene, real_arm=real_arm, **setup), lambda *event: self.events.append(event))
            self.tick(10, WAYS_IN[state])
            assert self.state == state
            self.events.clear()

        def seen(self, t=10, arm=(), pages=None, table=None):
            return Observation(t, None, None if arm is None else arm_at(**dict(arm)), table, pages or Pages())

        def tick(self, t, kind=None, reason="", **seen):
            now = self.seen(t, **seen)
            return (self.obey(Order(kind, reason), now) if kind else []) + self.watch(now)

    return Supervised


def test_only_clear_leaves_a_latch_and_only_a_stopped_arm_is_armed():
    assert [trigger for state, trigger in TRANSITIONS if state is State.LATCHED] == [Trigger.CLEAR]
    for (state, _), after in TRANSITIONS.items():
        assert after in (state, State.STOPPED, State.LATCHED) or state is State.STOPPED


def test_it_starts_stopped_or_with_the_latch_that_it_was_handed():
    fresh, latched = Supervisor(Setup(Scene()), print), Supervisor(Setup(Scene(), latched="A fault."), print)
    assert (fresh.state, fresh.reason, latched.state, latched.reason) == (
        "stopped",
        Reason.READY,
        "latched",
        "A fault.",
    )


@pytest.mark.parametrize("state", WAYS_IN)
def test_every_order_in_every_state(supervised, state):
    expected = {
        "emergency_stop": ("latched", ["halt"], Reason.EMERGENCY_STOP),
        "fault": state != "latched" and ("latched", ["halt"], ""),
        "pause": state != "latched" and ("stopped", ["halt"], Reason.PAUSED),
        "clear": state == "latched" and ("stopped", ["clear_alarms"], Reason.CLEARED),
        "start": state == "stopped" and ("running", [], ""),
        "guide": state == "stopped" and ("guided", [], ""),
        "home": state == "stopped" and ("homing", ["home"], Reason.HOMING),
        "switch": None,
    }
    for kind, change in expected.items():
        supervisor = supervised(state)
        after, commands, reason = change or (state, [], supervisor.reason)
        assert (supervisor.tick(10.1, kind), supervisor.state, supervisor.reason) == (commands, after, reason)
        assert supervisor.events == ([] if after == state else [(after, reason)])


@pytest.mark.parametrize("kind", ["pause", "fault"])
def test_a_stop_gives_its_own_reason(supervised, kind):
    supervisor = supervised("running")
    supervisor.tick(11, kind, "The disk is full.")
    assert supervisor.reason == "The disk is full."


@pytest.mark.parametrize(
    ("kinds", "setup", "seen", "refusal"),
    [
        ("start guide home", {}, {"arm": None}, Reason.NOT_CONNECTED),
        ("start guide", {}, {"arm": {"homed": False}}, Reason.NOT_HOMED),
        ("start guide", {"scene": Scene()}, {}, Reason.NOT_TAUGHT),
        ("start guide home", {}, {"pages": NO_KEYBOARD}, Reason.NO_KEYBOARD),
        ("start", {}, {"pages": Pages(participant_visible=False)}, Reason.NO_PAGE),
        ("home", {}, {"table": HAND}, Reason.HAND_IN_VIEW),
        ("home", {"scene": ZONED, "home_mm": (200, 150, 0)}, {}, Reason.HOME_IN_ZONE),
        ("home", {"scene": ZONED}, {"table": TableView(0)}, None),
        ("home", {}, {"table": HAND, "arm": {"homed": False, "alarms": (0x50,)}}, None),
        ("guide home", {}, {"pages": Pages(participant_visible=False)}, None),
        ("start guide home", {"scene": Scene(), "real_arm": False}, {"pages": NO_KEYBOARD}, None),
    ],
)
def test_what_each_arming_order_needs(supervised, kinds, setup, seen, refusal):
    for kind in kinds.split():
        supervisor = supervised(**setup)
        now = supervisor.seen(**seen)
        assert kind != "start" or supervisor.would_start(now) == (not refusal)
        commands = supervisor.obey(Order(kind), now)
        if refusal:
            assert (commands, supervisor.reason, supervisor.events) == ([], refusal, [("refused", refusal)])
        assert (supervisor.state == "stopped") == bool(refusal)


def test_an_unknown_load_must_be_let_go_first(supervised):
    supervisor = supervised()
    supervisor.load_is_known = False
    supervisor.tick(11, "start")
    assert (supervisor.state, supervisor.reason) == ("stopped", Reason.UNKNOWN_LOAD)


def test_a_refusal_does_not_hide_why_it_is_latched(supervised):
    supervisor = supervised("latched")
    supervisor.refuse("No.")
    assert supervisor.reason == Reason.EMERGENCY_STOP and not supervisor.would_start(supervisor.seen())


@pytest.mark.parametrize(("t", "latches"), [(11.25, False), (11.35, True)])
def test_an_alarm_latches_at_start_unless_it_has_just_been_cleared(supervised, t, latches):
    supervisor = supervised("latched")
    supervisor.tick(11, "clear")
    now = supervisor.seen(t, arm={"alarms": (0x21,)})
    assert supervisor.would_start(now) != latches
    assert supervisor.obey(Order("start"), now) == ["halt"] * latches
    assert (supervisor.state, supervisor.reason) == (("latched", "Alarm 0x21.") if latches else ("running", ""))


@pytest.mark.parametrize(
    ("states", "seen", "after", "reason"),
    [
        ("stopped running guided homing", {"arm": None}, "latched", Reason.LINK_LOST),
        ("running guided", {"arm": {"alarms": (0x21,)}}, "latched", "Alarm 0x21."),
        ("running guided", {"arm": {"homed": False}}, "latched", Reason.POSITION_LOST),
        ("running", {"pages": Pages(participant_visible=False)}, "stopped", Reason.PAGE_GONE),
        ("homing", {"pages": NO_KEYBOARD}, "stopped", Reason.HOMING_INTERRUPTED),
    ],
)
def test_what_halts_the_arm_at_once(supervised, states, seen, after, reason):
    for state in WAYS_IN:
        supervisor = supervised(state)
        commands = supervisor.tick(10.1, **seen)
        if state in states:
            assert (commands, supervisor.state, supervisor.reason) == (["halt"], after, reason)
        else:
            assert (commands, supervisor.state) == ([], state)


def test_a_bump_latches_and_spoils_the_homing_once(supervised):
    supervisor, bumped = supervised("running"), TableView(11, bumped=True)
    assert supervisor.tick(11, table=TableView(11)) == []
    assert supervisor.tick(11, table=bumped) == ["halt", "forget_homing"]
    assert (supervisor.state, supervisor.reason) == ("latched", Reason.BUMPED)
    assert supervisor.tick(12, table=bumped, arm={"homed": False}) == []


@pytest.mark.parametrize(
    ("state", "pages", "survives_s", "reason"),
    [("running", Pages(responsive=False), 0.5, Reason.PAGE_FROZE), ("guided", NO_KEYBOARD, 2, Reason.UNATTENDED)],
)
def test_a_lapse_is_waited_out_for_a_moment_only(supervised, state, pages, survives_s, reason):
    supervisor = supervised(state)
    assert supervisor.tick(20) == supervisor.tick(20 + survives_s, pages=pages) == []
    assert supervisor.tick(20.05 + survives_s, pages=pages) == ["halt"]
    assert (supervisor.state, supervisor.reason) == ("stopped", reason)


def test_why_an_armed_arm_waits(supervised):
    running, guided = supervised("running"), supervised("guided")
    covered, unfocused = running.seen(pages=Pages(covered=True)), running.seen(pages=NO_KEYBOARD)
    assert (running.pause_reason(covered), guided.pause_reason(covered)) == (Reason.PAGE_COVERED, None)
    assert running.pause_reason(unfocused) == guided.pause_reason(unfocused) == Reason.NO_KEYBOARD


@pytest.mark.parametrize(("homed", "reason"), [(True, Reason.HOMED), (False, Reason.HOMING_FAILED)])
def test_homing_is_given_a_second_to_begin_and_ends_stopped(supervised, homed, reason):
    supervisor = supervised()
    supervisor.tick(20, "home")
    supervisor.tick(21)
    supervisor.tick(21.1, arm={"homing": True, "homed": False})
    assert supervisor.state == "homing"
    assert supervisor.tick(21.2, arm={"homed": homed}) == []
    assert (supervisor.state, supervisor.reason) == ("stopped", reason)


def test_a_guided_move_ends_stopped(supervised):
    supervisor = supervised("guided")
    supervisor.arrived()
    assert (supervisor.state, supervisor.reason) == ("stopped", Reason.IN_POSITION)


def test_an_alarm_from_before_the_session_bars_start(supervised):
    supervisor = supervised()
    assert not supervisor.would_start(supervisor.seen(arm={"alarms": (0x21,)}))
    assert not supervisor.would_start(supervisor.seen(pages=Pages(participant_visible=False)))
