"""Point: look at an object or a place, confirm, and the arm follows the MDP's policy there."""

import math
from collections import deque
from statistics import median

from gazearm.control.interaction.layout import CENTRE, View
from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.mode import Context, Mode, Trip
from gazearm.control.modes.picker import Picker
from gazearm.control.routing.motion import ARRIVED_MM, Wish
from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.decoder import ELSEWHERE, REST
from gazearm.gaze.intent.fixations import Fixation
from gazearm.gaze.intent.model import ScreenPoint

_STEADY_SHARE = 0.75
_ALREADY_THERE_MM = 6.0
_QUIET_AFTER_ARRIVAL_S = 1.0
_ZOOM_LASTS_S = 5.0
_BESIDE_TICK_SPREADS = 3.0
_LEAST_BESIDE_TICK = 0.15
_LOOKS_BEFORE_CUE = 8
_DECLINES_KEPT = 4
_TRIP_SURVIVES_S = 1.5  # without gaze on the screen; the arm has stopped well before


class PointAndGo(Mode):
    idle_reason = Waiting.FOR_PLACE

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._picker: Picker | None = None
        self._samples: deque[tuple[float, ScreenPoint]] = deque()
        self._deaf_until: float | None = None
        self._away_s = 0.0
        self._declined: deque[Point] = deque(maxlen=_DECLINES_KEPT)  # offered in vain since the last trip
        self._looks: list[tuple[Fixation, View]] = []  # that the present choice was made with
        self._looks_left = self._looks_before_cue = _LOOKS_BEFORE_CUE
        self._only_looked_at_tick = True

    def step(self, now: Moment) -> Wish | None:
        self.reason = self.idle_reason
        if self.trip is Trip.UNDER_WAY:
            return self._travel(now)
        if self.asking:
            self.reason = Waiting.FOR_TICK
        else:
            self._choose(now)
        return None

    def cancel(self) -> None:
        super().cancel()
        self._show_overview()

    def confirm(self) -> None:
        super().confirm()
        if self.goal and self.goal in self._declined:
            self._declined.remove(self.goal)
        if self.goal and self.trip is Trip.UNDER_WAY:
            looks, self._looks = self._looks, []
            self._declined.clear()
            self._looks_left = self._looks_before_cue = _LOOKS_BEFORE_CUE
            self.context.perception.were_meant((fixation, view.look_at(*self.goal)) for fixation, view in looks)

    def _new_picker(self) -> Picker:
        context = self.context
        has_failed = bool(self._declined) or self._looks_before_cue > _LOOKS_BEFORE_CUE
        overview, grid = context.layout.overview, context.navigator.grid
        return Picker(overview, grid, self.objects, lambda: context.model, self._declined, has_failed)

    def _show_overview(self) -> None:
        self._picker, self.view, self._deaf_until = None, self.context.layout.overview, None
        self._only_looked_at_tick = True
        self._samples.clear()
        self.dwell.progress.clear()

    def _travel(self, now: Moment) -> Wish | None:
        assert self.goal
        self._away_s = self._away_s + now.elapsed_s if now.label == ELSEWHERE else 0.0
        if max(self._away_s, now.unseen_s) > _TRIP_SURVIVES_S:
            # Two ticks, so that a pointer parked where the last one was cannot take the trip up again.
            self.trip, self._away_s = Trip.DOUBTED, 0.0
            return None
        if math.dist(now.here, self.goal) < ARRIVED_MM:
            if not now.arm.moving:
                self.cancel()
                self._deaf_until = now.t + self.context.model.reaction_s + _QUIET_AFTER_ARRIVAL_S
                self.context.announce("arrived", "")
            return None
        aim = self.context.navigator.toward(now.here, self.goal)
        if aim is None:
            self.stuck()
            return None
        return Wish(*aim, self.context.settings.speed_mm_s)

    def _choose(self, now: Moment) -> None:
        context = self.context
        # Until the person has reacted, they are still looking at where things were in the last view.
        if self._deaf_until is None:
            self._deaf_until = now.t + context.model.reaction_s + 0.12
        if self._picker and now.t > self._deaf_until + _ZOOM_LASTS_S + context.settings.dwell_s:
            self._show_overview()
            return
        gaze = self._steady_look(now) if now.t >= self._deaf_until else None
        if gaze is None:
            return
        self._looks_left -= 1
        if self._looks_left == 0:  # ever less often, since someone who only watches gets nowhere either
            self._looks_left = self._looks_before_cue = 3 * self._looks_before_cue
            context.perception.call(now.t, CENTRE, ())
        fixation = Fixation.of([sample for _, sample in self._samples], context.settings.dwell_s)
        self._looks = [*(self._looks if self._picker else ()), (fixation, self.view)]
        self._picker = self._picker or self._new_picker()
        choice = self._picker.take(gaze)
        self._only_looked_at_tick &= self._is_beside_tick(gaze)
        self._samples.clear()
        self.view, self._deaf_until = self._picker.view, None
        if choice is None:
            context.announce("zoomed", "")
            return
        # A stare at the place where the tick appears would choose, confirm, and do so again.
        stared = self._only_looked_at_tick
        self._show_overview()
        if not stared and math.dist(choice, now.here) > _ALREADY_THERE_MM:
            self.goal, self.confidence = choice, 1.0
            self.trip = Trip.DOUBTED if context.perception.is_coarse else Trip.OFFERED
            self._declined.append(choice)
            context.announce("selected", "place")

    def _is_beside_tick(self, gaze: ScreenPoint) -> bool:
        model = self.context.model
        tick = model.expected([self.context.layout.slots[Trip.OFFERED.value]])[0]
        return all(
            abs(gaze[axis] - tick[axis]) < max(_BESIDE_TICK_SPREADS * model.spread[axis], _LEAST_BESIDE_TICK)
            for axis in (0, 1)
        )

    def _steady_look(self, now: Moment) -> ScreenPoint | None:
        """The middle of the gaze, once it has stayed in one part of the view for a dwell."""
        settings = self.context.settings
        if now.sample and now.label == REST:
            self._samples.append((now.t, now.sample))
        while self._samples and self._samples[0][0] < now.t - 1.5 * settings.dwell_s:
            self._samples.popleft()
        filled = (self._samples[-1][0] - self._samples[0][0]) / settings.dwell_s if self._samples else 0.0
        self.dwell.progress = {REST: min(filled, 1.0)}
        due = now.switch if settings.select_by == "switch" else now.switch or (filled >= 1 and now.sample)
        if not due or len(self._samples) < 3:
            return None
        u, v = (median(sample[axis] for _, sample in self._samples) for axis in (0, 1))
        reach_u, reach_v = (max(2 * spread, 0.02) for spread in self.context.model.spread)
        near = [abs(sample[0] - u) < reach_u and abs(sample[1] - v) < reach_v for _, sample in self._samples]
        return (u, v) if now.switch or (near[-1] and sum(near) >= _STEADY_SHARE * len(near)) else None
