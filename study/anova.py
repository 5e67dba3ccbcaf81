"""The mixed ANOVA: one factor between participants and one within, with Type III sums of squares."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import linalg, special

from gazearm.errors import InputError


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

    @property
    def effects(self) -> list[Effect]:
        return [effect for effect in (self.between, self.within, self.interaction) if effect]


def p_text(p: float) -> str:
    return "< .001" if p < 0.001 else "> .999" if p > 0.999 else f"{p:.3f}".removeprefix("0")


def mixed_anova(data: pd.DataFrame, value: str, subject: str, between: str, within: str) -> Anova:
    """`data` has a row for each measurement, and the rest name its columns. Repeats of a cell are averaged.

    Raises NoTest, with the reason, if there is nothing to test or no error to test against.
    """
    if unknown := [name for name in (value, subject, between, within) if name not in data]:
        raise InputError(f"There is no column '{unknown[0]}'; choose from {', '.join(map(str, data.columns))}.")
    if not pd.api.types.is_numeric_dtype(data[value]) or np.isinf(data[value]).any():
        raise InputError(f"The column '{value}' must hold finite numbers, or nothing where one is missing.")
    if data.empty:
        raise NoTest("There are no measurements yet.")
    if (data.groupby(subject, observed=True)[between].nunique() > 1).any():
        raise InputError(f"A {subject} is in more than one {between}. Give each participant a code of their own.")
    cells = data.groupby([between, subject, within], observed=True)[value].mean().unstack(within)
    complete = cells.dropna()
    groups = complete.index.get_level_values(0)
    sizes = {name: int((groups == name).sum()) for name in data[between].dropna().unique()}
    for name, size in sizes.items():
        if size < 2:
            raise NoTest(f"'{name}' has {size or 'no'} participant with complete data, and a test needs at least two.")
    membership = np.column_stack([groups == name for name in sizes]).astype(float)
    scores, levels = complete.to_numpy(float), complete.shape[1]
    if levels == len(sizes) == 1:
        raise NoTest(f"There is only one {between} and one {within}, so there is nothing to compare.")

    # Each stratum is a one-way analysis: of each participant's mean, and of orthonormal contrasts among their levels.
    error_df, least_ss = len(scores) - len(sizes), 1e-20 * float(np.sum(scores**2))
    group_effect = level_effect = interaction = None
    if len(sizes) > 1:
        _, group_ss, error = _stratum(scores.sum(axis=1, keepdims=True) / math.sqrt(levels), membership, least_ss)
        group_effect = Effect(between, group_ss, float(error.trace()), len(sizes) - 1, error_df)
    if df := levels - 1:
        level_ss, group_ss, error = _stratum(scores @ linalg.helmert(levels).T, membership, least_ss)
        error_ss = float(error.trace())
        epsilon = error_ss**2 / (df * float(np.sum(error**2))) if df > 1 else None
        level_effect = Effect(within, level_ss, error_ss, df, df * error_df, epsilon)
        if len(sizes) > 1:
            name = f"{between} × {within}"
            interaction = Effect(name, group_ss, error_ss, df * (len(sizes) - 1), df * error_df, epsilon)
    left_out = [str(name) for _, name in cells.index.difference(complete.index)]
    return Anova(group_effect, level_effect, interaction, {str(name): size for name, size in sizes.items()}, left_out)


def _stratum(
    scores: np.typing.NDArray[np.float64], membership: np.typing.NDArray[np.float64], least_ss: float
) -> tuple[float, float, np.typing.NDArray[np.float64]]:
    """The sums of squares of the unweighted grand mean and of the groups, and the errors' cross-products."""
    sizes = membership.sum(axis=0)
    means = membership.T @ scores / sizes[:, None]
    residuals = scores - membership @ means
    if np.sum(residuals**2) <= least_ss:
        raise NoTest(
            "The values, or how they change, do not vary between participants, so there is no error to test against."
        )
    mean_ss = np.sum(means.sum(axis=0) ** 2) / np.sum(1 / sizes)
    return float(mean_ss), float(sizes @ np.sum((means - scores.mean(axis=0)) ** 2, axis=1)), residuals.T @ residuals
