"""How far this computer's arm runs on after a force-stop, as `gazearm arm check` measured it."""

from pathlib import Path
from typing import Literal

from pydantic import Field

from gazearm.files import FileModel, data_folder, read_toml, validated, write_atomically


class _Measured(FileModel):
    format: Literal[1] = 1
    stopping_mm: float = Field(ge=0, le=1000)


def stopping_path() -> Path:
    return data_folder() / "arm.toml"


def save_stopping_mm(stopping_mm: float) -> None:
    measured = validated(_Measured, {"stopping_mm": stopping_mm}, "The stopping distance")
    text = f"# Written by 'gazearm arm check'.\nformat = 1\nstopping_mm = {measured.stopping_mm:.1f}\n"
    write_atomically(stopping_path(), text.encode())


def saved_stopping_mm() -> float | None:
    """From `STOPPING_FROM_MM_S`. None if no real arm has been checked here."""
    return read_toml(stopping_path(), _Measured).stopping_mm if stopping_path().exists() else None
