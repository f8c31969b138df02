"""Regret per step soon after the best arm changes, and while it stays."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ...results.results import Results
from ...utils.arrays import Booleans, Floats


class Rates(NamedTuple):
    """Regret per step, as (policies, games). It is NaN for a game that has no such step."""

    after: Floats
    elsewhere: Floats


def steps_after_switches(means: Floats, tau: int) -> Booleans:
    """Whether each step is one of the τ that start where the best arm changes."""
    after = np.zeros(means.shape[1], dtype=bool)
    for switch in np.flatnonzero(np.diff(means.argmax(axis=0))) + 1:
        after[switch : switch + tau] = True
    return after


def rates_of(results: Results, number: int, instance: Callable[[int], Any], tau: int) -> Rates:
    """Compute the rates from each game's choices. `instance` gives a repetition's environment."""
    choices = np.asarray(results.choices)[number]
    rates = np.empty((2, *choices.shape[:2]))
    for run in range(results.repetitions):
        means = instance(run).get_allMeans()
        regrets = (means.max(axis=0) - means)[choices[:, run], np.arange(results.horizon)]
        after = steps_after_switches(means, tau)
        for kind, steps in enumerate((after, ~after)):
            rates[kind, :, run] = regrets[:, steps].sum(axis=1) / (steps.sum() or np.nan)
    return Rates(*rates)
