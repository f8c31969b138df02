"""What a run leaves: regret for each environment, policy and repetition, and how it was made."""

import html
from dataclasses import asdict, dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ..utils.arrays import Floats, Integers
from ..utils.files import Location
from ..utils.text import NOT_TEX, for_printing, plain, printable, show_number
from . import storage
from .statistics import mean_interval


@dataclass(frozen=True)
class Failure:
    """An error that a policy raised, as listed in `Results.errors`.

    Attributes
    ----------
    environment : int
        The environment's place in the configuration's list.
    policy : str
        The policy's label.
    repetition : int
        The repetition that failed, counted from 0.
    step : int or None
        The step that failed, counted from 0, if it is known.
    message : str
        What the error said.
    """

    environment: int
    policy: str
    repetition: int
    step: int | None
    message: str

    @for_printing
    def __str__(self) -> str:
        step = "" if self.step is None else f", step {self.step}"
        return (
            f"{plain(self.policy)} failed in environment {self.environment}, "
            f"repetition {self.repetition}{step}: {self.message}"
        )


@dataclass(frozen=True, eq=False)
class EnvironmentResults:
    """What a run records of one environment, as listed in `Results.environments`.

    Attributes
    ----------
    name : str
        The environment's name, which titles its figures.
    arm_names : list of str
        A name for each arm.
    rested : bool
        Whether the means change with an arm's pulls, as for rotting arms, and not with time.
    means : ndarray of shape (arms, times)
        The means at `Results.times`: by step, or by pull for rested arms. They are NaN if they
        differ between repetitions.
    pulls : ndarray of shape (policies, arms)
        The mean number of pulls in a game.
    oracle_pulls : ndarray of shape (arms,) or None
        The oracle's pulls, for rested arms only.
    change_points : list of int
        The steps, counted from 0, at which the means jump. It is empty if they drift or rot, and
        if they differ between repetitions.
    digest : str or None
        A hash of the means and the noise. A file of format 1 has none.
    """

    name: str
    arm_names: list[str]
    rested: bool
    means: Floats
    pulls: Floats
    oracle_pulls: Floats | None = None
    change_points: list[int] = field(default_factory=list)
    digest: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The regret of each policy, in each environment and repetition of a run.

    `simulate` returns one, and it prints as a ranked table. Regret is pseudo-regret: the means that
    the oracle collects, minus those that the policy collected. All the numbers of a policy that
    failed are NaN, and `errors` says why.

    Attributes
    ----------
    labels : list of str
        A label for each policy, in the configuration's order.
    environments : list of EnvironmentResults
        Each environment's names, means and pulls.
    times : ndarray of shape (times,)
        The recorded steps, from 1 to the horizon.
    mean_regret, std_regret : ndarray of shape (environments, policies, times)
        The mean and the sample standard deviation, over the repetitions, of the regret so far.
    final_regret : ndarray of shape (environments, policies, repetitions)
        The regret at the horizon. A repetition has the same noise under every policy, so
        differences between policies are paired.
    seed : int
        The seed that repeats the run.
    parameters : list of dict
        For each policy, its class and parameters.
    versions : dict of str to str
        The versions of the software that made the run.
    fingerprint : str
        A digest of everything that the numbers depend on.
    errors : list of Failure
        The errors that policies raised.
    best_arm_frequency : ndarray of shape (environments, policies, times)
        The share of the repetitions that play a best arm at that step. A file of format 1 lacks
        this and the next three, which are then None.
    restarts : ndarray of shape (environments, policies, repetitions)
        How many restarts the policy reported in each game.
    seconds : ndarray of shape (environments, policies)
        The CPU time of one game, with compilation left out.
    detection_counts : ndarray of shape (environments, policies, 4)
        In a game, on average: the changes detected, those missed, the false alarms, and the sum of
        the delays. They are NaN for an environment without change points. See `detections`.
    curves : ndarray of shape (environments, policies, repetitions, times) or None
        Each game's regret so far, if the configuration's `"record"` names "curves".
    choices, rewards : ndarray of shape (environments, policies, repetitions, horizon) or None
        The arm played and the reward got at each step, if `"record"` names them. The choices of a
        policy that failed are -1.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> env = sn.RestlessMAB(sn.sinusoidal_means(3, 1000), sn.BernoulliNoise())
    >>> policies = [{"archtype": sn.DTS, "params": {}}]
    >>> results = sn.simulate(
    ...     {"horizon": 1000, "repetitions": 20, "environment": [env], "policies": policies}
    ... )
    >>> results.final_regret.shape
    (1, 1, 20)
    >>> results.summary().columns.tolist()
    ['environment', 'policy', 'mean_regret', 'std', 'ci_low', 'ci_high', 'q99', 'rank']
    """

    labels: list[str]
    environments: list[EnvironmentResults]
    times: Integers
    mean_regret: Floats
    std_regret: Floats
    final_regret: Floats
    seed: int
    parameters: list[dict[str, Any]]
    versions: dict[str, str]
    fingerprint: str
    errors: list[Failure] = field(default_factory=list)
    best_arm_frequency: Floats | None = None
    restarts: Floats | None = None
    seconds: Floats | None = None
    detection_counts: Floats | None = None
    curves: Floats | None = None
    choices: Integers | None = None
    rewards: Floats | None = None

    @property
    def horizon(self) -> int:
        """The number of steps in each game."""
        return int(self.times[-1])

    @property
    def repetitions(self) -> int:
        """The number of games of each policy in each environment."""
        return int(self.final_regret.shape[2])

    def summary(self) -> pd.DataFrame:
        """Tabulate the final regret.

        Returns
        -------
        pandas.DataFrame
            A row for each `environment` and `policy`, in the configuration's order. `mean_regret`
            and `std` are over the repetitions, and `q99` is their 99th percentile. `ci_low` and
            `ci_high` are Student's 95% interval for the mean. `rank` is 1 for the environment's
            best policy.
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
        """Tabulate the final regret for reading: the best policy first, and labels without TeX.

        Returns
        -------
        pandas.DataFrame
            The rows of `summary`, indexed by environment and rank.
        """
        table = self.summary().sort_values(["environment", "rank"], kind="stable")
        return table.assign(policy=table["policy"].map(plain)).set_index(["environment", "rank"])

    def save(self, path: Location) -> None:
        """Write the results to an HDF5 file, atomically.

        Parameters
        ----------
        path : str or path-like
            The file to write. One that exists is replaced.
        """
        storage.save(asdict(self), path)

    @staticmethod
    def load(path: Location) -> "Results":
        """Read a file that `save` wrote. It holds numbers and JSON only, so no code can run.

        Parameters
        ----------
        path : str or path-like
            The file to read.

        Returns
        -------
        Results
            The results, as they were saved.

        Raises
        ------
        FileNotFoundError
            If there is no such file.
        ValueError
            If the file is damaged, is not a results file, or has a newer format.
        """
        return storage.load(path, _from_fields)

    def _caption(self) -> str:
        size = f"{self.horizon:,} steps, {self.repetitions:,} repetitions"
        return f"Final regret: {size}, seed {self.seed}"

    @for_printing
    def __repr__(self) -> str:
        table = self.ranking().assign(policy=lambda t: t["policy"].map(printable))  # still aligned
        table = table.to_string(float_format=show_number)
        return "\n".join([self._caption(), table, *map(str, self.errors)])

    def _repr_html_(self) -> str:
        table = self.ranking().to_html(float_format=show_number, border=0, classes=NOT_TEX)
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
