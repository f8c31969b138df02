"""Rising and stateful arms."""

import itertools
import math
import pickle

import cloudpickle
import h5py
import matplotlib.pyplot as plt
import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.kernels import callbacks
from tests.helpers import configuration, entry, evaluated, final_regrets
from tests.naive import stateful as naive

from SMPyBandits.Environment import Evaluator
from SMPyBandits.Policies import UCB, TakeFixedArm

FIXED = [entry(TakeFixedArm, armIndex=arm) for arm in (0, 1)]
RISING = [[0, 0, 1, 1, 1], [0.5] * 5]
COST = 0.0


def recharging(peaks, delay):
    @sn.kernel
    def mean(arm, t, pulls, idle):
        return peaks[arm] * min(idle + 1, delay) / delay * (1 - (t + pulls) % 3 / 8)

    return mean


def stateful(rng, **options):
    mean = recharging(rng.random(3), int(rng.integers(2, 7)))
    return sn.StatefulMAB(3, mean, sn.BernoulliNoise(), **options), mean


def rising(rng, **options):
    table = np.sort(rng.random((3, 80)) ** rng.uniform(0.5, 2, (3, 1)))
    env = sn.RisingMAB(table, sn.BernoulliNoise(), **options)
    return env, lambda arm, t, pulls, idle: table[arm, pulls]


def naive_game(env, mean, choices):
    """The regret after each step, and whether each choice was a best one."""
    horizon = len(choices)
    if isinstance(env, sn.RisingMAB):
        oracle = [naive.best_single_arm(mean, 3, horizon)] * horizon
        best = np.equal(choices, oracle)
    else:
        oracle = naive.greedy_choices(mean, 3, horizon)
        best = naive.had_the_best_mean(mean, 3, choices)
    gaps = np.subtract(naive.collected(mean, oracle), naive.collected(mean, choices))
    return gaps.cumsum(), best


@sn.kernel
def switching(arm, t, pulls, idle):
    return (0.5, 0.75)[arm] * (1.0 if pulls < 2 else 1.0 - arm) - COST * (idle > 0)


@pytest.mark.parametrize("feedback", [None, sn.Delayed(2)])
def test_a_fixed_arm_has_its_exact_regret_in_every_evaluator(feedback):
    cases = [
        (
            sn.RisingMAB(RISING, sn.NoNoise(), feedback=feedback),
            [[0] * 5, [-0.5, -1, -0.5, 0, 0.5]],
        ),
        (
            sn.StatefulMAB(2, switching, sn.NoNoise(), feedback=feedback),
            [[0.25, 0.5, 0.5, 0.5, 0.5], [0, 0, 0.5, 1, 1.5]],
        ),
    ]
    for env, curves in cases:
        config = configuration(FIXED, env, horizon=5, repetitions=2)
        assert sn.simulate(config).mean_regret[0].tolist() == curves
        assert final_regrets(config)[0].tolist() == [[curve[-1]] * 2 for curve in curves]
        evaluator = evaluated(Evaluator, config)
        for policy, curve in enumerate(curves):
            assert evaluator.getCumulatedRegret(policy, moreAccurate=False).tolist() == curve


@pytest.mark.parametrize("feedback", [None, pytest.param(sn.Delayed(3), marks=pytest.mark.slow)])
@pytest.mark.parametrize("make", [stateful, rising])
def test_random_instances_against_naive_games(make, feedback, monkeypatch):
    monkeypatch.setattr("smpy_nonstationary.engine.blocks._BLOCK_STEPS", 16 * 7)
    means = {}

    def draw(rng):
        env, mean = make(rng, feedback=feedback)
        means[env.digest(60)] = mean
        return env

    problem = sn.RandomMAB(draw)
    config = configuration([entry(sn.DTS), entry(UCB)], problem, 60, 3)
    results = sn.simulate(config | {"record": ["choices", "curves"]})
    np.testing.assert_array_equal(final_regrets(config), results.final_regret)
    for policy in range(2):
        frequency = np.zeros(60)
        for repetition, choices in enumerate(results.choices[0, policy].tolist()):
            env = problem.instance(repetition)
            regret, best = naive_game(env, means[env.digest(60)], choices)
            np.testing.assert_allclose(results.curves[0, policy, repetition], regret, atol=1e-6)
            np.testing.assert_array_equal(env.is_best(np.array(choices)), best)
            frequency += np.divide(best, 3)
        np.testing.assert_allclose(results.best_arm_frequency[0, policy], frequency)


