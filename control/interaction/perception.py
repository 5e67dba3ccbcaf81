"""From gaze samples to what is being looked at."""

import math

import numpy as np

from gazearm.control.interaction.layout import ARROWS, Layout
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import RIDE_OUT_S, GazeSample, Observation
from gazearm.control.routing.navigator import grid_direction
from gazearm.gaze.intent.decoder import ELSEWHERE, IntentDecoder, is_off_screen
from gazearm.gaze.intent.model import Floats, GazeModel, ScreenPoint
from gazearm.hardware.arm import ArmState
from gazearm.planning.directions import neighbour_slip

_MOST_CONFUSION = 0.4
_LEAST_SLIP = neighbour_slip(0.96)  # even perfect gaze means the wrong arrow now and then


class Perception:
    def __init__(self) -> None:
        self._sample_t = self._seen_t = -math.inf
        self._eyes_open = False
        self.gaze: ScreenPoint | None = None

    def use(self, model: GazeModel, layout: Layout) -> None:
        self._layout = layout
        targets = layout.ring | layout.arrows | layout.slots
        self.decoder = IntentDecoder(model, targets, layout.rest_points, layout.rest_extent)
        self._offered: dict[str, float] | None = None

    def confusion(self) -> Floats:
        """The person's confusion between directions, in the planner's order."""
        names = sorted(ARROWS, key=lambda name: grid_direction(self._layout.directions[name]))
        measured = self.decoder.confusion(names)
        # Past this much confusion the berth gains nothing, and a plan would take longer than a tick.
        kept = min(1.0, _MOST_CONFUSION / max(1 - measured.diagonal().min(), 1e-9))
        return np.asarray((kept * measured + (1 - kept) * np.eye(8)) @ _LEAST_SLIP)

    def see(self, now: Observation, arm: ArmState, elapsed_s: float, weights: dict[str, float]) -> Moment:
        if weights != self._offered:
            self.decoder.offer(weights)
            self._offered = weights
        sample = self._take(now.gaze) if now.gaze is not None and now.gaze.t > self._sample_t else None
        unseen_s = now.t - self._seen_t
        watching_s = elapsed_s if self._eyes_open and unseen_s <= RIDE_OUT_S else 0.0
        switch = any(order.kind == "switch" for order in now.orders)
        label = ELSEWHERE if self.gaze and is_off_screen(self.gaze) else self.decoder.label
        return Moment(
            now.t,
            elapsed_s,
            arm,
            label,
            self.decoder.belief,
            self.decoder.lead,
            self.decoder.margin,
            sample,
            watching_s,
            unseen_s,
            switch,
            self.decoder.model.spread,
        )

    def _take(self, sample: GazeSample) -> ScreenPoint | None:
        gaze = sample.uv if sample.uv and math.isfinite(sample.uv[0] + sample.uv[1]) else None
        self._sample_t, self._eyes_open = sample.t, gaze is not None
        self.decoder.update(gaze)
        if gaze:
            self.gaze, self._seen_t = gaze, sample.t
        return gaze
