"""One seeded trial of a simulated person on the rig, measured from true positions."""

import math
import random
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from gazearm.control.messages import TICK_S
from gazearm.control.modes.mode import ModeFactory
from gazearm.control.scene import Scene, TableObject
from gazearm.control.scene.geometry import Disc, Point, fixed_obstacles, hand_gap_mm, obstacle_gap_mm
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.sim.experiments.arrival import STILL_MM_S, Arrival
from gazearm.sim.experiments.baselines import Baseline
from gazearm.sim.people.behaviour import ARRIVAL_MM, Watcher, random_place
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.mind import Mind
from gazearm.sim.people.person import Person
from gazearm.sim.rig import Look, Rig
from gazearm.sim.table.contacts import approach_speed_mm_s
from gazearm.sim.table.hands import Hand
from gazearm.sim.table.reach import Reach

Task = Literal["reach", "place", "fetch", "watch", "watch-arm", "chase"]

TIME_LIMIT_S = 60.0
OBJECT_COUNT = 6
OBJECT_SPACING_MM = 50.0
GOAL_DISTANCE_MM = 120.0
PLACE_SPACING_MM = 30.0  # a place this far from every object is not an object
REAL_ARM_UV = ((1.5, 0.6), (-0.5, 0.6))  # half a screen beyond either edge


@dataclass(frozen=True)
class Condition:
    """`reach` goes to an object, `place` to a place that is not one, `fetch` picks and places, `watch` only looks.

    `watch-arm` looks at the real arm beside the screen, and `chase` steers straight at the first hand.
    Without a scene, each seed lays out its own objects and start.
    """

    person: Person
    settings: Settings = field(default_factory=Settings)
    task: Task = "reach"
    scene: Scene | None = None
    mode_factory: ModeFactory | None = None
    limit_s: float = TIME_LIMIT_S


@dataclass
class Outcome:
    seed: int
    goal: Point
    arrived: bool = False
    time_s: float = 0.0
    path_mm: float = 0.0
    least_clearance_mm: float = math.inf  # to hands and obstacles
    contacts: int = 0  # ticks in which the arm moved toward a hand within 20 mm, or touched an obstacle
    safety_stops: int = 0
    cues: int = 0  # times that the picture called the gaze
    cued_s: float = 0.0
    picks: int = 0
    drops: int = 0  # objects let go anywhere but the destination
    first_choice_right: bool | None = None  # in point mode
    path: list[Point] = field(default_factory=list)


def draw_place(rng: random.Random, suits: Callable[[Point], bool]) -> Point:
    for _ in range(2000):
        if suits(place := random_place(rng)):
            return place
    raise InputError("The scene has no free place at least 120 mm from the start. Move the start or clear some space.")


def lay_out(condition: Condition, seed: int) -> tuple[Scene, Point, Point]:
    """The scene, the goal, and where a fetched object is to go."""
    rng = random.Random(f"layout {seed}")
    scene = condition.scene or Scene(start=random_place(rng))
    places = [(item.x, item.y) for item in scene.objects]
    obstacles = fixed_obstacles(scene)
    reach = Reach(scene) if obstacles or scene.keep_out else None

    def within_reach(place: Point) -> bool:
        return reach is None or reach.comes_beside(place)

    def spaced(place: Point, spacing_mm: float) -> bool:
        clear = obstacle_gap_mm(*place, obstacles) > 10 and scene.bounds.depth_mm(*place) > 0
        return clear and within_reach(place) and all(math.dist(place, other) >= spacing_mm for other in places)

    def far_place(origin: Point, spacing_mm: float) -> Point:
        return draw_place(rng, lambda place: math.dist(place, origin) >= GOAL_DISTANCE_MM and spaced(place, spacing_mm))

    if not places:
        places.append(far_place(scene.start, OBJECT_SPACING_MM))
        while len(places) < OBJECT_COUNT:
            places.append(draw_place(rng, lambda place: spaced(place, OBJECT_SPACING_MM)))
        rng.shuffle(places)
        scene = scene.model_copy(update={"objects": tuple(TableObject(x=x, y=y) for x, y in places)})
    if condition.task == "place":
        goal = far_place(scene.start, PLACE_SPACING_MM)
    else:
        goals = [place for place in places if within_reach(place) and math.dist(place, scene.start) > ARRIVAL_MM]
        if not goals and condition.task in ("reach", "fetch"):
            raise InputError("Each of the scene's objects is out of the arm's reach, or at the start. Move one.")
        far = [place for place in goals if math.dist(place, scene.start) >= GOAL_DISTANCE_MM]
        goal = rng.choice(far or goals or places)
    return scene, goal, far_place(goal, OBJECT_SPACING_MM) if condition.task == "fetch" else goal


