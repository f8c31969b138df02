"""The findings on the data themselves: the arms, their changes, and each reason for doubt."""

import math
from collections.abc import Iterator

import numpy as np
import pandas as pd

from ...tables.options import counted, listed, quoted
from ...tables.table import Table
from ...utils.arrays import Booleans
from .budget import estimate_drift
from .estimate import MeansEstimate
from .lifetimes import pauses
from .problem import Problem, raw_variation
from .scale import usual_range
from .template import Finding
from .two_way import block_length, shortest_block

_ARMS_ON_SCREEN = 6
_NOTABLE_EFFECT = 1.5  # times the variance of independent trials
_MANY_CHANGES = 10
_LONG_PAUSE = 0.1  # of all the traffic
_SURGE = 10  # times the traffic of a usual period
_TRIALS_MISSED = 30  # that an arm's usual share would have given it during a pause


def on_the_data(problem: Problem) -> Iterator[Finding]:
    data, estimate = problem.data, problem.estimate
    yield from (("read", {"line": line}) for line in repr(data).splitlines())
    if estimate:
        arms = estimate.arms.iloc[problem.preference].reset_index()
        yield "arms", _readable(arms)
        arms = arms.loc[:, :"ci_high"]
        yield from _on_the_best(problem, estimate)
        yield from _on_changes(estimate, arms["arm"].iloc[0])
        yield from _doubts_of_estimate(estimate)
    elif isinstance(data, Table):
        means = np.mean(data.values, 1, where=True if data.available is None else data.available)
        arms = pd.DataFrame({"arm": data.names, "mean": means}).iloc[problem.preference]
        yield "best_of_table", {"best": quoted(data.names[problem.preference[0]])}
        yield from _doubts_of_table(problem, data)
    yield "best_arms", _readable(arms[:_ARMS_ON_SCREEN])
    if len(arms) > _ARMS_ON_SCREEN:
        yield "more_arms", {"shown": _ARMS_ON_SCREEN, "count": len(arms)}


def _readable(table: pd.DataFrame) -> pd.DataFrame:
    """Four figures tell 0.9991 from 0.9998, and names have their control characters escaped."""

    def shown(cell: object) -> object:
        if isinstance(cell, float):
            return "-" if math.isnan(cell) else f"{cell:.4g}"
        return quoted(cell)[1:-1] if isinstance(cell, str) else cell

    return table.map(shown)


def _names(estimate: MeansEstimate, arms: Booleans) -> str:
    return listed(list(map(quoted, estimate.arms.index[arms])), 4)


def _on_the_best(problem: Problem, estimate: MeansEstimate) -> Iterator[Finding]:
    (best, second, *_), names = problem.preference, list(map(quoted, problem.data.names))
    leads, margins = problem.merits[best] - problem.merits, estimate.lead_margins(best)
    is_other = np.arange(len(names)) != best
    rivals = is_other & ~((leads > margins) & estimate.arms["enough_data"].iloc[best])
    if rivals.any():
        yield "unsure_best", {"best": names[best], "rivals": _names(estimate, rivals)}
    else:
        lead, margin = leads[second], margins[second]
        interval = {"lead": lead, "low": lead - margin, "high": lead + margin}
        yield "clear_best", {"best": names[best], "rival": names[second], **interval}
    last = np.where(estimate.exists[:, -1], problem.rewards[:, -1], -np.inf).argmax()
    if last != best:
        name = "overtaken" if estimate.exists[best, -1] else "retired"
        yield name, {"best": names[best], "last": names[last]}
    # The best arm changes if, between two changes, another leads it by more than chance.
    starts, counts, exists = estimate.column_starts, estimate.counts, estimate.exists
    errors = estimate.errors[estimate.averages.grid.rows[:, starts]]
    ahead = (problem.rewards - problem.rewards[best]) * (exists & exists[best])[:, starts]
    if (clear := ahead * (ahead > 1.96 * np.hypot(errors, errors[best]))).any():
        arm, span = np.unravel_index(clear.argmax(), clear.shape)
        start, end = counts.starts[starts[span]], counts.ends[np.r_[starts[1:], 0][span] - 1]
        facts = {"best": names[best], "rival": names[arm], "lead": ahead[arm, span]}
        yield "best_changes", {**facts, "start": quoted(start), "end": quoted(end)}


