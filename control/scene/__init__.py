"""A table set-up: where the arm may go, what is on the table, and where the person sits."""

import contextlib
import math
import re
from pathlib import Path
from typing import Annotated, Literal, Self

import tomli_w
from pydantic import Field, model_validator

from gazearm import examples
from gazearm.control.scene.room import with_room
from gazearm.errors import InputError
from gazearm.files import FileModel, data_folder, read_text, read_toml, write_atomically
from gazearm.hardware.table.mapping import CameraMapping

Millimetres = Annotated[float, Field(ge=-2000, le=2000)]
Place = tuple[Millimetres, Millimetres]
Memory = Literal["occupancy", "utility", "detour", "none"]

# What comes before a line's comment, in which a string may hold a #; and the comment, if TOML allows its characters.
_COMMENTED_LINE = re.compile(r"""(?m)^((?:[^#"'\n]|"(?:\\.|[^"\\\n])*"|'[^'\n]*')*)#([^\0-\b\n-\x1f\x7f]*)$""")


class Bounds(FileModel):
    """The ring sector, around the arm's base, that the tip stays in."""

    inner_mm: float = Field(default=165, ge=120, le=300)
    outer_mm: float = Field(default=308, ge=150, le=330)
    half_angle_deg: float = Field(default=65, ge=10, le=85)

    @model_validator(mode="after")
    def _has_room(self) -> Self:
        if self.outer_mm < self.inner_mm + 30:
            raise ValueError("outer_mm must be at least 30 more than inner_mm")
        return self

    def depth_mm(self, x: float, y: float) -> float:
        """How far inside a point is; negative outside."""
        radius_mm = math.hypot(x, y)
        to_side_mm = radius_mm * (math.radians(self.half_angle_deg) - abs(math.atan2(y, x)))
        return min(radius_mm - self.inner_mm, self.outer_mm - radius_mm, to_side_mm)


class Heights(FileModel):
    """Wrist heights for the fitted tool: touching the table, holding an object that stands on it, and travelling."""

    floor_z_mm: float = Field(ge=-120, le=100)
    pick_z_mm: float = Field(ge=-120, le=120)
    carry_z_mm: float = Field(ge=-120, le=150)

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.pick_z_mm < self.floor_z_mm + 2:
            raise ValueError("pick_z_mm must be at least 2 above floor_z_mm, or the tool would press into the table")
        if self.carry_z_mm < 2 * self.pick_z_mm - self.floor_z_mm + 5:
            raise ValueError("carry_z_mm is too low to carry one object over another; raise it")
        return self


SIMULATED_HEIGHTS = Heights(floor_z_mm=-70, pick_z_mm=-45, carry_z_mm=0)


class Limits(FileModel):
    speed_mm_s: float = Field(default=100, ge=5, le=100)
    acceleration_mm_s2: float = Field(default=400, ge=100, le=400)


class TableObject(FileModel):
    """Something to reach for and pick up. `marker` is the number of an ArUco marker on top of it."""

    x: Millimetres
    y: Millimetres
    name: str = Field(default="", max_length=60)
    radius_mm: float = Field(default=12.5, gt=0, le=60)
    marker: int | None = Field(default=None, ge=0, lt=1000)


class Obstacle(FileModel):
    """A low, fixed thing. The tip goes round it; the links may pass over it."""

    x: Millimetres
    y: Millimetres
    radius_mm: float = Field(gt=0, le=500)


class KeepOut(FileModel):
    """A polygon that no part of the arm enters, at any height."""

    corners: tuple[Place, ...] = Field(min_length=3, max_length=100)


class SimulatedHand(FileModel):
    """A hand that comes from `origin` towards `reach`. Only the simulator reads these."""

    motion: Literal["swing", "dart", "rest", "wander"]
    origin: Place
    reach: Place
    radius_mm: float = Field(default=40, gt=0, le=150)
    speed_mm_s: float = Field(default=200, gt=0, le=3000)
    enters_s: float = Field(default=0, ge=0)
    pause_s: float = Field(default=2, ge=0)
    leaves_s: float | None = Field(default=None, ge=0)


class Devices(FileModel):
    """What `gazearm run` uses with this scene unless told otherwise, written as its options are."""

    arm: str = Field(default="sim", max_length=200)
    gaze: str = Field(default="webcam", max_length=200)
    table_camera: str | None = Field(default=None, max_length=200, coerce_numbers_to_str=True)


class Scene(FileModel):
    format: Literal[1] = 1
    seat: Literal["front", "behind", "left", "right"] = "front"
    tool: Literal["suction", "gripper"] = "suction"
    memory: Memory = "occupancy"
    start: Place = (235, 0)
    devices: Devices = Devices()
    bounds: Bounds = Bounds()
    heights: Heights | None = None
    limits: Limits = Limits()
    table_camera: CameraMapping | None = None
    objects: tuple[TableObject, ...] = Field(default=(), max_length=40)
    obstacles: tuple[Obstacle, ...] = Field(default=(), max_length=100)
    keep_out: tuple[KeepOut, ...] = Field(default=(), max_length=20)
    hands: tuple[SimulatedHand, ...] = Field(default=(), max_length=10)

    @model_validator(mode="after")
    def _places_are_on_the_table(self) -> Self:
        places = [("start", self.start)]
        places += [(f"objects #{index + 1}", (item.x, item.y)) for index, item in enumerate(self.objects)]
        for label, (x, y) in places:
            if self.bounds.depth_mm(x, y) < -1e-6:
                raise ValueError(
                    f"{label} at ({x:g}, {y:g}) is outside the bounds; move it to {self.bounds.inner_mm:g}-"
                    f"{self.bounds.outer_mm:g} mm from the base, within ±{self.bounds.half_angle_deg:g}°"
                )
        return self

    @property
    def facing(self) -> tuple[float, float]:
        """The way the person faces, in the arm's frame. "left" is a seat on the arm's left."""
        return {"front": (-1, 0), "behind": (1, 0), "left": (0, -1), "right": (0, 1)}[self.seat]

    @property
    def levels(self) -> Heights:
        """The taught heights. Only a simulated arm runs without any."""
        return self.heights or SIMULATED_HEIGHTS


def saved_scene_path(name: str) -> Path:
    return data_folder() / "scenes" / f"{name.lower()}.toml"


def load_scene(name_or_path: str | Path) -> Scene:
    """A scene from a file, from those that `gazearm setup` saved, or from the examples, in that order."""
    path = examples.find(name_or_path, "scenes")
    return with_room(read_toml(path, Scene), str(path))


def example_scene(name: str) -> Scene:
    """The bundled scene, even if a file or a saved set-up has its name."""
    return load_scene(examples.bundled(name, "scenes"))


def save_scene(scene: Scene, path: Path, comments_from: Path | None = None) -> None:
    """The comments in `comments_from`, or else in the file that is replaced, are gathered at the top."""
    comments = ""
    with contextlib.suppress(InputError):  # there is no such file, or it is no text
        for entry, comment in _COMMENTED_LINE.findall(read_text(comments_from or path)):
            key = re.search(r"\w+", entry)
            comments += f"# {key[0]}:{comment}\n" if key else f"#{comment}\n"
    write_atomically(path, (comments + tomli_w.dumps(scene.model_dump(mode="json", exclude_none=True))).encode())