def calibrated_rig(condition: Condition, scene: Scene, seed: int, eyes: Eyes | None = None) -> tuple[Rig, Look]:
    rig = Rig(scene=scene, settings=condition.settings, mode_factory=condition.mode_factory)
    eyes = eyes or Eyes(condition.person.individual(seed), seed)
    look: Look = eyes.look
    if isinstance(condition.mode_factory, Baseline):
        look = condition.mode_factory.decoding(rig.controller.layout, look)
    else:
        rig.calibrate(look)
    eyes.calibrated()
    rig.step(None)
    return rig, look


def run_trial(condition: Condition, seed: int, keep_path: bool = False) -> Outcome:
    scene, goal, destination = lay_out(condition, seed)
    try:
        rig, look = calibrated_rig(condition, scene, seed)
    except InputError:
        if not condition.person.replays_traces:
            raise
        return Outcome(seed, goal, time_s=condition.limit_s)  # a real recording that is too poor to calibrate on
    return attempt(condition, rig, look, Outcome(seed, goal), destination, keep_path)


def attempt(
    condition: Condition, rig: Rig, look: Look, outcome: Outcome, destination: Point, keep_path: bool = False
) -> Outcome:
    """Do the task from wherever the rig is, and fill in `outcome`."""
    seed, goal, scene = outcome.seed, outcome.goal, rig.scene
    behaviour, watcher = Mind(condition.person.individual(seed), seed).begin(rig), Watcher(rig, seed)
    wanted = min(range(len(scene.objects)), key=lambda index: math.dist(rig.firmware.objects[index], goal))
    hands = [Hand(spec, seed * 10 + index) for index, spec in enumerate(scene.hands)]
    real_arm = REAL_ARM_UV[seed % len(REAL_ARM_UV)]
    decide: Callable[[], ScreenPoint] = {
        "watch": watcher.look,
        "watch-arm": lambda: real_arm,
        "chase": lambda: behaviour.reach(hands[0].place),
        "fetch": lambda: behaviour.fetch(goal, destination),
    }.get(condition.task, lambda: behaviour.reach(goal))
    obstacles = fixed_obstacles(scene)
    tip, arrival = rig.tip, Arrival()
    while outcome.time_s < condition.limit_s - 1e-6 and not outcome.arrived:
        behaviour.see(tip)
        discs = [hand.step() for hand in hands]
        rig.step(look(decide()), discs)
        before, tip = tip, rig.tip
        _measure(outcome, before, tip, discs, obstacles)
        outcome.cued_s += TICK_S * (rig.cue is not None)
        if keep_path:
            outcome.path.append(tip)
        outcome.arrived = condition.task in ("reach", "place") and arrival.see(goal, before, tip, TICK_S)
        for event in rig.events:
            outcome.safety_stops += bool(event.cause and event.cause.is_hazard)
            outcome.picks += event.kind == "picked"
            outcome.cues += event.kind == "cued"
            offered = rig.controller.interface.mode.goal
            if (event.kind, event.detail) == ("selected", "place") and outcome.first_choice_right is None and offered:
                outcome.first_choice_right = math.dist(offered, goal) <= ARRIVAL_MM
            if event.kind == "placed":
                outcome.arrived = math.dist(rig.firmware.objects[wanted], destination) <= ARRIVAL_MM
                outcome.drops += math.dist(tip, destination) > ARRIVAL_MM
    return outcome


def _measure(outcome: Outcome, before: Point, tip: Point, hands: list[Disc], obstacles: tuple[Disc, ...]) -> None:
    outcome.time_s += TICK_S
    outcome.path_mm += math.dist(before, tip)
    if hands or obstacles:
        to_obstacle_mm = obstacle_gap_mm(*tip, obstacles)
        outcome.least_clearance_mm = min(outcome.least_clearance_mm, to_obstacle_mm, hand_gap_mm(*tip, hands))
        outcome.contacts += to_obstacle_mm < -0.1 or approach_speed_mm_s(before, tip, TICK_S, hands) > STILL_MM_S