def _on_changes(estimate: MeansEstimate, best: str) -> Iterator[Finding]:
    changes = estimate.table_of_changes()
    changes = changes[~changes["shared"] | (changes["arm"] == best)]
    own, shared = changes[~changes["shared"]], changes[changes["shared"]]
    yield "estimate", {}
    if len(changes):
        yield from [("changes", {}), ("table_of_changes", _readable(changes))]
    if len(shared):
        size = np.ptp([0, *(shared["after"] - shared["before"]).cumsum()])
        yield "shared_changes", {"size": size, "changes": counted(len(shared), "change")}
    if len(own):
        largest = own.loc[(own["after"] - own["before"]).abs().idxmax()]
        place = {"arm": quoted(largest["arm"]), "time": quoted(largest["time"])}
        yield "own_changes", {**largest, **place, "changes": counted(len(own), "change")}
    else:
        yield "no_own_change" if len(shared) else "no_change", {}
    if (effect := estimate.design_effects.max()) > _NOTABLE_EFFECT:
        yield "dispersion", {"effect": effect}


def _doubts_of_estimate(estimate: MeansEstimate) -> Iterator[Finding]:
    counts, arms, mean = estimate.counts, estimate.arms, estimate.arms["mean"]
    traffic, are_thin = counts.trials.sum(axis=0), ~arms["enough_data"].to_numpy()
    longest = np.array([pauses(own, traffic).max(initial=0) for own in counts.trials])
    missed = longest * counts.trials.sum(axis=1) / (estimate.exists @ traffic)
    doubted = {
        "timing": ~are_thin & ~np.isclose(mean, mean.clip(arms["ci_low"], arms["ci_high"]), atol=0),
        "thin": are_thin & ~are_thin.all(),
        "all_thin": are_thin & are_thin.all(),
        "restless": np.array([len(own) > _MANY_CHANGES for own in estimate.changes.own]),
        "paused": (longest > _LONG_PAUSE * traffic.sum()) & (missed > _TRIALS_MISSED),
    }
    for name, which in doubted.items():
        if which.any():
            yield name, {"arms": _names(estimate, which), "enough": estimate.enough}
    if len(traffic) == 1:
        yield "one_period", {}
    if block_length(counts.trials) > shortest_block(counts.trials):
        yield "seldom_met", {}
    if traffic.max() > max(_SURGE * np.median(traffic), traffic.sum() / 5):
        time = quoted(counts.starts[traffic.argmax()])
        yield "surge", {"share": traffic.max() / traffic.sum(), "time": time}
    if (amounts := counts._amounts) is not None:
        squares = (amounts.rewards - estimate.means.take(amounts.cells)) ** 2
        if 2 * squares[row := squares.argmax()] > squares.sum():
            yield "outlier", {"value": amounts.rewards[row], "place": f"row {amounts.rows[row]}"}


def _doubts_of_table(problem: Problem, table: Table) -> Iterator[Finding]:
    (arms, rows), stretch = problem.rewards.shape, int(problem.lengths[0])
    low, high = usual_range(problem.rewards)
    within = problem.rewards.clip(low, high)
    excess = abs(problem.rewards - within)
    if excess.max() > (high - low) * math.sqrt(rows) / 2:  # the chance swing of ordinary values
        arm, step = divmod(int(excess.argmax()), rows)
        yield "outlier", {"value": table.values[arm, step], "place": table.place(arm, step)}
    if problem.horizon < 50 * arms:
        yield "few_steps", {"horizon": problem.horizon, "count": arms}
    if problem.noise:
        yield "stretch", {"noise": problem.noise, "steps": counted(stretch, "step")}
    if (
        stretch > 1
        and rows > 20
        and raw_variation(within, None) > 3 * estimate_drift(within, stretch)
    ):
        yield "stretched_noise", {}
