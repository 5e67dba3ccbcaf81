"""What the study's panel may ask. Each names whom, and which step, it was showing, so that a late one is refused."""

from typing import Literal

from gazearm.live.requests import Request


class SeatParticipant(Request):
    pseudonym: str
    group: str = ""  # only for someone new


class AboutParticipant(Request):
    participant: str


class Leave(AboutParticipant): ...


class Note(AboutParticipant):
    kind: Literal["note", "adverse"]
    text: str


class Redo(AboutParticipant):
    position: int
    text: str = ""


class TakeBackRedo(AboutParticipant):
    position: int
    text: str = ""


class Amend(AboutParticipant):
    form: str  # the step at which these were first asked
    answers: dict[str, str]
    text: str = ""


class AboutStep(AboutParticipant):
    step: str


class Skip(AboutStep):
    text: str = ""


class Consent(AboutStep):
    given: Literal["consent", "assent"]


class Answers(AboutStep):
    answers: dict[str, str]


class EndBreak(AboutStep): ...


class BeginVisit(AboutStep): ...


class TableChanged(AboutStep): ...


class GoToStart(AboutStep): ...


class ObjectsPlaced(AboutStep): ...


ALL = (
    SeatParticipant,
    Leave,
    Note,
    Redo,
    TakeBackRedo,
    Amend,
    Skip,
    Consent,
    Answers,
    EndBreak,
    BeginVisit,
    TableChanged,
    GoToStart,
    ObjectsPlaced,
)
