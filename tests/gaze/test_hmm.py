import itertools
import subprocess
import sys

import numpy as np
import pytest
from hmmlearn import hmm as peer
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from gazearm.errors import InputError
from gazearm.gaze import CategoricalHMM, GaussianHMM

seeds = st.integers(0, 10**6)

ICE_CREAM = {
    "start": [0.5, 0.5, 0],
    "transitions": [[0.8, 0.1, 0.1], [0.1, 0.8, 0.1], [0, 0, 1]],
    "emissions": [[0.7, 0.2, 0.1, 0], [0.1, 0.2, 0.7, 0], [0, 0, 0, 1]],
}
DIARY = [int(cones) - 1 for cones in "233232322313311121113121112332322" + "4"]


def random_chain(rng, states, zeros=0.0):
    rows = rng.dirichlet(np.ones(states), states + 1) * (rng.random((states + 1, states)) >= zeros)
    rows += 0.2 * np.eye(states)[[0, *range(states)]]
    rows /= rows.sum(axis=1, keepdims=True)
    return rows[0], rows[1:]


def random_gaussian(rng, states, dimensions=2, zeros=0.0):
    roots = rng.normal(0, 0.6, (states, dimensions, dimensions))
    covariances = roots @ roots.transpose(0, 2, 1) + 0.3 * np.eye(dimensions)
    return GaussianHMM(*random_chain(rng, states, zeros), rng.normal(0, 1.5, (states, dimensions)), covariances)


def test_eisners_ice_cream():
    model = CategoricalHMM(**ICE_CREAM)
    assert np.exp(model.score(DIARY)) == pytest.approx(9.1276e-19, rel=1e-4, abs=0)
    assert model.posteriors(DIARY)[0, 1] == pytest.approx(0.871, abs=5e-4)
    learnt = model.fit([DIARY], iterations=10)
    np.testing.assert_allclose(
        learnt.emissions[:2, :3], [[0.6407, 0.1481, 0.2112], [0.0002, 0.5341, 0.4657]], atol=6e-5
    )
    np.testing.assert_allclose(learnt.transitions[[0, 1, 1], [0, 1, 2]], [0.9337, 0.8650, 0.0632], atol=6e-5)
    np.testing.assert_allclose(model.emissions, ICE_CREAM["emissions"])


@given(seeds, st.sampled_from([1, 3, 16, 19]), st.sampled_from([0, 1, 3]))
def test_agrees_with_hmmlearn(seed, states, dimensions):
    rng, settings = np.random.default_rng(seed), {"n_iter": 2, "tol": -np.inf, "init_params": ""}
    if dimensions:
        ours, x = random_gaussian(rng, states, dimensions), rng.normal(0, 2, (700, dimensions))
        theirs = peer.GaussianHMM(states, "full", covars_prior=0, **settings)
        theirs.means_, theirs.covars_, theirs.n_features = ours.means, ours.covariances, dimensions
        names = {"means": "means_", "covariances": "covars_"}
    else:
        ours = CategoricalHMM(*random_chain(rng, states), rng.dirichlet(np.ones(5), states))
        theirs, x = peer.CategoricalHMM(states, n_features=5, **settings), rng.integers(5, size=(700, 1))
        theirs.emissionprob_, names = ours.emissions, {"emissions": "emissionprob_"}
    theirs.startprob_, theirs.transmat_ = ours.start, ours.transitions
    assert ours.score(x) == pytest.approx(theirs.score(x))
    np.testing.assert_allclose(ours.posteriors(x), theirs.predict_proba(x), atol=1e-9)
    path, evidence = ours.decode(x), theirs._compute_log_likelihood(x)
    moves = np.log(ours.start[path[0]]) + np.log(ours.transitions[path[:-1], path[1:]]).sum()
    assert moves + evidence[np.arange(len(x)), path].sum() == pytest.approx(theirs.decode(x)[0], rel=1e-11)
    learnt = ours.fit([x[:400], x[400:401], [], x[401:]], iterations=2)
    theirs.fit(x, [400, 1, 299])
    for name, their_name in (names | {"start": "startprob_", "transitions": "transmat_"}).items():
        np.testing.assert_allclose(getattr(learnt, name), getattr(theirs, their_name), atol=1e-7)


