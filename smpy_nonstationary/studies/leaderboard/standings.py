"""Regrets relative to a reference policy, with paired 95% intervals."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...environments.feedback import Feedback
from ...plots.heat_map import heat_map
from ...results.statistics import LogRatio, log_ratio
from ...utils.arrays import Floats
from ...utils.text import for_printing
from .entries import REFERENCE
from .problems import BoardProblem

PLAYED, NOT_APPLICABLE, FAILED = "played", "not applicable", "failed"
GEOMETRIC_MEAN, WORST = "geometric mean", "worst"


class Outcome(NamedTuple):
    """Of one problem."""

    #: For each policy that played it, its final regret in each game: NaN if it failed.
    regrets: Mapping[str, Floats]
    #: The policy that the others are measured against.
    reference: str
    #: Each policy's best parameters, if they were tuned.
    settings: Mapping[str, str]


def geometric_mean(ratios: Sequence[LogRatio]) -> LogRatio:
    """The problems are played on independent noise, so their variances add."""
    values, variances, games = zip(*ratios, strict=True)
    return LogRatio(sum(values) / len(ratios), sum(variances) / len(ratios) ** 2, min(games))


@dataclass(frozen=True, eq=False, repr=False)
class Leaderboard:
    """Each policy's mean regret, divided by that of a reference.

    The reference is SW-MOSS with the theory's window for the true variation or, on a tuned
    leaderboard, each problem's best tuned rival.

    Parameters
    ----------
    table : pandas.DataFrame
        A row for each problem and policy: `status, games, mean_regret, ratio, ci_low, ci_high`,
        and whether the problem is `ranked`. A tuned one also has the problem's `reference`, and the
        policy's best `settings`.
    ranking : pandas.DataFrame
        A row for each policy, best first, over the ranked `problems` that apply to it: the suite's
        random families, or all the changing problems that you chose. A tuned one also has
        `against_sw_moss`, the geometric mean relative to tuned SW-MOSS. With `batch` or `delay`,
        both tables name the `feedback`.
    """

    table: pd.DataFrame
    ranking: pd.DataFrame

    @property
    def title(self) -> str:
        """What the ratios are relative to."""
        title = "Regret relative to SW-MOSS with the theory's constants"
        if "reference" in self.table:
            title = "Regret of each tuned policy, relative to the problem's best tuned rival"
        if "feedback" in self.table:
            title += f", when rewards come {self.table['feedback'].iloc[0]}"
        return title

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
        kinds = self.table.groupby("problem")[["stationary", "ranked"]].first().loc[ratios.columns]
        overall = summary[["geometric_mean", "worst"]].set_axis([GEOMETRIC_MEAN, WORST], axis=1)
        groups = {
            "Overall": overall,
            "Ranked problems": ratios.loc[:, kinds["ranked"]],
            "Other changing problems": ratios.loc[:, ~kinds["ranked"] & ~kinds["stationary"]],
            "Stationary": ratios.loc[:, kinds["stationary"]],
        }
        failed = self.table[self.table["status"] == FAILED]
        notes = {(row.policy, row.problem): FAILED for row in failed.itertuples()}
        return heat_map(groups, f"{self.title} (lower is better)", notes, ax)

    @for_printing
    def __repr__(self) -> str:
        return str(self.ranking.to_string(index=False, float_format="{:.2f}".format))


def standings(
    played: Mapping[BoardProblem, Outcome],
    labels: list[str],
    tuned: bool,
    feedback: Feedback | None = None,
) -> Leaderboard:
    rows = []
    ranked = {p.name: own for p, own in played.items() if p.is_ranked and not p.is_stationary}
    for problem, (regrets, reference, settings) in played.items():
        for label in labels:
            row = {"problem": problem.name, "stationary": problem.is_stationary, "policy": label}
            if label not in regrets:
                rows.append(row | {"status": NOT_APPLICABLE, "games": 0})
                continue
            ratio = log_ratio(regrets[label], regrets[reference])
            status = FAILED if math.isnan(ratio.value) else PLAYED
            outcome = {"status": status, "games": ratio.games, "mean_regret": regrets[label].mean()}
            tuning = {"reference": reference, "settings": settings[label]} if tuned else {}
            rows.append(row | outcome | ratio.columns() | tuning)

    def overall(label: str, reference: str | None = None) -> dict[str, Any]:
        ratios = {
            name: log_ratio(own.regrets[label], own.regrets[reference or own.reference])
            for name, own in ranked.items()
            if label in own.regrets
        }
        return _overall(label, ratios)

    ranking = pd.DataFrame(map(overall, labels))
    if tuned:
        ranking["against_sw_moss"] = [
            overall(label, REFERENCE)["geometric_mean"] for label in labels
        ]
    ranking = ranking.sort_values("geometric_mean", kind="stable", ignore_index=True)
    lateness = {"feedback": str(feedback)} if feedback else {}
    table = pd.DataFrame(rows)
    table["ranked"] = table["problem"].isin(ranked)
    return Leaderboard(table.assign(**lateness), ranking.assign(**lateness))


def _overall(label: str, ratios: Mapping[str, LogRatio]) -> dict[str, Any]:
    """A policy that failed on a problem gets no overall figures, since they would flatter it."""
    mean = worst = LogRatio(math.nan, math.nan, 0)
    name = ""
    if ratios and not any(math.isnan(ratio.value) for ratio in ratios.values()):
        name = max(ratios, key=lambda problem: ratios[problem].value)
        mean, worst = geometric_mean(list(ratios.values())), ratios[name]
    figures = [*mean.columns().values(), *worst.columns().values()]
    names = ("geometric_mean", "ci_low", "ci_high", "worst", "worst_low", "worst_high")
    columns = dict(zip(names, figures, strict=True))
    return {"policy": label, "problems": len(ratios), **columns, "worst_problem": name}
