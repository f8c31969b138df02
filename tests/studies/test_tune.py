import warnings

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.engine.test_simulate import Brittle
from tests.environments.test_random import jumps
from tests.helpers import configuration, entry, sinusoid

from SMPyBandits.Policies import BasePolicy

STILL = sn.RestlessMAB(sn.piecewise_means([[0.7, 0.5, 0.3]], [0], 2000), sn.BernoulliNoise())
WINDOWS = entry(sn.SlidingWindowMOSS, window=sn.Grid(10, 150, 2000))


def test_each_environment_gets_its_own_winner_and_an_edge_is_pointed_out():
    policies = [WINDOWS, entry(sn.DTS), sn.UCB1(3)]
    config = configuration(policies, None, 2000, 40, environment=[sinusoid(2000), STILL])
    edge = r"best window for SW-MOSS\(η=0.6\) in environment 1 is 2000, the largest of its grid"
    with pytest.warns(sn.GridEdgeWarning, match=edge) as caught:
        tuned = sn.tune(config | {"record": ["curves"]})
    assert len(caught) == 1
    assert tuned.best == [[{"window": 150}, {}, {}], [{"window": 2000}, {}, {}]]
    assert tuned.results.labels == ["SW-MOSS(η=0.6)", "DTS(γ=0.95)", "UCB1"]
    assert tuned.results.curves.shape[:3] == (2, 3, 40)

    trials = tuned.trials
    assert trials["mean_regret"].tolist() == sn.simulate(config).summary()["mean_regret"].tolist()
    assert trials.query("best and entry == 0")["window"].tolist() == [150, 2000]
    assert tuned.results.seed != config["seed"]
    for environment, (params, *_) in enumerate(tuned.best):
        again = config | {"seed": tuned.results.seed, "policies": [WINDOWS | {"params": params}]}
        np.testing.assert_array_equal(
            sn.simulate(again).final_regret[environment, 0],
            tuned.results.final_regret[environment, 0],
        )


class Salted(BasePolicy):
    """Plays one arm for the whole game, at random: the salt changes its luck and nothing else."""

    def __init__(self, nbArms, salt):
        super().__init__(nbArms)
        self.salt = salt

    def startGame(self):
        self.arm = np.random.randint(2, size=self.salt + 1)[-1]

    def choice(self):
        return self.arm


def test_on_pure_noise_the_reported_winner_shows_no_gain():
    env, seeds, games = sn.RestlessMAB([[1.0], [0.0]], sn.NoNoise()), 20, 10
    config = configuration([entry(Salted, salt=sn.Grid(*range(8)))], env, 1, games)
    with warnings.catch_warnings(action="ignore", category=sn.GridEdgeWarning):
        tunings = [sn.tune(config | {"seed": seed}) for seed in range(seeds)]
    error = 0.5 / np.sqrt(seeds * games)
    assert abs(np.mean([tuned.results.final_regret for tuned in tunings]) - 0.5) < 3 * error
    assert np.mean([tuned.trials["mean_regret"].min() for tuned in tunings]) < 0.5 - 4 * error


def test_the_winners_meet_new_instances_and_multiples_of_a_fact_are_a_grid():
    budgets = sn.Grid(*(factor * sn.from_environment("variation_budget") for factor in (1, 30)))
    policy = entry(sn.SlidingWindowMOSS, horizon=300, variation_budget=budgets)
    with pytest.warns(sn.GridEdgeWarning, match="is V, the smallest"):
        tuned = sn.tune(configuration([policy], sn.RandomMAB(jumps), repetitions=30))
    assert tuned.trials["variation_budget factor"].tolist() == [1, 30]
    assert tuned.best[0][0]["variation_budget"] == sn.from_environment("variation_budget")
    tried = sn.simulate(configuration([policy], sn.RandomMAB(jumps), repetitions=30))
    assert tuned.results.environments[0].digest != tried.environments[0].digest


def test_a_combination_that_fails_never_wins():
    with pytest.warns(sn.PolicyFailedWarning):
        tuned = sn.tune(configuration([entry(Brittle, outcome=sn.Grid("raise", 1))]))
    assert tuned.best == [[{"outcome": 1}]]
    assert (tuned.results.labels, tuned.results.errors) == (["Brittle(outcome=1)"], [])


def test_a_bad_combination_is_refused_before_any_is_played(monkeypatch):
    monkeypatch.setattr("smpy_nonstationary.engine.simulation.play_jobs", pytest.fail)
    with pytest.raises(ValueError, match=r"policies\[1\], DTS: gamma must be"):
        sn.tune(configuration([WINDOWS, entry(sn.DTS, gamma=sn.Grid(0.5, 2))]))
