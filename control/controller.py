"""The controller: time and observations in, commands and events out. It has no I/O, threads or clock of its own."""

import math
from dataclasses import replace

from gazearm.control.guided import Guided
from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.interface import Interface
from gazearm.control.interaction.layout import Layout
from gazearm.control.interaction.selection import Moment
from gazearm.control.load import Load
from gazearm.control.messages import Command, Event, EventKind, Move, Observation, Order, SetLimits, SetTool, Setup
from gazearm.control.modes.mode import ModeFactory
from gazearm.control.modes.own import ModeFailed
from gazearm.control.play.choose import Choose
from gazearm.control.play.playset import Playset
from gazearm.control.routing.hazards import HandCosts
from gazearm.control.routing.motion import ARRIVED_MM, Motion, Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.control.safety.gate import Gate
from gazearm.control.safety.limit import Attention, Verdict
from gazearm.control.safety.reasons import Reason, StopCause
from gazearm.control.safety.states import State
from gazearm.control.safety.supervisor import Supervisor
from gazearm.control.scene import Scene
from gazearm.control.settings import Settings
from gazearm.errors import InputError
from gazearm.gaze.intent.model import ScreenPoint
from gazearm.hardware.arm import ArmState

_LONGEST_TICK_S = 0.1
_HALT_AGAIN_S = 0.2  # one force-stop is enough while the arm brakes; another goes out in case the first was lost
_GIVING_UP_SHOWS_S = 4.0
_CANCELLING = (StopCause.PAGE, StopCause.KEYBOARD, StopCause.ACTION_TIME)  # for anything else, a choice can wait
_MEANING_OF_A_LOOK = ("mode", "directions", "arrow_inset", "select_by", "pictures", "area")


