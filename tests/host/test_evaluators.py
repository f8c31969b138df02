"""Our environments in the stock Evaluator and in FastEvaluator."""

import h5py
import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import assert_is_a_picture, configuration, entry, evaluated, shipped, sinusoid

from SMPyBandits import Policies
from SMPyBandits.Arms import Bernoulli, Constant, randomMeans
from SMPyBandits.Environment import MAB, Evaluator, EvaluatorMultiPlayers
from SMPyBandits.Environment.CollisionModels import noCollision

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


#: Arm 0 is best for 40 steps and then costs 0.4 a step, through a change that moves nothing.
PIECEWISE = {
    "arm_type": Bernoulli,
    "params": {
        "listOfMeans": [[0.9, 0.1], [0.2, 0.6], [0.2, 0.6], [1, 0]],
        "changePoints": [0, 40, 70.0, 100],
    },
}


@both
def test_a_policy_of_ours_corrects_the_scores_on_the_hosts_problems(cls):
    arguments = {"nbArms": 2, "mingap": None, "lower": 0, "amplitude": 1}
    drawn = {"arm_type": Bernoulli, "params": {"newMeans": randomMeans, "args": arguments}}
    stationary = [Bernoulli(0.2), Bernoulli(0.7)]
    config = configuration([FIXED, SLIDING], None, 100, environment=[PIECEWISE, drawn, stationary])
    evaluator, results = evaluated(cls, config), sn.simulate(config, engine="stock")
    assert evaluator.getBestArmPulls(0)[[39, 99]].tolist() == [1, 0.4]
    assert evaluator.plotBestArmPulls(0).axes[0].lines[0].get_ydata()[-1] == 0.4
    for envId, policy in np.ndindex(3, 2):
        regrets, place = results.final_regret[envId, policy], (policy, envId)
        np.testing.assert_allclose(evaluator.getLastRegrets(*place), regrets)
        assert evaluator.getCumulatedRegret(*place)[-1] == pytest.approx(regrets.mean())
        assert evaluator.getSTDRegret(*place)[-1] == pytest.approx(regrets.std())
        share = results.best_arm_frequency[envId, policy].mean()
        assert evaluator.getBestArmPulls(*place)[-1] == pytest.approx(share)
    noisy = 40 * 0.9 + 60 * 0.6 - evaluator.lastCumRewards[1, 0]
    np.testing.assert_allclose(evaluator.getLastRegrets(1, moreAccurate=False), noisy)
    assert evaluator.getCumulatedRegret(1, moreAccurate=False)[-1] == pytest.approx(noisy.mean())
    lines = [len(evaluator.plotRegrets(envId).axes[0].lines) for envId in (0, 2)]
    assert lines == [2, 3]  # the Lai–Robbins line is for stationary arms


def test_the_hosts_classes_alone_keep_the_hosts_best_arm_frequency():
    evaluator = evaluated(Evaluator, configuration([FIXED], PIECEWISE, 100))
    assert evaluator.getBestArmPulls(0)[-1] == 1


def test_a_team_with_a_policy_of_ours_gets_its_true_best_arm_frequency():
    players = [Policies.TakeFixedArm(2, 0), sn.UCB1(2)]
    config = configuration([], PIECEWISE, 100, players=players, collisionModel=noCollision)
    assert evaluated(EvaluatorMultiPlayers, config).getBestArmPulls(0)[-1] == 0.4


def test_the_hosts_piecewise_bernoulli_problem_is_compiled_as_ours():
    means = sn.piecewise_means(PIECEWISE["params"]["listOfMeans"][:3], [0, 40, 70], 100)
    hosts, ours = (
        sn.simulate(configuration([SLIDING], problem, 100))
        for problem in (PIECEWISE, sn.RestlessMAB(means, sn.BernoulliNoise()))
    )
    np.testing.assert_array_equal(hosts.final_regret, ours.final_regret)
    assert hosts.environments[0].digest == ours.environments[0].digest
    assert hosts.environments[0].change_points == [40]


@pytest.mark.filterwarnings("ignore::smpy_nonstationary.RewardMismatchWarning", "error:.*noisy")
@pytest.mark.parametrize("run", [sn.simulate, Evaluator, sn.FastEvaluator])
@pytest.mark.parametrize("arm_type", [Bernoulli, Constant])
def test_the_hosts_piecewise_problems_have_the_facts(run, arm_type):
    told = []

    class Told(Policies.TakeFixedArm):
        def __init__(self, nbArms, facts):
            super().__init__(nbArms)
            told.append(facts)

    names = ("variation_budget", "breakpoints", "change_points", lambda env: len(env.listOfMeans))
    policy = entry(Told, facts=list(map(sn.from_environment, names)))
    run(configuration([policy], PIECEWISE | {"arm_type": arm_type}, 100))
    assert told[-1] == [pytest.approx(0.7), 1, [40], 4]


@pytest.mark.parametrize("run", [Evaluator, sn.FastEvaluator, sn.simulate])
def test_cached_rewards_are_refused_on_the_hosts_piecewise_problem(run):
    with pytest.raises(ValueError, match="cache_rewards must be False"):
        run(configuration([SLIDING], PIECEWISE, cache_rewards=True))


def test_a_stationary_problem_keeps_the_hosts_cached_rewards():
    config = configuration([FIXED, SLIDING], [Bernoulli(0.5)] * 2, cache_rewards=True)
    evaluator = Evaluator(config)
    evaluator.compute_cache_rewards = lambda arms: np.ones((2, 4, 300))
    evaluator.startAllEnv()
    assert (evaluator.lastCumRewards == 300).all()
