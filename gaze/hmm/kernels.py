"""The compiled recursions of a hidden Markov model.

Sample t's likelihood in each state is row `rows[t]` of a table, and `first[t]` is true where a sequence begins.
The scaled recursions are fast, and say when underflow could make them wrong. The log-space ones are always right.
"""

import math

import numpy as np
from numba import njit
from numpy.typing import NDArray

from gazearm.lanes import BLOCK, best_block, inlined, sum_block

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Indices = NDArray[np.intp]

# Scaled recursions raise positive entries to these floors, so that no product underflows and a zero is a true zero.
# What the floors add is far below rounding as long as every prediction and total stays above TRUSTED.
TRUSTED = 1e-50
TRANSITION_FLOOR = 1e-100
LIKELIHOOD_FLOOR = 1e-150
LOWEST_LOG_DENSITY = -1e290  # leaves room to add up many samples

_FAST = {"contract", "reassoc", "nsz", "nnan"}


@njit(cache=True, nogil=True)
def _blocked(matrix: Floats, fill: float) -> Floats:
    """`matrix` with its rows lengthened to a whole number of blocks."""
    padded = np.full((len(matrix), -(-len(matrix) // BLOCK) * BLOCK), fill)
    for i in range(len(matrix)):
        for j in range(len(matrix)):
            padded[i, j] = matrix[i, j]
    return padded


@inlined
def _times(vector: Floats, matrix: Floats, out: Floats) -> None:
    """out = vector @ matrix, for a blocked matrix."""
    for block in range(matrix.shape[1] // BLOCK):
        sum_block(block * BLOCK, vector, matrix, out)


def scaled_forward(
    start: Floats, transitions: Floats, table: Floats, rows: Indices, first: Flags, beliefs: Floats, scales: Floats
) -> float:
    """The log-likelihood, or NaN if it can't be trusted. Fills `beliefs` and `scales` unless they are empty.

    beliefs[t] × scales[t] is the distribution of the state given the samples up to t.
    """
    lower, met_faint = _forward(start, transitions, table, rows, first, beliefs, scales, 0.0)
    if met_faint and not math.isnan(lower):
        # Dropping faint predictions and raising them bracket the truth. If the two agree, those never mattered.
        upper, _ = _forward(start, transitions, table, rows, first, beliefs[:0], scales[:0], TRUSTED)
        return lower if abs(upper - lower) < 1e-10 else math.nan
    return lower


@njit(cache=True, nogil=True, fastmath={"contract"}, error_model="numpy")
def _forward(
    start: Floats,
    transitions: Floats,
    table: Floats,
    rows: Indices,
    first: Flags,
    beliefs: Floats,
    scales: Floats,
    faint: float,
) -> tuple[float, bool]:
    """The log-likelihood when predictions below TRUSTED are replaced by `faint`, and whether any was."""
    states, matrix = len(start), _blocked(transitions, 0.0)
    belief, predicted = np.empty(states), np.empty(matrix.shape[1])
    log_likelihood, product, scale, met_faint = 0.0, 1.0, 1.0, False
    for t in range(len(rows)):
        row, total = np.uint64(rows[t]), 0.0
        if first[t]:
            # Learning soon makes most of `start` tiny, but it is exact, so it needs only the floor.
            for j in range(states):
                belief[j] = max(start[j] * table[row, j], LIKELIHOOD_FLOOR) if start[j] and table[row, j] else 0.0
                total += belief[j]
        else:
            _times(belief, matrix, predicted)
            for j in range(states):
                chance = predicted[j] * scale
                if chance < TRUSTED and chance > 0:
                    chance, met_faint = faint, True
                belief[j] = chance * table[row, j]
                total += belief[j]
        if total < TRUSTED:
            return np.nan, met_faint
        scale = 1 / total
        product *= total
        if product < 1e-200:
            log_likelihood, product = log_likelihood + math.log(product), 1.0
        if len(scales):
            scales[t] = scale
            for j in range(states):
                beliefs[t, j] = belief[j]
    return log_likelihood + math.log(product), met_faint


@njit(cache=True, nogil=True, fastmath=_FAST)
def scaled_backward(
    transitions: Floats, table: Floats, rows: Indices, first: Flags, beliefs: Floats, scales: Floats, counting: bool
) -> Floats:
    """Turn the forward pass's `beliefs` into posteriors. Returns the expected transition counts, if `counting`."""
    states, matrix = len(transitions), _blocked(np.ascontiguousarray(transitions.T), 0.0)
    later, evidence, counts = np.ones(matrix.shape[1]), np.zeros(states), np.zeros((states, states))
    # Counts are a matrix product, taken over a stretch of samples that fits the cache.
    befores, afters, held = np.zeros((256, states)), np.zeros((256, states)), 0
    for t in range(len(rows) - 1, -1, -1):
        now, slot, row, scale = np.uint64(t), np.uint64(held), np.uint64(rows[t]), scales[t]
        if t == len(rows) - 1 or first[t + 1]:
            later[:] = 1.0
        else:
            _times(evidence, matrix, later)
            held += counting
        j = np.uint64(0)
        while j != np.uint64(states):  # unlike a `for`, this is spared a vector loop that short rows never fill
            belief = beliefs[now, j] * scale
            befores[slot, j], afters[slot, j] = belief, evidence[j]
            evidence[j] = table[row, j] * scale * later[j] if belief > 0 else 0.0
            beliefs[now, j] = belief * later[j]
            j += np.uint64(1)
        if held == len(befores) or (t == 0 and held):
            counts += befores[:held].T @ afters[:held]
            held = 0
    return counts * transitions


@njit(cache=True, nogil=True)
def _log_predict(log_belief: Floats, belief: Floats, transitions: Floats, out: Floats) -> None:
    """out = log(belief @ transitions), exact even for states whose chance is too small to hold."""
    states = len(belief)
    out[:] = 0.0
    for i in range(states):
        weight = belief[i]
        if weight > 1e-150:  # slow subnormal arithmetic is avoided, and what is left out is made good below
            for j in range(states):
                out[j] += weight * transitions[i, j]
    for j in range(states):
        if out[j] > 1e-130:
            out[j] = math.log(out[j])
            continue
        out[j] = -np.inf
        for i in range(states):
            if transitions[i, j] > 0:
                out[j] = np.logaddexp(out[j], log_belief[i] + math.log(transitions[i, j]))


@njit(cache=True, nogil=True)
def _log_weigh(log_predicted: Floats, log_likelihoods: Floats, log_belief: Floats, belief: Floats) -> float:
    """Bayes' rule. Returns the sample's log-likelihood; if that is not finite, the beliefs are left as they were."""
    likeliest = top = -np.inf
    for j in range(len(belief)):
        if not log_likelihoods[j] < np.inf:
            return np.nan
        if log_predicted[j] > -np.inf:
            likeliest = max(likeliest, log_likelihoods[j])
    if likeliest == -np.inf:
        return -np.inf
    for j in range(len(belief)):
        # Subtracting first keeps an outlier's huge log-likelihoods from swallowing the prediction.
        log_belief[j] = log_predicted[j] + (log_likelihoods[j] - likeliest)
        top = max(top, log_belief[j])
    total = 0.0
    for j in range(len(belief)):
        log_belief[j] -= top
        belief[j] = math.exp(log_belief[j]) if log_belief[j] > -700 else 0.0
        total += belief[j]
    log_total, scale = math.log(total), 1 / total
    for j in range(len(belief)):
        log_belief[j] -= log_total
        belief[j] *= scale
    return likeliest + top + log_total


@njit(cache=True, nogil=True)
def filter_step(memory: Floats, transitions: Floats, log_likelihoods: Floats, belief: Floats) -> float:
    """One sample. `memory` holds the log prediction, which is moved on, and a spare row. Writes `belief`."""
    log_likelihood = _log_weigh(memory[0], log_likelihoods, memory[1], belief)
    if math.isfinite(log_likelihood):
        _log_predict(memory[1], belief, transitions, memory[0])
    return log_likelihood


@njit(cache=True, nogil=True)
def log_forward(
    start: Floats, transitions: Floats, log_table: Floats, rows: Indices, first: Flags, log_beliefs: Floats
) -> tuple[float, int]:
    """The log-likelihood and the first impossible sample, or -1. Fills `log_beliefs` unless it is empty."""
    memory, belief, total = np.empty((2, len(start))), np.empty(len(start)), 0.0
    for t in range(len(rows)):
        if first[t]:
            memory[0] = np.log(start)
        total += filter_step(memory, transitions, log_table[rows[t]], belief)
        if total == -np.inf:
            return total, t
        if len(log_beliefs):
            log_beliefs[t] = memory[1]
    return total, -1


@njit(cache=True, nogil=True)
def log_backward(transitions: Floats, first: Flags, beliefs: Floats) -> Floats:
    """Turn the forward pass's log `beliefs` into posteriors. Returns the expected transition counts."""
    states, log_transitions = len(transitions), np.log(transitions)
    counts, belief, log_belief = np.zeros((states, states)), np.empty(states), np.empty(states)
    for t in range(len(first) - 1, -1, -1):
        last = t == len(first) - 1 or first[t + 1]
        for i in range(states):
            log_belief[i] = beliefs[t, i]
            belief[i] = math.exp(log_belief[i]) if log_belief[i] > -700 else 0.0
            beliefs[t, i] = belief[i] if last else 0.0
        for j in range(0 if last else states):
            if beliefs[t + 1, j] > 0:
                _share_back(j, beliefs[t + 1, j], belief, log_belief, transitions, log_transitions, beliefs[t], counts)
    return counts


@inlined
def _share_back(
    j: int,
    posterior: float,
    belief: Floats,
    log_belief: Floats,
    transitions: Floats,
    log_transitions: Floats,
    earlier: Floats,
    counts: Floats,
) -> None:
    """Share state j's posterior among the states that could have come before it."""
    total, top = 0.0, -np.inf
    for i in range(len(belief)):
        total += belief[i] * transitions[i, j]
    faint = total < 1e-130
    if faint:
        total = 0.0
        for i in range(len(belief)):
            top = max(top, log_belief[i] + log_transitions[i, j])
        for i in range(len(belief)):
            total += math.exp(log_belief[i] + log_transitions[i, j] - top)
    for i in range(len(belief)):
        joint = math.exp(log_belief[i] + log_transitions[i, j] - top) if faint else belief[i] * transitions[i, j]
        share = joint * (posterior / total)
        earlier[i] += share
        counts[i, j] += share


@njit(cache=True, nogil=True)
def viterbi(log_start: Floats, log_transitions: Floats, log_table: Floats, rows: Indices, path: Indices) -> int:
    """Write the likeliest `path`. Returns the first impossible sample, or -1."""
    states, matrix = len(log_start), _blocked(log_transitions, -np.inf)
    scores, reached = np.empty(states), np.empty(matrix.shape[1])
    sources = np.empty(len(rows) * states + matrix.shape[1], np.uint16)
    reached[:states] = log_start
    for t in range(len(rows)):
        row, top = np.uint64(rows[t]), -np.inf
        for j in range(states):
            scores[j] = reached[j] + log_table[row, j]
            top = scores[j] if scores[j] > top else top
        if top < -1e3:  # large scores, such as an outlier's, would swallow the transitions
            if top == -np.inf:
                return t
            for j in range(states):
                scores[j] -= top
        _best_moves(scores, matrix, reached, sources, t * states)
    state = np.argmax(scores)
    path[-1] = state
    for t in range(len(rows) - 2, -1, -1):
        path[np.uint64(t)] = state = np.int64(sources[np.uint64(t * states + state)])
    return -1


@inlined
def _best_moves(scores: Floats, matrix: Floats, reached: Floats, sources: NDArray[np.uint16], offset: int) -> None:
    for block in range(matrix.shape[1] // BLOCK):
        best_block(block * BLOCK, scores, matrix, reached, sources[offset:])


@njit(cache=True, nogil=True)
def symbol_counts(posteriors: Floats, rows: Indices, symbols: int) -> Floats:
    counts = np.zeros((symbols, posteriors.shape[1]))
    for t in range(len(rows)):
        row = np.uint64(rows[t])
        for j in range(posteriors.shape[1]):
            counts[row, j] += posteriors[t, j]
    return counts
