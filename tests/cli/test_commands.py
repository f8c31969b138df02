import textwrap
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.cli.main import main
from smpy_nonstationary.studies.configuration_files import load
from tests.helpers import TUNED_ON_RANDOM_PROBLEMS, assert_is_a_picture, shipped

import SMPyBandits

HOST_FOLDER = Path(SMPyBandits.__file__).parent
SMALL = ["--horizon", "200", "--repetitions", "3"]
OWN_POLICY = """
    from os import getenv
    from Policies import *
    import smpy_nonstationary as sn
    from neighbour import Second

    class First(BasePolicy):
        def choice(self):
            return 0

    T = int(getenv("T", 120))
    configuration = {
        "horizon": T, "repetitions": 3, "n_jobs": 2, "verbosity": 0,
        "an array": __import__("numpy").zeros(2),
        "environment": [sn.RottingMAB([lambda n: 1.0 * (n < 20), lambda n: 0.5], sn.NoNoise())],
        "policies": [{"archtype": cls, "params": {}} for cls in (First, Second, sn.FEWA)],
        "change_labels": {1: "=1+1"},
    }
"""


def write(name, text):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text(textwrap.dedent(text))
    return name


@pytest.fixture
def own():
    write(
        "mine/neighbour.py",
        "from Policies import *\nclass Second(BasePolicy): choice = lambda _: 1",
    )
    return write("mine/configuration_own.py", OWN_POLICY)


def test_run_and_plot(capsys):
    assert main(["run", "bernoulli_sinusoidal", *SMALL, "--seed", "4", "--jobs", "1"]) == 0
    out = Path("output/bernoulli_sinusoidal")
    expected = sn.simulate(shipped("bernoulli_sinusoidal", T=200, N=3) | {"seed": 4})
    np.testing.assert_array_equal(
        sn.Results.load(out / "results.h5").final_regret, expected.final_regret
    )
    assert pd.read_csv(out / "summary.csv")["policy"].tolist() == expected.labels
    assert "ci_low" in capsys.readouterr().out
    assert len(list(out.glob("[!.]*"))) == 13
    assert (out / "table.tex").read_text() == expected.to_latex()
    assert main(["plot", str(out / "results.h5"), "--out", "again"]) == 0
    assert Path("again/regret.png").read_bytes() == (out / "regret.png").read_bytes()
    assert_is_a_picture("again/means.png")


@pytest.mark.parametrize("engine", ["fast", "stock"])
@pytest.mark.usefixtures("unrendered")
def test_policies_defined_in_and_beside_the_file_run_in_workers(own, engine):
    assert main(["run", own, "--engine", engine, "--out", "out"]) == 0
    table = pd.read_csv("out/summary.csv")
    assert table["mean_regret"].tolist()[:2] == [50, 10]
    assert table["policy"][1] == "'=1+1"


def test_host_saves_every_figure_under_a_path_with_main_in_it(own, capsys):
    assert main(["host", own, "--out", "main/domain"]) == 0
    pictures = list(Path("main/domain").glob("*/*.png"))
    assert len(pictures) == len(list(Path("main/domain").glob("*/*.pdf"))) == 15
    for picture in pictures:
        assert_is_a_picture(picture)
    assert "total regret = 50," in capsys.readouterr().out


@pytest.mark.usefixtures("unrendered")
def test_host_plays_each_combination_of_a_grid_on_random_problems(capsys):
    write("tuned.py", TUNED_ON_RANDOM_PROBLEMS.replace("range(-6, 7)", "(0, 1)"))
    assert main(["host", "tuned.py", "--jobs", "1"]) == 0
    printed = capsys.readouterr().out
    expected = sn.simulate(load("tuned.py", {}).configuration | {"n_jobs": 1})
    for regret in expected.final_regret[0].mean(axis=1):
        assert f"Mean of   last regrets R_T = {regret:.3g}" in printed


@pytest.mark.usefixtures("unrendered")
def test_a_multi_player_configuration_runs():
    assert main(["run", "multiplayer", *SMALL, "--jobs", "1", "--out", "out"]) == 0
    results = sn.Results.load("out/results.h5")
    assert [label[:6] for label in results.labels] == ["Selfis", "rhoRan", "MCTopM"]
    assert results.environments[0].pulls.sum(axis=1) == pytest.approx([400] * 3)


def with_one_of_ours(name):
    added = "\nimport smpy_nonstationary as sn\n"
    added += 'configuration["policies"].append({"archtype": sn.DTS, "params": {}})\n'
    return write("configuration_added.py", (HOST_FOLDER / name).read_text() + added)


@pytest.mark.parametrize("edited", [pytest.param(False, marks=pytest.mark.slow), True])
@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("run", "example_of_configuration_singleplayer.py"),
        ("run", "configuration_nonstationary.py"),
        pytest.param("host", "example_of_configuration_singleplayer.py", marks=pytest.mark.slow),
        pytest.param("host", "configuration_nonstationary.py", marks=pytest.mark.slow),
    ],
)
def test_the_hosts_own_configurations(command, name, edited):
    path = with_one_of_ours(name) if edited else str(HOST_FOLDER / name)
    size = ["--horizon", "300", "--repetitions", "2", "--jobs", "1"]
    assert main([command, path, *size, "--out", "out"]) == 0
    if command == "run":
        results = sn.Results.load("out/results.h5")
        assert np.isfinite(results.final_regret).all()
        assert ("DTS(γ=0.95)" in results.labels) == edited
    else:
        assert len(list(Path("out").glob("*/*.png"))) > 12


