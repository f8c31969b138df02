import sys
import textwrap
import types

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.results.sweeps import slope_of
from smpy_nonstationary.studies.configuration_files import Overrides
from smpy_nonstationary.studies.sweep import sweep_file
from tests.helpers import configuration, entry, shipped, sinusoid

from SMPyBandits.Policies import TakeFixedArm


def make(T, gap=0.5):
    env = sn.RestlessMAB(sn.piecewise_means([[0.2, 0.2 + gap]], [0], T), sn.BernoulliNoise())
    tuned = {"horizon": T, "variation_budget": 1}
    policies = [entry(TakeFixedArm, armIndex=0), entry(sn.DTS, **tuned), entry(sn.DTS)]
    return configuration(policies, env, T)


def test_the_table_is_tidy_and_holds_what_simulate_gives():
    table = sn.sweep(make, T=[100, 400], gap=np.array([0.25, 0.5]))
    assert list(table.columns[:4]) == ["T", "gap", "environment", "policy"]
    assert table["policy"].tolist() == ["TakeFixedArm(0)", "DTS", "DTS(γ=0.95)"] * 4
    expected = sn.simulate(make(400, 0.25)).summary()
    assert table.query("T == 400 and gap == 0.25")["ci_low"].tolist() == expected["ci_low"].tolist()
    legend = sn.plot_sweep(table, loglog=True).axes[0].get_legend()
    assert legend.get_texts()[0].get_text() == "TakeFixedArm(0), gap=0.5, slope 1.00"


def test_a_log_log_plot_shows_negative_regrets():
    table = sn.sweep(make, T=[100, 400])
    assert sn.plot_sweep(table, loglog=True).axes[0].get_yscale() == "log"
    table.loc[0, "mean_regret"] = -14
    assert sn.plot_sweep(table, loglog=True).axes[0].get_ylim()[0] < -14


def shared_things():
    """Functions that change what all their configurations share, and values to give them."""
    source = """
        import smpy_nonstationary as sn
        ARM = 0
        class Global(sn.UCB1):
            arm_index = staticmethod(sn.kernel(lambda s, arm: 1.0 * (arm == ARM)))
    """
    exec(textwrap.dedent(source), namespace := {"__name__": "a_notebook"})
    policy, env = sn.SlidingWindowMOSS(3, window=40), sinusoid()
    changes = {
        "a parameter": (lambda x: setattr(policy, "eta", x), [0.6, 2, 10]),
        "feedback": (lambda x: setattr(env, "feedback", sn.Delayed(x)), [0, 10, 100]),
        "a global": (lambda x: namespace.update(ARM=x), [0, 1, 2]),
        "each call adds": (lambda x: setattr(policy, "eta", policy.eta + x), [1, 2, 3]),
    }
    return configuration([policy, entry(namespace["Global"])], env), changes


@pytest.mark.parametrize("what", ["a parameter", "feedback", "a global", "each call adds"])
def test_a_sweep_equals_a_loop_of_simulate(what):
    def maker():
        config, changes = shared_things()
        change, values = changes[what]
        return lambda x: change(x) or config, values

    make, values = maker()
    looped = [sn.simulate(make(x)).summary()["mean_regret"].tolist() for x in values]
    assert len(set(map(tuple, looped))) == 3
    assert sn.sweep(maker()[0], x=values)["mean_regret"].tolist() == np.ravel(looped).tolist()


def test_the_command_plays_each_point_with_its_own_values(tmp_path, monkeypatch):
    monkeypatch.setattr("smpy_nonstationary.studies.sweep.save_figure", lambda *_: None)
    monkeypatch.setitem(sys.modules, "shared_settings", types.ModuleType("shared_settings"))
    source = """
        import os, shared_settings, smpy_nonstationary as sn
        from Policies import BasePolicy
        shared_settings.ARM = int(os.getenv("ARM"))
        class Told(BasePolicy):
            def choice(self): return shared_settings.ARM
        env = sn.RestlessMAB([[1] * 10, [0.5] * 10, [0] * 10], sn.NoNoise())
        configuration = {"horizon": 10, "environment": [env], "policies": [{"archtype": Told}]}
    """
    (tmp_path / "told.py").write_text(textwrap.dedent(source))
    table, _ = sweep_file("told.py", {"ARM": [0, 1, 2]}, Overrides(), "out")
    assert table["mean_regret"].tolist() == [0, 5, 10]


def test_bad_values_are_refused_and_a_bad_point_is_named():
    for values, message in [
        ({"T": [100], "gap": [0.1, 0.9]}, r"(?s)within \[0, 1\].*stopped at .*'gap': 0.9"),
        ({"T": 100}, "T must be a list of values"),
        ({"policy": [1]}, "none of the columns"),
        ({}, "needs a variable"),
    ]:
        with pytest.raises(ValueError, match=message):
            sn.sweep(make, **values)


def test_a_random_problem_that_changes_one_shared_instance_is_refused():
    env = sinusoid()

    def draw(rng):
        env.feedback = sn.Delayed(int(rng.integers(1, 3)))
        return env

    with pytest.raises(ValueError, match="draw changed an instance that it had returned"):
        sn.simulate(configuration([entry(sn.DTS)], sn.RandomMAB(draw), repetitions=20))


def test_regret_on_the_lower_bound_instance_grows_as_t_to_the_two_thirds():
    def instance(T):
        config = shipped("lower_bound", T=T, N=2, PATHS=12, N_JOBS=1)
        return config | {"policies": config["policies"][:2]}

    table = sn.sweep(instance, T=[2000 * 4**i for i in range(4)])
    for (_, rows), textbook in zip(table.groupby("policy", sort=False), (0.66, 0.68), strict=True):
        slopes = [slope_of(path, "T").value for _, path in rows.groupby("environment")]
        # The reference value rests on one instance, so its error is one instance's spread.
        assert abs(np.mean(slopes) - textbook) < 3 * np.std(slopes) + 0.005
