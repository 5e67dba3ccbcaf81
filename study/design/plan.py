"""One trial as it was planned."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from gazearm.control.scene import Scene, TableObject
from gazearm.study.design.protocol import Protocol

Point = tuple[float, float]

_COLOURS = ("red", "blue", "yellow", "green", "purple", "orange")


@dataclass(frozen=True)
class Plan:
    """Free use is logged as one trial, with no target and no limit."""

    position: int  # from 1, in the order that this participant meets them
    condition: str = ""
    phase: Literal["practice", "measured", "free"] = "free"
    number: int = 1  # within its visit, condition and phase
    task: str = "free"
    limit_s: float | None = None
    start: Point | None = None
    objects: tuple[Point, ...] = ()
    target_object: int | None = None
    destination: Point | None = None
    visit: int = 1
    distance_mm: float | None = None  # these two are a pointing trial's, as the protocol gives them
    width_mm: float | None = None
    routine: str | None = None  # the picture to choose, in an activity

    @property
    def target(self) -> Point | None:
        return None if self.target_object is None else self.objects[self.target_object]

    @property
    def block(self) -> tuple[int, str]:
        """Trials that follow one another under the same condition share this."""
        return self.visit, self.condition

    def occasion(self, ask: str) -> str:
        """What a question that is asked after this trial is about."""
        return occasion(ask, self.condition, self.number, self.visit)

    def ring(self, places: Sequence[Point], carried: int | None) -> Point | None:
        """What is marked for the participant: an object to fetch, wherever it now is, and then where it is to go."""
        if self.destination is None or self.target_object is None:
            return self.target
        return self.destination if carried == self.target_object else places[self.target_object]

    def scene(self, table: Scene, protocol: Protocol) -> Scene:
        """What the controller is told, which is the same whichever object is the target.

        The objects keep the names, sizes and markers of the table's own, as far as those go.
        """
        objects = tuple(
            (table.objects[index] if index < len(table.objects) else _block(index)).model_copy(update={"x": x, "y": y})
            for index, (x, y) in enumerate(self.objects)
        )
        if self.width_mm:  # they exist only on the screen
            objects = tuple(TableObject(x=x, y=y, radius_mm=self.width_mm / 2) for x, y in self.objects)
        memory = protocol.condition(self.condition).memory
        return table.model_copy(update={"objects": objects, "memory": table.memory if memory == "scene" else memory})


def occasion(ask: str, condition: str, number: int, visit: int) -> str:
    if ask == "visit":
        return f"visit {visit}"
    return condition + (f", trial {number}" if ask == "trial" else "") + (f", visit {visit}" if visit > 1 else "")


def _block(index: int) -> TableObject:
    again, colour = divmod(index, len(_COLOURS))
    return TableObject(x=0, y=0, name=f"{_COLOURS[colour]} block" + (f" {again + 1}" if again else ""))
