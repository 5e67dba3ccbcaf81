"""Every pair of a factor's levels, with Holm's correction within that factor."""

import itertools
from dataclasses import dataclass, replace

import pandas as pd
from scipy import stats


@dataclass(frozen=True)
class Contrast:
    factor: str
    first: str
    second: str
    difference: float  # the first's mean less the second's
    interval: tuple[float, float]  # 95%, uncorrected
    t: float
    df: float
    p_uncorrected: float
    p: float


def pairwise(factor: str, means: pd.DataFrame, paired: bool) -> list[Contrast]:
    """`means` has a row for each participant and a column for each level. Between groups the test is Welch's."""
    found, least_sd = [], 1e-9 * means.abs().max().max()
    for first, second in itertools.combinations(means.columns, 2):
        these, those = means[first].dropna(), means[second].dropna()
        if not ((these - those).std() if paired else these.std() + those.std()) > least_sd:
            continue
        test = stats.ttest_rel(these, those) if paired else stats.ttest_ind(these, those, equal_var=False)
        numbers = these.mean() - those.mean(), tuple(test.confidence_interval()), test.statistic, test.df
        found.append(Contrast(factor, str(first), str(second), *numbers, test.pvalue, test.pvalue))
    corrected = 0.0
    for rank, index in enumerate(sorted(range(len(found)), key=lambda index: found[index].p)):
        corrected = max(corrected, min(1.0, (len(found) - rank) * found[index].p))
        found[index] = replace(found[index], p=corrected)
    return found
