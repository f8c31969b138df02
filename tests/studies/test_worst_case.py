import runpy
from pathlib import Path

import matplotlib.figure
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.engine import dispatch, simulation
from smpy_nonstationary.studies.papers.report import Section
from smpy_nonstationary.studies.papers.worst_cases import _judge_growth, _judge_size
from smpy_nonstationary.studies.worst_case.families import FAMILIES, Problem
from tests.helpers import assert_agrees, configuration, entry

from SMPyBandits.Policies import TakeFixedArm, Uniform

SMALL = {"effort": 0.02, "repetitions": 30}


@given(
    st.sampled_from(FAMILIES),
    st.sampled_from([2, 3, 7, 40]),
    st.sampled_from([1, 2, 9, 300, 5000]),
    st.sampled_from([0, 1e-3, 0.5, 3, 77.7, 1e6]),
    st.data(),
)
def test_every_member_is_within_the_budget(family, K, T, V, data):
    for _ in range(5):
        coordinates = st.lists(
            st.floats(0, 1), min_size=family.dimensions, max_size=family.dimensions
        )
        env = family.environment(np.array(data.draw(coordinates)), Problem(K, T, V))
        means = np.asarray(env.path)
        assert means.shape == (K, T)
        assert 0 <= means.min() <= means.max() <= 1
        assert np.abs(np.diff(means)).max(axis=0, initial=0).sum() <= V
        assert env.variation <= V


@pytest.fixture(scope="module")
def found():
    policies = [sn.SlidingWindowMOSS, entry(sn.ResettingMOSS, period=1000) | {"label": "MOSS"}]
    return sn.worst_case(policies, 3, 1000, 2, effort=0.2)


def test_the_table_is_what_the_environments_give_on_other_games(found):
    assert list(found.table) == ["policy", "regret", "ci_low", "ci_high", "ratio", "family"]
    assert found.table["policy"].tolist() == ["SW-MOSS(τ=91, η=0.6)", "MOSS"]
    np.testing.assert_allclose(found.table["ratio"], found.table["regret"] / (100 * 6 ** (1 / 3)))
    policies = [entry(sn.SlidingWindowMOSS, window=91), entry(sn.ResettingMOSS, period=1000)]
    for policy, env, row in zip(
        policies, found.environments, found.table.itertuples(), strict=True
    ):
        again = sn.simulate(configuration([policy], env, 1000, 400, seed=5)).final_regret.ravel()
        assert_agrees(again, row.regret, again.std(), 200, rounding=0)
    assert "lower bound" in repr(found)


def test_it_finds_more_than_the_lower_bound_instance_gives(found):
    def draw(rng):
        means = sn.lower_bound_means(3, 1000, 2, seed=rng.integers(2**32))
        return sn.RestlessMAB(means, sn.BernoulliNoise())

    policies = [entry(sn.SlidingWindowMOSS, window=91), entry(sn.ResettingMOSS, period=1000)]
    usual = sn.simulate(configuration(policies, sn.RandomMAB(draw), 1000, 50)).summary()
    assert (found.table["ci_low"] > usual["ci_high"] * [1, 2]).all()


@pytest.mark.parametrize(
    ("policy", "K", "V", "worst"),
    [(entry(TakeFixedArm, armIndex=1), 2, 3, 40), (entry(Uniform), 4, 0, 30)],
    ids=["one arm", "uniform"],
)
def test_it_comes_close_to_a_worst_case_that_is_known(policy, K, V, worst):
    row = sn.worst_case([policy], K, 40, V, effort=0.1, repetitions=50).table.iloc[0]
    assert 0.95 * worst < row["ci_high"]
    assert row["ci_low"] <= worst + 1e-9


