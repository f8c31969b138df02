"""Decisions with ids, and their attribution window."""

import copy
import json
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import smpy_nonstationary as sn
from benchmarks.traffic import Clock, after, regret, serve

from .test_router import learned
from .test_stored import edited, through_a_database

RATES = [0.7, 0.9, 0.8]


def windowed(arms=("a", "b"), **settings):
    clock = Clock(1000.0)
    return sn.Router(arms, seed=0, window=60, clock=clock, **settings), clock


def test_a_decision_is_a_pair_with_an_id():
    decision = windowed()[0].choose(["b"])
    assert decision == ("b", 1.0) == (decision.arm, decision.probability)
    assert pickle.loads(pickle.dumps(decision)).id == decision.id


def test_rewards_add_up_and_are_learned_when_the_window_closes():
    router, clock = windowed(default_reward=-2.5)
    sold, _ = router.choose(["a"]), router.choose(["b"])
    clock.now += 59.5
    assert router.resolve(sold.id, 12.5)
    assert router.resolve(sold.id, -2)
    assert [(row["trials"], row["pending"]) for row in router.summary()] == [(0, 1), (0, 1)]
    clock.now += 0.5
    assert not router.resolve(sold.id, 100)
    assert not router.resolve("never given", 100)
    assert router.estimates() == {"a": 10.5, "b": -2.5}
    assert [(row["trials"], row["pending"]) for row in router.summary()] == [(1, 0), (1, 0)]


@pytest.mark.parametrize("delays", [(20, 999), (999, 20), (20, None)])
def test_it_learns_as_from_every_reward_after_one_delay(delays):
    _, arms = serve(RATES, after(*delays), 5000, window=1000)
    assert arms.tolist() == serve(RATES, after(999, 999), 5000)[1].tolist()


def test_observe_warns_while_decisions_are_open_as_they_would_close_with_no_reward():
    router, _ = windowed()
    router.observe("a", 1.0)
    arm, _ = router.choose()
    router.observe_counts(arm, 5, 10)
    with pytest.warns(RuntimeWarning, match="to resolve") as caught:
        router.observe(arm, 1.0)
    assert caught[0].filename == __file__


def test_clicks_alone_give_the_click_rates():
    router, arms = serve([0.02, 0.1, 0.04], after(5, None), window=10)
    assert np.mean(arms == 1) > 0.85
    assert router.estimates()[1] == pytest.approx(0.1, abs=0.02)


def test_an_arm_that_stops_answering_loses_its_traffic():
    _, arms = serve(RATES, lambda rng, t, arm, _: None if arm == 1 and t > 3000 else 3, window=50)
    assert regret([0.7, 0, 0.8], arms[3200:]) < 0.03 * len(arms[3200:])


def test_no_time_passes_while_the_clock_jumps_back():
    router, clock = windowed()
    first = router.choose()
    clock.now += 30
    second = router.choose()
    clock.now -= 10**6
    third = router.choose()
    for expected in ([False, True, True], [False, False, False]):
        router = sn.Router.from_json(router.to_json(), clock=clock)
        clock.now += 30
        assert [router.resolve(each.id, 1) for each in (first, second, third)] == expected


RESTARTS = {
    "database": lambda r, clock: sn.Router.from_json(through_a_database(r.to_json()), 5, clock),
    "copy": lambda r, clock: copy.copy(r),
}


@pytest.mark.parametrize("how", RESTARTS)
def test_a_restart_keeps_the_open_decisions_and_repeats_no_id(how):
    router, clock = windowed(default_reward=-1)
    old = router.choose(["b"])
    clock.now += 40
    recent = router.choose(["a"])
    router.resolve(recent.id, 0.0)
    restarted, lost = RESTARTS[how](router, clock), router.choose()
    clock.now += 30
    assert not restarted.resolve(old.id, 1)
    assert restarted.resolve(recent.id, 7)
    clock.now += 30
    assert restarted.estimates() == {"a": 7, "b": -1}
    assert restarted.choose().id not in (old.id, recent.id, lost.id)
    assert not restarted.resolve(lost.id, 1)


def test_a_pickle_keeps_the_clock():
    router, _ = windowed()
    decision = router.choose()
    assert pickle.loads(pickle.dumps(router)).resolve(decision.id, 1)


def test_a_retired_arms_decisions_teach_no_other_arm_even_of_its_name():
    router, clock = windowed(["a", "b", "c"])
    decisions = [router.choose([arm]) for arm in "abc"]
    router.remove_arm("a")
    router.add_arm("a")
    router = sn.Router.from_json(edited(router.to_json(), arms=["b", "renamed", "a"]), clock=clock)
    assert all(router.resolve(each.id, reward) for reward, each in enumerate(decisions))
    clock.now += 60
    assert router.estimates() == pytest.approx({"b": 1, "renamed": 2, "a": math.nan}, nan_ok=True)


def test_beyond_max_pending_the_oldest_close_early_with_a_warning():
    router, _ = windowed(max_pending=100)
    decisions = [router.choose() for _ in range(100)]
    assert router.resolve(decisions[0].id, 1)
    with pytest.warns(RuntimeWarning, match="max_pending=100"):  # noqa: PT031
        decisions += [router.choose() for _ in range(200)]
        is_open = router.resolve(decisions[199].id, 1)
    assert not is_open
    assert router.resolve(decisions[200].id, 1)
    assert len(json.loads(router.to_json())["pending"]["open.id"]) == 100
    assert sum(learned(router)) == 200


def test_threads_lose_no_decision_and_no_reward():
    router, clock = windowed(["a"])
    shared = router.choose()

    def work(_):
        return [(router.choose().id, router.resolve(shared.id, 1)) for _ in range(2000)]

    with ThreadPoolExecutor(4) as pool:
        made = {pair for pairs in pool.map(work, range(4)) for pair in pairs}
    assert len(made) == 8000
    assert json.loads(router.to_json())["pending"]["open.reward"][0] == 8000
    clock.now += 60
    assert learned(router) == [8001]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r, d: r.resolve(d, 1), "decision_id must be a decision's id"),
        (lambda r, d: r.resolve(int(d.id), 1), "which is a string"),
        (lambda r, d: r.resolve(d.id, math.nan), "reward must be a finite number"),
        (lambda r, d: r.resolve(d.id, 1e308), "sum of a decision's rewards must be finite"),
        (lambda r, d: sn.Router(["a"]).resolve(d.id, 1), "needs a Router with a window"),
        (lambda r, d: sn.Router(["a"], window=0), "window must be a finite number > 0"),
        (lambda r, d: sn.Router(["a"], default_reward=None), "default_reward must be a finite"),
        (lambda r, d: sn.Router(["a"], max_pending=0), "max_pending must be an integer >= 1"),
        (lambda r, d: sn.Router(["a"], clock=5.0), "clock must be a function"),
        (
            lambda r, d: sn.Router(["a"], window=1, clock=Clock(math.nan)).choose(),
            "clock's reading",
        ),
        (lambda r, d: sn.Router.from_json(edited(r.to_json(), window=None)), "gain or lose"),
        (lambda r, d: sn.Router.from_json(r.to_json().replace(d.id, "1")), "checksum"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    router, _ = windowed()
    decision = router.choose()
    router.resolve(decision.id, 1e308)
    before = router.to_json()
    with pytest.raises(ValueError, match=message):
        call(router, decision)
    assert router.to_json() == before
