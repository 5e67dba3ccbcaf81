"""What hands cost the planner: for each place of the tip, how much the whole arm would be slowed there."""

import numpy as np
from numba import njit
from numba.extending import register_jitable
from numpy.typing import NDArray

from gazearm.control.messages import USUAL_LAG_S
from gazearm.control.routing.grid import Floats, TableGrid
from gazearm.control.safety.hands import safe_speed_mm_s
from gazearm.control.scene.geometry import Disc, arm_gap_mm, nearest_on_arm

SLOWEST_ROUTE_MM_S = 4.0  # a cell that must be crossed slower than this counts as blocked

_MAX_GAP_MM = 400
_SAME_LAG_S = 0.02
register_jitable(inline="always")(nearest_on_arm)
_compiled_gap_mm = njit(cache=True, inline="always")(arm_gap_mm)


@njit(cache=True, fastmath=True)
def _delays(x_mm: Floats, y_mm: Floats, hands: Floats, delay_by_gap: Floats) -> Floats:
    gaps_mm = np.full(x_mm.size, float(len(delay_by_gap) - 1))
    for hand in range(len(hands)):
        hand_x, hand_y, radius_mm = hands[hand, 0], hands[hand, 1], hands[hand, 2]
        for cell in range(x_mm.size):
            gaps_mm[cell] = min(gaps_mm[cell], _compiled_gap_mm(x_mm[cell], y_mm[cell], hand_x, hand_y, radius_mm))
    for cell in range(x_mm.size):
        gaps_mm[cell] = delay_by_gap[max(int(gaps_mm[cell]), 0)]
    return gaps_mm


class HandCosts:
    def __init__(self, top_speed_mm_s: float, braking_mm_s2: float) -> None:
        self._top_speed_mm_s, self._braking_mm_s2 = top_speed_mm_s, braking_mm_s2
        self._tabulate(USUAL_LAG_S)

    def follow(self, lag_s: float) -> None:
        """With a later camera the gate keeps further from hands, and so must the route."""
        if abs(lag_s - self._lag_s) > _SAME_LAG_S:
            self._tabulate(lag_s)

    def _tabulate(self, lag_s: float) -> None:
        self._lag_s, top_speed_mm_s = lag_s, self._top_speed_mm_s
        speeds = np.array([safe_speed_mm_s(gap, lag_s, self._braking_mm_s2) for gap in range(_MAX_GAP_MM)])
        self._delay_by_gap = np.maximum(top_speed_mm_s / np.maximum(speeds, SLOWEST_ROUTE_MM_S) - 1, 0)
        self._blocking_delay = self._delay_by_gap[0]
        self.half_speed_gap_mm = float(np.argmax(speeds >= top_speed_mm_s / 2))

    def of(self, grid: TableGrid, hands: tuple[Disc, ...]) -> tuple[Floats, NDArray[np.bool_]]:
        """The extra time to cross each cell, in crossings at full speed, and the cells that are barred."""
        discs = np.array(hands, dtype=float).reshape(-1, 3)
        delays = _delays(grid.x_mm.ravel(), grid.y_mm.ravel(), discs, self._delay_by_gap).reshape(grid.x_mm.shape)
        return delays, delays >= self._blocking_delay
