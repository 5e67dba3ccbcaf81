"""The person in the seat: their profile, their calibration, and keeping both up to date."""

import dataclasses
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gazearm.control.messages import Command, Event, Observation, Order
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.gaze.calibration.gathering import Gathering
from gazearm.gaze.estimator import GazeEstimator
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Profile, checked_name, load_profile, save_profile
from gazearm.study.run.referee import has_control
from gazearm.web.calibrator import Result
from gazearm.web.gaze_sources import CameraGaze
from gazearm.web.session import Session


class Participant:
    def __init__(self, session: Session) -> None:
        self._session = session
        self.profile: Profile | None = None
        self.settings = self._remembered = session.controller.settings
        self.window: tuple[int, int] | None = None
        self.result: Result | None = None  # of the last calibration or validation
        self.notice = ""
        self._calibrated_for = Profile("unnamed")
        self._model = session.controller.interface.gaze_model
        self._button_at: tuple[float, float] | None = None
        session.gaze.on_result = self._calibrated
        session.gaze.on_refusal = self._refused
        session.sinks += [self._learn_from, self._note_what_is_shown]
        self._follow_rung()

    def seat(self, name: str | None, overrides: dict[str, Any] | None = None) -> None:
        """Load a profile, or start one. Nothing of the last person is kept."""
        self.save()
        profile = (load_profile(name) or Profile(checked_name(name))) if name else None
        stored = profile or Profile("unnamed")
        remembered = validated(Settings, stored.settings, f"Settings of {stored.name}")
        settings = validated(Settings, remembered.model_dump() | (overrides or {}), "Settings")
        gaze = self._session.gaze
        # A webcam's scatter says nothing about a pointer's, nor the other way round.
        same_input = (stored.calibration is not None) == isinstance(gaze, CameraGaze)
        try:
            model = TypeAdapter(GazeModel).validate_python(stored.decoder if same_input else {})
        except ValidationError as error:
            raise InputError(f"The profile {stored.name} is damaged. Delete it and calibrate again.") from error
        gaze.cancel_calibration()
        if isinstance(gaze, CameraGaze):
            gaze.use(stored.estimator() if stored.calibration else GazeEstimator(settings.eye))
            gaze.gathering = None
        if profile and self.profile is None and self.result:
            self.notice = "The calibration that was made with no profile is not kept, since it may be someone else's."
        self.profile, self._calibrated_for, self.result, self.settings = profile, stored, None, settings
        self._session.order(Order("configure", settings=settings, gaze_model=model))
        self._model, self._remembered = model, remembered
        self._follow_rung()

    def change(self, changes: dict[str, Any], remember: bool = True) -> None:
        eye = self.settings.eye
        self.settings = validated(Settings, self.settings.model_dump() | changes, "Settings")
        self._session.order(Order("configure", settings=self.settings))
        self._follow_rung()
        if self.settings.eye != eye:
            self.notice = "Calibrate again for the change of eye to take effect."
        if remember:
            self._remembered = self._remembered.model_copy(
                update={name: getattr(self.settings, name) for name in changes}
            )
            self.save()

    def resized(self, window: tuple[int, int]) -> None:
        if window != self.window:
            self.window = window
            self._session.gaze.aspect = aspect = min(max(window[0] / window[1], 0.4), 4.0)
            self._session.order(Order("configure", aspect=aspect))
            if self.warnings:
                self._session.order(Order("pause", self.warnings[0]))

    @property
    def warnings(self) -> list[str]:
        """What has changed since the webcam was calibrated."""
        gaze = self._session.gaze
        return self._calibrated_for.changes(gaze.name, self.window) if gaze.estimator and gaze.ready else []

    def save(self) -> None:
        if self.profile is None:
            return
        estimator = self._session.gaze.estimator
        changes: dict[str, Any] = {"settings": self._remembered.model_dump()}
        # A session with the pointer leaves a webcam calibration as it is, and the other way round.
        if estimator and estimator.calibrated:
            calibrated_for = self._calibrated_for
            changes |= {
                "calibration": estimator.calibration,
                "camera": calibrated_for.camera,
                "window": calibrated_for.window,
            }
        if "calibration" in changes or (estimator is None and self.profile.calibration is None):
            changes["decoder"] = dataclasses.asdict(self._model)
        self.profile = self.profile.model_copy(update=changes)
        save_profile(self.profile)

    def _calibrated(self, result: Result) -> None:
        self.notice = ""
        is_recentre = not (result.model or result.validation)
        self.result = (
            dataclasses.replace(self.result, summary=result.summary) if self.result and is_recentre else result
        )
        if result.model:
            self._model = result.model
            self._calibrated_for = Profile("unnamed", camera=self._session.gaze.name, window=self.window)
            self._session.order(Order("configure", gaze_model=result.model))
        try:
            self.save()
        except InputError as error:
            self.notice = str(error)

    def _refused(self, reason: str) -> None:
        self.notice = reason

    def _follow_rung(self) -> None:
        gaze = self._session.gaze
        if isinstance(gaze, CameraGaze):
            gaze.any_face_looks = self.settings.mode == "play"
            if self.settings.mode != "play" and self.settings.directions != 2:
                gaze.gathering = None
            elif not gaze.ready:
                gaze.gathering = gaze.gathering or Gathering(self.settings.eye)

    def _note_what_is_shown(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        if isinstance(gaze := self._session.gaze, CameraGaze):
            gaze.lure_is_shown = has_control(self._session.controller, now)

    def _learn_from(self, now: Observation, commands: list[Command], events: list[Event]) -> None:
        """A tick that was confirmed, or one of two big pictures, shows where the person was really looking."""
        controller = self._session.controller
        layout = controller.layout
        for event in events if self.settings.adapt else ():
            if event.kind == "adapted":
                self._model = controller.interface.gaze_model
            elif (event.kind, event.detail) == ("pressed", "confirm") and self._button_at:
                self._session.gaze.learn(self._button_at)
            elif event.kind == "selected" and len(layout.arrows) == 2:
                self._session.gaze.learn(layout.arrows[event.detail])
        self._button_at = layout.slots.get(controller.interface.buttons.get("confirm", ""))
