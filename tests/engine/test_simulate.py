import random
import textwrap
from functools import partial

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.engine import blocks, dispatch
from smpy_nonstationary.engine.simulation import run_in_stages
from tests.helpers import configuration, entry, evaluated, sinusoid

from SMPyBandits import Policies
from SMPyBandits.Arms import Bernoulli, Gaussian, randomMeans
from SMPyBandits.Environment import Evaluator

SLIDING = entry(sn.SlidingWindowMOSS, window=40)
FIXED = entry(Policies.TakeFixedArm, armIndex=0)
MIXED = [SLIDING, entry(sn.DTS), entry(Policies.Thompson), entry(Policies.TakeRandomFixedArm)]


def same_numbers(a, b):
    for name in ("final_regret", "mean_regret", "std_regret"):
        np.testing.assert_array_equal(getattr(a, name), getattr(b, name))


def test_the_results_against_a_naive_game():
    means = np.random.default_rng(0).random((3, 1203))
    policy, regret, pulls = sn.FEWA(3), [0.0], [0, 0, 0]
    for column in means.T:
        arm = policy.choice()
        policy.getReward(arm, column[arm])
        regret.append(regret[-1] + column.max() - column[arm])
        pulls[arm] += 1
    results = sn.simulate(
        configuration([entry(sn.FEWA)], sn.RestlessMAB(means, sn.NoNoise()), 1203)
    )
    assert (results.times[0], results.times[-1], results.final_regret.shape) == (1, 1203, (1, 1, 4))
    np.testing.assert_allclose(results.mean_regret[0, 0], np.array(regret)[results.times])
    np.testing.assert_array_equal(results.environments[0].means, means[:, results.times - 1])
    assert results.environments[0].pulls.tolist() == [pulls]


def test_results_do_not_depend_on_workers_chunks_or_blocks(monkeypatch):
    config = configuration(MIXED, sinusoid(noise=sn.BernoulliNoise()), repetitions=11)
    reference = sn.simulate(config)
    same_numbers(sn.simulate(config | {"n_jobs": 2}), reference)
    monkeypatch.setattr(dispatch, "chunk_size", lambda *_: 3)
    monkeypatch.setattr(blocks, "_BLOCK_STEPS", 7 * 16)
    same_numbers(sn.simulate(config), reference)
    fewer = sn.simulate(config | {"repetitions": 5}).final_regret
    np.testing.assert_array_equal(fewer, reference.final_regret[..., :5])
    assert not np.array_equal(
        sn.simulate(config | {"seed": 1}).final_regret, reference.final_regret
    )


def test_a_later_stage_plays_only_the_further_games(monkeypatch):
    config = configuration(MIXED, sinusoid(noise=sn.BernoulliNoise()), n_jobs=1, record="choices")
    expected = [sn.simulate(config | {"repetitions": count}) for count in (3, 7)]
    played, play = [], dispatch.play_chunk
    monkeypatch.setattr(dispatch, "play_chunk", lambda *a: played.extend(a[1]) or play(*a))
    stages = list(run_in_stages(config, (3, 7)))
    assert sorted(played) == sorted([*range(7)] * len(MIXED))
    for found, whole in zip(stages, expected, strict=True):
        same_numbers(found, whole)
        np.testing.assert_array_equal(found.choices, whole.choices)


def test_results_do_not_depend_on_the_other_policies():
    reference = sn.simulate(configuration(MIXED)).final_regret
    for order in ([3, 2, 1, 0], [3], [1, 2]):
        found = sn.simulate(configuration([MIXED[i] for i in order])).final_regret
        np.testing.assert_array_equal(found, reference[:, order])


def test_environments_have_noise_of_their_own():
    regrets = sn.simulate(configuration([SLIDING], environment=[sinusoid()] * 2)).final_regret
    assert not set(regrets[0, 0]) & set(regrets[1, 0])


def test_the_callers_random_state_is_untouched_and_nothing_is_printed(capsys):
    np.random.seed(1)
    random.seed(1)
    sn.simulate(configuration(MIXED, environment=[sinusoid(), [Gaussian(0.3), Gaussian(0.6)]]))
    after = np.random.random(), random.random()
    np.random.seed(1)
    random.seed(1)
    assert after == (np.random.random(), random.random())
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    "method", ["choice", "computeIndex", "computeAllIndex", "getReward", "startGame"]
)
def test_an_override_is_never_replaced_by_the_parents_kernel(method):
    calls = []

    def override(self, *arguments):
        calls.append(method)
        return getattr(sn.SlidingWindowMOSS, method)(self, *arguments)

    subclass = type("Subclass", (sn.SlidingWindowMOSS,), {method: override})
    regrets = sn.simulate(configuration([SLIDING, entry(subclass, window=40)])).final_regret
    assert len(calls) >= 4
    np.testing.assert_array_equal(regrets[0, 0], regrets[0, 1])


