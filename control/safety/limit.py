"""What a safety limit is: one method that judges a leg of travel, and answers with a speed, a halt and a reason."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from gazearm.control.messages import USUAL_LAG_S, Pages, TableView
from gazearm.control.safety.reasons import StopCause
from gazearm.control.safety.sighting import SeenHand
from gazearm.hardware.arm import ArmState
from gazearm.hardware.linkage import Point

SLOWEST_MM_S = 2.0


class Attention(NamedTuple):
    """The participant, while it is they who have the arm."""

    unseen_s: float = 0.0  # since the last good gaze sample
    looking_away: bool = False
    action_began_t: float | None = None


@dataclass(slots=True)
class Situation:
    """One tick, as the limits see it."""

    t: float
    arm: ArmState
    table: TableView | None = None
    pages: Pages = Pages()  # noqa: RUF009 (frozen)
    participant: Attention | None = None  # None for the operator's own moves
    load_radius_mm: float = 0.0
    hands: Sequence[SeenHand] = ()
    lag_s: float = USUAL_LAG_S  # from a change on the table until a stop can reach the arm, at its recent worst
    queued_mm_s: float = 0.0  # the fastest that the arm can go on what it has been sent


class Verdict(NamedTuple):
    speed_mm_s: float = math.inf  # 0 refuses
    halt: StopCause | None = None  # what is already queued must be force-stopped too
    reason: str = ""


FREE = Verdict()


class Limit(Protocol):
    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        """May the tip travel from `start` to `end`, and how fast?"""


def refused(reason: str, halt: StopCause | None = None) -> Verdict:
    return Verdict(0.0, halt, reason)


def strictest(limits: Iterable[Limit], now: Situation, start: Point, end: Point) -> Verdict:
    """A halt outranks a refusal, and otherwise the lowest speed wins. Between equals, the first limit does."""
    worst = FREE
    for limit in limits:
        verdict = limit.judge(now, start, end)
        if verdict.halt:
            return verdict
        if verdict.speed_mm_s < worst.speed_mm_s:
            worst = verdict
    return worst
