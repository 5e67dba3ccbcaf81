"""Which pages are open, visible and focused, from their heartbeats."""

from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

from gazearm.control.messages import Pages

_RESPONSIVE_S = 0.35
_GONE_S = 2.0


class Heartbeat(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    visible: bool
    focused: bool
    overlay: bool = False
    pointer: tuple[float, float] | None = None
    pointer_still_s: float = Field(default=0.0, ge=0)
    pointer_held: bool = False
    width: int = Field(ge=1, le=20_000)
    height: int = Field(ge=1, le=20_000)


@dataclass(frozen=True, eq=False)
class Page:
    """One connection, told from the others by its identity."""

    role: Literal["participant", "operator"]


@dataclass(frozen=True)
class Opened:
    page: Page


@dataclass(frozen=True)
class Heard:
    page: Page
    beat: Heartbeat
    t: float


@dataclass(frozen=True)
class Closed:
    page: Page


PageNews = Opened | Heard | Closed


class Presence:
    """The newest participant's page is the one that counts."""

    def __init__(self) -> None:
        self._pages: dict[Page, Heard | None] = {}
        self._dropped = False
        self.participant: Page | None = None

    @property
    def heard(self) -> Heard | None:
        """The last from the participant's page."""
        return self._pages[self.participant] if self.participant else None

    @property
    def any_open(self) -> bool:
        return bool(self._pages)

    @property
    def replaced(self) -> tuple[Page, ...]:
        return tuple(page for page in self._pages if page.role == "participant" and page is not self.participant)

    def hear(self, news: PageNews) -> None:
        match news:
            case Opened(page):
                self._pages[page] = None
            case Closed(page):
                del self._pages[page]
            case Heard(page, beat):
                self._pages[page] = news
                self._dropped |= page is self.participant and not beat.visible
        newest = next((page for page in reversed(self._pages) if page.role == "participant"), None)
        self._dropped |= newest is not self.participant
        self.participant = newest

    def take(self, t: float) -> Pages:
        """Once a tick. A reload shows as one tick without the page, however quickly it came back."""
        dropped, self._dropped = self._dropped, False
        focused = any(last and last.beat.focused and t - last.t < _RESPONSIVE_S for last in self._pages.values())
        if (heard := self.heard) is None:
            return Pages(participant_visible=False, has_keyboard=focused)
        visible = heard.beat.visible and t - heard.t < _GONE_S and not dropped
        return Pages(visible, focused, t - heard.t < _RESPONSIVE_S, heard.beat.overlay)
