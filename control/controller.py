"""The controller: time and observations in, commands and events out. It has no I/O, threads or clock of its own."""

import math
from dataclasses import replace

import numpy as np

from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.interface import MODES, Interface, ModeFactory
from gazearm.control.interaction.layout import ARROWS, Layout
from gazearm.control.interaction.phases import Phase
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import Command, Event, GazeSample, Move, Observation, Order, SetLimits, SetTool, Setup
from gazearm.control.modes.mode import Context
from gazearm.control.routing.motion import Motion, Wish
from gazearm.control.routing.navigator import Navigator, grid_direction
from gazearm.control.safety.gate import Gate
from gazearm.control.safety.supervisor import PRESS_START, Supervisor
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.gaze.intent.decoder import ELSEWHERE, IntentDecoder, is_off_screen
from gazearm.gaze.intent.model import Floats, ScreenPoint
from gazearm.hardware.dobot.state import ArmState
from gazearm.planning.directions import neighbour_slip

# Braking from full speed takes 0.33 s more, which keeps a lost face inside 0.6 s.
RIDE_OUT_S = 0.22
GUIDED_SPEED_MM_S = 50.0

_LONGEST_TICK_S = 0.1
_REFINE_AFTER_SAMPLES = 900
_MEANING_OF_A_LOOK = ("mode", "directions", "arrow_inset", "select_by")
_MOST_CONFUSION = 0.4
_LEAST_SLIP = neighbour_slip(0.96)  # even perfect gaze means the wrong arrow now and then


