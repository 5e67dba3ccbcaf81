"""Steer: the arm moves while an arrow is looked at, bending round obstacles and toward the likely goal."""

import math
from dataclasses import replace

from gazearm.control.interaction.engagement import MEANT_S
from gazearm.control.interaction.selection import Moment
from gazearm.control.modes.goals import GoalBelief
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.routing.motion import Wish
from gazearm.control.routing.navigator import turned
from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.decoder import REST

_RELEASE_BELIEF = 0.5  # a hold ends on mere doubt; starting one takes a dwell
_HOLD_SURVIVES_S = 0.6  # with the eyes unseen; the arm has stopped well before
_RESUME_S = 0.06
_TURN_S = 0.25
_ENGAGED_S = 2.5
_NEIGHBOUR_COS = 0.7
_FIRST_SPEED_MM_S = 15.0
# Each pair is for someone who is busy steering and for someone who has settled down to watch.
_START_DWELLS = (0.24, 0.62)
_RAMP_S = (0.0, 0.6)
_CLEAR_LEAD = (1.4, 2.8)
_WARY_RAMP_S = 3.0
_MOST_DWELLS = 2.5
_NUDGE_S, _REACH_S = 0.5, 1.0
_WAVER_S = 1.0
_MOST_FALSE_STARTS = 3
_FALSE_START_FADES_S = 90.0
_UNASSISTED_OVERRUN_MM = 17.0  # with nothing to stop it in time, the arm runs on this far during a reaction
_CREEP_MM_S = 12.0
_APPROACH_S = 0.35
_WORTH_STOPPING = 0.35  # passing the real goal wastes about twice as long as pausing at a wrong one
_SETTLE_MM = 20.0
_AT_GOAL_MM = 12.0
_NEW_BEND = math.radians(50)
_MAX_BEND = math.radians(85)
_SURE_PLACE_MM = 22.0


