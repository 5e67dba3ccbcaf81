"""Against R 4.2, a hand-worked case and the noncentral F."""

import itertools

import pandas as pd
import pytest
from scipy import stats

from gazearm.study.analysis.contrasts import pairwise
from gazearm.study.analysis.effects import Choices, findings
from gazearm.study.analysis.manner import reversals
from gazearm.study.analysis.power import Pilot, Stated, power
from gazearm.study.analysis.throughput import throughput_rows
from gazearm.study.design.protocol import Protocol

CROSSED = Protocol(
    groups=[{"name": "a"}, {"name": "b"}],
    factors={"mode": ["steer", "step", "joystick"], "speed_mm_s": [40, 80]},
    conditions=[{"name": "c", "trials": 1}],
)
GROUPS = {f"P{who}": "ab"[who > 4] for who in range(1, 9)}


def counted():
    rows = []
    for i, (who, (cell, condition)) in enumerate(itertools.product(range(1, 9), enumerate(CROSSED.conditions)), 1):
        mode, fast = cell // 2 + 1, cell % 2
        time_s = 10 + mode * 0.9 + fast * mode * 0.4 + (who > 4) * 1.5 + (i * i * 7) % 23 / 5
        rows.append({"participant": f"P{who}", "condition": condition.name, "time_s": time_s})
    return pd.DataFrame(rows).assign(visit=1, trial=1, outcome="arrived", time_limit_s=180.0)


def test_crossed_factors_and_their_contrasts_match_r():
    """R's aov, anova.mlm with test = "Spherical", pairwise.t.test and t.test gave these."""
    (finding,) = findings(CROSSED, counted(), GROUPS, Choices())
    assert {effect.name: effect.f for effect in finding.anova.effects} == pytest.approx(
        {
            "group": 7.01077, "mode": 11.16852, "group × mode": 0.07602, "speed_mm_s": 7.80106,
            "group × speed_mm_s": 0.22602, "mode × speed_mm_s": 1.0768, "group × mode × speed_mm_s": 0.375,
        },
        rel=1e-4,
    )  # fmt: skip
    assert (finding.anova.within.p, finding.anova.interaction.p) == pytest.approx((0.00859769, 0.84610844))
    assert {(pair.first, pair.second): pair.p for pair in finding.contrasts} == pytest.approx(
        {("steer", "step"): 0.0629899408, ("steer", "joystick"): 0.0075377866, ("step", "joystick"): 0.0042689105}
    )
    means = counted().assign(group=lambda rows: rows.participant.map(GROUPS))
    (welch,) = pairwise("group", means.pivot_table("time_s", "participant", "group"), paired=False)
    assert (welch.t, welch.df, welch.p, *welch.interval) == pytest.approx(
        (-2.6477856, 5.0826342, 0.044812786, -2.916402139, -0.050264527)
    )


def test_the_jitter_of_logged_time_outs_is_never_tested():
    late = counted().assign(outcome="timed_out", time_s=lambda rows: 180 + rows.time_s / 1000)
    assert [finding.anova for finding in findings(CROSSED, late, GROUPS, Choices())] == [None]


def test_throughput_by_hand():
    """End points at -4, 0 and 4 mm have an SD of 4, so the width is 16.532. log2(100 / 16.532 + 1) is 2.8174."""
    cell = {"participant": "P", "group": "g", "condition": "c", "distance_mm": 100, "width_mm": 6, "counts": 1}
    ends = [(-4, 1.5, "missed"), (0, 2.0, "arrived"), (4, 2.5, "missed"), (-60, 30.0, "timed_out")]
    trials = [
        cell | {"end_along_mm": mm, "amplitude_mm": 100 + mm, "movement_s": s, "outcome": how} for mm, s, how in ends
    ]
    (row,) = throughput_rows([*trials, trials[0] | {"counts": 0}])
    assert (row["misses"], row["effective_width_mm"]) == (2, pytest.approx(16.532))
    assert row["throughput_bits_s"] == pytest.approx(2.8174 / 2, abs=1e-4)


def test_reversals_ignore_a_jitter():
    assert [reversals(path) for path in ([0, 50, 49, 100], [0, 110, 95, 100], [0, -9, 100])] == [0, 2, 1]


def noncentral(noncentrality, df, error_df):
    return stats.ncf.sf(stats.f.isf(0.05, df, error_df), df, error_df, noncentrality)


@pytest.mark.parametrize(("levels", "each", "f"), [(2, 6, 0.4), (3, 12, 0.25), (4, 10, 0)])
def test_power_matches_the_noncentral_f(levels, each, f):
    protocol = Protocol(groups=CROSSED.groups, conditions=[{"name": "c", "trials": levels}])
    size, df, people_df = 2 * each * levels * f**2 + 1e-9, levels - 1, 2 * each - 2
    expected = [noncentral(size / (1 + df * 0.3), 1, people_df), *[noncentral(size / 0.7, df, df * people_df)] * 2]
    found = power(protocol, Stated(f, 0.3), [each, each])
    assert [effect.uncorrected for effect in found] == pytest.approx(expected, abs=0.015)
    assert [effect.corrected for effect in found] == pytest.approx(expected, abs=0.03)


def test_power_from_a_pilot_takes_its_f_as_the_noncentrality():
    found = {
        each.effect: each.corrected for each in power(CROSSED, Pilot.of(CROSSED, counted(), GROUPS, Choices()), [4, 4])
    }
    expected = noncentral(7.01077, 1, 6), noncentral(7.80106, 1, 6)
    assert (found["group"], found["speed_mm_s"]) == pytest.approx(expected, abs=0.015)
