"""What the home page may ask. Each is posted as JSON, with its class's name as `action`."""

from datetime import date
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter

from gazearm.live.last_visit import Gaze


class _Asked(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")


class AddPerson(_Asked):
    action: Literal["AddPerson"]
    name: str


class Forget(_Asked):
    action: Literal["Forget"]
    name: str


class RemoveNotes(_Asked):
    action: Literal["RemoveNotes"]
    name: str
    notes: list[tuple[date, str]]


class Play(_Asked):
    action: Literal["Play"]
    person: str
    table: str  # empty for the practice table
    activity: str  # empty for none
    gaze: Gaze


class SetUp(_Asked):
    action: Literal["SetUp"]
    table: str = ""  # to reopen
    practise: bool = False


class RunStudy(_Asked):
    action: Literal["RunStudy"]
    protocol: str
    table: str  # empty for the protocol's own
    gaze: Gaze


class Simple(_Asked):
    action: Literal["EmergencyStop", "CheckAgain", "CloseSession", "Quit"]


Asked = AddPerson | Forget | RemoveNotes | Play | SetUp | RunStudy | Simple
FROM_PAGE: TypeAdapter[Asked] = TypeAdapter(Annotated[Asked, Field(discriminator="action")])
