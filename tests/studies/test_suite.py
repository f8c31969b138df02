import numpy as np
import pytest

import smpy_nonstationary as sn
from smpy_nonstationary.studies.leaderboard.suite import SUITE

PROBLEMS = {problem.name: problem for problem in SUITE}


def means_of(problem, seed):
    return np.asarray(problem.instance(seed).path)


def test_the_names_are_distinct():
    assert len(PROBLEMS) == len(SUITE) >= 12


@pytest.mark.parametrize("problem", SUITE, ids=lambda problem: problem.name)
def test_a_problem_is_what_it_declares(problem):
    means = means_of(problem, 1)
    assert np.array_equal(means, means_of(problem, 1))
    assert np.array_equal(means, means_of(problem, 2)) != problem.is_random
    assert isinstance(problem.environment(), sn.RandomMAB) == problem.is_random
    assert means.shape[1] == problem.horizon
    assert np.diff(means).any() != problem.is_stationary
    assert problem.is_bounded == isinstance(problem.noise, sn.BernoulliNoise)


def test_the_random_problems_follow_their_published_recipe():
    moves = []
    for seed in range(200):
        path = PROBLEMS["random"].instance(seed).path
        assert path.shape == (5, 20_000)
        assert len(path.change_points) == 7
        assert np.diff([*path.change_points, 20_000]).min() >= 1000
        moves.append(np.abs(np.diff(path.columns(np.array(path.change_points)))))
    moves = np.ravel(moves)
    assert abs((moves > 0).mean() - 0.5) < 4 * 0.5 / np.sqrt(len(moves))
    assert 0.05 <= moves[moves > 0].min() <= moves.max() <= 0.3


def test_in_the_unseen_rise_only_the_worst_arm_changes():
    first, last = means_of(PROBLEMS["unseen rise"], 0)[:, [0, -1]].T
    assert np.flatnonzero(first != last).tolist() == [first.argmin()] == [last.argmax()]
