import numpy as np
import pytest
from scipy import stats

from smpy_nonstationary.kernels import generator
from smpy_nonstationary.kernels.accumulators import Moments
from smpy_nonstationary.kernels.compiler import entry_point, kernel
from smpy_nonstationary.kernels.streams import Role, Streams
from smpy_nonstationary.policies.core.state import records

draw = None


def fill(source, parameter, out):
    for i in range(len(out)):
        out[i] = draw(source[0], parameter)


def sample(sampler, parameter, size):
    out = np.empty(size)
    entry_point(fill, draw=sampler)(records(1, rng=np.uint64(7)), parameter, out)
    return out


@kernel
def normal(source, _):
    return generator.normal(source)


def test_the_generator_is_splitmix64():
    state, mask, source = 1234567, 2**64 - 1, records(1, rng=np.uint64(1234567))[0]
    for _ in range(5):
        z = state = (state + 0x9E3779B97F4A7C15) & mask
        z = (z ^ z >> 30) * 0xBF58476D1CE4E5B9 & mask
        z = (z ^ z >> 27) * 0x94D049BB133111EB & mask
        with np.errstate(over="ignore"):
            assert generator.uniform(source) == ((z ^ z >> 31) >> 11) / 2**53


def test_normal_draws_are_right_into_the_tails():
    values = sample(normal, 0.0, 4_000_000)
    edges = np.r_[-np.inf, np.linspace(-4.4, 4.4, 177), np.inf]
    expected = np.diff(stats.norm.cdf(edges)) * len(values)
    assert stats.chisquare(np.histogram(values, edges)[0], expected).pvalue > 1e-3


@pytest.mark.parametrize("shape", [1.0, 1.3, 8.0, 1e4])
def test_gamma_draws(shape):
    values = sample(generator.gamma, shape, 200_000)
    assert stats.kstest(values, stats.gamma(shape).cdf).pvalue > 1e-3


def test_keys_are_distinct_and_independent_of_their_range():
    keys = [Streams(s, e).keys(r, range(20_000)) for s in (0, 1) for e in (0, 1) for r in Role]
    assert len(np.unique(keys)) == np.size(keys)
    assert Streams(0, 0).key(Role.NOISE, 777) == keys[0][777]


def test_moments_do_not_depend_on_the_batches():
    rows = 1e6 + np.random.default_rng(0).normal(size=(50, 7))
    whole, parts = Moments(7), Moments(7)
    whole.add(rows)
    for part in np.array_split(rows, 9):
        parts.add(part)
    np.testing.assert_allclose(whole.mean, rows.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(whole.std(), rows.std(axis=0, ddof=1), rtol=1e-8)
    np.testing.assert_array_equal(parts.std(), whole.std())
