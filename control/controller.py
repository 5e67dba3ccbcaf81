"""The controller: time and observations in, commands and events out. It has no I/O, threads or clock of its own."""

import math
from dataclasses import replace

from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.interface import Interface, ModeFactory
from gazearm.control.interaction.layout import Layout
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import (
    RIDE_OUT_S,
    Command,
    Event,
    EventKind,
    Move,
    Observation,
    Order,
    SetLimits,
    SetTool,
    Setup,
)
from gazearm.control.routing.hazards import HandCosts
from gazearm.control.routing.motion import Motion, Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.safety.gate import Gate
from gazearm.control.safety.supervisor import PRESS_START, Supervisor
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.hardware.arm import ArmState

GUIDED_SPEED_MM_S = 50.0

_LONGEST_TICK_S = 0.1
_MEANING_OF_A_LOOK = ("mode", "directions", "arrow_inset", "select_by")


class Controller:
    """`mode_factory` puts another way of driving in the mode's place, behind the same gate."""

    def __init__(self, setup: Setup, mode_factory: ModeFactory | None = None) -> None:
        self._mode_factory = mode_factory
        self._events: list[Event] = []
        self._t: float | None = None
        self._guided_to: tuple[float, float, float] | None = None
        self._halted_t = -math.inf
        self._limits_due = True
        self.supervisor = Supervisor(setup, self._announce)
        self.objects = Objects(setup.scene, setup.held)
        self.reason = self.supervisor.reason  # why the arm is not moving, in plain words; empty while it is
        self._build(setup, None)

    @property
    def setup(self) -> Setup:
        """What a new controller needs to carry on from here, stopped."""
        scene = self._setup.scene.model_copy(update={"objects": self.objects.as_scene_objects()})
        latched = self.supervisor.reason if self.supervisor.state == "latched" else None
        model = self.interface.gaze_model
        return replace(self._setup, scene=scene, gaze_model=model, held=self.objects.held, latched=latched)

    @property
    def scene(self) -> Scene:
        return self._setup.scene

    @property
    def settings(self) -> Settings:
        return self._setup.settings

    @property
    def layout(self) -> Layout:
        return self.interface.layout

    @property
    def navigator(self) -> Navigator:
        return self.interface.navigator

    @property
    def gaze(self) -> ScreenPoint | None:
        return self.interface.perception.gaze

    def step(self, now: Observation) -> tuple[list[Command], list[Event]]:
        elapsed_s = 0.0 if self._t is None else min(max(now.t - self._t, 0.0), _LONGEST_TICK_S)
        self._t = now.t
        if now.arm is not None and not now.arm.holding:
            self.objects.held = None  # a reset or a power cut drops the load
        commands: list[Command] = []
        for order in now.orders:
            commands += self._obey(order, now)
        commands += self.supervisor.watch(now)
        if self.supervisor.state != "homing":  # a later order in this tick has called it off
            commands = [command for command in commands if command != "home"]
        if now.arm is not None:
            if self._limits_due:
                commands.append(SetLimits(self.gate.top_speed_mm_s, self.gate.acceleration_mm_s2))
                self._limits_due = False
            commands += self._drive(now, now.arm, elapsed_s, halted="halt" in commands)
        else:
            self._limits_due = True
            self._stand_by()
        events, self._events = self._events, []
        return commands, events

    def _build(self, setup: Setup, before: Interface | None) -> None:
        self._setup = self.supervisor.setup = setup
        self.gate = Gate(setup)
        self._motion = Motion(self.gate.acceleration_mm_s2, setup.scene.levels.carry_z_mm)
        hand_costs = HandCosts(self.gate.top_speed_mm_s, self.gate.acceleration_mm_s2)
        self.interface = Interface(setup, self.objects, hand_costs, self._announce, self._mode_factory, before)
        self._limits_due = True

    def _announce(self, kind: EventKind, detail: str) -> None:
        self._events.append(Event(self._t or 0.0, kind, detail))

    def _obey(self, order: Order, now: Observation) -> list[Command]:
        if order.kind == "configure":
            return self._configure(order, now)
        unknown_load = now.arm is not None and now.arm.holding and self.objects.held is None
        if unknown_load and order.kind in ("start", "guide") and self.supervisor.state == "stopped":
            self.supervisor.refuse("The tool is still on from before. Take hold of any load, then press Let go.")
            return []
        if order.kind == "retry_pick":
            if self.supervisor.state == "running":
                self.interface.retry_pick(now.t)
            else:
                self.supervisor.refuse("Press Start first, then retry the pick.")
        if order.kind == "release" and self.supervisor.state == "stopped" and now.arm and not now.arm.moving:
            self.objects.held = None  # the operator has hold of it
            return [SetTool(self.scene.tool, holding=False)]
        if order.kind == "guide":
            self._guided_to = order.place
        return self.supervisor.obey(order, now)

    def _configure(self, order: Order, now: Observation) -> list[Command]:
        was = self.setup
        setup = replace(
            was,
            scene=order.scene or was.scene,
            settings=order.settings or was.settings,
            gaze_model=order.gaze_model or was.gaze_model,
            aspect=order.aspect or was.aspect,
        )
        if setup.held is not None and setup.held >= len(setup.scene.objects):
            self._announce("refused", "Put down what the arm holds before taking it out of the scene.")
            return []
        self.objects = Objects(setup.scene, setup.held)
        self._build(setup, self.interface)
        # The look that meant "stay" a moment ago may mean "go" now.
        means_more = any(getattr(setup.settings, name) != getattr(was.settings, name) for name in _MEANING_OF_A_LOOK)
        if means_more and self.supervisor.state == "running":
            return self.supervisor.obey(Order("pause", f"The controls have changed. {PRESS_START}"), now)
        return [] if self.supervisor.state == "homing" else ["halt"]

    def _drive(self, now: Observation, arm: ArmState, elapsed_s: float, halted: bool) -> list[Command]:
        moment = self.interface.see(now, arm, elapsed_s)
        self._motion.follow(now.t, arm)
        table, state = now.table, self.supervisor.state
        if table is not None:
            self.objects.see(table)
        unsafe = self.gate.watch(now.t, arm, table, self.objects.load_radius_mm)
        if table is not None and self.gate.trusts_view:
            self.navigator.observe(now.t, table.hands, table.things, self.objects.load_radius_mm)
        elif table is None:
            self.navigator.observe(now.t, (), (), self.objects.load_radius_mm)
        if halted or state not in ("running", "guided"):
            self._stand_by()
            return []
        paused = self.supervisor.pause_reason(now)
        wanted: Wish | SetTool | None = None
        if paused:
            self.interface.cancel()
        else:
            wanted = self._guide(moment) if state == "guided" else self._participant(moment)
        self.reason = paused or self.gate.closed or self.reason
        commands: list[Command] = [wanted] if isinstance(wanted, SetTool) else []
        if (unsafe or paused) and arm.moving:
            # One force-stop is enough while the arm brakes; another goes out in case the first was lost.
            if now.t - self._halted_t > 0.2:
                self._halted_t = now.t
                self._announce("safety_stop", self.reason or "Something was put in the arm's way.")
                commands.append("halt")
        elif isinstance(wanted, Wish) and not self.gate.closed:
            stretch = self._motion.next_stretch(wanted, arm, self.gate)
            verdict = self.gate.admit(stretch, arm) if stretch else None
            if isinstance(verdict, Move):
                self._halted_t, self.reason = -math.inf, ""
                commands.append(verdict)
            elif verdict:
                self.reason = verdict
            elif arm.moving:
                self.reason = ""
        return commands

    def _stand_by(self) -> None:
        self.interface.cancel()
        self.reason = self.supervisor.reason

    def _participant(self, now: Moment) -> Wish | SetTool | None:
        now.barred = bool(self.gate.closed) or now.unseen_s > RIDE_OUT_S
        wanted = self.interface.step(now)
        self.reason = self.interface.reason
        if now.unseen_s > RIDE_OUT_S:
            self.reason = "No gaze: the eyes are closed, the face is out of view or the camera has stopped."
        elif now.looking_away:
            self.reason = "The participant is looking away from the controls."
        else:
            return wanted
        return None

    def _guide(self, now: Moment) -> Wish | None:
        """The operator's own move, such as back to a trial's start."""
        assert self._guided_to
        x, y, z = self._guided_to
        if not now.arm.moving and math.dist((now.arm.x, now.arm.y, now.arm.z), (x, y, z)) < 0.9:
            self.supervisor.arrived()
            self.reason = self.supervisor.reason
            return None
        aim = self.navigator.toward(now.here, (x, y))
        self.reason = "" if aim else "There is no way there: an obstacle, a keep-out zone or a hand is in the way."
        return aim and Wish(*aim, GUIDED_SPEED_MM_S, z if aim == (x, y) else None)
