"""Joystick: the usual dwell interface. A look that has rested on an arrow drives at one speed, with no assistance."""

import math
from collections import deque
from statistics import median

import numpy as np

from gazearm.control.interaction.layout import CENTRE, Layout
from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.routing.motion import Wish
from gazearm.gaze.intent.decoder import REST
from gazearm.gaze.intent.model import GazeModel, ScreenPoint, as_points


class NearestCell:
    """A running median of the gaze, given to the arrow or the middle of the screen, whichever is nearest."""

    def __init__(self, layout: Layout, model: GazeModel, window: int = 5, one_offset: bool = False) -> None:
        """Each cell has its own calibrated bias, or with `one_offset` they share their mean."""
        self._targets, self._one_offset = layout.arrows | {REST: CENTRE}, one_offset
        self._recent: deque[ScreenPoint] = deque(maxlen=window)
        self.label = REST
        self.follow(model)

    def follow(self, model: GazeModel) -> None:
        places = np.array(list(self._targets.values()))
        biases = model.expected(places) - places
        means = places + (biases.mean(axis=0) if self._one_offset else biases)
        self.model, self._cells = model, dict(zip(self._targets, as_points(means), strict=True))

    def update(self, gaze: ScreenPoint | None) -> None:
        if gaze:
            self._recent.append(gaze)
            middle = [median(sample[axis] for sample in self._recent) for axis in (0, 1)]
            self.label = min(self._cells, key=lambda name: math.dist(self._cells[name], middle))


class Joystick(Mode):
    def __init__(self, context: Context, cells: NearestCell | None = None) -> None:
        super().__init__(context)
        self._cells = cells or NearestCell(context.layout, context.model)
        self._label, self._looked_s = REST, 0.0

    def cancel(self) -> None:
        super().cancel()
        self._looked_s = 0.0

    def step(self, now: Moment) -> Wish | None:
        context, label = self.context, self._looked_at(now)
        if label != self._label:
            self.cancel()
        else:
            self._looked_s += now.watching_s
        self._label, self.reason = label, self.idle_reason
        chosen = label in context.layout.arrows and self.is_chosen(now)
        if self.hold_is_over(label, chosen, now) or not chosen:
            return None
        if self.held is None:
            if self._looked_s < context.settings.dwell_s - 1e-6 and not now.switch:
                self.dwell.progress[label] = self._looked_s / context.settings.dwell_s
                return None
            self.held = label
            self.dwell.progress.clear()
            context.announce("selected", label)
            context.perception.engagement.acted()
        aim = context.navigator.along(now.here, context.layout.directions[label], look_ahead_mm=20)
        if aim is None:
            self.stuck()
        return aim and Wish(*aim, context.settings.speed_mm_s)

    def _looked_at(self, now: Moment) -> str:
        layout = self.context.layout
        if self._cells.model is not self.context.model:
            self._cells.follow(self.context.model)
        self._cells.update(now.sample)
        # Only the decoder knows which buttons are shown, and whose turn it is at a side.
        return now.label if layout.sideways or now.label in layout.slots else self._cells.label