def test_the_figure_comes_from_games_that_the_search_never_saw(monkeypatch):
    runs = []

    def noting(plan):
        runs.append(simulation.run_plan(plan))
        return runs[-1]

    monkeypatch.setattr("smpy_nonstationary.studies.worst_case.worst_case.run_plan", noting)
    worst = sn.worst_case([sn.DTS], 2, 100, 1, **SMALL)
    assert len({run.seed for run in runs}) == len(runs) > 20
    assert runs[-1].environments[0].digest == worst.environments[0].digest(100)
    assert (runs[-1].repetitions, runs[-1].final_regret.mean()) == (30, worst.table["regret"][0])


def test_a_row_depends_on_the_seed_and_not_on_the_others_or_the_workers():
    budgets = sn.Grid(sn.from_environment("variation_budget"), 5)
    grid = entry(sn.DTS, horizon=sn.from_environment("horizon"), variation_budget=budgets)
    both = sn.worst_case([grid], 2, 200, 1, n_jobs=2, **SMALL).table
    alone = entry(sn.DTS, horizon=200, variation_budget=1)
    tables = [sn.worst_case([alone], 2, 200, 1, seed, **SMALL).table for seed in (0, 1)]
    assert len(both) == 2
    assert both["regret"][0] == tables[0]["regret"][0] != tables[1]["regret"][0]


@pytest.mark.slow
def test_no_worst_case_passes_its_bound():
    """At this size the bounds are below T, so a policy that failed to learn would pass them."""
    K, T, V = 2, 10**6, 0.05
    bounds = {
        sn.ResettingMOSS: sn.theory.resetting_moss_bound,
        sn.SlidingWindowMOSS: sn.theory.sliding_window_moss_bound,
        sn.DUCB: sn.theory.discounted_ucb_bound,
    }
    table = sn.worst_case(list(bounds), K, T, V, effort=0.001, repetitions=4).table
    limits = np.array([bound(K, T, V) for bound in bounds.values()])
    assert (limits < T / 2).all()
    assert (table["ci_high"] < limits).all()


def test_no_worst_case_passes_the_bound_of_moss_on_stationary_arms():
    K, T = 2, 30_000
    moss = sn.worst_case([entry(sn.ResettingMOSS, period=T)], K, T, 0, effort=0.001, repetitions=8)
    assert moss.table["ci_high"][0] < sn.theory.moss_bound(K, T) < T / 2
    assert np.isnan(moss.table["ratio"][0])


def test_the_verdicts_follow_the_data():
    policies = ["R-MOSS", "SW-MOSS", "D-UCB", "Rexp3", "Exp3.S"]

    def verdicts(growth):
        rows = []
        for policy, T in [(policy, T) for policy in policies for T in (10**3, 10**4, 10**5)]:
            ratio = 2 if "xp3" in policy else growth(T)
            regret = ratio * sn.theory.minimax_rate(3, T, 3)
            rows.append((policy, 3, T, 3, regret, 0.99 * regret, 1.01 * regret, ratio))
        columns = ["policy", "K", "T", "V", "regret", "ci_low", "ci_high", "ratio"]
        table, section = pd.DataFrame(rows, columns=columns), Section()
        _judge_growth(section, table, "T")
        _judge_size(section, table[table["T"] == 10**5], Problem(3, 10**5, 3))
        return "".join(claim.verdict[0] for own in section.claims.values() for claim in own)

    # Three policies' growth, the comparison with Exp3, and three bounds.
    assert verdicts(lambda T: 1) == "hhhhhhh"
    assert verdicts(lambda T: np.log(T) / 7) == "ffhhhhh"
    assert verdicts(lambda T: T / 1000) == "fffffff"


class Brittle(sn.DTS):
    def getReward(self, arm, reward):
        if self.t == 17:
            raise RuntimeError("too much")
        super().getReward(arm, reward)


