import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.results.statistics import mean_interval
from tests.helpers import coins, configuration, entry, indexes_of
from tests.naive import self_tuning as naive

OURS = entry(sn.SelfTuningBatchUCB)


def regrets(env, rival, repetitions):
    return sn.simulate(configuration([OURS, rival], env, env.horizon, repetitions)).final_regret[0]


def told(cls, env):
    return entry(cls, horizon=env.horizon, variation_budget=env.variation)


def choices_on(rewards, batch=50, arrives=lambda step, arm: True, outliers=()):
    """`rewards[t, k]`; at each step of `outliers`, that reward instead, whatever the arm."""
    policy, choices, outliers = sn.SelfTuningBatchUCB(rewards.shape[1], seed=0), [], dict(outliers)
    for start in range(0, len(rewards), batch):
        choices += [policy.choice() for _ in range(batch)]
        for step, arm in enumerate(choices[start:], start):
            if arrives(step, arm):
                policy.getReward(arm, outliers.get(step, rewards[step, arm]))
    return np.array(choices)


def rise(horizon, seed=0):
    """The last arm is the worst in the first half, and the best in the second."""
    means = sn.piecewise_means([[0.5, 0.4, 0.2], [0.5, 0.4, 0.8]], [0, horizon // 2], horizon)
    return np.asarray(means).T + np.random.default_rng(seed).normal(0, 0.4, (horizon, 1))


@pytest.mark.parametrize("rewards", [coins, lambda rng, n: 50 + 9 * rng.standard_t(2, n)])
@pytest.mark.parametrize("seed", range(4))
def test_the_indexes_match_the_naive_reference(rewards, seed):
    """Runs of choices and of rewards, some of them lost and some never asked for."""
    rng, K = np.random.default_rng(seed), 2 + seed
    policy, events, found, out = sn.SelfTuningBatchUCB(K, seed=seed), [], [], []
    while len(events) < 300:
        for _ in range(rng.geometric(0.8 / (1 + seed))):
            arm = policy.choiceFromSubSet(rng.choice(K, 2))
            out += [arm] * (rng.random() < 0.8)
            events.append((arm, None))
            found.append(indexes_of(policy).copy())
        for reward in rewards(
            rng, max(len(out) - rng.integers(seed + 1), 0) + (rng.random() < 0.2)
        ):
            events.append((out.pop(0) if out else int(rng.integers(K)), reward))
            policy.getReward(*events[-1])
            found.append(indexes_of(policy).copy())
    np.testing.assert_allclose(found, naive.indexes(K, events), rtol=1e-8)


@pytest.mark.parametrize("pool", [[-1.7e308, 1.7e308], [0.0, 5e-324], [0.0, 1e-300, 1e300]])
def test_rewards_at_the_ends_of_the_floats_leave_it_a_choice(pool):
    choices = choices_on(np.random.default_rng(0).choice(pool, (2000, 3)), batch=10)
    assert set(choices) == {0, 1, 2}


@pytest.mark.parametrize(("scale", "offset"), [(1000, 0), (1e200, 0), (1e-200, 0), (3, -1e6)])
def test_the_scale_and_the_offset_change_no_choice(scale, offset):
    assert np.array_equal(choices_on(scale * rise(2000) + offset), choices_on(rise(2000)))


@pytest.mark.parametrize("outlier", [1e12, -1e12])
@pytest.mark.parametrize("step", [0, 1, 3, 500])
def test_one_outlier_does_no_lasting_harm(step, outlier):
    rewards = np.array([0.2, 0.5, 0.8]) + np.random.default_rng(2).normal(0, 0.3, (2000, 1))
    assert (choices_on(rewards, outliers={step: outlier})[1000:] == 2).mean() > 0.95


def test_a_batch_is_shared_among_arms_that_it_cannot_tell_apart():
    env = sn.RestlessMAB(np.zeros((3, 2000)), sn.GaussianNoise(1), feedback=sn.Batched(1000))
    config = configuration([OURS, entry(sn.UCB1)], env, 2000, 30, record="choices")
    second_batches = sn.simulate(config).choices[0, :, :, 1000:]
    ours, instant = ([len(set(batch)) for batch in own] for own in second_batches)
    assert (set(ours), set(instant)) == ({3}, {1})


def test_exploration_waits_for_the_end_of_a_batch():
    batches = choices_on(rise(40_000)[:20_000], batch=500)[500:].reshape(-1, 2, 250)
    early, late = (batches != batches[:, :1, :1]).sum(axis=(0, 2))  # the first choice is greedy
    assert 3 * early < late


@pytest.mark.parametrize("batch", [1, 50])
def test_an_arm_whose_rewards_never_come_is_neither_starved_nor_flooded(batch):
    choices = choices_on(rise(20_000), batch, lambda step, arm: arm != 2 or step > 15_000)
    assert 0 < (choices[10_000:15_000] == 2).mean() < 0.05
    assert (choices[18_000:] == 2).mean() > 0.9


def test_it_still_follows_a_rise_when_a_third_of_the_rewards_are_lost():
    is_kept = np.random.default_rng(1).random(20_000) > 1 / 3
    choices = choices_on(rise(20_000), arrives=lambda step, arm: is_kept[step])
    assert (choices[2000:10_000] == 0).mean() > 0.8
    assert (choices[14_000:] == 2).mean() > 0.9


def test_without_noise_it_still_finds_an_arm_that_rose_unseen():
    rewards = np.asarray(sn.piecewise_means([[0.5, 0.2], [0.5, 0.8]], [0, 3000], 6000)).T
    choices = choices_on(rewards)
    assert choices[100:3000].mean() < 0.02
    assert choices[5000:].mean() > 0.98


@pytest.mark.parametrize("feedback", [sn.Batched(100), sn.Delayed(100)], ids=repr)
def test_it_has_under_half_the_regret_of_sw_moss_when_rewards_are_late(feedback):
    env = sn.RestlessMAB(sn.sinusoidal_means(3, 50_000), sn.BernoulliNoise(), feedback=feedback)
    ours, unaware = regrets(env, told(sn.SlidingWindowMOSS, env), 10)
    assert mean_interval(ours - unaware / 2).high < 0


def test_the_two_names_are_one_rule():
    env = sn.RestlessMAB(sn.sinusoidal_means(3, 900), sn.BernoulliNoise(), feedback=sn.Batched(30))
    np.testing.assert_array_equal(*regrets(env, entry(sn.SelfTuningUCB), 3))


def test_a_far_worse_arm_costs_less_than_with_sw_moss():
    means = sn.piecewise_means([[0.5, 0.3, -100], [0.5, 0.7, -100]], [0, 5000], 10_000)
    env = sn.RestlessMAB(means, sn.GaussianNoise(0.5))
    ours, reference = regrets(env, told(sn.SlidingWindowMOSS, env), 40)
    assert mean_interval(ours - reference).high < 0
