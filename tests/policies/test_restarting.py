"""The policies that restart, and the stationary ones that they are compared with."""

import itertools
import math
import pickle
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

import smpy_nonstationary as sn
from tests.helpers import assert_agrees, configuration, entry, indexes_of
from tests.naive import restarting as naive
from tests.policies.test_abrupt import problem_1
from tests.policies.test_generic import POLICIES, parameters_of

pytestmark = pytest.mark.filterwarnings("ignore::smpy_nonstationary.ClippedRewardWarning")
T = 1000
TUNED = {"horizon": T, "breakpoints": 4}
KL = {"index": "klucb"}
REWARDS = {
    "coins": lambda rng, mean: rng.binomial(1, mean),
    "outliers": lambda rng, mean: (
        rng.choice([1e15, -1e300]) if rng.random() < 0.02 else rng.normal(mean, 0.15)
    ),
}


@pytest.mark.parametrize("rewards", REWARDS)
@pytest.mark.parametrize(
    ("cls", "twin", "params"),
    [
        (sn.KLUCB, naive.KLUCB, {}),
        (sn.OracleRestartKLUCB, naive.Oracle, {"change_points": [0, 1, 200, 201, 600, 5000]}),
        (sn.MUCB, naive.MUCB, {**TUNED, "window": 100, "alpha0": 0.5}),
        (sn.MUCB, naive.MUCB, {**TUNED, **KL, "window": 80, "alpha0": 9}),
        (sn.CUSUMUCB, naive.CUSUM, {**TUNED, "alpha": 0, "warmup": 17}),
        (sn.CUSUMUCB, naive.CUSUM, {**TUNED, **KL, "alpha": 0, "epsilon": 0.1}),
        (sn.GLRKLUCB, naive.GLR, {"horizon": T}),
        (sn.GLRKLUCB, naive.GLR, {"horizon": T, "alpha0": 1, "restart": "local"}),
        (sn.GLRKLUCB, naive.GLR, {"horizon": T, "alpha0": 0, "delta": 0.5, "exact": True}),
        (sn.ADRBandit, naive.ADR, KL),
        (sn.ADRBandit, naive.ADR, {**KL, "delta": 0.3}),
    ],
)
def test_a_policy_follows_its_definition_at_every_step(cls, twin, params, rewards):
    rng = np.random.default_rng(0)
    policy, reference = cls(3, **params, seed=0), twin(3, **params)
    indexes = reference.indexes()
    for means in problem_1(T).get_allMeans().T:
        best = [arm for arm in range(3) if indexes[arm] >= max(indexes) - 1e-9]
        arm = policy.choice()
        assert arm in (reference.forced() or best)
        reward = REWARDS[rewards](rng, means[arm])
        policy.getReward(arm, reward)
        reference.learn(arm, reward)
        indexes = reference.indexes()
        assert indexes_of(policy).tolist() == pytest.approx(indexes, abs=1e-9)
        assert policy.restarts == reference.restarts
    assert reference.restarts > 0 or cls is sn.KLUCB


def assert_draws_from(policy, samples):
    draws = np.array([indexes_of(policy) for _ in range(2000)])
    for column, x in zip(draws.T, samples, strict=True):
        assert stats.kstest(column, stats.beta(1 + sum(x), 1 + len(x) - sum(x)).cdf).pvalue > 1e-3


@pytest.mark.parametrize(
    ("cls", "reference"), [(sn.BetaThompson, naive.KLUCB(3)), (sn.ADRBandit, naive.ADR(3, **KL))]
)
def test_thompson_sampling_draws_from_the_posterior_since_the_restart(cls, reference):
    rng, policy = np.random.default_rng(1), cls(3, seed=0)
    for means in problem_1(T).get_allMeans().T:
        arm = policy.choice()
        reward = rng.binomial(1, means[arm]) * rng.choice([1, 1e15])
        policy.getReward(arm, reward)
        reference.learn(arm, reward)
        assert policy.state.arms["successes"].tolist() == list(map(sum, reference.x))
        assert policy.restarts == reference.restarts
    assert reference.restarts > 0 or cls is sn.BetaThompson
    assert_draws_from(policy, reference.x)


