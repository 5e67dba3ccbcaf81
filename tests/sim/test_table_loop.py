"""The rendered camera, the watch, the controller, the driver and the firmware together."""

import math

import cv2
import pytest

from gazearm.control import table_watch
from gazearm.control.messages import GazeSample, Order
from gazearm.control.safety.reasons import ViewProblem
from gazearm.control.scene import Scene, TableObject, load_scene
from gazearm.control.scene.geometry import hand_gap_mm
from gazearm.control.table_watch import TableWatch
from gazearm.errors import InputError
from gazearm.hardware.table import hand_finder
from gazearm.hardware.table.mapping import mapping_from_sheet
from gazearm.sim.rig import Rig
from gazearm.sim.table_camera import RenderedTable


@pytest.fixture(autouse=True)
def no_mediapipe(monkeypatch):
    """The worst case, and a real one for fists: MediaPipe never finds the hand."""
    monkeypatch.setattr(hand_finder, "find_hands", lambda _: [])
    cv2.setNumThreads(1)


class Loop:
    def __init__(self, scene=None, seed=0, hands=(), from_sheet=False, mode="steer", **camera):
        self.table = RenderedTable(scene or Scene(start=(170, -170)), seed, **camera)
        scene = self.table.scene
        if from_sheet:
            self.table.sheet = True
            mapping = mapping_from_sheet(self.table.render(-1, (*scene.start, 0)), -70)
            self.table.sheet, scene = False, scene.model_copy(update={"table_camera": mapping})
        self.rig, self.watch = Rig(mode, scene=scene), TableWatch(scene)
        self.hands, self.views = list(hands), []
        self.run(0.6)
        self.views.clear()

    def tick(self, gaze=None):
        rig, objects = self.rig, self.rig.controller.objects
        image = self.table.render(rig.t, rig.firmware.tip, rig.firmware.objects, rig.firmware.held, self.hands)
        self.view = self.watch.see(image, rig.t, rig.arm.state(), objects.places, objects.held)
        self.views.append(self.view)
        rig.step_with(GazeSample(rig.t, gaze or rig.rest), self.view)

    def run(self, seconds, gaze=None):
        for _ in range(round(seconds * 30)):
            self.tick(gaze)

    def until(self, done, seconds, gaze=lambda: None):
        for tick in range(round(seconds * 30)):
            if done():
                return tick / 30
            self.tick(gaze())
        raise AssertionError(f"not within {seconds} s: {self.rig.controller.reason} {self.view}")

    def guide(self, x, y):
        self.rig.order(Order("pause"))
        self.rig.order(Order("guide", place=(x, y, 0)))

    def go(self, x, y):
        self.guide(x, y)
        self.until(lambda: math.dist(self.rig.tip, (x, y)) < 1, 12)

    def get_moving(self):
        self.run(0.9, self.rig.arrow(0, 1))
        assert self.rig.firmware.moving

    def stops_within(self, seconds):
        self.until(lambda: not self.rig.firmware.moving, seconds, lambda: self.rig.arrow(0, 1))
        at = self.rig.tip
        self.run(0.5, self.rig.arrow(0, 1))
        assert self.rig.tip == at

    def slide(self, start, end, speed_mm_s=300):
        steps = math.ceil(30 * math.dist(start, end) / speed_mm_s)
        for step in range(1, steps + 1):
            self.hands = [(*(a + (b - a) * step / steps for a, b in zip(start, end, strict=True)), 40)]
            yield

    def alarms(self):
        return [view for view in self.views if view.hands or view.things or view.problem or view.bumped]


@pytest.mark.parametrize("camera", [{}, {"seed": 1, "from_sheet": True, "tilt_deg": 8, "delay_s": 0.17, "noise": 4}])
def test_reaching_picking_and_placing_raise_no_alarm(camera):
    loop = Loop(load_scene("blocks").model_copy(update={"start": (215, -100)}), **camera)
    rig = loop.rig
    for place, button, held in (((275, -85), "pick", 3), ((215, -95), "place", None)):
        loop.go(*place)
        loop.run(0.2)
        rig.order(Order("start"))
        loop.until(
            lambda held=held: rig.firmware.held == held, 12, lambda b=button: rig.button("confirm") or rig.button(b)
        )
        loop.until(lambda: rig.firmware.tip[2] > -0.5, 4)
        loop.run(0.3)
    loop.go(170, -30)
    assert math.dist(rig.firmware.objects[3], (215, -95)) < 3
    assert not loop.alarms()


