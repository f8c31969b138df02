import collections
import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import smpy_nonstationary as sn
from benchmarks.router import Floored

MEANS = {"north": 0.6, "south": 0.55, "east": 0.3}


def play(router, batches=20, size=50, seed=0, means=MEANS, available=lambda rng: None):
    """Each choice as (arm, probability). A batch's rewards come in a random order."""
    rng, log = np.random.default_rng(seed), []
    for _ in range(batches):
        log += [router.choose(available(rng)) for _ in range(size)]
        for place in rng.permutation(size):
            arm = log[-1 - place][0]
            router.observe(arm, rng.random() < means[arm])
    return log


def learned(router):
    return [row["trials"] for row in router.summary()]


def trained(**more):
    router = sn.Router(MEANS, seed=0, **more)
    play(router)
    return router


def test_the_shares_of_100_000_choices_match_the_returned_probabilities():
    """If they are true, 1/p summed over an arm's choices estimates the requests it was open for."""
    offers = []

    def available(rng):
        offers.append([None, ("north", "east"), ("south", "east")][rng.integers(3)])
        return offers[-1]

    log = play(sn.Router(MEANS, 0.05, seed=1), 1000, 100, available=available)
    assert min(probability for _, probability in log) == 0.05
    for name in MEANS:
        weights = np.array(
            [
                (arm == name) / probability
                for (arm, probability), offer in zip(log, offers, strict=True)
                if name in (offer or MEANS)
            ]
        )
        assert abs(weights.mean() - 1) < 4 * weights.std() / math.sqrt(len(weights))
    assert all(arm in (offer or MEANS) for (arm, _), offer in zip(log, offers, strict=True))


def test_with_no_floor_it_chooses_as_its_policy_does():
    router, policy = sn.Router(range(3), 0, seed=0), sn.SelfTuningBatchUCB(3, seed=0)
    rng = np.random.default_rng(0)
    for _ in range(40):
        arms = []
        for _ in range(25):
            policy.computeAllIndex()
            leaders = np.flatnonzero(policy.index == policy.index.max())
            arm, probability = router.choose()
            assert arm in leaders
            assert probability == 1 / len(leaders)
            arms.append(policy.choiceFromSubSet([arm]))
        for arm in arms:
            reward = rng.normal(arm / 5)
            router.observe(arm, reward)
            policy.getReward(arm, reward)
    assert list(router.estimates().values()) == policy.estimated_means.tolist()


@pytest.mark.parametrize("available", [None, ["south", "east"]])
def test_shares_are_the_mean_probabilities_of_the_next_choices_and_change_nothing(available):
    router = trained(min_share=0.1)
    before, shares = router.to_json(), router.shares(20_000, available)
    assert router.to_json() == before
    assert list(shares) == list(available or MEANS)
    assert sum(shares.values()) == pytest.approx(1)
    assert min(shares.values()) >= 0.1
    counts = collections.Counter(router.choose(available)[0] for _ in range(20_000))
    for arm, share in shares.items():
        assert abs(counts[arm] / 20_000 - share) < 4 * math.sqrt(share * (1 - share) / 20_000)


def test_counts_alone_follow_an_outage_and_its_end():
    router, rng, best = sn.Router(MEANS, seed=0), np.random.default_rng(0), []
    for hour in range(60):
        means = {"north": 0.5 if 20 <= hour < 40 else 0.95, "south": 0.85, "east": 0.7}
        shares = router.shares(2000)
        for arm, trials in zip(shares, rng.multinomial(2000, list(shares.values())), strict=True):
            router.observe_counts(arm, rng.binomial(trials, means[arm]), trials)
        best.append(shares[max(means, key=means.get)])
    assert np.reshape(best, (3, 20))[:, 5:].mean(axis=1).min() > 0.85
    assert router.estimates()["north"] == pytest.approx(0.95, abs=0.02)


