"""The intent decoder: a hidden Markov model over the targets on screen, the resting area and looking elsewhere.

Webcam error changes slowly within a fixation and anew at each saccade. So each state comes twice: "just arrived",
which emits around the state's mean, and "staying", which emits around the last sample. A jump is then quick evidence
of a new look, while a slow drift is not counted afresh thirty times a second.
"""

import math
from collections.abc import Mapping, Sequence

import numpy as np
from numba import njit

from gazearm.gaze.hmm import GaussianHMM
from gazearm.gaze.intent.model import Floats, GazeModel, ScreenPoint

REST = "rest"
ELSEWHERE = "elsewhere"
OFF_SCREEN_MARGIN = 0.25  # this far beyond an edge, no model may call a sample a target

MIN_SPREAD = np.array([0.035, 0.05])  # a precise pointer may rest anywhere on a target's tile
_SIDEWAYS_SPREAD = np.array([0.035, 0.25])  # height means nothing
_LEAST_OUTSIDE = np.array([0.58, 0.7])  # from the middle of the screen
_IN_DOUBT = np.array([0.06, 0.09])
_MAX_PERSISTENCE = 0.7  # above this, a pointer gliding off a target would be slow to release it
_SACCADE_PROBABILITY = 0.03
_REST_WEIGHT = 3.0
_ANYWHERE_WEIGHT = 0.12
_OFF_SCREEN_WEIGHT = 0.3
_TAIL_DEGREES = 6.0
_SCATTER = np.random.default_rng(0).standard_normal((400, 2))
_AROUND = np.array([(u, v) for u in (-1, 0, 1) for v in (-1, 0, 1) if u or v])


@njit(cache=True, inline="always")
def _misfit(across: float, down: float) -> float:
    """Student's t: real error has heavy tails, and a single wild sample should not end a look."""
    return (_TAIL_DEGREES + 2) / 2 * math.log1p((across**2 + down**2) / _TAIL_DEGREES)


@njit(cache=True)
def _log_likelihoods(
    u: float, v: float, last_u: float, last_v: float, persistence: float, spread: Floats, states: Floats, out: Floats
) -> None:
    """`states` has rows of mean u, mean v, SD u, SD v and log weight. `out` takes arrived states, then staying."""
    count = len(states)
    # The eye jitters alike wherever it looks. A wide state differs from a target only in pulling less.
    step_sd_u, step_sd_v = math.sqrt(1 - persistence**2) * spread
    for state in range(count):
        mean_u, mean_v, sd_u, sd_v, log_weight = states[state]
        out[state] = log_weight - math.log(sd_u * sd_v) - _misfit((u - mean_u) / sd_u, (v - mean_v) / sd_v)
        if math.isnan(last_u):
            out[count + state] = out[state]
            continue
        kept_u, kept_v = math.sqrt(1 - (step_sd_u / sd_u) ** 2), math.sqrt(1 - (step_sd_v / sd_v) ** 2)
        step_u = (u - mean_u - kept_u * (last_u - mean_u)) / step_sd_u
        step_v = (v - mean_v - kept_v * (last_v - mean_v)) / step_sd_v
        misfit = _misfit(step_u, step_v)
        # How likely the state is counts again as often as the error renews itself.
        renewed = (1 - persistence) / (1 + persistence)
        out[count + state] = renewed * out[state] - math.log(step_sd_u * step_sd_v) * (1 - renewed) - misfit


