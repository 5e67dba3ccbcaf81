"""From gaze samples to what is being looked at, while the tracker's error changes."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from gazearm.control.interaction.engagement import MEANT_S, Engagement
from gazearm.control.interaction.layout import ARROWS, CENTRE, Layout
from gazearm.control.interaction.lost import Expectation, Lostness
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import RIDE_OUT_S, Announce, GazeSample, Observation
from gazearm.control.routing.navigator import grid_direction
from gazearm.gaze.intent.cue import Answer, Cue, LookAwayCue
from gazearm.gaze.intent.decoder import MIN_SPREAD, REST, IntentDecoder
from gazearm.gaze.intent.drift import Candidates, Drift
from gazearm.gaze.intent.fixations import Fixation, Fixations
from gazearm.gaze.intent.model import Floats, GazeModel, ScreenPoint
from gazearm.hardware.arm import ArmState
from gazearm.planning.directions import neighbour_slip

_MOST_CONFUSION = 0.4
_LEAST_SLIP = neighbour_slip(0.96)  # even perfect gaze means the wrong arrow now and then
# Each pair is for someone who is busy with the controls and for someone who has settled down to watch.
_REST_WEIGHT = (1.2, 3.0)
_AT_CONTROL, _AT_CENTRE, _IN_VIEW = (0.55, 0.12), (0.25, 0.12), (0.14, 0.69)
_GLANCE_S, _GLANCE_AT_CONTROL = 0.5, 0.25
_HEAD_MOVED_CHANCE = 0.5
_AT_EDGE = 0.03  # in screens
_COARSE_SPREAD = 0.08
_PRECISE_SPREAD = 0.03
_AGAIN_S = 25.0
_POOR_MARGIN, _POOR_SPREAD = 2.5, 0.15


class Perception:
    """It lasts as long as the controller. Without a calibration, or with learning turned off, it learns no drift."""

    def __init__(self, announce: Announce) -> None:
        self._announce = announce
        self._sample_t = self._seen_t = self._recalled_t = -math.inf
        self._eyes_open = False
        self._settled_label = REST  # of the fixation that is going on
        self._drift, self._learns = Drift(GazeModel()), False
        self._fixations, self._lostness = Fixations(), Lostness(GazeModel())
        self.engagement = Engagement()
        self.gaze: ScreenPoint | None = None
        self.cue: Cue | None = None

    @property
    def model(self) -> GazeModel:
        return self.decoder.model

    @property
    def is_coarse(self) -> bool:
        """Whether the gaze, or its drift, can stray onto a tick by chance."""
        return math.hypot(*self.model.spread) > _PRECISE_SPREAD

    @property
    def wariness(self) -> float:
        """0 to 1: how likely a look that is read as a control is to be a misread look at the table."""
        if not self.model.anchors:  # a pointer is never misread
            return 0.0
        coarseness = min(max(math.hypot(*self.model.spread) / _COARSE_SPREAD - 0.5, 0.0), 1.0)
        return max(self.engagement.roaming, coarseness * self.engagement.settled)

    def use(self, model: GazeModel, layout: Layout, adapts: bool) -> None:
        self._layout = layout
        targets = layout.ring | layout.arrows | layout.slots
        self.decoder = IntentDecoder(model, targets, layout.rest_points, layout.rest_extent)
        self._offered: dict[str, float] | None = None
        learns = adapts and bool(model.anchors)
        if not (learns and self._learns and self._drift.model == model):
            self._drift, self._lostness = Drift(model), Lostness(model) if learns else self._lostness
        self._learns = learns
        self._follow_drift()

    def confusion(self) -> Floats:
        """The person's confusion between directions, in the planner's order."""
        if self._layout.sideways:
            return _LEAST_SLIP
        names = sorted(ARROWS, key=lambda name: grid_direction(self._layout.directions[name]))
        measured = self.decoder.confusion(names)
        # Past this much confusion the berth gains nothing, and a plan would take longer than a tick.
        kept = min(1.0, _MOST_CONFUSION / max(1 - measured.diagonal().min(), 1e-9))
        return np.asarray((kept * measured + (1 - kept) * np.eye(8)) @ _LEAST_SLIP)

    def see(self, now: Observation, arm: ArmState, elapsed_s: float, weights: dict[str, float]) -> Moment:
        weights = weights | {REST: _between(_REST_WEIGHT, round(self.wariness, 1))}
        if weights != self._offered:
            self.decoder.offer(weights)
            self._offered = weights
        if self._learns and any(order.kind == "head_moved" for order in now.orders):
            self._drift.suspect_shift(_HEAD_MOVED_CHANCE)
            self._lostness.expect_change()
            self._follow_drift()
        sample = self._take(now.gaze) if now.gaze is not None and now.gaze.t > self._sample_t else None
        unseen_s, decoder = now.t - self._seen_t, self.decoder
        return Moment(
            now.t,
            elapsed_s,
            arm,
            decoder.label,
            decoder.belief,
            decoder.lead,
            decoder.margin,
            sample,
            watching_s=elapsed_s if self._eyes_open and unseen_s <= RIDE_OUT_S else 0.0,
            unseen_s=unseen_s,
            switch=any(order.kind == "switch" for order in now.orders),
            spread=decoder.model.spread,
            settled=self.engagement.settled,
        )

    def learn(self, now: Moment, expected: Callable[[], Expectation]) -> None:
        """Call in each tick in which the person can see the controls."""
        if now.sample and (ended := self._fixations.take(now.t, now.sample, now.spread)):
            u, v = ended.centre.tolist()
            if self._learns and self._can_teach(ended):
                self._drift.let_time_pass()
                self._drift.learn(ended, self._candidates(ended, expected()))
                self._follow_drift()
            if self._settled_label == REST and ended.lasted_s > _GLANCE_S / 2:
                self.engagement.looked_at_table((u, v), now.spread)
        if self._fixations.is_settled:
            self._settled_label = now.label
        self.engagement.follow(now)

    def confirmed(self, place: ScreenPoint) -> None:
        """The look that is going on has turned out to be at this place."""
        if self._learns and (fixation := self._fixations.so_far()):
            self._drift.learn(fixation, Candidates.surely(place))
            self._fixations.forget()
            self._follow_drift()

    def were_meant(self, looks: Iterable[tuple[Fixation, ScreenPoint]]) -> None:
        """Earlier looks have turned out to be at these places."""
        if self._learns:
            self._drift.let_time_pass()
            for fixation, place in looks:
                self._drift.learn(fixation, Candidates.surely(place))
            self._follow_drift()

    def check(self, now: Moment, expected: Callable[[], Expectation], hold_is_over: bool) -> None:
        """Call in each tick in which a look ought to get something done. It may begin a cue."""
        if self.cue or not self.model.anchors:
            return
        if self._lostness.is_stuck_on_hold(now, hold_is_over and not now.barred, self.model.reaction_s):
            # Even with learning turned off, following a cue shows that they have looked away.
            self._begin_cue(LookAwayCue, now.t, CENTRE, expected().controls)
        elif self._learns:
            tip = self._layout.overview.look_at(*now.here)
            if first := self._lostness.suspect(now, tip, self.engagement, self.decoder, expected):
                self.call(now.t, first, expected().controls)

    def call(self, t: float, first: ScreenPoint, controls: Iterable[ScreenPoint]) -> None:
        """Begin a cue, if drift is being followed."""
        if self._learns:
            self._begin_cue(Cue, t, first, controls)

    def ask(self, cue: Cue, now: Moment) -> Answer:
        cue.step(now.t, now.sample)
        if cue.answer is Answer.FOLLOWED:
            needed = self._learn_from(cue, now.t)
            self._lostness.answered(needed and self.engagement.roaming < 1, self.model)
            self.engagement.acted()
            self._announce("cue_followed", "")
        elif cue.answer is Answer.IGNORED:
            self._lostness.answered(needed=False, model=None)
            self._announce("cue_ignored", "")
        if cue.answer is not Answer.AWAITED:
            self.interrupt()
        return cue.answer

    def be_patient(self) -> None:
        """No look could have got anything done in this tick."""
        self._lostness.forget()

    def interrupt(self) -> None:
        """The controls are gone from view, or do nothing, for now."""
        self.cue = None
        self._fixations.forget()
        self._lostness.forget()

    def _begin_cue(self, kind: type[Cue], t: float, first: ScreenPoint, controls: Iterable[ScreenPoint]) -> None:
        self.cue = kind(self._drift, self._layout.cue_places(controls), first, t)
        self._announce("cued", "")

    def _learn_from(self, cue: Cue, t: float) -> bool:
        """Whether it changed what was known."""
        if not self._learns:
            return False
        needed, self._drift = cue.shows_change, cue.drift
        if not self._height_suits(cue.drift.model, lost_again=needed and t < self._recalled_t + _AGAIN_S):
            self._drift.model = replace(cue.drift.model, vertical=False)
        self._follow_drift()
        self._recalled_t = t
        return needed

    def _height_suits(self, model: GazeModel, lost_again: bool) -> bool:
        """Whether controls all round the screen will still do for this gaze."""
        if self._layout.mode == "point":  # which zooms in until coarse gaze will do
            return model.moves_up_and_down
        is_poor = model.vertical_margin < _POOR_MARGIN or math.hypot(*model.spread) > _POOR_SPREAD
        return model.tells_up_from_down and not (lost_again and is_poor)

    def _follow_drift(self) -> None:
        if self._learns:
            self.decoder.follow(self._drift.model, self._drift.doubt(self.decoder.places))

    def _can_teach(self, fixation: Fixation) -> bool:
        """Whether it is safe to learn from a fixation whose meaning is only a guess."""
        if not self._layout.arrows:  # it may be anywhere in a zooming view, and a chosen picture teaches for certain
            return False
        u, v = fixation.centre.tolist()
        if self.decoder.beyond_screen((u, v)) > _AT_EDGE:  # it may be at the real arm
            return False
        # Misread looks at the table view must not draw the controls in toward it, one small step at a time.
        return self._settled_label == REST or not self._may_be_glance_at_view(fixation, MIN_SPREAD)

    def _may_be_glance_at_view(self, fixation: Fixation, margin: ScreenPoint | Floats) -> bool:
        view_half = np.add(self._layout.overview.half_size, margin)
        in_view = (np.abs(fixation.centre - self.model.expected(CENTRE)) < view_half).all()
        return bool(in_view) and fixation.lasted_s <= MEANT_S

    def _candidates(self, fixation: Fixation, expected: Expectation) -> Candidates:
        sense, view = np.array(list(expected.controls.values())), [*self._layout.rest_points, *expected.sights]
        roaming = self.engagement.roaming if fixation.lasted_s < MEANT_S else 0.0
        at_control, at_centre, in_view = (_between(pair, roaming) for pair in (_AT_CONTROL, _AT_CENTRE, _IN_VIEW))
        if self._may_be_glance_at_view(fixation, self.model.spread):
            at_control *= _GLANCE_AT_CONTROL
        chances = np.r_[at_control * sense / sense.sum(), at_centre, np.full(len(view), in_view / len(view))]
        extents = np.zeros((len(chances), 2))
        extents[len(sense)], extents[len(sense) + 1 :] = 0.02, self._layout.rest_extent
        trust = 0.7 if fixation.lasted_s < _GLANCE_S else 1.0
        return Candidates(np.array([*expected.controls, CENTRE, *view]), extents, trust * chances)

    def _take(self, sample: GazeSample) -> ScreenPoint | None:
        gaze = sample.uv if sample.uv and math.isfinite(sample.uv[0] + sample.uv[1]) else None
        self._sample_t, self._eyes_open = sample.t, gaze is not None
        self.decoder.update(gaze)
        if gaze:
            self.gaze, self._seen_t = gaze, sample.t
        return gaze


def _between(pair: tuple[float, float], share: float) -> float:
    return pair[0] + share * (pair[1] - pair[0])
