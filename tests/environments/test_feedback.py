"""Rewards that come after a delay, or in batches."""

import numpy as np
import pytest
from scipy import stats

import smpy_nonstationary as sn
from smpy_nonstationary.environments.feedback import DueSteps
from smpy_nonstationary.kernels.streams import Role, Streams

from SMPyBandits.Environment import Evaluator, EvaluatorMultiPlayers
from SMPyBandits.Policies import (
    UCB,
    BasePolicy,
    DoublingTrickWrapper,
    Exp3,
    Exp3PlusPlus,
    TakeFixedArm,
)
from SMPyBandits.PoliciesMultiPlayers import Selfish

from ..helpers import configuration, entry, evaluated, final_regrets
from ..naive import late

T = 40
GEOMETRIC = sn.Delayed(4, geometric=True)
EVENTS = []


def sinusoid(feedback, horizon=300):
    return sn.RestlessMAB(sn.sinusoidal_means(3, horizon), sn.BernoulliNoise(), feedback=feedback)


def clock(feedback):
    """Each reward is its own step."""
    return sn.RestlessMAB([np.arange(T), np.arange(T)], sn.NoNoise(), feedback=feedback)


def due_steps(feedback):
    if isinstance(feedback, sn.Batched):
        return late.batched(feedback.size, T)
    if feedback.geometric:
        return list(DueSteps(feedback, [Streams(0, 0).key(Role.DELAYS)], T))
    return late.delayed(feedback.steps, T)


def choices_of(policy, feedback, horizon, env=None):
    config = configuration([policy], env or sinusoid(feedback, horizon), horizon, 1)
    return sn.simulate(config | {"record": "choices"}, engine="stock").choices[0, 0, 0]


class Recording(BasePolicy):
    def startGame(self):
        EVENTS.clear()
        self.choices = 0

    def choice(self):
        EVENTS.append(("choice", self.choices))
        self.choices += 1
        return (self.choices - 1) % 2

    def getReward(self, arm, reward):
        assert arm == reward % 2
        EVENTS.append(("reward", reward))


class Reciting(sn.KernelPolicy):
    """Its choices are a checksum of all that it has been given, in order."""

    def new_state(self):
        return self.allocate({"checksum": 0}, {})

    @staticmethod
    @sn.kernel
    def update(s, arm, reward):
        s.head.checksum = (31 * s.head.checksum + 7 * int(reward) + arm + 1) % 1009

    @staticmethod
    @sn.kernel
    def choose(s, allowed):
        return (s.head.checksum + s.head.unanswered + s.arms[1].unanswered) % 2


FEEDBACKS = [
    *(sn.Delayed(steps) for steps in (0, 1, 7, 8, 1000)),
    *(sn.Batched(size) for size in (1, 2, 8, 9, T, T + 1)),
    GEOMETRIC,
    sn.Delayed(0.3, geometric=True),
]


@pytest.mark.parametrize("feedback", FEEDBACKS, ids=repr)
def test_every_evaluator_gives_the_documented_order_of_events(feedback):
    config = configuration([entry(Recording)], clock(feedback), T, 1)
    ways = [
        lambda: sn.simulate(config),
        lambda: sn.simulate(config, engine="stock"),
        lambda: evaluated(Evaluator, config),
        lambda: evaluated(sn.FastEvaluator, config),
    ]
    for play in ways:
        EVENTS.clear()
        play()
        assert late.order_of_events(due_steps(feedback)) == EVENTS


@pytest.mark.parametrize("feedback", FEEDBACKS, ids=repr)
def test_a_compiled_policy_meets_the_same_order(feedback):
    checksum, expected, out = 0, [], set()
    for kind, step in late.order_of_events(due_steps(feedback)):
        if kind == "choice":
            expected.append((checksum + len(out) + sum(expected[s] for s in out)) % 2)
            out.add(step)
        else:
            checksum = (31 * checksum + 7 * step + expected[step] + 1) % 1009
            out.remove(step)
    config = configuration([entry(Reciting)], clock(feedback), T, 1, record="choices")
    for engine in ("fast", "stock"):
        assert sn.simulate(config, engine=engine).choices.ravel().tolist() == expected


@pytest.mark.parametrize("feedback", [sn.Delayed(50), sn.Batched(70), GEOMETRIC], ids=repr)
def test_regret_is_counted_when_a_choice_is_made(feedback):
    fixed = [entry(TakeFixedArm, armIndex=1)]
    instant = sn.simulate(configuration(fixed, sinusoid(None), record="rewards"))
    config = configuration(fixed, sinusoid(feedback))
    np.testing.assert_array_equal(final_regrets(config), instant.final_regret)
    results = sn.simulate(config | {"record": "rewards"})
    np.testing.assert_array_equal(results.mean_regret, instant.mean_regret)
    np.testing.assert_array_equal(results.rewards, instant.rewards)


