"""All that a page can ask of the session. On the wire each is JSON, with its class's name as `action`."""

from typing import ClassVar, Literal

from pydantic import BaseModel, ConfigDict, Field, JsonValue

Purpose = Literal["calibrate", "validate", "recentre"]
Pacing = Literal["auto", "operator"]


class Request(BaseModel):
    """Carried out by the loop, one after another in the order given. An activity adds its own."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)


class Urgent(Request):
    """Never waits behind a slow request."""

    stops: ClassVar[bool] = True  # it overrules every request to move that came before it


class EmergencyStop(Urgent):
    blank: bool = False  # also darken and silence the participant's page


class Pause(Urgent): ...


class Switch(Urgent):
    stops = False


class SecondSwitch(Request): ...


class Start(Request): ...


class BackToHomePage(Request): ...


class Clear(Request): ...


class Home(Request):
    everyone_is_clear: Literal[True]


class RetryPick(Request): ...


class LetGo(Request): ...


class TableIsClear(Request): ...


class ToggleObject(Request):
    at: tuple[float, float]  # on the participant's screen


class TakeSeat(Request):
    pseudonym: str  # empty for no profile


class ChangeSettings(Request):
    changes: dict[str, JsonValue]


class ShowPicture(Request):
    upload: bytes | None = Field(default=None, repr=False)  # None takes the person's own picture away


class Calibrate(Request):
    purpose: Purpose = "calibrate"
    points: Literal[9, 5, 3] = 9
    paced: Pacing = "auto"


class NextPoint(Request): ...


class RedoPoint(Request):
    index: int


class CancelCalibration(Request): ...


IN_EVERY_SESSION: tuple[type[Request], ...] = (
    *(EmergencyStop, Pause, Switch, SecondSwitch, Start, Clear, Home, RetryPick, LetGo, TableIsClear, ToggleObject),
    *(TakeSeat, ChangeSettings, ShowPicture, Calibrate, NextPoint, RedoPoint, CancelCalibration, BackToHomePage),
)
