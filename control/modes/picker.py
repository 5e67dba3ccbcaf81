"""Choose an object or a place by looking at it, zooming in for as long as the gaze is too coarse to tell."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from gazearm.control.interaction.layout import View
from gazearm.control.modes.goals import OBJECT_PRIOR
from gazearm.control.routing.grid import Floats, TableGrid
from gazearm.control.scene.geometry import Point
from gazearm.gaze.intent.model import GazeModel, ScreenPoint

_SURE_OF_SPOT = 0.93
# Each pair is for the first few looks and for the last.
_SURE, _SURE_OF_OBJECT_SPOT = (0.998, 0.7), (_SURE_OF_SPOT, 0.1)
_WITHIN_MM = 11.0
_STRAY = 0.002  # the likelihood of a look at nothing in particular, relative to one right on target
_OFFERED_AGAIN = 0.2
_BIAS_SD = np.array([0.1, 0.16])
_FRESH_LOOKS, _MAX_LOOKS = 3, 10
_SMALLEST_HALF_VIEW_MM = 15.0
_LEAST_SPREAD = np.array([0.004, 0.006])


class Picker:
    """`declined` are the places offered in vain since the last trip.

    `is_biased` says that pointing has been failing, so the gaze may no longer land where the model expects.
    """

    def __init__(
        self,
        overview: View,
        grid: TableGrid,
        objects: Sequence[Point],
        model: Callable[[], GazeModel],
        declined: Sequence[Point],
        is_biased: bool,
    ) -> None:
        self._overview = overview
        self._model = model
        places = np.column_stack([grid.x_mm[~grid.blocked], grid.y_mm[~grid.blocked]])
        self._candidates = np.vstack([np.array(objects, dtype=float).reshape(-1, 2), places])
        self._object_count = len(objects)
        # Looking is no commitment, so a place keeps more of a chance here than it does when steering.
        shares = [0.8 * OBJECT_PRIOR / max(len(objects), 1), (1 - 0.8 * OBJECT_PRIOR) / max(len(places), 1)]
        self._prior = np.repeat(shares, [len(objects), len(places)])
        for place in declined:
            self._prior[np.hypot(*(self._candidates - place).T) <= _WITHIN_MM] *= _OFFERED_AGAIN
        self._begin(is_biased)

    def _begin(self, is_biased: bool) -> None:
        self._belief, self._looks, self.view = self._prior, 0, self._overview
        self._biases = np.zeros_like(self._candidates)  # what the looks so far say, were each candidate the one
        # Objects can be told apart whatever the bias. A free place would never be known closely enough.
        self._bias_variance = _BIAS_SD**2 * bool(is_biased and self._object_count and self._model().anchors)

    def take(self, gaze: ScreenPoint) -> Point | None:
        """Weigh one steady look at the present view. Gives the choice, or None after changing the view."""
        view = self.view
        half_size = np.array(view.half_size)
        shown = np.column_stack(view.to_screen(*self._candidates.T))
        looked_at = np.clip(shown, 0.5 - half_size, 0.5 + half_size)
        misfit = self._misfit(gaze - self._model().expected(looked_at))
        belief = self._belief * (np.exp(-misfit / 2) + _STRAY * np.exp(-misfit.min() / 2) / 20 + 1e-12)
        self._belief = belief = belief / belief.sum()
        self._looks += 1

        best = int(belief.argmax())
        near = np.hypot(*(self._candidates - self._candidates[best]).T) <= _WITHIN_MM
        if best < self._object_count:
            # Mistaking one object for another is worse than taking a place right beside it for the object.
            # Coarse gaze may never be sure, and an offer that is wrong costs less than looking on for ever.
            weariness = max(self._looks - _FRESH_LOOKS, 0) / (_MAX_LOOKS - _FRESH_LOOKS)
            of_object, of_spot = (np.interp(weariness, (0, 1), pair) for pair in (_SURE, _SURE_OF_OBJECT_SPOT))
            sure = belief[best] >= of_object * belief[: self._object_count].sum() and belief[near].sum() >= of_spot
        else:
            sure = belief[near].sum() >= _SURE_OF_SPOT
        if sure:
            x, y = self._candidates[best] if best < self._object_count else self._mean(belief * near)
            return float(x), float(y)
        if self._looks >= _MAX_LOOKS:
            self._begin(is_biased=best < self._object_count)
        else:
            self.view = self._around(belief)
        return None

    def _misfit(self, misses: Floats) -> Floats:
        """Every look may share one bias. The way that the gaze moves as the view does then tells the place."""
        variance = np.maximum(self._model().spread, _LEAST_SPREAD) ** 2 + self._bias_variance
        surprises, gain = misses - self._biases, self._bias_variance / variance
        self._biases, self._bias_variance = self._biases + gain * surprises, (1 - gain) * self._bias_variance
        misfit: Floats = (surprises**2 / variance).sum(axis=1)
        return misfit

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
        # Gaze that cannot tell up from down can only tell apart what lies across the screen.
        long_way_is_up = (half_x > half_y) == (abs(self._overview.facing[0]) > abs(self._overview.facing[1]))
        turns = long_way_is_up and not self._model().tells_up_from_down
        view = (self._overview.turned() if turns else self._overview).fitted((x, y), [(x + half_x, y + half_y)])
        return replace(view, heights_per_mm=max(view.heights_per_mm, self._overview.heights_per_mm))
