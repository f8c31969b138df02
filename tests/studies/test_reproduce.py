import re
from pathlib import Path

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.results.statistics import Estimate
from smpy_nonstationary.studies.papers import reproduce
from smpy_nonstationary.studies.papers.claims import all_below, below
from smpy_nonstationary.studies.papers.report import Section, verdict_lines
from smpy_nonstationary.studies.papers.reproduce import FILES
from smpy_nonstationary.studies.papers.switches import rates_of, steps_after_switches
from tests.helpers import assert_is_a_picture, evaluated, shipped
from tests.plots.geometry import assert_legends_are_clear


def test_everything_runs_at_a_reduced_size(monkeypatch, capsys):
    monkeypatch.setenv("T", "7")  # a shell's variables must not reach the papers' experiments
    figures, save = [], reproduce.save_figure
    monkeypatch.setattr(
        reproduce, "save_figure", lambda *given: figures.append(given[0]) or save(*given)
    )
    assert main(["reproduce", "--quick", "--jobs", "1"]) == 0
    assert len(figures) == 7
    for figure in figures:
        assert_legends_are_clear(figure)
    report = Path("figures/report.md").read_text()
    printed = capsys.readouterr().out.splitlines()
    assert len(printed) <= 60
    judged = re.findall(r"\| ([^|]+) \| [^|]+ \| (?:holds|fails|inconclusive) \|", report)
    assert len(set(judged)) == 17
    assert all(sum(statement in line for line in printed) == 1 for statement in judged)
    rotting = (f"rotting_{name}" for name in ("stationary", "two_arms", "ten_arms"))
    for stem in ("figure1", "figure2", "scaling", "worst_case", *rotting):
        assert_is_a_picture(f"figures/{stem}.png")
        assert Path(f"figures/{stem}.pdf").read_bytes().startswith(b"%PDF")
        assert f"({stem}.png)" in report
    assert sn.Results.load("figures/bernoulli_brownian.h5").horizon == 5000
    assert "not for publication" in report
    assert "| holds |" in report
    assert "| fails |" in report
    assert "nan" not in report.split()
    files = {"report.md"}.union(*FILES.values())
    assert {path.name for path in Path("figures").glob("[!.]*")} == files

    # One experiment again: the others' files and sections stay.
    assert main(["reproduce", "bernoulli", "--quick", "--jobs", "1"]) == 0
    assert {path.name for path in Path("figures").glob("[!.]*.*")} == files
    assert Path("figures/report.md").read_text() == report


@pytest.mark.slow
def test_worker_processes_write_the_same_report_and_figures():
    for jobs in "12":
        names = ["worst_case", "rotting_ten_arms"]
        assert main(["reproduce", *names, "--quick", "--jobs", jobs, "--out", jobs]) == 0
    for name in ("report.md", "worst_case_by_K.csv", "rotting_ten_arms.png"):
        assert Path("1", name).read_bytes() == Path("2", name).read_bytes()


def test_a_verdict_follows_the_data():
    values = np.random.default_rng(0).normal([[0], [1], [1], [3]], 1, (4, 400))
    values[2] += values[1].mean() - values[2].mean()

    def claim(lower, higher):
        return all_below("", values, "abcd", lower, higher)

    assert [claim([0], [1, 3]).verdict, claim([0, 3], [1]).verdict] == ["holds", "fails"]
    assert claim([0, 1], [2, 3]).verdict == "inconclusive"
    assert claim([0, 3], [1]).measurement.startswith("d − b = ")


def test_a_claim_is_printed_once_with_its_least_favourable_cases():
    first, second = Section(), Section()
    for section, case, statement, value in [
        (first, "clear", "Mixed", -9),
        (first, "narrow", "Mixed", -2),
        (first, "close", "Mixed", 0),
        (second, "far", "Mixed", 5),
        (second, "near", "Mixed", 2),
        (second, "only", "True", -3),
        (second, "clear", "False", 3),
        (second, "close", "False", 0),
    ]:
        estimate = Estimate(value, value - 1, value + 1)
        section.claims[case].append(below(statement, "x", estimate, 0, "g"))
    assert [" ".join(line.split()) for line in verdict_lines([first, second])] == [
        "depends Mixed [2 of 5]",
        "holds: narrow: x = -2 [-3, -1]",
        "fails: far: x = 5 [4, 6]",
        "holds True [1 of 1]",
        "holds: only: x = -3 [-4, -2]",
        "fails False [0 of 2]",
        "fails: clear: x = 3 [2, 4]",
    ]


def test_regret_after_switches_against_the_evaluators_whole_curve():
    means = np.array([[1, 1, 0, 0, 0, 0, 1], [0, 0, 1, 1, 1, 1, 0]])
    assert steps_after_switches(means, 2).tolist() == [0, 0, 1, 1, 0, 0, 1]
    config = shipped("bernoulli_sinusoidal", N=20, N_JOBS=1)
    results = sn.simulate(config | {"record": ["choices"]})
    after, elsewhere = rates_of(results, 0, lambda run: config["environment"][0], 203)
    evaluator = evaluated(sn.FastEvaluator, config)
    is_after = steps_after_switches(evaluator.envs[0].get_allMeans(), 203)
    per_step = np.diff(evaluator.getCumulatedRegret(6), prepend=0)
    found = after[6].mean(), elsewhere[6].mean()
    np.testing.assert_allclose(found, (per_step[is_after].mean(), per_step[~is_after].mean()))