def test_the_table_is_printed_before_the_figures_are_drawn(monkeypatch, capsys):
    printed = []
    monkeypatch.setattr(
        "smpy_nonstationary.studies.run.save_figures",
        lambda *_: printed.append(capsys.readouterr().out),
    )
    assert main(["run", "lower_bound", *SMALL]) == 0
    assert "mean_regret" in printed[0]


def test_sweep(capsys):
    varied = ["--vary", "T=100,400", "--vary", "SlidingWindowMOSS.eta=0.6,2"]
    command = ["sweep", "bernoulli_sinusoidal", *varied, "--repetitions", "5", "--loglog"]
    assert main([*command, "--out", "out"]) == 0
    table = pd.read_csv("out/summary.csv").query("policy == 'SW-MOSS'")
    assert table["label"].tolist() == [f"SW-MOSS(τ={t}, η={e})" for t in (15, 38) for e in (0.6, 2)]
    printed = capsys.readouterr().out
    assert "Slope of log regret against log T" in printed
    assert set(table["environment_name"]) == {"Sinusoidal Bernoulli arms"}
    assert "Sinusoidal Bernoulli arms" in printed
    assert_is_a_picture("out/sweep.png")


@pytest.mark.usefixtures("unrendered")
def test_a_sweep_whose_variable_has_no_effect_says_so(capsys):
    assert main(["sweep", "lower_bound", "--vary", "N_JOBS=1,2", *SMALL]) == 0
    assert "give identical results" in capsys.readouterr().err


def test_list(capsys):
    assert main(["list"]) == 0
    listed = capsys.readouterr().out.split()
    assert {"bernoulli_brownian", "SlidingWindowMOSS", "FEWA", "rotting_two_arms"} <= set(listed)
    assert "KernelPolicy" not in listed


@pytest.mark.usefixtures("unrendered")
def test_a_failing_policy_gives_status_1_and_the_other_results(own, capsys):
    write(own, OWN_POLICY.replace("return 0", "return 1 // (5 - self.t) * 0"))
    assert main(["run", own, "--out", "out", "--jobs", "1"]) == 1
    assert "First failed in environment 0, repetition 0, step 5" in capsys.readouterr().err
    assert pd.read_csv("out/summary.csv")["mean_regret"][1] == 10
    assert main(["host", own, "--jobs", "1"]) == 2
    assert "main.py stopped with ZeroDivisionError" in capsys.readouterr().err


@pytest.mark.usefixtures("unrendered")
def test_host_honours_the_seed_with_only_the_hosts_classes(monkeypatch, capsys):
    monkeypatch.setenv("NOPLOTS", "True")
    path, regrets = str(HOST_FOLDER / "example_of_configuration_singleplayer.py"), []
    for seed in "112":
        assert main(["host", path, *SMALL, "--jobs", "1", "--seed", seed]) == 0
        regrets.append(
            [line for line in capsys.readouterr().out.splitlines() if "total regret" in line]
        )
    assert regrets[0] == regrets[1] != regrets[2]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run missing.py", "no configuration file at missing.py"),
        ("run nowhere/configuration_heavy_tailed.py", "no configuration file at nowhere"),
        ("run heavy_tailed --horizon -3", "horizon must be an integer >= 1, not -3"),
        ("run mine/configuration_own.py --horizon 1000000000000", "horizon must be at most"),
        ("tune multiplayer", "tune needs"),
        ("run heavy_tailed --jobs 0", "n_jobs must be"),
        ("run heavy_tailed --out a_file/out", "cannot write to the folder a_file/out"),
        ("host heavy_tailed --out a_file", "it is a file"),
        ("host multiplayer", "has several players"),
        ("run mine/configuration_own.py --repetitions 9", "--repetitions 9 is ignored by"),
        ("run broken.py", "broken.py, line 2: sigma must be"),
        ("run a_file", "must define a dict named configuration"),
        ("run syntax.py", "SyntaxError"),
        ("sweep heavy_tailed --vary Q=1,2", "--vary Q is ignored by"),
        ("sweep heavy_tailed --vary V=1,-1", "variation_budget must be"),
        ("sweep heavy_tailed --vary V=0,1 --loglog", "positive numbers"),
        ("sweep heavy_tailed --vary T=9 --horizon 9", "both set T"),
        ("sweep heavy_tailed --vary DTS.gamma=0.5", "must be one of"),
        ("reproduce figure9", "must be one of bernoulli"),
        ("plot a_file", "not a results file"),
    ],
)
def test_bad_input_gets_one_message_before_anything_runs(
    arguments, message, own, capsys, monkeypatch
):
    monkeypatch.setattr("smpy_nonstationary.engine.simulation.play_jobs", pytest.fail)
    write("a_file", "")
    write("syntax.py", "def")
    write("broken.py", "import smpy_nonstationary as sn\nsn.GaussianNoise(-1)")
    assert main(arguments.split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
