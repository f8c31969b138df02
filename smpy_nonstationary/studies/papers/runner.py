"""What an experiment is given: its size, and a way to run shipped files and keep what they give."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import pandas as pd
from matplotlib.figure import Figure

from ...engine.plan import make_plan
from ...plots.style import save_figure
from ...results.results import Results
from ...results.sweeps import tabulate
from ...utils.arrays import Integers
from ..configuration_files import Loaded, Overrides, shipped
from ..workspace import Workspace

# The shipped files read these. A user's shell must not change the papers' experiments.
_UNSET = dict.fromkeys(("T", "N", "N_JOBS", "K", "V", "L"))


@dataclass(frozen=True)
class Runner:
    space: Workspace
    quick: bool
    engine: str
    jobs: int | None

    def repetitions(self, full: int) -> int:
        if self.quick:
            return min(full, 20) if self.engine == "fast" else 2
        return full

    def load(self, name: str, repetitions: int, **variables: float) -> Loaded:
        overrides = Overrides(repetitions=self.repetitions(repetitions), jobs=self.jobs)
        given = {key: str(value) for key, value in variables.items()}
        return overrides.load(shipped()[name], _UNSET | given)

    def play(self, loaded: Loaded, name: str, curves_at: Integers | None = None) -> Results:
        """With `curves_at`, the results have each run's curve, at those steps among others."""
        record = {} if curves_at is None else {"record": ["curves"]}
        steps = [] if curves_at is None else curves_at.tolist()
        plan = make_plan(loaded.configuration | record, self.engine, loaded.origin, steps)
        results = self.space.play(plan, name)
        if results.errors:
            raise ValueError(str(results.errors[0]))
        return results

    def sweep(
        self,
        name: str,
        repetitions: int,
        variable: str,
        values: Sequence[float],
        fixed: Mapping[str, float] | None = None,
        stem: str = "",
    ) -> tuple[pd.DataFrame, list[Results]]:
        """The table is saved under `stem`, or else under the configuration's name."""
        points, runs = [{variable: value} for value in values], []
        for point in points:
            loaded = self.load(name, repetitions, **{**(fixed or {}), **point})
            runs.append(self.play(loaded, f"{name} {variable}={point[variable]:g}"))
        table = tabulate(points, runs)
        self.space.write_table(f"{stem or name}_by_{variable}.csv", table)
        return table, runs

    def keep(self, results: Results, name: str) -> pd.DataFrame:
        """Save a run, and return its ranking for the report."""
        replace(results, curves=None, choices=None).save(self.space.folder / f"{name}.h5")
        self.space.write_table(f"{name}.csv", results.summary())
        table = results.ranking().reset_index()
        if len(results.environments) == 1:
            return table.drop(columns="environment")
        names = [results.environments[number].name for number in table["environment"]]
        return table.assign(environment=names)

    def save(self, figure: Figure, stem: str) -> str:
        save_figure(figure, self.space.folder / stem)
        return stem
