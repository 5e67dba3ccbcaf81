"""Calibrating a face in a camera: by points shown in turn, or by a picture that takes turns in play."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Any

import numpy as np

from gazearm.control.interaction.layout import CENTRE
from gazearm.control.messages import GazeSample
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.calibration.gathering import Gathering
from gazearm.gaze.calibration.model import EyeModel
from gazearm.gaze.calibration.procedure import Calibration
from gazearm.gaze.calibration.validation import fit_and_judge, validate
from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.face.features import Eye, Features
from gazearm.gaze.intent.model import GazeModel, ScreenPoint, split_reactions
from gazearm.gaze.profile import Profile
from gazearm.gaze.tracker import GazeTracker
from gazearm.live.calibration.calibrator import MAX_RECORDED, Calibrator, Entry, Outcome, Run
from gazearm.live.chores import Chores
from gazearm.live.inputs.reading import Reading
from gazearm.live.pictures import Image
from gazearm.live.requests import Pacing, Purpose

_FACING_RAD = (0.45, 0.7)  # across and down: about as far as the edges of a screen at arm's length
_ENTRIES: dict[Purpose, Entry] = {"calibrate": "calibration", "validate": "validation", "recentre": "recentre"}

Frames = list[tuple[float, Features | None]]


class FaceCalibrator(Calibrator):
    """Owns the calibration in force. It hands trackers to the camera's thread by `track_with`, and never runs one."""

    follows_a_face = True

    def __init__(self, track_with: Callable[[GazeTracker, GazeEstimator], None], chores: Chores) -> None:
        self._track_with, self._chores = track_with, chores
        self._calibration: EyeModel | None = None
        self._settings = Settings()
        self._tracker = self._run_s_tracker = GazeTracker(GazeEstimator())
        self._newest = Reading(0.0, None)
        self._gatherer: _Gatherer | None = None
        self._watched: Run | None = None
        self.watch(None)

    @property
    def ready(self) -> bool:
        return self._calibration is not None

    @property
    def lure(self) -> ScreenPoint | None:
        return self._gatherer.lure if self._gatherer else None

    @property
    def learning_sides(self) -> bool:
        sees_face = self._newest.tracked is not None and self._newest.tracked.face_box is not None
        return sees_face and bool(self.lure) and not self.ready and self._settings.mode != "play"

    @property
    def face_image(self) -> Image | None:
        return self._newest.image

    def shown(self) -> dict[str, Any]:
        tracked = self._newest.tracked
        return {"camera": True, "box": tracked and tracked.face_box, "eyes": tracked.eye_points if tracked else ()}

    def seat(self, profile: Profile, settings: Settings) -> None:
        self._calibration, self._gatherer = profile.calibration, None
        self.follow(settings)
        self._tracker = GazeTracker(self._estimator())
        self.watch(None)

    def follow(self, settings: Settings) -> None:
        self._settings = settings
        if settings.mode != "play" and settings.directions != 2:
            self._gatherer = None
        elif not self.ready:
            self._gatherer = self._gatherer or _Gatherer(settings.eye, self._chores)

    def gaze_in(self, reading: Reading) -> GazeSample:
        # Before any calibration, a face toward the screen counts as a look at it.
        any_look_plays = self._settings.mode == "play" and not self.ready
        return GazeSample(reading.t, CENTRE if any_look_plays and _is_facing(reading) else reading.uv)

    def gather(self, readings: Sequence[Reading], shown: bool) -> Outcome | None:
        self._newest = readings[-1] if readings else self._newest
        if self._gatherer is None or self._watched:
            return None
        return self._gatherer.feed(
            [(each.t, each.features if shown and _is_facing(each) else None) for each in readings]
        )

    def new_run(self, purpose: Purpose, points: list[ScreenPoint], paced: Pacing, eye: Eye, aspect: float) -> Run:
        if purpose != "calibrate" and not self.ready:
            raise InputError("There is no calibration yet. Calibrate first.")
        return _FaceRun(purpose, Calibration(points, paced, eye), lambda: self._calibration, aspect)

    def watch(self, run: Run | None) -> None:
        # The old calibration's idea of a blink must not filter a new one.
        estimator = GazeEstimator(self._settings.eye) if run and run.purpose == "calibrate" else self._estimator()
        self._watched, self._run_s_tracker = run, self._tracker
        if run and run.purpose != "validate":  # the operator can see who is in the seat, so look for them afresh
            self._run_s_tracker = GazeTracker(estimator)
            self._run_s_tracker.reset()
        self._track_with(self._run_s_tracker, estimator)

    def adopt(self, outcome: Outcome) -> dict[str, Any]:
        self._calibration, self._tracker = outcome.calibration, self._run_s_tracker
        if outcome.validation:
            self._gatherer = None
        self.watch(None)
        return {"calibration": self._calibration}

    def _estimator(self) -> GazeEstimator:
        return GazeEstimator(self._settings.eye, self._calibration)


