"""What a run leaves: regret for each environment, policy and repetition, and how it was made."""

import html
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from ..utils.files import Location
from ..utils.text import plain, show_number
from . import storage
from .statistics import mean_interval


@dataclass(frozen=True)
class Failure:
    """A policy raised an error. Repetitions and steps count from 0; `step` may be unknown."""

    environment: int
    policy: str
    repetition: int
    step: int | None
    message: str

    def __str__(self) -> str:
        step = "" if self.step is None else f", step {self.step}"
        return (
            f"{plain(self.policy)} failed in environment {self.environment}, "
            f"repetition {self.repetition}{step}: {self.message}"
        )


@dataclass(frozen=True, eq=False)
class EnvironmentResults:
    name: str
    arm_names: list[str]
    rested: bool
    #: (arms, times): by step, or by pull for rested arms. NaN if they differ between repetitions.
    means: Floats
    #: (policies, arms): the mean number of pulls.
    pulls: Floats
    #: (arms,): the oracle's pulls, for rested arms only.
    oracle_pulls: Floats | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """Pseudo-regret: the means that the oracle collects, minus those that the policy collected.

    All the numbers of a policy that failed are NaN, and `errors` says why.
    """

    labels: list[str]
    environments: list[EnvironmentResults]
    #: The recorded steps, from 1 to the horizon.
    times: Integers
    #: (environments, policies, times), over the repetitions.
    mean_regret: Floats
    std_regret: Floats
    #: (environments, policies, repetitions).
    final_regret: Floats
    seed: int
    #: For each policy, its class and parameters.
    parameters: list[dict[str, Any]]
    versions: dict[str, str]
    #: A digest of everything that the numbers depend on.
    fingerprint: str
    errors: list[Failure] = field(default_factory=list)
    #: (environments, policies, repetitions, times), if the plan keeps them.
    curves: Floats | None = None

    @property
    def horizon(self) -> int:
        return int(self.times[-1])

    @property
    def repetitions(self) -> int:
        return int(self.final_regret.shape[2])

    def summary(self) -> pd.DataFrame:
        """Final regret, a row for each environment and policy in the configuration's order.

        `ci_low` and `ci_high` bound the mean at 95%; `q99` is the 99th percentile of the runs.
        """
        rows = []
        for environment, policy in np.ndindex(self.final_regret.shape[:2]):
            regrets = self.final_regret[environment, policy]
            mean = mean_interval(regrets)
            rows.append(
                {
                    "environment": environment,
                    "policy": self.labels[policy],
                    "mean_regret": mean.value,
                    "std": self.std_regret[environment, policy, -1],
                    "ci_low": mean.low,
                    "ci_high": mean.high,
                    "q99": np.quantile(regrets, 0.99),
                }
            )
        table = pd.DataFrame(rows)
        ranks = table.groupby("environment")["mean_regret"].rank(method="min")
        return table.assign(rank=ranks.astype("Int64"))

    def ranking(self) -> pd.DataFrame:
        """`summary()` for reading: the best policy first, and labels without TeX."""
        table = self.summary().sort_values(["environment", "rank"], kind="stable")
        return table.assign(policy=table["policy"].map(plain)).set_index(["environment", "rank"])

    def save(self, path: Location) -> None:
        """Write an HDF5 file, atomically."""
        storage.save(asdict(self), path)

    @staticmethod
    def load(path: Location) -> "Results":
        """Read a file that `save` wrote. It holds numbers and JSON only, so no code can run."""
        return storage.load(path, _from_fields)

    def _caption(self) -> str:
        size = f"{self.horizon:,} steps, {self.repetitions:,} repetitions"
        return f"Final regret: {size}, seed {self.seed}"

    def __repr__(self) -> str:
        table = self.ranking().to_string(float_format=show_number)
        return "\n".join([self._caption(), table, *map(str, self.errors)])

    def _repr_html_(self) -> str:
        table = self.ranking().to_html(float_format=show_number, border=0)
        notes = "".join(f"<p>{html.escape(str(error))}</p>" for error in self.errors)
        return f"<p>{self._caption()}</p>{table}{notes}"


def _from_fields(fields: storage.Fields) -> Results:
    fields["environments"] = [EnvironmentResults(**one) for one in fields["environments"]]
    fields["errors"] = [Failure(**error) for error in fields["errors"]]
    results = Results(**fields)
    policies, times = len(results.labels), len(results.times)
    shape = len(results.environments), policies
    expected: list[tuple[Floats, tuple[int, ...]]] = [
        (results.mean_regret, (*shape, times)),
        (results.std_regret, (*shape, times)),
        (results.final_regret, (*shape, results.repetitions)),
    ]
    for environment in results.environments:
        arms = len(environment.arm_names)
        expected += [(environment.means, (arms, times)), (environment.pulls, (policies, arms))]
    if any(array.shape != wanted or array.dtype != np.float64 for array, wanted in expected):
        raise ValueError("its arrays do not fit together")
    return results
