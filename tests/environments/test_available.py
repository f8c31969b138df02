"""Arms that start late, pause or retire."""

import numpy as np
import pytest

import smpy_nonstationary as sn

from SMPyBandits.Environment import Evaluator, EvaluatorMultiPlayers
from SMPyBandits.Policies import UCB, TakeFixedArm
from SMPyBandits.PoliciesMultiPlayers import Selfish

from ..helpers import configuration, entry, final_regrets

STEPS = np.arange(300)
#: The best arm retires, and the second best starts late and then comes and goes.
AVAILABLE = np.array([STEPS < 100, STEPS >= 0, (STEPS >= 150) & (STEPS % 7 > 0)])
MEANS = np.repeat([[0.9], [0.3], [0.6]], 300, axis=1)
EXP3S = entry(sn.TunedExp3S, horizon=300, variation_budget=3)


def ragged(means=MEANS, available=AVAILABLE, **more):
    return sn.RestlessMAB(means, sn.BernoulliNoise(), available=available, **more)


class First(sn.DTS):
    def choiceFromSubSet(self, availableArms):
        return availableArms[0]


class OwnDraw(sn.RestlessMAB):
    def draw(self, armId, t=0):
        assert AVAILABLE[armId, t]
        return float(np.random.random() < MEANS[armId, t])


def test_policies_and_the_oracle_choose_among_the_available_arms():
    config = configuration([entry(sn.DTS), EXP3S, entry(UCB), entry(First)], ragged())
    regrets, results = final_regrets(config), sn.simulate(config | {"record": "choices"})
    choices = results.choices[0]
    assert AVAILABLE[choices, STEPS].all()
    best = [max(MEANS[k, t] for k in range(3) if AVAILABLE[k, t]) for t in STEPS]
    np.testing.assert_allclose(regrets[0], (best - MEANS[choices, STEPS]).sum(axis=-1))
    np.testing.assert_array_equal(choices[3, 0], np.where(STEPS < 100, 0, 1))
    is_best = (MEANS[choices, STEPS] == best).mean(axis=1)
    np.testing.assert_allclose(results.best_arm_frequency[0], is_best)
    np.testing.assert_array_equal(np.isnan(results.environments[0].means), ~AVAILABLE)
    assert np.isnan(sn.plot_means(results).axes[0].lines[0].get_ydata()[100:]).all()


def test_it_goes_with_late_rewards_random_problems_and_own_draws():
    def draw(rng):
        return ragged(available=AVAILABLE[rng.permutation(3)] if rng.random() < 0.7 else None)

    own = OwnDraw(MEANS, sn.BernoulliNoise(), available=AVAILABLE)
    environments = [ragged(feedback=sn.Batched(30)), sn.RandomMAB(draw), own]
    config = configuration([EXP3S], repetitions=7, environment=environments)
    assert (final_regrets(config) > 0).all()


def test_arms_that_are_always_available_change_nothing():
    one, other = (
        sn.simulate(configuration([EXP3S, entry(TakeFixedArm)], ragged(available=available)))
        for available in (np.ones((3, 300), dtype=int), None)
    )
    np.testing.assert_array_equal(one.final_regret, other.final_regret)
    assert one.fingerprint == other.fingerprint
    assert ragged().digest(300) != ragged(available=None).digest(300)


@pytest.mark.parametrize(
    "hide", [lambda m: np.where(AVAILABLE, m, np.nan), lambda m: np.ma.array(m, mask=~AVAILABLE)]
)
def test_an_absent_arm_needs_no_mean_and_adds_no_variation(hide):
    env = ragged(hide(MEANS))
    assert (env.variation, env.digest(300)) == (0, ragged().digest(300))


def test_a_missing_mean_of_an_available_arm_is_refused():
    means = np.where(AVAILABLE, MEANS, np.nan)
    means[0, 50] = np.nan
    with pytest.raises(ValueError, match=r"means\[0, 50\] must be finite"):
        ragged(means)


def test_the_hosts_getters_see_only_available_arms():
    env = ragged()
    assert env.get_maxArm()[[0, 120, 151]].tolist() == [0.9, 0.3, 0.6]
    assert env.get_minArm()[[0, 120, 151]].tolist() == [0.3, 0.3, 0.3]
    assert env.get_maxArms(2)[[0, 120]].tolist() == [1.2, 0.3]


def test_available_may_be_assigned_but_not_changed_in_place():
    env = ragged(available=None)
    assert env.available.all()
    with pytest.raises(ValueError, match="read-only"):
        env.available[0, 5] = False
    env.available = AVAILABLE
    np.testing.assert_array_equal(env.available, AVAILABLE)
    assert env.oracle_means(300)[120] == 0.3


@pytest.mark.parametrize(
    ("available", "message"),
    [
        (AVAILABLE.T, r"\(3, 300\), not of shape \(300, 3\)"),
        (AVAILABLE * 0.5, "available must be booleans"),
        (np.where(AVAILABLE, "yes", "no"), "available must be booleans"),
        (AVAILABLE & (STEPS != 42), "no arm at step 42"),
    ],
)
def test_a_bad_table_is_refused(available, message):
    with pytest.raises(ValueError, match=message):
        ragged(available=available)


class OwnChoice(sn.DTS):
    def choice(self):
        return 0


@pytest.mark.parametrize("policy", [TakeFixedArm, OwnChoice])
def test_a_policy_that_cannot_choose_among_some_arms_is_refused(policy):
    for start in (sn.simulate, Evaluator, sn.FastEvaluator):
        with pytest.raises(ValueError, match=f"{policy.__name__} must define choiceFromSubSet"):
            start(configuration([entry(policy)], ragged()))


class Stubborn(sn.KernelPolicy):
    def new_state(self):
        return self.allocate({}, {})

    update = staticmethod(sn.kernel(lambda s, arm, reward: None))
    choose = staticmethod(sn.kernel(lambda s, allowed: 0))


class StubbornInPython(UCB):
    def choiceFromSubSet(self, availableArms):
        return 0


@pytest.mark.parametrize("policy", [Stubborn, StubbornInPython])
def test_choosing_an_absent_arm_is_a_failure(policy):
    with pytest.warns(sn.PolicyFailedWarning, match="arm 0, which is not available"):
        results = sn.simulate(configuration([entry(policy)], ragged()))
    assert results.errors[0].step == 100


def test_several_players_are_refused():
    config = configuration(None, ragged(), players=Selfish(2, 3, UCB).children)
    del config["policies"]
    for start in (sn.simulate, EvaluatorMultiPlayers):
        with pytest.raises(ValueError, match="not always available cannot be used with several"):
            start(config)
