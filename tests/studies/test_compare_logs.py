"""`compare` on logs and counts, on arms that come and go, and under late rewards."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import smpy_nonstationary as sn
from benchmarks.logs import CHANGING, COLUMNS, CONSTANT
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.studies.comparison.compare import _in_steps
from smpy_nonstationary.studies.comparison.counts_problem import problem_of_counts
from tests.helpers import assert_agrees, configuration
from tests.studies.test_compare import pasted, regrets_of

STILL = CONSTANT["0.7, 0.9, 0.8"].log(0)
RISING = CHANGING["unseen rise"]._replace(rows=4000).log(0)
QUICK = {"repetitions": 10, "n_jobs": 1}


@pytest.fixture(scope="module")
def still():
    return sn.compare(STILL, **COLUMNS, **QUICK)


def test_the_arm_with_most_traffic_is_not_the_best(still):
    means, estimates = STILL.groupby("route")["reward"].mean(), still.arms()["estimate"]
    assert (still.best_arm, still.forgetting_pays) == ("north", False)
    assert still.changes().empty
    assert still.arms()["mean"].to_dict() == means.to_dict()
    assert still.arms()["trials"].to_dict() == STILL["route"].value_counts().to_dict()
    uniform = len(STILL) * (estimates.max() - estimates.mean())
    assert_agrees(regrets_of(still, "Uniform play"), uniform, 0, 1, 0)


def test_the_answer_comes_first_and_fits_a_screen(still):
    lines = still.findings().splitlines()
    assert lines[0].startswith("Over the whole file, the best arm is 'north'. It leads 'south' by ")
    assert len(lines) <= 24
    assert max(map(len, lines)) <= 100
    assert "Exp3.S" not in still.findings()
    assert "Exp3.S" in still.as_markdown()


def test_the_code_to_paste_routes_among_the_arms_of_the_log(still):
    variables = pasted(still)
    assert set(variables["router"].estimates()) == {"old", "north", "south"}
    assert variables["arm"] in {"old", "north", "south"}


def test_a_log_its_counts_and_its_failures_give_one_answer():
    log = RISING.assign(t=RISING["t"] // 100)
    counts = log.groupby(["t", "route"])["reward"].agg(["sum", "size"]).reset_index()
    found = sn.compare(log.sample(frac=1, random_state=0), **COLUMNS, **QUICK)
    assert found.forgetting_pays
    assert found.changes()[["arm", "time"]].to_numpy().tolist() == [["south", "20"]]
    summed = sn.compare(counts, arm="route", successes="sum", trials="size", **QUICK)
    assert found.ranking().equals(summed.ranking())
    assert found.gain == summed.gain
    failures = log.assign(reward=1 - log["reward"])
    reversed_ = sn.compare(failures, **COLUMNS, lower_is_better=True, **QUICK)
    np.testing.assert_allclose(reversed_.results.final_regret, found.results.final_regret, 1e-6)

    (line,) = [line for line in found.plot_table().axes[0].lines if line.get_label() == "south"]
    before, after = found.changes().loc[0, ["before", "after"]]
    assert line.get_xydata()[[0, 39, 40, -1]].tolist() == [
        [0, before],
        [2000, before],
        [2000, after],
        [4000, after],
    ]
    assert (before, after) == pytest.approx((0.2, 0.9), abs=0.085)  # three standard errors


def test_amounts_scatter_as_the_arms_own_do():
    amounts = np.where(np.arange(400) < 200, [1, 0, 3, 8] * 100, [11, 0, 13, 8] * 100)
    log = pd.DataFrame({"route": ["a", "b"] * 200, "reward": amounts})
    problem = problem_of_counts(sn.read_table(log, **COLUMNS), True)
    drawn = -problem.noise.sample(problem.rewards.repeat(problem.lengths, 1), seed=0).round()
    assert [set(drawn[0, part]) for part in (slice(190), slice(210, None))] == [{1, 3}, {11, 13}]
    assert set(drawn[1]) == {0, 8}


@pytest.mark.parametrize("options", [{}, {"missing": "previous"}], ids=str)
def test_an_arm_is_neither_played_nor_regretted_while_it_does_not_exist(options):
    steps = np.arange(60)
    old, new = np.where(steps < 45, 0.9, np.nan), np.where(steps >= 20, 0.6, np.nan)
    table = pd.DataFrame({"old": old, "steady": 0.2, "new": new})
    found = sn.compare(table, noise="none", **options, **QUICK)
    assert (found.results.horizon, found.best_arm) == (60, "old")
    assert not regrets_of(found, "Best fixed arm").any()
    assert (found.results.final_regret >= 0).all()
    uniform = (table.max(axis=1) - table.mean(axis=1)).sum()
    assert_agrees(regrets_of(found, "Uniform play"), uniform, 0, 1, 0)


def test_a_late_arm_of_a_log_costs_nothing_before_it_starts():
    log = STILL[(STILL["route"] != "north") | (STILL["t"] >= 1500)]
    found = sn.compare(log, **COLUMNS, **QUICK)
    assert 1500 <= int(found.arms().loc["north", "first"]) < 1600
    assert not regrets_of(found, "Best fixed arm").any()


def replayed(comparison, feedback):
    names = comparison.results.environments[0].arm_names
    means = comparison.arms().loc[names, ["estimate"]].to_numpy().repeat(len(STILL), axis=1)
    env = sn.RestlessMAB(means, sn.BernoulliNoise(), feedback=feedback)
    return sn.simulate(configuration([comparison.recommended], env, len(STILL), 10)).final_regret


@pytest.mark.parametrize(
    ("option", "feedback"), [({"batch": 300}, sn.Batched(300)), ({"delay": 200}, sn.Delayed(200))]
)
def test_the_games_have_the_feedback_that_was_given(option, feedback):
    found = sn.compare(STILL, **COLUMNS, **option, **QUICK)
    assert f"with rewards that come {feedback}." in found.as_markdown()
    ranking = found.ranking()
    stationary = ranking.loc[ranking["forgets"] == "no", "mean_regret"].min()
    assert replayed(found, feedback).mean() == pytest.approx(stationary)
    assert found.in_batches().empty
    assert "SelfTuningUCB" in found.results.labels


def test_a_winner_under_instant_rewards_is_also_tried_in_batches(still):
    assert "each reward before the next choice" in still.as_markdown()
    expected = replayed(still, sn.Batched(100)).mean()
    assert still.in_batches()["recommended"].to_dict() == {100: pytest.approx(expected)}


def test_a_routers_policy_is_tried_in_batches_too():
    found = sn.compare(CHANGING["outage"].log(0), **COLUMNS, **QUICK)
    own, routers = found.in_batches().loc[1000]
    assert f"| 1000 | {routers:.1f} |\n" in found.as_markdown()  # once, as it is also the winner
    assert routers == own


def test_the_table_of_batches_shows_another_winner_beside_the_routers_policy(still):
    own, routers = still.in_batches().loc[100]
    assert f"| 100 | {own:.1f} | {routers:.1f} |" in still.as_markdown()


def test_an_arm_has_one_colour_in_the_figures_of_the_data_and_of_the_means(still):
    figures = still.plot_table(), sn.plot_means(still.results)
    data, means = (
        {line.get_label(): line.get_color() for line in f.axes[0].lines} for f in figures
    )
    assert list(still.arms().index) != still.results.environments[0].arm_names
    assert all(data[arm] == means[arm] for arm in still.arms().index)


def test_a_batch_is_shortened_with_the_game():
    counts = pd.DataFrame({"arm": ["a", "b"], "n": 5 * 10**8, "k": [10**6, 10**7]})
    problem = problem_of_counts(sn.read_table(counts, arm="arm", successes="k", trials="n"), False)
    assert _in_steps(problem, 5000, None) == sn.Batched(25)


@pytest.mark.parametrize(
    ("log", "options", "message"),
    [
        (STILL, {"batch": 10, "delay": 10}, "not both"),
        (STILL, {"batch": 0}, "--batch"),
        (STILL, {"delay": 3000}, "below the 3,000 decisions"),
        (STILL, {"noise": "bernoulli"}, "--noise.*no effect"),
        (STILL, {"stretch": 2}, "--stretch.*no effect"),
        (STILL, {"clip": (0, 1)}, "--clip.*no effect"),
        (STILL, {"columns": ["north"]}, "one arm"),
        (STILL.assign(route=STILL["t"] // 1500), {}, "no two arms exist at the same time"),
    ],
)
def test_what_cannot_be_compared_is_refused(log, options, message):
    with pytest.raises(ValueError, match=message):
        sn.compare(log, **COLUMNS, **options)


@pytest.mark.usefixtures("unrendered")
def test_the_command_reads_a_log_once_its_columns_are_named(capsys):
    STILL.replace("north", "<b>north").to_csv("my log.csv", index=False)
    command = ["compare", "my log.csv", "--batch", "50"]
    assert main(command) == 2
    assert "--reward" in capsys.readouterr().err
    command += ["--arm", "route", "--reward", "reward"]
    assert main([*command, "--repetitions", "2", "--jobs", "1"]) == 0
    answer, read = capsys.readouterr()
    assert "3,000 trials of 3 arms" in read
    assert answer.startswith("Over the whole file, the best arm is '<b>north'")
    report = Path("output", "my log", "report.md").read_text()
    assert "in batches of 50" in report
    assert report.count("<b>") == 1  # in the code, where it is text