class IntentDecoder:
    """`targets` names the places that can be selected; `rest_points` cover the area that means "stay"."""

    def __init__(
        self,
        model: GazeModel,
        targets: Mapping[str, ScreenPoint],
        rest_points: Sequence[ScreenPoint],
        rest_extent: ScreenPoint,
    ) -> None:
        self.labels = (*targets, REST, ELSEWHERE)
        self._targets = dict(targets)
        self.places = np.array([*targets.values(), *rest_points])
        self._rest_extent = np.array(rest_extent)
        self._rest_states = slice(len(targets), len(self.places))
        kinds = [len(targets), len(rest_points), 1, len(_AROUND)]
        weights = np.repeat([1.0, _REST_WEIGHT / len(rest_points), _ANYWHERE_WEIGHT, _OFF_SCREEN_WEIGHT], kinds)
        count = len(weights)
        self._states = np.column_stack([np.full((count, 2), 0.5), np.full((count, 2), 0.6), np.log(weights)])
        self.follow(model, np.zeros_like(self.places))
        owners = np.r_[np.arange(len(targets)), np.repeat(len(targets) + np.array([0, 1, 1]), kinds[1:])]
        self._membership = np.tile(np.eye(len(self.labels))[owners].T, 2)
        leave = np.hstack([np.full((count, count), _SACCADE_PROBABILITY / count * 10), np.eye(count)])
        transitions = np.tile(leave / leave.sum(axis=1, keepdims=True), (2, 1))
        twice = np.tile(self._states, (2, 1))
        covariances = np.array([np.diag(sd**2) for sd in twice[:, 2:4]])
        self._filter = GaussianHMM(transitions.mean(axis=0), transitions, twice[:, :2], covariances).filter()
        self._scratch = np.empty(2 * count)
        self._off_screen = np.where(self._membership[-1] > 0, 0.0, -50.0)
        self._last: ScreenPoint | None = None
        self.belief = dict.fromkeys(self.labels, 0.0) | {REST: 1.0}
        self.label = REST
        # Log odds from the last sample alone: of `label` against the resting area, and against its nearest rival.
        self.lead = self.margin = 0.0

    def follow(self, model: GazeModel, doubt: Floats) -> None:
        """Decode by a changed model from now on. `doubt` is the SD of its bias at each of `places`."""
        self.model, self._doubt = model, doubt
        self._spread = spread = np.maximum(model.spread, MIN_SPREAD if model.vertical else _SIDEWAYS_SPREAD)
        self._persistence = min(max(model.persistence, 0.1), _MAX_PERSISTENCE)
        edge = model.expected(0.5 + 0.42 * _AROUND)
        gain = np.clip((edge * _AROUND).sum(axis=0) / (6 * 0.42), 0.2, 1.3)
        on_screen, states = len(self.places), self._states
        states[:on_screen, :2], states[:on_screen, 2:4] = model.expected(self.places), np.hypot(spread, doubt)
        states[self._rest_states, 2:4] = np.hypot(states[self._rest_states, 2:4], gain * self._rest_extent)
        states[on_screen + 1 :, :2] = edge + _AROUND * np.maximum(
            np.clip(4.5 * spread, 0.24, 0.5), _LEAST_OUTSIDE - (edge - 0.5) * _AROUND
        )
        states[on_screen + 1 :, 2:4] = 1.3 * spread
        # Where a bias takes the gaze beyond an edge, the edge goes with it.
        low, high = np.minimum(edge.min(axis=0) + 0.05, 0), np.maximum(edge.max(axis=0) - 0.05, 1)
        if not model.vertical:
            low[1], high[1] = low[1] - _SIDEWAYS_SPREAD[1], high[1] + _SIDEWAYS_SPREAD[1]
            states[on_screen + 1 :, 1] += _AROUND[:, 1] * _SIDEWAYS_SPREAD[1]
        self._edges: list[float] = [*low.tolist(), *high.tolist()]

    @property
    def is_in_doubt(self) -> bool:
        """Whether the bias is poorly known over much of the screen."""
        return bool((self._doubt.mean(axis=0) > np.maximum(_IN_DOUBT, 0.8 * self._spread)).any())

    def beyond_screen(self, gaze: ScreenPoint) -> float:
        """How far outside the screen a sample is; negative inside."""
        left, top, right, bottom = self._edges
        return max(left - gaze[0], top - gaze[1], gaze[0] - right, gaze[1] - bottom)

    def offer(self, weights: Mapping[str, float]) -> None:
        """Say which targets are on screen now, and how likely a look at each is beforehand (1 is usual)."""
        for state, name in enumerate(self._targets):
            self._states[state, 4] = math.log(weights[name]) if name in weights else -1e3
        self._states[self._rest_states, 4] = math.log(
            weights.get(REST, _REST_WEIGHT) / len(self._states[self._rest_states])
        )

    def update(self, gaze: ScreenPoint | None) -> None:
        """Take one sample. A missing one (None) leaves the belief as it was."""
        if gaze is None:
            self._last = None
            return
        off_screen = self.beyond_screen(gaze) > OFF_SCREEN_MARGIN
        if off_screen:
            state_belief = self._filter.update_with(self._off_screen)
        else:
            last = self._last or (math.nan, math.nan)
            _log_likelihoods(
                gaze[0], gaze[1], last[0], last[1], self._persistence, self._spread, self._states, self._scratch
            )
            state_belief = self._filter.update_with(self._scratch)
        self._last = gaze
        shares = (self._membership @ state_belief).tolist()
        self.belief = dict(zip(self.labels, shares, strict=True))
        best = shares.index(max(shares))
        self.label = ELSEWHERE if off_screen else self.labels[best]
        alone = self._scratch.tolist()
        if best < len(self._targets):
            self.lead = alone[best] - max(alone[self._rest_states])
            self.margin = alone[best] - max(alone[:best] + alone[best + 1 : self._rest_states.stop])
        else:
            self.lead, self.margin = 0.0, max(alone[self._rest_states]) - max(alone[: len(self._targets)])

    def confusion(self, names: Sequence[str]) -> Floats:
        """[meant, decoded]: how often a look at one of these targets is nearest to each of them."""
        rows = [self.labels.index(name) for name in names]
        means = self._states[rows, :2] / np.hypot(self.model.spread, self._doubt[rows].mean(axis=0))
        looks = means[:, None] + _SCATTER
        across, down = (looks[:, :, axis, None] - means[:, axis] for axis in (0, 1))
        decoded = (across**2 + down**2).argmin(axis=2)
        return np.array([np.bincount(row, minlength=len(names)) / len(row) for row in decoded])
