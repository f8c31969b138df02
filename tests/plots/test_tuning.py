import numpy as np
import pandas as pd
import pytest

import smpy_nonstationary as sn
from tests.helpers import configuration, entry
from tests.plots.geometry import assert_legends_are_clear


def trials_of(values):
    figures = dict.fromkeys(["mean_regret", "std", "ci_low", "ci_high", "q99", "rank"], 1.0)
    fixed = {"environment": 0, "entry": 0, "policy": "P", "label": "P", "runs": 9, "best": False}
    return pd.DataFrame([{"x": value, **fixed, **figures} for value in values])


@pytest.mark.filterwarnings("ignore:the best")
def test_a_line_for_each_value_of_the_other_parameters_and_a_ring_on_the_winner():
    grids = {"window": sn.Grid(200, 5, 40), "eta": sn.Grid(0.6, 2)}
    policies = [entry(sn.UCB1), entry(sn.SlidingWindowMOSS, **grids)]
    trials = sn.tune(configuration([*policies, entry(sn.DTS, gamma=sn.Grid(0.8, 0.9))])).trials
    figure = sn.plot_tuning(trials)
    *lines, ring = figure.axes[0].lines
    lines.sort(key=lambda line: line.get_label())
    assert [line.get_label() for line in lines] == ["eta=0.6", "eta=2"]
    for line, (_, rows) in zip(lines, trials.groupby("eta"), strict=True):
        expected = rows.sort_values("window")[["window", "mean_regret"]]
        np.testing.assert_array_equal(line.get_xydata(), expected)
    winner = trials[trials["best"] & (trials["entry"] == 1)]
    np.testing.assert_array_equal(ring.get_xydata(), winner[["window", "mean_regret"]])
    assert_legends_are_clear(figure)
    assert len(sn.plot_tuning(trials, "eta").axes[0].lines) == 3 + 1
    for policy in (2, "DTS"):
        assert sn.plot_tuning(trials, policy=policy).axes[0].get_xlabel() == "gamma"
    for options, message in [
        ({"parameter": "tau"}, "window, eta, gamma"),
        ({"policy": "UCB1"}, "no parameter of UCB1 was tuned"),
        ({"policy": "MOSS"}, "one of 'UCB1'"),
        ({"environment": 1}, r"in \[0\]"),
    ]:
        with pytest.raises(ValueError, match=message):
            sn.plot_tuning(trials, **options)


@pytest.mark.parametrize(
    ("values", "scale", "ticks"),
    [
        ([0.1, 0.3, 0.6], "linear", ["0.1", "0.3", "0.6"]),
        ([1, 10, 1000], "log", ["1", "10", "1000"]),
        ([0, 50, 100], "linear", ["0", "50", "100"]),
        ([0.9, 0.99, 0.999], "logit", ["0.9", "0.99", "0.999"]),
        ([True, False], "linear", ["True", "False"]),
        (["kl", None, 3, (1, 2), max], "linear", ["kl", "None", "3", "(1, 2)", "max"]),
    ],
)
def test_the_axis_suits_the_values(values, scale, ticks):
    axes = sn.plot_tuning(trials_of(values)).axes[0]
    assert axes.get_xscale() == scale
    assert [tick.get_text() for tick in axes.get_xticklabels()] == ticks
