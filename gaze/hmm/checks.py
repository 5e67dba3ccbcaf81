"""Checks on a hidden Markov model's parameters and samples. Each refusal names the place."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazearm.errors import InputError
from gazearm.gaze.hmm.kernels import Flags, Floats

ROW_SUM_SLACK = 1e-6  # admits single-precision rows, which are then scaled to sum to 1


def numbers(name: str, values: ArrayLike) -> Floats:
    try:
        if isinstance(values, np.ma.MaskedArray):
            values = np.where(values.mask, np.nan, values.data)
        return np.asarray(values, dtype=np.float64, order="C")
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must hold only numbers, in rows of equal length.") from error


def refuse(name: str, values: NDArray[Any], bad: Flags, complaint: str) -> None:
    """Raise at the first `bad` entry, whose value goes into the `complaint`."""
    if bad.any():
        index = np.argwhere(bad)[0].tolist()
        raise InputError(f"{name}{index or ''} {complaint.format(values[tuple(index)])}.")


def parameter(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> Floats:
    """A finite copy of `values`. An axis of `shape` that is a word may have any length but 0."""
    array = numbers(name, values).copy()
    fits = (
        size == wanted or (isinstance(wanted, str) and size) for size, wanted in zip(array.shape, shape, strict=True)
    )
    if array.ndim != len(shape) or not all(fits):
        raise InputError(f"{name} has shape {array.shape}; it must be ({', '.join(map(str, shape))}).")
    refuse(name, array, ~np.isfinite(array), "is {}; it must be a finite number")
    return array


def probabilities(name: str, values: ArrayLike, shape: tuple[int | str, ...]) -> Floats:
    array = parameter(name, values, shape)
    refuse(name, array, array < 0, "is {}; a probability cannot be negative")
    sums = np.asarray(array.sum(axis=-1))
    refuse(name, sums, np.abs(sums - 1) > ROW_SUM_SLACK, "sums to {:.9g}; it must sum to 1")
    return read_only(array / sums[..., None])


def covariance_matrices(values: ArrayLike, states: int, dimensions: int) -> Floats:
    array = numbers("covariances", values)
    if dimensions == 1 and array.ndim in (1, 2) and array.size == states:
        array = array.reshape(states, 1, 1)
    array = parameter("covariances", array, (states, dimensions, dimensions))
    variances = np.diagonal(array, axis1=1, axis2=2)
    refuse("covariances", array, np.eye(dimensions, dtype=np.bool_) & (array <= 0), "is {}; a variance must be above 0")
    correlations = array / np.sqrt(variances)[:, :, None] / np.sqrt(variances)[:, None, :]
    lopsided = np.abs(correlations - correlations.transpose(0, 2, 1)) > ROW_SUM_SLACK
    refuse("covariances", array, lopsided, "is {}, unlike its mirror entry; the matrix must be symmetric")
    flat = np.linalg.eigvalsh(correlations)[:, 0] < 1e-14
    refuse("covariances", array, flat, "is not positive definite; reduce its off-diagonal entries")
    return read_only((array + array.transpose(0, 2, 1)) / 2)


def read_only(array: Floats) -> Floats:
    """Models keep tables derived from their parameters, which an edit in place would leave behind."""
    array.flags.writeable = False
    return array