@pytest.mark.parametrize(
    ("better", "worse", "trials"),
    [(1000, 0, 1000), (1000, 900, 1000), (30, 0, 1000), (950_000, 940_000, 10**6)],
)
@pytest.mark.parametrize("order", [1, -1])
def test_first_counts_are_taken_at_their_word_in_either_order(better, worse, trials, order):
    router = sn.Router(["a", "b"], seed=0)
    for arm, successes in [("a", better), ("b", worse)][::order]:
        router.observe_counts(arm, successes, trials)
    router.observe_counts("a", 0, 0)
    assert router.estimates() == pytest.approx({"a": better / trials, "b": worse / trials})
    assert router.shares(1000)["a"] > 0.5


def test_steady_counts_are_pooled():
    router, rng = sn.Router(["a"], seed=0), np.random.default_rng(0)
    for _ in range(200):
        router.observe_counts("a", rng.binomial(500, 0.9), 500)
    error_of_one = math.sqrt(0.9 * 0.1 / 500)
    assert router.estimates()["a"] == pytest.approx(0.9, abs=error_of_one / 2)


def test_a_count_of_one_is_a_single_reward():
    counted, single = trained(), trained()
    for step in range(50):
        arm, reward = list(MEANS)[step % 3], step % 2
        counted.observe_counts(arm, reward, 1)
        single.observe(arm, reward)
    assert counted.to_json() == single.to_json()


@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e-6, 0), (1e6, 0), (1, -1000)])
def test_totals_alone_follow_a_swap_at_any_scale(scale, offset):
    router, rng, best = sn.Router(["a", "b", "c"], seed=0), np.random.default_rng(0), []
    for hour in range(80):
        rates = {"a": 0.1 if hour < 40 else 0.03, "b": 0.06, "c": 0.03}
        shares = router.shares(5000)
        for arm, trials in zip(shares, rng.multinomial(5000, list(shares.values())), strict=True):
            total = scale * 40 * rng.binomial(trials, rates[arm]) + offset * trials
            router.observe_counts(arm, total=total, trials=trials)
        best.append(shares[max(rates, key=rates.get)])
    assert np.reshape(best, (2, 40))[:, 10:].mean(axis=1).min() > 0.85
    assert (router.estimates()["b"] - offset) / scale == pytest.approx(2.4, abs=0.4)


def test_first_totals_are_taken_at_their_word():
    router = sn.Router(["a", "b"], seed=0)
    router.observe_counts("a", total=4310.0, trials=1000)
    assert router.estimates()["a"] == pytest.approx(4.31)
    router.observe_counts("b", total=-50, trials=100)
    assert router.estimates() == pytest.approx({"a": 4.31, "b": -0.5})
    assert np.isnan([row["ci_low"] for row in router.summary()]).all()  # no noise has been seen


@pytest.mark.parametrize("nbArms", [40, 60, 200])
def test_one_far_better_arm_among_many_gets_nearly_all_the_traffic(nbArms):
    router = sn.Router(range(nbArms), seed=0)
    log = play(router, 300, 100, means=[0.9] + [0.1] * (nbArms - 1))
    assert np.mean([arm == 0 for arm, _ in log[10_000:]]) > 0.9
    assert min(probability for _, probability in log) == 0.01 / nbArms


def test_a_seldom_played_arms_rare_prizes_count_in_its_estimate():
    """5% × $10 against 0.5% × $200, which gets one request in ten."""
    router, rng = sn.Router(["small", "large"], seed=0), np.random.default_rng(0)
    for step, coin in enumerate(rng.random(100_000).tolist()):
        arm, price, rate = ("small", 10, 0.05) if step % 10 else ("large", 200, 0.005)
        router.observe(arm, price * (coin < rate))
    error_of_10_000 = 200 * math.sqrt(0.005 / 10_000)
    assert router.estimates()["large"] == pytest.approx(1.0, abs=3 * error_of_10_000)


def test_the_default_floor_is_shared_among_the_available_arms():
    router = trained()
    assert router.min_share is None
    assert min(router.shares(1).values()) == pytest.approx(0.01 / 3)
    assert min(router.shares(1, ["north", "east", "east"]).values()) == pytest.approx(0.01 / 2)


