"""Whatever is assigned to a policy, or passed to it, takes effect or is refused."""

import copy
import inspect
import warnings

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import indexes_of
from tests.policies.test_generic import each_policy, make, parameters_of, play, with_features

pytestmark = pytest.mark.filterwarnings(
    "ignore::smpy_nonstationary.GuaranteeWarning", "ignore::smpy_nonstationary.ClippedRewardWarning"
)
OTHER_VALUES = {"nbArms": 5, "lower": -1.0, "a": 2.0, "horizon": 77, "window": 8, "period": 9}
OTHER_VALUES |= {"warmup": 5, "restart": "local", "exact": True, "change_points": (4, 9)}
OTHER_VALUES |= {"dimension": 1}


def assignable(cls):
    """As an attribute, `index` is the host's array of indexes, and not the parameter."""
    return set(inspect.signature(cls).parameters) - {"index"}


def is_alike(first, second):
    return str(first) == str(second) and all(map(np.array_equal, first.state, second.state))


@each_policy
@pytest.mark.parametrize("steps", [0, 30])
def test_each_parameter_takes_effect_or_is_refused(cls, steps):
    for name in assignable(cls) - {"seed"}:
        policy, value = make(cls, seed=1), OTHER_VALUES.get(name, 0.7)
        play(policy, steps)
        policy.choice()
        before = copy.deepcopy(policy)
        try:
            setattr(policy, name, value)
        except ValueError:
            with pytest.raises(ValueError, match=name):  # as the constructor would
                make(cls, **{name: value})
            assert is_alike(policy, before), name
            continue
        fresh = cls(**{"nbArms": 3, **parameters_of(cls), name: value})
        with warnings.catch_warnings(action="ignore"):
            with_features(fresh).state.head["rng"] = with_features(policy).state.head["rng"]
        assert is_alike(policy, fresh), name
        assert play(policy, 20) == play(fresh, 20), name


@each_policy
def test_a_bad_value_is_refused_and_changes_nothing(cls):
    policy = make(cls)
    play(policy, 10)
    before = copy.deepcopy(policy)
    for name in assignable(cls):
        for value in (np.nan, "1", 1 if name == "exact" else True):
            with pytest.raises(ValueError, match=name):
                setattr(policy, name, value)
    assert is_alike(policy, before)


@pytest.mark.parametrize("name", ["bounded_rewards", "tau", "t", "pulls"])
def test_what_could_have_no_effect_is_refused(name):
    with pytest.raises(AttributeError, match=f"{name}.* (cannot be assigned|has no setter)"):
        setattr(sn.SlidingWindowMOSS(3, window=9), name, 1)


@pytest.mark.parametrize("name", ["variation_budget", "breakpoints"])
def test_a_measure_of_change_beside_a_given_window_is_refused(name):
    with pytest.raises(ValueError, match=f"or window alone; it got {name}=1"):
        setattr(sn.SlidingWindowMOSS(3, window=9), name, 1)


def test_forgetting_warns_unless_a_new_game_is_started():
    policy = sn.SlidingWindowMOSS(3, window=9, seed=0)
    play(policy, 20)
    policy.eta = 0.6  # as it was
    assert policy.t == 20
    policy.nbArms = 4
    with pytest.warns(UserWarning, match="nbArms made SlidingWindowMOSS forget its 20 rewards"):
        policy.getReward(3, 1.0)
    assert policy.pulls.tolist() == [0, 0, 0, 1]
    with warnings.catch_warnings(action="error"):
        policy.eta = 5
        policy.startGame()
        assert play(policy) == play(sn.SlidingWindowMOSS(4, window=9, eta=5, seed=0))


def test_a_seed_restarts_the_draws_and_keeps_the_rewards():
    policy, twin = sn.DTS(3, seed=1), sn.DTS(3, seed=2)
    for each in (policy, twin):
        each.getReward(0, 1.0)
    policy.choice()
    policy.seed = 2
    assert play(policy) == play(twin)


class HandWritten(sn.UCB1):
    def __init__(self, nbArms, level=0.0, epsilon=0.5):
        self.level = level
        super().__init__(nbArms, seed=0)
        self.epsilon = epsilon

    def new_state(self):
        return self.allocate({"level": float(self.level)}, {})


class Decaying(HandWritten):
    def getReward(self, arm, reward):
        super().getReward(arm, reward)
        self.seen = getattr(self, "seen", 0) + 1
        self.epsilon *= 0.5


@pytest.mark.parametrize("cls", [HandWritten, Decaying])
def test_an_argument_of_a_hand_written_constructor_takes_effect(cls):
    policy = cls(3)
    play(policy, 10)
    policy.note = policy.__cachedstr__ = "free"
    assert policy.t == 10
    policy.level = 7
    with pytest.warns(UserWarning, match=f"level made {cls.__name__} forget"):
        assert policy.state.head["level"] == 7


