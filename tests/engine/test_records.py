"""All that a run measures besides regret."""

import time

import numpy as np
import pytest
from numba.core import event
from numba.core.compiler_lock import global_compiler_lock

import smpy_nonstationary as sn
from smpy_nonstationary.engine import blocks
from tests.engine.test_simulate import Brittle
from tests.helpers import configuration, entry, evaluated, sinusoid

from SMPyBandits import Policies
from SMPyBandits.Environment import Evaluator

ALL = ["curves", "choices", "rewards"]
SLIDING = entry(sn.SlidingWindowMOSS, window=40)
RESTARTS = (40, 100, 130, 130, 260)


@pytest.mark.parametrize("engine", ["fast", "stock"])
def test_the_records_against_naive_scoring(engine, monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_STEPS", 16 * 170)
    rng, T = np.random.default_rng(0), 700
    restless, rotting = rng.integers(3, size=(3, T)) / 2, -np.sort(rng.integers(9, size=(3, T)))
    environments = [sn.RestlessMAB(restless, sn.NoNoise()), sn.RottingMAB(rotting, sn.NoNoise())]
    config = configuration([SLIDING, entry(Policies.Uniform)], None, T, environment=environments)
    results = sn.simulate(config | {"record": ALL}, engine=engine)
    oracles = restless.max(axis=0), np.sort(rotting.ravel())[::-1][:T]
    for place in np.ndindex(2, 2):
        best = np.zeros(T)
        for repetition, choices in enumerate(results.choices[place]):
            pulls, got = np.zeros(3, int), []
            for t, arm in enumerate(choices):
                offered = rotting[range(3), pulls] if place[0] else restless[:, t]
                got.append(offered[arm])
                best[t] += offered[arm] == offered.max()
                pulls[arm] += 1
            np.testing.assert_array_equal(results.rewards[place][repetition], got)
            curve = np.cumsum(oracles[place[0]] - got)[results.times - 1]
            np.testing.assert_allclose(results.curves[place][repetition], curve)
        shares = [steps.mean() / 4 for steps in np.split(best, results.times[:-1])]
        np.testing.assert_allclose(results.best_arm_frequency[place], shares)


@pytest.mark.parametrize("player", ["policies", "players"])
def test_the_best_arm_frequency_does_not_alias_with_a_period(player):
    """Arm 0 is best at every fourth step, and those are just the recorded ones."""
    env = sn.RestlessMAB([lambda t: 1.0 * (t % 4 == 3), 0.5], sn.NoNoise(), 2000)
    game = {"horizon": 2000, "environment": [env], player: [Policies.TakeFixedArm(2, 0)]}
    assert sn.simulate(game).best_arm_frequency[0, 0].tolist() == [0, 1 / 3] + [0.25] * 499


def test_recording_changes_no_number_and_keeps_only_what_is_asked_for():
    config = configuration([SLIDING], sinusoid(noise=sn.GaussianNoise(1)))
    plain, recorded = sn.simulate(config), sn.simulate(config | {"record": ["rewards"]})
    np.testing.assert_array_equal(plain.final_regret, recorded.final_regret)
    assert plain.rewards is recorded.curves is recorded.choices is None
    totals = evaluated(Evaluator, config).lastCumRewards[0, 0]
    np.testing.assert_allclose(recorded.rewards[0, 0].sum(axis=1), totals)
    assert plain.seconds.shape == (1, 1)
    assert plain.seconds.item() > 0


def test_a_failed_policy_keeps_none_of_its_records():
    with pytest.warns(sn.PolicyFailedWarning):
        results = sn.simulate(configuration([entry(Brittle, outcome="raise"), SLIDING], record=ALL))
    for name in ("best_arm_frequency", "restarts", "seconds", "curves", "rewards"):
        assert np.isnan(getattr(results, name)[0, 0]).all()
        assert np.isfinite(getattr(results, name)[0, 1]).all()
    assert (results.choices[0, 0] == -1).all()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"record": ["regret"]}, "record must be a list of any of 'curves'"),
        ({"record": ALL, "repetitions": 10**9}, r"with their curves.* would need about [\d,.]+ GB"),
    ],
)
def test_a_bad_record_is_refused(change, message):
    with pytest.raises(ValueError, match=message):
        sn.simulate(configuration([SLIDING]) | change)


class Counting(Policies.BasePolicy):
    def startGame(self):
        super().startGame()
        self.restarts = 0

    def choice(self):
        return 0

    def getReward(self, arm, reward):
        super().getReward(arm, reward)
        self.restarts += RESTARTS.count(self.t)


class Detecting(Policies.BasePolicy):
    def choice(self):
        return 0

    def detect_change(self, found):
        return np.bool_(found), None

    def getReward(self, arm, reward):
        super().getReward(arm, reward)
        for step in RESTARTS:
            self.detect_change(step == self.t)


