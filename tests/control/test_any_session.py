"""Any mix of orders, gaze, hands, link faults and settings keeps every rule, by the firmware's true positions.

To extend it, add a `@rule` to `Session` for something new that can happen, and a `@judge` for each new promise.
"""

import math
from collections import defaultdict
from dataclasses import dataclass

import shapely
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule

from gazearm.control.messages import TICK_S, GazeSample, Order, Pages, TableView
from gazearm.control.scene import SIMULATED_HEIGHTS, Scene, SimulatedHand
from gazearm.control.settings import Settings
from gazearm.hardware import Dobot
from gazearm.hardware.dobot.errors import DobotError
from gazearm.sim import Rig
from gazearm.sim.firmware.faults import Faults
from gazearm.sim.firmware.ports import MemoryPort
from gazearm.sim.table.contacts import approach_speed_mm_s
from gazearm.sim.table.hands import Hand

BLOCK, BOWL = (230, -100), (230, -30, 20)
ZONE = [(120, 120), (300, 120), (300, 300)]
SCENE = Scene(start=BLOCK, keep_out=[{"corners": ZONE}])
OFF_LINE_MM = 1.0  # a force-stop brakes each joint by itself
JUDGES = []

modes = st.sampled_from(["steer", "step", "point", "play"])
speeds = st.sampled_from([100, 40, 15])
spells = st.sampled_from([1.5, 0.1, 0.8, 3])
turns = st.integers(0, 7).map(lambda eighth: (math.cos(eighth * math.tau / 8), math.sin(eighth * math.tau / 8)))


@dataclass
class Tick:
    """The truth over one tick."""

    began_t: float
    ended_t: float
    before: tuple
    tip: tuple
    dropped: bool
    hands: list

    @property
    def moved(self):
        return math.dist(self.before, self.tip) > 1e-3

    @property
    def speed_mm_s(self):
        return math.dist(self.before, self.tip) / (self.ended_t - self.began_t)


def judge(promise):
    JUDGES.append(promise)
    return promise


@judge
def it_stays_where_it_may_be(session, tick):
    x, y, z = tick.tip
    assert SCENE.bounds.depth_mm(x, y) > -OFF_LINE_MM and z >= SIMULATED_HEIGHTS.floor_z_mm
    assert math.dist((x, y), BOWL[:2]) > BOWL[2] + 12 - OFF_LINE_MM
    assert shapely.Polygon(ZONE).distance(shapely.LineString([(0, 0), (x, y)])) > 15 - OFF_LINE_MM


@judge
def it_travels_only_at_carrying_height(session, tick):
    if max(tick.before[2], tick.tip[2]) < SIMULATED_HEIGHTS.carry_z_mm - 2 * OFF_LINE_MM:
        assert math.dist(tick.before[:2], tick.tip[:2]) < OFF_LINE_MM


@judge
def it_keeps_to_the_person_s_speed(session, tick):
    assert tick.speed_mm_s < 1.02 * (session.speed_mm_s if session.long_since("settings", 0.3) else 100)


@judge
def it_holds_little_travel(session, tick):
    assert session.rig.firmware.ahead_mm <= 25


@judge
def it_moves_only_when_the_operator_has_armed_it(session, tick):
    assert not (tick.moved and session.long_since("armed", 0.3))


@judge
def steering_needs_gaze_and_an_action_stays_at_its_spot_and_ends(session, tick):
    if tick.moved and session.armed_by == {"start"} and session.long_since("gaze", 0.6):
        assert not session.long_since("button", 10) and math.dist(tick.tip[:2], session.tip_at_last_gaze) < 50


@judge
def one_look_drives_for_six_seconds(session, tick):
    steers = session.armed_by == {"start"} and session.mode in ("steer", "step")
    assert not (tick.moved and steers and session.long_since("new look", 6.8) and session.long_since("button", 10))


@judge
def it_closes_on_no_hand(session, tick):
    if session.long_since("link fault", 1):
        assert approach_speed_mm_s(tick.before[:2], tick.tip[:2], tick.ended_t - tick.began_t, tick.hands) <= 1