def _is_facing(reading: Reading) -> bool:
    return reading.features is not None and bool((np.abs(reading.features.angles.mean(axis=0)) < _FACING_RAD).all())


class _Gatherer:
    """The arm moves meanwhile and a fit is slow, so only chores touch the `Gathering`, one at a time."""

    def __init__(self, eye: Eye, chores: Chores) -> None:
        self._gathering, self._chores = Gathering(eye), chores
        self._frames: Frames = []
        self._feeding: Future[list[GazeEstimator | None]] | None = None
        self.lure = self._gathering.lure

    def feed(self, frames: Frames) -> Outcome | None:
        self._frames += frames
        if self._feeding and not self._feeding.done():
            return None
        fitted = list(filter(None, self._feeding.result())) if self._feeding else []
        waiting, self._frames, self.lure = self._frames, [], self._gathering.lure
        self._feeding = self._chores.begin(self._feed_all, waiting) if waiting and self.lure else None
        if not fitted:
            return None
        summary = "Left and right can now be told apart."
        return Outcome(("calibration",), True, summary, self._gathering.model, fitted[-1].calibration)

    def _feed_all(self, frames: Frames) -> list[GazeEstimator | None]:
        return [self._gathering.feed(t, features) for t, features in frames]


class _FaceRun:
    def __init__(
        self, purpose: Purpose, steps: Calibration, in_force: Callable[[], EyeModel | None], aspect: float
    ) -> None:
        self.purpose, self.steps = purpose, steps
        self.counts_as: tuple[Entry, ...] = (_ENTRIES[purpose],)
        self._in_force, self._aspect = in_force, aspect
        self._recorded: list[tuple[ScreenPoint, float, list[tuple[float, Features]]]] = []

    def feed(self, reading: Reading) -> None:
        target, features = self.steps.target, reading.features
        if target and features:
            if not self._recorded or self._recorded[-1][0] != target:
                self._recorded.append((target, reading.t, []))
            _, shown_t, frames = self._recorded[-1]
            if len(frames) < MAX_RECORDED:
                frames.append((reading.t - shown_t, features))
        self.steps.feed(reading.t, features)

    def judge(self) -> Outcome:
        counts_as, estimator = self.counts_as, GazeEstimator(calibration=self._in_force())
        if self.purpose == "recentre":
            estimator.recentre(self.steps.looks[0], self.steps.points[0])
            return Outcome(counts_as, True, "Re-centred.", calibration=estimator.calibration)
        if self.purpose == "calibrate":
            fitted, validation = fit_and_judge(self.steps.gathered, self.steps.eye, self._aspect)
            estimator = GazeEstimator(calibration=fitted)
        else:
            validation = validate(estimator, self.steps, self._aspect)
        if not validation.usable:
            return Outcome(counts_as, False, validation.summary, validation=validation)
        _, reaction_s = split_reactions(
            [(target, [(t, *estimator.predict(seen)) for t, seen in frames]) for target, _, frames in self._recorded]
        )
        model = GazeModel.from_looks([(region.target, region.samples) for region in validation.regions], reaction_s)
        assert estimator.calibration
        if self.purpose == "calibrate":
            # These errors come from fits that each left a point out. The full fit has their scatter, not their bias.
            model = model.unbiased(vertical=estimator.calibration.axes[1].measured)
        return Outcome(counts_as, True, validation.summary, model, estimator.calibration, validation)
