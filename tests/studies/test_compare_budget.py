"""The budget counts drift and not noise, and the scale ignores outliers."""

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.studies.comparison.budget import estimate_drift
from smpy_nonstationary.studies.comparison.scale import measure_scale, usual_range

SHAPE = (3, 5000)
SINUSOID = np.asarray(sn.sinusoidal_means(*SHAPE))
ABRUPT = np.asarray(
    sn.piecewise_means([(0.9, 0.5, 0.3), (0.1, 0.5, 0.3), (0.1, 0.9, 0.5)], [0, 1300, 3700], 5000)
)
NOISES = {
    "coins": lambda rng: 1.0 * (rng.random(SHAPE) < 0.5),
    "rare": lambda rng: 1.0 * (rng.random(SHAPE) < 0.005),
    "heavy": lambda rng: rng.standard_t(1.5, SHAPE),
    "skewed": lambda rng: rng.lognormal(0, 2, SHAPE),
    "a noisy spell": lambda rng: rng.normal(size=SHAPE) * (1 + 4 * (np.arange(5000) // 300 == 3)),
    "short": lambda rng: rng.normal(size=(10, 100)),
}


def estimate(values):
    return estimate_drift(values.clip(*usual_range(values)))


@pytest.mark.parametrize("noise", NOISES)
def test_noise_is_not_drift(noise):
    rng = np.random.default_rng(0)
    assert sum(estimate(NOISES[noise](rng)) > 0 for _ in range(50)) <= 1


@pytest.mark.parametrize("means", [SINUSOID, ABRUPT, ABRUPT + 1e9], ids=["smooth", "steps", "far"])
def test_without_noise_the_estimate_is_the_variation(means):
    assert estimate(means) == pytest.approx(sn.theory.variation(means), rel=0.01)


@pytest.mark.parametrize(("means", "least"), [(SINUSOID, 0.8), (ABRUPT, 0.95)])
def test_under_noise_it_finds_most_of_the_variation_and_no_more(means, least):
    rng, truth = np.random.default_rng(0), sn.theory.variation(means)
    found = np.array([estimate(1.0 * (rng.random(SHAPE) < means)) for _ in range(40)])
    margin = 4 * found.std(ddof=1) / np.sqrt(len(found))
    assert least * truth - margin < found.mean() < truth + margin


@pytest.mark.parametrize("noise", [None, sn.GaussianNoise(0.1)])
def test_an_outlier_sets_neither_the_scale_nor_the_budget(noise):
    spoiled = SINUSOID.copy()
    spoiled[1, 77] = 1e12
    clean, scale = measure_scale(SINUSOID, noise), measure_scale(spoiled, noise)
    assert scale.outside > clean.outside
    assert (scale.width, scale.deviation) == pytest.approx((clean.width, clean.deviation), rel=0.1)
    assert estimate(spoiled) < 1.2 * estimate(SINUSOID)


def test_a_short_outage_is_drift_and_no_outlier():
    rates = np.random.default_rng(0).normal(0.98, 0.002, SHAPE)
    rates[0, 2000:2040] = 0.0
    assert measure_scale(rates, None).outside == 0
    assert estimate(rates) == pytest.approx(2 * 0.98, rel=0.05)