def test_the_summary_has_a_row_for_each_arm():
    router = sn.Router(["a", "b", "c"], seed=0)
    router.observe_counts("a", 900, 1000)
    router.observe_counts("b", 90, 100)
    router.choose(["b"])
    a, b, c = rows = router.summary()
    assert list(a) == ["arm", "trials", "pending", "estimate", "ci_low", "ci_high", "share"]
    assert [tuple(row.values())[:3] for row in rows] == [("a", 1000, 0), ("b", 100, 1), ("c", 0, 0)]
    for row in (a, b):
        half = 1.96 * math.sqrt(0.9 * 0.1 / row["trials"])
        assert (0.9 - row["ci_low"], row["ci_high"] - 0.9) == pytest.approx((half, half), rel=0.05)
    assert np.isnan([c["estimate"], c["ci_low"], c["ci_high"]]).all()
    assert {row["arm"]: row["share"] for row in rows} == router.shares(1000)


def test_the_summarys_intervals_cover_the_means():
    covered = []
    for seed in range(30):
        router = sn.Router(MEANS, seed=seed)
        play(router, 40, seed=seed)
        covered += [row["ci_low"] < MEANS[row["arm"]] < row["ci_high"] for row in router.summary()]
    assert np.mean(covered) > 0.95 - 3 * math.sqrt(0.95 * 0.05 / len(covered))


def test_rewards_that_came_before_any_varied_are_not_lost():
    router = sn.Router(["a", "b"], seed=0)
    for _ in range(300):
        router.observe("a", 1)
    assert router.estimates() == pytest.approx({"a": 1, "b": math.nan}, nan_ok=True)
    for step in range(300):
        router.observe("b", step % 5 > 0)
    assert router.estimates()["a"] == pytest.approx(1)
    assert router.shares(1000)["a"] > 0.9


def test_a_new_arm_is_tried_at_once_and_a_retired_one_never_again():
    router = trained()
    before = router.estimates()
    router.add_arm("west")
    router.remove_arm("north")
    assert router.arms == ("south", "east", "west")
    assert router.estimates() == pytest.approx(
        {"south": before["south"], "east": before["east"], "west": math.nan}, nan_ok=True
    )
    assert router.shares(1)["west"] == pytest.approx(1 - 0.02 / 3)
    arms = [arm for arm, _ in play(router, means=MEANS | {"west": 0.9})]
    assert "north" not in arms
    assert arms[500:].count("west") > 450


def test_a_new_arm_that_is_slow_to_answer_does_not_take_all_the_traffic():
    router = trained()
    router.add_arm("west")
    assert router.shares(20_000)["west"] < 0.05


def test_the_only_arm_with_an_estimate_may_retire():
    router = sn.Router(["a", "b", "c"], seed=0)
    router.observe_counts("a", 50, 100)
    router.remove_arm("a")
    assert router.shares(100) == pytest.approx({"b": 0.5, "c": 0.5})


def test_a_retired_arm_takes_the_rewards_that_it_owes_and_no_more():
    router = trained()
    for _ in range(5):
        assert router.choose(["east"]) == ("east", 1)
    router.remove_arm("east")
    router, estimates = sn.Router.from_json(router.to_json()), router.estimates()
    router.observe("east", 1)
    with pytest.raises(ValueError, match="no arm 'east'"):
        router.observe_counts("east", 2, 5)
    router.observe_counts("east", 2, 4)
    assert router.estimates() == estimates
    with pytest.raises(ValueError, match="no arm 'east'"):
        router.observe("east", 1)


def test_names_stay_as_they_are_given():
    names = ["1", 1, "", "=é\n", np.str_("n"), np.int64(7)]
    restored = sn.Router.from_json(sn.Router(names).to_json()).arms
    assert restored == ("1", 1, "", "=é\n", "n", 7)
    assert list(map(type, restored[-2:])) == [str, int]
    assert sn.Router(set("hgfedcba")).arms == tuple("abcdefgh")


