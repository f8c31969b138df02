"""`Comparison`, the result of `compare`."""

from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...environments.restless import RestlessMAB
from ...plots.palette import Colors
from ...results.results import Results
from ...results.statistics import Estimate
from ...utils.text import all_letters, for_printing, markdown_safe
from . import figures, template
from .estimate import MeansEstimate
from .evidence import on_the_data
from .findings import Outcome, on_the_games, ranking


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """What `compare` found. Print it for the answer, with code to paste.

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
    _outcome: Outcome

    @property
    def environment(self) -> RestlessMAB:
        """The problem that the policies played, for a configuration with policies of your own.

        Its rewards are in the data's units. If lower is better, a value x gives the reward −x, or
        1 − x under Bernoulli noise.
        """
        return self._outcome.problem.environment()

    @property
    def best_arm(self) -> str:
        """The arm with the best mean over the whole of the data.

        Every decision weighs the same, whichever arm it went to. Arms that exist at different
        times are compared only while they exist together.

        Returns
        -------
        str
            Its name. The report says if the best arm of a log changes, or if this may not be best.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> sn.compare(table, noise="none", repetitions=2, n_jobs=1).best_arm
        'red'
        """
        return self._outcome.problem.data.names[self._outcome.problem.preference[0]]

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
        return self._outcome.problem.variation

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
        return self._outcome.verdict.pays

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
        return self._outcome.verdict.gain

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
        return self._outcome.candidates[self._outcome.verdict.winner].entry

    def ranking(self) -> pd.DataFrame:
        """Rank the policies and the baselines by their regret.

        Returns
        -------
        pandas.DataFrame
            Indexed by rank, the best first. It has `policy`, `forgets`, `mean_regret`, its 95%
            interval over the repetitions (`ci_low`, `ci_high`), valid despite early stopping, and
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
        return ranking(self.results, self._outcome)

    def arms(self) -> pd.DataFrame:
        """Describe each arm of a log or of counts.

        Returns
        -------
        pandas.DataFrame
            Indexed by the arms' names, the best first, with these columns:

            - `trials`, `mean`: how often the arm was played, and its average reward.
            - `estimate`: its mean over all the traffic while it exists, whenever it was played.
            - `ci_low`, `ci_high`: the 95% interval of `estimate`, allowing for daily noise.
            - `changes`: the number of changes that were found.
            - `least_change`: the size of a change halfway that is found nine times in ten.
            - `enough_data`: whether it has 30 rewards, and either ten times their kurtosis or
              ten of each outcome. If not, its estimate is shrunk towards the overall mean.
            - `first`, `last`: the times between which it exists.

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
        return self._estimate().arms.iloc[self._outcome.problem.preference]

    def changes(self) -> pd.DataFrame:
        """List the changes that were found in a log or in counts.

        Returns
        -------
        pandas.DataFrame
            From the earliest. It has the `arm`, the `time` as the file writes it, the number of
            the `trial` among those of all arms, from 0, the arm's mean `before` and `after`, and
            whether all arms `shared` the change, in which case each of them has a row.

        Raises
        ------
        ValueError
            For a table of every arm's values, from which nothing is estimated.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> log = pd.DataFrame({"route": ["a", "b"] * 200, "paid": [1] * 200 + [1, 0] * 100})
        >>> changes = sn.compare(log, arm="route", reward="paid", repetitions=2).changes()
        >>> changes.round(3).values.tolist()
        [['b', 'row 202', 201, 1.0, 0.0, False]]
        """
        return self._estimate().table_of_changes()

    def _estimate(self) -> MeansEstimate:
        if self._outcome.problem.estimate is None:
            raise ValueError("only a log or counts have an estimate: a table is played as it is")
        return self._outcome.problem.estimate

    def in_batches(self) -> pd.DataFrame:
        """Show how the recommended policy does if its rewards come in batches.

        Returns
        -------
        pandas.DataFrame
            Indexed by the size of a batch, it has the mean regret of the `recommended` policy and
            of `SelfTuningUCB`. It is empty if `batch` or `delay` was given.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> sn.compare(table, noise="none", repetitions=2, n_jobs=1).in_batches().index.tolist()
        [60]
        """
        return self._outcome.in_batches.copy()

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
            A line for each arm, up to the best 8. Arms of a log that change come first.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> len(comparison.plot_table().axes[0].lines)
        2
        """
        return figures.plot_data(self._outcome.problem, ax, colors)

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
        return figures.plot_gain(self.results, ax, colors)

    @for_printing
    def findings(self) -> str:
        """Give the answer that printing shows, without the description of the data.

        Returns
        -------
        str
            The best arm, the arms' table, whether forgetting pays, code to paste and any cautions.
            `as_markdown` has the rest.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> print(comparison.findings().splitlines()[0])
        The best arm over all the rows is 'red'.
        """
        return template.screen(self._findings())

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
        title = f"# Policies on {markdown_safe(self._outcome.problem.data.source)}"
        return f"{title}\n\n{template.markdown(self._findings())}"

    def _findings(self) -> list[template.Finding]:
        return [*on_the_data(self._outcome.problem), *on_the_games(self.results, self._outcome)]

    @for_printing
    def __repr__(self) -> str:
        return f"{self.findings()}\n\n{template.wrapped(repr(self._outcome.problem.data))}"
