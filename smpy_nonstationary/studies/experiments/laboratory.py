"""What an experiment is given: its size, and a way to run shipped files and keep what they give."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from ...engine.plan import Plan, make_plan
from ...plots.style import save_figure
from ...results.results import Results
from ..configuration_files import Overrides, shipped
from ..workspace import Workspace

# The shipped files read these. A user's shell must not change the papers' experiments.
_UNSET = dict.fromkeys(("T", "N", "N_JOBS", "K", "V", "L", "GAP"))


@dataclass(frozen=True)
class Laboratory:
    space: Workspace
    quick: bool
    engine: str
    jobs: int | None

    def repetitions(self, full: int) -> int:
        if self.quick:
            return 20 if self.engine == "fast" else 2
        return full

    def plan(self, name: str, repetitions: int, variables: Mapping[str, Any] | None = None) -> Plan:
        overrides = Overrides(repetitions=self.repetitions(repetitions), jobs=self.jobs)
        given = {key: str(value) for key, value in (variables or {}).items()}
        loaded = overrides.load(shipped()[name], _UNSET | given)
        return make_plan(loaded.configuration, self.engine, origin=loaded.origin)

    def keep(self, results: Results, name: str) -> pd.DataFrame:
        """Save a run, and return its ranking for the report."""
        if results.errors:
            raise ValueError(str(results.errors[0]))
        results.save(self.space.folder / f"{name}.h5")
        self.space.write_table(f"{name}.csv", results.summary())
        return results.ranking().reset_index().drop(columns="environment")

    def save(self, figure: Figure, stem: str) -> str:
        save_figure(figure, self.space.folder / stem)
        return stem
