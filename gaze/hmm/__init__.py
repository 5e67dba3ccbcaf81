"""Hidden Markov models with categorical or Gaussian emissions. A NaN in a sequence is a missing sample."""

import math
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazearm.errors import InputError
from gazearm.gaze.hmm import checks, gaussians, kernels
from gazearm.gaze.hmm.filter import Filter
from gazearm.gaze.hmm.kernels import Flags, Floats, Indices

UNVISITED = 1e-10  # expected samples; a state with fewer keeps its parameters


class _Evidence(NamedTuple):
    """Sample t's log-likelihoods are log_table[rows[t]], none above 0, once `offset` is taken out of their sum."""

    log_table: Floats
    rows: Indices
    offset: float


class HiddenMarkovModel(ABC):
    """What the two kinds of model share. A model never changes: `fit` returns a new one."""

    _PARAMETERS: tuple[str, ...]

    def __init__(self, start: ArrayLike, transitions: ArrayLike) -> None:
        self.start = checks.probabilities("start", start, ("states",))
        self.states = len(self.start)
        self.transitions = checks.probabilities("transitions", transitions, (self.states, self.states))

    def score(self, x: ArrayLike) -> float:
        """The log-likelihood of the sequence `x`; -inf if the model cannot produce it."""
        samples = self._samples("x", x)
        first, nothing = _firsts([len(samples)]), np.empty((0, self.states))
        log_table, rows, offset = self._evidence(samples)
        table = self._floored_likelihoods(log_table)
        total = kernels.scaled_forward(*self._floored_chain(), table, rows, first, nothing, np.empty(0))
        if math.isnan(total):
            log_table = self._evidence(samples).log_table
            total, _ = kernels.log_forward(self.start, self.transitions, log_table, rows, first, nothing)
        return float(total + offset)

    def decode(self, x: ArrayLike) -> Indices:
        """(T,) the likeliest sequence of states, by the Viterbi algorithm."""
        log_table, rows, _ = self._evidence(self._samples("x", x))
        path = np.empty(len(rows), np.intp)
        if len(rows):
            impossible = kernels.viterbi(_log(self.start), _log(self.transitions), log_table, rows, path)
            _refuse_impossible(impossible, ["x"], [len(rows)])
        return path

    def posteriors(self, x: ArrayLike) -> Floats:
        """(T, states) the probability of each state at each sample, given the whole sequence."""
        samples = self._samples("x", x)
        return self._smooth(samples, ["x"], [len(samples)], counting=False)[1]

    def fit(
        self,
        sequences: Iterable[ArrayLike],
        iterations: int = 10,
        *,
        prior_weight: ArrayLike = 0.0,
        transition_prior_weight: ArrayLike | None = None,
        freeze: Collection[str] = (),
        tolerance: float | None = None,
    ) -> Self:
        """A new model after `iterations` Baum-Welch updates.

        Args:
            sequences: a list of sequences, of any lengths.
            prior_weight: pseudo-samples, one number or one for each state, that hold each state's emission to this
                model's. Updates then raise the posterior density, and may lower the likelihood.
            transition_prior_weight: the same for each row of transitions and for start; `prior_weight` unless given.
            freeze: names of parameters to keep, such as ("transitions", "covariances").
            tolerance: stop sooner once an update changes the log-likelihood by less than this.
        """
        frozen = {freeze} if isinstance(freeze, str) else set(freeze)
        for name in sorted(frozen.difference(self._PARAMETERS)):
            raise InputError(f"Cannot freeze '{name}'; choose from {', '.join(self._PARAMETERS)}.")
        if not isinstance(iterations, int | np.integer) or iterations < 0:
            raise InputError(f"iterations is {iterations}; it must be a whole number, 0 or more.")
        weights = chain_weights = self._weights("prior_weight", prior_weight)
        if transition_prior_weight is not None:
            chain_weights = self._weights("transition_prior_weight", transition_prior_weight)
        samples, names, lengths = self._joined(sequences)
        beginnings = np.flatnonzero(_firsts(lengths))
        model, last = self, -math.inf
        for _ in range(iterations):
            log_likelihood, posteriors, counts = model._smooth(samples, names, lengths, counting=True)
            if tolerance is not None and abs(log_likelihood - last) < tolerance:
                break
            last = log_likelihood
            starts = posteriors[beginnings].sum(axis=0) + chain_weights.mean() * self.start
            learnt = {
                "start": _normalised(starts, model.start),
                "transitions": _normalised(counts + chain_weights[:, None] * self.transitions, model.transitions),
                **model._learn_emissions(samples, posteriors, self, weights, frozen),
            }
            model = type(self)(**learnt | {name: getattr(self, name) for name in frozen})
        return model

    def filter(self) -> Filter:
        """A new sample-by-sample filter, at the start of a sequence."""
        return Filter(self.start, self.transitions, self._log_likelihoods)

    def _joined(self, sequences: Iterable[ArrayLike]) -> tuple[NDArray[Any], list[str], list[int]]:
        is_one = isinstance(sequences, np.ndarray) and sequences.dtype != object and self._is_one_sequence(sequences)
        sequences = [] if is_one else list(sequences)
        if is_one or any(map(np.isscalar, sequences)):
            raise InputError("fit takes a list of sequences; for a single one, write fit([x]).")
        parts = {f"sequences[{n}]": self._samples(f"sequences[{n}]", x) for n, x in enumerate(sequences)}
        lengths = [len(part) for part in parts.values()]
        if not sum(lengths):
            raise InputError("There are no samples to fit; give at least one sequence that has some.")
        samples = np.concatenate(list(parts.values())) if len(parts) > 1 else parts["sequences[0]"]
        return samples, list(parts), lengths

    def _weights(self, name: str, weight: ArrayLike) -> Floats:
        given = checks.numbers(name, weight)
        weights = checks.parameter(name, given if given.ndim else np.full(self.states, given), (self.states,))
        checks.refuse(name, weights, weights < 0, "is {}; it cannot be negative")
        return weights

    def _floored_chain(self) -> tuple[Floats, Floats]:
        return self.start, _floored(self.transitions, kernels.TRANSITION_FLOOR)

    def _smooth(
        self, samples: NDArray[Any], names: list[str], lengths: list[int], counting: bool
    ) -> tuple[float, Floats, Floats]:
        """The log-likelihood, the posteriors and, if `counting`, the expected transition counts."""
        log_table, rows, offset = self._evidence(samples)
        (start, transitions), table, first = (
            self._floored_chain(),
            self._floored_likelihoods(log_table),
            _firsts(lengths),
        )
        beliefs, scales = np.empty((len(rows), self.states)), np.empty(len(rows))
        total = kernels.scaled_forward(start, transitions, table, rows, first, beliefs, scales)
        if math.isnan(total):
            log_table = self._evidence(samples).log_table
            total, impossible = kernels.log_forward(self.start, self.transitions, log_table, rows, first, beliefs)
            _refuse_impossible(impossible, names, lengths)
            counts = kernels.log_backward(self.transitions, first, beliefs)
        else:
            counts = kernels.scaled_backward(transitions, table, rows, first, beliefs, scales, counting)
        return total + offset, beliefs, counts

    def _log_likelihoods(self, sample: Any) -> Floats:
        log_table, rows, offset = self._evidence(self._samples("sample", [sample]))
        return np.asarray(log_table[rows[0]] + offset)

    @abstractmethod
    def _samples(self, name: str, x: ArrayLike) -> NDArray[Any]:
        """One sequence, checked."""

    @abstractmethod
    def _is_one_sequence(self, array: NDArray[Any]) -> bool: ...

    @abstractmethod
    def _evidence(self, samples: NDArray[Any]) -> _Evidence: ...

    @abstractmethod
    def _floored_likelihoods(self, log_table: Floats) -> Floats:
        """The table that the scaled recursions read. May overwrite `log_table`."""

    @abstractmethod
    def _learn_emissions(
        self, samples: NDArray[Any], posteriors: Floats, prior: Self, weights: Floats, frozen: set[str]
    ) -> dict[str, Floats]: ...


