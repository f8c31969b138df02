"""Configurations of the host's classes alone: they run, and keep the host's own numbers."""

import random
import warnings

import h5py
import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.plots.text import policy_label
from tests.helpers import assert_is_a_picture, configuration, entry, evaluated

from SMPyBandits import Policies
from SMPyBandits.Arms import Bernoulli
from SMPyBandits.Environment import Evaluator, EvaluatorMultiPlayers, EvaluatorSparseMultiPlayers
from SMPyBandits.PoliciesMultiPlayers import Selfish

ARMS = {"arm_type": Bernoulli, "params": [0.2, 0.5, 0.8]}


def game_by_hand(horizon):
    policy, arms, total = Policies.Thompson(3), [Bernoulli(p) for p in ARMS["params"]], 0
    policy.startGame()
    for t in range(horizon):
        arm = policy.choice()
        policy.getReward(arm, reward := arms[arm].draw(t))
        total += reward
    return total


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_the_hosts_numbers_are_kept(n_jobs):
    np.random.seed(3)
    random.seed(3)
    found = evaluated(Evaluator, configuration([entry(Policies.Thompson)], ARMS, n_jobs=n_jobs))
    np.random.seed(3)
    random.seed(3)
    if n_jobs == 2:
        seed = int(np.random.randint(0, 400, size=4)[0])
        np.random.seed(seed)
        random.seed(seed)
    assert found.lastCumRewards[0, 0, 0] == game_by_hand(300)


def test_what_crashed_now_runs():
    children = [entry(Policies.UCB), entry(Policies.BayesUCB)]
    policies = [
        entry(Policies.Aggregator, children=children),
        entry(Policies.SWUCB, alpha=0.5),
        entry(Policies.DiscountedUCB, alpha=0.5),
        entry(Policies.CPUCB),
    ]
    chains = {"transitions": [[[0.7, 0.3], [0.5, 0.5]], [[0.2, 0.8], [0.6, 0.4]]]}
    markovian = {"arm_type": "Markovian", "params": {**chains, "steadyArm": Bernoulli}}
    ties = {"listOfMeans": [[0.9, 0.1], [0.5, 0.5]], "changePoints": [0, 40]}
    environments = [ARMS, markovian, {"arm_type": Bernoulli, "params": ties}]
    evaluator = evaluated(Evaluator, configuration(policies, horizon=80, environment=environments))
    labels = [policy.__cachedstr__ for policy in evaluator.policies]
    assert [policy_label(label) for label in labels] == labels
    evaluator.printRunningTimes()
    with warnings.catch_warnings():
        warnings.filterwarnings("error", "(?s).*distplot")
        evaluator.plotLastRegrets(savefig="histogram")
    evaluator.plotRegrets(savefig="spread", plotSTD=True)
    evaluator.plotRunningTimes(savefig="boxes")
    assert len(evaluator.plotBestArmPulls(0, savefig="best").axes) == 1
    for name in ("histogram", "spread", "boxes", "best"):
        assert_is_a_picture(f"{name}.png")
    assert evaluator.getSTDRegret(1)[-1] == pytest.approx(evaluator.lastCumRewards[1, 0].std())
    evaluator.saveondisk("host.h5")
    with h5py.File("host.h5") as file:
        assert file["env_2/cumulatedRegret"].shape == (4, 80)


def test_running_times_print_without_ipython(monkeypatch, capsys):
    monkeypatch.setitem(__import__("sys").modules, "IPython.core.magics.execution", None)
    evaluated(Evaluator, configuration([entry(Policies.UCB)], ARMS, 20)).printRunningTimes()
    assert " s per loop" in capsys.readouterr().out


@pytest.mark.parametrize("cls", [EvaluatorMultiPlayers, EvaluatorSparseMultiPlayers])
def test_the_multi_player_evaluators_run_in_workers(cls):
    players = Selfish(2, 3, Policies.UCB).children
    config = configuration([], ARMS, 50, n_jobs=2, players=players, activations=[1.0, 1.0])
    evaluator = evaluated(cls, config)
    assert evaluator.pulls[0].sum() == 2 * 50 * 4
    evaluator.printRunningTimes()
    evaluator.saveondisk("players.h5")


def test_a_broken_baseline_is_warned_about_once_with_its_replacement():
    policies = [entry(Policies.DiscountedUCB), entry(Policies.DiscountedUCB, gamma=0.5)]
    for run in (sn.simulate, sn.FastEvaluator, Evaluator):
        with pytest.warns(sn.FaultyPolicyWarning, match="stick at 1.*DUCB") as caught:
            run(configuration([*policies, entry(Policies.SWUCB)], horizon=20))
        assert len(caught) == 1
    cusum = entry(Policies.CUSUM_IndexPolicy, horizon=20, max_nb_random_events=1)
    nested = entry(Policies.Aggregator, children=[cusum])
    with pytest.warns(sn.FaultyPolicyWarning, match="CUSUM.*last arm.*CUSUMUCB"):
        sn.FastEvaluator(configuration([nested], ARMS, horizon=20))
