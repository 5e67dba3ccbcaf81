"""What every mode of driving shares."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from gazearm.control.interaction.layout import Layout
from gazearm.control.interaction.selection import Dwell, HoldLimit, Moment
from gazearm.control.messages import Announce
from gazearm.control.routing.motion import Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.scene.geometry import Point
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import GazeModel

HOLD_OVER = "That look has driven for 6 seconds. A look away will let it start again."


@dataclass(frozen=True)
class Context:
    layout: Layout
    settings: Settings
    model: GazeModel
    navigator: Navigator
    announce: Announce


class Mode(ABC):
    """A mode says where the person wishes the arm to go. Whether it may is not its business."""

    def __init__(self, context: Context) -> None:
        self.context = context
        self.dwell = Dwell(context.settings.select_by == "switch")
        self.limit = HoldLimit()
        self.view = context.layout.overview
        self.objects: Sequence[Point] = ()  # those that could be a goal
        self.held: str | None = None  # the arrow that is driving
        self.goal: Point | None = None  # what the person is thought to want
        self.confidence = 0.0
        self.asking = False  # waiting for the person to confirm `goal`
        self.travelling = False  # on the way there, needing no look to go on
        self.idle_reason = "Waiting for a look at an arrow."
        self.reason = self.idle_reason

    @abstractmethod
    def step(self, now: Moment) -> Wish | None: ...

    def cancel(self) -> None:
        """Drop whatever is under way."""
        self.held = self.goal = None
        self.asking = self.travelling = False
        self.confidence = 0.0
        self.dwell.progress.clear()

    def confirm(self) -> None:
        self.asking, self.travelling = False, True

    def stuck(self) -> None:
        """Note that there is no way to go."""
        if self.context.navigator.hands_matter:
            self.reason = "Waiting: a hand is in the way."
        else:
            self.reason = "There is no way on: the edge of the workspace, an obstacle or a keep-out zone is there."