@pytest.mark.parametrize("cls", [sn.BetaThompson, sn.ADRBandit])
def test_a_fraction_becomes_a_coin_for_the_posterior_alone(cls):
    policy = cls(1, seed=0, **({"delta": 0.9} if cls is sn.ADRBandit else {}))
    for _ in range(2000):
        policy.getReward(0, 0.3)
    successes = policy.state.arms["successes"][0]
    assert successes.is_integer()
    assert stats.binomtest(int(successes), 2000, 0.3).pvalue > 1e-3
    assert policy.restarts == 0


def test_cusum_explores_uniformly_among_the_allowed_arms():
    policy, draws = sn.CUSUMUCB(4, warmup=1, threshold=9, alpha=0.3, seed=0), 4000

    def assert_shares(choose, shares):
        counts = np.bincount([choose() for _ in range(draws)], minlength=4)
        errors = np.sqrt(draws * np.multiply(shares, np.subtract(1, shares)))
        assert (np.abs(counts - np.multiply(draws, shares)) <= 4 * errors).all(), counts

    policy.getReward(0, 1.0)
    assert_shares(lambda: policy.choiceFromSubSet([0, 1, 3]), [0, 0.5, 0, 0.5])  # warming up
    for arm in (1, 2, 3):
        policy.getReward(arm, 0.0)
    assert_shares(policy.choice, [0.775, 0.075, 0.075, 0.075])
    assert_shares(lambda: policy.choiceFromSubSet([0, 2, 3]), [0.8, 0, 0.1, 0.1])


def test_the_tuned_rates_and_their_limits():
    assert sn.CUSUMUCB(3, 5000, 4).alpha == pytest.approx(math.sqrt(4 * math.log(1250) / 5000))
    assert sn.CUSUMUCB(3, 5000, 4, **KL).alpha == pytest.approx(
        math.sqrt(12 * math.log(5000) / 5000)
    )
    for cls in (sn.CUSUMUCB, sn.MUCB):
        assert str(cls(3, 5000, 0)) == str(cls(3, 5000, 1)) != str(cls(3, 5000, 2))
    assert sn.CUSUMUCB(3, 20, 99, **KL).alpha == sn.MUCB(3, 20, 99).gamma == 0.75
    assert sn.CUSUMUCB(3, 20, 99).threshold == 0


@pytest.mark.parametrize("points", [[], [0], (0, 3), [3], np.array([3, 4]), range(0, 9, 3)])
def test_the_oracle_forgets_just_before_each_change_point(points):
    policy = sn.OracleRestartKLUCB(1, points)
    for step in range(1, 10):
        policy.getReward(0, 0.5)
        assert (policy.computeIndex(0) == math.inf) == (step in list(points))


@pytest.mark.parametrize(
    ("cls", "params", "message"),
    [
        (sn.OracleRestartKLUCB, {"change_points": 5}, "a list of steps"),
        (sn.OracleRestartKLUCB, {"change_points": [5, 5]}, "strictly increasing"),
        (sn.OracleRestartKLUCB, {"change_points": [1, 2.5]}, r"change_points\[1\] must be"),
        (sn.MUCB, {**TUNED, "window": 7}, "window must be even"),
        (sn.MUCB, {**TUNED, "index": "thompson"}, "index must be 'ucb' or 'klucb'"),
        (sn.MUCB, {**TUNED, "gamma": 0.1}, "or gamma alone"),
        (sn.MUCB, {"gamma": 0.1}, "needs a horizon, or else a threshold"),
        (sn.MUCB, {"horizon": T, "gamma": 0.1, "alpha0": 2}, "only one of the two"),
        (sn.MUCB, {"horizon": T, "gamma": 1}, "gamma must be"),
        (sn.CUSUMUCB, {"horizon": T, "alpha": 0.1}, "needs either horizon with breakpoints"),
        (sn.CUSUMUCB, {"breakpoints": 3}, "needs either horizon with breakpoints"),
        (sn.CUSUMUCB, {**TUNED, "alpha": 0.1, "threshold": 5}, "and no breakpoints"),
        (sn.GLRKLUCB, {"horizon": T, "restart": "arm"}, "restart must be 'global' or 'local'"),
        (sn.GLRKLUCB, {"horizon": T, "exact": "no"}, "exact must be True or False"),
        (sn.GLRKLUCB, {"horizon": T, "delta": 1}, "delta must be"),
        (sn.ADRBandit, {"delta": 0}, "delta must be"),
    ],
)
def test_bad_parameters_are_refused(cls, params, message):
    with pytest.raises(ValueError, match=message):
        cls(3, **params)


