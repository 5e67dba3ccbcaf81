"""Each participant's order of conditions, and where everything stands in each of their trials."""

import contextlib
import math
import random
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any

from gazearm.control.interaction.layout import Layout
from gazearm.control.messages import Setup
from gazearm.control.play.legs import misfit
from gazearm.control.play.playset import Playset, load_playset
from gazearm.control.safety.gate import Gate
from gazearm.control.scene import Scene, load_scene
from gazearm.control.scene.geometry import Point
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.sim.experiments.trials import OBJECT_SPACING_MM
from gazearm.sim.table.reach import Reach
from gazearm.study.design.balance import least_used_order
from gazearm.study.design.conditions import Condition, Target
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Protocol, orders

_MARGIN_MM = 8.0  # a drawn place keeps this far from where the arm may not go
_DRAWS = 500
_LAYOUTS = 40
_VARIED = ("start", "objects", "obstacles", "hands", "memory")  # what a condition's own scene may change

Peers = Sequence[Sequence[Plan]]  # the plans of those in the group who came before


class Planner:
    """Raises InputError at once if the protocol cannot be laid out on this table."""

    def __init__(self, protocol: Protocol, scene: Scene) -> None:
        self.protocol, self.scene = protocol, scene
        protocol.check_speeds(Gate(Setup(scene)).top_speed_mm_s)
        by_name = {name: Table(protocol, _varied(scene, name)) for name in {each.scene for each in protocol.conditions}}
        self.tables = {
            each.name: _with_activity(protocol, scene, each.activity) if each.activity else by_name[each.scene]
            for each in protocol.conditions
        }
        for condition in protocol.conditions:
            self.tables[condition.name].check(condition)
        self.sample = self.plans("", 0)[0]

    def keep_to(self, begun: Protocol | None) -> None:
        """A study that is under way goes on ordering its targets as it began."""
        if begun:
            self.protocol = self.protocol.model_copy(update={"target_order": begun.target_order})

    def scene_of(self, plan: Plan) -> Scene:
        return plan.scene(self.tables[plan.condition].scene, self.protocol)

    def plans(self, pseudonym: str, order_row: int, peers: Peers = ()) -> list[Plan]:
        """Each later visit takes the next row of the square."""
        protocol, rows, plans = self.protocol, orders(self.protocol), list[Plan]()
        for visit in range(1, protocol.visits + 1):
            for index in rows[(order_row + visit - 1) % len(rows)]:
                condition = protocol.conditions[index]
                seed = f"{protocol.seed} {pseudonym.casefold()} {index}" + (f" visit {visit}" if visit > 1 else "")
                listed = self._listed(condition, visit, peers, random.Random(f"{seed} order"))
                for plan in self.tables[condition.name].block(condition, listed, seed):
                    plans.append(replace(plan, position=len(plans) + 1, visit=visit))
        return plans

    def _listed(self, condition: Condition, visit: int, peers: Peers, rng: random.Random) -> Sequence[Target]:
        targets = condition.targets
        if self.protocol.target_order == "listed" or not targets:
            return targets
        known = {(target.at, target.to): target for target in targets}
        used = [
            [
                known.get((plan.target, plan.destination)) or known[plan.target, None]
                for plan in plans
                if plan.block == (visit, condition.name) and plan.phase == "measured" and plan.target
            ][: len(targets)]
            for plans in peers
        ]
        return least_used_order(targets, used, rng)


def table_changes(now: Scene, wanted: Scene) -> dict[str, Any]:
    """What must be moved on the table before the arm may set off for a trial's start."""
    return {key: getattr(wanted, key) for key in ("obstacles", "keep_out") if getattr(now, key) != getattr(wanted, key)}


