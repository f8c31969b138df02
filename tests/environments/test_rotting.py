import pickle

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import ROOT, configuration, entry, evaluated
from tests.naive import rotting as naive

from SMPyBandits.Environment import Evaluator, EvaluatorMultiPlayers
from SMPyBandits.Policies import UCB, TakeFixedArm
from SMPyBandits.PoliciesMultiPlayers import Selfish

TINY = [[1, 1, 0, 0], [0.5] * 4]
FIXED = [entry(TakeFixedArm, armIndex=arm) for arm in (0, 1)]
STORED = ROOT / "tests/released/0.2.0/stored_rotting.pickle"
FORMS = {
    "table": lambda: sn.RottingMAB(TINY, sn.NoNoise()),
    "functions": lambda: sn.RottingMAB([TINY[0].__getitem__, lambda n: 0.5], sn.NoNoise()),
    "list of arms": lambda: [sn.RottingArm(row, sn.NoNoise()) for row in TINY],
    "pickled by 0.2.0": lambda: pickle.loads(STORED.read_bytes())[0],
    "arms pickled by 0.2.0": lambda: pickle.loads(STORED.read_bytes())[1],
}


@pytest.mark.parametrize("form", FORMS)
def test_either_fixed_arm_loses_1_to_the_oracle_everywhere(form):
    config = configuration(FIXED, FORMS[form](), horizon=4, repetitions=3)
    curves = [[0, 0, 0.5, 1], [0.5, 1, 1, 1]]
    for engine in ("fast", "stock"):
        results = sn.simulate(config, engine=engine)
        assert results.mean_regret[0].tolist() == curves
        assert results.environments[0].oracle_pulls.tolist() == [2, 2]
    for cls in (Evaluator, sn.FastEvaluator):
        evaluator = evaluated(cls, config)
        assert evaluator.envs[0].get_maxArm(4).sum() == 3
        for policy, best in enumerate([0.5, 0.0]):
            assert evaluator.getCumulatedRegret(policy).tolist() == curves[policy]
            assert evaluator.getCumulatedRegret(policy, moreAccurate=False)[-1] == 1
            assert evaluator.getLastRegrets(policy).tolist() == [1, 1, 1]
            assert evaluator.getBestArmPulls(policy)[-1] == best


def test_the_oracle_and_the_collected_means_against_a_naive_game():
    rng = np.random.default_rng(0)
    table = -np.sort(rng.integers(0, 20, (4, 60)), axis=1)
    env, choices = sn.RottingMAB(table, sn.NoNoise()), rng.integers(4, size=60)
    collected, pulls = naive.greedy(table, 60)
    assert (env.oracle_means(60).tolist(), env.oracle_pulls(60).tolist()) == (collected, pulls)
    by_hand = [table[arm][list(choices[:t]).count(arm)] for t, arm in enumerate(choices)]
    assert env.collected_means(choices).tolist() == by_hand
    assert [env.draw(arm, t) for t, arm in enumerate(choices)] == by_hand
    # Those pulls do not carry over into a run.
    regrets = evaluated(Evaluator, configuration(FIXED, env, 60)).getLastRegrets(
        0, moreAccurate=False
    )
    assert regrets[0] == sum(collected) - table[0].sum()


def test_every_route_gives_one_regret_for_restless_and_rotting_policies():
    env = sn.RottingMAB([lambda n: 0.9 * 0.99**n, lambda n: 0.4], sn.BernoulliNoise())
    config = configuration([entry(sn.FEWA), entry(sn.DTS), entry(UCB)], env)
    fast = sn.simulate(config).final_regret[0]
    np.testing.assert_allclose(sn.simulate(config, engine="stock").final_regret[0], fast)
    for cls in (Evaluator, sn.FastEvaluator):
        evaluator = evaluated(cls, config)
        np.testing.assert_allclose([evaluator.getLastRegrets(p) for p in range(3)], fast)


def test_bad_means():
    with pytest.raises(
        ValueError, match=r"arm 1 rises from 0.2 to 0.3 at its pull 3 \(means\[1, 2\]"
    ):
        sn.RottingMAB([[1, 1, 1], [0.5, 0.2, 0.3]], sn.NoNoise())
    late = [lambda n: 0.0, lambda n: n >= 100]
    with pytest.raises(ValueError, match=r"arm 1 rises .* pull 101"):
        sn.RottingMAB(late, sn.NoNoise(), horizon=200)
    with pytest.raises(ValueError, match=r"arm 1 rises .* pull 101"):
        sn.simulate(configuration(FIXED, sn.RottingMAB(late, sn.NoNoise())))
    with pytest.raises(ValueError, match=r"means\[0, 2\] must be within \[0, 1\]"):
        sn.RottingMAB([[1, 0, -1]], sn.BernoulliNoise())
    with pytest.raises(ValueError, match="horizon must be at most the 4 pulls of the means, not 5"):
        Evaluator(configuration(FIXED, FORMS["table"](), horizon=5))


@pytest.mark.parametrize("run", [EvaluatorMultiPlayers, sn.simulate])
def test_several_players_are_refused(run):
    config = configuration([], FORMS["list of arms"](), 4, players=Selfish(2, 2, UCB).children)
    del config["policies"]
    with pytest.raises(ValueError, match=r"rested .* every arm at every step"):
        run(config)
