"""Whether the arm is armed at all. It starts stopped, and only the operator starts it or clears a fault."""

import math

from gazearm.control.messages import Announce, Command, Observation, Order, Setup
from gazearm.control.safety.attention import page_problem
from gazearm.control.safety.reasons import PRESS_START as PRESS_START
from gazearm.control.safety.reasons import Reason
from gazearm.control.safety.states import TRANSITIONS, State, Trigger
from gazearm.control.scene.geometry import KeepOutZones
from gazearm.hardware.arm import ArmState

_CLEARING_S = 0.3  # an alarm that was just cleared may still be in a reply on its way
_HOMING_STARTS_WITHIN_S = 1.0
_GUIDED_SURVIVES_S = 2.0  # without the keyboard; the arm has stopped well before
_RUNNING_SURVIVES_S = 0.5  # with the participant's page lagging; the arm is halted at once
_ARMING = {"start": Trigger.START, "guide": Trigger.GUIDE, "home": Trigger.HOME}


class Supervisor:
    """`load_is_known` is for the caller to keep: false while the tool is on with something that it cannot name."""

    def __init__(self, setup: Setup, announce: Announce) -> None:
        self.setup = setup
        self._announce = announce
        self.state = State.LATCHED if setup.latched else State.STOPPED
        self.reason: str = setup.latched or Reason.READY
        self.load_is_known = True
        self._t = self._changed_t = self._cleared_t = self._attended_t = self._responded_t = -math.inf

    def obey(self, order: Order, now: Observation) -> list[Command]:
        self._t = now.t
        match order.kind:
            case "emergency_stop":
                self._take(Trigger.LATCH, Reason.EMERGENCY_STOP)
                return ["halt"]
            case "fault":
                return self._halt(Trigger.LATCH, order.reason)
            case "pause":
                return self._halt(Trigger.STOP, order.reason or Reason.PAUSED)
            case "clear" if self._take(Trigger.CLEAR, Reason.CLEARED):
                self._cleared_t = now.t
                return ["clear_alarms"]
            case kind if kind in _ARMING and (self.state, _ARMING[kind]) in TRANSITIONS:
                return self._arm(_ARMING[kind], now)
        return []

    def watch(self, now: Observation) -> list[Command]:
        """Call every tick, after its orders."""
        self._t, arm = now.t, now.arm
        if not self._keyboard_problem(now):
            self._attended_t = now.t
        if now.pages.responsive:
            self._responded_t = now.t
        if arm is None:
            return self._halt(Trigger.LATCH, Reason.LINK_LOST)
        if now.table is not None and now.table.bumped and arm.homed:
            return [*self._halt(Trigger.LATCH, Reason.BUMPED), "forget_homing"]
        if self.state is State.HOMING:
            return self._watch_homing(now, arm)
        return self._watch_motion(now, arm) if self.state in (State.RUNNING, State.GUIDED) else []

    def pause_reason(self, now: Observation) -> Reason | None:
        """Why an armed arm must hold still for now, for the sake of the pages."""
        return (page_problem(now.pages) if self.state is State.RUNNING else None) or self._keyboard_problem(now)

    def would_start(self, now: Observation) -> bool:
        return self.state is State.STOPPED and not (self._refusal(Trigger.START, now) or self._alarmed(now))

    def arrived(self, reason: str = Reason.IN_POSITION) -> None:
        """A guided move has gone as far as it will."""
        self._take(Trigger.FINISH, reason)

    def refuse(self, refusal: str) -> None:
        if self.state is not State.LATCHED:
            self.reason = refusal
        self._announce("refused", refusal)

    def _arm(self, trigger: Trigger, now: Observation) -> list[Command]:
        if refusal := self._refusal(trigger, now):
            self.refuse(refusal)
        elif trigger is Trigger.HOME:  # which clears any alarm
            self._take(trigger, Reason.HOMING)
            return ["home"]
        elif alarm := self._alarmed(now):
            return self._halt(Trigger.LATCH, alarm)
        else:
            self._take(trigger, "")
        return []

    def _refusal(self, trigger: Trigger, now: Observation) -> Reason | None:
        if now.arm is None:
            return Reason.NOT_CONNECTED
        if trigger is Trigger.HOME:
            return self._why_not_home(now, now.arm)
        checks = (
            (self.load_is_known, Reason.UNKNOWN_LOAD),
            (now.arm.homed, Reason.NOT_HOMED),
            (self.setup.scene.heights or not self.setup.real_arm, Reason.NOT_TAUGHT),
            (not self._keyboard_problem(now), Reason.NO_KEYBOARD),
            (now.pages.participant_visible or trigger is Trigger.GUIDE, Reason.NO_PAGE),
        )
        return next((reason for passes, reason in checks if not passes), None)

    def _why_not_home(self, now: Observation, arm: ArmState) -> Reason | None:
        if KeepOutZones(self.setup.scene).cover(self.setup.home):
            return Reason.HOME_IN_ZONE
        # Until it is homed the arm's pose means nothing, so the camera cannot tell it from a hand.
        if arm.homed and now.table is not None and now.table.hands:
            return Reason.HAND_IN_VIEW
        return self._keyboard_problem(now)

    def _keyboard_problem(self, now: Observation) -> Reason | None:
        return Reason.NO_KEYBOARD if self.setup.real_arm and not now.pages.has_keyboard else None

    def _alarmed(self, now: Observation) -> str:
        return now.arm.alarm_text if now.arm and now.t > self._cleared_t + _CLEARING_S else ""

    def _watch_homing(self, now: Observation, arm: ArmState) -> list[Command]:
        if self._keyboard_problem(now):
            return self._halt(Trigger.STOP, Reason.HOMING_INTERRUPTED)
        if not arm.homing and now.t > self._changed_t + _HOMING_STARTS_WITHIN_S:
            self._take(Trigger.FINISH, Reason.HOMED if arm.homed else Reason.HOMING_FAILED)
        return []

    def _watch_motion(self, now: Observation, arm: ArmState) -> list[Command]:
        if arm.alarms:
            return self._halt(Trigger.LATCH, arm.alarm_text)
        if not arm.homed:
            return self._halt(Trigger.LATCH, Reason.POSITION_LOST)
        if self.state is State.GUIDED:
            return self._halt(Trigger.STOP, Reason.UNATTENDED) if now.t > self._attended_t + _GUIDED_SURVIVES_S else []
        if not now.pages.participant_visible:
            return self._halt(Trigger.STOP, Reason.PAGE_GONE)
        if now.t > max(self._responded_t, self._changed_t) + _RUNNING_SURVIVES_S:
            return self._halt(Trigger.STOP, Reason.PAGE_FROZE)
        return []

    def _halt(self, trigger: Trigger, reason: str) -> list[Command]:
        return ["halt"] if self._take(trigger, reason) else []

    def _take(self, trigger: Trigger, reason: str) -> bool:
        """The only change of state. False if the table has no such way from here."""
        state = TRANSITIONS.get((self.state, trigger))
        if state is None:
            return False
        if state is not self.state:
            self._announce(state.value, reason)
        self.state, self.reason, self._changed_t = state, reason, self._t
        return True
