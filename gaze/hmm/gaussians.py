"""Full-covariance Gaussian densities and their re-estimation, where any coordinate of a sample may be missing."""

import math
from collections.abc import Iterator

import numpy as np
from numba import njit

from gazearm.gaze.hmm.kernels import LOWEST_LOG_DENSITY, Flags, Floats, Indices, filter_step

# A covariance that would shrink by this factor in one update, or become this flat, has collapsed onto too few samples.
COLLAPSE = 1e-12


class Densities:
    """Gaussians in the form that the compiled code reads, with the state as the last axis."""

    def __init__(self, means: Floats, covariances: Floats) -> None:
        states, dimensions = means.shape
        roots = np.linalg.cholesky(covariances)
        # Rows of the whitening matrix, then the mean, then the log of the peak density.
        self.packed = np.zeros((dimensions + 2, dimensions, states))
        self.packed[:dimensions] = np.linalg.inv(roots).transpose(1, 2, 0)
        self.packed[dimensions] = means.T
        log_volumes = np.log(np.diagonal(roots, axis1=1, axis2=2)).sum(axis=1)
        self.packed[dimensions + 1] = -log_volumes - dimensions / 2 * math.log(2 * math.pi)


@njit(cache=True, nogil=True, fastmath={"contract"})
def _log_densities(samples: Floats, packed: Floats, table: Floats, tops: Floats) -> None:
    """Write each sample's log densities less their greatest, and that greatest."""
    dimensions, states = packed.shape[1:]
    stretch = min(len(samples), 256)  # the inner loops run along time, where they vectorise
    columns, squares = np.empty((dimensions, stretch)), np.empty((states, stretch))
    whitened, top = np.empty(stretch), np.empty(stretch)
    for begin in range(0, len(samples), 256):
        count = min(stretch, len(samples) - begin)
        for t in range(count):
            top[t] = LOWEST_LOG_DENSITY
            for d in range(dimensions):
                columns[d, t] = samples[np.uint64(begin + t), d]
        for j in range(states):
            for t in range(count):
                squares[j, t] = packed[dimensions + 1, 0, j]
            for d in range(dimensions):
                for t in range(count):
                    whitened[t] = 0.0
                for e in range(d + 1):
                    weight, mean = packed[d, e, j], packed[dimensions, e, j]
                    for t in range(count):
                        whitened[t] += weight * (columns[e, t] - mean)
                for t in range(count):
                    squares[j, t] -= 0.5 * whitened[t] * whitened[t]
            for t in range(count):
                squares[j, t] = squares[j, t] if squares[j, t] > LOWEST_LOG_DENSITY else LOWEST_LOG_DENSITY
                top[t] = squares[j, t] if squares[j, t] > top[t] else top[t]
        for t in range(count):
            tops[np.uint64(begin + t)] = top[t]
            for j in range(states):
                table[np.uint64(begin + t), j] = squares[j, t] - top[t]


@njit(cache=True, nogil=True)
def gaussian_filter_step(memory: Floats, transitions: Floats, packed: Floats, sample: Floats, belief: Floats) -> float:
    """`filter_step` for a whole sample; NaN, with nothing changed, if a coordinate is not finite."""
    for coordinate in sample:
        if not math.isfinite(coordinate):
            return np.nan
    table, top = np.empty((1, len(belief))), np.empty(1)
    _log_densities(sample.reshape(1, -1), packed, table, top)
    return float(filter_step(memory, transitions, table[0], belief) + top[0])


def _patterns(samples: Floats) -> Iterator[tuple[Flags, Indices | slice]]:
    """Each set of coordinates that some samples have, with those samples. Wholly missing ones are left out."""
    missing = np.isnan(samples)
    if not missing.any():
        yield np.ones(samples.shape[1], np.bool_), slice(None)
        return
    absent = missing @ np.ones(samples.shape[1])
    yield np.ones(samples.shape[1], np.bool_), np.flatnonzero(absent == 0)
    partial = np.flatnonzero((absent > 0) & (absent < samples.shape[1]))
    patterns, which = np.unique(missing[partial], axis=0, return_inverse=True)
    for number, pattern in enumerate(patterns):
        yield ~pattern, partial[which == number]


def log_densities(samples: Floats, means: Floats, covariances: Floats, whole: Densities) -> tuple[Floats, Floats]:
    """(T, states) log densities of what each sample has, less each row's greatest; and (T,) those greatest."""
    # numpy asks for huge pages in `empty` but not in `zeros`, and faulting small ones in costs more than the densities.
    table, tops = np.empty((len(samples), len(means))), np.zeros(len(samples))
    if np.isnan(samples).any():
        table[:] = 0.0
    for seen, rows in _patterns(samples):
        if isinstance(rows, slice):
            _log_densities(samples, whole.packed, table, tops)
        elif len(rows):
            marginal = Densities(means[:, seen], covariances[:, seen][:, :, seen])
            part, part_tops = np.empty((len(rows), len(means))), np.empty(len(rows))
            _log_densities(np.ascontiguousarray(samples[rows][:, seen]), marginal.packed, part, part_tops)
            table[rows], tops[rows] = part, part_tops
    return table, tops


