"""The participant's side of the controller: decode their gaze, work the buttons, and let the mode say where to go."""

import math
from dataclasses import replace

import numpy as np

from gazearm.control.interaction.actions import Action, Switch, second_try
from gazearm.control.interaction.buttons import Buttons
from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.layout import CHOOSE, Layout
from gazearm.control.interaction.lost import Expectation
from gazearm.control.interaction.perception import Perception
from gazearm.control.interaction.phases import BUTTONS, CONFIRMING, DRIVING, FINISHING, SLEEPING, Phase
from gazearm.control.interaction.reasons import GaveUp, Waiting
from gazearm.control.interaction.scanning import Scanner
from gazearm.control.interaction.selection import Dwell, Moment
from gazearm.control.interaction.turns import Turns
from gazearm.control.messages import Announce, Observation, SetTool, Setup
from gazearm.control.modes.mode import Context, Mode, ModeFactory, Trip
from gazearm.control.modes.table import factory_of
from gazearm.control.play.choose import Choose
from gazearm.control.play.pen import Pen
from gazearm.control.routing.hazards import HandCosts
from gazearm.control.routing.motion import Wish
from gazearm.control.routing.navigator import Navigator
from gazearm.gaze.intent.cue import Answer, Cue
from gazearm.gaze.intent.model import GazeModel, ScreenPoint
from gazearm.hardware.arm import ArmState

