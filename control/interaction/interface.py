"""The participant's side of the controller: decode their gaze, work the buttons, and let the mode say where to go."""

import math
from dataclasses import replace

from gazearm.control.interaction.actions import Action, Switch, second_try
from gazearm.control.interaction.adapting import Adapter
from gazearm.control.interaction.controls import Controls
from gazearm.control.interaction.handling import Objects
from gazearm.control.interaction.perception import Perception
from gazearm.control.interaction.phases import BUTTONS, CONFIRMING, DRIVING, FINISHING, SLEEPING, Phase
from gazearm.control.interaction.reasons import GaveUp, Waiting
from gazearm.control.interaction.scanning import Scanner
from gazearm.control.interaction.selection import Moment
from gazearm.control.messages import Announce, Observation, SetTool, Setup
from gazearm.control.modes.mode import ModeFactory, Trip
from gazearm.control.play.choose import Choose
from gazearm.control.routing.hazards import HandCosts
from gazearm.control.routing.motion import Wish
from gazearm.control.safety.reasons import Reason
from gazearm.gaze.intent.cue import Answer, Cue, LookAwayCue
from gazearm.hardware.arm import ArmState

_LOOK_BACK_S = 0.1  # after a cue, and beyond the reaction time, the gaze is still where the picture was
_NO_LOOK = (Reason.NO_GAZE, Reason.LOOKING_AWAY)


class Interface(Controls):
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
        perception = before.perception if before else Perception(announce)
        super().__init__(setup, objects, hand_costs, announce, mode_factory, perception)
        self._adapter = Adapter(self)
        self.action: Action | None = None
        self._gave_up = ""  # why the last pick or place was left undone, until the person moves on
        self._deaf_until = -math.inf
        self.scanner = Scanner(setup.settings) if setup.settings.scans else None
        self.reason: str = self.mode.reason
        if before and before.layout.arrows == self.layout.arrows and type(before.mode) is type(self.mode):
            self.mode.take_over(before.mode)
        if before and before.phase in SLEEPING and self.layout.has_buttons:
            self.phase = Phase.ASLEEP
        self.cancel()

    @property
    def needs_look_away(self) -> bool:
        return self.reason in (Waiting.HOLD_OVER, Waiting.HOLD_RAN_OUT, Waiting.LOOK_SPENT)

    @property
    def action_began_t(self) -> float | None:
        """When the action that is under way was chosen."""
        began_t = self.pen.began_t if self.pen else None
        return self.action.began_t if self.action else self.mode.action_began_t if began_t is None else began_t

    def worded(self, reason: str) -> str:
        """The gate's reason for holding the arm, unless a look away is not what the person has to put right."""
        if (cue := self.perception.cue) and reason == Reason.LOOKING_AWAY:  # a shifted gaze may well seem to be
            return _why(cue)
        return Waiting.FOR_SWITCH if self.scanner and reason in _NO_LOOK else reason

    def see(self, now: Observation, arm: ArmState, elapsed_s: float) -> Moment:
        """Call every tick, whether or not the participant has control."""
        if self.pen:
            self.pen.follow(arm)
        moment = self.perception.see(now, arm, elapsed_s, self.weights())
        return replace(moment, second_switch=True) if any(o.kind == "second_switch" for o in now.orders) else moment

    def step(self, now: Moment) -> Wish | SetTool | None:
        if cue := self.perception.cue:
            self._call_gaze(cue, now)
        if now.t < self._deaf_until:
            return None
        if self.scanner:
            targets = [*self.offer, *(self.arrows if self.phase in DRIVING else ()), *self.buttons.values()]
            now = self.scanner.read(now, targets, busy=self.action_began_t is not None)
        elif self.mode.action_began_t is None and self._setup.settings.mode != "play":
            is_busy = self.action is not None or self.reason == Waiting.LOOK_SPENT
            self._adapter.follow(now, is_busy, self.needs_look_away)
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

    def _drop(self) -> None:
        self.mode.cancel()
        self._ticks.cancel()
        self.dwell.progress.clear()
        self.action = None
        if self.pen:
            self.pen.cancel()
        self.phase = Phase.ASLEEP if self.phase in SLEEPING else self._idle_phase
        self._show()

    def _call_gaze(self, cue: Cue, now: Moment) -> None:
        self.reason, self._deaf_until = _why(cue), now.t + self.gaze_model.reaction_s + _LOOK_BACK_S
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
            self._ask(now.t, usual_ticks=2 if mode.trip is Trip.DOUBTED else 1)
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

    def _work_buttons(self, now: Moment) -> None:
        if self.pen:
            self.pen.stare.follow(now)
            if self.pen.stare.is_spent and self._buttons.looked_at(now) == "pen" and not now.switch:
                return
        starts_trip, reaction_s = self.mode.trip is Trip.OFFERED, self.gaze_model.reaction_s
        if name := self._buttons.pressed(now, starts_trip and not self._ticks.slot):
            self._press(name, now)
        elif "confirm" in self.buttons:
            on_tick = self._buttons.looked_at(now) == "confirm"
            is_idle = not (on_tick or self.dwell.progress)
            if self._ticks.is_missed(now, on_tick, reaction_s) or (
                is_idle and self._ticks.is_ignored(now.t, starts_trip, reaction_s)
            ):
                self._drop()

    def _ask(self, t: float, usual_ticks: int) -> None:
        self._ticks.ask(t)
        moves_arm = self.mode.asking or CONFIRMING.get(self.phase) in ("pick", "place")
        by_dwell = self._setup.settings.select_by == "dwell"
        if moves_arm and by_dwell and self.layout.mode == "point" and self.perception.is_coarse:
            self._ticks.doubt(usual_ticks)

    def _press(self, name: str, now: Moment) -> None:
        self._announce("pressed", name)
        self._gave_up = ""
        self.perception.be_patient()
        if name == "confirm":
            slot, is_last = self.buttons[name], self.mode.trip is not Trip.DOUBTED
            if not self._ticks.pressed(now.t, slot, is_last):
                return
            if is_last and not self.scanner:
                self.perception.confirmed(self.layout.slots[slot])
                self.perception.engagement.acted()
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
            if self.phase in CONFIRMING:
                self._ask(now.t, usual_ticks=1)
            elif self.phase is Phase.PLACING:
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


def _why(cue: Cue) -> Waiting:
    return Waiting.FOR_LOOK_AWAY_CUE if isinstance(cue, LookAwayCue) else Waiting.FOR_CUE
