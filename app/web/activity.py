"""Something that a session is for, beyond free use: the demo, a study, a replay or the set-up."""

from typing import Any

from pydantic import JsonValue

from gazearm.control.messages import Event, Observation
from gazearm.errors import InputError


class Activity:
    script: str | None = None  # a module in pages/ that draws this activity's panel in the console

    @property
    def objects_may_change(self) -> bool:
        """Whether the operator may add and remove objects by clicking. An activity with a panel lays its own table."""
        return self.script is None

    def tick(self, now: Observation, events: list[Event]) -> None:
        """After each step of the controller, on the control loop. It must be quick."""

    def act(self, name: str, value: JsonValue) -> None:
        """An action from the panel, on a worker thread, one at a time. An InputError is shown to the operator."""
        raise InputError(f"There is no action called '{name}'. Reload the page.")

    def panel(self) -> dict[str, Any]:
        """What the script draws."""
        return {}

    def overlay(self) -> dict[str, Any]:
        """For the participant's page: `caption` (text), `target` (x, y) and `marks` (a list of x, y, label)."""
        return {}

    def download(self, name: str) -> tuple[bytes, str] | None:
        """A file for the panel, at /activity/NAME, with its media type."""
        return None

    def why_not_start(self) -> str | None:
        return None

    def close(self) -> None: ...
