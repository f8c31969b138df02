"""`LinearMAB`, and how its features reach a policy in each evaluator."""

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.utils.ram import TooLargeError
from tests.helpers import configuration, entry, final_regrets, sinusoid
from tests.naive import linear as naive

from SMPyBandits import Policies
from SMPyBandits.Environment import Evaluator
from SMPyBandits.PoliciesMultiPlayers import Selfish

T, K, D = 120, 5, 3
THETA = np.random.default_rng(0).normal(size=(D, T)).cumsum(axis=1) / 5
DISCOUNTED = entry(sn.DiscountedLinUCB, dimension=sn.from_environment("dimension"), gamma=0.9)


def problem(rng=None, shape=(T, K, D), noise=None, **more):
    features = (rng or np.random.default_rng(1)).uniform(-1, 1, shape)
    return sn.LinearMAB(THETA, features, noise or sn.GaussianNoise(0.5), **more)


class InPython(Policies.BasePolicy):
    """The naive twin as a user's plain class."""

    def startGame(self):
        self.twin = naive.DiscountedLinUCB(D, gamma=0.9)

    def set_features(self, features):
        self.features = features

    def choice(self):
        return self.twin.indexes(self.features).argmax()

    def getReward(self, arm, reward):
        self.twin.learn(self.features[arm], reward)


@pytest.mark.parametrize("shape", [(K, D), (T, K, D)])
def test_the_means_and_the_facts(shape):
    env = problem(shape=shape)
    means = [[env.features[t, arm] @ THETA[:, t] for t in range(T)] for arm in range(K)]
    np.testing.assert_allclose(env.get_allMeans(), means, atol=1e-12)
    moves = [np.linalg.norm(THETA[:, t + 1] - THETA[:, t]) for t in range(T - 1)]
    assert (env.dimension, env.parameter_variation) == (D, pytest.approx(sum(moves)))
    fact = sn.from_environment("parameter_variation")
    assert fact.value_in(env, 50) == pytest.approx(sum(moves[:49]))


def test_a_path_of_parameters_gives_its_variation_and_change_points():
    theta = sn.piecewise_means([(1, 0), (-1, 0), (0, 1)], [0, 10, 20], 30)
    env = sn.LinearMAB(theta, np.eye(2), sn.NoNoise())
    assert env.parameter_variation == pytest.approx(2 + np.sqrt(2))
    assert sn.from_environment("change_points").value_in(env, 30) == [10, 20]


def test_the_features_cannot_be_changed_behind_the_means():
    with pytest.raises(ValueError, match="read-only"):
        problem().path.features[0] = 0


def test_the_digest_tells_apart_features_that_give_the_same_means():
    first, second = (sn.LinearMAB([[1], [0]], [[1, unused]], sn.NoNoise()) for unused in (0, 1))
    assert first.digest(1) != second.digest(1)


@pytest.mark.parametrize(
    "env",
    [
        problem(),
        sn.RandomMAB(problem),
        pytest.param(problem(shape=(K, D), feedback=sn.Delayed(7)), marks=pytest.mark.slow),
    ],
    ids=["one problem", "random", "late rewards"],
)
def test_every_evaluator_makes_the_choices_of_a_twin_in_python(env):
    compiled, twin = final_regrets(configuration([DISCOUNTED, entry(InPython)], env, T, 3))[0]
    np.testing.assert_array_equal(compiled, twin)
    assert len(set(compiled)) == 3


def test_features_stay_in_step_across_blocks():
    steps, rng = 5000, np.random.default_rng(0)  # a block has at most 4096
    theta = sn.piecewise_means(rng.normal(size=(2, D)), [0, 4000], steps)
    env = sn.LinearMAB(theta, rng.normal(size=(steps, K, D)), sn.NoNoise())
    results = sn.simulate(configuration([DISCOUNTED], env, steps, 1, record=["choices"]))
    expected = naive.play(naive.DiscountedLinUCB(D, 0.9), env.features, env.get_allMeans().T)
    assert results.choices[0, 0, 0].tolist() == expected


def test_any_other_policy_sees_restless_arms():
    env = problem()
    plain = sn.RestlessMAB(env.get_allMeans(), env.noise)
    first, second = (sn.simulate(configuration([entry(sn.UCB1)], e, T)) for e in (env, plain))
    np.testing.assert_array_equal(first.final_regret, second.final_regret)


@pytest.mark.parametrize("run", [sn.simulate, Evaluator, sn.FastEvaluator])
@pytest.mark.parametrize(
    ("policy", "env", "message"),
    [
        (entry(sn.LinUCB, dimension=D), sinusoid(T), "LinUCB needs features, and this problem has"),
        (entry(InPython), sinusoid(T), "InPython needs features, and this problem has none"),
        (DISCOUNTED, sinusoid(T), "has no features, so no 'dimension'"),
        (entry(sn.LinUCB, dimension=2), problem(), "dimension must be the environment's 3, not 2"),
        (DISCOUNTED, problem(feedback=sn.Batched(5)), "late reward with the features of a later"),
        (entry(InPython), problem(feedback=sn.Delayed(1)), "late reward with the features of a"),
        (entry(Policies.Aggregator, children=[DISCOUNTED]), problem(), "must play alone"),
    ],
)
def test_a_policy_that_would_get_no_features_or_wrong_ones_is_refused(run, policy, env, message):
    with pytest.raises(ValueError, match=message):
        run(configuration([policy], env, T))


def test_a_team_of_linear_policies_is_refused():
    config = configuration([], problem(), T, players=Selfish(2, K, sn.LinUCB, dimension=D).children)
    del config["policies"]
    with pytest.raises(ValueError, match="must play alone"):
        sn.simulate(config)


def test_random_instances_must_have_features_of_one_kind():
    mixed = sn.RandomMAB(lambda rng: problem(rng, (K, D) if rng.random() < 0.5 else (T, K, D)))
    with pytest.raises(ValueError, match=r"must have the same arms.* 3 fixed features"):
        sn.simulate(configuration([DISCOUNTED], mixed, T, 20))


@pytest.mark.parametrize(
    ("parameters", "features", "message"),
    [
        (THETA, np.ones((K, 2)), r"not \(5, 2\). The parameters have shape .* = \(3, 120\)"),
        (THETA, np.ones((T - 1, K, D)), r"features must have shape .* not \(119, 5, 3\)"),
        (THETA, np.ones(D), r"features must have shape .* not \(3,\)"),
        (
            THETA,
            [[1, 2, 3], [4]],
            r"features must be numbers in an array of shape \(nbArms, d\) or",
        ),
        (THETA, [[1, 2, np.inf]], r"features\[0, 2\] must be finite"),
        (THETA[:, 0], np.ones((K, D)), r"parameters must have shape \(d, horizon\)"),
        ([[0, np.nan]], [[1]], r"parameters\[0, 1\] must be finite"),
    ],
)
def test_bad_arrays_are_refused(parameters, features, message):
    with pytest.raises(ValueError, match=message):
        sn.LinearMAB(parameters, features, sn.NoNoise())


def test_features_that_cannot_fit_in_memory_are_refused():
    theta = sn.piecewise_means([np.ones(100)], [0], 10**9)
    with pytest.raises(
        TooLargeError, match=r"100,000,000,000,000 features would need about 900,000.0 GB"
    ):
        sn.LinearMAB(theta, np.broadcast_to(1.0, (10**9, 1000, 100)), sn.NoNoise())
