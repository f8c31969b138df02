"""Random problems, and parameters that are taken from their instances."""

import itertools

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.engine import chunks
from smpy_nonstationary.environments import random as random_problems
from tests.helpers import (
    assert_is_a_picture,
    configuration,
    entry,
    evaluated,
    final_regrets,
    sinusoid,
)

from SMPyBandits.Arms import Bernoulli
from SMPyBandits.Environment import Evaluator, EvaluatorMultiPlayers
from SMPyBandits.Policies import DoublingTrickWrapper, TakeFixedArm
from SMPyBandits.PoliciesMultiPlayers import Selfish

FIXED = entry(TakeFixedArm, armIndex=0)
TUNED = {fact: sn.from_environment(fact) for fact in ("horizon", "variation_budget")}
SLIDING = entry(sn.SlidingWindowMOSS, **TUNED)
everywhere = pytest.mark.parametrize("run", [sn.simulate, Evaluator, sn.FastEvaluator])


def jumps(rng):
    means = sn.piecewise_means(rng.random((3, 3)) ** 3, [0, 100, rng.integers(150, 250)], 300)
    return sn.RestlessMAB(means, sn.BernoulliNoise())


def decays(rng):
    means = -np.cumsum(rng.random((3, 300 + rng.integers(9))), axis=1) / 100
    return sn.RottingMAB(means, sn.GaussianNoise(rng.random()))


def mixed_noise(rng):
    noises = [sn.BernoulliNoise(), sn.GaussianNoise(rng.random(3)), sn.StudentNoise(4)]
    return sn.RestlessMAB(jumps(rng).path, noises[rng.integers(3)])


def test_a_fixed_arm_gets_its_exact_regret_on_each_instance():
    problems = [sn.RandomMAB(jumps), sn.RandomMAB(decays)]
    regrets = final_regrets(configuration([FIXED], environment=problems, repetitions=6, seed=3))
    for repetition in range(6):
        restless, rotting = (
            problem.instance(repetition, seed=3, environment=number).get_allMeans(300)
            for number, problem in enumerate(problems)
        )
        best = restless.max(axis=0).sum(), np.sort(rotting.ravel())[-300:].sum()
        expected = np.subtract(best, [restless[0].sum(), rotting[0].sum()])
        np.testing.assert_allclose(regrets[:, 0, repetition], expected, atol=1e-9)
    assert len(set(regrets.ravel())) == 12


@pytest.mark.parametrize("draw", [jumps, mixed_noise])
def test_each_repetition_is_the_game_that_its_instance_would_be_alone(draw):
    """The windows, and the tables of the robust policy, differ in size between the lanes."""
    problem, classes = sn.RandomMAB(draw), (sn.SlidingWindowMOSS, sn.SlidingWindowRobustMOSS)
    policies = [entry(cls, **TUNED) for cls in classes]
    regrets = final_regrets(configuration(policies, problem, repetitions=8))
    windows = set()
    for repetition in range(8):
        instance = problem.instance(repetition)
        windows.add(window := sn.theory.memory_length(3, 300, instance.variation))
        policies = [entry(cls, window=window) for cls in classes]
        alone = sn.simulate(configuration(policies, instance, repetitions=8))
        np.testing.assert_array_equal(
            regrets[0, :, repetition], alone.final_regret[0, :, repetition]
        )
    assert len(windows) > 4


def test_results_do_not_depend_on_workers_chunks_or_kept_instances(monkeypatch):
    problems = [sn.RandomMAB(jumps), sn.RandomMAB(mixed_noise)]
    config = configuration([SLIDING, entry(sn.UCB1), FIXED], environment=problems, repetitions=25)
    reference = sn.simulate(config)
    others = [sn.simulate(config | {"n_jobs": 2})]
    monkeypatch.setattr(chunks, "_RANDOM_LANES", 3)
    monkeypatch.setattr(random_problems, "_KEPT_BYTES", 20_000)
    others.append(sn.simulate(config))
    for other, name in itertools.product(
        others, ("final_regret", "std_regret", "best_arm_frequency")
    ):
        np.testing.assert_array_equal(getattr(other, name), getattr(reference, name))
    assert reference.labels[0] == "SW-MOSS(η=0.6)"
    assert np.isnan(reference.environments[0].means).all()


def test_rotting_instances_are_played_compiled_and_pool_the_oracles_pulls():
    problem = sn.RandomMAB(decays)
    final_regrets(config := configuration([entry(sn.UCB1)], problem))
    expected = np.mean([problem.instance(r).oracle_pulls(300) for r in range(4)], axis=0)
    np.testing.assert_allclose(sn.simulate(config).environments[0].oracle_pulls, expected)


def test_a_draw_may_use_other_generators_than_its_own():
    outer = np.random.default_rng()

    def draw(rng):
        return sn.RestlessMAB(
            [[outer.random()] * 300, [np.random.random() + 1] * 300], sn.NoNoise()
        )

    config = configuration([FIXED], sn.RandomMAB(draw))
    assert len(set(final_regrets(config).ravel())) == 4


def test_an_unseeded_evaluator_gives_back_the_instances_that_it_played():
    evaluator = evaluated(sn.FastEvaluator, configuration([FIXED], sn.RandomMAB(jumps), seed=None))
    tables = [evaluator.envs[0].instance(r).get_allMeans() for r in range(4)]
    expected = [(means.max(axis=0) - means[0]).sum() for means in tables]
    np.testing.assert_allclose(evaluator.getLastRegrets(0), expected)
    by_rewards = [means.max(axis=0).sum() for means in tables] - evaluator.lastCumRewards[0, 0]
    np.testing.assert_allclose(evaluator.getLastRegrets(0, moreAccurate=False), by_rewards)
    evaluator.plotRegrets(savefig="regret", plotSTD=True)
    evaluator.plotRegrets(savefig="reward", meanReward=True)
    evaluator.plotHistoryOfMeans(savefig="means")
    evaluator.saveondisk("run.h5")
    for name in ("regret", "reward", "means"):
        assert_is_a_picture(f"{name}.png")


