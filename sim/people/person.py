"""A simulated person's traits, as a TOML file gives them. Screen lengths are fractions of (width, height)."""

import random
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from gazearm import examples
from gazearm.files import FileModel, read_toml

Fraction = Annotated[float, Field(ge=0, le=0.5)]
Seconds = Annotated[float, Field(ge=0, le=10)]


class Person(FileModel):
    format: Literal[1] = 1
    reaction_s: Seconds = 0.3
    sees_late_s: Seconds = 0.1
    anticipation: float = Field(default=0.5, ge=0, le=1)  # how much of their own delay they allow for when stopping
    close_enough_mm: float = Field(default=10, ge=2, le=14)
    stray_every_s: float = Field(default=15, ge=0.5)
    stray_s: tuple[Seconds, Seconds] = (0.2, 0.6)
    dropout_every_s: float = Field(default=4, ge=0.5)
    dropout_s: tuple[Seconds, Seconds] = (0.1, 0.25)
    offset_sd: tuple[Fraction, Fraction] = (0.015, 0.02)  # lasts for the session
    bias_sd: tuple[Fraction, Fraction] = (0.022, 0.033)  # new at each fixation
    jitter_sd: tuple[Fraction, Fraction] = (0.022, 0.033)
    jitter_persistence: float = Field(default=0.88, ge=0, lt=1)
    nystagmus: Fraction = 0  # the sideways drift between flicks
    nystagmus_hz: float = Field(default=3, gt=0, le=15)
    vertical_gain: float = Field(default=1, ge=0, le=1.5)  # 0 for eyes that go only left and right
    shifts_every_s: float | None = Field(default=None, ge=5)  # in their seat, on average; None for never
    shift_sd: tuple[Fraction, Fraction] = (0.08, 0.14)  # of the lasting error after a shift
    varies_by: float = Field(default=0, ge=0, le=1)  # the SD, in logarithms, between people of this kind
    replays_traces: bool = False  # take offset, bias and jitter from real webcam recordings instead
    cognitive_model: str | None = None  # an example's name or a file; without one they know the interface already
    practice_runs: int = Field(default=0, ge=0, le=1000)  # of the model's task, before their first trial

    def individual(self, seed: int) -> Self:
        """One person of this kind: quicker or slower, and more or less precise, than the typical one."""
        rng = random.Random(f"individual {seed}")
        slowness, coarseness = (rng.lognormvariate(0, self.varies_by) for _ in range(2))
        traits: dict[str, object] = {"reaction_s": self.reaction_s * slowness, "varies_by": 0}
        for name in ("offset_sd", "bias_sd", "jitter_sd"):
            traits[name] = tuple(coarseness * sd for sd in getattr(self, name))
        return self.model_copy(update=traits)


def load_person(name_or_path: str | Path) -> Person:
    path = examples.find(name_or_path, "people")
    person = read_toml(path, Person)
    if person.cognitive_model and (beside := path.parent / person.cognitive_model).is_file():
        return person.model_copy(update={"cognitive_model": str(beside.resolve())})
    return person
