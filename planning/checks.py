"""Checks on the arrays and numbers that the planners are given. Each refusal names the place."""

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazearm.errors import InputError

Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]
Cell = tuple[int, int]

ROW_SUM_SLACK = 1e-6  # admits single-precision rows, which are then scaled to sum to 1


def place(name: str, index: Sequence[Any] | NDArray[Any]) -> str:
    return f"{name}[{', '.join(str(part) for part in index)}]" if len(index) else name


def refuse_where(bad: Flags, name: str, values: NDArray[Any], cure: str) -> None:
    if bad.any():
        index = np.argwhere(bad)[0]
        raise InputError(f"{place(name, index)} is {values[tuple(index)]}; {cure}.")


def numbers(name: str, values: ArrayLike) -> Floats:
    try:
        return np.asarray(values, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be an array of numbers, with rows of equal length.") from error


def finite(name: str, values: ArrayLike) -> Floats:
    array = numbers(name, values)
    refuse_where(~np.isfinite(array), name, array, "it must be a finite number")
    return array


def flags(name: str, values: ArrayLike) -> Flags:
    if isinstance(values, np.ndarray) and values.dtype == np.bool_:
        return values
    array = finite(name, values)
    refuse_where((array != 0) & (array != 1), name, array, "it must be true or false")
    return array.astype(np.bool_)


def require_shape(name: str, array: NDArray[Any], shape: tuple[int, ...], reason: str) -> None:
    if array.shape != shape:
        raise InputError(f"{name} has shape {array.shape}; it must be {shape}, {reason}.")


def require_grid(name: str, array: NDArray[Any]) -> None:
    if array.ndim != 2 or array.size == 0:
        raise InputError(f"{name} has shape {array.shape}; it must be (rows, cols), with at least one cell.")


def distributions(name: str, values: ArrayLike, shape: tuple[int, ...], reason: str) -> Floats:
    """`values` as a new array whose last axis holds probabilities that sum to 1."""
    array = finite(name, values)
    require_shape(name, array, shape, reason)
    refuse_where(array < 0, name, array, "a probability cannot be negative")
    sums = array.sum(axis=-1, keepdims=True)
    for index in np.argwhere(np.abs(sums - 1) > ROW_SUM_SLACK):
        raise InputError(f"{place(name, index[:-1])} sums to {sums[tuple(index)]:.9g}; it must sum to 1.")
    return np.ascontiguousarray(array / sums)


def discount(gamma: float) -> float:
    if not 0 <= gamma <= 1:
        raise InputError(f"gamma is {gamma}; it must be from 0 to 1.")
    return float(gamma)


def positive(name: str, value: float) -> float:
    if not 0 < value < math.inf:
        raise InputError(f"{name} is {value}; it must be a finite number above 0.")
    return float(value)


def cell_in(name: str, cell: Sequence[int], shape: tuple[int, ...]) -> Cell:
    try:
        row, col = map(operator.index, cell)
    except (TypeError, ValueError) as error:
        raise InputError(f"The {name} is {cell!r}; it must be two whole numbers, (row, col).") from error
    if not (0 <= row < shape[0] and 0 <= col < shape[1]):
        raise InputError(
            f"The {name} ({row}, {col}) is off the grid; rows run 0-{shape[0] - 1} and columns 0-{shape[1] - 1}."
        )
    return row, col