@pytest.mark.parametrize("feedback", [sn.Delayed(0), sn.Batched(1), sn.Delayed(0, True)], ids=repr)
def test_no_wait_gives_the_numbers_of_instant_feedback(feedback):
    policies = [entry(sn.DTS), entry(sn.Rexp3, period=50), entry(UCB), entry(Exp3)]
    one, other = (sn.simulate(configuration(policies, sinusoid(f))) for f in (feedback, None))
    np.testing.assert_array_equal(one.final_regret, other.final_regret)
    assert one.fingerprint == other.fingerprint


SCHEDULED = [
    entry(sn.TunedExp3S, horizon=300, variation_budget=3),
    *(
        pytest.param(policy, marks=pytest.mark.slow)
        for policy in [
            entry(sn.Rexp3, period=50),
            entry(sn.GLRKLUCB, horizon=300, alpha0=1, delta=0.9),
            entry(sn.SlidingWindowLBSDA, window=80),
            entry(sn.MUCB, horizon=300, breakpoints=3, window=20),
            entry(sn.CUSUMUCB, horizon=300, breakpoints=3, warmup=5),
            entry(sn.FEWA),
            entry(sn.EfficientFEWA),
            entry(sn.WSWA),
        ]
    ),
]


@pytest.mark.parametrize("policy", SCHEDULED, ids=lambda policy: policy["archtype"].__name__)
def test_all_the_evaluators_agree_on_a_policy_that_counts_its_choices(policy):
    environments = [sinusoid(f) for f in (sn.Delayed(17), sn.Batched(32), GEOMETRIC, None)]
    regrets = final_regrets(configuration([policy], environment=environments))
    assert all((late != regrets[-1]).any() for late in regrets[:-1])


def test_rotting_arms_and_random_problems_take_feedback():
    def draw(rng):
        means = sn.piecewise_means(rng.random((2, 3)), [0, 100], 300)
        feedback = [None, sn.Batched(20), GEOMETRIC][rng.integers(3)]
        return sn.RestlessMAB(means, sn.BernoulliNoise(), feedback=feedback)

    rows = [lambda n: 1 / (1 + n / 30), lambda n: 0.4]
    rotting = [sn.RottingMAB(rows, sn.BernoulliNoise(), feedback=f) for f in (sn.Delayed(60), None)]
    policies = [entry(sn.TunedExp3S, horizon=300, variation_budget=3), entry(UCB)]
    final_regrets(configuration(policies, sn.RandomMAB(draw), repetitions=8))
    delayed, instant = (final_regrets(configuration(policies, env)) for env in rotting)
    assert (delayed != instant).any(axis=-1).all()


def test_blocks_chunks_and_workers_change_no_number():
    policy, env = entry(sn.TunedExp3S, horizon=9000, variation_budget=3), sinusoid(GEOMETRIC, 9000)
    many = sn.simulate(configuration([policy], env, 9000, 70, n_jobs=2)).final_regret
    few = sn.simulate(configuration([policy], env, 9000, 2), engine="stock").final_regret
    np.testing.assert_array_equal(many[..., :2], few)


def test_geometric_delays_follow_their_law():
    steps = 50_000
    due = DueSteps(sn.Delayed(2.5, geometric=True), [1, 2], 10**6).next(steps)
    delays = (due - np.arange(steps)[:, None]).ravel()
    law = stats.geom(1 / 3.5, loc=-1)
    assert law.mean() == pytest.approx(2.5)
    expected = np.append(law.pmf(np.arange(15)), law.sf(14)) * len(delays)
    assert stats.chisquare(np.bincount(np.minimum(delays, 15)), expected).pvalue > 1e-3
    assert (due[:, 0] != due[:, 1]).mean() > 0.5


class Weighing(sn.Rexp3):
    """Its getReward does not take the probability."""

    def getReward(self, arm, reward):
        super().getReward(arm, reward)


@pytest.mark.parametrize("cls", [sn.Rexp3, Weighing])
def test_exp3_weighs_a_late_reward_by_the_probability_of_its_choice(cls):
    horizon, delay, K = 400, 60, 3
    config = configuration([entry(cls, period=1000)], sinusoid(sn.Delayed(delay), horizon), horizon)
    results = sn.simulate(config | {"record": ["choices", "rewards"]})
    twin = sn.Rexp3(K, period=1000)
    twin.seed_next_game(Streams(0, 0).key(Role.POLICY))
    twin.startGame()
    gamma, weights, made = twin.gamma, np.ones(K), []
    for step, reward in enumerate(results.rewards[0, 0, 0]):
        probabilities = (1 - gamma) * weights / weights.sum() + gamma / K
        twin.state.arms["weight"], twin.state.head["exploitation"] = probabilities - gamma / K, 1
        arm = twin.choice()
        assert arm == results.choices[0, 0, 0, step]
        made.append((arm, reward, probabilities[arm]))
        if step >= delay:
            arm, reward, probability = made[step - delay]
            weights[arm] *= np.exp(gamma * reward / (K * probability))


def test_a_users_own_policy_gets_its_probability_back():
    class Own(Recording):
        def choice(self):
            self.last_probability = 1 / (1 + self.choices)
            return super().choice()

        def getReward(self, arm, reward, probability):
            EVENTS.append(("reward", probability * (1 + reward)))

    assert not sn.simulate(configuration([entry(Own)], clock(GEOMETRIC), T, 1)).errors
    products = [value for kind, value in EVENTS if kind == "reward"]
    assert len(products) > T / 2
    assert products == pytest.approx([1] * len(products))


