"""The participant's side of the controller: decode their gaze, work the buttons, and let the mode say where to go."""

from collections.abc import Callable

from gazearm.control.interaction.handling import Errand, Objects
from gazearm.control.interaction.layout import Layout
from gazearm.control.interaction.perception import Perception
from gazearm.control.interaction.phases import BUTTONS, CONFIRMING, DRIVING, FINISHING, GO_SLOT, Phase
from gazearm.control.interaction.selection import Dwell, Moment
from gazearm.control.messages import Announce, Observation, SetTool, Setup
from gazearm.control.modes.mode import Context, Mode
from gazearm.control.modes.play import Play
from gazearm.control.modes.point import PointAndGo
from gazearm.control.modes.steer import Steer
from gazearm.control.modes.step import Step
from gazearm.control.routing.hazards import HandCosts
from gazearm.control.routing.motion import Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.gaze.intent.decoder import ELSEWHERE
from gazearm.gaze.intent.model import GazeModel
from gazearm.hardware.arm import ArmState

ModeFactory = Callable[[Context], Mode]
MODES: dict[str, ModeFactory] = {"steer": Steer, "step": Step, "point": PointAndGo, "play": Play}

# How likely a look at each button is beforehand, against 1 for an arrow.
_WEIGHTS = {"sleep": 0.15, "pick": 1.0, "place": 0.7, "confirm": 3.0, "stop": 0.2, "wake": 1.0}
# In dwells. In point mode the tick is all that stands between looking around and a move.
_DWELLS = {"sleep": 1.5, "pick": 1.0, "place": 1.2, "confirm": 1.1, "stop": 1.5, "wake": 1.5}
_GO_DWELLS = 1.9
_ERRAND_SURVIVES_S = 3.0  # with the eyes unseen
_ERRAND_AWAITS_LOOK_S = 10.0  # longer, because children turn to watch the real arm


