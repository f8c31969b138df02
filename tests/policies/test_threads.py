"""One live policy, called from several threads at once."""

import copy
import pickle
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.policies.test_generic import each_policy, make


def at_once(*works):
    """Run each in its own thread, switching often. A hang fails the test, not the whole run."""
    errors, barrier, interval = [], threading.Barrier(len(works)), sys.getswitchinterval()

    def run(work):
        barrier.wait()
        try:
            work()
        except Exception as error:
            errors.append(error)

    threads = [threading.Thread(target=run, args=(work,), daemon=True) for work in works]
    sys.setswitchinterval(1e-6)
    try:
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join(120)
    finally:
        sys.setswitchinterval(interval)
    assert not any(thread.is_alive() for thread in threads)
    assert not errors


@each_policy
def test_no_reward_is_lost_from_the_first_call_on(cls):
    policy = make(cls)
    ranked = (lambda: policy.choiceWithRank(2)) if cls.arm_index else policy.choice

    def player(choose):
        def work():
            for step in range(400):
                policy.getReward(choose(), step % 2)

        return work

    def copier():
        for _ in range(20):
            for twin in (pickle.loads(pickle.dumps(policy)), copy.deepcopy(policy)):
                assert twin.t == twin.pulls.sum()
                twin.getReward(twin.choice(), 1.0)

    subset = lambda: policy.choiceFromSubSet([0, 2])  # noqa: E731
    at_once(*map(player, [policy.choice, policy.choice, subset, ranked]), copier)
    assert (policy.t, policy.pulls.sum(), policy.rewards.sum()) == (1600, 1600, 800)


@pytest.mark.parametrize("cls", [sn.SelfTuningUCB, sn.SlidingWindowMOSS, sn.RAWUCB])
def test_threads_leave_the_state_that_one_thread_would(cls):
    shared, alone = make(cls, seed=0), make(cls, seed=0)

    def feed(policy):
        for _ in range(2000):
            policy.getReward(1, 0.5)

    for policy in (shared, alone):
        for reward in (0.0, 1.0, 0.25, 0.75):
            policy.getReward(0, reward)
    at_once(*[lambda: feed(shared)] * 4)
    for _ in range(4):
        feed(alone)
    assert all(map(np.array_equal, shared.state, alone.state))


def test_a_step_waits_while_another_thread_is_inside_a_call():
    inside, release = threading.Event(), threading.Event()

    class Slow(sn.UCB1):
        def computeIndex(self, arm):
            inside.set()
            release.wait(60)
            return float(self.t)

    policy = Slow(2)
    policy.getReward(0, 1.0)
    with ThreadPoolExecutor(1) as other:
        other.submit(policy.computeAllIndex)
        assert inside.wait(60)
        threading.Timer(0.05, release.set).start()
        policy.getReward(0, 1.0)
    assert (policy.index.tolist(), policy.t) == ([1, 1], 2)


def test_a_probability_stays_with_its_reward():
    policy, steps = sn.Rexp3(2, period=10**8), 1000

    def feed(arm, probability):
        for _ in range(steps):
            policy.getReward(arm, 1.0, probability=probability)

    at_once(*[lambda: feed(0, 0.1), lambda: feed(1, 0.9)] * 2)
    expected = 2 * steps * policy.gamma / (2 * np.array([0.1, 0.9]))
    np.testing.assert_allclose(policy.state.arms["log_weight"], expected)


def test_each_thread_reads_the_probability_of_its_own_choice():
    policy = sn.Rexp3(4, period=100)
    with ThreadPoolExecutor(1) as other:
        other.submit(policy.choiceFromSubSet, [0, 1]).result()
        assert policy.last_probability == pytest.approx(0.5)  # this thread has made none
        policy.choice()
        assert other.submit(lambda: policy.last_probability).result() == pytest.approx(0.5)
        other.submit(policy.choiceFromSubSet, [3]).result()
        assert policy.last_probability == pytest.approx(0.25)


@pytest.mark.filterwarnings("ignore:assigning nbArms")
def test_a_game_may_be_restarted_or_resized_meanwhile():
    policy = sn.RAWUCB(3)

    def player():
        for _ in range(1000):
            policy.getReward(min(policy.choice(), 1), 1.0)
            twin = copy.copy(policy)
            assert twin.pulls.max() <= twin.state.table.shape[1]

    def restarter():
        for round_ in range(200):
            policy.startGame()
            policy.nbArms = 2 + round_ % 5

    at_once(player, player, restarter)
    assert policy.t == policy.pulls.sum() == policy.rewards.sum()