def awkward_samples(rng, count):
    """Some whole samples and some coordinates are missing, and some samples are far outliers."""
    x = rng.normal(0, 2, (count, 2)) * rng.choice([1, 1, 1, 40, 400], (count, 1))
    x[rng.random(count) < 0.2] = x[rng.random((count, 2)) < 0.1] = np.nan
    return x


@given(seeds, st.sampled_from([0, 0.6]))
def test_gaps_outliers_and_forbidden_moves_agree_with_listing_every_path(seed, zeros):
    rng = np.random.default_rng(seed)
    model, x = random_gaussian(rng, 3, zeros=zeros), awkward_samples(rng, 6)
    evidence = np.zeros((6, 3))
    for t, j in np.ndindex(6, 3):
        if (seen := ~np.isnan(x[t])).any():
            evidence[t, j] = multivariate_normal(model.means[j, seen], model.covariances[j][seen][:, seen]).logpdf(
                x[t, seen]
            )
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    with np.errstate(divide="ignore"):
        joint = np.log(model.start[paths[:, 0]] * model.transitions[paths[:, :-1], paths[:, 1:]].prod(axis=1))
    joint += evidence[np.arange(6), paths].sum(axis=1)
    weights = np.exp(joint - logsumexp(joint))
    posteriors = np.einsum("p,ptj->tj", weights, np.eye(3)[paths])
    assert model.score(x) == pytest.approx(logsumexp(joint), rel=1e-10)
    assert joint[np.ravel_multi_index(model.decode(x), [3] * 6)] == pytest.approx(joint.max(), rel=1e-12)
    np.testing.assert_allclose(model.posteriors(x), posteriors, atol=1e-7)
    tracker = model.filter()
    assert [tracker.update(sample) for sample in x][-1] == pytest.approx(posteriors[-1], abs=1e-7)
    assert tracker.log_likelihood == pytest.approx(logsumexp(joint), rel=1e-10)
    if not np.isnan(x).all():
        counts = np.einsum("p,pti,ptj->ij", weights, np.eye(3)[paths[:, :-1]], np.eye(3)[paths[:, 1:]])
        used = counts.sum(axis=1) > 1e-6
        expected = counts[used] / counts[used].sum(axis=1, keepdims=True)
        np.testing.assert_allclose(model.fit([x], 1).transitions[used], expected, atol=1e-6)


@given(seeds, st.sampled_from([0, 0.6]), st.booleans())
def test_learning_never_lowers_the_likelihood(seed, zeros, gaussian):
    rng = np.random.default_rng(seed)
    if gaussian:
        model, sequences = random_gaussian(rng, 4, zeros=zeros), [awkward_samples(rng, n) for n in (40, 3, 25)]
    else:
        model = CategoricalHMM(*random_chain(rng, 4, zeros), rng.dirichlet(np.ones(3), 4))
        sequences = [rng.choice([0, 1, 2, np.nan], n) for n in (40, 3, 25)]
    scores = []
    for _ in range(10):
        scores.append(sum(map(model.score, sequences)))
        model = model.fit(sequences, iterations=1)
    assert np.isfinite(scores).all() and np.diff(scores).min() > -1e-4


@pytest.mark.parametrize("distance", [1e3, 1e9, 1e100, 1e200])
def test_one_far_outlier_leaves_the_rest_alone(distance):
    truth = np.repeat([0, 1, 0, 1], 50)
    x = 6.0 * truth[:, None] + np.random.default_rng(0).normal(size=(200, 2))
    x[75] = distance
    model = GaussianHMM([0.5, 0.5], [[0.95, 0.05], [0.05, 0.95]], [[0, 0], [6, 6]], [np.eye(2)] * 2)
    assert np.array_equal(model.decode(x), truth) and np.array_equal(model.posteriors(x).argmax(axis=1), truth)
    assert np.isfinite(model.score(x)) and model.score(x) <= model.fit([x]).score(x) < np.inf