def test_an_environments_own_draw_is_used():
    class Lying(sn.RestlessMAB):
        def draw(self, armId, t=0):
            return 1.0 - super().draw(armId, t)

    liar = Lying(sn.sinusoidal_means(3, 300), sn.BernoulliNoise())
    config = configuration([SLIDING], environment=[sinusoid(), liar])
    with pytest.warns(sn.RewardMismatchWarning, match=r"environment\[1\]"):
        honest, misled = sn.simulate(config).final_regret
    assert misled.min() > honest.max()


def test_a_kernel_that_resets_its_own_counts_does_not_refresh_the_arms():
    class Amnesiac(sn.UCB1):
        @staticmethod
        @sn.kernel
        def update(s, arm, reward):
            if s.head.t % 50 == 0:
                for record in s.arms:
                    record.pulls, record.rewards = 0, 0.0

    env = sn.RottingMAB([lambda n: 1.0 * (n < 100), lambda n: 0.5], sn.NoNoise())
    config = configuration([entry(Amnesiac)], env)
    fast, stock = sn.simulate(config), sn.simulate(config, engine="stock")
    same_numbers(fast, stock)
    assert (fast.labels, fast.environments[0].pulls.sum()) == (["Amnesiac: UCB1"], 300)


def test_an_arms_own_draw_is_refused_rather_than_ignored():
    class Stingy(sn.RestlessArm):
        def draw(self, t=None):
            return 0.0

    with pytest.raises(ValueError, match="Stingy draws its own rewards"):
        sn.simulate(configuration([SLIDING], [Stingy(np.ones(300), sn.NoNoise())]))


@pytest.mark.parametrize(
    "draw",
    [
        "randrange(3)",
        "randint(3)",
        "rng.integers(3)",
        "self.shared.randint(3)",
        "helper()",
        "mixed()",
    ],
)
def test_every_generator_of_a_policy_sent_by_value_is_seeded(draw):
    source = f"""
        import random, numpy as np
        from random import randrange
        from numpy.random import randint
        from SMPyBandits.Policies import BasePolicy
        rng, pick = np.random.default_rng(), random.Random().choice
        def helper(): return pick([0, 1, 2])
        def mixed(): return (randrange(3) + random.randrange(3) + randint(3)) % 3
        class Random(BasePolicy):
            shared = np.random.RandomState()
            def choice(self): return {draw}
    """
    exec(textwrap.dedent(source), namespace := {"__name__": "a_notebook"})
    config, before = (
        configuration([entry(namespace["Random"])]),
        namespace["rng"].bit_generator.state,
    )
    local = sn.simulate(config)
    assert len(set(local.final_regret.ravel())) == 4
    assert namespace["rng"].bit_generator.state == before
    same_numbers(sn.simulate(config | {"n_jobs": 2}), local)
    stock = sn.simulate(config | {"n_jobs": 2}, engine="stock")
    np.testing.assert_allclose(stock.final_regret, local.final_regret)


def test_labels_and_parameters_say_only_what_holds():
    tuned = entry(sn.SlidingWindowMOSS, horizon=300, variation_budget=3)
    many = sn.RestlessMAB(sn.sinusoidal_means(20, 300), sn.BernoulliNoise())
    assert sn.simulate(configuration([tuned], environment=[sinusoid(), many])).labels == [
        "SW-MOSS(η=0.6)"
    ]
    results = sn.simulate(configuration([sn.TunedExp3S(3, gamma=0.1, alpha=0.5)]))
    assert results.parameters[0]["params"]["alpha"] == 0.5


def test_a_kernel_follows_the_globals_that_it_reads_and_is_told_off_for_np_random():
    source = """
        import numpy as np, smpy_nonstationary as sn
        ARM = 0
        @sn.kernel
        def favourite(): return ARM
        class Global(sn.UCB1):
            arm_index = staticmethod(sn.kernel(lambda s, arm: 1.0 * (arm == favourite())))
        class Unseeded(sn.UCB1):
            arm_index = staticmethod(sn.kernel(lambda s, arm: np.random.random()))
    """
    exec(textwrap.dedent(source), namespace := {"__name__": "a_notebook"})
    for arm in (0, 2):
        namespace["ARM"] = arm
        results = sn.simulate(configuration([entry(namespace["Global"])]))
        assert results.environments[0].pulls[0, arm] == 300
    with pytest.warns(UserWarning, match="no seed reaches"):
        namespace["Unseeded"](3).choice()


@pytest.mark.parametrize("run", [sn.simulate, sn.FastEvaluator])
def test_a_misspelt_key_is_pointed_out(run):
    config = configuration([SLIDING], Seed=5)
    del config["seed"]
    with pytest.warns(UserWarning, match="'Seed' is ignored. Did you mean 'seed'"):
        run(config)


