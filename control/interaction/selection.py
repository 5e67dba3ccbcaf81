"""From the decoder's belief to selections."""

import math
from dataclasses import dataclass

from gazearm.control.messages import STOPS_WITHIN_S
from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.decoder import ELSEWHERE
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.hardware.arm import ArmState

_FADE_S = 0.2
_CLEAR_MARGIN = 2.0
_LEAST_RATE = 0.2


@dataclass(slots=True)
class Moment:
    """One tick, as the modes see it."""

    t: float
    elapsed_s: float
    arm: ArmState
    label: str  # what the decoder believes is being looked at
    belief: dict[str, float]
    lead: float  # log odds against this being a look at the table view
    margin: float  # log odds against the nearest rival, from the last sample alone
    sample: ScreenPoint | None  # only if it is new in this tick
    watching_s: float  # how much of this tick had the eyes open and tracked
    unseen_s: float  # since the last good sample
    switch: bool
    spread: ScreenPoint = (0.0, 0.0)  # of this person's gaze about where they look
    settled: float = 0.0  # 0 for someone who is busy with the controls, 1 for someone who only watches
    second_switch: bool = False
    barred: bool = False  # nothing may move, not even the tool
    top_speed_mm_s: float = math.inf

    @property
    def looking_away(self) -> bool:
        return self.label == ELSEWHERE

    @property
    def here(self) -> Point:
        """Where new travel starts from."""
        return self.arm.queue_end[0], self.arm.queue_end[1]


class Dwell:
    """Each target fills while it is looked at, the faster the surer the decoder is, and soon empties otherwise."""

    def __init__(self, by_switch_only: bool) -> None:
        self._by_switch_only = by_switch_only
        self.progress: dict[str, float] = {}

    def completes(self, now: Moment, dwell_s: float | None) -> bool:
        """`dwell_s` is what the target being looked at needs; None if it cannot be selected."""
        for label in list(self.progress):
            if label != now.label or dwell_s is None or now.unseen_s > STOPS_WITHIN_S:
                self.progress[label] -= (now.watching_s if now.unseen_s <= STOPS_WITHIN_S else now.elapsed_s) / _FADE_S
                if self.progress[label] <= 0:
                    del self.progress[label]
        if dwell_s is None or now.unseen_s > STOPS_WITHIN_S:
            return False
        sureness = max(2 * now.belief[now.label] - 1, 0.2) * min(max(now.margin / _CLEAR_MARGIN, _LEAST_RATE), 1.0)
        filled = self.progress.get(now.label, 0.0) + sureness * now.watching_s / dwell_s
        if now.switch or (filled >= 1 and not self._by_switch_only):
            self.progress.clear()
            return True
        self.progress[now.label] = min(filled, 1.0)
        return False