def test_a_state_never_visited_keeps_its_parameters():
    model = GaussianHMM([0.5, 0.5], [[0.9, 0.1], [0.3, 0.7]], [0, 1e3], [1, 2])
    x = np.random.default_rng(0).normal(1, 2, 300)
    learnt = model.fit([x])
    assert learnt.means.ravel() == pytest.approx([x.mean(), 1e3])
    assert learnt.covariances.ravel() == pytest.approx([x.var(), 2])
    assert learnt.transitions[1] == pytest.approx([0.3, 0.7])


def test_a_state_long_ruled_out_can_come_back():
    model = CategoricalHMM([0.5, 0.5], np.eye(2), [[0.9, 0.1], [0.1, 0.9]])
    x, tracker = np.repeat([0, 1], [2000, 2001]), model.filter()
    assert model.posteriors(x)[0] == pytest.approx([0.1, 0.9])
    assert [tracker.update(symbol) for symbol in x][-1] == pytest.approx([0.1, 0.9])
    assert model.decode(x).all()


@pytest.mark.parametrize("gap", [3, 9, 20, 60])
def test_a_left_to_right_model_agrees_with_hmmlearn_in_log_space(gap):
    means, transitions = gap * np.arange(4.0)[:, None], 0.99 * np.eye(4) + 0.01 * np.eye(4)[[1, 2, 3, 3]]
    ours, theirs = GaussianHMM(np.eye(4)[0], transitions, means, np.ones(4)), peer.GaussianHMM(4, "diag")
    theirs.startprob_, theirs.transmat_, theirs.means_, theirs.covars_ = ours.start, transitions, means, np.ones((4, 1))
    for order in ([0, 1, 2, 3], [0, 1, 0, 0, 3]):  # the second goes back, which the model forbids
        x = np.random.default_rng(0).normal(means[np.repeat(order, 60)])
        assert ours.score(x) == pytest.approx(theirs.score(x), rel=1e-11)
        np.testing.assert_allclose(ours.posteriors(x), theirs.predict_proba(x), atol=1e-8)


def test_a_million_samples():
    model = CategoricalHMM([0.3, 0.7], [[0.3, 0.7]] * 2, [[0.9, 0.1], [0.2, 0.8]])
    x = np.random.default_rng(0).integers(2, size=1_000_000)
    joint = (model.start[:, None] * model.emissions).T[x]  # with equal rows, the samples are independent
    assert model.score(x) == pytest.approx(np.log(joint.sum(axis=1)).sum(), rel=1e-11)
    assert np.abs(model.posteriors(x) - joint / joint.sum(axis=1, keepdims=True)).max() < 1e-9
    assert np.array_equal(model.decode(x), joint.argmax(axis=1))
    assert model.fit([x], 1).score(x) > model.score(x)


def test_a_prior_counts_as_samples_from_the_first_model():
    model, x = GaussianHMM([1], [[1]], [0], [1]), np.full(30, 4.0)
    learnt = model.fit([x], prior_weight=10)
    assert (learnt.means.item(), learnt.covariances.item()) == pytest.approx((3, (30 * 1 + 10 * (1 + 9)) / 40))
    assert model.fit([x], freeze="means").covariances.item() == pytest.approx(16)
    ice_cream = CategoricalHMM(**ICE_CREAM)
    held = ice_cream.fit([DIARY], prior_weight=[1e9, 0, 0], transition_prior_weight=0)
    assert held.emissions[0] == pytest.approx(ice_cream.emissions[0], abs=1e-6)
    assert abs(held.transitions[0, 0] - 0.8) > 0.05 and held.emissions[1, 0] < 0.05
    np.testing.assert_allclose(ice_cream.fit([DIARY], freeze=["transitions"]).transitions, ice_cream.transitions)


def test_learning_stops_at_the_tolerance():
    model = CategoricalHMM(**ICE_CREAM)
    assert model.fit([DIARY], 10**9, tolerance=1e-9).score(DIARY) == pytest.approx(model.fit([DIARY], 80).score(DIARY))


