"""`compare`, from Python and from the command line."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.text import Text

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.studies.comparison.candidates import candidates_for
from smpy_nonstationary.studies.comparison.stopping import effort_for
from smpy_nonstationary.studies.comparison.table_problem import problem_of_table
from smpy_nonstationary.studies.comparison.verdict import judge
from tests.helpers import assert_agrees, assert_is_a_picture, configuration

# An arm improves unseen. A fall of the best arm is something that MOSS notices by itself.
SWITCHING = np.repeat([[0.6] * 4, [0.1, 0.1, 1.0, 1.0], [0.2] * 4], 500, axis=1)
STILL = np.repeat([[0.5], [0.48], [0.45]], 1000, axis=1)
ODD_NAMES = ["$a_1$ \\nosuch", "=1+1", "_<b>|x"]


def coins(means, seed=0):
    return 1.0 * (np.random.default_rng(seed).random(means.shape) < means)


def compare(values, **options):
    table = sn.Table(np.asarray(values), list("abc")[: len(values)])
    return sn.compare(table, **{"repetitions": 10, "n_jobs": 1, **options})


def regrets_of(comparison, label):
    return comparison.results.final_regret[0, comparison.results.labels.index(label)]


def words(comparison):
    return " ".join(str(comparison).split())


def pasted(comparison):
    """Runs the code on the screen, and gives its variables."""
    (code,) = [part for part in str(comparison).split("\n\n") if part.startswith("import ")]
    assert f"```python\n{code}\n```" in comparison.as_markdown()
    exec(code, variables := {})
    return variables


@pytest.fixture(scope="module")
def switching():
    return compare(coins(SWITCHING))


def test_the_baselines_have_the_regret_that_the_table_gives_them():
    values = coins(SWITCHING)
    comparison, oracle = compare(values, repetitions=40), values.max(axis=0).sum()
    assert (regrets_of(comparison, "Best fixed arm") == oracle - values.sum(axis=1).max()).all()
    assert_agrees(regrets_of(comparison, "Uniform play"), oracle - values.sum() / 3, 0, 1, 0)
    ranking = comparison.ranking().set_index("policy")
    collected = oracle - ranking["mean_regret"]
    np.testing.assert_allclose(ranking["gain_over_fixed"], collected - values.sum(axis=1).max())
    assert "best value of each row" in comparison.as_markdown()


def test_forgetting_pays_under_drift_and_the_recommendation_is_what_ran(switching):
    values, comparison = coins(SWITCHING), switching
    assert comparison.forgetting_pays
    assert "Forgetting pays" in words(comparison)
    env = sn.RestlessMAB(values, sn.NoNoise())
    again = sn.simulate(configuration([comparison.recommended], env, 2000, 10))
    assert again.final_regret.mean() == comparison.ranking()["mean_regret"].iloc[0]


@pytest.mark.parametrize("budget", [None, 1.0], ids=["estimated", "given"])
def test_the_luck_of_a_table_with_no_drift_is_no_gain(budget):
    for seed in range(6):
        comparison = compare(coins(STILL, seed), variation_budget=budget)
        assert not comparison.forgetting_pays
        assert "Forgetting gains nothing" in words(comparison)
        assert comparison.recommended["params"].get("variation_budget", 0) == 0


@pytest.mark.parametrize(
    ("mean", "spread", "pays"), [(0, 1, True), (0, 20, False), (30, 1, False)], ids=str
)
def test_a_lead_that_shuffled_rows_also_give_is_no_gain(mean, spread, pays):
    table = sn.Table(coins(SWITCHING), list("abc"))
    problem = problem_of_table(table, None, 1, False)
    candidates = candidates_for(problem)
    regrets = np.array(
        [[100.0 - 30 * (candidate.kind == "forgets")] * 5 for candidate in candidates]
    )

    def replay(pair, shuffled, number):
        assert shuffled.rewards.tolist() != table.values.tolist()
        assert sorted(shuffled.rewards.T.tolist()) == sorted(table.values.T.tolist())
        return np.array([[mean + spread * (-1) ** number], [0.0]])

    assert judge(problem, candidates, regrets, replay, effort_for(problem, 5), seed=0).pays == pays


def test_drift_that_all_arms_share_does_not_hide_the_gain():
    steps = np.arange(4000)
    values = 10 * np.sin(2 * np.pi * steps / 24) + np.outer([4, -4], np.sign(steps - 1999.5))
    assert compare(values).forgetting_pays


def test_units_and_direction_do_not_change_the_ranking(switching):
    plain, costs = switching, compare(5000 - 1000 * coins(SWITCHING), lower_is_better=True)
    is_same = np.isclose(costs.results.final_regret, 1000 * plain.results.final_regret, 1e-9)
    # Coins can tie two indexes exactly. If rounding breaks such a tie, the two games part.
    assert is_same.sum(axis=2).min() >= 9
    assert costs.variation_budget == pytest.approx(1000 * plain.variation_budget)


def test_stretched_means_are_the_piecewise_problem():
    rows = SWITCHING[:, ::500]
    stretched = compare(1 - rows, noise="bernoulli", stretch=500, lower_is_better=True)
    assert stretched.results.horizon == 2000
    assert stretched.variation_budget == pytest.approx(0.9)
    assert regrets_of(stretched, "Best fixed arm") == pytest.approx([400] * 10)
    assert stretched.forgetting_pays
    assert "best mean at each step" in stretched.as_markdown()


def test_stretching_noisy_averages_gets_a_caution():
    rates = np.random.default_rng(0).binomial(50, 0.5, (2, 60)) / 50
    assert "sampling error" in words(compare(rates, noise="bernoulli", stretch=20))


def test_an_outlier_is_named_and_can_be_clipped():
    values = coins(SWITCHING)
    values[2, 41] = 1e9
    spoiled = compare(values)
    assert "1e+09 (step 42, arm 'c')" in words(spoiled)
    assert "SW-RMOSS" in spoiled.as_markdown()
    clipped = compare(values, clip=(0, 1))
    assert clipped.forgetting_pays
    assert values[2, 41] == 1e9


@pytest.mark.parametrize("values", [np.zeros((2, 50)), np.repeat([[3.0], [4.0]], 50, axis=1)])
@pytest.mark.parametrize("noise", [None, "none"])
def test_constant_arms(values, noise):
    comparison = compare(values, noise=noise)
    assert np.isfinite(comparison.results.final_regret).all()
    assert "gains nothing" in words(comparison)


def test_one_repetition_of_means_gives_no_verdict():
    assert "no verdict" in words(compare(SWITCHING, noise="gaussian:1", repetitions=1))


def save(values, names=ODD_NAMES):
    days = pd.date_range("2020-01-01", periods=values.shape[1], name="day")
    pd.DataFrame(values.T, days, names)[::-1].to_csv("$r_1$.csv", sep=";", decimal=",")
    return "$r_1$.csv"


def test_the_command_prints_what_it_read_and_writes_what_run_writes(capsys):
    assert main(["compare", save(coins(SWITCHING)), "--repetitions", "5", "--jobs", "1"]) == 0
    answer, read = capsys.readouterr()
    assert answer.startswith("The best arm")
    printed = " ".join(read.split())
    for fact in ("2,000 rows of 3 arms", "from 0 to 1", "column 'day'", "reversed"):
        assert fact in printed
    out = Path("output", "$r_1$")
    results, summary = sn.Results.load(out / "results.h5"), pd.read_csv(out / "summary.csv")
    assert results.environments[0].arm_names == ODD_NAMES
    assert results.repetitions == 5
    assert {"MOSS", "Best fixed arm", "Uniform play"} <= set(summary["policy"])
    assert not summary["policy"].str.contains("^[-=+@]").any()
    for figure in ("means", "regret", "histogram", "table", "gain"):
        assert_is_a_picture(out / f"{figure}.png")
    report = (out / "report.md").read_text()
    assert r"\$a\_1\$ \\nosuch" in report
    assert "<b>" not in re.sub(r"(?s)```python.*?\n```", "", report)


def test_names_stay_text_in_figures_and_code():
    comparison = sn.compare(save(coins(STILL)), repetitions=2, n_jobs=1)
    drawn = {text.get_text().lstrip("\u200b") for text in comparison.plot_table().findobj(Text)}
    assert {name.replace("$", r"\$") for name in ODD_NAMES} <= drawn
    assert repr(ODD_NAMES) in str(comparison)
    assert pasted(comparison)["arm"] in [*ODD_NAMES, 0, 1, 2]


def test_where_a_router_falls_behind_on_a_table_the_code_builds_the_recommended_policy():
    comparison = compare(1 - STILL, noise="bernoulli", stretch=10, lower_is_better=True)
    policy, entry = pasted(comparison)["policy"], comparison.recommended
    assert str(policy) == str(entry["archtype"](3, **entry["params"]))
    assert (policy.pulls.sum(), policy.rewards.sum()) == (1, 0)  # a value of 1 is a reward of 0


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--stretch", "5"], "--noise"),
        (["--noise", "gaussian"], "gaussian:SIGMA"),
        (["--noise", "bernoulli"], "row 1001, arm '=1+1': 2 is no probability"),
        (["--noise", "none", "--stretch", "10000000"], "at most 100,000"),
        (["--columns", "2"], "one arm"),
        (["--sheet", "x"], "no effect"),
        (["--clip", "1", "0"], "--clip"),
        (["--repetitions", "0"], "--repetitions"),
        (["--variation-budget", "-1"], "--variation-budget"),
    ],
)
def test_bad_flags_give_one_message_and_no_output(flags, message, capsys):
    values = STILL.copy()
    values[1, 0] = 2
    assert main(["compare", save(values), *flags]) == 2
    assert message in capsys.readouterr().err
    assert not Path("output").exists()


def test_the_results_never_overwrite_the_table(capsys):
    Path(save(STILL)).rename("summary.csv")
    assert main(["compare", "summary.csv", "--out", "."]) == 2
    assert "overwrite" in capsys.readouterr().err


@pytest.mark.usefixtures("unrendered")
def test_a_dataframe_an_array_and_a_transposed_gzip_file_give_one_ranking(capsys):
    values, settings = coins(STILL), {"repetitions": 2, "n_jobs": 1}
    expected = compare(values, **settings).results.final_regret
    for source, options in [
        (pd.DataFrame(values.T, columns=list("abc")), {}),
        (values, {}),
        (values.T, {"transpose": True}),
    ]:
        regret = sn.compare(source, **settings, **options).results.final_regret
        np.testing.assert_array_equal(regret, expected)
    pd.DataFrame(values, list("abc")).to_csv("rows.csv.gz")
    assert main(["compare", "rows.csv.gz"]) == 2
    assert "--transpose" in capsys.readouterr().err
    assert main(["compare", "rows.csv.gz", "--transpose", "--repetitions", "2", "--jobs", "1"]) == 0
    np.testing.assert_array_equal(sn.Results.load("output/rows/results.h5").final_regret, expected)


def test_masked_values_and_idle_keywords_are_refused():
    with pytest.raises(ValueError, match="the value is missing"):
        sn.compare(np.ma.masked_equal(coins(STILL), 0))
    with pytest.raises(TypeError, match="missing"):
        compare(STILL, missing="drop")


def test_the_environment_repeats_the_games(switching):
    env = switching.environment
    again = configuration(
        [{"archtype": sn.SelfTuningUCB}], env, horizon=env.horizon, repetitions=10
    )
    regrets = sn.simulate(again | {"seed": switching.results.seed}).final_regret[0, 0]
    np.testing.assert_array_equal(regrets, regrets_of(switching, "SelfTuningUCB"))
