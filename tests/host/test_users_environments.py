"""Environments that draw their own rewards: they are seeded, and held to their means."""

import functools
import pickle
import random
import warnings
from random import Random

import numpy as np
import pytest
import scipy.stats
from scipy import stats

import smpy_nonstationary as sn
from tests.helpers import configuration, entry, evaluated, final_regrets

from SMPyBandits import Arms, Policies
from SMPyBandits.Environment import Evaluator

SLIDING = entry(sn.SlidingWindowMOSS, window=40)
MEANS = sn.sinusoidal_means(3, 300)
SHARED = {"generators": [np.random.default_rng()]}
everywhere = pytest.mark.parametrize("run", [sn.simulate, Evaluator, sn.FastEvaluator])
SOURCES = {
    "a Generator": lambda: np.random.default_rng().normal,
    "a RandomState": lambda: np.random.RandomState(1).normal,
    "a Random": lambda: random.Random().gauss,
    "a law of SciPy's": lambda: (lambda law: lambda: law.ppf(law.random_state.random()))(
        stats.uniform(-1, 2)
    ),
    "a module's": lambda: lambda: SHARED["generators"][0].normal(),
}


class Noisy(sn.RestlessMAB):
    def __init__(self, shock):
        super().__init__(MEANS, sn.NoNoise())
        self.shock = shock

    def draw(self, armId, t=0):
        return super().draw(armId, t) + self.shock()


class OwnArm(Arms.Bernoulli):
    def __init__(self, mean):
        super().__init__(mean)
        self.mean, self.rng = mean, np.random.default_rng()

    def draw(self, t=None):
        return float(self.rng.random() < self.mean)


@pytest.fixture(autouse=True)
def _short_trials(monkeypatch):
    monkeypatch.setattr("smpy_nonstationary.host.reward_check._PULLS", 6000)


@pytest.mark.parametrize("source", SOURCES)
def test_an_environments_generator_is_seeded_for_each_repetition(source):
    def regrets(**more):
        return sn.simulate(configuration([SLIDING], Noisy(SOURCES[source]()), **more)).final_regret

    first = regrets()
    assert len(set(first.ravel())) == 4
    np.testing.assert_array_equal(regrets(n_jobs=2), first)
    assert not set(regrets(seed=1).ravel()) & set(first.ravel())


def test_an_arms_generator_is_seeded_in_every_evaluator():
    def totals(cls, policy):
        config = configuration([policy], [OwnArm(0.4), OwnArm(0.6)])
        return evaluated(cls, config).lastCumRewards.ravel().tolist()

    for policy in (SLIDING, entry(Policies.TakeFixedArm, armIndex=0)):
        assert totals(Evaluator, policy) == totals(sn.FastEvaluator, policy)
        assert len(set(totals(Evaluator, policy))) > 2
    regrets = final_regrets(configuration([SLIDING], Noisy(SOURCES["a Generator"]())))
    assert len(set(regrets.ravel())) == 4


class Falling(OwnArm):
    def draw(self, t=None):
        self.mean = 0.9 if t < 150 else 0.1
        return super().draw(t)


@everywhere
def test_an_arm_whose_mean_moves_is_refused_even_if_no_policy_would_play_it(run):
    config = configuration([entry(Policies.TakeFixedArm, armIndex=1)], [Falling(0.9), OwnArm(0.5)])
    with pytest.raises(ValueError, match="mean of arm 0, a Falling, changes when it is drawn"):
        run(config)


class SecretlyRested(sn.RestlessMAB):
    """It reads its table by pull, which is right for a game that only ever plays one arm."""

    def __init__(self):
        super().__init__(np.repeat([[0.9, 0.1], [0.5, 0.5]], 150, axis=1), sn.BernoulliNoise())
        self.pulls = [0, 0]

    def draw(self, armId, t=0):
        self.pulls[armId] += 1
        return float(np.random.random() < self.path.at(armId, self.pulls[armId] - 1))


class SecretlyFalling(OwnArm):
    def draw(self, t=None):
        return super().draw(t) * (t < 150)


@everywhere
@pytest.mark.parametrize(
    "environment",
    [SecretlyRested(), [SecretlyFalling(0.9), OwnArm(0.5)], [Arms.Gaussian(0.9, 1.0)] * 2],
    ids=["rested", "falling", "clipped by the host"],
)
def test_rewards_that_miss_their_means_give_one_warning(run, environment):
    with pytest.warns(sn.RewardMismatchWarning, match="its regrets are wrong") as caught:
        run(configuration([SLIDING], environment))
    assert len(caught) == 1


class Lottery(OwnArm):
    def draw(self, t=None):
        return 500.0 * (self.rng.random() < self.mean / 500)


@pytest.mark.parametrize(
    "environment",
    [
        [OwnArm(1e-5), OwnArm(0.0)],
        [Lottery(0.5), OwnArm(0.5)],
        Noisy(lambda: np.random.standard_t(1.2)),
        Noisy(lambda: np.random.lognormal(0, 2) - np.exp(2)),
        Noisy(lambda: 0.0),
    ],
    ids=["rare", "lottery", "heavy", "skewed", "exact"],
)
def test_honest_rewards_raise_no_alarm(environment, monkeypatch):
    monkeypatch.undo()  # a trial of the real length
    with warnings.catch_warnings(action="error", category=sn.RewardMismatchWarning):
        for seed in range(2):
            assert not sn.simulate(configuration([SLIDING], environment, 300, 1, seed=seed)).errors


