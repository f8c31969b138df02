"""The host's settings hold in its runs and plots, and nowhere else."""

import sys
import warnings
from pathlib import Path

import matplotlib
import matplotlib.pyplot as plt
import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.utils import package
from tests.helpers import configuration, entry, evaluated, python, sinusoid

from SMPyBandits import Policies
from SMPyBandits.Arms import Bernoulli
from SMPyBandits.Environment import MAB, Evaluator

DIVIDERS = [Policies.UCB, Policies.MOSS, Policies.UCBV, Policies.EmpiricalMeans, Policies.IMED]


def test_our_names_and_commands_leave_the_users_settings_alone():
    python("""
        import locale, os, pathlib, warnings
        import matplotlib, matplotlib.pyplot as plt, numpy as np
        matplotlib.use("svg")
        matplotlib.rcParams["font.size"] = 7
        np.seterr(divide="raise")
        locale.setlocale(locale.LC_TIME, locale.setlocale(locale.LC_CTYPE))
        def settings():
            return (dict(matplotlib.rcParams), np.geterr(), np.get_printoptions(),
                    list(warnings.filters), locale.setlocale(locale.LC_ALL), plt.get_fignums())
        before = settings()

        import smpy_nonstationary as sn
        from smpy_nonstationary.cli.main import main
        env = sn.RestlessMAB(sn.sinusoidal_means(3, 20), sn.BernoulliNoise())
        assert settings() == before
        from SMPyBandits.Policies import UCB
        policies = [{"archtype": UCB, "params": {}}]
        sn.plot_regret(sn.simulate({"horizon": 20, "environment": [env], "policies": policies}))
        assert settings() == before

        pathlib.Path("mine.py").write_text(
            "from Policies import UCB; from Arms import Bernoulli\\n"
            "configuration = {'horizon': 20, 'policies': [{'archtype': UCB, 'params': {}}],"
            "'environment': [{'arm_type': Bernoulli, 'params': [0.1, 0.9]}]}"
        )
        os.environ.update(NOPLOTS="True", SAVEALL="True")  # with which main.py sets a size
        assert main(["host", "mine.py"]) == 0
        assert settings() == before
    """)


@pytest.mark.parametrize("cls", DIVIDERS)
def test_runs_of_the_hosts_policies_stay_quiet_about_division(cls):
    with warnings.catch_warnings(action="error"), np.errstate(divide="warn", invalid="warn"):
        config = configuration([entry(cls)], horizon=20, repetitions=1)
        assert not sn.simulate(config).errors
        assert not sn.simulate(config, engine="stock").errors
        evaluated(sn.FastEvaluator, config)
        evaluated(Evaluator, config)
        evaluated(Evaluator, config | {"environment": [{"arm_type": Bernoulli, "params": [0, 1]}]})
        assert np.geterr()["divide"] == "warn"


def test_a_step_of_the_hosts_policy_runs_none_of_our_code():
    policy, files = Policies.MOSSH(3, horizon=9), set()
    policy.startGame()
    profiler = sys.getprofile()
    with np.errstate(all="ignore"):
        sys.setprofile(lambda frame, *_: files.add(Path(frame.f_code.co_filename)))
        policy.getReward(policy.choice(), 0.5)
        sys.setprofile(profiler)
    assert "MOSSH.py" in {file.name for file in files}
    assert not any(file.is_relative_to(package.FOLDER) for file in files)


def test_the_hosts_plots_have_its_look():
    evaluator = evaluated(Evaluator, configuration([entry(Policies.UCB)], horizon=20))
    before = dict(matplotlib.rcParams)
    figures = [
        evaluator.plotRegrets(),
        sinusoid().plotHistoryOfMeans(showplot=False),
        MAB([Bernoulli(0.5)]).plotHistogram(horizon=20),
    ]
    plt.close("all")
    assert dict(matplotlib.rcParams) == before
    for figure in figures:
        assert (*figure.get_size_inches(), figure.dpi) == (16, 9, 120)


def test_a_setting_that_the_user_changes_after_the_import_reaches_the_hosts_plots():
    with matplotlib.rc_context({"figure.figsize": (5, 4)}):
        figure = sinusoid().plotHistoryOfMeans(showplot=False)
    assert (*figure.get_size_inches(), figure.dpi) == (5, 4, 120)
