"""The engine bounds the kl-UCB indexes. It must choose as if it had solved for them all."""

import itertools

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.policies.core.stepping import largest_index
from smpy_nonstationary.policies.parts.bernoulli_kl import (
    klucb_bracket,
    klucb_index,
    klucb_is_below,
)
from tests.helpers import configuration, entry, indexes_of, sinusoid
from tests.naive import abrupt as naive

pytestmark = pytest.mark.filterwarnings("ignore::smpy_nonstationary.ClippedRewardWarning")
T = 1500
TUNED = {"horizon": T, "breakpoints": 3}
MEANS = [0, 1e-12, 1e-4, 0.3, 0.5, 0.999, 1 - 2e-5, 1 - 1e-12, 1]
LEVELS = [0, 1e-15, 1e-12, 1e-9, 1e-5, 0.01, 1, 20, 50, 1e3]


def test_the_bounds_hold_from_any_guess():
    rng = np.random.default_rng(0)
    drawn = zip(rng.random(300), 10 ** rng.uniform(-7, 1.5, 300), strict=True)
    for mean, level in [*itertools.product(MEANS, LEVELS), *drawn]:
        solved, root = klucb_index(mean, level, 1), naive.klucb(mean, level)
        for guess in (0, mean, mean + 2e-6, solved, rng.random(), 1 - 2e-12, 1, np.inf, np.nan):
            low, high = klucb_bracket(mean, level, guess)
            assert low - 1e-9 <= min(solved, root) <= max(solved, root) <= high + 1e-9


def test_only_an_index_below_a_value_is_passed_over():
    rng = np.random.default_rng(0)
    drawn = zip(rng.random(300), 10 ** rng.uniform(-7, 1.5, 300), strict=True)
    for mean, level in [*itertools.product(MEANS, [*LEVELS, np.inf]), *drawn]:
        root = naive.klucb(mean, level)
        for q in (-np.inf, 0, mean, root * rng.random(), root - 1e-9):
            assert not klucb_is_below(mean, level, q)
    for mean in (0.2, 0.5, 0.8):
        assert klucb_is_below(mean, 0.02, naive.klucb(mean, 0.02) + 1e-4)


def test_the_gap_is_of_the_order_of_the_squared_error():
    root = naive.klucb(0.4, 0.05)
    for error in (1e-3, -1e-3):
        wide, narrow = (np.ptp(klucb_bracket(0.4, 0.05, root + e)) for e in (error, error / 10))
        assert wide / narrow == pytest.approx(100, rel=0.05)


def test_a_lone_arm_whose_index_is_minus_infinity_takes_a_draw():
    """Released versions drew there, so later ties must break as they did."""
    state = sn.UCB1(2, seed=0).state
    s, before = state._replace(head=state.head[0]), int(state.head["rng"][0])
    with np.errstate(over="ignore"):
        assert largest_index(s, lambda s, arm: 0.0, [False, True]) == 1
        assert s.head.rng == before
        assert largest_index(s, lambda s, arm: -np.inf, [False, True]) == 1
        assert s.head.rng != before


def constant(means, noise):
    return sn.RestlessMAB(sn.piecewise_means([means], [0], T), noise)


def stepped_in_python(cls):
    return type("Stepped", (cls,), {"choice": lambda self: cls.choice(self)})


def assert_the_engine_chooses_as_the_class_does(cls, params, environments):
    policies = [entry(cls, **params), entry(stepped_in_python(cls), **params)]
    config = configuration(policies, None, T, 2) | {"environment": environments}
    results = sn.simulate(config)
    assert not results.errors
    np.testing.assert_array_equal(results.mean_regret[:, 0], results.mean_regret[:, 1])
    for environment in results.environments:
        np.testing.assert_array_equal(*environment.pulls)


@pytest.mark.parametrize(
    ("cls", "params"),
    [
        (sn.KLUCB, {}),
        (sn.OracleRestartKLUCB, {"change_points": [500, 501]}),
        (sn.SlidingWindowKLUCB, TUNED),
        (sn.SlidingWindowKLUCB, {"window": 1}),
        (sn.DiscountedKLUCB, TUNED),
        (sn.DiscountedKLUCB, {"gamma": 1e-14}),
        (sn.GLRKLUCB, {"horizon": T}),
        (sn.GLRKLUCB, {"horizon": T, "restart": "local", "exact": True}),
        (sn.MUCB, {**TUNED, "index": "klucb", "window": 100}),
        (sn.CUSUMUCB, {**TUNED, "index": "klucb"}),
        (sn.ADRBandit, {"index": "klucb"}),
    ],
)
def test_the_shortcut_changes_no_choice(cls, params):
    environments = [
        sinusoid(T),
        sinusoid(T, sn.ParetoNoise(0.4, 0.23)),
        sn.RestlessMAB(sn.sinusoidal_means(12, T), sn.BernoulliNoise()),
        constant([0.0, 0.001, 0.01], sn.BernoulliNoise()),
        constant([1.0, 0.999, 0.99], sn.BernoulliNoise()),
        constant([0.5, 0.5, 0.5 + 1e-9, 0.5 - 1e-13], sn.NoNoise()),
    ]
    assert_the_engine_chooses_as_the_class_does(cls, params, environments)


def test_the_shortcut_solves_for_few_indexes():
    policy, rng, solved = sn.KLUCB(3, seed=0), np.random.default_rng(0), []

    def counting(s, arm):
        solved.append(arm)
        return sn.KLUCB.arm_index(s, arm)

    for _ in range(1000):
        s = policy.state._replace(head=policy.state.head[0])
        with np.errstate(over="ignore"):
            arm = policy.arm_index.shortcut(s, counting, None)
        policy.getReward(arm, rng.random() < 0.4 + 0.1 * arm)
    assert 0 < len(solved) < 100


def test_a_choice_from_python_leaves_every_index_exact():
    policy, rng = sn.SlidingWindowKLUCB(3, window=50, seed=0), np.random.default_rng(0)
    for _ in range(100):
        arm = policy.choice()
        assert policy.index.tolist() == indexes_of(policy).tolist()
        policy.getReward(arm, rng.random())


_klucb, _update = sn.SlidingWindowKLUCB.arm_index, sn.SlidingWindowKLUCB.update


class Contrary(sn.SlidingWindowKLUCB):
    @staticmethod
    @sn.kernel
    def arm_index(s, arm):
        return -_klucb(s, arm)


class ReadingItsIndex(sn.SlidingWindowKLUCB):
    @staticmethod
    @sn.kernel
    def update(s, arm, reward):
        _update(s, arm, reward * (min(s.arms[arm].index, 1.0) * 1e6 % 1.0))


@pytest.mark.parametrize("cls", [Contrary, ReadingItsIndex])
def test_a_subclass_with_a_kernel_of_its_own_gets_no_shortcut(cls):
    assert_the_engine_chooses_as_the_class_does(cls, TUNED, [sinusoid(T)])
