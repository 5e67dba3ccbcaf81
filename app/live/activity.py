"""What a session is for. The base class is free use; the demo, set-up, a study and a replay build on it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from gazearm.control.messages import Event, Observation
from gazearm.errors import InputError
from gazearm.live.requests import Request


@dataclass(frozen=True)
class File:
    """Served at /file/NAME or /file/NAME/PART. `make` takes the part on a worker, so it holds only frozen values."""

    media_type: str
    make: Callable[[str], bytes | None]


@dataclass(frozen=True)
class Banner:
    tone: Literal["calm", "go", "wait", "alarm"]
    heading: str
    text: str = ""


class Activity:
    """Every method runs on the loop, and must be quick. Those that describe it change nothing."""

    script: ClassVar[str | None] = None  # a module in web/pages that draws its panel in the console
    requests: ClassVar[tuple[type[Request], ...]] = ()  # what that panel may ask
    logs_turns: ClassVar[bool] = True  # each turn in the seat is one trial of the log, unless it makes its own trials
    objects_may_change: ClassVar[bool] = True  # the operator may add and remove them

    def tick(self, now: Observation, events: list[Event]) -> None:
        """After each step of the controller."""

    async def carry_out(self, request: Request) -> None:
        """One of `requests`. Await whatever is slow, and raise InputError to refuse."""
        raise InputError("That cannot be done here. Reload the page.")

    def why_not(self, request: Request) -> str | None:
        """Refuse any request that is not urgent, before it is carried out."""
        return None

    def why_not_start(self) -> str | None:
        return None

    def banner(self) -> Banner | None:
        """In place of the arm's state, at the top of the console."""
        return None

    def panel(self) -> dict[str, Any]:
        """What the script draws."""
        return {}

    def overlay(self) -> dict[str, Any]:
        """For the participant's page: `caption` (text), `target` (x, y) and `marks` (a list of x, y, label)."""
        return {}

    def files(self) -> Mapping[str, File]:
        return {}
