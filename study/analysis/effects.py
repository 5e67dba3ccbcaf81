"""The tests that a protocol's design calls for, and sentences that report them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gazearm.study.anova import Anova, Effect, NoTest, mixed_anova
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


def analysed_times(counted: pd.DataFrame, choices: Choices) -> pd.DataFrame:
    return counted[counted.outcome == "arrived"] if choices.drop_timeouts else counted


def findings(protocol: Protocol, counted: pd.DataFrame, groups: dict[str, str], choices: Choices) -> list[Finding]:
    """`counted` has the attempts that count, and `groups` the group of everyone enrolled."""
    cells = [
        (participant, group, condition.name, number)
        for participant, group in groups.items()
        for condition in protocol.conditions
        for number in range(1, condition.measured + 1)
    ]
    keys = ["participant", "group", "condition", "trial"]
    times = analysed_times(counted, choices)
    measured = dict(zip(times[keys].itertuples(index=False, name=None), times.time_s, strict=True))
    data = pd.DataFrame(cells, columns=keys).assign(time=[measured.get(cell, np.nan) for cell in cells])
    data["time"] = np.log(data.time.astype(float)) if choices.log_times else data.time.astype(float)
    if len(protocol.conditions) == 1:
        return [_finding(data, "trial", counted, choices)]
    found = [_finding(data, "condition", counted, choices)]
    if len(counts := {condition.measured for condition in protocol.conditions}) == 1 and counts != {1}:
        # A mean over only some of the conditions would mix their differences into the trials'.
        data.loc[data.time.isna().groupby([data.participant, data.trial]).transform("any"), "time"] = np.nan
        found.append(_finding(data, "trial", counted, choices, ", averaged over the conditions,"))
    return found


def _finding(data: pd.DataFrame, within: str, counted: pd.DataFrame, choices: Choices, over: str = "") -> Finding:
    try:
        anova = mixed_anova(data, "time", "participant", "group", within)
    except NoTest as reason:
        return Finding(within, None, f"The data cannot support a test. {reason}", [])
    size, levels = f"N = {sum(anova.group_sizes.values())}", data[within].nunique()
    if anova.interaction:
        design = f"A {len(anova.group_sizes)} (group) × {levels} ({within}) mixed ANOVA"
    else:
        design = "A one-way ANOVA" if anova.between else "A repeated-measures ANOVA"
    method = ["Type III sums of squares", size]
    if anova.within and anova.within.epsilon:
        method.append(f"Greenhouse–Geisser corrected, ε = {anova.within.epsilon:.2f}".replace("= 0.", "= ."))
    clauses = [_clause(effect, effect is anova.interaction) for effect in anova.effects]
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
    return Finding(within, anova, sentence, cautions)


def _clause(effect: Effect, is_interaction: bool) -> str:
    what = f"{effect.name} interaction" if is_interaction else f"effect of {effect.name}"
    return f"{'a' if effect.p < ALPHA else 'no'} significant {what}, {effect}"
