"""The tidy table of a sweep: several `Results`, each at one point of some variables."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ..utils.text import numbered_if_alike, shared_part
from .results import Results
from .statistics import Estimate, log_log_slope

COLUMNS = (
    *("environment", "policy", "mean_regret", "std", "ci_low", "ci_high", "q99", "rank"),
    *("environment_name", "label", "runs", "regret_against"),
)


def _steady_names(runs: Sequence[Results]) -> list[str] | None:
    """One name for each policy over the whole sweep, or None if the runs' classes differ."""
    if len({tuple(policy.get("archtype") for policy in run.parameters) for run in runs}) > 1:
        return None
    return numbered_if_alike(map(shared_part, zip(*(run.labels for run in runs), strict=True)))


def tabulate(points: Sequence[Mapping[str, Any]], runs: Sequence[Results]) -> pd.DataFrame:
    """The variables, then `Results.summary`. `policy` omits the swept parameters of `label`."""
    names, tables = _steady_names(runs), []
    for point, run in zip(points, runs, strict=True):
        table = run.summary()
        table["label"], table["runs"] = table["policy"], run.repetitions
        table["policy"] = (names or run.labels) * len(run.environments)
        tables.append(pd.concat([pd.DataFrame([point] * len(table)), table], axis=1))
    return pd.concat(tables, ignore_index=True)


def variables_of(table: pd.DataFrame) -> list[str]:
    return [column for column in table.columns if column not in COLUMNS]


def slope_of(rows: pd.DataFrame, variable: str) -> Estimate:
    """The exponent of one policy's regret in that variable."""
    return log_log_slope(rows[variable], rows["mean_regret"], rows["std"] / rows["runs"] ** 0.5)
