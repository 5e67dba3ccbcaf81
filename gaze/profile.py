"""Saving a person's calibration and settings under a pseudonym. A profile holds no picture."""

import json
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from gazearm import files
from gazearm.errors import InputError
from gazearm.gaze.calibration.model import EyeModel
from gazearm.gaze.estimator import GazeEstimator
from gazearm.people import checked_name as checked_name
from gazearm.people import delete_profile as delete_profile
from gazearm.people import keepsakes_folder as keepsakes_folder
from gazearm.people import list_profiles as list_profiles
from gazearm.people import profile_path

FORMAT_VERSION = 2
MAX_BYTES = 10_000_000
WINDOW_TOLERANCE = 0.03  # a scroll bar or a task bar is no reason to calibrate again


class Accuracy(BaseModel):
    """What the last calibration or validation found."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    advice: str
    regions: tuple[tuple[float, float, float | None], ...] = ()  # u, v, and the error there in screen diagonals
    worst: int | None = None  # the region worth doing again


class Profile(BaseModel):
    """`calibration` is `GazeEstimator.calibration`, or None for someone who uses a pointer."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    name: str
    calibration: EyeModel | None = None
    accuracy: Accuracy | None = None
    camera: str | None = None
    window: tuple[PositiveInt, PositiveInt] | None = None
    decoder: dict[str, Any] = Field(default_factory=dict)
    settings: dict[str, Any] = Field(default_factory=dict)

    def __init__(self, name: str, **fields: Any) -> None:
        super().__init__(name=checked_name(name), **fields)

    def estimator(self) -> GazeEstimator:
        return GazeEstimator(calibration=self.calibration)

    def changes(self, camera: str | None, window: tuple[int, int] | None) -> list[str]:
        """What differs from when the profile was saved, as sentences. What is unknown counts as unchanged."""
        found = []
        if self.camera and camera and camera != self.camera:
            found.append(f"The camera was {self.camera} and is now {camera}. Change back, or calibrate again.")
        if self.window and window:
            (was_w, was_h), (w, h) = self.window, window
            if max(abs(w / was_w - 1), abs(h / was_h - 1)) > WINDOW_TOLERANCE:
                found.append(f"The window was {was_w}x{was_h} and is now {w}x{h}. Resize it, or calibrate again.")
        return found


def save_profile(profile: Profile) -> Path:
    """Replace any profile of that name, in any letter case, whole or not at all."""
    path = profile_path(profile.name)
    try:
        text = json.dumps({"format_version": FORMAT_VERSION, **profile.model_dump()}, allow_nan=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"Profile {profile.name} cannot be saved: {error}. Store only plain JSON in it.") from error
    if len(text) > MAX_BYTES:
        raise InputError(f"Profile {profile.name} is over {MAX_BYTES / 1e6:g} MB. Store less in its settings.")
    files.write_atomically(path, text.encode())
    return path


def load_profile(name: str) -> Profile | None:
    """The profile, or None if there is none of that name."""
    path = profile_path(name)
    return read_profile(path, name) if path.exists() else None


def read_profile(path: Path, name: str) -> Profile:
    cure = "Restore it from a copy, or delete it and calibrate again."
    text = files.read_text(path, MAX_BYTES)
    try:
        table = json.loads(text, parse_constant=_refuse_constant)
    except (ValueError, RecursionError) as error:
        raise InputError(f"The profile {path} is damaged: {error}. {cure}") from error
    version = table.pop("format_version", None) if isinstance(table, dict) else None
    if isinstance(version, int) and version > FORMAT_VERSION:
        raise InputError(f"The profile {path} was saved by a newer gazearm (format {version}). Update gazearm.")
    if version not in (1, FORMAT_VERSION):
        raise InputError(f"The profile {path} is damaged: it has no known format version. {cure}")
    if version == 1 and isinstance(table.get("calibration"), dict):
        table["calibration"]["lowered_below"] = 0.0  # format 1 lacks it, and with 0 the estimates stay as they were
    # A file that was copied or renamed is the profile of its new name.
    if str(table.get("name")).lower() != path.stem.lower():
        table["name"] = name
    try:
        return files.validated(Profile, table, f"The profile {path} is damaged")
    except InputError as error:
        raise InputError(f"{error}. {cure}") from error


def _refuse_constant(word: str) -> None:
    raise ValueError(f"{word} is not a number")
