"""Regret per step soon after the best arm changes, and while it stays."""

from typing import NamedTuple

import numpy as np

from ...environments.random import RandomMAB
from ...results.results import Results
from ...utils.arrays import Booleans, Floats


class Rates(NamedTuple):
    """Regret per step, as (policies, runs). It is NaN for a run that has no such step."""

    after: Floats
    elsewhere: Floats


def steps_after_switches(means: Floats, tau: int) -> Booleans:
    """Whether each step is one of the τ that start where the best arm changes."""
    after = np.zeros(means.shape[1], dtype=bool)
    for switch in np.flatnonzero(np.diff(means.argmax(axis=0))) + 1:
        after[switch : switch + tau] = True
    return after


def _per_step(regrets: Floats, steps: int) -> Floats:
    return regrets.sum(axis=-1) / (steps or np.nan)


def rates_on_one_path(results: Results, after: Booleans) -> Rates:
    """From each run's curve, which must be recorded at the steps where `after` changes."""
    gained = np.diff(np.asarray(results.curves)[0], axis=2, prepend=0.0)
    is_after = after[results.times - 1]
    return Rates(
        _per_step(gained[..., is_after], int(after.sum())),
        _per_step(gained[..., ~is_after], int((~after).sum())),
    )


def rates_on_random_paths(
    results: Results, environment: int, problem: RandomMAB, tau: int
) -> Rates:
    """From each run's choices, since every path switches at steps of its own."""
    choices = np.asarray(results.choices)[environment]
    rates = np.empty((2, *choices.shape[:2]))
    for run in range(results.repetitions):
        means = problem.instance(run, results.seed, environment).get_allMeans()
        regrets = np.take_along_axis(means.max(axis=0) - means, choices[:, run], axis=0)
        after = steps_after_switches(means, tau)
        rates[..., run] = [_per_step(regrets[:, kind], int(kind.sum())) for kind in (after, ~after)]
    return Rates(*rates)
