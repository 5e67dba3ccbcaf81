"""Simulated people at the activities: choosing pictures after a shift in the seat, and drawing a square."""

import math
import random
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import shapely

from gazearm.control.messages import TICK_S
from gazearm.control.modes.mode import ModeFactory
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.sim.people.behaviour import Behaviour, Watcher
from gazearm.sim.people.eyes import Eyes
from gazearm.sim.people.person import Person
from gazearm.sim.people.traces import ReplayedError, Sitting
from gazearm.sim.rig import Look, Rig

CHOICE_LIMIT_S = 20.0
SQUARE_MM = 60.0

_BETWEEN_CHOICES_S = 1.0
_INSISTS_S, _LOOKS_AWAY_S = 6.0, 1.5
_DRAWING_LIMIT_S = 180.0


@dataclass(frozen=True)
class Choice:
    meant: str
    chosen: str | None  # None if nothing came of it in time
    time_s: float


def after_shift(activity: str, person: Person, sittings: Sequence[Sitting], seed: int) -> tuple[Rig, Look]:
    """Calibrated with the first sitting's error, and looking with the second's. InputError if calibration fails."""
    rig = Rig(activity=activity)
    eyes = Eyes(person, seed, ReplayedError(sittings, random.Random(f"replay {seed}")))
    rig.calibrate(eyes.look)
    eyes.calibrated()
    eyes.shift()
    return rig, eyes.look


def selections(rig: Rig, look: Look, meant: Callable[[], ScreenPoint], lasting_s: float, most: int = 99) -> list[str]:
    """What is chosen in this time by someone who follows any cue."""
    chosen: list[str] = []
    until_t = rig.t + lasting_s
    while rig.t < until_t and len(chosen) < most:
        rig.step(look(rig.cue or meant()))
        chosen += [event.detail for event in rig.events if event.kind == "selected"]
    return chosen


def choose(rig: Rig, look: Look, rng: random.Random) -> Choice:
    """They watch the arm until it is done, then look at one picture, and away for a moment if nothing comes of it."""
    while not rig.choices:
        rig.step(look(rig.on_screen(*rig.tip)))
    early = selections(rig, look, lambda: rig.rest, _BETWEEN_CHOICES_S, most=1)
    name, began_t = rng.choice(sorted(rig.choices or ["nothing"])), rig.t

    def meant() -> ScreenPoint:
        insists = (rig.t - began_t) % (_INSISTS_S + _LOOKS_AWAY_S) < _INSISTS_S
        return rig.choices.get(name, rig.rest) if insists else rig.rest

    chosen = early or selections(rig, look, meant, CHOICE_LIMIT_S, most=1)
    return Choice(name, chosen[0] if chosen else None, rig.t - began_t)


def actions_of_watcher(rig: Rig, look: Look, seed: int, lasting_s: float) -> int:
    return len(selections(rig, look, Watcher(rig, seed).look, lasting_s))


def draw_square(person: Person, seed: int, settings: Settings, mode: ModeFactory | None = None) -> tuple[float, float]:
    """How far the line and the square are from each other on average, and the time with the pen down.

    Each side is drawn with one arrow, until the pen is seen to be about level with the next corner.
    """
    rig, eyes = Rig(activity="draw", settings=settings, mode_factory=mode), Eyes(person.individual(seed), seed)
    rig.calibrate(eyes.look)
    eyes.calibrated()
    behaviour = Behaviour(person, rig)

    def step(meant: Callable[[], ScreenPoint]) -> None:
        behaviour.see(rig.tip)
        rig.step(eyes.look(meant()))

    while rig.firmware.tip[2] > rig.scene.levels.carry_z_mm - 1 and rig.t < _DRAWING_LIMIT_S:
        step(lambda: behaviour.press("pen"))
    while not rig.ink and rig.t < _DRAWING_LIMIT_S:
        step(lambda: rig.cue or rig.rest)
    (x, y), began_t = rig.tip, rig.t
    across_mm, along_mm = (
        math.copysign(SQUARE_MM, start - now) for start, now in zip(rig.scene.start, (x, y), strict=True)
    )
    corners = [(x + across_mm * dx, y + along_mm * dy) for dx, dy in ((0, 0), (0, 1), (1, 1), (1, 0), (0, 0))]
    for side, corner in enumerate(corners[1:]):
        axis, lead_s = 1 - side % 2, person.anticipation * (person.reaction_s + person.sees_late_s)
        sign = math.copysign(1, corner[axis] - corners[side][axis])
        trail = [rig.tip[axis]] * (round(person.sees_late_s / TICK_S) + 6)
        far = corner[0] + 1e4 * sign * (1 - axis), corner[1] + 1e4 * sign * axis
        while (
            sign * (corner[axis] - trail[5] - (trail[5] - trail[0]) * lead_s / (5 * TICK_S)) > 2
            and rig.t < _DRAWING_LIMIT_S
        ):
            step(lambda: behaviour.reach(far))  # noqa: B023 (called at once)
            trail = [*trail[1:], rig.tip[axis]]
    time_s = rig.t - began_t
    for _ in range(45):
        step(lambda: rig.rest)
    square, points = shapely.LineString(corners), [point for stroke in rig.ink for point in stroke]
    if len(points) < 2:
        return math.inf, time_s
    along = square.interpolate([share / 100 for share in range(100)], normalized=True)
    off_mm = (
        shapely.distance(square, shapely.points(points)).mean(),
        shapely.distance(shapely.MultiPoint(points), along).mean(),
    )
    return float(max(off_mm)), time_s
