"""From where a simulated person means to look to the gaze sample that a webcam would give, one tick at a time."""

import math
import random
from collections import deque
from itertools import chain
from typing import Protocol

from gazearm.control.messages import TICK_S
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.sim.people.person import Person
from gazearm.sim.people.traces import ReplayedError, recorded_people

_SACCADE = 0.05  # a smaller shift of the gaze is pursuit, and keeps its bias
_STRETCH_AFTER_SHIFT = (0.55, 1.15)  # a webcam's estimate more often falls short than overshoots


class GazeError(Protocol):
    def fixate(self, target: ScreenPoint) -> None: ...

    def next(self) -> ScreenPoint | None:
        """This tick's error, or None if the tracker gave nothing."""

    def shift(self) -> None:
        """The person has moved in their seat."""


class ModelledError:
    """A lasting offset and stretch, a new bias at each fixation, correlated jitter and any nystagmus."""

    def __init__(self, person: Person, rng: random.Random) -> None:
        self._person = person
        self._rng = rng
        self._offset = self._bias = self._draw(person.offset_sd)
        self._stretch = (1.0, 1.0)
        self._jitter = self._draw(person.jitter_sd)
        self._beat = rng.random()

    def _draw(self, sd: ScreenPoint) -> ScreenPoint:
        return self._rng.gauss(0, sd[0]), self._rng.gauss(0, sd[1])

    def shift(self) -> None:
        self._offset = self._draw(self._person.shift_sd)
        self._stretch = self._rng.uniform(*_STRETCH_AFTER_SHIFT), self._rng.uniform(*_STRETCH_AFTER_SHIFT)

    def fixate(self, target: ScreenPoint) -> None:
        new = self._draw(self._person.bias_sd)
        u, v = (self._offset[axis] + new[axis] + (self._stretch[axis] - 1) * (target[axis] - 0.5) for axis in (0, 1))
        self._bias = u, v

    def next(self) -> ScreenPoint | None:
        person = self._person
        kept, (u, v) = person.jitter_persistence, self._draw(person.jitter_sd)
        fresh = math.sqrt(1 - kept**2)
        self._jitter = kept * self._jitter[0] + fresh * u, kept * self._jitter[1] + fresh * v
        self._beat = (self._beat + person.nystagmus_hz * TICK_S) % 1
        return self._bias[0] + self._jitter[0] + person.nystagmus * (self._beat - 0.5), self._bias[1] + self._jitter[1]


def _error_of(person: Person, rng: random.Random) -> GazeError:
    if not person.replays_traces:
        return ModelledError(person, rng)
    sittings = rng.choice(recorded_people())
    return ReplayedError(sittings if person.shifts_every_s else [list(chain(*sittings))], rng)


class Eyes:
    """`error` takes the place of the error that the person's traits describe."""

    def __init__(self, person: Person, seed: int, error: GazeError | None = None) -> None:
        self._person = person
        self._rng = rng = random.Random(f"eyes {seed}")
        self._error = error or _error_of(person, rng)
        self._shifts_every_s: float | None = None  # they keep still until they have calibrated
        self._meant: deque[ScreenPoint] = deque([(0.5, 0.5)] * round(person.reaction_s / TICK_S))
        self._fixated = (math.inf, math.inf)
        self._stray: ScreenPoint = (0.5, 0.5)
        self._stray_s = self._dropout_s = 0.0

    def calibrated(self) -> None:
        """The calibration target has gone, and the gaze is back on the table."""
        self._meant = deque([(0.5, 0.5)] * len(self._meant))
        self._fixated = (math.inf, math.inf)
        self._shifts_every_s = self._person.shifts_every_s

    def shift(self) -> None:
        """Move in the seat, which changes the tracker's error."""
        self._error.shift()
        self._fixated = (math.inf, math.inf)

    def look(self, meant: ScreenPoint) -> ScreenPoint | None:
        person, rng = self._person, self._rng
        self._meant.append(meant)
        target = self._meant.popleft()
        self._stray_s -= TICK_S
        self._dropout_s -= TICK_S
        if rng.random() < TICK_S / person.stray_every_s:
            self._stray, self._stray_s = (rng.random(), rng.random()), rng.uniform(*person.stray_s)
        if rng.random() < TICK_S / person.dropout_every_s:
            self._dropout_s = max(self._dropout_s, rng.uniform(*person.dropout_s))
        if self._shifts_every_s and rng.random() < TICK_S / self._shifts_every_s:
            self.shift()
        if self._stray_s > 0:
            target = self._stray
        target = target[0], 0.5 + person.vertical_gain * (target[1] - 0.5)
        if math.dist(target, self._fixated) > _SACCADE:
            self._error.fixate(target)
        self._fixated = target
        error = self._error.next()
        return None if error is None or self._dropout_s > 0 else (target[0] + error[0], target[1] + error[1])
