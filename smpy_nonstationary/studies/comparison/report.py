"""What `compare` found, as numbers and in words."""

import html
import textwrap
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from ...plots.palette import Colors
from ...results.results import Results
from ...results.statistics import Estimate
from ...tables.options import counted, option, quoted
from ...utils.text import (
    NOT_TEX,
    all_letters,
    for_printing,
    markdown_safe,
    markdown_table,
    plain,
    show_number,
)
from . import figures
from .candidates import Candidate, Kind
from .problem import TableProblem
from .verdict import SHUFFLES, Verdict

_FORGETS = {"forgets": "yes", "stationary": "no"}
_WRAPPER = textwrap.TextWrapper(100, "", "  ", break_long_words=False, break_on_hyphens=False)


def wrapped(paragraphs: list[str]) -> str:
    return "\n".join(map(_WRAPPER.fill, paragraphs))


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
    _problem: TableProblem
    _candidates: list[Candidate]
    _verdict: Verdict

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
            True if the table drifts, and the interval of `gain` lies above both 0 and the
            gain on shuffled rows.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> comparison.forgetting_pays == (comparison.gain.low > 0)
        True
        """
        return self._verdict.pays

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
        return self._verdict.gain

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
        return self._candidates[self._verdict.winner].entry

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
        table = self.results.summary()
        regret = table["mean_regret"]
        return (
            table.assign(
                policy=table["policy"].map(plain),
                forgets=[_FORGETS.get(candidate.kind, "") for candidate in self._candidates],
                gain_over_fixed=regret[self._place_of("best_fixed")] - regret,
            )
            .sort_values("rank", kind="stable")
            .set_index("rank")
            .loc[:, ["policy", "forgets", "mean_regret", "ci_low", "ci_high", "gain_over_fixed"]]
        )

    def plot_table(self, *, ax: Axes | None = None, colors: Colors = None) -> Figure:
        """Plot each arm's values over time, averaged over blocks of rows.

        Parameters
        ----------
        ax : matplotlib.axes.Axes, optional
            Draw there, following your rcParams. By default there is a new figure, in our style.
        colors : list or dict, optional
            Colours in the order of the arms, best first, or for some of them by name.

        Returns
        -------
        matplotlib.figure.Figure
            A line for each arm, up to the best 12.

        Examples
        --------
        >>> import smpy_nonstationary as sn
        >>> table = sn.Table([[0.6] * 600, [0.1] * 300 + [0.9] * 300], ["red", "blue"])
        >>> comparison = sn.compare(table, noise="none", repetitions=2, n_jobs=1)
        >>> len(comparison.plot_table().axes[0].lines)
        2
        """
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
        return figures.plot_gain(self.results, self._place_of("best_fixed"), ax, colors)

    def _place_of(self, kind: Kind) -> int:
        return [candidate.kind for candidate in self._candidates].index(kind)

    def _name(self, policy: int) -> str:
        return plain(self.results.labels[policy])

    def _regret(self, policy: int) -> float:
        return float(self.results.final_regret[0, policy].mean())

    def _how_measured(self) -> list[str]:
        problem, results = self._problem, self.results
        size = f"{counted(results.horizon, 'step')}, {counted(results.repetitions, 'repetition')}"
        text = (
            f"Regret is in the table's units, summed over the game ({size}, seed {results.seed})."
        )
        if problem.noise is None:
            text += (
                " It is measured against the best value of each row, noise included, which no "
                "policy can reach: read the differences, not the level. Every repetition replays "
                "the same rows, so ci_low and ci_high cover only a policy's own random choices."
            )
        else:
            text += " It is measured against the best mean at each step, with 95% intervals."
        best = quoted(problem.table.names[problem.best_arm])
        fixed = f"gain_over_fixed is what a policy collects beyond always playing {best}"
        return [text, f"{fixed}, the best fixed arm in hindsight."]

    def _on_forgetting(self) -> str:
        verdict = self._verdict
        gain, shuffled = verdict.gain, verdict.shuffled_gain
        lead = (
            f"The best policy that forgets, {self._name(verdict.best_forgetting)}, collects "
            f"{show_number(abs(gain.value))} {'more' if gain.value >= 0 else 'less'} than the best "
            f"that does not, {self._name(verdict.best_stationary)}"
        )
        if gain.low != gain.low:
            return f"One repetition gives no verdict on forgetting. {lead}."
        luck = "" if shuffled is None else f", with the luck of {SHUFFLES} shuffles of the rows"
        lead += f" (95% interval of the gain: {show_number(gain.low)} to {show_number(gain.high)}"
        lead += f"{luck})."
        if verdict.pays:
            return f"Forgetting pays on this data. {lead}"
        if gain.high <= 0:
            return f"Forgetting gains nothing on this data. {lead}"
        if self._problem.seems_stationary:
            cause = " Such a lead comes from luck, or from how it explores." * (gain.value > 0)
            return f"Forgetting gains nothing on this data, which shows no drift. {lead}{cause}"
        text = f"Forgetting gains nothing on this data that can be told from luck. {lead}"
        if verdict.leads:
            text = f"Forgetting is ahead on this data, but that may be luck. {lead}"
        if gain.low > 0 and shuffled is not None:
            text += f" It also gains {show_number(shuffled)} on shuffled rows, which have no drift."
        if shuffled is None:
            text += f" More {option('repetitions')} would narrow the interval."
        return text

    def _conclusion(self) -> list[str]:
        winner, problem = self._verdict.winner, self._problem
        candidate, regret = self._candidates[winner], self._regret(winner)
        lead = self._regret(self._place_of("best_fixed")) - regret
        advice = (
            f"Recommended: {self._name(winner)}, which collected {show_number(abs(lead))} "
            f"{'more' if lead >= 0 else 'less'} than the best fixed arm."
        )
        if regret >= self._regret(self._place_of("uniform")):
            advice += " It did no better than uniform play, so this table gives it little support."
        elif lead < 0:
            advice += " If you could have known that arm in advance, playing it was better."
        arguments = ", ".join(filter(None, [str(len(problem.rewards)), candidate.call]))
        call = f"sn.{candidate.archtype.__name__}({arguments})"
        if problem.lower_is_better:
            is_coin = bool(problem.noise and problem.noise.is_coin)
            call += f", given {'1 ' * is_coin}minus each value"
        tuning = "It was tuned and picked on this very table, so expect less on new data."
        cautions = [f"Caution: {caution}" for caution in problem.cautions]
        return [self._on_forgetting(), f"{advice} {tuning}", call, *cautions]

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
        ranking = self.ranking().reset_index().to_string(index=False, float_format=show_number)
        parts = wrapped(self._problem.account), ranking, wrapped(self._how_measured())
        return "\n\n".join([*parts, wrapped(self._conclusion())])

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

        def bullets(lines: list[str]) -> str:
            return "\n".join(f"- {markdown_safe(line)}" for line in lines)

        parts = [
            f"# Policies on {markdown_safe(self._problem.table.source)}",
            *map(markdown_safe, self._conclusion()),
            "## Ranking",
            markdown_table(self.ranking().reset_index()),
            *map(markdown_safe, self._how_measured()),
            "![Gain over the best fixed arm](gain.png)",
            "## What was read",
            bullets(repr(self._problem.table).splitlines()),
            "![The table](table.png)",
            "## How it was played",
            bullets(self._problem.account),
        ]
        return "\n\n".join(parts) + "\n"

    @for_printing
    def __repr__(self) -> str:
        return f"{wrapped(repr(self._problem.table).splitlines())}\n\n{self.findings()}"

    def _repr_html_(self) -> str:
        def paragraphs(lines: list[str]) -> str:
            opening = f'<p class="{NOT_TEX}">'
            return "".join(f"{opening}{html.escape(line)}</p>" for line in lines)

        ranking = self.ranking().to_html(float_format=show_number, border=0, classes=NOT_TEX)
        after = paragraphs(self._how_measured() + self._conclusion())
        return f"{paragraphs(self._problem.account)}{ranking}{after}"