class CategoricalHMM(HiddenMarkovModel):
    """start (states,), transitions (states, states), emissions (states, symbols). Sequences are (T,) symbols from 0."""

    _PARAMETERS = ("start", "transitions", "emissions")

    def __init__(self, start: ArrayLike, transitions: ArrayLike, emissions: ArrayLike) -> None:
        super().__init__(start, transitions)
        self.emissions = checks.probabilities("emissions", emissions, (self.states, "symbols"))
        self.symbols = self.emissions.shape[1]
        # A missing sample is one more symbol, which every state is sure to give.
        table = np.ascontiguousarray(np.vstack([self.emissions.T, np.ones(self.states)]))
        self._log_table, self._table = _log(table), _floored(table, kernels.LIKELIHOOD_FLOOR)

    def _samples(self, name: str, x: ArrayLike) -> Indices:
        # Only a plain array: a masked one would hide entries from the check of range, and the kernels trust that.
        values = x if type(x) is np.ndarray and x.dtype.kind in "iu" else checks.numbers(name, x)
        if values.ndim == 2 and values.shape[1] == 1:
            values = values[:, 0]
        if values.ndim != 1:
            raise InputError(f"{name} has shape {values.shape}; a sequence of symbols must be one-dimensional.")
        if values.dtype.kind == "f" or (len(values) and not 0 <= values.min() <= values.max() < self.symbols):
            missing = np.isnan(values)
            bad = ~missing & ((values < 0) | (values >= self.symbols) | (values != np.floor(values)))
            checks.refuse(name, values, bad, f"is {{}}; symbols are whole numbers from 0 to {self.symbols - 1}, or NaN")
            values = np.where(missing, self.symbols, values)
        return np.require(values, np.intp, ["C", "W"])

    def _is_one_sequence(self, array: NDArray[Any]) -> bool:
        return array.ndim == 1 or array.shape[1:] == (1,)

    def _log_likelihoods(self, sample: Any) -> Floats:
        if isinstance(sample, int | np.integer) and 0 <= sample < self.symbols:
            return np.asarray(self._log_table[int(sample)])
        return super()._log_likelihoods(sample)

    def _evidence(self, samples: Indices) -> _Evidence:
        return _Evidence(self._log_table, samples, 0.0)

    def _floored_likelihoods(self, log_table: Floats) -> Floats:
        return self._table

    def _learn_emissions(
        self, samples: Indices, posteriors: Floats, prior: Self, weights: Floats, frozen: set[str]
    ) -> dict[str, Floats]:
        counts = kernels.symbol_counts(posteriors, samples, self.symbols + 1)[:-1].T
        return {"emissions": _normalised(counts + weights[:, None] * prior.emissions, self.emissions)}