@njit(cache=True, nogil=True, fastmath={"contract", "reassoc"})
def _scatter(samples: Floats, weights: Floats, centres: Floats) -> Floats:
    """(states, D, D) weighted sums of the outer products of the samples' offsets from each state's centre."""
    states, dimensions = centres.shape
    scatter, offsets, weight = np.zeros((states, dimensions, dimensions)), np.empty((dimensions, 256)), np.empty(256)
    for begin in range(0, len(samples), 256):
        count = min(256, len(samples) - begin)
        for j in range(states):
            for t in range(count):
                weight[t] = weights[np.uint64(begin + t), j]
            for d in range(dimensions):
                for t in range(count):
                    offsets[d, t] = samples[np.uint64(begin + t), d] - centres[j, d]
                for e in range(d + 1):
                    total = 0.0
                    for t in range(count):
                        total += weight[t] * offsets[d, t] * offsets[e, t]
                    scatter[j, d, e] += total
                    scatter[j, e, d] = scatter[j, d, e]
    return scatter


@njit(cache=True, nogil=True)
def _accumulate(samples: Floats, weights: Floats, totals: Floats, sums: Floats) -> None:
    """Add each state's weights to `totals` and its weighted samples to `sums`, in one pass."""
    extended = np.ones((256, samples.shape[1] + 1))
    moments = np.zeros((samples.shape[1] + 1, weights.shape[1]))
    for begin in range(0, len(samples), 256):
        count = min(256, len(samples) - begin)
        for d in range(samples.shape[1]):
            for t in range(count):
                extended[t, d] = samples[np.uint64(begin + t), d]
        moments += extended[:count].T @ weights[begin : begin + count]
    totals += moments[-1]
    sums += moments[:-1].T


def _completed(samples: Floats, seen: Flags, mean: Floats, covariance: Floats) -> tuple[Floats, Floats]:
    """The samples with their missing coordinates as one Gaussian expects them, and the covariance of that guess."""
    gain = np.linalg.solve(covariance[seen][:, seen], covariance[seen])
    return mean + (samples[:, seen] - mean[seen]) @ gain, covariance - covariance[:, seen] @ gain


def reestimate(
    samples: Floats,
    posteriors: Floats,
    present: tuple[Floats, Floats],
    prior: tuple[Floats, Floats],
    prior_weights: Floats,
    keep_means: bool,
) -> tuple[Floats, Floats]:
    """New means and covariances, counting `prior_weights` pseudo-samples from each state's `prior` Gaussian.

    A state with no samples keeps both, and one that would collapse keeps its covariance. Neither lowers the likelihood.
    """
    (means, covariances), (prior_means, prior_covariances) = present, prior
    totals, sums = prior_weights.copy(), prior_weights[:, None] * prior_means
    scatter = prior_weights[:, None, None] * prior_covariances
    groups: list[tuple[slice, Floats, Floats]] = []  # states, their samples, and those samples' weights
    for seen, rows in _patterns(samples):
        if seen.all():
            groups.append((slice(None), samples[rows], posteriors[rows]))
            continue
        for j in range(len(means)):
            filled, doubt = _completed(samples[rows], seen, means[j], covariances[j])
            groups.append((slice(j, j + 1), filled, posteriors[rows, j][:, None].copy()))
            scatter[j] += posteriors[rows, j].sum() * doubt
    for states, values, weights in groups:
        _accumulate(values, weights, totals[states], sums[states])
    visited = totals > 1e-10
    totals[~visited] = 1.0
    new_means = np.where(visited[:, None] & (not keep_means), sums / totals[:, None], means)
    with np.errstate(over="ignore", invalid="ignore"):
        for states, values, weights in groups:
            scatter[states] += _scatter(values, weights, new_means[states])
        shifts = prior_means - new_means
        scatter += prior_weights[:, None, None] * shifts[:, :, None] * shifts[:, None, :]
        new = (scatter + scatter.transpose(0, 2, 1)) / (2 * totals[:, None, None])
        finite = np.isfinite(new).all(axis=(1, 2))
        usable = visited & finite
        variances = np.diagonal(new, axis1=1, axis2=2)
        least = np.maximum(COLLAPSE * np.diagonal(covariances, axis1=1, axis2=2), (COLLAPSE * new_means) ** 2)
        usable &= (variances > least).all(axis=1)
    spreads = np.sqrt(variances[usable])
    usable[usable] = np.linalg.eigvalsh(new[usable] / spreads[:, :, None] / spreads[:, None, :])[:, 0] > COLLAPSE
    return np.where(finite[:, None], new_means, means), np.where(usable[:, None, None], new, covariances)