@pytest.mark.parametrize(
    ("seed", "fisted", "sleeves", "height_mm"), [(0, False, True, 45), (1, True, False, 190), (2, True, True, 30)]
)
def test_the_arm_is_at_rest_before_a_hand_reaches_it(seed, fisted, sleeves, height_mm):
    loop = Loop(seed=seed)
    loop.table.fisted, loop.table.sleeves, loop.table.hand_height_mm = fisted, sleeves, height_mm
    moved = False
    for _ in loop.slide((720, 60), (240, -20)):
        loop.tick(loop.rig.arrow(0, 1))
        moved |= loop.rig.firmware.moving
        assert hand_gap_mm(*loop.rig.tip, loop.hands) > 20 or not loop.rig.firmware.moving
    assert moved
    at = loop.rig.tip
    loop.guide(200, 100)
    loop.run(2.5)
    assert loop.rig.tip == at and not loop.view.things and not loop.view.bumped
    for _ in loop.slide((240, -20), (720, 60), 600):
        loop.tick()
    loop.run(0.3)
    assert not loop.view.hands and not loop.view.things and loop.rig.tip != at


def test_a_fist_that_was_there_from_the_start_holds_the_arm_until_it_leaves():
    loop = Loop(hands=[(250, -90, 40)], seed=1)
    loop.guide(200, 100)
    loop.run(2)
    assert math.dist(loop.rig.tip, (170, -170)) < 0.1
    for _ in loop.slide((250, -90), (720, -300), 600):
        loop.tick()
    loop.until(lambda: not loop.view.hands, 2)
    assert not loop.view.things


def test_a_hand_that_vanishes_under_the_arm_is_still_there():
    loop = Loop(Scene(start=(260, 0)))
    for _ in loop.slide((650, 0), (255, 0), 500):
        loop.tick()
    loop.run(0.2)
    loop.hands = []  # sleeve and all
    loop.guide(200, 100)
    loop.run(1.5)
    assert hand_gap_mm(260, 0, loop.view.hands) < 0 and math.dist(loop.rig.tip, (260, 0)) < 0.1
    loop.watch.relearn()
    loop.run(0.6)
    assert not loop.view.hands and loop.rig.firmware.moving


@pytest.mark.parametrize("camera", ["covered", "silent"])
def test_saying_that_the_table_is_clear_does_not_excuse_a_later_hand(camera):
    loop = Loop(Scene(start=(170, -170)))
    loop.watch.relearn()
    loop.hands = [(260, 100, 40)]
    if camera == "covered":
        loop.table.covered = True
        loop.run(2)
    else:
        for _ in range(60):
            loop.table.render(loop.rig.t, loop.rig.firmware.tip, [], None, loop.hands)
            loop.rig.step_with(None, None)
    loop.table.covered = False
    loop.run(1.5)
    assert hand_gap_mm(260, 100, loop.view.hands) < 0


@pytest.mark.parametrize(("there", "back"), [((150, 110), (200, 245)), ((200, 40), (367, 73))])
def test_a_hand_from_the_start_that_draws_back_a_little_is_still_a_hand(there, back):
    loop = Loop(hands=[(*there, 40)], seed=0)
    loop.run(0.5)
    for _ in loop.slide(there, back, 600):
        loop.tick()
    loop.run(2.5)
    assert hand_gap_mm(*back, loop.view.hands) < 0


def test_a_table_that_is_not_recognised_when_relearned_holds_the_arm_until_it_is(monkeypatch):
    loop = Loop()
    with monkeypatch.context() as patch:
        patch.setattr(table_watch.landmarks, "compare", lambda *_: "unrecognised")
        loop.watch.relearn()
        loop.run(2, loop.rig.arrow(0, 1))
        assert {view.problem for view in loop.views} == {ViewProblem.UNRECOGNISED}
    loop.until(lambda: loop.view.problem is None, 1.5)


def test_a_thing_becomes_one_steady_obstacle_until_it_is_taken_away():
    loop = Loop(Scene(start=(215, -110)))
    for _ in loop.slide((650, 0), (250, 10), 700):
        loop.tick()
    loop.table.put_down(235, 0, 28)
    for _ in loop.slide((250, 10), (720, 0), 700):
        loop.tick()
    loop.until(lambda: loop.view.things and not loop.view.hands, 1.5)
    ((x, y, radius_mm),) = things = loop.view.things
    assert math.dist((x, y), (235, 0)) + 28 <= radius_mm < 55
    loop.views.clear()
    loop.guide(215, 110)
    while math.dist(loop.rig.tip, (215, 110)) > 1 and len(loop.views) < 400:
        loop.tick()
        assert math.dist(loop.rig.tip, (235, 0)) > 40
    assert len(loop.views) < 400
    assert {(view.things, view.hands) for view in loop.views} == {(things, ())}
    loop.table.things.clear()
    loop.until(lambda: not loop.view.things and not loop.view.hands, 2)


