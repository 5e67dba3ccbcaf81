"""Timing and judging one trial, live or rehearsed."""

import math
from dataclasses import dataclass
from typing import Literal

from gazearm.control.controller import Controller
from gazearm.control.interaction.reasons import Waiting
from gazearm.control.messages import Event, Observation
from gazearm.control.scene.geometry import Point, fixed_obstacles, hand_gap_mm, obstacle_gap_mm
from gazearm.sim.experiments.arrival import STILL_MM_S, Arrival
from gazearm.sim.people.behaviour import ARRIVAL_MM
from gazearm.study.design.plan import Plan

Outcome = Literal["arrived", "timed_out", "missed", "skipped", "abandoned", "interrupted", "ended"]

POINTING_REST_S = 1.0  # and the dwell: longer than it takes to change arrow
_AT_EASE = (Waiting.FOR_ARROW, Waiting.FOR_PLACE, Waiting.FOR_TURN)


@dataclass
class Measures:
    time_s: float = 0.0
    paused_s: float = 0.0
    pauses: int = 0
    path_mm: float = 0.0
    straight_mm: float = 0.0  # from the start to the end, by way of where the target was picked up
    end_error_mm: float | None = None
    least_clearance_mm: float | None = None
    safety_stops: int = 0
    latched_stops: int = 0
    drops: int = 0
    settings_changed: bool = False


def has_control(controller: Controller, now: Observation) -> bool:
    """Whether the participant may drive. Waiting for a hand, or looking away, is part of the task."""
    return controller.supervisor.state == "running" and controller.supervisor.pause_reason(now) is None


def runs_on(ended: Plan, outcome: Outcome | None, following: Plan | None, tip: Point) -> bool:
    """Whether the next pointing trial begins by itself, from where the tip is."""
    if not (outcome in ("arrived", "missed") and following and following.start and following.distance_mm):
        return False
    in_turn = (following.block, following.phase, following.position) == (ended.block, ended.phase, ended.position + 1)
    return in_turn and math.dist(tip, following.start) <= following.distance_mm / 2


class Referee:
    """Made at the cue, and shown every tick from the cue's own on."""

    def __init__(self, plan: Plan, controller: Controller, now: Observation) -> None:
        self.plan = plan
        self.measures = Measures()
        self.timed = True
        self._controller = controller
        self._obstacles = fixed_obstacles(controller.scene)
        self._t = now.t
        self._tip = self._start = (now.arm.x, now.arm.y) if now.arm else controller.scene.start
        self._picked_at: Point | None = None
        self._arrival = Arrival()
        self._rested_s = 0.0

    def see(self, now: Observation, events: list[Event]) -> Outcome | None:
        measures, plan = self.measures, self.plan
        if plan.phase != "free" and self._controller.supervisor.state == "homing":  # the arm leaves the person's path
            self.timed = False
            return "interrupted"
        elapsed_s, self._t = now.t - self._t, now.t
        was_timed, self.timed = self.timed, has_control(self._controller, now)
        if was_timed:
            measures.time_s += elapsed_s
            measures.pauses += not self.timed
        else:
            measures.paused_s += elapsed_s
        before, self._tip = self._tip, (now.arm.x, now.arm.y) if now.arm else self._tip
        self._measure(before, now)
        arrived = False
        if plan.task in ("reach", "two-pictures") and plan.target and was_timed and elapsed_s > 0:
            arrived = self._arrival.see(plan.target, before, self._tip, elapsed_s)
        for event in events:
            arrived |= self._completes(event)
        if arrived:
            return "arrived"
        if plan.routine and (played := [event.detail for event in events if event.kind == "arrived"]):
            return "arrived" if played[0] == plan.routine else "missed"
        if plan.task == "pointing" and was_timed and (outcome := self._pointed(before, elapsed_s)):
            return outcome
        if plan.limit_s is None or measures.time_s < plan.limit_s - 1e-6:
            return None
        measures.time_s = plan.limit_s  # the last tick's overshoot says nothing about the person
        return "timed_out"

    def _pointed(self, before: Point, elapsed_s: float) -> Outcome | None:
        """The end point is where they choose to leave the tip, once it has gone at least half the distance.

        The next trial begins by itself, so a look that is still on an arrow must never end this one.
        """
        controller, target, width_mm = self._controller, self.plan.target, self.plan.width_mm
        assert target and width_mm
        mode = controller.interface.mode
        if math.dist(before, self._tip) > STILL_MM_S * elapsed_s or mode.held or controller.interface.needs_look_away:
            self._rested_s = 0.0
        elif controller.reason in _AT_EASE and not mode.asking:
            self._rested_s += elapsed_s
        gone_far = 2 * math.dist(self._start, self._tip) >= math.dist(self._start, target)
        if not (gone_far and self._rested_s >= POINTING_REST_S + controller.settings.dwell_s):
            return None
        inside = all(abs(tip - middle) <= width_mm / 2 for tip, middle in zip(self._tip, target, strict=True))
        return "arrived" if inside else "missed"

    def _measure(self, before: Point, now: Observation) -> None:
        measures, tip, table = self.measures, self._tip, now.table
        measures.path_mm += math.dist(before, tip)
        via = self._picked_at or self._start
        measures.straight_mm = math.dist(self._start, via) + math.dist(via, tip)
        if goal := self.plan.destination or self.plan.target:
            measures.end_error_mm = math.dist(tip, goal)
        measures.settings_changed |= any(order.settings for order in now.orders)
        hands, things = (table.hands, table.things) if table else ((), ())
        if hands or things or self._obstacles:
            load_mm, least_mm = self._controller.objects.load_radius_mm, measures.least_clearance_mm
            gap_mm = min(hand_gap_mm(*tip, hands), obstacle_gap_mm(*tip, self._obstacles + things, load_mm))
            measures.least_clearance_mm = gap_mm if least_mm is None else min(least_mm, gap_mm)

    def _completes(self, event: Event) -> bool:
        objects, plan = self._controller.objects, self.plan
        self.measures.safety_stops += bool(event.cause and event.cause.is_hazard)
        self.measures.latched_stops += event.kind == "latched"
        if plan.destination is None or plan.target_object is None:
            return False
        if event.kind == "picked" and objects.held == plan.target_object:
            self._picked_at = self._picked_at or self._tip
        if event.kind != "placed":
            return False
        delivered = math.dist(objects.places[plan.target_object], plan.destination) <= ARRIVAL_MM
        self.measures.drops += not delivered
        return delivered
