"""The linear policies against their naive twins, the published values, and bad input."""

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import assert_agrees, configuration, entry, indexes_of, shipped
from tests.naive import linear as naive

slow = pytest.mark.slow
TUNING = {"regularization": 0.3, "sigma": 0.4}
UCB_TUNING = TUNING | {"delta": 0.05, "norm": 1.5}
CASES = {
    "LinUCB": (sn.LinUCB, UCB_TUNING),
    "window": (sn.SlidingWindowLinUCB, UCB_TUNING | {"window": 25}),
    "discount": (sn.DiscountedLinUCB, UCB_TUNING | {"gamma": 0.95}),
    "Thompson": (sn.LinearThompson, TUNING),
    "discounted Thompson": (sn.LinearThompson, TUNING | {"gamma": 0.95}),
}
each_case = pytest.mark.parametrize(("cls", "params"), CASES.values(), ids=CASES)


def twin_of(policy, params):
    source = policy.state.head.copy()[0]

    @np.errstate(over="ignore")
    def normals(count):
        return np.array([sn.normal(source) for _ in range(count)])

    draws = {"normals": normals} if isinstance(policy, sn.LinearThompson) else {}
    return getattr(naive, type(policy).__name__)(policy.dimension, **params, **draws)


@each_case
@pytest.mark.parametrize("dimension", [3, *(pytest.param(d, marks=slow) for d in (1, 10))])
def test_it_has_its_twins_indexes_and_choices(cls, params, dimension):
    policy, rng = cls(6, dimension, seed=1, **params), np.random.default_rng(0)
    twin = twin_of(policy, params)
    for step in range(300):
        features = rng.uniform(-1, 1, (6, dimension))
        policy.set_features(features)
        arm, expected = policy.choice(), twin.indexes(features)
        np.testing.assert_allclose(policy.index, expected, rtol=1e-9, atol=1e-11)
        assert arm == expected.argmax()
        reward = rng.normal(features[arm].sum() * (-1) ** (step // 100))
        policy.getReward(arm, reward)
        twin.learn(features[arm], reward)


@slow
@each_case
def test_the_engine_makes_the_choices_of_the_class_when_the_first_arm_is_absent(cls, params):
    rng = np.random.default_rng(0)
    available = np.arange(5)[:, None] >= rng.integers(3, size=300)
    features, theta = rng.normal(size=(300, 5, 3)), rng.normal(size=(3, 300)).cumsum(axis=1) / 9
    env = sn.LinearMAB(theta, features, sn.GaussianNoise(1), available=available)
    config = configuration([entry(cls, dimension=3, **params)], env, record=["choices"])
    fast, stock = sn.simulate(config), sn.simulate(config, engine="stock")
    assert not fast.errors
    np.testing.assert_array_equal(fast.choices, stock.choices)


def test_thompsons_draws_have_the_stated_mean_and_covariance():
    params, rng, draws = CASES["discounted Thompson"][1], np.random.default_rng(0), 4000
    policy = sn.LinearThompson(3, 3, seed=0, **params)
    twin = twin_of(policy, params)
    for features in rng.random((40, 3, 3)):
        policy.set_features(features)
        policy.getReward(0, features[0, 1])
        twin.learn(features[0], features[0, 1])
    policy.set_features(np.eye(3))
    thetas = []
    for _ in range(draws):
        policy.choice()
        thetas.append(policy.index.copy())
    inverse = np.linalg.inv(twin.V)
    root = np.linalg.cholesky(twin.sigma**2 * inverse @ twin.W @ inverse)
    white = np.linalg.solve(root, (thetas - inverse @ twin.b).T)
    assert np.abs(white.mean(axis=1)).max() < 4 / np.sqrt(draws)
    assert np.abs(np.cov(white) - np.eye(3)).max() < 4 * np.sqrt(2 / draws)


@pytest.mark.parametrize(("feature", "reward"), [(1e9, 0.5), (0.5, 1e15), (0.5, -1e300)])
def test_an_outlier_leaves_no_trace_once_it_has_left_the_window(feature, reward):
    cls, params = CASES["window"]
    policy, rng = cls(6, 3, seed=0, **params), np.random.default_rng(0)
    twin = twin_of(policy, params)
    for step in range(31 + params["window"]):
        features, paid = rng.random((6, 3)), rng.random()
        if step == 30:
            features[0, 0], paid = feature, reward
        policy.set_features(features)
        policy.getReward(0, paid)
        twin.learn(features[0], paid)
    policy.choice()
    np.testing.assert_allclose(policy.index, twin.indexes(features), rtol=1e-12)


@slow
@pytest.mark.parametrize("spread", [1, 1e-3], ids=["spread out", "nearly collinear"])
@pytest.mark.parametrize(
    ("cls", "params"),
    [
        (sn.LinUCB, {}),
        (sn.SlidingWindowLinUCB, {"window": 1000}),
        (sn.DiscountedLinUCB, {"gamma": 0.9999}),
    ],
)
def test_the_indexes_are_accurate_after_a_million_steps(cls, params, spread):
    steps, d, rng = 10**6, 10, np.random.default_rng(0)
    xs = (1 + spread * rng.normal(size=(steps, d))) / np.sqrt(d)
    rewards = rng.normal(xs @ rng.normal(size=d))
    policy = cls(d, d, seed=0, **params)
    policy.set_features(np.eye(d))
    shown = policy.state.arms["features"]
    for x, reward in zip(xs, rewards.tolist(), strict=True):
        shown[0] = x  # as the engine does, since a million calls of set_features take long
        policy.getReward(0, reward)
    policy.set_features(probes := rng.normal(size=(d, d)))

    ages, twin = np.arange(steps)[::-1], twin_of(policy, params)
    weights = np.longdouble(twin.gamma) ** ages * (ages < params.get("window", steps))
    twin.V = twin.ridge + (xs.T * weights @ xs).astype(float)
    twin.W = twin.ridge + (xs.T * weights**2 @ xs).astype(float)
    twin.b, twin.m = (weights * rewards @ xs).astype(float), float(weights @ weights)
    # The rounding of a sum of n terms grows like √n, and solving magnifies it.
    tolerance = np.finfo(float).eps * np.sqrt(steps) * np.linalg.cond(twin.V)
    error = np.abs(indexes_of(policy) - twin.indexes(probes)).max()
    assert error < tolerance * np.abs(policy.index).max()


@slow
def test_the_abrupt_problem_of_russac_vernade_and_cappe():
    results = sn.simulate(shipped("linear_abrupt", N=60, N_JOBS=1))
    assert results.labels[0] == "D-LinUCB(γ=0.9941, λ=0.1)"
    assert_agrees(results.final_regret[0, 0], 1029, 35, 60)
    assert_agrees(results.final_regret[0, 3], 4171, 153, 60)


@slow
def test_their_plotted_regret_comes_from_updating_w_from_the_new_v():
    class AsTheirProgram(naive.DiscountedLinUCB):
        def learn(self, x, reward):
            super().learn(x, reward)
            self.W = self.gamma**2 * self.V + np.outer(x, x) + (1 - self.gamma**2) * self.ridge

    problem, rng = shipped("linear_abrupt")["environment"][0], np.random.default_rng(0)
    regrets = []
    for env in map(problem.instance, range(30)):
        policy = AsTheirProgram(2, gamma=0.994117, regularization=0.1)
        choices = naive.play(policy, env.features, rng.normal(env.get_allMeans().T))
        regrets.append((env.oracle_means(6000) - env.collected_means(choices)).sum())
    assert_agrees(regrets, 969, 32, 60)


def test_a_budget_tunes_the_memory():
    told = {"horizon": 6000, "variation_budget": 4 + np.sqrt(2)}
    assert sn.DiscountedLinUCB(50, 2, **told).gamma == pytest.approx(0.994117, abs=5e-7)
    assert sn.SlidingWindowLinUCB(50, 2, **told).window == 170
    assert sn.SlidingWindowLinUCB(50, 2, horizon=6000, variation_budget=0).window == 6000
    assert sn.DiscountedLinUCB(50, 2, horizon=6000, variation_budget=1e9).gamma == 0.5
    with pytest.raises(ValueError, match="horizon with variation_budget, or gamma alone"):
        sn.DiscountedLinUCB(50, 2, horizon=6000)


@pytest.mark.parametrize(
    "call",
    [
        lambda policy: policy.choice(),
        lambda policy: policy.choiceFromSubSet([0]),
        lambda policy: policy.choiceMultiple(2),
        lambda policy: policy.computeIndex(0),
        lambda policy: policy.getReward(0, 1.0),
    ],
)
def test_it_asks_for_features_before_it_plays(call):
    with pytest.raises(ValueError, match=r"LinUCB has no features yet. Call set_features first"):
        call(sn.LinUCB(2, 3))


@pytest.mark.parametrize(
    ("features", "message"),
    [
        (np.ones((3, 2)), r"shape \(nbArms, dimension\) = \(2, 3\), not \(3, 2\)"),
        (np.ones(3), r"shape \(nbArms, dimension\)"),
        ([[1, 2, 3], [4, np.nan, 6]], r"features\[1, 1\] must be finite"),
    ],
)
def test_bad_features_are_refused_and_change_nothing(features, message):
    policy, good = sn.LinUCB(2, 3), np.eye(2, 3)
    policy.set_features(good)
    with pytest.raises(ValueError, match=message):
        policy.set_features(features)
    assert np.array_equal(policy.state.arms["features"], good)


def test_the_regression_refuses_a_wrong_length_or_discount():
    head = sn.LinUCB(2, 3).state.head[0]
    for part in sn.parts.predicted_mean, sn.parts.prediction_width:
        with pytest.raises(ValueError, match="one feature for each"):
            part(head, np.ones(2))
    with pytest.raises(ValueError, match="one feature for each"):
        sn.parts.regress(head, np.ones(4), 1.0, 1.0)
    with pytest.raises(ValueError, match="gamma within"):
        sn.parts.regress(head, np.ones(3), 1.0, 1.5)