_LOOK_BACK_S = 0.1  # after a cue, and beyond the reaction time, the gaze is still where the picture was
_NEARLY_CHOSEN = 0.5
_REPLAN_EVERY_S = 2.0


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
        self._setup, self._objects, self._hand_costs = setup, objects, hand_costs
        self._announce, self._mode_factory = announce, mode_factory
        self.perception: Perception = before.perception if before else Perception(announce)
        self.action: Action | None = None
        self._gave_up = ""  # why the last pick or place was left undone, until the person moves on
        self._asked_t = self._deaf_until = self._planned_t = -math.inf
        self.phase = self._idle_phase
        self.scanner = Scanner(setup.settings) if setup.settings.scans else None
        self._lay_out(setup.gaze_model)
        self.reason: str = self.mode.reason
        if before and before.layout.arrows == self.layout.arrows and type(before.mode) is type(self.mode):
            self.mode.take_over(before.mode)
        if before and before.phase in SLEEPING and self.layout.has_buttons:
            self.phase = Phase.ASLEEP
        self.cancel()

    def _lay_out(self, model: GazeModel) -> None:
        scene, settings, activity = self._setup.scene, self._setup.settings, self._setup.activity
        self.layout = layout = Layout(scene, settings, self._setup.aspect, self._uses_height(model), activity)
        self.perception.use(model, layout, settings.adapt)
        self.navigator = Navigator(scene, self.perception.confusion(), self._hand_costs)
        self.pen = (
            Pen(activity.paper, scene.levels.carry_z_mm, settings)
            if activity and activity.paper and layout.draws
            else None
        )
        if self.pen:  # a line goes where it is steered
            settings = settings.model_copy(update={"assistance": 0.0})
        context = Context(layout, settings, self.navigator, self.perception, self._announce)
        if layout.mode == CHOOSE:
            self.mode: Mode = Choose(context, self._setup, self._objects)
        else:
            self.mode = (self._mode_factory or factory_of(layout.mode))(context)
        self._buttons = Buttons(layout.slots, settings, model.reaction_s)
        self._turns = Turns(model.reaction_s, settings.dwell_s) if layout.sideways else None

    def _uses_height(self, model: GazeModel) -> bool:
        """Pointing zooms in until coarse gaze will do, so it gives way to steering only with no height at all."""
        return model.vertical or (self._setup.settings.mode == "point" and model.moves_up_and_down)

    @property
    def gaze_model(self) -> GazeModel:
        """The calibration's, with what has been learnt since."""
        return self.perception.model

    @property
    def belief(self) -> dict[str, float]:
        """The probability of each thing on screen being the one looked at."""
        return self.perception.decoder.belief

    @property
    def cue(self) -> ScreenPoint | None:
        """Where a picture is calling the gaze. Nothing else is on the screen meanwhile."""
        return self.perception.cue.place if self.perception.cue else None

    @property
    def arrows(self) -> dict[str, ScreenPoint]:
        """Those on screen now."""
        if self._turns is None:
            return self.layout.arrows
        return {name: self.layout.arrows[name] for name in self._turns.arrows} if self.phase in DRIVING else {}

    @property
    def buttons(self) -> dict[str, str]:
        """Those on screen now, each with its slot."""
        return self._buttons.shown

    @property
    def offer(self) -> dict[str, str]:
        """The name of the picture at each of the layout's spots that has one now."""
        return self.mode.offer if isinstance(self.mode, Choose) else {}

    @property
    def dwell(self) -> Dwell:
        return self._buttons.dwell

    @property
    def needs_look_away(self) -> bool:
        return self.reason in (Waiting.HOLD_OVER, Waiting.HOLD_RAN_OUT, Waiting.LOOK_SPENT)

    @property
    def action_began_t(self) -> float | None:
        """When the action that is under way was chosen."""
        began_t = self.pen.began_t if self.pen else None
        return self.action.began_t if self.action else self.mode.action_began_t if began_t is None else began_t

    def see(self, now: Observation, arm: ArmState, elapsed_s: float) -> Moment:
        """Call every tick, whether or not the participant has control."""
        if self.pen:
            self.pen.follow(arm)
        moment = self.perception.see(now, arm, elapsed_s, self._weights())
        return replace(moment, second_switch=True) if any(o.kind == "second_switch" for o in now.orders) else moment

    def step(self, now: Moment) -> Wish | SetTool | None:
        if cue := self.perception.cue:
            self._call_gaze(cue, now)
        if now.t < self._deaf_until:
            return None
        if self.scanner:
            targets = [*self.offer, *(self.arrows if self.phase in DRIVING else ()), *self.buttons.values()]
            now = self.scanner.read(now, targets, busy=self.action_began_t is not None)
        elif self.mode.action_began_t is None:
            self._adapt(now)
        self._work_buttons(now)
        wanted: Wish | SetTool | None = None
        if self.action:
            wanted = self._act(self.action, now)
        elif self.pen and self.pen.began_t is not None:
            wanted, self.reason = self.pen.act(now, self.navigator), Waiting.PEN
        elif self.mode.action_began_t is not None:
            wanted = self._on_paper(self.mode.act(now), now)
            self.reason = self.mode.reason
        elif self.phase in DRIVING:
            wanted = self._on_paper(self._drive(now), now)
        else:
            self.reason = Waiting.ASLEEP if self.phase in SLEEPING else Waiting.FOR_TICK
        self._show()
        if self._buttons.looked_at(now) == "stop" and now.watching_s:
            self.reason = Waiting.AT_STOP
            return None
        return None if self.cue else wanted

    def cancel(self) -> None:
        """Drop whatever is under way. Sleep goes on, and what the tool holds stays held."""
        self.perception.interrupt()
        self._drop()

    def retry_pick(self, t: float) -> None:
        """The operator saw the last pick miss: the object is still where it was."""
        index = self._objects.held
        if index is not None and self.phase in (*DRIVING, Phase.PICKING):
            self.cancel()
            self.phase, self._gave_up = Phase.PICKING, ""
            if switches := second_try(self._setup.scene, self._objects, index, self.navigator):
                self._begin(switches, t)
            else:
                self._give_up(GaveUp.NOWHERE_TO_OPEN)
            self._show()

    @property
    def _idle_phase(self) -> Phase:
        return Phase.FREE if self._objects.held is None else Phase.CARRYING

    def _drop(self) -> None:
        self.mode.cancel()
        self.dwell.progress.clear()
        self.action = None
        if self.pen:
            self.pen.cancel()
        self.phase = Phase.ASLEEP if self.phase in SLEEPING else self._idle_phase
        self._show()

    def _weights(self) -> dict[str, float]:
        """What the decoder should expect. Arrows stay even when they do nothing, so as not to be taken for a button."""
        arrows = dict.fromkeys(self.arrows, 1.0 if self.phase in DRIVING else 0.15)
        return arrows | dict.fromkeys(self.offer, 1.0) | self._buttons.weights

    def _expected(self) -> Expectation:
        places, sense = self.layout.arrows | self.layout.slots, self.mode.arrow_sense()
        controls = {places[name]: weight * sense.get(name, 1.0) for name, weight in self._weights().items()}
        return Expectation(controls, [self.mode.view.look_at(*place) for place in self._objects.places])

    def _adapt(self, now: Moment) -> None:
        perception = self.perception
        if self._setup.settings.mode == "play" or not self._weights():
            return
        if self.phase not in SLEEPING:
            perception.learn(now, self._expected)
        pressing = any(filled > 0.5 for filled in self.dwell.progress.values())
        choosing = bool(self.offer) and max(self.mode.dwell.progress.values(), default=0) > _NEARLY_CHOSEN
        held_up = (now.barred or self.navigator.hands_matter) and not self.needs_look_away
        is_spent = self.reason == Waiting.LOOK_SPENT
        if choosing:
            return
        if pressing or held_up or is_spent or self.action or self.mode.trip is Trip.UNDER_WAY:
            perception.be_patient()
        elif self.mode.is_chosen(now):
            perception.check(now, self._expected, self.needs_look_away)
        if now.t > self._planned_t + _REPLAN_EVERY_S and not now.arm.moving and not self.navigator.minds_hands:
            self._planned_t, confusion = now.t, perception.confusion()
            if np.abs(confusion - self.navigator.confusion).max() > 0.05:
                self.navigator.allow_for(confusion)

    def _call_gaze(self, cue: Cue, now: Moment) -> None:
        self.reason, self._deaf_until = Waiting.FOR_CUE, now.t + self.gaze_model.reaction_s + _LOOK_BACK_S
        self._drop()
        if self.perception.ask(cue, now) is Answer.FOLLOWED:
            self.mode.limit.renew()  # they have plainly looked away
            if self.layout.slots and self.layout.vertical and not self._uses_height(self.gaze_model):
                before = self.mode
                self._lay_out(self.gaze_model)
                if isinstance(self.mode, Choose):
                    self.mode.take_over(before)
                self._show()

    def _drive(self, now: Moment) -> Wish | None:
        mode, trip = self.mode, self.mode.trip
        mode.objects = () if self.pen else self._objects.goals
        wish = mode.step(now)
        if mode.asking and mode.trip is not trip:
            self._asked_t = now.t
        if wish:
            self._gave_up = ""
        if self._turns:
            at_side = now.label in self.arrows or now.label in self.buttons.values()
            self._turns.step(now, at_side, in_use=mode.held is not None)
        reason = Waiting.FOR_TURN if self._turns and mode.reason == Waiting.FOR_ARROW else mode.reason
        trouble = self._gave_up or mode.trouble
        self.reason = f"{trouble} {reason}" if trouble else reason
        at_rest = not now.arm.moving and mode.trip is not Trip.UNDER_WAY
        if self.pen:
            self.phase = Phase.FREE
        elif self._objects.held is None:
            self.phase = Phase.AT_OBJECT if at_rest and self._objects.within_reach(now.here) is not None else Phase.FREE
        else:
            self.phase = Phase.AT_SPOT if at_rest and self._objects.has_room(now.here) else Phase.CARRYING
        return wish

    def _on_paper(self, wanted: Wish | SetTool | None, now: Moment) -> Wish | SetTool | None:
        if not (self.pen and isinstance(wanted, Wish)):
            return wanted
        if (steered := self.pen.steered(wanted, now)) is None:
            self.reason = Waiting.PAPER_EDGE
        return steered

    def _show(self) -> None:
        shown = {name: slot for name, (slot, _) in BUTTONS[self.phase].items()}
        if self.pen and self.phase is Phase.FREE:
            shown["pen"] = "top_second"
        if not self.layout.has_buttons or (self._turns and self.arrows):
            shown = {}
        elif self.mode.trip is Trip.UNDER_WAY:
            shown = {"stop": "top_first"}
        elif self.mode.asking:
            shown["confirm"] = self.mode.trip.value
        self._buttons.shown = shown

    def _work_buttons(self, now: Moment) -> None:
        settings = self._setup.settings
        if self.pen:
            self.pen.stare.follow(now)
            if self.pen.stare.is_spent and self._buttons.looked_at(now) == "pen" and not now.switch:
                return
        if name := self._buttons.pressed(now, starts_trip=self.mode.trip is Trip.OFFERED):
            self._press(name, now)
        elif "confirm" in self.buttons and not self.dwell.progress and self._buttons.looked_at(now) != "confirm":
            patience = 8 if self.mode.trip is Trip.OFFERED or settings.select_by != "dwell" else 4
            patience_s = 4 * settings.scan_s if self.scanner else 0.0
            if now.t > self._asked_t + patience_s + self.gaze_model.reaction_s + patience * max(settings.dwell_s, 0.6):
                self._drop()

    def _press(self, name: str, now: Moment) -> None:
        self._announce("pressed", name)
        self._gave_up, self._asked_t = "", now.t
        if name == "confirm" and self.mode.trip is not Trip.DOUBTED and not self.scanner:
            self.perception.confirmed(self.layout.slots[self.buttons[name]])
            self.perception.engagement.acted()
        self.perception.be_patient()
        if name == "stop":
            self._drop()
        elif name == "pen" and self.pen:
            self.mode.cancel()
            self.pen.toggle(now)
        elif name == "confirm" and self.phase not in CONFIRMING:
            self.mode.confirm()
        else:
            self.mode.cancel()
            self.phase, index = BUTTONS[self.phase][name][1], self._objects.within_reach(now.here)
            if self.phase is Phase.PLACING:
                self._begin([Switch(now.here, None)], now.t)
            elif self.phase is Phase.PICKING and index is not None:
                self._begin([Switch(self._objects.places[index], index)], now.t)
            elif self.phase is Phase.PICKING:
                self._drop()

    def _begin(self, switches: list[Switch], t: float) -> None:
        self.action = Action(self._setup.scene, self._objects, switches, self._setup.settings.speed_mm_s, t)

    def _act(self, action: Action, now: Moment) -> Wish | SetTool | None:
        picking = self.phase is Phase.PICKING
        self.reason = Waiting.PICKING if picking else Waiting.PLACING
        if failure := action.failure():
            self._give_up(failure)
            return None
        if now.barred or (self._buttons.looked_at(now) == "stop" and now.watching_s):
            return None
        wanted = action.step(now, self.navigator)
        if isinstance(wanted, SetTool) and wanted.holding == picking:
            self._announce("picked" if picking else "placed", "{:.0f}, {:.0f}".format(*action.last.spot))
        if action.done:
            self.phase, self.action = FINISHING[self.phase], None
            self.perception.engagement.acted()
        return wanted

    def _give_up(self, cause: GaveUp) -> None:
        self.reason = self._gave_up = f"The arm gave up {self.phase}: {cause}."
        self._announce("refused", self._gave_up)
        self._drop()
