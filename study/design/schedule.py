"""Each participant's order of conditions, and where everything stands in each of their trials."""

import math
import random
from collections.abc import Callable

from gazearm.control.messages import Setup
from gazearm.control.safety.gate import Gate
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Point
from gazearm.errors import InputError
from gazearm.sim.experiments.trials import OBJECT_SPACING_MM
from gazearm.sim.table.reach import Reach
from gazearm.study.design.plan import Plan
from gazearm.study.design.protocol import Condition, Protocol, Target, orders

_MARGIN_MM = 8.0  # a drawn place keeps this far from where the arm may not go
_DRAWS = 500
_LAYOUTS = 40


class Planner:
    """Raises InputError at once if the protocol cannot be laid out on this table."""

    def __init__(self, protocol: Protocol, scene: Scene) -> None:
        self.protocol, self.scene = protocol, scene
        carries = any(condition.task != "reach" for condition in protocol.conditions)
        radius_mm = max((item.radius_mm for item in scene.objects), default=12.5)
        self._spacing_mm = max(OBJECT_SPACING_MM, 2 * radius_mm + 20)
        protocol.check_speeds(Gate(Setup(scene)).top_speed_mm_s)
        self.reach = Reach(scene, radius_mm if carries else 0.0)
        if not self.reach.start_is_free:
            raise InputError("The scene's start is on an edge, an obstacle or a keep-out zone. Move it clear.")
        for condition in protocol.conditions:
            if condition.measured < len(condition.targets):
                raise InputError(
                    f"'{condition.name}' lists more targets than it has trials. Remove some, or add trials."
                )
            for target in condition.targets:
                for x, y in filter(None, (target.at, target.to)):
                    if not self.reach.covers((x, y)):
                        raise InputError(
                            f"The arm cannot get to ({x:g}, {y:g}), listed in the condition '{condition.name}'. "
                            "Move it inside the scene's bounds, and clear of obstacles and keep-out zones."
                        )
                if math.dist(target.at, scene.start) < 40 or (target.to and math.dist(target.at, target.to) < 40):
                    raise InputError(f"A target in '{condition.name}' needs a move of under 40 mm. Move it further.")
        self.sample = self.plans("", 0)[0]

    def plans(self, pseudonym: str, order_row: int) -> list[Plan]:
        plans: list[Plan] = []
        for index in orders(self.protocol)[order_row]:
            condition = self.protocol.conditions[index]
            for count, measured in ((condition.practice, False), (condition.measured, True)):
                for number in range(1, count + 1):
                    rng = random.Random(f"{self.protocol.seed} {pseudonym.casefold()} {index} {measured} {number}")
                    listed = (
                        condition.targets[(number - 1) % len(condition.targets)]
                        if measured and condition.targets
                        else None
                    )
                    objects, target, destination = self._lay_out(rng, condition, listed)
                    plans.append(
                        Plan(
                            len(plans) + 1,
                            condition.name,
                            "measured" if measured else "practice",
                            number,
                            condition.task,
                            condition.time_limit_s,
                            self.scene.start,
                            objects,
                            target,
                            destination,
                        )
                    )
        return plans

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

    def _with_decoys(self, rng: random.Random, target: Point, kept_free: list[Point]) -> tuple[Point, ...]:
        objects = [target]
        for _ in range(self.protocol.decoys):
            objects.append(
                self._draw(
                    rng, lambda place: all(math.dist(place, other) >= self._spacing_mm for other in objects + kept_free)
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
