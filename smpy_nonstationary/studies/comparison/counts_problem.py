"""From a log or counts to a bandit problem: the estimated means, at the file's own traffic."""

import dataclasses
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from ...environments.mean_path import MeanPath
from ...environments.noise import BernoulliNoise, Noise
from ...environments.paths import piecewise_means
from ...tables.counts import Counts, totals_by_cell
from ...tables.options import counted, option
from ...utils.arrays import Floats, Integers
from ...utils.text import show_number
from .estimate import MeansEstimate, estimate_means
from .evidence import assumptions, cautions_on
from .problem import (
    Problem,
    clipped,
    given_budget,
    how_scaled,
    raw_variation,
    refuse_lone_arms,
    reversed_rewards,
)
from .resampling import resampled_noise
from .scale import Scale, measure_scale

#: The longest game, in steps and in steps × arms. More traffic is played scaled down to it.
MOST_STEPS, MOST_CELLS = 10_000_000, 100_000_000
_SAMPLE_CELLS = 2**18


@dataclass(frozen=True, eq=False)
class CountsProblem(Problem):
    """Its columns are the spans of periods in which no mean changes and no arm comes or goes."""

    estimate: MeansEstimate
    #: The first period of each column, and then the number of periods; and the same in steps.
    period_edges: Integers
    step_edges: Integers

    @property
    def lengths(self) -> Integers:
        return np.diff(self.step_edges)

    @property
    def steps_per_trial(self) -> float:
        return float(self.horizon / self.estimate.counts.trials.sum())

    def path(self, rewards: Floats | None = None) -> MeanPath:
        levels = self.rewards if rewards is None else rewards
        return piecewise_means(levels.T, self.step_edges[:-1].tolist(), self.horizon)

    @property
    def averages(self) -> Floats:
        """Each arm's reward over the steps in which it exists."""
        weights = self.lengths * (True if self.available is None else self.available)
        return np.average(
            self.rewards, axis=1, weights=np.broadcast_to(weights, self.rewards.shape)
        )

    def path_without_drift(self) -> MeanPath:
        return piecewise_means([self.averages], [0], self.horizon)

    def plausible_paths(self, count: int, seed: int) -> Iterator[MeanPath]:
        """Other means that the data allow, drawn from the sampling error of the estimate.

        Where the best arm changes, every arm may have moved as far as its own trials allow: one
        with little traffic can share a change without showing it.
        """
        counts, source = self.estimate.counts, np.random.default_rng(seed)
        is_coin = bool(self.noise and self.noise.is_coin)
        on_offer = np.where(
            True if self.available is None else self.available, self.rewards, -np.inf
        )
        new_leader = np.diff(on_offer.argmax(axis=0), prepend=-1) != 0
        starts = (np.diff(self.rewards, prepend=np.nan) != 0) | new_leader
        parts = starts.ravel().cumsum() - 1  # a number for each arm's stretch of columns
        trials, sums = (
            np.bincount(parts, np.add.reduceat(own, self.period_edges[:-1], axis=1).ravel())
            for own in (counts.trials, counts.sums)
        )
        sums = is_coin * trials - sums if self.lower_is_better else sums
        levels = self.rewards[starts]
        deviations = np.array([arm.deviation for arm in self.estimate.arms])[starts.nonzero()[0]]
        # Before its own trials are seen, a level may be off by as much as the largest change.
        prior = (deviations / (abs(np.diff(self.rewards)).max(initial=0) or np.inf)) ** 2 + 1e-9
        centres = (sums + prior * levels) / (trials + prior)
        for _ in range(count):
            drawn = source.normal(centres, deviations / np.sqrt(trials + prior))[parts]
            yield self.path((drawn.clip(0, 1) if is_coin else drawn).reshape(self.rewards.shape))