@pytest.mark.filterwarnings("ignore::smpy_nonstationary.GuaranteeWarning")
@pytest.mark.parametrize("cls", [cls for cls in POLICIES if getattr(cls, "tuning_grid", None)])
def test_each_candidate_of_a_tuning_grid_makes_another_policy(cls):
    grid, facts = cls.tuning_grid, parameters_of(cls) | {"horizon": 10**6}
    assert all(len(values) >= 3 and list(values) == sorted(values) for values in grid.values())
    made = []
    for values in itertools.product(*grid.values()):
        chosen = {
            name: value * facts.get(name, 1) for name, value in zip(grid, values, strict=True)
        }
        policy = cls(3, **{fact: facts[fact] for fact in cls.tuned_by} | chosen, seed=0)
        policy.reserve(64)
        made.append((str(policy), *(repr(part.tolist()[:64]) for part in policy.state)))
    assert len(set(made)) == len(made) <= 30  # the leaderboard plays each on every problem


def test_each_random_instance_gives_the_oracle_its_own_change_points():
    def draw(rng):
        starts = range(0, 300, rng.choice([40, 100, 300]))
        means = sn.piecewise_means(rng.random((len(starts), 3)), starts, 300)
        return sn.RestlessMAB(means, sn.BernoulliNoise())

    oracle = entry(sn.OracleRestartKLUCB, change_points=sn.from_environment("change_points"))
    results = sn.simulate(configuration([oracle], sn.RandomMAB(draw), 300, 20))
    assert set(results.restarts[0, 0].tolist()) == {0, 2, 7}


def test_glr_tells_whether_the_latest_reward_caused_a_restart():
    for restart in ("global", "local"):
        policy = sn.GLRKLUCB(2, horizon=T, restart=restart)
        for step in range(200):
            before = policy.restarts
            policy.getReward(0, step // 50 % 2)
            assert policy.detect_change() == (policy.restarts > before)
        assert policy.restarts == 3


def test_a_released_glr_pickle_gets_the_splits_of_its_samples():
    stored = Path(__file__).parents[1] / "released/0.1.0/pickles/GLRKLUCB.pickle"
    policy = pickle.loads(stored.read_bytes())
    arms, tape = policy.state.arms, policy.state.tape
    assert arms["count"].max() >= 10
    assert tape["count"][arms["latest_split"]].tolist() == (arms["count"] // 5 * 5).tolist()
    assert (policy.restart, policy.delta, policy.exact) == ("global", None, False)


PROBLEM_1 = {"horizon": 5000, "breakpoints": 4}


@pytest.mark.parametrize(
    ("cls", "params", "regret", "restarts"),
    [
        (sn.KLUCB, {}, (275, 84, 300), 0),
        (sn.OracleRestartKLUCB, {"change_points": range(0, 5000, 1000)}, (58, 12, 1000), 4),
        (sn.MUCB, PROBLEM_1, (304, 16, 1000), 1.83),
        (sn.MUCB, {**PROBLEM_1, **KL, "window": 200}, (280, 46, 300), 1.74),
        (sn.CUSUMUCB, PROBLEM_1, (303, 107, 1000), 11.5),
        (sn.CUSUMUCB, {**PROBLEM_1, **KL, "warmup": 200, "epsilon": 0.1}, (280, 53, 1000), 3.26),
        (sn.GLRKLUCB, {"horizon": 5000, "restart": "local", "alpha0": 1}, (202, 44, 1000), 2.13),
        (sn.GLRKLUCB, {"horizon": 5000, "alpha0": 0}, (125, 117, 300), 2.00),
        (sn.ADRBandit, {}, (195, 139, 1000), 2.01),
        (sn.ADRBandit, KL, (122, 104, 1000), 2.01),
    ],
)
def test_the_values_of_independent_programs_are_reproduced(cls, params, regret, restarts):
    """`regret` is their mean, standard deviation and runs on Problem 1 of Besson et al."""
    config = configuration([entry(cls, **params)], problem_1(5000), 5000, 200)
    results = sn.simulate(config)
    assert_agrees(results.final_regret[0, 0], *regret)
    counts = results.restarts[0, 0]
    # A count that is nearly always the same may show no spread: allow for three games of 200.
    assert_agrees(counts, restarts, np.std(counts), regret[2], rounding=0.015)
