"""Everything that goes into and comes out of the controller. Times are seconds on one monotonic clock."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from gazearm.control.play.paper import MOST_BELOW_TABLE_MM, Paper
from gazearm.control.play.playset import Playset
from gazearm.control.safety.reasons import StopCause
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Disc, Point
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import GazeModel, ScreenPoint
from gazearm.hardware.arm import ArmState, ToolName
from gazearm.hardware.linkage import DEFAULT_X_BIAS_MM, HOME_JOINTS_DEG, forward
from gazearm.hardware.table.mapping import USUAL_DELAY_S

TICK_S = 1 / 30
STOPS_WITHIN_S = 0.6  # of losing the gaze
RIDE_OUT_S = 0.22  # a blink this long does not count as losing it, which leaves the rest for braking
LONGEST_ACTION_S = 10.0
STOP_DELAY_S = TICK_S + 0.012  # until the next chance to stop, and from there to the arm
USUAL_LAG_S = USUAL_DELAY_S + STOP_DELAY_S  # from a change on the table until a stop reaches the arm


@dataclass(frozen=True)
class Setup:
    """All that a new controller starts from. With its observations, this decides every command."""

    scene: Scene
    settings: Settings = Settings()  # noqa: RUF009 (frozen)
    gaze_model: GazeModel = GazeModel()  # noqa: RUF009 (frozen)
    real_arm: bool = False
    table_camera: bool = True
    aspect: float = 16 / 9
    x_bias_mm: float = DEFAULT_X_BIAS_MM
    held: int | None = None  # which of the scene's objects the tool is carrying
    latched: str | None = None
    home_mm: tuple[float, float, float] | None = None  # where homing leaves this arm, if not at the usual pose
    stopping_mm: float | None = None  # how far it runs on after a force-stop, if that was measured
    activity: Playset | None = None

    @property
    def pen_paper(self) -> Paper | None:
        """What the pen may come down on. A real arm trusts only paper that was touched at this table."""
        paper = self.activity.paper if self.activity and self.activity.pen else None
        if paper is None or min(z for _, _, z in paper.corners) < self.scene.levels.floor_z_mm - MOST_BELOW_TABLE_MM:
            return None
        return paper if not self.real_arm or (paper.taught_with and paper.taught_with == self.scene.heights) else None

    @property
    def home(self) -> Point:
        return (self.home_mm or forward(*HOME_JOINTS_DEG, self.x_bias_mm))[:2]


@dataclass(frozen=True, slots=True)
class GazeSample:
    t: float
    uv: ScreenPoint | None  # None in a blink or without a face


@dataclass(frozen=True, slots=True)
class TableView:
    """The newest table frame. `t` is when the table looked like this, which is before the frame arrived."""

    t: float
    hands: tuple[Disc, ...] = ()
    things: tuple[Disc, ...] = ()
    objects: tuple[Point | None, ...] = ()  # the scene's objects, where the camera can tell
    problem: str | None = None  # why the view cannot be trusted
    bumped: bool = False  # the tip is not where the arm believes it is


@dataclass(frozen=True, slots=True)
class Pages:
    participant_visible: bool = True
    has_keyboard: bool = True
    responsive: bool = True  # the participant's page is still drawing
    covered: bool = False  # by the operator's overlay or a calibration


OrderKind = Literal[
    "start",
    "pause",
    "emergency_stop",
    "fault",
    "clear",
    "home",
    "switch",
    "second_switch",
    "play",
    "retry_pick",
    "release",
    "guide",
    "configure",
    "head_moved",
]


@dataclass(frozen=True, slots=True)
class Order:
    """From the operator, or from the program on their behalf. `configure` changes whichever parts are given."""

    kind: OrderKind
    reason: str = ""
    place: tuple[float, float, float] | None = None  # for `guide`
    scene: Scene | None = None
    settings: Settings | None = None
    gaze_model: GazeModel | None = None
    aspect: float | None = None
    activity: Playset | None = None
    routine: str | None = None  # for `play`, which is a partner's turn, and for `guide`, which tries it slowly

    @property
    def stops(self) -> bool:
        return self.kind in ("pause", "emergency_stop", "fault")


@dataclass(frozen=True, slots=True)
class Observation:
    t: float
    gaze: GazeSample | None  # the newest, which may be one that was seen before
    arm: ArmState | None  # None while the link is down
    table: TableView | None = None
    pages: Pages = Pages()
    orders: tuple[Order, ...] = ()


@dataclass(frozen=True, slots=True)
class Move:
    """Add a straight stretch from where the arm would otherwise come to rest."""

    x: float
    y: float
    z: float
    speed_mm_s: float


@dataclass(frozen=True, slots=True)
class SetLimits:
    speed_mm_s: float
    acceleration_mm_s2: float


@dataclass(frozen=True, slots=True)
class SetTool:
    tool: ToolName
    holding: bool


Command = Move | SetLimits | SetTool | Literal["halt", "home", "clear_alarms", "forget_homing"]


def sets_arm_going(command: Command) -> bool:
    """Whether a stop that comes after this was decided must keep it from being sent."""
    return isinstance(command, Move | SetTool) or command == "home"


EventKind = Literal[
    # The supervisor's new state.
    "stopped",
    "running",
    "guided",
    "homing",
    "latched",
    "refused",
    "safety_stop",
    # What the participant did.
    "selected",
    "pressed",
    "zoomed",
    "arrived",
    "picked",
    "placed",
    # What was learnt of their gaze, and when it had to be asked for.
    "adapted",
    "cued",
    "cue_followed",
    "cue_ignored",
]
Announce = Callable[[EventKind, str], None]


@dataclass(frozen=True, slots=True)
class Event:
    t: float
    kind: EventKind
    detail: str = ""
    cause: StopCause | None = None  # of a `safety_stop`
