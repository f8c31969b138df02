"""Environment 1: which paths are drawn, and how its claims are judged on random ones."""

import itertools
from functools import partial

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.results.statistics import share_interval
from smpy_nonstationary.studies.papers.bernoulli import _shares
from smpy_nonstationary.studies.papers.claims import all_below
from smpy_nonstationary.studies.papers.switches import Rates, rates_of
from tests.helpers import shipped


def spread(seed):
    return np.random.RandomState(seed).uniform(size=3)


@pytest.mark.parametrize(
    ("name", "start", "margin"),
    [
        ("bernoulli_brownian", lambda seed: 0.5, 0),
        ("bernoulli_brownian_spread", spread, 0),
        ("bernoulli_brownian_interior", spread, 0.1),
    ],
)
def test_a_shipped_path_is_the_first_whose_lasting_lead_changes_three_times(name, start, margin):
    tau = sn.theory.memory_length(3, 5000, 8.09)
    for seed in range(50):
        means = np.asarray(sn.brownian_means(3, 5000, start=start(seed), seed=seed))
        leads = itertools.groupby(means.argmax(axis=0))
        lasting = [arm for arm, steps in leads if len(list(steps)) >= tau]
        if np.count_nonzero(np.diff(lasting)) >= 3 and np.abs(means - 0.5).max() <= 0.5 - margin:
            break
    np.testing.assert_array_equal(shipped(name)["environment"][0].get_allMeans(), means)


def test_rates_on_random_paths_against_each_games_curve():
    T, tau, runs = 400, 30, 6
    config = shipped("bernoulli_brownian_random", T=T, V=3, N=runs, N_JOBS=1)
    more = {"policies": config["policies"][:2], "record": ["choices", "curves"], "seed": 5}
    results = sn.simulate(config | more)
    assert len(results.times) == T
    starts, without_a_switch = [], 0
    for number, problem in enumerate(config["environment"]):
        rates = rates_of(
            results, number, partial(problem.instance, seed=5, environment=number), tau
        )
        for run in range(runs):
            means = problem.instance(run, 5, number).get_allMeans()
            best = means.argmax(axis=0)
            after = np.array([len(set(best[max(t - tau, 0) : t + 1])) > 1 for t in range(T)])
            regrets = np.diff(results.curves[number, :, run], prepend=0)
            for found, steps in ((rates.after, after), (rates.elsewhere, ~after)):
                expected = regrets[:, steps].mean(axis=1) if steps.any() else np.nan
                np.testing.assert_allclose(found[:, run], expected)
            starts += means[:, 0].tolist()
            without_a_switch += not after.any()
    assert 0 < without_a_switch < 2 * runs
    assert (len(set(starts[: 3 * runs])), set(starts[3 * runs :])) == (3 * runs, {0.5})


def test_a_claim_rests_on_the_runs_that_measure_it():
    values = np.array([[0, np.nan, 0.1, 0], [1, np.nan, 1, 1.1]])
    claims = [all_below("", values[:, runs], "ab", [0], [1]) for runs in ([0, 1, 2, 3], [1], [0])]
    assert [claim.verdict for claim in claims] == ["holds", "inconclusive", "inconclusive"]


def test_a_path_counts_when_every_policy_of_one_side_is_ahead():
    # R-MOSS, SW-MOSS, D-UCB, Rexp3, Exp3.S and the two DTS, on four paths.
    final = [
        [1, 2, 3, 4, 5, 6, 7],
        [1, 2, 5, 4, 6, 7, 0],
        [2, 1, 6, 7, 5, 0, 0],
        [1, 5, 2, 6, 4, 7, 7],
    ]
    after = np.tile([0.1, np.nan, np.nan, np.nan], (7, 1))
    shares = _shares(np.transpose(final), Rates(after, after))
    assert [share.split()[0] for share in shares.values()] == ["25%", "75%", "50%", "25%", "25%"]
    assert share_interval(np.zeros(200, bool)) == pytest.approx((0, 0, 1 - 0.025 ** (1 / 200)))
