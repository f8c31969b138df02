"""Each detector alone, on one stream of samples."""

import math

import numpy as np
import pytest
from scipy import stats

from smpy_nonstationary.kernels.compiler import entry_point
from smpy_nonstationary.policies.core.state import State, records
from smpy_nonstationary.policies.parts import detectors as parts
from smpy_nonstationary.policies.parts.splits import SPLIT_HEAD, split_tape
from tests.naive import detectors as naive
from tests.naive.abrupt import kl

HALVES, CUSUM, GLR, ADWIN = range(4)


def _watch(head, arms, table, tape, samples, alarms, detector, size, slack, threshold):
    s, record = State(head[0], arms, table, tape), arms[0]
    for step, x in enumerate(samples):
        parts.add_sample(record, x)
        if detector == HALVES:
            alarms[step] = parts.halves_differ(s, 0, size, threshold)
        elif detector == CUSUM:
            alarms[step] = parts.cusum_exceeds(record, x, size, slack, threshold)
        elif detector == GLR:
            is_split, sigma = record.count % size == 0, slack
            alarms[step] = parts.glr_exceeds(s, record, True, is_split, threshold, sigma)
        else:
            parts.adwin_note(s, record)
            alarms[step] = parts.adwin_exceeds(s, record, threshold)
        if alarms[step]:
            parts.forget(record)


def state_for(samples, size=1):
    fields = parts.HALVES_FIELDS | parts.CUSUM_FIELDS | parts.ADWIN_FIELDS
    memory = parts.halves_table(1, size), split_tape(len(samples))
    return State(records(1, **SPLIT_HEAD), records(1, **fields), *memory)


def alarms_of(samples, detector, threshold, size=1, slack=0.0, state=None):
    """After how many samples each alarm comes. The detector starts afresh after each."""
    state, alarms = state or state_for(samples, size), np.zeros(len(samples), bool)
    entry_point(_watch)(*state, samples, alarms, detector, size, slack, 1.0 * threshold)
    return (np.flatnonzero(alarms) + 1).tolist()


def coins(seed, *segments):
    means = np.concatenate([np.full(length, mean) for length, mean in segments])
    return 1.0 * (np.random.default_rng(seed).random(len(means)) < means)


def streams():
    rng = np.random.default_rng(0)
    means = np.repeat(rng.random(12), rng.integers(5, 120, 12))
    return {
        "coins": 1.0 * (rng.random(len(means)) < means),
        "clipped outliers": np.clip(means + 0.1 * rng.standard_cauchy(len(means)), 0, 1),
        "rare": coins(1, (300, 0.01), (100, 0.5), (200, 0.99)),
        "every split on the hull": np.concatenate([np.linspace(1, 0, 300), np.linspace(0, 1, 300)]),
        "constant": np.repeat([0.0, 1.0, 0.25], 150),
    }


@pytest.mark.parametrize("stream", streams())
@pytest.mark.parametrize(
    ("settings", "definition"),
    [
        ((HALVES, 0.4321, 2), lambda x: naive.halves(x, 2, 0.4321)),
        ((HALVES, 4.321, 80), lambda x: naive.halves(x, 80, 4.321)),
        ((CUSUM, 3.21, 11, 0.0517), lambda x: naive.cusum(x, 11, 0.0517, 3.21)),
        ((GLR, 1), lambda x: naive.glr(x, math.exp(-1), 1)),
        ((GLR, 3, 5), lambda x: naive.glr(x, math.exp(-3), 5)),
        ((GLR, 1, 1, 0.3), lambda x: naive.gaussian_glr(x, math.exp(-1), 1, 0.3)),
        ((GLR, 3, 5, 0.1), lambda x: naive.gaussian_glr(x, math.exp(-3), 5, 0.1)),
        ((ADWIN, 1.1), lambda x: naive.adwin(x, math.exp(-1.1))),
        ((ADWIN, 4), lambda x: naive.adwin(x, math.exp(-4))),
    ],
)
def test_every_alarm_is_that_of_the_definition(settings, definition, stream):
    samples, expected = streams()[stream], [0]
    for step in range(1, len(samples) + 1):
        if definition(samples[expected[-1] : step].tolist()):
            expected.append(step)
    assert alarms_of(samples, *settings) == expected[1:]
    assert expected[1:] or stream == "every split on the hull"