class Both(Counting, Detecting):
    pass


class Compiled(sn.KernelPolicy):
    def new_state(self):
        return self.allocate({"restarts": 0}, {})

    @staticmethod
    @sn.kernel
    def update(s, arm, reward):
        for step in RESTARTS:
            s.head.restarts += step == s.head.t

    @staticmethod
    @sn.kernel
    def choose(s, allowed):
        return 0


class Stepped(Compiled):
    def choice(self):
        return 0


def test_restarts_are_counted_and_dated_alike_everywhere(monkeypatch):
    monkeypatch.setattr(blocks, "_BLOCK_STEPS", 16 * 65)
    levels = [[0.1, 0.2], [0.3, 0.2], [0.5, 0.2], [0.5, 0.2], [0.7, 0.2]]
    jumping = sn.RestlessMAB(sn.piecewise_means(levels, [0, 100, 200, 220, 250], 300), sn.NoNoise())
    policies = [entry(cls) for cls in (Counting, Detecting, Both, Compiled, Stepped)]
    config = configuration([*policies, SLIDING], environment=[jumping, sinusoid()])
    expected = [[5] * 4] * 5 + [[0] * 4]
    for engine in ("fast", "stock"):
        results = sn.simulate(config, engine=engine)
        assert results.restarts.tolist() == [expected] * 2
        assert results.detection_counts[0].tolist() == [[2, 1, 3, 10]] * 5 + [[0, 3, 0, 0]]
        assert np.isnan(results.detection_counts[1]).all()
        assert results.environments[0].change_points == [100, 200, 250]
    for cls in (Evaluator, sn.FastEvaluator):
        assert evaluated(cls, config).numberOfCPDetections[0].tolist() == expected


def test_detections_follow_each_instances_own_change_points():
    def draw(rng):
        return sn.RestlessMAB(
            sn.piecewise_means([[0], [1]], [0, rng.integers(131, 260)], 300), sn.NoNoise()
        )

    problem = sn.RandomMAB(draw)
    counts = sn.simulate(
        configuration([entry(Compiled), entry(Counting)], problem)
    ).detection_counts
    delay = np.mean([260 - problem.instance(r).changePoints[1] for r in range(4)])
    assert counts[0].tolist() == [[1, 0, 4, delay]] * 2


class SlowToCompile(Counting):
    def startGame(self):
        super().startGame()
        self.is_compiled = False

    def choice(self):
        with global_compiler_lock:  # as numba does while it compiles
            CLOCK[0] += 1000.0 * (not self.is_compiled)
        self.is_compiled = True
        CLOCK[0] += 1.0
        return 0


CLOCK = [0.0]


def test_running_times_leave_compilation_out(monkeypatch):
    monkeypatch.setattr(time, "thread_time", lambda: CLOCK[0])
    config = configuration([entry(SlowToCompile)], horizon=20)
    for engine in ("fast", "stock"):
        assert sn.simulate(config, engine=engine).seconds.item() == pytest.approx(20)
    for cls in (Evaluator, sn.FastEvaluator):
        assert evaluated(cls, config).runningTimes[0][0] == pytest.approx([20] * 4)


def test_the_clock_stands_still_while_numba_compiles(monkeypatch):
    class Fresh(sn.UCB1):
        @staticmethod
        @sn.kernel
        def update(s, arm, reward):
            pass

    class Ticking(event.Listener):
        def on_start(self, _):
            CLOCK[0] += 1000.0

        def on_end(self, _):
            pass

    monkeypatch.setattr(time, "thread_time", lambda: CLOCK[0])
    before = CLOCK[0]
    with event.install_listener("numba:compile", Ticking()):
        times = evaluated(sn.FastEvaluator, configuration([entry(Fresh)])).runningTimes[0]
    assert CLOCK[0] > before
    assert times.max() == pytest.approx(0, abs=1e-6)


def test_an_evaluator_says_that_it_keeps_no_record():
    with pytest.warns(UserWarning, match='no place for "record"'):
        sn.FastEvaluator(configuration([entry(sn.DTS)], record=["curves"]))


def test_a_wrapper_reports_the_restarts_of_its_policy():
    means = sn.piecewise_means([[0.95, 0.05], [0.05, 0.95]], [0, 150], 300)
    wrapped = entry(Policies.DoublingTrickWrapper, policy=sn.GLRKLUCB, first_horizon=301)
    env = sn.RestlessMAB(means, sn.BernoulliNoise())
    results = sn.simulate(configuration([entry(sn.GLRKLUCB, horizon=300), wrapped], env))
    assert results.restarts.tolist() == [[[1] * 4] * 2]
