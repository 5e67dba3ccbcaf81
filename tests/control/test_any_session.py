"""Any mix of orders, gaze, hands, link faults and settings keeps every rule, by the firmware's true positions.

To extend it, add a `@happening` for something new that can happen, and a `@judge` for each new promise. The draws are
even, because a search that favours simple cases leaves the arm at rest nearly all the time.
"""

import math
import random
from collections import defaultdict
from dataclasses import dataclass

import pytest
import shapely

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
JUDGES, HAPPENINGS = [], []
MODES, SPEEDS, SPELLS = ("steer", "step", "point", "play"), (100, 100, 40, 15), (0.1, 0.8, 1.5, 3)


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


def happening(event):
    HAPPENINGS.append(event)
    return event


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
        assert not session.long_since("button", 10)
        assert session.mode == "play" or math.dist(tick.tip[:2], session.tip_at_last_gaze) < 50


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


class Session:
    """It keeps its own account of what the operator has done, and asks the controller only where its buttons are."""

    def __init__(self, seed):
        self.rng = random.Random(seed)
        self.mode, self.speed_mm_s = mode, speed_mm_s = MODES[seed % 4], self.any(*SPEEDS)
        self.rig = rig = Rig(mode, None, [BLOCK], [BOWL], scene=SCENE, settings=Settings(speed_mm_s=speed_mm_s))
        self.faults = Faults(seed, max_late_s=1)
        rig.arm = Dobot(MemoryPort(rig.firmware, self.faults), rig.clock, assume_homed=True)
        rig.t = rig.clock.now()
        self.last_t = defaultdict(lambda: -math.inf, {"new look": rig.t})
        self.tick_t = rig.t
        self.travelled_mm = 0.0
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
            self.travelled_mm += math.dist(tick.before, tick.tip)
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
        self.note(button=any(event.kind == "pressed" or event.detail == "play" for event in rig.events))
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

    def any(self, *choices):
        return self.rng.choice(choices)

    def drive(self):
        """Get the arm going if it will, so that what comes next has something to stop."""
        rig = self.rig
        for kind in ("clear", "pause", "start"):
            self.give(kind)
        self.look(rig.rest, 0.4)
        x, y = (230, 50) if rig.tip[1] < -60 else (200, -190)
        for _ in range(25):
            toward = rig.on_screen(x, y) if self.mode == "point" else rig.arrow(x - rig.tip[0], y - rig.tip[1])
            self.look(rig.button("confirm") or rig.button("wake") or toward, 0.2)
            if rig.firmware.moving:
                self.run(0.3)
                break

    def press(self, name):
        self.look(self.rig.rest, 0.6)
        for _ in range(20):
            if button := self.rig.button("confirm") or self.rig.button(name):
                self.look(button, 0.2)


@happening
def a_stare_at_any_arrow(session):
    angle = session.rng.uniform(0, math.tau)
    session.look(session.rig.arrow(math.cos(angle), math.sin(angle)), session.any(*SPELLS, 9))


@happening
def the_gaze_is_lost(session):
    session.drive()
    session.look(session.any(None, None, (1.4, 0.5)), session.any(*SPELLS))


@happening
def the_operator_presses_buttons(session):
    for _ in range(session.any(1, 2, 3)):
        session.give(session.any("pause", "emergency_stop", "clear", "start", "release", "retry_pick"))
    session.run(0.6)


@happening
def a_pick_or_a_place(session):
    for kind in ("clear", "pause"):
        session.give(kind)
    session.give("guide", place=(*(session.rig.firmware.objects[0]), 0))
    session.run(3)
    session.give("pause")
    session.give("start")
    session.press("pick" if session.rig.firmware.held is None else "place")
    session.look(session.any(session.rig.rest, None), session.any(*SPELLS))
    session.any(the_operator_presses_buttons, lambda session: session.run(3))(session)


@happening
def the_operator_guides_it_anywhere(session):
    for kind in ("clear", "pause"):
        session.give(kind)
    below, beyond = (*session.rig.tip, -90), (306, -50, 0)
    session.give("guide", place=session.any(below, beyond, (230, 200, 0), (*BOWL[:2], 0)))
    session.run(4)


@happening
def the_settings_change(session):
    session.mode, session.speed_mm_s = session.any(*MODES), session.any(*SPEEDS)
    session.give("configure", settings=Settings(mode=session.mode, speed_mm_s=session.speed_mm_s))
    session.note(settings=True, new_look=True)
    session.run(0.6)


@happening
def a_hand_reaches_for_the_arm(session):
    bearing, speed_mm_s = session.rng.uniform(-1.5, 1.5), session.any(300, 150)
    origin = 640 * math.cos(bearing), 640 * math.sin(bearing)
    hand = SimulatedHand(motion="rest", origin=origin, reach=session.rig.tip, speed_mm_s=speed_mm_s, leaves_s=3)
    session.hands = [*session.hands[-2:], Hand(hand, 0)]
    session.drive()
    session.run(2)


@happening
def the_table_camera_falls_silent(session):
    session.drive()
    session.camera_works = False
    session.run(session.any(*SPELLS))
    session.camera_works = True


@happening
def the_page_lapses(session):
    session.drive()
    session.rig.pages = session.any(Pages(participant_visible=False), Pages(responsive=False), Pages(covered=True))
    session.run(seconds := session.any(*SPELLS))
    if seconds > 0.6 and not session.rig.pages.covered:
        session.armed_by.discard("start")
    session.rig.pages = Pages()
    session.run(0.6)


@happening
def the_link_is_damaged(session):
    session.drive()
    for chance, seconds in ((session.any(0.03, 0.3), 1), (0, 1.2)):
        for fault in ("corrupt", "late", "missing", "duplicate", "stray", "lost_request"):
            setattr(session.faults, fault, chance)
        session.run(seconds)


@happening
def an_alarm(session):
    session.drive()
    session.rig.firmware.raise_alarm(0x21)
    session.armed_by = set()
    session.run(0.6)


@pytest.mark.parametrize("seed", [*range(8), 56, 60, 82])  # the last three lose the gaze on a tight bend
def test_every_promise_is_kept(seed):
    session = Session(seed)
    for event in session.rng.sample(HAPPENINGS * 2, 2 * len(HAPPENINGS)):
        print(f"{session.rig.t:.1f} s, {session.mode}: {event.__name__}")  # shown if it fails
        event(session)
    assert session.travelled_mm > 100
