"""Infer where the person is steering: one of the objects, or none of them but some other place on the table.

The person reacts late, so each look is judged against where the tip was when they chose it. One look is one piece
of evidence, and it may be a stray or misread one; the longer it lasts, the less likely that is.
"""

import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gazearm.control.routing.grid import Floats
from gazearm.control.routing.navigator import Navigator
from gazearm.control.scene.geometry import Point

OBJECT_PRIOR = 0.75
_CHANGE_OF_MIND = 0.02  # at each new look
_FORGET_AFTER_S = 3.0
_SEEING_DELAY_S = 0.09
_SLOWER_S = 0.04  # than usual, at the most
_EVIDENCE_S = 0.07
_WORST_MISFIT = 3.0
_THERE_MM = 8.0  # nobody steers toward a goal that is this near
_NEAR_MM = 22.0  # and they look at the table to stop within about this
_REACHED_MM = 12.0
_BIN_MM = 5.0


@dataclass(frozen=True, slots=True)
class PlaceGuess:
    """The likely goal among places, relative to the tip and the held direction."""

    ahead_mm: float
    aside_mm: float
    spread_mm: float


@njit(cache=True, fastmath=True)
def _weigh_direction(
    goals: Floats,
    seen: Floats,
    dx: float,
    dy: float,
    half_angle: float,
    excused: NDArray[np.bool_],
    weight: float,
    misfit: Floats,
) -> None:
    """Add to each goal's misfit by how far it lies outside the arrow's sector, from the best of the `seen` tips."""
    cos, sin = math.cos(half_angle), math.sin(half_angle)
    for goal in range(len(goals)):
        least = _WORST_MISFIT
        for tip in range(len(seen)):
            x, y = goals[goal, 0] - seen[tip, 0], goals[goal, 1] - seen[tip, 1]
            distance_mm = math.sqrt(x * x + y * y)
            if distance_mm > _THERE_MM:
                outside_mm = abs(x * dy - y * dx) * cos - (x * dx + y * dy) * sin
                if x * dx + y * dy < 0:
                    outside_mm = distance_mm
                least = min(least, (max(outside_mm - 3, 0.0) / (0.12 * distance_mm + 2)) ** 2 / 2)
        if goal < len(excused) and excused[goal]:
            least = min(least, 0.1)
        misfit[goal] += weight * least


@njit(cache=True, fastmath=True)
def _posterior(before: Floats, misfit: Floats, doubt: float) -> Floats:
    belief = np.empty_like(before)
    for goal in range(len(before)):
        belief[goal] = before[goal] * (doubt + (math.exp(-misfit[goal]) if misfit[goal] < 15 else 0.0))
    belief /= belief.sum()
    return belief


@njit(cache=True, fastmath=True)
def _quantile(bins: Floats, mass: float) -> float:
    """The distance ahead within which this much of the belief lies."""
    index = 0
    while index < len(bins) - 1 and mass > bins[index]:
        mass -= bins[index]
        index += 1
    return (index - 199.5) * _BIN_MM


@njit(cache=True, fastmath=True)
def _summarise(places: Floats, belief: Floats, x: float, y: float, dx: float, dy: float) -> tuple[float, float, float]:
    """The median distance ahead, and the mean offset and the spread of the places at about that distance."""
    # Plain loops, because array expressions take a second longer to compile.
    totals, whole = np.zeros(400), 0.0
    for place in range(len(places)):
        ahead = (places[place, 0] - x) * dx + (places[place, 1] - y) * dy
        totals[min(max(int(ahead / _BIN_MM + 200), 0), 399)] += belief[place]
        whole += belief[place]
    lower, upper = _quantile(totals, 0.2 * whole), _quantile(totals, 0.8 * whole)
    median = _quantile(totals, 0.5 * whole)
    mass, first, second = 1e-12, 0.0, 0.0
    for place in range(len(places)):
        offset_x, offset_y = places[place, 0] - x, places[place, 1] - y
        if abs(offset_x * dx + offset_y * dy - median) < 20:
            aside = offset_y * dx - offset_x * dy
            mass += belief[place]
            first += belief[place] * aside
            second += belief[place] * aside**2
    aside_sd = math.sqrt(max(second / mass - (first / mass) ** 2, 0.0))
    return median, first / mass, max(aside_sd, (upper - lower) / 1.7)


