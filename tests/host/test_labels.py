"""Grids, labels and keys, which all the evaluators read in one way."""

import functools

import numpy as np
import pytest

import smpy_nonstationary as sn
from tests.helpers import configuration, entry, evaluated, final_regrets

from SMPyBandits import Policies
from SMPyBandits.Environment import Evaluator

SLIDING = entry(sn.SlidingWindowMOSS, window=40)
everywhere = pytest.mark.parametrize("run", [sn.simulate, Evaluator, sn.FastEvaluator])


def labels(policies, **more):
    config = configuration(policies, horizon=20, repetitions=1, **more)
    found = sn.simulate(config).labels
    assert [policy.__cachedstr__ for policy in evaluated(Evaluator, config).policies] == found
    return found


def test_a_grid_is_its_combinations_written_out():
    grid = entry(sn.SlidingWindowMOSS, window=sn.Grid(10, 40), eta=sn.Grid(0.6, 2))
    written = [entry(sn.SlidingWindowMOSS, window=w, eta=e) for w in (10, 40) for e in (0.6, 2)]
    np.testing.assert_array_equal(
        final_regrets(configuration([grid, entry(sn.DTS)])),
        sn.simulate(configuration([*written, entry(sn.DTS)])).final_regret,
    )
    assert labels([grid]) == labels(written)


def scaled(factor, environment):
    return factor * environment.nbArms


@pytest.mark.parametrize(
    ("params", "endings"),
    [
        ({"amplitude": sn.Grid(1, 2.5)}, ["amplitude=1", "amplitude=2.5"]),
        ({"eta": sn.Grid(0.6, 0.6000001)}, ["eta=0.6", "eta=0.6000001"]),
        (
            {"amplitude": sn.Grid(*(c * sn.from_environment("breakpoints") for c in (1, 0.5)))},
            ["amplitude=Υ", "amplitude=0.5×Υ"],
        ),
        (
            {
                "amplitude": sn.Grid(
                    *(sn.from_environment(functools.partial(scaled, c)) for c in (1, 2))
                )
            },
            ["amplitude=scaled(1)", "amplitude=scaled(2)"],
        ),
        (
            {"lower": sn.Grid(sn.from_environment(lambda e: 0), sn.from_environment(lambda e: 1))},
            ["lower=candidate 1", "lower=candidate 2"],
        ),
    ],
)
def test_labels_show_what_varies(params, endings):
    found = labels([entry(sn.SlidingWindowMOSS, window=40, **params)])
    assert found == [f"SW-MOSS(τ=40, η=0.6, {ending})" for ending in endings]


def test_entries_with_one_label_show_where_they_differ():
    policies = [SLIDING, entry(sn.SlidingWindowMOSS, window=40, amplitude=2)]
    assert labels(policies) == ["SW-MOSS(τ=40, η=0.6)", "SW-MOSS(τ=40, η=0.6, amplitude=2)"]


def test_a_grid_reaches_a_wrapped_policy():
    children = [entry(sn.DTS, gamma=sn.Grid(0.5, 0.9)), entry(Policies.UCB)]
    found = labels([entry(Policies.Aggregator, children=children)])
    assert [label.rpartition("gamma=")[2] for label in found] == ["0.5)", "0.9)"]


def test_the_users_labels_take_effect_and_count_items_not_combinations():
    policies = [entry(sn.DTS, gamma=sn.Grid(0.5, 0.9)) | {"label": "mine"}, SLIDING, entry(sn.DTS)]
    found = labels(policies, change_labels={"1": "window"}, append_labels={2: "!"})
    assert found == ["mine(gamma=0.5)", "mine(gamma=0.9)", "window", "DTS(γ=0.95)!"]


@everywhere
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"delay": 10}, "key 'delay' is ignored"),
        ({"batch": 10}, "key 'batch' is ignored"),
        ({"batch_size": 10}, "key 'batch_size' is ignored"),
        ({"policies": [SLIDING | {"eta": 1}]}, r"key 'eta' of policies\[0\] is ignored"),
        ({"change_labels": {1: "none"}}, r"change_labels\[1\] is ignored"),
    ],
)
def test_what_has_no_effect_gives_one_warning(run, change, message):
    with pytest.warns(UserWarning, match=message) as caught:
        run(configuration([SLIDING]) | change)
    assert len(caught) == 1


@everywhere
@pytest.mark.parametrize(
    ("change", "message"),
    [
        (
            {"change_labels": {"SW-MOSS": "mine"}},
            "each key of change_labels must be a policy's position",
        ),
        ({"append_labels": ["!"]}, "append_labels must be a dict"),
        ({"policies": [SLIDING | {"label": "a"}], "change_labels": {0: "b"}}, "has both"),
    ],
)
def test_labels_that_cannot_take_effect_are_refused(run, change, message):
    with pytest.raises(ValueError, match=message):
        run(configuration([SLIDING]) | change)


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ((), "must not be empty"),
        (([],), "must not be empty"),
        (([1, 2],), r"write Grid\(\*values\)"),
        ((1, 2, 1.0), "has the value 1.0 twice"),
        ((1, sn.Grid(2)), "free of other grids"),
    ],
)
def test_a_bad_grid_is_refused(values, message):
    with pytest.raises(ValueError, match=message):
        sn.Grid(*values)
