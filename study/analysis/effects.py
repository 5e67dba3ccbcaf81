"""The tests that a protocol's design calls for, and sentences that report them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazearm.study.analysis.contrasts import Contrast, pairwise
from gazearm.study.analysis.factors import MOST_TRIALS_PAIRED, tested_factors
from gazearm.study.anova import Anova, Effect, NoTest, complete_cells, mixed_anova
from gazearm.study.design.protocol import Protocol

ALPHA = 0.05
FEW = 5  # a smaller group gets a word of caution


@dataclass(frozen=True)
class Choices:
    log_times: bool = False
    drop_timeouts: bool = False


@dataclass(frozen=True)
class Finding:
    within: str
    anova: Anova | None
    sentence: str
    cautions: list[str]
    contrasts: tuple[Contrast, ...] = ()


def analysed_times(counted: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    """A log may hold a time-out as the limit and part of a tick, which must not be tested as if it were data."""
    timed_out = counted.outcome == "timed_out"
    if choices.drop_timeouts:
        return counted[~timed_out]
    return counted.assign(time_s=counted.time_s.mask(timed_out, counted.time_limit_s))


def cell_times(protocol: Protocol, counted: pd.DataFrame, groups: dict[str, str], choices: Choices) -> pd.DataFrame:
    """A row for each planned trial, with its factors and any `time`. `groups` has the group of everyone enrolled."""
    times, keys = analysed_times(counted, choices), ["participant", "condition", "visit", "trial"]
    measured = dict(zip(times[keys].itertuples(index=False, name=None), times.time_s, strict=True))
    rows = [
        {"participant": name, "group": group, "condition": condition.name, "visit": visit, "trial": number}
        | condition.levels
        | {"time": measured.get((name, condition.name, visit, number), np.nan)}
        for name, group in groups.items()
        for condition in protocol.conditions
        for visit in range(1, protocol.visits + 1)
        for number in range(1, condition.measured + 1)
    ]
    data = pd.DataFrame(rows, columns=list(dict.fromkeys([*keys, "group", *protocol.factors, "time"])))
    return data.assign(time=np.log(data.time.astype(float)) if choices.log_times else data.time.astype(float))


def findings(protocol: Protocol, counted: pd.DataFrame, groups: dict[str, str], choices: Choices) -> list[Finding]:
    """`counted` has the attempts that count."""
    data, (main, *others) = cell_times(protocol, counted, groups, choices), tested_factors(protocol)
    found = [_finding(data, main, counted, choices)]
    for factors in others:
        # A mean over only some of the conditions would mix their differences into the trials'.
        data.loc[data.time.isna().groupby([data.participant, data.trial]).transform("any"), "time"] = np.nan
        over = " and ".join(["conditions"] * (len(protocol.conditions) > 1) + ["visits"] * (protocol.visits > 1))
        found.append(_finding(data, factors, counted, choices, f", averaged over the {over},"))
    if protocol.target_order == "listed" and any(len(each.targets) > 1 for each in protocol.conditions):
        for finding in found:
            if finding.anova and finding.within == "trial":
                finding.cautions.append(
                    "Everyone met the listed targets in one order, so trial is confounded with target."
                )
    return found


def _contrasts(data: pd.DataFrame, factors: dict[str, int], with_groups: bool) -> tuple[Contrast, ...]:
    """Two levels need none, because the ANOVA has compared them."""
    cells = complete_cells(data, "time", "participant", "group", list(factors))[0]
    found = (
        pairwise("group", cells.mean(axis=1).unstack("group"), paired=False)
        if with_groups and data.group.nunique() > 2
        else []
    )
    for name, count in factors.items():
        if count > 2 and (name != "trial" or count <= MOST_TRIALS_PAIRED):
            found += pairwise(name, cells.T.groupby(level=name, sort=False).mean().T, paired=True)
    return tuple(found)


def _finding(
    data: pd.DataFrame, factors: dict[str, int], counted: pd.DataFrame, choices: Choices, over: str = ""
) -> Finding:
    within = " × ".join(factors)
    try:
        anova = mixed_anova(data, "time", "participant", "group", list(factors))
    except NoTest as reason:
        return Finding(within, None, f"The data cannot support a test. {reason}", [])
    size, repeated = (
        f"N = {sum(anova.group_sizes.values())}",
        " × ".join(f"{n} ({name})" for name, n in factors.items()),
    )
    if anova.interaction:
        design = f"A {len(anova.group_sizes)} (group) × {repeated} mixed ANOVA"
    elif anova.further:
        design = f"A {repeated} repeated-measures ANOVA"
    else:
        design = "A one-way ANOVA" if anova.between else "A repeated-measures ANOVA"
    method = ["Type III sums of squares", size]
    if anova.further and any(effect.epsilon for effect in anova.effects):
        method.append("Greenhouse–Geisser corrected")
    elif anova.within and anova.within.epsilon:
        method.append(f"Greenhouse–Geisser corrected, ε = {anova.within.epsilon:.2f}".replace("= 0.", "= ."))
    clauses = [_clause(effect) for effect in anova.effects]
    clauses[-1] = f"and {clauses[-1]}" if len(clauses) > 1 else clauses[-1]
    measure = "the natural logarithm of completion time" if choices.log_times else "completion time"
    sentence = f"{design} ({'; '.join(method)}) on {measure}{over} showed {'; '.join(clauses)}."

    cautions = []
    if anova.left_out:
        cautions.append(f"Left out of this test for a missing cell: {', '.join(anova.left_out)}.")
    if min(anova.group_sizes.values()) < FEW:
        cautions.append(f"A group has fewer than {FEW} people, so the test has little power.")
    if not choices.drop_timeouts and (share := (counted.outcome == "timed_out").mean()) > 0.2:
        cautions.append(f"{share:.0%} of the times are the time limit, so the test understates slow performance.")
    spreads = (
        data[~data.participant.isin(anova.left_out)]
        .groupby(["group", "participant"])
        .time.mean()
        .groupby("group")
        .std()
    )
    if spreads.max() > 2 * spreads.min():
        cure = "" if choices.log_times else " Logarithms often even this out (--log-times)."
        cautions.append(f"One group's standard deviation is over twice another's, which the test assumes away.{cure}")
    return Finding(within, anova, sentence, cautions, _contrasts(data, factors, with_groups=not over))


def _clause(effect: Effect) -> str:
    what = f"{effect.name} interaction" if "×" in effect.name else f"effect of {effect.name}"
    return f"{'a' if effect.p < ALPHA else 'no'} significant {what}, {effect}"
