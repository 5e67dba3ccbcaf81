"""Turn "go that way" into the next short stretch, keeping just enough queued for smooth travel."""

import math
from collections.abc import Callable
from dataclasses import dataclass

from gazearm.control.messages import TICK_S
from gazearm.control.safety.gate import Gate, Stretch
from gazearm.control.safety.places import HEIGHT_TOLERANCE_MM
from gazearm.hardware.arm import ALONG_SHARE, TURN_SHARE, ArmState, shortest_stretch_mm

ARRIVED_MM = 0.3

_MAX_AHEAD_MM = 23.0
_COASTS_AFTER_S = 0.09  # without gaze; less than this is only the wait for the next frame
_STRAIGHT_ON = math.radians(2)
_SHARPEST_TURN = math.radians(70)  # beyond this the arm stops and sets off again


@dataclass(frozen=True, slots=True)
class Wish:
    """Head for (x, y) at carrying height, and stop there. With `z`, go to that height once there.

    With `surface`, travel at the height that it gives for each (x, y), which the gate allows only where taught.
    """

    x: float
    y: float
    speed_mm_s: float
    z: float | None = None
    surface: Callable[[float, float], float] | None = None


class Motion:
    def __init__(self, acceleration_mm_s2: float, carry_z_mm: float) -> None:
        self._acceleration_mm_s2 = acceleration_mm_s2
        self._carry_z_mm = carry_z_mm
        self._heading: float | None = None
        self._was: tuple[float, tuple[float, float, float]] | None = None
        self._speed_mm_s = 0.0
        self._coasting = False

    def follow(self, t: float, arm: ArmState, unseen_s: float) -> None:
        """Call every tick, to keep track of the arm's speed. `unseen_s` is how long it has been steered blind.

        Through a blink the arm only holds its line and its speed. More would take too long to run out.
        """
        self._coasting = unseen_s > _COASTS_AFTER_S
        if self._was is None or t - self._was[0] > TICK_S / 2:
            position = arm.x, arm.y, arm.z
            self._speed_mm_s = math.dist(position, self._was[1]) / (t - self._was[0]) if self._was else 0.0
            self._was = t, position

    def next_stretch(self, wish: Wish, arm: ArmState, gate: Gate) -> Stretch | None:
        x, y, z = arm.queue_end
        speed_mm_s = min(wish.speed_mm_s, gate.verdict.speed_mm_s)
        distance_mm = math.hypot(wish.x - x, wish.y - y)
        if distance_mm < ARRIVED_MM and wish.z is None:
            return None
        height_mm = wish.z if distance_mm < ARRIVED_MM and wish.z is not None else self._carry_z_mm
        if wish.surface:
            height_mm = wish.surface(x, y)
        # Homing may have left it high over an obstacle or outside the bounds. It leaves before it sinks.
        leaving = z > height_mm + HEIGHT_TOLERANCE_MM and distance_mm >= ARRIVED_MM and not gate.allows(x, y)
        if abs(height_mm - z) > HEIGHT_TOLERANCE_MM and not leaving:
            if self._heading is not None and arm.moving:
                return None
            self._heading = None
            length_mm = min(abs(height_mm - z), self._room_mm(speed_mm_s, arm))
            return (
                Stretch(x, y, z + math.copysign(length_mm, height_mm - z), speed_mm_s)
                if length_mm >= ARRIVED_MM
                else None
            )
        if distance_mm < ARRIVED_MM:
            return None

        heading = math.atan2(wish.y - y, wish.x - x)
        length_mm = min(distance_mm, self._room_mm(speed_mm_s, arm))
        if self._heading is not None and arm.ahead_mm > 1.0:
            turn = math.remainder(heading - self._heading, math.tau)
            if abs(turn) > (_STRAIGHT_ON if self._coasting else _SHARPEST_TURN):
                return None
            # v²/r ≤ a, and the arm cannot be faster than it could stop from in what is queued.
            speed_squared = min(speed_mm_s**2, 2 * self._acceleration_mm_s2 * arm.ahead_mm)
            most = 0.9 * TURN_SHARE * self._acceleration_mm_s2 * max(length_mm, 0.0) / max(speed_squared, 1.0)
            if abs(turn) > most:
                # A bend this tight cannot be finished before the end: let the arm slow down first.
                if abs(turn) * length_mm / max(most, 1e-9) > distance_mm:
                    return None
                length_mm = min(length_mm, speed_mm_s * TICK_S * 1.2)
                heading = self._heading + math.copysign(min(most, 0.3), turn)
        if length_mm < ARRIVED_MM:
            return None
        self._heading = heading
        x, y = x + length_mm * math.cos(heading), y + length_mm * math.sin(heading)
        return Stretch(x, y, wish.surface(x, y) if wish.surface else z, speed_mm_s)

    def _room_mm(self, speed_mm_s: float, arm: ArmState) -> float:
        """The arm brakes for the end of its queue, so it needs its stopping distance and two ticks of travel."""
        # Queueing for a speed that it cannot have yet would only commit it further.
        gain_mm_s = 0.0 if self._coasting else 3 * TICK_S * self._acceleration_mm_s2
        speed_mm_s = min(speed_mm_s, self._speed_mm_s + gain_mm_s)
        lead_mm = speed_mm_s**2 / (2 * ALONG_SHARE * self._acceleration_mm_s2) + 2 * speed_mm_s * TICK_S + ARRIVED_MM
        room_mm = min(lead_mm, _MAX_AHEAD_MM) - arm.ahead_mm
        return room_mm if room_mm >= shortest_stretch_mm(speed_mm_s) else 0.0
