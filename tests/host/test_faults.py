"""What a FaultyPolicyWarning says of a class is shown here by running that class."""

import inspect
import random
import warnings

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.engine.provenance import versions
from smpy_nonstationary.host import faults
from smpy_nonstationary.host.faults import FAULTS, warn_if_faulty
from smpy_nonstationary.host.modules import is_the_hosts

from SMPyBandits import Policies
from SMPyBandits.Policies.BasePolicy import BasePolicy
from SMPyBandits.Policies.CD_UCB import CD_IndexPolicy


@pytest.fixture(autouse=True)
def _with_the_hosts_numpy_state():
    with np.errstate(divide="ignore", invalid="ignore"):
        yield


def family(cls):
    return {cls}.union(*(family(child) for child in cls.__subclasses__() if is_the_hosts(child)))


def warning_about(cls):
    with warnings.catch_warnings(record=True, action="always") as caught:
        warn_if_faulty(cls)
    return "".join(str(warning.message) for warning in caught)


def started(cls, **params):
    np.random.seed(0)
    random.seed(0)
    known = {"horizon": 200, "max_nb_random_events": 1}
    accepted = {name for c in cls.__mro__ for name in inspect.signature(c.__init__).parameters}
    policy = cls(3, **{name: known[name] for name in accepted & set(known)}, **params)
    policy.startGame()
    return policy


def play(policy, rewards, steps):
    choices = []
    for _ in range(steps):
        choices.append(int(policy.choice()))
        policy.getReward(choices[-1], rewards[choices[-1]])
    return np.array(choices)


def feed(policy, arm, rewards):
    for reward in rewards:
        policy.getReward(arm, reward)
    return policy


def explored_arms(cls):
    """The arms that it plays when its inner policy is not asked."""
    given = {"proba_random_exploration": 0.5} if cls is CD_IndexPolicy else {}
    policy = started(cls, **given)
    policy.policy.choice = lambda: None
    arms = set()
    for policy.t in range(1, 2000):
        arms.add(policy.choice())
    return arms - {None}


def skips_the_last_arm(cls):
    return explored_arms(cls) == {0, 1}


def counts_stick(cls):
    policy = feed(started(cls), 0, [1.0] * 20)
    before = policy.discounted_rewards[0]
    feed(policy, 1, [1.0] * 20)
    return list(policy.discounted_pulls) == [1, 1, 0] and policy.discounted_rewards[0] == before


def discounts_the_wrong_arm(cls):
    policy = feed(feed(started(cls, gamma=0.5), 0, [1.0]), 1, [1.0])
    idle, played = (policy.posterior[arm].N[1] for arm in (0, 1))
    feed(policy, 1, [0.0])
    return [policy.posterior[arm].N[1] for arm in (0, 1)] == [idle, played * 0.5**3]


def overflows(cls):
    policy = started(cls, gamma=0.6)
    with np.errstate(over="ignore"):
        play(policy, [1.0, 0.0, 0.0], 4000)
    return np.isinf(policy.weights).any() and np.allclose(policy.trusts, 1 / 3)


def never_forgets(cls):
    return feed(started(cls), 0, [1.0] * 200).policy.pulls[0] == 200


def keeps_its_first_winner(cls):
    policy = started(cls)
    play(policy, [0.0, 0.0, 1.0], 300)
    play(policy, [0.0, 1.0, 0.0], 3000)
    return policy.batch_number > 5 and policy.current_exploitation_arm == 2


def plays_in_turn(cls):
    policy = started(cls)
    choices = play(policy, [0.0, 1.0, 0.0], 400)
    return policy.current_best_arm == 1 and list(np.bincount(choices[-90:])) == [30, 30, 30]


def restarts_on_a_full_window(cls):
    policy = started(cls, w=10)
    return [feed(policy, 0, [1.0] * n).last_update_time_tau for n in (9, 1)] == [0, 10]


def restarts_at_every_step(cls):
    return feed(started(cls, changePoints=[100]), 0, [1.0] * 20).policy.pulls[0] == 1


def keeps_its_weights(cls):
    alarmed, calm = started(cls), started(cls)
    alarmed.detect_change, calm.detect_change = (lambda arm: True), (lambda arm: False)
    for policy in (alarmed, calm):
        for arm in range(3):
            feed(policy, arm, [0.5])
        feed(policy, 0, [0.9] * 9)
    has_restarted = alarmed.last_restart_times[0] > 0
    return has_restarted and np.array_equal(alarmed.policy.weights, calm.policy.weights)


def watches_one_arm(cls):
    def notices(arm):
        policy = feed(started(cls), 0, [1.0] * 10)
        return feed(policy, arm, [1.0] * 100 + [0.0] * 100).last_restart_times.any()

    return notices(0) and not notices(1)


def raises(cls):
    for params in ({}, {"proba_random_exploration": 0.1}):
        with pytest.raises(AttributeError):
            play(started(cls, **params), [0.0, 1.0, 0.0], 50)
    return True


EVIDENCE = {
    "stick at 1": counts_stick,
    "K times": discounts_the_wrong_arm,
    "overflow": overflows,
    "never forgets": never_forgets,
    "first exploration": keeps_its_first_winner,
    "in turn": plays_in_turn,
    "window is full": restarts_on_a_full_window,
    "every step": restarts_at_every_step,
    "last arm": skips_the_last_arm,
    "reset its weights": keeps_its_weights,
    "only one of the arms": watches_one_arm,
    "never sets": raises,
}
LISTED = sorted(
    (cls for cls in family(BasePolicy) if any(c.__name__ in FAULTS for c in cls.__mro__)), key=str
)


@pytest.mark.parametrize("cls", LISTED, ids=lambda cls: cls.__name__)
def test_a_warning_says_only_what_running_the_class_shows(cls):
    warning = warning_about(cls)
    if "_With" in cls.__name__:  # tracking, or deterministic exploration
        assert not warning
        assert explored_arms(cls) == {0, 1, 2}
        return
    claims = [shows for words, shows in EVIDENCE.items() if words in warning]
    assert claims
    for shows in claims:
        assert shows(cls), shows.__name__


def test_the_list_names_real_classes_and_replacements():
    assert set(FAULTS) <= {cls.__name__ for cls in LISTED}
    assert {found[1] for found in FAULTS.values() if found} <= {None, *sn.__all__}


def test_a_users_subclass_is_not_called_the_hosts():
    class Mine(Policies.Exp3S):
        pass

    assert warning_about(Mine).startswith("Mine derives from SMPyBandits' Exp3S, which is not")


def test_a_host_that_has_mended_its_discounts_gets_no_warning(monkeypatch):
    def discounting_every_arm(self, arm, reward):
        BasePolicy.getReward(self, arm, reward)
        is_played = np.arange(self.nbArms) == arm
        self.discounted_pulls = self.gamma * self.discounted_pulls + is_played
        self.discounted_rewards = self.gamma * self.discounted_rewards + reward * is_played

    monkeypatch.setattr(Policies.DiscountedUCB, "getReward", discounting_every_arm)
    for cls in family(Policies.DiscountedUCB):
        assert not warning_about(cls)


def test_a_fault_is_not_asserted_of_a_host_with_another_source(monkeypatch):
    assert versions()["SMPyBandits source"] == faults.PYPI_SOURCE
    assert "may have mended" not in warning_about(Policies.Exp3S)
    monkeypatch.setattr(faults, "source_digest", lambda: "another")
    assert "may have mended" in warning_about(Policies.Exp3S)
