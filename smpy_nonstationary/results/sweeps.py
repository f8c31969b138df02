"""The tidy table of a sweep: several `Results`, each at one point of some variables."""

import collections
import re
from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from .results import Results
from .statistics import Estimate, log_log_slope

COLUMNS = (
    *("environment", "policy", "mean_regret", "std", "ci_low", "ci_high", "q99", "rank"),
    *("label", "runs"),
)


def _shared_part(labels: Sequence[str]) -> str:
    """A label without the parameters that vary.

    >>> _shared_part(["SW-MOSS(τ=70, η=0.6) scaled", "SW-MOSS(τ=203, η=0.6) scaled"])
    'SW-MOSS(η=0.6) scaled'
    """
    parts = [re.fullmatch(r"([^($]*)\((.*)\)([^)$]*)", label) for label in labels]
    matches = [match for match in parts if match]
    if len(set(labels)) == 1 or len(matches) < len(labels) or len({m[1] for m in matches}) > 1:
        return " / ".join(dict.fromkeys(labels))
    settings = [match[2].split(", ") for match in matches]
    kept = [one for one in settings[0] if all(one in others for others in settings)]
    return matches[0][1] + (f"({', '.join(kept)})" if kept else "") + matches[0][3]


def _steady_names(runs: Sequence[Results]) -> list[str] | None:
    """A name for each place in the list of policies, if the same classes fill it throughout."""
    if len({tuple(policy.get("archtype") for policy in run.parameters) for run in runs}) > 1:
        return None
    names, seen = [], collections.Counter[str]()
    for labels in zip(*(run.labels for run in runs), strict=True):
        seen[name := _shared_part(labels)] += 1
        names.append(name if seen[name] == 1 else f"{name} #{seen[name]}")
    return names


def tabulate(points: Sequence[Mapping[str, Any]], runs: Sequence[Results]) -> pd.DataFrame:
    """The variables, then `Results.summary`. Unlike `label`, `policy` never varies."""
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
