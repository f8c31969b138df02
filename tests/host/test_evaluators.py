"""Our environments in the stock Evaluator and in FastEvaluator."""

import h5py
import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import assert_is_a_picture, configuration, entry, evaluated, shipped, sinusoid

from SMPyBandits import Policies
from SMPyBandits.Arms import Bernoulli
from SMPyBandits.Environment import MAB, Evaluator

both = pytest.mark.parametrize("cls", [Evaluator, sn.FastEvaluator])
FIXED = entry(Policies.TakeFixedArm, armIndex=0)
SLIDING = entry(sn.SlidingWindowMOSS, window=40)


class OwnGenerator(Policies.BasePolicy):
    def __init__(self, nbArms):
        super().__init__(nbArms)
        self.rng = np.random.default_rng(0)

    def choice(self):
        return self.rng.integers(self.nbArms)


@pytest.mark.parametrize("n_jobs", [1, 2])
@pytest.mark.parametrize("name", ["bernoulli_sinusoidal", "bernoulli_brownian", "heavy_tailed"])
def test_both_evaluators_give_the_numbers_of_simulate(name, n_jobs):
    config = shipped(name, T=400, N=6, N_JOBS=n_jobs)
    config["policies"] += [
        entry(Policies.Thompson if "bern" in name else Policies.UCB),
        entry(OwnGenerator),
    ]
    results = sn.simulate(config)
    stock, fast = evaluated(Evaluator, config), evaluated(sn.FastEvaluator, config)
    for policy, expected in enumerate(results.final_regret[0]):
        assert len(set(expected)) == 6
        for evaluator in (stock, fast):
            np.testing.assert_allclose(evaluator.getLastRegrets(policy), expected)
            curve = evaluator.getCumulatedRegret(policy)[results.times - 1]
            np.testing.assert_allclose(curve, results.mean_regret[0, policy], atol=1e-9)
            assert evaluator.getSTDRegret(policy)[-1] == pytest.approx(expected.std())
    for array in ("rewards", "lastCumRewards", "minCumRewards", "maxCumRewards"):
        np.testing.assert_array_equal(getattr(stock, array), getattr(fast, array))
    for array in ("bestArmPulls", "pulls", "allPulls", "lastPulls"):
        np.testing.assert_array_equal(getattr(stock, array)[0], getattr(fast, array)[0])
    np.testing.assert_allclose(
        stock.minCumRewards[:, 0, -1], stock.lastCumRewards[:, 0].min(axis=1)
    )
    np.testing.assert_allclose(
        stock.maxCumRewards[:, 0, -1], stock.lastCumRewards[:, 0].max(axis=1)
    )


@both
@pytest.mark.parametrize("form", ["instance", "list", "dict", "MAB of a list"])
def test_a_fixed_arm_gets_its_exact_regret_and_best_arm_frequency(cls, form):
    means = np.repeat([[0.9, 0.5, 0.1, 0.2], [0.1, 0.5, 0.9, 0.6]], 25, axis=1)
    noise = sn.BernoulliNoise()
    environment = {
        "instance": lambda: sn.RestlessMAB(means, noise),
        "list": lambda: [sn.RestlessArm(row, noise) for row in means],
        "dict": lambda: {"arm_type": sn.RestlessArm, "params": [(row, noise) for row in means]},
        "MAB of a list": lambda: MAB([sn.RestlessArm(row, noise) for row in means]),
    }[form]()
    evaluator = evaluated(cls, configuration([FIXED], environment, 100))
    assert evaluator.getCumulatedRegret(0)[[49, 74, 99]] == pytest.approx([0, 20, 30])
    assert evaluator.getLastRegrets(0) == pytest.approx([30] * 4)
    assert evaluator.getBestArmPulls(0)[[49, 99]].tolist() == [1, 0.5]


@both
def test_the_seed_holds_also_on_the_hosts_environments(cls):
    def totals(**more):
        arms = [Bernoulli(0.4), Bernoulli(0.6)]
        return (
            evaluated(cls, configuration([SLIDING], arms, **more)).lastCumRewards.ravel().tolist()
        )

    assert totals() == totals(n_jobs=2) != totals(seed=1)
    assert len(set(totals())) > 1
    np.random.seed(0)
    first, second = totals(seed=None), totals(seed=None)
    np.random.seed(0)
    assert totals(seed=None) == first != second


@pytest.mark.parametrize("run", [Evaluator, sn.FastEvaluator, sn.simulate])
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"cache_rewards": True}, "cache_rewards must be False"),
        ({"random_shuffle": True}, "random_shuffle must be False"),
        ({"random_invert": True}, "random_invert must be False"),
        ({"horizon": 301}, "horizon must be at most the 300 steps of the means, not 301"),
        ({"policies": [entry(sn.DTS, seed=1)]}, "seed must be None inside a configuration"),
        ({"policies": [sn.DTS(3, seed=1)]}, "seed must be None inside a configuration"),
        ({"environment": [[sinusoid().arms[0], Bernoulli(0.5)]]}, "each arm of a list must be"),
    ],
)
def test_what_would_be_wrong_is_refused(run, change, message):
    with pytest.raises(ValueError, match=message):
        run(configuration([SLIDING]) | change)


@both
def test_plots_and_saveondisk(cls):
    evaluator = evaluated(cls, configuration([SLIDING, entry(sn.DUCB, gamma=0.9), FIXED]))
    regret = evaluator.plotRegrets(savefig="regret", plotSTD=True).axes[0]
    assert len(regret.lines) == 3  # and no Lai–Robbins line
    assert "oracle" in regret.get_ylabel()
    mean = evaluator.plotRegrets(savefig="mean", meanReward=True).axes[0]
    assert mean.lines[-1].get_ydata()[0] == pytest.approx(0.8, abs=1e-3)
    histogram = evaluator.plotLastRegrets(savefig="histogram", subplots=False).axes[0]
    drawn, regrets = histogram.lines[0].get_xdata(), evaluator.getLastRegrets(0)
    assert (drawn.min(), drawn.max()) == pytest.approx((regrets.min(), regrets.max()))
    evaluator.plotBestArmPulls(0, savefig="best")
    evaluator.plotHistoryOfMeans(savefig="means")
    for name in ("regret", "mean", "histogram", "best", "means"):
        assert_is_a_picture(f"{name}.png")
    evaluator.saveondisk("run.h5")
    with h5py.File("run.h5") as file:
        assert file.attrs["labels"][1].decode().startswith("D-UCB(γ=0.9")
        np.testing.assert_array_equal(file["env_0/lastRegrets"][0], regrets)
        assert file["env_0/cumulatedRegret"].shape == (3, 300)


def test_fast_evaluator_in_several_batches(monkeypatch):
    monkeypatch.setattr("smpy_nonstationary.engine.evaluator._STEPS_IN_A_BATCH", 900)
    config = configuration([SLIDING], repetitions=7)
    regrets = evaluated(sn.FastEvaluator, config).getLastRegrets(0)
    np.testing.assert_allclose(regrets, sn.simulate(config).final_regret[0, 0])


def test_fast_evaluator_is_quiet(capsys):
    evaluated(sn.FastEvaluator, configuration([SLIDING, FIXED]))
    assert capsys.readouterr() == ("", "")


def test_fast_evaluator_refuses_what_cannot_fit():
    means = sn.piecewise_means([np.full(5000, 0.5)], [0], 10**7)
    config = configuration([SLIDING], sn.RestlessMAB(means, sn.BernoulliNoise()), 10**7)
    with pytest.raises(MemoryError, match=r"would need about .* GB .* Use simulate"):
        sn.FastEvaluator(config)
