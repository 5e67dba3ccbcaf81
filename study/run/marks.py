"""The moments that another recording, such as an EEG, is lined up by."""

from typing import Literal, NamedTuple

from gazearm.control.messages import Event, Observation

Kind = Literal["cue", "selection", "motion_onset", "motion_end", "arrival", "stop"]

_KINDS: dict[str, Kind] = {
    "selected": "selection",
    "pressed": "selection",
    "safety_stop": "stop",
    "stopped": "stop",
    "latched": "stop",
}


class Mark(NamedTuple):
    t: float
    kind: Kind
    detail: str = ""

    def __str__(self) -> str:
        return f"{self.kind} {self.detail}".strip()


class Marks:
    """Shown every tick."""

    def __init__(self) -> None:
        self._moving = False

    def see(self, now: Observation, events: list[Event], cued: int | None, arrived: bool) -> list[Mark]:
        """`cued` is the position of a trial that begins in this tick, and `arrived` says that one ends well."""
        marks = [Mark(now.t, "cue", str(cued))] if cued else []
        for event in events:
            if kind := _KINDS.get(event.kind):
                marks.append(Mark(now.t, kind, event.detail if kind == "selection" else event.cause or event.kind))
        was_moving, self._moving = self._moving, bool(now.arm and now.arm.moving)
        if self._moving != was_moving:
            marks.append(Mark(now.t, "motion_onset" if self._moving else "motion_end"))
        return [*marks, Mark(now.t, "arrival")] if arrived else marks
