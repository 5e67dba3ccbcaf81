"""The power of the report's main ANOVA, by simulating its data."""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import special

from gazearm.errors import InputError
from gazearm.study.analysis.effects import ALPHA, Choices, cell_times
from gazearm.study.analysis.factors import tested_factors
from gazearm.study.anova import Floats, NoTest, Stratum, complete_cells, terms
from gazearm.study.design.protocol import Protocol

RUNS = 10_000  # which puts an estimate within a point of the truth, 19 times in 20
_NUMBERS_AT_ONCE = 2_000_000
_MOST_NUMBERS = 40_000  # participants times cells


@dataclass(frozen=True)
class Power:
    effect: str
    corrected: float  # of the test as the report makes it
    uncorrected: float  # without Greenhouse and Geisser's correction


@dataclass(frozen=True)
class Stated:
    """Each effect in turn has Cohen's `f`: the SD of its means over the SD within a cell."""

    f: float
    correlation: float  # between any two of one person's cells

    def model(self, contrasts: Floats, sizes: Floats, of_groups: bool) -> tuple[Floats, Floats]:
        """Each group's mean scores on a term's contrasts, and the scores' covariance."""
        cells, df = contrasts.shape
        means = np.zeros((len(sizes), df))
        steps = (
            np.arange(len(sizes)) - np.average(range(len(sizes)), weights=sizes) if of_groups else np.ones(len(sizes))
        )
        means[:, 0] = self.f * math.sqrt(cells) * steps / math.sqrt(np.average(steps**2, weights=sizes))
        return means, contrasts.T @ ((1 - self.correlation) * np.eye(cells) + self.correlation) @ contrasts


@dataclass(frozen=True)
class Pilot:
    means: Floats  # by group and cell
    covariance: Floats  # between cells, pooled over the groups
    people: int

    @classmethod
    def of(cls, protocol: Protocol, counted: pd.DataFrame, groups: dict[str, str], choices: Choices) -> "Pilot":
        data, names = cell_times(protocol, counted, groups, choices), [group.name for group in protocol.groups]
        cells = complete_cells(data, "time", "participant", "group", list(tested_factors(protocol)[0]))[0]
        theirs = [cells[cells.index.get_level_values(0) == name].to_numpy(float) for name in names]
        if few := [name for name, scores in zip(names, theirs, strict=True) if len(scores) < 2]:
            raise NoTest(
                f"The pilot needs two people in '{few[0]}' who finished each of this protocol's conditions, "
                "under the same names. Otherwise state an effect with --effect."
            )
        residuals = np.concatenate([scores - scores.mean(axis=0) for scores in theirs])
        covariance = residuals.T @ residuals / (len(cells) - len(names))
        return cls(np.array([scores.mean(axis=0) for scores in theirs]), covariance, len(cells))

    def model(self, contrasts: Floats, sizes: Floats, of_groups: bool) -> tuple[Floats, Floats]:
        return self.means @ contrasts, contrasts.T @ self.covariance @ contrasts


def power(protocol: Protocol, truth: Stated | Pilot, sizes: list[int]) -> list[Power]:
    """With these numbers of people in the groups."""
    factors = tested_factors(protocol)[0]
    if min(sizes) < 2:
        raise InputError("A test needs at least two people in each group. Raise the protocol's size, or give --size.")
    if sum(sizes) * math.prod(factors.values()) > _MOST_NUMBERS:
        raise InputError(f"That is over the limit of {_MOST_NUMBERS} people times cells. Give a smaller --size.")
    if not (found := list(_powers(factors, truth, sizes, np.random.default_rng(protocol.seed)))):
        raise NoTest("The protocol has one group, one condition and one trial, so there is nothing to compare.")
    return found


def _powers(
    factors: dict[str, int], truth: Stated | Pilot, sizes: list[int], rng: np.random.Generator
) -> Iterator[Power]:
    membership = np.repeat(np.eye(len(sizes)), sizes, axis=0)
    for term, contrasts in terms(factors):
        df = contrasts.shape[1]
        for of_groups in [False] * bool(term) + [True] * (len(sizes) > 1):
            means, covariance = truth.model(contrasts, np.array(sizes, dtype=float), of_groups)
            if covariance.trace() < 1e-18:
                raise NoTest("The pilot's times do not vary between people, so they say nothing about power.")
            effect_df, error_df = df * (len(sizes) - 1 if of_groups else 1), df * (sum(sizes) - len(sizes))
            at_once, hits, runs = min(RUNS, max(_NUMBERS_AT_ONCE // (sum(sizes) * df + df * df), 1)), np.zeros(2), 0
            while runs < RUNS:
                noise = rng.multivariate_normal(np.zeros(df), covariance, (at_once, sum(sizes)), check_valid="ignore")
                stratum = Stratum.of(membership @ means + noise, membership)
                f = (stratum.group_ss if of_groups else stratum.mean_ss) / effect_df / (stratum.error_ss / error_df)
                hits += [np.sum(special.fdtrc(effect_df * by, error_df * by, f) < ALPHA) for by in (stratum.epsilon, 1)]
                runs += at_once
            yield Power(" × ".join(["group"] * of_groups + list(term)), *(hits / runs))
