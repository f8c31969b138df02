"""With no window: rewards that are missing, lost or slower for failures."""

import math

import numpy as np
import pytest

import smpy_nonstationary as sn
from benchmarks.traffic import after, regret, serve

from .test_router import learned

CLICKS, PAYMENTS = [0.02, 0.1, 0.04], [0.7, 0.9, 0.8]


def uniform_regret(rates, requests):
    return requests * (max(rates) - np.mean(rates))


@pytest.mark.parametrize(
    ("rates", "delay", "price"), [(CLICKS, 0, 1), (CLICKS, 300, 1e-3), (PAYMENTS, 0, 250)]
)
def test_successes_alone_find_the_best_arm_and_its_mean(rates, delay, price):
    router, arms = serve(rates, after(delay, None), 20_000, worth=lambda _: price)
    assert regret(rates, arms) < 0.25 * uniform_regret(rates, 20_000)
    error_of_1000 = math.sqrt(0.1 * 0.9 / 1000)
    assert router.estimates()[1] / price == pytest.approx(rates[1], abs=3 * error_of_1000)


def test_sales_alone_of_varying_amounts_are_averaged_over_all_requests():
    rng = np.random.default_rng(1)
    router, arms = serve(CLICKS, after(0, None), 30_000, worth=lambda _: rng.uniform(5, 15))
    assert np.mean(arms[15_000:] == 1) > 0.85
    assert router.estimates()[1] == pytest.approx(1.0, abs=0.3)


@pytest.mark.parametrize(("fast", "slow", "failure"), [(20, 1000, 0), (5, 200, 0), (20, 1000, -1)])
def test_late_failures_cost_no_more_than_if_successes_were_as_late(fast, slow, failure):
    def total(delay):
        settings = {"worth": lambda success: 1 if success else failure, "default_reward": failure}
        games = (serve(PAYMENTS, delay, seed=seed, **settings)[1] for seed in range(3))
        return sum(regret(PAYMENTS, arms) for arms in games)

    assert total(after(fast, slow)) < 1.25 * total(after(slow, slow))


@pytest.mark.parametrize(
    ("delay", "worth", "settings"),
    [
        (0, float, {}),
        (200, float, {}),
        (0, lambda success: success - 1000.0, {}),
        (0, lambda success: 1e6 + success, {}),
        (0, float, {"min_share": 0}),
    ],
)
def test_an_arm_that_stops_answering_loses_its_traffic_until_it_answers(delay, worth, settings):
    def outage(rng, t, arm, success):
        return None if arm == 1 and 3000 <= t < 7000 else delay

    _, arms = serve(PAYMENTS, outage, 15_000, worth, **settings)
    assert np.mean(arms[4000:7000] == 1) < 0.01
    assert np.mean(arms[12_000:] == 1) > 0.85


def test_silence_is_not_taken_for_a_default_reward_that_is_better_than_every_report():
    router, arms = serve(
        PAYMENTS, lambda rng, t, arm, _: None if arm == 1 else 0, 3000, lambda _: -5
    )
    assert np.mean(arms == 1) < 0.02
    assert learned(router)[1] == 0


def test_a_silent_arm_keeps_its_floor_and_is_chosen_if_it_alone_is_available():
    router, _ = serve(PAYMENTS, lambda rng, t, arm, _: None if arm == 1 and t > 2000 else 0, 4000)
    for copy in (router, sn.Router.from_json(router.to_json())):
        assert copy.shares(100)[1] == pytest.approx(0.01 / 3)
        assert copy.choose([1]) == (1, 1.0)
    router.remove_arm(0)
    router.add_arm(3)
    assert router.shares(100)[1] == pytest.approx(0.01 / 3)


@pytest.mark.parametrize("worth", [float, lambda success: 1000.0 + success, lambda s: s - 1000.0])
@pytest.mark.parametrize("delay", [0, 200])
def test_rewards_lost_at_random_are_not_counted(worth, delay):
    reported = np.zeros(3, int)

    def lossy(rng, t, arm, success):
        if rng.random() < 0.05:
            return None
        reported[arm] += t + delay < 10_000
        return delay

    router, arms = serve(PAYMENTS, lossy, worth=worth)
    assert learned(router) == reported.tolist()
    assert router.estimates()[1] == pytest.approx(worth(0) + 0.9, abs=0.03)
    assert regret(PAYMENTS, arms) < 0.15 * uniform_regret(PAYMENTS, 10_000)


@pytest.mark.parametrize("seed", range(4))
def test_the_slow_start_of_a_random_delay_is_not_taken_for_failures(seed):
    rates = [0.9, 0.97, 0.94]
    router, _ = serve(rates, lambda rng, *_: int(rng.geometric(1 / 300)), seed=seed)
    assert not router._pending._traffic.silence_fails
    assert router.estimates()[1] == pytest.approx(0.97, abs=0.02)


def test_failures_that_begin_to_be_reported_in_time_are_learned_as_they_come():
    router, _ = serve(PAYMENTS, after(0, None), 200)
    assert router._pending._traffic.silence_fails
    router = sn.Router.from_json(router.to_json())
    router.add_arm(3)
    for reward in (1, 0):
        router.observe(router.choose([3]).arm, reward)
    assert not router._pending._traffic.silence_fails


def test_a_batch_of_any_size_is_never_overdue():
    router = sn.Router(["a", "b"], seed=0)
    for size in (1, 1, 50, 5000, 10):
        for arm, _ in [router.choose() for _ in range(size)]:
            router.observe(arm, 1.0)
    assert sum(learned(router)) == 5062
    assert router.estimates() == {"a": 1.0, "b": 1.0}


def test_choices_that_nobody_answers_take_bounded_memory():
    router = sn.Router(["a", "b"], max_pending=100)
    for _ in range(1000):
        router.choose()
    assert sum(row["pending"] for row in router.summary()) == 100
    assert learned(router) == [0, 0]


def test_a_router_that_holds_successes_is_restored_whole():
    router, _ = serve(CLICKS, after(50, None), 3000)
    copies = router, sn.Router.from_json(router.to_json())
    for copy in copies:
        for t in range(1000):
            arm, _ = copy.choose()
            if t % 9 == 0:
                copy.observe(arm, 1.0)
    assert copies[0].to_json() == copies[1].to_json()