def problem_of_counts(
    counts: Counts,
    lower_is_better: bool,
    clip: Sequence[float] | None,
    variation_budget: float | None,
) -> CountsProblem:
    account: list[str] = []
    refuse_lone_arms(counts, None)
    estimate = estimate_means(counts if clip is None else _clipped(counts, clip, account))
    refuse_lone_arms(counts, estimate.exists)
    account += assumptions(estimate)
    period_edges, step_edges = _edges(estimate)
    rewards, exists = estimate.means[:, period_edges[:-1]], estimate.exists[:, period_edges[:-1]]
    account.append(_how_long(int(step_edges[-1]), int(counts.trials.sum())))
    is_coin = counts._amounts is None
    if lower_is_better:
        rewards = reversed_rewards(rewards, is_coin, account)
    noise, scale = _noise_and_scale(estimate, rewards, period_edges, step_edges, lower_is_better)
    account.append(how_scaled(scale))
    if variation_budget is None:
        variation = raw_variation(rewards, exists)
        account.append(f"The variation budget is {show_number(variation)}, that of the estimate.")
    else:
        variation = given_budget(variation_budget, account)
    problem = CountsProblem(
        counts, rewards, None if exists.all() else exists, noise, lower_is_better, scale, variation,
        not estimate.has_changes, account, [], estimate, period_edges, step_edges,
    )  # fmt: skip
    problem.cautions.extend(cautions_on(estimate, problem.preference, lower_is_better))
    return problem


def _clipped(counts: Counts, limits: Sequence[float], account: list[str]) -> Counts:
    if (amounts := counts._amounts) is None:
        raise ValueError(f"{option('clip')} has no effect: every reward is 0 or 1")
    amounts = amounts._replace(rewards=clipped(amounts.rewards, limits, account))
    sums = totals_by_cell(amounts.cells, amounts.rewards, counts.sums.shape)
    return dataclasses.replace(counts, sums=sums, _amounts=amounts)


def _edges(estimate: MeansEstimate) -> tuple[Integers, Integers]:
    """The columns' edges in periods and in steps."""
    arms, periods = estimate.means.shape
    totals = np.r_[0, estimate.counts.trials.sum(axis=0).cumsum()]
    if totals[-1] <= arms:
        raise ValueError(
            f"{estimate.counts.source} has {counted(int(totals[-1]), 'trial')} for {arms:,} arms, "
            f"too few to learn from. Check {option('arm')}"
        )
    differs = (np.diff(estimate.means) != 0) | np.diff(estimate.exists)
    edges = np.r_[0, 1 + np.flatnonzero(differs.any(axis=0)), periods]
    horizon = min(totals[-1], MOST_STEPS, MOST_CELLS // arms)
    steps = np.round(totals[edges] * (horizon / totals[-1])).astype(np.int64)
    # However little traffic a span has, it keeps a step, so that every arm exists in the game.
    return edges, np.r_[0, np.diff(steps).clip(1).cumsum()]


def _how_long(horizon: int, trials: int) -> str:
    if horizon >= trials:
        return f"The policies play the estimated means for {horizon:,} steps, one for each trial."
    return (
        f"The policies play the estimated means for {horizon:,} steps, which is the limit, so a "
        f"step stands for {trials / horizon:,.3g} trials. Any batch or delay is shortened alike. "
        "At the real traffic all would learn sooner, and smaller changes would be worth following."
    )


def _noise_and_scale(
    estimate: MeansEstimate, rewards: Floats, periods: Integers, steps: Integers, is_reversed: bool
) -> tuple[Noise, Scale]:
    shape, size = estimate.means.shape, _SAMPLE_CELLS // len(rewards)
    if (amounts := estimate.counts._amounts) is None:
        sampled = np.linspace(0, steps[-1] - 1, size)
        means = rewards[:, np.searchsorted(steps, sampled, side="right") - 1]
        return BernoulliNoise(), measure_scale(means, BernoulliNoise())
    pools: list[Floats] = []
    pool_of, samples = np.empty(rewards.shape, np.int64), np.empty((len(rewards), size))
    source = np.random.default_rng(0)
    for k, rows in enumerate(amounts.of_each_arm(shape)):
        own, when = amounts.rewards[rows] * (1 - 2 * is_reversed), amounts.cells[rows] % shape[1]
        in_order = np.lexsort((own, when))  # so that the order of the file's rows does not matter
        own, when = own[in_order], when[in_order]
        firsts = [segment.first for segment in estimate.arms[k].segments]
        pool_of[k] = len(pools) + np.searchsorted(firsts, periods[:-1], side="right") - 1
        pools += np.split(own, np.searchsorted(when, firsts[1:]))
        samples[k] = source.choice(own, size)
    return resampled_noise(pools, pool_of, steps[:-1]), measure_scale(samples, None)