def test_the_filter_takes_gaps_and_outside_evidence_and_survives_bad_samples():
    model = CategoricalHMM(**ICE_CREAM)
    tracker = model.filter()
    assert tracker.update_with(np.log([0.1, 0.3, 1])) == pytest.approx([0.25, 0.75, 0])
    for bad in (
        lambda: tracker.update(7),
        lambda: tracker.update_with([0, np.nan, 0]),
        lambda: tracker.update_with([0]),
    ):
        with pytest.raises(InputError):
            bad()
    assert tracker.update(None) == pytest.approx([0.25, 0.75, 0] @ model.transitions)
    tracker.reset()
    with pytest.raises(InputError, match="No state"):
        tracker.update(3)
    assert tracker.belief == pytest.approx(model.start)


def test_an_impossible_sequence():
    model = CategoricalHMM(**ICE_CREAM)
    assert model.score([0, 3, 0]) == -np.inf
    for call in (model.decode, model.posteriors, lambda x: model.fit([DIARY, x])):
        with pytest.raises(InputError, match=r"(x|sequences\[1\])\[2\] cannot happen"):
            call([0, 3, 0])


def categorical(**changes):
    return CategoricalHMM(**ICE_CREAM | changes)


def plane(covariance=((1, 0), (0, 1))):
    return GaussianHMM([1], [[1]], [[0, 0]], [covariance])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: categorical(start=[0.5, 0.4, 0]), "start sums to 0.9"),
        (lambda: categorical(transitions=np.diag([1, 0.7, 1])), r"transitions\[1\] sums to 0.7"),
        (lambda: categorical(transitions=np.eye(2)), r"transitions has shape \(2, 2\); it must be \(3, 3\)"),
        (lambda: categorical(emissions=[[1, 0], [1.5, -0.5], [0, 1]]), r"emissions\[1, 1\] is -0.5"),
        (lambda: categorical(start=[np.nan, 1, 0]), r"start\[0\] is nan"),
        (lambda: categorical().score(np.array([0, -1])), r"x\[1\] is -1"),
        (lambda: categorical().decode([0, 1, 1.5]), r"x\[2\] is 1.5"),
        (lambda: categorical().fit(np.array(DIARY)), r"fit\(\[x\]\)"),
        (lambda: categorical().fit(DIARY), r"fit\(\[x\]\)"),
        (lambda: categorical().fit([DIARY], freeze=["means"]), "Cannot freeze 'means'"),
        (lambda: plane([[1, 2], [2, 1]]), r"covariances\[0\] is not positive definite"),
        (lambda: plane([[1, 0.5], [0, 1]]), r"covariances\[0, 0, 1\] .* symmetric"),
        (lambda: plane().score(np.zeros((4, 3))), r"x has shape \(4, 3\)"),
        (lambda: plane().fit([[[0, np.inf]]]), r"sequences\[0\]\[0, 1\] is inf"),
    ],
)
def test_bad_input_is_refused_by_place(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_nothing_compiles_after_warming_up():
    script = """
import numpy as np
from numba.core import event
from gazearm.gaze import hmm
hmm.warm_up()
with event.install_recorder("numba:compiler_lock") as compiling:
    for states, dimensions in ((1, 1), (5, 3)):
        chain = np.full(states, 1 / states), np.eye(states).T
        model = hmm.GaussianHMM(*chain, np.eye(dimensions, states).T, [np.eye(dimensions)] * states)
        x = np.asfortranarray(np.arange(9 * dimensions).reshape(9, -1) ** 2, np.float32)
        for x[3, 0] in (0, np.nan):
            model.fit([x, x[::2]], prior_weight=1).decode(x), model.posteriors(x), model.score(x)
        model.filter().update(model.means[0]), model.filter().update_with(model.start)
print(len(compiling.buffer))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "0\n"


def test_a_masked_sample_is_a_missing_one():
    chain = [0.5, 0.5], [[0.9, 0.1], [0.1, 0.9]]
    for model in (GaussianHMM(*chain, [0, 1], [0.1, 0.1]), CategoricalHMM(*chain, [[0.8, 0.2], [0.3, 0.7]])):
        masked, missing = np.ma.array([0, 1, -9, 1], mask=[0, 1, 1, 0]), [0, np.nan, np.nan, 1]
        assert model.score(masked) == model.score(missing)
        assert (model.fit([masked], iterations=1).transitions == model.fit([missing], iterations=1).transitions).all()
