"""An arm that only draws level with the best one has not overtaken it."""

import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.environments import mean_path


@pytest.mark.parametrize("cells", [2, 6, 2**18])
@pytest.mark.parametrize(
    ("drifting", "switches"),
    [
        ([0.4, 0.5, 0.6, 0.5, 0.6, 0.5, 0.6], []),
        ([0.6, 0.5, 0.6, 0.7, 0.6, 0.7, 0.5], [3, 6]),
    ],
)
def test_a_tie_is_no_switch_of_the_best_arm(drifting, switches, cells, monkeypatch):
    monkeypatch.setattr(mean_path, "_BLOCK_CELLS", cells)
    for means in ([drifting, [0.6] * 7], [[0.6] * 7, drifting]):
        env = sn.RestlessMAB(np.array(means), sn.BernoulliNoise())
        assert sn.from_environment("change_points").value_in(env, 7) == switches


def test_rotting_means_that_differ_by_rounding_are_both_best():
    env = sn.RottingMAB([[0.3, 0.0], [0.1 + 0.2, 0.1]], sn.GaussianNoise(1))
    assert env.is_best(np.array([0, 0])).tolist() == [True, False]
