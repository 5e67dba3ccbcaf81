import math
import random

import pytest
import shapely

from gazearm.control.messages import Order, Pages, Setup
from gazearm.control.play.legs import misfit
from gazearm.control.play.playset import Playset, load_playset, save_playset
from gazearm.control.safety.gate import Stretch
from gazearm.control.safety.reasons import Reason
from gazearm.control.scene import Heights, Obstacle, Scene
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.gaze.intent.model import GazeModel
from gazearm.sim import Rig
from gazearm.sim.experiments.playing import draw_square, selections
from gazearm.sim.people.person import load_person
from gazearm.sim.table.contacts import approach_speed_mm_s


def rig_for(activity, **settings):
    return Rig(activity=activity, settings=Settings(**settings))


def choose(rig, name):
    assert selections(rig, lambda at: at, lambda: rig.rest, 0.5) == []
    assert selections(rig, lambda at: at, lambda: rig.choices[name], 3, most=1)


@pytest.fixture
def play(run):
    def played(rig, name):
        choose(rig, name)
        for _ in range(300):
            rig.step(None)
            if rig.controller.interface.action_began_t is None:
                return
        pytest.fail("the action went on for over 10 s")

    return played


def test_each_activity_does_its_thing_while_the_child_turns_to_watch(play):
    play(rig := rig_for("knock-down"), "tower")
    assert list(rig.toys.fallen) == [0]
    play(rig := rig_for("fetch"), "duck")
    assert rig.firmware.objects[2] == pytest.approx((280, -22), abs=1) and rig.firmware.held is None
    play(rig := rig_for("stamps"), "sun")
    play(rig, "sun")
    (name, first), (_, second) = rig.toys.marks
    assert name == "sun stamp" and math.dist(first, second) > 10
    play(rig := rig_for("draw", directions=2), "circle")
    assert shapely.Polygon(rig.ink[0]).area == pytest.approx(math.pi * 20**2, rel=0.08)


def test_the_ladder_goes_from_one_picture_to_four():
    counts = [
        len(rig_for("fetch", **rung).choices) for rung in ({"mode": "play"}, {"directions": 2}, {"pictures": 3}, {})
    ]
    assert counts == [1, 2, 3, 4]
    sideways = Rig(activity="fetch", gaze_model=GazeModel(vertical=False))
    assert [v for _, v in sideways.choices.values()] == [0.5, 0.5]


@pytest.mark.parametrize("activity", ["knock-down", None])
def test_a_stare_earns_one_action(activity):
    rig = Rig(None if activity else "play", activity=activity)
    at = rig.choices.get("tower", rig.rest)
    assert len(selections(rig, lambda at: at, lambda: at, 25)) == 1


def test_a_slow_routine_waits_for_more_and_never_drops_its_load(play, run, travel):
    play(rig := rig_for("fetch", speed_mm_s=25), "car")
    assert rig.firmware.held == 0 and list(rig.choices) == ["more"] and travel(run(rig, rig.rest, 3)) == 0
    play(rig, "more")
    assert rig.firmware.objects[0] == pytest.approx((280, -66), abs=1)


def test_steps_in_order_then_more_or_finished(play):
    steps = [{"do": "go", "to": (235, -20)}, {"do": "wait", "picture": "ball"}, {"do": "go", "to": (235, 40)}]
    rig = rig_for(Playset(routines=[{"name": "two", "steps": steps}]), afterwards="ask")
    play(rig, "two")
    assert rig.tip == pytest.approx((235, -20), abs=0.5) and rig.controller.interface.mode.picture("more") == "ball"
    play(rig, "more")
    assert rig.tip == pytest.approx((235, 40), abs=0.5) and list(rig.choices) == ["more", "finished"]
    choose(rig, "finished")
    assert not rig.choices


def test_a_partner_takes_a_turn(play, run):
    play(rig := rig_for("knock-down", afterwards="partner"), "tower")
    assert not rig.choices
    rig.order(Order("play", routine="skittles"))
    run(rig, None, 5)
    assert list(rig.toys.fallen) == [1] and rig.choices


@pytest.mark.parametrize("stop", ["hand", "pause", "emergency_stop", "page"])
def test_a_stop_never_resumes_a_routine(stop, run, travel):
    rig = rig_for("knock-down")
    stare = rig.choices["tower"]
    assert travel(run(rig, stare, 2)) > 10
    if stop == "page":
        rig.pages = Pages(covered=True)
    elif stop != "hand":
        rig.order(Order(stop))
    assert travel(run(rig, stare, 1, [(300, 0, 40)] if stop == "hand" else ())[12:]) == 0
    rig.pages = Pages()
    for kind in ("clear", "start"):
        rig.order(Order(kind))
    assert travel(run(rig, stare, 5)) == 0
    choose(rig, "skittles")
    run(rig, None, 6)
    assert list(rig.toys.fallen) == [1]


