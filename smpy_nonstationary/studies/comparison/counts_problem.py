"""From a log or counts to a bandit problem: the estimated means, at the file's own traffic."""

import numpy as np

from ...environments.noise import BernoulliNoise, Noise
from ...tables.counts import Counts
from ...tables.options import counted, option
from .estimate import estimate_means
from .problem import Problem, as_rewards, raw_variation, refuse_lone_arms, work_of
from .resampling import resampled_noise
from .scale import measure_scale

#: Of the longest game, in the units of `work_of`. More traffic is scaled down to it.
_MOST_WORK = 40_000_000
_SAMPLED_STEPS = 2000


def problem_of_counts(counts: Counts, lower_is_better: bool) -> Problem:
    refuse_lone_arms(counts, None)
    arms, trials = len(counts.names), int(counts.trials.sum())
    if trials <= arms:
        raise ValueError(
            f"{counts.source} has {counted(trials, 'trial')} for {arms:,} arms, too few to learn "
            f"from. Check {option('arm')}"
        )
    estimate = estimate_means(counts)
    refuse_lone_arms(counts, estimate.exists)
    noise: Noise = BernoulliNoise()
    if (amounts := counts._amounts) is not None:
        residuals = amounts.rewards - estimate.means.take(amounts.cells)
        residuals = as_rewards(residuals, None, lower_is_better)
        noise = resampled_noise([residuals[own] for own in amounts.of_each_arm(counts.sums.shape)])
    starts = estimate.column_starts
    rewards = as_rewards(estimate.means[:, starts], noise, lower_is_better)
    available = None if estimate.exists.all() else estimate.exists[:, starts]
    traffic = np.add.reduceat(counts.trials.sum(axis=0), starts)
    steps_per_trial = min(trials, _MOST_WORK // work_of(1, arms)) / trials
    # However little traffic a column has, it keeps a step, so that every arm exists in the game.
    lengths = (traffic * steps_per_trial).round().clip(1).astype(np.int64)
    sampled = np.searchsorted(lengths.cumsum(), np.linspace(1, lengths.sum(), _SAMPLED_STEPS))
    return Problem(
        counts,
        rewards,
        available,
        lengths,
        noise,
        lower_is_better,
        measure_scale(rewards[:, sampled], noise),
        raw_variation(rewards, available),
        estimate.has_changes,
        estimate,
        steps_per_trial,
    )
