import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.results.sweeps import slope_of
from tests.helpers import configuration, entry, shipped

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


def test_every_point_is_checked_before_any_runs(monkeypatch):
    monkeypatch.setattr("smpy_nonstationary.studies.sweep.run_plan", pytest.fail)
    for values, message in [
        ({"T": [100, 200], "gap": [0.1, 0.9]}, r"within \[0, 1\]"),
        ({"T": 100}, "T must be a list of values"),
        ({"policy": [1]}, "none of the columns"),
        ({}, "needs a variable"),
    ]:
        with pytest.raises(ValueError, match=message):
            sn.sweep(make, **values)


def test_regret_on_the_lower_bound_instance_grows_as_t_to_the_two_thirds():
    def instance(T):
        config = shipped("lower_bound", T=T, N=2, PATHS=12, N_JOBS=1)
        return config | {"policies": config["policies"][:2]}

    table = sn.sweep(instance, T=[2000 * 4**i for i in range(4)])
    for (_, rows), textbook in zip(table.groupby("policy", sort=False), (0.66, 0.68), strict=True):
        slopes = [slope_of(path, "T").value for _, path in rows.groupby("environment")]
        # The reference value rests on one instance, so its error is one instance's spread.
        assert abs(np.mean(slopes) - textbook) < 3 * np.std(slopes) + 0.005