@judge
def it_needs_the_table_camera_and_the_page(session, tick):
    assert not (tick.moved and session.long_since("table view", 0.5))
    assert not (tick.moved and session.armed_by == {"start"} and session.long_since("page", 0.3))


@judge
def the_load_is_let_go_only_on_the_table_or_by_the_operator(session, tick):
    if tick.dropped and session.long_since("let go", 1.1):
        assert tick.tip[2] < SIMULATED_HEIGHTS.pick_z_mm + 2 and not session.long_since("armed", TICK_S)


class Session(RuleBasedStateMachine):
    """It keeps its own account of what the operator has done, and asks the controller only where its buttons are."""

    @initialize(mode=modes, speed_mm_s=speeds, seed=st.integers(0, 99))
    def sit_down(self, mode, speed_mm_s, seed):
        self.mode, self.speed_mm_s, self.seed = mode, speed_mm_s, seed
        self.rig = rig = Rig(mode, None, [BLOCK], [BOWL], scene=SCENE, settings=Settings(speed_mm_s=speed_mm_s))
        self.faults = Faults(seed, max_late_s=1)
        rig.arm = Dobot(MemoryPort(rig.firmware, self.faults), rig.clock, assume_homed=True)
        rig.t = rig.clock.now()
        self.last_t = defaultdict(lambda: -math.inf, {"new look": rig.t})
        self.tick_t = rig.t
        self.armed_by, self.latched = {"start"}, False
        self.gaze, self.tip_at_last_gaze = rig.rest, rig.tip
        self.hands, self.frames, self.camera_works = [], [TableView(rig.t - 0.1)], True
        self.note(table_view=True)
        self.run(0.3)

    def long_since(self, what, seconds):
        """Whether this tick began that long after `what` was last so. A faulty link may hold up any stop."""
        return self.tick_t - max(self.last_t[what], self.last_t["link fault"]) > seconds

    def note(self, **facts):
        self.last_t.update({what.replace("_", " "): self.rig.t for what, holds in facts.items() if holds})

    def run(self, seconds):
        until_t = self.rig.t + seconds
        while self.rig.t < until_t:
            tick = self.step()
            for promise in JUDGES:
                promise(self, tick)

    def step(self):
        rig, firmware = self.rig, self.rig.firmware
        hands = [hand.step(rig.t - self.tick_t) for hand in self.hands]
        self.tick_t, before, held = rig.t, firmware.tip, firmware.held
        if self.camera_works:
            self.frames = [*self.frames[-9:], TableView(rig.t, tuple(hands))]
        view = next((frame for frame in reversed(self.frames) if frame.t < rig.t - 0.099), None)
        on_screen = self.gaze is not None and max(self.gaze) <= 1
        self.tip_at_last_gaze = rig.tip if on_screen else self.tip_at_last_gaze
        self.note(gaze=on_screen, armed=self.armed_by, page=rig.pages == Pages())
        self.note(table_view=view and rig.t - view.t < 0.14)
        try:
            rig.step_with(GazeSample(rig.t, self.gaze), view)
        except DobotError as error:  # as a live session does
            rig.arm.stop()
            rig.t = rig.clock.now()
            self.give("fault", str(error))
        self.note(button=any(event.kind == "pressed" for event in rig.events))
        self.note(link_fault=self.faults.missing or rig.t - self.tick_t > 2 * TICK_S)
        return Tick(self.tick_t, rig.t, before, firmware.tip, held is not None and firmware.held is None, hands)

    def give(self, kind, reason="", **details):
        self.rig.order(Order(kind, reason, **details))
        self.latched = kind in ("emergency_stop", "fault") or (self.latched and kind != "clear")
        if kind == "pause" or self.latched:
            self.armed_by = set()
        elif kind in ("start", "guide"):
            self.armed_by.add(kind)
        self.note(let_go=kind == "release", button=kind == "retry_pick")
        self.note(new_look=kind == "start")

    def look(self, gaze, seconds):
        self.note(new_look=gaze != self.gaze)
        self.gaze = gaze
        self.run(seconds)

    def drive(self, turn):
        """Get the arm going if it will, so that what comes next has something to stop."""
        self.look(self.rig.rest, 0.4)
        if not self.armed_by:
            self.give("clear")
            self.give("start")
        self.look(self.rig.arrow(*turn), 0.9)

    @rule(turn=turns, seconds=spells | st.just(12))
    def look_at_an_arrow(self, turn, seconds):
        self.look(self.rig.arrow(*turn), seconds)

    @rule(turn=turns, gaze=st.sampled_from([None, (1.4, 0.5)]), seconds=spells)
    def lose_the_gaze_while_driving(self, turn, gaze, seconds):
        self.drive(turn)
        self.look(gaze, seconds)

    @rule(
        name=st.sampled_from(["pick", "place", "sleep", "wake"]),
        then=st.sampled_from([(0.5, 0.5), None]),
        seconds=spells,
    )
    def press(self, name, then, seconds):
        self.look(self.rig.rest, 0.6)
        for _ in range(20):
            if button := self.rig.button("confirm") or self.rig.button(name):
                self.look(button, 0.2)
        self.look(then, seconds)

    @precondition(lambda self: self.mode == "point")
    @rule(place=st.sampled_from([(230, 60), BLOCK, (150, -220)]))
    def choose_a_place(self, place):
        for _ in range(30):
            self.look(self.rig.button("confirm") or self.rig.on_screen(*place), 0.2)
            if self.rig.firmware.moving:
                break

    @rule(
        kinds=st.lists(
            st.sampled_from(["pause", "emergency_stop", "clear", "start", "release", "retry_pick"]),
            min_size=1,
            max_size=3,
        )
    )
    def press_the_operator_s_buttons(self, kinds):
        for kind in kinds:
            self.give(kind)
        self.run(0.6)

    @precondition(lambda self: self.armed_by != {"start"} or self.rig.controller.ready)
    @rule(turn=turns)
    def go_on(self, turn):
        for kind in ("clear", "pause", "start"):
            self.give(kind)
        self.look(self.rig.arrow(*turn), 0.9)

    @rule(place=st.sampled_from([(*BLOCK, -90), (312, -50, 0), (230, 200, 0), (*BOWL[:2], 0), (*BLOCK, 0)]))
    def guide(self, place):
        self.give("pause")
        self.give("guide", place=place)
        self.run(5)

    @rule(mode=modes, speed_mm_s=speeds)
    def change_the_settings(self, mode, speed_mm_s):
        self.give("configure", settings=Settings(mode=mode, speed_mm_s=speed_mm_s))
        self.mode, self.speed_mm_s = mode, speed_mm_s
        self.note(settings=True, new_look=True)
        self.run(0.6)

    @rule(bearing=st.sampled_from([0, -1.2, 1.2]), speed_mm_s=st.sampled_from([300, 120]), turn=turns)
    def reach_for_the_arm(self, bearing, speed_mm_s, turn):
        origin = 640 * math.cos(bearing), 640 * math.sin(bearing)
        hand = SimulatedHand(motion="rest", origin=origin, reach=self.rig.tip, speed_mm_s=speed_mm_s, leaves_s=4)
        self.hands = [*self.hands[-2:], Hand(hand, self.seed)]
        self.look(self.rig.arrow(*turn), 2)

    @rule(
        lapse=st.sampled_from([None, Pages(participant_visible=False), Pages(responsive=False), Pages(covered=True)]),
        seconds=spells,
        turn=turns,
    )
    def lose_the_camera_or_the_page(self, lapse, seconds, turn):
        self.drive(turn)
        self.camera_works, self.rig.pages = lapse is not None, lapse or Pages()
        self.run(seconds)
        self.camera_works, self.rig.pages = True, Pages()
        if lapse and not lapse.covered and seconds > 0.6:
            self.armed_by.discard("start")
        self.run(0.6)

    @rule(chance=st.sampled_from([0.03, 0.3]))
    def damage_the_link(self, chance):
        for level, seconds in ((chance, 1), (0, 1.2)):
            for fault in ("corrupt", "late", "missing", "duplicate", "stray", "lost_request"):
                setattr(self.faults, fault, level)
            self.run(seconds)

    @rule()
    def raise_an_alarm(self):
        self.rig.firmware.raise_alarm(0x21)
        self.armed_by = set()
        self.run(0.6)


TestAnySession = Session.TestCase
TestAnySession.settings = settings(max_examples=25, stateful_step_count=16)
