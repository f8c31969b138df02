"""Regrets relative to a reference policy, with paired 95% intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.heat_map import heat_map
from ...results.statistics import student_interval
from ...utils.arrays import Floats
from ...utils.text import for_printing
from .suite import SuiteProblem

PLAYED, NOT_APPLICABLE, FAILED = "played", "not applicable", "failed"
GEOMETRIC_MEAN, WORST = "geometric mean", "worst"

#: For each policy that played a problem, its final regret in each game: NaN if it failed.
Regrets = Mapping[str, Floats]


class LogRatio(NamedTuple):
    """The logarithm of a ratio of mean regrets."""

    value: float
    variance: float
    games: int

    def columns(self) -> dict[str, float]:
        ends = map(math.exp, student_interval(*self))
        return dict(zip(("ratio", "ci_low", "ci_high"), ends, strict=True))


def log_ratio(regrets: Floats, reference: Floats) -> LogRatio:
    """By the delta method, game by game, so that luck which both policies share cancels.

    >>> log_ratio(np.array([2.0, 8.0]), np.array([1.0, 4.0])).columns()
    {'ratio': 2.0, 'ci_low': 2.0, 'ci_high': 2.0}
    """
    games = len(regrets)
    if not regrets.any():
        return LogRatio(-math.inf, 0.0, games)
    differences = regrets / regrets.mean() - reference / reference.mean()
    variance = float(differences.var(ddof=1)) / games
    return LogRatio(math.log(regrets.mean() / reference.mean()), variance, games)


def geometric_mean(ratios: Sequence[LogRatio]) -> LogRatio:
    """The problems are played on independent noise, so their variances add."""
    values, variances, games = zip(*ratios, strict=True)
    return LogRatio(sum(values) / len(ratios), sum(variances) / len(ratios) ** 2, min(games))


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard:
    """Each policy's mean regret, divided by that of SW-MOSS tuned with the true variation.

    Parameters
    ----------
    table : pandas.DataFrame
        A row for each problem and policy: `status, games, mean_regret, ratio, ci_low, ci_high`.
    ranking : pandas.DataFrame
        A row for each policy, best first, over the changing `problems` that apply to it.
    """

    table: pd.DataFrame
    ranking: pd.DataFrame

    def ratios(self) -> pd.DataFrame:
        """The ratios as one table.

        Returns
        -------
        pandas.DataFrame
            Policies, best first, by problems. NaN where one does not apply, or failed.
        """
        ratios = self.table.pivot(index="policy", columns="problem", values="ratio")
        return ratios.loc[self.ranking["policy"], self.table["problem"].unique()]

    def plot(self, *, ax: Axes | None = None) -> Figure:
        """Draw `ratios`, beside each policy's geometric mean and worst ratio.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Draw there, following your rcParams. By default there is a new figure, in our style.

        Returns
        -------
        matplotlib.figure.Figure
            The heat map.
        """
        ratios, summary = self.ratios(), self.ranking.set_index("policy")
        is_stationary = self.table.groupby("problem")["stationary"].first()[ratios.columns]
        overall = summary[["geometric_mean", "worst"]].set_axis([GEOMETRIC_MEAN, WORST], axis=1)
        groups = {
            "Overall": overall,
            "Changing problems": ratios.loc[:, ~is_stationary],
            "Stationary": ratios.loc[:, is_stationary],
        }
        failed = self.table[self.table["status"] == FAILED]
        notes = {(row.policy, row.problem): FAILED for row in failed.itertuples()}
        return heat_map(groups, "Regret relative to tuned SW-MOSS (lower is better)", notes, ax)

    @for_printing
    def __repr__(self) -> str:
        return str(self.ranking.to_string(index=False, float_format="{:.2f}".format))


def standings(
    played: Mapping[SuiteProblem, Regrets], labels: list[str], reference: str
) -> Leaderboard:
    rows = []
    changing: dict[str, dict[str, LogRatio]] = {label: {} for label in labels}
    for problem, regrets in played.items():
        for label in labels:
            row = {"problem": problem.name, "stationary": problem.is_stationary, "policy": label}
            if label not in regrets:
                rows.append(row | {"status": NOT_APPLICABLE, "games": 0})
                continue
            ratio = log_ratio(regrets[label], regrets[reference])
            status = FAILED if math.isnan(ratio.value) else PLAYED
            outcome = {"status": status, "games": ratio.games, "mean_regret": regrets[label].mean()}
            rows.append(row | outcome | ratio.columns())
            if not problem.is_stationary:
                changing[label][problem.name] = ratio
    ranking = pd.DataFrame([_overall(label, ratios) for label, ratios in changing.items()])
    ranking = ranking.sort_values("geometric_mean", kind="stable", ignore_index=True)
    return Leaderboard(pd.DataFrame(rows), ranking)


def _overall(label: str, ratios: Mapping[str, LogRatio]) -> dict[str, Any]:
    """A policy that failed on a problem gets no overall figures: they would flatter it."""
    mean = worst = LogRatio(math.nan, math.nan, 0)
    name = ""
    if ratios and not any(math.isnan(ratio.value) for ratio in ratios.values()):
        name = max(ratios, key=lambda problem: ratios[problem].value)
        mean, worst = geometric_mean(list(ratios.values())), ratios[name]
    figures = [*mean.columns().values(), *worst.columns().values()]
    names = ("geometric_mean", "ci_low", "ci_high", "worst", "worst_low", "worst_high")
    columns = dict(zip(names, figures, strict=True))
    return {"policy": label, "problems": len(ratios), **columns, "worst_problem": name}