def test_a_routine_that_no_longer_fits_is_not_offered_and_its_step_is_named():
    playset = load_playset("knock-down")
    scene = playset.table.model_copy(update={"obstacles": (Obstacle(x=235, y=-55, radius_mm=5),)})
    rig = Rig(activity=playset, scene=scene)
    assert list(rig.choices) == ["skittles"]
    assert "step 3 (push)" in misfit(playset.routine("tower"), rig.controller.setup)
    rig.order(Order("play", routine="tower"))
    rig.step(None)
    rig.order(Order("play", routine="tower"))
    rig.step(None)
    assert "step 3 (push)" in rig.events[0].detail


@pytest.mark.parametrize(
    ("steps", "cause"),
    [([{"do": "pick"}], "first step"), ([{"do": "go"}], "needs 'to'"), ([{"do": "jump"}], "steps #1 do")],
)
def test_a_bad_file_names_its_fault(steps, cause):
    with pytest.raises(InputError, match=cause):
        validated(Playset, {"routines": [{"name": "a", "steps": steps}]}, "file")


def test_a_saved_activity_comes_back(tmp_path):
    save_playset(playset := load_playset("draw"), tmp_path / "a.toml")
    assert load_playset(tmp_path / "a.toml") == playset


def test_the_gate_lets_the_arm_travel_low_only_where_that_was_taught(run):
    for activity, z, inside, outside in (
        ("knock-down", -45, (235, -40), (250, -20)),
        ("draw", -50, (231, 0), (231, -90)),
    ):
        rig = rig_for(activity)
        rig.order(Order("pause"))
        rig.order(Order("guide", place=(rig.tip[0], -20 if activity == "knock-down" else -75, z + 0.4)))
        run(rig, None, 4)
        gate = rig.controller.gate
        assert gate.admit(Stretch(*outside, z + 0.4, 20)).reason == Reason.TOO_LOW_TO_TRAVEL
        assert gate.admit(Stretch(*inside, z + 0.4, 20)).speed_mm_s


@pytest.mark.parametrize("directions", [2, 4])
def test_a_pen_never_goes_under_the_table_to_reach_another_table_s_paper(directions):
    table = Scene(start=(231, 0), heights=Heights(floor_z_mm=-30, pick_z_mm=-10, carry_z_mm=20))
    rig = Rig(activity="draw", scene=table, settings=Settings(directions=directions))
    for look in (*rig.controller.layout.slots.values(), *rig.controller.layout.arrows.values()):
        for _ in range(90):
            rig.step(look)
            assert rig.firmware.tip[2] == pytest.approx(20, abs=0.5)


def test_a_real_arm_trusts_only_paper_that_was_taught_with_its_table_s_heights():
    here, elsewhere = (Heights(floor_z_mm=z, pick_z_mm=-30, carry_z_mm=20) for z in (-51, -60))
    for taught_with, is_trusted in ((None, False), (elsewhere, False), (here, True)):
        draw = load_playset("draw")
        draw = draw.model_copy(update={"paper": draw.paper.model_copy(update={"taught_with": taught_with})})
        setup = Setup(Scene(heights=here), real_arm=True, activity=draw)
        assert (setup.pen_paper is not None) == (misfit(draw.routines[0], setup) is None) == is_trusted


def test_the_pen_follows_tilted_paper_to_its_edge_and_is_not_pulled_to_objects(run):
    rig = Rig(activity="draw", objects=[(240, 40)])
    paper = rig.controller.activity.paper
    run(rig, rig.button("pen"), 2)
    tips = run(rig, rig.arrow(0, 1), 5) + run(rig, rig.rest, 1) + run(rig, rig.arrow(0, 1), 3)
    assert all(abs(z - paper.z_mm(x, y)) < 0.1 and x == pytest.approx(231, abs=0.1) for x, y, z in tips[30:])
    assert rig.ink[0][-1] == pytest.approx((231, 78), abs=1)
    run(rig, rig.button("pen"), 6)
    run(rig, rig.arrow(0, -1), 2)
    assert len(rig.ink) == 1 and rig.tip[1] < 60 and rig.ink[0][-1][1] > 77


def test_the_impaired_person_draws_a_square():
    assert sum(draw_square(load_person("impaired"), seed, Settings())[0] for seed in range(8)) / 8 < 5


@pytest.mark.parametrize("activity", ["knock-down", None])
def test_one_press_plays_with_no_gaze_at_all(activity, run, travel):
    rig = Rig(None if activity else "play", activity=activity)
    assert travel(run(rig, None, 1)) == 0
    rig.order(Order("switch"))
    assert travel(run(rig, None, 10)) > 100 and travel(run(rig, None, 3)) == 0


