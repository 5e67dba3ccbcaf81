"""Our hidden Markov models against hmmlearn's faster mode, on one thread. Run as `python benchmarks/hmm.py`."""

import logging
from functools import partial

import numpy as np
from hmmlearn import hmm as peer
from threadpoolctl import threadpool_limits
from timing import timed

from gazearm.gaze.hmm import CategoricalHMM, GaussianHMM, warm_up

STATES, SAMPLES, SYMBOLS = 10, 100_000, 12


def best_ms(call, repeats=5):
    return timed(call, repeats=repeats)[0]


def models(rng):
    """Each kind of model: its name, ours, and a maker of the same model in hmmlearn."""
    start = rng.dirichlet(np.ones(STATES))
    transitions = 0.7 * np.eye(STATES) + 0.3 * rng.dirichlet(np.ones(STATES), STATES)
    emissions = rng.dirichlet(np.ones(SYMBOLS), STATES)
    means, roots = rng.normal(0, 3, (STATES, 2)), rng.normal(0, 0.6, (STATES, 2, 2))
    covariances = roots @ roots.transpose(0, 2, 1) + 0.3 * np.eye(2)

    def categorical(mode):
        model = peer.CategoricalHMM(STATES, n_features=SYMBOLS, n_iter=1, init_params="", implementation=mode)
        model.startprob_, model.transmat_, model.emissionprob_ = start, transitions, emissions
        return model

    def gaussian(mode):
        model = peer.GaussianHMM(STATES, "full", covars_prior=0, n_iter=1, init_params="", implementation=mode)
        model.startprob_, model.transmat_, model.means_, model.covars_ = start, transitions, means, covariances
        model.n_features = 2
        return model

    yield "Categorical", CategoricalHMM(start, transitions, emissions), categorical
    yield "Gaussian, 2-D", GaussianHMM(start, transitions, means, covariances), gaussian


def run_peer(make, mode, method, x):
    return getattr(make(mode), method)(x)


def main():
    logging.disable(logging.WARNING)
    warm_up()
    print(f"| {STATES} states, {SAMPLES:,} samples | Ours, ms | hmmlearn, ms | Ratio | Target |\n|---|---|---|---|---|")
    for name, ours, make in models(np.random.default_rng(2718)):
        x = np.tile(make("log").sample(SAMPLES // 10, random_state=1)[0], (10, 1))
        assert np.isclose(ours.score(x), make("log").score(x), rtol=1e-10)
        assert np.mean(ours.decode(x) == make("log").predict(x)) > 0.999  # paths may tie
        assert np.allclose(ours.fit([x], 1).transitions, make("scaling").fit(x).transmat_)
        for work, call, method, target in (
            ("likelihood", partial(ours.score, x), "score", 3),
            ("Viterbi", partial(ours.decode, x), "decode", 3),
            ("one Baum-Welch iteration", partial(ours.fit, [x], 1), "fit", 5),
        ):
            theirs = min(best_ms(partial(run_peer, make, mode, method, x), 3) for mode in ("scaling", "log"))
            mine = best_ms(call, 6)
            print(f"| {name}: {work} | {mine:.2f} | {theirs:.1f} | {theirs / mine:.1f}x | {target}x |")
        tracker, samples = ours.filter(), list(x[:10_000].squeeze())
        step_ms = best_ms(lambda tracker=tracker, samples=samples: list(map(tracker.update, samples))) / len(samples)
        print(f"| {name}: one filter update | {step_ms:.4f} | | | |")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