@pytest.mark.parametrize("make", [stateful, rising])
def test_games_side_by_side_on_one_instance_and_after_pickling(make):
    env, mean = make(np.random.default_rng(1))
    env = pickle.loads(cloudpickle.dumps(env))
    results = sn.simulate(configuration([entry(sn.DTS)], env, 60, 12, record=["choices"]))
    games = [naive_game(env, mean, choices) for choices in results.choices[0, 0].tolist()]
    regrets, best = zip(*games, strict=True)
    np.testing.assert_allclose(results.mean_regret[0, 0], np.mean(regrets, axis=0), atol=1e-12)
    np.testing.assert_allclose(results.best_arm_frequency[0, 0], np.mean(best, axis=0))


@pytest.mark.slow
def test_workers_are_sent_the_kernel_and_its_numbers():
    config = configuration([entry(UCB)], sn.RandomMAB(lambda rng: stateful(rng)[0]), 9000)
    for environment in (config["environment"], [stateful(np.random.default_rng(0))[0]]):
        runs = [sn.simulate(config | {"environment": environment, "n_jobs": n}) for n in (1, 2)]
        np.testing.assert_array_equal(runs[0].final_regret, runs[1].final_regret)


def test_no_game_beats_the_rising_oracle_which_depends_on_the_horizon():
    env = sn.RisingMAB(RISING, sn.NoNoise())
    for horizon, pulls in [(5, [5, 0]), (3, [0, 3])]:
        games = list(itertools.product(range(2), repeat=horizon))
        assert env.collected_means(games).sum(axis=1).max() == env.oracle_means(horizon).sum()
        assert env.oracle_pulls(horizon).tolist() == pulls


def test_a_changed_global_is_seen_by_the_next_run(monkeypatch):
    env = sn.StatefulMAB(2, switching, sn.NoNoise())
    config, digest = configuration(FIXED, env, 5, 1), env.digest(5)
    assert sn.simulate(config).final_regret.ravel().tolist() == [0.5, 1.5]
    monkeypatch.setitem(globals(), "COST", 1.0)
    with pytest.warns(UserWarning, match="switching reads COST, which has changed"):
        assert sn.simulate(config).final_regret.ravel().tolist() == [-1, 0]
    assert env.digest(5) != digest


@pytest.mark.parametrize("kind", ["stateful", "rising", "noise"])
def test_environments_made_in_a_loop_warn_that_they_share_its_variable(kind):
    make = {
        "stateful": lambda: sn.StatefulMAB(2, sn.kernel(lambda k, t, n, i: level), sn.NoNoise()),
        "rising": lambda: sn.RisingMAB([lambda n: level] * 2, sn.NoNoise()),
        "noise": lambda: sn.RisingMAB(RISING, sn.KernelNoise(sn.kernel(lambda s, m, k, t: level))),
    }
    problems = []
    for level in (0.25, 0.5):  # noqa: B007
        problems.append(make[kind]())
    problems[1].for_repetition(0, 5)
    with pytest.warns(UserWarning, match="reads level, which has changed.* level=level"):
        problems[0].for_repetition(0, 5)


def test_a_variable_may_change_once_its_function_is_tabulated_or_if_it_stays_equal():
    levels = [0.25]
    tabulated, lazy = (sn.RisingMAB([lambda n: levels[0]], sn.NoNoise(), T) for T in (5, None))
    levels = [0.25]
    assert lazy.oracle_means(5).tolist() == [0.25] * 5
    levels = [0.5]
    assert tabulated.oracle_means(5).tolist() == [0.25] * 5


def test_a_kernel_may_enclose_a_mask():
    is_good = np.array([False, True])
    mean = sn.kernel(lambda arm, t, pulls, idle: 1.0 if is_good[arm] else 0.0)
    assert sn.StatefulMAB(2, mean, sn.NoNoise()).means.tolist() == [0, 1]