@pytest.mark.parametrize("select_by", ["scan", "two switches"])
def test_scanning_works_every_picture_arrow_and_button(select_by, run):
    def take(rig, name):
        interface = rig.controller.interface
        for _ in range(900):
            rig.step(None)
            slots = interface.buttons | {name: spot for spot, name in interface.offer.items()}
            if interface.action_began_t is None and interface.scanner.lit == slots.get(name, name):
                rig.order(Order("switch"))
                return run(rig, None, 0.2)
            rig.order(Order("second_switch" if select_by == "two switches" else "head_moved"))
        pytest.fail(f"{name} was never lit")

    settings = Settings(select_by=select_by, scan_s=0.5, directions=4)
    take(rig := Rig(activity="fetch", settings=settings), "boat")
    run(rig, None, 4)
    assert rig.firmware.held == 3
    rig = Rig(start=(235, 0), objects=[(235, 20)], settings=settings)
    for name in ("right", "pick", "confirm", "left", "place", "confirm", "sleep"):
        take(rig, name)
    assert rig.firmware.objects[0] == pytest.approx((235, 0), abs=1) and rig.firmware.held is None
    rig = Rig(activity="draw", settings=settings)
    for name in ("pen", "left", "up", "pen"):
        take(rig, name)
    assert shapely.LineString(rig.ink[0]).length == pytest.approx(40, abs=2)


@pytest.mark.parametrize("seed", range(8))
def test_any_session_of_an_activity_keeps_every_promise(seed):
    """Random looks, presses, stops, hands and settings, judged by the firmware's true positions."""
    rng, activity = random.Random(seed), ("knock-down", "fetch", "stamps", "draw")[seed % 4]
    rig = rig_for(activity)
    playset, levels = rig.controller.activity, rig.scene.levels
    lanes = shapely.MultiLineString([[(235, -15), (235, -75)], [(235, 15), (235, 75)]]).buffer(5)
    low_area = {"knock-down": lanes, "draw": playset.paper and playset.paper.outline}.get(activity, shapely.Polygon())
    chosen_t = gaze_t = stopped_t = -math.inf
    armed, hand, travelled_mm, went_low_at = True, None, 0.0, rig.tip
    for _ in range(70):
        targets = [*rig.choices.values(), *rig.controller.layout.arrows.values(), *[rig.button("pen")] * 3]
        gaze = rng.choice([*targets, *targets, rig.rest, None])
        kinds = rng.choice(
            [["switch"]] * 3 + [["second_switch"], ["pause"], ["emergency_stop"], ["hand"], ["settings"]]
        )
        for kind in kinds if armed else ["clear", "start"]:
            if kind == "settings":
                select_by, directions = rng.choice(["dwell", "scan", "two switches"]), rng.choice([2, 4, 4])
                rig.order(Order("configure", settings=Settings(select_by=select_by, directions=directions)))
                rig.order(Order("start"))
            elif kind == "hand":
                hand = hand or 700.0
            else:
                rig.order(Order(kind))
            if kind in ("pause", "emergency_stop"):
                armed, stopped_t, chosen_t = False, rig.t, -math.inf
            armed |= kind == "start"
        for _ in range(rng.choice([15, 45, 90])):
            hand = hand and (hand - 8 if hand > 300 else None)
            hands, before, held, t = [(hand, 0, 40)] if hand else [], rig.firmware.tip, rig.firmware.held, rig.t
            rig.step(gaze, hands)
            x, y, z = tip = rig.firmware.tip
            steers = gaze and rig.controller.layout.draws and not rig.controller.settings.scans
            gaze_t = t if steers and armed else gaze_t
            chosen_t = t if any(event.kind in ("selected", "pressed") for event in rig.events) else chosen_t
            travelled_mm += (moved_mm := math.dist(before, tip))
            if moved_mm > 1e-3 and t > stopped_t + 0.3:
                assert armed and (t < chosen_t + 10 or t < gaze_t + 0.6)
            went_low_at = went_low_at if z < levels.carry_z_mm - 2 else (x, y)
            if math.dist(went_low_at, (x, y)) > 1.5:  # a force-stop brakes each joint by itself
                assert low_area.buffer(1).contains(shapely.Point(x, y))
            assert z > (playset.paper.z_mm(x, y) - 1 if playset.pen else levels.floor_z_mm)
            assert approach_speed_mm_s(before[:2], (x, y), rig.t - t, hands) <= 1 and rig.firmware.ahead_mm <= 25
            assert held is None or rig.firmware.held == held or z < levels.pick_z_mm + 1
    assert travelled_mm > 200
