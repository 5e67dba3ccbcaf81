"""What a session is for. The base class only lets the arm be steered; a visit, set-up and the rest build on it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

from gazearm.control.messages import Event, Observation
from gazearm.errors import InputError
from gazearm.live.requests import Request
from gazearm.study.log.observations import Observed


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
    aims_camera: ClassVar[bool] = False  # that panel follows the table camera, even over a still table
    objects_may_change: ClassVar[bool] = True  # the operator may add and remove them

    @property
    def logs_turns(self) -> bool:
        """Whether each turn in the seat is one trial of the log. A study makes its own trials."""
        return True

    def opening_entries(self) -> Sequence[Observed]:
        """For the log, as each such trial begins."""
        return ()

    def tick(self, now: Observation, events: list[Event]) -> None:
        """After each step of the controller."""

    async def carry_out(self, request: Request) -> None:
        """One of `requests`. Await whatever is slow, and raise InputError to refuse."""
        raise InputError("That cannot be done here. Reload the page.")

    async def leave(self) -> None:
        """The arm is paused, and the operator is going back to the home page."""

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
