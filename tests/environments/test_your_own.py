"""Means and noise that users write: they are compiled, and take effect or are refused."""

import math

import numpy as np
import pytest
from scipy import stats

import smpy_nonstationary as sn
from tests.helpers import configuration, entry, final_regrets, sinusoid

from SMPyBandits.Policies import TakeFixedArm, Uniform

SLIDING = entry(sn.SlidingWindowMOSS, window=40)
RECORD = ["choices", "rewards"]
TWO_STEPS = np.array([1.0, 2.0])


@sn.kernel
def spiky(source, mean, arm, t):
    """Arm k takes k + 1 draws, so a shared stream would depend on the arms played."""
    total = 0.0
    for _ in range(arm + 1):
        total += sn.normal(source)
    return mean + total * (1 + t // 150)


def played(noise, policies, repetitions=4):
    """The choices, and the rewards less their means: each (policies, repetitions, steps)."""
    env = sinusoid(noise=noise)
    results = sn.simulate(configuration(policies, env, repetitions=repetitions, record=RECORD))
    choices = results.choices[0]
    return choices, results.rewards[0] - env.get_allMeans()[choices, np.arange(300)]


def test_functions_of_the_step_are_the_table_of_their_values():
    env = sn.RestlessMAB([lambda t: t / 4, 0.5, [3, 2, 1]], sn.NoNoise(), horizon=3)
    assert env.get_allMeans().tolist() == [[0, 0.25, 0.5], [0.5] * 3, [3, 2, 1]]


@pytest.mark.parametrize(
    ("means", "horizon", "message"),
    [
        ([math.sin], None, "need a horizon"),
        ([math.sin, lambda t: 1 / (t - 5)], 9, r"means\[1\]\(5\) gives no number: ZeroDivision"),
        ([lambda t: None], 9, r"means\[0\]\(0\) gives no number"),
        ([lambda t: math.nan], 9, "must be finite"),
        ([math.sin, [1, 2]], 9, r"length of means\[1\]"),
        ([[1, 2]], 9, "horizon must be None, or the 2 steps"),
        (np.ma.masked_equal([[0.5, -999]], -999), None, "masked entries"),
        ([np.ma.masked_equal([0.5, -999], -999)], None, "masked entries"),
        ([[0.5, 1j]], None, "must be numbers"),
    ],
)
def test_bad_means(means, horizon, message):
    with pytest.raises(ValueError, match=message):
        sn.RestlessMAB(means, sn.NoNoise(), horizon)


def test_a_masked_array_is_refused_wherever_means_are_taken():
    masked = np.ma.masked_equal([[0.5, -999]], -999)
    for take in (
        lambda: sn.RottingMAB(masked, sn.NoNoise()),
        lambda: sn.RestlessArm(masked[0], sn.NoNoise()),
        lambda: sn.piecewise_means(masked, [0], 9),
        lambda: sn.theory.variation(masked),
        lambda: sn.NoNoise().sample(masked),
    ):
        with pytest.raises(ValueError, match="masked"):
            take()
    assert sn.RestlessMAB(masked[:, :1], sn.NoNoise()).means == [0.5]


def test_a_path_of_the_users_plays_like_its_table():
    class Crossing(sn.MeanPath):
        def compute(self, start, stop):
            share = np.arange(start, stop) / self.horizon
            return [share, 1 - share, 0 * share]

    regrets = [
        final_regrets(configuration([SLIDING], sn.RestlessMAB(means, sn.BernoulliNoise())))
        for means in (Crossing(3, 300), np.asarray(Crossing(3, 300)))
    ]
    np.testing.assert_array_equal(*regrets)


@pytest.mark.parametrize(
    ("compute", "message"),
    [
        (
            lambda self, start, stop: np.zeros((stop - start, 3)),
            "must give unmasked means of shape",
        ),
        (lambda self, start, stop: np.random.random((3, stop - start)), "other means for the same"),
        (lambda self, start, stop: [np.arange(stop - start)] * 3, "other means for the same"),
    ],
)
def test_a_path_that_would_be_played_wrongly_is_refused(compute, message):
    path = type("Mine", (sn.MeanPath,), {"compute": compute})(3, 300)
    with pytest.raises(ValueError, match=message):
        sn.RestlessMAB(path, sn.NoNoise())


@pytest.mark.parametrize("sigma", [[0.5, 0.0, 2.0], np.random.default_rng(0).random((3, 300))])
def test_sigma_by_arm_and_by_step_scales_the_same_shocks(sigma):
    policies = [SLIDING, entry(Uniform)]
    choices, noise = played(sn.GaussianNoise(sigma), policies)
    _, unit = played(sn.GaussianNoise(1.0), policies)
    table = np.broadcast_to(np.reshape(sigma, (3, -1)), (3, 300))
    np.testing.assert_allclose(noise, unit * table[choices, np.arange(300)], atol=1e-12)
    final_regrets(configuration(policies, sinusoid(noise=sn.GaussianNoise(sigma))))
    np.testing.assert_allclose(
        sn.GaussianNoise(sigma).sample(np.zeros((3, 300)), seed=1),
        sn.GaussianNoise(1).sample(np.zeros((3, 300)), seed=1) * table,
    )


@pytest.mark.parametrize(
    ("sigma", "message"),
    [
        ([1, 1], "each of the 3 arms"),
        (np.ones((3, 299)), "covers the game"),
        (np.ones((300, 3)), "each of the 3 arms"),
        ([1, -1, 1], "each sigma must be"),
    ],
)
def test_a_sigma_that_does_not_fit_is_refused(sigma, message):
    with pytest.raises(ValueError, match=message):
        sn.simulate(configuration([SLIDING], sinusoid(noise=sn.GaussianNoise(sigma))))


def test_kernel_noise_has_its_law_whatever_the_policy():
    fixed = [entry(TakeFixedArm, armIndex=arm) for arm in range(3)]
    choices, noise = played(sn.KernelNoise(spiky), [*fixed, SLIDING], repetitions=20)
    np.testing.assert_array_equal(noise[3], np.choose(choices[3], noise[:3]))
    unit = noise[:3] / np.sqrt([1, 2, 3])[:, None, None] / (1 + np.arange(300) // 150)
    for own in unit:
        assert stats.kstest(own.ravel(), "norm").pvalue > 1e-3
        assert abs(np.mean(own[:, 1:] * own[:, :-1])) < 4 / math.sqrt(own.size)


def test_kernel_noise_is_the_same_in_every_evaluator_and_in_workers():
    rotting = sn.RottingMAB([lambda n: 1 / (1 + n / 50), lambda n: 0.4], sn.KernelNoise(spiky))
    environments = [sinusoid(noise=sn.KernelNoise(spiky)), rotting]
    config = configuration([SLIDING, entry(Uniform)], environment=environments)
    np.testing.assert_array_equal(
        final_regrets(config), sn.simulate(config | {"n_jobs": 2}, engine="stock").final_regret
    )


def test_a_kernel_whose_rewards_miss_the_means_is_found_out():
    @sn.kernel
    def log_normal(source, mean, arm, t):
        return mean * math.exp(0.5 * sn.normal(source))  # it lacks the correction of −σ²/2

    with pytest.warns(
        sn.RewardMismatchWarning, match=r"KernelNoise\(log_normal\).*regrets are wrong"
    ):
        sn.simulate(configuration([SLIDING], sinusoid(noise=sn.KernelNoise(log_normal))))


def test_bad_kernels_are_refused():
    with pytest.raises(ValueError, match="marked @kernel"):
        sn.KernelNoise(lambda source, mean, arm, t: mean)
    with pytest.raises(ValueError, match=r"does not compile as draw\(source, mean, arm, t\)"):
        sn.KernelNoise(sn.kernel(lambda source, mean: mean))
    beyond = sn.KernelNoise(sn.kernel(lambda source, mean, arm, t: TWO_STEPS[t]))
    with pytest.raises(ValueError, match=r"gave the reward nan for arm .*, or raised an error"):
        sn.simulate(configuration([SLIDING], sinusoid(noise=beyond)))


def test_a_noise_of_the_users_takes_effect():
    class Boxed(sn.Noise):
        parameters = (2,)

        @staticmethod
        @sn.kernel
        def shock(source, parameters):
            return parameters[0] * (sn.uniform(source) - 0.5)

    _, noise = played(Boxed(), [SLIDING])
    assert stats.kstest(noise.ravel(), stats.uniform(-1, 2).cdf).pvalue > 1e-3


@pytest.mark.parametrize("method", ["sample", "draw", "shock"])
def test_a_method_of_a_noise_that_no_game_would_call_is_refused(method):
    noise = type("Mine", (sn.GaussianNoise,), {method: lambda *arguments: 0.0})(1.0)
    for build in (lambda: sinusoid(noise=noise), lambda: sn.RottingMAB([[1, 0]], noise)):
        with pytest.raises(ValueError, match=f"own {method}, which no game|shock must be a static"):
            build()


def test_changes_to_an_environment_take_effect_or_are_refused():
    class Shifted(sn.RestlessMAB):
        def get_allMeans(self, horizon=None):
            return super().get_allMeans(horizon) + 1

    class Strict(sn.RestlessMAB):
        def oracle_means(self, horizon):
            return np.ones(horizon)

    means, noise, fixed = np.zeros((3, 300)), sn.NoNoise(), entry(TakeFixedArm, armIndex=0)
    assert (final_regrets(configuration([fixed], Strict(means, noise))) == 300).all()
    with pytest.raises(ValueError, match="get_allMeans gives other means"):
        sn.simulate(configuration([fixed], Shifted(means, noise)))
    for name, value in {"nbArms": 4, "arms": sinusoid().arms, "path": sinusoid().path}.items():
        setattr(env := sinusoid(), name, value)
        with pytest.raises(ValueError, match="were replaced after it was made"):
            sn.simulate(configuration([SLIDING], env))
    (env := sinusoid()).noise = sn.GaussianNoise(3.0)
    np.testing.assert_array_equal(
        *(final_regrets(configuration([SLIDING], e)) for e in (env, sinusoid(noise=env.noise)))
    )


@pytest.mark.parametrize(
    "build",
    [
        lambda T: sn.RestlessMAB(sn.sinusoidal_means(3, T), sn.NoNoise()),
        lambda T: sn.RestlessMAB([math.sin], sn.NoNoise(), T),
        lambda T: sn.brownian_means(3, T),
        lambda T: sn.lower_bound_means(3, T, 1e9),
        lambda T: sn.RottingMAB([lambda n: 0.0], sn.NoNoise(), T),
        lambda T: sn.simulate(configuration([SLIDING], sinusoid()) | {"horizon": T}),
    ],
)
def test_a_horizon_beyond_the_limit_is_refused_at_once(build):
    with pytest.raises(ValueError, match="horizon must be at most 10,000,000,000 steps"):
        build(10**12)