def test_teams_meet_random_problems_in_simulate_only():
    config = configuration(
        [], sn.RandomMAB(jumps), players=Selfish(1, 3, TakeFixedArm, armIndex=0).children
    )
    alone = sn.simulate(config | {"policies": [FIXED]}).final_regret
    del config["policies"]
    np.testing.assert_allclose(sn.simulate(config).final_regret, alone)
    with pytest.raises(ValueError, match="use simulate"):
        EvaluatorMultiPlayers(config)


def told(environment, fact, horizon=300):
    facts = []

    def archtype(nbArms, fact):
        facts.append(fact)
        return TakeFixedArm(nbArms, 0)

    sn.simulate(configuration([entry(archtype, fact=fact)], environment, horizon, 1))
    return facts[0]


@pytest.mark.parametrize("form", [lambda path: path, np.asarray])
def test_the_facts_cover_the_steps_that_are_played(form):
    levels = [[1, 0], [0.5, 0], [0.5, 0], [0.5, 0.25], [0, 1]]
    env = sn.RestlessMAB(form(sn.piecewise_means(levels, [0, 50, 70, 90, 300], 400)), sn.NoNoise())
    facts = {"horizon": 300, "variation_budget": 0.75, "breakpoints": 2, "change_points": [50, 90]}
    assert {name: told(env, sn.from_environment(name)) for name in facts} == facts
    assert told(env, np.float64(3) * sn.from_environment("variation_budget") / 2) == pytest.approx(
        1.125
    )
    assert told(env, sn.from_environment(lambda instance: instance.horizon)) == 400


def test_the_change_points_of_drifting_means_are_the_switches_of_the_best_arm():
    env = sn.RestlessMAB([lambda t: t / 300, 0.495], sn.NoNoise(), horizon=300)
    assert told(env, sn.from_environment("change_points")) == [149]


def test_a_fact_reaches_a_wrapped_policy():
    def wrapped(budget):
        policy = entry(
            DoublingTrickWrapper, policy=sn.SlidingWindowMOSS, params={"variation_budget": budget}
        )
        return sn.simulate(configuration([policy])).final_regret

    np.testing.assert_array_equal(wrapped(TUNED["variation_budget"]), wrapped(sinusoid().variation))


def late(otherwise):
    """Repetition 2 is the first whose first number is that of `MARK`."""
    return lambda rng: otherwise(rng) if rng.random() == MARK else jumps(rng)


MARK = sn.RandomMAB(lambda rng: sn.RestlessMAB([[rng.random()]], sn.NoNoise())).instance(2).means[0]


@everywhere
@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (late(lambda rng: 1 / 0), "repetition 2: draw raised ZeroDivisionError"),
        (
            late(lambda rng: np.ones((3, 300))),
            "repetition 2: what draw returns must be a RestlessMAB",
        ),
        (late(lambda rng: sinusoid(299)), "repetition 2: horizon must be at most the 299 steps"),
        (late(decays), "repetition 0 has 3 restless arms and repetition 2 has 3 rotting arms"),
        (late(lambda rng: sn.RestlessMAB(np.ones((4, 300)), sn.NoNoise())), "2 has 4 restless"),
        (lambda rng: jumps(np.random.default_rng()), "Take all of its randomness from its rng"),
    ],
)
def test_a_bad_draw_is_refused_before_anything_runs(run, draw, message, monkeypatch):
    monkeypatch.setattr("smpy_nonstationary.engine.simulation.play_jobs", pytest.fail)
    with pytest.raises(ValueError, match=message):
        run(configuration([FIXED], sn.RandomMAB(draw)))


DRAWN_BY_THE_HOST = {
    "arm_type": Bernoulli,
    "params": {"newMeans": lambda **_: np.random.random(2), "args": {"nbArms": 2}},
}


@everywhere
@pytest.mark.parametrize(
    ("environment", "policy", "message"),
    [
        (sn.RandomMAB(decays), SLIDING, "has the fact 'variation_budget', not this RottingMAB"),
        (DRAWN_BY_THE_HOST, SLIDING, "only a RestlessMAB or a piecewise problem has the fact"),
        (
            sn.RandomMAB(late(lambda rng: sinusoid())),
            entry(
                sn.SlidingWindowMOSS, window=sn.from_environment(lambda env: env.changePoints[1])
            ),
            r"policies\[0\], SlidingWindowMOSS, on the instance of repetition 2: AttributeError",
        ),
    ],
)
def test_a_fact_that_cannot_be_had_is_refused_at_once(run, environment, policy, message):
    with pytest.raises(ValueError, match=message):
        run(configuration([policy], environment))


def test_an_unknown_fact_and_a_draw_that_is_no_function_are_refused():
    with pytest.raises(ValueError, match=r"fact must be one of 'horizon', .* not 'budget'"):
        sn.from_environment("budget")
    with pytest.raises(ValueError, match="draw must be a function"):
        sn.RandomMAB(sinusoid())


def test_instances_that_are_all_the_same_give_a_warning():
    problem = sn.RandomMAB(lambda rng: sn.RestlessMAB(sn.brownian_means(3, 300), sn.NoNoise()))
    with pytest.warns(UserWarning, match="the same instance for all 4 repetitions"):
        sn.simulate(configuration([FIXED], problem))
