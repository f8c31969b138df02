"""What `worst_case` returns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...environments.restless import RestlessMAB
from ...plots.worst_cases import plot_worst_cases
from ...results.labels import place_of
from ...results.statistics import mean_interval
from ...theory import minimax_rate
from ...utils.text import for_printing, plain, show_number
from .families import Problem
from .search import Found

CAVEAT = "Each is a lower bound on the policy's true worst case: a search may miss a worse one."


@dataclass(frozen=True, eq=False, repr=False)
class WorstCase:
    """The worst environment that a search found for each policy. It prints as its table.

    Each regret is a lower bound on the policy's true worst case, up to its sampling error.

    Attributes
    ----------
    table : pandas.DataFrame
        A row for each policy, in the order given: `policy`; its mean `regret` on fresh games, with
        the 95% interval `ci_low`, `ci_high`; the `ratio` of that to the minimax rate
        (KV)^(1/3) T^(2/3), or NaN if V = 0; and the environment's `family`. A policy that failed
        has NaN.
    environments : list of RestlessMAB
        For each policy, that environment, or the one on which it failed.
    problem : tuple
        The `nbArms`, `horizon` and `variation_budget` of the search.
    """

    table: pd.DataFrame
    environments: list[RestlessMAB]
    problem: Problem

    @classmethod
    def _of(cls, labels: Sequence[str], found: Sequence[Found], problem: Problem) -> Self:
        intervals = [mean_interval(one.regrets) for one in found]
        table = pd.DataFrame(intervals, columns=["regret", "ci_low", "ci_high"])
        table.insert(0, "policy", list(labels))
        table["ratio"] = table["regret"] / (minimax_rate(*problem) or np.nan)
        table["family"] = [one.family for one in found]
        return cls(table, [one.environment for one in found], problem)

    def plot(self, policy: int | str | None = None, *, ax: Axes | None = None) -> Figure:
        """Draw the arms' means in the worst environment found, with a panel for each policy.

        Parameters
        ----------
        policy : int or str, optional
            Draw only this one, given by its row in `table` or by its label.
        ax : matplotlib.axes.Axes, optional
            Draw that one policy there, following your rcParams.

        Returns
        -------
        matplotlib.figure.Figure
            That of `ax`, or else one outside pyplot, which Jupyter shows.
        """
        labels = self.table["policy"].tolist()
        rows = list(range(len(labels)))
        if policy is not None:
            rows = [rows.index(policy) if policy in rows else place_of(policy, labels, "policy")]
        if ax is not None and len(rows) > 1:
            raise ValueError("ax takes one policy's environment: say which with policy=...")
        paths = [self.environments[row].path for row in rows]
        return plot_worst_cases(self.table.iloc[rows], paths, self._title, ax)

    @property
    def _title(self) -> str:
        K, T, V = self.problem
        return f"The worst cases found for K = {K}, T = {T:,} and V = {V:.4g}"

    def _as_source(self) -> str:
        """A Python file that defines `environments`."""
        lines = [f'"""{self._title}."""', "", "import smpy_nonstationary as sn", ""]
        lines.append("environments = [")
        for environment in self.environments:
            starts = list(environment.path.change_points)
            levels = environment.path.columns(np.array(starts)).T.tolist()
            lines += ["    sn.RestlessMAB(", "        sn.piecewise_means(", "            ["]
            lines += [f"                {row}," for row in levels]
            lines += [
                "            ],",
                f"            {starts},",
                f"            {environment.horizon},",
            ]
            lines += ["        ),", "        sn.BernoulliNoise(),"]
            lines += [f"        name={environment.name!r},", "    ),"]
        return "\n".join([*lines, "]", ""])

    @for_printing
    def __repr__(self) -> str:
        shown = self.table.assign(policy=self.table["policy"].map(plain))
        formats = {"ratio": "{:.2f}".format}
        table = shown.to_string(index=False, float_format=show_number, formatters=formats)
        return f"{self._title}\n{table}\n{CAVEAT}"
