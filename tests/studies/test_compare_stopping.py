"""`compare` stops early on long games, and its intervals still hold."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import smpy_nonstationary as sn
from benchmarks.stopping import COMPARE, TWO_LOOKS, error_rates
from smpy_nonstationary.studies.comparison.candidates import ROUTER, UNIFORM, Candidate
from smpy_nonstationary.studies.comparison.counts_problem import problem_of_counts
from smpy_nonstationary.studies.comparison.stopping import Effort, effort_for, is_clear

CANDIDATES = [ROUTER, Candidate("stationary", sn.DTS, {}), UNIFORM]
SWINGS = np.array([-1, 1, 0, -1, 1])


@pytest.mark.parametrize(
    ("trials", "given", "expected"),
    [
        (10_000, None, Effort([100], 100, 20)),
        (250_000, None, Effort([25, 100], 25, 20)),
        (2_400_000, None, Effort([5, 10], 2, 10)),
        (10**10, None, Effort([5], 2, 5)),
        (10**10, 30, Effort([30], 30, 20)),
    ],
)
def test_longer_games_are_repeated_less_unless_a_number_is_given(trials, given, expected):
    counts = pd.DataFrame({"arm": ["a", "b"], "n": trials // 2, "k": [100, 200]})
    problem = problem_of_counts(sn.read_table(counts, arm="arm", successes="k", trials="n"), False)
    assert effort_for(problem, given) == expected


@pytest.mark.parametrize(
    ("forgetting", "drifts", "expected"),
    [
        (500 + 100 * SWINGS, True, True),
        (150 + 100 * SWINGS, False, False),
        (101 + 10 * SWINGS, False, True),
        (101 + 10 * SWINGS, True, False),
    ],
    ids=["far behind", "may lead", "as good", "gain of either sign"],
)
def test_when_the_answer_is_clear(forgetting, drifts, expected):
    regrets = np.array([forgetting, [100.0] * 5, [1100.0] * 5])
    assert is_clear(CANDIDATES, regrets, TWO_LOOKS, drifts) == expected


def test_intervals_hold_where_stopping_is_a_matter_of_luck():
    pool = np.random.default_rng(0).normal([[100], [85], [1000]], [[10], [1], [1]], (3, 20_000))
    rates = error_rates(CANDIDATES, pool, True, 1000)
    assert 0.2 < rates["stops early"] < 0.8
    assert min(rates["gain covered"], rates["regrets covered"]) > 0.95


@pytest.mark.parametrize(("later", "played"), [(0.1, 5), (0.62, 10)])
def test_it_plays_the_games_of_the_number_that_it_reports(later, played, monkeypatch):
    table = sn.Table(np.repeat([[0.6, 0.6], [0.1, later]], 500, axis=1), ["a", "b"])
    given = sn.compare(table, noise="bernoulli", repetitions=played, n_jobs=1)
    monkeypatch.setattr(f"{COMPARE}.effort_for", lambda problem, repetitions: TWO_LOOKS)
    found = sn.compare(table, noise="bernoulli", n_jobs=2)
    np.testing.assert_array_equal(found.results.final_regret, given.results.final_regret)
    assert f"Each policy played {played} games" in found.findings()
    assert "stop after 5 repetitions" in found.as_markdown()
    regrets = found.results.final_regret[0, found.results.labels.index("MOSS")]
    interval = found.ranking().set_index("policy").loc["MOSS", ["ci_low", "ci_high"]]
    assert tuple(interval) == pytest.approx(
        stats.ttest_1samp(regrets, 0).confidence_interval(0.975)
    )
    assert found.gain.low < given.gain.low
