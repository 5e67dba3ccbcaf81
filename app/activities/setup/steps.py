"""The set-up's steps, in order."""

from enum import StrEnum, auto


class Step(StrEnum):
    OFFER = auto()  # of unfinished work
    LAYOUT = auto()
    CAMERAS = auto()
    STOP = auto()
    ARM = auto()
    HEIGHTS = auto()
    TABLE_CAMERA = auto()
    TABLE = auto()
    SAVE = auto()
    DONE = auto()


TRAIL = tuple(Step)[1:-1]  # those that the operator moves between


def furthest(to_do: dict[Step, str]) -> Step:
    """No step can be passed while something remains to be done in it."""
    return next((step for step in TRAIL if step in to_do), Step.SAVE)


def is_past(step: Step, other: Step) -> bool:
    return TRAIL.index(step) > TRAIL.index(other)
