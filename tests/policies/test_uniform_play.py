import numpy as np

import smpy_nonstationary as sn
from tests.helpers import configuration, entry
from tests.naive.draws import uniform_play, uniforms_of


def test_each_choice_is_that_of_the_naive_twin():
    policy = sn.UniformPlay(5, seed=3)
    draws = uniforms_of(policy)
    for available in [[0, 1, 2, 3, 4], [1, 4], [2]] * 50:
        arm = policy.choiceFromSubSet(available)
        assert arm == uniform_play(5, available, draws)
        policy.getReward(arm, arm)


def test_its_regret_is_the_average_gap():
    env = sn.RestlessMAB(sn.piecewise_means([[0.9, 0.5, 0.1]], [0], 300), sn.BernoulliNoise())
    regrets = sn.simulate(configuration([entry(sn.UniformPlay)], env, repetitions=100)).final_regret
    assert abs(regrets.mean() - 300 * 0.4) < 4 * np.sqrt(300 * np.var([0, 0.4, 0.8]) / 100)
