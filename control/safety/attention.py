"""The limits that keep the arm still unless the participant is steering it and the operator can stop it."""

import math

from gazearm.control.messages import LONGEST_ACTION_S, RIDE_OUT_S, STOPS_WITHIN_S, Pages
from gazearm.control.safety.limit import FREE, Situation, Verdict, refused
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.hardware.linkage import Point

_HALT_TAKES_S = 0.2
_LAST_CALL_S = 0.11  # a force-stop any later might not be over in time


def page_problem(pages: Pages) -> Reason | None:
    """Why the participant cannot see what their gaze would do."""
    if pages.covered:
        return Reason.PAGE_COVERED
    return None if pages.responsive else Reason.PAGE_LAGS


class PageShown:
    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        problem = page_problem(now.pages) if now.participant else None
        return refused(problem, StopCause.PAGE) if problem else FREE


class StopKey:
    """For a real arm, whoever moves it."""

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        return FREE if now.pages.has_keyboard else refused(Reason.NO_KEYBOARD, StopCause.KEYBOARD)


class FreshGaze:
    """Steering needs gaze, and an action does not.

    What is queued usually runs out in time. If a slow bend would not, it is cut short.
    """

    def __init__(self) -> None:
        self._steered_t = -math.inf

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        participant = now.participant
        if participant is None or participant.action_began_t is not None:
            self._steered_t = now.t
            return FREE
        if not participant.looking_away:
            self._steered_t = now.t - participant.unseen_s
            if participant.unseen_s <= RIDE_OUT_S:
                return FREE
        left_s = STOPS_WITHIN_S - max(now.t - self._steered_t, participant.unseen_s)
        needs_s = 2 * now.arm.ahead_mm / now.queued_mm_s if now.queued_mm_s else 0.0  # braking evenly
        overruns = left_s < min(needs_s, _LAST_CALL_S)
        reason = Reason.NO_GAZE if participant.unseen_s > RIDE_OUT_S else Reason.LOOKING_AWAY
        return refused(reason, StopCause.GAZE if overruns else None)


class ActionTime:
    """Since an action needs no gaze, it must end by itself. Time spent waiting counts."""

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        began_t = now.participant.action_began_t if now.participant else None
        if began_t is not None and now.t - began_t >= LONGEST_ACTION_S - _HALT_TAKES_S:
            return refused(Reason.ACTION_TOO_LONG, StopCause.ACTION_TIME)
        return FREE
