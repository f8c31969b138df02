import numpy as np
import pytest
from scipy import stats

from tests.results.made_up import made_up


def test_versus_is_the_paired_t_test_with_holms_correction_in_each_environment():
    rng = np.random.default_rng(0)
    final = rng.normal([[0], [0.5], [0.6], [-1]], 1, (2, 4, 30)) + rng.normal(50, 9, (2, 1, 30))
    table = made_up(final).versus("p0")
    assert table["policy"].tolist() == ["p1", "p2", "p3"] * 2
    for environment, rows in table.groupby("environment"):
        tests = [stats.ttest_rel(own, final[environment, 0]) for own in final[environment, 1:]]
        raw = [test.pvalue for test in tests]
        holm = [max(min(1, q * sum(r >= q for r in raw)) for q in raw if q <= p) for p in raw]
        np.testing.assert_allclose(rows["p_value"], holm)
        intervals = [test.confidence_interval() for test in tests]
        np.testing.assert_allclose(rows[["ci_low", "ci_high"]], intervals)
        np.testing.assert_allclose(rows["difference"], np.mean(intervals, axis=1))


@pytest.mark.parametrize("policies", [2, 5])
def test_on_pure_noise_it_rejects_at_its_stated_rate(policies):
    rng, trials = np.random.default_rng(1), 2000
    final = rng.normal(0, 1, (trials, policies, 8)) + rng.normal(50, 9, (trials, 1, 8))
    smallest = made_up(final).versus("p0").groupby("environment")["p_value"].min()
    error = (0.05 * 0.95 / trials) ** 0.5
    # Comparisons that share a reference are correlated, which makes Holm's a little cautious.
    assert (0.05 if policies == 2 else 0.044) - 3 * error < (smallest < 0.05).mean()
    assert (smallest < 0.05).mean() < 0.05 + 3 * error


@pytest.mark.filterwarnings("error")
def test_identical_constant_and_failed_policies_and_one_repetition():
    base = np.array([1.0, 2, 4, 8])
    final = np.array([[base, base, base * (1 + 1e-15), base + 1, base * np.nan, 2 * base]])
    figures = made_up(final).versus("p0").iloc[:, 2:].to_numpy()
    np.testing.assert_array_equal(
        figures[:4], [[0, 0, 0, 1], [0, 0, 0, 1], [1, 1, 1, 0], [np.nan] * 4]
    )
    assert figures[4, 3] == pytest.approx(3 * stats.ttest_1samp(base, 0).pvalue)
    assert made_up(final).versus("p4").iloc[:, 2:].isna().all(axis=None)
    once = made_up(final[..., :1]).versus("p0")
    assert once["difference"][2] == 1
    assert once[["ci_low", "ci_high", "p_value"]].isna().all(axis=None)
    assert made_up(final[:, :1]).versus("p0").shape == (0, 6)


def test_a_label_may_be_given_as_it_is_printed():
    results = made_up(np.arange(12).reshape(1, 3, 4), [r"A($\tau=1$)", r"$\eta$", r"${\eta}$"])
    assert results.versus("A(τ=1)").equals(results.versus(r"A($\tau=1$)"))
    with pytest.raises(ValueError, match=r"one of 'A\(τ=1\)', 'η'.*not 'B'"):
        results.versus("B")
    with pytest.raises(ValueError, match="may mean"):
        results.versus("η")