class GaussianHMM(HiddenMarkovModel):
    """start (states,), transitions (states, states), means (states, D), covariances (states, D, D).

    Sequences are (T, D). With D = 1, that axis may be left out everywhere.
    """

    _PARAMETERS = ("start", "transitions", "means", "covariances")

    def __init__(self, start: ArrayLike, transitions: ArrayLike, means: ArrayLike, covariances: ArrayLike) -> None:
        super().__init__(start, transitions)
        means = checks.numbers("means", means)
        means = means[:, None] if means.shape == (self.states,) else means
        self.means = checks.read_only(checks.parameter("means", means, (self.states, "dimensions")))
        self.dimensions = self.means.shape[1]
        self.covariances = checks.covariance_matrices(covariances, self.states, self.dimensions)
        self._densities = gaussians.Densities(self.means, self.covariances)

    def filter(self) -> Filter:
        """A new sample-by-sample filter, at the start of a sequence."""
        return Filter(self.start, self.transitions, self._log_likelihoods, self._densities)

    def _samples(self, name: str, x: ArrayLike) -> Floats:
        values = checks.numbers(name, x)
        if values.ndim == 1 and (self.dimensions == 1 or not values.size):
            values = values.reshape(-1, self.dimensions)
        if values.ndim != 2 or values.shape[1] != self.dimensions:
            raise InputError(
                f"{name} has shape {values.shape}; it must be (samples, {self.dimensions}), like the means."
            )
        checks.refuse(name, values, np.isinf(values), "is {}; it must be finite, or NaN if missing")
        return np.require(values, np.float64, ["C", "W"])

    def _is_one_sequence(self, array: NDArray[Any]) -> bool:
        return array.ndim == 1 or array.shape[1:] == (self.dimensions,)

    def _evidence(self, samples: Floats) -> _Evidence:
        log_table, tops = gaussians.log_densities(samples, self.means, self.covariances, self._densities)
        return _Evidence(log_table, np.arange(len(samples)), float(tops.sum()))

    def _floored_likelihoods(self, log_table: Floats) -> Floats:
        for begin in range(0, len(log_table), 4096):  # both passes over a stretch while it is in the cache
            stretch = log_table[begin : begin + 4096]
            np.exp(stretch.clip(math.log(kernels.LIKELIHOOD_FLOOR), 0.0, out=stretch), out=stretch)
        return log_table

    def _learn_emissions(
        self, samples: Floats, posteriors: Floats, prior: Self, weights: Floats, frozen: set[str]
    ) -> dict[str, Floats]:
        present, anchor = (self.means, self.covariances), (prior.means, prior.covariances)
        means, covariances = gaussians.reestimate(samples, posteriors, present, anchor, weights, "means" in frozen)
        return {"means": means, "covariances": covariances}


