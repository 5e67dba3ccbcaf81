"""The two usual dwell interfaces, to compare with. They get the same calibration, routing, gate and limits as ours."""

import math
from collections import deque
from dataclasses import dataclass, replace
from statistics import median
from typing import Literal

import numpy as np

from gazearm.control.controller import Controller
from gazearm.control.interaction.layout import CENTRE, Layout
from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.modes.step import Step
from gazearm.control.routing.motion import Wish
from gazearm.gaze.intent.decoder import REST
from gazearm.gaze.intent.model import GazeModel, ScreenPoint, as_points
from gazearm.sim.rig import Look, Rig, recorded_calibration


class NearestCell:
    """A running median of the gaze, given to whichever cell is nearest."""

    def __init__(self, cells: dict[str, ScreenPoint], window: int) -> None:
        self._cells = cells
        self._recent: deque[ScreenPoint] = deque(maxlen=window)
        self.label = REST

    def update(self, gaze: ScreenPoint | None) -> None:
        if gaze:
            self._recent.append(gaze)
            middle = [median(sample[axis] for sample in self._recent) for axis in (0, 1)]
            self.label = min(self._cells, key=lambda name: math.dist(self._cells[name], middle))


@dataclass(frozen=True)
class Baseline:
    """A mode factory. `amount` is the step in mm, or the joystick's speed in mm/s."""

    kind: Literal["dwell-step", "joystick"]
    dwell_s: float
    amount: float
    window: int = 5
    calibrates: Literal["all", "offset"] = "all"  # a bias for each cell, or one for the whole screen

    def __call__(self, context: Context) -> Mode:
        context.layout.slots.clear()  # no buttons to hit by mistake
        return (DwellStep if self.kind == "dwell-step" else Joystick)(context, self)

    def cells(self, layout: Layout, model: GazeModel) -> NearestCell:
        targets = layout.arrows | {REST: CENTRE}
        places = np.array(list(targets.values()))
        biases = model.expected(places) - places
        means = places + (biases if self.calibrates == "all" else biases.mean(axis=0))
        return NearestCell(dict(zip(targets, as_points(means), strict=True)), self.window)

    def __str__(self) -> str:
        return f"{self.kind} ({self.dwell_s:g} s, {self.amount:g} {'mm/s' if self.kind == 'joystick' else 'mm'})"


class DwellStep(Step):
    def __init__(self, context: Context, baseline: Baseline) -> None:
        settings = context.settings.model_copy(update={"dwell_s": baseline.dwell_s, "step_mm": baseline.amount})
        super().__init__(replace(context, settings=settings))
        self._cells = baseline.cells(context.layout, context.model)

    def step(self, now: Moment) -> Wish | None:
        self._cells.update(now.sample)
        return super().step(replace(now, label=self._cells.label, belief={self._cells.label: 1.0}, margin=math.inf))


class Joystick(Mode):
    def __init__(self, context: Context, baseline: Baseline) -> None:
        super().__init__(context)
        self._baseline = baseline
        self._cells = baseline.cells(context.layout, context.model)
        self._looked_s = 0.0

    def step(self, now: Moment) -> Wish | None:
        before = self._cells.label
        self._cells.update(now.sample)
        label = self._cells.label
        self._looked_s = self._looked_s + now.watching_s if label == before else 0.0
        spent = self.limit.spent(label, label != REST, now)
        if spent or label == REST or self._looked_s < self._baseline.dwell_s - 1e-6:
            return None
        aim = self.context.navigator.along(now.here, self.context.layout.directions[label], look_ahead_mm=20)
        return aim and Wish(*aim, self._baseline.amount)


def stand_alone(baseline: Baseline, rig: Rig, look: Look) -> Look:
    """Calibrate the baseline by itself, and give a gaze that is always on the screen, in the nearest cell.

    After a shift, the rule that a look off the screen means stop would cost a baseline that has no such rule.
    """
    layout = rig.controller.layout
    model = GazeModel.from_recording(recorded_calibration(layout, look))
    cells, places = baseline.cells(layout, model), layout.arrows | {REST: CENTRE}
    rig.controller = Controller(rig.controller.setup, replace(baseline, window=1))

    def nearest(meant: ScreenPoint) -> ScreenPoint | None:
        cells.update(gaze := look(meant))
        return gaze and places[cells.label]

    return nearest