def test_the_hull_of_a_long_stream_has_few_vertices():
    samples = coins(0, (100_000, 0.5))
    state = state_for(samples)
    assert not alarms_of(samples, GLR, 20, state=state)
    for side in ("upper", "lower"):
        place, vertices = state.arms["latest_split"][0], 0
        while place:
            place, vertices = state.tape[side][place], vertices + 1
        assert 2 < vertices < 2 * math.log(len(samples))


def assert_at_most(count, trials, probability):
    assert stats.binomtest(count, trials, probability, alternative="greater").pvalue > 1e-3


def test_the_halves_raise_false_alarms_at_the_binomial_rate():
    window, threshold, trials = 40, 6, 2000
    found = sum(bool(alarms_of(coins(k, (40, 0.5)), HALVES, threshold, 40)) for k in range(trials))
    # For fair coins, one half's heads and the other's tails add up to a binomial count.
    rate = 2 * stats.binom.sf(window / 2 + threshold, window, 0.5)
    assert stats.binomtest(found, trials, rate).pvalue > 1e-3


def test_cusum_raises_false_alarms_as_often_as_its_random_walks_do():
    """With r = ½ and no slack, an alarm comes when a simple walk's range first reaches m steps."""
    m, warmup = 9, np.array([0.0, 1.0])
    runs = [np.append(warmup, coins(k, (1000, 0.5))) for k in range(500)]
    waits = np.array([alarms_of(samples, CUSUM, m / 2 - 0.25, 2)[0] - 2 for samples in runs])
    assert abs(waits.mean() - m * (m + 1) / 2) < 4 * stats.sem(waits)


@pytest.mark.parametrize("mean", [0.05, 0.5])
def test_glr_raises_a_false_alarm_in_fewer_than_delta_of_the_streams(mean):
    def found(delta):
        runs = (coins(k, (1000, mean)) for k in range(300))
        return sum(bool(alarms_of(samples, GLR, -math.log(delta))) for samples in runs)

    assert_at_most(found(0.05), 300, 0.05)
    assert found(0.9) > 0


def test_the_gaussian_glr_raises_a_false_alarm_in_fewer_than_delta_of_the_streams():
    def found(delta):
        runs = np.random.default_rng(0).normal(-1e6, 30, (300, 1000))
        return sum(bool(alarms_of(samples, GLR, -math.log(delta), 1, 30.0)) for samples in runs)

    assert_at_most(found(0.05), 300, 0.05)
    assert found(0.9) > 0


def test_adwins_false_alarms_are_within_the_union_bound():
    def found(delta):
        runs = (coins(k, (40, 0.5)) for k in range(1000))
        return sum(bool(alarms_of(samples, ADWIN, -math.log(delta))) for samples in runs)

    # By Hoeffding, one split is wrong with a probability of at most 2δ.
    splits = sum(len(range(2, n - 1, 3)) for n in range(11, 41))
    assert_at_most(found(1e-4), 1000, 2e-4 * splits)
    assert found(0.2) > 0


def first(holds):
    return next(delay for delay in range(1, 1000) if holds(delay))


def glr_without_noise(delay):
    n, mean = 1000 + delay, (300 + 0.7 * delay) / (1000 + delay)
    return 1000 * kl(0.3, mean) + delay * kl(0.7, mean) > 1.5 * math.log(n) + 12


@pytest.mark.parametrize("means", [(0.3, 0.7), (0.7, 0.3)])
@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ((HALVES, 50, 400), 50 / 0.4),
        ((CUSUM, 30, 500, 0.15), 30 / (0.4 - 0.15)),
        ((GLR, 12), first(glr_without_noise)),
        ((ADWIN, 16), first(lambda delay: math.sqrt(8 / 1000) + math.sqrt(8 / delay) < 0.4)),
    ],
)
def test_the_delay_is_near_the_time_that_the_mean_statistic_takes(settings, expected, means):
    """That time is the delay's first order. Overshoot, and the best of many splits, shift it."""
    runs = (coins(k, (1000, means[0]), (500, means[1])) for k in range(200))
    delays = np.array([alarms_of(samples, *settings)[0] - 1000 for samples in runs])
    assert delays.min() > 0
    assert abs(delays.mean() - expected) < 0.1 * expected + 4 * stats.sem(delays)
