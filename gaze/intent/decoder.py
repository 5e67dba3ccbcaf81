"""The intent decoder: a hidden Markov model over the targets on screen, the resting area and looking elsewhere.

Webcam error changes slowly within a fixation and anew at each saccade. So each state comes twice: "just arrived",
which emits around the state's mean, and "staying", which emits around the last sample. A jump is then quick evidence
of a new look, while a slow drift is not counted afresh thirty times a second.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numba import njit

from gazearm.gaze.hmm import GaussianHMM
from gazearm.gaze.intent.model import Floats, GazeModel, ScreenPoint, as_points

REST = "rest"
ELSEWHERE = "elsewhere"
OFF_SCREEN_MARGIN = 0.25  # this far beyond an edge, no model may call a sample a target

_MIN_SPREAD = np.array([0.035, 0.05])  # a precise pointer may rest anywhere on a target's tile
_MAX_PERSISTENCE = 0.85  # above this, a pointer gliding off a target would be slow to release it
_SACCADE_PROBABILITY = 0.03
_REST_WEIGHT = 3.0
_ANYWHERE_WEIGHT = 0.3
_OFF_SCREEN_WEIGHT = 0.3
_TAIL_DEGREES = 6.0
_PRIOR_SAMPLES = 200.0
_MAX_REFINEMENT = 0.04
_AROUND = np.array([(u, v) for u in (-1, 0, 1) for v in (-1, 0, 1) if u or v])


def is_off_screen(gaze: ScreenPoint) -> bool:
    return max(abs(gaze[0] - 0.5), abs(gaze[1] - 0.5)) > 0.5 + OFF_SCREEN_MARGIN


@njit(cache=True)
def _log_likelihoods(
    u: float, v: float, last_u: float, last_v: float, persistence: float, states: Floats, out: Floats
) -> None:
    """`states` has rows of mean u, mean v, SD u, SD v and log weight. `out` takes arrived states, then staying."""
    count = len(states)
    # The eye jitters alike wherever it looks. A wide state differs from a target (row 0) only in pulling less.
    step_sd_u, step_sd_v = math.sqrt(1 - persistence**2) * states[0, 2:4]
    for state in range(count):
        mean_u, mean_v, sd_u, sd_v, log_weight = states[state]
        out[state] = log_weight - math.log(sd_u * sd_v) - (((u - mean_u) / sd_u) ** 2 + ((v - mean_v) / sd_v) ** 2) / 2
        if math.isnan(last_u):
            out[count + state] = out[state]
            continue
        kept_u, kept_v = math.sqrt(1 - (step_sd_u / sd_u) ** 2), math.sqrt(1 - (step_sd_v / sd_v) ** 2)
        step_u = (u - mean_u - kept_u * (last_u - mean_u)) / step_sd_u
        step_v = (v - mean_v - kept_v * (last_v - mean_v)) / step_sd_v
        # Student's t: a single wild sample should not end a look.
        misfit = (_TAIL_DEGREES + 2) / 2 * math.log1p((step_u**2 + step_v**2) / _TAIL_DEGREES)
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
        self.model = model
        self.labels = (*targets, REST, ELSEWHERE)
        self._targets = dict(targets)
        self._spread = np.maximum(model.spread, _MIN_SPREAD)
        self._persistence = min(max(model.persistence, 0.1), _MAX_PERSISTENCE)
        off_screen = 0.5 + _AROUND * (0.42 + np.clip(4.5 * self._spread, 0.24, 0.5))
        self._on_screen = [*targets.values(), *rest_points, (0.5, 0.5)]
        means = np.vstack([model.expected(self._on_screen), off_screen])
        kinds = [len(targets), len(rest_points), 1, len(off_screen)]
        sds = np.repeat([self._spread, np.hypot(self._spread, rest_extent), (0.6, 0.6), self._spread * 1.3], kinds, 0)
        weights = np.repeat([1.0, _REST_WEIGHT / len(rest_points), _ANYWHERE_WEIGHT, _OFF_SCREEN_WEIGHT], kinds)
        self._states = np.column_stack([means, sds, np.log(weights)])
        count = len(means)
        owners = np.r_[np.arange(len(targets)), np.repeat(len(targets) + np.array([0, 1, 1]), kinds[1:])]
        self._membership = np.tile(np.eye(len(self.labels))[owners].T, 2)
        leave = np.hstack([np.full((count, count), _SACCADE_PROBABILITY / count * 10), np.eye(count)])
        leave /= leave.sum(axis=1, keepdims=True)
        self._filter = self._hmm(np.vstack([leave, leave]), np.tile(self._states, (2, 1))).filter()
        self._scratch = np.empty(2 * count)
        self._off_screen = np.where(self._membership[-1] > 0, 0.0, -50.0)
        self._last: ScreenPoint | None = None
        self.belief = dict.fromkeys(self.labels, 0.0) | {REST: 1.0}
        self.label = REST
        # Log odds from the last sample alone: of `label` against the resting area, and against its nearest rival.
        self.lead = self.margin = 0.0
        self._rest_states = slice(len(targets), len(targets) + len(rest_points))

    def offer(self, weights: Mapping[str, float]) -> None:
        """Say which targets are on screen now, and how likely a look at each is beforehand (1 is usual)."""
        for state, name in enumerate(self._targets):
            self._states[state, 4] = math.log(weights[name]) if name in weights else -1e3

    def update(self, gaze: ScreenPoint | None) -> None:
        """Take one sample. A missing one (None) leaves the belief as it was."""
        if gaze is None:
            self._last = None
            return
        if is_off_screen(gaze):
            state_belief = self._filter.update_with(self._off_screen)
        else:
            last = self._last or (math.nan, math.nan)
            _log_likelihoods(gaze[0], gaze[1], last[0], last[1], self._persistence, self._states, self._scratch)
            state_belief = self._filter.update_with(self._scratch)
        self._last = gaze
        shares = (self._membership @ state_belief).tolist()
        self.belief = dict(zip(self.labels, shares, strict=True))
        best = shares.index(max(shares))
        self.label = self.labels[best]
        alone = self._scratch.tolist()
        if best < len(self._targets):
            self.lead = alone[best] - max(alone[self._rest_states])
            self.margin = alone[best] - max(alone[:best] + alone[best + 1 : self._rest_states.stop])
        else:
            self.lead, self.margin = 0.0, max(alone[self._rest_states]) - max(alone[: len(self._targets)])

    def confusion(self, names: Sequence[str]) -> Floats:
        """[meant, decoded]: how often a look at one of these targets is nearest to each of them."""
        means = self.model.expected([self._targets[name] for name in names]) / np.array(self.model.spread)
        looks = means[:, None] + np.random.default_rng(0).standard_normal((1000, 2))
        decoded = ((looks[:, :, None] - means) ** 2).sum(axis=3).argmin(axis=2)
        return np.array([np.bincount(row, minlength=len(names)) / len(row) for row in decoded])

    def refine(self, samples: Floats) -> GazeModel:
        """Update the model by Baum-Welch on unlabelled gaze, shape (n, 2), with NaN for missing samples.

        Each mean is pulled toward the present one and moves a bounded way, so no state can take another's meaning.
        """
        shown = self._states[self._states[:, 4] > -1e2]
        names = [name for state, name in enumerate(self._targets) if self._states[state, 4] > -1e2]
        weights = np.exp(shown[:, 4])
        transitions = (1 - _SACCADE_PROBABILITY) * np.eye(len(shown)) + _SACCADE_PROBABILITY * weights / weights.sum()
        before = self._hmm(transitions, shown)
        after = before.fit([samples], iterations=3, prior_weight=_PRIOR_SAMPLES, freeze=("transitions", "covariances"))
        shifts = np.clip(after.means - before.means, -_MAX_REFINEMENT, _MAX_REFINEMENT)[: len(names)]
        # Nobody knows where in the resting area a person looks, so the centre follows the targets around it.
        anchors = np.array([*(self._targets[name] for name in names), (0.5, 0.5)])
        biases = self.model.expected(anchors) - anchors + np.vstack([shifts, shifts.mean(axis=0)])
        self.model = replace(self.model, anchors=as_points(anchors), biases=as_points(biases))
        self._states[: len(self._on_screen), :2] = self.model.expected(self._on_screen)
        return self.model

    @staticmethod
    def _hmm(transitions: Floats, states: Floats) -> GaussianHMM:
        covariances = np.array([np.diag(sd**2) for sd in states[:, 2:4]])
        return GaussianHMM(transitions.mean(axis=0), transitions, states[:, :2], covariances)