def test_kernels_that_would_differ_from_python_do_not_pass_in_silence():
    calls, peaks = 0, [0.5, 0.7]

    def counting(arm, t, pulls, idle):
        nonlocal calls
        calls += 1
        return calls

    for mean, message in [
        (counting, "it assigns to calls"),
        (lambda arm, t, pulls, idle: peaks[arm], "cannot read a list. Use a tuple"),
        (lambda arm, t, pulls, idle: 1 - 2**-idle, r"idle=1\) must be finite.* 2.0\*\*-n"),
    ]:
        with pytest.raises(ValueError, match=message):
            sn.StatefulMAB(2, sn.kernel(mean), sn.NoNoise()).prepare(5)
    with pytest.warns(UserWarning, match="a generator that no seed reaches"):
        sn.StatefulMAB(2, sn.kernel(lambda arm, t, pulls, idle: np.random.random()), sn.NoNoise())


@pytest.mark.filterwarnings("ignore:the rewards of KernelNoise")  # its noise is not random
def test_kernels_made_for_each_instance_compile_once_and_keep_their_own_numbers():
    def draw(rng):
        shift, (size, sign) = rng.random(2), rng.random(2).tolist()
        signs = (sign, -sign)

        @sn.kernel
        def noise(source, mean, arm, t, size=size):
            return mean + size * signs[t % 2] * shift[arm]

        @sn.kernel
        def mean(arm, t, pulls, idle):
            return shift[arm] + size * (idle > 0)

        env = sn.StatefulMAB(2, mean, sn.KernelNoise(noise))
        env.naive = mean, noise
        return env

    before, problem = callbacks._compiled.cache_info().misses, sn.RandomMAB(draw)
    config = configuration([entry(sn.DTS, lower=-1, amplitude=4)], problem, 40, 6)
    results = sn.simulate(config | {"record": ["choices", "rewards"]})
    assert callbacks._compiled.cache_info().misses - before == 2
    for repetition, choices in enumerate(results.choices[0, 0].tolist()):
        mean, noise = problem.instance(repetition).naive
        pulls = enumerate(zip(naive.collected(mean, choices), choices, strict=True))
        rewards = [noise(None, paid, arm, t) for t, (paid, arm) in pulls]
        np.testing.assert_allclose(results.rewards[0, 0, repetition], rewards)
    # The loop gave the policy those same rewards.
    stock = sn.simulate(config, engine="stock")
    np.testing.assert_array_equal(stock.final_regret, results.final_regret)


def broken(value, at_t, at_idle):
    @sn.kernel
    def mean(arm, t, pulls, idle):
        return value if t >= at_t and idle == at_idle and arm == 1 else 0.5

    return mean


@pytest.mark.parametrize(
    ("value", "noise", "message"),
    [
        (math.inf, sn.NoNoise(), "must be finite, not inf"),
        (math.nan, sn.BernoulliNoise(), "must be finite, but it gave NaN or raised an error"),
        (1.5, sn.BernoulliNoise(), r"must be within \[0, 1\] under BernoulliNoise, not 1.5"),
    ],
)
def test_a_mean_that_cannot_be_played_is_named_with_its_state(value, noise, message):
    config = configuration([entry(sn.DTS)], sn.StatefulMAB(2, broken(value, 7, 0), noise), 100)
    for run in (sn.simulate, Evaluator, sn.FastEvaluator):
        with pytest.raises(ValueError, match=rf"mean\(arm=1, t=7, pulls=7, idle=0\) {message}"):
            run(config)
    # Neither the oracle nor a fixed arm comes to this state.
    config["environment"] = [sn.StatefulMAB(2, broken(value, 7, 1), noise)]
    for engine in ("fast", "stock"):
        with pytest.warns(UserWarning, match=rf"mean\(arm=1, .* idle=1\) {message}"):
            results = sn.simulate(config, engine=engine)
        assert len(results.errors) == 1
        assert np.isnan(results.final_regret).all()


