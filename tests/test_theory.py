import math

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary import theory
from tests.helpers import configuration, entry
from tests.naive import rotting as naive


def test_tunings_stay_within_their_limits():
    for length in (theory.memory_length, theory.rexp3_batch, theory.breakpoint_window):
        assert [length(5, 100, 0), length(5, 100, 1e-300), length(5, 100, 1e9)] == [100, 100, 5]
        assert (length(5, 2, 1), length(1, 1, 1)) == (5, 1)
    for discount in (theory.discount_factor, theory.breakpoint_discount):
        assert [discount(5, 100, 0), discount(5, 100, 1e9)] == [0.99, 0.8]
    assert theory.memory_length(8, 1000, 1) == 200  # exact, though the floats overshoot


def test_formulas_at_worked_values():
    assert theory.minimax_rate(4, 1000, 2) == pytest.approx(200)
    assert theory.resetting_moss_bound(8, 1000, 1) == pytest.approx(600 + 49 * 5 * 40)
    root_log = math.sqrt(math.log(400))
    assert theory.fewa_bound(4, 100, 3, 2) == pytest.approx(26 * 24 * root_log + 12)
    efficient = 26 * (20 * (2 + math.sqrt(2)) + 4) * root_log + 12
    assert theory.efficient_fewa_bound(4, 100, 3, 2) == pytest.approx(efficient)
    delta0 = 0.1 / (math.pi**2 / 6)
    assert theory.fewa_delta0(0.05, alpha=4) == pytest.approx(delta0)
    width = 4 * math.sqrt(2 * 4 * 4 * math.log(500 / delta0**0.25))
    assert theory.fewa_high_probability_bound(5, 100, 3, 0.05, 2, 4) == pytest.approx(
        width * 24 + 12
    )
    with pytest.raises(ValueError, match=r"alpha must be .* > 3"):
        theory.fewa_delta0(0.05, alpha=3)


def test_problem_dependent_bounds_against_their_definition():
    means = -np.cumsum(np.random.default_rng(0).random((3, 80)), axis=1) / 10
    sigma, L = 0.05, max(np.abs(np.diff(means)).max(), np.ptp(means[:, 0]))
    C = 160 * sigma**2 * math.log(240)
    gaps, rest = C * naive.inverse_gaps(means, 80, C), 3 * (math.sqrt(C) + L)
    assert theory.fewa_problem_bound(means, 80, sigma) == pytest.approx(gaps + rest)
    factor = 2 / (3 - 2 * math.sqrt(2))
    assert theory.efficient_fewa_problem_bound(means, 80, sigma) == pytest.approx(
        factor * gaps + rest
    )
    C = 160 * sigma**2 * math.log(240 / theory.fewa_delta0(0.1) ** 0.2)
    expected = C * naive.inverse_gaps(means, 80, C) + 3 * math.sqrt(C) + 2 * L
    assert theory.fewa_high_probability_problem_bound(means, 80, 0.1, sigma) == pytest.approx(
        expected
    )
    assert theory.fewa_problem_bound([[1, 1, 0, 0], [0.5] * 4], 4) == math.inf


def test_fewa_stays_below_its_bounds_where_uniform_play_does_not():
    T, sigma, delta = 20_000, 0.1, 0.05
    means = 1.0 * (np.arange(T) < [[T - 2000], [2000]])
    env = sn.RottingMAB(means, sn.GaussianNoise(sigma))
    proven = {"subgaussian": sigma, "alpha": 5, "delta0": 1}
    confident = proven | {"delta0": theory.fewa_delta0(delta)}
    policies = [
        entry(sn.FEWA, **proven),
        entry(sn.EfficientFEWA, **proven),
        entry(sn.FEWA, **confident),
    ]
    exact, efficient, likely = sn.simulate(configuration(policies, env, T, 40)).final_regret[0]
    uniform = (env.oracle_means(T) - env.collected_means(np.arange(T) % 2)).sum()
    for regret, bound in [
        (exact.mean(), theory.fewa_bound(2, T, 1, sigma)),
        (exact.mean(), theory.fewa_problem_bound(means, T, sigma)),
        (efficient.mean(), theory.efficient_fewa_bound(2, T, 1, sigma)),
        (efficient.mean(), theory.efficient_fewa_problem_bound(means, T, sigma)),
        (np.quantile(likely, 1 - delta), theory.fewa_high_probability_bound(2, T, 1, delta, sigma)),
        (
            np.quantile(likely, 1 - delta),
            theory.fewa_high_probability_problem_bound(means, T, delta, sigma),
        ),
    ]:
        assert 0 < regret < bound < uniform
