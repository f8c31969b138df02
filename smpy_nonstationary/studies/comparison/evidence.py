"""What a log or counts show and what they cannot, as tables and in words."""

import itertools
import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...tables.options import counted, listed, option, quoted
from .estimate import RISK, MeansEstimate
from .formats import Section
from .lifetimes import merits, pauses

_MOST_ARMS, _MOST_CHANGES = 40, 15  # that are printed
_BLOCKS = 30  # of equal traffic, within which arms count as played together
_LONG_PAUSE = 0.1  # of all the traffic
_SURGE = 10  # times the traffic of a usual period
_TRIALS_MISSED = 30  # that an arm's usual share would have given it during a pause


def table_of_arms(estimate: MeansEstimate, preference: list[int]) -> pd.DataFrame:
    counts = estimate.counts
    played = np.average(estimate.means, axis=1, weights=estimate.exists * counts.trials.sum(axis=0))
    rows = []
    for k in preference:
        arm, periods = estimate.arms[k], np.flatnonzero(estimate.exists[k])
        rows.append(
            {
                "arm": counts.names[k],
                "trials": int(counts.trials[k].sum()),
                **dict(zip(("mean", "ci_low", "ci_high"), arm.overall, strict=True)),
                "estimate": played[k],
                "changes": len(arm.segments) - 1,
                "least_change": arm.least_change,
                "enough_data": not estimate.are_thin[k],
                "first": counts.starts[periods[0]],
                "last": counts.ends[periods[-1]],
            }
        )
    return pd.DataFrame(rows).set_index("arm")


def table_of_changes(estimate: MeansEstimate) -> pd.DataFrame:
    counts = estimate.counts
    totals = np.r_[0, counts.trials.sum(axis=0).cumsum()].astype(np.int64)
    rows = [
        (name, counts.starts[after.first], totals[after.first], before.mean.value, after.mean.value)
        for name, arm in zip(counts.names, estimate.arms, strict=True)
        for before, after in itertools.pairwise(arm.segments)
    ]
    table = pd.DataFrame(rows, columns=["arm", "time", "trial", "before", "after"])
    return table.sort_values("trial", kind="stable", ignore_index=True)


def account_of(estimate: MeansEstimate, preference: list[int]) -> Section:
    """The arms and their changes, cut to what a reader can take in."""
    arms, changes = table_of_arms(estimate, preference), table_of_changes(estimate)
    arms = arms.drop(columns=["first", "last"]).reset_index()
    arms["enough_data"] = np.where(arms["enough_data"], "yes", "no")
    found: Section = ["No change was found in any arm's mean."]
    if len(changes):
        largest = (changes["after"] - changes["before"]).abs().nlargest(_MOST_CHANGES).index
        part = f"; these are the {_MOST_CHANGES} largest" * (len(changes) > _MOST_CHANGES)
        heading = f"Found {counted(len(changes), 'change')}{part}:"
        found = [heading, _readable(changes.loc[sorted(largest)].drop(columns="trial"))]
    return [
        _readable(arms[:_MOST_ARMS]),
        *[f"These are the best {_MOST_ARMS} of {len(arms):,} arms."] * (len(arms) > _MOST_ARMS),
        "The best arm comes first. ci_low and ci_high are the 95% interval of an arm's mean "
        "reward, and estimate is its mean over all the traffic while it exists. A change halfway "
        "that is smaller than least_change may be missed.",
        *_lives(estimate),
        *found,
    ]


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """Four figures tell 0.9991 from 0.9998, and no name has a character that a terminal obeys."""

    def shown(cell: object) -> object:
        if isinstance(cell, float):
            return "-" if math.isnan(cell) else f"{cell:.4g}"
        return quoted(cell)[1:-1] if isinstance(cell, str) else cell

    return table.map(shown)


def _lives(estimate: MeansEstimate) -> list[str]:
    """A sentence, if any arm starts late or retires."""
    counts, events = estimate.counts, []
    for name, exists in zip(counts.names, estimate.exists, strict=True):
        periods = np.flatnonzero(exists)
        ends = [f"starts at {quoted(counts.starts[periods[0]])}"] * (not exists[0])
        ends += [f"retires after {quoted(counts.ends[periods[-1]])}"] * (not exists[-1])
        events += [f"{quoted(name)} {' and '.join(ends)}"] * bool(ends)
    return (
        [f"Arms are played and compared only while they exist: {listed(events)}."] if events else []
    )