class Interface:
    """`before` is the interface that this one takes over from, after a change of scene or settings."""

    def __init__(
        self,
        setup: Setup,
        objects: Objects,
        hand_costs: HandCosts,
        announce: Announce,
        mode_factory: ModeFactory | None,
        before: "Interface | None",
    ) -> None:
        self._scene = setup.scene
        self._objects = objects
        self.layout = Layout(setup.scene, setup.settings, setup.aspect)
        self.perception: Perception = before.perception if before else Perception()
        self.perception.use(setup.gaze_model, self.layout)
        self.navigator = Navigator(setup.scene, self.perception.confusion(), hand_costs)
        self._context = context = Context(self.layout, setup.settings, setup.gaze_model, self.navigator, announce)
        self.mode = mode = (mode_factory or MODES[setup.settings.mode])(context)
        self.phase = Phase.FREE if objects.held is None else Phase.CARRYING
        self.dwell = Dwell(context.settings.select_by == "switch")
        self.buttons: dict[str, str] = {}  # name: slot
        self.reason = mode.reason
        self.errand: Errand | None = None
        self._gave_up = ""  # why the last pick or place was left undone, until the person moves on
        self._asked_t = 0.0
        self._spent: tuple[str, float] | None = None  # the slot last pressed, and until when it does nothing
        if before:
            mode.limit = before.mode.limit
            if before.phase in (Phase.ASLEEP, Phase.CONFIRM_WAKE) and self.layout.slots:
                self.phase = Phase.ASLEEP
        self._show()

    @property
    def gaze_model(self) -> GazeModel:
        """The calibration's, with what has been learnt since."""
        return self.perception.decoder.model

    @property
    def belief(self) -> dict[str, float]:
        """The probability of each thing on screen being the one looked at."""
        return self.perception.decoder.belief

    @property
    def action_began_t(self) -> float | None:
        """When the pick or place that is under way was chosen."""
        return self._asked_t if self.errand else None

    def see(self, now: Observation, arm: ArmState, elapsed_s: float) -> Moment:
        """Call every tick, whether or not the participant has control."""
        return self.perception.see(now, arm, elapsed_s, self.weights)

    @property
    def weights(self) -> dict[str, float]:
        """What the decoder should expect. Arrows stay even when they do nothing, so as not to be taken for a button."""
        weights = dict.fromkeys(self._context.layout.arrows, 1.0 if self.phase in DRIVING else 0.15)
        # The gaze lingers on a button that has gone, and must not be read as the arrow beside it.
        if self._spent:
            weights[self._spent[0]] = 1.0
        return weights | {slot: _WEIGHTS[name] for name, slot in self.buttons.items()}

    def step(self, now: Moment) -> Wish | SetTool | None:
        self._work_buttons(now)
        wanted: Wish | SetTool | None = None
        if self.errand:
            wanted = self._run_errand(self.errand, now)
        elif self.phase in DRIVING:
            self.mode.objects = self._objects.goals
            was_asking = self.mode.asking
            wanted = self.mode.step(now)
            if self.mode.asking and not was_asking:
                self._asked_t = now.t
            if wanted:
                self._gave_up = ""
            self.reason, self.phase = f"{self._gave_up} {self.mode.reason}".strip(), self._driving_phase(now)
        else:
            asleep = self.phase in (Phase.ASLEEP, Phase.CONFIRM_WAKE)
            self.reason = (
                "The participant has put the controls to sleep." if asleep else "Waiting for a look at the tick."
            )
        self._show()
        if now.label == self.buttons.get("stop"):
            self.reason = "The participant is looking at the stop button."
            return None
        return wanted

    def cancel(self) -> None:
        """Drop whatever is under way. Sleep goes on, and what the tool holds stays held."""
        self.mode.cancel()
        self.dwell.progress.clear()
        self.errand = None
        if self.phase in (Phase.ASLEEP, Phase.CONFIRM_WAKE):
            self.phase = Phase.ASLEEP
        else:
            self.phase = Phase.FREE if self._objects.held is None else Phase.CARRYING
        self._show()

    def retry_pick(self, t: float) -> None:
        """The operator saw the last pick miss: the object is still where it was."""
        index = self._objects.held
        if index is not None and self.phase in (*DRIVING, Phase.PICKING):
            self.mode.cancel()
            self.phase, self._gave_up, self._asked_t = Phase.PICKING, "", t
            self.errand = Errand(self._scene, self._objects, self._objects.places[index], index)
            self.dwell.progress.clear()
            self._show()

    def _driving_phase(self, now: Moment) -> Phase:
        settled = not now.arm.moving and not self.mode.travelling
        if self._objects.held is None:
            return Phase.AT_OBJECT if settled and self._objects.within_reach(now.here) is not None else Phase.FREE
        return Phase.AT_SPOT if settled and self._objects.has_room(now.here) else Phase.CARRYING

    def _show(self) -> None:
        if not self._context.layout.slots:
            return
        self.buttons = {name: slot for name, (slot, _) in BUTTONS[self.phase].items()}
        if self.mode.travelling:
            self.buttons = {"stop": "top_first"}
        elif self.mode.asking:
            self.buttons["confirm"] = GO_SLOT

    def _work_buttons(self, now: Moment) -> None:
        dwell_s, reaction_s = self._context.settings.dwell_s, self._context.model.reaction_s
        if self._spent and now.t > self._spent[1]:
            self._spent = None
        name = next((name for name, slot in self.buttons.items() if slot == now.label), None)
        if self._spent and now.label == self._spent[0]:
            name = None
        dwells = _GO_DWELLS if name == "confirm" and self.mode.asking else _DWELLS.get(name or "")
        if self.dwell.completes(now, dwells and dwells * dwell_s) and name:
            self._spent = now.label, now.t + reaction_s + 1.0
            self._press(name, now)
        elif "confirm" in self.buttons and name != "confirm":
            patience = 8 if self.mode.asking or self._context.settings.select_by == "switch" else 4
            if now.t > self._asked_t + reaction_s + patience * max(dwell_s, 0.6) and not self.dwell.progress:
                self.cancel()

    def _press(self, name: str, now: Moment) -> None:
        self._context.announce("pressed", name)
        self._gave_up = ""
        if name == "stop":
            self.cancel()
        elif name == "confirm" and self.phase not in CONFIRMING:
            self.mode.confirm()
        else:
            self.mode.cancel()
            self.phase, self._asked_t = BUTTONS[self.phase][name][1], now.t
            index = self._objects.within_reach(now.here)
            if self.phase is Phase.PLACING:
                self.errand = Errand(self._scene, self._objects, now.here, None)
            elif self.phase is Phase.PICKING and index is not None:
                self.errand = Errand(self._scene, self._objects, self._objects.places[index], index)
            elif self.phase is Phase.PICKING:
                self.cancel()

    def _run_errand(self, errand: Errand, now: Moment) -> Wish | SetTool | None:
        self.reason = f"The arm is {self.phase}."
        if now.unseen_s > _ERRAND_SURVIVES_S:
            self._give_up("the gaze was lost")
            return None
        errand.ignored_s = errand.ignored_s + now.elapsed_s if now.label == ELSEWHERE else 0.0
        if errand.ignored_s > _ERRAND_AWAITS_LOOK_S:
            self._give_up("the participant looked away")
            return None
        if self.phase is Phase.PLACING and not self._objects.has_room(errand.spot) and self._objects.held is not None:
            self._give_up("another object is now on that spot")
            return None
        if now.barred or now.label in (ELSEWHERE, self.buttons.get("stop")):
            return None
        wanted = errand.step(now, self._context.navigator)
        if errand.stuck:
            self._give_up("something is too close to that spot")
            return None
        if isinstance(wanted, SetTool) and wanted.holding == (self.phase is Phase.PICKING):
            self._context.announce(
                "picked" if wanted.holding else "placed", f"{errand.spot[0]:.0f}, {errand.spot[1]:.0f}"
            )
        if errand.done:
            self.phase, self.errand = FINISHING[self.phase], None
        return wanted

    def _give_up(self, cause: str) -> None:
        self._gave_up = f"The arm gave up {self.phase}: {cause}."
        self._context.announce("refused", self._gave_up)
        self.cancel()
