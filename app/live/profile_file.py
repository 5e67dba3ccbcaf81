"""One person's profile on the disk, which another program may have open too."""

from dataclasses import asdict
from typing import Any

from pydantic import TypeAdapter, ValidationError

from gazearm.errors import InputError
from gazearm.gaze.intent.model import GazeModel
from gazearm.gaze.profile import Accuracy, Profile, load_profile, save_profile
from gazearm.live.keepsakes import load_keepsakes, save_keepsake


class ProfileFile:
    """For the disk's thread. Each save reads the file again and changes only its own part of it."""

    def __init__(self, name: str, settings_if_new: dict[str, Any]) -> None:
        stored = load_profile(name)
        self.is_new = stored is None
        self.as_opened = self._known = stored or Profile(name, settings=settings_if_new)
        if self.is_new:
            save_profile(self.as_opened)
        self.keepsakes_as_opened = load_keepsakes(name)

    def save_keepsake(self, key: str, content: bytes | None) -> None:
        save_keepsake(self._stored().name, key, content)

    def save_settings(self, changes: dict[str, Any]) -> None:
        stored = self._stored()
        save_profile(stored.model_copy(update={"settings": stored.settings | changes}))

    def save_calibration(self, fields: dict[str, Any]) -> None:
        stored = self._stored()
        if "calibration" in fields or stored.calibration is None:  # a pointer's leaves a webcam's as it is
            self._save_gaze(stored, fields)

    def save_learnt(self, model: GazeModel, with_face: bool) -> None:
        """What was learnt in use belongs to the calibration that it began from."""
        stored, known = load_profile(self._known.name), self._known
        unchanged = stored and (stored.calibration, stored.decoder) == (known.calibration, known.decoder)
        if stored and unchanged and _suits(stored, with_face):
            self._save_gaze(stored, {"decoder": asdict(model)})

    def _save_gaze(self, stored: Profile, fields: dict[str, Any]) -> None:
        save_profile(stored.model_copy(update=fields))
        self._known = self._stored()

    def _stored(self) -> Profile:
        if (stored := load_profile(self._known.name)) is None:
            raise InputError(f"The profile {self._known.name} has been deleted, so nothing more is saved in it.")
        return stored


def stored_gaze_model(profile: Profile, with_face: bool) -> GazeModel:
    try:
        model = TypeAdapter(GazeModel).validate_python(profile.decoder if _suits(profile, with_face) else {})
    except ValidationError as error:
        raise InputError(f"The profile {profile.name} is damaged. Delete it and calibrate again.") from error
    # In format 1, only the calibration says that play gathered nothing but left and right.
    is_flat = with_face and profile.calibration is not None and not profile.calibration.axes[1].measured
    return model.unbiased(vertical=False) if is_flat and model.vertical else model


def stored_accuracy(profile: Profile, with_face: bool) -> Accuracy | None:
    if not _suits(profile, with_face):
        return None
    unknown = Accuracy(advice="They are calibrated, with no record of how well. Press Validate to measure it.")
    return profile.accuracy or (unknown if with_face else None)


def _suits(profile: Profile, with_face: bool) -> bool:
    """A webcam's scatter says nothing about a pointer's, nor the other way round."""
    return (profile.calibration is not None) == with_face
