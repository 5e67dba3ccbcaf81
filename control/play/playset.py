"""An activity's file: routines with their pictures, any paper, and the table on which the simulator plays it."""

import math
from pathlib import Path
from typing import Literal, Self

import tomli_w
from pydantic import Field, model_validator

from gazearm import examples
from gazearm.control.play.paper import Paper
from gazearm.control.scene import Place, Scene
from gazearm.files import FileModel, data_folder, read_toml, validated, write_atomically

MORE, FINISHED = "more", "finished"
ShapeName = Literal["circle", "square", "triangle", "star", "heart"]
SoundName = Literal["chime", "crash", "horn", "boing", "quack", "whistle", "none"]
PictureName = Literal[
    "smile",
    "tower",
    "skittles",
    "car",
    "ball",
    "duck",
    "boat",
    "flower",
    "sun",
    "circle",
    "square",
    "triangle",
    "star",
    "heart",
    "more",
]
Verb = Literal["go", "lower", "push", "lift", "pick", "let go", "press", "draw", "wait"]

_NEEDS = {"go": "to", "push": "to", "draw": "shape"}
_TAKES = {"go": {"to", "scatter_mm"}, "push": {"to"}, "lower": {"height_mm"}, "draw": {"shape"}, "wait": {"picture"}}


class Step(FileModel):
    do: Verb
    to: Place | None = None
    scatter_mm: float | None = Field(default=None, ge=0, le=100)  # each turn goes to another place this near to `to`
    height_mm: float | None = Field(default=None, ge=2, le=150)  # above the table; if not given, that of a pick
    shape: ShapeName | None = None
    picture: PictureName | None = None  # that invites the next look

    @model_validator(mode="after")
    def _has_what_it_needs(self) -> Self:
        given = {key for key, value in self if value is not None} - {"do"}
        if self.do in _NEEDS and _NEEDS[self.do] not in given:
            raise ValueError(f"'{self.do}' needs '{_NEEDS[self.do]}'; add it")
        if extra := given - _TAKES.get(self.do, set()):
            raise ValueError(f"'{self.do}' takes no '{min(extra)}'; remove it")
        return self


class Routine(FileModel):
    name: str = Field(min_length=1, max_length=40)  # which is spoken when it is chosen
    picture: PictureName = "smile"
    sound: SoundName = "chime"
    steps: tuple[Step, ...] = Field(min_length=1, max_length=40)

    @model_validator(mode="after")
    def _starts_somewhere(self) -> Self:
        if self.steps[0].do != "go":
            raise ValueError("the first step must be 'go', because the arm may be anywhere when the routine is chosen")
        if self.name.strip().casefold() in ("", MORE, FINISHED):
            raise ValueError(f"'{self.name}' cannot name a routine; choose another name")
        return self


class Playset(FileModel):
    format: Literal[1] = 1
    pen: bool = False  # one is fitted, and the person may steer it
    paper: Paper | None = None
    routines: tuple[Routine, ...] = Field(default=(), max_length=12)
    table: Scene = Scene()  # used when no scene is given

    @model_validator(mode="after")
    def _hangs_together(self) -> Self:
        names = [routine.name.casefold() for routine in self.routines]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two routines are called '{twice[0]}'; rename one")
        if self.pen and self.paper is None:
            raise ValueError("a pen needs [paper] with its corners; add it")
        return self

    def laid_on(self, scene: Scene) -> Scene:
        """Another table, with this activity's objects on it wherever it has none of its own."""
        added = [
            item
            for item in self.table.objects
            if scene.bounds.depth_mm(item.x, item.y) >= 0
            and all(
                math.hypot(item.x - own.x, item.y - own.y) > item.radius_mm + own.radius_mm for own in scene.objects
            )
        ]
        return validated(Scene, scene.model_dump() | {"objects": [*scene.objects, *added]}, "The scene with its toys")

    def routine(self, name: str) -> Routine | None:
        return next((routine for routine in self.routines if routine.name == name), None)


def saved_playset_path(name: str) -> Path:
    return data_folder() / "activities" / f"{name.lower()}.toml"


def load_playset(name_or_path: str | Path) -> Playset:
    """From a file, from those saved on the page, or from the examples, in that order."""
    saved = saved_playset_path(str(name_or_path))
    is_saved = saved.is_file() and not Path(name_or_path).is_file()
    return read_toml(saved if is_saved else examples.find(name_or_path, "activities"), Playset)


def save_playset(playset: Playset, path: Path) -> None:
    write_atomically(path, tomli_w.dumps(playset.model_dump(mode="json", exclude_none=True)).encode())