class Steer(Mode):
    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._goals = GoalBelief(context.navigator, context.settings.directions, context.model.reaction_s)
        self._false_starts = 0.0
        self._ramp_s = _RAMP_S[0]
        self._last: Point | None = None
        self._last_t = -math.inf
        self._driven_s = self._onward_s = 0.0
        self._ramp_from_t = -math.inf
        self._tip: Point = (0.0, 0.0)

    def step(self, now: Moment) -> Wish | None:
        layout = self.context.layout
        self.reason = self.idle_reason
        self._infer(now)
        self._judge_drive(now)
        if self.hold_is_over(now.label, bool(self.held) or (now.label in layout.arrows and self.is_chosen(now)), now):
            return None
        self._choose_arrow(now)
        if self.held is None:
            return self._settle(now)
        direction = self._last = layout.directions[self.held]
        self._last_t = now.t
        self._driven_s += now.elapsed_s
        self._onward_s += now.elapsed_s
        wish = self._assisted(now, direction)
        if wish is None:
            self.stuck()
            return None
        ramp = min((now.t - self._ramp_from_t + 1e-3) / max(self._ramp_s, 1e-3), 1)
        first_mm_s = _FIRST_SPEED_MM_S * (1 - 0.6 * self.context.perception.wariness)
        return replace(wish, speed_mm_s=min(wish.speed_mm_s, first_mm_s + ramp**2 * self.context.settings.speed_mm_s))

    def arrow_sense(self) -> dict[str, float]:
        layout = self.context.layout
        shares = self._goals.shares_toward(self._tip, [layout.directions[name] for name in layout.arrows])
        return {name: 0.3 + 0.7 * len(shares) * share for name, share in zip(layout.arrows, shares, strict=True)}

    def cancel(self) -> None:
        super().cancel()
        self._last_t = -math.inf

    def _infer(self, now: Moment) -> None:
        if self.objects != self._goals.objects:
            self._goals.set_objects(self.objects)
        self._tip = now.arm.x, now.arm.y
        self._goals.follow(now.t, self._tip)
        if now.watching_s and now.label in self.context.layout.arrows:
            self._goals.steering(now.t, now.watching_s, self.context.layout.directions[now.label])
        elif now.watching_s and now.label == REST:
            self._goals.resting(now.t, now.watching_s)

    def _judge_drive(self, now: Moment) -> None:
        """A drive that keeps on one way was meant. A short one may have been a misread look at the table."""
        engagement = self.context.perception.engagement
        self._false_starts = max(self._false_starts - now.elapsed_s / _FALSE_START_FADES_S, 0.0)
        at_goal = self.goal and math.dist(self._tip, self.goal) < _AT_GOAL_MM
        if at_goal and now.label == REST and self._onward_s > _REACH_S:
            self._onward_s = 0.0
            engagement.arrived()
        if not (self.held and now.arm.moving):
            return
        if self._onward_s > MEANT_S:
            self._false_starts = self._ramp_s = 0.0
            engagement.acted()
        elif self._driven_s > _NUDGE_S and not engagement.settled:
            engagement.nudged()

    def _choose_arrow(self, now: Moment) -> None:
        layout, perception = self.context.layout, self.context.perception
        if self.held and now.belief[self.held] >= _RELEASE_BELIEF and now.unseen_s < _HOLD_SURVIVES_S:
            return
        self.held, since_s = None, now.t - self._last_t
        if now.label not in layout.arrows:
            self.dwell.completes(now, None)
            return
        dx, dy = layout.directions[now.label]
        onward = self._last is not None and dx * self._last[0] + dy * self._last[1] > _NEIGHBOUR_COS
        # Someone in the middle of a reach is believed sooner than someone who has only been watching.
        trust = 1 - 0.9 * perception.wariness if onward else float(perception.wariness < 0.5)
        engaged = since_s < min(_ENGAGED_S, 2 * self._driven_s) * trust
        dwell_s = self._start_dwell_s(now)
        if engaged:
            dwell_s = 1e-3 if onward and since_s < 0.1 else min(dwell_s, _RESUME_S if onward else _TURN_S)
        # Doubt between two neighbouring arrows need not delay the start: the goal's pull makes up for it.
        if not self.dwell.completes(replace(now, margin=math.inf), dwell_s):
            return
        self.held = now.label
        if not onward and self._onward_s < MEANT_S and since_s < _ENGAGED_S:
            perception.engagement.hopped()
        if not (onward and since_s < _WAVER_S):
            self._onward_s = 0.0
        if not engaged:
            self._ramp_from_t, self._driven_s = now.t, 0.0
            self._ramp_s = _by(now, _RAMP_S) + perception.wariness * _WARY_RAMP_S
            self._false_starts = min(self._false_starts + perception.wariness, _MOST_FALSE_STARTS)
            self.context.announce("selected", now.label)

    def _start_dwell_s(self, now: Moment) -> float:
        """Imprecise gaze wanders onto arrows more, and a look halfway to the table view may be meant for it."""
        imprecision = min(1.0, math.hypot(*now.spread) / 0.12)
        dwell_s = self.context.settings.dwell_s * _by(now, _START_DWELLS) * (0.5 + 0.5 * imprecision)
        dwell_s *= 1 + min(math.exp(min(_by(now, _CLEAR_LEAD) - now.lead, 5) - 1), 6)
        return min(dwell_s * (1 + self._false_starts * now.settled), _MOST_DWELLS * self.context.settings.dwell_s)

    def _assisted(self, now: Moment, direction: Point) -> Wish | None:
        navigator, settings = self.context.navigator, self.context.settings
        help_level, top_mm_s = settings.assistance, settings.speed_mm_s
        plain_mm_s = min(top_mm_s, _UNASSISTED_OVERRUN_MM / self._goals.lag_s)
        self.goal, self.confidence = self._likely_object(now.here, direction) if help_level else (None, 0.0)
        if self.goal:
            distance_mm = math.dist(now.here, self.goal)
            if help_level == 1 and (aim := navigator.toward(now.here, self.goal)):
                return Wish(*aim, top_mm_s)
            assisted_mm_s = distance_mm / _APPROACH_S
            bend = (
                help_level * min(1.0, self.confidence / _WORTH_STOPPING) * _angle(direction, now.here, self.goal)
                if distance_mm > _AT_GOAL_MM
                else 0.0
            )
        else:
            place = self._goals.likely_place(now.here, direction)
            assisted_mm_s, bend = place.ahead_mm / _APPROACH_S, 0.0
            if place.spread_mm < _SURE_PLACE_MM and place.ahead_mm > _AT_GOAL_MM:
                bend = help_level * max(-0.5, min(0.5, math.atan2(place.aside_mm, place.ahead_mm)))
        speed_mm_s = help_level * min(max(assisted_mm_s, _CREEP_MM_S), top_mm_s) + (1 - help_level) * plain_mm_s
        look_ahead_mm = min(45.0, max(10.0, assisted_mm_s * _APPROACH_S)) if help_level else 45.0
        aim = navigator.along(now.here, turned(direction, round(bend, 1)), look_ahead_mm)
        return Wish(*aim, speed_mm_s) if aim else None

    def _likely_object(self, here: Point, direction: Point) -> tuple[Point | None, float]:
        """The nearest object this way that is likely enough to be worth a stop."""
        candidates = sorted(
            (math.dist(here, place), place, belief)
            for place, belief in zip(self.objects, self._goals.object_beliefs, strict=True)
            if belief > 0.1
        )
        for distance_mm, place, belief in candidates:
            # The present goal gets the benefit of the doubt, so that the arm does not dither between two.
            kept = place == self.goal
            on_the_way = (
                distance_mm < _AT_GOAL_MM
                or abs(_angle(direction, here, place)) < (_MAX_BEND if kept or belief > 0.6 else _NEW_BEND)
                or self.context.navigator.is_way_round(here, place, direction)
            )
            worth = _WORTH_STOPPING * (0.7 if kept else 1.0)
            if on_the_way and belief > worth * (belief + self._goals.belief_beyond(here, distance_mm + 20)):
                return place, belief
        return None, 0.0

    def _settle(self, now: Moment) -> Wish | None:
        """A look at the table just short of the goal lets the arm finish the last few millimetres."""
        since_s = now.t - self._last_t
        if since_s > _ENGAGED_S:
            self.goal, self.confidence = None, 0.0
        settings = self.context.settings
        near = self.goal and math.dist(now.here, self.goal) < _SETTLE_MM * settings.assistance
        if self.goal and near and now.label == REST and since_s < 0.3 and self.confidence > 0.5:
            return Wish(*self.goal, settings.speed_mm_s)
        return None


def _by(now: Moment, values: tuple[float, float]) -> float:
    return values[0] + (values[1] - values[0]) * now.settled


def _angle(direction: Point, here: Point, place: Point) -> float:
    x, y = place[0] - here[0], place[1] - here[1]
    return math.atan2(direction[0] * y - direction[1] * x, direction[0] * x + direction[1] * y)
