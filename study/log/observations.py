"""What a therapist records during free use. Each is an entry in the log, of the kind that `kind` names."""

from typing import Annotated, ClassVar, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

MAX_NOTE_LENGTH = 2000
MAX_GOAL_LENGTH = 200

Level = Literal["none", "spoken", "pointing", "shown", "physical"]
Score = Literal[1, 2, 3, 4]

PROMPTING: dict[Level, str] = {
    "none": "On their own",
    "spoken": "With spoken prompts",
    "pointing": "With pointing",
    "shown": "After being shown",
    "physical": "With physical help",
}
RATINGS: dict[Score, str] = {1: "Not yet", 2: "Beginning", 3: "Often", 4: "Achieved"}


class Observed(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    kind: ClassVar[str]


class Note(Observed):
    kind = "note"
    text: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_NOTE_LENGTH)]


class Prompting(Observed):
    """It holds from now until the next, or until the visit ends."""

    kind = "prompting"
    level: Level


class Rating(Observed):
    """A later rating of the same goal in the same visit replaces this one."""

    kind = "rating"
    goal: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=MAX_GOAL_LENGTH)]
    score: Score


class Playing(Observed):
    """The activity that the segment which has just begun plays."""

    kind = "activity"
    name: str