def test_the_floor_may_be_assigned():
    router = trained()
    router.min_share = 1 / 3
    assert router.choose()[1] == pytest.approx(1 / 3)
    with pytest.raises(ValueError, match="min_share must be at most 1/4, for 4 arms"):
        router.add_arm("west")
    with pytest.raises(AttributeError):
        router.seed = 1


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda r: r.choose([]), "available must be a collection of at least one name"),
        (lambda r: r.choose("north"), "available must be a collection"),
        (lambda r: r.choose(["north", "west"]), "no arm 'west'. Its arms are"),
        (lambda r: r.choose({"north": False}), "the names of the available arms alone"),
        (lambda r: r.observe("west", 1), "no arm 'west'"),
        (lambda r: r.observe(["north"], 1), "name must be a string or an integer"),
        (lambda r: r.observe("north", math.nan), "reward must be a finite number"),
        (lambda r: r.observe("north", "1"), "reward must be a finite number"),
        (lambda r: r.observe("north", None), "reward must be a finite number"),
        (lambda r: r.observe("north", 10**400), "reward must be a finite number"),
        (lambda r: r.observe("north", np.ones(2)), "reward must be a finite number"),
        (lambda r: r.observe_counts("north", 11, 10), "successes must be at most the 10 trials"),
        (lambda r: r.observe_counts("north", -1, 10), "successes must be an integer >= 0"),
        (lambda r: r.observe_counts("north", 0.5, 10), "successes must be an integer"),
        (lambda r: r.observe_counts("north", 1, 10**13), "trials must be at most 1,000,"),
        (lambda r: r.observe_counts("north", 1, 5, total=1), "either successes or total"),
        (lambda r: r.observe_counts("north", trials=5), "either successes or total"),
        (lambda r: r.observe_counts("north", total=1.5), "trials must be an integer >= 0"),
        (lambda r: r.observe_counts("north", total=math.inf, trials=5), "total must be a finite"),
        (lambda r: r.observe_counts("north", total=1.5, trials=0), "0 when there are no trials"),
        (lambda r: r.shares(0), "requests must be an integer >= 1"),
        (lambda r: r.add_arm("north"), "already has the arm 'north'"),
        (lambda r: r.add_arm(None), "name must be a string or an integer"),
        (lambda r: r.remove_arm("west"), "no arm 'west'"),
        (lambda r: setattr(r, "min_share", 0.4), "min_share must be at most 1/3"),
        (lambda r: sn.Router(["a"]).remove_arm("a"), "only arm"),
        (lambda r: sn.Router(["a", "b", "a"]), "'a' is there twice"),
        (lambda r: sn.Router(3), "arms must be a collection"),
        (lambda r: sn.Router(["a"], -0.1), "min_share must be a finite number >= 0"),
        (lambda r: sn.Router(["a"], seed=-1), "seed must be"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(call, message):
    router = trained()
    router.choose(["north"])
    before = router.to_json()
    with pytest.raises(ValueError, match=message):
        call(router)
    assert router.to_json() == before


def test_threads_lose_no_reward_while_arms_come_and_go():
    router = sn.Router(MEANS, seed=0)

    def churn():
        for _ in range(30):
            router.add_arm("west")
            sn.Router.from_json(router.to_json()).shares(10)
            router.remove_arm("west")

    with ThreadPoolExecutor(5) as pool:
        means = MEANS | {"west": 0.5}
        games = [pool.submit(play, router, 100, 20, seed, means) for seed in range(4)]
        pool.submit(churn).result()
        counts = collections.Counter(arm for game in games for arm, _ in game.result())
    assert router._state.arms["pulls"].tolist() == [counts[arm] for arm in MEANS]
    assert not router._owed.total()


def test_routers_without_a_seed_differ_whatever_np_random_does():
    logs = []
    for _ in range(2):
        np.random.seed(0)
        logs.append(play(sn.Router(MEANS), 2))
    assert logs[0] != logs[1]


def test_the_benchmarks_policy_chooses_as_the_router_does():
    router, policy = sn.Router(range(4), seed=0), Floored(4, seed=0)
    policy.state.head["rng"] = router._state.head["rng"]
    rng = np.random.default_rng(0)
    for _ in range(100):
        arms = [router.choose()[0] for _ in range(100)]
        assert [policy.choice() for _ in range(100)] == arms
        for arm in arms:
            reward = rng.random() < 0.02 * (1 + arm)
            router.observe(arm, reward)
            policy.getReward(arm, reward)
