"""Choose an object or a place by looking at it, zooming in for as long as the gaze is too coarse to tell."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gazearm.control.interaction.layout import View
from gazearm.control.modes.goals import OBJECT_PRIOR
from gazearm.control.routing.grid import Floats, TableGrid
from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.model import GazeModel, ScreenPoint

_SURE = 0.998
_SURE_OF_SPOT = 0.93
_WITHIN_MM = 11.0
_STRAY = 0.002  # the likelihood of a look at nothing in particular, relative to one right on target
_MAX_LOOKS = 10
_SMALLEST_HALF_VIEW_MM = 15.0
_LEAST_SPREAD = np.array([0.004, 0.006])


class Picker:
    def __init__(
        self, overview: View, grid: TableGrid, objects: Sequence[Point], model: Callable[[], GazeModel]
    ) -> None:
        self.view = self._overview = overview
        self._model = model
        places = np.column_stack([grid.x_mm[~grid.blocked], grid.y_mm[~grid.blocked]])
        self._candidates = np.vstack([np.array(objects, dtype=float).reshape(-1, 2), places])
        self._object_count = len(objects)
        # Looking is no commitment, so a place keeps more of a chance here than it does when steering.
        shares = [0.8 * OBJECT_PRIOR / max(len(objects), 1), (1 - 0.8 * OBJECT_PRIOR) / max(len(places), 1)]
        self._prior = self._belief = np.repeat(shares, [len(objects), len(places)])
        self._looks = 0

    def take(self, gaze: ScreenPoint) -> Point | None:
        """Weigh one steady look at the present view. Gives the choice, or None after changing the view."""
        view = self.view
        half_size = np.array(view.half_size)
        shown = np.column_stack(view.to_screen(*self._candidates.T))
        looked_at = np.clip(shown, 0.5 - half_size, 0.5 + half_size)
        misfit = (
            ((self._model().expected(looked_at) - gaze) / np.maximum(self._model().spread, _LEAST_SPREAD)) ** 2
        ).sum(axis=1)
        belief = self._belief * (np.exp(-misfit / 2) + _STRAY * np.exp(-misfit.min() / 2) / 20 + 1e-12)
        self._belief = belief = belief / belief.sum()
        self._looks += 1

        best = int(belief.argmax())
        near = np.hypot(*(self._candidates - self._candidates[best]).T) <= _WITHIN_MM
        if best < self._object_count:
            # Mistaking one object for another is worse than taking a place right beside it for the object.
            sure = belief[best] >= _SURE * belief[: self._object_count].sum() and belief[near].sum() >= _SURE_OF_SPOT
        else:
            sure = belief[near].sum() >= _SURE_OF_SPOT
        if sure:
            x, y = self._candidates[best] if best < self._object_count else self._mean(belief * near)
            return float(x), float(y)
        if self._looks >= _MAX_LOOKS:
            self._belief, self._looks, self.view = self._prior, 0, self._overview
        else:
            self.view = self._around(belief)
        return None

    def _mean(self, weights: Floats) -> Floats:
        mean: Floats = weights @ self._candidates / weights.sum()
        return mean

    def _around(self, belief: Floats) -> View:
        edges = []
        for along in self._candidates.T:
            order = np.argsort(along)
            edges.append(along[order][np.searchsorted(np.cumsum(belief[order]), [0.025, 0.975])])
        (low_x, high_x), (low_y, high_y) = edges
        x, y = float(low_x + high_x) / 2, float(low_y + high_y) / 2
        half_x, half_y = (max(float(high - low) / 2 + 4, _SMALLEST_HALF_VIEW_MM) for low, high in edges)
        view = self._overview.fitted((x, y), [(x + half_x, y + half_y)])
        return replace(view, heights_per_mm=max(view.heights_per_mm, self._overview.heights_per_mm))
