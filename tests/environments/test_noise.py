import math

import numpy as np
import pytest
from scipy import stats

import smpy_nonstationary as sn
from smpy_nonstationary.environments.noise import NoiseStreams
from smpy_nonstationary.kernels.streams import Role, Streams

N = 100_000


@pytest.mark.parametrize(
    ("noise", "law"),
    [
        (sn.GaussianNoise(2.5), stats.norm(3, 2.5)),
        (sn.StudentNoise(1.2, 0.5), stats.t(1.2, 3, 0.5)),
        (sn.StudentNoise(5, 2), stats.t(5, 3, 2)),
        (sn.ParetoNoise(0, 0.5), stats.laplace(3, 0.5)),
    ],
)
def test_rewards_follow_their_law_unclipped(noise, law):
    assert stats.kstest(noise.sample(np.full(N, 3.0), seed=0), law.cdf).pvalue > 1e-3
    assert noise.variance == pytest.approx(law.var())


@pytest.mark.parametrize("shape", [-0.5, 1e-4, 0.4, 0.9])
def test_pareto_noise_is_symmetric_with_a_generalised_pareto_size(shape):
    noise, size = sn.ParetoNoise(shape, 0.23), stats.genpareto(shape, scale=0.23)
    values = noise.sample(np.zeros(N), seed=0)
    assert stats.kstest(values, lambda x: 0.5 + np.sign(x) * size.cdf(abs(x)) / 2).pvalue > 1e-3
    assert noise.variance == (pytest.approx(size.moment(2)) if shape < 0.5 else math.inf)


def test_bernoulli_noise():
    rewards = sn.BernoulliNoise().sample(np.tile([0, 0.3, 1], (N, 1)), seed=0)
    assert set(np.unique(rewards)) == {0, 1}
    assert (rewards[:, 0].max(), rewards[:, 2].min()) == (0, 1)
    assert abs(rewards[:, 1].mean() - 0.3) < 4 * math.sqrt(0.21 / N)


def test_repetitions_are_uncorrelated_and_blocks_do_not_matter():
    keys = Streams(0, 0).keys(Role.NOISE, range(20))
    whole = NoiseStreams(sn.GaussianNoise(1), keys).next(5000)
    streams = NoiseStreams(sn.GaussianNoise(1), keys)
    np.testing.assert_array_equal(np.vstack([streams.next(n) for n in (1, 999, 4000)]), whole)
    assert np.abs(np.corrcoef(whole.T) - np.eye(20)).max() < 4.5 / math.sqrt(5000)


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sn.ParetoNoise(1, 1), "shape must be below 1, .*no finite mean, not 1"),
        (lambda: sn.StudentNoise(1, 1), "df must be above 1, .*no finite mean, not 1"),
        (lambda: sn.ParetoNoise(0.2, 0), "scale must be .* > 0, not 0"),
        (lambda: sn.GaussianNoise(-1), "sigma must be .* >= 0, not -1"),
    ],
)
def test_bad_noise(make, message):
    with pytest.raises(ValueError, match=message):
        make()
