"""Whether the arm is armed at all. It starts stopped, and only the operator starts it or clears a fault."""

from typing import Literal

from gazearm.control.messages import Announce, Command, Observation, Order, Setup
from gazearm.control.scene.geometry import KeepOutZones

State = Literal["stopped", "running", "guided", "homing", "latched"]

PRESS_START = "Press Start when everyone is ready."
_CLEARING_S = 0.3  # an alarm that was just cleared may still be in a reply on its way
_HOMING_STARTS_WITHIN_S = 1.0
_GUIDED_SURVIVES_S = 2.0  # without the keyboard; the arm has stopped well before
_NO_KEYBOARD = "Click on a gazearm page and close any open list, so that the stop key can reach it."


class Supervisor:
    def __init__(self, setup: Setup, announce: Announce) -> None:
        self.setup = setup
        self._announce = announce
        self.state: State = "latched" if setup.latched else "stopped"
        self.reason = setup.latched or PRESS_START
        self._changed_t = self._cleared_t = self._attended_t = -1e9
        self._t = 0.0

    def obey(self, order: Order, now: Observation) -> list[Command]:
        self._t = now.t
        match order.kind:
            case "emergency_stop":
                return self._latch("Emergency stop.", again=True)
            case "fault":
                return self._latch(order.reason)
            case "pause" if self.state != "latched":
                return self._stop(order.reason or "Paused. Press Start to go on.")
            case "clear" if self.state == "latched":
                self._cleared_t = now.t
                self._change("stopped", f"Cleared. {PRESS_START}")
                return ["clear_alarms"]
            case "start" if self.state == "stopped":
                self._change_unless(self._why_not_start(now), "running")
            case "guide" if self.state in ("stopped", "guided"):
                self._change_unless(self._why_not_move(now), "guided")
            case "home" if self.state == "stopped":
                if KeepOutZones(self.setup.scene).cover_home:
                    self.refuse("A keep-out zone covers the place where the arm stands after homing. Move the zone.")
                elif self._change_unless(self._why_not_home(now), "homing"):
                    self.reason = "Homing. Keep everyone clear: the arm sweeps round on its own."
                    return ["home"]
        return []

    def watch(self, now: Observation) -> list[Command]:
        self._t, arm = now.t, now.arm
        if not self.pause_reason(now):
            self._attended_t = now.t
        if now.table is not None and now.table.bumped and arm is not None and arm.homed:
            reason = "The camera sees the tip away from where the arm believes it is. Clear, then home the arm."
            return [*self._latch(reason), "forget_homing"]
        if self.state == "latched":
            return []
        if arm is None:
            return self._latch("The link to the arm was lost. Check its cable and power, then press Clear.")
        if self.state == "homing":
            if hazard := self._why_not_home(now):
                return self._stop(f"Homing was interrupted. {hazard}")
            if not arm.homing and now.t > self._changed_t + _HOMING_STARTS_WITHIN_S:
                self._change("stopped", f"Homed. {PRESS_START}" if arm.homed else "Homing failed.")
        elif self.state in ("running", "guided"):
            if arm.alarms:
                return self._latch(arm.alarm_text)
            if not arm.homed:
                return self._latch("The arm has lost its position. Clear, then home it.")
            if self.state == "running" and not now.pages.participant_visible:
                return self._stop("The participant's page was closed or hidden. Show it, then press Start.")
            if self.state == "guided" and now.t > self._attended_t + _GUIDED_SURVIVES_S:
                return self._stop("The move was called off, because no gazearm page had the keyboard.")
        return []

    def pause_reason(self, now: Observation) -> str | None:
        """Why an armed arm must hold still for now."""
        if self.state == "running" and now.pages.covered:
            return "Waiting while the participant's screen is covered. Close the controls (O) to go on."
        if self.state == "running" and not now.pages.responsive:
            return "The participant's page has stopped responding."
        return _NO_KEYBOARD if self.setup.real_arm and not now.pages.has_keyboard else None

    def arrived(self) -> None:
        self._change("stopped", f"In position. {PRESS_START}")

    def refuse(self, refusal: str) -> None:
        if self.state != "latched":
            self.reason = refusal
        self._announce("refused", refusal)

    def _why_not_start(self, now: Observation) -> str | None:
        if not now.pages.participant_visible:
            return self._why_not_move(now) or "Open the participant's page and keep it visible."
        return self._why_not_move(now)

    def _why_not_move(self, now: Observation) -> str | None:
        if now.arm is None:
            return "The arm is not connected."
        if not now.arm.homed:
            return "The arm has not been homed. Check that everyone is clear, then press Home."
        if now.arm.alarms and now.t > self._cleared_t + _CLEARING_S:
            self._latch(now.arm.alarm_text)
            return self.reason
        if self.setup.real_arm and self.setup.scene.heights is None:
            return "The table's height has not been taught. Run 'gazearm setup'."
        return self.pause_reason(now)

    def _why_not_home(self, now: Observation) -> str | None:
        if now.arm is None:
            return "The arm is not connected."
        # Once it sweeps, the camera cannot tell the arm from a hand, because the arm's pose means nothing yet.
        if self.state != "homing" and now.arm.homed and now.table is not None and now.table.hands:
            return "The table camera sees a hand. Homing needs everyone clear."
        return self.pause_reason(now)

    def _change_unless(self, refusal: str | None, state: State) -> bool:
        if refusal:
            self.refuse(refusal)
        else:
            self._change(state, "")
        return not refusal

    def _latch(self, reason: str, again: bool = False) -> list[Command]:
        if self.state == "latched":
            return ["halt"] if again else []
        self._change("latched", reason)
        return ["halt"]

    def _stop(self, reason: str) -> list[Command]:
        self._change("stopped", reason)
        return ["halt"]

    def _change(self, state: State, reason: str) -> None:
        if state != self.state:
            self._announce(state, reason)
        self.state, self.reason, self._changed_t = state, reason, self._t