class GoalBelief:
    def __init__(self, navigator: Navigator, directions: int, reaction_s: float) -> None:
        self._navigator = navigator
        self._half_angle = math.radians(180 / max(directions, 4) + 3)
        self.lag_s = max(reaction_s, 0.25) + _SEEING_DELAY_S
        grid = navigator.grid
        free = ~grid.blocked[::2, ::2]
        self._places = np.column_stack([grid.x_mm[::2, ::2][free], grid.y_mm[::2, ::2][free]])
        self._trail: deque[tuple[float, float, float]] = deque(maxlen=240)
        self.set_objects(())

    def set_objects(self, objects: Sequence[Point]) -> None:
        self.objects = tuple(objects)
        self._goals = np.vstack([np.array(self.objects, dtype=float).reshape(-1, 2), self._places])
        counts = [len(objects), len(self._places)]
        self._prior = np.repeat([OBJECT_PRIOR / max(counts[0], 1), (1 - OBJECT_PRIOR) / max(counts[1], 1)], counts)
        self._excused = np.zeros(len(objects), dtype=bool)
        self.forget()

    def forget(self) -> None:
        self._before = self._belief = self._prior / max(self._prior.sum(), 1e-12)
        self._misfit = np.zeros(len(self._goals))
        self._look: Point | None = None
        self._look_s = math.inf
        self._steered_t = -math.inf
        self._excused_t = -math.inf

    @property
    def object_beliefs(self) -> list[float]:
        beliefs: list[float] = self._belief[: len(self.objects)].tolist()
        return beliefs

    def follow(self, t: float, tip: Point) -> None:
        self._trail.append((t, *tip))
        if -math.inf < self._steered_t < t - _FORGET_AFTER_S - self.lag_s:
            self.forget()

    def steering(self, t: float, elapsed_s: float, direction: Point) -> None:
        """The person is looking at the arrow for this direction."""
        if direction != self._look:
            self._begin(direction)
        self._steered_t = t
        self._look_s += elapsed_s
        seen = self._seen(t)
        if t - self._excused_t > 0.15:
            self._excused_t, tip = t, (float(seen[1, 0]), float(seen[1, 1]))
            for index, place in enumerate(self.objects):
                self._excused[index] = self._navigator.is_way_round(tip, place, direction)
        weight = elapsed_s / _EVIDENCE_S
        _weigh_direction(self._goals, seen, *direction, self._half_angle, self._excused, weight, self._misfit)
        self._belief = _posterior(self._before, self._misfit, 0.002 + 0.5 * math.exp(-self._look_s / 0.2))

    def resting(self, t: float, elapsed_s: float) -> None:
        """The person is looking at the table, as they do when the tip seems to be there."""
        if self._look is not None:
            self._begin(None)
            distances_mm = np.linalg.norm(self._goals[:, None] - self._seen(t), axis=2).min(axis=1)
            self._misfit = (distances_mm / _NEAR_MM) ** 4
        if self._look_s < 1:
            self._look_s += elapsed_s
            self._belief = _posterior(self._before, self._misfit, 0.03 + math.exp(-self._look_s / 0.15))

    def likely_place(self, here: Point, direction: Point) -> PlaceGuess:
        return PlaceGuess(*_summarise(self._places, self._belief[len(self.objects) :], *here, *direction))

    def shares_toward(self, here: Point, directions: Sequence[Point]) -> list[float]:
        """For each direction, the chance beforehand that it is the nearest to the next goal's bearing."""
        offsets = self._goals - here
        weights = self._prior * (np.abs(offsets).max(axis=1) > _THERE_MM)
        shares = np.bincount((offsets @ np.array(directions).T).argmax(axis=1), weights, len(directions))
        return [float(share) for share in shares / max(shares.sum(), 1e-12)]

    def belief_beyond(self, here: Point, distance_mm: float) -> float:
        """That the goal is farther away than this."""
        return float(_mass_beyond(self._goals, self._belief, *here, distance_mm))

    def _begin(self, look: Point | None) -> None:
        change = _CHANGE_OF_MIND
        if self._look is None:  # whoever had come to rest at their goal, and steers again, has a new one
            change = max(change, 1 - self.belief_beyond(self._trail[-1][1:], _REACHED_MM))
        self._before = (1 - change) * self._belief + change * self._prior
        self._misfit = np.zeros(len(self._goals))
        self._look, self._look_s, self._excused_t = look, 0.0, -math.inf

    def _seen(self, t: float) -> Floats:
        """Where the tip was, for a quick, a usual and a slow reaction."""
        moments = [t - 0.6 * self.lag_s, t - self.lag_s, t - self.lag_s - _SLOWER_S]
        tips: list[Point] = []
        for when, x, y in reversed(self._trail):
            while len(tips) < 3 and when <= moments[len(tips)]:
                tips.append((x, y))
            if len(tips) == 3:
                break
        return np.array(tips + [self._trail[0][1:]] * (3 - len(tips)))


@njit(cache=True, fastmath=True)
def _mass_beyond(goals: Floats, belief: Floats, x: float, y: float, distance_mm: float) -> float:
    mass = 0.0
    for goal in range(len(goals)):
        if (goals[goal, 0] - x) ** 2 + (goals[goal, 1] - y) ** 2 > distance_mm**2:
            mass += belief[goal]
    return mass