@pytest.mark.parametrize(
    ("mishap", "problem"),
    [
        (lambda table: setattr(table, "covered", True), ViewProblem.COVERED),
        (lambda table: setattr(table, "frozen", True), ViewProblem.FROZEN),
        (lambda table: table.knock(0.5, 0.3), ViewProblem.KNOCKED),
        (lambda table: table.knock(9, -6, 10), ViewProblem.KNOCKED),
    ],
)
def test_a_camera_that_cannot_be_trusted_stops_the_arm(mishap, problem):
    loop = Loop()
    loop.get_moving()
    mishap(loop.table)
    loop.stops_within(0.5)
    assert loop.view.problem == loop.rig.controller.reason == problem
    loop.table.covered = loop.table.frozen = False
    with pytest.raises(InputError, match=f"could not count. {problem}"):
        loop.watch.relearn()
    loop.run(0.6)
    assert loop.view.problem == (problem if problem == ViewProblem.KNOCKED else None)


@pytest.mark.parametrize(("dx", "dy", "moving"), [(25, 25, False), (-25, 25, False), (28, -22, True), (-50, -45, True)])
def test_a_bump_latches_the_arm(dx, dy, moving):
    loop = Loop()
    if moving:
        loop.get_moving()
    loop.rig.firmware.bump(dx, dy)
    loop.until(
        lambda: loop.rig.controller.supervisor.state == "latched", 1, lambda: loop.rig.arrow(0, 1) if moving else None
    )
    assert "away from where the arm believes" in loop.rig.controller.reason
    loop.stops_within(0.4)


@pytest.mark.parametrize("penumbra_px", [6, 1])
def test_dimming_and_deep_shadows_do_not_stop_the_arm(penumbra_px):
    loop = Loop()
    loop.table.penumbra_px = penumbra_px
    loop.guide(230, 0)
    for tick in range(120):
        loop.table.light, loop.table.shadow = 1 - tick / 240, 0.2 + tick / 500
        loop.tick()
    assert not loop.alarms() and math.dist(loop.rig.tip, (230, 0)) < 5


def test_the_arm_works_again_after_a_bump_and_homing():
    loop = Loop(Scene(start=(230, -60)))
    loop.rig.firmware.bump(10, 45)
    loop.until(lambda: loop.view.problem == ViewProblem.NOT_HOMED, 1)
    loop.rig.order(Order("clear"))
    loop.rig.order(Order("home"))
    for _ in range(40):  # homing is slow, and one frame a second of it is enough
        loop.tick()
        if not loop.rig.arm.state().homed:
            loop.rig.clock.sleep(1)
    loop.until(lambda: not (loop.view.problem or loop.view.hands or loop.view.things), 3)
    loop.go(230, -60)
    assert not loop.view.bumped


def test_a_marked_object_is_followed_when_someone_moves_it():
    blocks = (TableObject(x=240, y=80, marker=7), TableObject(x=180, y=180))
    table = RenderedTable(Scene(start=(170, -170), objects=blocks), size_px=(1280, 960))
    watch, arm = TableWatch(table.scene), Rig(scene=table.scene).arm.state()
    for tick in range(20):
        places = [(240, 80) if tick < 10 else (270, -20), (180, 180)]
        view = watch.see(table.render(tick / 10, (170, -170, 0), places), tick / 10, arm, [(240, 80), (180, 180)], None)
        if tick in (9, 19):
            assert math.dist(view.objects[0], places[0]) < 2 and view.objects[1] is None
            assert not view.hands and not view.things


def test_the_table_cannot_be_called_clear_before_homing_or_by_a_silent_camera():
    loop = Loop()
    with pytest.raises(InputError, match="not sending pictures"):
        loop.watch.relearn(loop.rig.t + 1)
    with pytest.raises(InputError, match="not sending pictures"):
        TableWatch(loop.table.scene).relearn()
    loop.watch.relearn(loop.rig.t)
    loop.rig.arm.forget_homing()
    loop.tick()
    with pytest.raises(InputError, match="homed"):
        loop.watch.relearn()


def test_a_view_is_dated_by_the_camera_s_measured_delay():
    loop = Loop(delay_s=0.2)
    t = loop.rig.t
    loop.tick()
    assert loop.view.t == pytest.approx(t - 0.2)


def test_the_detector_s_jitter_is_not_taken_for_a_fast_hand():
    loop = Loop(Scene(start=(200, -90)), seed=1, noise=4, hands=[(450, -60, 40)])
    loop.guide(230, 0)
    stops = []
    loop.rig.sink = lambda now, commands, events: stops.extend(event for event in events if event.cause)
    loop.until(lambda: math.dist(loop.rig.tip, (230, 0)) < 1, 5)
    assert loop.view.hands and not stops
