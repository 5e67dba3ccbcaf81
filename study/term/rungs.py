"""The rungs of the ladder, as a log's settings and activity give them."""

from enum import IntEnum
from typing import Any, NamedTuple

from gazearm.control.modes.table import offered


class Level(IntEnum):
    PLAY = 0
    TWO_PICTURES = 1
    MORE_PICTURES = 2
    FOUR_ARROWS = 3
    EIGHT_ARROWS = 4
    POINT = 5


MEANINGS = {
    Level.PLAY: "Any look at the screen makes the arm do something.",
    Level.TWO_PICTURES: "A look to the left or to the right chooses what the arm does.",
    Level.MORE_PICTURES: "A look chooses one of several pictures, and the arm plays it.",
    Level.FOUR_ARROWS: "Looks at four arrows drive the arm around the table.",
    Level.EIGHT_ARROWS: "Looks at eight arrows drive the arm around the table.",
    Level.POINT: "A look at a place on the table sends the arm there.",
}


class Rung(NamedTuple):
    level: Level
    label: str  # as the console lists it

    @classmethod
    def of(cls, mode: str, directions: int) -> "Rung":
        labels = dict(offered(mode))
        if mode == "play":
            return cls(Level.PLAY, "Play")
        if mode == "point":
            return cls(Level.POINT, labels["point", 8])
        if directions == 2:
            return cls(Level.TWO_PICTURES, labels["steer", 2])
        return cls(Level.FOUR_ARROWS if directions == 4 else Level.EIGHT_ARROWS, labels[mode, directions])


def rung_in_use(settings: dict[str, Any], activity: dict[str, Any] | None) -> Rung:
    """An activity without a pen has pictures in place of arrows, and a pen is steered even by someone who points."""
    rung = Rung.of(settings["mode"], settings["directions"])
    if activity is None or rung.level <= Level.TWO_PICTURES:
        return rung
    if activity.get("pen"):
        return Rung.of("steer", settings["directions"]) if rung.level is Level.POINT else rung
    count = min(settings.get("pictures", 4), len(activity["routines"]))
    return Rung(Level.MORE_PICTURES, f"Up to {count} pictures") if count > 2 else Rung.of("steer", 2)
