"""Our policies inside the host's wrappers, and our environments with several players."""

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import configuration, entry, evaluated, sinusoid
from tests.policies.test_generic import POLICIES, parameters_of

from SMPyBandits import Policies
from SMPyBandits.Environment import (
    CollisionModels,
    EvaluatorMultiPlayers,
    EvaluatorSparseMultiPlayers,
)
from SMPyBandits.PoliciesMultiPlayers import MCTopM, Selfish, rhoRand

INDEX_POLICIES = [cls for cls in POLICIES if cls.arm_index]
# Teams play in the host's loop, so `make test` leaves the others to `make test-all`.
EVERY_THIRD = [
    pytest.param(cls, marks=[pytest.mark.slow] if number % 3 else [])
    for number, cls in enumerate(INDEX_POLICIES)
]
EASY_MEANS = sn.piecewise_means([[0.95, 0.9, 0.05, 0.0]], [0], 1000)
EASY = sn.RestlessMAB(EASY_MEANS, sn.BernoulliNoise())
# With the noise of a coin, these explore for longer than the games below last.
WIDE_BONUS = (sn.RisingUCB, sn.BanditOverBandit)
QUIET = sn.RestlessMAB(EASY_MEANS, sn.GaussianNoise(0.001))


def easy_for(cls):
    return QUIET if cls in WIDE_BONUS else EASY


def team_configuration(players, env, horizon, **more):
    config = configuration([], env, horizon, players=players, **more)
    del config["policies"]
    return config


def long_memory(cls):
    parameters = parameters_of(cls) | ({"sigma": 0.001} if cls in WIDE_BONUS else {})
    return parameters | {
        name: 0 for name in ("variation_budget", "breakpoints") if name in parameters
    }


@pytest.mark.parametrize("cls", EVERY_THIRD)
def test_index_policies_learn_inside_the_multi_player_wrappers(cls):
    teams = [team(2, 4, cls, **long_memory(cls)).children for team in (Selfish, rhoRand, MCTopM)]
    config = team_configuration(
        teams[0], easy_for(cls), 1000, repetitions=2, successive_players=teams
    )
    uniform = 1000 * (1.85 - 2 * 0.75 * 0.475)
    # The mean, because in some runs Selfish players keep colliding whatever their policy.
    assert sn.simulate(config).final_regret.mean(axis=2).max() < 0.8 * uniform


@pytest.mark.parametrize("cls", INDEX_POLICIES)
def test_index_policies_learn_inside_the_single_player_wrappers(cls):
    parameters = long_memory(cls)
    anytime = {name: value for name, value in parameters.items() if name != "horizon"}
    policies = [
        entry(Policies.Aggregator, children=[entry(cls, **parameters)] * 2),
        entry(Policies.DoublingTrickWrapper, policy=cls, **anytime),
        entry(Policies.DoublingTrickWrapper, policy=cls, full_restart=True, **anytime),
    ]
    uniform = 1000 * (0.95 - 0.475)
    results = sn.simulate(configuration(policies, easy_for(cls), 1000, 2))
    assert results.final_regret.max() < 0.8 * uniform


def test_the_doubling_trick_retunes_its_child():
    wrapper = Policies.DoublingTrickWrapper(
        3, policy=sn.SlidingWindowMOSS, variation_budget=1, lower=-1, amplitude=2
    )
    for _ in range(400):
        wrapper.getReward(wrapper.choice(), 0.5)
    assert wrapper.policy.window == sn.theory.memory_length(3, wrapper.horizon, 1) > 50
    assert wrapper.policy.lower == -1


def fixed_players(*arms):
    team = Selfish(len(arms), 3, Policies.TakeFixedArm, armIndex=0)
    team._players = [Policies.TakeFixedArm(3, armIndex=arm) for arm in arms]
    return team.children


@pytest.mark.parametrize(
    ("model", "arms", "paid"),
    [
        ("onlyUniqUserGetsReward", (0, 1), [1, 1, 0]),
        ("onlyUniqUserGetsReward", (1, 1), [0, 0, 0]),
        ("rewardIsSharedUniformly", (1, 1), [0, 1, 0]),
        ("closerUserGetsReward", (2, 2), [0, 0, 1]),
        ("noCollision", (1, 1), [0, 2, 0]),
    ],
)
def test_the_regret_of_fixed_players_is_exact(model, arms, paid):
    env = sinusoid(noise=sn.NoNoise())
    means = env.get_allMeans()
    expected = np.cumsum(means.sum(axis=0) - means.min(axis=0) - paid @ means)
    config = team_configuration(
        fixed_players(*arms), env, 300, collisionModel=getattr(CollisionModels, model)
    )
    config["environment"].insert(0, sn.RestlessMAB(np.ones((3, 300)), sn.NoNoise()))
    evaluator = evaluated(EvaluatorMultiPlayers, config)
    for accurate in (True, False):  # without noise, the rewards paid confirm the means counted
        np.testing.assert_allclose(evaluator.getCentralizedRegret(1, accurate), expected, atol=1e-9)
        np.testing.assert_allclose(evaluator.getLastRegrets(1, accurate), expected[-1], atol=1e-9)
    assert evaluator.getBestArmPulls(0, 1)[-1] == pytest.approx(
        np.mean(means[arms[0]] >= means.max(axis=0) - 1e-12)
    )
    np.testing.assert_allclose(sn.simulate(config).mean_regret[1, 0], expected, atol=1e-9)


@pytest.mark.filterwarnings("ignore:all 4 games")
def test_teams_meet_the_same_noise():
    class Restless(Policies.TakeFixedArm):
        def choice(self):
            np.random.random()
            return super().choice()

    teams = [Selfish(1, 3, cls, armIndex=0).children for cls in (Policies.TakeFixedArm, Restless)]
    configs = [team_configuration(team, sinusoid(noise=sn.GaussianNoise(1)), 300) for team in teams]
    first, second = (
        evaluated(EvaluatorMultiPlayers, config).lastCumRewards[0] for config in configs
    )
    assert len(set(first)) == 4
    np.testing.assert_array_equal(first, second)
    with pytest.raises(ValueError, match="activations must be all 1"):
        sn.simulate(configs[0] | {"activations": [0.5]})


def test_teams_are_seeded_alike_in_the_evaluator_and_the_engine():
    players = MCTopM(2, 3, sn.SlidingWindowMOSS, window=50).children
    config = team_configuration(players, sinusoid(), 300, n_jobs=2)
    evaluator = evaluated(EvaluatorMultiPlayers, config)
    regrets = evaluator.getLastRegrets()
    assert len(set(regrets)) == 4
    np.testing.assert_allclose(sn.simulate(config | {"n_jobs": 1}).final_regret[0, 0], regrets)
    assert len(evaluator.plotRegretCentralized().axes[0].lines) == 1
    with pytest.raises(ValueError, match="static means only"):
        EvaluatorSparseMultiPlayers(config | {"activations": [1, 1]})