class Controller:
    """`mode_factory` puts another way of driving in the mode's place, behind the same gate."""

    def __init__(self, setup: Setup, mode_factory: ModeFactory | None = None) -> None:
        self._mode_factory = mode_factory
        self._events: list[Event] = []
        self._t: float | None = None
        self._sample_t = self._seen_t = -math.inf
        self._eyes_open = False
        self.gaze: ScreenPoint | None = None
        self._guided_to: tuple[float, float, float] | None = None
        self._halted_t = -math.inf
        self._limits_due = True
        self._unlabelled: list[ScreenPoint] = []
        self.supervisor = Supervisor(setup, self._announce)
        self.objects = Objects(setup.scene, setup.held)
        self.reason = self.supervisor.reason  # why the arm is not moving, in plain words; empty while it is
        self._build(setup)

    @property
    def setup(self) -> Setup:
        """What a new controller needs to carry on from here, stopped."""
        scene = self._setup.scene.model_copy(update={"objects": self.objects.as_scene_objects()})
        latched = self.supervisor.reason if self.supervisor.state == "latched" else None
        return replace(self._setup, scene=scene, held=self.objects.held, latched=latched)

    @property
    def scene(self) -> Scene:
        return self._setup.scene

    @property
    def settings(self) -> Settings:
        return self._setup.settings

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

    def _build(self, setup: Setup) -> None:
        self._setup = self.supervisor.setup = setup
        self.layout = Layout(setup.scene, setup.settings, setup.aspect)
        self.gate = Gate(setup)
        self._motion = Motion(self.gate.acceleration_mm_s2, setup.scene.levels.carry_z_mm)
        self._build_decoder()
        self.navigator = Navigator(setup.scene, self.confusion(), self.gate.top_speed_mm_s)
        context = Context(self.layout, setup.settings, setup.gaze_model, self.navigator, self._announce)
        mode = (self._mode_factory or MODES[setup.settings.mode])(context)
        self.interface = Interface(setup.scene, context, self.objects, mode)
        self._limits_due = True

    def _build_decoder(self) -> None:
        layout = self.layout
        targets = layout.ring | layout.arrows | layout.slots
        self.decoder = IntentDecoder(self._setup.gaze_model, targets, layout.rest_points, layout.rest_extent)
        self._offered: dict[str, float] | None = None

    def confusion(self) -> Floats:
        """The person's confusion between directions, in the planner's order."""
        names = sorted(ARROWS, key=lambda name: grid_direction(self.layout.directions[name]))
        measured = self.decoder.confusion(names)
        # Past this much confusion the berth gains nothing, and a plan would take longer than a tick.
        kept = min(1.0, _MOST_CONFUSION / max(1 - measured.diagonal().min(), 1e-9))
        return np.asarray((kept * measured + (1 - kept) * np.eye(8)) @ _LEAST_SLIP)

    def _announce(self, kind: str, detail: str) -> None:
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
                self.interface.retry_pick()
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
        asleep = self.interface.phase in (Phase.ASLEEP, Phase.CONFIRM_WAKE)
        limit = self.interface.mode.limit
        self.objects = Objects(setup.scene, setup.held)
        self._build(setup)
        self.interface.mode.limit = limit
        if asleep and self.layout.slots:
            self.interface.phase = Phase.ASLEEP
        # The look that meant "stay" a moment ago may mean "go" now.
        means_more = any(getattr(setup.settings, name) != getattr(was.settings, name) for name in _MEANING_OF_A_LOOK)
        if means_more and self.supervisor.state == "running":
            return self.supervisor.obey(Order("pause", f"The controls have changed. {PRESS_START}"), now)
        return [] if self.supervisor.state == "homing" else ["halt"]

    def _drive(self, now: Observation, arm: ArmState, elapsed_s: float, halted: bool) -> list[Command]:
        moment = self._perceive(now, arm, elapsed_s)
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
        if self.gate.closed and state == "running" and self._setup.settings.mode == "step":
            self.interface.mode.held = None
        return commands

    def _stand_by(self) -> None:
        self.interface.cancel()
        self.reason = self.supervisor.reason

    def _perceive(self, now: Observation, arm: ArmState, elapsed_s: float) -> Moment:
        weights = self.interface.weights
        if weights != self._offered:
            self.decoder.offer(weights)
            self._offered = weights
        sample = self._take(now.gaze) if now.gaze is not None and now.gaze.t > self._sample_t else None
        unseen_s = now.t - self._seen_t
        watching_s = elapsed_s if self._eyes_open and unseen_s <= RIDE_OUT_S else 0.0
        switch = any(order.kind == "switch" for order in now.orders)
        label = ELSEWHERE if self.gaze and is_off_screen(self.gaze) else self.decoder.label
        return Moment(
            now.t,
            elapsed_s,
            arm,
            label,
            self.decoder.belief,
            self.decoder.lead,
            self.decoder.margin,
            sample,
            watching_s,
            unseen_s,
            switch,
            self._setup.gaze_model.spread,
        )

    def _take(self, sample: GazeSample) -> ScreenPoint | None:
        gaze = sample.uv if sample.uv and math.isfinite(sample.uv[0] + sample.uv[1]) else None
        self._sample_t, self._eyes_open = sample.t, gaze is not None
        self.decoder.update(gaze)
        if gaze:
            self.gaze, self._seen_t = gaze, sample.t
        return gaze

    def _participant(self, now: Moment) -> Wish | SetTool | None:
        now.barred = bool(self.gate.closed) or now.unseen_s > RIDE_OUT_S
        wanted = self.interface.step(now)
        self.reason = self.interface.reason
        self._adapt(now)
        if now.unseen_s > RIDE_OUT_S:
            self.reason = "No gaze: the eyes are closed, the face is out of view or the camera has stopped."
        elif now.label == ELSEWHERE:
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

    def _adapt(self, now: Moment) -> None:
        """Refine the gaze model by Baum-Welch after each half minute of use, in a quiet moment."""
        if not (self._setup.settings.adapt and self._setup.gaze_model.anchors and len(self.layout.arrows) > 2):
            return
        if now.sample and now.label != ELSEWHERE and len(self._unlabelled) < 2 * _REFINE_AFTER_SAMPLES:
            self._unlabelled.append(now.sample)
        busy = now.arm.moving or self.interface.mode.held or self.interface.mode.dwell.progress
        if len(self._unlabelled) >= _REFINE_AFTER_SAMPLES and not busy:
            self._setup = replace(self._setup, gaze_model=self.decoder.refine(np.array(self._unlabelled)))
            self._unlabelled.clear()
            self._announce("adapted", "")