def test_a_step_in_python_may_change_what_its_kernels_do_not_have():
    policy = Decaying(3)
    play(policy, 10)
    assert (policy.t, policy.seen, policy.epsilon) == (10, 10, 0.5**11)


@pytest.mark.parametrize("reads_the_state", [False, True])
def test_a_subclass_overwrites_our_parameters_in_its_constructor(reads_the_state):
    class Greedy(sn.SlidingWindowMOSS):
        eta: float = sn.parameter(0.6, at_least=0)

        def __init__(self, nbArms):
            super().__init__(nbArms, window=50)
            self.size = self.state.nbytes if reads_the_state else None
            self.eta = 0.0

    policy = Greedy(1)
    policy.getReward(0, 0.25)
    assert policy.computeIndex(0) == 0.25


@sn.kernel
def least_rewarded(s, arm):
    return -s.arms[arm].rewards


def test_a_kernel_or_a_method_assigned_in_mid_game_is_used():
    policy = sn.UCB1(3)
    for arm, reward in enumerate([0.5, 0.9, 0.1]):
        policy.getReward(arm, reward)
    assert policy.choice() == 1
    policy.arm_index = least_rewarded
    assert (policy.choice(), policy.t) == (2, 3)
    policy.computeIndex = lambda arm: -arm
    assert policy.choice() == 0
    with pytest.raises(AttributeError, match="arm_index cannot be assigned on a FEWA"):
        sn.FEWA(3).arm_index = least_rewarded


def test_an_assigned_state_is_played_or_refused():
    policy = sn.UCB1(3)
    play(policy, 10)
    policy.state = policy.new_state()
    policy.getReward(0, 1.0)
    assert policy.pulls.tolist() == [1, 0, 0]
    with pytest.raises(ValueError, match="state must be what allocate returns for 3 arms"):
        policy.state = sn.UCB1(2).state


def test_a_shallow_copy_cannot_fill_its_originals_memory():
    policy = sn.RAWUCB(1)
    policy.getReward(0, 1.0)
    before = indexes_of(policy)
    play(copy.copy(policy), 60)
    assert (policy.t, indexes_of(policy)) == (1, before)


@each_policy
def test_a_mask_of_booleans_is_a_subset(cls):
    policy = make(cls)
    for mask in (
        [False, False, True],
        np.array([False, False, True]),
        (arm == 2 for arm in range(3)),
    ):
        assert policy.choiceFromSubSet(mask) == 2


@pytest.mark.parametrize("subset", [[True], [True, 2, 0], [False] * 3, [True] * 4, 2, None])
def test_any_other_subset_is_refused(subset):
    with pytest.raises(ValueError, match="availableArms must be"):
        sn.UCB1(3).choiceFromSubSet(subset)


@pytest.mark.parametrize("bad", [np.True_, 1.5, -1, 4, "1"])
@pytest.mark.parametrize(
    "method", ["getReward", "computeIndex", "choiceWithRank", "choiceMultiple"]
)
def test_an_arm_or_a_rank_is_an_integer_in_range(method, bad):
    with pytest.raises(ValueError, match=r"(arm|rank|nb) must be"):
        getattr(sn.UCB1(3), method)(bad, *[1.0] * (method == "getReward"))


def test_pythons_booleans_are_still_the_arms_0_and_1():
    policy = sn.UCB1(2)
    policy.getReward(True, 1.0)
    assert policy.pulls.tolist() == [0, 1]


@each_policy
def test_a_wrong_call_names_the_users_class(cls):
    for named in (cls, type("Mine", (cls,), {})):
        with pytest.raises(TypeError, match=f"^{named.__name__}: .*'widow'. It takes nbArms"):
            make(named, widow=3)


def test_restarts_add_up_from_kernels_and_from_python():
    assert sn.UCB1(2).restarts == 0
    policy = sn.GLRKLUCB(1, horizon=1000)
    for step in range(200):
        policy.getReward(0, step // 50 % 2)
        if step == 99:
            assert policy.restarts == 1
            policy.restarts += 1
    assert (policy.restarts, policy.t) == (4, 200)
    policy.restarts = 0
    policy.startGame()
    assert policy.restarts == 0


def test_a_subclass_may_have_restarts_of_its_own():
    class Listing(sn.UCB1):
        def startGame(self):
            self.restarts = [*(self.restarts or []), self.t]
            super().startGame()

    policy = Listing(2)
    policy.getReward(0, 1.0)
    policy.startGame()
    assert copy.deepcopy(policy).restarts == [1]