def test_bad_input():
    with pytest.raises(
        ValueError, match=r"never fall, but arm 1 falls from 0.3 to 0.2 at its pull 3"
    ):
        sn.RisingMAB([[1, 1, 1], [0.1, 0.3, 0.2]], sn.NoNoise())
    with pytest.raises(ValueError, match=r"arm 1 falls .* pull 101"):
        sn.simulate(
            configuration(FIXED, sn.RisingMAB([math.sqrt, lambda n: n < 100], sn.NoNoise()))
        )
    with pytest.raises(ValueError, match=r"means\[0\].*finite"):
        sn.RisingMAB([[0, math.inf]], sn.NoNoise())
    with pytest.raises(ValueError, match="marked @kernel"):
        sn.StatefulMAB(2, lambda arm, t, pulls, idle: 0.5, sn.NoNoise())
    for kernel in (lambda arm, t: 0.5, lambda arm, t, pulls, idle: "a half"):
        with pytest.raises(ValueError, match=r"does not compile as mean\(arm, t, pulls, idle\)"):
            sn.StatefulMAB(2, sn.kernel(kernel), sn.NoNoise())
    with pytest.raises(ValueError, match=r"mean\(arm=3, t=0, .* raised an error"):
        sn.StatefulMAB(4, recharging(np.ones(3), 2), sn.NoNoise())
    with pytest.raises(ValueError, match="choices must be integers from 0 to 1"):
        sn.RisingMAB(RISING, sn.NoNoise()).collected_means([0, 2])
    mixed = sn.RandomMAB(
        lambda rng: rng.choice([sn.RisingMAB, sn.RottingMAB])([[1] * 5], sn.NoNoise())
    )
    with pytest.raises(ValueError, match=r"must have the same arms.* rising"):
        sn.simulate(configuration(FIXED[:1], mixed, 5, 10))


@pytest.mark.filterwarnings("ignore:the best armIndex")
def test_the_greedy_oracle_is_named_wherever_regret_is_shown(capsys):
    env = sn.StatefulMAB(2, switching, sn.NoNoise(), name="mine")
    other = sn.RisingMAB(RISING, sn.NoNoise(), name="other")
    config = configuration(FIXED, horizon=5, repetitions=2, environment=[env, other])
    sn.simulate(config).save("results.h5")
    results = sn.Results.load("results.h5")
    oracles = ["greedy oracle"] * 2 + ["optimal oracle"] * 2
    assert results.summary()["regret_against"].tolist() == oracles
    for text in (repr(results), results._repr_html_(), results.to_markdown(), results.to_latex()):
        assert "greedy oracle" in text
    for place, is_named in enumerate([True, False]):
        assert ("greedy" in sn.plot_regret(results, place).axes[0].get_ylabel()) == is_named
        assert ("greedy" in sn.plot_histogram(results, place).axes[0].get_xlabel()) == is_named
    table = sn.sweep(lambda T: config | {"horizon": T}, T=[4, 5])
    assert "greedy oracle on stateful arms" in sn.plot_sweep(table).axes[0].get_ylabel()
    tuned = sn.tune(configuration([entry(TakeFixedArm, armIndex=sn.Grid(0, 1))], env, 5))
    assert "against the greedy oracle\n" in sn.plot_tuning(tuned.trials).axes[0].get_ylabel()

    problem = sn.RandomMAB(lambda rng: stateful(rng)[0])
    assert "greedy oracle" in repr(sn.simulate(configuration(FIXED, problem, 5)))
    evaluator = evaluated(Evaluator, config | {"environment": [problem], "horizon": 100})
    for show in (evaluator.printFinalRanking, evaluator.printLastRegrets):
        capsys.readouterr()
        show()
        assert "greedy oracle" in capsys.readouterr().out
    assert "greedy oracle" in evaluator.plotRegrets().axes[0].get_ylabel()
    assert "greedy oracle" in evaluator.plotLastRegrets(subplots=False).axes[0].get_title()
    plt.close("all")
    evaluator.saveondisk("host.hdf5")
    with h5py.File("host.hdf5") as file:
        assert file["env_0"].attrs["regret_against"] == "greedy oracle"