@pytest.mark.parametrize("run", [sn.simulate, sn.FastEvaluator, partial(evaluated, Evaluator)])
def test_a_kernel_that_does_not_compile_is_refused_before_any_game(run):
    class First(Policies.BasePolicy):
        def choice(self):
            pytest.fail("a game was played")

    class Misspelt(sn.UCB1):
        arm_index = staticmethod(sn.kernel(lambda s, arm: s.arms[arm].pulsl))

    with pytest.raises(ValueError, match=r"policies\[1\], Misspelt: the kernel .* line .*pulsl"):
        run(configuration([entry(First), entry(Misspelt)]))


def test_a_policy_instance_is_restarted_and_left_alone():
    used = sn.SlidingWindowMOSS(3, window=40)
    used.getReward(0, 1.0)
    results = sn.simulate(configuration([SLIDING, used]))
    np.testing.assert_array_equal(*results.final_regret[0])
    assert (used.t, results.labels[1]) == (1, results.labels[0] + " #2")


def test_the_hosts_environments_are_scored_from_the_choices():
    piecewise = {"listOfMeans": [[0.9, 0.1], [0.2, 0.6]], "changePoints": [0, 40]}
    arguments = {"nbArms": 2, "mingap": None, "lower": 0, "amplitude": 1}
    environments = [
        {"arm_type": Bernoulli, "params": [0.2, 0.7]},
        [Gaussian(0.3), Gaussian(0.4)],
        {"arm_type": Bernoulli, "params": piecewise},
        {"arm_type": Bernoulli, "params": {"newMeans": randomMeans, "args": arguments}},
    ]
    config = configuration([FIXED, SLIDING], horizon=100, repetitions=6, environment=environments)
    results = sn.simulate(config)
    np.testing.assert_allclose(results.final_regret[:3, 0].T, [[50, 10, 24]] * 6)
    assert len(set(results.final_regret[3, 0])) == 6  # new means each time
    assert results.final_regret[:, 1].std(axis=1).min() > 0
    same_numbers(sn.simulate(config | {"n_jobs": 2}), results)

    inverted = config | {
        "environment": environments[:1],
        "random_invert": True,
        "nb_break_points": 2,
    }
    assert sn.simulate(inverted).final_regret[0, 0, 0] == pytest.approx(51 * 0.5)


class Brittle(Policies.BasePolicy):
    def __init__(self, nbArms, outcome):
        super().__init__(nbArms)
        self.outcome = outcome

    def choice(self):
        if self.t < 17:
            return 0
        return 1 // 0 if self.outcome == "raise" else self.outcome


@pytest.mark.parametrize("engine", ["fast", "stock"])
@pytest.mark.parametrize("outcome", ["raise", -1, 3, None, 0.5])
def test_a_failing_policy_is_reported_and_the_others_are_kept(outcome, engine):
    config = configuration([entry(Brittle, outcome=outcome), SLIDING])
    with pytest.warns(sn.PolicyFailedWarning, match="Brittle failed .* repetition 0, step 17"):
        results = sn.simulate(config, engine=engine)
    assert np.isnan(results.final_regret[0, 0]).all()
    assert len(results.errors) == 1
    alone = sn.simulate(configuration([SLIDING])).final_regret[0, 0]
    np.testing.assert_allclose(results.final_regret[0, 1], alone)


def test_a_users_kernel_that_leaves_the_arms_is_caught():
    class Runaway(sn.KernelPolicy):
        def new_state(self):
            return self.allocate({}, {})

        @staticmethod
        @sn.kernel
        def update(s, arm, reward):
            pass

        @staticmethod
        @sn.kernel
        def choose(s, allowed):
            return s.head.t

    with pytest.warns(sn.PolicyFailedWarning, match="step 3: its kernel chose arm 3"):
        sn.simulate(configuration([entry(Runaway)]))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"horizon": None}, "horizon must be an integer >= 1, not None"),
        ({"repetitions": 0}, "repetitions must be an integer >= 1, not 0"),
        ({"n_jobs": 0}, "n_jobs must be"),
        ({"seed": -1}, "seed must be an integer >= 0, not -1"),
        ({"policies": []}, r'configuration\["policies"\] must be a list'),
        ({"environment": sinusoid()}, r'configuration\["environment"\] must be a list'),
        ({"environment": [np.zeros((2, 300))]}, r"environment\[0\] must be a RestlessMAB"),
        ({"policies": [sn.DTS]}, r"policies\[0\] must be a policy, or"),
        ({"policies": [{"archtype": sn.DTS, "param": {}}]}, "the keys of"),
        ({"policies": [sn.DTS(2)]}, "nbArms of .* the environment's 3, not 2"),
        ({"policies": [entry(sn.DTS, gama=0.9)]}, r"no parameter gama \(given 0.9\).*mean gamma\?"),
        ({"policies": [entry(sn.DUCB, horizon=9, variation_budget=-1)]}, "DUCB: variation_budget"),
        ({"policies": [entry(sn.SlidingWindowMOSS, window=10**13)]}, "would need about"),
        ({"repetitions": 10**13}, "Use fewer repetitions"),
    ],
)
def test_bad_configurations(change, message):
    with pytest.raises(ValueError, match=message):
        sn.simulate(configuration([SLIDING]) | change)
