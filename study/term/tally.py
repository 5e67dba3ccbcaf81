"""What a person did over some stretch of time. docs/progress.md defines each figure."""

import statistics
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field, fields

SIDES = ("left", "middle", "right")
HEIGHTS = ("top", "middle", "bottom")


@dataclass(slots=True)
class Tally:
    control_s: float = 0.0
    engaged_s: float = 0.0
    simulated_s: float = 0.0  # of `control_s`, on a simulated arm
    with_objects_s: float = 0.0  # of `control_s`, with something to reach and the controls to reach it
    choices: int = 0
    left: int = 0
    right: int = 0
    reaches: int = 0
    moved: int = 0  # objects that they put down
    waits_s: list[float] = field(default_factory=list)
    pictures: Counter[str] = field(default_factory=Counter)
    # By (side, height), each from 0 to 2. The height is None where up could not be told from down.
    looks_s: dict[tuple[int, int | None], float] = field(default_factory=dict)

    def add(self, other: "Tally") -> None:
        for name in (each.name for each in fields(self)):
            so_far, more = getattr(self, name), getattr(other, name)
            if isinstance(more, dict):
                for key, amount in more.items():
                    so_far[key] = so_far.get(key, 0) + amount
            else:
                so_far += more
                setattr(self, name, so_far)

    @property
    def response_s(self) -> float | None:
        return statistics.median(self.waits_s) if self.waits_s else None

    @property
    def tells_height(self) -> bool:
        """For most of the looks."""
        flat_s = sum(seconds for (_, height), seconds in self.looks_s.items() if height is None)
        return 2 * flat_s <= sum(self.looks_s.values())

    def looks_by_side(self) -> list[float] | None:
        """Shares of the time, from left to right."""
        if not (total_s := sum(self.looks_s.values())):
            return None
        return [sum(s for (side, _), s in self.looks_s.items() if side == third) / total_s for third in range(3)]

    def looks_by_part(self) -> list[list[float]] | None:
        """Shares of the time, in rows from the top."""
        rows = [[self.looks_s.get((side, height), 0.0) for side in range(3)] for height in range(3)]
        total_s = sum(map(sum, rows))
        return [[seconds / total_s for seconds in row] for row in rows] if total_s and self.tells_height else None


def total(tallies: Iterable[Tally]) -> Tally:
    whole = Tally()
    for tally in tallies:
        whole.add(tally)
    return whole
