"""The mixed ANOVA: one factor between participants and any within, with Type III sums of squares."""

import functools
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from scipy import linalg, special

from gazearm.errors import InputError

Floats = np.typing.NDArray[np.float64]


class NoTest(InputError):
    """The data cannot support the test."""


@dataclass(frozen=True)
class Effect:
    name: str
    ss: float
    error_ss: float
    df: int
    error_df: int
    epsilon: float | None = None  # Greenhouse and Geisser's, for a repeated factor with more than two levels

    @property
    def f(self) -> float:
        return (self.ss / self.df) / (self.error_ss / self.error_df)

    @property
    def partial_eta_squared(self) -> float:
        return self.ss / (self.ss + self.error_ss)

    @property
    def corrected_df(self) -> tuple[float, float]:
        return self.df * (self.epsilon or 1), self.error_df * (self.epsilon or 1)

    @property
    def p_uncorrected(self) -> float:
        return float(special.fdtrc(self.df, self.error_df, self.f))

    @property
    def p(self) -> float:
        """Corrected for sphericity where that applies."""
        return float(special.fdtrc(*self.corrected_df, self.f))

    def __str__(self) -> str:
        df = ", ".join(f"{value:.2f}" if self.epsilon else f"{value:.0f}" for value in self.corrected_df)
        p = p_text(self.p)
        share = f"{self.partial_eta_squared:.2f}".removeprefix("0")
        return f"F({df}) = {self.f:.2f}, p {p if p[0] in '<>' else f'= {p}'}, partial η² = {share}"


@dataclass(frozen=True)
class Anova:
    """A factor with only one level has no effect, and then there is no interaction either."""

    between: Effect | None
    within: Effect | None
    interaction: Effect | None
    group_sizes: dict[str, int]
    left_out: list[str]  # for want of a value at some level
    further: tuple[Effect, ...] = ()  # those that involve a repeated factor other than the first

    @property
    def effects(self) -> list[Effect]:
        return [effect for effect in (self.between, self.within, self.interaction, *self.further) if effect]


def p_text(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"{p:.3f}".removeprefix("0")


def mixed_anova(data: pd.DataFrame, value: str, subject: str, between: str, within: str | Sequence[str]) -> Anova:
    """`data` has a row for each measurement, and the rest name its columns. Repeats of a cell are averaged.

    Raises NoTest, with the reason, if there is nothing to test or no error to test against.
    """
    repeated = [within] if isinstance(within, str) else list(within)
    if unknown := [name for name in (value, subject, between, *repeated) if name not in data]:
        raise InputError(f"There is no column '{unknown[0]}'; choose from {', '.join(map(str, data.columns))}.")
    if not pd.api.types.is_numeric_dtype(data[value]) or np.isinf(data[value]).any():
        raise InputError(f"The column '{value}' must hold finite numbers, or nothing where one is missing.")
    if data.empty:
        raise NoTest("There are no measurements yet.")
    if (data.groupby(subject, observed=True)[between].nunique() > 1).any():
        raise InputError(f"A {subject} is in more than one {between}. Give each participant a code of their own.")
    complete, left_out = complete_cells(data, value, subject, between, repeated)
    groups = complete.index.get_level_values(0)
    sizes = {name: int((groups == name).sum()) for name in data[between].dropna().unique()}
    for name, size in sizes.items():
        if size < 2:
            raise NoTest(f"'{name}' has {size or 'no'} participant with complete data, and a test needs at least two.")
    membership = np.column_stack([groups == name for name in sizes]).astype(float)
    scores, levels = complete.to_numpy(float), complete.shape[1]
    if levels == len(sizes) == 1:
        raise NoTest(f"There is only one {between} and one {repeated[0]}, so there is nothing to compare.")

    # Each stratum is a one-way analysis: of each participant's mean, and of orthonormal contrasts among their levels.
    people_df, least_ss, effects = len(scores) - len(sizes), 1e-20 * float(np.sum(scores**2)), {}
    for term, contrasts in terms({name: data[name].nunique() for name in repeated}):
        if not term and len(sizes) == 1:
            continue
        stratum, df = Stratum.of(scores @ contrasts, membership), contrasts.shape[1]
        if (error_ss := float(stratum.error_ss)) <= least_ss:
            raise NoTest(
                "The values, or how they change, do not vary between participants, "
                "so there is no error to test against."
            )
        epsilon = float(stratum.epsilon) if df > 1 else None
        tested = (term, stratum.mean_ss, df), ((between, *term), stratum.group_ss, df * (len(sizes) - 1))
        for names, ss, effect_df in tested:
            if names and effect_df:
                effects[names] = Effect(" × ".join(names), float(ss), error_ss, effect_df, df * people_df, epsilon)
    group, level, both = (effects.pop(names, None) for names in ((between,), (repeated[0],), (between, repeated[0])))
    return Anova(group, level, both, {str(name): size for name, size in sizes.items()}, left_out, (*effects.values(),))


def complete_cells(
    data: pd.DataFrame, value: str, subject: str, between: str, within: list[str]
) -> tuple[pd.DataFrame, list[str]]:
    """A row for each participant who has every cell, with the last factor varying fastest; and who has not."""
    cells = data.groupby([between, subject, *within], observed=True)[value].mean().unstack(within)
    levels = [data[name].dropna().drop_duplicates().tolist() for name in within]
    cells = cells.reindex(columns=pd.MultiIndex.from_product(levels, names=within) if within[1:] else levels[0])
    complete = cells.dropna()
    return complete.rename_axis(columns=within), [str(name) for _, name in cells.index.difference(complete.index)]


def terms(levels: Mapping[str, int]) -> Iterator[tuple[tuple[str, ...], Floats]]:
    """Each set of repeated factors, from none, with its orthonormal contrasts among the cells."""
    varied = [name for name, count in levels.items() if count > 1]
    for size in range(len(varied) + 1):
        for term in itertools.combinations(varied, size):
            parts = [
                linalg.helmert(count).T if name in term else np.full((count, 1), 1 / math.sqrt(count))
                for name, count in levels.items()
            ]
            yield term, functools.reduce(np.kron, parts)


@dataclass(frozen=True)
class Stratum:
    """The sums of squares of the unweighted grand mean, of the groups and of the error."""

    mean_ss: Floats
    group_ss: Floats
    error_ss: Floats
    epsilon: Floats

    @classmethod
    def of(cls, scores: Floats, membership: Floats) -> Self:
        """`scores` is by participant and contrast. Any axes before those are separate studies."""
        sizes, last = membership.sum(axis=0), (-2, -1)
        means = membership.T @ scores / sizes[:, None]
        residuals = scores - membership @ means
        error_ss, products = np.sum(residuals**2, axis=last), residuals.swapaxes(*last) @ residuals
        df = scores.shape[-1]
        return cls(
            np.sum(means.sum(axis=-2) ** 2, axis=-1) / np.sum(1 / sizes),
            np.sum(sizes[:, None] * (means - scores.mean(axis=-2, keepdims=True)) ** 2, axis=last),
            error_ss,
            error_ss**2 / np.maximum(df * np.sum(products**2, axis=last), 1e-300),
        )