class Controller:
    """`mode_factory` puts another way of driving in the mode's place, behind the same gate."""

    def __init__(self, setup: Setup, mode_factory: ModeFactory | None = None) -> None:
        self._mode_factory = mode_factory
        self._events: list[Event] = []
        self._now: Observation | None = None
        self._guided: Guided | None = None
        self._halted_t = self._gave_up_t = -math.inf
        self._limits_due = True
        self._load = Load()
        self.supervisor = Supervisor(setup, self._announce)
        self.objects = Objects(setup.scene, setup.held)
        self.reason: str = self.supervisor.reason  # why the arm is not moving, in plain words; empty while it is
        self._build(setup, None)

    @property
    def setup(self) -> Setup:
        """What a new controller needs to carry on from here, stopped."""
        scene = self._setup.scene.model_copy(update={"objects": self.objects.as_scene_objects()})
        latched = self.supervisor.reason if self.supervisor.state is State.LATCHED else None
        model = self.interface.gaze_model
        return replace(self._setup, scene=scene, gaze_model=model, held=self.objects.held, latched=latched)

    @property
    def scene(self) -> Scene:
        return self._setup.scene

    @property
    def settings(self) -> Settings:
        return self._setup.settings

    @property
    def activity(self) -> Playset | None:
        return self._setup.activity

    @property
    def layout(self) -> Layout:
        return self.interface.layout

    @property
    def navigator(self) -> Navigator:
        return self.interface.navigator

    @property
    def gaze(self) -> ScreenPoint | None:
        return self.interface.perception.gaze

    @property
    def waits_for_hand(self) -> bool:
        return self.reason in (Reason.HAND_NEAR, Reason.HAND_IN_THE_WAY)

    @property
    def ready(self) -> bool:
        """The arm is stopped, and Start would be obeyed."""
        return self._now is not None and self.supervisor.would_start(self._now)

    def step(self, now: Observation) -> tuple[list[Command], list[Event]]:
        elapsed_s = min(max(now.t - self._now.t, 0.0), _LONGEST_TICK_S) if self._now else 0.0
        self._now = now
        if now.arm is not None:
            if self._load.follow(self.objects, now.arm):
                self.interface.cancel()
                self._announce("refused", Reason.STILL_HELD)
            self.supervisor.load_is_known = self.objects.held is not None or not now.arm.holding
        commands: list[Command] = []
        for order in now.orders:
            commands += self._obey(order, now)
        commands += self.supervisor.watch(now)
        if self.supervisor.state is not State.HOMING:  # a later order in this tick has called it off
            commands = [command for command in commands if command != "home"]
        if now.arm is not None:
            if self._limits_due:
                commands.append(SetLimits(self.gate.top_speed_mm_s, self.gate.acceleration_mm_s2))
                self._limits_due = False
            commands += self._drive(now, now.arm, elapsed_s, halted="halt" in commands or "clear_alarms" in commands)
        else:
            self._limits_due = True
            self._stand_by()
        events, self._events = self._events, []
        return commands, events

    def _build(self, setup: Setup, before: Interface | None) -> None:
        self._setup = self.supervisor.setup = setup
        self.gate = Gate(setup)
        self._motion = Motion(self.gate.acceleration_mm_s2, setup.scene.levels.carry_z_mm)
        self._hand_costs = HandCosts(self.gate.top_speed_mm_s, self.gate.braking_mm_s2)
        self.interface = Interface(setup, self.objects, self._hand_costs, self._announce, self._mode_factory, before)
        self._limits_due = True

    def _announce(self, kind: EventKind, detail: str, cause: StopCause | None = None) -> None:
        self._events.append(Event(self._now.t if self._now else 0.0, kind, str(detail), cause))

    def _obey(self, order: Order, now: Observation) -> list[Command]:
        state, mode = self.supervisor.state, self.interface.mode
        match order.kind:
            case "configure":
                return self._configure(order, now)
            case "retry_pick" if state is State.RUNNING:
                self.interface.retry_pick(now.t)
            case "retry_pick":
                self.supervisor.refuse(Reason.START_FIRST)
            case "release" if state is State.STOPPED:
                self._load.ask_to_let_go(now.t)
            case "release":
                self._announce("refused", Reason.PAUSE_FIRST)
            case "guide":
                try:
                    self._guided = Guided(order, self._setup, self.objects)
                except InputError as error:
                    self._announce("refused", str(error))
                    return []
            case "play" if state is State.RUNNING and isinstance(mode, Choose) and order.routine:
                mode.play_for_partner(order.routine, now.t)
            case "play":
                self._announce("refused", Reason.PICTURES_FIRST)
            case "start" if isinstance(mode, Choose):
                mode.welcome_back()
            case _ if order.stops:
                self._load.keep()
        return self.supervisor.obey(order, now)

    def _configure(self, order: Order, now: Observation) -> list[Command]:
        was = self.setup
        setup = replace(
            was,
            scene=order.scene or was.scene,
            settings=order.settings or was.settings,
            gaze_model=order.gaze_model or was.gaze_model,
            aspect=order.aspect or was.aspect,
            activity=order.activity or was.activity,
        )
        if setup.held is not None and setup.held >= len(setup.scene.objects):
            self._announce("refused", Reason.PUT_DOWN_FIRST)
            return []
        self.objects = Objects(setup.scene, setup.held)
        self._build(setup, self.interface)
        # The look that meant "stay" a moment ago may mean "go" now.
        means_more = any(getattr(setup.settings, name) != getattr(was.settings, name) for name in _MEANING_OF_A_LOOK)
        tries_old_routine = self.supervisor.state is State.GUIDED and self._guided and self._guided.run
        if tries_old_routine or ((means_more or order.activity) and self.supervisor.state is State.RUNNING):
            return self.supervisor.obey(Order("pause", Reason.CONTROLS_CHANGED), now)
        return [] if self.supervisor.state is State.HOMING else ["halt"]

    def _drive(self, now: Observation, arm: ArmState, elapsed_s: float, halted: bool) -> list[Command]:
        moment, state = self.interface.see(now, arm, elapsed_s), self.supervisor.state
        verdict = self._watch(now, moment)
        if state is not State.STOPPED:
            self._load.keep()
        if halted or state not in (State.RUNNING, State.GUIDED):
            self._stand_by()
            return self._let_go(arm) if self._load.is_to_be_let_go(now.t) and not halted else []
        wanted: Wish | SetTool | None = None
        if verdict.halt in _CANCELLING:
            self.interface.cancel()
        else:
            try:
                wanted = self._guide(moment, verdict) if state is State.GUIDED else self._participant(moment, verdict)
            except ModeFailed as failure:
                commands = self.supervisor.obey(Order("fault", str(failure)), now)
                self._stand_by()
                return commands
        if not verdict.speed_mm_s:
            return self._hold(verdict, moment)
        return self._send(wanted, arm) if wanted else []

    def _watch(self, now: Observation, moment: Moment) -> Verdict:
        """Show this tick to the gate, and to those that plan by it."""
        table, load_radius_mm = now.table, self.objects.load_radius_mm
        participant = None
        if self.supervisor.state is State.RUNNING:
            participant = Attention(moment.unseen_s, moment.looking_away, self.interface.action_began_t)
        steered = participant is not None and participant.action_began_t is None
        self._motion.follow(now.t, moment.arm, moment.unseen_s if steered else 0.0)
        verdict = self.gate.watch(now, moment.arm, load_radius_mm, participant)
        if table is None:
            self.navigator.observe(now.t, (), (), load_radius_mm)
            return verdict
        self.objects.see(table)
        if self.gate.trusts_view:
            self._hand_costs.follow(self.gate.sighting.lag_s)
            self.navigator.observe(now.t, table.hands, table.things, load_radius_mm)
        return verdict

    def _stand_by(self) -> None:
        self.interface.cancel()
        self.reason = self.supervisor.reason

    def _hold(self, verdict: Verdict, now: Moment) -> list[Command]:
        self.reason = self.interface.worded(verdict.reason)
        if verdict.halt is StopCause.ACTION_TIME:
            self._gave_up_t = now.t
            self._announce("refused", verdict.reason)
        if not (verdict.halt and now.arm.moving and now.t - self._halted_t > _HALT_AGAIN_S):
            return []
        if now.arm.ahead_mm > ARRIVED_MM:  # and not all but at rest, or braking from an earlier stop
            self._announce("safety_stop", verdict.reason, verdict.halt)
        self._halted_t = now.t
        return ["halt"]

    def _send(self, wanted: Wish | SetTool, arm: ArmState) -> list[Command]:
        if isinstance(wanted, SetTool):
            answer: Move | SetTool | Verdict = self.gate.admit_tool(wanted)
        elif stretch := self._motion.next_stretch(wanted, arm, self.gate):
            answer = self.gate.admit(stretch)
        else:
            self.reason = "" if arm.moving else self.reason
            return []
        if isinstance(answer, Verdict):
            self.reason = answer.reason
            return []
        if isinstance(answer, Move):
            self._halted_t = self._gave_up_t = -math.inf
            self.reason = ""
        return [answer]

    def _let_go(self, arm: ArmState) -> list[Command]:
        """The operator has hold of the load."""
        answer = self.gate.admit_tool(SetTool(self.scene.tool, holding=False), by_operator=True)
        if isinstance(answer, Verdict):
            return []
        self._load.keep()
        if self.objects.held is not None:
            self.objects.places[self.objects.held], self.objects.held = (arm.x, arm.y), None
        return [answer]

    def _participant(self, now: Moment, verdict: Verdict) -> Wish | SetTool | None:
        if not self.navigator.grid.has_room:
            self.interface.cancel()
            self.reason = Reason.NO_ROOM
            return None
        # A mode judges a look away for itself: a step or a hold may outlast a glance.
        now.barred = not verdict.speed_mm_s and verdict.reason != Reason.LOOKING_AWAY
        now.top_speed_mm_s = min(self.gate.top_speed_mm_s, self.settings.speed_mm_s)
        wanted = self.interface.step(now)
        gave_up = now.t < self._gave_up_t + _GIVING_UP_SHOWS_S
        self.reason = Reason.ACTION_TOO_LONG if gave_up else self.interface.reason
        return wanted

    def _guide(self, now: Moment, verdict: Verdict) -> Wish | SetTool | None:
        assert self._guided
        if self._guided.is_over(now):
            self.supervisor.arrived()
            self.reason = self.supervisor.reason
            return None
        if self._guided.run and (self._guided.run.is_stuck or not verdict.speed_mm_s):
            self.supervisor.arrived(self._guided.run.stopped_by(verdict.reason or Reason.NO_WAY))
            return None
        wanted = self._guided.step(now, self.navigator, self.objects)
        in_the_way = Reason.HAND_IN_THE_WAY if self.navigator.hands_matter else Reason.NO_WAY
        self.reason = "" if wanted or self._guided.run else in_the_way
        return wanted
