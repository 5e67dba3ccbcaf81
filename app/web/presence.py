"""Which pages are open, visible and focused, from their heartbeats."""

import threading
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from gazearm.control.messages import Pages

Role = Literal["participant", "operator"]

_RESPONSIVE_S = 0.35
_GONE_S = 2.0


class Heartbeat(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    visible: bool
    focused: bool
    overlay: bool = False
    pointer: tuple[float, float] | None = None
    width: int = Field(ge=1, le=20_000)
    height: int = Field(ge=1, le=20_000)


@dataclass(eq=False)
class Page:
    role: Role
    beat: Heartbeat | None = None
    beat_t: float = float("-inf")

    @property
    def shows_console(self) -> bool:
        return self.role == "operator" or bool(self.beat and self.beat.overlay)


class Presence:
    """The newest participant page is the one that counts."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._pages: list[Page] = []
        self._dropped = False
        self.participant: Page | None = None

    def join(self, role: Role) -> Page:
        page = Page(role)
        with self._lock:
            self._pages.append(page)
            self._choose_participant()
        return page

    def leave(self, page: Page) -> None:
        with self._lock:
            self._pages.remove(page)
            self._choose_participant()

    def beat(self, page: Page, beat: Heartbeat, t: float) -> None:
        with self._lock:
            page.beat, page.beat_t = beat, t
            self._dropped |= page is self.participant and not beat.visible

    def take(self, t: float, calibrating: bool) -> Pages:
        """For the control loop. A reload shows as one tick without the page, however quickly it came back."""
        with self._lock:
            dropped, self._dropped = self._dropped, False
            page = self.participant
            focused = any(
                other.beat and other.beat.focused and t - other.beat_t < _RESPONSIVE_S for other in self._pages
            )
            if page is None or page.beat is None:
                return Pages(participant_visible=False, has_keyboard=focused)
            visible = page.beat.visible and t - page.beat_t < _GONE_S and not dropped
            return Pages(visible, focused, t - page.beat_t < _RESPONSIVE_S, page.beat.overlay or calibrating)

    def _choose_participant(self) -> None:
        newest = next((page for page in reversed(self._pages) if page.role == "participant"), None)
        self._dropped |= newest is not self.participant
        self.participant = newest