def test_several_players_cannot_use_an_environments_own_draw():
    config = configuration([], Noisy(lambda: 0.0), players=[Policies.Uniform(3)])
    del config["policies"]
    with pytest.raises(ValueError, match="overrides draw cannot be used with several players"):
        sn.simulate(config)


@pytest.mark.parametrize("seed", [0, None])
def test_a_generator_that_a_policy_makes_as_it_starts_is_seeded(seed):
    class Wandering(Policies.BasePolicy):
        def startGame(self):
            self.rng = np.random.default_rng(seed)

        def choice(self):
            return self.rng.integers(self.nbArms)

    config = configuration([entry(Wandering)])
    fast, stock = (sn.simulate(config, engine=name).final_regret for name in ("fast", "stock"))
    np.testing.assert_allclose(fast, stock)
    assert len(np.unique(fast)) == 4


class Late(Policies.BasePolicy):
    def choice(self):
        if self.t == 0:
            self.rng = np.random.default_rng(42)
        return self.rng.integers(self.nbArms)


class Throwaway(Policies.BasePolicy):
    def choice(self):
        return Random(self.t).randrange(self.nbArms)


class Lazy(Policies.BasePolicy):
    rng = functools.cached_property(lambda self: np.random.default_rng(42))

    def choice(self):
        return self.rng.integers(self.nbArms)


class ByKeyword(Policies.BasePolicy):
    def choice(self):
        if self.t == 0:
            self.arms = scipy.stats.randint.rvs(0, self.nbArms, size=300, random_state=42)
        return self.arms[self.t]


class Reseeding(Policies.Uniform):
    def startGame(self):
        random.seed(42)


class DrawnInAdvance(Policies.BasePolicy):
    def __init__(self, nbArms):
        super().__init__(nbArms)
        self.arms = np.random.randint(nbArms, size=300)

    def choice(self):
        return self.arms[self.t]


@pytest.mark.parametrize("run", [sn.simulate, lambda config: evaluated(Evaluator, config)])
@pytest.mark.parametrize("policy", [Late, Throwaway, Lazy, ByKeyword, Reseeding, DrawnInAdvance])
def test_a_random_policy_that_repeats_its_game_is_pointed_out(policy, run):
    with pytest.warns(UserWarning, match="all 4 games of .* came out the same") as caught:
        run(configuration([entry(policy), SLIDING]))
    assert len(caught) == 1


def test_games_that_are_rightly_the_same_give_no_warning():
    class InTurn(Policies.BasePolicy):
        def choice(self):
            return self.t % self.nbArms

    exact = sn.RestlessMAB(MEANS, sn.NoNoise())
    policies = [entry(InTurn), entry(Policies.TakeFixedArm), entry(sn.FEWA)]
    environments = [exact, Noisy(SOURCES["a Generator"]()), [OwnArm(1e-6), OwnArm(1.0)]]
    with warnings.catch_warnings(action="error"):
        sn.simulate(configuration(policies, environment=environments))
        sn.simulate(configuration([entry(Late)], repetitions=1))


class DrawnNoise(sn.RestlessMAB):
    shocks = np.random.default_rng(0).normal(size=300)

    def draw(self, armId, t=0):
        return super().draw(armId, t) + self.shocks[t]


class LateArm(OwnArm):
    def draw(self, t=None):
        self.late = getattr(self, "late", None) or np.random.default_rng(42)
        return float(self.late.random() < self.mean)


@pytest.mark.filterwarnings("ignore::smpy_nonstationary.RewardMismatchWarning")
@everywhere
@pytest.mark.parametrize(
    "environment",
    [
        lambda: [LateArm(0.4), LateArm(0.6)],
        lambda: DrawnNoise(MEANS, sn.NoNoise()),
        lambda: sn.RestlessMAB(MEANS, sn.KernelNoise(unseeded_noise)),
    ],
    ids=["made in mid-game", "drawn in advance", "a kernel"],
)
def test_noise_that_repeats_is_pointed_out(environment, run):
    with pytest.warns(UserWarning, match="noisy, but came out the same in all its games"):
        run(configuration([entry(sn.DTS)], environment()))


@sn.kernel
def unseeded_noise(source, mean, arm, t):
    return mean + t % 2 - 0.5


@pytest.mark.parametrize("parent", ["self.rng", "SHARED['generators'][0]"])
def test_children_by_spawn_are_seeded(parent):
    class Spawning(Policies.BasePolicy):
        def __init__(self, nbArms):
            super().__init__(nbArms)
            self.rng = np.random.default_rng(42)

        def choice(self):
            rng = self.rng if parent == "self.rng" else SHARED["generators"][0]
            return rng.spawn(1)[0].integers(self.nbArms)

    config, before = configuration([entry(Spawning)]), pickle.dumps(SHARED)
    regrets = sn.simulate(config).final_regret
    assert len(np.unique(regrets)) == 4
    np.testing.assert_array_equal(sn.simulate(config | {"n_jobs": 2}).final_regret, regrets)
    assert pickle.dumps(SHARED) == before
