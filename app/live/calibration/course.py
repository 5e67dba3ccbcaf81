"""The course of a calibration, validation or re-centre: one state, with its transitions in one table."""

from collections.abc import Sequence
from concurrent.futures import Future
from dataclasses import replace
from enum import Enum, auto
from typing import Any, Literal

from gazearm.control.messages import Pages
from gazearm.errors import InputError
from gazearm.gaze.face.features import Eye
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.gaze.profile import Accuracy
from gazearm.live.calibration.calibrator import Calibrator, Outcome, Run
from gazearm.live.chores import Chores
from gazearm.live.inputs.reading import Reading
from gazearm.live.requests import Pacing, Purpose


class Stage(Enum):
    IDLE = auto()
    UNSEEN = auto()  # no participant's page shows the point, so no look counts
    LOOKING = auto()
    JUDGING = auto()  # a chore has the run


Cause = Literal["begun", "shown", "hidden", "looked", "judged", "cancelled"]

_TRANSITIONS: dict[Stage, dict[Cause, Stage]] = {
    Stage.IDLE: {"begun": Stage.UNSEEN},
    Stage.UNSEEN: {"shown": Stage.LOOKING, "looked": Stage.JUDGING, "cancelled": Stage.IDLE},
    Stage.LOOKING: {"hidden": Stage.UNSEEN, "looked": Stage.JUDGING, "cancelled": Stage.IDLE},
    Stage.JUDGING: {"judged": Stage.IDLE, "cancelled": Stage.IDLE},
}
_WAITS = {
    Stage.UNSEEN: "waiting for the participant's page to be open and uncovered",
    Stage.JUDGING: "working out the result",
}
_KEPT = {
    "calibrate": "This calibration is refused, and any earlier one is kept.",
    "validate": "The validation failed, and nothing is changed.",
    "recentre": "The re-centre is refused, and nothing is changed.",
}


class Calibrating:
    def __init__(self, calibrator: Calibrator, chores: Chores) -> None:
        self._calibrator, self._chores = calibrator, chores
        self.stage = Stage.IDLE
        self._run: Run | None = None
        self._verdict: Future[Outcome] | None = None
        self._last: Outcome | None = None
        self._measured: Run | None = None  # the last with an error for each point
        self._shown = Accuracy(advice="")

    @property
    def under_way(self) -> bool:
        return self.stage is not Stage.IDLE

    @property
    def refused(self) -> bool:
        return bool(self._last and not self._last.passed)

    def begin(self, purpose: Purpose, points: list[ScreenPoint], paced: Pacing, eye: Eye, aspect: float) -> None:
        self._show(self._calibrator.new_run(purpose, points, paced, eye, aspect))

    def redo(self, index: int) -> None:
        if self._measured is None:
            raise InputError("A point can be done again only just after a webcam's calibration. Calibrate first.")
        if self.stage is Stage.JUDGING:
            raise InputError("Wait for the result first.")
        self._measured.steps.redo(index)
        self._show(self._measured)

    def advance(self) -> None:
        if self.stage is Stage.UNSEEN:
            raise InputError("The participant cannot see the point. Open their page, and close the controls on it.")
        if self._run and self.stage is Stage.LOOKING and self._run.steps.target:
            self._run.steps.advance()

    def cancel(self) -> None:
        if self.stage is Stage.JUDGING and self._measured is self._run:
            self._measured = None  # the chore still has it
        self._go("cancelled")
        self._run = self._verdict = None
        self._calibrator.watch(None)

    def forget(self, stored: Accuracy | None) -> None:
        """Someone else is in the seat, and their profile has `stored`."""
        self.cancel()
        self._last = self._measured = None
        self._shown = stored or Accuracy(advice="")

    def see(self, readings: Sequence[Reading], pages: Pages) -> None:
        if self._run is None or self.stage is Stage.JUDGING:
            return
        self._go("shown" if pages.participant_visible and pages.responsive and not pages.covered else "hidden")
        for reading in readings:
            self._run.feed(reading if self.stage is Stage.LOOKING else Reading(reading.t, None))
        if self._run.steps.target is None:
            self._go("looked")
            self._verdict = self._chores.begin(_judged, self._run)

    def outcome(self) -> Outcome | None:
        """Given once, when the result is in."""
        if not (self._run and self._verdict and self._verdict.done()):
            return None
        self._last = outcome = self._verdict.result()
        if outcome.validation:
            self._measured, self._shown = self._run, outcome.accuracy
        else:
            self._shown = self._shown.model_copy(update={"advice": outcome.summary})
        if not outcome.passed:
            self._calibrator.watch(None)
        self._go("judged")
        self._run = self._verdict = None
        return outcome

    def shown(self) -> dict[str, Any] | None:
        """For the participant's page."""
        if self._run is None:
            return None
        steps = self._run.steps
        return {
            "target": steps.target,
            "progress": steps.progress,
            "waiting": steps.waiting_for_face,
            "step": [min(steps.index + 1, len(steps.points)), len(steps.points)],
            "held_up": _WAITS.get(self.stage),
        }

    def result(self) -> dict[str, Any]:
        """For the console."""
        regions = [{"at": (u, v), "error": error} for u, v, error in self._shown.regions]
        return {"summary": self._shown.advice, "regions": regions, "worst": self._shown.worst}

    def _show(self, run: Run) -> None:
        self.cancel()
        self._go("begun")
        self._run = run
        self._calibrator.watch(run)

    def _go(self, cause: Cause) -> None:
        self.stage = _TRANSITIONS[self.stage].get(cause, self.stage)


def _judged(run: Run) -> Outcome:
    try:
        outcome = run.judge()
    except InputError as error:
        outcome = Outcome(run.counts_as, False, str(error))
    return outcome if outcome.passed else replace(outcome, summary=f"{_KEPT[run.purpose]} {outcome.summary}")
