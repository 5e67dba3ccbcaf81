"""What the activity's panel may ask. A place `at` is (u, v) on its view of the table, and None is where the arm is."""

from pydantic import Base64Bytes, Field

from gazearm.control.play.playset import PictureName, ShapeName, SoundName, Verb
from gazearm.live.keepsakes import Kind
from gazearm.live.requests import Request


class OpenActivity(Request):
    name: str


class PlayRoutine(Request):
    """A partner's turn."""

    name: str


class TeachStep(Request):
    do: Verb
    at: tuple[float, float] | None = None
    shape: ShapeName | None = None


class UndoStep(Request): ...


class TryRoutine(Request): ...


class SaveRoutine(Request):
    name: str
    picture: PictureName = "smile"
    sound: SoundName = "chime"


class RemoveRoutine(Request):
    name: str


class TeachCorner(Request):
    at: tuple[float, float] | None = None


class NewSheet(Request): ...


class AddKeepsake(Request):
    """A file is too large for one message, so it comes in parts."""

    routine: str
    kind: Kind
    part: Base64Bytes = Field(repr=False)
    offset: int
    size: int


class RemoveKeepsakes(Request):
    routine: str


ALL: tuple[type[Request], ...] = (
    *(OpenActivity, PlayRoutine, TeachStep, UndoStep, TryRoutine, SaveRoutine, RemoveRoutine),
    *(TeachCorner, NewSheet, AddKeepsake, RemoveKeepsakes),
)
