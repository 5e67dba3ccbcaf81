"""What the console's card for a visit may ask, and what the home page may."""

from pydantic import Field

from gazearm.live.requests import Request
from gazearm.study.log.observations import Level, Score


class BeginVisit(Request):
    person: str
    activity: str  # empty for none


class AboutVisit(Request):
    visit: int  # so that what was typed of one person is never kept for the next


class AddNote(AboutVisit):
    text: str


class RemoveNote(AboutVisit):
    text: str


class SetPrompting(AboutVisit):
    level: Level | None  # None takes back what was recorded


class SetGoal(AboutVisit):
    goal: str


class Rate(AboutVisit):
    score: Score | None  # None takes the rating back


class SetTimer(AboutVisit):
    minutes: int = Field(ge=0, le=120)


class SaveObjects(Request): ...


ALL: tuple[type[Request], ...] = (AddNote, RemoveNote, SetPrompting, SetGoal, Rate, SetTimer, SaveObjects)
