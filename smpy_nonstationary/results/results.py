"""A run's results: the regret for each environment, policy and repetition, and how it was made."""

import html
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..utils.arguments import refusal
from ..utils.arrays import Floats, Integers
from ..utils.files import Location
from ..utils.text import NOT_TEX, for_printing, numbered_if_alike, plain, printable, show_number
from . import comparisons, detections, merging, storage
from .labels import place_of
from .statistics import mean_interval
from .typesetting import RegretTable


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
        Whether the means depend on past play, as for rotting, rising and stateful arms.
    means : ndarray of shape (arms, times)
        The means at the steps in `Results.times`. For rested arms, they are those of an arm that
        is played at every step. They are NaN if they differ between repetitions.
    pulls : ndarray of shape (policies, arms)
        The mean number of pulls in a game.
    oracle_pulls : ndarray of shape (arms,) or None
        The oracle's pulls, for rested arms only.
    change_points : list of int
        The steps, counted from 0, at which the means jump. It is empty if they drift, depend on
        past play or differ between repetitions, and in a file of format 1.
    digest : str or None
        A hash of the means and the noise. A file of format 1 has none.
    regret_against : str or None
        "greedy oracle" for stateful arms, on which a policy may beat the oracle. It is None if the
        oracle is optimal.
    """

    name: str
    arm_names: list[str]
    rested: bool
    means: Floats
    pulls: Floats
    oracle_pulls: Floats | None = None
    change_points: list[int] = field(default_factory=list)
    digest: str | None = None
    regret_against: str | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """The regret of each policy, in each environment and repetition of a run.

    `simulate` returns one, and it prints as a ranked table. Regret is pseudo-regret: the means that
    the oracle collects, minus those that the policy collected. All the numbers of a policy that
    failed are NaN, and `errors` says why.

    Attributes
    ----------
    labels : list of str
        A label for each policy, in the configuration's order. It leaves out any tuning that differs
        between environments. Equal labels get the parameters that differ, or else a number: ` #2`.
    environments : list of EnvironmentResults
        Each environment's names, means and pulls.
    times : ndarray of shape (times,)
        The recorded steps: 1, then 500 evenly spaced ones, or every step of a shorter game.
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
        The versions of the software that made the run, and a digest of SMPyBandits' source.
    fingerprint : str
        A digest of everything that the numbers depend on.
    errors : list of Failure
        The errors that policies raised.
    best_arm_frequency : ndarray of shape (environments, policies, times)
        The share of all the choices since the previous recorded step that played a best arm. In a
        file from release 0.2.0, it covers the recorded step alone. A file of format 1 lacks this
        and the next three, which are then None.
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
        The arm played and the reward received at each step, if `"record"` names them. The choices
        of a policy that failed are -1.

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
    >>> results.summary().columns.tolist()[:8]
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
            `ci_high` are Student's 95% interval for the mean, or NaN for one repetition. `rank` is
            1 for the environment's best policy. If any environment's oracle is only greedy,
            `regret_against` names each row's oracle. The last column is `environment_name`.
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
        if any(oracles := [problem.regret_against for problem in self.environments]):
            table["regret_against"] = [oracles[n] or "optimal oracle" for n in table["environment"]]
        ranks = table.groupby("environment")["mean_regret"].rank(method="min")
        names = [self.environments[number].name for number in table["environment"]]
        return table.assign(rank=ranks.astype("Int64"), environment_name=names)

    def ranking(self) -> pd.DataFrame:
        """Tabulate the final regret for reading: the best policy first, and labels without TeX.

        Returns
        -------
        pandas.DataFrame
            The rows of `summary`, indexed by environment and rank.
        """
        table = self.summary().sort_values(["environment", "rank"], kind="stable")
        return table.assign(policy=table["policy"].map(plain)).set_index(["environment", "rank"])

    def versus(self, label: str) -> pd.DataFrame:
        """Compare every other policy with one, repetition by repetition.

        Parameters
        ----------
        label : str
            The policy to compare with, as it is in `labels` or as it is printed.

        Returns
        -------
        pandas.DataFrame
            A row for each `environment` and other `policy`. `difference` is its mean final regret
            minus that of `label`, so a negative one is a gain. `ci_low` and `ci_high` are Student's
            95% interval for that difference alone. `p_value` is that of the two-sided paired t
            test, with Holm's correction for the comparisons within the environment. It is 1 for
            identical regrets. It is NaN for one repetition or if either policy failed, and then
            does not count in the correction.
        """
        return comparisons.versus(self.final_regret, self.labels, place_of(label, self.labels))

    def detections(self) -> pd.DataFrame:
        """Tabulate how well each policy's restarts match the change points.

        A restart detects the latest change if it is the first since that change. Any other restart
        is a false alarm. The delay is the number of steps played from the change to the restart.

        `CUSUMUCB` and `GLRKLUCB(restart="local")` restart one arm at a time. When a change moves
        several arms, each of their restarts after the first counts as a false alarm.

        Returns
        -------
        pandas.DataFrame
            A row for each `environment` with change points and each `policy`. `detected`, `missed`
            and `false_alarms` are means for one game. `mean_delay` is over the changes that were
            detected, and NaN if none was.

        Raises
        ------
        ValueError
            If the results come from a file of format 1.
        """
        counts = recorded(self, "detection_counts")
        changing = [
            number
            for number, environment in enumerate(self.environments)
            if environment.change_points or not np.isnan(counts[number]).all()
        ]
        return detections.tabulate(counts, self.labels, changing)

    def to_latex(self, *, transpose: bool | None = None) -> str:
        """Write the table of problems × policies for a paper.

        A cell is the mean final regret ± the half-width of its 95% interval. In bold are each
        problem's best policy, and those that `versus` does not find worse at 5%. With one
        repetition, only the best is in bold.

        Parameters
        ----------
        transpose : bool, optional
            Whether each policy has a row, and not a column. By default policies become rows if
            that fits the page better. A table that is still too wide is cut into several.

        Returns
        -------
        str
            A `tabular`, after a comment that can serve as its caption. It is ASCII, and compiles
            with pdflatex and booktabs whatever the labels. A character that TeX's fonts lack is
            set as its code point, such as `[U+4E2D]`. A formula is typeset if matplotlib can draw
            it and it uses only Greek letters and common LaTeX commands. Any other is set as text.
        """
        return self._table().latex(transpose)

    def to_markdown(self, *, transpose: bool = False) -> str:
        """Write the table of `to_latex` in Markdown.

        Parameters
        ----------
        transpose : bool, default False
            Whether each policy has a row, and not a column.

        Returns
        -------
        str
            The table, and a sentence that explains it.
        """
        return self._table().markdown(transpose)

    def _table(self) -> RegretTable:
        problems = numbered_if_alike(environment.name for environment in self.environments)
        for number, environment in enumerate(self.environments):
            if environment.regret_against:
                problems[number] += f" (regret against the {environment.regret_against})"
        return RegretTable(self.final_regret, problems, self.labels)

    def merge(self, other: "Results") -> "Results":
        """Add the policies of another run of the same problems and seed.

        It gives a warning in each of these cases:

        - Both runs have the same label. Each then gets the parameters that differ, or a number.
        - Only one has a record such as `curves`. The other's policies get NaN, or -1 for choices.
        - Their `versions` differ. Both are then listed.
        - They name the same problem or its arms differently. This run's names are kept.
        - One comes from a file of format 1, whose noise cannot be compared.

        Parameters
        ----------
        other : Results
            The run whose policies come last.

        Returns
        -------
        Results
            The same as one run of all the policies, except for `seconds` and `fingerprint`.

        Raises
        ------
        ValueError
            If the runs differ in their horizon, recorded times, repetitions, seed or environments.
        """
        if not isinstance(other, Results):
            raise refusal("other", other, "a Results, such as Results.load returns")
        return _from_fields(merging.merged(_as_fields(self), _as_fields(other)))

    def save(self, path: Location) -> None:
        """Write the results to an HDF5 file, atomically.

        Parameters
        ----------
        path : str or path-like
            The file to write. One that exists is replaced.
        """
        storage.save(_as_fields(self), path)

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
        OSError
            If the system does not let it be read.
        """
        return storage.load(path, _from_fields)

    def _caption(self) -> str:
        size = f"{self.horizon:,} steps, {self.repetitions:,} repetitions"
        return f"Final regret: {size}, seed {self.seed}"

    def _rankings(self) -> Iterator[tuple[str, pd.DataFrame]]:
        """Each environment's heading and table."""
        ranking = self.ranking().drop(columns="environment_name")
        for number, environment in enumerate(self.environments):
            yield f"Environment {number}: {plain(environment.name)}", ranking.loc[number]

    @for_printing
    def __repr__(self) -> str:
        lines = [self._caption()]
        for heading, table in self._rankings():
            aligned = table.assign(policy=table["policy"].map(printable))
            lines += ["", heading, aligned.to_string(float_format=show_number)]
        return "\n".join([*lines, *map(str, self.errors)])

    def _repr_html_(self) -> str:
        parts = [_paragraph(self._caption())]
        for heading, table in self._rankings():
            shown = table.to_html(float_format=show_number, border=0, classes=NOT_TEX)
            parts += [_paragraph(heading), shown]
        return "".join([*parts, *map(_paragraph, self.errors)])


def _paragraph(text: object) -> str:
    return f'<p class="{NOT_TEX}">{html.escape(str(text))}</p>'


def recorded(results: Results, name: str) -> NDArray[Any]:
    """One of the arrays that results may lack, or an error that says how to get it."""
    if (array := getattr(results, name)) is not None:
        return array
    if name in ("curves", "choices", "rewards"):
        raise ValueError(
            f'these results have no {name}: run them with "record": ["{name}"] in the configuration'
        )
    raise ValueError(
        f"these results have no {name}, as a file of format 1 lacks it: run them again"
    )


def _as_fields(results: Results) -> storage.Fields:
    """Unlike `dataclasses.asdict`, this copies no array."""
    return vars(results) | {
        "environments": [dict(vars(environment)) for environment in results.environments],
        "errors": [dict(vars(error)) for error in results.errors],
    }


def _from_fields(fields: storage.Fields) -> Results:
    storage.check_shapes(fields)
    fields["environments"] = [EnvironmentResults(**one) for one in fields["environments"]]
    fields["errors"] = [Failure(**error) for error in fields["errors"]]
    return Results(**fields)
