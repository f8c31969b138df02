"""What `compare` found, as users are given it."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.palette import Colors
from ...results.results import Results
from ...results.statistics import Estimate
from ...utils.text import all_letters, for_printing, markdown_safe
from . import figures
from .candidates import FOR_LATE_REWARDS
from .counts_problem import CountsProblem
from .estimate import MeansEstimate
from .evidence import table_of_arms, table_of_changes
from .formats import as_html, as_markdown, as_text
from .problem import Problem
from .table_problem import TableProblem
from .wording import Findings


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. Print it for the whole account.

    Attributes
    ----------
    results : Results
        The games of all the policies and both baselines, as `simulate` returns them.

    Examples
    --------
    >>> import smpy_nonstationary as sn
    >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
    >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
    >>> comparison.results.labels[-2:]
    ['Best fixed arm', 'Uniform play']
    """

    results: Results
    _findings: Findings

    @property
    def _problem(self) -> Problem:
        return self._findings.problem

    @property
    def best_arm(self) -> str:
        """The arm with the best mean over the whole of the data.

        Every step or trial weighs the same, whichever arm it went to. Arms that exist at different
        times are compared only while they exist together.

        Returns
        -------
        str
            Its name. The report says if it is not the best at the end of a log, or may not be best.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> sn.compare(table, noise="none", repetitions=2, n_jobs=1).best_arm
        'red'
        """
        return self._problem.data.names[self._problem.preference[0]]

    @property
    def variation_budget(self) -> float:
        """The variation budget that the policies were tuned with.

        Returns
        -------
        float
            The estimate, or the budget that was given, in the table's units.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> round(comparison.variation_budget, 3)
        0.8
        """
        return self._problem.variation

    @property
    def forgetting_pays(self) -> bool:
        """Whether a policy that forgets beats all that do not, by more than luck.

        Returns
        -------
        bool
            True if the data drift, and the interval of `gain` lies above both 0 and the gain
            that remains without the drift.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> comparison.forgetting_pays == (comparison.gain.low > 0)
        True
        """
        return self._findings.verdict.pays

    @property
    def gain(self) -> Estimate:
        """What the best policy that forgets collects beyond the best that does not.

        Returns
        -------
        Estimate
            Its `value`, and the `low` and `high` ends of its 95% interval, in the table's
            units and summed over the game.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> value, low, high = comparison.gain
        >>> low <= value <= high
        True
        """
        return self._findings.verdict.gain

    @property
    def recommended(self) -> dict[str, object]:
        """The best policy that forgets if it is ahead, or else the best that does not.

        Returns
        -------
        dict
            Its "archtype" and "params": an entry for a configuration's "policies".

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> entry = comparison.recommended
        >>> entry["archtype"](2, **entry["params"]).nbArms
        2
        """
        return self._findings.candidates[self._findings.verdict.winner].entry

    def ranking(self) -> pd.DataFrame:
        """Rank the policies and the baselines by their regret.

        Returns
        -------
        pandas.DataFrame
            Indexed by rank, the best first. It has `policy`, `forgets`, `mean_regret`, its 95%
            interval over the repetitions of this one table (`ci_low`, `ci_high`), and
            `gain_over_fixed`, which is what a policy collects beyond the best fixed arm.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> regret = comparison.ranking().set_index("policy")["mean_regret"]
        >>> round(float(regret["Best fixed arm"]))
        90
        """
        return self._findings.ranking()

    def arms(self) -> pd.DataFrame:
        """Describe each arm of a log or of counts.

        Returns
        -------
        pandas.DataFrame
            Indexed by the arms' names, the best first. It has `trials`; their `mean` with its 95%
            interval (`ci_low`, `ci_high`); `estimate`, the mean over the time in which the arm
            exists; the number of `changes`; `least_change`, the size of a change halfway that
            would be found nine times in ten; `enough_data`; and the `first` and `last` times at
            which the arm exists.

        Raises
        ------
        ValueError
            For a table of every arm's values, from which nothing is estimated.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> log = pd.DataFrame({"route": ["a", "b"] * 200, "paid": [1, 0, 1, 1] * 100})
        >>> sn.compare(log, arm="route", reward="paid", repetitions=2).arms()["mean"].to_dict()
        {'a': 1.0, 'b': 0.5}
        """
        return table_of_arms(self._estimate(), self._problem.preference)

    def changes(self) -> pd.DataFrame:
        """List the changes that were found in a log or in counts.

        Returns
        -------
        pandas.DataFrame
            From the earliest. It has the `arm`, the `time` as the file writes it, the number of
            the `trial` among those of all arms, from 0, and the arm's mean `before` and `after`.

        Raises
        ------
        ValueError
            For a table of every arm's values, from which nothing is estimated.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> log = pd.DataFrame({"route": ["a", "b"] * 200, "paid": [1] * 200 + [1, 0] * 100})
        >>> sn.compare(log, arm="route", reward="paid", repetitions=2).changes().values.tolist()
        [['b', 'row 202', 201, 1.0, 0.0]]
        """
        return table_of_changes(self._estimate())

    def _estimate(self) -> MeansEstimate:
        if not isinstance(self._problem, CountsProblem):
            raise ValueError("only a log or counts have an estimate: a table is played as it is")
        return self._problem.estimate

    def in_batches(self) -> pd.DataFrame:
        """Show how the recommended policy does if its rewards come in batches.

        Returns
        -------
        pandas.DataFrame
            Indexed by the size of a batch, it has the mean regret of the `recommended` policy and
            of `SelfTuningBatchUCB`. It is empty if `batch` or `delay` was given.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> sn.compare(table, noise="none", repetitions=2, n_jobs=1).in_batches().index.tolist()
        [60]
        """
        tried = self._findings.in_batches
        sizes = pd.Index([lateness.batch for lateness in tried.batches], name="batch")
        columns = ["recommended", FOR_LATE_REWARDS.archtype.__name__]
        return pd.DataFrame(tried.regrets, sizes, columns)

    def plot_table(self, *, ax: Axes | None = None, colors: Colors = None) -> Figure:
        """Plot each arm's values over time, averaged over blocks, and any estimate over them.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Draw there, following your rcParams. By default there is a new figure, in our style.
        colors : list or dict, optional
            Colours in the order of the legend, or for some of the arms by name.

        Returns
        -------
        matplotlib.figure.Figure
            A line for each arm, up to the best 12 of a table, or 6 of a log or of counts.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> len(comparison.plot_table().axes[0].lines)
        2
        """
        if isinstance(self._problem, CountsProblem):
            return figures.plot_estimate(self._problem, ax, colors)
        assert isinstance(self._problem, TableProblem)
        return figures.plot_table(self._problem, ax, colors)

    def plot_gain(self, *, ax: Axes | None = None, colors: Colors = None) -> Figure:
        """Plot what each policy has collected beyond the best fixed arm, over time.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Draw there, following your rcParams. By default there is a new figure, in our style.
        colors : list or dict, optional
            Colours in the order of the policies, or for some of them by label.

        Returns
        -------
        matplotlib.figure.Figure
            A line for each policy and baseline.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> comparison.plot_gain().axes[0].get_xlabel()
        'Step $t$'
        """
        return figures.plot_gain(self.results, self._findings.place_of("best_fixed"), ax, colors)

    @for_printing
    def findings(self) -> str:
        """Give the account that printing shows, without the description of the table.

        Returns
        -------
        str
            How the table was played, the ranking, the verdict and the recommendation.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> print(comparison.findings()[:29])
        The values are taken as means
        """
        return as_text(self._findings.sections())

    @all_letters()
    def as_markdown(self) -> str:
        """Give the whole account as Markdown, as `compare` writes it to report.md.

        Returns
        -------
        str
            It links to the figures gain.png and table.png, in its own folder.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> comparison.as_markdown().splitlines()[0]
        '# Policies on the table'
        """
        found, data = self._findings, self._problem.data
        parts = [
            f"# Policies on {markdown_safe(data.source)}",
            as_markdown(found.conclusion()),
            "## Ranking",
            as_markdown([self.ranking().reset_index(), *found.how_measured()]),
            "![Gain over the best fixed arm](gain.png)",
            "## What was read",
            "\n".join(f"- {markdown_safe(line)}" for line in repr(data).splitlines()),
            as_markdown(found.evidence()),
            "![The data](table.png)",
            "## How it was played",
            "\n".join(f"- {markdown_safe(line)}" for line in self._problem.account),
        ]
        return "\n\n".join(filter(None, parts)) + "\n"

    @for_printing
    def __repr__(self) -> str:
        return as_text([repr(self._problem.data).splitlines(), *self._findings.sections()])

    def _repr_html_(self) -> str:
        return "".join(map(as_html, self._findings.sections()))