def _with_activity(protocol: Protocol, scene: Scene, name: str) -> "Table":
    activity = load_playset(name)
    if len(activity.routines) < 2 or activity.pen:
        raise InputError(f"The activity '{name}' cannot be a task, which needs two or more routines and no pen.")
    scene = activity.laid_on(scene)
    if trouble := next(
        filter(None, (misfit(each, Setup(scene, activity=activity)) for each in activity.routines)), None
    ):
        raise InputError(trouble)
    return Table(protocol, scene, activity)


def _varied(scene: Scene, name: str | None) -> Scene:
    """The study's own bounds, heights, limits, camera and keep-out zones hold in every condition."""
    if name is None:
        return scene
    other = load_scene(name)
    changes = {key: getattr(other, key) for key in _VARIED} | {"keep_out": (*scene.keep_out, *other.keep_out)}
    return validated(Scene, dict(scene) | changes, f"The scene '{name}' on this table")


class Table:
    """Lays trials out on one scene."""

    def __init__(self, protocol: Protocol, scene: Scene, activity: Playset | None = None) -> None:
        self.protocol, self.scene, self.activity = protocol, scene, activity
        carries = any(condition.task == "pick-and-place" for condition in protocol.conditions)
        radius_mm = max((item.radius_mm for item in scene.objects), default=12.5)
        self._spacing_mm = max(OBJECT_SPACING_MM, 2 * radius_mm + 20)
        self.reach = Reach(scene, radius_mm if carries else 0.0)
        if not self.reach.start_is_free:
            raise InputError("The scene's start is on an edge, an obstacle or a keep-out zone. Move it clear.")

    def check(self, condition: Condition) -> None:
        if condition.measured < len(condition.targets):
            raise InputError(f"'{condition.name}' lists more targets than it has trials. Remove some, or add trials.")
        for target in condition.targets:
            for x, y in filter(None, (target.at, target.to)):
                if not self.reach.covers((x, y)):
                    raise InputError(
                        f"The arm cannot get to ({x:g}, {y:g}), listed in the condition '{condition.name}'. "
                        "Move it inside the scene's bounds, and clear of obstacles and keep-out zones."
                    )
            if math.dist(target.at, self.scene.start) < 40 or (target.to and math.dist(target.at, target.to) < 40):
                raise InputError(f"A target in '{condition.name}' needs a move of under 40 mm. Move it further.")

    def block(self, condition: Condition, listed: Sequence[Target], seed: str) -> list[Plan]:
        """A condition's practice, and then its measured trials."""
        plans: list[Plan] = []
        for count, measured in ((condition.practice, False), (condition.measured, True)):
            variants = _shuffled(
                condition.sizes or self._on_offer(condition) or [0, 1],
                count,
                random.Random(f"{seed} {measured} variants"),
            )
            for number, variant in enumerate(variants, 1):
                rng = random.Random(f"{seed} {measured} {number}")
                phase: Any = "measured" if measured else "practice"
                plan = Plan(0, condition.name, phase, number, condition.task, condition.time_limit_s, self.scene.start)
                if condition.task == "pointing":
                    plan = self._pointing(rng, replace(plan, start=plans[-1].target) if plans else plan, *variant)
                elif self.activity:
                    plan = replace(
                        plan, routine=variant, objects=tuple((each.x, each.y) for each in self.scene.objects)
                    )
                elif condition.task == "two-pictures":
                    plan = replace(plan, objects=self._one_each_side(rng), target_object=variant)
                else:
                    given = listed[(number - 1) % len(listed)] if measured and listed else None
                    objects, target, destination = self._lay_out(rng, condition, given)
                    plan = replace(plan, objects=objects, target_object=target, destination=destination)
                plans.append(plan)
        return plans

    def _on_offer(self, condition: Condition) -> list[str]:
        """The routines whose pictures are on the screen as a trial begins."""
        count = min(Settings(**condition.fixed).pictures, condition.directions or 4)
        return [routine.name for routine in self.activity.routines[:count]] if self.activity else []

    def _pointing(self, rng: random.Random, plan: Plan, distance_mm: float, width_mm: float) -> Plan:
        assert plan.start
        for _ in range(_DRAWS):
            angle = rng.uniform(0, math.tau)
            x, y = plan.start[0] + distance_mm * math.cos(angle), plan.start[1] + distance_mm * math.sin(angle)
            if self.reach.covers((x, y), _MARGIN_MM + width_mm / 2):  # or an edge would catch each overshoot
                with contextlib.suppress(LookupError):
                    objects = self._with_decoys(rng, (x, y), [plan.start], 1.5 * width_mm)
                    plan = replace(plan, distance_mm=distance_mm, width_mm=width_mm)
                    return replace(plan, objects=objects, target_object=objects.index((x, y)))
        raise InputError(
            f"The scene has no room for a target {width_mm:g} mm wide at {distance_mm:g} mm among "
            f"{self.protocol.decoys} decoys. Use a shorter distance, a smaller width or fewer decoys."
        )

    def _one_each_side(self, rng: random.Random) -> tuple[Point, ...]:
        (x, y), (dx, dy) = self.scene.start, Layout(self.scene, Settings(), 1.0).directions["left"]
        for _ in range(_DRAWS):
            away_mm = round(rng.uniform(*self.protocol.distance_mm))
            places = tuple((x + side * dx * away_mm, y + side * dy * away_mm) for side in (1, -1))
            if all(self.reach.covers(place, _MARGIN_MM) for place in places):
                return places
        raise InputError("The scene has no room for an object on each side of the start. Lower distance_mm.")

    def _lay_out(
        self, rng: random.Random, condition: Condition, listed: Target | None
    ) -> tuple[tuple[Point, ...], int, Point | None]:
        for _ in range(_LAYOUTS):
            try:
                target = listed.at if listed else self._a_move_from(rng, self.scene.start)
                destination = listed.to if listed else None
                if condition.task != "reach" and destination is None:
                    destination = self._a_move_from(rng, target)
                objects = self._with_decoys(rng, target, [self.scene.start, *filter(None, [destination])])
            except LookupError:
                continue
            return objects, objects.index(target), destination
        low_mm, high_mm = self.protocol.distance_mm
        raise InputError(
            f"The scene has no room for a target {low_mm:g}-{high_mm:g} mm away among {self.protocol.decoys} decoys. "
            "Use fewer decoys, another distance_mm, or a clearer table."
        )

    def _a_move_from(self, rng: random.Random, origin: Point) -> Point:
        low_mm, high_mm = self.protocol.distance_mm
        return self._draw(rng, lambda place: low_mm <= math.dist(place, origin) <= high_mm)

    def _with_decoys(
        self, rng: random.Random, target: Point, kept_free: list[Point], least_mm: float = 0.0
    ) -> tuple[Point, ...]:
        objects, spacing_mm = [target], max(self._spacing_mm, least_mm)
        for _ in range(self.protocol.decoys):
            objects.append(
                self._draw(
                    rng, lambda place: all(math.dist(place, other) >= spacing_mm for other in objects + kept_free)
                )
            )
        rng.shuffle(objects)
        return tuple(objects)

    def _draw(self, rng: random.Random, suits: Callable[[Point], bool]) -> Point:
        """Evenly over the table, in whole millimetres, for the sake of whoever puts the object there."""
        bounds = self.scene.bounds
        for _ in range(_DRAWS):
            place = (
                float(rng.randint(0, int(bounds.outer_mm))),
                float(rng.randint(-int(bounds.outer_mm), int(bounds.outer_mm))),
            )
            if suits(place) and self.reach.covers(place, _MARGIN_MM):
                return place
        raise LookupError


def _shuffled(variants: Sequence[Any], count: int, rng: random.Random) -> list[Any]:
    """Each equally often, as far as `count` allows."""
    rounds, spare = divmod(count, len(variants))
    return rng.sample([*variants] * rounds + rng.sample(variants, spare), count)