def _log(probabilities: Floats) -> Floats:
    with np.errstate(divide="ignore"):
        return np.log(probabilities)


def _floored(probabilities: Floats, floor: float) -> Floats:
    return np.where(probabilities > 0, np.maximum(probabilities, floor), 0.0)


def _firsts(lengths: list[int]) -> Flags:
    """True at the first sample of each sequence, when they are laid end to end."""
    first = np.zeros(sum(lengths) + 1, np.bool_)
    first[0] = first[np.cumsum(lengths)] = True
    return first[:-1]


def _normalised(counts: Floats, otherwise: Floats) -> Floats:
    totals = counts.sum(axis=-1, keepdims=True)
    return np.where(totals > UNVISITED, counts / np.maximum(totals, UNVISITED), otherwise)


def _refuse_impossible(sample: int, names: list[str], lengths: list[int]) -> None:
    for name, length in zip(names, lengths, strict=True):
        if 0 <= sample < length:
            raise InputError(
                f"{name}[{sample}] cannot happen under this model after the samples before it. "
                "Mark it as missing with NaN, or give it a probability above 0."
            )
        sample -= length


def warm_up() -> None:
    """Compile every recursion, or load it from numba's cache, so that no later call waits for that."""
    start, transitions = [1.0, 0.0], [[0.5, 0.5], [0.0, 1.0]]
    gaussian = GaussianHMM(start, transitions, [[0, 0], [1, 1]], [np.eye(2)] * 2)
    cases: list[tuple[HiddenMarkovModel, NDArray[Any]]] = [
        (CategoricalHMM(start, transitions, np.full((2, 2), 0.5)), np.array([0, 1, 1])),
        (gaussian, np.array([[0.0, 0.0], [1.0, np.nan], [1.0, 2.0]])),
        (gaussian, np.array([[1e4, 1e4], [0.0, 0.0], [1.0, 2.0]])),  # takes the log-space route
    ]
    for model, x in cases:
        model.score(x)
        model.decode(x)
        model.fit([x], iterations=1)
        tracker = model.filter()
        tracker.update(x[0])
        tracker.update(None)