def test_a_policy_that_fails_leaves_the_others_their_rows():
    message = r"Brittle.* failed at step 17 of environments\[0\]: RuntimeError: too much"
    with pytest.warns(sn.PolicyFailedWarning, match=message):
        worst = sn.worst_case([Brittle, sn.DTS], 2, 50, 1, **SMALL)
    assert worst.table["regret"].isna().tolist() == [True, False]
    assert "failed" in worst.plot().axes[0].get_title("left")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"policies": []}, "policies must be a list"),
        ({"policies": [entry(sn.DTS, gama=0.9)]}, "Did you mean gamma"),
        ({"policies": [sn.DTS(5)]}, "the environment's 2, not 5"),
        ({"nbArms": 1}, "nbArms must be an integer >= 2"),
        ({"variation_budget": -1}, "variation_budget must be"),
        ({"effort": 0}, "effort must be"),
        ({"seed": -1}, "seed must be"),
        ({"resume": True}, "out must be the folder"),
    ],
)
def test_bad_input_is_refused(change, message):
    usual = {"policies": [sn.DTS], "nbArms": 2, "horizon": 50, "variation_budget": 1}
    with pytest.raises(ValueError, match=message):
        sn.worst_case(**usual | change)


def test_the_figure_has_each_policys_means(found):
    panels = found.plot().axes
    for axes, env in zip(panels, found.environments, strict=True):
        lines = [patch.get_data() for patch in axes.patches if not patch.get_fill()]
        drawn = [np.repeat(line.values, np.diff(line.edges).astype(int)) for line in lines]
        np.testing.assert_array_equal(drawn, np.asarray(env.path))
    own = matplotlib.figure.Figure().subplots()
    assert found.plot("MOSS", ax=own) is own.figure
    assert own.get_title() == panels[1].get_title("left")
    with pytest.raises(ValueError, match="say which"):
        found.plot(ax=own)


CONFIGURATION = """
import smpy_nonstationary as sn
env = sn.RestlessMAB(sn.piecewise_means([[0, 1], [1, 0]], [0, 50], 100), sn.BernoulliNoise())
policies = [{"archtype": sn.DTS, "params": {}, "label": "it's \\"mine\\""}]
configuration = {"horizon": 100, "n_jobs": 1, "environment": [env], "policies": policies}
"""


@pytest.mark.usefixtures("unrendered")
def test_the_command_refuses_late_rewards_that_it_would_not_play(capsys):
    late = '\nconfiguration["environment"][0].feedback = sn.Batched(10)\n'
    Path("mine.py").write_text(CONFIGURATION + late)
    assert main(["worst-case", "mine.py"]) == 2
    assert "the search has instant rewards" in capsys.readouterr().err


def test_the_command_resumes_to_the_same_files(monkeypatch, capsys):
    Path("mine.py").write_text(CONFIGURATION)
    command = ["worst-case", "mine.py", "--effort", "0.001", "--repetitions", "10"]
    chunks, play, limit = [], dispatch.play_chunk, np.inf

    def counting(*given):
        if len(chunks) == limit:
            raise KeyboardInterrupt
        chunks.append(given)
        return play(*given)

    monkeypatch.setattr(dispatch, "play_chunk", counting)
    assert main([*command, "--out", "whole"]) == 0
    assert "K = 2, T = 100 and V = 1\n" in capsys.readouterr().out
    total, limit = len(chunks), len(chunks) + 8
    assert main([*command, "--out", "cut"]) == 130
    assert main([*command, "--out", "cut", "--resume", "--variation-budget", "2"]) == 2
    limit = np.inf
    assert main([*command, "--out", "cut", "--resume"]) == 0
    assert len(chunks) == 2 * total
    for name in ("worst_case.csv", "environments.py"):
        assert Path("cut", name).read_text() == Path("whole", name).read_text()

    (written,) = runpy.run_path("whole/environments.py")["environments"]
    policy = entry(sn.DTS) | {"label": 'it\'s "mine"'}
    (returned,) = sn.worst_case([policy], 2, 100, 1, effort=0.001, repetitions=10).environments
    assert (written.name, written.digest(100)) == (returned.name, returned.digest(100))


def test_a_horizon_that_the_file_ignores_is_refused(capsys):
    Path("mine.py").write_text(CONFIGURATION)
    assert main(["worst-case", "mine.py", "--horizon", "70"]) == 2
    assert "--horizon 70 is ignored" in capsys.readouterr().err
