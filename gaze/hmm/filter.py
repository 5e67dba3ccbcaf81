"""Following a hidden Markov model's state one sample at a time."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gazearm.errors import InputError
from gazearm.gaze.hmm.checks import numbers, refuse
from gazearm.gaze.hmm.gaussians import Densities, gaussian_filter_step
from gazearm.gaze.hmm.kernels import Floats, filter_step


class Filter:
    """The distribution of the state given the samples so far. Get one from a model's `filter()`.

    Attributes:
        belief: (states,); the model's start before any sample. Each update makes a new array.
        log_likelihood: of the samples since the last reset.
    """

    def __init__(
        self,
        start: Floats,
        transitions: Floats,
        log_likelihoods: Callable[[Any], Floats],
        densities: Densities | None = None,
    ) -> None:
        self._start, self._transitions = start, transitions.copy()
        self._log_likelihoods, self._densities = log_likelihoods, densities
        self._no_evidence = np.zeros(len(start))
        self.reset()

    def reset(self) -> None:
        """Forget every sample."""
        self.belief, self.log_likelihood = self._start.copy(), 0.0
        with np.errstate(divide="ignore"):
            self._memory = np.log([self._start, self._start])

    def update(self, sample: ArrayLike | None) -> Floats:
        """The belief after one more sample. With None or NaN, time passes and nothing is seen."""
        if sample is None:
            return self.update_with(self._no_evidence)
        if self._densities is not None:
            packed, point = self._densities.packed, numbers("sample", sample)
            if point.size == packed.shape[1]:
                belief = np.empty(len(self._start))
                gained = gaussian_filter_step(self._memory, self._transitions, packed, point.flatten(), belief)
                if math.isfinite(gained):
                    return self._accept(belief, gained)
        return self.update_with(self._log_likelihoods(sample))

    def update_with(self, log_likelihoods: ArrayLike) -> Floats:
        """The belief after a sample with these (states,) log-likelihoods. A refused sample changes nothing."""
        evidence, belief = numbers("log_likelihoods", log_likelihoods).copy(), np.empty(len(self._start))
        if evidence.shape != belief.shape:
            raise InputError(f"log_likelihoods has shape {evidence.shape}; it must be {belief.shape}, one a state.")
        gained = filter_step(self._memory, self._transitions, evidence, belief)
        if not math.isfinite(gained):
            refuse("log_likelihoods", evidence, ~(evidence < np.inf), "is {}; it must be a number or -inf")
            raise InputError("No state that the model could be in gives this sample. Pass None to skip it.")
        return self._accept(belief, gained)

    def _accept(self, belief: Floats, gained: float) -> Floats:
        self.belief = belief
        self.log_likelihood += gained
        return belief
