import random

import numpy as np
import pytest
from scipy import stats

import smpy_nonstationary as sn
from tests.naive.random_jumps import random_jumps


def features(means):
    """Of a (K, T) table."""
    jumps = np.diff(means)
    moved = (jumps != 0).sum(axis=0)
    return [
        *(means[0, 0], means[0, -1], means[-1, -1], np.ptp(means[:, -1])),
        *((moved > 0).sum(), (moved == 1).sum(), (moved == len(means)).sum()),
        *(np.abs(jumps).sum(), jumps.max(), (jumps[-1] != 0).sum()),
    ]


def test_it_has_the_law_of_the_naive_twin():
    ours = [features(np.asarray(sn.random_piecewise_means(4, 40, 0.2, k))) for k in range(500)]
    twins = [features(np.transpose(random_jumps(4, 40, 0.2, random.Random(k)))) for k in range(500)]
    assert stats.ks_2samp(ours, twins).pvalue.min() > 1e-3


def test_every_jump_is_within_its_limits_and_stays_in_the_unit_interval():
    means = np.asarray(sn.random_piecewise_means(3, 500, change_rate=1))
    sizes = np.abs(np.diff(means))
    assert sizes.any(axis=0).all()
    assert 0.1 <= sizes[sizes > 0].min() < sizes.max() <= 0.4
    assert 0 <= means.min() < means.max() <= 1
    np.testing.assert_array_equal(means, sn.random_piecewise_means(3, 500, change_rate=1))


def test_a_rate_of_zero_and_a_single_step_give_no_change():
    assert sn.random_piecewise_means(2, 100, 0).change_points == (0,)
    assert sn.random_piecewise_means(1, 1, 1).change_points == (0,)


@pytest.mark.parametrize("bad", [{"change_rate": 1.5}, {"nbArms": 0}, {"horizon": 0}, {"seed": -1}])
def test_bad_input_is_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        sn.random_piecewise_means(**{"nbArms": 2, "horizon": 9, "change_rate": 0.1} | bad)
