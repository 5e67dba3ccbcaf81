"""What every mode of driving shares."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum

from gazearm.control.interaction.hold import HoldLimit
from gazearm.control.interaction.layout import Layout
from gazearm.control.interaction.perception import Perception
from gazearm.control.interaction.reasons import Waiting
from gazearm.control.interaction.selection import Dwell, Moment
from gazearm.control.messages import Announce, SetTool
from gazearm.control.routing.motion import Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.safety.reasons import Reason
from gazearm.control.scene.geometry import Point
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import GazeModel


class Trip(Enum):
    """How far a move to `Mode.goal` has got. A state that waits for a tick has that tick's slot as its value."""

    NONE = "none"
    DOUBTED = "bottom_first"  # the choice may have been only a look, so it takes one tick more
    OFFERED = "bottom_second"
    UNDER_WAY = "under way"  # it needs no look at an arrow to go on


CONFIRMED = {Trip.DOUBTED: Trip.OFFERED, Trip.OFFERED: Trip.UNDER_WAY}


@dataclass(frozen=True)
class Context:
    layout: Layout
    settings: Settings
    navigator: Navigator
    perception: Perception
    announce: Announce

    @property
    def model(self) -> GazeModel:
        return self.perception.model


class Mode(ABC):
    """A mode says where the person wishes the arm to go. Whether it may is not its business."""

    idle_reason = Waiting.FOR_ARROW

    def __init__(self, context: Context) -> None:
        self.context = context
        self.dwell = Dwell(context.settings.select_by != "dwell")
        self.limit = HoldLimit()
        self.view = context.layout.overview
        self.objects: Sequence[Point] = ()  # those that could be a goal
        self.held: str | None = None  # the arrow that is driving
        self.goal: Point | None = None  # what the person is thought to want
        self.confidence = 0.0
        self.trip = Trip.NONE
        self.action_began_t: float | None = None  # while set, `act` is called in place of `step`, and needs no gaze
        self.reason: Waiting | Reason = self.idle_reason
        self.trouble = ""  # what cut its last action short

    @property
    def asking(self) -> bool:
        """Waiting for the person to confirm `goal`."""
        return self.trip in CONFIRMED

    @abstractmethod
    def step(self, now: Moment) -> Wish | None: ...

    def act(self, now: Moment) -> Wish | SetTool | None:
        """Carry on with the action that `step` began."""
        return None

    def take_over(self, before: "Mode") -> None:
        """From the same kind of mode, after a change of scene or settings."""
        self.limit = before.limit

    def arrow_sense(self) -> dict[str, float]:
        """How much sense a look at each arrow would make now, where that is not the usual 1."""
        return {}

    def cancel(self) -> None:
        """Drop whatever is under way."""
        self.held = self.goal = self.action_began_t = None
        self.trip, self.confidence = Trip.NONE, 0.0
        self.dwell.progress.clear()

    def confirm(self) -> None:
        self.trip = CONFIRMED[self.trip]

    def is_chosen(self, now: Moment) -> bool:
        """Whether a look counts as a choice. With a switch it takes a press, so resting the eyes there does not."""
        return self.context.settings.select_by == "dwell" or now.switch or self.held is not None

    def hold_is_over(self, label: str, drives: bool, now: Moment) -> bool:
        """Call every tick. `drives` says whether the look at `label` is moving the arm, or about to."""
        over = self.limit.spent(label, drives, now) and drives
        if over:
            self.cancel()
            self.reason = self.limit.reason
        return over

    def stuck(self) -> None:
        """Note that there is no way to go."""
        self.reason = Reason.HAND_IN_THE_WAY if self.context.navigator.hands_matter else Waiting.NO_WAY


ModeFactory = Callable[[Context], Mode]
