"""The limits that keep the arm still unless the participant is steering it and the operator can stop it."""

from gazearm.control.messages import LONGEST_ACTION_S, RIDE_OUT_S, Pages
from gazearm.control.safety.limit import FREE, Situation, Verdict, refused
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.hardware.linkage import Point

_HALT_TAKES_S = 0.2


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
    """Steering needs gaze, and an action does not. There is no halt: what is queued runs out in time."""

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        participant = now.participant
        if participant is None or participant.action_began_t is not None:
            return FREE
        if participant.unseen_s > RIDE_OUT_S:
            return refused(Reason.NO_GAZE)
        return refused(Reason.LOOKING_AWAY) if participant.looking_away else FREE


class ActionTime:
    """Since an action needs no gaze, it must end by itself. Time spent waiting counts."""

    def judge(self, now: Situation, start: Point, end: Point) -> Verdict:
        began_t = now.participant.action_began_t if now.participant else None
        if began_t is not None and now.t - began_t >= LONGEST_ACTION_S - _HALT_TAKES_S:
            return refused(Reason.ACTION_TOO_LONG, StopCause.ACTION_TIME)
        return FREE
