"""Checks that every policy of the package passes. A new one is found by itself."""

import inspect
import pickle

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import indexes_of

from SMPyBandits import Policies
from SMPyBandits.Policies.IndexPolicy import IndexPolicy

PUBLIC = [
    value
    for value in map(sn.__getattr__, sn.__all__)
    if isinstance(value, type) and issubclass(value, sn.KernelPolicy) and value.update
]
#: Those that need no features.
POLICIES = [cls for cls in PUBLIC if not issubclass(cls, sn.KernelLinearPolicy)]
LINEAR = [pytest.param(cls, marks=pytest.mark.slow) for cls in PUBLIC if cls not in POLICIES]
each_policy = pytest.mark.parametrize("cls", POLICIES + LINEAR, ids=lambda cls: cls.__name__)
FACTS = {"horizon": 1000, "variation_budget": 3.0, "breakpoints": 3, "change_points": (0, 60, 700)}


def parameters_of(cls):
    """The facts that its paper tunes it with or, if it does not say, those that it takes."""
    named = [fact for fact in FACTS if fact in inspect.signature(cls).parameters]
    facts = {fact: FACTS[fact] for fact in getattr(cls, "tuned_by", named[:2])}
    return facts | {"dimension": 3} if issubclass(cls, sn.KernelLinearPolicy) else facts


def with_features(policy):
    if isinstance(policy, sn.KernelLinearPolicy):
        policy.set_features(np.random.default_rng(0).random((policy.nbArms, policy.dimension)))
    return policy


def make(cls, nbArms=3, **more):
    return with_features(cls(nbArms, **parameters_of(cls) | more))


def play(policy, steps=120, scale=lambda x: x):
    rewards = np.random.default_rng(0).integers(0, 9, (steps, policy.nbArms)) / 8
    choices = []
    for row in rewards:
        choices.append(policy.choice())
        policy.getReward(choices[-1], scale(row[choices[-1]]))
    return choices


def test_the_policies_are_found():
    assert {sn.DTS, sn.Rexp3, sn.SlidingWindowMOSS} < set(POLICIES)


def test_no_name_of_ours_is_one_of_the_hosts():
    assert not set(sn.__all__) & set(vars(Policies))


@each_policy
def test_generic_checks(cls):
    sn.check_policy(cls, **parameters_of(cls))


@each_policy
def test_it_is_one_of_the_hosts_policies(cls):
    assert issubclass(cls, Policies.BasePolicy)
    assert issubclass(cls, IndexPolicy) == (cls.arm_index is not None)
    assert sorted(make(cls).estimatedOrder()) == [0, 1, 2]


@each_policy
def test_a_seed_repeats_a_game_whatever_np_random_does(cls):
    policy = make(cls, seed=5)
    first = play(policy)
    np.random.seed(99)
    policy.startGame()
    assert play(policy) == first == play(make(cls, seed=5))


@each_policy
def test_plain_pickle_continues_identically(cls):
    policy = make(cls)
    play(policy, 77)
    twin = pickle.loads(pickle.dumps(policy))
    assert play(twin) == play(policy)


@each_policy
def test_rewards_are_rescaled(cls):
    scaled = make(cls, lower=-2.0, amplitude=4.0, seed=1)
    assert play(scaled, scale=lambda x: 4 * x - 2) == play(make(cls, seed=1))
    assert scaled.t == scaled.pulls.sum() == 120


@each_policy
def test_bad_feedback_is_refused_and_changes_nothing(cls):
    policy = make(cls, amplitude=0.5, seed=1)
    play(policy, 40, scale=lambda x: x / 2)
    before = [part.copy() for part in policy.state]
    for arm in (-1, 3, 10**30, 0.5, "0", None):
        with pytest.raises(ValueError, match="arm must be an integer from 0 to 2"):
            policy.getReward(arm, 0.25)
    for reward in (np.nan, np.inf, -np.inf, 1.7e308, None, "1"):
        with pytest.raises(ValueError, match="reward must be"):
            policy.getReward(0, reward)
    assert all(map(np.array_equal, before, policy.state))


@each_policy
def test_numpy_scalars_and_booleans_are_accepted(cls):
    policy = make(cls)
    for arm, reward in [(np.int32(1), np.float32(0.5)), (np.int64(1), True), (1, np.True_), (1, 0)]:
        policy.getReward(arm, reward)
    assert policy.rewards.tolist() == [0, 2.5, 0]


@each_policy
@pytest.mark.parametrize("bad", [{"amplitude": 0}, {"lower": np.nan}, {"seed": -1}, {"nbArms": 0}])
def test_bad_parameters_are_named(cls, bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        make(cls, **bad)


@pytest.mark.parametrize("cls", [cls for cls in POLICIES if "horizon" in parameters_of(cls)])
def test_assigning_the_horizon_retunes_and_forgets(cls):
    policy, fresh = make(cls), cls(3, **parameters_of(cls) | {"horizon": 50_000})
    play(policy)
    policy.horizon = 50_000
    assert str(policy) == str(fresh)
    fresh.state.head["rng"] = policy.state.head["rng"]
    assert play(policy) == play(fresh)


@pytest.mark.parametrize("cls", [cls for cls in POLICIES if cls.arm_index])
def test_ties_are_broken_uniformly(cls):
    unforced = {"alpha0": 0} if cls is sn.MUCB else {}  # or it starts with the arms in order
    policy, draws = make(cls, seed=0, **unforced), 3000
    for choose in (policy.choice, lambda: policy.choiceWithRank(2)):
        counts = np.bincount([choose() for _ in range(draws)], minlength=3)
        assert np.abs(counts - draws / 3).max() < 4 * np.sqrt(draws * 2 / 9)


def test_ranks_and_multiple_choices_follow_the_indexes():
    policy = sn.SlidingWindowMOSS(3, window=3)
    for arm, reward in enumerate([0.2, 0.9, 0.5]):
        policy.getReward(arm, reward)
    assert [policy.choiceWithRank(rank) for rank in (1, 2, 3)] == [1, 2, 0]
    assert policy.choiceMultiple(2).tolist() == [1, 2]
    assert policy.estimatedBestArms(2).tolist() == [2, 1]
    assert policy.choiceFromSubSet(np.array([0, 2])) == 2
    with pytest.raises(ValueError, match="at least one arm"):
        policy.choiceFromSubSet([])


def test_an_overridden_index_is_used_and_leaves_the_memory_alone():
    class Contrary(sn.SlidingWindowMOSS):
        def computeIndex(self, arm):
            return -super().computeIndex(arm)

    policy = Contrary(2, window=2)
    policy.getReward(0, 0.1)
    policy.getReward(1, 0.9)
    assert [policy.choice(), policy.choice()] == [0, 0]
    assert indexes_of(policy).tolist() == [-0.1, -0.9]


def test_the_counters_cannot_be_overwritten_in_vain():
    with pytest.raises(ValueError, match="read-only"):
        sn.DTS(2).pulls[0] = 0