def assumptions(estimate: MeansEstimate) -> list[str]:
    rewards = "0 or 1" if estimate.counts._amounts is None else "drawn from the arm's own amounts"
    return [
        "The estimate assumes that trials are independent, and that the choice of an arm did not "
        "depend on anything else that bears on the reward, such as the kind of customer. A mean "
        "is constant between the changes found, so a gradual drift shows as steps. If no mean "
        f"changes, the chance of finding a change is under {RISK:.0%}. Rewards are {rewards}."
    ]


def cautions_on(estimate: MeansEstimate, preference: list[int], lower_is_better: bool) -> list[str]:
    side = -1 if lower_is_better else 1
    return [
        *_too_little_data(estimate),
        *_rivals(estimate, preference, side),
        *_best_at_the_end(estimate, preference[0], side),
        *_played_at_other_times(estimate, preference[0], side),
        *_timing(estimate),
        *_unexplained_moves(estimate),
        *_long_pauses(estimate),
        *_one_large_reward(estimate),
        *_one_large_period(estimate),
    ]


def _names(estimate: MeansEstimate, arms: object) -> str:
    return listed([quoted(estimate.counts.names[k]) for k in np.ravel(np.asarray(arms))], 6)


def _too_little_data(estimate: MeansEstimate) -> Iterator[str]:
    if estimate.means.shape[1] == 1:
        yield "With a single period, no change could be found, so the means are taken as constant."
    if not (thin := estimate.are_thin).any():
        return
    need = f"With rewards like these an arm needs about {estimate.enough:,.0f} trials"
    if math.isinf(estimate.enough):
        need = "Every trial has the same outcome"
    if thin.all():
        yield (
            "The whole file has too little data to tell which arm is best, or whether any changes. "
            f"{need}. The ranking rests on means that are mostly guessed."
        )
    else:
        yield (
            f"There is too little data on {_names(estimate, np.flatnonzero(thin))}. {need}. With "
            "fewer, its estimate is drawn towards the mean of all trials, and the ranking rests "
            f"on that guess. To leave an arm out, list the others in {option('columns')}."
        )


def _margin(estimate: MeansEstimate, arm: int, side: int) -> float:
    """From an arm's mean over time to the lower (−1) or the upper (1) end of its interval."""
    traffic = estimate.counts.trials.sum(axis=0) * estimate.exists[arm]
    parts = (
        traffic[first:end].sum() * ((high if side > 0 else low) - mean)
        for first, end, _, (mean, low, high) in estimate.arms[arm].segments
    )
    return math.hypot(*parts) / traffic.sum()


def _rivals(estimate: MeansEstimate, preference: list[int], side: int) -> Iterator[str]:
    traffic, (best, *others) = estimate.counts.trials.sum(axis=0), preference
    own = merits(estimate.sample_means, estimate.exists, traffic)
    rivals = [
        k
        for k in others
        if not side * (own[best] - own[k])
        > math.hypot(_margin(estimate, best, -side), _margin(estimate, k, side))
    ]
    if rivals and not estimate.are_thin.all():
        yield (
            f"The lead of {_names(estimate, best)} over {_names(estimate, rivals)} is within "
            "sampling error, so the best arm is not certain."
        )


def _best_at_the_end(estimate: MeansEstimate, best: int, side: int) -> Iterator[str]:
    last = int(np.where(estimate.exists[:, -1], side * estimate.means[:, -1], -np.inf).argmax())
    overall = f"{_names(estimate, best)} is the best arm over the whole file, but"
    if not estimate.exists[best, -1]:
        yield f"{overall} has retired. At the end {_names(estimate, last)} looks best."
        return
    # The steps of a gradual drift fall at different times, so both are judged on the same periods.
    pair, counts = [best, last], estimate.counts
    since = max(estimate.arms[k].segments[-1].first for k in pair)
    trials, sums = (own[pair, since:].sum(axis=1) for own in (counts.trials, counts.sums))
    old, new = side * (sums / trials if trials.all() else estimate.means[pair, -1])
    if new > old:
        yield f"{overall} at its end {_names(estimate, last)} looks best."


