import math

import numpy as np
import pytest

import smpy_nonstationary as sn

from SMPyBandits.Arms.Arm import Arm
from SMPyBandits.Environment import MAB

PATHS = [
    sn.sinusoidal_means(3, 3000),
    sn.brownian_means(200, 3000, variation=400, seed=1),  # several blocks, and reflections
    sn.piecewise_means([[0.1, 0.9], [0.7, 0.2], [0.7, 0.3]], [0, 1, 2999], 3000),
    sn.lower_bound_means(4, 3000, 3),
]


@pytest.mark.parametrize("path", PATHS, ids=repr)
def test_any_block_is_a_slice_of_the_table(path):
    table = np.asarray(path)
    assert table.shape == path.shape
    for start, stop in [(0, 1), (1, 2), (1000, 1030), (1023, 2049), (2999, 3000)]:
        np.testing.assert_array_equal(path.block(start, stop), table[:, start:stop])
    env, choices = sn.RestlessMAB(path, sn.BernoulliNoise()), np.arange(3000) % 2
    moves = [max(abs(table[:, t + 1] - table[:, t])) for t in range(2999)]
    assert env.variation == pytest.approx(sum(moves)) == sn.theory.variation(table)
    np.testing.assert_allclose(env.means, table.mean(axis=1))
    np.testing.assert_array_equal(env.get_allMeans(horizon=2000), table[:, :2000])
    np.testing.assert_array_equal(env.get_maxArm(3000), table.max(axis=0))
    np.testing.assert_array_equal(env.collected_means(choices), table[choices, range(3000)])
    assert (env.minArm, env.maxArm) == (table.min(), table.max())


def test_the_sinusoid_is_the_papers():
    table = np.asarray(sn.sinusoidal_means(3, 5000))
    for k, t in [(1, 1), (2, 1234), (3, 5000)]:
        expected = 0.5 + 0.3 * math.sin(5 * math.pi * t / 5000 + 2 * k * math.pi / 3)
        assert table[k - 1, t - 1] == pytest.approx(expected)


def test_a_brownian_path_starts_at_a_half_and_has_the_variation_asked_for():
    path = sn.brownian_means(3, 5000, seed=2)
    assert np.asarray(path)[:, 0].tolist() == [0.5] * 3
    assert path.variation == pytest.approx(8.09)
    assert not np.array_equal(path, sn.brownian_means(3, 5000, seed=3))
    assert 350 < PATHS[1].variation < 400


def test_each_brownian_arm_may_have_its_own_start():
    starts = np.array([0.3, 0.7, 0.0])
    path, level = (sn.brownian_means(3, 3000, 2, start=x, seed=2) for x in (starts, 0.5))
    shifted = np.asarray(level) - 0.5 + starts[:, None]
    starts[:] = 9
    assert shifted[2].min() < 0
    np.testing.assert_allclose(path, abs(shifted), atol=1e-12)  # the same steps, reflected at 0
    np.testing.assert_array_equal(sn.brownian_means(3, 3000, 2, start=[0.5] * 3, seed=2), level)
    swapped = sn.brownian_means(3, 3000, 2, start=[0.7, 0.3, 0.0], seed=2)
    assert len({sn.RestlessMAB(x, sn.NoNoise()).digest(3000) for x in (path, level, swapped)}) == 3


def test_the_lower_bound_instance():
    table = np.asarray(sn.lower_bound_means(3, 203 * 50, 3 * 203 * 50 / 5000))
    epochs = table.reshape(3, 50, 203)
    assert (epochs == epochs[:, :, :1]).all()
    np.testing.assert_allclose(np.sort(table, axis=0).T - [0.5, 0.5, 0.5 + (3 / 203) ** 0.5], 0)
    assert set(table.argmax(axis=0)) == {0, 1, 2}


def test_means_change_exactly_at_their_change_point():
    env = sn.RestlessMAB(sn.piecewise_means([[0.0], [1.0]], [0, 2], 4), sn.BernoulliNoise())
    assert isinstance(env, MAB)
    assert isinstance(env.arms[0], Arm)
    assert (
        [env.draw(0, t) for t in range(4)]
        == [env.arms[0].draw(t) for t in range(4)]
        == [0, 0, 1, 1]
    )
    for t in (-1, 4, None):
        with pytest.raises(ValueError, match="t must be"):
            env.arms[0].draw(t)


def test_the_users_array_can_change_afterwards():
    means = np.full((2, 3), 0.5)
    env = sn.RestlessMAB(means, sn.NoNoise())
    means[:] = 9
    env.get_allMeans()[:] = 9
    assert env.draw(1, 1) == 0.5


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: sn.RestlessMAB([[0.5, 1.2]], sn.BernoulliNoise()),
            r"means\[0, 1\] .*\[0, 1\].*1.2",
        ),
        (lambda: sn.RestlessArm([0.5, -0.1], sn.BernoulliNoise()), r"\[0, 1\].*-0.1"),
        (
            lambda: sn.RestlessMAB([[0, 0], [0, np.nan]], sn.NoNoise()),
            r"means\[1, 1\] .*finite.*nan",
        ),
        (lambda: sn.RestlessMAB([0.1, 0.2], sn.NoNoise()), r"shape \(nbArms, horizon\)"),
        (lambda: sn.RestlessMAB([[0.1], [0.2, 0.3]], sn.NoNoise()), r"shape \(nbArms, horizon\)"),
        (lambda: sn.RestlessMAB([[0.1]], sn.BernoulliNoise), "noise must be a noise such as"),
        (
            lambda: sn.piecewise_means([[0], [1]], [1, 2], 9),
            "changePoints must be increasing, from 0",
        ),
        (lambda: sn.piecewise_means([[0], [1]], [0, 9], 9), "to below 9"),
        (lambda: sn.piecewise_means([[0], [1]], [0], 9), "one for each row"),
        (lambda: sn.brownian_means(2, 9, variation=-1), "variation must be"),
        (lambda: sn.brownian_means(2, 9, start=1.5), "start must be .* <= 1"),
        (lambda: sn.brownian_means(2, 9, start=[0.5]), "one for each of the 2 arms"),
        (lambda: sn.brownian_means(2, 9, start=[0.5, -0.1]), r"start\[1\] must be .* >= 0"),
        (lambda: sn.brownian_means(2, 9, start=[[0.5], [0.5]]), r"shape \(nbArms,\)"),
    ],
)
def test_bad_input(make, message):
    with pytest.raises(ValueError, match=message):
        make()
