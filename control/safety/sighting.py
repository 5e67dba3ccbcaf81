"""What a run of table views says that one cannot: how fast each hand is coming, and how late the camera is."""

import math
from collections import deque
from typing import NamedTuple

from gazearm.control.messages import STOP_DELAY_S, TICK_S, USUAL_LAG_S, TableView
from gazearm.control.scene.geometry import Disc, Point, nearest_on_arm

FAST_HAND_MM_S = 1500.0  # a spasm, which is what a newly seen hand is taken for

_FRAMES_APART_S = 0.025  # frames that come in a burst would give a wild speed
_STEADY_OVER_S = 0.2
_FORGOTTEN_S = 0.4
_LAGS_KEPT = 15


class SeenHand(NamedTuple):
    disc: Disc
    speed_mm_s: float  # toward the arm, since the frame before
    steady_mm_s: float  # the same over several frames, which evens out the detector's jitter


class Sighting:
    def __init__(self) -> None:
        self._views: deque[TableView] = deque()
        self._lags_s: deque[float] = deque(maxlen=_LAGS_KEPT)
        self.hands: tuple[SeenHand, ...] = ()
        self.lag_s = USUAL_LAG_S

    def see(self, t: float, table: TableView, tip: Point) -> None:
        """Call every tick with the newest view, which may be one that was seen before."""
        views = self._views
        if views and (table.t, table.hands) == (views[-1].t, views[-1].hands):
            return
        if views and not 0 < table.t - views[-1].t < _FORGOTTEN_S:
            views.clear()
        # What happened just after the last frame shows only now: the camera's delay and its frame time together.
        unseen_since_t = views[-1].t if views else table.t - TICK_S
        self._lags_s.append(t - unseen_since_t + STOP_DELAY_S - TICK_S)
        self.lag_s = max(self._lags_s)
        while len(views) > 1 and views[1].t <= table.t - _STEADY_OVER_S:
            views.popleft()
        self.hands = self._measured(table, tip) if table.hands else ()
        views.append(table)

    def _measured(self, table: TableView, tip: Point) -> tuple[SeenHand, ...]:
        earlier = [view for view in self._views if view.t <= table.t - _FRAMES_APART_S]
        if not earlier:
            return tuple(SeenHand(disc, FAST_HAND_MM_S, FAST_HAND_MM_S) for disc in table.hands)
        return tuple(
            SeenHand(disc, *(_speed_mm_s(disc, tip, table.t, view) for view in (earlier[-1], earlier[0])))
            for disc in table.hands
        )


def _speed_mm_s(disc: Disc, tip: Point, t: float, before: TableView) -> float:
    """How fast the edge that faces the arm has pushed into what was bare table.

    The camera cuts a hand and its sleeve into discs afresh in each frame, so one disc cannot be followed.
    """
    x, y, radius_mm = disc
    arm_x, arm_y = nearest_on_arm(*tip, x, y)
    bearing = math.atan2(arm_y - y, arm_x - x)
    edge_x, edge_y = x + radius_mm * math.cos(bearing), y + radius_mm * math.sin(bearing)
    gained_mm = min([math.hypot(edge_x - x, edge_y - y) - radius for x, y, radius in before.hands], default=math.inf)
    return min(max(gained_mm, 0.0) / (t - before.t), FAST_HAND_MM_S)
