"""Runs shipped configurations for an experiment, at full or reduced size, and saves results."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import pandas as pd

from ...engine.plan import Plan, make_plan
from ...results.results import Results
from ...results.sweeps import tabulate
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

    def plan(self, loaded: Loaded, record: Sequence[str] = ()) -> Plan:
        return make_plan(loaded.configuration | {"record": record}, self.engine, loaded.origin)

    def play(self, plan: Plan, name: str) -> Results:
        results = self.space.play(plan, name)
        if results.errors:
            raise ValueError(str(results.errors[0]))
        return results

    def sweep(
        self, name: str, repetitions: int, variable: str, values: Sequence[float], **fixed: float
    ) -> tuple[pd.DataFrame, list[Results]]:
        points, runs = [{variable: value} for value in values], []
        for point in points:
            plan = self.plan(self.load(name, repetitions, **(fixed | point)))
            runs.append(self.play(plan, f"{name} {variable}={point[variable]:g}"))
        table = tabulate(points, runs)
        self.space.write_table(f"{name.removesuffix('_random')}_by_{variable}.csv", table)
        return table, runs

    def keep(self, results: Results, name: str) -> list[pd.DataFrame]:
        """Save a run, and return each environment's ranking for the report."""
        replace(results, curves=None, choices=None).save(self.space.folder / f"{name}.h5")
        self.space.write_table(f"{name}.csv", results.summary())
        ranking = results.ranking().drop(columns="environment_name")
        return [ranking.loc[number].reset_index() for number in range(len(results.environments))]