@pytest.mark.parametrize("feedback", [sn.Batched(250), sn.Delayed(250)], ids=repr)
@pytest.mark.parametrize(
    "policy",
    [entry(sn.GLRKLUCB, horizon=2000, alpha0=0.5), entry(sn.MUCB, horizon=2000, gamma=0.1)],
    ids=["GLR", "M-UCB"],
)
def test_forced_exploration_keeps_its_period(policy, feedback):
    env = sn.RestlessMAB([[1] * 2000, [0] * 2000, [0] * 2000], sn.NoNoise(), feedback=feedback)
    period = policy["archtype"](3, **policy["params"]).state.head["period"][0]
    steps = np.arange(1000, 2000)
    forced = np.where(steps % period < 3, steps % period, 0)
    assert forced.any()
    np.testing.assert_array_equal(choices_of(policy, None, 2000, env)[steps], forced)


@pytest.mark.parametrize(
    "policy",
    [entry(sn.FEWA), entry(sn.EfficientFEWA), entry(sn.EfficientFEWA, grid=1.5)],
    ids=["FEWA", "EFF-FEWA", "grid"],
)
def test_fewas_round_robin_goes_on_among_arms_that_no_filter_parts(policy):
    env = sn.RestlessMAB(np.ones((3, 300)), sn.NoNoise(), feedback=sn.Batched(50))
    assert choices_of(policy, None, 300, env).tolist() == [0, 1, 2] * 100


def test_a_warm_up_asks_for_no_more_samples_than_it_needs():
    env = sn.RestlessMAB([[1] * 90, [0] * 90, [0] * 90], sn.NoNoise(), feedback=sn.Delayed(30))
    cusum = entry(sn.CUSUMUCB, warmup=20, threshold=50, alpha=0)
    assert np.bincount(choices_of(cusum, None, 90, env)[:60]).tolist() == [20, 20, 20]
    assert choices_of(entry(sn.WSWA), None, 90, env)[:3].tolist() == [0, 1, 2]


def test_the_rounds_of_lb_sda_go_on_while_rewards_are_out():
    choices = choices_of(entry(sn.SlidingWindowLBSDA, window=200), sn.Batched(1000), 300)
    np.testing.assert_array_equal(np.sort(choices.reshape(100, 3)), [[0, 1, 2]] * 100)


def test_a_restart_counts_at_the_step_that_brought_its_reward():
    means = sn.piecewise_means([[0.9, 0.1], [0.1, 0.9]], [0, 120], 300)
    env = sn.RestlessMAB(means, sn.BernoulliNoise(), feedback=sn.Batched(100))
    config = configuration([entry(sn.GLRKLUCB, horizon=300)], env)
    for engine in ("fast", "stock"):
        assert sn.simulate(config, engine=engine).detections()["mean_delay"].tolist() == [80]


def test_feedback_may_be_assigned_and_tells_problems_apart():
    env = sinusoid(None)
    instant = env.digest(300)
    env.feedback = sn.Batched(10)
    assert env.digest(300) == sinusoid(sn.Batched(10.0)).digest(300) != instant
    assert env.name.endswith("in batches of 10")
    assert env.digest(300) != sinusoid(sn.Delayed(10)).digest(300)
    with pytest.raises(ValueError, match=r"feedback must be Delayed\(steps\), Batched"):
        env.feedback = 10


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: sn.Delayed(-1), "steps must be"),
        (lambda: sn.Delayed(2.5), "steps must be an integer"),
        (lambda: sn.Delayed(np.inf, geometric=True), "steps must be"),
        (lambda: sn.Delayed(3, geometric="no"), "geometric must be True or False"),
        (lambda: sn.Batched(0), "size must be an integer >= 1"),
        (lambda: sn.Batched(True), "size must be"),
        (lambda: sinusoid(sn.Batched), "feedback must be"),
    ],
)
def test_bad_feedback_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


@pytest.mark.parametrize(
    ("policy", "message"),
    [
        (entry(Exp3), "Exp3 would weigh a late reward by its arm's probability on arrival"),
        (entry(Exp3PlusPlus), "Exp3PlusPlus would weigh a late reward"),
        (entry(DoublingTrickWrapper, policy=sn.FEWA), "FEWA must be told of each unanswered"),
    ],
)
def test_a_policy_that_would_learn_wrongly_is_refused(policy, message):
    config = configuration([policy], sinusoid(sn.Delayed(5)))
    for start in (sn.simulate, Evaluator, sn.FastEvaluator):
        with pytest.raises(ValueError, match=message):
            start(config)


def test_several_players_are_refused():
    config = configuration(None, sinusoid(sn.Batched(5)), players=Selfish(2, 3, UCB).children)
    del config["policies"]
    for start in (sn.simulate, EvaluatorMultiPlayers):
        with pytest.raises(ValueError, match="late rewards cannot be used with several players"):
            start(config)
