import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy import stats
from statsmodels.stats.anova import AnovaRM, anova_lm

from gazearm.errors import InputError
from gazearm.study.anova import NoTest, mixed_anova


def made_up(sizes, levels):
    rng = np.random.default_rng(3)
    people = [
        (f"{group}-{index}", f"g{group}", group + rng.normal())
        for group, size in enumerate(sizes)
        for index in range(size)
    ]
    rows = [
        (name, group, level, base + level * rng.normal(0.5))
        for name, group, base in people
        for level in range(1, levels + 1)
    ]
    return pd.DataFrame(rows, columns=["who", "group", "level", "y"])


def analysed(frame):
    return mixed_anova(frame, "y", "who", "group", "level")


def test_singmann_and_klauer(data):
    frame = pd.read_csv(data / "anova" / "sk2011_affirmation.csv")
    effects = mixed_anova(frame, "response", "id", "instruction", "inference").effects
    assert [effect.f for effect in effects] == pytest.approx([0.13, 13.01, 12.44], abs=0.005)
    assert {(effect.df, effect.error_df, effect.epsilon) for effect in effects} == {(1, 38, None)}


def test_potthoff_and_roy(data):
    anova = mixed_anova(pd.read_csv(data / "anova" / "orthodont.csv"), "distance", "Subject", "Sex", "age")
    assert [effect.f for effect in anova.effects] == pytest.approx([9.292, 35.35, 2.362], rel=2e-4)
    assert (anova.within.df, anova.within.error_df) == (3, 75)
    assert anova.within.p > anova.within.p_uncorrected


def test_unbalanced_groups_agree_with_type_three_regressions():
    frame = made_up([5, 7, 3], 2)
    wide = frame.pivot(index=["who", "group"], columns="level", values="y").reset_index()
    wide = wide.assign(total=wide[1] + wide[2], change=wide[2] - wide[1])
    total, change = (anova_lm(smf.ols(f"{name} ~ C(group, Sum)", wide).fit(), typ=3) for name in ("total", "change"))
    expected = [total.iloc[1], change.iloc[0], change.iloc[1]]
    for effect, row in zip(analysed(frame).effects, expected, strict=True):
        assert (effect.f, effect.p, effect.df) == pytest.approx((row["F"], row["PR(>F)"], row["df"]))


def test_one_group_is_a_repeated_measures_anova_with_the_textbook_epsilon():
    frame = made_up([9], 4)
    (effect,) = analysed(frame).effects
    assert effect.f == pytest.approx(AnovaRM(frame, "y", "who", ["level"]).fit().anova_table["F Value"].iloc[0])
    centring = np.eye(4) - 0.25
    roots = np.linalg.eigvalsh(
        centring @ frame.pivot(index="who", columns="level", values="y").cov().to_numpy() @ centring
    )
    assert effect.epsilon == pytest.approx(roots.sum() ** 2 / (3 * (roots**2).sum()))


def test_one_level_is_a_one_way_anova():
    frame = made_up([4, 6], 1)
    (effect,) = analysed(frame).effects
    assert (effect.f, effect.p) == pytest.approx(tuple(stats.f_oneway(*(rows.y for _, rows in frame.groupby("group")))))


@pytest.mark.parametrize("missing", [[0], [0, 1]])
def test_someone_with_a_missing_cell_is_left_out_and_named(missing):
    frame = made_up([5, 7], 2)
    frame.loc[missing, "y"] = np.nan
    anova = analysed(frame)
    assert (anova.left_out, anova.between.error_df) == (["0-0"], 9)
    assert list(map(str, anova.effects)) == list(map(str, analysed(frame[frame.who != "0-0"]).effects))


@pytest.mark.parametrize(
    ("frame", "reason"),
    [
        (made_up([1, 5], 2), "at least two"),
        (made_up([3, 3], 2).assign(y=180.0), "do not vary"),
        (made_up([3, 3], 2).assign(y=np.nan), "no participant"),
        (made_up([3], 1), "nothing to compare"),
        (made_up([3], 2)[:0], "no measurements"),
    ],
)
def test_data_that_support_no_test(frame, reason):
    with pytest.raises(NoTest, match=reason):
        analysed(frame)


def test_codes_shared_between_groups_are_refused():
    with pytest.raises(InputError, match="more than one group"):
        analysed(made_up([3, 3], 2).assign(who=lambda frame: frame.who.str[-1]))