def _played_at_other_times(estimate: MeansEstimate, best: int, side: int) -> Iterator[str]:
    """Measures the lead again within blocks of time, with Mantel and Haenszel's weights.

    If the traffic moves from one arm to another, a change that both share can pass for a lead.
    """
    counts = estimate.counts
    traffic = counts.trials.sum(axis=0)
    blocks = (traffic.cumsum() - traffic) * _BLOCKS // traffic.sum()
    starts = np.unique(blocks, return_index=True)[1]
    trials, sums = (np.add.reduceat(own, starts, axis=1) for own in (counts.trials, counts.sums))
    means, totals = sums / np.maximum(trials, 1), trials.sum(axis=1)
    weights = trials * trials[best] / np.maximum(trials + trials[best], 1)
    leads = side * (weights * (means[best] - means)).sum(axis=1)
    variances = np.array([[arm.deviation**2] for arm in estimate.arms]) / np.maximum(trials, 1)
    errors = np.sqrt((weights**2 * (variances + variances[best])).sum(axis=1))
    are_apart = 2 * weights.sum(axis=1) < totals * totals[best] / (totals + totals[best])
    if len(unsure := np.flatnonzero(are_apart & (leads <= 1.96 * errors) & ~estimate.are_thin)):
        yield (
            f"{_names(estimate, best)} was mostly played at other times than "
            f"{_names(estimate, unsure)}, and has no clear lead where they were played together. "
            "So it may only have had the better times."
        )


def _timing(estimate: MeansEstimate) -> Iterator[str]:
    if (biases := estimate.biases).any():
        yield (
            f"{_names(estimate, biases.argmin())} had more of its traffic than "
            f"{_names(estimate, biases.argmax())} at times when all the arms' values were high. "
            f"The estimates are corrected for that, by up to {abs(biases).max():.2g}; mean is not."
        )


def _one_large_period(estimate: MeansEstimate) -> Iterator[str]:
    traffic = estimate.counts.trials.sum(axis=0)
    if traffic.max() > max(_SURGE * np.median(traffic), traffic.sum() / 5):
        yield (
            f"{traffic.max() / traffic.sum():.0%} of all the trials fall at "
            f"{quoted(estimate.counts.starts[traffic.argmax()])}, and weigh as much in the answer. "
            f"If they are not real, mend them, or give {option('skip_rows')}."
        )


def _unexplained_moves(estimate: MeansEstimate) -> Iterator[str]:
    cause = (
        "If trials come in clusters, such as many from one customer, that is noise and not drift"
    )
    if swinging := [k for k, arm in enumerate(estimate.arms) if arm.swings]:
        yield (
            f"The mean of {_names(estimate, swinging)} moves by more than chance, in swings too "
            f"small to place one by one. The estimate leaves them out. {cause}."
        )
    restless = [
        k for k, arm in enumerate(estimate.arms) if len(arm.segments) > max(5, len(arm.series) / 5)
    ]
    if restless:
        yield (
            f"The mean of {_names(estimate, restless)} changes every few periods. {cause}, and it "
            "flatters forgetting."
        )


def _long_pauses(estimate: MeansEstimate) -> Iterator[str]:
    trials = estimate.counts.trials
    traffic, paused = trials.sum(axis=0), []
    for k, own in enumerate(trials):
        longest = pauses(own, traffic).max(initial=0)
        missed = longest * own.sum() / traffic[estimate.exists[k]].sum()
        if longest > _LONG_PAUSE * traffic.sum() and missed > _TRIALS_MISSED:
            paused.append(k)
    if paused:
        yield (
            f"For over {_LONG_PAUSE:.0%} of the file at a stretch, there is no trial of "
            f"{_names(estimate, paused)}. Such an arm is taken to exist then, at its last mean."
        )


def _one_large_reward(estimate: MeansEstimate) -> Iterator[str]:
    counts = estimate.counts
    if (amounts := counts._amounts) is None:
        return
    for k, rows in enumerate(amounts.of_each_arm(counts.trials.shape)):
        squares = (amounts.rewards[rows] - estimate.arms[k].overall.value) ** 2
        if not estimate.are_thin[k] and 2 * squares.max() > squares.sum():
            row = rows[squares.argmax()]
            yield (
                f"One reward, {amounts.rewards[row]:g} (row {amounts.rows[row]}), makes most of "
                f"the variance of {_names(estimate, k)} in {counted(len(rows), 'trial')}, so its "
                f"mean and interval are unsure. If it is an error, mend it, or give "
                f"{option('clip')}."
            )
