"""The product's own controller, gate, driver and firmware, homed and armed, on virtual time."""

from collections import deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from gazearm.control.actuate import actuate
from gazearm.control.controller import Controller
from gazearm.control.interaction.layout import Layout
from gazearm.control.interaction.screen import Screen
from gazearm.control.messages import TICK_S, Command, Event, GazeSample, Observation, Order, Pages, Setup, TableView
from gazearm.control.modes.mode import ModeFactory
from gazearm.control.play.playset import Playset, load_playset
from gazearm.control.scene import Scene
from gazearm.control.scene.geometry import Disc, Point
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.files import validated
from gazearm.gaze.intent.model import GazeModel, ScreenPoint
from gazearm.hardware.dobot.driver import Dobot
from gazearm.hardware.table.mapping import USUAL_DELAY_S
from gazearm.sim.clock import VirtualClock
from gazearm.sim.firmware.firmware import Firmware
from gazearm.sim.firmware.ports import MemoryPort
from gazearm.sim.table.toys import Toys

CAMERA_DELAY_TICKS = round(USUAL_DELAY_S / TICK_S)
_CALIBRATION_ROUNDS = 2
_TICKS_A_POINT = 75

Sink = Callable[[Observation, list[Command], list[Event]], None]
Look = Callable[[ScreenPoint], ScreenPoint | None]  # from where someone means to look to this tick's gaze sample


def recorded_calibration(layout: Layout, look: Look) -> list[tuple[ScreenPoint, list[tuple[float, float, float]]]]:
    """Each calibration point, with rows of (seconds since it appeared, u, v)."""
    shown = []
    for target in layout.calibration_points() * _CALIBRATION_ROUNDS:
        samples = [(tick * TICK_S, look(target)) for tick in range(_TICKS_A_POINT)]
        shown.append((target, [(t, *gaze) for t, gaze in samples if gaze is not None]))
    return shown


class Rig(Screen):
    """Millimetres in the arm's frame. `mode`, `start`, `objects` and `obstacles` override `settings` and `scene`.

    `activity` is a bundled one's name or a file, and brings its own table unless `scene` is given.
    `sink`, if set, is given every tick's observation, commands and events.
    """

    def __init__(
        self,
        mode: str | None = None,
        start: Point | None = None,
        objects: Iterable[Point] | None = None,
        obstacles: Iterable[Disc] | None = None,
        *,
        scene: Scene | None = None,
        settings: Settings | None = None,
        gaze_model: GazeModel | None = None,
        mode_factory: ModeFactory | None = None,
        activity: str | Path | Playset | None = None,
    ) -> None:
        playset = load_playset(activity) if isinstance(activity, str | Path) else activity
        table = (scene or (playset.table if playset else Scene())).model_dump()
        try:
            if start is not None:
                table["start"] = tuple(start)
            if objects is not None:
                table["objects"] = [dict(zip(("x", "y"), item, strict=False)) for item in objects]
            if obstacles is not None:
                table["obstacles"] = [dict(zip(("x", "y", "radius_mm"), item, strict=False)) for item in obstacles]
        except TypeError as error:
            raise InputError(
                "Rig takes start=(x, y), objects=[(x, y), ...] and obstacles=[(x, y, radius), ...]."
            ) from error
        self.scene = validated(Scene, table, "Rig")
        settings = validated(Settings, (settings or Settings()).model_dump() | ({"mode": mode} if mode else {}), "Rig")
        setup = Setup(self.scene, settings, gaze_model or GazeModel(), activity=playset)
        super().__init__(Controller(setup, mode_factory))

        self.clock = VirtualClock()
        levels, places = self.scene.levels, [(item.x, item.y) for item in self.scene.objects]
        self.firmware = Firmware(self.clock, (*self.scene.start, levels.carry_z_mm), places, pick_z_mm=levels.pick_z_mm)
        self.arm = Dobot(MemoryPort(self.firmware), self.clock, assume_homed=True)
        self.toys = Toys(playset, self.scene, self.firmware) if playset else None
        self.t = self.clock.now()
        self.pages = Pages()
        self.sink: Sink | None = None
        self.events: list[Event] = []  # of the last tick
        self._orders = [Order("start")]
        self._seen: deque[tuple[Disc, ...]] = deque([()] * CAMERA_DELAY_TICKS)

    @property
    def tip(self) -> Point:
        """The true position."""
        return self.firmware.tip[:2]

    @property
    def ink(self) -> list[list[Point]]:
        """The strokes that the pen has left, by its true position."""
        return [stroke[:] for stroke in self.toys.ink.strokes] if self.toys and self.toys.ink else []

    def order(self, order: Order) -> None:
        """Give an operator's order, which takes effect in the next tick."""
        self._orders.append(order)

    def calibrate(self, look: Look) -> None:
        """Show the calibration points. Each call of `look` is one tick, and gives a gaze sample or None."""
        shown = recorded_calibration(self.controller.layout, look)
        self.order(Order("configure", gaze_model=GazeModel.from_recording(shown)))

    def step(self, gaze: Sequence[float] | None, hands: Iterable[Sequence[float]] = ()) -> None:
        """One thirtieth of a second. `hands` are true positions, which the controller sees 100 ms late."""
        try:
            uv = None if gaze is None else (float(gaze[0]), float(gaze[1]))
            self._seen.append(tuple((float(x), float(y), float(radius)) for x, y, radius in hands))
        except (TypeError, ValueError, IndexError) as error:
            raise InputError("Rig.step takes gaze as (u, v) or None, and hands as [(x, y, radius), ...].") from error
        self.step_with(GazeSample(self.t, uv), TableView(self.t - CAMERA_DELAY_TICKS * TICK_S, self._seen.popleft()))

    def step_with(self, gaze: GazeSample | None, table: TableView | None) -> None:
        """One tick with the caller's own cameras."""
        now = Observation(self.t, gaze, self.arm.state(), table, self.pages, tuple(self._orders))
        self._orders.clear()
        commands, self.events = self.controller.step(now)
        actuate(self.arm, commands)
        if self.sink:
            self.sink(now, commands, self.events)
        self.t = max(self.t + TICK_S, self.clock.now())
        self.clock.sleep(self.t - self.clock.now())
        if self.toys:
            self.toys.follow(self.t, self.events)
